"""A few normal coefficients whose predictors depend on other unknowns, as in `a - b * r^age`.

Given the others the model is linear, so least squares at each of their values integrates the coefficients
out: the variable projection of Golub and Pereyra (1973). All those values go as one array.
"""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.inference.conjugate.gaussian import Gaussian, GaussianRows, regressions_in
from bayeslang.inference.conjugate.squares import Square, in_cells
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, applications, is_element
from bayeslang.model.breakpoints import meetings
from bayeslang.model.expression import (
    Point,
    Reduction,
    Substitution,
    Term,
    Variable,
    in_order,
    size_of,
    variables_of,
)
from bayeslang.model.products import positive
from bayeslang.model.residuals import is_many_to_one
from bayeslang.model.vectors import segment
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.triangular import gram_schmidt


def row_terms(gaussian: Gaussian, block: Collection[Variable]) -> list[Term] | None:
    """The rows' weight, their slope in each of `block`, and their offset; None unless they are linear.

    The other methods cannot see into the block, so nothing in it may jump, bend or turn back. The regressions
    of an `mvnormal` stay outside it, and in sight.
    """
    if not variables_of(gaussian[1:]).isdisjoint(block) or (form := affine(gaussian.residual, block)) is None:
        return None
    if any(map(is_element, form.slopes)):
        return None
    terms = [
        ops.divide(gaussian.weight, gaussian.variance),
        *(form.slopes.get(v, 0) for v in block),
        form.offset,
    ]
    # A regression's slope may have either sign, but the product is linear in what it multiplies.
    stand_ins = {node: positive(Variable("regressions", node.size)) for node in regressions_in(terms)}
    hidden = list(map(Substitution(stand_ins), terms))
    is_rough = any(
        meetings(x, kinks=True) or "repeated_jumps" in x.operator.rules for x in applications(*hidden)
    )
    return None if is_rough or is_many_to_one(*hidden) else terms


def varying_squares(readings: list[GaussianRows], block: Sequence[Variable]) -> list[Square]:
    """One for each of `block` and one for the constant, whose entries are terms in the other unknowns.

    Lists are a block for each element, to which each reading gives one row.
    """
    terms = [x for gaussian, _, _ in readings for x in row_terms(gaussian, block) or ()]
    outside: dict[Variable, Term] = {Variable("regressions", x.size): x for x in regressions_in(terms)}
    terms = list(map(Substitution({node: leaf for leaf, node in outside.items()}), terms))
    floats, others, last = map(rounded, terms), in_order(variables_of(terms)), len(block)
    rows = [(list(islice(floats, last + 2)), size or 1) for _, size, _ in readings]
    cells = [(j, k) for j in range(last + 1) for k in range(j, last + 1)]
    groups = block[0].size
    differ = groups if any(size_of(x) for terms, _ in rows for x in terms[:-1]) else None
    sizes = [groups if k == last else differ for _, k in cells]
    solve = partial(_orthogonalised, rows, others, groups is not None, [size or 1 for size in sizes])
    vector = Reduction("linear block", solve, sum(size or 1 for size in sizes))
    whole = vector(*(outside.get(v, v) for v in others))
    return in_cells([segment(whole, sizes, i) for i in range(len(cells))], cells)


def _orthogonalised(
    rows: list[tuple[list[Term], int]],
    others: list[Variable],
    by_element: bool,
    sizes: list[int],
    *values: Value,
) -> Array:
    """The arrays' axes are the rows, the lists' elements and the batch."""
    shape = shape_of(*(np.asarray(x)[0] if v.size else x for v, x in zip(others, values, strict=True)))
    point = Point(dict(zip(others, values, strict=True)), len(shape))

    def column(position: int) -> Array:
        parts = [(to_float(point.value(terms[position])), size) for terms, size in rows]
        if by_element:
            return np.array(np.broadcast_arrays(*(x for x, _ in parts), np.empty((1, *shape)))[:-1])
        return np.concatenate([np.broadcast_to(x, (size, *shape)) for x, size in parts])[:, None]

    roots = np.sqrt(column(0))
    columns = [roots * column(position) for position in range(1, len(rows[0][0]))]
    found = gram_schmidt(columns, partial(np.einsum, "i...,i...->..."))
    cells = (cell for _, length, shares in found for cell in (length, *shares.values()))
    return np.concatenate(
        [x if len(x) == size else x.repeat(size, axis=0) for x, size in zip(cells, sizes, strict=True)]
    )
