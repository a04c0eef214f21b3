"""Measuring memory by following references, which finds whatever nothing has counted."""

import gc
import sys
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from types import CellType, FunctionType, GeneratorType, MethodType
from typing import Any

from numpy import ndarray
from rpds import HashTrieMap, List

_CONTAINERS = (dict, list, tuple, set, frozenset, OrderedDict, deque, partial)
_FOLLOWED = frozenset({*_CONTAINERS, CellType, GeneratorType, MethodType, Fraction})
_PLAIN = frozenset({int, float, bool, str, bytes, Fraction})
_SAMPLE = 499


def in_this_call() -> list[object]:
    """The local variables of this package's functions that are under way in this thread."""
    found: list[object] = []
    frame = sys._getframe().f_back
    while frame:
        if frame.f_globals.get("__name__", "").startswith("bayeslang."):
            found += frame.f_locals.values()
        frame = frame.f_back
    return found


def reached(roots: Iterable[object], pause: Callable[[], None]) -> tuple[int, Iterable[object]]:
    """The bytes of all that can be reached, and the objects. Those of other libraries are not entered."""
    seen: dict[int, object] = {}
    size, pending = 0, list(roots)
    while pending:
        if id(each := pending.pop()) in seen:
            continue
        seen[id(each)] = each
        own, parts = _opened(each)
        if len(parts) > 2 * _SAMPLE and (estimate := _of_plain_values(parts)) is not None:
            own, parts = own + estimate, ()
        size += own
        pending.extend(parts)
        if not len(seen) % 1000:
            pause()
    return size, seen.values()


def _opened(value: Any) -> tuple[int, Sequence[Any]]:
    """The bytes of an object alone, and what it refers to."""
    kind = type(value)
    if isinstance(value, ndarray):
        if value.base is not None:
            return 0, (value.base, getattr(value, "__dict__", None))
        return value.nbytes, value.ravel() if value.dtype == object else ()  # type: ignore[return-value]
    if kind is FunctionType:
        return 0, value.__closure__ or ()
    if kind in (HashTrieMap, List):
        return 0, list(value.values() if kind is HashTrieMap else value)
    if kind in _FOLLOWED or str(kind.__module__).startswith("bayeslang."):
        return sys.getsizeof(value), gc.get_referents(value)
    return sys.getsizeof(value) if kind in _PLAIN else 0, ()


def _of_plain_values(values: Sequence[Any]) -> int | None:
    """The bytes of many numbers or labels, from a sample. One that comes twice in it is shared."""
    step = len(values) // _SAMPLE | 1
    sample = list(values[::step])
    if not all(map(_is_plain, sample)):
        return None
    times = Counter(map(id, sample))
    return step * sum(sys.getsizeof(each) for each in sample if times[id(each)] == 1)


def _is_plain(value: Any) -> bool:
    return _PLAIN.issuperset(map(type, value if type(value) is tuple else (value,)))
