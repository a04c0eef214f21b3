"""Work on large arrays, in parts that fit a processor's cache, shared among the cores.

NumPy lets other threads run while it computes. The parts do not depend on the number of cores, so neither
does any result.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
_PART_CELLS = 60_000
_LEAST_SHARED, _LEAST_SECONDS = 8, 0.025
"""Fewer full parts, or less work, are done sooner by one thread."""
_is_shared = ContextVar("in a worker thread", default=False)


def batch_size(rows: int) -> int:
    """The points to take at a time. NumPy is slowest on many rows by a few, so never 2 to 15."""
    return max(_PART_CELLS // rows, 16) if 2 * rows < _PART_CELLS else 1


@cache
def keep_freed_memory() -> None:
    """By default glibc hands freed arrays back to the system, and page faults then take most of the time.

    Once a block this large has been freed, it keeps twice as much (mallopt(3), M_MMAP_THRESHOLD).
    """
    np.empty(30_000_000, np.uint8)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(function: Callable[..., T], *parts: Sequence[Any], work: int) -> list[T]:
    """`list(map(function, *parts))`. `work` is the length of the arrays that each point of a part makes."""
    keep_freed_memory()
    count = len(parts[0])
    if count < _LEAST_SHARED or batch_size(work) * work < _PART_CELLS / 4 or cores() == 1 or _is_shared.get():
        return list(map(function, *parts))
    start, rest = time.perf_counter(), [part[1:] for part in parts]
    first = function(*(part[0] for part in parts))
    if (time.perf_counter() - start) * count < _LEAST_SECONDS:
        return [first, *map(function, *rest)]
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # It holds the limits of the run, and NumPy's handling of errors.
    context.run(_is_shared.set, True)
    pool = ThreadPoolExecutor(min(cores(), count // 2))
    try:
        return [first, *pool.map(lambda *arguments: context.copy().run(function, *arguments), *rest)]
    finally:
        pool.shutdown(cancel_futures=True)
