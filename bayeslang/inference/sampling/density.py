"""A density from draws. Its log is smoothed against normal scores, in which a normal's is a parabola."""

import numpy as np

from bayeslang.inference.sampling.weighted import Weighted, standard_error
from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.special.library import scipy

_EDGES = np.linspace(-3.3, 3.3, 133)
_CENTRES = (_EDGES[1:] + _EDGES[:-1]) / 2
_FINE = np.linspace(-3.3, 3.3, 1321)
_BANDWIDTHS = 1.2 / np.sqrt(2) ** np.arange(10)


class Smoothed:
    def __init__(self, draws: Weighted, support: tuple[float, float]) -> None:
        self.support, self.edges = support, draws.quantile(scipy.ndtr(_EDGES))
        shares, deviations = draws.shares(np.searchsorted(self.edges, draws.values), len(_EDGES) + 1)
        nominal = np.diff(scipy.ndtr(_EDGES))
        logs = np.log(nominal / np.maximum(np.diff(self.edges), 1e-300))
        best = int(np.argmin([_misfit(logs, nominal, width) for width in _BANDWIDTHS[:-1]]))
        smoother, finer = (_smoother(_FINE, nominal, width) for width in _BANDWIDTHS[best : best + 2])
        self.logs = smoother @ logs
        # The bias goes with the fourth power of the bandwidth, so the finer fit has a quarter of it.
        noise = standard_error(deviations[:, 1:-1] / np.maximum(shares[1:-1], nominal) @ smoother.T)
        self.errors = 3 * noise + 2 * np.abs(self.logs - finer @ logs)

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The log density and its error. Past the draws it falls as it last fell, and is not vouched for."""
        scores = np.interp(x, self.edges, _EDGES)
        logs, errors = (np.interp(scores, _FINE, values) for values in (self.logs, self.errors))
        for end, inner, limit in ((0, 6, self.support[0]), (-1, -7, self.support[1])):
            width = self.edges[end] - self.edges[inner]
            beyond = np.maximum((x - self.edges[end]) / width, 0.0)
            if (limit - self.edges[end]) / width > 2:
                logs, errors = logs - beyond, errors + np.minimum(beyond, 1e6) ** 2
        return np.where((x < self.support[0]) | (x > self.support[1]), -np.inf, logs)[()], errors


def _smoother(points: Array, masses: Array, width: float) -> Array:
    """The matrix of local quadratic regression."""
    offsets = (_CENTRES - points[:, None]) / width
    powers = offsets[:, None, :] ** np.arange(3)[:, None]
    weighted = powers * (np.exp(-(offsets**2) / 2) * masses)[:, None, :]
    return np.linalg.solve(weighted @ powers.transpose(0, 2, 1), weighted)[:, 0]


def _misfit(logs: Array, masses: Array, width: float) -> float:
    """By leaving out each bin in turn."""
    smoother = _smoother(_CENTRES, masses, width)
    return float(masses @ ((logs - smoother @ logs) / (1 - np.diag(smoother))) ** 2)
