"""Arithmetic that stays exact while it is cheap. The choice between fraction and float is made here.

A value is a Python scalar or a NumPy array. Exact arrays hold booleans, 64-bit integers or, as
objects, integers and fractions. Nothing here raises: an undefined result is NaN.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

Exact: TypeAlias = int | Fraction
Number: TypeAlias = int | Fraction | float
Array: TypeAlias = NDArray[Any]
Value: TypeAlias = Any
"""A number, an event's truth, a label (`str`), a tuple of those, or an array of them."""
Floats: TypeAlias = Any
"""A float or an array of floats."""

EPSILON = 2.0**-52
HALF = Fraction(1, 2)
EXACT_BITS = 10_000
"""A number longer than this becomes a float."""
EXACT_ELEMENTS = 5_000
"""An operation on more fractions than this is done in floats."""
_EXACT_TYPES = frozenset({int, bool, Fraction})
_FLOAT_TYPES = frozenset({float, np.float64})
_NUMPY_WHOLE = (np.integer, np.bool_)
_LABEL = (str, tuple)
_SAFE_INTEGER = 2.0**62


class Root(float):
    """An irrational square root that remembers its square, so a variance given exactly stays exact."""

    square: Exact


def is_exact(value: Value) -> bool:
    if type(value) in _EXACT_TYPES:
        return True
    if isinstance(value, ndarray):
        if value.dtype == object:
            return _EXACT_TYPES.issuperset(map(type, value.flat))
        return value.dtype.kind in "biu"
    return isinstance(value, _NUMPY_WHOLE)


def bits(x: Exact) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def to_float(value: Value) -> Floats:
    """The nearest float or array of floats; infinite where it overflows."""
    if type(value) is float:
        return value
    try:
        return value.astype(float, copy=False) if isinstance(value, ndarray) else float(value)
    except OverflowError:
        if isinstance(value, ndarray):
            return np.frompyfunc(to_float, 1, 1)(value).astype(float)
        return math.inf if value > 0 else -math.inf


def scalar(value: Value) -> Value:
    """A NumPy scalar as the Python one; anything else as it is."""
    if isinstance(value, np.generic) or (isinstance(value, ndarray) and not value.ndim):
        return value.item()
    return value


def array(values: Sequence[Value]) -> Array:
    """Scalars as the narrowest array that holds them exactly. Floats among numbers make all floats."""
    types = set(map(type, values))
    if types == {bool}:
        return np.array(values, dtype=bool)
    if types and types <= _FLOAT_TYPES:
        return np.array(values, dtype=float)
    if types <= {int, bool} and max(map(abs, values), default=0) < _SAFE_INTEGER:
        return np.array(values, dtype=np.int64)
    objects = np.fromiter(values, dtype=object, count=len(values))
    if types <= _EXACT_TYPES or any(issubclass(kind, _LABEL) for kind in types):
        return objects
    floats: Array = to_float(objects)
    return floats


def settle(x: Exact) -> Number:
    """An exact result as an integer if it is whole, and as a float if it is past the budget."""
    top, bottom = x.as_integer_ratio()
    if top.bit_length() > EXACT_BITS or bottom.bit_length() > EXACT_BITS:
        return to_float(x)  # type: ignore[no-any-return]
    return top if bottom == 1 else x


def _is_float(value: Value) -> bool:
    return isinstance(value, float) or (isinstance(value, ndarray) and value.dtype.kind == "f")


def _binary(exact: Callable[..., Value], floating: np.ufunc, closed: bool) -> Callable[..., Value]:
    """An operation on any two values. `closed` says that it takes integers to integers."""

    def operate(a: Value, b: Value) -> Value:
        if type(a) in _EXACT_TYPES and type(b) in _EXACT_TYPES:
            return exact(a, b)
        if _is_float(a) or _is_float(b):
            result = floating(to_float(a), to_float(b))
            return result if isinstance(a, ndarray) or isinstance(b, ndarray) else float(result)
        if not isinstance(a, ndarray) and not isinstance(b, ndarray):
            return exact(scalar(a), scalar(b))
        a, b = np.asarray(a), np.asarray(b)
        if closed and a.dtype.kind in "bi" and b.dtype.kind in "bi":
            rough = floating(to_float(a), to_float(b))
            if np.abs(rough).max(initial=0) < _SAFE_INTEGER and (
                floating is not np.power or b.min(initial=0) >= 0
            ):
                return floating(a.astype(np.int64, copy=False), b.astype(np.int64, copy=False))
        if np.broadcast(a, b).size > EXACT_ELEMENTS:
            return floating(to_float(a), to_float(b))
        return elementwise(operate, a, b)

    return operate


def elementwise(function: Callable[..., Value], *values: Value) -> Value:
    """A function of scalars applied across arrays."""
    results = np.frompyfunc(function, len(values), 1)(*values)
    if not isinstance(results, ndarray):
        return results
    flat = results.ravel().tolist()
    if any(isinstance(x, float) and not math.isfinite(x) for x in flat):
        return results  # One undefined element leaves the others exact.
    return array(flat).reshape(results.shape)


def _exact_power(base: Exact, exponent: Exact) -> Number:
    if base == 0:
        return 1 if exponent == 0 else 0 if exponent > 0 else math.nan
    if exponent.denominator == 1:
        if base in (1, -1) or (bits(base) - 1) * abs(exponent.numerator) <= EXACT_BITS:
            return settle(Fraction(base) ** exponent.numerator)
        sign = -1 if base < 0 and exponent.numerator % 2 else 1
        return sign * _float_power(max(base, -base), exponent)
    if base < 0:
        return math.nan
    if exponent.denominator == 2:
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root * root == base:
            return _exact_power(root, exponent.numerator)
    if exponent != HALF:
        return _float_power(base, exponent)
    irrational = Root(_float_power(base, exponent))
    irrational.square = base
    return irrational


def _float_power(base: Exact, exponent: Exact) -> float:
    """Rounding the base first would be magnified by a large exponent, or lose an extreme base."""
    if -64 <= exponent <= 64 and 1e-300 < to_float(base) < 1e300:
        return float(np.power(to_float(base), to_float(exponent)))
    return float(np.exp(to_float(exponent) * log(base)))


add = _binary(lambda a, b: settle(a + b), np.add, closed=True)
subtract = _binary(lambda a, b: settle(a - b), np.subtract, closed=True)
multiply = _binary(lambda a, b: settle(a * b), np.multiply, closed=True)
divide = _binary(lambda a, b: settle(Fraction(a, b)) if b else math.nan, np.true_divide, closed=False)
modulo = _binary(lambda a, b: settle(a % b) if b else math.nan, np.mod, closed=False)
_power = _binary(_exact_power, np.power, closed=True)


def power(base: Value, exponent: Value) -> Value:
    if isinstance(base, Root) and type(exponent) is int and exponent % 2 == 0:
        return _power(base.square, exponent // 2)
    if isinstance(base, ndarray) and base.dtype.kind == "f" and not isinstance(exponent, ndarray):
        return base ** to_float(exponent)  # The operator has quick paths for squares and roots.
    return _power(base, exponent)


def log(value: Value) -> Floats:
    """The natural logarithm, right also for fractions next to 1 or beyond the range of floats."""
    if type(value) in _FLOAT_TYPES and value > 0:
        return math.log(value)
    if type(value) in _EXACT_TYPES:
        top, bottom = value.as_integer_ratio()
        if top <= 0:
            return -math.inf if top == 0 else math.nan
        if bottom < 2 * top < 4 * bottom:
            return math.log1p((top - bottom) / bottom)
        in_range = abs(top.bit_length() - bottom.bit_length()) < 1000
        return math.log(top / bottom) if in_range else math.log(top) - math.log(bottom)
    if not isinstance(value, ndarray):
        return float(np.log(value))
    if value.dtype == object:
        return np.frompyfunc(log, 1, 1)(value).astype(float)
    return np.log(to_float(value))


def total(values: Array) -> Value:
    """The sum along the first axis."""
    if values.dtype.kind in "bi" and np.abs(to_float(values)).sum(axis=0).max() >= _SAFE_INTEGER:
        values = values.astype(object)
    if values.dtype != object:
        return scalar(values.sum(axis=0))
    result: Value = 0 if values.ndim == 1 else np.zeros(values.shape[1:], dtype=np.int64)
    for row in values:
        result = add(result, row)
    return result


def _comparison(compare: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    def operate(a: Value, b: Value) -> Value:
        if not isinstance(a, ndarray) and not isinstance(b, ndarray):
            # A float stands for the decimal that rounds to it, so a bound 0.1 equals a written 0.1.
            if isinstance(a, float) and not isinstance(b, _LABEL):
                b = to_float(b)
            elif isinstance(b, float) and not isinstance(a, _LABEL):
                a = to_float(a)
            return bool(compare(a, b))
        if (_is_float(a) and _numeric(b)) or (_is_float(b) and _numeric(a)):
            return compare(to_float(a), to_float(b))
        if type(b) is Fraction and a.dtype.kind in "bi" and bits(b) < 30:
            return compare(multiply(a, b.denominator), b.numerator)
        return np.asarray(compare(_boxed(a), _boxed(b)), dtype=bool)

    return operate


def _numeric(value: Value) -> bool:
    if isinstance(value, ndarray):
        return value.dtype != object or not any(isinstance(x, _LABEL) for x in value.flat)
    return not isinstance(value, _LABEL)


def _boxed(value: Value) -> Value:
    """NumPy would spread a tuple along an axis, and will not compare text with numbers."""
    if not isinstance(value, _LABEL):
        return value
    box = np.empty((), dtype=object)
    box[()] = value
    return box


less, at_most = _comparison(operator.lt), _comparison(operator.le)
equal, unequal = _comparison(operator.eq), _comparison(operator.ne)


def where(condition: Value, yes: Value, no: Value) -> Value:
    if not isinstance(condition, ndarray):
        return yes if condition else no
    if (_is_float(yes) and _numeric(no)) or (_is_float(no) and _numeric(yes)):
        return np.where(condition, to_float(yes), to_float(no))
    return np.where(condition, _boxed(yes), _boxed(no))
