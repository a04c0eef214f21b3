"""Reading a smooth peak off a polynomial through the log density."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from bayeslang.numerics.arithmetic import EPSILON, Array

LOG_CAP = 1e5
"""Stands for the log of an infinite density, and its negative for that of none."""
_ORDER = 14

LogDensityAndError = Callable[[Array], tuple[Array, Array]]
"""The log density at each point, and its error."""


class Extremum(NamedTuple):
    x: float
    error: float
    log_density: float
    noise: float
    """The error of `log_density`."""


class PeakFit:
    """A Chebyshev series through the log density, times `sign`, between two points."""

    def __init__(self, evaluate: LogDensityAndError, low: float, high: float, sign: int) -> None:
        self.evaluate, self.ends, self.sign = evaluate, (low, high), sign
        self.middle, self.half = low / 2 + high / 2, high / 2 - low / 2
        nodes, matrix = _interpolation()
        self.x = self.middle + self.half * nodes
        logs, self.noises = evaluate(self.x)
        self.values = sign * logs
        self.series = matrix @ self.values
        self.rounding = self.noises.max() + EPSILON * abs(self.middle) / self.half * np.ptp(logs)
        self.roughness = np.abs(self.series[-3:]).max()
        self.is_smooth = self.roughness <= self.rounding and np.abs(logs).max() < LOG_CAP

    def shows_a_peak(self, support: Array) -> bool:
        """Close to a corner or a jump, one side alone looks smooth, and so does anything within the noise."""
        edge = {0: self.ends[0], _ORDER: self.ends[1]}.get(int(self.values.argmax()))
        inside = edge is None or edge in support
        return bool(inside and np.abs(self.series[1:3]).max() > 1e3 * self.rounding)

    def maximum(self, narrowings: int = 2) -> Extremum:
        # Most of a small error is common to all the points, and moves no peak.
        noise = self.noises.max()
        floor = (noise > 1e-11) * self.rounding / 100 if noise < 1e-8 else self.rounding
        top, error = _top(self.series, max(4 * self.roughness, floor))
        at_end = abs(top) + error >= 1
        x = self.ends[int(top > 0)] if at_end else self.middle + self.half * top
        error += at_end * (1 - abs(top))
        found = [Extremum(x, self.half * error, self.sign * chebyshev.chebval(top, self.series), noise)]
        if narrowings and 1e-9 < error < 0.1 and 4 * self.roughness > floor:
            closer = PeakFit(self.evaluate, self.ends[0] / 2 + x / 2, self.ends[1] / 2 + x / 2, self.sign)
            found += [closer.maximum(narrowings - 1)] if closer.is_smooth else []
        return min(found, key=lambda each: each.error)


def _top(series: Array, noise: float) -> tuple[float, float]:
    """Where a Chebyshev series is highest in [-1, 1], and how far noise in its values may move that."""
    slope = chebyshev.chebder(series)
    bend = chebyshev.chebder(slope)
    grid = np.linspace(-1, 1, 65)
    top = grid[chebyshev.chebval(grid, series).argmax()]
    for _ in range(6):
        rise, curvature = chebyshev.chebval(top, slope), chebyshev.chebval(top, bend)
        if curvature < 0:
            top = min(max(top - rise / curvature, -1.0), 1.0)
    noise = max(noise, 8 * EPSILON * np.abs(series).sum())
    if abs(top) == 1 and abs(rise) > _ORDER**2 * noise:
        return top, 0.0
    steepest = _ORDER / max(math.sqrt(1 - top**2), 1 / _ORDER)
    return top, min(2.0, np.divide(steepest * noise, abs(curvature)))


@cache
def _interpolation() -> tuple[Array, Array]:
    """Chebyshev points, and the matrix that takes values there to a series."""
    nodes = chebyshev.chebpts1(_ORDER + 1)
    return nodes, np.linalg.inv(chebyshev.chebvander(nodes, _ORDER))
