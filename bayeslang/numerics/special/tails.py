"""What the beta and gamma share: in logit or log coordinates their densities are log-concave."""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Floats, abs
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.roots import invert
from bayeslang.numerics.special.stirling import log_error

FAR = -350.0
"""SciPy's incomplete beta loses digits long before it underflows, so a log tail below this is our own."""
_STEP = 1 / 14
_GRID = np.arange(-50, 57) * _STEP
_NODES = np.exp(_GRID - np.exp(-_GRID))
_WEIGHTS = _NODES * (1 + np.exp(-_GRID)) * _STEP
_CHUNK = 256


def log_falling_area(
    convex_part: Callable[..., Floats], slope: Floats, curvature: Floats, *rest: Floats
) -> Floats:
    """The log of the integral over `t > 0` of `exp(-slope * t - convex_part(t, *rest))`.

    `convex_part` is convex, and starts as `curvature * t^2 / 2`. The rule is double exponential.
    """
    shape = shape_of(slope, curvature, *rest)
    columns = [np.broadcast_to(x, shape).reshape(-1, 1) for x in (slope, curvature, *rest)]
    logs = []
    for first in range(0, len(columns[0]), _CHUNK):
        check_time()
        slope, curvature, *others = (column[first : first + _CHUNK] for column in columns)
        scale = 1 / (slope + np.sqrt(curvature))
        t = scale * _NODES
        logs.append(
            np.log(np.nan_to_num(np.exp(-slope * t - convex_part(t, *others))) @ _WEIGHTS * scale[:, 0])
        )
    return np.concatenate(logs).reshape(shape)[()]


def invert_tail(
    tail: Callable[[Floats], tuple[Floats, Floats]], log: Floats, start: Floats, step: Floats, size: Floats
) -> Estimate:
    """Where a lower tail reaches `exp(log)`. `tail` gives the logs of the tail and of the density."""
    error = log_error(log, size)

    def excess(u: Floats) -> tuple[Floats, Floats, Floats]:
        log_tail, log_density = tail(u)
        return log_tail - log, np.exp(log_density - log_tail), error

    root = invert(excess, start, step, tolerance=EPSILON, negligible=np.inf)
    return Estimate(root.value, np.fmin(root.error + 4 * EPSILON * (1 + abs(root.value)), 1e300))
