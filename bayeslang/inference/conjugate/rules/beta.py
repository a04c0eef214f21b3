"""A beta prior: beta(a, b) with s successes and f failures becomes beta(a + s, b + f)."""

from collections.abc import Sequence

import numpy as np

from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.geometric import Geometric
from bayeslang.distributions.families.negbinomial import NegBinomial
from bayeslang.inference.conjugate import marginal_likelihoods
from bayeslang.inference.conjugate.evidence import Evidence, raised
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior, as_beta
from bayeslang.inference.conjugate.proportions import side
from bayeslang.inference.conjugate.rules.statistic import Statistic, StatisticReader, is_count, split
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, always, applies, variables_of
from bayeslang.model.factors import Censored, Condition, Factor, Observation, Potential
from bayeslang.model.laws import Categorical, Law, Parametric
from bayeslang.model.ranges import is_whole
from bayeslang.model.vectors import stack
from bayeslang.numerics.arithmetic import are_labels
from bayeslang.numerics.weight import ONE


class Trials(Statistic):
    rule = "beta and binomial"

    def __init__(self, successes: Term, failures: Term, grouping: Grouping, rest: Sequence[Factor]) -> None:
        self.counts, self.grouping, self.rest = (successes, failures), grouping, rest

    def prior(self, law: Law) -> Prior | None:
        return as_beta(law)

    def posterior(self, prior: Parametric) -> Law:
        return Parametric(Beta, *map(ops.add, prior.parameters, map(self.grouping.to_elements, self.counts)))

    def evidence(self, prior: Parametric) -> list[Evidence]:
        return [
            Evidence(
                marginal_likelihoods.beta_binomial, (*map(self.grouping.part, prior.parameters), *self.counts)
            )
        ]

    def likelihood(self, x: Term) -> Evidence:
        return Evidence(marginal_likelihoods.binomial, (self.grouping.part(x), *self.counts))


def binomial(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """Bernoulli data too."""
    *trials, p = factor.law.terms
    if not isinstance(factor, Observation) or (p is not unknown and side(p, unknown) is None):
        return None
    if not is_count(factor.value):
        return None
    failures = ops.subtract(trials[0] if trials else 1, factor.value)
    if is_count(failures):
        return _trials(factor.value, failures, p, factor.weight, unknown, grouping)
    if not isinstance(failures, Expr) or not is_whole(failures):
        return None
    enough = Condition(ops.either(ops.at_most(0, failures), ops.equal(factor.weight, 0)))
    return _trials(factor.value, ops.maximum(failures, 0), p, factor.weight, unknown, grouping, enough)


def negative_binomial(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """Geometric data too. Of the orders that a binomial counts, those that end in a success remain."""
    *given, p = factor.law.terms
    successes = given[0] if given else 1
    if not isinstance(factor, Observation) or not is_count(factor.value):
        return None
    share = ops.divide(successes, ops.add(successes, factor.value))
    last = Evidence(raised, (share, factor.weight)).over(grouping.rows)
    return _trials(successes, factor.value, p, factor.weight, unknown, grouping, last)


def two_rows(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """A table such as {H: p, T: 1 - p}."""
    law = factor.law
    assert isinstance(law, Categorical)
    if not isinstance(factor, Observation) or len(law.values) != 2 or not applies(law.probabilities, stack):
        return None
    p, q = law.probabilities.arguments
    if {side(p, unknown), side(q, unknown)} != {0, 1}:
        return None
    first, second = (ops.equal(factor.value, value) for value in law.values.tolist())
    known = ops.either(first, second)
    rest = (Condition(known),) if not always(known) else ()
    return _trials(ops.where(first, 1, 0), ops.where(first, 0, 1), p, factor.weight, unknown, grouping, *rest)


def _trials(
    s: Term, f: Term, p: Term, weight: Term, unknown: Expr, grouping: Grouping, *rest: Factor
) -> Trials | None:
    """From rows whose likelihood is binomial in `p`, which is the unknown or its complement."""
    flipped = 0 if p is unknown else side(p, unknown)
    if flipped is None or not unknown.variables.isdisjoint(variables_of((s, f))) or are_labels(s):
        return None
    if flipped:
        s, f = f, s
    if grouping.one_each and ops.is_number(weight, 1):
        return Trials(s, f, grouping, rest)
    successes, failures = grouping.sum(ops.multiply(weight, s)), grouping.sum(ops.multiply(weight, f))
    n, total = ops.add(s, f), ops.add(successes, failures)
    if not isinstance(n, Expr) and np.all(n == 1):
        order = Evidence(marginal_likelihoods.one_order, (successes, failures)).over(grouping.groups)
        return Trials(successes, failures, grouping, (*rest, order))
    # Given the totals the rows are hypergeometric, which is a ratio of multinomials.
    whole = split(n, n, weight, grouping, (total, total))
    hypergeometric = (
        split(s, n, weight, grouping, (successes, total)),
        split(f, n, weight, grouping, (failures, total)),
        Potential(lambda *values: ONE / whole.function(*values), *whole.arguments),
    )
    return Trials(successes, failures, grouping, (*rest, *hypergeometric))


READERS: dict[type, StatisticReader] = {
    Bernoulli: binomial,
    Binomial: binomial,
    Geometric: negative_binomial,
    NegBinomial: negative_binomial,
    Categorical: two_rows,
}
