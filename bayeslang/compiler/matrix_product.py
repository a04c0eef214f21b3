"""A linear predictor as one matrix product."""

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Term, applies, size_of
from bayeslang.numerics.arithmetic import Array, to_float

_FEWEST_COLUMNS = 3
"""With fewer, multiplying and adding is as quick."""


def with_matrix_product(term: Apply) -> Apply:
    """A sum, with the parts that are a column times a scalar gathered. Any other term is left as it is."""
    if term.operator is not ops.add or term.size is None or len(term.arguments) < _FEWEST_COLUMNS:
        return term
    pairs = list(map(_column_and_coefficient, term.arguments))
    found = [pair for pair in pairs if pair]
    if sum(isinstance(coefficient, Expr) for _, coefficient in found) < _FEWEST_COLUMNS:
        return term
    design = np.column_stack([np.broadcast_to(to_float(column), term.size) for column, _ in found])
    if not np.isfinite(design).all():
        return term
    coefficients = vectors.stack(*(coefficient for _, coefficient in found))
    product = Apply(vectors.Matrix(design), (coefficients,), term.size)
    rest = [operand for operand, pair in zip(term.arguments, pairs, strict=True) if not pair]
    return Apply(ops.add, (product, *rest), term.size) if rest else product


def _column_and_coefficient(term: Term) -> tuple[Array | int, Term] | None:
    if size_of(term) is None:
        return 1, term
    if isinstance(term, np.ndarray):
        return term, 1
    if applies(term, ops.multiply):
        column, *rest = term.arguments
        if isinstance(column, np.ndarray) and all(size_of(part) is None for part in rest):
            return column, ops.multiply(*rest)
    return None
