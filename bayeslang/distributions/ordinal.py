"""The ordered logistic distribution (McCullagh, 1980). Its parameters are eta and then each cut point."""

from functools import cache
from typing import Any

import numpy as np

from bayeslang.distributions.closed_forms import log_tail_of_odds
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.operand import Operand
from bayeslang.distributions.parameters import Order, Parameter
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, abs, to_float
from bayeslang.numerics.branching import pick
from bayeslang.numerics.special.differences import log_one_minus_exp


class Ordinal(Discrete):
    """k is drawn when eta, plus standard logistic noise, lies between the cut points k - 1 and k."""

    name = "ordinal"
    summary = "Ordered levels from 1, with P(y ≤ k) = logistic(cut[k] - eta)."
    example = "ordinal(0.5, [-1, 1])"
    rational = False

    @staticmethod
    def support_of(*parameters: Numeric) -> tuple[Numeric, Numeric]:
        return 1, len(parameters)

    def _above(self, level: Floats) -> Floats:
        """The cut point above a level."""
        found = pick(level < 1, -np.inf, np.inf)
        for k, cut in enumerate(self.floats[1:], 1):
            found = pick(level == k, cut, found)
        return found

    def _log_density(self, x: Numeric) -> Floats:
        eta, low, high = self.floats[0], self._above(to_float(x) - 1), self._above(to_float(x))
        return (
            log_one_minus_exp(np.minimum(low - high, 0))
            - np.logaddexp(0, eta - high)
            - np.logaddexp(0, low - eta)
        )

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return log_tail_of_odds(self._above(to_float(x)) - self.floats[0], upper)

    def _average(self, centre: Floats, power: int) -> Floats:
        return sum((k - centre) ** power * np.exp(self.logpdf(k)) for k in range(1, len(self.values) + 1))

    def _mean(self) -> Operand:
        return Operand(self._average(0.0, 1))

    def _variance(self) -> Operand:
        return Operand(self._average(self._average(0.0, 1), 2))

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        latent = self.floats[0] + rng.logistic(size=shape)
        return 1 + np.sum([latent > cut for cut in self.floats[1:]], axis=0)

    def in_scipy(self, stats: Any) -> Any:
        levels = np.arange(1, len(self.values) + 1)
        return stats.rv_discrete(values=(levels, np.exp(self.logpdf(levels))))()

    # Rounding.

    def _error_scale(self, x: Numeric, log: Floats) -> Floats:
        low, high = self._above(to_float(x) - 1), self._above(to_float(x))
        return sum(map(abs, self.floats)) * (1 + np.nan_to_num(1 / (high - low)))


@cache
def with_cuts(count: int) -> type[Ordinal]:
    cuts = [Parameter(f"cut{k}") for k in range(1, count + 1)]
    traits = {
        "parameters": (Parameter("eta"), *cuts),
        "orders": tuple(Order(k, k + 1) for k in range(1, count)),
        "formula": (),
        "formula_in_words": "ordinal(k) is logistic(cut[k] - eta) - logistic(cut[k - 1] - eta)",
    }
    return type(Ordinal.__name__, (Ordinal,), traits)
