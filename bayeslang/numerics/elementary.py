"""The functions of the language on values. Each is exact where its result is rational.

A root or logarithm of an exact value keeps its `Origin`. That makes these exact too: a power of a root, a
product or quotient of like roots, `exp(log(x))` and `log(x) / log(y)`.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

import numpy as np
from numpy import ndarray

from bayeslang.numerics import arithmetic, ratios
from bayeslang.numerics.arithmetic import (
    HALF,
    Array,
    Exact,
    FloatArray,
    Floats,
    Number,
    Numeric,
    NumericOperation,
    abs,
    has_exact,
    is_exact,
    one_number,
    scalar,
    to_float,
)
from bayeslang.numerics.branching import anywhere
from bayeslang.numerics.rational_array import (
    Irrational,
    Origin,
    RationalArray,
    rational_array,
    ratios_of,
    with_fractions,
    with_whole_numbers,
)
from bayeslang.numerics.ratios import Ratios

_WITH_ORIGIN = (Irrational, RationalArray)
_MOST_DEGREE = 64
"""Logarithms are tried as fractions with denominators up to this, enough for a base of 64 bits."""


def _origin(value: object) -> Origin | None:
    return value.origin if isinstance(value, _WITH_ORIGIN) else None


def is_logarithm(value: object) -> bool:
    return (origin := _origin(value)) is not None and origin.exponent is None


def _root_exponent(value: Numeric) -> Fraction | None:
    return origin.exponent if (origin := _origin(value)) else None


def _operand(value: Numeric) -> Numeric:
    """What a root or logarithm is of."""
    origin = _origin(value)
    assert origin is not None
    return origin.operand


def _from(value: Numeric, operand: Numeric, exponent: Fraction | None) -> Numeric:
    """`value` with its origin, unless it is exact."""
    if isinstance(value, float):
        return Irrational.of(value, Origin(operand, exponent))
    if is_exact(value):
        return value
    assert isinstance(value, ndarray) and isinstance(operand, ndarray)
    return rational_array(
        ratios_of(value), lambda: to_float(value), Origin(with_fractions(operand), exponent)
    )


def _exact_at(x: Numeric, place: Exact, exact: Exact, rounded: Floats) -> Numeric:
    """The values of a function whose only rational one, for a rational `x`, is at `place`."""
    if not has_exact(x):
        return rounded
    there = arithmetic.equal(x, place)
    if isinstance(x, ndarray):
        there = there & (ratios_of(x).bottom != 0) if anywhere(there) else False
    return arithmetic.where(there, exact, rounded)


def transcendental(function: Callable[[Floats], Floats], at_zero: Exact) -> Callable[[Numeric], Numeric]:
    return lambda x: _exact_at(x, 0, at_zero, function(to_float(x)))


_exp = transcendental(np.exp, 1)


def exp(x: Numeric) -> Numeric:
    return _operand(x) if is_logarithm(x) else _exp(x)


def log(x: Numeric) -> Numeric:
    if not has_exact(x):
        return arithmetic.log(x)
    return _from(_exact_at(x, 1, 0, _float_log(x)), x, None)


def _float_log(x: Numeric) -> Floats:
    """A number gets the same float alone as in an array, so that `log(k) = log(7)` holds when `k` is 7."""
    floats = to_float(x)
    near_one, extreme = np.abs(floats - 1) < 0.5, (floats < 1e-300) | (floats > 1e300)
    if not isinstance(x, ndarray):
        if extreme:
            return arithmetic.log(x)
        return float(np.log1p(to_float(x - 1)) if near_one else np.log(floats))
    logs = np.log(floats)
    logs[near_one] = np.log1p(to_float(arithmetic.subtract(x[near_one], 1)))
    extreme &= ratios_of(x).top > 0
    logs[extreme] = list(map(arithmetic.log, x[extreme].tolist()))
    return logs


def logit(p: Numeric) -> Numeric:
    if not has_exact(p):
        return arithmetic.log(p) - arithmetic.log(1 - p)
    return _exact_at(p, HALF, 0, _float_log(p) - _float_log(arithmetic.subtract(1, p)))


def power(base: Numeric, exponent: Numeric) -> Numeric:
    if type(exponent) in (int, Fraction) and (inner := _root_exponent(base)):
        return power(_operand(base), arithmetic.multiply(inner, exponent))
    value = arithmetic.power(base, exponent)
    return _from(value, base, exponent) if type(exponent) is Fraction and has_exact(base) else value


def float_power(base: Floats, exponent: Floats) -> Floats:
    """`**` has quick paths for 2 and 1/2, which serve the powers that a scale's gradient has too."""
    if type(exponent) is float and exponent in (-0.5, -1.5, -2, -3):
        inverse = np.divide(1.0, base)
        power: Floats = np.asarray(inverse) ** (0.5 if exponent > -2 else 2)
        return power * inverse if exponent in (-1.5, -3) else power
    return np.asarray(base) ** exponent


def multiply(a: Numeric, b: Numeric) -> Numeric:
    if (exponent := _root_exponent(a)) and exponent == _root_exponent(b):
        return _like_roots(arithmetic.multiply, a, b, exponent)
    return _with_exact_zeros(arithmetic.multiply(a, b), a, b)


class _Multiple(float):
    """A product of roots and an exact number, which keeps them apart for a like root that comes later."""

    factors: tuple[Numeric, ...]


def product(*factors: Numeric) -> Numeric:
    """Like roots are multiplied first, as another factor between them would round them."""
    if factors and arithmetic.EXACT_TYPES.issuperset(map(type, factors)):
        return reduce(arithmetic.multiply, factors)
    if not any(type(factor) is _Multiple or _root_exponent(factor) for factor in factors):
        return reduce(multiply, factors) if factors else 1
    groups: dict[Fraction | None, list[Numeric]] = {}
    for factor in factors:
        for part in factor.factors if type(factor) is _Multiple else (factor,):
            groups.setdefault(_root_exponent(part), []).append(part)
    parts = tuple(reduce(multiply, group) for group in groups.values())
    result = reduce(multiply, parts)
    if len(parts) > 1 and isinstance(result, float) and all(is_exact(x) or _root_exponent(x) for x in parts):
        result = _Multiple(result)
        result.factors = parts
    return result


def _with_exact_zeros(result: Numeric, a: Numeric, b: Numeric) -> Numeric:
    """Zero times or over an irrational number is exact. Plain arrays of floats are not searched."""
    if _is_partly_exact(a) or _is_partly_exact(b):
        for operand in filter(has_exact, (a, b)):
            if np.any(zero := arithmetic.equal(operand, 0)):
                result = arithmetic.where(zero & (result == 0), 0, result)
    return result


def _is_partly_exact(value: Numeric) -> bool:
    return isinstance(value, float) or (type(value) is RationalArray and not ratios_of(value).bottom.all())


def divide(a: Numeric, b: Numeric) -> Numeric:
    if (exponent := _root_exponent(a)) and exponent == _root_exponent(b):
        return _like_roots(arithmetic.divide, a, b, exponent)
    quotient = arithmetic.divide(a, b)
    if is_logarithm(a) and is_logarithm(b) and not is_exact(quotient):
        return _logarithm(_operand(a), _operand(b), to_float(quotient))
    return _with_exact_zeros(quotient, a, b)


def _like_roots(operation: NumericOperation, a: Numeric, b: Numeric, exponent: Fraction) -> Numeric:
    """The root of the product or quotient, unless that hides an undefined root or overflows."""
    value = power(operation(_operand(a), _operand(b)), exponent)
    rounded = operation(to_float(a), to_float(b))
    trusted = np.isfinite(to_float(rounded)) & np.isfinite(to_float(value))
    return value if trusted.all() else arithmetic.where(trusted, value, rounded)


def _logarithm(x: Numeric, base: Numeric, rounded: Floats) -> Numeric:
    """The logarithm to a base is m / n if x = base^(m / n). Its float suggests the m and n to test.

    Where x is only close, the float is put on the right side of m / n, so `floor(log10(10^16 - 1))` is 15.
    """
    if not isinstance(rounded, ndarray):
        if not _near_fractions(np.array([rounded]), base)[1].any():
            return rounded
        return scalar(np.asanyarray(_logarithm(x, base, np.array([rounded])))[0])
    top, bottom = _near_fractions(rounded, base)
    tried = bottom != 0
    guess = Ratios(top[tried], bottom[tried])
    a, b = (Ratios(*(np.broadcast_to(p, tried.shape)[tried] for p in ratios_of(v))) for v in (x, base))
    gap = ratios.subtract(a, ratios.power(b, guess))
    side = (np.sign(gap.top) * np.sign(b.top - b.bottom)).astype(int)
    centre = guess.top / guess.bottom
    misplaced = (side != 0) & (side * (rounded[tried] - centre) <= 0)
    rounded[tried] = np.where(misplaced, np.nextafter(centre, centre + side), rounded[tried])
    tried[tried] = (gap.top == 0) & (gap.bottom != 0)
    return rational_array(Ratios(top, bottom).only(tried), lambda: rounded)


def _near_fractions(logarithms: FloatArray, base: Numeric) -> Ratios:
    """A fraction that each logarithm may be, or 0 / 0. A rational root's degree is below the base's bits."""
    top, bottom = np.zeros((2, *logarithms.shape), dtype=np.int64)
    for n in range(min(max(map(ratios.longest, ratios_of(base))) - 1, _MOST_DEGREE), 0, -1):
        multiples = n * logarithms
        near = (np.abs(multiples - np.rint(multiples)) < 1e-9) & (np.abs(multiples) <= ratios.EXACT_BITS)
        top[near], bottom[near] = np.rint(multiples[near]), n
    return Ratios(top, bottom)


def absolute(x: Numeric) -> Numeric:
    if type(x) is RationalArray:
        top, bottom = ratios_of(x)
        return rational_array(Ratios(np.abs(top), bottom), lambda: np.abs(x))
    return abs(arithmetic.add(x, 0) if is_exact(x) else x)


def _rounding(
    exact: Callable[[Number], int],
    in_ratios: Callable[[Ratios], Ratios],
    floating: Callable[[FloatArray], FloatArray],
) -> Callable[[Numeric], Numeric]:
    def rounded(x: Numeric) -> Numeric:
        if not isinstance(x, ndarray) or not x.ndim:
            number = one_number(x)
            return exact(number) if is_exact(number) or math.isfinite(number) else number
        if x.dtype.kind in "biu":
            return x
        result: Array = with_whole_numbers(floating(to_float(x)))
        if not has_exact(x):
            return result
        whole = ratios.within_budget(in_ratios(ratios_of(x)))
        known = whole.bottom != 0
        if not known.all():
            whole = Ratios(*(np.where(known, *pair) for pair in zip(whole, ratios_of(result), strict=True)))
        result = rational_array(whole, lambda: to_float(result))
        return result if type(x) is RationalArray else arithmetic.simplest(result)

    return rounded


def _ceil(x: Ratios) -> Ratios:
    top, bottom = ratios.floor(Ratios(-x.top, x.bottom))
    return Ratios(-top, bottom)


def _nearest(x: Ratios) -> Ratios:
    top, bottom = ratios.floor(ratios.add(Ratios(np.abs(x.top), x.bottom), ratios_of(HALF)))
    return Ratios(np.sign(x.top) * top, bottom)


floor = _rounding(math.floor, ratios.floor, np.floor)
ceil = _rounding(math.ceil, _ceil, np.ceil)
nearest_integer = _rounding(
    lambda x: (1 if x > 0 else -1) * math.floor(abs(x) + HALF),
    _nearest,
    lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
)
