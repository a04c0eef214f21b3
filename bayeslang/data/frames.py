"""Bound data frames: pandas, Polars, PyArrow, DuckDB, Dask and Spark, all through Narwhals."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

import narwhals as nw

from bayeslang.data import source
from bayeslang.data.cells import Cell
from bayeslang.data.engine import (
    ROW,
    Engine,
    Frame,
    Query,
    Result,
    fetch,
    name,
    plain_type,
    unreadable,
    watched,
)
from bayeslang.data.source import Source
from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics.arithmetic import scalar, to_float

_DUCKDB_TURN = threading.Lock()
"""An application's relations may share a connection, which serves one thread at a time."""


def open_frame(value: Any, title: str) -> Source | None:
    title = f"`{title}`"
    if isinstance(value, Mapping):
        return _from_lists(value, title)
    try:
        frame = nw.from_native(value, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            return None
        frame, names = by_position(frame)
        return sampled(FrameEngine(frame, title), names)
    except BayesError:
        raise
    except Exception as error:
        raise unreadable(title, error) from error


def _from_lists(lists: Mapping[Any, Any], title: str) -> Source | None:
    columns = lists.values()
    if not all(isinstance(c, list | tuple) or len(getattr(c, "shape", ())) == 1 for c in columns):
        return None
    if len(set(map(len, columns))) != 1:
        return None
    return Source(title, [str(key) for key in lists], [list(map(_cell, column)) for column in columns])


def _cell(value: Any) -> Cell:
    value = scalar(value)
    if isinstance(value, Fraction):
        return to_float(value)  # type: ignore[no-any-return]
    if isinstance(value, str | int | float | None):
        return value
    return None if str(value) in ("<NA>", "NaT", "--") else str(value)  # The gaps of pandas and NumPy.


def sampled(engine: Engine, names: Sequence[str]) -> Source:
    if not names:
        raise BayesError(f"{engine.title} has no columns")
    if not engine.ordered:
        return Source(engine.title, names, [[] for _ in names], engine)
    faults: dict[int, str] = {}
    sample = _top(engine, range(len(names)), faults)
    if len(faults) == len(names):
        raise BayesError(faults[0])
    rows = max(map(len, sample))
    sample = [cells or [None] * rows for cells in sample]
    table = Source(engine.title, names, sample, engine if rows > source.SAMPLE_ROWS else None)
    table.faults = faults
    return table


def _top(engine: Engine, fields: Sequence[int], faults: dict[int, str]) -> list[list[Cell]]:
    """The first cells of each column. One that cannot be read is an error only where it is used."""
    try:
        top = engine.run(lambda frame: frame.head(source.SAMPLE_ROWS + 1), fields)
    except LimitError:
        raise
    except BayesError as error:
        if len(fields) > 1:
            half = len(fields) // 2
            return _top(engine, fields[:half], faults) + _top(engine, fields[half:], faults)
        faults[fields[0]] = error.message
        return [[]]
    return [top[name(field)].tolist() for field in fields]


def cells(table: Source, most: int) -> Sequence[Sequence[Cell]] | None:
    if table.faults:
        return None
    if table.engine is None:
        columns = table.sample
    elif table.engine.ordered:
        fields = range(len(table.names))
        top = table.engine.run(lambda frame: frame.head(most + 1), fields, most=most + 1)
        columns = [top[name(field)].tolist() for field in fields]
    else:
        return None
    return columns if len(columns[0]) <= most else None


class FrameEngine(Engine):
    def __init__(self, frame: Frame, title: str) -> None:
        self.frame, self.title = frame, title
        self.ordered = not (frame.implementation.is_dask() or frame.implementation.is_spark_like())
        self.types = [plain_type(dtype) for dtype in frame.collect_schema().dtypes()]

    def _run(self, query: Query, fields: Sequence[int], numbered: bool) -> Result:
        def work() -> Result:
            with _DUCKDB_TURN if self.frame.implementation.is_duckdb() else nullcontext():
                return fetch(query(prepared(self.frame, fields, numbered)))

        return watched(work)


def by_position(frame: nw.DataFrame[Any] | Frame) -> tuple[Frame, list[str]]:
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


def prepared(frame: Frame, fields: Sequence[int], numbered: bool) -> Frame:
    """`fields` in their plain types, with the rows' numbers if they are wanted."""
    schema = frame.collect_schema()
    columns = [_plain(nw.col(name(field)), schema[name(field)]).alias(name(field)) for field in fields or [0]]
    frame = frame.with_columns(columns).select(name(field) for field in fields or [0])
    if not numbered:
        return frame
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        native = native.project(f"*, row_number() OVER () - 1 AS {ROW}")
    elif frame.implementation.is_polars():
        native = native.with_row_index(ROW)
    else:
        native = nw.from_native(native, eager_only=True).with_row_index(ROW).to_native()
    return nw.from_native(native).lazy()  # type: ignore[no-any-return]


def _plain(column: nw.Expr, dtype: nw.dtypes.DType) -> nw.Expr:
    if dtype.is_nested() or dtype == nw.Duration:
        raise TypeError(f"a cell of the type {dtype.base_type().__name__} is no number, label or date")
    if plain_type(dtype) is str and dtype != nw.String:
        return nw.when(~column.is_null()).then(column.cast(nw.String))
    return column
