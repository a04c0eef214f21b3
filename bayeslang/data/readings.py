"""How each place in a term reads a column: as numbers, events, labels or keys."""

from collections.abc import Callable, Iterable

import numpy as np

from bayeslang.data.dates import date, days
from bayeslang.data.style import Reading
from bayeslang.data.table import Column, has_columns
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies
from bayeslang.model.vectors import Position, stack, take


def read(
    term: Term, reading: Reading = "number", known: dict[tuple[Expr, Reading], Term] | None = None
) -> Term:
    """`term` with each column `read_as` its place needs. All the rest of this package takes such terms."""
    known = {} if known is None else known
    if isinstance(term, Column):
        return term.read_as(reading)
    if not has_columns(term) or not isinstance(term, Apply):
        return term
    if (term, reading) not in known:
        places = zip(term.arguments, _readings(term, reading), strict=True)
        known[term, reading] = Apply(term.operator, tuple(read(*place, known) for place in places), term.size)
    return known[term, reading]


def _readings(node: Apply, whole: Reading) -> list[Reading]:
    """One for each argument."""
    operator, terms = node.operator, node.arguments
    if operator is ops.select:
        return ["event" if len(terms) == 3 else "number", *[whole] * (len(terms) - 1)]
    if operator is take:
        return [whole, "number"]
    if isinstance(operator, Position):
        keys = [key if len(terms) > 1 else (key,) for key in operator.positions]
        rows = [key for key in keys if isinstance(key, tuple) and len(key) == len(terms)]
        return [frozenset(key[i] for key in rows) for i in range(len(terms))]
    reading: Reading = "number"
    if operator is stack:
        reading = whole
    elif operator is days:
        reading = "days"
    elif operator in ops.CONNECTIVES:
        reading = "event"
    elif operator in ops.COMPARISONS and any(map(_is_label, terms)):
        reading = "label"
    elif operator in (ops.equal, ops.unequal) and all(isinstance(term, Variable) for term in terms):
        reading = "keys"
    return [reading] * len(terms)


def _is_label(term: Term) -> bool:
    if applies(term, take):
        return _is_label(term.arguments[0])
    if applies(term, ops.select) or applies(term, stack):
        return any(map(_is_label, term.arguments))
    if isinstance(term, np.ndarray):
        return term.dtype == object and any(isinstance(value, str) for value in term)
    return isinstance(term, str) or applies(term, date)


def leaves(terms: Iterable[Term], whole: Callable[[Expr], bool]) -> list[Expr]:
    """The largest parts of `terms` that have columns and are `whole`, and the columns outside those."""
    is_leaf, waiting = dict[Expr, bool](), list(terms)[::-1]
    while waiting:
        if has_columns(term := waiting.pop()) and term not in is_leaf:
            is_leaf[term] = isinstance(term, Column) or whole(term)
            waiting += term.arguments[::-1] if isinstance(term, Apply) and not is_leaf[term] else ()
    return [term for term in is_leaf if is_leaf[term]]


def columns_read(terms: Iterable[Term], but: Callable[[Expr], bool] = lambda term: False) -> list[Column]:
    """Each column once for each of its readings, `but` for those within some parts."""
    return [leaf for leaf in leaves(terms, but) if isinstance(leaf, Column) and not but(leaf)]
