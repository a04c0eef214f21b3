"""Events in plainer forms: intervals as comparisons, negations moved inwards, and discs as limits."""

import math

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, mentions
from bayeslang.model.operators import is_even
from bayeslang.model.ranges import bounds, sign
from bayeslang.numerics.arithmetic import HALF
from bayeslang.numerics.interval import Interval


def lies_in(term: Term, interval: tuple[Term, Term, bool, bool]) -> Term:
    """The event that a term is in an interval. An infinite end is no limit on an unknown."""
    low, high, low_closed, high_closed = interval
    above, below = (ops.at_most if closed else ops.less for closed in (low_closed, high_closed))
    is_unknown = isinstance(term, Expr)
    return ops.both(
        (is_unknown and ops.is_number(low, -math.inf)) or above(low, term),
        (is_unknown and ops.is_number(high, math.inf)) or below(term, high),
    )


def without_not(event: Term) -> Term:
    """The event with its outer `not` taken inside, where that leaves inequalities."""
    if not applies(event, ops.negation) or not isinstance(inner := event.arguments[0], Apply):
        return event
    if inner.operator is ops.negation:
        return without_not(inner.arguments[0])
    if inner.operator in (ops.both, ops.either):
        dual = ops.either if inner.operator is ops.both else ops.both
        return dual(*(without_not(ops.negation(part)) for part in inner.arguments))
    if inner.operator in (ops.less, ops.at_most):
        return (ops.at_most if inner.operator is ops.less else ops.less)(*reversed(inner.arguments))
    return event


def is_impossible(event: Term) -> bool:
    """Whether the ranges of its terms rule an event out."""
    if not isinstance(event := without_not(event), Apply):
        return not isinstance(event, Variable) and not event
    if event.operator in (ops.both, ops.either):
        return (any if event.operator is ops.both else all)(map(is_impossible, event.arguments))
    if event.operator not in (ops.less, ops.at_most):
        return False
    small, large = map(bounds, event.arguments)
    below = Interval(-math.inf, large.high, False, large.high_closed and event.operator is ops.at_most)
    return small.excludes(below)


def unwrapped(event: Term, variable: Variable) -> list[Term]:
    """Inequalities that together say the same, with `variable` out of its square or `abs` where it can be."""
    if not (applies(event, ops.less) or applies(event, ops.at_most)) or event.size is not None:
        return [event]
    events = _below(ops.subtract(*event.arguments), 0, variable)
    return [event] if events is None else [each for each in events if isinstance(each, Expr)]


def _below(term: Term, limit: Term, variable: Variable) -> list[Term] | None:
    if (
        not isinstance(term, Apply)
        or len(inside := [x for x in term.arguments if mentions(x, variable)]) != 1
    ):
        return None
    operator, (inner,) = term.operator, inside
    others = [x for x in term.arguments if x is not inner]
    if operator is ops.add:
        return _below(inner, ops.subtract(limit, operator(*others)), variable)
    if operator is ops.multiply and sign(operator(*others)) > 0:
        return _below(inner, ops.divide(limit, operator(*others)), variable)
    exponent = others[0] if operator is ops.power and inner is term.arguments[0] else None
    positive, reach = ops.less(0, limit), ops.maximum(limit, 0)
    if ops.is_number(exponent, HALF):
        events = _below(inner, ops.power(reach, 2), variable)
        return events and [*events, positive]
    if exponent is not None and is_even(exponent) and exponent > 0:
        reach = ops.power(reach, ops.divide(1, exponent))
    elif operator is not fn.absolute:
        return None
    return [ops.at_most(ops.negate(reach), inner), ops.at_most(inner, reach), positive]
