"""Inverting a term: at which values of one variable does it reach a target?"""

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import affine, degree, derivative, is_function_of
from bayeslang.model.expression import (
    Apply,
    Term,
    Variable,
    mentions,
    size_of,
    substitute,
)
from bayeslang.model.products import monomial
from bayeslang.model.ranges import bounds, sign
from bayeslang.numerics.limits import check_time


def preimages(term: Term, target: Term, variable: Variable) -> list[Term] | None:
    """Candidates for the values of `variable` at which `term` reaches `target`; None with no formula."""
    if not is_function_of(term, variable):
        return [target] if term is variable else []
    equations = _simpler(term, target, variable)
    parts = [preimages(*equation, variable) for equation in equations or ()]
    return None if equations is None or None in parts else [x for part in parts for x in part or ()]


def _simpler(term: Apply, target: Term, variable: Variable) -> list[tuple[Term, Term]] | None:
    """Equations that are one step nearer to `variable` than `term = target`."""
    check_time()
    rules, arguments = term.operator.rules, term.arguments
    if "is_step" in rules and "inverse" not in rules:
        return []
    if term.operator is vectors.take and size_of(target) is not None:
        return None
    if "picks" in rules and (term.operator.elementwise or "linear_in" in rules):
        return [(branch, target) for branch in arguments[rules["picks"]]]
    position, *more = (i for i, argument in enumerate(arguments) if mentions(argument, variable))
    if more:
        return _collected(term, target, variable)
    if "inverse" not in rules:
        return None
    candidates = rules["inverse"](target, position, *arguments)
    if len(candidates) > 1 and "is_step" not in rules:
        candidates = [y for y in candidates if not bounds(y).excludes(bounds(arguments[position]))]
    return [(arguments[position], y) for y in candidates]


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
