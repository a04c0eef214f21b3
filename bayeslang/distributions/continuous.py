"""Families with a density."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs, is_exact, to_float
from bayeslang.numerics.branching import anywhere, pick, shape_of
from bayeslang.numerics.estimate import Estimate, from_log, rounded
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.special.differences import as_fraction, exact_difference, sides
from bayeslang.numerics.weight import Weight, log_sum_exp


class Continuous(Family):
    """Beyond what `Family` asks, it supplies `grad_log_density`, and `_log_quantile` or `_quantile`."""

    def grad_log_density(self, x: Floats) -> Floats:
        """The derivative of `logpdf`."""
        raise NotImplementedError

    # `logpdf` and `log_tail` at points that the caller keeps inside the support, as a search does.

    def log_density_inside(self, x: Floats) -> Floats:
        return self._log_density(x)

    def log_tail_inside(self, x: Floats, upper: bool) -> Floats:
        return self._log_tail(x, upper)

    def log_ratio(self, x: Numeric, step: Floats) -> Floats:
        """`logpdf(x + step) - logpdf(x)` inside the support; a family may give it without cancellation."""
        return self.logpdf(to_float(x) + step) - self.logpdf(x)

    # The point with given masses on its two sides. The smaller of them has all its digits.

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        return from_log(self._log_quantile(below, above))

    def _log_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        x = self._quantile(below, above)
        log = arithmetic.log(x.value)
        return rounded(log, np.divide(x.error, to_float(x.value)) + 2 * EPSILON * abs(log))

    def log_quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        """The quantile of `log(X)`, for an `X` that is not negative. It neither under- nor overflows."""
        return self._with_ends(self._log_quantile, arithmetic.log, tail, upper)

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        """If it lies beyond the range of doubles it is 0 or infinite, and its error is at least its size."""
        return self._with_ends(self._quantile, lambda end: end, tail, upper)

    def _with_ends(
        self,
        inside: Callable[[Numeric, Numeric], Estimate],
        of_end: Callable[[Numeric], Numeric],
        tail: Numeric,
        upper: bool,
    ) -> Estimate:
        """A quantile from a formula, or for a tail of 0 or 1 from an end of the support."""
        self._require_proper()
        below, above = sides(tail, upper)
        value, error, method = inside(below, above)
        if anywhere(at_end := (below == 0) | (above == 0)):
            value = arithmetic.where(at_end, of_end(arithmetic.where(below == 0, *self.support)), value)
            error = pick(at_end, Estimate.of(value).error, error)
        return Estimate(self._broadcast(value, tail), arithmetic.scalar(error), method)

    def probability(self, interval: Interval) -> Weight:
        return self.mass_between(interval.low, interval.high)

    def sum_between(self, low: Numeric, high: Numeric) -> Weight:
        """Gauss-Legendre quadrature over a narrow interval, with two rules to show the error."""
        low, high = (as_fraction(arithmetic.clipped(x, *self.support)) for x in (low, high))
        width, axes = exact_difference(high, low), [1] * len(shape_of(low, high, *self.floats))
        nodes, coarse, fine = (column.reshape(-1, *axes) for column in _rules())
        x = arithmetic.add(low, arithmetic.multiply(width, nodes))
        logs = self.logpdf(x)
        log = log_sum_exp(logs + fine)
        error = abs(log - log_sum_exp(logs + coarse)) + np.max(self._error(x, logs), axis=0)
        if not is_exact(x):
            near = to_float(x)
            error = error + 2 * EPSILON * np.max(abs(near * self.grad_log_density(near)), axis=0)
        return Weight(log + arithmetic.log(width), error + 2048 * EPSILON)


@cache
def _rules() -> tuple[Array, Array, Array]:
    """Exact nodes in (0, 1), and the log weights that a coarse and a fine rule give them."""
    (few, coarse), (many, fine) = map(np.polynomial.legendre.leggauss, (12, 16))
    nodes = np.array([Fraction((1 + node) / 2) for node in (*few, *many)], dtype=object)
    return nodes, np.log(np.append(coarse, 0 * fine) / 2), np.log(np.append(0 * coarse, fine) / 2)
