"""Adaptive quadrature over nested axes, in logarithms.

A grid is a tree: each node of an axis carries its own panels along the next. Every round refines, on
any axis, the panels that hold most of the error of the whole integral. The density at the leaves is
kept, so a second integrand costs only its own values and the refinement that it needs.
"""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from bayeslang.errors import AccuracyError, BayesError
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, to_float
from bayeslang.numerics.charts import Chart
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.panels import Counts, Frame, Panels, Tails, lobatto
from bayeslang.numerics.profile import Outermost, interpolation_errors
from bayeslang.numerics.weight import Weight

_MOST_ROUNDS = 150
_MOST_LEAVES = 3_000_000


class Effort(NamedTuple):
    order: int
    breaks: Array
    tolerance: float


EFFORTS = {
    1: Effort(21, np.array([-9.0, -3.5, 0.0, 3.5, 9.0]), 1e-11),
    2: Effort(19, np.array([-9.0, -2.8, 2.8, 9.0]), 1e-8),
    3: Effort(13, np.array([-6.5, -2.0, 2.0, 6.5]), 1e-5),
}
"""By the number of axes."""


class Axis(NamedTuple):
    chart: Chart
    frame: Callable[[Array], Frame]
    """Given the outer coordinates, a row each; the roots' come first."""
    whole: bool = False


class Integrand(NamedTuple):
    """Functions to integrate against the density, all on the same nodes."""

    values: Callable[[Array], tuple[Floats, Floats]] | None
    """From coordinates to log magnitudes and signs, a row for each function."""
    cuts: Callable[[int, Array, Array], Array | None] | None = None
    """From an axis's number, and its panels' outer coordinates and nodes, to where they jump or bend."""
    ceiling: bool = False
    """Whether they are probabilities, so that the density bounds what a tail may hide."""
    tabulate: bool = False
    """Whether the outermost axis must be fine enough to interpolate along."""


class Integral(NamedTuple):
    """`value × exp(log_scale)`, with a row for the density and then one for each function, a column a root."""

    value: Array
    error: Array
    log_scale: Array
    magnitude: Array
    """The integral of the absolute value."""
    outermost: Outermost | None = None

    def weight(self, rows: int | slice = 0) -> Weight:
        value = self.value[rows]
        error = np.where((value > 0) & (value < np.inf), self.error[rows] / value, 0.0)
        return Weight(np.log(value) + self.log_scale[rows], error, Method.QUADRATURE)


class Grid:
    """A density's nodes. `integrate` refines the grid in place; integrate on a `copy()` to keep it."""

    def __init__(
        self,
        axes: Sequence[Axis],
        log_density: Callable[[Array], Floats],
        roots: Array | None = None,
        wide: int = 0,
    ) -> None:
        """`roots` has a column of coordinates for each separate integral. The first `wide` axes start at full reach."""
        self.axes, self.log_density, self.wide = axes, log_density, wide
        self.roots = np.empty((0, 1)) if roots is None else roots
        self.effort = EFFORTS[min(max(sum(not axis.whole for axis in axes), len(axes) - 1, 1), 3)]
        self.rule = lobatto(self.effort.order)
        self.levels: list[Panels] = []
        self.density = np.empty((0, self.effort.order))
        """The log density times the weight, at the leaves that have been evaluated."""

    def copy(self) -> "Grid":
        twin = copy(self)
        twin.levels = list(self.levels)
        return twin

    def integrate(self, integrand: Integrand | None = None) -> Integral:
        """The integral is infinite where a tail does not fall. Its error says if it did not converge."""
        self._integrand, self._values, self._lost = integrand, None, False
        self._start()
        best, size_then = np.inf, 0
        for _ in range(_MOST_ROUNDS):
            check_time()
            integral, faults = self._sum()
            if not faults:
                break
            # Noise is not cured by more nodes: stop once many more have bought nothing.
            error = np.nanmax(integral.error / (integral.magnitude + 1e-300))
            if error < best / 2 or error > 1e-3:
                best, size_then = error, self.density.size
            if self.density.size > min(_MOST_LEAVES, 12 * size_then + 2000) or not self._refine(faults):
                break
        self._integrand = self._values = None
        if self._lost and (integral.value[1:] == 0).any():
            raise AccuracyError("this is too far out in a tail for numerical integration to reach")
        return integral

    def _start(self) -> None:
        if not self.levels:
            count = np.arange(self.roots.shape[1])
            self._sprout(0, np.concatenate([[count, count, 0 * count], self.roots]))
        elif self._integrand and self._integrand.cuts:
            for depth in reversed(range(len(self.levels))):
                if (pieces := self._pieces(depth, self.levels[depth])) is not None:
                    self._drop(depth, pieces[0])
                    self._append(depth, pieces[1])

    def _sprout(self, depth: int, seeds: Array) -> None:
        axis = self.axes[depth]
        kind = Counts if axis.whole else Panels
        frame = axis.frame(seeds[3:])
        self._add(depth, kind.lay(axis.chart, self.rule, frame, seeds, self.effort.breaks, depth < self.wide))

    def _add(self, depth: int, panels: Panels) -> None:
        if (pieces := self._pieces(depth, panels)) is not None:
            panels = panels[~pieces[0]] + pieces[1]
        self._append(depth, panels)

    def _pieces(self, depth: int, panels: Panels) -> tuple[Array, Panels] | None:
        cuts = self._integrand and self._integrand.cuts
        if not cuts or not len(panels) or (points := cuts(depth, panels.outer, panels.x)) is None:
            return None
        self._lost = self._lost or (depth == 0 and panels.out_of_reach(points))
        held, pieces = panels.cut(points)
        return (held, pieces) if len(pieces) else None

    def _append(self, depth: int, panels: Panels) -> None:
        if depth == len(self.levels):
            self.levels.append(panels)
        else:
            self.levels[depth] += panels
        if depth + 1 < len(self.axes):
            order = self.effort.order
            nodes = np.arange(
                order * (len(self.levels[depth]) - len(panels)), order * len(self.levels[depth])
            )
            head = [nodes, panels.root.repeat(order), panels.log_weight.ravel()]
            seeds = np.concatenate([head, _coordinates(panels)])
            self._sprout(depth + 1, seeds[:, seeds[2] > -np.inf])

    def _drop(self, depth: int, dropped: Array) -> None:
        kept = ~dropped
        self.levels[depth] = self.levels[depth][kept]
        if depth + 1 == len(self.axes):
            self.density = self.density[kept[: len(self.density)]]
            if self._values is not None:
                self._values = self._values[:, :, kept[: self._values.shape[2]]]
            return
        inner = self.levels[depth + 1]
        panel, node = np.divmod(inner.parent, self.effort.order)
        self.levels[depth + 1] = inner.adopted((np.cumsum(kept) - 1)[panel] * self.effort.order + node)
        self._drop(depth + 1, dropped[panel])

    def _evaluate(self) -> tuple[Array, Floats]:
        """The logs and signs of the terms at the leaves, evaluating those that are new."""
        leaves = self.levels[-1]

        def after(done: int) -> Panels:
            return leaves[np.arange(done, len(leaves))] if done else leaves

        new = after(len(self.density))
        if len(new):
            logs = np.broadcast_to(self.log_density(_coordinates(new)), new.x.size).reshape(new.x.shape)
            self.density = np.concatenate([self.density, logs + new.log_weight])
        if self._integrand is None or self._integrand.values is None:
            return self.density[None], 1.0
        done = 0 if self._values is None else self._values.shape[2]
        new = new if len(new) == len(leaves) - done else after(done)
        if len(new) or self._values is None:
            logs, signs = self._integrand.values(_coordinates(new))
            values = np.zeros((2, 1 + (len(logs) if np.ndim(logs) == 2 else 1), new.x.size))
            values[0, 1:], values[1, 0], values[1, 1:] = logs, 1.0, signs
            values = values.reshape((*values.shape[:2], *new.x.shape))
            self._values = values if not done else np.concatenate([self._values, values], axis=2)  # type: ignore[list-item]
        assert self._values is not None
        return self._values[0] + self.density, self._values[1]

    def _terms(self) -> tuple[Array, Array, Array]:
        """The terms at the leaves over a common scale, its log, and the sign of any term that is infinite."""
        logs, signs = self._evaluate()
        root, count = self.levels[-1].root, self.roots.shape[1]
        infinite = np.zeros((len(logs), count))
        if not (logs < np.inf).all():
            logs, infinite = self._without_overflow(logs, signs)
        scale = _by_group(np.maximum, logs.max(axis=-1, initial=-np.inf), root, count, -np.inf)
        scale[scale == -np.inf] = 0.0
        return signs * np.exp(logs - scale[:, root, None]), scale, infinite

    def _without_overflow(self, logs: Array, signs: Floats) -> tuple[Array, Array]:
        """Far out, what is undefined or infinite is an overflow, and counts for nothing. Nearer, it is real."""
        root, count = self.levels[-1].root, self.roots.shape[1]
        density = np.where(self.density < np.inf, self.density, -np.inf)
        density = (
            density - _by_group(np.maximum, density.max(axis=-1)[None], root, count, -np.inf)[0, root, None]
        )
        beside = density.copy()
        beside[:, 1:] = np.fmax(beside[:, 1:], density[:, :-1])
        beside[:, :-1] = np.fmax(beside[:, :-1], density[:, 1:])
        if (np.isnan(logs[0]) & (beside > -12)).any() or (np.isnan(logs) & (density > -30)).any():
            raise BayesError(
                "an expression is undefined for some values that the unknowns can take",
                "keep the unknowns where it is defined, with `where` in a prior or `given` in a question",
            )
        poles = np.where((logs == np.inf) & (density > -600), signs, 0.0)
        rising, sinking = (
            _by_group(np.add, (poles == s).sum(axis=-1), root, count, 0.0) > 0 for s in (1, -1)
        )
        return np.where(logs < np.inf, logs, -np.inf), np.where(rising, np.inf, 0) - np.where(
            sinking, np.inf, 0
        )

    def _sum(self) -> tuple[Integral, "list[_Faults]"]:
        terms, scale, infinite = self._terms()
        count, order = self.roots.shape[1], self.effort.order
        magnitude = _by_group(np.add, np.abs(terms).sum(axis=-1), self.levels[-1].root, count, 0.0)
        noise = 2 * EPSILON * (np.abs(scale) + 16) * magnitude
        allowed = np.maximum(self.effort.tolerance * magnitude, 4 * noise) + 1e-300
        faults: list[_Faults] = []
        inherited: Floats = 0.0
        node_errors = np.zeros((1, len(self.levels[0]), 1))
        for depth in reversed(range(len(self.levels))):
            panels = self.levels[depth]
            own, tails = panels.errors(terms), self._tails(panels, terms, scale)
            if tails.endless.any():
                infinite = infinite + self._divergence(depth, tails, allowed)
            size = np.abs(terms).sum(axis=-1)
            if not depth:
                outermost = Outermost(panels, terms[0], node_errors[0], tails)
                if self._integrand and self._integrand.tabulate:
                    plain, relative = interpolation_errors(panels, terms)
                    own = np.maximum(own, np.fmin(plain, relative * size) / 10)
            noise = noise + _by_group(np.add, np.fmin(panels.grain, 1.0) * size, panels.root, count, 0.0)
            faults.append(_Faults(depth, terms, own, inherited, size, tails, allowed))
            parents = len(self.levels[depth - 1]) * order if depth else count
            groups = np.concatenate([panels.parent, panels.parent[tails.panels]])
            sums = np.concatenate(
                [[terms.sum(axis=-1), own + inherited], [tails.remainder, tails.error]], axis=2
            )
            value, error = _by_group(np.add, sums.reshape(2 * len(terms), -1), groups, parents, 0.0).reshape(
                2, len(terms), -1
            )
            if depth:
                terms = value.reshape(len(terms), -1, order)
                node_errors = error.reshape(terms.shape)
                inherited = node_errors.sum(axis=-1)
        settled = (error <= allowed) | (infinite != 0)
        integral = Integral(value + infinite, error + noise + allowed / 2, scale, magnitude, outermost)
        return integral, [] if settled.all() else [
            fault._replace(allowed=np.where(settled, np.inf, allowed)) for fault in faults
        ]

    def _tails(self, panels: Panels, terms: Array, scale: Array) -> Tails:
        tails = panels.tails(terms)
        if self._integrand and self._integrand.ceiling:
            unseen = np.abs(tails.remainder[0]) + tails.error[0]
            scales = scale[:, panels.root[tails.panels]]
            bound = np.exp(np.minimum(np.log(unseen) + scales[0] - scales[1:], 100))
            # With nothing found yet, any mass further out may hold all of the answer.
            bound = np.where((unseen > 0) & ~terms[1:].any(axis=(1, 2))[:, None], 1.0, bound)
            tails.error[1:] = np.maximum(tails.error[1:], bound * (self._lost | ~tails.final))
        return tails

    def _divergence(self, depth: int, tails: Tails, allowed: Array) -> Array:
        """Plus or minus infinity for the integrals with a tail that never falls; NaN if there are both."""
        root = self.levels[depth].root[tails.panels]
        endless = tails.endless * ((tails.error > 1e-6 * allowed[:, root]) | (depth == 0))
        rising, sinking = (
            _by_group(np.add, endless == s, root, self.roots.shape[1], 0.0) > 0 for s in (1, -1)
        )
        return np.where(rising, np.inf, 0.0) - np.where(sinking, np.inf, 0.0)

    def _refine(self, faults: "list[_Faults]") -> bool:
        """Splits and extends the panels that hold more than their share of the error, innermost first."""
        count = sum(np.bincount(level.root, minlength=self.roots.shape[1]) for level in self.levels)
        changed = False
        for depth, terms, own, inherited, size, tails, allowed in faults:
            panels = self.levels[depth]
            share = allowed / (2 * count)
            floor = np.maximum(2 * inherited, 8 * panels.grain * size)
            rough = (own > np.maximum(share[:, panels.root], floor)).any(axis=0) & (panels.grain < 1e-3)
            short = (tails.error > share[:, panels.root[tails.panels]]).any(axis=0) & ~tails.final
            if not rough.any() and not short.any():
                continue
            changed = True
            ends, sides = tails.panels[short], tails.sides[short]
            self.levels[depth] = closed = panels.closed(ends, sides)
            self._drop(depth, rough)
            pieces = closed[rough].split(4 if len(self.axes) == 1 else 2, terms[:, rough])
            self._add(depth, pieces + panels[ends].extended(sides))
        return changed


class _Faults(NamedTuple):
    """One axis's errors: each panel's own, those that it inherits from within, and those of its open ends."""

    depth: int
    terms: Array
    own: Array
    inherited: Floats
    size: Array
    tails: Tails
    allowed: Array


def _coordinates(panels: Panels) -> Array:
    """A row for each axis down to this one, and a column for each node."""
    return np.concatenate([panels.outer.repeat(panels.x.shape[1], axis=1), panels.x.reshape(1, -1)])


def _by_group(operation: np.ufunc, values: Array, groups: Array, count: int, initial: float) -> Array:
    """Reduces the columns of `values` that are in the same group."""
    if count == 1:
        return operation.reduce(values, axis=1, keepdims=True, initial=initial, dtype=float)  # type: ignore[no-any-return]
    result = np.full(len(values) * count, initial)
    operation.at(result, (groups + count * np.arange(len(values))[:, None]).ravel(), values.ravel())
    return result.reshape(len(values), count)


def integrate(
    log_integrand: Callable[[Array], Floats], low: Value, high: Value, centre: float, spread: float
) -> Weight:
    """One integral along one axis. `centre` and `spread` say where its mass is, in unconstrained coordinates."""
    frame = Frame(to_float(low), to_float(high), centre, spread)
    axis = Axis(Chart.of(frame.low, frame.high), lambda _: frame)
    return Grid([axis], lambda x: log_integrand(x[0]), wide=1).integrate().weight()[0]
