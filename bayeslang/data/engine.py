"""Engines run queries where a large table is. Their columns are named by position, never by the user."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager

import narwhals as nw
import numpy as np

from bayeslang.data.cells import Cell
from bayeslang.data.groups import ranks_of
from bayeslang.data.running import EngineFrame, EngineQuery, Result, Watch
from bayeslang.data.source import BYTES_PER_CELL, Raw, TableSource, matching
from bayeslang.errors import BayesError, LimitError
from bayeslang.numerics.arithmetic import scalar
from bayeslang.numerics.limits import check_length, check_memory, current_run, spare_memory

ROW, COUNT = "row", "count"
FEW = 500
"""A column with at most this many distinct cells in the sample is grouped by as it stands."""
_PATH = re.compile(r"""(file )?(['"])(/|\w:).*\2""", re.IGNORECASE)


def name(field: int) -> str:
    return f"c{field}"


def sure(event: nw.Expr) -> nw.Expr:
    """False where it is null."""
    return nw.when(event).then(True).otherwise(False).cast(nw.Boolean)


def filter_last(frame: EngineFrame, event: nw.Expr) -> EngineFrame:
    """Spark would move the filter below the steps that it uses, at a cost exponential in their number."""
    if not frame.implementation.is_spark_like():
        return frame.filter(event)
    numbered = frame.to_native().selectExpr("*", "spark_partition_id() AS part")  # No filter passes this.
    return nw.from_native(numbered).filter(event | (nw.col("part") < 0))  # type: ignore[no-any-return]


def everything(frame: EngineFrame) -> EngineFrame:
    return frame


class Engine(TableSource):
    """`sample` has only the first rows, and none from a cluster."""

    ordered = True
    """Whether rows have an order, and may be brought here."""

    def __init__(self, top: TableSource) -> None:
        super().__init__(top.title, top.names, top.sample, top.notes, top.line, top.delimiter)
        self._few: dict[int, bool] = {}

    def run(
        self, query: EngineQuery, fields: Sequence[int], most: int | None = None, numbered: bool = False
    ) -> Result:
        """The result of `query` on a frame with `fields`, and with `ROW` if it is `numbered`.

        No more than `most` rows come back, and no more than fit a list and the memory.
        """
        fitting = spare_memory() / BYTES_PER_CELL / max(len(fields), 1)
        most = int(min(most or current_run().limits.list_length, fitting))
        try:
            watch = Watch()
            result = watch.run(
                lambda frame: query(_prepared(frame, fields, numbered)).head(most + 1), self.opened(watch)
            )
        except (BayesError, MemoryError):
            raise
        except Exception as error:  # Each engine has exceptions of its own.
            raise unreadable(self.title, error) from error
        self._check_groups(len(next(iter(result.values()))), most)
        return result

    def opened(self, watch: Watch) -> AbstractContextManager[EngineFrame]:
        """The whole table, for one query."""
        raise NotImplementedError

    def _check_groups(self, count: int, most: int) -> None:
        if count > most:
            raise LimitError(
                f"the distinct rows of {self.title} that this needs are past the limit of {most:,}",
                "round a column that has many values, as in `round(d.x, 2)`, or keep fewer rows with `where`",
            )

    def check_first_groups(
        self, fields: Sequence[int], keys: list[str], among: EngineQuery, most: int
    ) -> None:
        """Refuses more than `most` groups without a whole pass, if the first rows have them."""

        def query(frame: EngineFrame) -> EngineFrame:
            return among(frame.head(most + most // 4)).select(keys).unique().select(nw.len().alias(COUNT))

        if self.ordered:
            self._check_groups(int(self.run(query, fields)[COUNT][0]), most)

    def has_few(self, field: int) -> bool:
        """The share of cells seen once estimates how often later rows bring a new one."""
        if field not in self._few:
            counts, rows = Counter(self.sample[field]), len(self.sample[field])
            once = sum(count == 1 for count in counts.values())
            self._few[field] = 0 < len(counts) <= min(FEW, rows / 2) and once <= 1 + rows / 1000
        return self._few[field]

    def rows(self, fields: Sequence[int]) -> Raw:
        if not self.ordered:
            raise BayesError(
                f"this needs the rows of {self.title} one by one, and they stay on their cluster",
                "use its columns in `observe`, `where`, or `count`, `sum`, `mean`, `sd`, `min` and `max`",
            )
        check_length(count := int(self.groups([]).counts.sum()))
        check_memory(count * len(fields) * BYTES_PER_CELL)
        result = self.run(everything, fields)
        return Raw.of_rows({field: result[name(field)] for field in fields}, count)

    def groups(self, fields: Sequence[int], most: int | None = None, among: EngineQuery = everything) -> Raw:
        keys, count = list(map(name, fields)), nw.len().alias(COUNT)
        if most and not all(map(self.has_few, fields)):
            self.check_first_groups(fields, keys, among, most)

        def query(frame: EngineFrame) -> EngineFrame:
            return among(frame).group_by(keys).agg(count) if keys else among(frame).select(count)

        return self.raw(in_order(self.run(query, fields, most), keys), keys, fields, among)

    def raw(self, result: Result, keys: list[str], fields: Sequence[int], among: EngineQuery) -> Raw:
        """The groups of the rows that `among` keeps. Another pass finds a group's first row."""

        def locate(group: int) -> tuple[int | None, dict[int, Cell]]:
            values = {key: scalar(result[key][group]) for key in keys}
            same = [nw.col(key).is_null() if v is None else nw.col(key) == v for key, v in values.items()]
            first = self.first_row(fields, lambda frame: among(frame).filter(*same))
            return first.locate(0) if len(first.counts) else (None, {f: values.get(name(f)) for f in fields})

        cells = {field: result[name(field)] for field in fields if name(field) in keys}
        return Raw(cells, result[COUNT].astype(np.int64), locate)

    def first_row(self, fields: Sequence[int], among: EngineQuery) -> Raw:
        columns = [*map(name, fields), *([ROW] if self.ordered else [])]
        found = self.run(lambda frame: among(frame).select(columns).head(1), fields, numbered=self.ordered)
        raw = Raw.of_rows({field: found[name(field)] for field in fields}, len(found[columns[0]]))
        return raw._replace(locate=lambda _: (int(found[ROW][0]) if self.ordered else None, raw.locate(0)[1]))

    def find(self, field: int, pattern: str, unless: str) -> list[str]:
        """Those in the sample if it has any, or else others."""
        if (found := super().find(field, pattern, unless)) or self.types[field] is not str:
            return found
        if self.has_few(field):
            return matching(self.distinct(field), pattern, unless)
        column = nw.col(name(field))
        wanted = sure(column.str.contains(pattern)) & ~sure(column.str.contains(unless))
        return list(self.run(lambda frame: frame.filter(wanted).head(20), [field])[name(field)])


def in_order(result: Result, keys: Sequence[str]) -> Result:
    """Engines give groups in any order, and a script must name the same mistake each time."""
    order = np.lexsort([ranks_of(result[key]) for key in reversed(keys)]) if keys else slice(None)
    return {key: values[order] for key, values in result.items()}


def unreadable(title: str, error: Exception) -> BayesError:
    """The engine's first paragraph, without a path that the script did not give."""
    reason = " ".join(str(error).strip().split("\n\n")[0].split())
    return BayesError(f"{title} cannot be read: {_PATH.sub('the file', reason)[:200]}")


def _prepared(frame: EngineFrame, fields: Sequence[int], numbered: bool) -> EngineFrame:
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


def plain_types(frame: EngineFrame) -> list[type]:
    return list(map(_plain_type, frame.collect_schema().dtypes()))


def _plain_type(dtype: nw.dtypes.DType) -> type:
    """The rest go by their text: dates, categories, decimals, and 32-bit floats, whose 0.1 stays 0.1."""
    if dtype.is_integer():
        return int
    return float if dtype == nw.Float64 else bool if dtype == nw.Boolean else str
