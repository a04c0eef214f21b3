"""Equalities that the error of a computed number cannot decide.

A statement is evaluated again at both ends of each error, where an equality is false though it may hold
between them. So in those runs two sides count as equal if they moved far enough to have met.
"""

from functools import partial

import numpy as np

from bayeslang.distributions.table import are_labels
from bayeslang.errors import Span
from bayeslang.interpreter.context.scope import Compared, Scope
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same
from bayeslang.model.expression import Operator, Substitution, Term, in_order, size_of, variables_of
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, to_float


def beside(scope: Scope, number: Term, other: Term, span: Span) -> Term:
    """`number`, or `other` where their errors leave room for a tie."""
    return _snapped(scope, Compared(number, other, None), span)


def among(scope: Scope, number: Term, keys: Array, span: Span) -> Term:
    """`number`, or the nearest key where their errors leave room for a tie."""
    return _snapped(scope, Compared(number, None, partial(_nearest, keys)), span) if len(keys) else number


def whole(scope: Scope, number: Term, span: Span) -> Term:
    """`number`, or the nearest whole number where its error leaves room for a tie."""
    return _snapped(scope, Compared(number, None, _rounded), span)


def _snapped(scope: Scope, now: Compared, span: Span) -> Term:
    if not scope.inherits or not (is_discrete(now.number) and is_discrete(now.other)):
        return now.number
    met = scope.compared.setdefault(span, [])
    met.append(now)
    earlier = scope.rerun.compared.get(span, ()) if scope.rerun else ()
    if not scope.rerun or len(met) > len(earlier) or not (first := _renamed(earlier[len(met) - 1], now)):
        return now.number
    # The key is chosen once, or a number midway between two would seem to jump across a tie.
    aim = first.nearest(first.number) if first.nearest else first.other
    target = now.nearest(aim) if now.nearest else now.other
    if same(first.number, now.number) and same(first.other, now.other) and not now.nearest:
        return now.number
    gap, moved_gap = ops.subtract(first.number, aim), ops.subtract(now.number, target)
    # Twice the move, since each side may have an error, and they are moved one at a time.
    reach = ops.multiply(2, fn.absolute(ops.subtract(moved_gap, gap)))
    tied = ops.less(fn.absolute(gap), reach)
    if scope.rerun.perturbation.sign < 0:  # Sides that came out equal may not be.
        tied = ops.both(tied, ops.unequal(gap, 0))
    return now.number if ops.is_number(tied, False) else ops.where(tied, target, now.number)


def _renamed(first: Compared, now: Compared) -> Compared | None:
    """The first run's sides in this run's unknowns, which are new if their laws have moved."""
    old, new = variables_of(first[:2]), variables_of(now[:2])
    gone, come = (sorted(in_order(each), key=lambda v: v.name) for each in (old - new, new - old))
    if [(v.name, v.size) for v in gone] != [(v.name, v.size) for v in come]:
        return None
    if list(map(size_of, first[:2])) != list(map(size_of, now[:2])):
        return None
    rename = Substitution(dict(zip(gone, come, strict=True)))
    return first._replace(number=rename(first.number), other=rename(first.other))


def _rounded(number: Term) -> Term:
    return fn.floor(ops.add(number, arithmetic.HALF))


def _nearest(keys: Array, number: Term) -> Term:
    if are_labels(keys):
        keys = arithmetic.array([key for key in keys.tolist() if not isinstance(key, str | tuple)] or [0])
    keys = keys[np.argsort(to_float(keys))]
    midpoints = (to_float(keys[1:]) + to_float(keys[:-1])) / 2
    place = Operator("nearest", lambda x: np.searchsorted(midpoints, to_float(x)), is_step=True)
    return vectors.take(keys, place(number))
