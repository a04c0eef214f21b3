"""Bound data frames: pandas, Polars, PyArrow, DuckDB, Dask and Spark, all through Narwhals."""

import threading
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import narwhals as nw

from bayeslang.data import source
from bayeslang.data.cells import Cell
from bayeslang.data.engine import ROW, Engine, Frame, Query, Result, name, unreadable
from bayeslang.data.running import Watch, until_the_deadline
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
        return sampled(FrameEngine(*by_position(frame), title))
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
        return to_float(value)
    if isinstance(value, str | int | float | None):
        return value
    return None if str(value) in ("<NA>", "NaT", "--") else str(value)  # The gaps of pandas and NumPy.


def sampled(engine: Engine) -> Source:
    """With its first rows, or as those alone if it has no more."""
    if not engine.names:
        raise BayesError(f"{engine.title} has no columns")
    if not engine.ordered:
        return engine
    sample = _top(engine, range(len(engine.names)))
    if len(engine.faults) == len(engine.names):
        raise BayesError(engine.faults[0])
    rows = max(map(len, sample))
    held = Source(engine.title, engine.names, [cells or [None] * rows for cells in sample])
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


def cells(table: Source, most: int) -> Sequence[Sequence[Cell]] | None:
    if (
        table.faults
        or (isinstance(table, Engine) and not table.ordered)
        or table.groups([]).counts.sum() > most
    ):
        return None
    return [column.tolist() for column in table.rows(range(len(table.names))).cells.values()]


class FrameEngine(Engine):
    def __init__(self, frame: Frame, names: Sequence[str], title: str) -> None:
        super().__init__(Source(title, names, ()))
        self.frame, self.types = frame, plain_types(frame)
        self.ordered = not (frame.implementation.is_dask() or frame.implementation.is_spark_like())

    def _run(self, query: Query, fields: Sequence[int], numbered: bool) -> Result:
        def work(watch: Watch) -> Result:
            return watch.fetch(query, prepared(self.frame, fields, numbered))

        def in_turn(watch: Watch) -> Result:
            with _DUCKDB_TURN, until_the_deadline(self.frame.to_native()):
                return work(watch)

        return Watch()(in_turn if self.frame.implementation.is_duckdb() else work)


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
    if _plain_type(dtype) is str and dtype != nw.String:
        return nw.when(~column.is_null()).then(column.cast(nw.String))
    return column


def plain_types(frame: Frame) -> list[type]:
    return list(map(_plain_type, frame.collect_schema().dtypes()))


def _plain_type(dtype: nw.dtypes.DType) -> type:
    """The rest go by their text: dates, categories, decimals, and 32-bit floats, whose 0.1 stays 0.1."""
    if dtype.is_integer():
        return int
    return float if dtype == nw.Float64 else bool if dtype == nw.Boolean else str
