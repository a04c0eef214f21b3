"""Weighted sums of squares of linear forms, reduced to one square for each column.

`Σ weight × (row · x)²` becomes `Σ d[j] × (x[j] + Σ u[j][k] x[k])²` over k > j, so that the columns can be
integrated out in order. A column that depends on those before it has no square of its own.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.model.expression import Term
from bayeslang.model.products import positive
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, is_exact, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.triangular import ldl
from bayeslang.numerics.weight_arrays import as_integers

EXACT_COLUMNS, EXACT_PRODUCTS = 14, 50_000
"""Exact data up to this size is reduced in fractions."""
CAREFUL_COLUMNS, CAREFUL_PRODUCTS = 40, 100_000_000
"""So is any data up to this size, if its columns are so nearly dependent that floats would lose digits."""
DEPENDENT, DOUBTFUL, HOPELESS = 128 * EPSILON, 1e-4, 1e-7
"""Shares of a column's length that the columns before it may leave unexplained."""
_DEPENDENT_SQUARE = Fraction(DEPENDENT) ** 2


class Square(NamedTuple):
    """`weight × (x[column] + Σ rest[k] x[k])²`."""

    column: int
    weight: Any
    """Like the coefficients, exact when it is found, and floats once scales are put in."""
    rest: dict[int, Any]


def reduced(
    columns: Sequence[Array], weights: Array, unrounded: Callable[[], Sequence[Array]] | None = None
) -> tuple[list[Square], bool]:
    """The squares of the rows that `columns` hold, in order; and whether they were reduced in floats.

    `unrounded` gives the columns again, if they are the floats of fractions.
    """
    products = len(weights) * len(columns) ** 2
    exact = all(map(is_exact, columns))
    if exact and len(columns) <= EXACT_COLUMNS and products <= EXACT_PRODUCTS:
        return _by_cross_products(columns, weights, exact), False
    squares, least = _by_reflections(np.column_stack([to_float(c) for c in columns]), to_float(weights))
    affordable = len(columns) <= CAREFUL_COLUMNS and products <= CAREFUL_PRODUCTS
    if affordable and (least < DOUBTFUL or (exact and len(squares) < min(len(columns), len(weights)))):
        return _by_cross_products(columns if exact or not unrounded else unrounded(), weights, exact), False
    if least < HOPELESS:
        raise AccuracyError(
            "the predictors of this linear model are too nearly dependent to tell apart",
            "centre them, or leave out those that the others determine",
        )
    return squares, True


def independent_columns(squares: Sequence[Square], width: int) -> set[int]:
    """The columns that have a square when these are merged, whatever their positive weights."""
    leading = {square.column for square in squares}
    if len(leading) in (width, len(squares)):
        return leading
    rows = [[square.rest.get(k, int(k == square.column)) for square in squares] for k in range(width)]
    merged, _ = reduced([arithmetic.array(column) for column in rows], np.ones(len(squares), dtype=np.int64))
    return {square.column for square in merged}


def in_cells(numbers: Sequence[Term], cells: Sequence[tuple[int, int]]) -> list[Square]:
    """Squares from a number for each cell. Cell (j, j) is a weight, and comes before any (j, k)."""
    squares: list[Square] = []
    for (j, k), element in zip(cells, numbers, strict=True):
        if j == k:
            squares.append(Square(j, positive(element), {}))
        else:
            squares[-1].rest[k] = element
    return squares


def _by_reflections(matrix: Array, weights: Array) -> tuple[list[Square], float]:
    """By QR. Also the least share of an independent column that was left unexplained."""
    upper = _triangle(matrix := matrix * np.sqrt(weights)[:, None])
    lengths = np.linalg.norm(upper, axis=0)
    if len(upper) == len(lengths) > 1 and np.all(np.abs(upper.diagonal()) > HOPELESS * lengths):
        _refine(upper, matrix)
    squares, least = [], 1.0
    for column, length in enumerate(lengths):
        check_time()
        if not len(upper):
            break
        if np.linalg.norm(upper[:, 0]) <= DEPENDENT * length:
            upper = upper[:, 1:]
            continue
        if upper[1:, 0].any():
            upper = _triangle(upper)
        pivot, row = float(upper[0, 0]), upper[0, 1:] / upper[0, 0]
        (others,) = np.nonzero(row)
        rest = dict(zip((others + column + 1).tolist(), row[others].tolist(), strict=True))
        squares.append(Square(column, pivot * pivot, rest))
        upper, least = upper[1:, 1:], min(least, abs(pivot) / length)
    return squares, least


def _refine(upper: Array, matrix: Array) -> None:
    """The last column again, from the residuals of the fit to it, so that no long sum of it is rounded."""
    inner = upper[:-1, :-1]
    fit = np.linalg.solve(inner, upper[:-1, -1])
    residuals = matrix @ np.append(-fit, 1)
    correction = np.linalg.solve(inner.T, (residuals @ matrix)[:-1])
    upper[:-1, -1] = inner @ fit + correction
    upper[-1, -1] = np.sqrt(residuals @ residuals - correction @ correction)


def _triangle(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _by_cross_products(columns: Sequence[Array], weights: Array, exact: bool) -> list[Square]:
    """In fractions, which floats are too. Floats that only rounding tells apart count as dependent."""
    if not is_exact(weights) or len(set(weights.tolist())) > 50:
        weights, whole = to_float(weights), False
    else:
        whole = exact
    integers, scales = zip(*map(as_integers, columns), strict=True)
    times, unit = as_integers(weights)
    gram = []
    for j, column in enumerate(integers):
        check_time()
        weighted = column * times
        gram.append({k: Fraction(weighted.dot(integers[k])) for k in range(j, len(integers))})
    settle = arithmetic.settle if whole else to_float
    return [
        Square(
            j,
            settle(pivot / (unit * scales[j] ** 2)),
            {k: settle(ratio * scales[j] / scales[k]) for k, ratio in ratios.items()},
        )
        for j, pivot, ratios in exact_squares(gram, [exact] * len(gram))
    ]


def exact_squares(gram: list[dict[int, Fraction]], are_exact: Sequence[bool]) -> list[Square]:
    """From the upper triangle of the cross products, which it uses up, and whether each column is exact."""
    floors = [0 if all(are_exact[: j + 1]) else row[j] * _DEPENDENT_SQUARE for j, row in enumerate(gram)]
    return [Square(*column) for column in ldl(gram, lambda j, left: left if left > floors[j] else None)]
