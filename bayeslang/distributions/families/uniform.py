"""The uniform distribution."""

from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.distributions.closed_forms import Moment, infinite_unless
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter, Summaries
from bayeslang.distributions.ranged import Ranged
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Exact, Floats, Numeric
from bayeslang.numerics.branching import anywhere, pick, replaced
from bayeslang.numerics.estimate import Estimate, Method, rounded, sum_of
from bayeslang.numerics.special.differences import exact_difference, log_complement, log_ratio


class Uniform(Ranged):
    name = "uniform"
    summary = "Every value from low to high is equally likely."
    example = "uniform(0, 10)"
    parameters = (Parameter("low"), Parameter("high"))
    orders = (Order(0, 1, strict=True),)
    formula = ("1 / (high - low)",)
    summaries = Summaries(mean="(low + high) / 2", variance="(high - low)^2 / 12", median="(low + high) / 2")
    has_constant_density = True
    is_given_by_its_ends = True

    def _log_density(self, x: Numeric) -> Floats:
        # A range that is empty at some point of a batch holds no observation.
        return self._broadcast(replaced(-arithmetic.log(self._width), self._width <= 0, -np.inf), x)

    def grad_log_density(self, x: Floats) -> Floats:
        return self._broadcast(0.0, x)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        low, high = self.values
        return log_ratio(exact_difference(high, x) if upper else exact_difference(x, low), self._width)

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        low, high = self.values[0], self.values[1]
        if anywhere(low != 0):
            return super()._log_quantile(below, above)
        log_share = pick(below < above, arithmetic.log(below), log_complement(above))
        return sum_of(arithmetic.log(high), log_share)

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        low, high = map(Estimate.of, self.values)
        point = low.times(Estimate.of(above)).plus(high.times(Estimate.of(below)))
        return point if point.method == Method.EXACT else rounded(point.floats, point.error)

    def _mean(self) -> Operand:
        low, high = self.values
        return Operand(exact_difference(low, -high)) / 2

    def _variance(self) -> Operand:
        return Operand(self._width) ** 2 / 12

    def _moment(self, power: Numeric) -> Moment | None:
        low, high = self.values
        if power == 2 or anywhere(low != 0):
            return super()._moment(power)
        moment = (Operand(high) ** power / (power + 1)).value
        return infinite_unless(power > -1, Estimate.of(moment, 1024 * EPSILON))

    def _mean_log(self) -> Estimate | None:
        low, high = self.values
        return None if anywhere(low != 0) else sum_of(arithmetic.log(high), -1.0)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return 0.0, 1.8

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return rng.uniform(self.floats[0], self.floats[1], shape)

    def in_scipy(self, stats: Any) -> Any:
        low, high = map(float, self.values)
        return stats.uniform(low, high - low)

    # Exact forms, and their lengths in bits.

    def _rational_density(self, x: Exact) -> Exact:
        low, high = self._exact
        return Fraction(1, high - low) if high != low else 0

    def _density_bits(self, x: Numeric) -> Floats:
        return 1.0

    def _rational_cdf(self, x: Exact) -> Exact:
        return (x - self._exact[0]) * self._rational_density(x)
