"""Where a joint density has its mass: its modes and their curvatures, and whether the mass is finite."""

from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.normalising import improper, is_proper
from bayeslang.model.expression import Expr, Point
from bayeslang.model.factors import Draws
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.newton import Maxima, maximise
from bayeslang.numerics.transforms import REACH

_NEGLIGIBLE = 60.0
"""A mode with less than e to the minus this of the greatest mass is left out."""


class Mode(NamedTuple):
    """In unconstrained coordinates. `basis @ basis.T` is the covariance of the normal that fits it."""

    position: Array
    basis: Array
    log_density: float

    @property
    def log_mass(self) -> float:
        return self.log_density + float(np.linalg.slogdet(self.basis * np.sqrt(2 * np.pi))[1])


def find_modes(joint: JointDensity, hints: Array | None = None) -> list[Mode]:
    """The modes, heaviest first; none if the density is zero wherever it is tried. Raises `ImproperError`.

    `hints` has a column for each place that may be on a narrow mode.
    """
    starts, scales = _starts(joint)
    if hints is not None:
        hints = _promising(joint, hints)
        starts, scales = np.concatenate([starts, hints]), np.concatenate([scales, np.full(hints.shape, 1e-3)])
    if not len(starts):
        return []

    def surface(z: Array, _: Array) -> Array:
        return joint.log_density(z.reshape(len(z), -1)).reshape(z.shape[1:])  # type: ignore[no-any-return]

    modes = _distinct(maximise(surface, starts, scales[:, :, None] * np.eye(joint.dimension)))
    _check_tails(joint, modes[0])
    if (
        1 < joint.dimension <= 3
        and joint.is_many_to_one
        and not all(map(is_proper, joint.network.laws.values()))
    ):
        _check_ridges(joint, modes[0])
    return modes


def _promising(joint: JointDensity, hints: Array) -> Array:
    """The highest, and some of the rest, as rows."""
    hints = hints[:, : max(8, 2_000_000 // joint.rows)]
    heights = _finite(joint.log_density(hints))
    ranked = np.argsort(-heights)[: np.count_nonzero(heights > -np.inf)]
    most = 48 if joint.is_many_to_one else 12
    return hints.T[np.concatenate([ranked[:most], ranked[most :: len(ranked) // most + 1]])]  # type: ignore[no-any-return]


def _starts(joint: JointDensity) -> tuple[Array, Array]:
    """Promising points and step sizes, from the prior and from the data's own values."""
    dimension, rng = joint.dimension, np.random.default_rng(0)
    # Many rows make each point costly, and a second mode unlikely.
    count = int(np.clip(1e6 / joint.rows, 32, 8192 if dimension <= 3 and joint.is_many_to_one else 256))
    if dimension == 1:
        scan = joint.guess(np.sinh(np.linspace(-12, 12, count | 1))[None])
        z = np.unique(np.concatenate([scan[0], _data_positions(joint, rng, count)[0]]))[None]
        z = z[:, np.isfinite(z[0])]
        heights = np.pad(_finite(joint.log_density(z)), 1, constant_values=-np.inf)
        tops = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
        tops = tops[np.argsort(-heights[tops + 1])[: count // 10]]
        return z.T[tops], np.gradient(z[0])[tops, None] if z.size > 1 else np.ones((len(tops), 1))
    scores = rng.standard_normal((dimension, count)) * np.geomspace(0.02, 8, count)
    z = joint.guess(scores)
    from_data = _data_positions(joint, rng, count)
    mixed = np.where(np.isfinite(from_data) & (rng.random(z.shape) < 0.7), from_data, z)
    z = np.concatenate([z, mixed], axis=1)
    heights = _finite(joint.log_density(z))
    if (heights == -np.inf).all():
        z = joint.guess(rng.standard_cauchy((dimension, 50_000)))
        heights = _finite(joint.log_density(z))
    ranked = np.argsort(-heights)[: np.count_nonzero(heights > -np.inf)]
    ranks = np.geomspace(
        1, max(len(ranked) // 4, 1), max(1, min(count // 8, 600) // dimension**2 + (dimension < 12))
    )
    chosen = ranked[np.unique(ranks.astype(int) - 1)] if len(ranked) else ranked
    spread = np.abs(np.diff(joint.guess(np.array([[0.0, 1.0]] * dimension)))[:, 0])
    return z.T[chosen], np.tile(np.clip(np.nan_to_num(spread), 1e-12, None), (len(chosen), 1))


def _data_positions(joint: JointDensity, rng: np.random.Generator, count: int) -> Array:
    """Points at which each unknown equals some datum, since a narrow likelihood modes near its data."""
    data = [
        np.ravel(to_float(datum))
        for factor in joint.network.factors
        if isinstance(factor, Draws) and isinstance(factor.law, Parametric)
        for datum in factor.data[:-1]
        if datum is not None and not isinstance(datum, Expr)
    ]
    x = rng.choice(np.concatenate(data or [np.full(1, np.nan)]), (joint.dimension, count))
    point, rows, row = Point(ndim=1), [], 0
    for variable in joint.variables:
        values = point.known[variable] = x[row] if variable.size is None else x[row : row + variable.size]
        rows.append(joint.transforms[variable].unconstrained(values, *joint.range_at(variable, point)))
        row += variable.size or 1
    return np.vstack(rows)


def _finite(heights: Array) -> Array:
    return np.where(heights < np.inf, heights, -np.inf)


def _distinct(maxima: Maxima) -> list[Mode]:
    found = [Mode(*row) for row in zip(maxima.position, maxima.basis, maxima.height, strict=True)]
    highest = int(maxima.height.argmax())
    sound = [p for i, p in enumerate(found) if maxima.settled[i] or i == highest]
    modes: list[Mode] = []
    positions, whitening = np.empty_like(maxima.position), np.empty_like(maxima.basis)
    for mode in sorted(sound, key=lambda mode: -mode.log_density):
        scores = whitening[: len(modes)] @ (mode.position - positions[: len(modes)])[..., None]
        if (np.linalg.norm(scores[..., 0], axis=1) > 1.5).all():
            positions[len(modes)], whitening[len(modes)] = mode.position, np.linalg.pinv(mode.basis)
            modes.append(mode)
    modes.sort(key=lambda mode: -mode.log_mass)
    return [mode for mode in modes if not mode.log_mass < modes[0].log_mass - _NEGLIGIBLE]


def rays(joint: JointDensity, mode: Mode) -> tuple[Array, Array]:
    """Points ever further from the mode, along each axis and the widest direction, both ways; and their
    log volumes. The shape is (dimension, rays, steps)."""
    dimension = joint.dimension
    logarithmic = np.concatenate([[any(joint.transforms[v])] * (v.size or 1) for v in joint.variables])
    directions = np.eye(dimension)
    if dimension > 1:
        widest = mode.basis[:, np.linalg.norm(mode.basis, axis=0).argmax()]
        directions = np.column_stack([directions, widest / np.abs(widest).max()])
    directions = np.concatenate([directions, -directions], axis=1)
    short = (np.abs(directions[logarithmic]) > 1e-9).any(axis=0)[:, None]
    logs = np.array([2.0, 4.0, 8.0, 16.0, 24.0, 50.0, 100.0, REACH])
    distance = np.where(short, logs, np.exp(logs) * max(1.0, np.abs(mode.position).max()))
    return mode.position[:, None, None] + directions[..., None] * distance, np.where(
        short, 0.0, np.log(distance)
    )


def _check_ridges(joint: JointDensity, mode: Mode) -> None:
    """Follows each unbounded axis outwards with the others at their best, which finds a ridge that bends."""
    transforms = [(v, joint.transforms[v]) for v in joint.variables for _ in range(v.size or 1)]
    for axis, (variable, transform) in enumerate(transforms):
        if any(transform):
            continue
        reach = abs(mode.position[axis]) + np.linalg.norm(mode.basis[axis])
        distances = reach * np.outer([-1, 1], [1e2, 1e3, 1e4])
        masses = _masses_across(joint, mode, axis, mode.position[axis] + distances.ravel())
        logs = masses.reshape(distances.shape) + np.log(np.abs(distances))
        if (np.isfinite(logs).all(axis=1) & (np.diff(logs) > -5e-3).all(axis=1)).any():
            raise improper(variable.name)


def _masses_across(joint: JointDensity, mode: Mode, axis: int, places: Array) -> Array:
    """Roughly the log marginal density of one coordinate."""

    def surface(z: Array, climbers: Array) -> Array:
        whole = np.insert(z, axis, places[climbers, None], axis=0)
        return joint.log_density(whole.reshape(len(whole), -1)).reshape(z.shape[1:])  # type: ignore[no-any-return]

    start, spreads = (np.delete(x, axis) for x in (mode.position, np.linalg.norm(mode.basis, axis=1)))
    maxima = maximise(
        surface, np.tile(start, (len(places), 1)), np.tile(np.diag(spreads), (len(places), 1, 1))
    )
    volumes = np.linalg.slogdet(maxima.basis)[1]
    # On a kink or a level top no climber settles, and its basis means little.
    volumes = np.where(maxima.settled, volumes, np.fmin(volumes, np.log(spreads).sum()))
    return maxima.height + volumes  # type: ignore[no-any-return]


def _check_resolved(joint: JointDensity, place: Array, stride: Array) -> None:
    """A tail that is level until rounding takes over may go on so for ever."""
    heights = joint.log_density(place[:, None] + np.outer(stride, 0.7 + 1e-4 * np.arange(8)))
    if not np.abs(np.diff(heights, 2)).max() < 1e-6 * max(1.0, np.abs(heights).min() / 1e3):
        raise AccuracyError(
            "the posterior may be improper: a tail stays level for as far as it can be computed",
            "give each unknown a proper prior",
        )


def _check_tails(joint: JointDensity, mode: Mode) -> None:
    """A tail that has stopped falling holds infinite mass, however far below the mode it runs."""
    z, volumes = rays(joint, mode)
    logs = joint.log_density(z.reshape(len(z), -1)).reshape(volumes.shape) + volumes
    level = (np.isfinite(logs[:, -3:]).all(axis=1)) & (np.diff(logs[:, -3:]) > -1e-5).all(axis=1)
    escaped = np.abs(mode.basis).max() > 1e30 * max(1.0, float(np.abs(mode.position).min()))
    if level.any() or escaped:
        direction = (
            np.abs(z[:, level.argmax(), 0] - mode.position) if level.any() else np.abs(mode.basis).max(axis=1)
        )
        names = [variable.name for variable in joint.variables for _ in range(variable.size or 1)]
        raise improper(names[int(direction.argmax())])
    for ray in np.flatnonzero((np.diff(logs[:, 2:5]) > [-0.05, -5e-3]).all(axis=1)):
        _check_resolved(joint, z[:, ray, 4], z[:, ray, 4] - z[:, ray, 3])
    if not np.isfinite(mode.log_mass):
        raise AccuracyError("the peak of the posterior could not be found", "try a more informative prior")
