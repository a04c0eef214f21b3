"""Comparisons of discrete values that the error of a computed number cannot decide.

A statement is evaluated again at both ends of each error. But `k = m` and `k <= m <= k` are false at both
ends, though they may hold in between. So in those runs the sides of an equality count as equal if they moved
far enough to have met, and three more runs take each such inequality as a tie, as true and as false.
"""

from functools import partial

import numpy as np

from bayeslang.errors import Span
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Compared, Scope
from bayeslang.interpreter.values.error_sources import ErrorSources
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same
from bayeslang.model.expression import (
    Expr,
    Operator,
    Substitution,
    Term,
    Variable,
    in_order,
    size_of,
    variables_of,
)
from bayeslang.model.laws import Law
from bayeslang.model.ranges import is_discrete, is_whole, possible_values
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, are_labels, to_float


def beside(scope: Scope, number: Term, other: Term, span: Span) -> Term:
    """`number`, or `other` where their errors leave room for a tie."""
    return _snapped(scope, Compared(number, other), span)


def among(scope: Scope, number: Term, keys: Array, span: Span) -> Term:
    """`number`, or the nearest key where their errors leave room for a tie."""
    return _snapped(scope, Compared(number, nearest=partial(_nearest, keys)), span) if len(keys) else number


def whole(scope: Scope, number: Term, span: Span) -> Term:
    """`number`, or the nearest whole number where its error leaves room for a tie."""
    return _snapped(scope, Compared(number, nearest=_rounded), span)


def in_support(scope: Scope, number: Term, law: Law, span: Span) -> Term:
    """`number`, or the nearest value of a discrete law where their errors leave room for a tie."""
    if law.is_whole:
        return whole(scope, number, span)
    return number if law.possible_values is None else among(scope, number, law.possible_values, span)


def ordered(scope: Scope, event: Term, lesser: Term, greater: Term, is_strict: bool, span: Span) -> Term:
    """The `event` that one side is below the other, or this run's truth for it where that is undecided."""
    now = Compared(lesser, greater)
    if not isinstance(event, Expr) or not _can_tie(scope, now) or (is_whole(lesser) and is_whole(greater)):
        return event
    scope.sources |= ErrorSources(has_thresholds=True)
    first, truths = _first(scope, now, span), scope.rerun and scope.rerun.perturbation.undecided
    if first is None or truths is None:
        return event
    gap, moved_gap = ops.subtract(first.number, first.other), ops.subtract(lesser, greater)
    if_strict, if_not = truths
    return ops.where(_can_close(gap, moved_gap, 1), if_strict if is_strict else if_not, event)


def _snapped(scope: Scope, now: Compared, span: Span) -> Term:
    if not _can_tie(scope, now) or not (first := _first(scope, now, span)):
        return now.number
    # The key is chosen once, or a number midway between two would seem to jump across a tie.
    aim = first.nearest(first.number) if first.nearest else first.other
    target = now.nearest(aim) if now.nearest else now.other
    gap, moved_gap = ops.subtract(first.number, aim), ops.subtract(now.number, target)
    tied = _can_close(gap, moved_gap, 2)  # Each side may have an error, and they are moved one at a time.
    if scope.rerun and scope.rerun.perturbation.sign < 0:  # Sides that came out equal may not be.
        tied = ops.both(tied, ops.unequal(gap, 0))
    return now.number if ops.is_number(tied, False) else ops.where(tied, target, now.number)


def _can_tie(scope: Scope, sides: Compared) -> bool:
    return scope.inherits and all(is_discrete(side) or data.is_data(side) for side in sides[:2])


def _can_close(gap: Term, moved_gap: Term, moves: int) -> Term:
    """The event that so many moves of this size would close the gap."""
    return ops.less(fn.absolute(gap), ops.multiply(moves, fn.absolute(ops.subtract(moved_gap, gap))))


def _first(scope: Scope, now: Compared, span: Span) -> Compared | None:
    """Records a comparison. In a rerun in which its sides may have moved, gives them as they first were."""
    met = scope.compared.setdefault(span, [])
    met.append(now)
    earlier = scope.rerun.compared.get(span, ()) if scope.rerun else ()
    if len(met) > len(earlier) or not (first := _renamed(earlier[len(met) - 1], now)):
        return None
    has_stayed = same(first.number, now.number) and same(first.other, now.other) and not now.nearest
    return None if has_stayed else first


def _renamed(first: Compared, now: Compared) -> Compared | None:
    """The first run's sides in this run's unknowns, which are new if their laws have moved."""
    before, after = variables_of(first[:2]), variables_of(now[:2])
    gone, come = (sorted(in_order(each), key=lambda v: v.name) for each in (before - after, after - before))
    if [(v.name, v.size) for v in gone] != [(v.name, v.size) for v in come]:
        return None
    if list(map(size_of, first[:2])) != list(map(size_of, now[:2])):
        return None
    rename = Substitution({old: _old_value(old, new) for old, new in zip(gone, come, strict=True)})
    return first._replace(number=rename(first.number), other=rename(first.other))


def _old_value(old: Variable, new: Variable) -> Term:
    """If the values in an unknown's table have moved, the one that stood in the same row."""
    before, after = possible_values(old), possible_values(new)
    if before is None or after is None or len(before) != len(after) or np.array_equal(before, after):
        return new
    return vectors.take(before, vectors.Position(after.tolist())(new))


def _rounded(number: Term) -> Term:
    return fn.floor(ops.add(number, arithmetic.HALF))


def _nearest(keys: Array, number: Term) -> Term:
    if are_labels(keys):
        keys = arithmetic.array([key for key in keys.tolist() if not isinstance(key, str | tuple)] or [0])
    keys = keys[np.argsort(to_float(keys))]
    midpoints = (to_float(keys[1:]) + to_float(keys[:-1])) / 2
    place = Operator("nearest", lambda x: np.searchsorted(midpoints, np.asarray(to_float(x))), is_step=True)
    return vectors.take(keys, place(number))
