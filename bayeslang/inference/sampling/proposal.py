"""The proposal of importance sampling: a skewed normal at each mode, and a defensive Student's t."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from bayeslang.compiler.float_forms import sum_of_logs
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, triangular
from bayeslang.inference.sampling.diagnostics import effective_size, quantile_levels, scaled
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.weight import log_sum_exp

EXTRA = 2
"""Normal scores beyond one a coordinate: the first picks the component, and the second the t's radius."""
_DEFENSIVE_SHARE = 1 / 16
"""The share drawn from Student's t with two degrees of freedom, which bounds the weights in the tails."""
_LIGHT = 0.02
_SCORES = np.array([-2.5, -1.9, -1.2, -0.6, 0.0, 0.6, 1.2, 1.9, 2.5])
_FAR_SCORES = np.linspace(-3.6, 3.6, 13)
_PROBES = 1.5 * np.sinh(np.linspace(-4.5, 4.5, 31))
_REACHES, _SPENT = (0, 7, 9, 15), 13.0
"""So many probes go each way, in stages, until the log density has fallen this far. Far ones are slow."""
_SKEWS, _TAILS = (x.ravel() for x in np.meshgrid(np.linspace(-1, 1, 81), np.linspace(1, 2.2, 25)))


def _bent(scores: Array, skew: Array, tail: Array) -> Array:
    """The sinh-arcsinh map of Jones and Pewsey (2009)."""
    return _sinh((_arcsinh(scores) + skew) * tail)


def _sinh(x: Array) -> Array:
    """This and `_arcsinh` are three times as quick as NumPy's, which keep relative precision near 0."""
    return np.asarray(((rising := np.exp(x)) - 1 / rising) / 2)


def _arcsinh(x: Array) -> Array:
    return np.asarray(np.copysign(np.log(np.abs(x) + np.sqrt(x * x + 1)), x))


class SinhArcsinhComponent:
    """`centre + lower @ x`, where the coordinates of x are independent, each with its own skew and tails."""

    def __init__(self, centre: Array, lower: Array, skew: Array, tail: Array) -> None:
        self.centre, self.lower, self.skew, self.tail = centre, lower, skew, tail
        self._inverse = np.linalg.inv(lower)
        self.is_fixed = False
        """That of a light mode is. Fitting would draw it off to a heavier neighbour, and lose the mode."""

    @staticmethod
    def at(mode: Mode, log_density: Callable[[Array], Array]) -> "SinhArcsinhComponent":
        """Each coordinate takes the shape of the density along its axis (after Geweke, 1989)."""
        centre, lower, middle = mode.position[:, None], triangular(mode.basis), len(_PROBES) // 2
        logs, places = np.full((len(centre), len(_PROBES)), -1e3), np.arange(len(_PROBES)) - middle
        logs[:, middle] = 0.0
        for reached, reach in pairwise(_REACHES):
            is_open = logs[:, middle + reached * np.sign(places)] > -_SPENT
            axes, probes = np.nonzero(is_open & (reached < np.abs(places)) & (np.abs(places) <= reach))
            if len(axes):
                found = log_density(centre + lower[:, axes] * _PROBES[probes]) - mode.log_density
                logs[axes, probes] = np.where(found > -1e3, found, -1e3)
        for side in (logs[:, middle:], logs[:, middle::-1]):
            # Past a trough lies another mode, which has a component of its own.
            side[np.cumsum(side > np.minimum.accumulate(side, axis=1) + 0.3, axis=1) > 0] = -1e3
        x = np.sinh(np.linspace(-1, 1, 801) * math.asinh(_PROBES[-1]))
        widths = np.gradient(x)
        weights = [scaled(np.interp(x, _PROBES, row)) * widths for row in logs]
        quantiles = np.array([_quantiles(x, row, _FAR_SCORES) for row in weights])
        return _shaped(centre, lower, quantiles, _FAR_SCORES, math.inf)

    def place(self, scores: Array) -> Array:
        return self.centre + self.lower @ _bent(scores, self.skew, self.tail)  # type: ignore[no-any-return]

    def whitened(self, z: Array) -> Array:
        return self._inverse @ (z - self.centre)  # type: ignore[no-any-return]

    def log_densities(self, z: Array) -> tuple[Array, Array]:
        """Its own, and that of its defensive t."""
        x, half = self.whitened(z), len(z) / 2
        squares, scores = x * x, _sinh(_arcsinh(x) / self.tail - self.skew) ** 2
        constant = -np.log(np.diag(self.lower)).sum() - half * math.log(2 * math.pi)
        own = (sum_of_logs((1 + scores) / (1 + squares)) - scores.sum(axis=0)) / 2 - np.log(self.tail).sum()
        defensive = math.lgamma(1 + half) - (1 + half) * np.log1p(squares.sum(axis=0) / 2)
        return np.nan_to_num(own, nan=-np.inf, neginf=-np.inf) + constant, defensive + constant

    def fitted(self, z: Array, weights: Array) -> "SinhArcsinhComponent":
        """The fit to weighted draws, shrunk towards this one by as much as their noise could explain."""
        dimension, size = len(z), effective_size(weights)
        weights = weights / weights.sum()
        x = self.whitened(z)
        mean = x @ weights
        x = x - mean[:, None]
        covariance = (size * (x * weights) @ x.T + 2 * np.eye(dimension)) / (size + 2)
        spreads = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(spreads, spreads) - np.eye(dimension)
        signal = max((correlation**2).sum(), 1e-12)
        trust = np.clip(1 - dimension * (dimension - 1) / size / signal, 0, 1 - 1 / (size + 1))
        lower = spreads[:, None] * np.linalg.cholesky(trust * correlation + np.eye(dimension))
        rows = np.linalg.inv(lower) @ x
        quantiles = np.array([_quantiles(row, weights, _SCORES) if size > 200 else _SCORES for row in rows])
        return _shaped(self.centre + self.lower @ mean[:, None], self.lower @ lower, quantiles, _SCORES, size)


def _quantiles(x: Array, weights: Array, scores: Array) -> Array:
    order = np.argsort(x)
    return np.interp(scipy.ndtr(scores), quantile_levels(weights[order]) / weights.sum(), x[order])


def _shaped(
    centre: Array, lower: Array, quantiles: Array, scores: Array, size: float
) -> SinhArcsinhComponent:
    """The component whose coordinates come nearest to having `quantiles`, which `size` draws have given."""
    shapes = _bent(scores, _SKEWS[:, None], _TAILS[:, None])
    # A misfit counts in units of the gap to the next quantile, or the long side would swamp the short one.
    weights = np.exp(-(scores**2) / 8) / np.maximum(np.gradient(quantiles, scores, axis=1), 1e-6) ** 2
    totals = weights.sum(axis=1, keepdims=True)
    means, shape_means = (
        (weights * quantiles).sum(axis=1, keepdims=True) / totals,
        weights @ shapes.T / totals,
    )
    products = (weights * (quantiles - means)) @ shapes.T
    scales = products / (weights @ shapes.T**2 - totals * shape_means**2)
    # The penalty keeps noise from passing for shape.
    best = (products * scales - 100 / size * (_SKEWS**2 + (_TAILS - 1) ** 2)).argmax(axis=1)
    rows = np.arange(len(best))
    scale = np.maximum(scales[rows, best], 1e-6)
    shift = means[:, 0] - scale * shape_means[rows, best]
    tail = _TAILS[best, None] + 0.15 / math.sqrt(len(best))
    return SinhArcsinhComponent(centre + lower @ shift[:, None], lower * scale, _SKEWS[best, None], tail)


class Proposal:
    """A mixture of components, and of a defensive t around each."""

    def __init__(self, components: list[SinhArcsinhComponent], masses: Array) -> None:
        self.components = components
        # A mode whose mass was misjudged still gets enough draws to put that right.
        own = 0.9 * masses / masses.sum() + 0.1 / len(components)
        self._shares = np.concatenate([(1 - _DEFENSIVE_SHARE) * own, _DEFENSIVE_SHARE * own])

    @staticmethod
    def around(modes: list[Mode], target: JointDensity) -> "Proposal":
        components = [SinhArcsinhComponent.at(mode, target.log_density) for mode in modes]
        masses = scaled(np.array([mode.log_mass for mode in modes]))
        for component, mass in zip(components, masses, strict=True):
            component.is_fixed = mass < _LIGHT
        return Proposal(components, masses)

    def place(self, scores: Array) -> Array:
        """Turns standard normal scores, `EXTRA` more than there are coordinates, into draws."""
        components = np.searchsorted(self._shares.cumsum()[:-1], scipy.ndtr(scores[0]))
        z, count = np.empty((len(scores) - EXTRA, scores.shape[1])), len(self.components)
        for component in np.unique(components):
            own, part = scores[:, (chosen := components == component)], self.components[component % count]
            if component < count:
                z[:, chosen] = part.place(own[EXTRA:])
            else:
                z[:, chosen] = part.centre + part.lower @ own[EXTRA:] / np.sqrt(-scipy.log_ndtr(own[1]))
        return z

    def log_density(self, z: Array) -> Array:
        step = max(128, 16_000 // len(z))  # So many points fit a processor's cache.
        return np.concatenate([self._log_density(z[:, i : i + step]) for i in range(0, z.shape[1], step)])

    def _log_density(self, z: Array) -> Array:
        own, defensive = zip(*(part.log_densities(z) for part in self.components), strict=True)
        return np.asarray(log_sum_exp(np.array([*own, *defensive]) + np.log(self._shares)[:, None]))

    def fitted(self, z: Array, weights: Array) -> "Proposal":
        """With the components after one step of expectation-maximisation."""
        kept = weights > 1e-12 * weights.max()
        z, weights = z[:, kept], weights[kept]
        parts = self._log_parts(z)
        owned = np.exp(parts - log_sum_exp(parts)) * weights
        components = [
            b.fitted(z, w) if effective_size(w) > 20 and not b.is_fixed else b
            for b, w in zip(self.components, owned, strict=True)
        ]
        return Proposal(components, owned.sum(axis=1))

    def with_components_at(self, centres: Array) -> "Proposal":
        """Each is shaped as the likeliest one there is, but for its skew. They get a tenth of the draws."""
        nearest = (self.components[i] for i in self._log_parts(centres).argmax(axis=0))
        added = [
            SinhArcsinhComponent(centre[:, None], like.lower, 0 * like.skew, like.tail)
            for centre, like in zip(centres.T, nearest, strict=True)
        ]
        return self.mixed_with(Proposal(added, np.ones(len(added))), 0.1)

    def mixed_with(self, other: "Proposal", share: float) -> "Proposal":
        own, others = (each._shares[: len(each.components)] for each in (self, other))
        return Proposal([*self.components, *other.components], np.append((1 - share) * own, share * others))

    def _log_parts(self, z: Array) -> Array:
        parts = np.array([np.logaddexp(*part.log_densities(z)) for part in self.components])
        return np.asarray(parts + np.log(self._shares[: len(parts), None]))
