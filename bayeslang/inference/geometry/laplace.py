"""Laplace approximations: the normal that fits a log density at a mode."""

from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.newton import Maxima

_SAME_MODE = 1.5
"""Standard deviations. Newton's method stops well inside this, and two bumps nearer than 2 make one."""


class Mode(NamedTuple):
    """In unconstrained coordinates. `basis @ basis.T` is the covariance of the normal that fits it."""

    position: Array
    basis: Array
    log_density: float

    @property
    def with_steps(self) -> Array:
        """A column for its position, and one for a step from there along each column of the basis."""
        return np.concatenate([self.position[:, None], self.position[:, None] + self.basis], axis=1)

    @property
    def log_mass(self) -> float:
        return self.log_density + float(np.linalg.slogdet(self.basis * np.sqrt(2 * np.pi))[1])


def modes_of(maxima: Maxima, chosen: Array) -> list[Mode]:
    return [Mode(maxima.position[i], maxima.basis[i], maxima.value[i]) for i in np.flatnonzero(chosen)]


def _each_distance(modes: list[Mode], points: Array) -> Array:
    """By Mahalanobis's measure, with a row for each mode and a column for each row of `points`."""
    positions, bases = (np.array(part) for part in list(zip(*modes, strict=True))[:2])
    whitening = np.linalg.pinv(np.nan_to_num(bases))
    lengths: Array = np.linalg.norm(whitening @ (points.T - positions[..., None]), axis=1)
    return lengths


def distances(modes: list[Mode], points: Array) -> Array:
    """From each row of `points` to the nearest mode, in its standard deviations."""
    return np.asarray(_each_distance(modes, points).min(axis=0))


def nearest(modes: list[Mode], points: Array) -> Array:
    """For each row of `points`, the position of the nearest mode."""
    return np.asarray(_each_distance(modes, points).argmin(axis=0))


def are_on(modes: list[Mode], points: Array, log_densities: Array) -> Array:
    """Whether each point is close to one of the modes and no higher, so that it would only lead there."""
    below = log_densities <= np.array([[mode.log_density] for mode in modes])
    return np.asarray((below & (_each_distance(modes, points) < _SAME_MODE)).any(axis=0))


def distinct(known: list[Mode], found: list[Mode]) -> list[Mode]:
    """Those of `found` that are neither known nor the same as a higher one.

    A narrow mode may stand on a wide one, so two are the same only if each is near the other.
    """
    every = [*known, *sorted(found, key=lambda mode: -mode.log_density)]
    if len(every) < 2:
        return every[len(known) :]
    is_near = _each_distance(every, np.array([mode.position for mode in every])) <= _SAME_MODE
    kept = np.ones(len(every), dtype=bool)
    for i in range(len(known), len(every)):
        kept[i] = not (kept[:i] & is_near[i, :i] & is_near[:i, i]).any()
    return [every[i] for i in np.flatnonzero(kept)[len(known) :]]


def triangular(basis: Array) -> Array:
    """The lower triangular basis of the same normal."""
    lower: Array = np.asarray(np.linalg.qr(basis.T, "r")).T
    return lower * np.where(lower.diagonal() < 0, -1.0, 1.0)
