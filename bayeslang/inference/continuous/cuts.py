"""Where an integrand jumps or bends along each axis, so that no panel straddles such a place."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.algebra import derivative
from bayeslang.model.expression import Expr, Point, Term, Variable, size_of, variables_of
from bayeslang.model.solving import Breaks, breaks
from bayeslang.model.vectors import elements
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.roots import find_root

_MOST_ELEMENTS = 100
"""A vector with more breaks than this is left to refinement: each matters little."""


class Cuts:
    """The breaks of `sources` along each of `axes`. They may mention `known` variables too."""

    def __init__(
        self,
        sources: Sequence[Term],
        axes: Sequence[Variable],
        ranges: Mapping[Variable, tuple[Term, Term]],
        known: Sequence[Variable] = (),
        poles: bool = True,
    ) -> None:
        self.axes, self.breaks = axes, list[Breaks]()
        sources = [source for source in sources if isinstance(source, Expr)]
        for depth in reversed(range(len(axes))):
            usable = {*known, *axes[: depth + 1]}
            found = [breaks(source, axes[depth], poles=poles) for source in sources]
            points = _usable([point for b in found for point in b.points], usable)
            points = [point for point in points if not _is_outside(point, *ranges[axes[depth]])]
            zeros = _usable([zero for b in found for zero in b.unsolved], usable)
            self.breaks.insert(0, Breaks(points, [g for z in zeros for g in elements(z) or [z]]))
            # Where a break leaves this axis's range, the integral over this axis bends.
            ends = [end for end in ranges[axes[depth]] if isinstance(end, Expr) or abs(end) < np.inf]
            crossings = (ops.less(point, end) for point in points for end in ends) if depth else ()
            sources += [crossing for crossing in crossings if isinstance(crossing, Expr)]

    def __bool__(self) -> bool:
        return any(points or zeros for points, zeros in self.breaks)

    def at(self, depth: int, outer: Mapping[Variable, Array], nodes: Array) -> Array | None:
        """A column of places for each panel. `outer` has a column a panel, or a row a target."""
        points, zeros = self.breaks[depth]
        if not points and not zeros:
            return None
        point = Point(outer, 2)
        rows = [np.asarray(to_float(point.value(place))) + np.zeros((1, len(nodes))) for place in points]
        for target in range(max(map(len, outer.values()), default=1) if zeros else 0):
            values = {v: np.broadcast_to(x[target % len(x)], len(nodes)) for v, x in outer.items()}
            rows += [_zeros(zero, self.axes[depth], values, nodes) for zero in zeros]
        return np.concatenate([row.reshape(-1, len(nodes)) for row in rows])


def _is_outside(point: Term, low: Term, high: Term) -> bool:
    constant = not any(isinstance(term, Expr | np.ndarray) for term in (point, low, high))
    return constant and not low < point < high


def _usable(terms: list[Term], usable: set[Variable]) -> list[Term]:
    return [t for t in terms if variables_of([t]) <= usable and (size_of(t) or 1) <= _MOST_ELEMENTS]


def _zeros(term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array) -> Array:
    """The zeros within each panel. Its turning points are tried too, so that a narrow dip is not missed."""
    values = _values(term, variable, outer, nodes)
    rises = np.diff(values)
    if (rises.min(axis=1) * rises.max(axis=1) < 0).any():
        slope = derivative(term, variable)
        turns = _crossings(slope, variable, outer, nodes, _values(slope, variable, outer, nodes))
        nodes = np.sort(np.concatenate([nodes, np.where(np.isnan(turns), nodes[:, 0], turns).T], axis=1))
        values = _values(term, variable, outer, nodes)
    return _crossings(term, variable, outer, nodes, values)


def _values(term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array) -> Array:
    point = Point({v: column[:, None] for v, column in outer.items()} | {variable: nodes}, 2)
    return np.broadcast_to(to_float(point.value(term)), nodes.shape)


def _crossings(
    term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array, values: Array
) -> Array:
    signs = np.sign(values)
    changes = np.abs(np.diff(signs)) > 0
    panel, step = np.nonzero(changes)
    rank = np.cumsum(changes, axis=1)[panel, step] - 1
    found = np.full((rank.max(initial=-1) + 1, len(nodes)), np.nan)
    if len(panel):
        low, high, before = nodes[panel, step], nodes[panel, step + 1], signs[panel, step]
        rising = np.sign(signs[panel, step + 1] - before)
        around = {v: column[panel] for v, column in outer.items()}
        share = np.nan_to_num(values[panel, step] / (values[panel, step] - values[panel, step + 1]), nan=0.5)

        def excess(x: Array) -> Array:
            return rising * _values(term, variable, around, x[:, None])[:, 0]  # type: ignore[no-any-return]

        root = find_root(excess, low + share * (high - low), high - low, low, high, 1e-12 * (high - low))
        found[rank, panel] = root.value
    return found
