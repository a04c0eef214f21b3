"""Bound data frames: pandas, Polars, PyArrow, DuckDB, Dask and Spark, all through Narwhals."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import narwhals as nw

from bayeslang.data import source
from bayeslang.data.cells import Cell
from bayeslang.data.engine import Engine, name, plain_types, unreadable
from bayeslang.data.running import EngineFrame, Watch
from bayeslang.data.source import TableSource
from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics.arithmetic import scalar, to_float
from bayeslang.numerics.limits import spare_seconds

_DUCKDB_TURN = threading.Lock()
"""An application's relations may share a connection, which serves one thread at a time."""


def open_frame(value: Any, title: str) -> TableSource | None:
    title = f"`{title}`"
    if isinstance(value, Mapping):
        return _from_lists(value, title)
    try:
        frame = nw.from_native(value, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            return None
        return sampled(FrameEngine(*by_position(frame), title))
    except BayesError:
        raise
    except Exception as error:
        raise unreadable(title, error) from error


def _from_lists(lists: Mapping[Any, Any], title: str) -> TableSource | None:
    columns = lists.values()
    if not all(isinstance(c, list | tuple) or len(getattr(c, "shape", ())) == 1 for c in columns):
        return None
    if len(set(map(len, columns))) != 1:
        return None
    return TableSource(title, [str(key) for key in lists], [list(map(_cell, column)) for column in columns])


def _cell(value: Any) -> Cell:
    value = scalar(value)
    if isinstance(value, Fraction):
        return to_float(value)
    if isinstance(value, str | int | float | None):
        return value
    return None if str(value) in ("<NA>", "NaT", "--") else str(value)  # The gaps of pandas and NumPy.


def sampled(engine: Engine) -> TableSource:
    """With its first rows, or as those alone if it has no more."""
    if not engine.names:
        raise BayesError(f"{engine.title} has no columns")
    if not engine.ordered:
        return engine
    sample = _top(engine, range(len(engine.names)))
    if len(engine.faults) == len(engine.names):
        raise BayesError(engine.faults[0])
    rows = max(map(len, sample))
    held = TableSource(engine.title, engine.names, [cells or [None] * rows for cells in sample])
    held.faults, engine.sample = engine.faults, held.sample
    return engine if held.is_large else held


def _top(engine: Engine, fields: Sequence[int]) -> list[list[Cell]]:
    """The first cells of each column. One that cannot be read is an error only where it is used."""
    try:
        top = engine.run(lambda frame: frame.head(source.SAMPLE_ROWS + 1), fields)
    except LimitError:
        raise
    except BayesError as error:
        if len(fields) > 1:
            half = len(fields) // 2
            return _top(engine, fields[:half]) + _top(engine, fields[half:])
        engine.faults[fields[0]] = error.message
        return [[]]
    return [top[name(field)].tolist() for field in fields]


def cells(table: TableSource, most: int) -> Sequence[Sequence[Cell]] | None:
    if (
        table.faults
        or (isinstance(table, Engine) and not table.ordered)
        or table.groups([]).counts.sum() > most
    ):
        return None
    return [column.tolist() for column in table.rows(range(len(table.names))).cells.values()]


class FrameEngine(Engine):
    def __init__(self, frame: EngineFrame, names: Sequence[str], title: str) -> None:
        super().__init__(TableSource(title, names, ()))
        self.frame, self.types = frame, plain_types(frame)
        self.ordered = not (frame.implementation.is_dask() or frame.implementation.is_spark_like())

    @contextmanager
    def opened(self, watch: Watch) -> Iterator[EngineFrame]:
        if self.frame.implementation.is_duckdb():
            with _DUCKDB_TURN, _until_the_deadline(self.frame.to_native()):
                yield self.frame
        else:
            yield self.frame


def by_position(frame: nw.DataFrame[Any] | EngineFrame) -> tuple[EngineFrame, list[str]]:
    """The frame with its columns renamed, and their names before."""
    names, native = frame.collect_schema().names(), frame.to_native()
    positions = [name(field) for field in range(len(names))]
    if frame.implementation.is_duckdb():  # Both of these would parse a name with a dot or a quote.
        native = native.project(", ".join(f"#{i + 1} AS {new}" for i, new in enumerate(positions)))
    elif frame.implementation.is_spark_like():
        native = native.toDF(*positions)
    else:
        native = frame.rename(dict(zip(names, positions, strict=True))).to_native()
    return nw.from_native(native).lazy(), [str(old) for old in names]


@contextmanager
def _until_the_deadline(relation: Any) -> Iterator[None]:
    """A relation does not give out its connection, but it can set a time limit there."""
    if spare_seconds() == math.inf:
        yield
        return
    [(old,)] = relation.query("bayeslang", "SELECT current_setting('max_execution_time')").fetchall()
    milliseconds = min(old or math.inf, 1000 * max(spare_seconds(), 0) + 50, 2**31)
    try:
        relation.query("bayeslang", f"SET SESSION max_execution_time = {int(milliseconds)}")
        yield
    finally:
        relation.query("bayeslang", f"SET SESSION max_execution_time = {old}")
