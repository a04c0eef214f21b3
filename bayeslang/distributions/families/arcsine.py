"""The arcsine distribution: a sine wave at a random moment."""

import math
from typing import Any

import numpy as np

from bayeslang.distributions.closed_forms import LOG_RIGHT_ANGLE, log_share_of_right_angle
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter
from bayeslang.distributions.ranged import Ranged
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, log, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import exact_difference, log_ratio


class Arcsine(Ranged):
    name = "arcsine"
    summary = "A U shape: where something that swings between low and high is at a random moment."
    example = "arcsine(-0.5, 0.5)"
    parameters = (Parameter("low"), Parameter("high"))
    orders = (Order(0, 1, strict=True),)
    formula = ("1 / pi", "1 / sqrt((x - low) * (high - x))")
    is_given_by_its_ends = True

    def _log_density(self, x: Numeric) -> Floats:
        to_low, to_high = self._gaps(x)
        return -(log(to_low) + log(to_high)) / 2 - math.log(math.pi)

    def grad_log_density(self, x: Floats) -> Floats:
        to_low, to_high = map(to_float, self._gaps(x))
        return np.divide(0.5, to_high) - np.divide(0.5, to_low)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return log_share_of_right_angle(log_ratio(*self._gaps(x, upper)) / 2)

    def _log_share(self, tail: Numeric, rest: Numeric, upper: bool) -> Estimate:
        share = 2 * (log(tail) + LOG_RIGHT_ANGLE + np.log(np.sinc(to_float(tail) / 2)))
        return Estimate(share, 16 * EPSILON * (2 + abs(share)))

    def _mean(self) -> Operand:
        low, high = self.values
        return Operand(exact_difference(low, -high)) / 2

    def _variance(self) -> Operand:
        return Operand(self._width) ** 2 / 8

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return 0.0, 3.0

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[0] + to_float(self._width) * np.sin(rng.uniform(0, math.pi / 2, shape)) ** 2

    def in_scipy(self, stats: Any) -> Any:
        low, high = map(float, self.values)
        return stats.arcsine(low, high - low)
