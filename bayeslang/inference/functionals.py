"""Functions of a distribution, such as `mean(weibull(shape, scale))`, as terms in its parameters."""

import math

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.inference.likelihood import distribution
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Point, Term, Variable
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.ranges import support
from bayeslang.model.vectors import elements
from bayeslang.numerics.arithmetic import HALF, Value, divide
from bayeslang.numerics.interval import LINE, Interval

_RANGES = {
    "cdf": Interval(0, 1),
    "sf": Interval(0, 1),
    "pdf": Interval(0, math.inf),
    "variance": Interval(0, math.inf, low_closed=False),
}


def functional(name: str, law: Law, *arguments: Term) -> Term:
    """`name` is one of mean, median, sd, variance, quantile, pdf, cdf, logpdf and logcdf."""
    if name == "sd":
        return ops.sqrt(functional("variance", law))
    if name == "median":
        return functional("quantile", law, HALF)
    if isinstance(law, Parametric) and law.parents and name in ("mean", "quantile", "variance"):
        return _from_standard(name, law, *arguments)
    if isinstance(law, Parametric | Truncated):
        return _Functional(name, law)(*arguments, *law.terms)
    if isinstance(law, Switch):
        return ops.select(law.index, *(functional(name, branch, *arguments) for branch in law.branches))
    if not law.parents and law.size is None:
        from bayeslang.inference.posterior import Posterior  # It asks this module for means.

        marginal = Posterior().marginal(Variable("x", law=law))
        return Operator(name, lambda *values: _read(name, marginal, *values))(*arguments)
    return _of_parts(name, law, *arguments)


def _from_standard(name: str, law: Parametric, *arguments: Term) -> Term:
    """With any location and scale written outside, where they can be solved for and averaged."""
    family, standard = law.family, list(law.parameters)
    location, scale = 0, 1
    if family.location is not None:
        location, standard[family.location] = standard[family.location], 0
    if family.scale is not None:
        scale, standard[family.scale] = standard[family.scale], 1
    value = _Functional(name, Parametric(family, *standard))(*arguments, *standard)
    if name == "variance":
        return ops.multiply(ops.power(scale, 2), value)
    return ops.add(location, ops.multiply(scale, value))


def _of_parts(name: str, law: Law, *arguments: Term) -> Term:
    if name in ("logpdf", "logcdf"):
        return fn.log(_of_parts(name.removeprefix("log"), law, *arguments))
    if isinstance(law, PointMass):
        comparison = {"cdf": ops.at_most, "pdf": ops.equal}.get(name)
        return comparison(law.value, *arguments) if comparison else 0 if name == "variance" else law.value
    if isinstance(law, Categorical):
        weights = elements(law.probabilities) or [divide(1, len(law.values))] * len(law.values)
        law = Mixture(tuple(map(PointMass, law.values.tolist())), tuple(weights))
    if not isinstance(law, Mixture) or name == "quantile":
        raise BayesError(
            f"`{name}` of this distribution has no formula in its unknown parameters",
            "declare it with `likelihood y ~ …`, and ask about `y`",
        )
    parts = [functional(name, component, *arguments) for component in law.components]
    if name == "variance":
        gaps = (ops.subtract(functional("mean", part), functional("mean", law)) for part in law.components)
        parts = [ops.add(within, ops.power(gap, 2)) for within, gap in zip(parts, gaps, strict=True)]
    return ops.add(*map(ops.multiply, law.weights, parts))


class _Functional(Operator):
    """Takes its own arguments, and then the terms of a law."""

    def __init__(self, name: str, law: Law) -> None:
        super().__init__(name, self._value)
        self.law, self.own = law, int(name not in ("mean", "variance"))
        known = support(law) if name in ("mean", "quantile") else _RANGES.get(name, LINE)
        self.rules["bounds"] = lambda *_: known
        if name == "cdf":
            self.rules["complement"] = _Functional("sf", law)
        if name == "sf":
            self.rules["complement"] = lambda *terms: _Functional("cdf", law)(*terms)
        if name in ("cdf", "sf", "pdf"):
            self.rules["log"] = _Functional(f"log{name}", law)

    def _value(self, *values: Value) -> Value:
        parameters = iter(values[self.own :])
        law = self.law.map(lambda _: next(parameters))
        if not np.all((marginal := distribution(law, Point())).proper):  # type: ignore[attr-defined]
            marginal = distribution(law.map(_above_zero), Point())
        return _read(self.name, marginal, *values[: self.own])


def _above_zero(parameter: Value) -> Value:
    """A positive parameter underflows to zero at nodes far out."""
    return (
        np.where(np.abs(parameter) > 0, parameter, 1e-300) if isinstance(parameter, np.ndarray) else parameter
    )


def _tail(upper: bool, x: Value) -> Interval:
    return Interval(x, np.inf, low_closed=False) if upper else Interval(-np.inf, x)


def _read(name: str, marginal: Marginal, *arguments: Value) -> Value:
    if name in ("logcdf", "logsf"):
        return marginal.probability(_tail(name == "logsf", arguments[0])).log
    if name == "logpdf":
        return marginal.density(*arguments).log
    if name in ("cdf", "sf"):
        return marginal.probability(_tail(name == "sf", arguments[0])).estimate().value
    if name == "pdf":
        return marginal.density(*arguments).estimate().value
    return getattr(marginal, name)(*arguments).value
