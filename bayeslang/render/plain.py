"""Values as the plain Python that applications and JSON expect."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from bayeslang.numerics.arithmetic import Array, Value, to_float

_WHOLE_FLOATS = 2**53


def plain(value: Value) -> Any:
    """Arrays as lists and fractions as floats. Integers stay where a float would hold them too."""
    if type(value) is float:
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist()) if value.dtype == object else value.tolist()
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, (bool, str)) or value is None:
        return value
    if (
        isinstance(value, (int, Fraction))
        and value.denominator == 1
        and abs(value.numerator) <= _WHOLE_FLOATS
    ):
        return value.numerator
    return to_float(value)


def strict(value: Any) -> Any:
    """Plain data with nothing in it that JSON lacks."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {key_text(key): strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return value


def key_text(key: Value) -> str:
    """A key as a script would write it. Distinct numbers get distinct texts."""
    if isinstance(key, str):
        return key
    if isinstance(key, tuple):
        return f"({', '.join(map(key_text, key))})"
    if isinstance(key, bool | np.bool_):
        return "true" if key else "false"
    if isinstance(key, int | np.integer):
        return str(key)
    text = repr(to_float(key)).removesuffix(".0")
    return str(key) if isinstance(key, Fraction) and ("inf" in text or Fraction(text) != key) else text


def plain_keys(keys: Array) -> list[Any]:
    """Keys for a dict. A fraction that no decimal spells stays one, so that no two keys collide."""
    if keys.dtype != object:
        return keys.tolist()  # type: ignore[no-any-return]
    return [key if isinstance(key, int) or "/" in key_text(key) else plain(key) for key in keys.tolist()]
