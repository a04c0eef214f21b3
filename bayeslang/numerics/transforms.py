"""Unconstrained coordinates: x itself on the line, a logarithm on a half-line, a logit on an interval."""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, FloatArray, Floats

_Points = TypeVar("_Points", FloatArray, Floats)

REACH = 140.0
"""How far out tails are followed, as a logarithm. Fifth powers do not overflow there."""


class Transform(NamedTuple):
    """The map between x and its unconstrained z, by which ends of x's range are finite."""

    below: bool
    above: bool

    @staticmethod
    def of(low: object, high: object) -> "Transform":
        """An end is infinite only where it is written as that constant."""
        return Transform(*(not (isinstance(end, float) and math.isinf(end)) for end in (low, high)))

    def constrain(self, z: _Points, low: Floats, high: Floats) -> _Points:
        if self.below and self.above:
            gap = (high - low) / (1 + np.exp(np.abs(z)))
            return np.where(z > 0, high - gap, low + gap)
        return low + np.exp(z) if self.below else high - np.exp(-z) if self.above else z

    def unconstrained(self, x: _Points, low: Floats, high: Floats) -> _Points:
        if self.below and self.above:
            return np.log(x - low) - np.log(high - x)
        return np.log(x - low) if self.below else -np.log(high - x) if self.above else x

    def derivative(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """dx/dz. It is taken from x, so that it stays consistent with a density there where x is rounded."""
        if self.below and self.above:
            return (x - low) * ((high - x) / (high - low))
        return x - low if self.below else high - x if self.above else 1.0

    def limits(self, low: Floats, high: Floats, centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """The range of z over which floats still tell x from the ends."""
        if not self.below and not self.above:
            reach = np.maximum(spread, np.maximum(np.abs(centre), 1.0)) * math.exp(REACH)
            return centre - reach, centre + reach
        width = high - low if self.below and self.above else 1.0
        first = np.maximum(np.minimum(centre, 0.0) - REACH, -700.0)
        last = np.minimum(np.maximum(centre, 0.0) + REACH, 700.0)
        if self.below:
            first = np.maximum(first, _nearest(low / width, centre))
        if self.above:
            last = np.minimum(last, -_nearest(high / width, -centre))
        return first, last


def _nearest(end: Floats, centre: Floats) -> Floats:
    """The log of the least distance from `end` that is resolved, nearer if the mass is there."""
    resolution = np.log(np.abs(end) * EPSILON)
    return np.minimum(
        np.maximum(resolution + 2, np.minimum(resolution + 10, centre - 8)),
        -1.0 + np.maximum(resolution, 0) * 2,
    )
