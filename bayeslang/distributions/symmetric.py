"""Families that are symmetric about a location, and their halves."""

import math
from typing import ClassVar

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, LOG_2, Array, Exact, Floats, Mask, Numeric, abs
from bayeslang.numerics.branching import anywhere, everywhere, pick, replaced
from bayeslang.numerics.estimate import Estimate, from_log, linear, rounded
from bayeslang.numerics.special.differences import difference, exact_difference, log_ratio
from bayeslang.numerics.weight import Weight


class Symmetric(Continuous):
    """Its last two parameters are a location and a scale. It is known by its distance from the location."""

    location, scale = 0, 1

    def _log_distance_tail(self, x: Numeric, beyond: bool) -> Floats:
        """The log of the mass nearer to the location than `x` is, or further from it."""
        raise NotImplementedError

    def _log_distance_quantile(self, within: Numeric, beyond: Numeric) -> Estimate:
        """The log of the distance, in scales, with these masses inside and outside it."""
        raise NotImplementedError

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return -math.inf, math.inf

    def _excludes(self, x: Numeric) -> Mask:
        return False

    def _standardised(self, x: Numeric) -> Floats:
        return np.divide(difference(x, self.values[-2]), self.floats[-1])

    def _log_distance(self, x: Numeric) -> Floats:
        return log_ratio(abs(exact_difference(x, self.values[-2])), self.values[-1])

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        outer = self._log_distance_tail(x, True) - LOG_2
        return pick((self._standardised(x) > 0) == upper, outer, np.log1p(-np.exp(outer)))

    def _cdf_bits(self, x: Numeric) -> Floats:
        return pick(x == self.values[-2], 1.0, math.inf)

    def _rational_cdf(self, x: Exact) -> Exact:
        return HALF

    def sum_between(self, low: Numeric, high: Numeric) -> Weight:
        """An interval across the location, where the density may have a corner, is two central halves."""
        centre, summed = self.values[-2], super().sum_between(low, high)
        across = arithmetic.less(low, centre) & arithmetic.less(centre, high)
        if not anywhere(across):
            return summed
        log = np.logaddexp(self._log_distance_tail(low, False), self._log_distance_tail(high, False)) - LOG_2
        return Weight.where(across, Weight(log, self._error(low, log)), summed)

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        if everywhere(median := below == above):
            return Estimate.of(self.values[-2])
        log = self._log_distance_quantile(abs(above - below), 2 * pick(below < above, below, above))
        distance = from_log(linear(log, arithmetic.log(self.values[-1])))
        offset = replaced(pick(below < above, -distance.floats, distance.floats), median, 0.0)
        value = difference(offset, -self.values[-2])
        return rounded(value, replaced(distance.error, median, 0.0) + 2 * EPSILON * abs(value))

    def _mean(self) -> Numeric:
        return self.values[-2]

    def _mode(self) -> Numeric:
        return self.values[-2]

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return self.floats[-2], self.floats[-1]

    def affine(self, shift: Numeric, factor: Numeric) -> Family | None:
        if anywhere(factor == 0):
            return None
        *shapes, location, scale = self.values
        variance = arithmetic.multiply(arithmetic.power(scale, 2), arithmetic.power(factor, 2))
        exact = arithmetic.is_square_root(scale) or arithmetic.is_square_root(factor)
        scale = arithmetic.power(variance, HALF) if exact else arithmetic.multiply(scale, abs(factor))
        return type(self)(*shapes, arithmetic.add(shift, arithmetic.multiply(factor, location)), scale)


class Folded(Continuous):
    """The size of a symmetric quantity whose location is 0. Its one parameter is the scale."""

    unfolded: ClassVar[type[Symmetric]]
    scale = 0

    def __init__(self, *values: Numeric) -> None:
        super().__init__(*values)
        self._whole = self.unfolded(0, *values)

    def _log_density(self, x: Numeric) -> Floats:
        return self._whole._log_density(x) + LOG_2

    def grad_log_density(self, x: Floats) -> Floats:
        return self._whole.grad_log_density(x)

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        return self._whole.log_ratio(x, step)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return self._whole._log_distance_tail(x, upper)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return linear(self._whole._log_distance_quantile(below, above), arithmetic.log(self.values[0]))

    def _mode(self) -> Numeric:
        return 0

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return np.log(self.floats[0]), 1.2

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return abs(self._whole._draw(rng, shape))
