"""Running a query on its library, so that it stops at the deadline and at Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_time

EngineFrame: TypeAlias = nw.LazyFrame[Any]
EngineQuery: TypeAlias = Callable[[EngineFrame], EngineFrame]
Result: TypeAlias = dict[str, Array]


class Watch:
    """Runs a query in another thread, so that this one is free to stop it."""

    def __init__(self) -> None:
        self.interrupt: Callable[[], object] = lambda: None
        """It is set if the library can be interrupted."""
        self._is_over = False

    def check(self, batch: Any = None, *_: object) -> Any:
        """For a library to call between its tasks, or on its batches."""
        if self._is_over:
            raise CancelledError
        return batch

    def run(self, query: EngineQuery, opened: AbstractContextManager[EngineFrame]) -> Result:
        """The frame is opened and closed in the query's thread."""
        future = Future[Result]()

        def attempt() -> None:
            try:
                with opened as frame:
                    result = self._fetch(query, frame)
                future.set_result(result)
            except BaseException as error:
                future.set_exception(error)

        check_time()
        try:
            threading.Thread(target=copy_context().run, args=(attempt,), daemon=True).start()
            while not wait([future], 0.05).done:
                check_time()
        finally:
            self._is_over = True
            for _ in range(10):  # The query may not have begun when it is first interrupted.
                with suppress(Exception):
                    future.done() or self.interrupt()
                wait([future], 0.02)
        check_time()
        return future.result()

    def _fetch(self, query: EngineQuery, frame: EngineFrame) -> Result:
        """Numbers as they are, and a column with text or nulls as objects."""
        if (library := frame.implementation).is_polars():  # A query that can be cancelled would not stream.
            frame = nw.from_native(
                frame.to_native().map_batches(self.check, streamable=True, slice_pushdown=True)
            )
        frame = self.check(query(frame))
        native = frame.to_native()
        if library.is_duckdb():  # Narwhals would collect it through PyArrow.
            found = native.fetchnumpy().items()
            return {
                key: x if type(x) is np.ndarray else np.array(x.tolist(), dtype=object) for key, x in found
            }
        if library.is_spark_like():
            with suppress(Exception):  # Tags came with Spark 3.5.
                self.interrupt = _tagged(native.sparkSession, f"bayeslang-{id(self)}")
        options: Any = {"callbacks": [(None, None, self.check, None, None)]} if library.is_dask() else {}
        return {series.name: _array(series) for series in frame.collect(**options).iter_columns()}


def _tagged(session: Any, tag: str) -> Callable[[], object]:
    """What cancels this thread's jobs from another thread. Outside Spark Connect, a session's tags cannot."""
    if "connect" in type(session).__module__:
        session.addTag(tag)
        return lambda: session.interruptTag(tag)
    session.sparkContext.addJobTag(tag)
    return lambda: session.sparkContext.cancelJobsWithTag(tag)


def _array(series: nw.Series[Any]) -> Array:
    nulls = series.is_null().to_numpy()
    if series.dtype != nw.String and not nulls.any():
        return series.to_numpy()
    return np.where(nulls, None, np.array(series.to_list(), dtype=object))  # type: ignore[call-overload, no-any-return]
