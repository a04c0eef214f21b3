"""Normal densities and draws from the Cholesky factors of a batch of covariances, with their adjoints.

A matrix comes packed: the rows of its lower triangle, end to end, along the first axis. Where it is not
positive definite the result is NaN.
"""

import math
from functools import lru_cache

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.triangular import ldl

JITTER = 1e-10
"""The share by which variances are raised for a draw, since rounding makes a smooth kernel singular."""


def order_of(packed_size: int) -> int:
    return math.isqrt(2 * packed_size)


@lru_cache(maxsize=8)
def _places(order: int) -> Array:
    """Where each entry of the matrix is in its packed form."""
    row, column = np.indices((order, order))
    high = np.maximum(row, column)
    places: Array = high * (high + 1) // 2 + np.minimum(row, column)
    return places


def _by_point(*vectors: Array) -> tuple[Array, tuple[int, ...]]:
    """The vectors end to end, as a row for each point; and the shape of the batch."""
    shape = np.broadcast_shapes(*(vector.shape[1:] for vector in vectors))
    rows = [np.broadcast_to(vector, (len(vector), *shape)).reshape(len(vector), -1).T for vector in vectors]
    return np.concatenate(rows, axis=1), shape


def factors(rows: Array, jitter: float = 0.0) -> Array:
    """The lower triangular factor of each row's packed matrix."""
    check_cells(2 * rows.size)
    matrices = rows.take(_places(order_of(rows.shape[1])), axis=1)
    if jitter:
        diagonal = np.einsum("pii->pi", matrices)
        diagonal += jitter * diagonal + np.finfo(float).tiny
    return _factors(matrices)


def _factors(matrices: Array) -> Array:
    """NumPy refuses a whole batch for one matrix, so that is halved."""
    check_time()
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full(matrices.shape, np.nan)
        return np.concatenate([_factors(part) for part in np.array_split(matrices, min(len(matrices), 8))])


def _inverses(lower: Array) -> Array:
    """By halves, since NumPy's own inverse does not use the zeros, and SciPy's takes long to import."""
    half = lower.shape[1] // 2
    if half < 7:
        return np.linalg.inv(lower)
    found = np.zeros(lower.shape)
    found[:, :half, :half] = first = _inverses(lower[:, :half, :half])
    found[:, half:, half:] = second = _inverses(lower[:, half:, half:])
    found[:, half:, :half] = -(second @ lower[:, half:, :half] @ first)
    return found


def _packed_adjoint(matrices: Array) -> Array:
    """From the adjoints of whole matrices to those of packed ones, in which an entry stands for two."""
    row, column = np.nonzero(np.tri(order := matrices.shape[1], dtype=bool))
    entries = matrices.reshape(len(matrices), -1)
    packed: Array = entries.take(row * order + column, axis=1) + entries.take(column * order + row, axis=1)
    return packed * np.where(row == column, 0.5, 1)


def log_density(covariance: Array, residual: Array) -> Floats:
    """With the residual r as one more row of the matrix, the last row of the factor L is `L⁻¹ r`."""
    rows, shape = _by_point(covariance, residual, np.full((1,) * residual.ndim, np.inf))
    lower = factors(rows)
    whitened, diagonal = lower[:, -1, :-1], np.einsum("pii->pi", lower)[:, :-1]
    logs = -0.5 * np.einsum("pi,pi->p", whitened, whitened) - np.log(diagonal).sum(axis=1)
    return np.reshape(logs - len(residual) * math.log(math.tau) / 2, shape)[()]


def log_density_slopes(covariance: Array, residual: Array) -> Array:
    """With `a = Σ⁻¹ r`, the slopes `(a aᵀ - Σ⁻¹) / 2` in Σ, and then `-a` in r."""
    rows, shape = _by_point(covariance, residual)
    inverse = _inverses(factors(rows[:, : len(covariance)]))
    precision = inverse.swapaxes(1, 2) @ inverse
    a = precision @ rows[:, len(covariance) :, None]
    slopes = _packed_adjoint(a * a.swapaxes(1, 2) - precision) / 2
    return np.concatenate([slopes, -a[..., 0]], axis=1).T.reshape(-1, *shape)


def correlated(covariance: Array, z: Array) -> Array:
    """`L z`, which has that covariance if z is standard normal."""
    rows, shape = _by_point(covariance, z)
    product: Array = factors(rows[:, : len(covariance)], JITTER) @ rows[:, len(covariance) :, None]
    return product[..., 0].T.reshape(-1, *shape)


def correlated_adjoints(covariance: Array, z: Array, g: Array) -> Array:
    """Those of Σ and then of z, from the adjoint g of `L z` (Murray, 2016, arXiv:1602.07527)."""
    rows, shape = _by_point(covariance, z, g)
    packed, z, g = np.split(rows, [len(covariance), len(covariance) + len(z)], axis=1)
    lower = factors(packed, JITTER)
    inverse, of_z = _inverses(lower), lower.swapaxes(1, 2) @ g[:, :, None]
    halved = np.tri(z.shape[1]) - np.eye(z.shape[1]) / 2
    of_matrix = inverse.swapaxes(1, 2) @ (of_z * z[:, None, :] * halved) @ inverse
    return np.concatenate([_packed_adjoint(of_matrix), of_z[..., 0]], axis=1).T.reshape(-1, *shape)


def floored(rest: Floats, whole: Floats) -> Floats:
    """What is left of a variance, kept above 0 where only rounding would take it below."""
    return np.where(rest > -1e-6 * whole, np.maximum(rest, EPSILON * whole), np.nan)[()]


def _unit_whitening(covariance: Array) -> tuple[Array, Array]:
    """T and D's diagonal, where `T Σ Tᵀ = D`. Unlike LAPACK's factor, they exist for a singular Σ."""
    matrix = covariance[_places(order_of(len(covariance)))]
    whitening, variances = np.zeros(matrix.shape), np.empty(matrix.shape[1:])
    upper = [dict(enumerate(row[j:], j)) for j, row in enumerate(matrix)]
    for j, pivot, ratios in ldl(upper, lambda j, left: floored(left, matrix[j, j])):
        whitening[j, j], variances[j] = 1, pivot
        for k, ratio in ratios.items():
            whitening[k, : j + 1] -= ratio * whitening[j, : j + 1]
    return whitening, variances


def regressions(covariance: Array) -> Array:
    """Packed: each part's slopes on those before it, with the variance that they leave on the diagonal."""
    whitening, variances = _unit_whitening(covariance)
    row, column = np.tril_indices(len(variances))
    cells: Array = -whitening[row, column]
    cells[row == column] = variances
    return cells


def regressions_adjoint(covariance: Array, g: Array) -> Array:
    """With `E = T dΣ Tᵀ`, the variances move by its diagonal, and the slopes by `(E below that) D⁻¹ T`."""
    rows, shape = _by_point(covariance, g)
    packed, g = np.split(rows, 2, axis=1)
    whitening, variances = (np.moveaxis(x, -1, 0) for x in _unit_whitening(packed.T))
    whole, transposed = g.take(_places(order := variances.shape[1]), axis=1), whitening.swapaxes(1, 2)
    inner = np.tril(np.tril(whole, -1) @ transposed, -1) / variances[:, None] + whole * np.eye(order)
    return _packed_adjoint(transposed @ inner @ whitening).T.reshape(-1, *shape)


def is_covariance(entries: Array) -> Floats:
    """1 where a matrix, given row by row, is symmetric and positive semi-definite to within rounding."""
    rows, shape = _by_point(entries)
    matrices = rows.reshape(len(rows), *[math.isqrt(len(entries))] * 2)
    sds = np.sqrt(np.abs(np.einsum("pii->pi", matrices)))
    is_symmetric = np.abs(matrices - matrices.swapaxes(1, 2)) <= 100 * JITTER * sds[:, None] * sds[..., None]
    lower = factors(matrices[:, *np.tril_indices(matrices.shape[1])], 100 * JITTER)
    holds = is_symmetric.all(axis=(1, 2)) & ~np.isnan(lower[:, 0, 0])
    return np.reshape(np.where(np.isfinite(rows).all(axis=1), holds, 1.0), shape)[()]
