"""The count, sum, mean, variance, sd, extremes and median of a term, over all rows or by group."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.data import checks
from bayeslang.data.queries import no_rows, paired, sole_table
from bayeslang.data.readings import Use
from bayeslang.data.reads import Reads
from bayeslang.data.rows import Moments, joined
from bayeslang.data.scan import Request, scan
from bayeslang.data.table import Column, has_columns
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Value, add, divide, multiply, subtract, to_float
from bayeslang.numerics.estimate import Estimate


def statistic(name: str, term: Term, reads: Reads) -> Estimate:
    _, counts, (value, error, method) = by_group(name, term, (), reads)
    if not len(counts) and name in ("count", "sum"):
        return Estimate.of(0)
    if counts.sum() < (2 if name in ("variance", "sd") else 1):
        raise no_rows(term, f"its {name}")
    return Estimate(arithmetic.scalar(value[0]), float(np.max(error)), method)


def by_group(name: str, term: Term, by: Sequence[Term], reads: Reads) -> tuple[list[Array], Array, Estimate]:
    """The sorted keys of the groups that have rows, their sizes, and the statistic of each."""
    keys, counts, moments = _parts(name, term, by, reads)
    if not len(counts):
        return keys, counts, Estimate.of(counts)
    ranks = list(map(_ranks, keys)) or [np.zeros(len(counts), np.intp)]
    order = np.lexsort([*([_ranks(moments.centre)] if name == "median" else []), *reversed(ranks)])
    starts = np.flatnonzero(np.any([np.diff(rank[order], prepend=-1) != 0 for rank in ranks], axis=0))
    groups = _Groups(starts, counts[order], Moments(*(part[order] for part in moments)))
    return [values[order[starts]] for values in keys], groups.sizes, groups.estimate(name)


def _parts(name: str, term: Term, by: Sequence[Term], reads: Reads) -> tuple[list[Array], Array, Moments]:
    """Sets of rows that agree on `by`, with their sizes and moments. A group may come in several parts."""
    use = Use(term, "present" if name == "count" and isinstance(term, Column) else "number")
    keys = [Use(each, "keys") for each in by]
    uses = [use, *(key for key in keys if key.term is not term or key.reading != use.reading)]
    required = [check for each in uses if has_columns(each.term) for check in checks.of_term(each)]
    has_rows = any(has_columns(each.term) for each in uses)
    if not (table := has_rows and sole_table(uses)):
        value = paired(uses, required, reads) if has_rows else lambda each: each.term
        return list(map(value, keys)), np.ones(len(values := value(use)), np.int64), Moments.of(values)
    measured = [] if name == "median" or use in keys else [use]
    request = Request(keys if measured else uses, required, measured, name in ("variance", "sd"))
    parts = scan(table, request, reads)
    counts = joined([rows.counts for rows in parts])
    moments = Moments.of(counts)
    if name != "count":
        moments = Moments(*map(joined, zip(*(rows.moments(term) for rows in parts), strict=True)))
    return [joined([rows.value(key) for rows in parts]) for key in keys], counts, moments


def _ranks(values: Array) -> Array:
    """Each value's place among the distinct ones. Numbers come before labels."""
    if values.dtype != object:
        return np.unique(np.asarray(values), return_inverse=True)[1]
    distinct = sorted(set(cells := values.tolist()), key=lambda key: (isinstance(key, str), key))
    return np.fromiter(
        map({key: i for i, key in enumerate(distinct)}.__getitem__, cells), np.intp, len(cells)
    )


class _Groups:
    """Runs of parts that begin at `starts`."""

    def __init__(self, starts: Array, counts: Array, moments: Moments) -> None:
        self.starts, self.counts, self.moments = starts, counts, moments
        self.lengths, self.sizes = np.diff(starts, append=len(counts)), np.add.reduceat(counts, starts)

    def estimate(self, name: str) -> Estimate:
        if name == "count":
            return Estimate.of(self.sizes)
        found = Estimate.of(arithmetic.simplest(self._value(name), len(self.sizes)))
        if np.isnan(to_float(found.value)).any():
            raise BayesError(f"this `{name}` is undefined, since a cell is infinite")
        if name == "sd" and all(map(arithmetic.has_exact, self.moments[:2])):
            return found
        if not found.method:
            return found
        return found._replace(error=found.error + self._rounding(name, to_float(found.value)))

    def _fold(self, values: Array, combine: Callable[[Value, Value], Value] = add) -> Array:
        """Combines the neighbours in each run, pair by pair, until one is left."""
        lengths = self.lengths
        if len(lengths) == 1 and combine is add:
            return arithmetic.array([arithmetic.total(values)])
        while len(values) > len(lengths):
            ends = np.repeat(np.cumsum(lengths), lengths)
            left = np.flatnonzero((ends - np.arange(len(values))) % 2 == np.repeat(lengths, lengths) % 2)
            is_paired = left + 1 < ends[left]
            combined = combine(values[left], values[left + is_paired])
            values, lengths = arithmetic.where(is_paired, combined, values[left]), (lengths + 1) // 2
        return values

    def _value(self, name: str) -> Value:
        counts, sizes, moments = self.counts, self.sizes, self.moments
        if name in ("min", "max"):
            return self._fold(*((moments.low, ops.minimum) if name == "min" else (moments.high, ops.maximum)))
        if name == "median":
            before = np.cumsum(sizes) - sizes
            middles = (
                np.searchsorted(np.cumsum(counts), before + k) for k in ((sizes + 1) // 2, sizes // 2 + 1)
            )
            return divide(add(*(moments.centre[middle] for middle in middles)), 2)
        whole = self._fold(add(multiply(moments.centre, counts), moments.first))
        if name in ("sum", "mean"):
            return whole if name == "sum" else divide(whole, sizes)
        means = divide(whole, sizes)[np.repeat(np.arange(len(sizes)), self.lengths)]
        gaps = add(subtract(moments.centre, means), divide(moments.first, counts))
        scatter = self._fold(add(moments.scatter(counts), multiply(counts, multiply(gaps, gaps))))
        variance = divide(scatter, np.maximum(sizes - 1, 1))
        return variance if name == "variance" else ops.sqrt(variance)

    def _rounding(self, name: str, value: Array) -> Value:
        """How far a statistic may move because its terms, and their sums, are floats."""
        counts, sizes, moments = self.counts, self.sizes, self.moments
        inherited = np.maximum.reduceat(to_float(moments.error), self.starts)
        if name in ("min", "max", "median"):
            return inherited
        magnitudes = counts * np.abs(to_float(moments.centre)) + np.sqrt(counts * to_float(moments.second))
        each = (4 + sizes / 2**20) * EPSILON * np.add.reduceat(magnitudes, self.starts) / sizes + inherited
        if name in ("sum", "mean"):
            return each * sizes if name == "sum" else each
        sd = value if name == "sd" else np.sqrt(value)
        each += (4000 + sizes / 2**10) * EPSILON * sd  # A scatter may be the difference of larger sums.
        return each if name == "sd" else each * (2 * sd + each)
