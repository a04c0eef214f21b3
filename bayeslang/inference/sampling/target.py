"""The density to be sampled, in coordinates in which it is as near to a normal as its structure allows.

Group effects are narrow where their scale is small and wide where it is large, which makes a funnel. So each
is measured from its centre given the unknowns before it, in units of its spread there. Both come from its own
law times a normal approximation to what the data say of it, and so suit weak and strong data alike.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.compiler.products import with_matrix_products
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import triangular
from bayeslang.inference.network import Network
from bayeslang.model.expression import Point, Variable, variables_of
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.newton import Objective, maximise

_TOO_MANY = "too many unknowns have no closed form; use conjugate priors for the groups, or fewer groups"
_MANY_EFFECTS = 40


class _Site(NamedTuple):
    """Given the earlier coordinates z, and the scales at their anchor, a variable is about normal."""

    offset: Array
    slopes: Array
    """Its mean is `offset + slopes @ z`."""
    precision: Array


class Target(JointDensity):
    def __init__(self, network: Network) -> None:
        # Unknowns without parents come first, so that a group effect can depend on all of them.
        super().__init__(network, sorted(network.laws, key=lambda v: bool(network.laws[v].parents)))
        check_cells(self.dimension**3, _TOO_MANY)
        self.factors = [factor.map(with_matrix_products) for factor in self.factors]
        ends = np.cumsum([variable.size or 1 for variable in self.variables])
        self.slices = {
            v: slice(end - (v.size or 1), end) for v, end in zip(self.variables, ends, strict=True)
        }
        self._sites: dict[Variable, _Site] = {}
        self._anchor = np.zeros(self.dimension)
        self._scales = frozenset[Variable]().union(*map(_scales, network.laws.values()))
        self._effects = [v for v, law in network.laws.items() if _scales(law) and v not in self._scales]
        self.scale_rows = [
            rows.start for v, rows in self.slices.items() if v in self._scales and v.size is None
        ]
        if self._effects:
            self._standardise()
        effects = sum(variable.size or 1 for variable in self._sites)
        self.is_mostly_effects = effects > max(_MANY_EFFECTS, 0.8 * self.dimension)

    def log_density(self, z: Array) -> Floats:
        z, log_jacobian = self.unstandardised(z)
        return super().log_density(z) + log_jacobian

    def point_at(self, z: Array) -> Point:
        return self.place(self.unstandardised(z)[0])[0]

    def values(self, u: Array) -> dict[Variable, Array]:
        point = self.point_at(u)
        return {variable: point.known[variable] for variable in self.variables}

    def guess(self, scores: Array) -> Array:
        z = super().guess(scores)
        for variable in self._sites:
            z[self.slices[variable]] = scores[self.slices[variable]]
        return z

    def unstandardised(self, u: Array) -> tuple[Array, Floats]:
        """The coordinates of the joint density, and the log Jacobian."""
        if not self._sites:
            return u, 0.0
        parts = [self._unstandardised(part) for part in in_chunks(u)]
        return np.hstack([z for z, _ in parts]), np.hstack([logs for _, logs in parts])

    def _unstandardised(self, u: Array) -> tuple[Array, Floats]:
        z, log_jacobian = u.copy(), 0.0
        point, anchored = Point(ndim=1), Point(ndim=1)
        for variable, rows in self.slices.items():
            if site := self._sites.get(variable):
                centre, spread = self.centre_and_spread(variable, point)
                centre_there, spread_there = self.centre_and_spread(variable, anchored)
                mean = site.offset + site.slopes @ z[: rows.start]
                prior_there = _squeezed(spread_there) ** -2.0
                data = np.maximum(site.precision - prior_there, 0.02 * site.precision)
                pull = data * (mean - centre) + (mean - centre_there) * prior_there
                precision = data + spread**-2.0
                # Where rounding would swallow the step from the centre, its density is counted here instead.
                lost = spread < 1e-11 * np.abs(centre)
                step, logs = pull / precision + u[rows] / np.sqrt(precision), np.log(precision)
                if np.any(lost):
                    step, logs = np.where(lost, 0.0, step), logs + lost * u[rows] ** 2
                z[rows], log_jacobian = centre + step, log_jacobian - logs.sum(axis=0) / 2
            self._put(variable, z[rows], point)
            self._put(variable, self._anchor[rows, None] if variable in self._scales else z[rows], anchored)
        return z, log_jacobian

    def _put(self, variable: Variable, rows: Array, point: Point) -> None:
        z = rows[0] if variable.size is None else rows
        point.known[variable] = self.transforms[variable].constrain(z, *self.range_at(variable, point))

    def _standardise(self) -> None:
        """Fits the sites with the scales held still, and moves the scales to the mode, until they stay."""
        free = np.concatenate([[v not in self._scales] * (v.size or 1) for v in self.variables])
        low, z, high = super().guess(np.tile([-1.0, 0.0, 1.0], (self.dimension, 1))).T
        steps = np.clip(np.nan_to_num(np.abs(high - low) / 2), 1e-9, 1e9)
        z = np.where(~free & (steps > 5), 0.0, z)
        basis = np.diag(np.minimum(steps, 1.0))[np.ix_(free, free)]
        for _ in range(12):
            basis = self._fit_sites(z, free, basis)
            if basis is None:
                return
            start, steps = self._anchor.copy(), np.full(self.dimension, 0.3)
            steps[free] = np.linalg.norm(basis, axis=1)
            for variable in self._sites:
                start[self.slices[variable]], steps[self.slices[variable]] = 0.0, 1.0
            maximum = maximise(self.objective, start[None], np.diag(steps)[None], rounds=4, near=0.3)
            mode, spreads = maximum.position[0], np.linalg.norm(maximum.basis[0], axis=1)
            if not np.any((np.abs(mode - start) > np.minimum(spreads, 0.5))[~free]):
                return
            mode[~free] = np.clip(mode, start - 3, start + 3)[~free]
            z = self.unstandardised(mode[:, None])[0][:, 0]

    def _fit_sites(self, z: Array, free: Array, basis: Array) -> Array | None:
        """Gives the basis of the normal that fits the free coordinates; None if there is none."""
        surface = _section(super().log_density, z, free)
        maximum = maximise(surface, z[None, free], basis[None], rounds=30, step=0.7, near=0.2)
        if not np.isfinite(maximum.height[0]) or not np.abs(maximum.basis).max() < 1e50:
            return None
        self._anchor = z.copy()
        self._anchor[free] = maximum.position[0]
        lower = np.eye(self.dimension)
        lower[np.ix_(free, free)] = triangular(maximum.basis[0])
        inverse = np.linalg.inv(lower)
        for variable in self._effects:
            rows, earlier = self.slices[variable], slice(self.slices[variable].start)
            slopes = lower[rows, earlier] @ inverse[earlier, earlier]
            offset = self._anchor[rows] - slopes @ self._anchor[earlier]
            variance = (lower[rows, rows] ** 2).sum(axis=1)
            self._sites[variable] = _Site(offset[:, None], slopes, 1 / variance[:, None])
        return maximum.basis[0]  # type: ignore[no-any-return]

    def section(self, u: Array, free: Array) -> Objective:
        """The same, for the `free` coordinates, with the others held as in `u`."""
        return _section(self.log_density, u, free)


def _squeezed(values: Floats) -> Floats:
    """One column for a batch whose points all agree."""
    return values[..., :1] if np.ndim(values) and (values == values[..., :1]).all() else values


def in_chunks(z: Array) -> list[Array]:
    """Parts of a batch that fit a processor's cache."""
    step = max(128, 16_000 // len(z))
    return [z[:, start : start + step] for start in range(0, max(z.shape[1], 1), step)]


def _section(log_density: Callable[[Array], Floats], z: Array, free: Array) -> Objective:
    def surface(points: Array, _: Array) -> Array:
        whole = np.repeat(z[:, None], points[0].size, axis=1)
        whole[free] = points.reshape(len(points), -1)
        return np.reshape(log_density(whole), points.shape[1:])

    return surface


def _scales(law: Law) -> frozenset[Variable]:
    """The unknowns that set a law's spread."""
    if isinstance(law, Truncated):
        return _scales(law.base)
    if not isinstance(law, Parametric):
        return frozenset()
    return variables_of(p for position, p in enumerate(law.parameters) if position != law.family.location)
