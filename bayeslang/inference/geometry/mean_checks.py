"""Where the integral of a mean may diverge: beside a pole, along a ray, or along a ridge.

No grid or sample can show that. Quadrature and sampling each give their own coordinates, and share the rest.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.magnitudes import signed_log
from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.tails import TailPaths, rays, ridges
from bayeslang.model import functions as fn
from bayeslang.model.algebra import subterms
from bayeslang.model.breakpoints import pole_terms
from bayeslang.model.expression import Point, Term, applies
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.divergence import stays_level
from bayeslang.numerics.limits import searching
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.roots import bisected

_MOST_CROSSINGS = 64
_HALVINGS = 100
"""They take a segment of any length that is searched down to the spacing of floats."""
_GAPS = 1e-6 / np.array([1.0, 32.0, 1024.0])
"""The distances from a pole at which the integrand is compared, in standard deviations."""
_POLE_LEVEL = 3e-3
_PARALLEL = 16
_NEGLIGIBLE = 12.0
_RISEN = 100.0
"""A rise in log mass that no draw about the mode would ever show."""


class MeanChecks:
    """Follows a term, which is in its stable form, times a density. `mode` is a typical place.

    `point_at` gives the variables at coordinates z, and `density_at` gives those and the log density of z.
    """

    def __init__(
        self,
        point_at: Callable[[Array], Point],
        density_at: Callable[[Array], tuple[Point, Floats]],
        mode: Mode,
        is_logarithmic: Array,
    ) -> None:
        self._point_at, self._density_at = point_at, density_at
        self._mode, self._is_logarithmic = mode, is_logarithmic
        self._rays = rays(mode, is_logarithmic)

    def _logs(self, term: Term, z: Array) -> Array:
        return _log_product(term, *self._density_at(z))

    def _signs(self, term: Term, z: Array) -> set[float]:
        return set(np.ravel(signed_log(term, self._point_at(z))[1]).tolist()) if z.size else set()

    @cached_property
    def _around_mode(self) -> Array:
        position, basis, _ = self._mode
        return np.asarray(position[:, None] + basis @ normal_scores(len(position))[:, :64])

    @cached_property
    def _on_rays(self) -> tuple[Point, Floats]:
        return self._density_at(self._rays.points.reshape(len(self._mode.position), -1))

    @searching()
    def _along_rays(self, term: Term) -> Array:
        point, log_density = self._on_rays
        return self._rays.log_masses(lambda _: _log_product(term, point.extended({}), log_density))

    def ray_signs(self, term: Term) -> set[float]:
        """The signs with which it does not fall along an axis."""
        logs = self._along_rays(term)
        if signs := self._diverging_signs(term, self._rays, logs):
            return signs
        # A term that is zero on one ray, as a loss may be, need not be so on a parallel one.
        has_density = np.reshape(self._on_rays[1] + np.zeros(logs.size), logs.shape) > -np.inf
        if not (is_zero := ((logs == -np.inf) & has_density).any(axis=1)).any():
            return set()
        beside = self._rays.shifted(is_zero, self._around_mode[:, :_PARALLEL] - self._mode.position[:, None])
        return self._diverging_signs(term, beside, beside.log_masses(partial(self._logs, term)))

    def _diverging_signs(self, term: Term, paths: TailPaths, logs: Array) -> set[float]:
        signs = self._signs(term, paths.points[:, paths.diverge(logs), -1])
        # Rounding may take over before the end of a path that has already risen far above its start.
        if not signs and logs.max() > max(logs[:, 0].max(), self._mode.log_density) + _RISEN:
            message = "this mean rests on values far out in a tail, and may be infinite"
            raise AccuracyError(message, "ask for the median")
        return signs

    def tails_contribute(self, term: Term) -> bool:
        """Whether it comes near its size about the mode anywhere far out along an axis."""
        return bool(
            self._along_rays(term)[:, 3:].max() > self._logs(term, self._around_mode).max() - _NEGLIGIBLE
        )

    def ridge_signs(self, term: Term, axes: Array, cost: int) -> set[float]:
        """The signs with which it does not fall along the ridge that follows one of `axes`."""
        logs = partial(self._logs, term)
        if (tails := ridges(logs, self._mode, self._is_logarithmic, axes, cost)) is None:
            return set()
        return self._signs(term, tails.points[:, tails.diverge(tails.log_masses(logs)), -1])

    def is_level_along_a_line(self, term: Term) -> bool:
        """Whether an exponential cancels the density's fall along a line, which nodes far out would miss."""
        if not any(len(part.variables) > 1 for part in subterms(term) if applies(part, fn.exp)):
            return False
        position, basis, _ = self._mode

        def objective(scores: Array, _: Array) -> Array:
            z = position[:, None] + basis @ scores.reshape(len(scores), -1)
            return self._logs(term, z).reshape(scores.shape[1:])

        found = maximise(objective, np.ones((1, len(position))), np.eye(len(position))[None], rounds=8)
        return bool(np.abs(found.basis).max() > 1e4)

    def pole_signs(self, term: Term) -> set[float]:
        """The signs with which it grows too fast to integrate, beside a division by zero."""
        signs: set[float] = set()
        for roots, steps in map(self._crossings, pole_terms(term)):
            if roots.size:
                z = roots[..., None, None] + steps[..., None, None] * np.outer([-1, 1], _GAPS)
                signs |= self._signs(term, z[:, stays_level(self._beside_pole(term, z), _POLE_LEVEL), -1])
        return signs

    def _beside_pole(self, term: Term, z: Array) -> Array:
        """The log masses on both sides. The density's slope, steep in a tail, cancels in their average."""
        point, logs = self._density_at(z.reshape(len(z), -1))
        densities, sizes = (np.reshape(x, z.shape[1:]) for x in (logs, signed_log(term, point)[0]))
        average = densities.mean(axis=1, keepdims=True)
        return np.asarray(np.where(np.isfinite(average), average, densities) + sizes + np.log(_GAPS))

    def _crossings(self, zero: Term) -> tuple[Array, Array]:
        """Where a term changes its sign on the way from the mode, by bisection; and a step across each."""
        centre, spreads = self._mode.position[:, None], np.linalg.norm(self._mode.basis, axis=1)[:, None]

        def are_positive(z: Array) -> Array:
            return np.asarray(to_float(self._point_at(z).value(zero)) + np.zeros((1, z.shape[1])) > 0)

        ends = np.hstack([self._around_mode, self._rays.points[..., :5].reshape(len(centre), -1)])
        at_centre = are_positive(centre)
        rows, columns = np.nonzero(are_positive(ends) != at_centre)
        chosen = slice(None, None, 1 + len(rows) // _MOST_CROSSINGS)
        rows, far = rows[chosen], ends[:, columns[chosen]]
        near, steps = centre + 0 * far, (far - centre) / np.linalg.norm((far - centre) / spreads, axis=0)
        own, side = (rows, np.arange(len(rows))), at_centre[rows, 0]
        near, _ = bisected(lambda z: are_positive(z)[own] == side, near, far, _HALVINGS if len(rows) else 0)
        # Far from zero, floats are too coarse for the smallest gap.
        return near, steps * np.maximum(1.0, 1e-3 * np.abs(near / spreads).max(axis=0, initial=0.0))


def _log_product(term: Term, point: Point, log_density: Floats) -> Array:
    logs = log_density + signed_log(term, point)[0]
    return np.where(logs < np.inf, logs, -np.inf)


@cache
def normal_scores(dimension: int) -> Array:
    """Standard normal points, in opposite pairs."""
    half = np.random.default_rng(0).standard_normal((dimension, 128))
    return np.stack([half, -half], axis=2).reshape(dimension, 256)
