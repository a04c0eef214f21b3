"""A model's independent parts, and the weighted cases that a question about some of them comes to."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import AccuracyError, ImpossibleError, ImproperError, SymbolError, impossible
from bayeslang.graphs import linked_groups
from bayeslang.inference.cases.case import Case, check_comparable, possible
from bayeslang.inference.cases.expansion import cases_of
from bayeslang.inference.cases.partition import Partition
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.planning.plan import Plan
from bayeslang.model.algebra import structure
from bayeslang.model.constancy import constant_or_same
from bayeslang.model.expression import Expr, Term, Variable, in_order, variables_of
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Letter
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.inference.conjugate.evidence import Rounding

T = TypeVar("T")


class WeightedCases(NamedTuple):
    cases: list[Case]
    weights: Weight | None
    """The cases' probabilities; None if there is only one."""


class Parts:
    """Fifty independent rates are fifty small problems. `cache` may be shared with other sets of factors."""

    def __init__(self, partition: Partition, cache: Cache) -> None:
        self._partition, self._cache, self._own = partition, cache, Cache()
        self._solvers = cache.computed("solvers", Cache)
        """The cases' own. One that also held the cases would make a cycle, and keep its grids for long."""
        self.roundings: dict[Variable, Rounding] = {}
        """Of the linear blocks in the cases so far. Where several cases have an unknown, the largest."""

    @cached_property
    def networks(self) -> list[Network]:
        """Their factors have the product of those observed, but many may have been pooled."""
        partition = self._partition
        return [*(part.network for part in partition.parts(partition.part_of)), *partition.constants]

    def linked_to(self, variables: frozenset[Variable]) -> list[Network]:
        """The parts that these variables depend on."""
        if not (known := self._partition.part_of):
            return []
        reached = variables if all(v in known for v in variables) else ancestry(variables, {})
        return [part.network for part in self._partition.parts(reached)]

    def network_of(self, terms: Iterable[Term]) -> Network:
        """The parts that the terms depend on, as one."""
        return Network.joined(self.linked_to(variables_of(terms)))

    def bearing_on(self, terms: Sequence[Term], factors: Iterable[Factor]) -> tuple[Factor, ...]:
        """Those of its factors that are linked to the terms. A symbol is a constant, so it links none."""
        variables = variables_of(terms)
        laws = self.network_of(terms).laws
        factors = tuple(factor for factor in factors if not laws.keys().isdisjoint(factor.variables))
        if not factors or not self.letters(terms):
            return factors

        def unknowns(factor: Factor | None) -> list[Variable]:
            behind = ancestry(variables if factor is None else factor.variables, {})
            return [each for each in behind if type(each) is not Letter]

        linked = set(linked_groups([None, *factors], unknowns)[0])
        return tuple(factor for factor in factors if factor in linked or not unknowns(factor))

    def letters(self, terms: Sequence[Term]) -> list[Variable]:
        """The symbols that bear on the terms or, if there are none, on the evidence."""
        variables = variables_of(terms)
        unknowns = frozenset(each for each in variables if type(each) is not Letter)
        parts, known = self.linked_to(unknowns) if terms else self.networks, self._partition.part_of
        behind = variables.union(ancestry(unknowns, {}, known), *(part.laws for part in parts))
        return in_order(each for each in behind if type(each) is Letter)

    def cases(self, parts: list[Network]) -> list[Case]:
        """What the factors alone call for, whatever is asked."""
        key = ("cases", *(factor for part in parts for factor in part.factors))
        cases, roundings = self._cache.computed(key, lambda: self._planned(parts))
        self.roundings.update(roundings)
        return cases

    def _planned(self, parts: list[Network]) -> "tuple[list[Case], dict[Variable, Rounding]]":
        cases = cases_of(Plan(Network.joined(parts)), self._solvers)
        found = (item for case in cases for step in case.plan.updates for item in step.roundings)
        return cases, dict(sorted(found, key=lambda item: item[1]))

    def weighted_cases(self, terms: Sequence[Term]) -> WeightedCases:
        return self.remembered("solved", terms, lambda: self._weigh(terms))

    def remembered(self, kind: str, terms: Sequence[Term], compute: Callable[[], T]) -> T:
        return self._own.computed((kind, *map(structure, terms)), compute)

    def folded(self, term: Term) -> Term:
        """A term that has only one value, as a constant. No integral or sample could show that it has."""
        if isinstance(term, Expr) and all(map(is_discrete, term.variables)):
            return self._folded_finite(term)
        return constant_or_same(term, self._can_be_zero)

    def _folded_finite(self, term: Expr) -> Term:
        parts = self.linked_to(term.variables)
        if all(part.is_discrete for part in parts) and all(map(is_discrete, ancestry(term.variables, {}))):
            return term  # Elimination is exact as it is.
        return Network.joined(parts).folded(term)

    def _can_be_zero(self, term: Term) -> bool:
        atoms = (case.solver.marginal(*case.terms).atoms() for case in self.weighted_cases([term]).cases)
        return any(each and np.any(each.values == 0) for each in atoms)

    def _weigh(self, terms: Sequence[Term]) -> WeightedCases:
        terms = list(map(self.folded, terms))
        cases = self.cases(self.linked_to(variables_of(terms)))
        if len(cases) > 1:
            check_comparable(cases := possible(cases))
        plans = [case.plan.focused(terms) if len(cases) == 1 else case.plan for case in cases]
        cases = [_folded(leaf) for plan in plans for leaf in cases_of(plan.asking(terms), self._solvers)]
        if len(cases) > 1:
            check_comparable(cases := possible(cases))
        if not cases:
            raise impossible()
        several = len(cases) > 1
        return WeightedCases(
            cases, Weight.stack([case.evidence for case in cases]).normalised() if several else None
        )

    def are_possible(self, variables: frozenset[Variable]) -> bool:
        """Whether the factors on these variables can all hold. Other faults are for a question to report."""
        parts = [*self.linked_to(variables), *self._partition.constants]
        try:
            return all(any(case.may_hold for case in self.cases([part])) for part in parts)
        except (ImproperError, AccuracyError, SymbolError):
            return True
        except ImpossibleError:
            return False


def _folded(case: Case) -> Case:
    plan = case.plan.folded()
    return case if plan is case.plan else Case(plan, case.cache)
