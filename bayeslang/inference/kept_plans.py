"""A posterior that is planned once, with inputs in place of some numbers, and filled in for each run."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, NoReturn, cast

from bayeslang.inference.closed_forms import marginals
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.steps import finished_plans
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, structure
from bayeslang.model.expression import Apply, Expr, Operator, Point, Term, Variable, Walk, in_order
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Input, is_finite, is_given
from bayeslang.model.laws import Law
from bayeslang.model.laws.copies import copies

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
    changing: Sequence[Variable]
    """The unknowns whose laws rest on inputs. The others serve every run, with all that is cached on them."""

    @staticmethod
    def of(factors: Sequence[Factor], questions: Sequence[Sequence[Term]]) -> "KeptPlan | None":
        """From the terms of each question. None if the factors split it into cases."""
        if (plan := _only_plan(Plan(Network.of(factors)))) is None:
            return None
        terms = list(dict.fromkeys(term for each in questions for term in each))
        plan, joint = plan.asking(terms), {term for each in questions if len(each) > 1 for term in each}
        laws, planned = dict(plan.network.laws), dict(zip(terms, plan.terms, strict=True))
        shared, predicted = _sharing(), cache(partial(_predicted, plan))
        for term in terms:
            if term not in joint and (own := predicted(cast(Hashable, shared(planned[term])))):
                laws, planned[term] = laws | own.network.laws, own.terms[0]
        laws = Network(laws, plan.network.factors).pruned(planned.values()).laws
        unknowns = in_order(each for each in laws if not isinstance(each, Input))
        declared = copies({each: laws[each].map(shared) for each in unknowns})
        factors = [each for each in plan.network.factors if not all(map(is_given, each.terms))]
        network = Network(
            {new: new.law for new in (cast(Variable, declared(v)) for v in laws if not isinstance(v, Input))},
            tuple(factor.map(lambda term: declared(shared(term))) for factor in factors),
        )
        planned = {term: declared(shared(own)) for term, own in planned.items()}
        formulas = {
            (closed, term): formula
            for term, own in planned.items()
            for closed, find in _FORMULAS
            if (formula := find(own, network))
        }
        changing = (v for v in network.laws if not ancestry([v], {}).keys() <= network.laws.keys())
        return KeptPlan(network, planned, formulas, in_order(changing))

    @property
    def guards(self) -> list[Term]:
        """That its numbers are defined, as planning may have divided by an input."""
        parts: list[Law | Factor] = [*self.network.laws.values(), *self.network.factors]
        found = applications(*self.terms.values(), *(term for part in parts for term in part.terms))
        return [is_finite(each) for each in found if is_given(each) and not _is_total(each.operator)]

    def filled_in(self, point: Point) -> tuple[list[Factor], Callable[[Term], Term]]:
        """The factors that are left, and the change to a term, in unknowns that are declared as planned."""
        replace = copies({each: each.law for each in self.changing}, values=point.known)
        for each in self.changing:
            cast(Variable, replace(each)).serial = each.serial
        factors = [factor.map(replace) for factor in self.network.factors]
        return factors, lambda term: replace(self.terms[term])


def _sharing() -> Walk[Term]:
    """A change that makes one object of the parts that are written alike, so that a run does each once."""
    known: dict[object, Term] = {}

    def rule(term: Term, shared: Walk[Term]) -> Term:
        if not isinstance(term, Apply):
            return term
        arguments = tuple(map(shared, term.arguments))
        key = term.operator, term.size, *(x if isinstance(x, Expr) else structure(x) for x in arguments)
        return known.setdefault(key, Apply(term.operator, arguments, term.size))

    return Walk(rule)


def _only_plan(plan: Plan) -> Plan | None:
    plans = finished_plans(plan)
    return plans[0] if len(plans) == 1 and not (plans[0].summed or plans[0].unsummed) else None


def _predicted(plan: Plan, term: Term) -> Plan | None:
    """The plan for one term, if it only adds unknowns of its own, and so can stand beside the others."""
    own = _only_plan(plan._replace(terms=(term,)))
    if own is None or own.network.factors != plan.network.factors:
        return None
    return own if all(plan.network.laws.get(v, law) is law for v, law in own.network.laws.items()) else None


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

    def _filtered(self, *terms: Term) -> None:
        return None

    def _by_formula(self, formula: Callable[[Term, Network], Any], term: Term) -> Any:
        at = self._formulas.get((formula, term))
        if at is None or (found := at(self._point)) is None:
            raise NeedsSolver
        return found

    def __getattr__(self, name: str) -> NoReturn:
        """Anything else that a posterior holds."""
        raise NeedsSolver
