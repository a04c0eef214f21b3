"""A gamma prior: gamma(a, b) with a likelihood x^k exp(-e x) becomes gamma(a + k, b + e).

An inverse gamma prior is the same rule for 1 / x, and a power prior is one for any power of x.
"""

import math
from collections.abc import Sequence

import numpy as np

from bayeslang.distributions.families.exponential import Exponential
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.poisson import Poisson
from bayeslang.distributions.families.weibull import Weibull
from bayeslang.inference.conjugate import marginal_likelihoods
from bayeslang.inference.conjugate.evidence import Evidence, raised
from bayeslang.inference.conjugate.gaussian import GaussianRows
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior, as_gamma
from bayeslang.inference.conjugate.rules.statistic import Statistic, StatisticReader, is_count, split
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term
from bayeslang.model.factors import Censored, Factor, Observation
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.products import monomial, quotient
from bayeslang.model.ranges import bounds, is_positive
from bayeslang.numerics.arithmetic import HALF, Number, are_labels, one_number


class Events(Statistic):
    """A likelihood `x^count exp(-exposure x)`, where x is the unknown to the power `exponent`."""

    _averaged = staticmethod(marginal_likelihoods.gamma_kernel)
    _given = staticmethod(marginal_likelihoods.kernel)

    def __init__(
        self,
        count: Term,
        exposure: Term,
        exponent: Number,
        grouping: Grouping,
        rest: Sequence[Factor],
        data: str,
    ) -> None:
        self.totals, self.exponent, self.grouping, self.rest = (count, exposure), exponent, grouping, rest
        self.rule = f"{'gamma' if exponent > 0 else 'inverse gamma'} and {data}"

    def prior(self, law: Law) -> Prior | None:
        return as_gamma(law, self.exponent)

    def posterior(self, prior: Parametric) -> Law:
        return Parametric(
            prior.family, *map(ops.add, prior.parameters, map(self.grouping.to_elements, self.totals))
        )

    def evidence(self, prior: Parametric) -> list[Evidence]:
        return [Evidence(self._averaged, (*map(self.grouping.part, prior.parameters), *self.totals))]

    def likelihood(self, x: Term) -> Evidence:
        return Evidence(self._given, (ops.power(self.grouping.part(x), self.exponent), *self.totals))

    def pooled(self, others: Sequence[Statistic]) -> list[Statistic] | None:
        alike = all(isinstance(other, Events) and other.exponent == self.exponent for other in others)
        return [self, *others] if alike else None


class PoissonCounts(Events):
    """The same as a Poisson probability, whose constant keeps a huge count's logarithm small."""

    _averaged = staticmethod(marginal_likelihoods.gamma_poisson)
    _given = staticmethod(marginal_likelihoods.poisson)


def poisson(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    if not isinstance(factor, Observation) or not is_count(factor.value):
        return None
    return _counts(factor.value, factor.law.terms[0], factor.weight, unknown, grouping, "Poisson")


def gamma(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """With a known shape k, the density of t is k / t times the Poisson probability of k events by then."""
    shape, rate = factor.law.terms
    if not isinstance(factor, Observation) or are_labels(time := factor.value) or not is_positive(time):
        return None
    if isinstance(shape, Expr) and not shape.variables.isdisjoint(unknown.variables):
        return None
    scaling = Evidence(raised, (ops.divide(shape, time), factor.weight)).over(grouping.rows)
    return _counts(shape, ops.multiply(rate, time), factor.weight, unknown, grouping, "gamma", scaling)


def exponential(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    return _lifetimes(factor, factor.law.terms[0], 1, unknown, grouping, "exponential")


def weibull(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """With a known shape k, t^k is exponential."""
    shape, scale = factor.law.terms
    if isinstance(shape, (Expr, np.ndarray)):
        return None
    return _lifetimes(
        factor, ops.power(scale, ops.negate(shape)), one_number(shape), unknown, grouping, "Weibull"
    )


def variance(reading: GaussianRows, unknown: Expr, grouping: Grouping) -> Statistic | None:
    """Each normal datum is half an event for its precision, with half its square as the exposure."""
    residual, variance, count, weight, scatter = reading.gaussian
    if (form := monomial(variance, unknown)) is None or form[1] == 0:
        return None
    coefficient, exponent = form
    squares = ops.add(scatter, ops.multiply(weight, ops.power(residual, 2)))
    events, exposure = ops.multiply(HALF, count), quotient(ops.multiply(HALF, squares), coefficient)
    scaling = Evidence(raised, (ops.multiply(math.tau, coefficient), ops.negate(events))).over(grouping.rows)
    return Events(
        grouping.sum(events), grouping.sum(exposure), -exponent, grouping, (*reading.rest, scaling), "normal"
    )


def _counts(
    count: Term, mean: Term, weight: Term, unknown: Expr, grouping: Grouping, data: str, *rest: Factor
) -> Statistic | None:
    if (form := monomial(mean, unknown)) is None or form[1] == 0:
        return None
    exposure, exponent = form
    if grouping.one_each and ops.is_number(weight, 1):
        return PoissonCounts(count, exposure, exponent, grouping, rest, data)
    totals = grouping.sum(ops.multiply(weight, count)), grouping.sum(ops.multiply(weight, exposure))
    return PoissonCounts(
        *totals, exponent, grouping, (*rest, split(count, exposure, weight, grouping, totals)), data
    )


def _lifetimes(
    factor: Observation | Censored, rate: Term, shape: Number, unknown: Expr, grouping: Grouping, data: str
) -> Statistic | None:
    """Every lifetime adds to the exposure, and one that was seen to end is an event."""
    time, weight = factor.data[0], factor.weight
    if (form := monomial(rate, unknown)) is None or form[1] == 0 or are_labels(time):
        return None
    coefficient, exponent = form
    events: Term
    if isinstance(factor, Censored):
        if bounds(factor.high).low < math.inf:
            return None
        time, events, rest = ops.maximum(time, 0), 0, []
    elif bounds(time).low >= 0:
        hazard = ops.multiply(coefficient, shape, ops.power(time, shape - 1))
        events, rest = weight, [Evidence(raised, (hazard, weight)).over(grouping.rows)]
    else:
        return None
    exposure = ops.multiply(weight, coefficient, ops.power(time, shape))
    return Events(grouping.sum(events), grouping.sum(exposure), exponent, grouping, rest, data)


READERS: dict[type, StatisticReader] = {
    Poisson: poisson,
    Gamma: gamma,
    Exponential: exponential,
    Weibull: weibull,
}
