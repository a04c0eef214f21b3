"""Solving an event for one variable: where does its truth change, and where does it hold?"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import STEPS, affine, derivative, monomial, subterms
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Term,
    Variable,
    applies,
    mentions,
    size_of,
    substitute,
)
from bayeslang.model.ranges import bounds, has_atoms, is_discrete, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import HALF, Number
from bayeslang.numerics.interval import Interval


def solve(event: Term, variable: Variable) -> list[Interval] | None:
    """The disjoint intervals of `variable` where `event` holds. For a whole number, their ends are whole."""
    whole = is_whole(variable)
    if not whole and hasattr(variable, "law") and has_atoms(variable.law):
        return None
    return solve_as(event, variable, whole)


def solve_as(event: Term, variable: Variable, whole: bool) -> list[Interval] | None:
    """The same for a variable that is known to be `whole`, or else to have a density."""
    if (interval := solve_linear(event, variable, whole)) is not None:
        return [interval]
    if not isinstance(event, Expr) or event.variables != {variable} or event.size is not None:
        return None
    cuts = breaks(event, variable, kinks=False)
    if cuts.unsolved or any(isinstance(point, Expr | np.ndarray) for point in cuts.points):
        return None
    points = sorted({point for point in cuts.points if abs(point) < math.inf})
    return _holding(lambda x: substitute(event, {variable: x}), _pieces(points, whole, bounds(variable)))


def solve_linear(event: Term, variable: Variable, whole: bool = False) -> Interval | None:
    """The one interval where inequalities hold that are affine in `variable`, with slopes of known sign."""
    lows, highs = list[Term](), list[Term]()
    for part in _inequalities(event, whole):
        if (limit := _limit(part, variable)) is None:
            return None
        end, is_upper, strict = limit
        if whole and is_upper:
            end = ops.subtract(fn.ceil(end), 1) if strict else fn.floor(end)
        elif whole:
            end = ops.add(fn.floor(end), 1) if strict else fn.ceil(end)
        (highs if is_upper else lows).append(end)
    return Interval(ops.maximum(*lows), ops.minimum(*highs))


def _inequalities(event: Term, whole: bool) -> list[Term]:
    """The conjuncts; for a whole number an equation is two of them."""
    parts = []
    for part in ops.conjuncts(event):
        pair = part.arguments if whole and applies(part, ops.equal) else None
        parts += [ops.at_most(*pair), ops.at_most(*pair[::-1])] if pair else [part]
    return parts


def _limit(event: Term, variable: Variable) -> tuple[Term, bool, bool] | None:
    """An inequality as a limit on `variable`: its value, whether it is an upper one, and whether strict."""
    if event is variable:
        return 0, False, True
    if applies(event, ops.negation):
        limit = _limit(event.arguments[0], variable)
        return limit and (limit[0], not limit[1], not limit[2])
    if not applies(event, ops.less) and not applies(event, ops.at_most):
        return None
    (left, right), strict = event.arguments, event.operator is ops.less
    for side, other in ((left, right), (right, left)):
        if side is variable and not mentions(other, variable):
            return other, side is left, strict
    form = affine(ops.subtract(left, right), {variable})
    if form is None or list(form.slopes) != [variable] or not (direction := sign(form.slopes[variable])):
        return None
    return ops.divide(ops.negate(form.offset), form.slopes[variable]), direction > 0, strict


def sign(term: Term) -> int:
    """1 or -1 if the term surely has that sign, and otherwise 0."""
    x = bounds(term)
    if x.low > 0 or (x.low == 0 and not x.low_closed):
        return 1
    return -1 if x.high < 0 or (x.high == 0 and not x.high_closed) else 0


def is_even(exponent: Term) -> bool:
    return not isinstance(exponent, Expr | np.ndarray) and exponent % 2 == 0


def _pieces(points: list[Number], whole: bool, support: Interval) -> list[Interval]:
    """The support, cut at `points`. Whole numbers beside a point stand alone, as it may be rounded."""
    if whole:
        points = sorted({math.floor(point) + step for point in points for step in (0, 1)})
    points = [point for point in points if support.low <= point <= support.high]
    if not whole:
        return [Interval(a, b) for a, b in pairwise([support.low, *points, support.high]) if a < b]
    gaps = [Interval(a + 1, b - 1) for a, b in pairwise([support.low - 1, *points, support.high + 1])]
    return sorted([Interval(point, point) for point in points] + [gap for gap in gaps if gap.low <= gap.high])


def _holding(holds: Callable[[Number], bool], pieces: list[Interval]) -> list[Interval]:
    """The pieces on which an event holds, with neighbours joined."""
    result: list[Interval] = []
    previous = False
    for piece in pieces:
        if (current := holds(_inner_point(piece))) and previous:
            result[-1] = Interval(result[-1].low, piece.high)
        elif current:
            result.append(piece)
        previous = current
    return result


def _inner_point(piece: Interval) -> Number:
    low, high = piece.low, piece.high
    if low == -math.inf:
        return 0 if high == math.inf else high - abs(high) - 1
    return low + abs(low) + 1 if high == math.inf else arithmetic.multiply(HALF, low + high)  # type: ignore[no-any-return]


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


_INVERSES: dict[Operator, Callable[[Term], list[Term]]] = {
    fn.exp: lambda y: [fn.log(y)],
    fn.log: lambda y: [fn.exp(y)],
    fn.logistic: lambda y: [fn.logit(y)],
    fn.logit: lambda y: [fn.logistic(y)],
    fn.absolute: lambda y: [y, ops.negate(y)],
    fn.floor: lambda y: [fn.floor(y), ops.add(fn.floor(y), 1)],
    fn.ceil: lambda y: [fn.ceil(y), ops.add(fn.ceil(y), -1)],
    fn.nearest_integer: lambda y: [ops.add(fn.floor(y), step) for step in (-HALF, HALF)],
}


def preimages(term: Term, target: Term, variable: Variable) -> list[Term] | None:
    """Candidates for the values of `variable` at which `term` reaches `target`; None with no formula."""
    if not mentions(term, variable):
        return []
    if term is variable:
        return [target]
    equations = _simpler(term, target, variable)
    parts = [preimages(*equation, variable) for equation in equations or ()]
    return None if equations is None or None in parts else [x for part in parts for x in part or ()]


def _simpler(term: Apply, target: Term, variable: Variable) -> list[tuple[Term, Term]] | None:
    """Equations that are one step nearer to `variable` than `term = target`."""
    operator, arguments = term.operator, term.arguments
    if operator in _INVERSES:
        return [(arguments[0], y) for y in _INVERSES[operator](target)]
    if operator in STEPS or isinstance(operator, vectors.Position):
        return []
    if operator in (ops.maximum, ops.minimum, ops.select, vectors.stack):
        return [(branch, target) for branch in arguments[operator is ops.select :]]
    if operator is vectors.take:
        return [(arguments[0], target)] if size_of(target) is None else None
    inside = [a for a in arguments if mentions(a, variable)]
    others = [a for a in arguments if not mentions(a, variable)]
    if len(inside) > 1:
        return _collected(term, target, variable)
    if operator in (ops.add, ops.multiply):
        undo = ops.subtract if operator is ops.add else ops.divide
        return [(inside[0], undo(target, operator(*others)))]
    first = inside[0] is arguments[0]
    if operator is ops.divide:
        return [(inside[0], ops.multiply(target, others[0]) if first else ops.divide(others[0], target))]
    if operator is ops.power and first:
        root = ops.power(target if is_even(others[0]) else fn.absolute(target), ops.divide(1, others[0]))
        return [(inside[0], x) for x in ([root] if sign(inside[0]) > 0 else [root, ops.negate(root)])]
    return [(inside[0], ops.divide(fn.log(target), fn.log(others[0])))] if operator is ops.power else None


def _collected(term: Apply, target: Term, variable: Variable) -> list[tuple[Term, Term]] | None:
    """The same for a term that mentions the variable more than once."""
    if term.operator is ops.divide:
        top, bottom = term.arguments
        return [(ops.subtract(top, ops.multiply(target, bottom)), 0)]
    if (form := affine(term, {variable})) is not None:
        return [(variable, ops.divide(ops.subtract(target, form.offset), form.slopes.get(variable, 0)))]
    if sign(variable) > 0 and (power := monomial(term, variable)) is not None:
        return [(ops.power(variable, power[1]), ops.divide(target, power[0]))]
    if degree(term, variable) == 2:
        return [(variable, root) for root in _quadratic_roots(ops.subtract(term, target), variable)]
    return None


def _quadratic_roots(term: Term, variable: Variable) -> list[Term]:
    """In the form that does not cancel."""
    slope = derivative(term, variable)
    c, b, twice_a = (substitute(x, {variable: 0}) for x in (term, slope, derivative(slope, variable)))
    gap = ops.sqrt(ops.subtract(ops.power(b, 2), ops.multiply(2, twice_a, c)))
    far = ops.negate(ops.add(b, ops.multiply(ops.where(ops.less(b, 0), -1, 1), gap)))
    return [ops.divide(far, twice_a), ops.divide(ops.multiply(2, c), far)]


def degree(term: Term, variable: Variable) -> float:
    """The degree as a polynomial; infinite if it is not one."""
    if not mentions(term, variable) or term is variable:
        return int(term is variable)
    operator, arguments = term.operator, term.arguments
    if operator is ops.add or operator is ops.multiply:
        degrees = [degree(argument, variable) for argument in arguments]
        return max(degrees) if operator is ops.add else sum(degrees)
    if operator is ops.power and type(arguments[1]) is int and arguments[1] > 0:
        return degree(arguments[0], variable) * arguments[1]
    if operator is ops.select and not mentions(arguments[0], variable):
        return max(degree(argument, variable) for argument in arguments[1:])
    if operator is ops.divide and not mentions(arguments[1], variable):
        return degree(arguments[0], variable)
    return np.inf
