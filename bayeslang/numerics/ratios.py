"""Arithmetic on many fractions at once, as an array of numerators over an array of denominators.

The integers have 64 bits while they fit, and are Python's after that. Fractions need not be in lowest terms.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bayeslang.numerics.in_parts import in_parts

Integers: TypeAlias = NDArray[np.int64]
"""An array with at least one axis. One of Python's integers, which NumPy has no type for, passes as it."""

EXACT_BITS = 10_000
"""A number longer than this becomes a float."""
_MACHINE_BITS = 62
"""The sum of two integers of this length still fits in 64 bits."""
_FLOAT_RANGE_BITS = 1024
_ARRAY_BITS = 2**25
"""The bits that all the denominators of an array may have: an operation on them takes some tens of ms."""
_LEAST_BITS = 128
"""However long an array is, it may hold products of six numbers with six decimals."""


class Ratios(NamedTuple):
    """An element with no exact value is 0 / 0, which every operation passes on.

    The two arrays broadcast together, so a common denominator is stored once. No denominator is negative.
    """

    top: Integers
    bottom: Integers

    def only(self, kept: Any) -> "Ratios":
        """With no exact value outside a mask."""
        return self if kept.all() else Ratios(np.where(kept, self.top, 0), np.where(kept, self.bottom, 0))


def longest(x: Integers) -> int:
    """The bits of the largest magnitude."""
    return max(int(x.max(initial=0)), -int(x.min(initial=0))).bit_length()


def narrowed(x: Integers) -> Integers:
    """As 64-bit integers, if there is room to add them."""
    return x.astype(np.int64 if longest(x) <= _MACHINE_BITS else object, copy=False)


def _lengths(x: Integers) -> Any:
    """The whole part of each magnitude's logarithm to base 2."""
    bits = in_parts(np.vectorize(int.bit_length, [int]))(x) if x.dtype == object else np.frexp(x)[1]
    return np.maximum(bits - 1, 0)


def _times(a: Integers, b: Integers) -> Integers:
    if b.size == 1 and b.item() == 1:
        return a
    if a.dtype != object and b.dtype != object and longest(a) + longest(b) > _MACHINE_BITS:
        a = a.astype(object)
    return in_parts(np.multiply)(a, b) if object in (a.dtype, b.dtype) else a * b


def lowest_terms(x: Ratios) -> Ratios:
    divisor = np.maximum(in_parts(np.gcd)(x.top, x.bottom), 1)
    return Ratios(narrowed(x.top // divisor), narrowed(x.bottom // divisor))


def _budget(count: int) -> tuple[int, int]:
    """The most bits of a numerator and of a denominator. A whole number is exact or overflows."""
    bottom = min(max(_ARRAY_BITS // max(count, 1), _LEAST_BITS), EXACT_BITS)
    return min(bottom + _FLOAT_RANGE_BITS, EXACT_BITS), bottom


def within_budget(x: Ratios) -> Ratios:
    """Ready for the next operation: short if possible, and with no exact value where past the budget."""
    count = np.broadcast(*x).size
    if (
        x.bottom.dtype != object
        or x.bottom.shape != x.top.shape
        or 2 * (known := x.bottom != 0).sum() >= count
    ):
        return _shortened(x, count)
    # Each pass over Python's integers is slow, so those with no exact value are left out.
    few = _shortened(Ratios(x.top[known], x.bottom[known]), count)
    result = Ratios(*(np.zeros(known.shape, dtype=part.dtype) for part in few))
    result.top[known], result.bottom[known] = few
    return result


def _shortened(x: Ratios, count: int) -> Ratios:
    if x.bottom.size > 1 and max(map(longest, x)) > _MACHINE_BITS // 2:
        x = lowest_terms(x)
    top, bottom = _budget(count)
    if longest(x.top) > top or longest(x.bottom) > bottom:
        x = x.only((_lengths(x.top) < top) & (_lengths(x.bottom) < bottom))
    return Ratios(narrowed(x.top), narrowed(x.bottom))


def over_one_denominator(a: Ratios, b: Ratios) -> tuple[Integers, Integers, Integers]:
    """Both numerators, and their denominator."""
    for_a, for_b = b.bottom, a.bottom
    if for_a.size == 1 == for_b.size:
        shared = np.maximum(np.gcd(for_a, for_b), 1)
        for_a, for_b = narrowed(for_a // shared), narrowed(for_b // shared)
    return _times(a.top, for_a), _times(b.top, for_b), _times(a.bottom, for_a)


def add(a: Ratios, b: Ratios) -> Ratios:
    first, second, bottom = over_one_denominator(a, b)
    return Ratios(first + second, bottom)


def subtract(a: Ratios, b: Ratios) -> Ratios:
    return add(a, Ratios(-b.top, b.bottom))


def multiply(a: Ratios, b: Ratios) -> Ratios:
    bottom = _times(a.bottom, b.bottom)
    if bottom.size == 1 and longest(bottom) > _budget(np.broadcast(a.top, b.top).size)[1]:
        return Ratios(*np.zeros((2, 1), dtype=np.int64))  # No element would be kept.
    return Ratios(_times(a.top, b.top), bottom)


def _reciprocal(x: Ratios) -> Ratios:
    return Ratios(np.sign(x.top) * x.bottom, np.abs(x.top))


def divide(a: Ratios, b: Ratios) -> Ratios:
    return multiply(a, _reciprocal(b))


def modulo(a: Ratios, b: Ratios) -> Ratios:
    first, second, bottom = over_one_denominator(a, b)
    return Ratios(first % np.where(second == 0, 1, second), bottom).only(second != 0)


def floor(x: Ratios) -> Ratios:
    return Ratios(x.top // np.maximum(x.bottom, 1), np.minimum(x.bottom, 1))


def power(base: Ratios, exponent: Ratios) -> Ratios:
    """The size of each result is checked before it is computed."""
    times, degree = lowest_terms(exponent)
    if np.any(degree > 1):
        base = Ratios(*(_roots(part, np.maximum(degree, 1)) for part in lowest_terms(base)))
        base = base.only((degree == 1) | ((base.top >= 0) & (base.bottom >= 0)))
    if np.any(negative := times < 0):
        base = Ratios(*(np.where(negative, *pair) for pair in zip(_reciprocal(base), base, strict=True)))
    times = np.abs(times)
    most = np.minimum(times, EXACT_BITS + 1).astype(int)
    kept = (degree != 0) & (base.bottom != 0)
    for part, bits in zip(base, _budget(np.broadcast(*base, times).size), strict=True):
        if longest(part) * most.max(initial=0) > bits:
            kept = kept & (_lengths(part) * most <= bits)
    times = times if kept.all() else np.where(kept, times, 0)
    return Ratios(*(_raised(part, times) for part in base)).only(kept)


def _raised(x: Integers, times: Integers) -> Integers:
    if x.size == 1 and x.item() == 1 and times.size > 1:
        return x
    fits = longest(x) * int(times.max(initial=0)) <= _MACHINE_BITS
    return x**times if fits else in_parts(np.power)(x.astype(object), times)


def _roots(x: Integers, degree: Integers) -> Integers:
    """Each whole root, or -1 where there is none. A root of degree 1 is the number, of either sign."""
    if x.dtype == object or degree.dtype == object:
        return narrowed(in_parts(np.frompyfunc(whole_root, 2, 1))(x, degree))
    guess = np.rint(np.abs(x) ** (1 / degree))
    guess = np.where(guess**degree < 2.0**63, guess, 0).astype(np.int64)
    return np.where(degree == 1, x, np.where(guess**degree == x, guess, -1))


def whole_root(x: int, degree: int) -> int:
    """The whole number whose power of that degree is `x`, or -1. By Newton's method, from above."""
    if degree == 1 or x in (0, 1):
        return x
    if x < 0 or degree >= x.bit_length():
        return -1
    root = math.isqrt(x) if degree == 2 else 1 << -(-x.bit_length() // degree)
    while (lower := ((degree - 1) * root + x // root ** (degree - 1)) // degree) < root:
        root = lower
    return root if root**degree == x else -1


def common_denominator(bottoms: Iterable[int], most_bits: int = EXACT_BITS) -> int | None:
    """The least one. None if it is too long, or some element has no exact value."""
    common = 1
    for bottom in bottoms:
        if not (common := math.lcm(common, bottom)) or common.bit_length() > most_bits:
            return None
    return common


def total(x: Ratios) -> Ratios | None:
    """The sum along the first axis, kept as an axis. None if the common denominator is past the budget."""
    # The first few often show that there is none.
    bottoms = (int(bottom) for some in (x.bottom.flat[:1000], x.bottom) for bottom in np.unique(some))
    if not (common := common_denominator(bottoms, _budget(x.top.size)[1])):
        return None
    denominator = narrowed(np.array([common], dtype=object))
    tops = _times(x.top, narrowed(denominator // x.bottom))
    if longest(tops) + len(tops).bit_length() > _MACHINE_BITS:
        tops = tops.astype(object)
    return Ratios(tops.sum(axis=0, keepdims=True), denominator)
