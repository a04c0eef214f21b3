"""Functions of a whole vector that rest on the order of its elements, or on which of them are equal."""

from itertools import accumulate

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Reduction, Term, applies, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, are_labels
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import paced

_WRITTEN_OUT = 1000
"""Up to this many unknown events are joined one by one, which shows a solver their structure."""


class _OfSameSize(Reduction):
    def build(self, *arguments: Term) -> Term:
        return Apply(self, arguments, size_of(arguments[0]))


def any_of(events: Term) -> Term:
    return ops.either(*vectors.elements(events)) if _is_short(events) else _holds(vectors.largest(events))


def all_of(events: Term) -> Term:
    return ops.both(*vectors.elements(events)) if _is_short(events) else _holds(vectors.smallest(events))


def _is_short(vector: Term) -> bool:
    return (isinstance(vector, Expr) and (size_of(vector) or 0) <= _WRITTEN_OUT) or size_of(vector) == 0


def _holds(term: Term) -> Term:
    return ops.equal(term, 1)


def increasing(vector: Term) -> Term:
    places = np.arange(size_of(vector) or 0)
    if len(places) < 2:
        return True
    return all_of(ops.less(vectors.take(vector, places[:-1]), vectors.take(vector, places[1:])))


def _value_count(values: Array) -> Value:
    if are_labels(values) or values.dtype == object:
        values = distinct(values.ravel())[1].reshape(values.shape)
    values = arithmetic.ordered(values)
    count: Value = arithmetic.scalar(1 + np.sum(arithmetic.unequal(values[1:], values[:-1]), axis=0))
    return count


class _ValueCount(Reduction):
    def bounds(self, node: Apply, _: object) -> Interval:
        return Interval(1, node.arguments[0].size)


value_count = _ValueCount("value count", _value_count, is_step=True, jumps=vectors.pairs_of_elements)
"""How many different values the elements have."""

sorted_vector = _OfSameSize("sort", arithmetic.ordered, picks=ops.ALL, kinks=vectors.pairs_of_elements)


def sort(vector: Term) -> Term:
    size = size_of(vector) or 0
    if size > 3 or not isinstance(vector, Expr):
        return vector if applies(vector, sorted_vector) else sorted_vector(vector)
    # Quadrature takes up to three unknowns, and knows where `min` and `max` bend.
    items = vectors.elements(vector)
    middle = [
        ops.maximum(ops.minimum(*items[:2]), ops.minimum(ops.maximum(*items[:2]), x)) for x in items[2:]
    ]
    return vectors.stack(*[ops.minimum(*items), *middle, ops.maximum(*items)][:size])


def _running_totals(values: Array) -> Value:
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values.cumsum(axis=0)
    if values.dtype.kind in "bi":
        return arithmetic.summable(values).cumsum(axis=0)
    totals = list(accumulate(map(arithmetic.scalar, values), paced(arithmetic.add)))
    return (
        arithmetic.moved(lambda *rows: np.stack(rows), *totals)
        if values.ndim > 1
        else arithmetic.array(totals)
    )


def _reversed(vector: Term) -> Term:
    return vectors.take(vector, np.arange(size_of(vector) or 0)[::-1])


running_totals: Reduction = _OfSameSize(
    "cumsum",
    _running_totals,
    linear_in=ops.ALL,
    keeps_whole=True,
    adjoint=lambda g, _, vector: _reversed(running_totals(_reversed(ops.spread(g, vector.size)))),
)


def cumsum(vector: Term) -> Term:
    if not _is_short(vector):
        return running_totals(vector)
    return vectors.stack(*accumulate(vectors.elements(vector), paced(ops.add)))
