"""Solving an event for one variable: on which intervals does it hold?"""

import math
from itertools import pairwise
from typing import NamedTuple

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine
from bayeslang.model.breakpoints import breakpoints
from bayeslang.model.expression import Expr, Point, Term, Variable, applies, as_value, mentions, size_of
from bayeslang.model.ranges import bounds, is_whole, sign
from bayeslang.numerics.arithmetic import HALF, Mask, Number, Numeric, abs, multiply, one_number, where
from bayeslang.numerics.interval import Interval


class TermInterval(NamedTuple):
    """An interval whose ends, which are included, may be terms in other variables."""

    low: Term = -math.inf
    high: Term = math.inf


def solve(event: Term, variable: Variable) -> list[TermInterval] | None:
    """The disjoint intervals of `variable` where `event` holds. For a whole number, their ends are whole."""
    whole = is_whole(variable)
    if not whole and hasattr(variable, "law") and variable.law.has_atoms:
        return None
    return solve_as(event, variable, whole)


def solve_as(event: Term, variable: Variable, whole: bool) -> list[TermInterval] | None:
    """The same for a variable that is known to be `whole`, or else to have a density."""
    if (interval := solve_linear(event, variable, whole)) is not None:
        return [interval]
    if not isinstance(event, Expr) or event.variables != {variable} or event.size is not None:
        return None
    if (cuts := cuts_of(event, variable)) is None or any(isinstance(cut, Expr) for cut in cuts):
        return None
    points = sorted({x for x in map(one_number, map(as_value, cuts)) if abs(x) < math.inf})
    return _holding(event, variable, _pieces(points, whole, bounds(variable)))


def cuts_of(event: Term, variable: Variable) -> list[Term] | None:
    """The values of `variable` between which an event does not change, if each has a formula."""
    places, unsolved = breakpoints(event, variable, kinks=False)
    return None if unsolved or any(size_of(place) is not None for place in places) else places


def holds_on(event: Term, variable: Variable, piece: Interval, others: Point) -> Mask:
    """Whether an event holds between two neighbouring cuts."""
    holds: Mask = others.extended({variable: inner_point(piece)}).value(event) != 0
    return holds


def solve_linear(event: Term, variable: Variable, whole: bool = False) -> TermInterval | None:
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
    return TermInterval(ops.maximum(*lows), ops.minimum(*highs))


def _inequalities(event: Term, whole: bool) -> list[Term]:
    """The conjuncts; for a whole number an equation is two of them."""
    parts = []
    for part in ops.conjuncts(event):
        pair = part.arguments if whole and applies(part, ops.equal) else ()
        is_of_numbers = pair and not any(isinstance(side, (str, tuple)) for side in pair)
        parts += [ops.at_most(*pair), ops.at_most(*pair[::-1])] if is_of_numbers else [part]
    return parts


def _limit(event: Term, variable: Variable) -> tuple[Term, bool, bool] | None:
    """An inequality as a limit on `variable`: its value, whether it is an upper one, and whether strict."""
    if event is variable:
        return 0, False, True
    if applies(event, ops.negation):
        limit = _limit(event.arguments[0], variable)
        return limit and (limit[0], not limit[1], not limit[2])
    if not ops.is_inequality(event):
        return None
    (left, right), strict = event.arguments, event.operator is ops.less
    for side, other in ((left, right), (right, left)):
        if side is variable and not mentions(other, variable):
            return other, side is left, strict
    form = affine(ops.subtract(left, right), {variable})
    if form is None or list(form.slopes) != [variable] or not (direction := sign(form.slopes[variable])):
        return None
    return ops.divide(ops.negate(form.offset), form.slopes[variable]), direction > 0, strict


def _pieces(points: list[Number], whole: bool, support: Interval) -> list[Interval]:
    """The support, cut at `points`. Whole numbers beside a point stand alone, as it may be rounded."""
    if whole:
        points = sorted({math.floor(point) + step for point in points for step in (0, 1)})
    points = [point for point in points if support.low <= point <= support.high]
    if not whole:
        return [Interval(a, b) for a, b in pairwise([support.low, *points, support.high]) if a < b]
    gaps = [Interval(a + 1, b - 1) for a, b in pairwise([support.low - 1, *points, support.high + 1])]
    return sorted([Interval(point, point) for point in points] + [gap for gap in gaps if gap.low <= gap.high])


def _holding(event: Term, variable: Variable, pieces: list[Interval]) -> list[TermInterval]:
    """The pieces on which an event holds, with neighbours joined."""
    result: list[TermInterval] = []
    previous: Mask = False
    for piece in pieces:
        if (current := bool(holds_on(event, variable, piece, Point()))) and previous:
            result[-1] = TermInterval(result[-1].low, piece.high)
        elif current:
            result.append(TermInterval(piece.low, piece.high))
        previous = current
    return result


def inner_point(piece: Interval) -> Numeric:
    """Exact where the ends are."""
    has_low, has_high = piece.low > -math.inf, piece.high < math.inf
    low, high = where(has_low, piece.low, 0), where(has_high, piece.high, 0)
    beyond = where(has_low, low + abs(low) + 1, where(has_high, high - abs(high) - 1, 0))
    return where(has_low & has_high, multiply(HALF, low) + multiply(HALF, high), beyond)
