"""A case: one of the weighted parts into which a model falls, each of which a single solver can take.

A mixture prior, a point null, a change point and a choice of model all come out as this one shape.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import ImproperError, improper
from bayeslang.inference.network import Network
from bayeslang.inference.planning.methods import ContinuousSolver, elimination_for, solver_for
from bayeslang.inference.planning.plan import Plan
from bayeslang.model import operators as ops
from bayeslang.model.algebra import same
from bayeslang.model.constancy import only_value_or_same
from bayeslang.model.expression import Expr, Point, Term, Variable, variables_of
from bayeslang.model.laws import Law
from bayeslang.numerics.weight import ONE, ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.inference.planning.finite_methods import FiniteSolver


class Case:
    """A finished plan, and the work done on it. `cache` has the work that outlives one question."""

    def __init__(self, plan: Plan, cache: Cache) -> None:
        self.plan, self.cache = plan, cache
        self.network, self.terms = plan.network, plan.terms

    @cached_property
    def solver(self) -> "FiniteSolver | ContinuousSolver":
        network = self.network
        if not self.plan.is_as_declared:
            network = network.linked_to(variables_of(self.terms))
        _check_proper(network, () if network.is_discrete else network.laws)
        return solver_for(network, self.cache)

    @property
    def finite_solver(self) -> "FiniteSolver | None":
        """The solver, if it is elimination, which can answer more questions than the others."""
        return None if isinstance(self.solver, ContinuousSolver) else self.solver

    def with_method(self, moment: int | None) -> Plan:
        """The plan, with the way that each variable goes for the terms' distributions or for a moment."""
        plan, solver = self.plan, self.solver
        if not isinstance(solver, ContinuousSolver):
            return plan._replace(summed=(*plan.summed, *self.network.pruned(self.terms).laws))
        if moment is None:
            return solver.with_method(plan, "marginal", self.terms)
        return solver.with_method(plan, "mean", [ops.power(ops.add(*self.terms), moment)])

    @property
    def may_hold(self) -> bool:
        """Whether the evidence may be positive. No sample could show that it is not, so none is drawn."""
        every = self.network.pruned().parts()
        if self.network.is_discrete and all(part.laws for part in every):
            return all(elimination_for(part, self.cache).may_hold for part in every)
        parts = [part for part in every if part.laws and not part.is_discrete]
        if parts and any(_never_holds(each.event) for each in self.network.conditions):
            return False
        solvers = [ContinuousSolver(part, self.cache) for part in parts]
        if any(solver.samples_evidence for solver in solvers):
            return True
        if parts == every:
            return all(solver.may_hold for solver in solvers)
        return not self.evidence.is_zero

    @cached_property
    def evidence(self) -> Weight:
        """Leaves out the missing constants of improper priors."""
        network = self.network
        if not network.is_discrete and any(_never_holds(each.event) for each in network.conditions):
            return ZERO  # A sample could only fail to find it.
        parts = network.pruned().parts() if network.factors else []
        weights = (
            solver_for(p, self.cache).evidence if p.laws else p.factors[0].likelihood(Point()) for p in parts
        )
        total = reduce(Weight.__mul__, weights, ONE)
        if total.is_zero:
            return total
        _check_proper(network, (*self.plan.priors, *(update.variable for update in self.plan.updates)))
        if not total.log < float("inf"):
            raise improper(", ".join(variable.name for variable in self.plan.priors))
        return total


def _never_holds(event: Term) -> bool:
    return isinstance(event, Expr) and only_value_or_same(event, ()) is False


def _check_proper(network: Network, variables: Iterable[Variable]) -> None:
    """A variable that no factor bears on has all of its law's mass, so that must be finite."""
    for variable in variables:
        law = network.laws.get(variable)
        if law and variable not in network.informed and not law.is_discrete and not law.is_proper:
            raise improper(variable.name)


def total_evidence(cases: Sequence[Case]) -> Weight:
    cases = possible(cases)
    return Weight.stack([case.evidence for case in cases]).sum() if cases else ZERO


def possible(cases: Sequence[Case]) -> list[Case]:
    """Of the cases with positive evidence, those that fix the fewest continuous variables."""
    for densities in sorted({case.plan.fixed_continuous for case in cases}):
        if found := [
            case for case in cases if case.plan.fixed_continuous == densities and not case.evidence.is_zero
        ]:
            return found
    return []


def check_comparable(cases: Sequence[Case]) -> None:
    """Cases can be weighed against each other only if they share every missing constant."""
    for variable in {variable: None for case in cases for variable in case.plan.priors}:
        laws = list(dict.fromkeys(case.plan.priors.get(variable) for case in cases))
        if len(laws) == 1 or all(law is None or law.is_proper for law in laws):
            continue
        if not all(law is not None and laws[0] is not None and _alike(law, laws[0]) for law in laws):
            raise ImproperError(
                f"these hypotheses cannot be compared: the prior of `{variable.name}` is improper, "
                "and they do not share its missing constant",
                f"give `{variable.name}` a proper prior",
            )


def _alike(a: Law, b: Law) -> bool:
    kinds = {(type(law), getattr(law, "family", None), len(law.terms)) for law in (a, b)}
    pairs = zip(a.terms, b.terms, strict=False)
    return len(kinds) == 1 and all(isinstance(x, Expr) or same(x, y) for x, y in pairs)
