"""The gamma distribution."""

from typing import Any, ClassVar

import numpy as np

from bayeslang.distributions.closed_forms import gamma_ratio, infinite_unless, log_power_remainder
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import (
    NOT_NEGATIVE,
    POSITIVE,
    AsPrior,
    Parameter,
    Parameterisation,
    Sufficient,
    Summaries,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, add, divide, is_exact, to_float
from bayeslang.numerics.branching import anywhere, patched
from bayeslang.numerics.estimate import Estimate, linear, sum_of
from bayeslang.numerics.special import gamma
from bayeslang.numerics.special.differences import as_fraction, log_ratio, times_log
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.weight import Weight


def _from_moments(mean: Operand, sd: Operand) -> tuple[Operand, Operand]:
    rate = mean / sd**2
    return mean * rate, rate


class Gamma(Continuous):
    name = "gamma"
    summary = "A positive quantity, such as a rate after `shape` events in a time `rate`."
    example = "gamma(shape = 2, rate = 3)"
    sum_family = "gamma"
    parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("shape", NOT_NEGATIVE),
        Parameter("rate", NOT_NEGATIVE),
    )
    alternatives: ClassVar[tuple[Parameterisation, ...]] = (
        Parameterisation(
            (Parameter("shape", NOT_NEGATIVE), Parameter("scale", POSITIVE)),
            lambda shape, scale: (shape, 1 / scale),
        ),
        Parameterisation((Parameter("mean", POSITIVE), Parameter("sd", POSITIVE)), _from_moments),
    )
    formula = ("rate^shape", "x^(shape - 1)", "exp(-rate * x)", "1 / Γ(shape)")
    summaries = Summaries(
        mean="shape / rate", variance="shape / rate^2", mode="(shape - 1) / rate where shape > 1"
    )
    improper_at_zero = True
    as_prior: ClassVar[AsPrior | None] = AsPrior(
        "The events add to the shape, and the exposure to the rate.",
        "rate",
        flat=(1, 0),
        gains=("successes", "exposure"),
    )
    sufficient = Sufficient(1, with_log=True)

    def __init__(self, *values: Numeric) -> None:
        super().__init__(*values)
        self._values, self._floats = self.values, self.floats
        """The shape and the rate. A special case sets these from parameters of its own."""

    def _log_density(self, x: Numeric) -> Floats:
        (shape, rate), (a, b) = self._values, self._floats
        log = gamma.log_density(shape, x, rate) + arithmetic.log(rate)
        return patched(log, (a == 0) | (b == 0), _log_kernel, a, b, x)

    def grad_log_density(self, x: Floats) -> Floats:
        shape, rate = self._floats
        return times_log(shape - 1, np.divide(1, x)) - rate

    def score(self, position: int, x: Floats) -> Floats:
        shape, rate = self._floats
        if position:
            return shape / rate - x
        return (
            (np.log(rate * x) - scipy.digamma(shape)) * shape / self.floats[0]
        )  # A chi-squared's is df / 2.

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return gamma.log_tail(self._values[0], x, upper, self._values[1])

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return linear(gamma.log_quantile(self._floats[0], below, above), -arithmetic.log(self._values[1]))

    def _mean(self) -> Operand:
        shape, rate = map(Operand, self._values)
        return shape / rate

    def _variance(self) -> Operand:
        shape, rate = map(Operand, self._values)
        return shape / rate**2

    def _moment(self, power: Numeric) -> Estimate:
        shape, rate = self._values
        return infinite_unless(arithmetic.less(-power, shape), gamma_ratio(shape, power, rate))

    def _mean_log(self) -> Estimate:
        return sum_of(log_ratio(*self._values), gamma.digamma_remainder(self._floats[0]))

    def _mode(self) -> Operand:
        shape, rate = map(Operand, self._values)
        return Operand(arithmetic.where(shape > 1, (shape - 1).value, 0)) / rate

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        shape, rate = self._floats
        return np.log(shape) - np.log(rate), np.sqrt(shape + 1) / shape

    def size_biased(self) -> Family:
        return Gamma(add(self._values[0], 1), self._values[1])

    def _scaled(self, factor: Numeric) -> Family:
        return Gamma(self._values[0], divide(self._values[1], factor))

    def chance_below(self, other: "Gamma") -> Weight:
        """One standard gamma's share of the sum of two is a beta."""
        from bayeslang.distributions.families.beta import Beta

        (shape, rate), (other_shape, other_rate) = self._values, other._values
        share = divide(as_fraction(rate), add(as_fraction(rate), as_fraction(other_rate)))
        chance = Beta(shape, other_shape).tail(share, False)
        return chance if is_exact(rate) and is_exact(other_rate) else chance.rounded()

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.gamma(self._floats[0], 1 / self._floats[1], shape)

    def in_scipy(self, stats: Any) -> Any:
        shape, rate = map(float, self._values)
        return stats.gamma(shape, scale=1 / rate)

    # Rounding.

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        if anywhere(x == 0):
            return super().log_ratio(x, step)
        shape, rate = map(Operand, self._values)
        tangent = ((shape - 1) / x - rate).floats * step
        return tangent + log_power_remainder((shape - 1).floats, step / to_float(x))

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return gamma.size(self._floats[0])


def _log_kernel(shape: Floats, rate: Floats, x: Numeric) -> Floats:
    return times_log(shape - 1, arithmetic.log(x)) - rate * to_float(x)
