"""Newton's method for the maxima of many functions at once.

Slopes and curvature are differences across a fair share of a standard deviation, so that a kink or noise
does not mislead them. A gradient, where there is one, gives the mixed curvatures from far fewer points.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.limits import check_time

Objective = Callable[[Array, Array], Array]
"""Heights at points, shaped (dimension, searches, trials), for the searches with the given numbers."""

Gradient = Callable[[Array, Array], tuple[Array, Array]]
"""The same heights, and their gradients, shaped as the points are."""

_PATIENCE = 12
"""Rounds. Newton's method has reached the neighbourhood of a maximum by then, unless it is creeping."""
_STRIDES = np.array([1.0, 0.4, 0.1, 1e-2, 1e-4, 2.5, 8.0, 50.0, 1e3])


class Maxima(NamedTuple):
    """A row for each search."""

    position: Array
    height: Array
    basis: Array
    """Its columns are steps of one standard deviation, so `basis @ basis.T` is the covariance."""
    settled: Array


@cache
def _pairs(dimension: int) -> tuple[Array, ...]:
    return np.triu_indices(dimension, 1)


@cache
def _stencil(dimension: int, with_diagonals: bool = True) -> Array:
    """The origin, a step each way along each axis, and then along each diagonal of two axes."""
    axes = np.eye(dimension)
    first, second = _pairs(dimension if with_diagonals else 0)
    diagonals = axes[:, first] + axes[:, second]
    return np.concatenate([np.zeros((dimension, 1)), axes, -axes, diagonals, -diagonals], axis=1)


def maximise(
    objective: Objective,
    start: Array,
    basis: Array,
    rounds: int = 80,
    step: float = 0.3,
    near: float = 0.05,
    floor: Floats = -np.inf,
    turning: bool = True,
    stop: Callable[[Array, Array], Array] | None = None,
    behind: float = np.inf,
    gradient: Gradient | None = None,
) -> Maxima:
    """Searches until within `near` standard deviations. Differences are taken `step` of those apart.

    A search gives up when it is below `floor` and gains too little to get there, when `stop` holds of its
    position and value, or when it stays more than `behind` below the best. Unless `turning`, the axes of a
    basis only stretch, which takes far fewer points in many dimensions.
    """
    count, dimension = start.shape
    maxima = Maxima(start.copy(), np.full(count, -np.inf), basis.copy(), np.zeros(count, dtype=bool))
    active, before = np.arange(count), np.full(count, -np.inf)
    stencil = step * _stencil(dimension, turning and not gradient)
    for attempt in range(rounds):
        check_time()
        position, basis = maxima.position[active], maxima.basis[active]
        points = position[..., None] + basis @ stencil
        if turning and gradient:
            heights, mixed = _with_mixed(gradient, active, points, step * basis)
        else:
            heights, mixed = _heights(objective, active, points), None
        move, stretch = _newton(heights, mixed, dimension, step)
        alive, smooth = heights[:, 0] > -np.inf, heights.min(axis=1) > -np.inf
        direction = (basis @ move[..., None])[..., 0]
        promised = np.abs(move).sum(axis=1) * np.ptp(heights, axis=1) / step
        hopeless = smooth & (heights[:, 0] + promised + 3 * (heights[:, 0] - before[active]) < floor)
        before[active] = maxima.height[active] = heights[:, 0]
        maxima.basis[active] = basis @ stretch
        sizes = np.abs(stretch).max(axis=1)
        scaled = alive & (sizes.max(axis=1) < 2) & (sizes.min(axis=1) > 0.3 / dimension**0.5)
        distance = np.abs(move).max(axis=1) / np.minimum(sizes.min(axis=1), 1.0)
        done = scaled & smooth & (distance < near)
        # Near a peak Newton's step needs no line search, unless it keeps failing, as at a kink.
        sure = done | (scaled & smooth & (distance < 2) & (attempt < 6))
        maxima.position[active[sure]] += direction[sure]
        going = ~sure & alive & ~hopeless
        if going.any():
            done[going] = ~_stride(objective, maxima, active[going], direction[going]) & scaled[going]
        maxima.settled[active] = done
        active = active[~done & ~hopeless & alive & (np.abs(basis).max(axis=(1, 2)) < 1e100)]
        if attempt >= _PATIENCE:
            active = active[maxima.height[active] > maxima.height.max() - behind]
        if stop and len(active):
            active = active[~stop(maxima.position[active], maxima.height[active])]
        if not len(active):
            break
    return maxima


def _heights(objective: Objective, searches: Array, points: Array) -> Array:
    heights = objective(points.transpose(1, 0, 2), searches)
    return np.where(heights < np.inf, heights, -np.inf)


def _with_mixed(gradient: Gradient, searches: Array, points: Array, steps: Array) -> tuple[Array, Array]:
    """The heights, and the second differences for each pair of steps from the changes of the gradient."""
    heights, slopes = gradient(points.transpose(1, 0, 2), searches)
    dimension = len(slopes)
    changes = (slopes[..., 1 : 1 + dimension] - slopes[..., 1 + dimension :]).swapaxes(0, 1) / 2
    mixed = steps.swapaxes(1, 2) @ np.nan_to_num(changes, posinf=0.0, neginf=0.0)
    return np.where(heights < np.inf, heights, -np.inf), (mixed + mixed.swapaxes(1, 2)) / 2


def _newton(heights: Array, mixed: Array | None, dimension: int, step: float) -> tuple[Array, Array]:
    """The Newton step and the change of basis that whitens the curvature."""
    rises = heights[:, 1:] - heights[:, :1]
    if not np.isfinite(rises).all():
        rises = _without_cliffs(rises, dimension, step)
    ahead, behind, pairs = (
        rises[:, :dimension],
        rises[:, dimension : 2 * dimension],
        rises[:, 2 * dimension :],
    )
    values, vectors = ahead + behind, np.eye(dimension)[None]
    if pairs.size or mixed is not None:
        first, second = _pairs(dimension)
        curvature = values[:, :, None] * np.eye(dimension)
        if mixed is None:
            both_ways = pairs[:, : len(first)] + pairs[:, len(first) :]
            curvature[:, second, first] = (both_ways - values[:, first] - values[:, second]) / 2
        else:
            curvature[:, second, first] = mixed[:, second, first]
        values, vectors = np.linalg.eigh(np.clip(np.nan_to_num(curvature), -1e300, 1e300))
    values = np.maximum(np.abs(values) / step**2, 1e-2)
    slopes = ((ahead - behind)[:, None, :] @ vectors)[:, 0] / (2 * step)
    move = (vectors @ (slopes / values)[..., None])[..., 0]
    return move, vectors / np.sqrt(np.minimum(values, 1e4))[:, None, :]


def _without_cliffs(rises: Array, dimension: int, step: float) -> Array:
    """A step off a cliff counts as an ordinary fall, so that the other side sets the scale."""
    lost = ~np.isfinite(rises)
    enclosed = (lost[:, :dimension] & lost[:, dimension : 2 * dimension]).any(axis=1, keepdims=True)
    fall = np.square(_stencil(dimension, rises.shape[1] > 2 * dimension)[:, 1:]).sum(axis=0) * step**2 / 2
    return np.where(lost, -fall * np.where(enclosed, 25.0, 1.0), rises)


def _stride(objective: Objective, maxima: Maxima, searches: Array, direction: Array) -> Array:
    """Moves each search to the best of several strides along its direction; says which gained by it."""
    trials = maxima.position[searches, :, None] + direction[..., None] * _STRIDES
    heights = _heights(objective, searches, trials)
    best, rows = heights.argmax(axis=1), np.arange(len(searches))
    gain = heights[rows, best] - maxima.height[searches]
    moved = gain > 0
    maxima.position[searches[moved]] = trials[rows, :, best][moved]
    maxima.height[searches[moved]] = heights[rows, best][moved]
    return moved & ((_STRIDES[best] > 0.05) | (gain > 0.01))
