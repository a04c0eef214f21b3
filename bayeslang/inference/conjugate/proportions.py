"""Terms in a proportion and its complement."""

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, same
from bayeslang.model.expression import Apply, Expr, Term, Variable, mentions


def side(p: Term, unknown: Expr) -> int | None:
    """0 if `p` is the unknown, and 1 if it is its complement."""
    form = affine(p, unknown.variables)
    if form is None or len(form.slopes) != 1 or not same(next(iter(form.slopes)), unknown):
        return None
    (slope,) = form.slopes.values()
    if isinstance(slope, Expr) or isinstance(form.offset, Expr):
        return None
    return next((end for end in (0, 1) if np.all((form.offset == end) & (slope == 1 - 2 * end))), None)


def beta_kernel(term: Term, p: Variable) -> tuple[Term, Term, Term] | None:
    """`term` as `coefficient × p^a × (1 - p)^b`."""
    if not mentions(term, p):
        return term, 0, 0
    if (flipped := side(term, p)) is not None:
        return 1, 1 - flipped, flipped
    if not isinstance(term, Apply) or term.operator not in (ops.multiply, ops.divide, ops.power):
        return None
    parts = [kernel for argument in term.arguments if (kernel := beta_kernel(argument, p))]
    if len(parts) < len(term.arguments) or (term.operator is ops.power and mentions(term.arguments[1], p)):
        return None
    coefficients, first, second = zip(*parts, strict=True)
    coefficient = term.operator(*coefficients)
    if term.operator is ops.power:
        return coefficient, ops.multiply(first[0], coefficients[1]), ops.multiply(second[0], coefficients[1])
    combine = ops.add if term.operator is ops.multiply else ops.subtract
    return coefficient, combine(*first), combine(*second)
