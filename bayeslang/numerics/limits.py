"""Bounds on the work of one run. Sizes are judged before the work starts."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any, NamedTuple

from bayeslang.errors import LimitError, TableSizeError
from bayeslang.numerics.memory import Account, bytes_of, bytes_of_element

_LEAST_MEMORY = 100_000_000
_SMALL = 2048
"""An array of fewer bytes counts only as a part of its statement."""


class Limits(NamedTuple):
    """How much one `run` may use."""

    seconds: float = 60.0
    script_characters: int = 50_000_000
    list_length: int = 20_000_000
    table_cells: int = 50_000_000
    """The largest array that inference may build."""
    output_values: int = 10_000_000
    memory_bytes: float | None = None
    """What a session may hold. By default, room for five of the largest lists or tables."""

    @property
    def memory(self) -> float:
        if self.memory_bytes is not None:
            return self.memory_bytes
        return max(5 * 8 * max(self.list_length, self.table_cells), _LEAST_MEMORY)


OWN_SCRIPTS = Limits(seconds=math.inf, memory_bytes=math.inf)
"""For the command line and notebooks, whose user can stop the work."""


class Run(NamedTuple):
    """What the code that does the work needs to know of the run that it serves."""

    limits: Limits = Limits()
    deadline: float = math.inf
    seed: int = 0
    progress: Callable[[str, float], None] | None = None
    """Told what long work is under way, and the share of it that is done."""
    draws: Iterator[int] = count()
    """Numbers the run's samples, so that each has its own random stream."""
    account: Account | None = None
    is_searching: bool = False
    """Whether points are only being tried, so that one that is far slower than the rest may be left out."""
    wants_fractions: bool = True
    """Whether a density's tails are worth finding exactly."""


_RUN = ContextVar("run", default=Run())  # noqa: B039
current_run = _RUN.get


class _Within:
    """Makes a run the current one."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __enter__(self) -> None:
        self._token = _RUN.set(self._run)

    def __exit__(self, *failure: object) -> None:
        _RUN.reset(self._token)


def running(
    limits: Limits,
    seed: int = 0,
    progress: Callable[[str, float], None] | None = None,
    account: Account | None = None,
) -> AbstractContextManager[None]:
    account = account if limits.memory < math.inf else None
    return _Within(Run(limits, time.monotonic() + limits.seconds, seed, progress, count(), account))


def afresh() -> AbstractContextManager[None]:
    """A part of the run that draws as if it were the whole."""
    return _changed(draws=count())


@contextmanager
def searching() -> Iterator[None]:
    """A part of the run whose points enter no sum: starts for a search, or probes far out in a tail."""
    with _changed(is_searching=True):
        yield


def in_floats() -> AbstractContextManager[None]:
    """A part of the run whose answers are only read as floats."""
    return _changed(wants_fractions=False)


def with_cells(most: int) -> AbstractContextManager[None]:
    """A part of the run that gives up at a smaller table than the limit allows."""
    limits = _RUN.get().limits
    return _changed(limits=limits._replace(table_cells=min(most, limits.table_cells)))


def _changed(**fields: Any) -> AbstractContextManager[None]:
    return _Within(_RUN.get()._replace(**fields))


def check_time() -> None:
    """Every loop whose length a script controls calls this. Now and then it looks at the memory too."""
    run, now = _RUN.get(), time.monotonic()
    if now > run.deadline:
        raise _too_slow(run)
    if run.account is not None and now > run.account.next_look:
        run.account.look(now, run.limits.memory, _check_deadline)


def _check_deadline() -> None:
    if spare_seconds() < 0:
        raise _too_slow(_RUN.get())


def _too_slow(run: Run) -> LimitError:
    return LimitError(
        f"the script ran for more than its limit of {run.limits.seconds:g} seconds",
        "simplify the model, or allow more time with `Limits(seconds=…)`",
    )


def spare_seconds() -> float:
    return _RUN.get().deadline - time.monotonic()


class _Timed(tuple[Any, ...]):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        check_time()
        return super().__iter__()

    def __getitem__(self, index: Any) -> Any:
        check_time()
        return super().__getitem__(index)


def timed_arguments(arguments: tuple[Any, ...], depth: int) -> tuple[Any, ...]:
    """The arguments of a new term. Those of a deep or wide one check the time whenever they are read.

    Terms share their parts, so a walk over one can take exponential time. This way each walk stops.
    """
    check_time()
    for argument in arguments:
        if hasattr(argument, "nbytes"):
            checked(argument)
    return _Timed(arguments) if depth > 8 or len(arguments) > 3 else arguments


def paced(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function to call on each element of a list. It checks the time, and the memory of its results."""
    calls = size = 0

    def one(*elements: Any) -> Any:
        nonlocal calls, size
        result, calls = function(*elements), calls + 1
        if not calls % 31:
            size += 31 * bytes_of_element(result)
            check_time()
            check_memory(size)
        return result

    return one


def hold(holder: object, size: int) -> None:
    """Counts `size` bytes against the session's memory for as long as `holder` lives."""
    run = _RUN.get()
    if run.account is not None and holder not in run.account:
        run.account.add(holder, size, run.limits.memory)


def checked(value: Any) -> Any:
    """A value just computed. If it is a large array, the time is checked and its memory counted."""
    if getattr(value, "nbytes", 0) >= _SMALL:
        check_time()
        owner = value.base if hasattr(value.base, "flat") else value
        if (account := _RUN.get().account) is not None and owner not in account:
            hold(owner, bytes_of(owner))
        for part in getattr(value, "ratios", None) or ():
            checked(part)
    return value


def check_memory(size: float) -> None:
    """For work that is about to take, or has taken, `size` bytes that `hold` has not seen."""
    run = _RUN.get()
    if run.account is not None:
        run.account.check(size, run.limits.memory)


def spare_memory() -> float:
    """The bytes that are left, for a library that keeps to a limit of its own."""
    run = _RUN.get()
    return math.inf if run.account is None else max(run.limits.memory - run.account.bytes, 0)


def check_length(length: float) -> None:
    _check(length, _RUN.get().limits.list_length, "a list of", "elements", None)


def check_cells(cells: float, hint: str | None = None) -> None:
    _check(cells, _RUN.get().limits.table_cells, "this needs a table of", "cells", hint, TableSizeError)


def _check(
    size: float, limit: int, subject: str, unit: str, hint: str | None, error: type[LimitError] = LimitError
) -> None:
    if size > limit:
        shown = f"{int(size):,}" if size < 1e15 else "more than 1e15"
        raise error(f"{subject} {shown} {unit}, which is past the limit of {limit:,}", hint)


_QUIET_SECONDS = 1.0
_started: ContextVar[float | None] = ContextVar("long work started", default=None)


@contextmanager
def timed() -> Iterator[None]:
    """Marks work that reports its progress once it has taken more than a second."""
    token = _started.set(_started.get() or time.monotonic())
    try:
        yield
    finally:
        _started.reset(token)


def report(work: str, share: float) -> None:
    check_time()
    progress, started = current_run().progress, _started.get()
    if progress and started and time.monotonic() - started > _QUIET_SECONDS:
        progress(work, share)
