"""The PERT distribution: a beta between two ends, whose shapes add up to 6."""

from typing import Any

import numpy as np

from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter
from bayeslang.distributions.ranged import Ranged
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import log_ratio, times_log
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import log_beta


class Pert(Ranged):
    name = "pert"
    summary = "A smooth three-point estimate, whose mean is (low + 4 mode + high) / 6."
    example = "pert(4, 6, 14)"
    parameters = (Parameter("low"), Parameter("mode"), Parameter("high"))
    orders = (Order(0, 1), Order(1, 2), Order(0, 2, strict=True))
    formula = (
        "(x - low)^(4 * (mode - low) / (high - low))",
        "(high - x)^(4 * (high - mode) / (high - low))",
        "1 / (high - low)^5",
        "1 / B(1 + 4 * (mode - low) / (high - low), 1 + 4 * (high - mode) / (high - low))",
    )

    def _powers(self, upper: bool = False) -> list[Operand]:
        """Those of the distances from the two ends."""
        return [4 * Operand(gap) / self._width for gap in self._gaps(self.values[1], upper)]

    def _beta(self, upper: bool = False) -> Beta:
        """The distribution of the distance from one end, as a share of the width."""
        return Beta(*((1 + power).value for power in self._powers(upper)))

    def _log_density(self, x: Numeric) -> Floats:
        (a, b), (u, v) = (
            (p.floats for p in self._powers()),
            (log_ratio(g, self._width) for g in self._gaps(x)),
        )
        return times_log(a, u) + times_log(b, v) - log_beta(a + 1, b + 1) - arithmetic.log(self._width)

    def grad_log_density(self, x: Floats) -> Floats:
        (a, b), (u, v) = (p.floats for p in self._powers()), map(to_float, self._gaps(x))
        return times_log(a, np.divide(1, u)) - times_log(b, np.divide(1, v))

    def _peak_score(self, x: Floats) -> Floats:
        a, b = self._beta().floats
        return 4 * (log_ratio(*self._gaps(x)) - scipy.digamma(a) + scipy.digamma(b)) / to_float(self._width)

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return self._beta(upper).log_tail(arithmetic.divide(self._gaps(x, upper)[0], self._width), False)

    def _log_share(self, tail: Numeric, rest: Numeric, upper: bool) -> Estimate:
        return self._beta(upper)._log_quantile(tail, rest)

    def _mean(self) -> Operand:
        low, mode, high = self.operands
        return (low + 4 * mode + high) / 6

    def _variance(self) -> Operand:
        return self._beta()._variance() * self._width * self._width

    def _mode(self) -> Numeric:
        return self.values[1]

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        return self._beta().centre_and_spread()

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.floats[0] + to_float(self._width) * self._beta()._draw(rng, shape)

    def in_scipy(self, stats: Any) -> Any:
        low, _, high = map(float, self.values)
        return stats.beta(*self._beta().floats, low, high - low)
