"""Bounds on the work of one run. Sizes are judged before the work starts."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import NamedTuple

from bayeslang.errors import LimitError


class Limits(NamedTuple):
    """How much one `run` may use."""

    seconds: float = 60.0
    script_characters: int = 50_000_000
    list_length: int = 20_000_000
    table_cells: int = 50_000_000
    """The largest array that inference may build."""
    output_values: int = 10_000_000


class Run(NamedTuple):
    """What the code that does the work needs to know of the run that it serves."""

    limits: Limits = Limits()
    deadline: float = math.inf
    seed: int = 0
    progress: Callable[[str, float], None] | None = None
    """Told what long work is under way, and the share of it that is done."""
    draws: Iterator[int] = count()
    """Numbers the run's samples, so that each has its own random stream."""


_RUN = ContextVar("run", default=Run())  # noqa: B039
current_run = _RUN.get


@contextmanager
def running(
    limits: Limits, seed: int = 0, progress: Callable[[str, float], None] | None = None
) -> Iterator[None]:
    token = _RUN.set(Run(limits, time.monotonic() + limits.seconds, seed, progress, count()))
    try:
        yield
    finally:
        _RUN.reset(token)


@contextmanager
def afresh() -> Iterator[None]:
    """A part of the run that draws as if it were the whole."""
    token = _RUN.set(_RUN.get()._replace(draws=count()))
    try:
        yield
    finally:
        _RUN.reset(token)


def check_time() -> None:
    """Every loop whose length a script controls calls this."""
    run = _RUN.get()
    if time.monotonic() > run.deadline:
        raise LimitError(
            f"the script ran for more than its limit of {run.limits.seconds:g} seconds",
            "simplify the model, or allow more time with `Limits(seconds=…)`",
        )


def check_length(length: float) -> None:
    _check(length, _RUN.get().limits.list_length, "a list of", "elements", None)


def check_cells(cells: float, hint: str | None = None) -> None:
    _check(cells, _RUN.get().limits.table_cells, "this needs a table of", "cells", hint)


def _check(size: float, limit: int, subject: str, unit: str, hint: str | None) -> None:
    if size > limit:
        shown = f"{int(size):,}" if size < 1e15 else "more than 1e15"
        raise LimitError(f"{subject} {shown} {unit}, which is past the limit of {limit:,}", hint)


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
