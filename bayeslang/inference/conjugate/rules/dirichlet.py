"""A Dirichlet prior: dirichlet(alphas) with counts n becomes dirichlet(alphas + n)."""

from collections.abc import Sequence

import numpy as np

from bayeslang.inference.conjugate import marginal_likelihoods
from bayeslang.inference.conjugate.evidence import Evidence
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior
from bayeslang.inference.conjugate.rules.statistic import Statistic, is_count
from bayeslang.model import operators as ops
from bayeslang.model.expression import (
    Expr,
    Substitution,
    Term,
    Variable,
    common_size,
    never,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Censored, Factor, Observation
from bayeslang.model.laws import Categorical, Dirichlet, Law
from bayeslang.model.products import monomial
from bayeslang.model.vectors import Position, total
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array


class Tallies(Statistic):
    rule = "Dirichlet and categorical"
    grouping = Grouping()
    rest: Sequence[Factor] = ()

    def __init__(self, counts: Term) -> None:
        self.counts = counts

    def prior(self, law: Law) -> Prior | None:
        return Prior(law) if isinstance(law, Dirichlet) else None

    def pooled(self, others: Sequence[Statistic]) -> list[Statistic] | None:
        return [self, *others] if all(isinstance(other, Tallies) for other in others) else None

    def posterior(self, prior: Dirichlet) -> Law:
        return Dirichlet(ops.add(prior.alphas, self.counts))

    def evidence(self, prior: Dirichlet) -> list[Evidence]:
        return [Evidence(marginal_likelihoods.dirichlet_sequence, (prior.alphas, self.counts))]


class Frequencies(Tallies):
    """Counts whose `rest` is their likelihood at its peak, which stays moderate however large they are."""

    rule = "Dirichlet and multinomial"

    def __init__(self, counts: Term, best: Factor) -> None:
        self.counts, self.rest = counts, (best,)

    def evidence(self, prior: Dirichlet) -> list[Evidence]:
        return [Evidence(marginal_likelihoods.dirichlet_fit, (prior.alphas, self.counts))]


def poisson(factor: Observation, shares: Variable) -> Statistic | None:
    """Poisson counts that divide a total mean by the shares are multinomial, given their sum."""
    form = monomial(factor.law.terms[0], shares)
    if form is None or form[1] != 1 or common_size([form[0], factor.weight]) or variables_of(factor.data):
        return None
    if size_of(factor.value) is None or not is_count(factor.value) or not (events := total(factor.value)):
        return None
    best = factor.map(Substitution({shares: ops.divide(factor.value, events)}))
    return Frequencies(ops.multiply(factor.weight, factor.value), best)


def categorical(factor: Observation | Censored, shares: Variable) -> Statistic | None:
    """Multinomial data too, which is each category weighted by its count."""
    assert isinstance(factor.law, Categorical)
    if not isinstance(factor, Observation) or shares in variables_of(factor.data):
        return None
    values = factor.law.values
    index = Position(values.tolist())(factor.value)
    if isinstance(index, Expr):
        if factor.size is not None or not _draws_from(factor.value, values):
            return None
        return Tallies(ops.multiply(factor.weight, ops.where(ops.equal(np.arange(len(values)), index), 1, 0)))
    if not never(ops.less(index, 0)):
        return None
    rows = 1 if factor.size is None else factor.size
    return Tallies(Grouping(len(values), arithmetic.broadcast(index, (rows,)), rows).sum(factor.weight))


def _draws_from(value: Term, values: Array) -> bool:
    law = getattr(value, "law", None)
    return isinstance(law, Categorical) and set(law.values.tolist()) <= set(values.tolist())
