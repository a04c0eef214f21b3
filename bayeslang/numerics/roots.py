"""Roots of increasing functions, many at once."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, FloatArray, Floats, Mask
from bayeslang.numerics.branching import pick
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.limits import check_time

_Ends = TypeVar("_Ends", float, FloatArray)
_MAX_STEPS = 300
_LARGEST = float(np.finfo(float).max)

Excess = Callable[[Floats], tuple[Floats, Floats, Floats]]
"""An increasing function's value, slope and error: by how much a log tail has passed its level."""


def find_root(
    function: Callable[[Floats], Floats | tuple[Floats, Floats]],
    start: Floats,
    step: Floats = 1.0,
    low: Floats = -np.inf,
    high: Floats = np.inf,
    tolerance: Floats = 0.0,
    residual: Floats = 0.0,
) -> Estimate:
    """Where an increasing function crosses zero between `low` and `high`; the nearer end if it does not.

    `function` gives its values, or a pair of values and slopes. Newton's method, or without slopes the
    secant method, is kept inside a bracket that is sought in growing multiples of `step`. An element is
    done when its error is within `tolerance` or a few roundings, or its value is within `residual` of 0.
    The error is infinite where no root was found. It leaves out the function's own error.
    """
    x = np.clip(start, low, high).astype(float)
    reach, done, error = np.float64(1.0) * step, np.False_, np.array(np.inf)
    last_x: Floats = np.nan
    last_move: Floats = np.inf
    last_value, earlier_move = last_x, last_move
    for count in range(_MAX_STEPS):
        check_time()
        result = function(x)
        value, slope = result if isinstance(result, tuple) else (result, None)
        low, high = np.where(value <= 0, x, low), np.where(value >= 0, x, high)
        width, enough = high - low, tolerance + 4 * EPSILON * np.abs(x)
        if slope is None:
            move = -value * (x - last_x) / (value - last_value)
            # A secant may creep, so only the bracket counts: overshoot to close it.
            target, settled = x + move - np.sign(value) * enough / 2, np.abs(value) <= residual
        else:
            move = np.where(slope < np.inf, -value / slope, np.nan)
            target, settled = x + move, (np.abs(value) <= residual) | (np.abs(move) <= enough)
        finished = settled | (width <= enough) | (np.nextafter(low, np.inf) >= high)
        error = np.where(done | ~finished, error, np.fmin(np.where(settled, 2 * np.abs(move), np.inf), width))
        done = done | finished | np.isnan(value)
        if done.all():
            break
        shrinking = np.abs(move) <= np.where(width < np.inf, earlier_move / 2, reach * 1e3)
        trusted = (low < target) & (target < high) & shrinking & ((count < 24) | (count % 2 == 1))
        if not (trusted | done).all():
            outward = np.clip(x - np.sign(value) * np.maximum(reach, enough), -_LARGEST, _LARGEST)
            open_ended = np.where(value < 0, high, -low) == np.inf
            target = np.where(trusted, target, np.where(open_ended, outward, _middle(low, high, count)))
            reach = np.where(trusted, reach, reach * 2.0 ** min(count + 1, 64))
        last_x, last_value, earlier_move, last_move = x, value, last_move, np.abs(target - x)
        x = np.where(done, x, target)[()]
    return Estimate(np.broadcast_to(x, done.shape)[()], (error + EPSILON * np.abs(x))[()])


def invert(
    excess: Excess,
    start: Floats,
    step: Floats,
    low: Floats = -np.inf,
    high: Floats = np.inf,
    tolerance: float = 0.0,
    negligible: float = 1e-13,
) -> Estimate:
    """`find_root` for a function that has an error, as a tail has. The solution's error includes it.

    A value counts as zero if it is well within its error, and no more than `negligible`.
    """
    inherited: Floats = 0.0

    def function(x: Floats) -> tuple[Floats, Floats]:
        nonlocal inherited
        value, slope, error = excess(x)
        distance = np.divide(error + np.abs(value), slope)
        inherited = np.where(np.isnan(distance), inherited, distance)[()]  # A tail of 0 has no slope.
        return np.where(np.abs(value) <= np.minimum(error / 16, negligible), 0.0, value), slope

    root = find_root(function, start, step, low, high, tolerance)
    return Estimate(root.value, root.error + inherited)


def bisected(
    is_before: Callable[[_Ends], Mask], near: _Ends, far: _Ends, halvings: int
) -> tuple[_Ends, _Ends]:
    """Narrows brackets about where a condition stops holding, if it has no values for `find_root`."""
    for _ in range(halvings):
        holds = is_before(middle := near / 2 + far / 2)
        near, far = cast(_Ends, pick(holds, middle, near)), cast(_Ends, pick(holds, far, middle))
    return near, far


def _middle(low: Floats, high: Floats, count: int) -> Floats:
    """Halfway at first; later by the count of doubles, so that any bracket closes in 64 halvings."""
    if count < 24:
        return low / 2 + high / 2
    ends = [np.abs(end).view(np.int64) * np.sign(end).astype(np.int64) for end in (low, high)]
    rank = (ends[0] >> 1) + (ends[1] >> 1) + (ends[0] & ends[1] & 1)
    return np.sign(rank) * np.abs(rank).view(np.float64)
