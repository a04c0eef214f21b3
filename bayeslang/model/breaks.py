"""Where a term jumps, bends or has a pole as one variable moves."""

import math
from typing import NamedTuple

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import (
    Apply,
    Expr,
    Term,
    Variable,
    applies,
    mentions,
    size_of,
)
from bayeslang.model.preimages import preimages
from bayeslang.model.ranges import bounds, is_discrete, is_whole, sign

_POLAR = (ops.divide, ops.power, fn.log)
REPEATING = (fn.floor, fn.ceil, fn.nearest_integer, fn.modulo, fn.tan)
"""Operators with endless jumps."""


class Breaks(NamedTuple):
    """Where a term may jump or bend, as one variable moves: at `points`, and at the zeros of `unsolved`.

    The points are terms in the other variables. Some may be spurious, or NaN.
    """

    points: list[Term]
    unsolved: list[Term]


def breaks(term: Term, variable: Variable, kinks: bool = True, poles: bool = True) -> Breaks:
    found = Breaks([], [])
    for part in subterms(term):
        if isinstance(part, Apply) and variable in part.variables and (poles or part.operator not in _POLAR):
            for left, right in _meetings(part, kinks):
                if mentions(left, variable) or mentions(right, variable):
                    _equate(left, right, variable, found)
    return found


def poles_of(term: Term, variable: Variable) -> list[Term]:
    """The places where a scalar term divides by zero or takes its logarithm, as far as there are formulas."""
    found = Breaks([], [])
    for part in subterms(term):
        if isinstance(part, Apply) and part.operator in _POLAR:
            for left, right in _meetings(part, False):
                _equate(left, right, variable, found)
    return [point for point in found.points if size_of(point) is None]


def _meetings(term: Apply, kinks: bool) -> list[tuple[Term, Term]]:
    """The pairs of terms at whose meeting an operator jumps, has a pole or, if `kinks`, bends."""
    operator, arguments = term.operator, term.arguments
    if operator in ops.COMPARISONS:
        return [(arguments[0], arguments[1])]
    if isinstance(operator, vectors.Position):
        keys = [key if len(arguments) > 1 else (key,) for key in operator.positions]
        pairs = ((argument, x) for key in keys for argument, x in zip(arguments, key, strict=True))
        return [(argument, x) for argument, x in pairs if not isinstance(x, str | tuple)]
    if operator in (*ops.CONNECTIVES, ops.select, vectors.take):
        return _choices(term)
    if operator is ops.divide or (operator is ops.power and not isinstance(arguments[1], Expr)):
        if operator is ops.power and is_whole(arguments[1]) and bounds(arguments[1]).low >= 0:
            return []
        return [(root, 0) for root in _vanishing(arguments[operator is ops.divide])]
    if kinks and (wave := _wave(term)) is not None:
        return [(wave, 0)]
    if operator is fn.log:
        return [(root, 0) for root in _vanishing(arguments[0])]
    if operator is vectors.argmax or (kinks and operator in (vectors.largest, vectors.smallest)):
        arguments = tuple(vectors.elements(arguments[0]))
    elif not kinks or operator not in (ops.maximum, ops.minimum, fn.absolute):
        return []
    if operator is fn.absolute:
        return [(arguments[0], 0)]
    return [(a, b) for i, a in enumerate(arguments) for b in arguments[:i]]


def _vanishing(term: Term) -> list[Term]:
    """The parts of a term that can pass through zero and take it along."""
    if applies(term, fn.absolute) or (applies(term, ops.power) and sign(term.arguments[1]) > 0):
        return _vanishing(term.arguments[0])
    if applies(term, ops.multiply):
        return [root for factor in term.arguments for root in _vanishing(factor)]
    return [] if sign(term) else [term]


def _wave(term: Apply) -> Term:
    """For an operator with endless jumps, a smooth term that is zero at each."""
    operator, x = term.operator, term.arguments[0]
    if operator not in REPEATING or is_discrete(x):
        return None
    if operator is fn.tan:
        return fn.cos(x)
    turns = ops.divide(x, term.arguments[1]) if operator is fn.modulo else x
    return (fn.cos if operator is fn.nearest_integer else fn.sin)(ops.multiply(math.pi, turns))


def _choices(term: Apply) -> list[tuple[Term, Term]]:
    """The values that matter of each whole number that is used as an event or as a position."""
    operator, arguments = term.operator, term.arguments
    if operator is ops.select:
        indices, count = arguments[:1], len(arguments) - 1
    else:
        indices, count = (
            (arguments[1:], size_of(arguments[0]) or 0) if operator is vectors.take else (arguments, 1)
        )
    own_breaks = (*ops.COMPARISONS, *ops.CONNECTIVES, vectors.argmax)
    raw = [
        x for x in indices if isinstance(x, Expr) and not (isinstance(x, Apply) and x.operator in own_breaks)
    ]
    return [(x, position) for x in raw for position in range(min(count, 1000))]


def _equate(left: Term, right: Term, variable: Variable, found: Breaks) -> None:
    if mentions(right, variable):
        left, right = (ops.subtract(left, right), 0) if mentions(left, variable) else (right, left)
    points = preimages(left, right, variable)
    if points is None:
        found.unsolved.append(ops.subtract(left, right))
    else:
        found.points.extend(points)
