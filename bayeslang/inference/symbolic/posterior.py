"""A posterior whose laws have symbols in them."""

import math
from collections.abc import Sequence

from bayeslang.errors import ImproperError, no_evidence
from bayeslang.inference.closed_forms.moments import averaged_out
from bayeslang.inference.conjugate import shares, update
from bayeslang.inference.conjugate.gaussian import difference
from bayeslang.inference.conjugate.predictives import collapsed
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.planning import lowering
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.steps import with_stated_values
from bayeslang.inference.symbolic import densities
from bayeslang.inference.symbolic.algebra import Algebra, decided, too_long
from bayeslang.inference.symbolic.assumptions import assumed
from bayeslang.inference.symbolic.densities import PI, NoFormula
from bayeslang.model import formulas, vectors
from bayeslang.model import operators as ops
from bayeslang.model.algebra import degree, is_element, same
from bayeslang.model.expression import (
    Apply,
    Expr,
    Substitution,
    Term,
    Variable,
    applies,
    rewriter,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Condition, Factor, ObservedDraws, check_spread_is_known
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.model.functionals import Functional
from bayeslang.model.inputs import Letter, is_given, letters_in
from bayeslang.model.laws import Dirichlet, Law, Parametric
from bayeslang.model.products import positive

_MOST_ELEMENTS = 200


class SymbolicPosterior:
    """For questions about `terms`, which are scalars. A method raises `NoFormula` if it finds none."""

    def __init__(self, factors: Sequence[Factor], terms: Sequence[Term]) -> None:
        plan = with_stated_values(_in_scalars(Plan(Network.of(factors, terms), tuple(terms))))
        forth, self._back = assumed(plan.network)
        laws = {v: law.map(forth) for v, law in plan.network.laws.items() if not isinstance(v, Letter)}
        self.factors = [factor.map(forth) for factor in plan.network.factors]
        self.terms = list(map(forth, plan.terms))
        mentioned = variables_of([*self.terms, *(term for each in self.factors for term in each.terms)])
        self.model = Network(ancestry(mentioned.union(laws), laws), tuple(self.factors))
        """As it was declared, but with the letters that know their ranges."""
        self.network, replaced, self.updates = update(self.model)
        self._replace = Substitution(replaced)
        self._originals = Substitution(
            {new: old for old in plan.network.laws if isinstance(new := forth(old), Letter)}
        )
        inner = variables_of(map(self._back, self.model.laws))
        self._algebra = Algebra(each for each in {PI, *inner, *self.model.laws} if each.size is None)
        self._not_negative = [
            each.event.arguments[1]
            for each in self.network.conditions
            if applies(each.event, ops.at_most) and ops.is_number(each.event.arguments[0], 0)
        ]
        """What the data's being possible implies, as that the failures `n - y` are not negative."""
        self._plain = rewriter(self._plain_part)
        self.provisos: list[Term] = []
        """The events under which the formulas so far hold."""

    def simplified(self, term: Term) -> Term:
        """In the script's own symbols."""
        if size_of(term) is not None:
            return vectors.stack(*map(self.simplified, vectors.elements(term)))
        simplify = self._algebra.simplified
        return simplify(self._plain(self._back(simplify(self._plain(term)))))

    def product(self, powers: SymbolicPowers) -> Term:
        plain = [(x if x is None else self._plain(x), self._plain(power)) for x, power in powers]
        product = self._algebra.product(plain)
        return product if self._back(product) is product else self.simplified(product)

    def factored(self, term: Term) -> Term:
        return self._algebra.factored(self.simplified(term))

    def collected(self, powers: SymbolicPowers) -> SymbolicPowers:
        """A product with each base once."""
        plain = [(x if x is None else self._plain(x), self._plain(power)) for x, power in powers]
        return self._algebra.collected(plain)

    def as_declared(self, term: Term) -> Term:
        """A formula as a term that the script can go on with."""
        return substitute(self._originals(term), {PI: math.pi})

    def _plain_part(self, term: Term) -> Term | None:
        """Without what the rules write for the sake of floats, of lists, and of cases that cannot arise."""
        if not isinstance(term, Apply):
            return None
        if term.operator is vectors.total:
            return self._plain(ops.add(*vectors.elements(term.arguments[0])))
        for each in self._not_negative if term.operator is ops.maximum else ():
            if same(term, ops.maximum(0, each)):
                return self._plain(each)
        if term.operator is ops.select or term.size is not None:
            return None
        parts = list(map(self._plain, term.arguments))
        if isinstance(term.operator, Functional):
            return self._plain(self._functional(term.operator, parts))
        plain = ops.subtract(*parts) if term.operator is difference else term.operator(*parts)
        plain = parts[0] if term.operator is positive else plain
        return plain if (settled := decided(plain)) is None else settled

    def _functional(self, operator: Functional, parts: list[Term]) -> Term:
        law = operator.law.with_terms(parts[operator.own :])
        return self._density(law, parts[0]) if operator.name == "pdf" else self.summary(operator.name, law)

    def law(self, term: Term) -> Law:
        """That of an unknown or an outcome."""
        term = self._replace(term)
        network, (term,) = collapsed(self.network.pruned([term]), [term], chains=True)
        variable = term.arguments[0] if is_element(term) else term
        if not isinstance(variable, Variable):
            raise NoFormula
        law = self._final(variable, network)
        if not all(map(is_given, law.terms)):
            raise NoFormula
        if is_element(term) and isinstance(law, Dirichlet):
            return shares(law).element(term.arguments[1])
        return law

    def _final(self, variable: Variable, network: Network) -> Law:
        law = network.laws[variable]
        if variable in network.informed or not isinstance(law, Parametric | Dirichlet):
            raise NoFormula
        if not law.is_proper:
            hint = f"observe some data, or give `{variable.name}` a proper prior"
            raise ImproperError(f"the posterior of `{variable.name}` is improper", hint)
        return law

    def summary(self, word: str, law: Law) -> Term:
        """The law's mean, variance, median or mode."""
        found = formulas.summary(word, law.family, law.parameters) if isinstance(law, Parametric) else None
        if found is None:
            raise NoFormula
        self._provided(found[1])
        return found[0]

    def _provided(self, event: Term) -> None:
        for each in ops.conjuncts(event):
            if isinstance(each, Apply) and not is_given(each):
                raise NoFormula
            each = each.operator(*map(self.simplified, each.arguments)) if isinstance(each, Apply) else each
            if not isinstance(each := self._plain(each), Expr) and not each:
                raise NoFormula
            if isinstance(each, Expr) and not any(same(each, other) for other in self.provisos):
                self.provisos.append(each)

    def mean(self, term: Term) -> Term:
        """By the law of total expectation, one unknown at a time, if it is at most quadratic in each."""
        term = self._replace(term)
        if is_element(term):
            return self.summary("mean", self.law(term))
        network, (term,) = collapsed(self.network.pruned([term]), [term], chains=True)
        for variable in reversed(network.laws):
            if isinstance(variable, Letter) or variable not in variables_of([term]):
                continue
            law = self._final(variable, network)
            if variable.size is not None or (power := degree(term, variable)) > 2:
                raise NoFormula
            mean, variance = self.summary("mean", law), self.summary("variance", law) if power == 2 else 0
            term = averaged_out(term, variable, mean, variance)
            term = self._algebra.simplified(self._plain(term))
        return term

    def variance(self, term: Term) -> Term:
        try:
            return self.summary("variance", self.law(term))
        except NoFormula:
            return self.mean(ops.power(ops.subtract(term, self.mean(term)), 2))

    def density(self, term: Term, x: Term) -> Term:
        return self._density(self.law(term), x)

    def _density(self, law: Law, x: Term) -> Term:
        low, high = law.ends
        inside = ops.at_most if law.is_discrete else ops.less
        if law.is_whole and not isinstance(x, Expr) and x % 1:  # type: ignore[operator]
            raise NoFormula
        self._provided(ops.is_infinite(low) or inside(low, x))
        self._provided(ops.is_infinite(high) or inside(x, high))
        return self.product(densities.density(law, x))

    def evidence(self) -> Term:
        """Likelihood × prior / posterior, which is the same at every value of the unknowns."""
        check_spread_is_known(self.factors)
        powers = [each for factor in self.factors for each in densities.likelihood(factor)]
        for variable, prior in self.model.laws.items():
            if variable in self.model.informed and not isinstance(variable, Letter):
                if not prior.is_proper:
                    raise no_evidence(variable.name)
                if variable not in self.network.laws:
                    raise NoFormula
                posterior = densities.density(self._final(variable, self.network), variable)
                powers += densities.density(prior, variable) + densities.inverse(posterior)
        if not is_given(evidence := self.product(powers)):
            raise NoFormula
        return evidence


def _in_scalars(plan: Plan) -> Plan:
    """With an unknown for each element of a list, and a factor for each row that has its own symbols."""
    for variable, law in reversed(plan.network.laws.items()):
        if variable.size is not None and not law.event_size:
            if variable.size > _MOST_ELEMENTS:
                raise too_long()
            plan = plan.rewritten(*lowering.with_scalars(plan.network, variable, plan.terms))
    factors = [row for factor in plan.network.factors for row in _rows(factor)]
    return plan.rewritten(Network(plan.network.laws, tuple(factors)))


def _rows(factor: Factor) -> list[Factor]:
    lists = [term for term in factor.terms if isinstance(term, Expr) and term.size is not None]
    has_own = any(letters_in(term) or len(term.variables) > 1 for term in lists)
    if not isinstance(factor, ObservedDraws | Condition) or not has_own or not factor.size:
        return [factor]
    return [factor] if factor.size > _MOST_ELEMENTS else list(map(factor.rows, range(factor.size)))
