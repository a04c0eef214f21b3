"""Families with a density."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from bayeslang.distributions.between import mass_between
from bayeslang.distributions.closed_forms import from_log, rounded
from bayeslang.distributions.family import Family
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.roots import Solution
from bayeslang.numerics.special.batches import anywhere, pick, replaced, shape_of
from bayeslang.numerics.special.differences import exact_difference, face_value, sides
from bayeslang.numerics.weight import Weight, log_sum_exp


class Continuous(Family):
    """Beyond what `Family` asks, it supplies `grad_log_density` and `_unconstrained_quantile`."""

    def grad_log_density(self, x: Floats) -> Floats:
        """The derivative of `logpdf`."""
        raise NotImplementedError

    def inside(self, x: Floats, upper: bool) -> tuple[Floats, Floats, Floats]:
        """`logpdf`, `grad_log_density` and `log_tail` at a point that the caller keeps inside the support."""
        return self._log_density(x), self.grad_log_density(x), self._log_tail(x, upper)

    def log_ratio(self, x: Value, step: Floats) -> Floats:
        """`logpdf(x + step) - logpdf(x)` inside the support; a family may give it without cancellation."""
        return self.logpdf(to_float(x) + step) - self.logpdf(x)

    def _unconstrained_quantile(self, below: Value, above: Value) -> Solution:
        """The point with these masses on its two sides. The smaller of them has all its digits."""
        raise NotImplementedError

    def unconstrained_quantile(self, tail: Value, upper: bool = False) -> Estimate:
        """The quantile in the coordinates of `centre_and_spread`, where it neither under- nor overflows."""
        self._require_proper()
        below, above = sides(tail, upper)
        value, error = self._unconstrained_quantile(below, above)
        value = replaced(replaced(value, below == 0, -np.inf), above == 0, np.inf)
        error = replaced(error, (below == 0) | (above == 0), 0.0)
        return Estimate(self._broadcast(value, tail), arithmetic.scalar(error), Method.CLOSED_FORM)

    def log_quantile(self, tail: Value, upper: bool = False) -> Estimate:
        """The quantile of `log(X)`, for an `X` that is not negative."""
        low, high = self.support
        if anywhere(low != 0):
            x = self.quantile(tail, upper)
            log = arithmetic.log(x.value)
            return rounded(log, np.divide(x.error, to_float(x.value)) + 2 * EPSILON * abs(log))
        u = self.unconstrained_quantile(tail, upper)
        if not anywhere(high < math.inf):
            return u
        log, top = -np.logaddexp(0, -u.value), arithmetic.log(high)
        return rounded(top + log, -np.expm1(log) * u.error + 4 * EPSILON * (abs(log) + abs(top)))

    def quantile(self, tail: Value, upper: bool = False) -> Estimate:
        """If it lies beyond the range of doubles it is 0 or infinite, and its error is at least its size."""
        self._require_proper()
        below, above = sides(tail, upper)
        value, error, method = self._quantile(below, above)
        if anywhere(at_end := (below == 0) | (above == 0)):
            value = arithmetic.where(at_end, arithmetic.where(below == 0, *self.support), value)
            error = pick(at_end, Estimate.of(value).error, error)
        return Estimate(self._broadcast(value, tail), error, method)

    def _quantile(self, below: Value, above: Value) -> Estimate:
        """As written here, for a support from 0 upwards."""
        return from_log(*self._unconstrained_quantile(below, above))

    def probability(self, interval: Interval) -> Weight:
        low, high = interval.low, interval.high
        if isinstance(low, float) and low == -math.inf:
            return self.tail(high, False)
        if isinstance(high, float) and high == math.inf:
            return self.tail(low, True)
        return mass_between(self, low, high)

    def sum_between(self, low: Value, high: Value) -> Weight:
        """Gauss-Legendre quadrature over a narrow interval, with two rules to show the error."""
        start, end = self.support
        low = arithmetic.where(arithmetic.less(low, start), start, low)
        high = arithmetic.where(arithmetic.less(end, high), end, high)
        low, high = face_value(low), face_value(high)
        width, axes = exact_difference(high, low), [1] * len(shape_of(low, high, *self.floats))
        nodes, coarse, fine = (column.reshape(-1, *axes) for column in _rules())
        x = arithmetic.add(low, arithmetic.multiply(width, nodes))
        logs = self.logpdf(x)
        log = log_sum_exp(logs + fine)
        error = abs(log - log_sum_exp(logs + coarse)) + np.max(self._error(x, logs), axis=0)
        if not is_exact(x):
            error = error + 2 * EPSILON * np.max(abs(x * self.grad_log_density(x)), axis=0)
        return Weight(log + arithmetic.log(width), error + 2048 * EPSILON)


@cache
def _rules() -> tuple[Array, Array, Array]:
    """Exact nodes in (0, 1), and the log weights that a coarse and a fine rule give them."""
    (few, coarse), (many, fine) = map(np.polynomial.legendre.leggauss, (12, 16))
    nodes = np.array([Fraction((1 + node) / 2) for node in (*few, *many)], dtype=object)
    return nodes, np.log(np.append(coarse, 0 * fine) / 2), np.log(np.append(0 * coarse, fine) / 2)
