"""Newton's method for the maxima of many functions at once.

Slopes and curvature are differences across a fair share of a standard deviation, so that a kink or noise
does not mislead them. A gradient, where there is one, gives the mixed curvatures from far fewer points.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.branching import anywhere, everywhere
from bayeslang.numerics.limits import check_time

Objective = Callable[[Array, Array], Array]
"""Values at points, shaped (dimension, searches, trials), for the searches with the given numbers."""

Gradient = Callable[[Array, Array], tuple[Array, Array]]
"""The same values, and their gradients, shaped as the points are."""

_PATIENCE = 12
"""Rounds. Newton's method has reached the neighbourhood of a maximum by then, unless it converges slowly."""
_STEP_LENGTHS = np.array([1.0, 0.4, 0.1, 1e-2, 1e-4, 1e-7, 2.5, 8.0, 50.0, 1e3])


class Maxima(NamedTuple):
    """A row for each search."""

    position: Array
    value: Array
    basis: Array
    """Its columns are steps of one standard deviation, so `basis @ basis.T` is the covariance."""
    settled: Array


@cache
def _stencil(dimension: int, with_diagonals: bool = True) -> Array:
    """The origin, a step each way along each axis, and then along each diagonal of two axes."""
    axes = np.eye(dimension)
    first, second = np.triu_indices(dimension if with_diagonals else 0, 1)
    diagonals = axes[:, first] + axes[:, second]
    return np.concatenate([np.zeros((dimension, 1)), axes, -axes, diagonals, -diagonals], axis=1)


@cache
def _diagonals(dimension: int) -> tuple[Array, Array]:
    """For each pair of axes, the places of their diagonal's two steps among those of the stencil."""
    first, second = np.triu_indices(dimension, 1)
    ahead = np.zeros((dimension, dimension), dtype=np.intp)
    ahead[second, first] = 2 * dimension + np.arange(len(first))
    return ahead, ahead + len(first)


def maximise(
    objective: Objective,
    start: Array,
    basis: Array,
    rounds: int = 80,
    step: float = 0.3,
    near: float = 0.05,
    floor: float | None = None,
    stop: Callable[[Array, Array], Array] | None = None,
    behind: float = np.inf,
    gradient: Gradient | None = None,
    is_strict: bool = False,
) -> Maxima:
    """Searches until within `near` standard deviations. Differences are taken `step` of those apart.

    A search gives up when it is below `floor` and gains too little to get there, when `stop` holds of its
    position and value, or when it stays more than `behind` below the best. One that no step improves, as at a
    kink, has settled unless the search `is_strict`: it may also be on a slope that every step overshoots.
    """
    count, dimension = start.shape
    maxima = Maxima(start.copy(), np.full(count, -np.inf), basis.copy(), np.zeros(count, dtype=bool))
    active, before = np.arange(count), np.full(count, -np.inf)
    stencil = step * _stencil(dimension, not gradient)
    for attempt in range(rounds if count else 0):
        check_time()
        position, basis = maxima.position[active], maxima.basis[active]
        points = position[..., None] + basis @ stencil
        if gradient:
            values, mixed = _with_mixed(gradient, active, points, step * basis)
        else:
            values, mixed = _values(objective, active, points), None
        move, stretch = _newton(values, mixed, dimension, step)
        heights, direction, move = values[:, 0], (basis @ move)[..., 0], np.abs(move[..., 0])
        alive, smooth = heights > -np.inf, values.min(axis=1) > -np.inf
        sizes = np.sort(np.abs(stretch).max(axis=1))
        scaled = alive & (sizes[:, -1] < 2) & (sizes[:, 0] > 0.3 / dimension**0.5)
        distance = np.where(scaled & smooth, move.max(axis=1) / np.minimum(sizes[:, 0], 1.0), np.inf)
        # Near a peak Newton's step needs no line search, unless it keeps failing, as at a kink.
        done, sure = distance < near, distance < (max(near, 2) if attempt < 6 else near)
        if floor is not None:
            promised = move.sum(axis=1) * np.ptp(values, axis=1) / step
            alive &= ~(smooth & (heights + promised + 3 * (heights - before[active]) < floor))
        before[active] = maxima.value[active] = heights
        maxima.basis[active] = basis @ stretch
        maxima.position[active] = np.where(sure[:, None], position + direction, position)
        maxima.settled[active] = done
        if anywhere(going := alive & ~sure):
            done[going] = ~_line_search(objective, maxima, active[going], direction[going]) & scaled[going]
            maxima.settled[active] |= done & (not is_strict)
        if everywhere(done):
            break
        active = active[alive & ~done & (np.abs(basis).max(axis=(1, 2)) < 1e100)]
        if attempt >= _PATIENCE:
            heights = maxima.value[active]
            is_stuck = (heights == before[active]) & (np.abs(heights) * EPSILON > 1)  # All is rounding there.
            active = active[~is_stuck & (heights > maxima.value.max() - behind)]
        if stop and len(active):
            active = active[~stop(maxima.position[active], maxima.value[active])]
        if not len(active):
            break
    return maxima


def _values(objective: Objective, searches: Array, points: Array) -> Array:
    values = objective(points.transpose(1, 0, 2), searches)
    return np.where(values < np.inf, values, -np.inf)


def _with_mixed(gradient: Gradient, searches: Array, points: Array, steps: Array) -> tuple[Array, Array]:
    """The values, and the second differences for each pair of steps from the changes of the gradient."""
    values, slopes = gradient(points.transpose(1, 0, 2), searches)
    dimension = len(slopes)
    changes = (slopes[..., 1 : 1 + dimension] - slopes[..., 1 + dimension :]).swapaxes(0, 1) / 2
    mixed = steps.swapaxes(1, 2) @ np.nan_to_num(changes, posinf=0.0, neginf=0.0)
    return np.where(values < np.inf, values, -np.inf), (mixed + mixed.swapaxes(1, 2)) / 2


def _newton(values: Array, mixed: Array | None, dimension: int, step: float) -> tuple[Array, Array]:
    """The Newton step, as a column, and the change of basis that whitens the curvature."""
    rises = values[:, 1:] - values[:, :1]
    if not everywhere(np.isfinite(rises)):
        rises = _made_finite(rises, dimension, step)
    ahead, behind = rises[:, :dimension], rises[:, dimension : 2 * dimension]
    curvatures, vectors = ahead + behind, np.ones((1, 1, 1))
    if dimension > 1:
        if mixed is None:
            forwards, backwards = _diagonals(dimension)
            mixed = (
                rises[:, forwards] + rises[:, backwards] - curvatures[:, None] - curvatures[..., None]
            ) / 2
        np.einsum("sii->si", mixed)[...] = curvatures
        if not everywhere(np.abs(mixed) < 1e300):
            mixed = np.clip(np.nan_to_num(mixed), -1e300, 1e300)
        curvatures, vectors = np.linalg.eigh(mixed)  # It reads only the lower triangle.
    curvatures = np.maximum(np.abs(curvatures[:, None]) / step**2, 1e-2)
    steps = ((ahead - behind)[:, None] @ vectors) / (2 * step * curvatures)
    return vectors @ steps.swapaxes(1, 2), vectors / np.sqrt(np.minimum(curvatures, 1e4))


def _made_finite(rises: Array, dimension: int, step: float) -> Array:
    """A step to a value of -inf counts as an ordinary fall, so that the other side sets the scale."""
    lost = ~np.isfinite(rises)
    enclosed = (lost[:, :dimension] & lost[:, dimension : 2 * dimension]).any(axis=1, keepdims=True)
    fall = np.square(_stencil(dimension, rises.shape[1] > 2 * dimension)[:, 1:]).sum(axis=0) * step**2 / 2
    return np.where(lost, -fall * np.where(enclosed, 25.0, 1.0), rises)


def _line_search(objective: Objective, maxima: Maxima, searches: Array, direction: Array) -> Array:
    """Moves each search to the best of several steps along its direction; says which gained by it."""
    trials = maxima.position[searches, :, None] + direction[..., None] * _STEP_LENGTHS
    values = _values(objective, searches, trials)
    best, rows = values.argmax(axis=1), np.arange(len(searches))
    gain = (heights := values[rows, best]) - maxima.value[searches]
    chosen = searches[moved := gain > 0]
    maxima.position[chosen], maxima.value[chosen] = trials[rows, :, best][moved], heights[moved]
    return moved & ((_STEP_LENGTHS[best] > 0.05) | (gain > 0.01))
