"""Curved regions, such as discs, as limits on one variable at a time."""

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, mentions
from bayeslang.model.operators import is_even
from bayeslang.model.ranges import sign
from bayeslang.numerics.arithmetic import HALF


def unwrapped(event: Term, variable: Variable) -> list[Term]:
    """Inequalities that together say the same, with `variable` out of its square or `abs` where it can be."""
    if not (applies(event, ops.less) or applies(event, ops.at_most)) or event.size is not None:
        return [event]
    events = _below(ops.subtract(*event.arguments), 0, variable)
    return [event] if events is None else [each for each in events if isinstance(each, Expr)]


def _below(term: Term, limit: Term, variable: Variable) -> list[Term] | None:
    inside = [x for x in term.arguments if mentions(x, variable)] if isinstance(term, Apply) else []
    if len(inside) != 1:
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
