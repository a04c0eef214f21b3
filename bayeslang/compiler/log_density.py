"""The logarithm of a factor as a term, so that a whole log density can be compiled and differentiated."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from bayeslang.compiler.count_densities import log_count_mass
from bayeslang.compiler.factors import rounded, summed, times_log
from bayeslang.compiler.stable import log_add_exp, log_of
from bayeslang.distributions.family import Family
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Point,
    Reduction,
    Term,
    Variable,
    applies,
    as_numeric,
    in_order,
    size_of,
)
from bayeslang.model.factors import (
    PLAIN_LOGS,
    Condition,
    Factor,
    LogFactor,
    Observation,
    ObservedDraws,
    Potential,
)
from bayeslang.model.laws import Categorical, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import HALF, Floats, Numeric, Value, to_float
from bayeslang.numerics.special.stirling import LOG_ROOT_2PI
from bayeslang.numerics.weight import Weight

_log_of_event = Operator(
    "log of event", lambda holds: np.where(holds, 0.0, -math.inf)[()], derivative=lambda *_: 0
)


def log_likelihood(factor: Factor) -> Term:
    """The factor should be `stabilised` already."""
    if not factor.variables:
        return float(factor.likelihood(Point()).log)
    if isinstance(factor, LogFactor):
        return factor.log
    if isinstance(factor, Condition):
        return summed(_log_of_event(factor.event), factor.size)
    if isinstance(factor, Potential):
        is_rowwise = factor.count is not None or all(size_of(x) is None for x in factor.arguments)
        function = PLAIN_LOGS.get(factor.function) or partial(_log_of, factor.function)
        log = (Operator if is_rowwise else Reduction)("potential", function)
        return summed(log(*factor.arguments), factor.count)
    if isinstance(factor, Observation) and (each := log_mass(factor.law, factor.value)) is not None:
        return summed(
            each if ops.is_number(factor.weight, 1) else times_log(factor.weight, each), factor.size
        )
    if isinstance(factor, ObservedDraws) and factor.law.has_formula:
        return summed(_by_row(factor), factor.size)
    variables, factor = in_order(factor.variables), factor.map(rounded)
    return Reduction("likelihood", partial(_log_at, factor.likelihood, variables))(*variables)


def log_mass(law: Law, x: Term) -> Term | None:
    """For each row. None for a law that must be evaluated whole."""
    if isinstance(law, Parametric) and law.is_count and (log := log_count_mass(law, x)) is not None:
        return log
    if isinstance(law, Parametric):
        return _parametric(law, x)
    if isinstance(law, Truncated) and not law.parents and law.size is None and isinstance(x, Expr):
        base = law.base
        if isinstance(base, Parametric) and base.family.has_density:
            return _of_constant_law(law, base)(x)
    if law.has_formula:
        return _by_row(Observation(law, x))
    if isinstance(law, PointMass):
        return ops.where(ops.equal(x, law.value), 0.0, -math.inf)
    if isinstance(law, Categorical) and not isinstance(x, Expr):
        return _categorical(law, x)
    if not isinstance(law, (Mixture, Switch)) or (law.has_atoms and not law.is_discrete):
        return None
    parts = [log for part in law.alternatives if (log := log_mass(part, x)) is not None]
    if len(parts) < len(law.alternatives):
        return None
    if isinstance(law, Switch):
        return ops.select(law.index, *parts)
    return log_add_exp(*map(ops.add, map(log_of, law.weights), parts))


def _categorical(law: Categorical, x: Value) -> Term:
    position = law.positions(x)
    chance = (
        1 / len(law.values) if law.probabilities is None else take(law.probabilities, np.maximum(position, 0))
    )
    return ops.where(position >= 0, log_of(chance), -math.inf)


def _parametric(law: Parametric, x: Term) -> Term:
    """The commonest cases are spared making a family at each call."""
    if law.family.is_gaussian and all(map(_loses_no_digits, (x, law.parameters[0]))):
        mean, sd = law.parameters
        if applies(sd, ops.power) and ops.is_number(sd.arguments[1], HALF):  # No root is needed.
            squares = ops.divide(ops.power(ops.subtract(x, mean), 2), variance := sd.arguments[0])
            return ops.add(ops.multiply(-0.5, squares), ops.multiply(-0.5, fn.log(variance)), -LOG_ROOT_2PI)
        squares = ops.power(ops.divide(ops.subtract(x, mean), sd), 2)
        return ops.subtract(ops.multiply(-0.5, squares), ops.add(fn.log(sd), LOG_ROOT_2PI))
    if law.family.has_density and not law.parents and law.size is None and isinstance(x, Expr):
        return _of_constant_law(law, law)(x)
    return _log_density_of(law.family)(x, *law.parameters)


def _of_constant_law(law: Parametric | Truncated, base: Parametric) -> Operator:
    """Its log density. Truncation leaves the slope as it was."""
    family = base.family(*map(as_numeric, base.parameters))
    score = Operator("score", partial(_of_fixed, family, "grad_log_density"))
    log = partial(_of_fixed, family if law is base else law.distribution(Point()), "logpdf")
    return Operator(f"log {family.name}", log, derivative=lambda _, x: score(x))


def _loses_no_digits(term: Term) -> bool:
    return isinstance(term, (Expr, np.ndarray)) or term == to_float(term)


def _of_fixed(family: object, method: str, x: Numeric) -> Floats:
    result: Floats = getattr(family, method)(to_float(x) if isinstance(x, np.ndarray) else x)
    return result


def _by_row(factor: ObservedDraws) -> Term:
    """The factor's own numbers, as an elementwise function of the terms in it that are not constant."""
    stand_ins: dict[Variable, Expr] = {}

    def stand_in(term: Term) -> Term:
        if not isinstance(term, Expr):
            return rounded(term)
        stand_ins[name := Variable("argument", term.size)] = term
        return name

    rows = factor.map(stand_in).row_likelihoods
    if not stand_ins:
        return rows(Point()).log
    function = partial(_log_at, rows, list(stand_ins))
    # Constant vectors inside the factor give it rows too.
    return Apply(Operator("log likelihood", function), tuple(stand_ins.values()), factor.size)


def _log_of(function: Callable[..., Weight], *values: Value) -> Floats:
    return function(*values).log


def _log_at(weigh: Callable[[Point], Weight], variables: list[Variable], *values: Value) -> Floats:
    return weigh(Point(dict(zip(variables, values, strict=True)), 1)).log


class _LogDensity(Operator):
    """`(x, *parameters)`. Its derivatives follow from the family's traits and its score in x."""

    def __init__(self, family: type["Family"]) -> None:
        super().__init__(f"log {family.name}", partial(_of_family, family, "logpdf"), derivative=self._slope)
        self._family = family
        self._score = Operator("score", partial(_of_family, family, "grad_log_density"))

    def _slope(self, position: int, x: Term, *parameters: Term) -> Term | None:
        family, parameter = self._family, position - 1
        if family.has_kernel and parameter == len(parameters) - 1:
            return Operator("score", partial(_kernel_slope, family))(x, *parameters)
        if not family.has_density or parameter not in (-1, family.location, family.scale):
            has_score = parameter >= 0 and family.score is not Family.score
            return (
                Operator("score", partial(_score, family, parameter))(x, *parameters) if has_score else None
            )
        score = self._score(x, *parameters)
        if parameter != family.scale:
            return ops.negate(score) if parameter == family.location else score
        distance = x if family.location is None else ops.subtract(x, parameters[family.location])
        return ops.divide(ops.subtract(-1, ops.multiply(distance, score)), parameters[parameter])


_log_density_of: Callable[..., Operator] = cache(_LogDensity)


def _of_family(family: type["Family"], method: str, *values: Numeric) -> Floats:
    """Single numbers stay exact, as a family may need their digits."""
    x, *parameters = (to_float(value) if isinstance(value, np.ndarray) else value for value in values)
    result: Floats = getattr(family(*parameters), method)(x)
    return result


def _score(family: type[Family], position: int, *values: Value) -> Floats:
    x, *parameters = map(to_float, values)
    return family(*parameters).score(position, x)


def _kernel_slope(family: type["Family"], *values: Value) -> Floats:
    x, *others, t = map(to_float, values)
    successes, failures, exposure = family.kernel(x, *others)
    rise: Floats = np.where(successes > 0, successes / t, 0.0)
    fall: Floats = np.where(failures > 0, failures / (1 - t), 0.0)
    return rise - fall - exposure
