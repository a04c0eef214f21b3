"""The shortest interval of a single-peaked family, for one or for a batch.

Its ends have equal density and leave the right mass outside. Newton's method solves both conditions at
once, in the family's unconstrained coordinates.
"""

import numpy as np

from bayeslang.distributions.continuous import Continuous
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

Ends = tuple[Floats, Floats, Floats, Floats]
"""The lower and upper end, and their errors. All are NaN where the method fails."""


def equal_density_ends(family: Continuous, peak: Floats, target: Floats) -> Ends:
    """For a support from 0 upwards, with the peak inside it. `target` is the log of the mass outside."""
    if isinstance(peak, np.ndarray) and len(peak) > _CHUNK:
        parts = (slice(start, start + _CHUNK) for start in range(0, len(peak), _CHUNK))
        targets = np.broadcast_to(target, peak.shape)
        found: Array = np.hstack(
            [np.array(equal_density_ends(family.member(at), peak[at], targets[at])) for at in parts]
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
    """A first half-width and offset from the peak, from the log density's second and third derivatives."""
    step = spread / (4 + 4 * spread)
    (a, da), (b, db) = _place(middle - step, top), _place(middle + step, top)
    before, after = family.grad_log_density(a) * da, family.grad_log_density(b) * db
    variance = 2 * step / (before - after)
    variance = pick(variance < 4 * spread**2, variance, 4 * spread**2)
    reach = z * variance**0.5
    lean = (before + after) / step**2 * variance * reach / 6
    return reach, reach * lean / (1 + lean * lean * 2) ** 0.5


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
    unit = spread / (1 + spread)
    while True:
        (a, da), (b, db) = _place(u, top), _place(v, top)
        (log_a, slope_a, below), (log_b, slope_b, above) = family.inside(a, False), family.inside(b, True)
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


def _rise(family: Continuous, top: Floats, u: Floats, v: Floats) -> Floats:
    """The log density's rise between two coordinates that are close, as the integral of its slope."""
    nodes, weights = np.polynomial.legendre.leggauss(7)
    x, dx = _place((u + v) / 2 + np.multiply.outer(nodes, v - u) / 2, top)
    return weights @ (family.grad_log_density(x) * dx) * (v - u) / 2


def _toward(end: Floats, step: Floats, middle: Floats) -> Floats:
    """A step that neither crosses the peak nor more than quadruples the distance from it."""
    ratio = 1 + step / (end - middle)
    return middle + (end - middle) * pick(ratio < 0.25, 0.25, pick(ratio > 4, 4.0, ratio))
