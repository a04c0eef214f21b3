"""The range of an axis."""

import numpy as np
from numpy.typing import ArrayLike

from bayeslang.errors import AccuracyError

AxisSpan = tuple[float, float]


def hull(values: ArrayLike) -> AxisSpan:
    """The least and the greatest, past any NaN. Both are NaN if all are, which `padded` refuses."""
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))


def padded(low: float, high: float) -> AxisSpan:
    """A range that has a length."""
    if not np.isfinite(high - low):
        raise AccuracyError("the values are spread too widely to draw", "plot a bounded function of them")
    room = 0.0 if low < high else max(abs(low), 1.0) / 2
    return float(low - room), float(high + room)
