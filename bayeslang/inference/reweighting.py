"""A mean given each of many future results, from one sample of the present posterior.

Each draw is weighted by the likelihood of the result (Menzies, 2016).
"""

from collections.abc import Sequence

import numpy as np

from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Point, Term, Variable, in_order, variables_of
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import afresh, check_time

_CELLS_AT_ONCE = 1_000_000
_FEWEST_EFFECTIVE = 30
"""With fewer effective draws, their standard error says little."""
RESAMPLED_ERRORS = 3 * 2**0.5
"""Three standard errors, where resampling weighted draws has at most doubled the variance."""


def can_reweight(posterior: Posterior, results: Sequence[Term], term: Term) -> bool:
    """Whether the results are fresh draws with formulas, on which nothing else rests."""
    variables = [each for each in results if isinstance(each, Variable) and each.law.has_formula]
    parents = variables_of(parent for each in variables for parent in each.law.parents)
    rest = Network.of((*posterior.factors, *posterior.givens), [term]).laws | ancestry(parents, {})
    return len(variables) == len(results) and rest.keys().isdisjoint(variables)


class Reweighted:
    def __init__(self, posterior: Posterior, results: Sequence[Term], term: Term, count: int) -> None:
        self._laws = [each.law for each in results if isinstance(each, Variable)]
        unknowns = in_order(variables_of([term]).union(*(law.parents for law in self._laws)))
        with afresh():
            point = posterior.draws(unknowns, count)
        values = to_float(point.value(term)) + np.zeros(count)
        self._centre, self._spread = values.mean(), values.std()
        self._values, self._draws = values - self._centre, point.variables

    def means(self, columns: Sequence[Array]) -> Estimate:
        """The values of half the results and the others' are crossed, where that takes fewer cells."""
        halves = np.array_split(np.arange(len(columns)), 2)
        (rows, first), (places, rest) = (
            row_groups([columns[i] for i in half] or [0 * np.arange(len(columns[0]))]) for half in halves
        )
        is_crossed = len(first) * len(rest) <= 4 * len(rows)
        if not is_crossed:
            first = rest = np.arange(len(rows))
        step, sums, peaks = max(_CELLS_AT_ONCE // (len(first) + len(rest)), 16), 0.0, None
        for start in range(0, len(self._values), step):
            check_time()
            part = slice(start, start + step)
            values = self._values[part]
            logs = [self._logs(columns, *each, part) for each in zip(halves, (first, rest), strict=True)]
            # Any scale cancels. The first draws give one that floats can hold, for all but hopeless rows.
            peaks = peaks or [np.nan_to_num(each.max(axis=1, keepdims=True), neginf=0.0) for each in logs]
            a, b = (np.exp(np.fmin(each - peak, 150)) for each, peak in zip(logs, peaks, strict=True))
            pairs = [(a * values**k, b) for k in (0, 1)] + [(a * a * values**k, b * b) for k in (0, 1, 2)]
            sums += np.array([x @ y.T if is_crossed else (x * y).sum(axis=1) for x, y in pairs])
        total, first_moment, squares, mixed, second = (
            np.asarray(sums)[:, rows, places] if is_crossed else np.asarray(sums)
        )
        mean = np.nan_to_num(first_moment / total)
        error = RESAMPLED_ERRORS * np.sqrt(np.fmax(second - 2 * mean * mixed + mean**2 * squares, 0)) / total
        effective = np.nan_to_num(total**2 / squares)
        unseen = RESAMPLED_ERRORS * self._spread * np.fmin(1 / effective, 1)
        error = np.where(
            effective < _FEWEST_EFFECTIVE, np.abs(mean) + RESAMPLED_ERRORS * self._spread, error + unseen
        )
        return Estimate(mean + self._centre, error, Method.SAMPLING)

    def _logs(self, columns: Sequence[Array], chosen: Array, rows: Array, part: slice) -> Array:
        """A row for each result, and a column for each draw."""
        point = Point({v: x[..., None, part] for v, x in self._draws.items()}, 2)
        logs = np.zeros((len(rows), len(self._values[part])))
        for i in chosen.tolist():
            values, places = np.unique(to_float(columns[i][rows]), return_inverse=True)
            logs += np.asarray(self._laws[i].mass(values[:, None], point).log)[places]
        return logs
