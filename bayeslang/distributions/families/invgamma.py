"""The inverse gamma distribution."""

import numpy as np

from bayeslang.distributions.closed_forms import gamma_ratio, infinite_unless
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import NOT_NEGATIVE, AsPrior, Parameter, Sufficient, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, subtract, to_float
from bayeslang.numerics.branching import everywhere, patched, replaced
from bayeslang.numerics.estimate import Estimate, linear, sum_of
from bayeslang.numerics.special import gamma
from bayeslang.numerics.special.differences import log_ratio, times_log
from bayeslang.numerics.special.library import scipy


class InvGamma(Continuous):
    name = "invgamma"
    summary = "The reciprocal of a gamma: the usual prior for a variance."
    example = "invgamma(shape = 3, scale = 2)"
    parameters = (Parameter("shape", NOT_NEGATIVE), Parameter("scale", NOT_NEGATIVE))
    formula = ("scale^shape", "x^(-1 - shape)", "exp(-(scale / x))", "1 / Γ(shape)")
    summaries = Summaries(
        mean="scale / (shape - 1) where shape > 1",
        variance="scale^2 / ((shape - 1)^2 * (shape - 2)) where shape > 2",
        mode="scale / (shape + 1)",
    )
    scale = 1
    improper_at_zero = True
    has_heavy_tails = True
    as_prior = AsPrior("The data add to the shape and to the scale.", "shape - 1", flat=(-1, 0))
    scipy_name = "invgamma"
    excludes_zero = True
    sufficient = Sufficient(-1, with_log=True)

    def _log_density(self, x: Numeric) -> Floats:
        (shape, scale), (a, b) = self.values, self.floats
        log = (
            gamma.log_density(shape, x, scale, inverted=True) + arithmetic.log(scale) - 2 * arithmetic.log(x)
        )
        return replaced(patched(log, (a == 0) | (b == 0), _log_kernel, a, b, x), (x == 0) & (b > 0), -np.inf)

    def grad_log_density(self, x: Floats) -> Floats:
        shape, scale = self.floats
        return np.divide(np.divide(scale, x) - shape - 1, x)

    def score(self, position: int, x: Floats) -> Floats:
        shape, scale = self.floats
        return np.log(scale / x) - scipy.digamma(shape)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        shape, scale = self.values[0], self.values[1]
        return gamma.log_tail(shape, x, not upper, scale, inverted=True)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        shape, scale = self.floats[0], self.values[1]
        return linear(gamma.log_quantile(shape, above, below), arithmetic.log(scale), -1.0)

    def _mean(self) -> Estimate:
        shape, scale = self.operands
        return infinite_unless(shape > 1, scale / (shape - 1))

    def _variance(self) -> Estimate:
        shape, scale = self.operands
        return infinite_unless(shape > 2, (scale / (shape - 1)) ** 2 / (shape - 2))

    def _moment(self, power: Numeric) -> Estimate:
        shape, scale = self.values
        return infinite_unless(arithmetic.less(power, shape), gamma_ratio(shape, -power, scale))

    def _mean_log(self) -> Estimate:
        return sum_of(-log_ratio(*self.values), -gamma.digamma_remainder(self.floats[0]))

    def _mode(self) -> Operand:
        shape, scale = self.operands
        return scale / (shape + 1)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        shape, scale = self.floats
        return np.log(scale) - np.log(shape), np.sqrt(shape + 1) / shape

    def size_biased(self) -> Family | None:
        shape, scale = self.values
        return InvGamma(subtract(shape, 1), scale) if everywhere(shape > 1) else None

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[1] / rng.standard_gamma(self.floats[0], shape)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return gamma.size(self.floats[0])


def _log_kernel(shape: Floats, scale: Floats, x: Numeric) -> Floats:
    return -(shape + 1) * arithmetic.log(x) - times_log(scale, np.divide(1, to_float(x)))
