"""The exponential distribution."""

from typing import Any

import numpy as np

from bayeslang.distributions.closed_forms import gamma_ratio, infinite_unless, log_hazard, log_tail_of_hazard
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import POSITIVE, Parameter, Parameterisation, Sufficient, Summaries
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, divide, to_float
from bayeslang.numerics.estimate import Estimate, linear, sum_of
from bayeslang.numerics.special.differences import log_ratio


class Exponential(Continuous):
    name = "exponential"
    summary = "The wait for an event that comes at a constant rate."
    example = "exponential(2)"
    is_log_concave = True
    sum_family = "gamma"
    parameters = (Parameter("rate", POSITIVE),)
    alternatives = (Parameterisation((Parameter("mean", POSITIVE),), lambda mean: (1 / mean,)),)
    formula = ("rate", "exp(-rate * x)")
    summaries = Summaries(mean="1 / rate", variance="1 / rate^2", mode="0", median="log(2) / rate")
    survival = "exp(-rate * x)"
    is_memoryless = True
    sufficient = Sufficient(1)

    def _log_density(self, x: Numeric) -> Floats:
        rate = self.floats[0]
        return np.log(rate) - rate * to_float(x)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._broadcast(-self.floats[0], x)

    def score(self, position: int, x: Floats) -> Floats:
        return 1 / self.floats[0] - x

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        if upper:
            return -self.floats[0] * to_float(x)
        return log_tail_of_hazard(log_ratio(x, self._mean().value), upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return linear(log_hazard(below, above), -arithmetic.log(self.values[0]))

    def _mean(self) -> Operand:
        (rate,) = self.operands
        return 1 / rate

    def _variance(self) -> Operand:
        return self._mean() ** 2

    def _moment(self, power: Numeric) -> Estimate:
        return infinite_unless(power > -1, gamma_ratio(1, power, self.values[0]))

    def _mean_log(self) -> Estimate:
        return sum_of(-np.euler_gamma, -arithmetic.log(self.values[0]))

    def _mode(self) -> Numeric:
        return 0

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return -np.log(self.floats[0]), 1.3

    def _scaled(self, factor: Numeric) -> Family:
        return Exponential(divide(self.values[0], factor))

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.exponential(1 / self.floats[0], shape)

    def in_scipy(self, stats: Any) -> Any:
        return stats.expon(scale=1 / float(self.values[0]))

    # Rounding.

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        return self.grad_log_density(to_float(x)) * step
