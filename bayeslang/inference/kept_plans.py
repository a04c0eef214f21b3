"""A posterior that is planned once, with inputs in place of some numbers, and filled in for each run."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from bayeslang.inference.cases.batches import finished_plans
from bayeslang.inference.closed_forms import marginals
from bayeslang.inference.network import Network
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Operator, Point, Substitution, Term, Variable, in_order
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Input, is_finite, is_given
from bayeslang.model.laws import Law

_FORMULAS = (
    (marginals.closed_marginal, marginals.marginal_formula),
    (marginals.closed_probability, marginals.probability_formula),
)
_Formulas = Mapping[tuple[Callable[..., Any], Term], Callable[[Point], Any]]
"""For each closed form and term that has one, its value as a function of the inputs."""


class KeptPlan(NamedTuple):
    """It holds for the inputs at which the evidence is positive, which is for the caller to check."""

    network: Network
    terms: Mapping[Term, Term]
    """What has become of each term that is asked about."""
    formulas: _Formulas

    @staticmethod
    def of(factors: Sequence[Factor], terms: Sequence[Term]) -> "KeptPlan | None":
        """None if the factors split it into cases."""
        plans = finished_plans(Plan(Network.of(factors)))
        if len(plans) != 1 or plans[0].summed or plans[0].unsummed:
            return None
        network, planned = plans[0].extended(terms)
        network = Network(
            {v: law for v, law in network.laws.items() if not isinstance(v, Input)},
            tuple(factor for factor in network.factors if not all(map(is_given, factor.terms))),
        )
        formulas = {
            (closed, term): formula
            for term, own in zip(terms, planned, strict=True)
            for closed, find in _FORMULAS
            if (formula := find(own, network))
        }
        return KeptPlan(network, dict(zip(terms, planned, strict=True)), formulas)

    @property
    def guards(self) -> list[Term]:
        """That its numbers are defined, as planning may have divided by an input."""
        parts: list[Law | Factor] = [*self.network.laws.values(), *self.network.factors]
        found = applications(*self.terms.values(), *(term for part in parts for term in part.terms))
        return [is_finite(each) for each in found if is_given(each) and not _is_total(each.operator)]

    def filled_in(self, point: Point) -> tuple[list[Factor], Callable[[Term], Term]]:
        """The factors that are left, and the change to a term, in unknowns that are declared as planned."""
        laws = self.network.laws
        unknowns = {old: Variable(old.name, old.size) for old in in_order(laws)}
        replace = Substitution({**point.known, **unknowns})
        for old, new in unknowns.items():
            new.law = laws[old].substituted(replace)
        factors = [factor.substituted(replace) for factor in self.network.factors]
        return factors, lambda term: replace(self.terms[term])


def _is_total(operator: Operator) -> bool:
    """Whether it is defined for all finite numbers."""
    return operator in (ops.add, ops.multiply) or "picks" in operator.rules or "is_step" in operator.rules


class NeedsSolver(Exception):
    """A question has gone beyond the formulas of a kept plan."""


class FormulasAt(Posterior):
    """A kept plan's closed forms at some inputs. They are asked about in the terms that were planned."""

    def __init__(self, plan: KeptPlan, point: Point) -> None:
        self._formulas, self._point, self._belief = plan.formulas, point, None

    def letters(self, terms: Sequence[Term]) -> list[Variable]:
        return []

    def _by_formula(self, formula: Callable[[Term, Network], Any], term: Term) -> Any:
        at = self._formulas.get((formula, term))
        if at is None or (found := at(self._point)) is None:
            raise NeedsSolver
        return found

    def __getattr__(self, name: str) -> NoReturn:
        """Anything else that a posterior holds."""
        raise NeedsSolver
