"""Differences and logarithms of any values, formed before rounding can spoil them."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import LOG_2, Floats, Mask, Numeric, abs, to_float
from bayeslang.numerics.branching import anywhere, patched, pick, replaced

SMALLEST = 1e-290
"""Below this a double is too near underflow to stand for a number; its logarithm does."""
_LOG_LARGEST = -math.log(SMALLEST)


def split(value: Numeric) -> tuple[Floats, Floats]:
    """The nearest float, and what that leaves out."""
    if isinstance(value, float):
        return value, 0.0
    near = to_float(value)
    if isinstance(value, np.ndarray):
        fits = value.dtype.kind == "f" or (value.dtype != object and not anywhere(np.abs(near) > 2.0**53))
        return near, 0.0 if fits else np.frompyfunc(lambda x: split(x)[1], 1, 1)(value).astype(float)
    if abs(near) == np.inf:
        return near, 0.0
    top, bottom = float(near).as_integer_ratio()
    numerator, denominator = arithmetic.scalar(value).as_integer_ratio()
    return near, (numerator * bottom - top * denominator) / (denominator * bottom)


def as_fraction(value: Numeric) -> Numeric:
    """A finite scalar as the exact number that it holds."""
    return Fraction(value) if isinstance(value, float) and abs(value) < np.inf else value


def exact_difference(a: Numeric, b: Numeric) -> Numeric:
    """`a - b`: exact if they are, and otherwise rounded only once."""
    if type(b) is int and b == 0:
        return a
    if arithmetic.is_exact(a) and arithmetic.is_exact(b):
        gap = arithmetic.subtract(a, b)
        if arithmetic.is_exact(gap):
            return gap
    (a_near, a_rest), (b_near, b_rest) = split(a), split(b)
    gap, rest = a_near - b_near, a_rest - b_rest
    if isinstance(gap, float) and abs(gap) == math.inf and math.inf not in (abs(a), abs(b)):
        return as_fraction(a) - as_fraction(b)
    return gap + rest if anywhere(rest) else gap


def difference(a: Numeric, b: Numeric) -> Floats:
    return to_float(exact_difference(a, b))


def sides(tail: Numeric, upper: bool) -> tuple[Numeric, Numeric]:
    """The masses below and above a quantile."""
    return (1 - tail, tail) if upper else (tail, 1 - tail)


def product_minus(a: tuple[Floats, Floats], b: tuple[Floats, Floats], c: tuple[Floats, Floats]) -> Floats:
    """`a * b - c` for split numbers, by Dekker's exact product."""
    (a_high, a_low), (b_high, b_low) = _halves(a[0]), _halves(b[0])
    product = a[0] * b[0]
    rounding = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    rest = rounding + a[0] * b[1] + a[1] * b[0] - c[1]
    return product - c[0] + pick(abs(rest) < np.inf, rest, 0.0)


def split_sum(a: tuple[Floats, Floats], b: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """`a + b` for split numbers, by Knuth's exact sum."""
    total = a[0] + b[0]
    part = total - a[0]
    return total, (a[0] - (total - part)) + (b[0] - part) + a[1] + b[1]


def _halves(x: Floats) -> tuple[Floats, Floats]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def log_complement(p: Numeric) -> Floats:
    """`log(1 - p)`."""
    if isinstance(p, float):
        return np.log1p(-p)
    if isinstance(p, np.ndarray) and p.dtype != object:
        return np.log1p(-to_float(p))
    return arithmetic.log(1 - p)


def log_one_minus_exp(log: Floats) -> Floats:
    """The log of a probability's complement, from its log."""
    return pick(log > -LOG_2, np.log(-np.expm1(np.minimum(log, 0.0))), np.log1p(-np.exp(log)))


def log_ratio(a: Numeric, b: Numeric) -> Floats:
    """`log(a / b)` of positive numbers, right also where that is next to 1 or beyond the range of floats."""
    gap = difference(a, b)
    size = np.log1p(abs(gap) / np.minimum(to_float(a), to_float(b)))
    extreme = np.logical_not(size < pick(to_float(b) < math.inf, _LOG_LARGEST, 0.0))
    return patched(np.copysign(size, gap), extreme, lambda a, b: arithmetic.log(a) - arithmetic.log(b), a, b)


def beyond_floats(x: Floats) -> Mask:
    return (x < SMALLEST) | (x > 1 / SMALLEST) | (x != x)


def times_log(factor: Floats, log: Floats) -> Floats:
    """The log of a power, where 0^0 is 1."""
    none = factor == 0
    return factor * log if none is False else factor * replaced(log, none, 0.0)
