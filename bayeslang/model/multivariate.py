"""The multivariate normal and correlation matrices, as terms. A matrix is a vector of its rows, end to end.

A few parts are written out as scalars, each normal given those before it, so that the conjugate rules and
quadrature see them. Many are one node, which takes a Cholesky factor at each point.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, islice

import numpy as np

from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.parameters import POSITIVE
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import affine, same, subterms
from bayeslang.model.expression import (
    Expr,
    Operator,
    Reduction,
    Term,
    as_value,
    common_size,
    size_of,
    variables_of,
)
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.products import positive
from bayeslang.model.ranges import is_discrete
from bayeslang.model.rolling import rolled
from bayeslang.numerics import cholesky
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, is_exact, to_float
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.triangular import ldl

FEW_PARTS = 3
"""With more, and unknowns in the matrix, one Cholesky factor is quicker than its entries as scalars."""


def _pivot(rest: Value, whole: Value) -> Value:
    return rest if is_exact(rest) else _in_floats(cholesky.floored, rest, whole)


pivot = Operator("pivot", _pivot, derivative=lambda i, *_: 1 - i, bounds=lambda *_: POSITIVE)


class Regressions:
    """Each part's regression on those before it, from the factorisation `L D Lᵀ` of a matrix of terms."""

    def __init__(self, entries: Sequence[Term], sds: Sequence[Term], are_latent: bool = False) -> None:
        self.sds, size = sds, len(sds)
        lower = [entries[i * size + j] for i in range(size) for j in range(i + 1)]
        axes = sum(not is_given(v) and not is_discrete(v) for v in variables_of(lower))
        # Over three axes quadrature is quick only if it can solve the residuals of data, as it can terms.
        is_small = size < FEW_PARTS or (size == FEW_PARTS and axes >= 3 and not are_latent)
        is_one_node = axes and not is_small and common_size(lower) is None
        cells = iter(_in_one_node(lower) if is_one_node else _written_out(lower))
        rows = [list(islice(cells, i + 1)) for i in range(size)]
        self.slopes, self.variances = [row[:-1] for row in rows], [row[-1] for row in rows]

    def law(self, means: Sequence[Term], earlier: Sequence[Term]) -> Parametric:
        """That of the next part, given the values of the `earlier` ones."""
        sd, slopes = self.sds[i := len(earlier)], self.slopes[i]
        slopes = [
            slope if same(sd, other) else ops.multiply(slope, ops.divide(sd, other))
            for slope, other in zip(slopes, self.sds, strict=False)
        ]
        shift = _dot(slopes, list(map(ops.subtract, earlier, means)))
        return Parametric(Normal, ops.add(means[i], shift), ops.multiply(sd, ops.sqrt(self.variances[i])))


def _written_out(lower: Sequence[Term]) -> list[Term]:
    """From a packed matrix: for each part, its slopes and then its variance."""
    size = cholesky.order_of(len(lower))
    upper = [{k: lower[k * (k + 1) // 2 + j] for k in range(j, size)} for j in range(size)]
    whole = [row[j] for j, row in enumerate(upper)]
    columns = list(ldl(upper, lambda j, left: pivot(left, whole[j]) if j else left, _less, ops.divide))
    rows: list[list[Term]] = []
    for i, variance, _ in columns:
        check_time()
        row = [below.get(i, 0) for _, _, below in columns[:i]]
        through = ([rows[k][j] for k in range(j + 1, i)] for j in range(i))
        rows.append([*(ops.subtract(row[j], _dot(row[j + 1 :], x)) for j, x in enumerate(through)), variance])
    return [cell for row in rows for cell in row]


def _in_one_node(lower: Sequence[Term]) -> list[Term]:
    """The same as elements of one vector. Written out, their terms double in length with each part."""
    count = len(lower)
    adjoints = Reduction("regressions adjoint", partial(_in_floats, cholesky.regressions_adjoint), count)
    node = Reduction(
        "regressions", _regressions, count, adjoint=lambda g, _, x: adjoints(x, ops.spread(g, count))
    )
    diagonal = set(accumulate(range(1, count)))
    cells = enumerate(vectors.elements(node(joined(lower))), 1)
    return [positive(cell) if position in diagonal else cell for position, cell in cells]


def _regressions(lower: Array) -> Value:
    """Exact where the unknowns are given exact values."""
    if lower.ndim == 1 and is_exact(lower):
        return as_value(vectors.stack(*_written_out(lower.tolist())))
    return _in_floats(cholesky.regressions, lower)


def joined(entries: Sequence[Term]) -> Term:
    """A matrix's entries as a vector, in as few nodes as can be."""
    forms = [vectors.stack(*entries), *([rolled(entries)] if len(entries) > FEW_PARTS**2 else [])]
    return min(forms, key=lambda form: len(list(subterms(form))))


def _less(a: Term, ratio: Term, b: Term) -> Term:
    return ops.subtract(a, ops.multiply(ratio, b))


def _dot(a: Sequence[Term], b: Sequence[Term]) -> Term:
    return ops.add(*map(ops.multiply, a, b))


def lkj(size: int, eta: Term, draw: Callable[[int, int, Law], Term]) -> Term:
    """A correlation matrix from its partial correlations, which are independent betas on (-1, 1).

    They are those of a C-vine (Lewandowski, Kurowicka and Joe, 2009). `draw` makes the variable for a pair.
    """
    lower: list[list[Term]] = []
    for i in range(size):
        row, rest = list[Term](), list[Term]()
        for j in range(i):
            shape = ops.add(eta, ops.divide(size - 2 - j, 2))
            partial_correlation = ops.add(ops.multiply(2, draw(j, i, Parametric(Beta, shape, shape))), -1)
            row.append(ops.multiply(partial_correlation, *rest))
            rest.append(ops.sqrt(ops.subtract(1, ops.power(partial_correlation, 2))))
        lower.append([*row, ops.multiply(*rest)])
    pairs = {(i, j): _dot(lower[i], lower[j]) for i in range(size) for j in range(i)}
    return vectors.stack(*(pairs.get((max(i, j), min(i, j)), 1) for i in range(size) for j in range(size)))


# Many parts


def _packed(matrix: Term) -> Term:
    order = math.isqrt(size_of(matrix) or 0)
    row, column = np.tril_indices(order)
    return vectors.take(matrix, row * order + column)


def _in_floats(function: Callable[..., Floats], *values: Value) -> Floats:
    return function(*map(to_float, values))


def _cholesky_cost(matrix: Term) -> int:
    """Copying the entries takes longer than factorising them, up to an order of some hundreds."""
    entries = size_of(matrix) or 0
    return round(0.7 * entries + entries * math.sqrt(entries) / 500)


def _share(both: Term, position: int, arguments: Sequence[Term]) -> Term:
    return vectors.segment(both, list(map(size_of, arguments)), position)


def log_density(matrix: Term, residual: Term) -> Term:
    """That of a normal vector with mean 0."""
    covariance = _packed(matrix)
    size = (size_of(covariance) or 0) + (size_of(residual) or 0)
    slopes = Reduction("mvnormal score", partial(_in_floats, cholesky.log_density_slopes), size)
    density = Reduction(
        "log mvnormal",
        partial(_in_floats, cholesky.log_density),
        adjoint=lambda g, i, *arguments: ops.multiply(g, _share(slopes(*arguments), i, arguments)),
    )
    density.cost, slopes.cost = (cost := _cholesky_cost(matrix)), 3 * cost
    return density(covariance, residual)


def correlated(matrix: Term, z: Expr) -> Term:
    """A vector with that covariance, from standard normals."""
    if not isinstance(matrix, Expr):
        values, directions = np.linalg.eigh(_square(matrix))  # It may be singular.
        return times(directions * np.sqrt(np.maximum(values, 0)), z)
    covariance = _packed(matrix)
    size = (size_of(covariance) or 0) + (z.size or 0)
    adjoints = Reduction("cholesky adjoint", partial(_in_floats, cholesky.correlated_adjoints), size)
    product = Reduction(
        "cholesky product",
        partial(_in_floats, cholesky.correlated),
        z.size,
        adjoint=lambda g, i, *arguments: _share(adjoints(*arguments, ops.spread(g, z.size)), i, arguments),
    )
    product.cost, adjoints.cost = (cost := _cholesky_cost(matrix)), 3 * cost
    return product(covariance, z)


def conditionals(matrix: Term, mean: Term, values: Term) -> Parametric:
    """For a constant covariance, the law of each element given the `values` of those before it."""
    lower = np.linalg.cholesky(_square(matrix))
    sds = lower.diagonal()
    whitening = np.linalg.inv(lower / sds)
    offset = ops.subtract(values, times(whitening, values))
    return Parametric(Normal, ops.add(offset, times(whitening, mean)), sds)


def is_singular(matrix: Term, share: float = 1e-12) -> bool:
    """Whether a pivot of a constant matrix is within this `share` of 0. The default leaves four digits."""
    square = _square(matrix)
    pivots = cholesky.factors(square[np.tril_indices(len(square))][None])[0].diagonal() ** 2
    return not np.all(pivots > share * square.diagonal())


def moved_by_rounding(matrix: Term, step: float) -> Array:
    """With each entry off by `step` times a few roundings."""
    square = _square(matrix)
    noise = np.random.default_rng(0).normal(size=square.shape)
    shares = step * (noise + noise.T)
    return np.ravel(square * (1 + 8 * EPSILON * shares))


def _square(matrix: Term) -> Array:
    entries = np.asarray(to_float(as_value(matrix)))
    return entries.reshape(math.isqrt(len(entries)), -1)


def times(matrix: Array, vector: Term) -> Term:
    """A constant matrix times a vector. One that is linear in its unknowns stays visibly so."""
    if not isinstance(vector, Expr):
        return np.asarray(matrix @ np.broadcast_to(to_float(vector), matrix.shape[1]))
    if (form := affine(vector, vector.variables)) is None or variables_of(form.slopes.values()):
        return vectors.Matrix(matrix)(vector)
    if any(atom.size for atom in form.slopes):
        return _dot(list(matrix.T), vectors.elements(vector))
    columns = [times(matrix, slope) for slope in form.slopes.values()]
    return ops.add(times(matrix, form.offset), _dot(columns, list(form.slopes)))


is_covariance = Reduction("is covariance", partial(_in_floats, cholesky.is_covariance))
