"""Normal data and what is left of it once a mean is integrated out, in a form that rules can read."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.families.lognormal import LogNormal
from bayeslang.distributions.families.normal import Normal
from bayeslang.inference.conjugate.evidence import Evidence, raised
from bayeslang.inference.conjugate.grouping import Grouping
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Operator, Term, always, applies, common_size
from bayeslang.model.factors import PLAIN_LOGS, Factor, NormalSummary, Observation, Potential
from bayeslang.model.inputs import is_formula
from bayeslang.model.laws import Parametric
from bayeslang.model.products import factorised, square
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, Floats, Value, is_exact, to_float
from bayeslang.numerics.branching import everywhere, replaced
from bayeslang.numerics.weight import Weight


class Gaussian(NamedTuple):
    """Rows of `(2π variance)^(-count / 2) exp(-(scatter + weight × residual²) / (2 variance))`."""

    residual: Term
    variance: Term
    count: Term = 1  # type: ignore[assignment]  # It hides `tuple.count`.
    weight: Term = 1
    scatter: Term = 0

    @property
    def evidence(self) -> Evidence:
        return Evidence(_density, self)

    def factors(self, rows: int | None) -> list[Factor]:
        """Lazy factors for `rows` rows. Constant rows that share an unknown scale or mean become one."""
        if rows is None:
            return [self.evidence.over(None)]
        grouping, scale = Grouping(rows=rows), factorised(self.variance)
        if common_size(self) is None:
            return Gaussian(*self[:2], *map(grouping.sum, self[2:])).factors(None)
        parts = self.residual.arguments if applies(self.residual, ops.add) else (self.residual,)
        data = ops.add(*(part for part in parts if not isinstance(part, Expr)))
        shift = ops.add(*(part for part in parts if isinstance(part, Expr)))
        unit = scale.unit
        constant = not isinstance(unit, Expr) and not isinstance(shift, Expr)
        if constant or common_size([unit, shift]) or any(isinstance(term, Expr) for term in self[2:]):
            return [self.evidence.over(rows)]
        weight = ops.divide(self.weight, scale.constant)
        total = grouping.sum(weight)
        centre = ops.divide(grouping.sum(ops.multiply(weight, data)), total or 1)
        squares = ops.multiply(weight, ops.power(difference(data, centre), 2))
        scatter = ops.add(grouping.sum(squares), grouping.sum(ops.divide(self.scatter, scale.constant)))
        row = Gaussian(ops.add(centre, shift), unit, grouping.sum(self.count), total, scatter)
        scales = Evidence(raised, (scale.constant, ops.multiply(-HALF, self.count)))
        return [row.evidence.over(None), scales.over(rows)]


class GaussianRows(NamedTuple):
    """A factor as `rows` rows of a Gaussian, times factors that are free of its law."""

    gaussian: Gaussian
    rows: int | None
    rest: tuple[Factor, ...] = ()


def read_gaussian(factor: Factor) -> GaussianRows | None:
    if isinstance(factor, Potential):
        return (
            GaussianRows(Gaussian(*factor.arguments), factor.count) if factor.function is _density else None
        )
    if not isinstance(factor, (Observation, NormalSummary)) or not isinstance(law := factor.law, Parametric):
        return None
    value, weight, rest = factor.data[0], factor.weight, ()
    if law.family is LogNormal and (is_formula(value) or always(ops.less(0, value))):
        jacobian = Evidence(raised, (value, ops.negate(weight))).over(factor.size)
        value, rest = fn.log(value), (jacobian,)  # type: ignore[assignment]
    elif law.family is not Normal:
        return None
    scatter = factor.scatter if isinstance(factor, NormalSummary) and factor.scatter is not None else 0
    residual = ops.subtract(law.parameters[0], value)
    return GaussianRows(
        Gaussian(residual, square(law.parameters[1]), weight, weight, scatter), factor.size, rest
    )


def regressions_in(terms: Iterable[Term]) -> list[Apply]:
    """The nodes that give the parts of an `mvnormal` their slopes and variances."""
    return [node for node in applications(*terms) if node.operator.name == "regressions"]


def _difference(a: Value, b: Value) -> Value:
    gap = arithmetic.subtract(a, b)
    if is_exact(gap):
        return gap
    floats = to_float(gap)
    size, rounding = np.abs(floats), EPSILON * np.abs(to_float(a))
    is_nothing = everywhere(size <= min(np.size(size), 500) * rounding) or size <= 8 * rounding
    return replaced(floats, is_nothing, 0.0)


difference = Operator("difference", _difference)
"""A difference without the rounding that would pass for a spread among equal numbers."""


def _density(*values: Value) -> Weight:
    log, normaliser, distance = _log_and_parts(*values)
    return Weight(log, replaced(8 * EPSILON * (1 + np.abs(normaliser) + distance), ~np.isfinite(log), 0.0))


def _log_and_parts(*values: Value) -> tuple[Floats, Floats, Floats]:
    residual, variance, count, weight, scatter = map(to_float, values)
    squares = scatter + replaced(weight * residual * residual, weight == 0, 0.0)
    normaliser = replaced(-count / 2 * np.log(math.tau * variance), count == 0, 0.0)
    distance = np.divide(squares, variance) * 0.5
    if everywhere(variance > 0):
        return normaliser - distance, normaliser, distance
    distance = replaced(distance, squares == 0, 0.0)
    return replaced(normaliser - distance, distance == np.inf, -np.inf), normaliser, distance


PLAIN_LOGS[_density] = lambda *values: _log_and_parts(*values)[0]
