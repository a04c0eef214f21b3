"""Drawing without replacement: each card's law is a table whose weights rest on the cards before it."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from bayeslang.model.expression import Apply, Point, Reduction, Term, Variable, in_order
from bayeslang.model.laws.categorical import Categorical
from bayeslang.model.laws.law import Law
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells

_EXACT_CELLS = 50_000
"""Elimination keeps no larger table in fractions."""


class Pack(Reduction):
    """`counts` cards of each of the `values`. From the cards dealt so far, it gives each value's chance."""

    def __init__(self, values: Array, counts: Array) -> None:
        super().__init__("pack", self._shares, len(values), bounds=lambda *_: Interval(0, 1))
        self.values, self.counts = values, counts
        self._position = Position(values.tolist())

    def next_card(self, dealt: Sequence[Term]) -> Law:
        return Categorical(self.values, self(*dealt))

    def evaluate(self, node: Apply, point: Point) -> Value:
        shares = self._shares(*map(point.operand, node.arguments))
        return point.value(shares) if shares.ndim == 1 else shares

    def _shares(self, *dealt: Value) -> Array:
        """After cards that the pack cannot give, the shares are those of what it has left."""
        places = np.broadcast_arrays(*map(self._places, dealt))
        shape = places[0].shape if places else ()
        check_cells(len(self.values) * np.prod(shape, dtype=float))
        left = np.repeat(self.counts[:, None], int(np.prod(shape)), axis=1)
        for place in places:
            left[place.ravel(), np.arange(left.shape[1])] -= 1
        left = np.maximum(left, 0).reshape(-1, *shape)
        divide: Callable[..., Array] = arithmetic.divide if left.size <= _EXACT_CELLS else np.divide
        return divide(left, left.sum(axis=0))

    def _places(self, cards: Value) -> Array:
        if self.values.dtype.kind != "i":
            return np.asarray(self._position.function(cards))
        order = np.argsort(self.values)
        return np.asarray(
            order[np.searchsorted(self.values[order], np.asarray(cards)).clip(0, len(order) - 1)]
        )


def pack_of(law: Law) -> Pack | None:
    """The pack that a card after the first is dealt from."""
    shares = law.probabilities if isinstance(law, Categorical) else None
    return shares.operator if isinstance(shares, Apply) and isinstance(shares.operator, Pack) else None


def deals(laws: Mapping[Variable, Law]) -> dict[Pack, list[Variable]]:
    """The cards of each pack that has several, none of them known. `laws` has parents first."""
    found: dict[Pack, list[Variable]] = {}
    for card, law in laws.items():
        if (pack := pack_of(law)) and len(law.parents) == len(cast(Apply, law.terms[0]).arguments):
            found[pack] = [*in_order(law.parents), card]
    return found
