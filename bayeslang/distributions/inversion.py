"""Quantiles of any marginal that has no formula for them: at a point mass, or by inverting a tail."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, Floats, Numeric, scalar, to_float
from bayeslang.numerics.branching import everywhere, pick, shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.roots import Excess, invert
from bayeslang.numerics.weight import Weight

LOOSEST_TIE = 1e-7
"""Masses that agree within their error are tied, unless that error is so large as to leave real doubt."""


def smaller_side(tail: Numeric, upper: bool) -> tuple[Numeric, bool]:
    """The same quantile, asked by the tail whose digits matter."""
    return (arithmetic.subtract(1, tail), not upper) if everywhere(tail > HALF) else (tail, upper)


def signed_log_tail(marginal: Marginal, x: Floats, upper: bool) -> tuple[Floats, Floats, Floats]:
    """The log of a tail, negated if it is the upper one, as an `Excess`."""
    mass: Weight = marginal.probability(beyond(scalar(x), upper))
    return (
        -mass.log if upper else mass.log,
        np.exp(marginal.density(scalar(x)).log - mass.log),
        mass.log_error,
    )


def tail_excess(marginal: Marginal, tail: Numeric, upper: bool) -> Excess:
    """Each quantile is judged by its smaller tail."""
    large = arithmetic.less(HALF, tail)
    target = arithmetic.log(arithmetic.where(large, 1 - tail, tail))

    def by(x: Floats, side: bool) -> tuple[Floats, Floats, Floats]:
        log, slope, error = signed_log_tail(marginal, x, side)
        return log + (target if side else -target), slope, error

    if np.all(large) or not np.any(large):
        return lambda x: by(x, upper != bool(np.any(large)))

    def by_either(x: Floats) -> tuple[Floats, Floats, Floats]:
        log, slope, error = (pick(large, *both) for both in zip(by(x, not upper), by(x, upper), strict=True))
        return log, slope, error

    return by_either


def inverted(
    excess: Excess, start: Floats, step: Floats, low: Numeric, high: Numeric, method: Method
) -> Estimate:
    """Where `excess` is zero between `low` and `high`, by Newton's method."""
    low, high = to_float(low), to_float(high)
    root = invert(excess, start, step, low, high)
    # Twice the error, since the density may change across it.
    error = np.fmin(2 * root.error, high - low) + EPSILON * np.abs(root.floats)
    return Estimate(scalar(root.value), scalar(error), max(method, Method.CLOSED_FORM))


def is_reached(marginal: Marginal, x: Numeric, tail: Numeric, upper: bool) -> bool:
    """Whether the quantile is at or below `x`."""
    return _compares(marginal.probability(beyond(x, upper)), tail, not upper)


def among_points(
    marginal: Marginal, points: Sequence[Numeric], tail: Numeric, upper: bool
) -> tuple[int, Estimate | None]:
    """How many increasing points lie below the quantile; and the next, if that is the quantile."""
    count = bisect_left(points, True, key=lambda x: is_reached(marginal, x, tail, upper))
    if count == len(points):
        return count, None
    x = points[count]
    before = marginal.probability(Interval(x, math.inf) if upper else Interval(-math.inf, x, True, False))
    if marginal.has_density and not _compares(before, tail, upper):
        return count, None
    exact = Estimate.of(x)
    return count, exact._replace(method=max(exact.method, before.method))


def _compares(mass: Weight, tail: Numeric, at_least: bool) -> bool:
    """Whether a mass is at least `tail`, or at most. Rounding counts as a tie."""
    if mass.exact is not None:
        return bool(
            arithmetic.at_most(tail, mass.exact) if at_least else arithmetic.at_most(mass.exact, tail)
        )
    excess = mass.log - arithmetic.log(tail)
    return bool((excess if at_least else -excess) >= -min(mass.log_error, LOOSEST_TIE))


def one_by_one(estimate: Callable[..., Estimate], *arguments: Numeric) -> Estimate:
    """A function of scalars, applied across any arrays among the arguments."""
    if not (shape := shape_of(*arguments)):
        return estimate(*arguments)
    columns = (arithmetic.broadcast(each, shape).ravel().tolist() for each in arguments)
    found = []
    for row in zip(*columns, strict=True):
        check_time()
        found.append(estimate(*row))
    value, error, method = Estimate.stack(found)
    return Estimate(np.asanyarray(value).reshape(shape), np.reshape(error, shape), method)
