"""Events in plainer forms: intervals as comparisons, negations moved inwards, and discs as limits."""

import math

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import derivative, is_element
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, mentions, rewriter, substitute
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.inputs import Input, is_given
from bayeslang.model.operators import is_even
from bayeslang.model.ranges import bounds, is_discrete, sign
from bayeslang.numerics.arithmetic import HALF, Numeric, Value, abs, to_float
from bayeslang.numerics.interval import Interval

_SATURATED = 1e-4
"""This near its limit, a function's rounding moves the place where it crosses by over 1e-12."""


def lies_in(term: Term, interval: tuple[Term, Term, bool, bool]) -> Term:
    """The event that a term is in an interval. An infinite end is no limit on an unknown."""
    low, high, low_closed, high_closed = interval
    above, below = (ops.at_most if closed else ops.less for closed in (low_closed, high_closed))
    is_unknown = isinstance(term, Expr)
    return ops.both(
        (is_unknown and ops.is_number(low, -math.inf)) or above(low, term),
        (is_unknown and ops.is_number(high, math.inf)) or below(term, high),
    )


def equation(factor: Factor) -> tuple[Expr, Value] | None:
    """The variable, or element of one, that a condition sets to a constant; and that constant."""
    if not isinstance(factor, Condition) or factor.size is not None:
        return None
    if isinstance(factor.event, Variable):
        return factor.event, 1
    if applies(factor.event, ops.equal):
        for side, other in (factor.event.arguments, factor.event.arguments[::-1]):
            if (isinstance(side, Variable) or is_element(side)) and is_given(other) and not is_given(side):
                return side, other
    return None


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


def unsaturated(event: Term) -> Term:
    """With a threshold that floats could hardly tell from a function's limit moved inside the function.

    So `logistic(x) < 1 - 1e-12` becomes `x < 27.6…`.
    """
    return rewriter(_inside_function)(event)


def _is_saturated(limit: Value, low: Numeric, high: Numeric) -> bool:
    """Whether one number is inside a range, and so near an end other than 0 that floats would lose digits."""
    if isinstance(limit, (np.ndarray, str, tuple)) or not low < limit < high:
        return False
    return any(abs(to_float(limit) - to_float(end)) < _SATURATED * abs(to_float(end)) for end in (low, high))


def _inside_function(event: Term) -> Term | None:
    if not ops.is_inequality(event) or event.size is not None:
        return None
    is_below = isinstance(event.arguments[0], Expr)
    term, limit = event.arguments[:: 1 if is_below else -1]
    if not isinstance(term, Apply) or isinstance(limit, Expr) or "inverse" not in term.operator.rules:
        return None
    places = [i for i, each in enumerate(term.arguments) if isinstance(each, Expr)]
    if len(places) != 1 or not _is_saturated(limit, *bounds(term)[:2]):
        return None
    inner, stand_in = term.arguments[places[0]], Input(term.arguments[places[0]])
    direction = sign(derivative(substitute(term, {inner: stand_in}), stand_in))
    roots = term.operator.rules["inverse"](limit, places[0], *term.arguments)
    if not direction or len(roots) != 1 or is_discrete(term):
        return None
    return unsaturated(event.operator(*(inner, roots[0])[:: 1 if is_below == (direction > 0) else -1]))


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
    if not ops.is_inequality(event) or event.size is not None:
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
