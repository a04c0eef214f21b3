"""Differential equations for a batch of parameters at once. Each point has its own steps, and its own method.

The last axis of every array runs through the points.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.numerics import ode_steps
from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.limits import check_time, current_run
from bayeslang.numerics.ode_steps import OdeStep, Slope

_STIFF = 1.5
"""A step of this many time constants of the fastest decay is held back by that, and not by the solution."""
_ROUND = 16
"""Steps between two tests for stiffness."""
_STRAGGLING = 3
"""A search leaves out the points that need this many times the steps of its median point."""
_SEARCH_SLACK = 100
_FLOOR = 1e-6
"""A part of the state keeps its relative accuracy down to this share of the largest that it has been."""


class _Points(NamedTuple):
    """Those that have not reached their last stop."""

    number: Array
    stop: Array
    """The position of the next one."""
    time: Array
    length: Array
    """That of the next step."""
    state: Array
    peak: Array
    """The largest size that each part has had."""
    is_stiff: Array


def solve(
    slope: Slope, start: Array, parameters: Sequence[Array], stops: Array, tolerance: float, most_steps: int
) -> Array:
    """The state at each of the `stops`, which rise from 0. It is NaN from where it cannot be followed.

    No step passes a stop, so the slope may jump there. `most_steps` is in addition to one for each stop.
    """
    found, zeros = np.full((len(start), *stops.shape), np.nan), np.zeros(start.shape[1])
    now = _Points(
        np.arange(len(zeros)), zeros.astype(int), zeros, stops[-1] / 16, start, abs(start), zeros > 0
    )
    is_open = np.isfinite(start).all(axis=0) & (stops[0] >= 0) & np.isfinite(stops[-1])
    last_step, is_searching = most_steps + len(stops), current_run().is_searching
    tolerance *= _SEARCH_SLACK if is_searching else 1
    for steps in range(1, last_step):
        check_time()
        if not is_open.all():
            now, parameters = _Points(*(x[..., is_open] for x in now)), [x[..., is_open] for x in parameters]
        if 2 * len(now.number) < len(zeros) and is_searching:
            last_step = min(last_step, _STRAGGLING * max(steps, len(stops), _ROUND))
        if not len(now.number) or steps > last_step:
            break
        now, has_landed = _advanced(slope, now, parameters, stops[now.stop, now.number], tolerance)
        found[:, now.stop[has_landed] - 1, now.number[has_landed]] = now.state[:, has_landed]
        end = stops[-1, now.number]
        is_open = (now.stop < len(stops)) & (now.length >= EPSILON * now.time + 1e-40 * end)
        if steps % _ROUND == 0:
            now = now._replace(is_stiff=_is_stiff(slope, now, parameters, end))
    return found


def _advanced(
    slope: Slope, now: _Points, parameters: Sequence[Array], target: Array, tolerance: float
) -> tuple[_Points, Array]:
    """After one trial step for each point; and a mask of those that have reached their `target`."""
    is_last = 1.05 * now.length >= target - now.time
    length = np.where(is_last, target - now.time, now.length)
    change, error = _tried(slope, OdeStep(now.time, length, now.state, parameters), now, tolerance)
    excess = np.where(length > 0, np.max(abs(error) / _allowed(now, change, length, tolerance), axis=0), 0.0)
    power = np.where(now.is_stiff, ode_steps.IMPLICIT_POWER, ode_steps.EXPLICIT_POWER)
    best, is_good = length * np.fmax(np.minimum(0.8 * excess ** (-1 / power), 4), 0.2), excess <= 1
    state, has_landed = np.where(is_good & (length > 0), now.state + change, now.state), is_good & is_last
    later = now._replace(
        stop=now.stop + has_landed,
        time=np.where(has_landed, target, now.time + length * is_good),
        length=np.where(has_landed, np.maximum(now.length, best), best),
        state=state,
        peak=np.maximum(now.peak, abs(state)),
    )
    return later, has_landed


def _tried(slope: Slope, step: OdeStep, now: _Points, tolerance: float) -> tuple[Array, Array]:
    if not (stiff := now.is_stiff).any():
        return ode_steps.extrapolated(slope, step)
    change, error = np.empty((2, *step.state.shape))
    negligible = tolerance / 10 * (abs(now.state) + _FLOOR * now.peak)[:, stiff]
    change[:, stiff], error[:, stiff] = ode_steps.collocated(slope, step.at(stiff), negligible)
    if not stiff.all():
        change[:, ~stiff], error[:, ~stiff] = ode_steps.extrapolated(slope, step.at(~stiff))
    return change, error


def _allowed(now: _Points, change: Array, length: Array, tolerance: float) -> Array:
    """The error that a step may leave in each part."""
    largest = now.peak.max(axis=0)
    size = np.maximum(abs(now.state), abs(now.state + change)) + _FLOOR * now.peak + _FLOOR**4 * largest
    # No step can place a jump more finely than floats tell times apart.
    timing = 64 * EPSILON * now.time * abs(change) / length
    slack = np.minimum(timing, np.where(largest > 0, tolerance * largest, np.inf))
    return np.asarray(tolerance * size + slack + 1e-300)


def _is_stiff(slope: Slope, now: _Points, parameters: Sequence[Array], end: Array) -> Array:
    """Only those that have many steps to go are tested."""
    is_stiff, is_far = now.is_stiff.copy(), end - now.time > 4 * _ROUND * now.length
    if is_far.any():
        step = OdeStep(now.time, now.length, now.state, parameters).at(is_far)
        rates = np.linalg.eigvals(ode_steps.jacobians(slope, step))
        is_stiff[is_far] = -rates.real.min(axis=1) * step.length > _STIFF
    return is_stiff
