"""Intervals of the real line, whose ends matter where a point has mass, and their arithmetic."""

import math
from collections.abc import Callable
from typing import NamedTuple

from bayeslang.numerics import arithmetic, elementary
from bayeslang.numerics.arithmetic import Mask, Numeric, Value


class Interval(NamedTuple):
    """The ends may be exact, floating, infinite or arrays. It is empty where `low` exceeds `high`."""

    low: Numeric = -math.inf
    high: Numeric = math.inf
    low_closed: bool = True
    high_closed: bool = True

    def contains(self, x: Value) -> Mask:
        above = arithmetic.at_most if self.low_closed else arithmetic.less
        below = arithmetic.at_most if self.high_closed else arithmetic.less
        return above(self.low, x) & below(x, self.high)

    def excludes(self, other: "Interval") -> bool:
        """Whether two intervals with scalar ends have no point in common."""
        return _precedes(self, other) or _precedes(other, self)


LINE = Interval(-math.inf, math.inf, False, False)


def beyond(x: Numeric, upper: bool) -> Interval:
    """What lies at or below `x`, or above it."""
    return Interval(x, math.inf, low_closed=False) if upper else Interval(-math.inf, x)


def _precedes(a: Interval, b: Interval) -> bool:
    return bool(a.high < b.low or (a.high == b.low and not (a.high_closed and b.low_closed)))


# Interval arithmetic: each result holds all that the operation can give, for scalar ends.


def hull(*parts: Interval) -> Interval:
    low, low_open = min((part.low, not part.low_closed) for part in parts)
    high, high_closed = max((part.high, part.high_closed) for part in parts)
    return Interval(low, high, not low_open, high_closed)


def add(a: Interval, b: Interval) -> Interval:
    low, high = arithmetic.add(a.low, b.low), arithmetic.add(a.high, b.high)
    return Interval(low, high, a.low_closed and b.low_closed, a.high_closed and b.high_closed)


def multiply(a: Interval, b: Interval) -> Interval:
    corners = []
    for x, x_closed in ((a.low, a.low_closed), (a.high, a.high_closed)):
        for y, y_closed in ((b.low, b.low_closed), (b.high, b.high_closed)):
            value = 0 if x == 0 or y == 0 else arithmetic.multiply(x, y)
            closed = (x_closed and (y_closed or x == 0)) or (y_closed and y == 0)
            corners.append(Interval(value, value, closed, closed))
    return hull(*corners)


def divide(a: Interval, b: Interval) -> Interval:
    return multiply(a, _constant_power(b, -1))


def negate(x: Interval) -> Interval:
    return Interval(-x.high, -x.low, x.high_closed, x.low_closed)


def absolute(x: Interval) -> Interval:
    if x.low >= 0 or x.high <= 0:
        return x if x.low >= 0 else negate(x)
    return hull(x, negate(x))._replace(low=0, low_closed=x.low_closed or x.high_closed)


def maximum(a: Interval, b: Interval) -> Interval:
    low, low_open = max((a.low, not a.low_closed), (b.low, not b.low_closed))
    return hull(a, b)._replace(low=low, low_closed=not low_open)


def minimum(a: Interval, b: Interval) -> Interval:
    return negate(maximum(negate(a), negate(b)))


def power(base: Interval, exponent: Interval) -> Interval:
    if exponent.low == exponent.high:
        return _constant_power(base, exponent.low)
    if base.low < 0:
        return LINE
    return image(elementary.exp, multiply(image(elementary.log, base), exponent))


def _constant_power(x: Interval, exponent: Numeric) -> Interval:
    if x.low < 0 and exponent % 2 == 1:
        return multiply(_constant_power(absolute(x), exponent), Interval(-1, -1 if x.high <= 0 else 1))
    x = absolute(x)
    low, high = (math.inf if end == 0 > exponent else arithmetic.power(end, exponent) for end in x[:2])
    return Interval(low, high, *x[2:]) if exponent > 0 else Interval(high, low, x.high_closed, x.low_closed)


def image(increasing: Callable[[Numeric], Numeric], x: Interval) -> Interval:
    """Under an increasing function. An end at which it is undefined becomes infinite."""
    low, high = (arithmetic.scalar(increasing(end)) for end in x[:2])
    return Interval(low if low == low else -math.inf, high if high == high else math.inf, *x[2:])
