"""A statement's queries of tables. Each is made once, however often a comprehension comes to it."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.kinds import LABEL, NUMERIC, kind_of
from bayeslang.interpreter.values.types import Quantity
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Apply, Expr, Substitution, Term, as_array, as_value
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Number, to_float

T = TypeVar("T")
_FEW_QUERIES = 8
_ROWS_PER_QUERY = 2_000
"""Reading this many rows into a list takes about as long as the shortest query."""
_MANY_QUERIES = 30
"""Reading all the rows of a large table takes about as long as this many queries."""


def once(scope: Scope, what: Hashable, terms: Sequence[Term], query: Callable[[], T]) -> T:
    """The result of `query`, which depends only on `what` and on how the terms are built."""
    key = what, _structure(terms)
    if key not in scope.queries:
        scope.queries[key] = query(), terms  # The terms keep the identities in the key alive.
    return scope.queries[key][0]  # type: ignore[no-any-return]


def _structure(terms: Sequence[Term]) -> Hashable:
    """Equal for terms that are built alike from the same variables."""
    places = {part: place for place, part in enumerate(subterms(*terms))}

    def token(term: Term) -> object:
        if isinstance(term, Expr):
            return places[term]
        if isinstance(term, np.ndarray):
            return ("array", *map(token, term.tolist())) if len(term) <= 100 else ("array at", id(term))
        return type(term).__name__, term

    def node(part: Expr) -> Hashable:
        if not isinstance(part, Apply):
            return part
        operator: Hashable = part.operator
        if type(operator) is Position and len(operator.positions) <= 100:
            operator = (*operator.positions.items(), operator.default)
        return operator, *map(token, part.arguments)

    return tuple(map(token, terms)), *map(node, places)


def row_count(scope: Scope, table: data.DataTable) -> int:
    return once(scope, table, (), lambda: data.row_count(table, scope.reads))


def distinct(scope: Scope, term: Term) -> Array:
    return once(scope, "distinct", [term], lambda: data.distinct(term, scope.reads))


def statistic(scope: Scope, name: str, term: Term) -> Quantity:
    """One of `data.STATISTICS`, of a term that `is_data`."""

    def query() -> Quantity:
        if name in ("sum", "mean") and (found := _count_by_search(scope, term)) is not None:
            return Quantity(found[0] if name == "sum" else ops.divide(*found))
        values = None if name == "count" else from_lists(scope, term)
        return Quantity.of(data.statistic(name, term if values is None else values, scope.reads))

    return once(scope, name, [term], query)


def _count_by_search(scope: Scope, event: Term) -> tuple[int, int] | None:
    """How many rows meet a comparison with a number, of how many, as in `[sum(d.x < x) for x in d.x]`."""
    if not isinstance(event, Apply) or event.operator not in ops.COMPARISONS:
        return None
    formula, number = sorted(event.arguments, key=lambda term: not isinstance(term, Expr))
    if not isinstance(number, Number) or not _pays_to_list(scope, formula):
        return None

    def sort() -> list[Number] | None:
        values = from_lists(scope, formula)
        return None if values is None else arithmetic.ordered(values).tolist()

    if not (values := once(scope, "sorted", [formula], sort)):
        return None
    below = bisect_left(values, True, key=lambda value: bool(arithmetic.at_most(number, value)))
    up_to = bisect_left(values, True, below, key=lambda value: bool(arithmetic.less(number, value)))
    counts = {-1: below, 0: up_to - below, 1: len(values) - up_to}
    side = 1 if formula is event.arguments[0] else -1
    return sum(count for sign, count in counts.items() if event.operator(side * sign, 0)), len(values)


def _pays_to_list(scope: Scope, term: Term) -> bool:
    queries = len(scope.queries)
    if queries <= _FEW_QUERIES or not data.is_data(term) or term.size is not None:
        return False
    table, *others = {column.table for column in data.columns_of(term)}
    if others or (rows := row_count(scope, table)) <= _FEW_QUERIES:
        return False
    return queries > _MANY_QUERIES or rows <= _ROWS_PER_QUERY * queries


def from_lists(scope: Scope, term: Term) -> Array | None:
    """The term's values from columns in memory, for a statement that makes many queries.

    None where that would not pay, or where a query might read the cells otherwise or refuse them.
    """
    if not _pays_to_list(scope, term):
        return None
    read = {column: _cells(scope, column) for column in data.columns_of(term)}
    if not _reads_naturally(term, {column: kind for column, (_, kind) in read.items()}):
        return None
    replace = Substitution({column: cells for column, (cells, _) in read.items() if cells is not None})
    computed = (as_value(replace(part)) for part in subterms(term) if isinstance(part, Apply))
    if not all(np.isfinite(to_float(values)).all() for values in computed):
        return None
    return as_array(replace(term))


def _cells(scope: Scope, column: data.Column) -> tuple[Array | None, str | None]:
    def query() -> tuple[Array | None, str | None]:
        with suppress(BayesError):  # They stay on a cluster, or the query has a better message.
            cells = as_array(*data.materialise([column], scope.reads))
            return cells, kind_of(cells) if len(cells) > 1 else None
        return None, None

    return once(scope, "cells", [column], query)


def _reads_naturally(term: Term, kinds: dict[data.Column, str | None]) -> bool:
    """Whether each place in the term reads its columns as what they are on their own: labels or numbers."""
    for part in subterms(term):
        if not isinstance(part, Apply):
            continue
        own = [kinds[each] for each in part.arguments if isinstance(each, data.Column)]
        if any(isinstance(each, str) for each in part.arguments):
            is_natural = own == [LABEL] and part.operator in (ops.equal, ops.unequal)
        elif part.operator in (*ops.CONNECTIVES, ops.select):
            is_natural = not own
        else:
            is_plain = part.operator.elementwise and not isinstance(part.operator, Position)
            is_natural = is_plain and all(kind in NUMERIC for kind in own)
        if not is_natural:
            return False
    return isinstance(term, Apply) or all(kind in NUMERIC for kind in kinds.values())
