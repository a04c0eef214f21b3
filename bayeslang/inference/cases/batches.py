"""A question for each of many values of some inputs, which is planned once and computed as arrays."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.inference.cases.batch_case import BatchCase
from bayeslang.inference.cases.batch_integrals import IntegratedCase
from bayeslang.inference.cases.input_columns import InputColumns
from bayeslang.inference.network import Network
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.steps import finished_plans
from bayeslang.model.algebra import structure
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Term,
    Variable,
    Walk,
    substitute,
)
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Input
from bayeslang.numerics.arithmetic import Array, simplest
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight


class BatchPlan:
    """The plan for `terms` in a `network` that has inputs. `cases` is empty if there is none."""

    def __init__(self, network: Network, terms: Sequence[Term] = (), is_event: bool = False) -> None:
        self._is_event = is_event
        plans = finished_plans(Plan(network, tuple(terms)))
        are_alike = len({plan.fixed_continuous for plan in plans}) == 1
        self.cases = [IntegratedCase(plan) for plan in plans if are_alike]

    @property
    def formulas(self) -> BatchCase | None:
        """The one case, if every value leaves the terms in independent scalars with known laws."""
        return self.cases[0] if len(self.cases) == 1 and self.cases[0].has_formulas else None

    @property
    def is_finite(self) -> bool:
        return all(law.is_discrete for case in self.cases for law in case.laws.values())

    @cached_property
    def is_integrable(self) -> bool:
        return bool(self.cases) and all(case.is_integrable(self._is_event) for case in self.cases)

    @property
    def axes(self) -> int:
        """The most that an integral has."""
        return max(case.axes(self._is_event) for case in self.cases)

    @property
    def work(self) -> int:
        """About how many likelihoods one row's integrals take, if they have several axes."""
        return sum(case.work for case in self.cases)

    def evidence(self, columns: InputColumns) -> Weight:
        return Weight.stack([case.evidence(columns) for case in self.cases]).sum()

    def probability(self, columns: InputColumns, is_absolute: bool) -> Estimate:
        """Of the one term. If only its absolute error matters, there may be a quicker way."""
        return self.mixed(columns, [case.probability(columns, is_absolute) for case in self.cases])

    def mean(self, columns: InputColumns) -> Estimate:
        return self.mixed(columns, [case.mean(case.terms[0], columns) for case in self.cases])

    def variance(self, columns: InputColumns) -> Estimate:
        mean = self.mean(columns)
        squares = [case.mean_square(np.asarray(mean.floats), columns) for case in self.cases]
        return self.mixed(columns, squares).plus(Estimate(0, mean.error**2, mean.method))

    def mixed(self, columns: InputColumns, parts: list[Estimate]) -> Estimate:
        """NaN where the inputs are impossible."""
        shares = Weight.stack([case.evidence(columns) for case in self.cases]).normalised()
        rows = np.zeros(shares.shape[1:])
        values, errors = np.array([x.floats + rows for x in parts]), np.array([x.error + rows for x in parts])
        return shares.average(Estimate(values, errors, max(part.method for part in parts)))


def plan_along(
    position: Variable, count: int, factors: Sequence[Factor], term: Term, is_event: bool
) -> tuple[BatchPlan, InputColumns]:
    """With a row for each value of `position`. Each number that follows from it becomes an input."""
    network, rows = Network.of(factors, [term, position]), Point({position: np.arange(count)}, 1)
    inputs: dict[Hashable, Input] = {}
    replacements: dict[Any, Term] = {}
    columns: dict[Variable, Array] = {}

    def find(part: Term, walk: Walk[None]) -> None:
        if isinstance(part, Expr) and part.variables == {position} and part.size is None:
            replacements[part] = leaf = inputs.setdefault(structure(part), Input(part))
            columns[leaf] = simplest(rows.value(part))
        elif isinstance(part, Apply) and position in part.variables:
            for argument in part.arguments:
                walk(argument)

    walk = Walk(find)
    stated = chain(*(law.terms for law in network.laws.values()), *(factor.terms for factor in factors))
    for part in (position, term, *stated):
        walk(part)
    return BatchPlan(network.substituted(replacements), [substitute(term, replacements)], is_event), columns
