"""The values that a term can take, from the laws that its variables were declared with."""

import math
from collections.abc import Callable, Mapping
from functools import reduce, wraps
from typing import Any, TypeVar

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import STEPS
from bayeslang.model.expression import Apply, Expr, Operator, Point, Term, Variable, in_order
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
from bayeslang.numerics.interval import Interval

T = TypeVar("T")
LINE = Interval(-math.inf, math.inf, False, False)
_MOST_VALUES = 2_000_000
_INCREASING = (fn.exp, fn.log, fn.logistic, fn.logit)
_PICKING = (vectors.stack, vectors.largest, vectors.smallest, ops.maximum, ops.minimum)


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
        return _hull(*map(support, alternatives(law)))
    low, high = map(bounds, ends(law))
    if isinstance(law, PointMass):
        return low
    closed = has_atoms(law)
    return Interval(low.low, high.high, closed and low.low_closed, closed and high.high_closed)


def bounds(term: Term, narrower: Mapping[Any, Interval] | None = None) -> Interval:
    """An interval that holds every element of `term` with probability 1. It may be too wide.

    `narrower` has ranges for variables of which more is known than their declared laws say.
    """
    known: dict[Expr, Interval] = dict(narrower or ())

    def of(part: Term) -> Interval:
        if not isinstance(part, Expr):
            return _constant_bounds(part)
        if part in known:
            return known[part]
        if not isinstance(part, Apply):
            return support(part.law) if hasattr(part, "law") else LINE
        known[part] = _operator_bounds(part, of)
        return known[part]

    return of(term)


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


def _operator_bounds(term: Apply, of: Callable[[Term], Interval]) -> Interval:
    operator, arguments = term.operator, term.arguments
    if operator in ops.COMPARISONS or operator in ops.CONNECTIVES:
        return Interval(0, 1)
    if operator is ops.add:
        return reduce(_sum, map(of, arguments))
    if operator is ops.multiply:
        return reduce(_product, map(of, arguments))
    if operator is ops.divide:
        return _product(of(arguments[0]), _power(of(arguments[1]), -1))
    if operator is ops.power and not isinstance(arguments[1], Expr | np.ndarray):
        return _power(of(arguments[0]), arguments[1])
    if operator is ops.power and (base := of(arguments[0])).low >= 0:
        return _mapped(fn.exp, _product(_mapped(fn.log, base), of(arguments[1])))
    if operator in (ops.maximum, ops.minimum):
        parts = list(map(of, arguments))
        return Interval(operator(*(part.low for part in parts)), operator(*(part.high for part in parts)))
    if operator in _PICKING or operator is ops.select:
        return _hull(*map(of, arguments[operator is ops.select :]))
    if operator is vectors.take:
        return of(arguments[0])
    if operator is vectors.total:
        return _product(of(arguments[0]), of(arguments[0].size))
    if operator is vectors.argmax:
        return Interval(0, arguments[0].size - 1)
    if operator is fn.absolute:
        return _magnitude(of(arguments[0]))
    if operator in _INCREASING:
        return _mapped(operator, of(arguments[0]))
    if operator in (fn.floor, fn.ceil, fn.nearest_integer):
        return Interval(*_mapped(operator, of(arguments[0]))[:2])
    return Interval(-1, 1) if operator in (fn.sin, fn.cos) else getattr(operator, "range", LINE)


def _hull(*parts: Interval) -> Interval:
    low, low_open = min((part.low, not part.low_closed) for part in parts)
    high, high_closed = max((part.high, part.high_closed) for part in parts)
    return Interval(low, high, not low_open, high_closed)


def _sum(a: Interval, b: Interval) -> Interval:
    low, high = arithmetic.add(a.low, b.low), arithmetic.add(a.high, b.high)
    return Interval(low, high, a.low_closed and b.low_closed, a.high_closed and b.high_closed)


def _product(a: Interval, b: Interval) -> Interval:
    corners = []
    for x, x_closed in ((a.low, a.low_closed), (a.high, a.high_closed)):
        for y, y_closed in ((b.low, b.low_closed), (b.high, b.high_closed)):
            value = 0 if x == 0 or y == 0 else arithmetic.multiply(x, y)
            closed = (x_closed and (y_closed or x == 0)) or (y_closed and y == 0)
            corners.append(Interval(value, value, closed, closed))
    return _hull(*corners)


def _magnitude(x: Interval) -> Interval:
    mirrored = Interval(-x.high, -x.low, x.high_closed, x.low_closed)
    if x.low >= 0 or x.high <= 0:
        return x if x.low >= 0 else mirrored
    return _hull(x, mirrored)._replace(low=0, low_closed=x.low_closed or x.high_closed)


def _power(x: Interval, exponent: Value) -> Interval:
    if x.low < 0 and exponent % 2 == 1:
        return _product(_power(_magnitude(x), exponent), Interval(-1, -1 if x.high <= 0 else 1))
    x = _magnitude(x)
    low, high = (math.inf if end == 0 > exponent else arithmetic.power(end, exponent) for end in x[:2])
    return Interval(low, high, *x[2:]) if exponent > 0 else Interval(high, low, x.high_closed, x.low_closed)


def _mapped(increasing: Operator, x: Interval) -> Interval:
    low, high = increasing(x.low), increasing(x.high)
    return Interval(low if low == low else -math.inf, high if high == high else math.inf, *x[2:])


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
    if term.operator in STEPS or isinstance(term.operator, vectors.Position):
        return True
    return all(map(is_discrete, term.variables)) or all(map(is_discrete, term.arguments))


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
    if not isinstance(term, Apply):
        return hasattr(term, "law") and law_is_whole(term.law)
    operator, arguments = term.operator, term.arguments
    if operator in STEPS or isinstance(operator, vectors.Position):
        return True
    if operator is ops.power and bounds(arguments[1]).low < 0:
        return False
    closed = (ops.add, ops.multiply, ops.power, ops.select, vectors.take, vectors.total, vectors.product)
    counting = (fn.absolute, fn.modulo, fn.choose, fn.factorial)
    return operator in (*closed, *counting, *_PICKING) and all(map(is_whole, arguments))


def possible_values(term: Term) -> Array | None:
    """Values that include all those of a finite term, in the order declared. None if they are too many."""
    if not isinstance(term, Expr):
        return _distinct([term if isinstance(term, np.ndarray) else arithmetic.array([term])])
    if not isinstance(term, Apply):
        return law_values(term.law) if hasattr(term, "law") else None
    if term.operator in _PICKING or term.operator in (ops.select, vectors.take):
        picked = term.arguments[:1] if term.operator is vectors.take else term.arguments
        return _distinct(list(map(possible_values, picked[term.operator is ops.select :])))
    variables = in_order(term.variables)
    domains = [possible_values(v) for v in variables if v.size is None]
    sizes = [math.inf if domain is None else len(domain) for domain in domains]
    if len(domains) == len(variables) and math.prod(sizes) * (term.size or 1) <= _MOST_VALUES:
        places = np.indices(tuple(map(int, sizes))).reshape(len(sizes), -1)
        grids = (domain[at] for domain, at in zip(domains, places, strict=True) if domain is not None)
        return _distinct([np.ravel(Point(dict(zip(variables, grids, strict=True)), 1).value(term))])
    return _whole_numbers(bounds(term)) if is_whole(term) else None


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
