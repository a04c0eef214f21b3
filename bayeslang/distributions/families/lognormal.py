"""The lognormal distribution: `log(x)` is normal."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.family import Family
from bayeslang.distributions.formulas import (
    exp_of,
)
from bayeslang.distributions.parameters import (
    POSITIVE,
    Parameter,
    Parameterisation,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    Array,
    Floats,
    Value,
    add,
    to_float,
)
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.roots import Solution
from bayeslang.numerics.special.batches import replaced
from bayeslang.numerics.special.differences import (
    log_one_minus_exp,
)


def _from_moments(maths: Any, mean: Any, sd: Any) -> tuple[Any, Any]:
    variance = maths.log(maths.add(1, maths.power(maths.divide(sd, mean), 2)))
    return maths.subtract(maths.log(mean), maths.divide(variance, 2)), maths.sqrt(variance)


class LogNormal(Continuous):
    name = "lognormal"
    summary = "A positive quantity whose logarithm is normal."
    example = "lognormal(0, 1)"
    parameters = (Parameter("meanlog"), Parameter("sdlog", POSITIVE))
    alternatives = (
        Parameterisation((Parameter("mean", POSITIVE), Parameter("sd", POSITIVE)), _from_moments),
    )

    @cached_property
    def _normal(self) -> Normal:
        return Normal(*self.values)

    @staticmethod
    def support_of(*parameters: Value) -> tuple[Value, Value]:
        return 0, math.inf

    def _log_density(self, x: Value) -> Floats:
        log = arithmetic.log(x)
        return replaced(self._normal._log_density(log) - log, x == 0, -np.inf)

    def slope(self, x: Floats) -> Floats:
        return (self._normal.slope(np.log(x)) - 1) / x

    def _size(self, x: Value, log: Floats) -> Floats:
        """The rounding of `log(x)` is magnified."""
        log_x, (mean, sd) = arithmetic.log(x), self.floats
        return np.nan_to_num(
            abs(log_x) * (1 + np.fmin(abs(log_x - mean) / sd, np.sqrt(2 * abs(log) + 1500))) / sd / 4
        )

    def _log_tail(self, x: Value, upper: bool) -> Floats:
        return self._normal._log_tail(arithmetic.log(x), upper)

    def _unconstrained_quantile(self, below: Value, above: Value) -> Solution:
        return self._normal._unconstrained_quantile(below, above)

    def _mean(self) -> Estimate:
        return self._moment(1)

    def _variance(self) -> Estimate:
        mean, sd = self.floats
        return exp_of(2 * mean, 2 * sd * sd, log_one_minus_exp(-sd * sd))

    def _moment(self, power: Value) -> Estimate:
        (mean, sd), p = self.floats, to_float(power)
        return exp_of(p * mean, p * p * sd * sd / 2)

    def _mean_log(self) -> Value:
        return self.values[0]

    def _mode(self) -> Estimate:
        mean, sd = self.floats
        return exp_of(mean, -sd * sd)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return self.floats[0], self.floats[1]

    def _scaled(self, factor: Value) -> Family:
        return LogNormal(add(self.values[0], arithmetic.log(factor)), self.values[1])

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.lognormal(self.floats[0], self.floats[1], shape)
