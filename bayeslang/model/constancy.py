"""Terms that are constant though they mention unknowns, such as `x / x` or `log(a) - log(a)`.

A term is evaluated in fractions at two arbitrary points. A rational function that is not constant has
different values there, but for a chance of about its degree in 2^61 (the Schwartz-Zippel lemma). Any other
function counts as one more unknown, the same one wherever its arguments are equal.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import structure, subterms
from bayeslang.model.expression import Apply, Expr, Point, Term
from bayeslang.model.ranges import bounds, combinations, is_discrete
from bayeslang.numerics import whole_if_possible
from bayeslang.numerics.arithmetic import are_labels, bits, equal, scalar, to_float

_MOST_PARTS, _MOST_BITS, _HIGHEST_POWER = 200, 20_000, 16
_MOST_COMBINATIONS = 5000


def constant_or_same(term: Term, can_be_zero: Callable[[Term], bool]) -> Term:
    """The value of a scalar term if it has only one and never divides by 0, and otherwise the term.

    Discrete terms are left alone: listing their values finds the same, and allows for infinite ones.
    """
    if not isinstance(term, Apply) or term.size is not None or not _may_cancel(term) or is_discrete(term):
        return term
    try:
        value = _Trial().folded(term)
    except ZeroDivisionError:
        return term
    if value is term or any(map(can_be_zero, _divisors(term))):
        return term
    return value


def only_value_or_same(term: Expr, events: Sequence[Term]) -> Term:
    """The number that a small finite term is wherever the events hold, and otherwise the term."""
    if term.size is not None or (grid := combinations(term.variables, _MOST_COMBINATIONS)) is None:
        return term
    for event in events:
        if isinstance(event, Expr) and event.size is None and event.variables <= term.variables:
            holds = np.asarray(Point(grid, 1).value(event), dtype=bool)
            grid = {variable: column[holds] for variable, column in grid.items()}
    values = Point(grid, 1).value(term)
    if not np.size(values) or are_labels(values):
        return term
    first = scalar(np.ravel(values)[0])
    return first if np.isfinite(to_float(first)) and np.all(equal(values, first)) else term


def _divisors(term: Apply) -> Iterator[Term]:
    for part in subterms(term):
        if not isinstance(part, Apply) or part.size is not None:
            continue
        if part.operator is ops.divide:
            yield part.arguments[1]
        elif part.operator is ops.power and bounds(part.arguments[1]).low < 0:
            yield part.arguments[0]


def _may_cancel(term: Apply) -> bool:
    """Whether the term is small, and mentions some unknown twice."""
    parts = [part for _, part in zip(range(_MOST_PARTS), subterms(term), strict=False)]
    shared = (
        sum(len(each.variables) for each in part.arguments if isinstance(each, Expr)) > len(part.variables)
        for part in parts
        if isinstance(part, Apply)
    )
    return len(parts) < _MOST_PARTS and any(shared)


class _Trial:
    def __init__(self) -> None:
        self._rng = random.Random(0)
        self._arbitrary: dict[object, Fraction] = {}
        self._pairs: dict[Expr, tuple[object, object]] = {}
        self._rounded = False

    def folded(self, term: Apply) -> Term:
        first, second = self._pair(term)
        if first != second or not isinstance(first, Fraction):
            return term
        return float(first) if self._rounded else whole_if_possible(first)

    def _pair(self, term: Term) -> tuple[object, object]:
        """The term's value at each point. What is not a finite number stands for itself."""
        if isinstance(term, Expr):
            if term not in self._pairs:
                self._pairs[term] = self._evaluated(term)
            return self._pairs[term]
        self._rounded |= isinstance(term, float)
        if isinstance(term, (int, Fraction)) or (isinstance(term, float) and math.isfinite(term)):
            return (Fraction(term),) * 2
        return (structure(term),) * 2

    def _evaluated(self, term: Expr) -> tuple[object, object]:
        if not isinstance(term, Apply):
            return self._unknown(0, term), self._unknown(1, term)
        first, second = zip(*map(self._pair, term.arguments), strict=True)
        if term.operator is ops.select and len({*first[1:], *second[1:]}) == 1:
            return first[1], second[1]
        if term.size is None and all(isinstance(value, Fraction) for value in first):
            if _is_rational(term, first) and _is_rational(term, second):
                return _rational(term, first), _rational(term, second)
            if first == second and term.operator.elementwise:
                value = term.operator(*map(whole_if_possible, first))
                if isinstance(value, (int, Fraction)) or (isinstance(value, float) and np.isfinite(value)):
                    return self._pair(value)
            if term.operator in (fn.sin, fn.cos):
                return _on_circle(term, self._unknown(0, first)), _on_circle(term, self._unknown(1, second))
        return self._unknown(0, term.operator, first), self._unknown(1, term.operator, second)

    def _unknown(self, *key: object) -> Fraction:
        return self._arbitrary.setdefault(key, Fraction(self._rng.getrandbits(61) + 1))


def _on_circle(term: Apply, half_angle_tangent: Fraction) -> Fraction:
    """A sine or cosine, such that the squares of the two add up to 1."""
    t = half_angle_tangent
    return (2 * t if term.operator is fn.sin else 1 - t * t) / (1 + t * t)


def _is_rational(term: Apply, values: tuple[Fraction, ...]) -> bool:
    if sum(map(bits, values)) > _MOST_BITS:
        return False
    if term.operator is ops.power:
        return values[1].denominator == 1 and abs(values[1]) <= _HIGHEST_POWER
    return term.operator in (ops.add, ops.multiply, ops.divide)


def _rational(term: Apply, values: tuple[Fraction, ...]) -> Term:
    """Python's own arithmetic, since the language's rounds a fraction that grows long."""
    if term.operator is ops.add:
        return sum(values)
    if term.operator is ops.multiply:
        return math.prod(values)
    return values[0] / values[1] if term.operator is ops.divide else values[0] ** int(values[1])
