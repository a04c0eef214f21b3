"""A question given each of many values of some variables, planned once with inputs in their place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.inference.network import Network
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.steps import next_step
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Point, Substitution, Term, Variable, size_of
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.inputs import Input
from bayeslang.numerics.arithmetic import Array, to_float


class BatchTerms(NamedTuple):
    """Terms with an element for each row that is `possible`, in new variables that just follow their laws."""

    terms: list[Term]
    possible: Array


class BatchPlan:
    """The plan for `terms` under `factors`, given a value for each of `variables`."""

    def __init__(self, factors: Sequence[Factor], variables: Sequence[Term], terms: Sequence[Term]) -> None:
        self._inputs = [Input(variable) for variable in variables]
        given = map(Condition, map(ops.equal, variables, self._inputs))
        plan = Plan(Network.of([*factors, *given], terms), tuple(terms))
        while isinstance(further := next_step(plan), Plan):
            plan = further
        self._terms, self._network = plan.terms, plan.network.pruned(plan.terms)
        self._laws = {v: law for v, law in self._network.laws.items() if not isinstance(v, Input)}
        self.is_conjugate: bool = further is None and self._is_left_with_formulas()
        """Whether every value leaves independent scalars with known laws. Only then can it be run."""

    def _is_left_with_formulas(self) -> bool:
        inputs, laws = frozenset(self._inputs), self._laws
        have_formulas = all(
            law.has_formula and law.parents <= inputs and not v.size for v, law in laws.items()
        )
        are_scalars = all(size_of(term) is None for term in self._terms)
        is_elementwise = all(
            part.operator.elementwise and not part.size for part in applications(*self._terms)
        )
        return have_formulas and are_scalars and is_elementwise and self._network.informed <= inputs

    def run(self, columns: Sequence[Array]) -> BatchTerms:
        """`columns` has the values of each variable, a row for each member of the batch."""
        point = Point(dict(zip(self._inputs, map(to_float, columns), strict=True)), 1)
        logs = sum((factor.likelihood(point).log for factor in self._network.factors), np.zeros(point.count))
        possible = np.asarray(logs > -np.inf)
        values: dict[Variable, Term] = {
            x: column[possible] for x, column in zip(self._inputs, columns, strict=True)
        }
        size, bind = int(possible.sum()), Substitution(values)
        vectors = {v: Variable(v.name, size, law.map(bind)) for v, law in self._laws.items()}
        return BatchTerms(
            [ops.spread(Substitution(values | vectors)(term), size) for term in self._terms], possible
        )
