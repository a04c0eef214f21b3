"""Panels: the pieces into which one axis of an integral is cut, for many outer points at once.

Along an axis z = centre + scale × sinh(u), which is linear near the peak and reaches far tails in a few
steps. Each panel is an interval of u with a Gauss-Lobatto rule on it. That rule samples a panel's ends,
so a peak or a jump beside one is seen from both sides.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.charts import Chart

_SCALE = 4.0  # in spreads
_NUDGE = 1e-6
"""End nodes stand this far inside, so that each sees its own side of a jump."""
_FAR = np.array([2.7, 4.6, 9.0, 18.0, 40.0, 90.0, np.inf])
_LEVEL = 1e-6
"""A tail that falls more slowly than this power does not converge."""


class Rule(NamedTuple):
    nodes: Array
    weights: Array
    nulls: Array
    """Gives the six highest Legendre coefficients of the interpolant."""
    barycentric: Array


@cache
def lobatto(order: int) -> Rule:
    """The rule on [-1, 1]. Its inner nodes are the eigenvalues of a Jacobi matrix."""
    k = np.arange(1, order - 2)
    inner = np.linalg.eigvalsh(np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1))
    nodes = np.concatenate([[_NUDGE - 1], inner, [1 - _NUDGE]])
    legendre = [np.ones(order), nodes]
    for n in range(1, order - 1):
        legendre.append(((2 * n + 1) * nodes * legendre[n] - n * legendre[n - 1]) / (n + 1))
    coefficients = np.linalg.inv(np.array(legendre))
    weights = 2 * coefficients[:, 0]
    barycentric = 1 / (nodes[:, None] - nodes + np.eye(order)).prod(axis=1)
    return Rule(nodes, weights, coefficients[:, -6:] / weights[:, None], barycentric)


class Frame(NamedTuple):
    """For each outer point, an axis's range, and where its mass lies in unconstrained coordinates."""

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    peaks: Sequence[tuple[Floats, Floats]] = ()
    """The centres and spreads of any other peaks."""


class Tails(NamedTuple):
    """What lies beyond the open ends of `panels`, on the side `sides` (-1 or 1)."""

    panels: Array
    sides: Array
    remainder: Array
    error: Array
    final: Array
    """Whether the end is as far out as the axis goes."""
    endless: Array
    """Whether the integrand is still not falling there."""


_PARENT, _ROOT, _LOW, _HIGH, _CENTRE, _SCALED, _FIRST, _LAST, _A, _B, _OPEN_A, _OPEN_B, _WEIGHT, _OUTER = (
    range(14)
)


class Panels:
    """One column of `table` a panel, so that choosing and joining panels are single operations."""

    def __init__(self, chart: Chart, rule: Rule, table: Array) -> None:
        self.chart, self.rule, self.table = chart, rule, table

    @classmethod
    def lay(cls, chart: Chart, rule: Rule, frame: Frame, seeds: Array, breaks: Array, wide: bool) -> Self:
        """Panels at `breaks` spreads from the centre. `seeds` has a parent, root, log weight and coordinates."""
        table = np.ones((_OUTER + len(seeds) - 3, seeds.shape[1]))
        table[_PARENT : _ROOT + 1], table[_WEIGHT:] = seeds[:2], seeds[2:]
        table[_LOW], table[_HIGH], table[_CENTRE], table[_SCALED] = *frame[:3], _SCALE * frame.spread
        rows = cls(chart, rule, table)
        edges = rows._first_edges(frame, breaks, wide)
        return rows._between(np.where(rows._not_empty(), edges, np.nan))

    def _not_empty(self) -> Array:
        return self.table[_LOW] < self.table[_HIGH]  # type: ignore[no-any-return]

    def _first_edges(self, frame: Frame, breaks: Array, wide: bool) -> Array:
        table = self.table
        first, last = self.chart.limits(table[_LOW], table[_HIGH], table[_CENTRE], table[_SCALED])
        table[_CENTRE] = np.minimum(np.maximum(table[_CENTRE], first), last)
        table[_FIRST], table[_LAST] = self._u(first), self._u(last)
        edges = np.arcsinh(breaks / _SCALE)
        edges = (np.concatenate([-_FAR[::-1], edges, _FAR]) if wide else edges)[:, None]
        if frame.peaks:
            graded = np.concatenate([breaks, *(sign * 30.0 * 8.0 ** np.arange(6) for sign in (-1, 1))])[
                :, None
            ]
            others = [self._u(centre + spread * graded) for centre, spread in frame.peaks]
            edges = np.sort(np.concatenate([edges + 0 * table[_FIRST], *others]), axis=0)
        return np.minimum(np.maximum(edges, table[_FIRST]), table[_LAST])  # type: ignore[no-any-return]

    def _u(self, z: Floats) -> Array:
        return np.arcsinh((z - self.table[_CENTRE]) / self.table[_SCALED])  # type: ignore[no-any-return]

    def _between(self, edges: Array) -> Self:
        """Each panel replaced by those between its column of increasing `edges`; open ends stay outermost."""
        column, step = np.nonzero((edges[1:] > edges[:-1]).T)
        table = self.table[:, column]
        table[_A], table[_B] = edges[step, column], edges[step + 1, column]
        inner = column[1:] == column[:-1]
        table[_OPEN_A, 1:][inner] = table[_OPEN_B, :-1][inner] = 0
        return self._with(table)

    def _with(self, table: Array) -> Self:
        return type(self)(self.chart, self.rule, table)

    def __len__(self) -> int:
        return self.table.shape[1]  # type: ignore[no-any-return]

    def __getitem__(self, chosen: Array) -> Self:
        return self._with(self.table[:, chosen])

    def __add__(self, other: Self) -> Self:
        return self._with(np.concatenate([self.table, other.table], axis=1))

    def adopted(self, parents: Array) -> Self:
        table = self.table.copy()
        table[_PARENT] = parents
        return self._with(table)

    @cached_property
    def parent(self) -> Array:
        """The node of the next axis out that each panel hangs from."""
        return self.table[_PARENT].astype(np.intp)  # type: ignore[no-any-return]

    @cached_property
    def root(self) -> Array:
        return self.table[_ROOT].astype(np.intp)  # type: ignore[no-any-return]

    @property
    def outer(self) -> Array:
        """The coordinates along the axes further out."""
        return self.table[_OUTER:]

    @cached_property
    def u(self) -> Array:
        a, b = self.table[_A : _B + 1, :, None]
        return (a + b) / 2 + (b - a) / 2 * self.rule.nodes  # type: ignore[no-any-return]

    @cached_property
    def x(self) -> Array:
        """The nodes, a row for each panel."""
        low, high, centre, scale = self.table[_LOW : _SCALED + 1, :, None]
        return self.chart.place(centre + scale * np.sinh(self.u), low, high)  # type: ignore[no-any-return]

    @cached_property
    def log_weight(self) -> Array:
        """The nodes' weights, those of their outer points included."""
        low, high, _, scale, _, _, a, b, _, _, outer = self.table[_LOW:_OUTER, :, None]
        width = self.chart.slope(self.x, low, high) * np.cosh(self.u) * (scale * (b - a) / 2)
        return np.log(width * self.rule.weights) + outer  # type: ignore[no-any-return]

    def locate(self, x: Array) -> tuple[Array, Array]:
        """For one row's panels in order: the panel that holds each x, and its place there from -1 to 1."""
        low, high, centre, scale = self.table[_LOW : _SCALED + 1, 0]
        u = np.arcsinh((self.chart.unconstrained(np.clip(x, low, high), low, high) - centre) / scale)
        panel = np.maximum(np.searchsorted(self.table[_A], u) - 1, 0)
        a, b = self.table[_A : _B + 1, panel]
        return panel, (2 * u - a - b) / (b - a)

    def place(self, panel: Array, t: Array) -> Array:
        low, high, centre, scale, _, _, a, b = self.table[_LOW:_OPEN_A, panel]
        return self.chart.place(centre + scale * np.sinh((a + b + (b - a) * t) / 2), low, high)  # type: ignore[no-any-return]

    def stretch(self, panel: Array, t: Array) -> Array:
        """dx/dt."""
        low, high, _, scale, _, _, a, b = self.table[_LOW:_OPEN_A, panel]
        slope = self.chart.slope(self.place(panel, t), low, high)
        return slope * scale * np.cosh((a + b + (b - a) * t) / 2) * (b - a) / 2  # type: ignore[no-any-return]

    def errors(self, terms: Array) -> Array:
        """From the terms of each panel's sum: how fast its highest coefficients fall (Berntsen and Espelid)."""
        squares = np.square(terms @ self.rule.nulls)
        pairs = np.sqrt(squares[..., ::2] + squares[..., 1::2])
        first, second, third = pairs[..., 0], pairs[..., 1], pairs[..., 2]
        fall = 2 * np.fmax(second / first, third / second)
        return np.where(fall < 1, third * fall**3, pairs.max(axis=-1))

    @cached_property
    def grain(self) -> Array:
        """The rounding of the nodes, as a share of the panel."""
        low, high, centre = self.table[_LOW : _CENTRE + 1]
        first, last = self.x[:, 0], self.x[:, -1]
        size = np.abs(first) + np.abs(centre) * self.chart.slope(first, low, high)
        return EPSILON * size / (last - first)  # type: ignore[no-any-return]

    def split(self, ways: int, terms: Array) -> Self:
        """Into equal parts; but where the integrand steepens into an end, as at a singularity, ever finer there."""
        slopes = np.abs(np.diff(terms / self.rule.weights)) / np.diff(self.rule.nodes)
        steepest, left, right = slopes[..., 2:-2].max(axis=-1), slopes[..., 0], slopes[..., -1]
        even, graded = np.linspace(0, 1, ways + 2), np.append(0, 8.0 ** np.arange(-ways, 1))
        even[:-1] *= (ways + 1) / ways
        shares = np.where((left > 3.5 * steepest).any(axis=0), graded[:, None], even[:, None])
        shares = np.where(
            (right > np.maximum(3.5 * steepest, left)).any(axis=0), 1 - graded[::-1, None], shares
        )
        a, b = self.table[_A], self.table[_B]
        return self._between(np.where(shares > 1 - 1e-9, b, a + (b - a) * shares))

    def cut(self, points: Array) -> tuple[Array, Self]:
        """Which panels hold one of their column of `points`, and the pieces that those fall into."""
        low, high, a, b = self.table[[_LOW, _HIGH, _A, _B]]
        u, margin = self._u(self.chart.unconstrained(points, low, high)), 1e-13 * (b - a)
        inside = (u > a + margin) & (u < b - margin) & (self.grain < 1e-3)
        held = inside.any(axis=0)
        edges = np.sort(np.concatenate([[a, b], np.where(inside, u, b)])[:, held], axis=0)
        return held, self[held]._between(edges)

    def out_of_reach(self, points: Array) -> bool:
        """Whether one of `points` is within the range, but further out than any panel goes."""
        u = self._u(self.chart.unconstrained(points, self.table[_LOW], self.table[_HIGH]))
        return bool((np.isfinite(u) & ((u < self.table[_FIRST]) | (u > self.table[_LAST]))).any())

    def extended(self, sides: Array) -> Self:
        """Panels that go on beyond these ones' open ends, on `sides`."""
        table, right = self.table.copy(), sides > 0
        near = np.where(right, table[_B], table[_A])
        far = np.clip(near + sides * np.maximum(0.7 * np.abs(near), 0.7), table[_FIRST], table[_LAST])
        table[_A], table[_B] = np.minimum(near, far), np.maximum(near, far)
        table[_OPEN_A], table[_OPEN_B] = ~right, right
        return self._with(table)

    def closed(self, panels: Array, sides: Array) -> Self:
        table = self.table.copy()
        table[_OPEN_A + (sides > 0), panels] = 0
        return self._with(table)

    @cached_property
    def _open(self) -> tuple[Array, Array, Array, Array]:
        """The open ends' panels and sides, three nodes of each from the outermost in, and which are final."""
        right, panels = np.nonzero(self.table[_OPEN_A : _OPEN_B + 1])
        nodes = np.where(right[:, None], len(self.rule.nodes) - 1 - np.array([0, 2, 4]), np.array([0, 2, 4]))
        final = self.table[_A + right, panels] == self.table[_FIRST + right, panels]
        return panels, 2 * right - 1, nodes, final

    @cached_property
    def _tail_geometry(self) -> tuple[Array, Array]:
        """The log distance w of the nodes of `_open`, in which a power law is a straight line; and dw for each."""
        panels, sides, nodes, _ = self._open
        low, high, _, scale, _, _, a, b = self.table[_LOW:_OPEN_A, panels, None]
        w, step = self.u[panels[:, None], nodes], self.rule.weights[nodes] * (b - a) / 2
        if self.chart.below or self.chart.above:
            step = step * scale * np.cosh(w)
            w = self.chart.unconstrained(self.x[panels[:, None], nodes], low, high)
        return w * sides[:, None], step

    def tails(self, terms: Array) -> Tails:
        """Continues the integrand beyond each open end as a power law."""
        panels, sides, nodes, final = self._open
        w, step = self._tail_geometry
        heights = terms[:, panels[:, None], nodes] / step
        logs, end = np.log(np.abs(heights)), heights[..., 0]
        rates = (logs[..., 1:] - logs[..., :-1]) / (w[:, :-1] - w[:, 1:])
        falling = rates[..., 0] > _LEVEL
        nudge = step[:, 0] * (_NUDGE / self.rule.weights[0])
        remainder = np.where(falling, end * np.exp(-rates[..., 0] * nudge) / rates[..., 0], 0.0)
        doubt = np.fmin(100 * np.abs(1 - rates[..., 1] / rates[..., 0]) + 1e-12 / rates[..., 0], 3.0)
        error = np.where(falling, np.abs(remainder) * np.where(final, doubt, 3.0), 1e3 * np.abs(end))
        endless = final & (end != 0) & ~(rates > _LEVEL).any(axis=-1)
        return Tails(panels, sides, remainder, error, final, np.sign(end) * endless)


class Counts(Panels):
    """Panels of whole numbers, from A to B - 1. One with more than its rule has nodes is only a rough guide."""

    def _not_empty(self) -> Array:
        return self.table[_LOW] <= self.table[_HIGH]  # type: ignore[no-any-return]

    def _first_edges(self, frame: Frame, breaks: Array, wide: bool) -> Array:
        table = self.table
        table[_FIRST], table[_LAST] = (
            np.maximum(table[_LOW], -(2.0**52)),
            np.minimum(table[_HIGH] + 1, 2.0**52),
        )
        centre = np.clip(table[_CENTRE], table[_FIRST], table[_LAST] - 1)
        edges = np.rint(centre + np.maximum(table[_SCALED] / _SCALE, 1.0) * breaks[:, None])
        return np.clip(edges, table[_FIRST], table[_LAST])  # type: ignore[no-any-return]

    @cached_property
    def _step(self) -> Array:
        count = self.table[_B] - self.table[_A]
        return np.maximum((count - 1) / (len(self.rule.nodes) - 1), 1.0)[:, None]  # type: ignore[no-any-return]

    @cached_property
    def u(self) -> Array:
        return np.rint(self.table[_A, :, None] + self._step * np.arange(len(self.rule.nodes)))  # type: ignore[no-any-return]

    @cached_property
    def x(self) -> Array:
        return np.minimum(self.u, self.table[_B, :, None] - 1)  # type: ignore[no-any-return]

    @cached_property
    def log_weight(self) -> Array:
        return np.log(self._step * (self.u == self.x)) + self.table[_WEIGHT, :, None]  # type: ignore[no-any-return]

    def errors(self, terms: Array) -> Array:
        return np.abs(terms).sum(axis=-1) * (self._step[:, 0] > 1)  # type: ignore[no-any-return]

    @cached_property
    def grain(self) -> Array:
        return np.zeros(len(self))

    def split(self, ways: int, terms: Array) -> Self:
        a, b = self.table[_A], self.table[_B]
        return self._between(np.rint(a + (b - a) * np.linspace(0, 1, 5)[:, None]))

    def cut(self, points: Array) -> tuple[Array, Self]:
        a, b = self.table[_A], self.table[_B]
        points = np.floor(np.concatenate([points, points + 1]))
        inside = (points > a) & (points < b) & (self._step[:, 0] > 1)
        held = inside.any(axis=0)
        edges = np.sort(np.concatenate([[a, b], np.where(inside, points, b)])[:, held], axis=0)
        return held, self[held]._between(edges)

    def out_of_reach(self, points: Array) -> bool:
        return False

    def tails(self, terms: Array) -> Tails:
        """Bounds what lies beyond as if it fell like an inverse square."""
        panels, sides, _, final = self._open
        last = np.minimum(self.table[_B] - self.table[_A], len(self.rule.nodes)).astype(np.intp) - 1
        nodes = np.where(sides > 0, last[panels], 0)
        distance = np.abs(self.x[panels, nodes] - self.table[_CENTRE, panels]) + 1
        size = np.abs(terms[:, panels, nodes]) / self._step[panels, 0] * distance
        ended = final & (np.abs(self.x[panels, nodes]) < 2.0**51)
        return Tails(panels, sides, 0 * size, np.where(ended, 0.0, size), final, 0 * size)
