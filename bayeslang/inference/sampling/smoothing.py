"""A density from draws. Its log is smoothed against normal scores, in which a normal's is a parabola."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from bayeslang.inference.geometry.modes import trough_depths
from bayeslang.inference.sampling.diagnostics import effective_size
from bayeslang.inference.sampling.weighted import Weighted, standard_error
from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.special.library import scipy

FEWEST_DRAWS = 2000
_EDGES = np.linspace(-3.3, 3.3, 133)
_CENTRES = (_EDGES[1:] + _EDGES[:-1]) / 2
_MASSES = np.diff(scipy.ndtr(_EDGES))
_FINE = np.linspace(-3.3, 3.3, 2641)
_BANDWIDTHS = 1.2 / np.sqrt(2) ** np.arange(11)


class Smoothed:
    """The density of the `chosen` draws. Parts that a deep trough separates are smoothed one by one."""

    def __init__(self, draws: Weighted, chosen: Array, support: tuple[float, float]) -> None:
        self._cuts = _troughs(draws.part(chosen))
        sides = np.where(chosen, np.searchsorted(self._cuts, draws.values), -1)
        ends = pairwise([support[0], *self._cuts, support[1]])
        self._parts = [UnimodalPart(draws.part(sides == i), limits) for i, limits in enumerate(ends)]
        self._masses = [draws.average(sides == i) for i in range(len(self._parts))]
        self.grid_points = np.unique(np.concatenate([self._cuts, *(part.edges[::2] for part in self._parts)]))

    def at(self, x: Floats) -> tuple[Array, Array]:
        """The log density and its error."""
        sides = np.searchsorted(self._cuts, x)
        logs = np.full(np.shape(x), -np.inf)
        errors = np.zeros(np.shape(x))
        for i, (part, (mass, error)) in enumerate(zip(self._parts, self._masses, strict=True)):
            own, own_errors = part.at(x)
            logs = np.where(sides == i, own + math.log(mass), logs)[()]
            errors = np.where(sides == i, own_errors + 3 * error / mass, errors)[()]
        return logs, errors

    def crossing_errors(self, x: Array, mass: Array) -> Array:
        """The errors of points of equal density that enclose a set mass, to first order.

        `mass` has each replicate's part in the error of that mass.
        """
        sides = np.searchsorted(self._cuts, x)
        slopes, deviations, biases = map(
            np.array, zip(*(self._parts[i].near(end) for i, end in zip(sides, x, strict=True)), strict=True)
        )
        reach = 1 / np.abs(slopes)
        threshold = (reach @ deviations + mass / np.exp(self.at(x)[0]).mean()) / reach.sum()
        noise = standard_error((threshold - deviations).T)
        bias = np.abs(reach / reach.sum() - np.eye(len(x))) @ biases
        return reach * (3 * noise + bias)  # type: ignore[no-any-return]

    def mode(self) -> tuple[float, float]:
        """Its place and error, which reaches to any other mode that may be the higher."""
        places, errors = np.array([peak for part in self._parts for peak in part.peaks()]).T
        logs, noise = self.at(places)
        best, rivals = logs.argmax(), logs + noise >= np.max(logs - noise)
        return float(places[best]), float((np.abs(places - places[best]) + errors)[rivals].max())


def _troughs(draws: Weighted) -> list[float]:
    if effective_size(draws.weights) < 2 * FEWEST_DRAWS:
        return []
    edges = draws.quantile(np.linspace(0.005, 0.995, 100))
    depths = trough_depths(-np.log(np.maximum(np.diff(edges), 1e-300)))
    deepest = depths.argmax()
    if depths[deepest] < 1.5:
        return []
    cut = float(edges[deepest] + edges[deepest + 1]) / 2
    below, above = draws.part(draws.values <= cut), draws.part(draws.values > cut)
    if min(effective_size(below.weights), effective_size(above.weights)) < FEWEST_DRAWS:
        return []
    return [*_troughs(below), cut, *_troughs(above)]


def _without_ties(edges: Array) -> Array:
    """One heavy draw, or its copies, may fill several bins. They would seem to have an infinite density."""
    distinct, groups, counts = np.unique(edges, return_inverse=True, return_counts=True)
    scores = np.bincount(groups, _EDGES) / counts
    scores[[0, -1]] = _EDGES[[0, -1]]
    return np.asarray(np.interp(_EDGES, scores, distinct))


class UnimodalPart:
    def __init__(self, draws: Weighted, support: tuple[float, float]) -> None:
        self.support, self.edges = support, _without_ties(draws.quantile(scipy.ndtr(_EDGES)))
        shares, deviations = draws.shares(np.searchsorted(self.edges, draws.values), len(_EDGES) + 1)
        logs = np.log(_MASSES / np.maximum(np.diff(self.edges), 1e-300))
        best = int(np.argmin([_misfit(logs, width) for width in _BANDWIDTHS[:-2]]))
        smoother, finer = (_smoother(width, True) for width in _BANDWIDTHS[[best, best + 2]])
        self.logs, self._finer = smoother @ logs, finer @ logs
        self._deviations = deviations[:, 1:-1] / np.maximum(shares[1:-1], _MASSES) @ smoother.T
        # The fit with half the bandwidth has far less bias, so the difference shows it.
        # Choosing the bandwidth from the draws adds about a third to the noise.
        self.errors = 4 * standard_error(self._deviations) + 2 * np.abs(self.logs - self._finer)
        # A gap or a spike may be too narrow for either fit. Its bin is then further off than noise explains.
        residuals = np.abs(logs - np.interp(_CENTRES, _FINE, self.logs))
        residuals = np.pad(residuals * (residuals > 5 / np.sqrt(draws.size() * _MASSES)), 1)
        self._unfitted = np.maximum(residuals[:-1], residuals[1:])
        self.errors += np.interp(_FINE, _EDGES, self._unfitted)

    def peaks(self) -> list[tuple[float, float]]:
        """Their places. The highest has an error, from how far the replicates' noise would move it.

        It may owe its height to a few heavy draws, so the others are its rivals.
        """
        places = np.interp(_FINE, _EDGES, self.edges)
        for end, inner, limit in ((0, 6, self.support[0]), (-1, -7, self.support[1])):
            if (limit - self.edges[end]) / (self.edges[end] - self.edges[inner]) <= 2:
                places[end] = limit
        place, scale = places[self.logs.argmax()], math.sqrt(len(self._deviations))
        moves = places[(self.logs + scale * self._deviations).argmax(axis=1)] - place
        error = 3 * standard_error(moves / scale) + abs(places[self._finer.argmax()] - place)
        rises = np.diff(self.logs, prepend=-np.inf, append=-np.inf) > 0
        others = [*places[rises[:-1] & ~rises[1:]], *self.edges[self._unfitted > 0]]
        return [(float(place), float(error)), *((float(x), 0.0) for x in others)]

    def near(self, x: float) -> tuple[float, Array, float]:
        """The log density's slope at `x`, each replicate's part in its error, and a bound on its bias."""
        score = np.interp(x, self.edges, _EDGES)
        cell = int(np.abs(_FINE - score).argmin())
        ends = np.interp(score + np.array([-0.1, 0.1]), _EDGES, self.edges)
        (before, after), _ = self.at(ends)
        beyond = self.at(x)[1] - np.interp(score, _FINE, self.errors)
        bias = abs(self.logs[cell] - self._finer[cell]) + beyond
        return (after - before) / (ends[1] - ends[0]), self._deviations[:, cell], bias

    def at(self, x: Floats) -> tuple[Array, Array]:
        """The log density and its error. Past the draws it falls as it last fell, and has no error bound."""
        scores = np.interp(x, self.edges, _EDGES)
        logs, errors = (np.interp(scores, _FINE, values) for values in (self.logs, self.errors))
        for end, inner, limit in ((0, 6, self.support[0]), (-1, -7, self.support[1])):
            width = self.edges[end] - self.edges[inner]
            beyond = np.maximum((x - self.edges[end]) / width, 0.0)
            if (limit - self.edges[end]) / width > 2:
                logs, errors = logs - beyond, errors + np.minimum(beyond, 1e6) ** 2
        return np.where((x < self.support[0]) | (x > self.support[1]), -np.inf, logs)[()], errors


@cache
def _smoother(width: float, is_fine: bool) -> Array:
    """The matrix of local quadratic regression, at the bins' centres or on the fine grid."""
    points = _FINE if is_fine else _CENTRES
    offsets = (_CENTRES - points[:, None]) / width
    powers = np.stack([np.ones_like(offsets), offsets, offsets * offsets], axis=1)
    weighted = powers * (np.exp(-(offsets**2) / 2) * _MASSES)[:, None, :]
    return (np.linalg.inv(weighted @ powers.transpose(0, 2, 1))[:, :1] @ weighted)[:, 0]


def _misfit(logs: Array, width: float) -> float:
    """By leaving out each bin in turn."""
    smoother = _smoother(width, False)
    return float(_MASSES @ ((logs - smoother @ logs) / (1 - np.diag(smoother))) ** 2)
