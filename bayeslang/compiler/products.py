"""A linear predictor as one matrix product."""

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Reduction, Term, applies, rewriter, size_of
from bayeslang.numerics.arithmetic import Array, to_float


def with_matrix_products(term: Term) -> Term:
    """The same term for evaluation only, at points with one batch axis."""

    def gather(part: Term) -> Term | None:
        if not applies(part, ops.add) or part.size is None:
            return None
        return Apply(ops.add, _gathered(tuple(map(convert, part.arguments)), part.size), part.size)

    convert = rewriter(gather, refold=False)
    return convert(term)


def _gathered(operands: tuple[Term, ...], size: int) -> tuple[Term, ...]:
    pairs = list(map(_column_and_coefficient, operands))
    found = [pair for pair in pairs if pair]
    if len(found) < 2 or not any(isinstance(coefficient, Expr) for _, coefficient in found):
        return operands
    design = np.column_stack([np.broadcast_to(to_float(column), size) for column, _ in found])
    if not np.isfinite(design).all():
        return operands
    product = Reduction("matrix product", lambda coefficients: design @ to_float(coefficients), size)
    rest = (operand for operand, pair in zip(operands, pairs, strict=True) if not pair)
    return product(vectors.stack(*(coefficient for _, coefficient in found))), *rest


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
