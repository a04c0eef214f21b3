"""A normal law whose mean is linear in some formulas needs only their means and covariances.

So a few made-up rows with those moments stand in for all the rows of a group.
"""

from collections.abc import Callable

import numpy as np

from bayeslang.data.readings import Use
from bayeslang.data.rows import Moments, Rows
from bayeslang.data.table import has_columns, is_data
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, applies
from bayeslang.numerics.arithmetic import Array, to_float

_LEAST_SHARE = 1e-5
"""Of a term's scatter, the share that the terms before it must leave unexplained, to keep ten digits."""


def linearised(term: Term, is_key: Callable[[Term], bool]) -> tuple[Term, list[Term]]:
    """`term` written again, and the formulas that it is jointly linear in, each a node of its own."""
    if not has_columns(term) or is_key(term):
        return term, []
    if is_data(term):
        regressor = Apply(ops.add, (term,), None)
        return regressor, [regressor]
    parts = list(term.arguments)
    if applies(term, ops.multiply):
        parts = [ops.multiply(*filter(is_data, parts)), *(part for part in parts if not is_data(part))]
    positions = {
        ops.add: range(len(parts)),
        ops.multiply: range(len(parts)),
        ops.divide: range(1),
        ops.select: range(1, len(parts)),
    }
    regressors: list[Term] = []
    for i in positions.get(term.operator, ()):
        if not (regressors and applies(term, ops.multiply)):
            parts[i], found = linearised(parts[i], is_key)
            regressors += found
    return (Apply(term.operator, tuple(parts), None) if regressors else term), regressors


def condensed(rows: Rows, terms: list[Term]) -> Rows | None:
    """For each group its mean, and a pair of rows about it for each of `terms`.

    None if the terms are so nearly collinear that their sums have lost what tells them apart.
    """
    axes = _cholesky(_scatters(rows, terms), rows.counts)
    if axes is None:
        return None
    count, around = rows.counts[:, None], 2 * len(terms)
    weight = np.minimum(1, count / (around + 1))  # Light rows lie far out, where rounding them matters least.
    steps = np.concatenate([np.zeros_like(axes[..., :1]), axes, -axes], axis=2) / np.sqrt(
        2 * weight[..., None]
    )
    made = rows.taken(np.repeat(np.arange(len(count)), around + 1))
    made.counts = np.hstack([count - around * weight, np.repeat(weight, around, axis=1)]).ravel()
    for i, term in enumerate(terms):
        values = (to_float(rows.summed[term].mean(rows.counts))[:, None] + steps[:, i]).ravel()
        made.known[Use(term)], made.summed[term] = values, Moments.of(values)
    return made


def _scatters(rows: Rows, terms: list[Term]) -> Array:
    """Each group's matrix of sums of products about its means."""
    moments = [rows.summed[term] for term in terms]
    firsts = np.array([each.first for each in moments], dtype=float)
    varies = np.array([each.low < each.high for each in moments])
    products = np.array([[rows.products[a, b] for b in terms] for a in terms])
    scatters = (products - firsts[:, None] * firsts / rows.counts) * (varies[:, None] & varies)
    return np.moveaxis(np.asarray(scatters), -1, 0)


def _cholesky(scatters: Array, counts: Array) -> Array | None:
    """Unlike NumPy's, this takes the singular matrices of constant terms and of groups with few rows."""
    rest, axes, rank = scatters.copy(), np.zeros_like(scatters), np.zeros(len(counts), dtype=np.int64)
    for j in range(scatters.shape[1]):
        pivot, whole = rest[:, j, j], scatters[:, j, j]
        free = (whole > 0) & (rank < counts - 1)
        small = counts <= 2 * scatters.shape[1]  # A few points may lie on a line by chance.
        if np.any(free & ~small & (pivot < _LEAST_SHARE * whole)):
            return None
        free &= pivot > 1e-14 * whole
        axes[:, j:, j] = rest[:, j:, j] * (free / np.sqrt(np.where(free, pivot, 1)))[:, None]
        rest -= axes[:, :, j, None] * axes[:, None, :, j]
        rank += free
    return axes
