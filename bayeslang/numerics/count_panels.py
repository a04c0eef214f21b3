"""Panels along an axis of whole numbers, where the integral is a sum."""

import math
from functools import lru_cache
from typing import Self

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.panels import (
    CENTRE,
    FIRST,
    HIGH,
    LAST,
    LOW,
    OPEN_A,
    OPEN_B,
    SCALE,
    SCALED,
    WEIGHT,
    A,
    B,
    Frame,
    Panels,
    Tails,
)
from bayeslang.numerics.rules import lobatto


class Counts(Panels):
    """Panels of whole numbers, from A to B - 1. One with more than it has nodes is a rough guide.

    So they visit each number that matters, and the terms may jump.
    """

    def _not_empty(self) -> Array:
        return self.table[LOW] <= self.table[HIGH]

    def _first_edges(self, frame: Frame, breaks: Array, wide: bool) -> Array:
        table = self.table
        table[FIRST] = np.maximum(table[LOW], -(2.0**52))
        table[LAST] = np.minimum(table[HIGH] + 1, 2.0**52)
        centre = np.clip(table[CENTRE], table[FIRST], table[LAST] - 1)
        edges = np.rint(centre + np.maximum(table[SCALED] / SCALE, 1.0) * breaks[:, None])
        return np.clip(edges, table[FIRST], table[LAST])

    @cached_property
    def _step(self) -> Array:
        count = self.table[B] - self.table[A]
        return np.maximum((count - 1) / (len(self.rule.nodes) - 1), 1.0)[:, None]

    @cached_property
    def u(self) -> Array:
        return np.rint(self.table[A, :, None] + self._step * np.arange(len(self.rule.nodes)))

    @cached_property
    def x(self) -> Array:
        return np.minimum(self.u, self.table[B, :, None] - 1)

    @cached_property
    def log_weight(self) -> Array:
        return np.log(self._step * (self.u == self.x)) + self.table[WEIGHT, :, None]

    def errors(self, terms: Array) -> Array:
        return np.abs(terms).sum(axis=-1) * (self._step[:, 0] > 1)

    @cached_property
    def resolution(self) -> Array:
        return np.zeros(len(self))

    def split(self, ways: int, terms: Array) -> Self:
        a, b = self.table[A], self.table[B]
        return self._between(np.rint(a + (b - a) * np.linspace(0, 1, 5)[:, None]))

    @property
    def can_be_cut(self) -> bool:
        """A panel that visits each of its numbers is an exact sum, wherever the terms jump."""
        return bool((self._step > 1).any())

    def cut(self, points: Array) -> tuple[Array, Self]:
        a, b = self.table[A], self.table[B]
        points = np.floor(np.concatenate([points, points + 1]))
        return self._cut_at(points, (points > a) & (points < b) & (self._step[:, 0] > 1))

    def out_of_reach(self, points: Array) -> bool:
        return False

    def tails(self, terms: Array, negligible: float) -> Tails:
        """Bounds what lies beyond as if it fell like an inverse square."""
        panels, sides, _, final = self._open
        last = np.minimum(self.table[B] - self.table[A], len(self.rule.nodes)).astype(np.intp) - 1
        nodes = np.where(sides > 0, last[panels], 0)
        distance = np.abs(self.x[panels, nodes] - self.table[CENTRE, panels]) + 1
        size = np.abs(terms[:, panels, nodes]) / self._step[panels, 0] * distance
        ended = final & (np.abs(self.x[panels, nodes]) < 2.0**51)
        return Tails(panels, sides, 0 * size, np.where(ended, 0.0, size), final, 0 * size)


class SmoothCounts(Counts):
    """For one finite sum of terms that change slowly or are negligible, but near its ends and centre."""

    def _first_edges(self, frame: Frame, breaks: Array, wide: bool) -> Array:
        """They double in width away from those three."""
        self.table[OPEN_A : OPEN_B + 1] = 0
        low, high, order = float(frame.low), float(frame.high) + 1, len(self.rule.nodes)
        reaches = order * np.append([0, 1, 2, 3], 2.0 ** np.arange(2, math.log2(high - low + 1)))
        marks = np.array([low, np.floor(np.clip(frame.centre, low, high)), high])
        edges = np.add.outer(marks, [reaches, -reaches])
        return np.unique(np.clip(edges, low, high))[:, None]

    @cached_property
    def _rules(self) -> Array:
        return np.array([_rule(width, len(self.rule.nodes)) for width in self.table[B] - self.table[A]])

    @cached_property
    def u(self) -> Array:
        return np.asarray(self.table[A, :, None] + self._rules[:, 0])

    @cached_property
    def log_weight(self) -> Array:
        return np.asarray(np.log(self._rules[:, 1]) + self.table[WEIGHT, :, None])

    def errors(self, terms: Array) -> Array:
        return np.asarray(np.abs(np.einsum("fpn,pkn->fpk", terms, self._rules[:, 2:])).sum(axis=-1))


@lru_cache(maxsize=1024)
def _rule(width: float, order: int) -> Array:
    """Rows of whole nodes, of weights that sum polynomials exactly, and of four null rules.

    Gram's polynomials are orthonormal on the panel, so all but the constant one sum to 0.
    """
    degrees = np.arange(order)
    nodes = np.clip(np.rint((width - 1) * (1 + lobatto(order).nodes) / 2), degrees, width - order + degrees)
    if width <= order:
        return np.vstack([degrees, degrees < width, np.zeros((4, order))])
    if width < 4 * order:  # Some weights would be negative, so it is a rough guide until it is split.
        return np.vstack([nodes, np.full(order, width / order), np.full((4, order), 0.25)])
    links = degrees * np.sqrt((1 - (degrees / width) ** 2) / np.abs(4 * degrees**2 - 1))
    rows, x = [np.zeros(order), np.ones(order)], (2 * nodes + 1) / width - 1
    for degree in degrees[1:]:
        rows.append((x * rows[-1] - links[degree - 1] * rows[-2]) / links[degree])
    coefficients = np.linalg.inv(rows[1:]).T
    return np.vstack([nodes, width * coefficients[0], coefficients[-4:] / coefficients[0]])
