"""The triangular distribution."""

from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter
from bayeslang.distributions.ranged import Ranged
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, LOG_2, Array, Exact, Floats, Numeric, abs, log, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import exact_difference, log_ratio


class Triangular(Ranged):
    name = "triangular"
    summary = "A density that rises in a straight line from low to the mode, and falls in one to high."
    example = "triangular(10, 15, 30)"
    parameters = (Parameter("low"), Parameter("mode"), Parameter("high"))
    orders = (Order(0, 1), Order(1, 2), Order(0, 2, strict=True))
    formula = ("2 / (high - low)", "min((x - low) / (mode - low), (high - x) / (high - mode))")
    corner = 1

    def _is_rising(self, x: Numeric) -> Any:
        _, mode, high = self.values
        return arithmetic.less(x, mode) | (mode == high)

    def _log_density(self, x: Numeric) -> Floats:
        rising, falling = map(log_ratio, self._gaps(x), self._gaps(self.values[1]))
        return LOG_2 - log(self._width) + pick(self._is_rising(x), rising, falling)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._slope(x, x)

    def _peak_score(self, x: Floats) -> Floats:
        return -self._slope(self.floats[1], x)

    def _slope(self, at: Floats, x: Floats) -> Floats:
        """That of the logarithm of the line on which `x` lies."""
        return np.divide(1, at - pick(self._is_rising(x), self.floats[0], self.floats[2]))

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        mode = self.values[1]
        (near, far), (rise, fall) = self._gaps(x, upper), self._gaps(mode, upper)
        past = exact_difference(mode, x) if upper else exact_difference(x, mode)
        trapezium = log(past) + np.log1p(np.exp(log_ratio(far, fall)))
        before = log_ratio(near, self._width) + log_ratio(near, rise)
        return pick(past > 0, np.logaddexp(log(rise), trapezium) - log(self._width), before)

    def _log_share(self, tail: Numeric, rest: Numeric, upper: bool) -> Estimate:
        rise, fall = (log_ratio(gap, self._width) for gap in self._gaps(self.values[1], upper))
        # Past the mode it is 1 - sqrt(rest × fall), in a form in which nothing cancels.
        past = np.logaddexp(rise, fall + log(tail)) - np.log1p(np.exp((log(rest) + fall) / 2))
        share = pick(log(tail) < rise, (log(tail) + rise) / 2, past)
        return Estimate(share, 16 * EPSILON * (2 + abs(share)))

    def _mean(self) -> Operand:
        low, mode, high = self.operands
        return (low + mode + high) / 3

    def _variance(self) -> Operand:
        rise, fall = map(Operand, self._gaps(self.values[1]))
        return (rise * rise + rise * fall + fall * fall) / 18

    def _mode(self) -> Numeric:
        return self.values[1]

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        rise, fall = map(to_float, self._gaps(self.values[1]))
        return np.log((2 * rise + fall) / (rise + 2 * fall)), 1.2

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.triangular(self.floats[0], self.floats[1], self.floats[2], shape)

    def in_scipy(self, stats: Any) -> Any:
        low, mode, high = map(float, self.values)
        return stats.triang((mode - low) / (high - low), low, high - low)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        low, mode, high = self._exact
        end = low if self._is_rising(x) else high
        return Fraction(2 * (x - end)) / (mode - end) / (high - low)

    def _density_bits(self, x: Numeric) -> Floats:
        return 1.0

    def _rational_cdf(self, x: Exact) -> Exact:
        low, _, high = self._exact
        half = Fraction(self._rational_density(x)) / 2
        return half * (x - low) if self._is_rising(x) else 1 - half * (high - x)
