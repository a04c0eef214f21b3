"""A symmetric matrix as `L D Lᵀ`, for fractions, batches of floats or terms.

Terms bring their own arithmetic: `divide`, and `less`, which is `a - ratio × b`.
"""

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from bayeslang.numerics.limits import check_time

V = TypeVar("V")
FactorColumn = tuple[int, Any, dict[int, Any]]
"""Its position, its pivot in D, and its entries in L below the diagonal, by row."""


def _less(a: Any, ratio: Any, b: Any) -> Any:
    return a - ratio * b


def ldl(
    upper: list[dict[int, Any]],
    pivot_of: Callable[[int, Any], Any],
    less: Callable[[Any, Any, Any], Any] = _less,
    divide: Callable[[Any, Any], Any] = operator.truediv,
) -> Iterator[FactorColumn]:
    """From the rows of the upper triangle, which it uses up. Fractions that are 0 are left out.

    `pivot_of` is given what is left of each diagonal entry, and gives None to drop a dependent column.
    """
    for j, row in enumerate(upper):
        check_time()
        if (pivot := pivot_of(j, row.pop(j))) is None:
            continue
        ratios = {k: divide(x, pivot) for k, x in row.items() if type(x) is not Fraction or x}
        for k, ratio in ratios.items():
            upper[k].update({m: less(upper[k][m], ratio, row[m]) for m in ratios if m >= k})
        yield j, pivot, ratios


def gram_schmidt(
    vectors: list[V],
    product: Callable[[V, V], Any],
    less: Callable[[V, Any, V], V] = _less,
    divide: Callable[[Any, Any], Any] = operator.truediv,
) -> Iterator[FactorColumn]:
    """For the products of vectors, by the modified process, which loses half the digits that `ldl` would."""
    rest = dict(enumerate(vectors))
    for j in range(len(vectors)):
        first = rest.pop(j)
        pivot = product(first, first)
        ratios = {k: divide(product(vector, first), pivot) for k, vector in rest.items()}
        rest = {k: less(vector, ratios[k], first) for k, vector in rest.items()}
        yield j, pivot, ratios
