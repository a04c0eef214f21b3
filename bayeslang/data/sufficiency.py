"""Sufficient statistics: a few factors with the likelihood of any number of draws that share their law."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.data.rows import Moments
from bayeslang.data.table import is_data
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.factors import Censored, Draws, Factor, Observation, Potential, Summary
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import EPSILON, Array, to_float
from bayeslang.numerics.weight import Weight


class Sample(NamedTuple):
    """For each group: its law, how many rows it has, their weight each, and the moments of each statistic."""

    law: Parametric
    counts: Array
    each: Array
    moments: Sequence[Moments]

    @property
    def weight(self) -> Array:
        return ops.multiply(self.counts, self.each)  # type: ignore[no-any-return]

    def mean(self, i: int = 0) -> Array:
        return to_float(self.moments[i].mean(self.counts))  # type: ignore[no-any-return]

    def scatter(self) -> Array:
        return to_float(self.moments[0].scatter(self.counts)) * to_float(self.each)  # type: ignore[no-any-return]


class Rule(NamedTuple):
    statistics: Callable[[Term], list[Term]]
    factors: Callable[[Sample], list[Factor]]
    needs_scatter: bool = False


def _normal(sample: Sample) -> list[Factor]:
    return [Summary(sample.law, sample.mean(), sample.scatter(), sample.weight)]


def _lognormal(sample: Sample) -> list[Factor]:
    from bayeslang.distributions.families.normal import Normal

    logs = to_float(sample.weight) * sample.mean()
    jacobian = Weight(-float(logs.sum()), 8 * EPSILON * float(np.abs(logs).sum()))
    return [
        *_normal(sample._replace(law=Parametric(Normal, *sample.law.parameters))),
        Potential(lambda: jacobian),
    ]


def _exponential(sample: Sample) -> list[Factor]:
    return [Observation(sample.law, sample.mean(), sample.weight)]


def _exponential_survival(sample: Sample) -> list[Factor]:
    return [Censored(sample.law, sample.mean(), np.inf, sample.weight)]


def _halfnormal(sample: Sample) -> list[Factor]:
    return [Observation(sample.law, np.sqrt(sample.mean()), sample.weight)]


def _gamma(sample: Sample) -> list[Factor]:
    """Two values, each with half the weight, that have the draws' mean and their mean logarithm."""
    mean, geometric = sample.mean(0), np.exp(sample.mean(1))
    upper = mean + np.sqrt(np.maximum(mean - geometric, 0) * (mean + geometric))
    half = ops.divide(sample.weight, 2)
    return [Observation(sample.law, value, half) for value in (upper, geometric / upper * geometric)]


_OBSERVED = {
    "normal": Rule(lambda x: [x], _normal, True),
    "lognormal": Rule(lambda x: [fn.log(x)], _lognormal, True),
    "exponential": Rule(lambda x: [x], _exponential),
    "halfnormal": Rule(lambda x: [ops.power(x, 2)], _halfnormal),
    "gamma": Rule(lambda x: [x, fn.log(x)], _gamma),
}
_SURVIVED = {"exponential": Rule(lambda x: [x], _exponential_survival)}


def rule_for(factor: Factor) -> Rule | None:
    if not (isinstance(factor, Draws) and isinstance(factor.law, Parametric) and is_data(factor.data[0])):
        return None
    if isinstance(factor, Censored) and ops.is_number(factor.high, np.inf):
        return _SURVIVED.get(factor.law.family.name)
    return _OBSERVED.get(factor.law.family.name) if isinstance(factor, Observation) else None
