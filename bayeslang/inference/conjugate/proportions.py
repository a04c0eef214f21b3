"""Terms in a proportion and its complement."""

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, same
from bayeslang.model.expression import Expr, Term, Variable, mentions
from bayeslang.model.products import powers
from bayeslang.numerics.arithmetic import Number


def side(p: Term, unknown: Expr) -> int | None:
    """0 if `p` is the unknown, and 1 if it is its complement."""
    form = affine(p, unknown.variables)
    if form is None or len(form.slopes) != 1 or not same(next(iter(form.slopes)), unknown):
        return None
    (slope,) = form.slopes.values()
    if isinstance(slope, Expr) or isinstance(form.offset, Expr):
        return None
    return next((end for end in (0, 1) if np.all((form.offset == end) & (slope == 1 - 2 * end))), None)


def beta_kernel(term: Term, p: Variable) -> tuple[Term, Number, Number] | None:
    """`term` as `coefficient × p^a × (1 - p)^b`."""
    coefficient: Term = 1
    exponents: list[Number] = [0, 0]
    for base, exponent in powers(term, is_positive=True):
        if not mentions(base, p):
            coefficient = ops.multiply(coefficient, ops.power(base, exponent))
        elif (flipped := side(base, p)) is None:
            return None
        else:
            exponents[flipped] += exponent
    return coefficient, exponents[0], exponents[1]
