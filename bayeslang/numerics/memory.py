"""The memory of a session.

Its lists, tables and statements count from when they are first seen until they are freed. That leaves out
cached work, scratch arrays and much else, so whenever the process has grown, all that the call can reach is
measured too.
"""

import gc
import math
import os
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any
from weakref import ref

from bayeslang.caching import Cache
from bayeslang.errors import LimitError

_SECONDS_BETWEEN_LOOKS = 0.02


class _Held(ref[Any]):
    __slots__ = ("key", "size")
    key: int
    size: int


class Account:
    def __init__(self) -> None:
        self.bytes = 0
        self._held: dict[int, _Held] = {}
        self._recent: set[int] = set()
        self.next_look = -math.inf
        self._least_resident = math.inf
        """Of the process, since the last measurement."""
        self._was_crowded = False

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

    def look(self, now: float, limit: float, pause: Callable[[], None]) -> None:
        """Past the limit the caches are emptied, and past twice the limit the call fails.

        The first look only starts the clock, so a short call pays nothing.
        """
        is_first, self.next_look = self.next_look == -math.inf, now + _SECONDS_BETWEEN_LOOKS
        if is_first:
            return
        resident = resident_bytes()
        self._least_resident = min(self._least_resident, resident)
        if resident - self._least_resident <= limit / (100 if self._was_crowded else 4):
            return
        size = _measured(pause, emptying_past=limit)
        size = size if size <= limit else _measured(pause)
        self._least_resident, self._was_crowded = resident_bytes(), size > 2 * limit
        if self._was_crowded:
            raise out_of_memory(limit)

    def is_short(self, limit: float) -> bool:
        return self._was_crowded or self.bytes > limit / 2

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


def resident_bytes() -> int:
    return int(_process(os.getpid()).memory_info().rss)


@cache
def _process(pid: int) -> Any:
    import psutil

    return psutil.Process(pid)


def _measured(pause: Callable[[], None], emptying_past: float = math.inf) -> int:
    from bayeslang.numerics.reach import in_this_call, reached

    size, objects = reached(in_this_call(), pause)
    if size > emptying_past:
        for kept in [each for each in objects if type(each) is Cache]:
            kept.clear()
        del objects
        gc.collect()
    return size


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
