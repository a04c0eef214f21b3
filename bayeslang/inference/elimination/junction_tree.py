"""Joint distributions on one factor graph. The observations are summed once, for all questions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang import errors
from bayeslang.caching import cached_property
from bayeslang.errors import impossible
from bayeslang.graphs import linked_groups
from bayeslang.inference.elimination.cells import Tensor
from bayeslang.inference.elimination.contraction import TableScope, numbers
from bayeslang.inference.elimination.elimination import EXACT_WORK, Elimination
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.grid import ValueGrid
from bayeslang.model.expression import Term, Variable, in_order, variables_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import WeightArray


class Joint(NamedTuple):
    """The values of some terms, side by side, and flat cells that are proportional to their probabilities."""

    columns: list[Array]
    cells: WeightArray
    cut: bool


class JunctionTree:
    def __init__(self, graph: Graph, budget: int = EXACT_WORK) -> None:
        self.graph, self.budget = graph, budget
        self.cut = graph.is_cut
        self._covered = graph.informed
        self._tree = Elimination(self.tensors(graph.informed), budget=budget)
        self._asked: dict[Variable, None] = {}
        self._spent = 0
        self._last: tuple[TableScope, WeightArray] | None = None

    def tensors(self, variables: Iterable[Variable]) -> list[Tensor]:
        """The factors, and the laws of `variables`."""
        graph = self.graph
        return [t.at(graph.pinned) for t in (*graph.factors, *[graph.tensors[v] for v in variables])]

    @cached_property
    def _total(self) -> WeightArray:
        return self._tree.result()

    @cached_property
    def evidence(self) -> Weight:
        weight = self._total.absolute()
        if self._total.positive:
            self._check(
                [s for s in self.graph.undefined_cells if isinstance(s, Factor) or s in self.graph.informed]
            )
        return weight.rounded() if self.cut else weight

    def around(self, variables: Iterable[Variable]) -> list[Tensor]:
        """Few tensors, whose product is proportional to the distribution of `variables` and some others."""
        graph = self.graph
        if not self._total.positive:
            raise impossible()
        needed = graph.ancestors(variables, self._covered)
        extra = [graph.tensors[v].at(graph.pinned) for v in needed if v not in self._covered]
        self._spent += len(extra)
        return self._tree.around(v for v in needed if v in self._covered and v not in graph.pinned) + extra

    def _cover_all(self) -> None:
        """Many questions about what lies downstream of the observations are cheaper from one tree."""
        graph, domains = self.graph, self.graph.space.domains
        variables = graph.informed | graph.ancestors(v for v in self._asked if not domains[v].cut)
        tree = Elimination(self.tensors(variables), budget=self.budget)
        affordable = tree.schedule.cells < 10 * graph.cells
        if affordable:
            self._covered, self._tree = variables, tree
        self._spent = 0 if affordable else -10 * self._spent

    def expect(self, variables: Iterable[Variable]) -> None:
        """Notes variables that questions are about, or are going to be."""
        self._asked.update(
            dict.fromkeys(in_order(variables_of(map(self.graph.prepared, in_order(variables)))))
        )

    def _check(self, sources: Iterable[Variable | Factor]) -> None:
        for source in sources:
            invalid = self.graph.undefined_cells[source]
            tensors = [*self.around(invalid.scope), invalid.at(self.graph.pinned)]
            if Elimination(tensors, budget=0).result().positive:
                named = isinstance(source, Variable)
                raise errors.undefined(f"the distribution of `{source}`" if named else "an observation")

    def free(self, terms: Sequence[Term]) -> tuple[list[Term], TableScope]:
        """The terms in few variables, and those variables. What they depend on is checked to be defined."""
        graph = self.graph
        self.expect(variables_of(terms))
        terms = [graph.decomposition.term(graph.prepared(term)) for term in terms]
        axes = graph.space.axes(variables_of(terms))
        if self.evidence and graph.undefined_cells:
            self._check(
                [
                    v
                    for v in graph.ancestors(axes, graph.informed)
                    if v in graph.undefined_cells and v not in graph.informed
                ]
            )
        if self._spent > 500 + 2 * len(graph.tensors):
            self._cover_all()
        return terms, axes

    def joint(self, terms: Sequence[Term]) -> Joint:
        """Rows may repeat, and have probability zero."""
        terms, axes = self.free(terms)
        if len(terms) > 1 and not self.graph.decomposition.is_small(frozenset(axes)):
            terms, axes = self.free([self.graph.decomposition.operand(term) for term in terms])
        grid = ValueGrid(self.graph.space, axes)
        cells, rows = self._table(axes), self._rows(grid)
        columns = []
        for term in terms:
            values, undefined = (column[rows] for column in grid.tabulate(term))
            if undefined.any():
                if cells.positive[undefined].any():
                    raise errors.undefined("the expression")
                values = values[np.where(undefined, undefined.argmin(), np.arange(len(values)))]
            columns.append(values)
        return Joint(columns, cells, self.cut or any(domain.cut for domain in grid.domains))

    def _table(self, axes: TableScope) -> WeightArray:
        if self._last is None or self._last[0] != axes:
            keep = tuple(axis for axis in axes if axis not in self.graph.pinned)
            table = Elimination(self.around(axes), keep, self.budget).result()
            self._last = axes, numbers(table.moved(np.ravel))
        return self._last[1]

    def _rows(self, grid: ValueGrid) -> Array | slice:
        """The cells of a grid in which each pinned variable has its value."""
        pinned = self.graph.pinned
        if pinned.keys().isdisjoint(grid.axes):
            return slice(None)
        index = tuple(pinned.get(axis, slice(None)) for axis in grid.axes)
        return np.ravel(np.arange(grid.size).reshape(grid.shape)[index])

    def separated(self, a: Term, b: Term) -> bool:
        """Whether no path joins two terms, among their ancestors and those of the observations."""
        graph = self.graph
        first, second = (variables_of([graph.prepared(term)]) - graph.pinned.keys() for term in (a, b))
        scopes = (scope for scope, _ in self.tensors(graph.informed | graph.ancestors(first | second)))
        groups = linked_groups([first, second, *scopes], lambda scope: scope)
        return not any(scope is second for scope in groups[0])
