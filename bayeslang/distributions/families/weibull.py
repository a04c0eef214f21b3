"""The Weibull distribution: the mass above `x` is `exp(-(x / scale)^shape)`."""

import numpy as np

from bayeslang.distributions.closed_forms import Moment, infinite_unless, log_hazard, log_tail_of_hazard
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.parameters import POSITIVE, Parameter
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, to_float
from bayeslang.numerics.branching import anywhere, pick
from bayeslang.numerics.estimate import Estimate, exp_of, from_log, linear, sum_of
from bayeslang.numerics.special.differences import log_one_minus_exp, log_ratio, times_log
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_gamma


class Weibull(Continuous):
    name = "weibull"
    summary = "A lifetime whose risk falls (shape below 1) or rises with age."
    example = "weibull(shape = 1.5, scale = 100)"
    parameters = (Parameter("shape", POSITIVE), Parameter("scale", POSITIVE))
    formula = ("shape / scale", "(x / scale)^(shape - 1)", "exp(-(x / scale)^shape)")
    survival = "exp(-(x / scale)^shape)"
    scale = 1
    scipy_name = "weibull_min"

    def _log_density(self, x: Numeric) -> Floats:
        (shape, scale), log = self.floats, log_ratio(x, self.values[1])
        return np.log(shape / scale) + times_log(shape - 1, log) - np.exp(shape * log)

    def grad_log_density(self, x: Floats) -> Floats:
        shape, scale = self.floats
        return np.divide(shape - 1 - shape * np.divide(x, scale) ** shape, x)

    def score(self, position: int, x: Floats) -> Floats:
        shape, scale = self.floats
        log = np.log(x / scale)
        return 1 / shape - log * np.expm1(shape * log)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        shape, scale = self.floats[0], self.values[1]
        return log_tail_of_hazard(shape * log_ratio(x, scale), upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        shape, scale = self.floats[0], self.values[1]
        return linear(log_hazard(below, above), arithmetic.log(scale), 1 / shape)

    def _variance(self) -> Estimate:
        """`E[X^2] (1 - Γ(1 + t)^2 / Γ(1 + 2t))`, where `t = 1 / shape`; by a series if that cancels."""
        t, k = 1 / self.floats[0], np.arange(24, 1, -1)
        series = t * t * np.polyval(scipy.zeta(k) * (2 - 2.0**k) / k, -t)
        log_share = pick(t < 0.1, series, 2 * log_gamma(1 + t) - log_gamma(1 + 2 * t))
        log = 2 * arithmetic.log(self.values[1]) + log_gamma(1 + 2 * t) + log_one_minus_exp(log_share)
        error = 8 * EPSILON * (256 + 2 * abs(np.log(self.floats[1])) + log_gamma(1 + 2 * t))
        return from_log(Estimate(log, error))

    def _moment(self, power: Numeric) -> Estimate:
        """`scale^power Γ(1 + power / shape)`."""
        shape, scale = self.operands
        log_factor = log_gamma(((shape + power) / shape).floats)
        return infinite_unless(shape > -power, exp_of(to_float(power) * scale.log().floats, log_factor))

    def _mean_log(self) -> Estimate:
        return sum_of(arithmetic.log(self.values[1]), -np.euler_gamma / self.floats[0])

    def _mode(self) -> Moment:
        shape, scale = self.operands
        if not anywhere(shape > 1):
            return 0
        factor: Floats = np.exp(log_ratio((shape - 1).value, shape.value) / shape.floats)
        return Estimate.of(pick(shape > 1, scale.floats * factor, 0.0), 256 * EPSILON)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        shape, scale = self.floats
        return np.log(scale), 1.3 / shape

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[1] * rng.weibull(self.floats[0], shape)

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        """The rounding of the log hazard is magnified."""
        return abs(log) * np.log1p(abs(log)) / 2
