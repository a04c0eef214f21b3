"""A few made-up rows that have the likelihood of all the rows of a group.

Inference takes them as it takes any list, so no update or evidence has a second formula here.
"""

import numpy as np

from bayeslang.data.groups import Groups
from bayeslang.data.table import has_few_values, is_data
from bayeslang.distributions.parameters import Sufficient
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, applies
from bayeslang.model.factors import Censored, Factor, NormalSummary, ObservedDraws, sufficient_of
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EPSILON, Array, to_float
from bayeslang.numerics.triangular import ldl

_MOST_REGRESSORS = 40
"""The engine sums the product of each pair."""
_UNSEEN = 1e-14
"""Of the range of a term, the share that its rounding may be without showing in an answer."""
_LEAST_SHARE = 1e-5
"""Of a term's scatter, the share that the terms before it must leave unexplained, to keep ten digits."""


class StandIns:
    """Sigma points: for each group a row at its means, and a pair about it for each regressor."""

    def __init__(self, factor: ObservedDraws, law: Parametric, kept: Sufficient) -> None:
        mean, regressors = _linearised(law.parameters[0])
        if not kept.is_normal or len(regressors) > _MOST_REGRESSORS:
            mean, regressors = law.parameters[0], []
        self.factor = type(factor)(Parametric(law.family, mean, *law.parameters[1:]), *factor.data)
        self.kept, self.regressors, self._is_gaussian = kept, regressors, law.family.is_gaussian
        x = factor.data[0]
        if isinstance(factor, Censored):  # Every lifetime passes a time below 0.
            x = ops.maximum(x, 0)
        y = ops.power(x, kept.power) if kept.power else fn.log(x)
        self.measured = [*regressors, y, *([fn.log(x)] if kept.with_log else [])]

    @staticmethod
    def of(factor: Factor) -> "StandIns | None":
        if not (
            isinstance(factor, ObservedDraws)
            and isinstance(factor.law, Parametric)
            and is_data(factor.data[0])
        ):
            return None
        kept = sufficient_of(factor)
        return StandIns(factor, factor.law, kept) if kept else None

    def fit(self, groups: Groups) -> bool:
        """False if floats have lost the spread of a term, or what tells nearly collinear terms apart."""
        terms, moments = self.measured, [groups.moments(term) for term in self.measured]
        low = np.array([-groups.largest(-to_float(each.low)) for each in moments])
        high = np.array([groups.largest(each.high) for each in moments])
        errors = np.array([groups.largest(each.error) for each in moments])
        rounding = np.maximum(errors, EPSILON * (size := np.maximum(-low, high)))
        is_blurred = ((size > 2**53) | (low < high)) & (
            rounding > 1e-4 * (high - low).max(axis=1, keepdims=True)
        )
        if np.any(is_blurred | (size > 1e100) | ((size > 0) & (size < 1e-100))):
            return False
        self.is_rounded = bool(np.any((low < high) & (rounding > _UNSEEN * (high - low))))
        """Whether the rounding of cells shows beside their spread. Less averages out over many rows."""
        self._groups, self._repeats = groups, 2 * len(self.regressors) + 1
        points = np.array([to_float(groups.mean(each.mean)) for each in moments])[..., None]
        if self.kept.is_normal:
            scatters = np.array([[to_float(groups.scatter(a, b)) for b in terms] for a in terms])
            if (axes := _cholesky(scatters, groups.sizes)) is None:
                return False
            axes = np.moveaxis(axes, -1, 1) / np.sqrt(groups.sizes)[:, None]
            steps = axes[..., :-1] * np.sqrt(self._repeats / 2)
            points = np.concatenate([points, points + steps, points - steps], axis=2)
            residual = np.repeat(axes[-1:, :, -1:], self._repeats, axis=2)
            points, rounding = np.concatenate([points, residual]), np.concatenate([rounding, rounding[-1:]])
        self._points, self._rounding = points, rounding[..., None]
        """By term, group and row. The last term may be the sd about the regression."""
        return True

    def factors(self, step: float) -> list[Factor]:
        """With each value moved by `step` times what rounding may have done, either way."""
        random, shape = np.random.default_rng(0), self._points.shape
        shifts = self._rounding * random.uniform(1, 2, shape) * random.choice((-1, 1), shape)
        points = (self._points + step * shifts).reshape(shape[0], -1)
        rows = self._groups.rows(dict(zip(self.regressors, points, strict=False)), self._repeats)
        factor, own = self.factor, points[len(self.regressors) :]
        law = factor.law.map(rows.value)
        weight = ops.divide(ops.multiply(rows.counts, rows.value(factor.weight)), self._repeats)
        if self._is_gaussian:  # A summary keeps the digits of a small sd beside a large mean.
            return [NormalSummary(law, own[0], ops.multiply(weight, own[1] ** 2), weight)]
        values = _values(self.kept, *own)
        return [type(factor)(law, x, *factor.data[1:-1], ops.divide(weight, len(values))) for x in values]


def _values(kept: Sufficient, mean: Array, *others: Array) -> list[Array]:
    """One or two values whose y has this `mean`, and which have any other statistic: an sd or a mean log."""
    ys = [mean - others[0], mean + others[0]] if kept.is_normal else [mean]
    if kept.with_log:
        geometric = np.exp(kept.power * others[0])
        upper = mean + np.sqrt(np.maximum(mean - geometric, 0) * (mean + geometric))
        ys = [upper, geometric / upper * geometric]
    return [y ** (1 / kept.power) if kept.power else np.exp(y) for y in ys]


def _linearised(term: Term) -> tuple[Term, list[Term]]:
    """`term` written again, and the formulas that it is jointly linear in, each a node of its own."""
    if has_few_values(term):
        return term, []
    if is_data(term):
        regressor = Apply(ops.add, (term,), None)
        return regressor, [regressor]
    assert isinstance(term, Apply)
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
            parts[i], found = _linearised(parts[i])
            regressors += found
    return (Apply(term.operator, tuple(parts), None) if regressors else term), regressors


def _cholesky(scatters: Array, counts: Array) -> Array | None:
    """Unlike NumPy's, this takes the singular matrices of constant terms and of groups with few rows."""
    axes, rank, size = np.zeros_like(scatters), np.zeros(len(counts), dtype=np.int64), len(scatters)

    def pivot_of(j: int, left: Array) -> Array | None:
        """It is infinite in a group where the term adds nothing, so that its ratios are 0."""
        free = (scatters[j, j] > 0) & (rank < counts - 1)
        # A few points may lie on a line by chance.
        if np.any(free & (counts > 2 * size) & (left < _LEAST_SHARE * scatters[j, j])):
            return None
        rank[:] += (free := free & (left > 1e-14 * scatters[j, j]))
        return np.where(free, left, np.inf)

    columns = list(ldl([dict(enumerate(row[j:], j)) for j, row in enumerate(scatters)], pivot_of))
    for j, pivot, ratios in columns:
        axes[j:, j] = np.sqrt(np.nan_to_num(pivot, posinf=0)) * [np.ones(len(counts)), *ratios.values()]
    return axes if len(columns) == size else None
