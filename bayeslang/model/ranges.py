"""The values that a term can take, from the laws that its variables were declared with."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Term,
    Variable,
    Walk,
    always,
    as_numeric,
    in_order,
    rule_of,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, abs, one_number, to_float
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.interval import LINE, Interval
from bayeslang.numerics.limits import check_time

_MOST_VALUES = 2_000_000


def bounds(term: Term, narrower: Mapping[Any, Interval] | None = None) -> Interval:
    """An interval that holds every element of `term` with probability 1. It may be too wide.

    `narrower` has ranges for variables of which more is known than their declared laws say.
    """
    if narrower:
        return Walk(_bounds, narrower)(term)
    if not isinstance(term, Apply):
        return _bounds(term, bounds)
    if term.interval is None:
        check_time()
        term.interval = _bounds(term, bounds)
    return term.interval


def _bounds(term: Term, of: Callable[[Term], Interval]) -> Interval:
    if isinstance(term, Apply):
        return term.operator.bounds(term, of)
    if isinstance(term, Expr):
        return term.law.support if hasattr(term, "law") else LINE
    return _constant_bounds(term)


def _constant_bounds(value: Value) -> Interval:
    values = value if isinstance(value, np.ndarray) else None
    if values is None:
        return LINE if isinstance(value, (str, tuple)) else Interval(number := one_number(value), number)
    if not values.size or (values.dtype == object and not {str, tuple}.isdisjoint(map(type, values))):
        return LINE
    if (
        values.dtype == object and len(values) > 8
    ):  # Fractions are slow to compare, and floats keep their order.
        floats = to_float(values)
        values = values[(floats == floats.min()) | (floats == floats.max()) | np.isnan(floats)]
    return Interval(as_numeric(vectors.smallest(values)), as_numeric(vectors.largest(values)))


def is_discrete(term: Term) -> bool:
    """Whether all of a term's mass is on points."""
    if not isinstance(term, Apply):
        return not isinstance(term, Variable) or (hasattr(term, "law") and term.law.is_discrete)
    return all(map(is_discrete, term.variables)) or Walk(_is_step_function)(term)


def _is_step_function(term: Term, of: Walk[bool]) -> bool:
    if not isinstance(term, Apply):
        return is_discrete(term)
    return "is_step" in term.operator.rules or all(map(of, term.arguments))


def ordered(a: Term, b: Term, strictly: bool) -> Term:
    """The event that `a` comes before `b`; true if their bounds show it."""
    if isinstance(a, Expr) or isinstance(b, Expr):
        x, y = bounds(a), bounds(b)
        if x.high < y.low or (x.high == y.low and not (strictly and x.high_closed and y.low_closed)):
            return True
    return (ops.less if strictly else ops.at_most)(a, b)


def within(term: Term, interval: tuple[Term, Term, bool, bool]) -> Term:
    """The event that a term is in an interval, without the ends that their bounds show it to keep to."""
    low, high, low_closed, high_closed = interval
    above, below = ordered(low, term, not low_closed), ordered(term, high, not high_closed)
    return below if above is True else ops.both(above, below)


def is_whole(term: Term) -> bool:
    """Whether a term is sure to be a whole number."""
    if not isinstance(term, Expr):
        return _constant_bounds(term) is not LINE and always(as_numeric(term) % 1 == 0)
    return Walk(_is_whole)(term) if isinstance(term, Apply) else hasattr(term, "law") and term.law.is_whole


def _is_whole(term: Term, of: Walk[bool]) -> bool:
    if not isinstance(term, Apply):
        return is_whole(term)
    rules, arguments = term.operator.rules, term.arguments
    if term.operator is ops.power and bounds(arguments[1]).low < 0:
        return False
    return "is_step" in rules or (("keeps_whole" in rules or "picks" in rules) and all(map(of, arguments)))


def possible_values(term: Term) -> Array | None:
    """Values that include all those of a finite term, in the order declared. None if they are too many."""
    if not isinstance(term, Expr):
        return union([term if isinstance(term, np.ndarray) else arithmetic.array([term])])
    if not isinstance(term, Apply):
        return term.law.possible_values if hasattr(term, "law") else None
    if picks := rule_of(term, "picks"):
        return union(list(map(possible_values, term.arguments[picks])))
    if (grid := combinations(term.variables, _MOST_VALUES // (term.size or 1))) is not None:
        return union([np.ravel(Point(grid, 1).value(term))])
    return whole_numbers(bounds(term)) if is_whole(term) else None


def declared_order(term: Term, values: Array) -> Array:
    """The order in which some values of a term were declared, if they are labels."""
    declared = possible_values(term) if _constant_bounds(values) is LINE else None
    if declared is None:
        return np.arange(len(values))
    return np.argsort(np.asarray(vectors.Position(declared.tolist()).function(values)), kind="stable")


def combinations(variables: frozenset[Variable], most: int) -> dict[Variable, Array] | None:
    """Every combination of the values of finite scalars, a column for each. None if they are too many."""
    domains, count = {}, 1
    for variable in in_order(variables):
        domain = possible_values(variable) if variable.size is None else None
        if domain is None or (count := count * len(domain)) > most:
            return None
        domains[variable] = domain
    places = np.indices(tuple(map(len, domains.values()))).reshape(len(domains), -1)
    return {variable: domain[at] for (variable, domain), at in zip(domains.items(), places, strict=True)}


def whole_numbers(interval: Interval) -> Array | None:
    """None if they are too many."""
    if to_float(interval.high) - to_float(interval.low) > _MOST_VALUES or abs(interval.low) > 2**53:
        return None
    return np.arange(math.ceil(interval.low), math.floor(interval.high) + 1)


def union(parts: list[Array | None]) -> Array | None:
    """The distinct values of them all; None if any is None."""
    arrays = [part for part in parts if part is not None]
    if len(arrays) < len(parts):
        return None
    if all(array.dtype != object for array in arrays):
        return distinct(arithmetic.joined(arrays))[0]
    return arithmetic.array(list(dict.fromkeys(x for array in arrays for x in array.tolist())))


def is_positive(term: Term) -> bool:
    return sign(term) > 0


def sign(term: Term) -> int:
    """1 or -1 if the term surely has that sign, and otherwise 0."""
    x = bounds(term)
    if x.low > 0 or (x.low == 0 and not x.low_closed):
        return 1
    return -1 if x.high < 0 or (x.high == 0 and not x.high_closed) else 0
