"""One variable of a Bayesian network given findings, which are events about one variable each.

That needs no plan and no factor graph of its own. The first such questions are each one elimination over
the ancestors of what they mention. Once they have gone over as many tables as the model has, a junction tree
takes over.
"""

from collections.abc import Sequence
from operator import attrgetter
from threading import RLock
from typing import NamedTuple

import numpy as np

from bayeslang.caching import Cache
from bayeslang.distributions.table import Table
from bayeslang.errors import TableSizeError
from bayeslang.graphs import linked_groups
from bayeslang.inference.elimination import weighing
from bayeslang.inference.elimination.cells import Link, Tensor, finding, indicator
from bayeslang.inference.elimination.contraction import numbers
from bayeslang.inference.elimination.decomposition import SMALL
from bayeslang.inference.elimination.elimination import Elimination
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.grid import ValueGrid
from bayeslang.inference.elimination.junction_tree import Joint
from bayeslang.inference.elimination.lazy_propagation import MOST_VARIABLES, LazyPropagation
from bayeslang.inference.elimination.tabulation import is_listed
from bayeslang.inference.elimination.unbounded import MARGIN
from bayeslang.inference.network import Declared, Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, Variable, in_order, size_of, variables_of
from bayeslang.model.laws import Law, Parametric, Switch
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import WeightArray, as_bits

_LARGEST_TABLE = 1_000_000


class Belief(NamedTuple):
    """Weights for the values on a grid of one variable."""

    grid: ValueGrid
    cells: WeightArray

    def covers(self, terms: Sequence[Term]) -> bool:
        return variables_of(terms) == {*self.grid.axes}

    def probability(self, event: Term) -> Weight | None:
        joint = self._joint(event)
        return joint and weighing.share(joint)

    def marginal(self, term: Term) -> Table | None:
        """A variable with a family of its own is left to the planner, which names that if it still holds."""
        law = self.grid.axes[0].law
        if isinstance(law, Parametric) and not law.parents:
            return None
        joint = self._joint(term)
        return joint and weighing.table(joint)

    def _joint(self, term: Term) -> Joint | None:
        """None unless the term is a scalar in that variable alone, and defined at all its values."""
        if term is self.grid.axes[0]:
            return Joint([self.grid.domains[0].values], self.cells, cut=False)
        if size_of(term) is not None or not self.covers([term]):
            return None
        values, undefined = self.grid.tabulate(term)
        return None if undefined.any() else Joint([values], self.cells, cut=False)


class BeliefNetwork:
    """The variables of a model whose laws, and those of their ancestors, are plain tables."""

    def __init__(self, declared: Declared) -> None:
        self.declared, self._lock = declared, RLock()
        self._graph = Graph(Network({}), MARGIN)
        self._tensors: dict[Variable, Tensor] = {}
        self._findings = Cache(10_000)
        self._tree: LazyPropagation | None = None
        self._spent: float = 0
        """The tensors that eliminations have taken. It is negative for good once a tree has been tried."""

    def belief(self, variable: Variable, event: Expr) -> Belief | None:
        """None if this is no such question, or the event is impossible."""
        with self._lock:
            try:
                if not self._has(event.variables | {variable}) or not (findings := self._allowed(event)):
                    return None
                if self._spent > len(self.declared.names):
                    self._spent = -np.inf
                    self._tree = self._whole_tree()
                cells = self._tree and self._tree.weights(variable, findings)
                cells = cells or self._eliminated(variable, findings)
            except TableSizeError:
                return None
            return Belief(ValueGrid(self._graph.space, (variable,)), cells) if cells.positive_bits else None

    def _has(self, variables: frozenset[Variable]) -> bool:
        """Tabulates them and their ancestors, or as many as are plain."""
        graph, tensors = self._graph, self._tensors
        if variables <= tensors.keys():
            return True
        if not all(map(_is_scalar_unknown, variables)):
            return False
        for variable, law in ancestry(variables, {}, tensors).items():
            if not _is_scalar_unknown(variable) or not self._is_small(law):
                return False
            tensor = graph.tensor(variable)
            is_plain = variable not in graph.undefined_cells and not graph.space.domains[variable].cut
            if not is_plain or type(tensor.cells) is Link or law.parents != {*tensor.scope[:-1]}:
                return False
            tensors[variable] = tensor.at({v: graph.pinned[v] for v in law.parents if v in graph.pinned})
        return True

    def _is_small(self, law: Law) -> bool:
        most = _LARGEST_TABLE if is_listed(law) else SMALL if isinstance(law, (Parametric, Switch)) else 0
        values = law.possible_values if most else None
        return values is not None and len(values) <= min(SMALL, most / self._graph.space.size(law.parents))

    def _allowed(self, event: Expr) -> dict[Variable, int] | None:
        """For each variable of the event, a bit for each value that it may have."""
        findings: dict[Variable, int] = {}
        for part in ops.conjuncts(event):
            if not (found := isinstance(part, Expr) and (self._findings.get(part) or self._finding(part))):
                return None
            findings[found[0]] = findings.get(found[0], -1) & found[1]
        return findings if all(findings.values()) else None

    def _finding(self, event: Expr) -> tuple[Variable, int] | None:
        if len(event.variables) > 1 or event.size is not None:
            return None
        (variable,) = event.variables
        holds, undefined = ValueGrid(self._graph.space, (variable,)).tabulate(event)
        return None if undefined.any() else self._findings.put(event, (variable, as_bits(holds)))

    def _eliminated(self, variable: Variable, findings: dict[Variable, int]) -> WeightArray:
        laws = [
            self._tensors[each] for each in self._graph.ancestors([*findings, variable])
        ]  # Its own comes first.
        self._spent += len(laws)
        pinned = {v: x.bit_length() - 1 for v, x in findings.items() if x.bit_count() == 1}
        pinned.pop(variable, None)
        laws += (
            finding(self._tensors[v], x) for v, x in findings.items() if x.bit_count() > 1 or v is variable
        )
        own, *others = linked_groups([law.at(pinned) for law in laws], attrgetter("scope"))
        for group in others:  # These only have to be possible.
            if (
                any(numbers(t.cells).has_zeros for t in group)
                and not Elimination(group, budget=0).result().positive
            ):
                return indicator(np.zeros(1))
        return Elimination(own, (variable,)).result()

    def _whole_tree(self) -> LazyPropagation | None:
        if len(variables := self.declared.variables()) > MOST_VARIABLES:
            return None
        for variable in in_order(variables):
            if _is_scalar_unknown(variable) and variable.law.parents <= self._tensors.keys():
                self._has(variable.variables)
        return LazyPropagation(dict(self._tensors))


def _is_scalar_unknown(variable: Variable) -> bool:
    return type(variable) is Variable and variable.size is None and variable.law.is_discrete
