"""One round of quadrature: adding up a tree's terms from the leaves outwards, with each panel's error."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats
from bayeslang.numerics.distinct import reduced_by_group
from bayeslang.numerics.interpolant import Outermost, interpolation_errors
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.panels import Panels, Tails
from bayeslang.numerics.tree import Cutter, Tree
from bayeslang.numerics.weight import Weight


class Integrand(NamedTuple):
    """Functions to integrate against the density, all on the same nodes."""

    values: Callable[[Array], tuple[Floats, Floats]] | None = None
    """From coordinates to log magnitudes and signs, a row for each function."""
    cuts: Cutter | None = None
    is_probability: bool = False
    """Whether they are probabilities, so that the density bounds what a tail may hide."""
    tabulate: bool = False
    """Whether the outermost axis must be fine enough to interpolate along."""
    bound: float = np.inf
    """On their size. If it is finite none can diverge, however level its rounding makes a tail."""


def powers_of(x: Array, count: int) -> tuple[Floats, Floats]:
    """The first so many, as the `values` of an integrand."""
    exponents: Array = np.arange(1, count + 1)[:, None]
    return exponents * np.log(np.abs(x)), np.sign(x) ** exponents


class Integral(NamedTuple):
    """`value × exp(log_scale)`, a row for the density and one for each function, a column a root."""

    value: Array
    error: Array
    log_scale: Array
    magnitude: Array
    """The integral of the absolute value."""
    outermost: Outermost | None = None
    unreached: float | None = None
    """If a function was zero at every node but may not be further out: the share of the density out there."""

    def weight(self, rows: int | slice = 0) -> Weight:
        return Weight.of_integral(self.value[rows], self.error[rows], self.log_scale[rows])


class _Level(NamedTuple):
    """One axis's terms and errors: the panels' own, those from within, and those of the open ends."""

    panels: Panels
    terms: Array
    size: Array
    own: Array
    inherited: Floats
    tails: Tails


class Summation:
    """Terms are kept over a common scale for each function and root."""

    def __init__(
        self, tree: Tree, integrand: Integrand, logs: Array, signs: Array | None, tolerance: float
    ) -> None:
        self.tree, self.integrand = tree, integrand
        self.infinite: Floats = 0.0
        self.is_signed = signs is not None
        terms, size = self._scaled(logs, signs)
        check_time()
        self.magnitude = self._by_root(np.add, size, tree.levels[-1])
        self.noise = 2 * EPSILON * (np.abs(self.scale) + 16) * self.magnitude
        self.allowed = np.maximum(tolerance * self.magnitude, 4 * self.noise) + 1e-300
        self.levels: list[_Level] = []
        self.node_errors = np.zeros((1, len(tree.levels[0]), 1))
        self.value, self.error = self._outwards(terms, size)
        self.settled = (self.error <= self.allowed) | (self.infinite != 0)

    def _scaled(self, logs: Array, signs: Array | None) -> tuple[Array, Array]:
        leaves = self.tree.levels[-1]
        peaks = logs.max(axis=-1, initial=-np.inf)
        if not peaks.max(initial=0.0) < np.inf:
            logs = self._without_overflow(logs, 1.0 if signs is None else signs)
            peaks = logs.max(axis=-1)
        self.scale = self._by_root(np.maximum, peaks, leaves, -np.inf)
        self.scale[self.scale == -np.inf] = 0.0
        sizes = np.exp(logs - self.scale[:, leaves.root if self.scale.shape[1] > 1 else [0], None])
        return sizes if signs is None else sizes * signs, sizes @ np.ones(self.tree.order)

    def _without_overflow(self, logs: Array, signs: Floats) -> Array:
        """Far out, what is undefined or infinite is an overflow, and is dropped. Nearer, it is real."""
        leaves = self.tree.levels[-1]
        density = np.where(logs[0] < np.inf, logs[0], -np.inf)
        density -= self._by_root(np.maximum, density.max(axis=-1)[None], leaves, -np.inf)[
            0, leaves.root, None
        ]
        beside = density.copy()
        beside[:, 1:] = np.fmax(beside[:, 1:], density[:, :-1])
        beside[:, :-1] = np.fmax(beside[:, :-1], density[:, 1:])
        if (np.isnan(logs[0]) & (beside > -12)).any() or (np.isnan(logs) & (density > -30)).any():
            raise BayesError(
                "an expression is undefined for some values that the unknowns can take",
                "keep the unknowns where it is defined, with `where` in a prior or `given` in a question",
            )
        # In the finest panels a node may round onto a pole that can be integrated.
        poles = np.where(
            (logs == np.inf) & (density > -600) & (leaves.resolution < 1e-9)[:, None], signs, 0.0
        )
        self._diverges(poles.max(axis=-1) > 0, poles.min(axis=-1) < 0, leaves.root)
        finite = np.where(logs < np.inf, logs, -np.inf)
        _check_faded(finite[1:], ~(logs[1:] < np.inf) & (leaves.resolution < 1e-9)[:, None], density)
        return finite

    def _diverges(self, rising: Array, sinking: Array, root: Array) -> None:
        """Notes the integrals that run to plus or minus infinity; with both, they are NaN."""
        count = self.tree.roots.shape[1]
        up, down = (
            np.where(_by_columns(np.add, way, root, count, 0.0) > 0, np.inf, 0.0) for way in (rising, sinking)
        )
        if self.integrand.bound < np.inf:
            up[1:] = down[1:] = 0.0
        self.infinite = self.infinite + up - down

    def _outwards(self, terms: Array, size: Array) -> tuple[Array, Array]:
        tree, ones = self.tree, np.ones(self.tree.order)
        inherited: Floats = 0.0
        for depth in reversed(range(len(tree.levels))):
            panels = tree.levels[depth]
            own, tails = panels.errors(terms), self._tails(panels, terms, depth)
            if self.integrand.tabulate and not depth:
                plain, relative = interpolation_errors(panels, terms)
                own = np.maximum(own, np.fmin(plain, relative * size) / 10)
            self.levels.append(_Level(panels, terms, size, own, inherited, tails))
            parents = len(tree.levels[depth - 1]) * tree.order if depth else tree.roots.shape[1]
            sums = np.concatenate([terms @ ones, tails.remainder, own + inherited, tails.error], axis=1)
            groups = (
                np.concatenate([panels.parent, panels.parent[tails.panels]]) if parents != 1 else panels.table
            )
            totals = _by_columns(np.add, sums.reshape(2 * len(terms), -1), groups, parents, 0.0)
            value, error = totals[::2], totals[1::2]
            if depth and self.is_signed:
                value, error = self._without_noise(
                    value, error, _by_columns(np.add, size, panels.parent, parents, 0.0)
                )
            if depth:
                terms, self.node_errors = (
                    part.reshape(len(value), -1, tree.order) for part in (value, error)
                )
                size, inherited = np.abs(terms) @ ones, self.node_errors @ ones
        return value, error

    def _without_noise(self, value: Array, error: Array, magnitude: Array) -> tuple[Array, Array]:
        """An inner sum that cancels to its rounding is 0. It might otherwise pass for a level tail."""
        logs = np.abs(np.log(magnitude + 1e-300)) + np.abs(self.scale).max(axis=1, keepdims=True)
        cancelled = np.abs(value) < 2 * EPSILON * (logs + 16) * magnitude
        return np.where(cancelled, 0.0, value), np.where(cancelled, error + np.abs(value), error)

    def _tails(self, panels: Panels, terms: Array, depth: int) -> Tails:
        tails = panels.tails(terms, self.allowed.min() / (4 * len(panels) + 1))
        root = panels.root[tails.panels]
        if tails.endless.any():
            # An inner tail counts only where its outer point has some weight.
            counts = (tails.error > 1e-6 * self.allowed[:, root]) | (depth == 0)
            self._diverges(counts & (tails.endless > 0), counts & (tails.endless < 0), root)
        if self.integrand.is_probability:
            unseen, scales = np.abs(tails.remainder[0]) + tails.error[0], self.scale[:, root]
            bound = np.exp(np.minimum(np.log(unseen) + scales[0] - scales[1:], 100))
            if not self.magnitude.all():  # With nothing found yet, any mass further out may hold all of it.
                bound = np.where((unseen > 0) & (self.magnitude[1:, root] == 0), 1.0, bound)
            tails.error[1:] = np.maximum(tails.error[1:], bound * (self.tree.out_of_reach | ~tails.final))
        return tails

    def _by_root(self, operation: np.ufunc, values: Array, panels: Panels, initial: float = 0.0) -> Array:
        return _by_columns(operation, values, panels.root, self.tree.roots.shape[1], initial)

    @property
    def worst_error(self) -> float:
        return float(np.fmax.reduce(self.error / (self.magnitude + 1e-300), axis=None))

    @cached_property
    def is_rounding(self) -> Array:
        """The integrals that have not settled, and are so far below their bound that rounding may be all."""
        if self.integrand.bound == np.inf:
            return np.zeros(self.settled.shape, dtype=bool)
        logs = np.log(self.magnitude) + self.scale
        faint = logs - logs[0] < np.log(16 * EPSILON * self.integrand.bound)
        faint[0] = False
        return np.asarray(faint & (self.error > 1e-3 * self.magnitude))

    @cached_property
    def integral(self) -> Integral:
        """The error also counts the rounding of the nodes, and never claims less than half the tolerance."""
        roundings = (
            self._by_root(np.add, np.fmin(v.panels.resolution, 1.0) * v.size, v.panels) for v in self.levels
        )
        error = sum(roundings, self.error + self.noise + self.allowed / 2)
        error = error + np.where(self.is_rounding, self.magnitude, 0.0)
        top = self.levels[-1]
        outermost = Outermost(top.panels, top.terms[0], self.node_errors[0], top.tails)
        lost = self.tree.out_of_reach and (self.value[1:] == 0).any()
        unreached = (top.tails.remainder[0] + top.tails.error[0]).sum() / self.value[0, 0] if lost else None
        return Integral(self.value + self.infinite, error, self.scale, self.magnitude, outermost, unreached)

    def refinements(self) -> Iterator[tuple[int, Array, Array, Array, Array]]:
        """For each axis with work: panels to split and their terms, ends to extend and their sides."""
        budget = np.where(self.settled, np.inf, self.allowed) / (2 * len(self.levels))
        for depth, (panels, terms, size, own, inherited, tails) in zip(
            range(len(self.levels))[::-1], self.levels, strict=True
        ):
            share = budget / np.maximum(np.bincount(panels.root, minlength=self.tree.roots.shape[1]), 1)
            # Roughness that the inner axes or rounding could explain is not this panel's.
            floor = np.maximum(np.maximum(inherited / 2, 8 * panels.resolution * size), share[:, panels.root])
            rough = (own > floor).any(axis=0) & (panels.resolution < 1e-3)
            short = (tails.error > share[:, panels.root[tails.panels]]).any(axis=0) & ~tails.final
            if rough.any() or short.any():
                yield depth, rough, terms[:, rough], tails.panels[short], tails.sides[short]


def _check_faded(logs: Array, overflows: Array, density: Array) -> None:
    """Dropping a function's overflow is right only if its terms are negligible well before that."""
    for terms, is_lost in zip(logs, overflows, strict=True):
        edge = density[is_lost].max(initial=-np.inf)
        if -np.inf < edge < -30 and terms[density < 0.9 * edge].max(initial=-np.inf) > terms.max() - 30:
            raise AccuracyError(
                "this mean rests on values too large for floating point", "ask for the median"
            )


def _by_columns(operation: np.ufunc, values: Array, groups: Array, count: int, initial: float) -> Array:
    """Reduces the columns of `values` that are in the same group."""
    if count == 1:
        return np.asarray(operation.reduce(values, axis=1, keepdims=True, initial=initial, dtype=float))
    cells = (groups + count * np.arange(len(values))[:, None]).ravel()
    found = reduced_by_group(
        operation, np.asarray(values, float).ravel(), cells, len(values) * count, initial
    )
    return found.reshape(len(values), count)
