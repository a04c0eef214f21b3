"""Sampling that takes more than a second says so."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bayeslang.numerics.limits import check_time, current_run

_QUIET_SECONDS = 1.0
_started: ContextVar[float | None] = ContextVar("sampling started", default=None)


@contextmanager
def timed() -> Iterator[None]:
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
