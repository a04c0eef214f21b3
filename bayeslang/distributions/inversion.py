"""Quantiles of a density that has no formula for them."""

import math
from collections.abc import Callable

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, Array, Floats, Value, scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.roots import find_root
from bayeslang.numerics.weight import Weight

Balance = Callable[[Floats], tuple[Floats, Floats, Floats]]
"""An increasing function's value, slope and error."""


def beyond(x: Value, upper: bool) -> Interval:
    """What lies at or below `x`, or above it."""
    return Interval(x, math.inf, low_closed=False) if upper else Interval(-math.inf, x)


def smaller_side(tail: Value, upper: bool) -> tuple[Value, bool]:
    """The same quantile, asked by the tail whose digits matter."""
    return (arithmetic.subtract(1, tail), not upper) if np.all(tail > HALF) else (tail, upper)


def log_tail(marginal: Marginal, x: Floats, upper: bool) -> tuple[Floats, Floats, Floats]:
    """The log of a tail, negated if it is the upper one, as a `Balance`."""
    mass: Weight = marginal.probability(beyond(scalar(x), upper))
    return (
        -mass.log if upper else mass.log,
        np.exp(marginal.density(scalar(x)).log - mass.log),
        mass.log_error,
    )


def tail_balance(marginal: Marginal, tail: Value, upper: bool) -> Balance:
    """Each quantile is judged by its smaller tail."""
    large = arithmetic.less(HALF, tail)
    target = arithmetic.log(arithmetic.where(large, 1 - tail, tail))

    def by(x: Floats, side: bool) -> tuple[Floats, Floats, Floats]:
        log, slope, error = log_tail(marginal, x, side)
        return log + (target if side else -target), slope, error

    if np.all(large) or not np.any(large):
        return lambda x: by(x, upper != bool(np.any(large)))
    return lambda x: tuple(
        np.where(large, *pair) for pair in zip(by(x, not upper), by(x, upper), strict=True)
    )


def solved(
    balance: Balance, start: Floats, step: Floats, low: Value, high: Value, method: Method
) -> Estimate:
    """Where `balance` is zero between `low` and `high`."""
    doubt: Floats = 0.0

    def function(x: Floats) -> tuple[Floats, Floats]:
        nonlocal doubt
        value, slope, error = balance(x)
        doubt = np.divide(error, slope)
        # Within its own error the function is as good as zero.
        return np.where(np.abs(value) <= np.minimum(error / 16, 1e-13), 0.0, value), slope

    low, high = to_float(low), to_float(high)
    root = find_root(function, start, step, low, high)
    error = np.fmin(root.error + 2 * np.nan_to_num(doubt, nan=0.0), high - low) + EPSILON * np.abs(root.value)
    return Estimate(scalar(root.value), scalar(error), max(method, Method.CLOSED_FORM))


def one_by_one(estimate: Callable[[Value], Estimate], arguments: Array) -> Estimate:
    value, error, method = Estimate.stack([estimate(each) for each in arguments.ravel().tolist()])
    return Estimate(value.reshape(arguments.shape), error.reshape(arguments.shape), method)
