"""A few normal coefficients whose predictors depend on other unknowns, as in `a - b * r^age`.

Given the others the model is linear, so least squares at each of their values integrates the coefficients
out: the variable projection of Golub and Pereyra (1973). All those values go as one array.
"""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.inference.conjugate.gaussian import Gaussian, GaussianRows
from bayeslang.inference.conjugate.squares import Square, in_cells
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, applications
from bayeslang.model.expression import Point, Reduction, Term, Variable, in_order, variables_of
from bayeslang.model.residuals import is_many_to_one
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.triangular import gram_schmidt


def row_terms(gaussian: Gaussian, block: Collection[Variable]) -> list[Term] | None:
    """The rows' weight, their slope in each of `block`, and their offset; None unless they are linear.

    The other methods cannot see into the block, so nothing in it may jump, bend or turn back.
    """
    if not variables_of(gaussian[1:]).isdisjoint(block) or (form := affine(gaussian.residual, block)) is None:
        return None
    terms = [
        ops.divide(gaussian.weight, gaussian.variance),
        *(form.slopes.get(v, 0) for v in block),
        form.offset,
    ]
    is_rough = any(
        "jumps" in (rules := x.operator.rules) or "kinks" in rules
        for x in applications(*terms)
        if x.operator is not take
    )
    return None if is_rough or is_many_to_one(*terms) else terms


def varying_squares(readings: list[GaussianRows], block: Sequence[Variable]) -> list[Square]:
    """One for each of `block` and one for the constant, whose entries are terms in the other unknowns."""
    rows = [
        (list(map(rounded, row_terms(gaussian, block) or ())), size or 1) for gaussian, size, _ in readings
    ]
    others = in_order(variables_of(term for terms, _ in rows for term in terms))
    cells = [(j, k) for j in range(len(block) + 1) for k in range(j, len(block) + 1)]
    vector = Reduction("linear block", partial(_orthogonalised, rows, others), len(cells))(*others)
    return in_cells(vector, cells)


def _orthogonalised(rows: list[tuple[list[Term], int]], others: list[Variable], *values: Value) -> Array:
    shape = shape_of(*values)
    point = Point(dict(zip(others, values, strict=True)), len(shape))
    parts = [
        [np.broadcast_to(to_float(point.value(x)), (size, *shape)) for x in terms] for terms, size in rows
    ]
    weights, *columns = map(np.concatenate, zip(*parts, strict=True))
    roots = np.sqrt(weights)
    found = gram_schmidt([roots * column for column in columns], partial(np.einsum, "i...,i...->..."))
    return np.array([cell for _, length, shares in found for cell in (length, *shares.values())])
