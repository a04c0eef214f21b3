"""The distribution of a term that is monotone in one unknown, as the average of those given the rest.

The rest lie on one smooth grid, so a probability costs one tail at each node. That is a tail of the unknown's
law if it is barren, and otherwise a partial sum along the grid's own line for it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.marginal import Marginal
from bayeslang.inference.quadrature.axis_breakpoints import is_plain, is_smooth
from bayeslang.inference.quadrature.framing import point_at
from bayeslang.inference.quadrature.problem import law_frame
from bayeslang.inference.quadrature.quantiles import Inversion
from bayeslang.inference.quadrature.smooth_grid import Nodes, SmoothGrid
from bayeslang.inference.quadrature.space import IntegrationSpace
from bayeslang.inference.quadrature.whitening import LineOrder, first_order
from bayeslang.inference.solver import MarginalOfTerm, Moments
from bayeslang.model.breakpoints import pole_terms
from bayeslang.model.expression import Point, Term, Variable, mentions, size_of, variables_of
from bayeslang.model.factor_rows import law_structure
from bayeslang.model.preimages import preimages
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, is_infinity, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.trapezoid import PartialSums
from bayeslang.numerics.weight import Weight

T = TypeVar("T")
_MOST_AT_ONCE = 1_000_000
"""Nodes times intervals."""
_SCORES = np.linspace(-3, 3, 13)[:, None]
_LEVELS = (np.arange(512) + 0.5) / 512
_FINEST = 1e-9
"""Of a quantile, in spreads. It is enough for the eight digits promised in one dimension."""
_MILD = 2.0
"""An unknown whose spread is less than this times that given the others need not have the first line."""


class _Given(NamedTuple):
    """The unknown's distribution at each node of the lines outside it."""

    point: Point
    ends: tuple[Floats, Floats]
    parts: Callable[[Floats, Floats], Array]
    """The mass between two of its values, with a row for each pair."""
    values: Array
    """Some in increasing order, with a column for each node."""
    weights: Array
    """Roughly those of the values."""


class _Inverse(NamedTuple):
    """Where `term` equals `target`, `unknown` equals `root`."""

    term: Term
    unknown: Variable
    target: Variable
    root: Term
    poles: list[Term]
    """Terms in the other variables, at whose zeros the term or the root is infinite."""


class _Lines:
    """The term along the unknown's line at each node."""

    def __init__(self, given: _Given, inverse: _Inverse, slight: float) -> None:
        self._given, self._inverse = given, inverse
        point = given.point.extended({inverse.unknown: given.values})
        self.table = to_float(point.value(inverse.term)) + 0 * given.weights
        self._middle, weights = self.table[len(self.table) // 2], given.weights.sum(axis=0)
        weighty = weights > slight / len(weights)
        self._direction = _sign((self.table[-1] - self.table[0])[weighty])
        # Beside a pole, a tail may change over less than a step, and no node would show it.
        poles = (to_float(point.value(pole)) + 0 * weights for pole in inverse.poles)
        if not self._direction or not all(_sign(values[weighty]) for values in poles):
            raise _Unresolved

    def parts(self, low: Numeric, high: Numeric) -> Array:
        return self._given.parts(*map(self._reaching, (low, high)[:: self._direction]))

    def _reaching(self, x: Numeric) -> Floats:
        """Where the term is `x`. If it never is, the unknown is infinite on that side."""
        if is_infinity(x, -1) or is_infinity(x, 1):
            return to_float(x) * self._direction
        point, (low, high) = self._given.point.extended({self._inverse.target: x}), self._given.ends
        root = to_float(point.value(self._inverse.root))
        beyond = (to_float(x) - self._middle) * self._direction * math.inf
        return np.atleast_2d(np.where((low <= root) & (root <= high), root, beyond))

    def samples(self) -> tuple[Array, Array]:
        """Systematic ones from the table, of the term and of the unknown, each in increasing order."""
        reached = self._given.weights.cumsum()
        rows, columns = np.divmod(reached.searchsorted(_LEVELS * reached[-1]), self.table.shape[1])
        values = self._given.values.reshape(len(self.table), -1)
        return np.sort(self.table[rows, columns]), np.sort(values[rows, columns % values.shape[1]])


def _sign(values: Array) -> int:
    """The one that they share, apart from any that have rounded to 0; or else 0."""
    return bool((values > 0).any()) - bool((values < 0).any())


class _Unresolved(Exception):
    """The grid cannot give a probability to its tolerance."""


class Averages(Marginal):
    """Only probabilities and their inversion, and those only through `answer`."""

    method = Method.QUADRATURE

    def __init__(self, space: IntegrationSpace, inverse: _Inverse) -> None:
        self._space, self._inverse, self._term, self._unknown = space, inverse, inverse.term, inverse.unknown
        self._barren = {v: law for v, law in space.barren.items() if v is not self._unknown}
        self.axes = (*space.problem.variables, *self._barren)
        self._latest: tuple[Nodes, _Lines] | None = None

    @staticmethod
    def of(space: IntegrationSpace, term: Term) -> "Averages | None":
        """None unless the term is smooth, and one to one in an unknown on which no other depends."""
        laws = [space.barren[leaf] for leaf in space.leaves]
        if not all(law.has_formula and not law.has_atoms and is_smooth(*law.terms) for law in laws):
            return None
        if not is_plain(term) or not (laws or space.problem.joint.is_box):
            return None
        candidates = [v for v in space.leaves or space.problem.variables if mentions(term, v)]
        poles, target = pole_terms(term), Variable("target")
        for unknown in space.widest_first([v for v in candidates if v not in variables_of(poles)], term):
            roots = preimages(term, target, unknown)
            if roots and len(roots) == 1 and size_of(root := roots[0]) is None and is_plain(root):
                poles += (pole for pole in pole_terms(root) if not mentions(pole, target))
                if all(size_of(pole) is None for pole in poles):
                    return Averages(space, _Inverse(term, unknown, target, root, poles))
        return None

    def answer(self, question: Callable[["Averages"], T]) -> T | None:
        """None where the grid does not do."""
        try:
            return question(self)
        except _Unresolved:
            return None

    @cached_property
    def _order(self) -> LineOrder:
        """Lines that the term does not mention come last, to be summed, unless the first grid will do."""
        problem, unknown, first = self._space.problem, self._unknown, first_order(self._space.problem.joint)
        if self._space.barren or len(first) == 1:
            return first
        row = problem.whitening(first).basis[self.axes.index(unknown)]
        if unknown is first[-1] and math.hypot(*row) < _MILD * row[-1]:
            return first
        return tuple(sorted(first, key=lambda v: (not mentions(self._term, v), v is unknown)))

    @cached_property
    def grid(self) -> SmoothGrid | None:
        grid = self._space.problem.smooth_grid(self._barren, self._order)
        return grid if grid and grid.nodes else None

    @cached_property
    def support(self) -> tuple[Numeric, Numeric]:
        return self._space.bounds(self._term)[:2]

    def probability(self, interval: Interval) -> Weight:
        grid, nodes, shape = *self._grid_and_nodes(), shape_of(*interval[:2])
        if not 0 < math.prod(shape) * nodes.weights.size < _MOST_AT_ONCE:
            raise _Unresolved
        # A single end keeps its digits until the term's inverse has used them.
        ends = [(to_float(x) + np.zeros(shape)).reshape(-1, 1) if shape_of(x) else x for x in interval[:2]]
        sources = [self._term, *(term for law in self._space.barren.values() for term in law.terms)]
        found = grid.average(lambda nodes: self._lines(nodes).parts(*ends), sources, not self._space.barren)
        if not found:
            self.grid = None  # A search would try it in vain at each step.
            raise _Unresolved
        log, error = np.minimum(found.logs, 0.0), np.asarray(found.error) + self._rounding
        return Weight(log.reshape(shape)[()], error.reshape(shape)[()], self.method)

    @cached_property
    def _samples(self) -> tuple[Array, Array]:
        samples = self._lines(self._grid_and_nodes()[1]).samples()
        if not math.isfinite(samples[0][-1] - samples[0][0]):
            raise _Unresolved
        return samples

    def inversion(self) -> Inversion:
        return Inversion(self, self._samples[0], (), max(2 * self._grid_and_nodes()[0].tolerance, _FINEST))

    @cached_property
    def _rounding(self) -> float:
        """The relative error of a tail, from that of the root, in which the term's own size may cancel."""
        error = 0.0
        for sample in self._samples[len(variables_of([self._term])) == 1 :]:
            low, high = sample.item(len(sample) // 4), sample.item(3 * len(sample) // 4)
            error += 40 * EPSILON * abs(low) / (high - low) if low < high else math.inf
        if not error < self._grid_and_nodes()[0].tolerance:
            raise _Unresolved
        return error

    def _grid_and_nodes(self) -> tuple[SmoothGrid, Nodes]:
        if not (grid := self.grid) or not grid.nodes:
            raise _Unresolved
        return grid, grid.nodes

    def _lines(self, nodes: Nodes) -> _Lines:
        if (latest := self._latest) is None or latest[0] is not nodes:
            law = self._space.barren.get(self._unknown)
            find = partial(self._by_law if law else self._by_sums, nodes)
            key = nodes, law_structure(law) if law else self._unknown
            given = self._grid_and_nodes()[0].cache.computed(key, find)
            latest = self._latest = nodes, _Lines(given, self._inverse, nodes.slight)
        return latest[1]

    def _by_law(self, nodes: Nodes) -> _Given:
        weights, law = nodes.weighty_weights, self._space.barren[self._unknown]
        point = point_at(self.axes, nodes.weighty_x)
        distribution, (low, high, centre, spread, _) = law.distribution(point), law_frame(law, point)

        def parts(low: Floats, high: Floats) -> Array:
            return nodes.terms(np.exp(distribution.probability(Interval(low, high)).log))

        values = Transform.of(*law.ends).constrain(centre + spread * _SCORES, low, high)
        return _Given(
            Point(point.variables, 1), (low, high), parts, values, np.exp(-(_SCORES**2) / 2) * weights
        )

    def _by_sums(self, nodes: Nodes) -> _Given:
        problem, unknown, depth = self._space.problem, self._unknown, self._order.index(self._unknown)
        shape, line, row = nodes.rule.shape[:depth], nodes.rule.lines[depth], self.axes.index(unknown)
        weights = nodes.weights.reshape(math.prod(shape), line.length, -1).sum(axis=2)
        x = nodes.x[:, : nodes.weights.size].reshape(len(nodes.x), *weights.shape, -1)[..., 0]
        transform, (low, high) = problem.joint.transforms[unknown], problem.joint.range_at(unknown, Point())
        spread, sums = problem.whitening(self._order).basis[row, depth], PartialSums(weights)
        middle = int(weights.sum(axis=0).argmax())
        centres = transform.unconstrained(x[row, :, middle], low, high) - spread * line.score(middle)

        def below(x: Floats) -> Floats:
            if not isinstance(x, np.ndarray):
                return sums.totals if x > 0 else 0.0
            z = transform.unconstrained(np.minimum(np.maximum(x, low), high), low, high)
            return sums.up_to(line.position((z - centres) / spread))

        def parts(low: Floats, high: Floats) -> Array:
            return np.reshape(below(high) - below(low), (-1, *shape))

        return _Given(point_at(self.axes, x[..., 0]), (low, high), parts, x[row].T, weights.T)


class AveragedMarginal(MarginalOfTerm):
    """`otherwise` gives the same distribution by adaptive panels, for densities and for far tails."""

    method = Method.QUADRATURE

    def __init__(
        self, solver: Moments, term: Term, averages: Averages, otherwise: Callable[[], Marginal]
    ) -> None:
        super().__init__(solver, term)
        self._averages, self._otherwise = averages, otherwise

    @cached_property
    def _adaptive(self) -> Marginal:
        return self._otherwise()

    @cached_property
    def _inversion(self) -> Inversion:
        return self._averages.inversion()

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self._averages.support

    def probability(self, interval: Interval) -> Weight:
        return self._averages.answer(lambda x: x.probability(interval)) or self._adaptive.probability(
            interval
        )

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if isinstance(tail, np.ndarray):
            return self._adaptive.quantile(tail, upper)
        found = self._averages.answer(lambda _: self._inversion.quantile(tail, upper))
        return found or self._adaptive.quantile(tail, upper)

    def density(self, x: Numeric) -> Weight:
        return self._adaptive.density(x)

    def grid_points(self) -> Array:
        return self._adaptive.grid_points()
