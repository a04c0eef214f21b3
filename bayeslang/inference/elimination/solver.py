"""The questions that a network of discrete variables answers."""

from collections.abc import Callable, Sequence
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, cast

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError
from bayeslang.inference.elimination import unbounded, weighing
from bayeslang.inference.elimination.elimination import EXACT_WORK, Elimination
from bayeslang.inference.elimination.grid import ValueGrid
from bayeslang.inference.elimination.junction_tree import Joint, JunctionTree
from bayeslang.inference.elimination.traceback import Positions, backward_sample, max_product
from bayeslang.inference.network import Network
from bayeslang.inference.solver import MarginalOfTerm, Solver
from bayeslang.model import operators as ops
from bayeslang.model.events import lies_in
from bayeslang.model.expression import Term, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import Array, Numeric, Value, scalar
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

F = TypeVar("F", bound=Callable[..., Any])
_ONE_TABLE = 100_000
"""The most joint values of several variables that a mode or a sample looks at one by one."""


def _alone(method: F) -> F:
    """Questions add to the graph, so threads take turns."""

    @wraps(method)
    def locked(self: "EliminationSolver", *arguments: Any) -> Any:
        with self.lock:
            return method(self, *arguments)

    return cast(F, locked)


class EliminationSolver(Solver):
    """Terms are scalars. One that mentions a variable outside the network brings its declared law along."""

    def __init__(self, network: Network) -> None:
        self.network, self.lock = network, RLock()
        self._settled: JunctionTree | None = None
        self._expected: list[Term] = []

    @property
    def _tree(self) -> JunctionTree:
        self._settled = self._settled or unbounded.settled_tree(self.network)
        while self._expected:
            self._settled.expect(variables_of([self._expected.pop()]))
        return self._settled

    @property
    @_alone
    def evidence(self) -> Weight:
        return self._tree.evidence

    @_alone
    def expect(self, term: Term) -> None:
        """Says that questions about the parts of a term will follow, so that they can share their work."""
        self._expected.append(term)

    @_alone
    def probability(self, event: Term) -> Weight:
        tree = self._tree
        joint = tree.joint([event])
        share = weighing.share(joint)
        if not joint.cut or share.log > unbounded.least_share(tree):
            return share
        # The event lies in a tail, so it is followed out there as an observation would be.
        network = Network(self.network.laws, (*self.network.factors, Condition(event)))
        return EliminationSolver(network).evidence / tree.evidence

    @_alone
    def mean(self, term: Term) -> Estimate:
        joint = self._tree.joint([term])
        return unbounded.series_mean(self._tree, term) if joint.cut else weighing.table(joint).mean()

    @_alone
    def marginal(self, term: Term) -> Marginal:
        joint = self._tree.joint([term])
        return _CutTable(joint, self, term) if joint.cut else weighing.table(joint)

    @_alone
    def outcomes(self, terms: Sequence[Term]) -> tuple[list[Array], Weight]:
        return weighing.outcomes(self._tree.joint(terms))

    @_alone
    def mode(self, terms: Sequence[Term]) -> list[Estimate]:
        """The first of the likeliest joint values."""
        if self._too_many(terms):
            graph = self._tree.graph
            names = [graph.variable(graph.decomposition.term(graph.prepared(term))) for term in terms]
            _, axes = self._tree.free(names)
            keep = tuple(axis for axis in axes if axis not in graph.pinned)
            chosen = max_product(Elimination(self._tree.around(axes), keep, budget=0).left)
            values, method = [column[0] for column in self._values(names, chosen, 1)], Method.CLOSED_FORM
        else:
            columns, weights = self.outcomes(terms)
            best = weighing.first_largest(weights)
            values, method = [column[best] for column in columns], weights.method
        return [_chosen(scalar(value), method) for value in values]

    @_alone
    def sample(self, terms: Sequence[Term], count: int, rng: "np.random.Generator") -> list[Array]:
        terms, axes = self._tree.free(terms)
        return self._values(terms, backward_sample(self._tree.around(axes), {}, count, rng), count)

    def _too_many(self, terms: Sequence[Term]) -> bool:
        _, axes = self._tree.free(terms)
        return len(terms) > 1 and self._tree.graph.space.size(axes) > _ONE_TABLE

    def _values(self, terms: Sequence[Term], chosen: Positions, count: int) -> list[Array]:
        graph, columns = self._tree.graph, []
        for term in terms:
            grid = ValueGrid(graph.space, graph.space.axes(variables_of([term])))
            cells = np.zeros(count, dtype=np.intp)
            for axis, size in zip(grid.axes, grid.shape, strict=True):
                cells = cells * size + (graph.pinned[axis] if axis in graph.pinned else chosen[axis])
            values, undefined = grid.tabulate(term)
            if undefined.any():
                self._tree.joint([term])  # Raises if that is possible, drawn or not.
            columns.append(values[cells])
        return columns

    @_alone
    def independent(self, a: Term, b: Term) -> bool:
        tree = self._tree
        tree.free([a, b])
        if tree.separated(a, b):
            return True
        verdict = weighing.factorises(tree.joint([a, b]))
        if verdict is None:
            verdict = weighing.factorises(JunctionTree(tree.graph, 200 * EXACT_WORK).joint([a, b]))
        if verdict is None:
            raise AccuracyError(
                "any dependence between these is too small to see, but the model does not rule it out",
                "compare `prob` with and without a `given`",
            )
        return verdict


def _chosen(value: Value, method: Method) -> Estimate:
    return Estimate.of(value) if isinstance(value, float) else Estimate.certain(value, method)


class _CutTable(MarginalOfTerm, Table):
    """The bulk of an unbounded count. What rests on its tails is asked of the model again."""

    solver: Solver

    def __init__(self, joint: Joint, solver: EliminationSolver, term: Term) -> None:
        (values,), weights = weighing.outcomes(joint)
        Table.__init__(self, values, weights)
        super().__init__(solver, term)
        self._least = -24 if solver._tree.graph.ranges is None else unbounded.least_share(solver._tree)

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        low, high = super().support
        if self.labelled:
            return low, high
        ends = zip(
            (low, high),
            bounds(self.term)[:2],
            (ops.less(self.term, low), ops.less(high, self.term)),
            strict=True,
        )
        low, high = (end if self.solver.probability(past).is_zero else bound for end, bound, past in ends)
        return low, high

    def probability(self, interval: Interval) -> Weight:
        within = super().probability(interval)
        is_in_bulk = within.shape or within.log > self._least
        return within if is_in_bulk else self.solver.probability(lies_in(self.term, interval))
