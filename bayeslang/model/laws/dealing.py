"""Drawing without replacement: each card's law is a table whose weights rest on the cards before it."""

from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from bayeslang.caching import Cache
from bayeslang.model.expression import (
    Apply,
    Term,
    Variable,
    as_value,
    in_order,
    variables_of,
)
from bayeslang.model.laws.categorical import Categorical, Shares
from bayeslang.model.laws.law import Law
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells

_EXACT_CELLS = 50_000
"""Elimination keeps no larger table in fractions."""


class Pack(Shares):
    """`counts` cards of each of the `values`. From the cards dealt so far, it gives each value's chance."""

    def __init__(self, values: Array, counts: Array) -> None:
        super().__init__("pack", self._shares, len(values), bounds=lambda *_: Interval(0, 1))
        self.values, self.counts = values, counts
        self._position = Position(values.tolist())

    def next_card(self, dealt: Sequence[Term]) -> Law:
        return Categorical(self.values, self(*dealt))

    def _shares(self, *dealt: Value) -> Array:
        return self._after(self.counts, dealt)

    def _after(self, counts: Array, dealt: Sequence[Value]) -> Array:
        """After cards that the pack cannot give, the shares are those of what it has left."""
        first, *places = np.broadcast_arrays(counts[0], *map(self._places, dealt))
        shape = first.shape
        check_cells(len(self.values) * np.prod(shape, dtype=float))
        left = np.moveaxis(np.broadcast_to(np.moveaxis(counts, 0, -1), (*shape, len(counts))), -1, 0)
        left = left.reshape(len(counts), -1).copy()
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


class UnknownPack(Pack):
    """A pack from which `cards` are dealt, whose counts are terms. They are its first arguments.

    Once they are known it gives way to a plain `Pack`, the same one for all the cards.
    """

    def __init__(self, values: Array, counts: Sequence[Term], cards: int) -> None:
        super().__init__(values, np.zeros(0))
        self._terms, self._cards, self._known = counts, cards, Cache(64)

    def next_card(self, dealt: Sequence[Term]) -> Law:
        return Categorical(self.values, self(*self._terms, *dealt))

    def __call__(self, *arguments: Term) -> Term:
        counts, dealt = arguments[: len(self.values)], arguments[len(self.values) :]
        if variables_of(counts):
            return self.build(*arguments)
        known = self._enough(counts)
        return self._known.computed(known.tobytes(), lambda: Pack(self.values, known))(*dealt)

    def _enough(self, counts: Sequence[Term]) -> Array:
        """A pack with too few cards has probability zero, and any other can stand for it."""
        found: Array = np.maximum(np.array(np.broadcast_arrays(*map(to_float, map(as_value, counts)))), 0)
        found[0] += np.maximum(self._cards - found.sum(axis=0), 0)
        return found.astype(np.int64)

    def _shares(self, *arguments: Value) -> Array:
        return self._after(self._enough(arguments[: len(self.values)]), arguments[len(self.values) :])


def unknowns_of_pack(law: Law) -> frozenset[Variable]:
    """Those that the pack of a card rests on."""
    shares = law.probabilities if isinstance(law, Categorical) else None
    if isinstance(shares, Apply) and type(pack := shares.operator) is UnknownPack:
        return variables_of(shares.arguments[: len(pack.values)])
    return frozenset()


def pack_of(law: Law) -> Pack | None:
    """The pack that a card after the first is dealt from."""
    shares = law.probabilities if isinstance(law, Categorical) else None
    return shares.operator if isinstance(shares, Apply) and type(shares.operator) is Pack else None


def deals(laws: Mapping[Variable, Law]) -> dict[Pack, list[Variable]]:
    """The cards of each pack that has several, none of them known. `laws` has parents first."""
    found: dict[Pack, list[Variable]] = {}
    for card, law in laws.items():
        if (pack := pack_of(law)) and len(law.parents) == len(cast(Apply, law.terms[0]).arguments):
            found[pack] = [*in_order(law.parents), card]
    return found
