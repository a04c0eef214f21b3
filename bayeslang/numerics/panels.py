"""Panels: the pieces into which one axis of an integral is cut, for many outer points at once.

Along an axis z = centre + scale × sinh(u), which is linear near the peak and reaches far tails in a few
steps. Each panel is an interval of u with a quadrature rule on it.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.divergence import stays_level
from bayeslang.numerics.rules import NUDGE, Rule
from bayeslang.numerics.transforms import Transform

SCALE = 4.0  # in spreads
_FAR = np.array([2.7, 4.6, 9.0, 18.0, 40.0, 90.0, np.inf])
_LEVEL = 1e-6
"""A tail that falls more slowly than this power does not converge."""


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


# The rows of a table of panels. A panel runs from A to B in u, within FIRST to LAST; it is open on a side
# where it is the outermost so far. WEIGHT is the log weight of its outer point, and OUTER its coordinates.
PARENT, ROOT, LOW, HIGH, CENTRE, SCALED, FIRST, LAST, A, B, OPEN_A, OPEN_B, WEIGHT, OUTER = range(14)


def error_from_coefficients(highest: Array) -> Array:
    """A panel's error, from how fast its six highest coefficients fall (Berntsen and Espelid)."""
    squares = np.square(highest)
    first, second, third = (np.sqrt(squares[..., k] + squares[..., k + 1]) for k in (0, 2, 4))
    fall = 2 * np.fmax(second / first, third / second)
    return np.where(fall < 1, third * fall * fall * fall, np.maximum(np.maximum(first, second), third))


class Panels:
    """One column of `table` a panel, so that choosing and joining panels are single operations."""

    def __init__(self, transform: Transform, rule: Rule, table: Array) -> None:
        self.transform, self.rule, self.table = transform, rule, table

    @classmethod
    def lay(
        cls, transform: Transform, rule: Rule, frame: Frame, seeds: Array, breaks: Array, wide: bool
    ) -> Self:
        """Panels at `breaks` spreads from the centre. A seed is a parent, root, weight and place."""
        table = np.ones((OUTER + len(seeds) - 3, seeds.shape[1]))
        table[PARENT : ROOT + 1], table[WEIGHT:] = seeds[:2], seeds[2:]
        table[LOW], table[HIGH], table[CENTRE], table[SCALED] = *frame[:3], SCALE * frame.spread
        rows = cls(transform, rule, table)
        edges = rows._first_edges(frame, breaks, wide)
        return rows._between(np.where(rows._not_empty(), edges, np.nan))

    def _not_empty(self) -> Array:
        return self.table[LOW] < self.table[HIGH]

    def _first_edges(self, frame: Frame, breaks: Array, wide: bool) -> Array:
        table = self.table
        first, last = self.transform.limits(table[LOW], table[HIGH], table[CENTRE], table[SCALED])
        table[CENTRE] = np.minimum(np.maximum(table[CENTRE], first), last)
        table[FIRST], table[LAST] = self._u(first), self._u(last)
        edges = np.arcsinh(breaks / SCALE)
        far = _FAR if len(breaks) > 4 else _FAR[[1, 3, -1]]  # Three axes afford fewer.
        edges = (np.concatenate([-far[::-1], edges, far]) if wide else edges)[:, None]
        if frame.peaks:
            # Refinement adds the rest where a mode needs it.
            few = breaks[::2] if len(breaks) > 4 else breaks
            others = [self._u(centre + spread * few[:, None]) for centre, spread in frame.peaks]
            edges = np.sort(np.concatenate([edges + 0 * table[FIRST], *others]), axis=0)
        return np.minimum(np.maximum(edges, table[FIRST]), table[LAST])

    def _u(self, z: Floats) -> Array:
        return np.arcsinh((z - self.table[CENTRE]) / self.table[SCALED])

    def _between(self, edges: Array) -> Self:
        """Each panel replaced by those between its column of increasing `edges`; open ends stay outermost."""
        column, step = np.nonzero((edges[1:] > edges[:-1]).T)
        table = self.table[:, column]
        table[A], table[B] = edges[step, column], edges[step + 1, column]
        inner = column[1:] == column[:-1]
        table[OPEN_A, 1:][inner] = table[OPEN_B, :-1][inner] = 0
        return self._with(table)

    def _with(self, table: Array) -> Self:
        return type(self)(self.transform, self.rule, table)

    def __len__(self) -> int:
        return self.table.shape[1]

    def __getitem__(self, chosen: Array | slice) -> Self:
        return self._with(self.table[:, chosen])

    def __add__(self, other: Self) -> Self:
        return self._with(np.concatenate([self.table, other.table], axis=1))

    def with_parents(self, parents: Array) -> Self:
        table = self.table.copy()
        table[PARENT] = parents
        return self._with(table)

    @cached_property
    def parent(self) -> Array:
        """The node of the next axis out that each panel hangs from."""
        return self.table[PARENT].astype(np.intp)

    @cached_property
    def root(self) -> Array:
        return self.table[ROOT].astype(np.intp)

    @property
    def outer(self) -> Array:
        """The coordinates along the axes further out."""
        return self.table[OUTER:]

    def coordinates(self) -> Array:
        """A row for each axis down to this one, and a column for each node."""
        x = self.x.reshape(1, -1)
        return np.concatenate([self.outer.repeat(self.x.shape[1], axis=1), x]) if len(self.outer) else x

    @cached_property
    def u(self) -> Array:
        a, b = self.table[A : B + 1, :, None]
        return (a + b) / 2 + (b - a) / 2 * self.rule.nodes

    @cached_property
    def x(self) -> Array:
        """The nodes, a row for each panel."""
        low, high, centre, scale = self.table[LOW : SCALED + 1, :, None]
        return self.transform.constrain(centre + scale * np.sinh(self.u), low, high)

    @cached_property
    def log_weight(self) -> Array:
        """The nodes' weights, those of their outer points included."""
        low, high, _, scale, _, _, a, b, _, _, outer = self.table[LOW:OUTER, :, None]
        width = self.transform.derivative(self.x, low, high) * np.cosh(self.u) * (scale * (b - a) / 2)
        return np.log(width * self.rule.weights) + outer

    def locate(self, x: Array) -> tuple[Array, Array]:
        """For one row's panels in order: the panel that holds each x, and its place there from -1 to 1."""
        low, high, centre, scale = self.table[LOW : SCALED + 1, 0]
        u = np.arcsinh((self.transform.unconstrained(np.clip(x, low, high), low, high) - centre) / scale)
        panel = np.maximum(np.searchsorted(self.table[A], u) - 1, 0)
        a, b = self.table[A : B + 1, panel]
        return panel, (2 * u - a - b) / (b - a)

    def place(self, panel: Array, t: Array) -> Array:
        low, high, centre, scale, _, _, a, b = self.table[LOW:OPEN_A, panel]
        return self.transform.constrain(centre + scale * np.sinh((a + b + (b - a) * t) / 2), low, high)

    def derivative(self, panel: Array, t: Array) -> Array:
        """dx/dt."""
        low, high, _, scale, _, _, a, b = self.table[LOW:OPEN_A, panel]
        slope = self.transform.derivative(self.place(panel, t), low, high)
        return slope * scale * np.cosh((a + b + (b - a) * t) / 2) * (b - a) / 2

    def errors(self, terms: Array) -> Array:
        return error_from_coefficients(terms @ self.rule.nulls)

    @cached_property
    def resolution(self) -> Array:
        """The rounding of the nodes, as a share of the panel."""
        low, high, centre = self.table[LOW : CENTRE + 1]
        first, last = self.x[:, 0], self.x[:, -1]
        size = np.abs(first) + np.abs(centre) * self.transform.derivative(first, low, high)
        return EPSILON * size / (last - first)

    def divided(self, ways: int) -> Self:
        return self._between(np.linspace(self.table[A], self.table[B], ways + 1))

    def split(self, ways: int, terms: Array) -> Self:
        """Into equal parts, or ever finer ones towards an end into which the integrand steepens."""
        slopes = np.abs(np.diff(terms / self.rule.weights)) / np.diff(self.rule.nodes)
        steepest, left, right = slopes[..., 2:-2].max(axis=-1), slopes[..., 0], slopes[..., -1]
        even, graded = np.linspace(0, 1, ways + 2), np.append(0, 8.0 ** np.arange(-ways, 1))
        even[:-1] *= (ways + 1) / ways
        shares = np.where((left > 3.5 * steepest).any(axis=0), graded[:, None], even[:, None])
        shares = np.where(
            (right > np.maximum(3.5 * steepest, left)).any(axis=0), 1 - graded[::-1, None], shares
        )
        a, b = self.table[A], self.table[B]
        return self._between(np.where(shares > 1 - 1e-9, b, a + (b - a) * shares))

    @property
    def can_be_cut(self) -> bool:
        return len(self) > 0

    def cut(self, points: Array) -> tuple[Array, Self]:
        """Which panels hold one of their column of `points`, and the pieces that those fall into."""
        low, high, a, b = self.table[[LOW, HIGH, A, B]]
        u, margin = self._u(self.transform.unconstrained(points, low, high)), 1e-13 * (b - a)
        return self._cut_at(u, (u > a + margin) & (u < b - margin) & (self.resolution < 1e-3))

    def _cut_at(self, u: Array, inside: Array) -> tuple[Array, Self]:
        (a, b), held = self.table[A : B + 1], np.asarray(inside.any(axis=0))
        edges = np.sort(np.concatenate([[a, b], np.where(inside, u, b)])[:, held], axis=0)
        return held, self[held]._between(edges)

    def out_of_reach(self, points: Array) -> bool:
        """Whether one of `points` is within the range, but further out than any panel goes."""
        u = self._u(self.transform.unconstrained(points, self.table[LOW], self.table[HIGH]))
        return bool((np.isfinite(u) & ((u < self.table[FIRST]) | (u > self.table[LAST]))).any())

    def extended(self, sides: Array) -> Self:
        """Panels that go on beyond these ones' open ends, on `sides`."""
        table, right = self.table.copy(), sides > 0
        near = np.where(right, table[B], table[A])
        far = np.clip(near + sides * np.maximum(0.7 * np.abs(near), 0.7), table[FIRST], table[LAST])
        table[A], table[B] = np.minimum(near, far), np.maximum(near, far)
        table[OPEN_A], table[OPEN_B] = ~right, right
        return self._with(table)

    def closed(self, panels: Array, sides: Array) -> Self:
        table = self.table.copy()
        table[OPEN_A + (sides > 0), panels] = 0
        return self._with(table)

    @cached_property
    def _open(self) -> tuple[Array, Array, Array, Array]:
        """The open ends' panels and sides, three nodes of each from the outermost in, and which are final."""
        right, panels = np.nonzero(self.table[OPEN_A : OPEN_B + 1])
        nodes = np.where(right[:, None], len(self.rule.nodes) - 1 - np.array([0, 2, 4]), np.array([0, 2, 4]))
        final = self.table[A + right, panels] == self.table[FIRST + right, panels]
        return panels, 2 * right - 1, nodes, final

    @cached_property
    def _tail_geometry(self) -> tuple[Array, Array]:
        """The log distance w of the nodes of `_open`, in which a power law is straight; and their dw."""
        panels, sides, nodes, _ = self._open
        low, high, _, scale, _, _, a, b = self.table[LOW:OPEN_A, panels, None]
        w, step = self.u[panels[:, None], nodes], self.rule.weights[nodes] * (b - a) / 2
        if self.transform.below or self.transform.above:
            step = step * scale * np.cosh(w)
            w = self.transform.unconstrained(self.x[panels[:, None], nodes], low, high)
        return w * sides[:, None], step

    def tails(self, terms: Array, negligible: float) -> Tails:
        """Continues the integrand beyond each open end as a power law, unless all are `negligible`."""
        panels, sides, nodes, final = self._open
        generous = 1e5 * np.abs(terms[:, panels, nodes[:, 0]])
        if not final.any() and generous.max(initial=0.0) < negligible:
            return Tails(panels, sides, 0 * generous, generous, final, np.zeros(1))
        w, step = self._tail_geometry
        heights = terms[:, panels[:, None], nodes] / step
        logs, end = np.log(np.abs(heights)), heights[..., 0]
        rates = (logs[..., 1:] - logs[..., :-1]) / (w[:, :-1] - w[:, 1:])
        falling = rates[..., 0] > _LEVEL
        nudge = step[:, 0] * (NUDGE / self.rule.weights[0])
        remainder = np.where(falling, end * np.exp(-rates[..., 0] * nudge) / rates[..., 0], 0.0)
        uncertainty = np.fmin(100 * np.abs(1 - rates[..., 1] / rates[..., 0]) + 1e-12 / rates[..., 0], 3.0)
        error = np.where(falling, np.abs(remainder) * np.where(final, uncertainty, 3.0), 1e3 * np.abs(end))
        if falling.all():
            return Tails(panels, sides, remainder, error, final, np.zeros(end.shape))
        has_jumped = (rates[..., 0] == -np.inf) & (np.abs(end) > 1e-9)
        gaps = w[:, -2::-1] - w[:, :0:-1]
        are_apart = (gaps > 0).all(axis=1)  # Nodes that round to one float show nothing.
        level = (stays_level(logs[..., ::-1], _LEVEL * gaps) | has_jumped) & are_apart
        endless = final & (end != 0) & level
        # A function that grows as slowly as a logarithm may yet give way to a density that falls.
        endless[1:] &= ~(falling[0] & (rates[0, :, 0] - rates[1:, :, 0] < 0.02))
        return Tails(panels, sides, remainder, error, final, np.sign(end) * endless)
