"""The paths along which an integral may diverge, and the check that a posterior is proper.

An integrand is followed outwards from a mode, along straight rays and along ridges. Each step's value is the
log of the mass about it on a logarithmic scale, so a tail is integrable just where those values fall.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError, improper
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.branching import anywhere
from bayeslang.numerics.divergence import stays_level
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.transforms import REACH

LogIntegrand = Callable[[Array], Floats]
"""Of points with a row for each coordinate."""

_LOG_DISTANCES = np.array([2.0, 4.0, 8.0, 16.0, 24.0, 50.0, 100.0, REACH])
_LOG_RIDGE_DISTANCES = np.array([12.0, 24.0, 50.0, 100.0, REACH])
_RIDGE_DISTANCES = np.array([10.0, 30.0, 1e2, 1e3, 1e4])
"""Along a plain axis a ridge narrows as it goes, and floats soon cannot follow it."""
_LEVEL, _RIDGE_LEVEL = 1e-5, 5e-3
"""The least fall that is not rounding; and that is not the error of a Laplace approximation."""
_OFF_RIDGE = 100.0
_EDGE = 650.0
"""A search that gets this far on a logarithmic scale has followed a rising ridge until floats ran out."""
_RIDGE_WORK = 3_000_000
"""About how many numbers one Newton step across all ridges may compute."""


class TailPaths(NamedTuple):
    """Paths that lead away from a mode."""

    points: Array
    """Shaped (coordinates, paths, steps)."""
    log_volumes: Array
    least_fall: float

    def log_masses(self, log_integrand: LogIntegrand) -> Array:
        logs: Array = np.reshape(
            log_integrand(self.points.reshape(len(self.points), -1)), self.log_volumes.shape
        )
        return np.asarray(logs + self.log_volumes)

    def shifted(self, chosen: Array, offsets: Array) -> "TailPaths":
        """Each chosen path, moved by each column of `offsets`."""
        points = self.points[:, chosen, None] + offsets[:, None, :, None]
        volumes = np.repeat(self.log_volumes[chosen], offsets.shape[1], axis=0)
        return TailPaths(points.reshape(len(points), *volumes.shape), volumes, self.least_fall)

    def diverge(self, log_masses: Array) -> Array:
        """Whether each path is level or rising at its far end, and not so low that rounding hides a fall."""
        return stays_level(log_masses, self.least_fall) & (log_masses[..., -1] > -1 / EPSILON)


def rays(mode: Mode, is_logarithmic: Array) -> TailPaths:
    """Along each axis that the mode's basis moves, and along its widest direction, both ways."""
    directions = np.equal.outer(np.arange(len(mode.basis)), np.flatnonzero(mode.basis.any(axis=1))) * 1.0
    if len(directions) > 1:
        widest = mode.basis[:, np.linalg.norm(mode.basis, axis=0).argmax()]
        directions = np.column_stack([directions, widest / np.abs(widest).max()])
    directions = np.concatenate([directions, -directions], axis=1)
    in_logs = np.reshape((np.abs(directions[is_logarithmic]) > 1e-9).any(axis=0), (-1, 1))
    plain = np.exp(_LOG_DISTANCES) * max(1.0, np.abs(mode.position).max())
    points = mode.position[:, None, None] + directions[..., None] * np.where(in_logs, _LOG_DISTANCES, plain)
    return TailPaths(points, np.where(in_logs, 0.0, np.log(plain)), _LEVEL)


def ridges(
    log_integrand: LogIntegrand, mode: Mode, is_logarithmic: Array, axes: Array, cost: int
) -> TailPaths | None:
    """Along each of `axes`, both ways, with the other coordinates at their best: profile likelihood paths."""
    dimension = len(mode.position)
    if dimension == 1 or not 0 < 6 * len(axes) * dimension**2 * cost < _RIDGE_WORK:
        return None
    axes, sides = np.repeat(axes, 2), np.tile([-1.0, 1.0], len(axes))
    spreads, in_logs = np.linalg.norm(mode.basis, axis=1), is_logarithmic[axes, None]
    plain = np.outer((np.abs(mode.position) + spreads)[axes], _RIDGE_DISTANCES)
    distances = np.where(in_logs, _LOG_RIDGE_DISTANCES, plain)
    points = np.tile(mode.position, (*distances.shape, 1))
    points[np.arange(len(axes)), :, axes] += sides[:, None] * distances
    volumes = np.where(in_logs, 0.0, np.log(distances))

    def maximise_across(steps: slice) -> None:
        starts = points[:, steps]
        held = np.repeat(axes, starts.shape[1])
        best, log_volumes = _across(log_integrand, starts.reshape(-1, dimension), held, spreads)
        points[:, steps], volumes[:, steps] = (
            best.reshape(starts.shape),
            volumes[:, steps] + log_volumes.reshape(starts.shape[:2]),
        )

    maximise_across(slice(2))
    # Far out a ridge is straight on a logarithmic scale, so its first two points show where the rest are.
    shares = (distances[:, 2:] - distances[:, :1]) / (distances[:, 1:2] - distances[:, :1])
    extended = points[:, :1] + shares[..., None] * (points[:, 1:2] - points[:, :1])
    points[:, 2:] = np.where(in_logs[..., None], extended, points[:, 2:])
    maximise_across(slice(2, None))
    return TailPaths(points.transpose(2, 0, 1), volumes, _RIDGE_LEVEL)


def _across(log_integrand: LogIntegrand, starts: Array, held: Array, spreads: Array) -> tuple[Array, Array]:
    """The highest point with one coordinate held at each start, and the log volume about it."""
    count, dimension = starts.shape
    free = np.array([np.delete(np.arange(dimension), axis) for axis in held])
    rows = np.arange(count)[:, None]

    def objective(z: Array, searches: Array) -> Array:
        whole = np.repeat(starts[searches, :, None], z.shape[2], axis=2)
        whole[rows[: len(searches)], free[searches]] = z.swapaxes(0, 1)
        return np.reshape(log_integrand(whole.swapaxes(0, 1).reshape(dimension, -1)), z.shape[1:])

    maxima = maximise(objective, starts[rows, free], spreads[free][..., None] * np.eye(dimension - 1))
    best, volumes = starts.copy(), np.linalg.slogdet(maxima.basis)[1]
    best[rows, free] = maxima.position
    # On a kink or a level top the search does not settle, and its basis means little.
    return best, np.where(maxima.settled, volumes, np.fmin(volumes, np.log(spreads[free]).sum(axis=1)))


def check_proper(joint: JointDensity, mode: Mode) -> None:
    """Raises `ImproperError` if the density's mass is infinite, however far below the mode a tail runs."""
    if joint.is_surely_proper:
        return
    straight = rays(mode, joint.is_logarithmic)
    logs = straight.log_masses(joint.log_density)
    if has_ridges := joint.dimension > 1:
        # An oblique ray that falls far has left any ridge, and may rise for a long way without diverging.
        is_oblique = (straight.points[..., 0] != mode.position[:, None]).sum(axis=0) > 1
        logs[is_oblique & (logs < mode.log_density - _OFF_RIDGE).any(axis=1)] = -np.inf
    _check_falling(joint, mode, straight, logs)
    if has_ridges and anywhere(
        lost := joint.is_improper & joint.is_logarithmic & (abs(mode.position) > _EDGE)
    ):
        raise improper(joint.name_of(int(lost.argmax())))
    if np.abs(mode.basis).max() > 1e30 * max(1.0, float(np.abs(mode.position).min())):
        raise improper(joint.name_of(int(np.abs(mode.basis).max(axis=1).argmax())))
    is_level = (logs[:, 3] - logs[:, 2] > -0.05) & (logs[:, 4] - logs[:, 3] > -_RIDGE_LEVEL)
    for ray in is_level.nonzero()[0]:
        _check_resolved(joint, *straight.points[:, ray, 3:5].T)
    if has_ridges:
        _check_ridges(joint, mode)


def _check_ridges(joint: JointDensity, mode: Mode) -> None:
    """Logarithms straighten a power law between two scales. Other ridges bend only by a nonlinear term."""
    may_bend = (joint.is_logarithmic & (joint.is_logarithmic.sum() > 1)) | joint.is_many_to_one
    axes = (joint.is_improper & may_bend).nonzero()[0]
    if bent := ridges(joint.log_density, mode, joint.is_logarithmic, axes, joint.cost):
        _check_falling(joint, mode, bent, bent.log_masses(joint.log_density))


def _check_falling(joint: JointDensity, mode: Mode, tails: TailPaths, log_masses: Array) -> None:
    if (level := tails.diverge(log_masses)).any():
        direction = np.abs(tails.points[:, level.argmax(), 0] - mode.position)
        raise improper(joint.name_of(int(direction.argmax())))


def _check_resolved(joint: JointDensity, near: Array, far: Array) -> None:
    """A tail that is level until rounding takes over may go on so for ever."""
    logs = joint.log_density(far[:, None] + np.outer(far - near, 0.7 + 1e-4 * np.arange(8)))
    if not np.abs(np.diff(logs, 2)).max() < 1e-6 * max(1.0, np.abs(logs).min() / 1e3):
        raise AccuracyError(
            "the posterior may be improper: a tail stays level for as far as it can be computed",
            "give each unknown a proper prior",
        )
