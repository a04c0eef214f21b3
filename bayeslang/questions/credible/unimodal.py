"""The shortest interval of a single-peaked family, for one or for a batch.

Its ends have equal density and leave the right mass outside. Newton's method solves both conditions at
once, in the family's unconstrained coordinates.
"""

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.numerics import threads
from bayeslang.numerics.arithmetic import EPSILON, LOG_2, Array, Floats, abs, to_float
from bayeslang.numerics.branching import anywhere, everywhere, pick, subset
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.special.library import scipy

_MOST_STEPS = 40
_CHUNK = 8192
"""This many members at a time stay in a processor's cache."""
_SETTLED = 1e-6
"""After a step of this many spreads, the next would be lost in rounding."""
_NOISE = 1e-11
"""The error of a family's log density or log tail."""
_NARROW = -0.1
"""Above this log of the mass outside, the ends' densities are too alike to be subtracted."""
_SHORT = 1 / 64
"""Over a step this short, in the density's own scale, Hermite's rule leaves a relative error of 3e-12."""

_End = tuple[Floats, Floats, Floats, Floats, Floats]
"""A point, its derivative in the coordinate, the log density and its slope, and the log of its tail."""
Ends = tuple[Floats, Floats, Floats, Floats]
"""The lower and upper end, and their errors. All are NaN where the method fails."""


def equal_density_ends(family: Continuous, peak: Floats, target: Floats) -> Ends:
    """For a support from 0 upwards, with the peak inside it. `target` is the log of the mass outside."""
    if isinstance(peak, np.ndarray) and len(peak) > _CHUNK:
        targets = np.broadcast_to(target, peak.shape)
        found: Array = np.hstack(
            threads.mapped(
                lambda at: np.array(equal_density_ends(family.member(at), peak[at], targets[at])),
                [slice(start, start + _CHUNK) for start in range(0, len(peak), _CHUNK)],
                work=_CHUNK,
            )
        )
        return found[0], found[1], found[2], found[3]
    check_time()
    top = 1 / to_float(family.support[1])
    middle = np.log(peak / (1 - top * peak))
    spread = family.centre_and_spread()[1]
    reach, shift = _start(family, top, middle, spread, -scipy.ndtri_exp(target - LOG_2))
    lower, upper = middle + shift - reach, middle + shift + reach
    return _solved(family, top, target, middle, spread, lower, upper, _MOST_STEPS)


def _place(u: Floats, top: Floats) -> tuple[Floats, Floats]:
    """The point at a coordinate, and its derivative. `top` is 1 over the support's upper end."""
    x = 1 / (top + np.exp(-u))
    return x, x * (1 - top * x)


def _start(
    family: Continuous, top: Floats, middle: Floats, spread: Floats, z: Floats
) -> tuple[Floats, Floats]:
    """A first half-width and offset from the peak, by a series in the signed root of the deviance.

    The log density is taken as `-w²/2 + skew w³ + kurtosis w⁴`, where w is the coordinate in its own sds.
    """
    step = spread / (4 + 4 * spread)
    (a, da), (b, db), (c, dc) = (
        _place(middle - step, top),
        _place(middle + step, top),
        _place(middle + 2 * step, top),
    )
    before, after = family.grad_log_density(a) * da, family.grad_log_density(b) * db
    third = (before + after) / step**2
    fourth = (family.grad_log_density(c) * dc - 3 * after - before) / step**3
    variance = 2 * step / (before - after + fourth * step**3 / 3)
    variance = pick((variance > 0) & (variance < 4 * spread**2), variance, 4 * spread**2)
    sd = variance**0.5
    skew, kurtosis = third * variance * sd / 6, fourth * variance**2 / 24
    # The first two derivatives of log(dx / du), which weighs the two sides.
    tilt, bend = (db - da) / (db + da) / step * sd, -2 * top * (da + db) / 2 * variance
    cubic = 2.5 * skew**2 + kurtosis
    wider = cubic * (3 + z * z) + 3 * skew * tilt + (tilt**2 + bend) / 2
    reach, lean = z * sd, skew * z
    return reach * (1 + wider / (1 + 4 * abs(wider))), reach * lean / (1 + lean * lean * 2) ** 0.5


def _solved(
    family: Continuous,
    top: Floats,
    target: Floats,
    middle: Floats,
    spread: Floats,
    u: Floats,
    v: Floats,
    steps: int,
) -> Ends:
    """`u` and `v` are the ends' coordinates, either side of `middle`."""
    unit, lower, upper = spread / (1 + spread), None, None
    while True:
        lower, upper = _end(family, top, u, unit, lower, False), _end(family, top, v, unit, upper, True)
        (a, da, log_a, slope_a, below), (b, db, log_b, slope_b, above) = lower, upper
        rise = log_b - log_a
        noise: Floats = _NOISE
        if anywhere(target > _NARROW):
            close = v - u < unit / 2
            rise, noise = (
                pick(close, _rise(family, top, u, v), rise),
                pick(close, (v - u) / unit / 100, 1) * noise,
            )
        outside = np.logaddexp(below, above)
        # The slopes of the two log densities, and of the log of the mass outside, by each coordinate.
        up, down = slope_a * da, -slope_b * db
        left, right = np.exp(log_a - outside) * da, np.exp(log_b - outside) * db
        excess, determinant = outside - target, up * right + down * left
        du, dv = (rise * right - excess * down) / determinant, (rise * left + excess * up) / determinant
        size = (abs(du) + abs(dv)) / unit
        enough, steps = _SETTLED * pick(v - u < unit, v - u, unit) + 16 * EPSILON * (1 + abs(u)), steps - 1
        settled = (abs(du) <= enough) & (abs(dv) <= enough + 16 * EPSILON * b / db)
        moving = (size < np.inf) ^ settled
        if not steps or not anywhere(moving) or (isinstance(moving, np.ndarray) and moving.mean() < 0.5):
            break
        u, v = _toward(u, du, middle), _toward(v, dv, middle)
    # What the last step leaves of each condition counts as noise in it.
    noise = noise + 2 * size**2 * (1 + (up + down) * unit)
    doubt = _NOISE + 2 * (left * du**2 * (1 / unit + up + left) + right * dv**2 * (1 / unit + down + right))
    ends = [
        a + da * du * (1 + (0.5 - top * a) * du),
        b + db * dv * (1 + (0.5 - top * b) * dv),
        da * (noise * right + doubt * down) / determinant + 8 * EPSILON * a,
        db * (noise * left + doubt * up) / determinant + 8 * EPSILON * b,
    ]
    if not everywhere(settled):
        ends = [pick(settled, end, np.nan) for end in ends]
    if steps and anywhere(moving):
        rest = family.member(moving)
        columns = (
            subset(each, moving)
            for each in (target, middle, spread, _toward(u, du, middle), _toward(v, dv, middle))
        )
        for end, found in zip(ends, _solved(rest, top, *columns, steps), strict=True):  # type: ignore[call-arg, arg-type]
            end[moving] = found
    return ends[0], ends[1], ends[2], ends[3]


def _end(family: Continuous, top: Floats, u: Floats, unit: Floats, last: _End | None, upper: bool) -> _End:
    """A tail costs the most. After a short step it follows from the last one, by Hermite's rule."""
    x, dx = _place(u, top)
    log, slope = family.log_density_inside(x), family.grad_log_density(x)
    if last is None:
        return x, dx, log, slope, family.log_tail_inside(x, upper)
    before, _, log_before, slope_before, tail = last
    step = x - before
    is_far = abs(step) * (abs(slope) + 1 / (unit * dx)) > _SHORT
    if everywhere(is_far):
        return x, dx, log, slope, family.log_tail_inside(x, upper)
    start, end = np.exp(log_before - tail), np.exp(log - tail)
    area = step / 2 * (start + end + step / 6 * (start * slope_before - end * slope))
    tail = tail + np.log1p(-area if upper else area)
    if anywhere(is_far):
        tail[is_far] = family.member(is_far).log_tail_inside(subset(x, np.asarray(is_far)), upper)
    return x, dx, log, slope, tail


def _rise(family: Continuous, top: Floats, u: Floats, v: Floats) -> Floats:
    """The log density's rise between two coordinates that are close, as the integral of its slope."""
    nodes, weights = np.polynomial.legendre.leggauss(7)
    x, dx = _place((u + v) / 2 + np.multiply.outer(nodes, v - u) / 2, top)
    return weights @ (family.grad_log_density(x) * dx) * (v - u) / 2


def _toward(end: Floats, step: Floats, middle: Floats) -> Floats:
    """A step that neither crosses the peak nor more than quadruples the distance from it."""
    ratio = 1 + step / (end - middle)
    return middle + (end - middle) * pick(ratio < 0.25, 0.25, pick(ratio > 4, 4.0, ratio))
