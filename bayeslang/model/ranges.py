"""The values that a term can take, from the laws that its variables were declared with."""

import math
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, Walk, in_order, rule_of
from bayeslang.model.laws import (
    Categorical,
    Density,
    Dirichlet,
    Law,
    Mixture,
    Parametric,
    PointMass,
    Switch,
    Truncated,
)
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.interval import LINE, Interval, hull

T = TypeVar("T")
_MOST_VALUES = 2_000_000


def _remembered(function: Callable[[Law], T]) -> Callable[[Law], T]:
    """Keeps a fact about a law on the law, so that long chains of laws are walked once."""

    @wraps(function)
    def remembering(law: Law) -> T:
        if function.__name__ not in law.__dict__:
            law.__dict__[function.__name__] = function(law)
        return law.__dict__[function.__name__]  # type: ignore[no-any-return]

    return remembering


def alternatives(law: Law) -> tuple[Law, ...]:
    """The laws that `law` chooses among or restricts."""
    if isinstance(law, Truncated | Density):
        return (law.base,)
    return law.components if isinstance(law, Mixture) else law.branches if isinstance(law, Switch) else ()


def ends(law: Law) -> tuple[Term, Term]:
    """The ends of a law's support, as terms in its parents."""
    if isinstance(law, Parametric):
        return law.family.support_of(*law.parameters)
    if isinstance(law, PointMass):
        return law.value, law.value
    if isinstance(law, Categorical):
        return bounds(law.values)[:2]
    if isinstance(law, Dirichlet):
        return 0, 1
    lows, highs = zip(*map(ends, alternatives(law)), strict=True)
    if isinstance(law, Truncated):
        return ops.maximum(*lows, law.low), ops.minimum(*highs, law.high)
    return ops.minimum(*lows), ops.maximum(*highs)


@_remembered
def support(law: Law) -> Interval:
    if isinstance(law, Mixture | Switch):
        return hull(*map(support, alternatives(law)))
    low, high = map(bounds, ends(law))
    if isinstance(law, PointMass):
        return low
    closed = has_atoms(law)
    return Interval(low.low, high.high, closed and low.low_closed, closed and high.high_closed)


def bounds(term: Term, narrower: Mapping[Any, Interval] | None = None) -> Interval:
    """An interval that holds every element of `term` with probability 1. It may be too wide.

    `narrower` has ranges for variables of which more is known than their declared laws say.
    """
    return Walk(_bounds, narrower or {})(term) if isinstance(term, Expr) else _constant_bounds(term)


def _bounds(term: Term, of: Walk[Interval]) -> Interval:
    if isinstance(term, Apply):
        return term.operator.bounds(term, of)
    if isinstance(term, Expr):
        return support(term.law) if hasattr(term, "law") else LINE
    return _constant_bounds(term)


def _constant_bounds(value: Value) -> Interval:
    values = value if isinstance(value, np.ndarray) else None
    if values is None:
        return LINE if isinstance(value, str | tuple) else Interval(value, value)
    if not values.size or (values.dtype == object and not {str, tuple}.isdisjoint(map(type, values))):
        return LINE
    if (
        values.dtype == object and len(values) > 8
    ):  # Fractions are slow to compare, and floats keep their order.
        floats = to_float(values)
        values = values[(floats == floats.min()) | (floats == floats.max()) | np.isnan(floats)]
    return Interval(vectors.smallest(values), vectors.largest(values))


@_remembered
def has_atoms(law: Law) -> bool:
    """Whether some value may have positive probability."""
    if isinstance(law, Parametric):
        return not law.family.has_density
    return isinstance(law, Categorical | PointMass) or any(map(has_atoms, alternatives(law)))


@_remembered
def law_is_discrete(law: Law) -> bool:
    if isinstance(law, PointMass):
        return is_discrete(law.value)
    parts = alternatives(law)
    return all(map(law_is_discrete, parts)) if parts else has_atoms(law)


def is_discrete(term: Term) -> bool:
    """Whether all of a term's mass is on points."""
    if not isinstance(term, Apply):
        return not isinstance(term, Variable) or (hasattr(term, "law") and law_is_discrete(term.law))
    return all(map(is_discrete, term.variables)) or Walk(_is_step_function)(term)


def _is_step_function(term: Term, of: Walk[bool]) -> bool:
    if not isinstance(term, Apply):
        return is_discrete(term)
    return "is_step" in term.operator.rules or all(map(of, term.arguments))


@_remembered
def law_is_whole(law: Law) -> bool:
    if isinstance(law, Categorical | PointMass):
        return is_whole(law.values if isinstance(law, Categorical) else law.value)
    parts = alternatives(law)
    return all(map(law_is_whole, parts)) if parts else has_atoms(law)


def is_whole(term: Term) -> bool:
    """Whether a term is sure to be a whole number."""
    if not isinstance(term, Expr):
        return _constant_bounds(term) is not LINE and bool(np.all(term % 1 == 0))
    return (
        Walk(_is_whole)(term) if isinstance(term, Apply) else hasattr(term, "law") and law_is_whole(term.law)
    )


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
        return _distinct([term if isinstance(term, np.ndarray) else arithmetic.array([term])])
    if not isinstance(term, Apply):
        return law_values(term.law) if hasattr(term, "law") else None
    if picks := rule_of(term, "picks"):
        return _distinct(list(map(possible_values, term.arguments[picks])))
    if (grid := combinations(term.variables, _MOST_VALUES // (term.size or 1))) is not None:
        return _distinct([np.ravel(Point(grid, 1).value(term))])
    return _whole_numbers(bounds(term)) if is_whole(term) else None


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


@_remembered
def law_values(law: Law) -> Array | None:
    if isinstance(law, Categorical):
        return law.values
    if isinstance(law, PointMass):
        return possible_values(law.value)
    if isinstance(law, Mixture | Switch | Density):
        return _distinct(list(map(law_values, alternatives(law))))
    return _whole_numbers(support(law)) if has_atoms(law) else None


def _whole_numbers(interval: Interval) -> Array | None:
    if to_float(interval.high) - to_float(interval.low) > _MOST_VALUES or abs(interval.low) > 2**53:
        return None
    return np.arange(math.ceil(interval.low), math.floor(interval.high) + 1)


def _distinct(parts: list[Array | None]) -> Array | None:
    arrays = [part for part in parts if part is not None]
    if len(arrays) < len(parts):
        return None
    if all(array.dtype != object for array in arrays):
        return distinct(arithmetic.joined(arrays))[0]
    return arithmetic.array(list(dict.fromkeys(x for array in arrays for x in array.tolist())))


def sign(term: Term) -> int:
    """1 or -1 if the term surely has that sign, and otherwise 0."""
    x = bounds(term)
    if x.low > 0 or (x.low == 0 and not x.low_closed):
        return 1
    return -1 if x.high < 0 or (x.high == 0 and not x.high_closed) else 0
