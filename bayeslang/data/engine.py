"""Engines run queries where a large table is. Their columns are named by position, never by the user."""

import re
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any, TypeAlias, TypeVar

import narwhals as nw
import numpy as np

from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_time, current_run

Frame: TypeAlias = nw.LazyFrame[Any]
Query: TypeAlias = Callable[[Frame], Frame]
Result: TypeAlias = dict[str, Array]
T = TypeVar("T")

ROW = "row"
_PATH = re.compile(r"""(file )?(['"])(/|\w:).*\2""", re.IGNORECASE)


def name(field: int) -> str:
    return f"c{field}"


def sure(event: nw.Expr) -> nw.Expr:
    """False where it is null."""
    return nw.when(event).then(True).otherwise(False).cast(nw.Boolean)


class Engine:
    title: str
    types: Sequence[type]
    """For each column, `str`, `bool`, `int` or `float`."""
    ordered = True
    """Whether rows have an order, and may be brought here."""
    reads_whole_rows = False
    """Whether a pass costs about the same for any columns. Such a table does not change."""
    counted: tuple[Result, ...] = ()
    """The distinct rows that such passes have counted."""

    def run(
        self, query: Query, fields: Sequence[int], numbered: bool = False, most: int | None = None
    ) -> Result:
        """The result of `query` on a frame with `fields`, and with `ROW` if it is `numbered`.

        No more than `most` groups, or the limit of a list, come back.
        """
        limit = most or current_run().limits.list_length
        try:
            result = self._run(lambda frame: query(frame).head(limit + 1), fields, numbered)
        except (BayesError, MemoryError):
            raise
        except Exception as error:  # Each engine has exceptions of its own.
            raise unreadable(self.title, error) from error
        self.check_groups(len(next(iter(result.values()))), limit)
        return result

    def check_groups(self, count: int, most: int) -> None:
        if count > most:
            raise LimitError(
                f"the distinct rows of {self.title} that this needs are past the limit of {most:,}",
                "round a column that has many values, as in `round(d.x, 2)`, or keep fewer rows with `where`",
            )

    def _run(self, query: Query, fields: Sequence[int], numbered: bool) -> Result:
        raise NotImplementedError


def unreadable(title: str, error: Exception) -> BayesError:
    """The engine's first paragraph, without a path that the script did not give."""
    reason = " ".join(str(error).strip().split("\n\n")[0].split())
    return BayesError(f"{title} cannot be read: {_PATH.sub('the file', reason)[:200]}")


def fetch(frame: Frame) -> Result:
    """Numbers as they are, and a column with text or nulls as objects."""
    if frame.implementation.is_duckdb():  # Narwhals would collect it through PyArrow.
        return {key: _unmasked(values) for key, values in frame.to_native().fetchnumpy().items()}
    return {series.name: _array(series) for series in frame.collect().iter_columns()}


def _unmasked(values: Array) -> Array:
    if type(values) is np.ndarray:
        return values
    return np.array(values.tolist(), dtype=object)


def _array(series: nw.Series[Any]) -> Array:
    nulls = series.is_null().to_numpy()
    if series.dtype != nw.String and not nulls.any():
        return series.to_numpy()
    return np.where(nulls, None, np.array(series.to_list(), dtype=object))  # type: ignore[call-overload, no-any-return]


def watched(work: Callable[[], T], interrupt: Callable[[], None] | None = None) -> T:
    """Does `work` in another thread, so that this one can stop at the deadline or at Ctrl-C."""
    results: list[T] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    check_time()
    thread = threading.Thread(target=copy_context().run, args=(attempt,), daemon=True)
    try:
        thread.start()
        while not done.wait(0.05):
            check_time()
    finally:
        while interrupt and thread.is_alive() and not done.is_set():
            interrupt()
            done.wait(0.02)
    if errors:
        raise errors.pop()
    return results.pop()


def plain_type(dtype: nw.dtypes.DType) -> type:
    """The rest go by their text: dates, categories, decimals, and 32-bit floats, whose 0.1 stays 0.1."""
    if dtype.is_integer():
        return int
    return float if dtype == nw.Float64 else bool if dtype == nw.Boolean else str
