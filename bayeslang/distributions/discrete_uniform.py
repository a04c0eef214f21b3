"""The whole numbers from `low` to `high`, all equally likely. A script writes it `{low..high}`."""

from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.distributions.discrete import Discrete, floor
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Exact, Floats, Numeric, add, subtract, written
from bayeslang.numerics.branching import pick
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import log_ratio, sides
from bayeslang.numerics.weight import Weight


class DiscreteUniform(Discrete):
    name = "discreteuniform"
    summary = "Every whole number from low to high is equally likely."
    example = "{1..6}"
    parameters = (Parameter("low", whole=True), Parameter("high", whole=True))
    orders = (Order(0, 1),)
    formula = ("1 / (high - low + 1)",)
    has_equal_masses = True

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return parameters[0], parameters[1]

    @property
    def _count(self) -> Numeric:
        return add(subtract(self.values[1], self.values[0]), 1)

    def _log_density(self, x: Numeric) -> Floats:
        return self._broadcast(-arithmetic.log(self._count), x)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        low, high = self.values
        return log_ratio(subtract(high, x) if upper else add(subtract(x, low), 1), self._count)

    def sum_between(self, low: Numeric, high: Numeric) -> Weight:
        first, last = self.values
        count = subtract(pick(high < last, high, last), pick(low < first, first - 1, low))
        return Weight(log_ratio(count, self._count), self._error(low, 0.0))

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        needed = -floor(-sides(written(tail), upper)[0] * np.asarray(self._count, dtype=object))
        return Estimate.of(add(self.values[0], pick(needed > 0, needed - 1, 0)))

    def _mean(self) -> Operand:
        low, high = self.operands
        return (low + high) / 2

    def _variance(self) -> Operand:
        return (Operand(self._count) ** 2 - 1) / 12

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        low, high = (np.asarray(end).astype(np.int64) for end in self.values)
        return rng.integers(low, high, shape, endpoint=True)

    def in_scipy(self, stats: Any) -> Any:
        low, high = map(float, self.values)
        return stats.randint(low, high + 1)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        low, high = self._exact
        return Fraction(1, high - low + 1)

    def _density_bits(self, x: Numeric) -> Floats:
        return 1.0

    def _rational_cdf(self, x: Exact) -> Exact:
        return (x - self._exact[0] + 1) * self._rational_density(x)
