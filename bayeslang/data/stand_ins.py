"""A few made-up rows that have the likelihood of all the rows of a group, from an engine's sums.

Inference takes them as it takes any list, so the sufficient statistics themselves are its rules' alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.data.readings import Use
from bayeslang.data.rows import Moments, Rows
from bayeslang.data.table import has_columns, is_data
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, applies
from bayeslang.model.factors import Censored, Draws, Factor, Observation
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EPSILON, Array, to_float

_UNSEEN = 1e-14
"""Of the range of a term, the share that its rounding may be without showing in an answer."""
_LEAST_SHARE = 1e-5
"""Of a term's scatter, the share that the terms before it must leave unexplained, to keep ten digits."""


class Kept(NamedTuple):
    """What the made-up rows of a family must have in common with the real ones."""

    terms: Callable[[Term], list[Term]]
    """The functions of a value whose means they keep."""
    values: Callable[..., list[Array]]
    """Values, of equal weight, with those means."""
    spread: bool = False
    """Whether they keep the variance too, and the covariances with the terms of a linear mean."""


def _with_mean_and_mean_log(mean: Array, mean_log: Array) -> list[Array]:
    geometric = np.exp(mean_log)
    upper = mean + np.sqrt(np.maximum(mean - geometric, 0) * (mean + geometric))
    return [upper, geometric / upper * geometric]


_KEPT = {
    "normal": Kept(lambda x: [x], lambda x: [x], True),
    "lognormal": Kept(lambda x: [fn.log(x)], lambda x: [np.exp(x)], True),
    "exponential": Kept(lambda x: [x], lambda x: [x]),
    "halfnormal": Kept(lambda x: [ops.power(x, 2)], lambda x: [np.sqrt(x)]),
    "gamma": Kept(lambda x: [x, fn.log(x)], _with_mean_and_mean_log),
}


def kept_by(factor: Factor) -> Kept | None:
    if not (isinstance(factor, Draws) and isinstance(factor.law, Parametric) and is_data(factor.data[0])):
        return None
    family = factor.law.family.name
    is_survival = (
        isinstance(factor, Censored) and family == "exponential" and ops.is_number(factor.high, np.inf)
    )
    return _KEPT.get(family) if is_survival or isinstance(factor, Observation) else None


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
        made.known[Use(term)], made.summed[term] = (
            values,
            made.summed[term]._replace(centre=values, first=0 * values, second=0 * values),
        )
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


def rounding(sums: Moments) -> Array:
    """How far a row's value may be from the exact one, in each group."""
    return sums.error + EPSILON * np.maximum(np.abs(sums.low), np.abs(sums.high)) * (sums.low.dtype == float)  # type: ignore[no-any-return]


def is_rounded(rows: Rows) -> bool:
    """Whether the rounding of cells shows beside their spread. Less averages out over thousands of rows."""
    summed = rows.summed.values()
    return any(np.any((x.low < x.high) & (rounding(x) > _UNSEEN * (x.high - x.low))) for x in summed)


def moved(rows: Rows, step: float) -> Rows:
    """With each mean and scatter moved by `step` times what rounding may have done, either way."""
    made, signs = rows.taken(np.arange(len(rows.counts))), np.random.default_rng(0)
    for term, sums in rows.summed.items():
        shift = (
            step
            * rounding(sums)
            * signs.uniform(1, 2, len(rows.counts))
            * signs.choice((-1, 1), len(rows.counts))
        )
        second = sums.second + 2 * shift * np.sqrt(rows.counts * np.abs(to_float(sums.scatter(rows.counts))))
        made.summed[term] = sums._replace(centre=sums.centre + shift, second=second)
        if Use(term) in rows.known:
            made.known[Use(term)] = rows.known[Use(term)] + shift
    return made
