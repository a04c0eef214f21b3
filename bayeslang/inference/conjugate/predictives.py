"""A parent that nothing else needs is integrated out, which leaves its children with predictive laws."""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.betabinomial import BetaBinomial
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.exponential import Exponential
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.lognormal import LogNormal
from bayeslang.distributions.families.negbinomial import NegBinomial
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.pareto import Pareto
from bayeslang.distributions.families.poisson import Poisson
from bayeslang.distributions.families.student import Student
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.inference.conjugate.posteriors import conjugated
from bayeslang.inference.conjugate.priors import Prior, as_beta, as_gamma, surely_proper
from bayeslang.inference.conjugate.proportions import side
from bayeslang.inference.conjugate.rules import read
from bayeslang.inference.network import Network, ancestry
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine
from bayeslang.model.expression import Expr, Substitution, Term, Variable, mentions, variables_of
from bayeslang.model.factors import Observation
from bayeslang.model.laws import Categorical, Dirichlet, Law, Mixture, Parametric, is_family
from bayeslang.model.products import monomial, quotient, simplified, square
from bayeslang.model.ranges import is_positive
from bayeslang.model.vectors import total
from bayeslang.numerics.limits import check_time

DEEPEST = 30
CHAIN_CELLS = 1_000_000
"""In a chain each child depends on all before it, so the table of their values must stay small."""
UNBOUNDED_VALUES = 100


class Predictive(NamedTuple):
    """The child is `transform` of a draw from `law`."""

    law: Law
    transform: Callable[[Term], Term] | None = None


def collapsed(network: Network, terms: list[Term], chains: bool) -> tuple[Network, list[Term]]:
    """Without the parents whose children can be taken in turn.

    Unless `chains`, it takes only those with one child, and leaves long runs of normals to be combined.
    """
    for _ in count() if chains else range(3):
        laws, needed = dict(network.laws), network.informed | variables_of(terms)
        children: dict[Variable, list[Variable]] = {variable: [] for variable in laws}
        for variable, law in laws.items():
            for parent in law.parents:
                children[parent].append(variable)
        changed: set[Variable] = set()
        replacements: dict[Variable, Term] = {}
        for parent in reversed(network.laws):
            check_time()
            family = children[parent]
            if parent in needed or not family or parent in changed or not changed.isdisjoint(family):
                continue
            if not chains and (len(family) > 1 or _has_random_mean(laws[parent])):
                continue
            if found := _chain(parent, family, laws):
                changed.update(family, laws.pop(parent).parents)
                laws.update(zip(family, (predictive.law for predictive in found), strict=True))
                if transform := found[-1].transform:
                    child = family[-1]
                    replacements[child] = transform(Variable(child.name, child.size, laws[child]))
                    break
        if not changed:
            break
        terms = list(map(Substitution(replacements), terms))
        network = Network(ancestry(laws, laws), network.factors).substituted(replacements)
    return network, terms


def _has_random_mean(law: Law) -> bool:
    return is_family(law, Normal) and isinstance(law.terms[0], Expr)


def _chain(parent: Variable, children: list[Variable], laws: dict[Variable, Law]) -> list[Predictive] | None:
    """Each child's law given those before it."""
    prior, found = laws[parent], []
    if not _worth_chaining([laws[child] for child in children]):
        return None
    for child in children:
        law = laws[child]
        if child.size != (None if isinstance(prior, Dirichlet) else parent.size):
            return None
        if any(isinstance(term, Expr) and term.depth > DEEPEST for term in (*law.terms, *prior.terms)):
            return None
        if (predictive := _predictive(prior, parent, law)) is None:
            return None
        found.append(predictive)
        if child is not children[-1]:
            statistic = read(Observation(law, child), parent, prior)
            pooled = statistic and statistic.pooled(())
            if predictive.transform or not pooled or not (after := conjugated(prior, pooled, parent.size)):
                return None
            prior = after.law
    return found


def _worth_chaining(laws: list[Law]) -> bool:
    """Continuous children that are independent given their parent are best left so, unless there are two."""
    if len(laws) <= 2:
        return True
    return all(each.is_discrete for each in laws) and math.prod(map(_values, laws)) <= CHAIN_CELLS


def _values(law: Law) -> float:
    if isinstance(law, Categorical):
        return len(law.values)
    high = law.support.high
    return float(high) + 1 if high < math.inf else UNBOUNDED_VALUES


def _predictive(prior: Law, parent: Variable, law: Law) -> Predictive | None:
    if isinstance(law, Categorical):
        return _categorical(prior, parent, law)
    if isinstance(law, Parametric) and law.family in _RULES:
        return _RULES[law.family](prior, parent, law)
    return None


def _whole(prior: Prior | None) -> tuple[Term, ...] | None:
    """The parameters of a prior that is a proper member of its family."""
    if prior is None or prior.interval or prior.exponent != 1 or not surely_proper(prior.law):
        return None
    return prior.law.terms


def _categorical(prior: Law, parent: Variable, law: Categorical) -> Predictive | None:
    """Probabilities that are linear in the parent are those at its mean."""
    if isinstance(prior, Dirichlet):
        if law.probabilities is not parent or not is_positive(prior.alphas):
            return None
        return Predictive(Categorical(law.values, ops.divide(prior.alphas, total(prior.alphas))))
    return _at_mean(prior, parent, law) if parent.size is None else None


def _at_mean(prior: Law, parent: Variable, law: Law) -> Predictive | None:
    form = affine(law.terms[0], {parent})
    if form is None or list(form.slopes) != [parent] or not (shapes := _whole(as_beta(prior))):
        return None
    return Predictive(law.map(Substitution({parent: ops.divide(shapes[0], ops.add(*shapes))})))


def _binomial(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    n, p = law.parameters
    shapes, flipped = _whole(as_beta(prior)), side(p, parent)
    if not shapes or flipped is None or mentions(n, parent):
        return None
    return Predictive(Parametric(BetaBinomial, n, *shapes[:: -1 if flipped else 1]))


def _gamma_scaled(prior: Law, parent: Variable, term: Term, sign: int = 1) -> tuple[Term, Term] | None:
    """The shape and rate of `term^sign`, if that has a gamma law."""
    form = monomial(term, parent)
    if form is None or form[1] == 0 or not is_positive(form[0]):
        return None
    parameters = _whole(as_gamma(prior, form[1] * sign))
    return (parameters[0], quotient(parameters[1], ops.power(form[0], sign))) if parameters else None


def _poisson(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    if not (gamma := _gamma_scaled(prior, parent, law.parameters[0])):
        return None
    shape, rate = gamma
    return Predictive(Parametric(NegBinomial, shape, ops.divide(rate, ops.add(rate, 1))))


def _exponential(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    """The Lomax distribution, a Pareto moved to start at 0."""
    if not (gamma := _gamma_scaled(prior, parent, law.parameters[0])):
        return None
    shape, rate = gamma
    return Predictive(Parametric(Pareto, shape, 1), lambda x: ops.multiply(rate, ops.subtract(x, 1)))


def _gamma(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    """A ratio of two gammas, which is the odds of a beta."""
    known, rate = law.parameters
    if mentions(known, parent) or not (gamma := _gamma_scaled(prior, parent, rate)):
        return None
    shape, scale = gamma
    return Predictive(
        Parametric(Beta, shape, known), lambda x: ops.multiply(scale, ops.add(-1, ops.divide(1, x)))
    )


def _normal(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    mean, sd = law.parameters
    if mentions(sd, parent):
        if mentions(mean, parent) or not (gamma := _gamma_scaled(prior, parent, square(sd), -1)):
            return None
        shape, rate = gamma
        student = Parametric(Student, ops.multiply(2, shape), mean, ops.sqrt(quotient(rate, shape)))
        return Predictive(student, fn.exp if law.family is LogNormal else None)
    form = affine(mean, {parent})
    if not is_family(prior, Normal) or form is None or list(form.slopes) != [parent]:
        return None
    centre = ops.multiply(form.slopes[parent], prior.terms[0])
    variance = simplified(
        ops.add(square(sd), ops.multiply(square(form.slopes[parent]), square(prior.terms[1])))
    )
    return Predictive(Parametric(law.family, ops.add(form.offset, centre), ops.sqrt(variance)))


def _uniform(prior: Law, parent: Variable, law: Parametric) -> Predictive | None:
    """Uniform below the least that the parent can be, and a Pareto above it."""
    low, high = law.parameters
    if not is_family(prior, Pareto) or high is not parent or not ops.is_number(low, 0):
        return None
    shape, minimum = prior.terms
    beyond = ops.divide(1, ops.add(shape, 1))
    return Predictive(Mixture((Parametric(Uniform, 0, minimum), prior), (ops.subtract(1, beyond), beyond)))


_RULES: dict[type, Callable[[Law, Variable, Parametric], Predictive | None]] = {
    Bernoulli: _at_mean,
    Binomial: _binomial,
    Poisson: _poisson,
    Exponential: _exponential,
    Gamma: _gamma,
    Normal: _normal,
    LogNormal: _normal,
    Uniform: _uniform,
}
