"""A law seen as a conjugate prior: a family for some power of the unknown, perhaps cut to an interval."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.families.beta import Beta
from bayeslang.distributions.families.chisquared import ChiSquared
from bayeslang.distributions.families.exponential import Exponential
from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.families.gamma import Gamma
from bayeslang.distributions.families.halfnormal import HalfNormal
from bayeslang.distributions.families.invgamma import InvGamma
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.pareto import Pareto
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.distributions.family import Family
from bayeslang.inference.conjugate.evidence import Evidence, raised
from bayeslang.inference.conjugate.proportions import beta_kernel
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.laws import Density, Law, Parametric, Truncated, is_family
from bayeslang.model.products import monomial
from bayeslang.model.ranges import bounds, is_positive
from bayeslang.model.solving import TermInterval, solve_linear
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, Number, Numeric, Value, is_exact, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, Weight


class Prior(NamedTuple):
    """The density of `unknown^exponent` is that of `law` on `interval`, times `constants`."""

    law: Law
    interval: tuple[Term, Term] | None = None
    constants: tuple[Evidence, ...] = ()
    exponent: Number = 1


class PowerLaw(NamedTuple):
    """The law proportional to `coefficient × x^(order - 1)` between `low` and `high`."""

    order: Term
    coefficient: Term = 1
    low: Term = 0
    high: Term = math.inf

    @property
    def normaliser(self) -> Evidence:
        return Evidence(_power_normaliser, self)


def as_beta(law: Law) -> Prior | None:
    if is_family(law, Beta):
        return Prior(law)
    if isinstance(law, Density) and (written := _written_beta(law)):
        return written
    power = as_power(law)
    if power is None:
        return _cut(law, as_beta(law.base)) if isinstance(law, Truncated) else None
    if size_of(power.order) or isinstance(power.order, Expr) or not _within(power, 0, 1):
        return None
    scaling = (Evidence(raised, (power.order, -1)),) if is_positive(power.order) else ()
    return Prior(Parametric(Beta, power.order, 1), _interval(power, 0, 1), (power.normaliser, *scaling))


def as_gamma(law: Law, exponent: Number) -> Prior | None:
    """As a gamma law for `unknown^exponent`, which is an inverse gamma for a negative exponent."""
    family, size = (Gamma, exponent) if exponent > 0 else (InvGamma, -exponent)
    if isinstance(law, Parametric):
        if law.family is family and size == 1:
            return Prior(law)
        if law.family is Exponential and exponent == 1:
            return Prior(Parametric(Gamma, 1, *law.parameters))
        if law.family is ChiSquared and exponent == 1:
            return Prior(Parametric(Gamma, ops.multiply(HALF, *law.parameters), HALF))
    power = as_power(law)
    if power is None:
        return _cut(law, as_gamma(law.base, exponent)) if isinstance(law, Truncated) else None
    if not _within(power, 0, math.inf):
        return None
    ends = _interval(power, 0, math.inf)
    interval = ends and (ops.power(ends[0], size), ops.power(ends[1], size))
    constants = (power.normaliser, Evidence(raised, (size, -1)))
    return Prior(Parametric(family, ops.divide(power.order, exponent), 0), interval, constants, size)


def as_normal(law: Law) -> Prior | None:
    """As a normal or a flat law."""
    if is_family(law, Normal, Flat):
        return Prior(law)
    if is_family(law, HalfNormal):
        return Prior(Parametric(Normal, 0, *law.parameters), (0, math.inf), (Evidence(raised, (2, 1)),))
    power = as_power(law)
    if power is None:
        return _cut(law, as_normal(law.base)) if isinstance(law, Truncated) else None
    if not ops.is_number(power.order, 1):
        return None
    return Prior(Parametric(Flat), _interval(power, -math.inf, math.inf), (power.normaliser,))


def as_power(law: Law) -> PowerLaw | None:
    if isinstance(law, Parametric):
        family, parameters = law.family, law.parameters
        if family is Flat or family is Uniform:
            return PowerLaw(1, 1, *law.ends)
        if family is Pareto:
            return PowerLaw(ops.negate(parameters[0]), 1, parameters[1])
        if family in (Gamma, InvGamma) and ops.is_number(parameters[1], 0):
            return PowerLaw(parameters[0] if family is Gamma else ops.negate(parameters[0]))
        return None
    if not isinstance(law, (Truncated, Density)) or (base := as_power(law.base)) is None:
        return None
    if isinstance(law, Truncated):
        return _narrowed(base, law.low, law.high)
    region = TermInterval() if law.region is True else solve_linear(law.region, law.bound[0])
    if len(law.bound) > 1 or region is None:
        return None
    base, form = _narrowed(base, region.low, region.high), monomial(law.factor, law.bound[0])
    if form is None or (law.factor is not form[0] and not _within(base, 0, math.inf)):
        return None
    return PowerLaw(
        ops.add(base.order, form[1]), ops.multiply(base.coefficient, form[0]), base.low, base.high
    )


def mass_between(law: Parametric, low: Term, high: Term, exponent: int = 1) -> Evidence:
    return Evidence(partial(_mass, law.family, exponent), (low, high, *law.parameters))


def surely_proper(law: Law) -> bool:
    if not isinstance(law, Parametric) or law.family is Flat:
        return False
    return law.family is Normal or all(map(is_positive, law.parameters))


def _written_beta(law: Density) -> Prior | None:
    """A density such as `1 / sqrt(p * (1 - p))` on the whole of (0, 1)."""
    base = as_power(law.base) if len(law.bound) == 1 and law.region is True else None
    if base is None or not all(map(ops.is_number, base, (1, 1, 0, 1))):
        return None
    kernel = beta_kernel(law.factor, law.bound[0])
    if kernel is None or any(isinstance(term, (Expr, np.ndarray)) for term in kernel):
        return None
    coefficient, a, b = kernel
    constants = () if min(a, b) > -1 else (Evidence(raised, (coefficient, 1)),)
    return Prior(Parametric(Beta, a + 1, b + 1), None, constants)


def _cut(law: Truncated, base: Prior | None) -> Prior | None:
    if base is None or not isinstance(base.law, Parametric) or not surely_proper(base.law):
        return None
    low, high = base.interval or (-math.inf, math.inf)
    low, high = ops.maximum(low, law.low), ops.minimum(high, law.high)
    return Prior(base.law, (low, high), (mass_between(base.law, low, high, -1),))


def _narrowed(power: PowerLaw, low: Term, high: Term) -> PowerLaw:
    return power._replace(low=ops.maximum(power.low, low), high=ops.minimum(power.high, high))


def _within(power: PowerLaw, low: Number, high: Number) -> bool:
    return bool(bounds(power.low).low >= low and bounds(power.high).high <= high)


def _interval(power: PowerLaw, low: Number, high: Number) -> tuple[Term, Term] | None:
    return None if ops.is_number(power.low, low) and ops.is_number(power.high, high) else power[2:]


def _mass(family: type[Family], exponent: int, low: Numeric, high: Numeric, *parameters: Numeric) -> Weight:
    mass = family(*parameters).probability(Interval(low, high))
    return mass if exponent == 1 else ONE / mass


def _power_normaliser(order: Value, coefficient: Value, low: Value, high: Value) -> Weight:
    """One over the integral of x^(order - 1); the coefficient where that is infinite."""
    shape = shape_of(order, coefficient, low, high)
    if not shape and is_exact(order) and order != 0:
        ends = [0 if end == math.inf and order < 0 else arithmetic.power(end, order) for end in (high, low)]
        if is_exact(width := arithmetic.subtract(*ends)):
            return Weight.of(arithmetic.divide(order, width))
    width = to_float(arithmetic.subtract(high, low))
    order, low, high = (np.asarray(to_float(value)) for value in (order, low, high))
    span = np.where(high < np.inf, np.log1p(width / low), np.inf)
    log = order * np.log(np.where(order > 0, high, low)) + np.log(-np.expm1(-abs(order) * span) / abs(order))
    log = np.where(order == 1, np.log(width), np.where(order == 0, np.log(span), log))
    return Weight(np.where(log < np.inf, -log, arithmetic.log(coefficient))[()], 16 * EPSILON)
