"""The shortest interval of a single-peaked family, for one or for a batch.

Its ends have equal density and leave the right mass outside. Newton's method solves both conditions at
once, in the family's unconstrained coordinates.
"""

import math

import numpy as np

from bayeslang.distributions.batches import member
from bayeslang.distributions.continuous import Continuous
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Floats, Value, to_float
from bayeslang.numerics.special.batches import anywhere, everywhere, pick, subset
from bayeslang.numerics.special.library import scipy

_MOST_STEPS = 40
_SETTLED = 3e-7
"""After a step of this many spreads, the next would be lost in rounding."""
_NOISE = 1e-11
"""The error of a family's log density or log tail."""
_NARROW = 0.1
"""Below this level the ends' densities are too alike to be subtracted."""

Ends = tuple[Floats, Floats, Floats, Floats]
"""The lower and upper end, and their errors. All are NaN where the method fails."""


def equal_density_ends(family: Continuous, peak: Floats, level: Value) -> Ends:
    """For a support from 0 upwards, with the peak inside it."""
    target = arithmetic.log(1 - level)
    top = 1 / to_float(family.support[1])
    middle = np.log(peak / (1 - top * peak))
    centre, spread = family.centre_and_spread()
    reach = -scipy.ndtri_exp(target - math.log(2)) * spread
    # The coordinates' own peak is further out than the density's, by as much as they are skewed.
    skew = (centre - middle) * pick(reach < 3 * spread, reach / spread, 3.0) ** 2 / 6
    lower, upper = middle - reach - skew * (skew > 0), middle + reach - skew * (skew < 0)
    return _solved(family, top, target, level < _NARROW, middle, spread, lower, upper, _MOST_STEPS)


def _solved(
    family: Continuous,
    top: float,
    target: float,
    narrow: bool,
    middle: Floats,
    spread: Floats,
    u: Floats,
    v: Floats,
    steps: int,
) -> Ends:
    """`u` and `v` are the ends' coordinates, on either side of `middle`. `top` is 1 over the support's end."""
    unit = spread / (1 + spread)
    while True:
        a, b = 1 / (top + np.exp(-u)), 1 / (top + np.exp(-v))
        da, db = a * (1 - top * a), b * (1 - top * b)
        log_a, log_b = family.logpdf(a), family.logpdf(b)
        rise, noise = _narrow_rise(family, a, b, (v - u) / unit) if narrow else (log_b - log_a, _NOISE)
        outside = np.logaddexp(family.logcdf(a), family.logsf(b))
        # The slopes of the two log densities, and of the log of the mass outside, by each coordinate.
        up, down = family.slope(a) * da, -family.slope(b) * db
        left, right = np.exp(log_a - outside) * da, np.exp(log_b - outside) * db
        excess, determinant = outside - target, up * right + down * left
        du, dv = (rise * right - excess * down) / determinant, (rise * left + excess * up) / determinant
        size = (abs(du) + abs(dv)) / (v - u) * 4 if narrow else (abs(du) + abs(dv)) / unit
        settled = size <= _SETTLED + 16 * EPSILON * (1 + top * b / (1 - top * b)) / (v - u)
        steps -= 1
        moving = (size < np.inf) & (settled == False)  # noqa: E712
        if not steps or not anywhere(moving) or (np.ndim(moving) and moving.mean() < 0.5):
            break
        u, v = _toward(u, du, middle), _toward(v, dv, middle)
    blur = 8 * size * (abs(du) + abs(dv))
    ends = [
        a + da * du * (1 + (0.5 - top * a) * du),
        b + db * dv * (1 + (0.5 - top * b) * dv),
        da * ((noise * right + _NOISE * down) / determinant + blur) + 8 * EPSILON * a,
        db * ((noise * left + _NOISE * up) / determinant + blur) + 8 * EPSILON * b,
    ]
    if not everywhere(settled):
        ends = [pick(settled, end, np.nan) for end in ends]
    if steps and anywhere(moving):
        rest = member(family, moving)
        assert isinstance(rest, Continuous)
        columns = (
            subset(each, moving) for each in (middle, spread, _toward(u, du, middle), _toward(v, dv, middle))
        )
        for end, found in zip(ends, _solved(rest, top, target, narrow, *columns, steps), strict=True):  # type: ignore[call-arg]
            end[moving] = found
    return ends[0], ends[1], ends[2], ends[3]


def _narrow_rise(family: Continuous, a: Floats, b: Floats, width: Floats) -> tuple[Floats, Floats]:
    """The rise of the log density from `a` to `b` and its error; over a tiny width, by Simpson's rule."""
    simpson = (b - a) * (family.slope(a) + 4 * family.slope((a + b) / 2) + family.slope(b)) / 6
    return pick(width < 1e-3, simpson, family.log_ratio(a, b - a)), _NOISE * width


def _toward(end: Floats, step: Floats, middle: Floats) -> Floats:
    """A step that neither crosses the peak nor more than quadruples the distance from it."""
    ratio = 1 + step / (end - middle)
    return middle + (end - middle) * pick(ratio < 0.25, 0.25, pick(ratio > 4, 4.0, ratio))
