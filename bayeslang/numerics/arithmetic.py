"""Arithmetic on values that stays exact within a budget.

A value is a Python scalar or a NumPy array. Exact arrays hold booleans, 64-bit integers or, as
objects, integers and fractions. Many fractions, or fractions beside floats, are a `RationalArray`.
Nothing here raises: an undefined result is NaN.
"""

import builtins
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, TypeAlias, TypeGuard, TypeVar, cast, overload

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from bayeslang.numerics import ratios
from bayeslang.numerics.limits import check_memory, paced
from bayeslang.numerics.rational_array import EXACT_TYPES as EXACT_TYPES
from bayeslang.numerics.rational_array import (
    Irrational,
    Origin,
    all_exact,
    as_objects,
    floats_of,
    is_rational_array,
    nearest_float,
    rational_array,
    ratios_of,
    rearranged,
    with_fractions,
)
from bayeslang.numerics.ratios import EXACT_BITS as EXACT_BITS
from bayeslang.numerics.ratios import Ratios

Exact: TypeAlias = int | Fraction
Number: TypeAlias = int | Fraction | float
Array: TypeAlias = NDArray[Any]
FloatArray: TypeAlias = NDArray[np.float64]
Floats: TypeAlias = float | FloatArray
Numeric: TypeAlias = Number | Array
"""A number or an array of them, exact or not."""
Value: TypeAlias = Numeric | np.bool_ | str | tuple["Value", ...]
"""A number, an event's truth, a label (`str`), a tuple of those, or an array of them."""
Mask: TypeAlias = bool | np.bool_ | NDArray[np.bool_]
"""Whether something holds, of one number or of each in an array."""
Batch = TypeVar("Batch", Floats, Numeric, Value)
"""The narrowest of those that holds all the arguments."""
Like = TypeVar("Like", Array, Numeric, Value)
_Same = TypeVar("_Same", float, Number, FloatArray, Floats, Mask, Numeric, Value)

abs: Callable[[_Same], _Same] = builtins.abs  # type: ignore[assignment]
"""The built-in. By its own signature, mypy would make `object` of a union."""

EPSILON = 2.0**-52
HALF = Fraction(1, 2)
LOG_2 = math.log(2)
EXACT_ELEMENTS = 5_000
"""An operation on more fractions than this gives a `RationalArray`, and not a Python object for each."""
_FEW_ROWS = 64
"""Up to this many rows are added one by one, since their elements may have no short common denominator."""
_FLOAT_TYPES = frozenset({float, np.float64})
_NUMPY_WHOLE = (np.integer, np.bool_)
_LABEL = (str, tuple)
_SAFE_INTEGER = 2.0**62


def is_square_root(value: Value) -> TypeGuard[Irrational]:
    """Whether a float remembers its square, so that a variance given exactly stays exact."""
    return isinstance(value, Irrational) and value.origin.exponent == HALF


def is_exact(value: object) -> TypeGuard[Exact | Array]:
    """Whether Python's and NumPy's own operators are exact on it. On a `RationalArray` they are not."""
    if type(value) in EXACT_TYPES:
        return True
    if isinstance(value, ndarray):
        return all_exact(value) if value.dtype == object else value.dtype.kind in "biu"
    return isinstance(value, _NUMPY_WHOLE)


def are_labels(values: object) -> bool:
    if not isinstance(values, ndarray):
        return isinstance(values, _LABEL)
    if values.dtype != object:
        return values.dtype.kind == "U"
    return not all_exact(values) and any(isinstance(x, _LABEL) for x in values.flat)


def is_infinity(value: Value, sign: int) -> bool:
    """Whether it is that infinite constant, and not an array or a number too large for a float."""
    return isinstance(value, float) and value == sign * math.inf


def has_exact(value: Value) -> bool:
    """Whether some element of a numeric value may be exact."""
    return not _is_float(value) or is_rational_array(value)


def bits(x: Exact) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def length(x: Numeric) -> Floats:
    """The bits by which each power of an exact number is longer than the last."""
    if not isinstance(x, ndarray):
        top, bottom = scalar(x).as_integer_ratio()
        return math.log2(max(abs(top), bottom))
    if x.dtype != object:
        return np.log2(np.maximum(np.abs(x), 1), dtype=float)
    return np.asarray(np.frompyfunc(length, 1, 1)(x), dtype=float)


@overload
def to_float(value: Number) -> float: ...
@overload
def to_float(value: Array) -> FloatArray: ...
@overload
def to_float(value: Value) -> Floats: ...
def to_float(value: Value) -> Floats:
    """The nearest float or array of floats; infinite where it overflows."""
    if type(value) in _FLOAT_TYPES or (type(value) is int and value.bit_length() < 1000):
        return float(value)  # type: ignore[arg-type]
    return floats_of(value) if isinstance(value, ndarray) else nearest_float(value)


def scalar(value: _Same) -> _Same:
    """A NumPy scalar as the Python one; anything else as it is."""
    if isinstance(value, np.generic) or (isinstance(value, ndarray) and not value.ndim):
        item: Any = value.item()
        return item
    return value


def one_number(value: Value) -> Number:
    """`scalar`, of what is known to be a single number."""
    number = scalar(value)
    assert isinstance(number, (int, float, Fraction)), number
    return number


def array(values: Sequence[Any]) -> Array:
    """Scalars as the narrowest array that holds them exactly."""
    types = set(map(type, values))
    if types == {bool}:
        return np.array(values, dtype=bool)
    if types and types <= _FLOAT_TYPES:
        return np.array(values, dtype=float)
    if types <= {int, bool} and max(map(abs, values), default=0) < _SAFE_INTEGER:
        return np.array(values, dtype=np.int64)
    objects = np.fromiter(values, dtype=object, count=len(values))
    if types <= EXACT_TYPES or any(issubclass(kind, _LABEL) for kind in types):
        return objects
    return with_fractions(objects)


def simplest(value: Like, most: int = EXACT_ELEMENTS) -> Like:
    """A wholly exact `RationalArray` as integers, or as objects if they are few or their floats overflow."""
    if not is_rational_array(value):
        return value
    top, bottom = ratios_of(value)
    if not bottom.all():
        return value
    if top.dtype != object != bottom.dtype and not np.any(top % bottom):
        return top // bottom
    return as_objects(value) if value.size <= most or np.isinf(value).any() else value


def unboxed(values: Array) -> Array:
    """Numbers that are Python objects as a `RationalArray`, which is quicker to work with."""
    return with_fractions(values) if values.dtype == object and not are_labels(values) else values


def moved(move: Callable[..., Array], *values: Value) -> Array:
    """`move(*values)`, which only picks, repeats or joins elements, with none rounded on the way."""
    arrays = [
        x if isinstance(x, ndarray) else _boxed(x) if isinstance(x, _LABEL) else _single(x) for x in values
    ]
    if not any(map(_is_float, arrays)):
        return move(*arrays)
    if any(map(are_labels, arrays)):
        return move(*map(as_objects, arrays))
    return rearranged(move, *arrays) if any(map(has_exact, arrays)) else move(*arrays)


def _single(number: Value) -> Array:
    """With no axes."""
    if isinstance(number, int) and abs(number) >= _SAFE_INTEGER:
        return np.array(number, dtype=object)
    return np.asarray(number)


def joined(parts: Sequence[Array]) -> Array:
    return moved(lambda *arrays: np.concatenate(arrays), *parts)


def broadcast(value: Value, shape: tuple[int, ...]) -> Array:
    if isinstance(value, ndarray) and value.shape == shape:
        return value
    return moved(lambda array: np.broadcast_to(array, shape), value)


def settle(x: Exact) -> Number:
    """An exact result as an integer if it is whole, and as a float if it is past the budget."""
    top, bottom = x.as_integer_ratio()
    if top.bit_length() > EXACT_BITS or bottom.bit_length() > EXACT_BITS:
        return to_float(x)
    return top if bottom == 1 else x


def shortened(x: Exact | float, kept_bits: int) -> Fraction:
    """Rounded to so many leading bits. With more than a float has, many roundings do not add up."""
    top, bottom = x.as_integer_ratio()
    unit = Fraction(2) ** (top.bit_length() - bottom.bit_length() - kept_bits)
    return round(Fraction(top, bottom) / unit) * unit


def written(value: Numeric) -> Numeric:
    """A float stands for the decimal that rounds to it, as it does in comparisons."""
    if isinstance(value, ndarray):
        return elementwise(written, value)
    return settle(Fraction(repr(float(value)))) if isinstance(value, float) else value


def short_decimals(floats: FloatArray) -> Array | None:
    """What `written` gives, all at once, if 15 digits about one decimal point are enough for them all."""
    for places in range(16):
        scaled = np.rint(floats * 10.0**places)
        if np.all((scaled / 10.0**places == floats) & (np.abs(scaled) < (1e15 if places else 2.0**53))):
            exact = Ratios(scaled.astype(np.int64), np.array([10**places], np.int64))
            return simplest(rational_array(exact, lambda: floats))
    return None


def is_float_array(value: Value) -> bool:
    return isinstance(value, ndarray) and value.dtype.kind == "f"


def _is_float(value: Value) -> bool:
    return isinstance(value, float) or (isinstance(value, ndarray) and value.dtype.kind == "f")


class NumericOperation(Protocol):
    @overload
    def __call__(self, a: Number, b: Number, /) -> Number: ...
    @overload
    def __call__(self, a: Array, b: Value, /) -> Array: ...
    @overload
    def __call__(self, a: Value, b: Value, /) -> Numeric: ...


def _binary(
    exact: Callable[..., Number], in_ratios: Callable[..., Ratios], floating: np.ufunc, closed: bool
) -> NumericOperation:
    """An operation on any two values. `closed` says that it takes integers to integers."""

    def operate(a: Numeric, b: Numeric) -> Numeric:
        if type(a) in EXACT_TYPES and type(b) in EXACT_TYPES:
            x = exact(a, b)
            return (
                x if (type(x) is int and x.bit_length() <= EXACT_BITS) or isinstance(x, float) else settle(x)
            )
        if not has_exact(a) or not has_exact(b):
            result = floating(to_float(a), to_float(b))
            return result if isinstance(a, ndarray) or isinstance(b, ndarray) else float(result)
        if not isinstance(a, ndarray) and not isinstance(b, ndarray):
            return operate(scalar(a), scalar(b))
        if _is_float(a) or _is_float(b):
            return in_arrays(a, b)
        a, b = (x if isinstance(x, ndarray) else _single(x) for x in (a, b))
        if closed and a.dtype.kind in "bi" and b.dtype.kind in "bi":
            rough = floating(to_float(a), to_float(b))
            if np.abs(rough).max(initial=0) < _SAFE_INTEGER and (
                floating is not np.power or b.min(initial=0) >= 0
            ):
                return floating(a.astype(np.int64, copy=False), b.astype(np.int64, copy=False))
        if np.broadcast(a, b).size > EXACT_ELEMENTS:
            return simplest(in_arrays(a, b))
        return elementwise(operate, a, b)

    def in_arrays(a: Numeric, b: Numeric) -> Numeric:
        x, y = ratios_of(a), ratios_of(b)
        long_bits = sum(ratios.longest(part) for part in (*x, *y) if part.dtype == object)
        check_memory(np.broadcast(*x, *y).size * long_bits / 4)  # The result, and one list on the way.
        exact = ratios.within_budget(in_ratios(x, y))
        return rational_array(exact, lambda: floating(to_float(a), to_float(b)))

    return cast(NumericOperation, operate)


def elementwise(function: Callable[..., Batch], *values: Value) -> Batch:
    """A function of scalars applied across arrays."""
    results = np.frompyfunc(paced(function), len(values), 1)(*map(as_objects, values))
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
    top, bottom = (ratios.whole_root(part, exponent.denominator) for part in base.as_integer_ratio())
    if top > 0 and bottom > 0:
        return _exact_power(Fraction(top, bottom), exponent.numerator)
    return Irrational.of(_float_power(base, exponent), Origin(base, Fraction(exponent)))


def _float_power(base: Exact, exponent: Exact) -> float:
    """Rounding the base first would be magnified by a large exponent, or lose an extreme base."""
    if -64 <= exponent <= 64 and 1e-300 < to_float(base) < 1e300:
        return float(np.power(to_float(base), to_float(exponent)))
    return float(np.exp(to_float(exponent) * log(base)))


add = _binary(operator.add, ratios.add, np.add, closed=True)
subtract = _binary(operator.sub, ratios.subtract, np.subtract, closed=True)
multiply = _binary(operator.mul, ratios.multiply, np.multiply, closed=True)
divide = _binary(lambda a, b: Fraction(a, b) if b else math.nan, ratios.divide, np.true_divide, closed=False)
modulo = _binary(lambda a, b: a % b if b else math.nan, ratios.modulo, np.mod, closed=False)
_power = _binary(_exact_power, ratios.power, np.power, closed=True)


def power(base: Value, exponent: Value) -> Numeric:
    if is_square_root(base) and type(exponent) is int and exponent % 2 == 0:
        return _power(base.origin.operand, exponent // 2)
    if isinstance(base, ndarray) and not has_exact(base) and not isinstance(exponent, ndarray):
        return base ** to_float(exponent)  # The operator has quick paths for squares and roots.
    return _power(base, exponent)


def square(x: Value) -> Numeric:
    return power(x, 2)


@overload
def log(value: Number) -> float: ...
@overload
def log(value: Value) -> Floats: ...
def log(value: Any) -> Floats:
    """The natural logarithm, right also for fractions next to 1 or beyond the range of floats."""
    if type(value) in _FLOAT_TYPES and value > 0:
        return math.log(value)
    if type(value) in EXACT_TYPES:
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
        return np.asarray(np.frompyfunc(log, 1, 1)(value), dtype=float)
    return np.log(to_float(value))


def summable(whole: Array) -> Array:
    """Whole numbers in a type that holds any sum of them."""
    return whole.astype(np.int64 if np.abs(to_float(whole)).sum() < _SAFE_INTEGER else object, copy=False)


def total(values: Array) -> Numeric:
    """The sum along the first axis."""
    if values.dtype.kind in "bi" and np.abs(to_float(values)).sum(axis=0).max() >= _SAFE_INTEGER:
        values = values.astype(object)
    if is_rational_array(values) and len(values) > _FEW_ROWS:
        if (exact := ratios.total(ratios_of(values))) is not None:
            return rational_array(ratios.within_budget(exact), lambda: values.sum(axis=0, keepdims=True))[0]
        values = to_float(values)
    if values.dtype != object and not is_rational_array(values):
        return scalar(values.sum(axis=0))
    result: Numeric = 0 if values.ndim == 1 else np.zeros(values.shape[1:], dtype=np.int64)
    for row in values:
        result = add(result, row)
    return result


def argmax(values: Array) -> Array:
    """The position of the first largest element along the first axis."""
    best = to_float(values).argmax(axis=0) if _is_float(values) else values.argmax(axis=0)
    if is_rational_array(values) and np.any(less(element_at(values, best), values)):
        return as_objects(values).argmax(axis=0)  # Different fractions have the same float.
    return best


def ordered(values: Array) -> Array:
    """Sorted along the first axis."""
    if not is_rational_array(values):
        return np.sort(values, axis=0)
    by_floats = np.take_along_axis(values, to_float(values).argsort(axis=0), axis=0)
    return np.sort(as_objects(values), axis=0) if np.any(less(by_floats[1:], by_floats[:-1])) else by_floats


def element_at(values: Array, positions: int | Array) -> Array:
    """For each place on the other axes, the element at a position on the first."""
    return np.take_along_axis(values, np.asarray(positions)[None], axis=0)[0]


def _comparison(compare: Callable[..., Mask]) -> Callable[[Value, Value], Mask]:
    def operate(a: Value, b: Value) -> Mask:
        if type(a) in EXACT_TYPES and type(b) in EXACT_TYPES:  # A `Fraction`'s own operators are slower.
            (p, q), (r, s) = a.as_integer_ratio(), b.as_integer_ratio()  # type: ignore[union-attr]
            return compare(p * s, r * q)
        if not isinstance(a, ndarray) and not isinstance(b, ndarray):
            # A float stands for the decimal that rounds to it, so a bound 0.1 equals a written 0.1.
            if isinstance(a, float) and not isinstance(b, _LABEL):
                b = to_float(b)
            elif isinstance(b, float) and not isinstance(a, _LABEL):
                a = to_float(a)
            return bool(compare(a, b))
        if (_is_float(a) and not are_labels(b)) or (_is_float(b) and not are_labels(a)):
            rounded = compare(to_float(a), to_float(b))
            return _exactly(compare, a, b, rounded) if has_exact(a) and has_exact(b) else rounded
        if Fraction in (type(a), type(b)) and np.asarray(b if type(a) is Fraction else a).dtype.kind in "bi":
            return _exactly(compare, a, b, False)
        return np.asarray(compare(_boxed(a), _boxed(b)), dtype=bool)

    return operate


def _exactly(compare: Callable[..., Mask], a: Value, b: Value, rounded: Mask) -> Mask:
    """A comparison of the elements that are exact on both sides. `rounded` is the result for the others."""
    first, second, bottom = ratios.over_one_denominator(ratios_of(a), ratios_of(b))
    return np.where(bottom != 0, compare(first, second), rounded)


def _boxed(value: Value) -> Value:
    """NumPy would spread a tuple along an axis, and will not compare text with numbers."""
    if not isinstance(value, _LABEL):
        return value
    box = np.empty((), dtype=object)
    box[()] = value
    return box


less, at_most = _comparison(operator.lt), _comparison(operator.le)
equal, unequal = _comparison(operator.eq), _comparison(operator.ne)


def where(condition: Mask, yes: Batch, no: Batch) -> Batch:
    if isinstance(condition, ndarray):
        return masked(condition, yes, no)
    return yes if condition else no


def masked(condition: Array, yes: Value, no: Value) -> Array:
    """`np.where`, with no element rounded."""
    return moved(lambda *branches: np.where(condition, *branches), yes, no)


def clipped(x: Numeric, low: Numeric, high: Numeric) -> Numeric:
    x = where(less(high, x), high, x)
    return where(less(x, low), low, x)
