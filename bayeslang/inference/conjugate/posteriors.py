"""One unknown's posterior and evidence from its statistics, under any prior built of conjugate ones."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeslang.inference.conjugate.evidence import Evidence
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior, mass_between, surely_proper
from bayeslang.inference.conjugate.rules.statistic import Statistic
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Term
from bayeslang.model.factors import Factor
from bayeslang.model.laws import Dirichlet, Law, Mixture, Parametric, PointMass, Truncated
from bayeslang.numerics.arithmetic import EPSILON, Floats, Number, Value
from bayeslang.numerics.weight import Weight


class Conjugated(NamedTuple):
    """The posterior `law` of `unknown^exponent`, and the factors that stand in for the data."""

    law: Law
    factors: list[Factor]
    exponent: Number = 1


class _Steps(NamedTuple):
    law: Law
    priors: list[Law]
    """The law before each statistic."""
    constants: tuple[Evidence, ...]
    exponent: Number


def conjugated(law: Law, statistics: Sequence[Statistic], size: int | None) -> Conjugated | None:
    rest = [factor for statistic in statistics for factor in statistic.rest]
    if isinstance(law, Mixture):
        return None if size is None else _mixed(law, statistics, size, rest)
    if (steps := _steps(statistics[0].prior(law), statistics)) is None:
        return None
    for statistic, prior in zip(statistics, steps.priors, strict=True):
        rest += statistic.factors(prior)
    rest += [constant.over(None if isinstance(law, Dirichlet) else size) for constant in steps.constants]
    return Conjugated(steps.law, rest, steps.exponent)


def _steps(prior: Prior | None, statistics: Sequence[Statistic]) -> _Steps | None:
    if prior is None:
        return None
    laws = [prior.law]
    for statistic in statistics:
        laws.append(statistic.posterior(laws[-1]))
    law = laws.pop()
    if prior.interval is None:
        return _Steps(law, laws, prior.constants, prior.exponent)
    if not isinstance(law, Parametric) or not surely_proper(law):
        return None
    constants = (*prior.constants, mass_between(law, *prior.interval))
    return _Steps(Truncated(law, *prior.interval), laws, constants, prior.exponent)


def _mixed(law: Mixture, statistics: Sequence[Statistic], size: int, rest: list[Factor]) -> Conjugated | None:
    """Each element has its own component, so each gets weights of its own."""
    components, logs = [], []
    for component, weight in zip(law.components, law.weights, strict=True):
        if (found := _component(component, statistics)) is None:
            return None
        components.append(found[0])
        logs.append(ops.add(fn.log(weight), *found[1]))
    peak = ops.maximum(*logs)
    odds = [fn.exp(ops.subtract(log, peak)) for log in logs]
    total = ops.add(*odds)
    weights = tuple(ops.divide(odd, total) for odd in odds)
    evidence = Evidence(_from_log, (ops.add(peak, fn.log(total)),))
    return Conjugated(Mixture(tuple(components), weights), [*rest, evidence.over(size)])


def _component(law: Law, statistics: Sequence[Statistic]) -> tuple[Law, list[Term]] | None:
    """A component's posterior, and the logs of its evidence for each element."""
    if isinstance(law, PointMass):
        found = [(statistic.grouping, statistic.likelihood(law.value)) for statistic in statistics]
        logs = [_log(grouping, evidence) for grouping, evidence in found if evidence is not None]
        return (law, logs) if len(logs) == len(found) else None
    if (steps := _steps(statistics[0].prior(law), statistics)) is None or steps.exponent != 1:
        return None
    logs = [_log(Grouping(), constant) for constant in steps.constants]
    for statistic, prior in zip(statistics, steps.priors, strict=True):
        logs += [_log(statistic.grouping, evidence) for evidence in statistic.evidence(prior)]
    return steps.law, logs


def _log(grouping: Grouping, evidence: Evidence) -> Term:
    log = Operator("log evidence", partial(_log_of, evidence))(*evidence.arguments)
    return ops.where(grouping.to_elements(1), log, 0) if isinstance(grouping.index, int) else log


def _log_of(evidence: Evidence, *values: Value) -> Value:
    return evidence.function(*values).log


def _from_log(log: Floats) -> Weight:
    return Weight(log, 64 * EPSILON * (30 + np.where(np.isfinite(log), np.abs(log), 0.0)[()]))
