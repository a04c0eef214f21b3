"""The log-uniform distribution: `log(x)` is uniform."""

import numpy as np

from bayeslang.distributions.closed_forms import Moment
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.family import Family
from bayeslang.distributions.parameters import POSITIVE, Order, Parameter
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, log, multiply, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.estimate import Estimate, exp_of, sum_of
from bayeslang.numerics.special.differences import exact_difference, log_one_minus_exp, log_ratio

_TANH = (1382 / 155925, -62 / 2835, 17 / 315, -2 / 15, 1 / 3, 0)
"""The series of `1 - tanh(t) / t` in t²."""


class LogUniform(Continuous):
    name = "loguniform"
    summary = "Every order of magnitude from low to high is equally likely."
    example = "loguniform(0.001, 0.1)"
    parameters = (Parameter("low", POSITIVE), Parameter("high", POSITIVE))
    orders = (Order(0, 1, strict=True),)
    formula = ("1 / x", "1 / log(high / low)")
    scipy_name = "loguniform"

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return parameters[0], parameters[1]

    @property
    def _span(self) -> Floats:
        return log_ratio(self.values[1], self.values[0])

    def _log_density(self, x: Numeric) -> Floats:
        return -log(x) - np.log(self._span)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._broadcast(np.divide(-1, x), x)

    def score(self, position: int, x: Floats) -> Floats:
        return self._broadcast((-1 if position else 1) / self.floats[position] / self._span, x)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        small, large = (x, self.values[1]) if upper else (self.values[0], x)
        first_order = log(exact_difference(large, small)) - log(small)  # The span itself may underflow.
        return pick(first_order < -40, first_order, np.log(log_ratio(large, small))) - np.log(self._span)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        low, high = self.values
        return sum_of(to_float(above) * log(low), to_float(below) * log(high)).plus(
            Estimate(0.0, 4 * EPSILON)
        )

    def _variance(self) -> Estimate:
        """The mean times the midpoint times `1 - tanh(t) / t`, where t is half the span."""
        (low, high), t = self.floats, self._span / 2
        share = pick(t < 0.05, np.polyval(_TANH, t * t), 1 - np.tanh(t) / t)
        return self._moment(1).times(Estimate.of((low + high) * to_float(share) / 2, 8192 * EPSILON))

    def _moment(self, power: Numeric) -> Estimate:
        p = to_float(power)
        largest, span = np.maximum(p * log(self.values[0]), p * log(self.values[1])), abs(p) * self._span
        return exp_of(largest, log_one_minus_exp(-span), -np.log(span))

    def _mean_log(self) -> Moment:
        return sum_of(*(log(end) / 2 for end in self.values))

    def _mode(self) -> Numeric:
        return self.values[0]

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return -self._span / 2, np.hypot(1.8, self._span / 3)

    def _scaled(self, factor: Numeric) -> Family:
        return LogUniform(*(multiply(end, factor) for end in self.values))

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[0] * np.exp(self._span * rng.random(shape))

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        return abs(np.log(self.floats[0])) + abs(np.log(self.floats[1]))
