"""The size, sums and range of each group of rows, whether they come from a list, a table or an engine."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.data.rows import GroupMoments, TableRows
from bayeslang.data.source import Raw
from bayeslang.model.expression import Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Number, Numeric, add, divide, multiply, subtract, to_float
from bayeslang.numerics.distinct import distinct


class Groups:
    """Pools the `parts` where they agree on `keys`. Groups are sorted by those, and parts by `within`."""

    def __init__(self, parts: list[TableRows], keys: Sequence[Term], within: Sequence[Term] = ()) -> None:
        self._parts, self._terms = parts, keys
        counts = joined([rows.counts for rows in parts])
        values = [joined([rows.array(term) for rows in parts]) for term in (*keys, *within)]
        ranks = [np.zeros(len(counts), np.intp), *map(ranks_of, values)]
        self._order = np.lexsort(ranks[::-1])
        changes = [np.diff(rank[self._order], prepend=-1) != 0 for rank in ranks[: len(keys) + 1]]
        self._starts = np.flatnonzero(np.any(changes, axis=0))
        self._lengths = np.diff(self._starts, append=len(counts))
        self._moments: dict[int, GroupMoments] = {}
        self.counts = counts[self._order]
        """Those of the parts."""
        self.sizes = np.add.reduceat(self.counts, self._starts)
        self.keys = [each[self._order[self._starts]] for each in values[: len(keys)]]

    def rows(self, known: dict[Term, Array], repeats: int = 1) -> TableRows:
        """Each group `repeats` times, with its keys and with the values that are `known` for other terms."""
        index = np.repeat(np.arange(len(self.sizes)), repeats)
        raw = Raw.of_rows({}, 0)._replace(counts=self.sizes[index])
        return TableRows(
            raw, {key: values[index] for key, values in zip(self._terms, self.keys, strict=True)} | known
        )

    def moments(self, term: Term) -> GroupMoments:
        """Those of the parts."""
        if id(term) not in self._moments:
            fields = zip(*(rows.moments(term) for rows in self._parts), strict=True)
            self._moments[id(term)] = GroupMoments(*(joined(field)[self._order] for field in fields))
        return self._moments[id(term)]

    def total(self, values: Array) -> Array:
        """The sum over each group's rows, from a value for each part."""
        return self.fold(multiply(values, self.counts), add)

    def mean(self, values: Array) -> Array:
        return divide(self.total(values), self.sizes)

    def scatter(self, a: Term, b: Term) -> Array:
        """The sum of the products of two terms' distances from their means, within the parts and between."""
        within = joined([rows.scatter(a, b) for rows in self._parts])[self._order]
        gaps = self._gaps(a)
        between = self.total(multiply(gaps, gaps if a is b else self._gaps(b)))
        return add(self.fold(within, add), between)

    def _gaps(self, term: Term) -> Array:
        """From the mean of each part's group to its own. Equal means leave no rounding."""
        means, group = self.moments(term).mean, np.repeat(np.arange(len(self.sizes)), self._lengths)
        offsets = subtract(means, means[self._starts[group]])
        return subtract(offsets, self.mean(offsets)[group])

    def largest(self, values: Array) -> Array:
        """In floats."""
        return np.maximum.reduceat(to_float(values), self._starts)

    def fold(self, values: Array, combine: Callable[[Array, Array], Numeric]) -> Array:
        """Combines the neighbours in each group, pair by pair, so that rounding does not grow with them."""
        lengths = self._lengths
        if len(lengths) == 1 and combine is add:
            return arithmetic.array([arithmetic.total(values)])
        while len(values) > len(lengths):
            ends = np.repeat(np.cumsum(lengths), lengths)
            left = np.flatnonzero((ends - np.arange(len(values))) % 2 == np.repeat(lengths, lengths) % 2)
            is_paired = left + 1 < ends[left]
            combined = combine(values[left], values[left + is_paired])
            values, lengths = (arithmetic.masked(is_paired, combined, values[left]), (lengths + 1) // 2)
        return values


def joined(parts: Sequence[Array]) -> Array:
    return arithmetic.joined([part for part in parts if len(part)] or parts[:1])


def ranks_of(values: Array) -> Array:
    """Each value's place among the distinct ones. Numbers come before labels."""
    if values.dtype != object:
        return np.unique(np.asarray(values), return_inverse=True)[1]
    if arithmetic.is_exact(values):
        return distinct(values)[1]
    cells = values.tolist()
    ranks = {cell: rank for rank, cell in enumerate(sorted(set(cells), key=_sort_key))}
    return np.fromiter(map(ranks.__getitem__, cells), np.intp, len(cells))


def _sort_key(value: Number | str | None) -> tuple[bool, Number | str]:
    """An engine's empty cell is None."""
    return (True, value or "") if isinstance(value, str | None) else (False, value)
