"""A normal or flat prior on a mean: precisions add, and means are averaged by their precisions."""

from collections.abc import Sequence

from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.evidence import Evidence
from bayeslang.inference.conjugate.gaussian import Gaussian, GaussianRows, difference
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior, as_normal
from bayeslang.inference.conjugate.rules.statistic import Statistic
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine
from bayeslang.model.expression import Expr, Term, always, applies, variables_of
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import is_formula
from bayeslang.model.laws import Law, Parametric, switch
from bayeslang.model.products import Product, alike, factorised, quotient, simplified, square
from bayeslang.model.ranges import is_positive


class Measurement(Statistic):
    """A likelihood `exp(-(x - estimate)² / (2 variance))` for each element whose `seen` is 1, and not 0."""

    rule = "normal and normal"

    def __init__(
        self, estimate: Term, variance: Term, seen: Term, grouping: Grouping, rest: Sequence[Factor]
    ) -> None:
        self.estimate, self.variance, self.seen, self.grouping, self.rest = (
            estimate,
            variance,
            seen,
            grouping,
            rest,
        )

    def prior(self, law: Law) -> Prior | None:
        return as_normal(law)

    def posterior(self, prior: Parametric) -> Law:
        if prior.family is Flat:
            return switch(self.seen, (prior, Parametric(Normal, self.estimate, ops.sqrt(self.variance))))
        mean, variance = self._averaged(prior.parameters[0], square(prior.parameters[1]), 1)
        return Parametric(Normal, mean, ops.sqrt(variance))

    def evidence(self, prior: Parametric) -> list[Evidence]:
        return [gaussian.evidence for gaussian in self._gaussians(prior)]

    def factors(self, prior: Law) -> list[Factor]:
        assert isinstance(prior, Parametric)
        return [
            factor for gaussian in self._gaussians(prior) for factor in gaussian.factors(self.grouping.size)
        ]

    def likelihood(self, x: Term) -> Evidence:
        return Gaussian(ops.subtract(x, self.estimate), self.variance, 0, self.seen).evidence

    def merged(self, other: "Measurement") -> "Measurement":
        """Both as one. Their disagreement is a factor, which no rounding of the average can spoil."""
        gap, total = ops.subtract(self.estimate, other.estimate), ops.add(self.variance, other.variance)
        disagreement = Gaussian(gap, total, 0, ops.multiply(self.seen, other.seen)).factors(
            self.grouping.size
        )
        estimate, variance = self._averaged(other.estimate, other.variance, other.seen)
        seen = _is_above_zero(ops.add(self.seen, other.seen))
        return Measurement(estimate, variance, seen, self.grouping, [*self.rest, *other.rest, *disagreement])

    def _averaged(self, mean: Term, variance: Term, seen: Term) -> tuple[Term, Term]:
        total = ops.add(variance, self.variance)
        gain = ops.multiply(self.seen, ops.where(seen, quotient(variance, total), 1))
        kept = ops.multiply(seen, ops.where(self.seen, quotient(self.variance, total), 1))
        mean = ops.add(ops.multiply(kept, mean), ops.multiply(gain, self.estimate))
        return mean, ops.where(seen, simplified(ops.multiply(kept, variance)), self.variance)

    def _gaussians(self, prior: Parametric) -> list[Gaussian]:
        """The likelihood's area, and the density of the estimate under the prior."""
        area = Gaussian(0, self.variance, ops.negate(self.seen), 0)
        if prior.family is Flat:
            return [area]
        mean, sd = prior.parameters
        variance = simplified(ops.add(square(sd), self.variance))
        return [area, Gaussian(ops.subtract(mean, self.estimate), variance, self.seen, self.seen)]


class NormalMean(Statistic):
    """Normal data whose residual is `offset + slope × unknown`. They are pooled into one measurement."""

    rule = Measurement.rule

    def __init__(self, reading: GaussianRows, offset: Term, slope: Term, grouping: Grouping) -> None:
        self.reading, self.offset, self.slope, self.grouping = reading, offset, slope, grouping
        self.pull = quotient(slope, reading.gaussian.variance)
        self.precision = self.total(ops.multiply(self.pull, slope))

    def total(self, term: Term) -> Term:
        """The weighted sum over each element's rows."""
        return self.grouping.to_elements(self.grouping.sum(ops.multiply(self.reading.gaussian.weight, term)))

    def scale(self) -> Term:
        """The part of the precision that comes from an unknown variance."""
        unknown = variables_of([self.reading.gaussian.variance])
        return Product(
            1, tuple(p for p in factorised(self.precision).powers if p[0].variables & unknown)
        ).unit

    def pooled(self, others: Sequence[Statistic]) -> list[Statistic] | None:
        parts = [part for part in (self, *others) if isinstance(part, NormalMean)]
        if len(parts) <= len(others):
            return None
        return [_all_merged([_fitted(group) for group in alike(parts, NormalMean.scale)])]


def mean(reading: GaussianRows, unknown: Expr, grouping: Grouping) -> Statistic | None:
    form = affine(reading.gaussian.residual, unknown.variables)
    if form is None or len(form.slopes) != 1:
        return None
    ((atom, slope),) = form.slopes.items()
    return NormalMean(reading, form.offset, _sealed(slope), grouping) if atom.size == unknown.size else None


def _sealed(slope: Term) -> Term:
    """With its sums safe from rearrangement: one that cancels must round alike wherever it is used."""
    if applies(slope, ops.add):
        first, *rest = slope.arguments
        return difference(first, ops.negate(ops.add(*rest)))
    if applies(slope, ops.multiply):
        return ops.multiply(*map(_sealed, slope.arguments))
    return slope


def _fitted(parts: list[NormalMean]) -> Measurement:
    """Weighted least squares for each element. The data remain, as residuals about the estimate."""
    seen = _is_above_zero(ops.add(*(part.total(ops.power(part.slope, 2)) for part in parts)))
    scale = factorised(ops.add(*(part.precision for part in parts)))
    precision = _nonzero(scale.constant, seen)
    for base, exponent in scale.powers:
        factor = ops.power(base, exponent)
        precision = ops.multiply(precision, factor if exponent < 0 else _nonzero(factor, seen))
    sums = (part.total(ops.multiply(-1, part.pull, part.offset)) for part in parts)
    estimate = ops.add(*(quotient(term, precision) for term in sums))
    rest: list[Factor] = []
    for part in parts:
        gaussian, rows, constants = part.reading
        fitted = ops.multiply(-1, part.slope, part.grouping.at_rows(part.grouping.part(estimate)))
        perfect = len(parts) == 1 and part.grouping.one_each and ops.is_number(seen, 1)
        residual = 0 if perfect else _residual(part.offset, fitted)
        rest += [*constants, *gaussian._replace(residual=residual).factors(rows)]
    return Measurement(estimate, quotient(1, precision), seen, Grouping(parts[0].grouping.size), rest)


def _residual(offset: Term, fitted: Term) -> Term:
    """Slope by slope, so that an unknown which the fit has absorbed is seen to have dropped out."""
    means = {variable for variable in variables_of([offset]) if as_normal(variable.law)}
    data, fit = affine(offset, means), affine(fitted, means)
    if data is None or fit is None:
        return ops.subtract(offset, fitted)
    parts = [(ops.subtract if isinstance(data.offset, Expr) else difference)(data.offset, fit.offset)]
    slopes: list[tuple[Expr, Term, Term]] = [(atom, slope, 0) for atom, slope in data.slopes.items()]
    slopes += [(atom, 0, slope) for atom, slope in fit.slopes.items()]
    for group in alike(slopes, lambda entry: entry[0]):
        atoms, own, taken = zip(*group, strict=True)
        parts.append(ops.multiply(difference(ops.add(*own), ops.add(*taken)), atoms[0]))
    return ops.add(*parts)


def _all_merged(parts: list[Measurement]) -> Measurement:
    half = len(parts) // 2
    return _all_merged(parts[:half]).merged(_all_merged(parts[half:])) if half else parts[0]


def _is_above_zero(term: Term) -> Term:
    event = (is_formula(term) and is_positive(term)) or ops.less(0, term)
    return event if isinstance(event, Expr) else 1 if always(event) else ops.where(event, 1, 0)


def _nonzero(factor: Term, seen: Term) -> Term:
    """A factor of the precision, with 1 standing in where it is 0 because an element has no data."""
    return factor if ops.is_number(seen, 1) else ops.where(ops.equal(factor, 0), 1, factor)
