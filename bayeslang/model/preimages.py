"""Inverting a term: at which values of one variable does it reach a target?"""

from collections.abc import Callable

from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import STEPS, affine, degree, derivative, is_even, monomial
from bayeslang.model.expression import (
    Apply,
    Operator,
    Term,
    Variable,
    mentions,
    size_of,
    substitute,
)
from bayeslang.model.ranges import sign
from bayeslang.numerics.arithmetic import HALF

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
