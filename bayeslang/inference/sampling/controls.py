"""Zero-variance control variates (Mira, Solgi and Imparato, 2013).

Where a density has no jumps, its logarithm's gradient g has a mean of zero, and so has `z g + 1` along each
axis (Stein's identity). Taking from a quantity its regression on those leaves its mean as it was, and most of
its variance goes: in a normal posterior, all that of a linear one.
"""

from collections.abc import Sequence

import numpy as np

from bayeslang.distributions.tabulated import Tabulated
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term, variables_of
from bayeslang.model.factors import Condition, Factor, LogFactor, ObservedDraws
from bayeslang.model.laws import Law, Mixture, Parametric, Switch, Truncated
from bayeslang.numerics.arithmetic import Array

_MOST_AXES = 200
"""With more, the regression needs as many draws as it would save."""
_FEW_AXES = 8
"""Up to this many, each coordinate is paired with each slope, and not only with its own."""
_FOLDS = 4
"""Of the replicates. Each is adjusted by the regression in the others, so its spread shows no overfitting."""
_RIDGE = 1e-6


def has_controls(target: JointDensity, axes: int) -> bool:
    """Whether so many of its coordinates are few, and its structure shows the density to be continuous."""
    if axes > _MOST_AXES or target.conditions or target.has_jumps:
        return False
    laws = target.network.laws.items()
    priors = (law.has_formula or _has_no_edge(law, variable) for variable, law in laws)
    if any(_is_tabulated(draws.law) for draws in target.draws):
        return False
    return all(priors) and all(map(_is_continuous, target.network.factors))


def _is_tabulated(law: Law) -> bool:
    """A posterior that is used as a law may have jumps that its structure does not show."""
    is_own = isinstance(law, Parametric) and issubclass(
        getattr(law.family, "unshifted", law.family), Tabulated
    )
    return is_own or any(map(_is_tabulated, law.alternatives))


def _is_continuous(factor: Factor) -> bool:
    if isinstance(factor, ObservedDraws):
        return _has_no_edge(factor.law, *factor.data)
    return isinstance(factor, (Condition, LogFactor))  # The coordinates have absorbed each condition.


def _has_no_edge(law: Law, *data: Term) -> bool:
    """Whether the unknowns cannot move the data across an end of the law's support."""
    if isinstance(law, (Mixture, Switch)):
        return all(_has_no_edge(part, *data) for part in law.alternatives)
    if not isinstance(law, (Parametric, Truncated)) or variables_of(law.ends):
        return False
    return not variables_of(data) or all(map(ops.is_infinite, law.ends))


def controls_at(deviations: Array, slopes: Array) -> Array:
    """A row for each draw: 1, and then its controls. `deviations` are the coordinates less any constant."""
    axes, count = slopes.shape
    i, j = np.nonzero(np.eye(axes) + (axes <= _FEW_AXES))
    rows = np.empty((count, 1 + axes + len(i)), np.float32)
    rows[:, 0], rows[:, 1 : 1 + axes] = 1.0, slopes.T
    rows[:, 1 + axes :] = (deviations[i] * slopes[j]).T + (i == j)
    return np.nan_to_num(rows, copy=False, posinf=0.0, neginf=0.0)


class Controls:
    """Those of one round of draws, in folds."""

    def __init__(self, rows: Array, weights: Array, places: Array) -> None:
        """`places` rise from 0 to 1 through the replicates."""
        ends = np.searchsorted(places, np.arange(1, _FOLDS) / _FOLDS)
        self.folds = np.split(rows, ends)
        rooted = np.split(rows * np.sqrt(weights)[:, None], ends)
        self.products, self.weights = np.array([each.T @ each for each in rooted]), weights


class Regression:
    """On the controls of some rounds."""

    def __init__(self, rounds: Sequence[Controls]) -> None:
        self._folds = [fold for each in rounds for fold in each.folds]
        self._ends = np.cumsum([len(fold) for fold in self._folds[:-1]])
        self._weights = np.concatenate([each.weights for each in rounds])
        products = _of_others(np.sum([each.products for each in rounds], axis=0))
        units = np.sqrt(np.einsum("fii->fi", products)) + 1e-300
        units = units[:, None] * units[..., None]
        self._inverses = np.linalg.inv(products / units + _RIDGE * np.eye(units.shape[1])) / units

    def explained(self, scores: Array) -> Array:
        """For each draw, the part of a standardised quantity that the controls predict. Its mean is 0."""
        parts = np.split((self._weights / self._weights.max() * scores).astype(np.float32), self._ends)
        sums = np.array([part @ fold for part, fold in zip(parts, self._folds, strict=True)], float)
        others = _of_others(sums.reshape(-1, _FOLDS, sums.shape[1]).sum(axis=0)) * self._weights.max()
        slopes = (self._inverses @ others[..., None])[..., 0].astype(np.float32)
        slopes[:, 0] = 0.0
        return np.concatenate([fold @ slopes[i % _FOLDS] for i, fold in enumerate(self._folds)], dtype=float)


def _of_others(folds: Array) -> Array:
    return np.asarray(folds.sum(axis=0) - folds)
