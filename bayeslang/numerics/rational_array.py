"""An array of floats that also holds the exact value of each element that has one.

Code that needs only floats takes it as the array of floats that it is. `arithmetic` looks at the fractions.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import starmap
from operator import methodcaller, truediv
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from bayeslang.numerics.in_parts import in_parts
from bayeslang.numerics.ratios import Ratios, longest, narrowed

EXACT_TYPES = frozenset({int, bool, Fraction})
_FLOAT_BITS = 53
_AS_RATIO = methodcaller("as_integer_ratio")
_ONE = np.ones(1, dtype=np.int64)
_NONE = Ratios(0 * _ONE, 0 * _ONE)


class Origin(NamedTuple):
    """What an irrational value was computed from, so that `sqrt(2)^2` and `log(8) / log(2)` can be exact."""

    operand: Any
    exponent: Fraction | None
    """The power that the operand was raised to; None if its logarithm was taken."""


class Irrational(float):
    """A root or logarithm of an exact number."""

    origin: Origin

    @staticmethod
    def of(value: float, origin: Origin) -> "Irrational":
        number = Irrational(value)
        number.origin = origin
        return number


class RationalArray(ndarray[Any, Any]):
    """Each float is the nearest to its fraction, so equal fractions have equal floats.

    Indexing, `reshape`, `ravel` and `tolist` keep the fractions, as `rearranged` does for any other way of
    moving elements. Whatever else NumPy makes of the array is plain floats. It is read-only.
    """

    ratios: Ratios | None = None
    origin: Origin | None = None

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def _moved(self, move: Callable[..., Any]) -> Any:
        """NumPy gives this class to other results too, such as the integers of `argsort`."""
        return rearranged(move, self) if self.ratios else move(_plain(self))

    def __getitem__(self, index: Any) -> Any:
        return self._moved(lambda array: array[index])

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return self._moved(lambda array: array.reshape(*shape, **options))

    def ravel(self, order: Any = "C") -> Any:
        return self._moved(lambda array: array.ravel(order))

    def tolist(self) -> Any:
        return as_objects(self).tolist()

    def __repr__(self) -> str:
        return f"RationalArray({_plain(self)})"

    __str__ = __repr__


def _plain(value: Any) -> Any:
    return value.view(ndarray) if isinstance(value, RationalArray) else value


def is_rational_array(value: Any) -> TypeGuard[RationalArray]:
    return type(value) is RationalArray and value.ratios is not None


def ratios_of(value: Any) -> Ratios:
    """The exact values in a number, or in any array of numbers."""
    if is_rational_array(value):
        return value.ratios  # type: ignore[return-value]
    if not isinstance(value, (ndarray, np.generic)):
        return Ratios(*(narrowed(np.array([part], dtype=object)) for part in _pair(value)))
    value = np.atleast_1d(value)
    if value.dtype != object:
        return _NONE if value.dtype.kind == "f" else Ratios(narrowed(value), _ONE)
    top, bottom = map(narrowed, np.frompyfunc(_AS_RATIO if all_exact(value) else _pair, 1, 2)(value))
    return Ratios(top, _ONE if np.all(bottom == 1) else bottom)


def all_exact(objects: NDArray[Any]) -> bool:
    return EXACT_TYPES.issuperset(map(type, objects.flat))


def _pair(number: Any) -> tuple[int, int]:
    return (0, 0) if isinstance(number, float) else (int(number.numerator), int(number.denominator))


def rational_array(
    ratios: Ratios, floats: Callable[[], NDArray[Any]], origin: Origin | None = None
) -> NDArray[Any]:
    """`floats` gives the elements that have no exact value. Without any that has, the result is plain."""
    known = ratios.bottom != 0
    if known.all():
        values = _nearest(ratios)
    elif known.any():
        values = np.where(known, _nearest(Ratios(ratios.top, np.maximum(ratios.bottom, 1))), floats())
    elif origin is None:
        return floats()
    else:
        values, ratios = floats(), _NONE
    return _holding(values, ratios, origin)


def _holding(floats: Any, ratios: Ratios, origin: Origin | None) -> RationalArray:
    array: RationalArray = floats.view(RationalArray)
    bottom = ratios.bottom.reshape(1) if ratios.bottom.size == 1 else _spread(ratios.bottom, floats.shape)
    array.ratios, array.origin = Ratios(_spread(ratios.top, floats.shape), bottom), origin
    array.flags.writeable = False
    return array


def _spread(array: Any, shape: tuple[int, ...]) -> Any:
    if array.shape == shape:
        return array
    return np.broadcast_to(array.reshape(()) if array.size == 1 else array, shape)


def _nearest(ratios: Ratios) -> Any:
    top, bottom = ratios
    if top.dtype != object != bottom.dtype and (
        max(map(longest, ratios)) <= _FLOAT_BITS or np.all(bottom == 1)
    ):
        return top / bottom
    try:
        return in_parts(np.divide)(top.astype(object), bottom.astype(object)).astype(float)
    except OverflowError:
        return floats_of(in_parts(np.frompyfunc(Fraction, 2, 1))(top, bottom))


def floats_of(array: Any) -> NDArray[np.float64]:
    """The nearest floats to an array of any numbers, as a plain array; infinite where they overflow."""
    try:
        if (
            type(array) is ndarray and array.dtype == object and all_exact(array)
        ):  # `float` is 3 times as slow.
            return np.fromiter(starmap(truediv, map(_AS_RATIO, array.flat)), float, array.size).reshape(
                array.shape
            )
        return np.asarray(array, dtype=float)
    except OverflowError:
        return np.asarray(in_parts(np.frompyfunc(nearest_float, 1, 1))(array), dtype=float)


def nearest_float(number: Any) -> float:
    try:
        return truediv(*number.as_integer_ratio()) if type(number) is Fraction else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def with_fractions(array: NDArray[Any]) -> NDArray[Any]:
    """An array of numbers as floats that keep their exact values."""
    return array if array.dtype.kind == "f" else rational_array(ratios_of(array), lambda: floats_of(array))


def with_whole_numbers(floats: NDArray[np.float64]) -> RationalArray:
    """Floats, of which those that are whole are taken to be exact."""
    whole = (np.abs(floats) <= 2.0**_FLOAT_BITS) & (np.floor(floats) == floats)
    if whole.all():
        return _holding(floats, Ratios(floats.astype(np.int64), _ONE), None)
    return _holding(floats, Ratios(np.where(whole, floats, 0).astype(np.int64), whole.astype(np.int64)), None)


def rearranged(move: Callable[..., Any], *arrays: Any) -> Any:
    """`move(*arrays)` with the exact values kept, where `move` only picks, repeats or joins elements."""
    floats = move(*map(floats_of, arrays))
    ratios = list(map(ratios_of, arrays))

    def moved(parts: Any) -> Any:
        return move(*(_spread(part, array.shape) for part, array in zip(parts, arrays, strict=True)))

    tops, bottoms = zip(*ratios, strict=True)
    shared = all(bottom.size == 1 and bottom.item() == bottoms[0].item() for bottom in bottoms)
    top, bottom = moved(tops), bottoms[0] if shared else moved(bottoms)
    origin = _moved_origin(move, arrays)
    if not np.ndim(floats):
        number = _number(np.ravel(top).item(), np.ravel(bottom).item(), float(floats))
        return Irrational.of(number, origin) if origin and isinstance(number, float) else number
    return _holding(floats, Ratios(top, bottom), origin) if origin or bottom.any() else floats


def _moved_origin(move: Callable[..., Any], arrays: tuple[Any, ...]) -> Origin | None:
    origins: list[Any] = [getattr(array, "origin", None) for array in arrays]
    if not all(origin and origin.exponent == origins[0].exponent for origin in origins):
        return None
    return Origin(rearranged(move, *(origin.operand for origin in origins)), origins[0].exponent)


def _number(top: int, bottom: int, rounded: float) -> Any:
    if not bottom:
        return rounded
    return Fraction(top, bottom) if top % bottom else top // bottom


def as_objects(array: Any) -> Any:
    """As Python's integers, fractions and floats. This takes about a microsecond for each fraction."""
    if not is_rational_array(array):
        return _plain(array)
    top, bottom = ratios_of(array)
    if np.all(bottom == 1):
        return top.astype(object)
    return in_parts(np.frompyfunc(_number, 3, 1))(top, bottom, _plain(array))
