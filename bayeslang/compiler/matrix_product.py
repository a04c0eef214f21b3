"""A linear predictor as a matrix product."""

from collections.abc import Hashable

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Term, applies, rewriter, size_of
from bayeslang.model.rolling import pattern, rolled
from bayeslang.numerics.arithmetic import Array, to_float

_FEWEST_COLUMNS = 3
"""With fewer, multiplying and adding is as quick."""
_FEWEST_ALIKE = 6
"""So many coefficients with one formula are computed as one vector."""


def with_matrix_products(*terms: Term) -> list[Term]:
    """`with_matrix_product` throughout. The adjoint of a matrix product is one product too."""

    def gathered(part: Term) -> Term | None:
        is_changed = isinstance(part, Apply) and (product := with_matrix_product(part)) is not part
        return change(product) if is_changed else None

    change = rewriter(gathered, refold=False)
    return list(map(change, terms))


def with_matrix_product(term: Apply) -> Apply:
    """A sum, with the parts that are a column times a scalar gathered. Any other term is left as it is."""
    if term.operator is not ops.add or term.size is None or len(term.arguments) < _FEWEST_COLUMNS:
        return term
    pairs = {i: pair for i, part in enumerate(term.arguments) if (pair := _column_and_coefficient(part))}
    if sum(isinstance(coefficient, Expr) for _, coefficient in pairs.values()) < _FEWEST_COLUMNS:
        return term
    design = {i: np.broadcast_to(to_float(column), term.size) for i, (column, _) in pairs.items()}
    if not all(np.isfinite(column).all() for column in design.values()):
        return term
    by_formula: dict[Hashable, list[int]] = {}
    for i, (_, coefficient) in pairs.items():
        by_formula.setdefault(pattern(coefficient), []).append(i)
    alike = [
        group for key, group in by_formula.items() if isinstance(key, tuple) and len(group) >= _FEWEST_ALIKE
    ]
    gathered = [(group, rolled([pairs[i][1] for i in group])) for group in alike]
    others = sorted(set(pairs).difference(*alike))
    if sum(isinstance(pairs[i][1], Expr) for i in others) >= _FEWEST_COLUMNS:
        gathered.append((others, vectors.stack(*(pairs[i][1] for i in others))))
    done = {i for group, _ in gathered for i in group}
    products = [
        Apply(vectors.Matrix(np.column_stack([design[i] for i in group])), (coefficients,), term.size)
        for group, coefficients in gathered
    ]
    rest = [part for i, part in enumerate(term.arguments) if i not in done]
    return Apply(ops.add, (*products, *rest), term.size) if rest or products[1:] else products[0]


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
