"""The memory that a session holds. An object counts from when it is first seen until it is freed."""

import gc
import sys
from fractions import Fraction
from typing import Any
from weakref import ref

from bayeslang.errors import LimitError


class _Held(ref[Any]):
    __slots__ = ("key", "size")
    key: int
    size: int


class Account:
    def __init__(self) -> None:
        self.bytes = 0
        self._held: dict[int, _Held] = {}
        self._recent: set[int] = set()

    def __contains__(self, holder: object) -> bool:
        return id(holder) in self._held

    def add(self, holder: object, size: int, limit: float) -> None:
        self.check(size, limit)
        held = _Held(holder, self._freed)
        held.key, held.size = id(holder), size
        self._held[held.key] = held
        self._recent.add(held.key)
        self.bytes += size

    def check(self, more: float, limit: float) -> None:
        """A variable refers to itself, so one that is dropped waits for the garbage collector.

        What an unfinished generator holds, as after an error, takes two collections.
        """
        for _ in range(2):
            if self.bytes + more > limit:
                gc.collect()
        if self.bytes + more > limit:
            raise out_of_memory(limit)

    def settle(self, keep: bool) -> None:
        """Ends a statement. Unless `keep`, what is left of its work is the caller's, as an answer is."""
        recent, self._recent = self._recent, set()
        for key in () if keep else list(recent):
            if (held := self._held.get(key)) is not None:
                self._freed(held)

    def _freed(self, held: _Held) -> None:
        if self._held.pop(held.key, None) is not None:
            self._recent.discard(held.key)
            self.bytes -= held.size


def out_of_memory(limit: float) -> LimitError:
    return LimitError(
        f"this needs more than the limit of {limit / 1e6:,.0f} MB of memory",
        "keep fewer long lists and tables, or allow more with `Limits(memory_bytes=…)`",
    )


def bytes_of(array: Any) -> int:
    """With its objects, which an evenly spread sample stands for. Labels are shared, so they are left out."""
    if array.dtype != object or not array.size:
        return int(array.nbytes)
    sample = array.flat[:: array.size // 61 | 1]
    return int(array.nbytes + array.size * sum(map(bytes_of_element, sample)) / len(sample))


def bytes_of_element(element: object) -> int:
    if isinstance(element, Fraction):
        return sum(map(sys.getsizeof, (element, element.numerator, element.denominator)))
    return 0 if isinstance(element, str) else sys.getsizeof(element)
