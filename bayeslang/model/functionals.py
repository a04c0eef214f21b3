"""Functions of a family, such as `mean(weibull(shape, scale))`, as terms in its parameters."""

import math

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Point, Term
from bayeslang.model.laws import Law, Parametric
from bayeslang.numerics.arithmetic import Numeric, Value
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import LINE, Interval, beyond

_RANGES = {
    "cdf": Interval(0, 1),
    "sf": Interval(0, 1),
    "pdf": Interval(0, math.inf),
    "variance": Interval(0, math.inf, low_closed=False),
}


def of_formula(name: str, law: Law, *arguments: Term) -> Term:
    """`name` is one of mean, variance, quantile, pdf, cdf, sf, and the logs of the last three."""
    if isinstance(law, Parametric) and law.parents and name in ("mean", "quantile", "variance"):
        return _from_standard(name, law, *arguments)
    return Functional(name, law)(*arguments, *law.terms)


def _from_standard(name: str, law: Parametric, *arguments: Term) -> Term:
    """With any location and scale written outside, where they can be solved for and averaged."""
    location, scale, standard = law.standardised()
    value = Functional(name, standard)(*arguments, *standard.parameters)
    if name == "variance":
        return ops.multiply(ops.power(scale, 2), value)
    return ops.add(location, ops.multiply(scale, value))


class Functional(Operator):
    """Takes its own arguments, and then the terms of a law."""

    def __init__(self, name: str, law: Law) -> None:
        super().__init__(name, self._value)
        self.law, self.own = law, int(name not in ("mean", "variance"))
        known = law.support if name in ("mean", "quantile") else _RANGES.get(name, LINE)
        self.rules["bounds"] = lambda *_: known
        if name == "cdf":
            self.rules["complement"] = Functional("sf", law)
        if name == "sf":
            self.rules["complement"] = lambda *terms: Functional("cdf", law)(*terms)
        if name in ("cdf", "sf", "pdf"):
            self.rules["log"] = Functional(f"log{name}", law)

    def _value(self, *values: Numeric) -> Value:
        law = self.law.with_terms(values[self.own :])
        if not np.all((marginal := law.distribution(Point())).proper):
            marginal = law.map(_above_zero).distribution(Point())
        return of_marginal(self.name, marginal, *values[: self.own])


def _above_zero(parameter: Term) -> Term:
    """A positive parameter underflows to zero at nodes far out."""
    return (
        np.where(np.abs(parameter) > 0, parameter, 1e-300) if isinstance(parameter, np.ndarray) else parameter
    )


def of_marginal(name: str, marginal: Marginal, *arguments: Numeric) -> Numeric:
    if (function := name.removeprefix("log")) not in ("pdf", "cdf", "sf"):
        estimate: Estimate = getattr(marginal, name)(*arguments)
        return estimate.value
    (x,) = arguments
    weight = marginal.density(x) if function == "pdf" else marginal.probability(beyond(x, function == "sf"))
    return weight.estimate().value if function == name else weight.log
