"""The values that an application binds to names. They are copied, and are never read as script."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.interpreter import data
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.operands.lists import listed
from bayeslang.interpreter.values.entries import Binding, Entry
from bayeslang.interpreter.values.error_sources import ErrorSources
from bayeslang.interpreter.values.inspection import is_constant, key_of
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import EVENT, LABEL, kind_of
from bayeslang.interpreter.values.types import Items, Quantity, Range, ScriptValue, Set, Tuple, constant
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.limits import check_length
from bayeslang.questions.answers import Label, Number, Truth
from bayeslang.syntax.literals import EXACT_DIGITS, normal

_EXACT_FLOATS = 100
"""In a list up to this long, each float stands for its decimal. A longer one stays in floating point."""
_MOST_DEPTH = 20
_LEAVE_OUT = "leave missing values out, or bind a data frame"
_ALLOWED = "bind a number, a string, a list, a dict, a NumPy array or a data frame"


class _Missing(BayesError):
    """A missing element, which only a data table can hold."""


def bindings(values: Mapping[str, object], model: Model) -> dict[str, Binding]:
    found = {}
    for name, value in values.items():
        word = normal(name)
        if (declared := model.names.get(word)) and declared.entry.is_random:
            related = declared.entry.span and ("declared here", declared.entry.span)
            message = f"`{name}` is random in this model, so no value can be bound to it"
            raise BayesError(message, f"bind another name, and write `given {name} = …`", None, related)
        found[word] = Binding(bound := bound_value(name, value), entry := Entry("given", (word,), None))
        if is_constant(bound) and bound.is_approximate:
            entry.sources = ErrorSources.of(bound.estimate)
    return found


def bound_value(name: str, value: object) -> ScriptValue:
    if type(value) is int and abs(value) < 2**63:
        return Quantity(value)
    try:
        return _converted(value, name, 0)
    except BayesError as error:
        kind = LimitError if isinstance(error, LimitError) else BayesError
        raise kind(f"the value bound to `{name}`: {error.message}", error.hint) from None


def exact_list(values: Sequence[object]) -> Quantity:
    """Numbers as a list in which each is what it would be if it were bound alone."""
    types = set(map(type, values))
    if not all(issubclass(each, int | float | Fraction | Decimal | np.number | np.bool_) for each in types):
        raise BayesError("these are not all numbers")
    are_counts = types == {int} and max(map(abs, values)) < 2**53  # type: ignore[arg-type]
    array = np.array(values) if are_counts else arithmetic.array(list(map(_scalar, values)))
    return Quantity(array, kind_of(array))


def _converted(value: object, name: str, depth: int) -> ScriptValue:
    if isinstance(value, Quantity | Items | Set | Range | Tuple):
        return value
    if isinstance(value, Number):
        number = Quantity.of(value.estimate)
        return number._replace(weight=value.weight) if number.is_approximate else number
    if isinstance(value, str | int | float | Fraction | Decimal | np.generic | Truth | Label):
        return constant(_scalar(value))
    if depth > _MOST_DEPTH:
        raise LimitError(f"it is nested more than {_MOST_DEPTH} deep")
    if isinstance(value, Mapping):
        return _mapping(value, name, depth)
    if isinstance(value, set | frozenset):
        return Set(_sequence(sorted(value, key=_numbers_first), name, depth))
    if isinstance(value, list | tuple | range):
        return (
            _key(value, name, depth) if depth and isinstance(value, tuple) else _sequence(value, name, depth)
        )
    if not isinstance(value, np.ndarray) and (table := data.bind(value, name)) is not None:
        return table
    if hasattr(value, "__array__"):
        return _array(value, name, depth)
    if value is None:
        raise _Missing("None is not a value", _ALLOWED)
    raise BayesError(f"a `{type(value).__name__}` is not a value", _ALLOWED)


def _numbers_first(member: object) -> tuple[float, str]:
    """A Python set has no order, and a script's answers must not change from run to run."""
    return (member, "") if isinstance(member, int | float) else (math.inf, repr(member))


def _mapping(value: Mapping[object, object], name: str, depth: int) -> ScriptValue:
    """A dict of lists is a table of them, unless it has missing cells: then it is data."""
    keys = [key_of(_key(key, name, depth)) for key in value]
    if None in keys:
        raise BayesError("a dict's keys must be numbers, strings or tuples of them")
    try:
        values = _sequence(list(value.values()), name, depth)
    except _Missing:
        if depth or (table := data.bind(value, name)) is None:
            raise
        return table
    return values._replace(keys=Keys(arithmetic.array(keys), of_table=True))


def _key(value: object, name: str, depth: int) -> ScriptValue:
    if isinstance(value, tuple):
        return Tuple(tuple(_converted(part, name, depth + 1) for part in value))
    return _converted(value, name, depth + 1)


def _scalar(value: object) -> Value:
    if isinstance(value, Truth | Label):
        value = value.value if value.exact is None else value.exact
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str.__str__(value) if type(value) is str else "".join(value)
    if isinstance(value, int | np.integer | Fraction):
        return _in_range(value if isinstance(value, Fraction) else int(value))
    if not isinstance(value, float | np.floating | Decimal):
        raise BayesError(f"a `{type(value).__name__}` is not a value", _ALLOWED)
    digits = Decimal(float.__repr__(value) if isinstance(value, float) else str(value))
    if digits.is_nan():
        raise _Missing("NaN is not a number", _LEAVE_OUT)
    if digits.is_infinite() or digits.is_zero():
        return float(digits) or 0
    if abs(digits.adjusted()) > EXACT_DIGITS:
        raise _out_of_range()
    return _in_range(Fraction(digits))


def _in_range(exact: int | Fraction) -> Value:
    number = arithmetic.settle(exact)
    if isinstance(number, float) and (number == 0 or math.isinf(number)):
        raise _out_of_range()
    return number


def _out_of_range() -> LimitError:
    hint = f"a number lies between 1e-{EXACT_DIGITS} and 1e{EXACT_DIGITS}; bind its logarithm"
    return LimitError("it is too large or too small", hint)


def _sequence(values: Sequence[Any], name: str, depth: int) -> Quantity | Items:
    check_length(len(values))
    types = set(map(type, values))
    if values and types <= {int, float} and max(map(abs, values)) < 2**53:
        return _vector(np.array(values), name, depth) if len(values) > _EXACT_FLOATS else exact_list(values)
    if types == {str}:
        return Quantity(arithmetic.array(values), LABEL)
    return listed([_converted(value, name, depth + 1) for value in values])


def _array(value: object, name: str, depth: int) -> ScriptValue:
    if isinstance(value, np.ndarray):
        check_length(value.size)
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise _Missing("it has masked elements", _LEAVE_OUT)
    array: Array = np.asarray(value)
    if array.ndim != 1:
        return _sequence(list(array), name, depth) if array.ndim else _converted(array[()], name, depth + 1)
    return _vector(array, name, depth)


def _vector(array: Array, name: str, depth: int) -> Quantity | Items:
    check_length(len(array))
    kind = array.dtype.kind
    if (
        kind in "fiu"
        and len(array)
        and np.all(np.abs(array) < 2**53)
        and (kind != "f" or np.all(array % 1 == 0))
    ):
        return Quantity(array.astype(np.int64))
    if kind == "f" and len(array) > _EXACT_FLOATS:
        if np.isnan(array).any():
            raise _Missing(f"element {np.isnan(array).argmax() + 1} is NaN", _LEAVE_OUT)
        return Quantity(array.astype(np.float64))
    return (
        Quantity(array.copy(), EVENT)
        if kind == "b"
        else _sequence(list(array) if kind in "fMm" else array.tolist(), name, depth)
    )
