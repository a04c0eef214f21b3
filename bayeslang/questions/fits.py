"""Reading a smooth peak off a polynomial through the log density."""

import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial import chebyshev

from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.estimate import Estimate

if TYPE_CHECKING:
    from bayeslang.questions.density_grid import DensityGrid

LOG_CAP = 1e5
"""Stands for the log of an infinite density, and its negative for that of none."""
_ORDER = 14


class Fit:
    """A polynomial through the heights, times `sign`, between two points."""

    def __init__(self, grid: "DensityGrid", low: float, high: float, sign: int) -> None:
        self.grid, self.ends, self.sign = grid, (low, high), sign
        self.middle, self.half = low / 2 + high / 2, high / 2 - low / 2
        nodes, matrix = _interpolation()
        self.x = self.middle + self.half * nodes
        heights, self.noises = grid.evaluate(self.x)
        self.heights = sign * heights
        self.series = matrix @ self.heights
        self.rounding = self.noises.max() + EPSILON * abs(self.middle) / self.half * np.ptp(heights)
        self.roughness = np.abs(self.series[-3:]).max()
        self.is_smooth = self.roughness <= self.rounding and np.abs(heights).max() < LOG_CAP

    @property
    def is_telling(self) -> bool:
        """Close to a corner or a jump, one side alone looks smooth, and so does anything within the noise."""
        edge = {0: self.ends[0], _ORDER: self.ends[1]}.get(int(self.heights.argmax()))
        inside = edge is None or edge in self.grid.x[[0, -1]]
        return bool(inside and np.abs(self.series[1:3]).max() > 1e3 * self.rounding)

    def maximum(self, narrowings: int = 2) -> tuple[Estimate, float, float]:
        # Most of a small error is common to all the points, and moves no peak.
        noise = self.noises.max()
        floor = (noise > 1e-11) * self.rounding / 100 if noise < 1e-8 else self.rounding
        top, doubt = _top(self.series, max(4 * self.roughness, floor))
        at_end = abs(top) + doubt >= 1
        place = self.ends[int(top > 0)] if at_end else self.middle + self.half * top
        doubt += at_end * (1 - abs(top))
        height = self.sign * chebyshev.chebval(top, self.series)
        found = [(self.grid.place(place, self.half * doubt), height, noise)]
        if narrowings and 1e-9 < doubt < 0.1 and 4 * self.roughness > floor:
            closer = Fit(self.grid, self.ends[0] / 2 + place / 2, self.ends[1] / 2 + place / 2, self.sign)
            found += [closer.maximum(narrowings - 1)] if closer.is_smooth else []
        return min(found, key=lambda each: each[0].error)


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
