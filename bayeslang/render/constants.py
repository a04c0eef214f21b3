"""The language's constants to text: for reading, and as a script would spell them."""

import json
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from bayeslang.numerics.arithmetic import Number, Value, scalar
from bayeslang.render import numbers

_SHOWN = 100
"""A longer list is shortened."""


def value(x: Value, digits: int = 6, keys: Sequence[Value] | None = None) -> str:
    """A constant as a message quotes it. A list with `keys` is a table."""

    def element(item: Number | str) -> str:
        return item if isinstance(item, str) else numbers.plain(item, digits)

    return _spelt(x, keys, element, _SHOWN)


def shown(x: Value) -> str:
    """As an error message has it."""
    return value(x, 12)


def listing(values: Iterable[Value], most: int = 12) -> str:
    texts = list(map(shown, islice(values, most + 1)))
    return ", ".join(texts if len(texts) <= most else [*texts[:most], "…"])


def source(x: Value, keys: Sequence[Value] | None = None) -> str:
    """Script text that gives this constant back whole."""

    def element(item: Number | str) -> str:
        if isinstance(item, str):
            return json.dumps(item, ensure_ascii=False)
        return str(item) if isinstance(item, int | Fraction) else repr(float(item))

    return _spelt(x, keys, element, None)


def _spelt(x: Value, keys: Sequence[Value] | None, element: Callable[..., str], most: int | None) -> str:
    def inner(item: Value) -> str:
        return _spelt(item, None, element, most)

    x = scalar(x)
    if isinstance(x, bool):
        return "true" if x else "false"
    if isinstance(x, tuple):
        return f"({', '.join(map(inner, x))}{',' * (len(x) == 1)})"
    if not isinstance(x, np.ndarray | list):
        return element(x)
    count = len(x)
    shortened = most is not None and count > most
    kept = [*range(10), *range(count - 3, count)] if shortened else range(count)
    parts = [inner(x[i]) if keys is None else f"{inner(keys[i])}: {inner(x[i])}" for i in kept]
    if shortened:
        parts.insert(10, f"… {count - len(kept):,} more …")
    return _bracketed(parts, keys is not None)


def listed(texts: list[str], keys: list[str] | None = None) -> str:
    """Texts as a list, or with keys as a table."""
    return _bracketed(texts if keys is None else [*map("{}: {}".format, keys, texts)], keys is not None)


def _bracketed(parts: list[str], is_table: bool) -> str:
    return f"{{{', '.join(parts)}}}" if is_table else f"[{', '.join(parts)}]"
