"""How each place in a term reads a column: as numbers, events, labels or keys."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.data.dates import date, days
from bayeslang.data.style import Reading
from bayeslang.data.table import Column, has_columns
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, Variable, applies
from bayeslang.model.vectors import Position, stack, take

_EQUALITIES = (ops.equal, ops.unequal)


class Use(NamedTuple):
    """A term in a place that reads it so."""

    term: Term
    reading: Reading = "number"

    def __eq__(self, other: object) -> bool:
        """By identity, since the term may be a list."""
        return isinstance(other, Use) and self.term is other.term and self.reading == other.reading

    def __hash__(self) -> int:
        return id(self.term)


def arguments(use: Use) -> list[Use]:
    node: Apply = use.term
    operator, terms = node.operator, node.arguments
    if operator is ops.select:
        index = Use(terms[0], "event" if len(terms) == 3 else "number")
        return [index, *(Use(branch, use.reading) for branch in terms[1:])]
    if operator is take:
        return [Use(terms[0], use.reading), Use(terms[1])]
    if isinstance(operator, Position):
        keys = [key if len(terms) > 1 else (key,) for key in operator.positions]
        rows = [key for key in keys if isinstance(key, tuple) and len(key) == len(terms)]
        return [Use(term, frozenset(key[i] for key in rows)) for i, term in enumerate(terms)]
    reading: Reading = "number"
    if operator is stack:
        reading = use.reading
    elif operator is days:
        reading = "days"
    elif operator in ops.CONNECTIVES:
        reading = "event"
    elif operator in ops.COMPARISONS and any(map(_is_label, terms)):
        reading = "label"
    elif operator in _EQUALITIES and all(isinstance(term, Variable) for term in terms):
        reading = "keys"
    return [Use(term, reading) for term in terms]


def _is_label(term: Term) -> bool:
    if applies(term, take):
        return _is_label(term.arguments[0])
    if applies(term, ops.select) or applies(term, stack):
        return any(map(_is_label, term.arguments))
    if isinstance(term, np.ndarray):
        return term.dtype == object and any(isinstance(value, str) for value in term)
    return isinstance(term, str) or applies(term, date)


def walk(uses: Sequence[Use], whole: Callable[[Use], bool] = lambda use: False) -> Iterator[Use]:
    """Each part of `uses` that has columns, once, without going inside those that are `whole`."""
    seen, waiting = set(), list(reversed(uses))
    while waiting:
        use = waiting.pop()
        if has_columns(use.term) and use not in seen:
            seen.add(use)
            yield use
            if not isinstance(use.term, Column) and not whole(use):
                waiting += arguments(use)[::-1]


def leaves(uses: Sequence[Use], whole: Callable[[Use], bool] = lambda use: False) -> list[Use]:
    """The largest parts of `uses` that are `whole`, and the columns outside those."""
    return [use for use in walk(uses, whole) if isinstance(use.term, Column) or whole(use)]
