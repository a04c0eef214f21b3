"""A normal or flat prior on a mean: precisions add, and means are averaged by their precisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.evidence import Evidence
from bayeslang.inference.conjugate.gaussian import Gaussian, Reading, difference
from bayeslang.inference.conjugate.keys import Keys
from bayeslang.inference.conjugate.priors import Prior, as_normal
from bayeslang.inference.conjugate.products import factorised, quotient, simplified, square
from bayeslang.inference.conjugate.rules.statistic import Statistic
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine
from bayeslang.model.expression import Expr, Term
from bayeslang.model.factors import Factor
from bayeslang.model.laws import Law, Parametric, switch


class _Rows(NamedTuple):
    """Normal data whose residual is `offset + slope × unknown`."""

    reading: Reading
    offset: Term
    slope: Term
    keys: Keys

    def total(self, term: Term) -> Term:
        """The weighted sum over each element's rows."""
        return self.keys.spread(self.keys.sum(ops.multiply(self.reading.gaussian.weight, term)))


class Measurements(Statistic):
    """Rows of data, which say nothing until they are pooled."""

    rule = "normal and normal"

    def __init__(self, rows: _Rows) -> None:
        self.rows = rows

    def pooled(self, others: Sequence[Statistic]) -> list[Statistic] | None:
        rows = [part.rows for part in (self, *others) if isinstance(part, Measurements)]
        return [_pool(rows)] if len(rows) > len(others) else None


class Measurement(Statistic):
    """A likelihood `exp(-(x - estimate)² / (2 variance))` for each element that was `seen`."""

    rule = "normal and normal"

    def __init__(
        self, estimate: Term, variance: Term, seen: Term, keys: Keys, rest: Sequence[Factor]
    ) -> None:
        self.estimate, self.variance, self.seen, self.keys, self.rest = estimate, variance, seen, keys, rest

    def prior(self, law: Law) -> Prior | None:
        return as_normal(law)

    def posterior(self, prior: Parametric) -> Law:
        if prior.family is Flat:
            return switch(self.seen, (prior, Parametric(Normal, self.estimate, ops.sqrt(self.variance))))
        mean, variance = prior.parameters[0], square(prior.parameters[1])
        total = ops.add(variance, self.variance)
        gain = ops.multiply(self.seen, quotient(variance, total))
        kept = ops.where(self.seen, quotient(self.variance, total), 1)
        mean = ops.add(ops.multiply(kept, mean), ops.multiply(gain, self.estimate))
        return Parametric(Normal, mean, ops.sqrt(simplified(ops.multiply(kept, variance))))

    def evidence(self, prior: Parametric) -> list[Evidence]:
        return [gaussian.evidence for gaussian in self._gaussians(prior)]

    def factors(self, prior: Law) -> list[Factor]:
        assert isinstance(prior, Parametric)
        return [factor for gaussian in self._gaussians(prior) for factor in gaussian.factors(self.keys.size)]

    def likelihood(self, x: Term) -> Evidence:
        return Gaussian(ops.subtract(x, self.estimate), self.variance, 0, self.seen).evidence

    def _gaussians(self, prior: Parametric) -> list[Gaussian]:
        """The likelihood's area, and the density of the estimate under the prior."""
        area = Gaussian(0, self.variance, ops.negate(self.seen), 0)
        if prior.family is Flat:
            return [area]
        mean, sd = prior.parameters
        variance = simplified(ops.add(square(sd), self.variance))
        return [area, Gaussian(ops.subtract(mean, self.estimate), variance, self.seen, self.seen)]


def mean(reading: Reading, unknown: Expr, keys: Keys) -> Statistic | None:
    form = affine(reading.gaussian.residual, unknown.variables)
    if form is None or len(form.slopes) != 1:
        return None
    ((atom, slope),) = form.slopes.items()
    return Measurements(_Rows(reading, form.offset, slope, keys)) if atom.size == unknown.size else None


def _pool(parts: list[_Rows]) -> Measurement:
    """Weighted least squares for each element. The data remain, as residuals about the estimate."""
    seen = ops.less(0, ops.add(*(part.total(ops.power(part.slope, 2)) for part in parts)))
    if not isinstance(seen, Expr):
        seen = 1 if np.all(seen) else ops.where(seen, 1, 0)
    precisions, sums = [], []
    for part in parts:
        pull = quotient(part.slope, part.reading.gaussian.variance)
        precisions.append(part.total(ops.multiply(pull, part.slope)))
        sums.append(part.total(ops.multiply(-1, pull, part.offset)))
    scale = factorised(ops.add(*precisions))
    precision = _nonzero(scale.constant, seen)
    for base, exponent in scale.powers:
        factor = ops.power(base, exponent)
        precision = ops.multiply(precision, factor if exponent < 0 else _nonzero(factor, seen))
    estimate = ops.add(*(quotient(term, precision) for term in sums))
    rest: list[Factor] = []
    for (gaussian, rows, constants), offset, slope, keys in parts:
        fitted = ops.multiply(-1, slope, keys.at_rows(keys.part(estimate)))
        alone = len(parts) == 1 and keys.one_each and ops.is_number(seen, 1)
        rest += [
            *constants,
            *gaussian._replace(residual=0 if alone else difference(offset, fitted)).factors(rows),
        ]
    return Measurement(estimate, quotient(1, precision), seen, Keys(parts[0].keys.size), rest)


def _nonzero(factor: Term, seen: Term) -> Term:
    """A factor of the precision, with 1 standing in where it is 0 because an element has no data."""
    return factor if ops.is_number(seen, 1) else ops.where(ops.equal(factor, 0), 1, factor)
