"""Where an integrand jumps or bends along each axis, so that no panel straddles such a place."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations, product

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import applications, derivative, same, structure
from bayeslang.model.breakpoints import Breakpoints, breakpoints, meetings, repeats_jumps
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, is_count, size_of, variables_of
from bayeslang.model.residuals import of_term, phases
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.roots import find_root

_MOST_ELEMENTS = 100
"""A vector with more breaks than this is left to refinement: each matters little."""
_MOST_MEETING = 24
_MOST_TRIALS = 400_000
_MOST_WAYS = 200
_BREAKING = frozenset({"jumps", "kinks", "repeated_jumps", "period"})


def is_smooth(*terms: Term) -> bool:
    """Whether they have no jumps, kinks or waves, which a grid that does not seek them may step over."""
    return not any(map(_breaks, applications(*terms)))


def _breaks(term: Apply) -> bool:
    rules = term.operator.rules
    if _BREAKING.isdisjoint(rules):
        return False
    # Any two of a list's elements meet in its extreme, and to list the pairs takes quadratic time.
    is_long = "kinks" in rules and (size_of(term.arguments[0]) or 0) > 1
    return is_long or "period" in rules or bool(meetings(term, True))


def _is_costly(term: Term) -> bool:
    """An inner question has no answers between counts. A sum over those finds its jumps by itself."""
    return any("is_costly" in part.operator.rules for part in applications(term))


def is_plain(term: Term) -> bool:
    """Whether it is smooth, and has no bell that may be narrow either."""
    return is_smooth(term) and not of_term(term)


class AxisBreakpoints:
    """The breaks of `sources` along each of `axes`. They may mention `known` variables too.

    `beside` has breaks that are made anyway on the first of these axes, and which these may meet.
    """

    def __init__(
        self,
        sources: Sequence[Term],
        axes: Sequence[Variable],
        ranges: Mapping[Variable, tuple[Term, Term]],
        known: Sequence[Variable] = (),
        poles: bool = True,
        beside: "AxisBreakpoints | None" = None,
    ) -> None:
        self.axes, self.breaks = axes, list[Breakpoints]()
        sources = [source for source in sources if isinstance(source, Expr)]
        folds: list[Term] = []
        for depth in reversed(range(len(axes))):
            usable = {*known, *axes[: depth + 1]}
            found = [breakpoints(source, axes[depth], poles=poles) for source in sources]
            bends = [breakpoints(fold, axes[depth]) for fold in folds]
            # Where many have no formula, most are differences of equal places, whose zeros are only rounding.
            few = sum(len(bend.unsolved) for bend in bends) <= 2
            found += [bend if few else Breakpoints(bend.points, []) for bend in bends]
            ends = ranges[axes[depth]]
            inside = [x for b in found for x in b.points if not any(same(x, end) for end in ends)]
            points = _usable(inside, usable)
            zeros = _usable([zero for b in found for zero in b.unsolved], usable)
            if is_count(axes[depth]):
                zeros = [zero for zero in zeros if not _is_costly(zero)]
            self.breaks.insert(0, Breakpoints(points, [g for z in zeros for g in vectors.rows(z)]))
            if depth and points:
                others = beside.breaks[depth].points if beside and depth < len(beside.breaks) else []
                folds += _folds(points, others, ends, frozenset(axes))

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


def _folds(
    points: list[Term], others: list[Term], ends: tuple[Term, Term], axes: frozenset[Variable]
) -> list[Term]:
    """The integral over an axis bends where a break turns, or meets an end or another break."""
    pairs = [(point, end) for point in points for end in ends if not ops.is_infinite(end)]
    if sum(size_of(point) or 1 for point in (*points, *others)) <= _MOST_MEETING:
        meeting = (*combinations(points, 2), *product(points, others))
        pairs += [(a, b) for a, b in meeting if size_of(a) is None or size_of(b) is None]
    terms = (*points, *(ops.less(a, b) for a, b in pairs if not axes.isdisjoint(variables_of([a, b]))))
    return [term for term in terms if isinstance(term, Expr)]


def _usable(terms: list[Term], usable: set[Variable]) -> list[Term]:
    distinct = {structure(term): term for term in terms}.values()
    return [t for t in distinct if variables_of([t]) <= usable and (size_of(t) or 1) <= _MOST_ELEMENTS]


def _finer(term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array) -> Array:
    """More nodes, where a term repeats itself faster than the panels' own can follow."""
    steps = (np.abs(np.diff(_values(phase, variable, outer, nodes))).max(axis=1) for phase in phases(term))
    needed = 6 * reduce(np.fmax, steps, np.zeros(1))
    ways = math.ceil(needed[needed < min(_MOST_TRIALS / nodes.size, _MOST_WAYS)].max(initial=1))
    if ways <= 1:
        return nodes
    between = nodes[:, :-1, None] + np.diff(nodes)[..., None] * (np.arange(ways) / ways)
    finer = np.column_stack([between.reshape(len(nodes), -1), nodes[:, -1]])
    return np.where(needed[:, None] <= ways, finer, nodes[:, :1])


def _beside_jumps(term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array) -> Array:
    """With nodes on both sides of each endless jump, since a zero may lie just past one."""
    if not repeats_jumps(term):
        return nodes
    waves = [
        wave for wave in breakpoints(term, variable).unsolved if wave is not term and size_of(wave) is None
    ]
    jumps = np.concatenate([nodes[None, :, 0], *(_zeros(wave, variable, outer, nodes) for wave in waves)]).T
    sides = (jumps + side * 1e-13 * (np.abs(jumps) + np.ptp(nodes, axis=1)[:, None]) for side in (-1, 1))
    return np.sort(np.fmin(np.hstack([nodes, *sides]), nodes[:, -1:]))


def _zeros(term: Term, variable: Variable, outer: Mapping[Variable, Array], nodes: Array) -> Array:
    """The zeros within each panel. Its turning points are tried too, so that a narrow dip is not missed."""
    nodes = _beside_jumps(term, variable, outer, _finer(term, variable, outer, nodes))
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

        def excess(x: Floats) -> Array:
            return rising * _values(term, variable, around, np.asarray(x)[:, None])[:, 0]  # type: ignore[no-any-return]

        root = find_root(excess, low + share * (high - low), high - low, low, high, 1e-12 * (high - low))
        found[rank, panel] = root.value
    return found
