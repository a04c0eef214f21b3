"""Densities and likelihoods as products of powers, from the formulas that the families declare."""

import math
from typing import Any

from bayeslang.model import formulas
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Point, Term, substitute
from bayeslang.model.factors import Censored, Factor, LogFactor, NormalSummary, Observation
from bayeslang.model.formulas import SymbolicPowers
from bayeslang.model.inputs import Letter
from bayeslang.model.laws import Categorical, Density, Dirichlet, Law, Parametric, Truncated
from bayeslang.model.vectors import Position, elements, take
from bayeslang.numerics.interval import Interval

PI = Letter("pi", Interval(3, 4))
PI.serial = -1
_MOST_ROWS = 2000


class NoFormula(Exception):
    """What is asked has none, or none that the rules can find."""


def density(law: Law, x: Term, **functions: Any) -> SymbolicPowers:
    """At an `x` inside the support. An improper law gives its kernel. `functions` replace the formula's."""
    if isinstance(law, Parametric) and not law.family.formula_in_words:
        values = {"x": x, "pi": PI, **formulas.by_name(law.family, law.parameters), **functions}
        return formulas.density(law.family, values, with_constants=law.is_proper)
    if isinstance(law, Dirichlet):
        alphas = elements(law.alphas)
        return [
            (fn.gammafn(ops.add(*alphas)), 1),
            *((fn.gammafn(alpha), -1) for alpha in alphas),
            *((share, ops.subtract(alpha, 1)) for share, alpha in zip(elements(x), alphas, strict=True)),
        ]
    if isinstance(law, Categorical) and law.probabilities is not None and not isinstance(x, Expr):
        return [(take(law.probabilities, Position(law.values.tolist())(x)), 1)]
    raise NoFormula


def kernel(law: Law, x: Term) -> SymbolicPowers:
    """The density up to a constant, which serves for a law that is written as one, or is cut."""
    if isinstance(law, Density) and len(law.bound) == 1:
        return [*kernel(law.base, x), (substitute(law.factor, {law.bound[0]: x}), 1)]
    return kernel(law.base, x) if isinstance(law, Truncated) else density(law, x)


def is_normalised(law: Law) -> bool:
    """Whether its `kernel` is its density."""
    return isinstance(law, Parametric | Dirichlet) and law.is_proper


def likelihood(factor: Factor) -> SymbolicPowers:
    if factor.size is not None:
        if factor.size > _MOST_ROWS:
            raise NoFormula
        return [each for row in range(factor.size) for each in likelihood(factor.rows(row))]
    if isinstance(factor, LogFactor):
        return [(None, factor.log)]
    if isinstance(factor, Censored):
        return _raised(_survival(factor), factor.weight)
    if not isinstance(factor, Observation | NormalSummary):
        if factor.variables:
            raise NoFormula
        return [(factor.likelihood(Point()).estimate().value, 1)]
    powers = _raised(density(factor.law, factor.data[0]), factor.weight)
    if isinstance(factor, NormalSummary) and factor.scatter is not None:
        variance = ops.power(factor.law.terms[1], 2)
        powers.append((None, ops.negate(ops.divide(factor.scatter, ops.multiply(2, variance)))))
    return powers


def _survival(factor: Censored) -> SymbolicPowers:
    law = factor.law
    if not isinstance(law, Parametric) or not law.family.survival or not ops.is_number(factor.high, math.inf):
        raise NoFormula
    values = {"x": factor.low, **formulas.by_name(law.family, law.parameters)}
    return [formulas.as_power(law.family.survival, values)]


def _raised(powers: SymbolicPowers, exponent: Term) -> SymbolicPowers:
    return [] if ops.is_number(exponent, 0) else [(x, ops.multiply(power, exponent)) for x, power in powers]


def inverse(powers: SymbolicPowers) -> SymbolicPowers:
    return _raised(powers, -1)
