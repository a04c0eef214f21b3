"""A Pareto prior: pareto(a, m) with n uniform data up to y becomes pareto(a + n, max(m, y))."""

import math
from collections.abc import Sequence

import numpy as np

from bayeslang.distributions.families.pareto import Pareto
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.inference.conjugate.evidence import Evidence, raised
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.inference.conjugate.priors import Prior, as_power
from bayeslang.inference.conjugate.rules.statistic import Statistic, StatisticReader
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term
from bayeslang.model.factors import Censored, Factor, Observation
from bayeslang.model.inputs import is_formula
from bayeslang.model.laws import Law, Parametric
from bayeslang.model.products import monomial
from bayeslang.model.ranges import bounds, is_positive
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import are_labels


class Extent(Statistic):
    """A likelihood `x^-count` from `largest` up. The prior is the bare kernel, since it may start at 0."""

    rule = "Pareto and uniform"

    def __init__(self, count: Term, largest: Term, grouping: Grouping, rest: Sequence[Factor]) -> None:
        self.count, self.largest, self.grouping, self.rest = count, largest, grouping, rest

    def prior(self, law: Law) -> Prior | None:
        if (power := as_power(law)) is None or bounds(power.low).low < 0:
            return None
        kernel = Parametric(Pareto, ops.negate(power.order), power.low)
        if not all(map(is_positive, self.posterior(kernel).terms)):
            return None
        interval = None if ops.is_number(power.high, math.inf) else (power.low, power.high)
        return Prior(kernel, interval, (power.normaliser,))

    def posterior(self, prior: Parametric) -> Law:
        shape, minimum = prior.parameters
        return Parametric(Pareto, ops.add(shape, self.count), ops.maximum(minimum, self.largest))

    def evidence(self, prior: Parametric) -> list[Evidence]:
        shape, minimum = self.posterior(prior).terms
        return [Evidence(raised, (minimum, ops.negate(shape))), Evidence(raised, (shape, -1))]

    def pooled(self, others: Sequence[Statistic]) -> list[Statistic] | None:
        parts = [part for part in (self, *others) if isinstance(part, Extent)]
        if len(parts) <= len(others):
            return None
        count = ops.add(*(part.grouping.to_elements(part.count) for part in parts))
        largest = ops.maximum(*(part.grouping.to_elements(part.largest) for part in parts))
        return [
            Extent(count, largest, Grouping(self.grouping.size), [f for part in parts for f in part.rest])
        ]


def uniform(factor: Observation | Censored, unknown: Expr, grouping: Grouping) -> Statistic | None:
    low, high = factor.law.terms
    if not isinstance(factor, Observation) or not ops.is_number(low, 0) or are_labels(factor.value):
        return None
    if (form := monomial(high, unknown)) is None or form[1] != 1:
        return None
    reach = ops.where(ops.less(0, factor.weight), ops.divide(factor.value, form[0]), 0)
    if (isinstance(reach, Expr) and not (grouping.one_each and is_formula(reach))) or bounds(reach).low < 0:
        return None
    scaling = Evidence(raised, (form[0], ops.negate(factor.weight))).over(grouping.rows)
    return Extent(grouping.sum(factor.weight), _largest(reach, grouping), grouping, [scaling])


def _largest(values: Term, grouping: Grouping) -> Term:
    if grouping.one_each or isinstance(values, Expr):
        return values
    if not isinstance(grouping.index, np.ndarray):
        return arithmetic.one_number(np.max(np.asanyarray(values), initial=0))
    largest = np.zeros(grouping.size or 0, dtype=np.asarray(values).dtype)
    np.maximum.at(largest, grouping.index, np.asarray(values))
    return largest


READERS: dict[type, StatisticReader] = {Uniform: uniform}
