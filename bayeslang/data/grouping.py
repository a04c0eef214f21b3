"""Distinct rows with their counts, from an engine."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np

from bayeslang.data.cells import Cell
from bayeslang.data.engine import ROW, Frame, Query, Result, name, sure
from bayeslang.data.rows import Locate, Rows
from bayeslang.data.source import FEW, Source
from bayeslang.numerics.arithmetic import Array, scalar

COUNT = "count"
_TOGETHER = 4
"""Each column that is counted adds about a tenth to the time of a pass."""


def everything(frame: Frame) -> Frame:
    return frame


def distinct_rows(
    source: Source, fields: Sequence[int], among: Query = everything, most: int | None = None
) -> Rows:
    """The distinct cells of `fields` in the rows that `among` keeps."""
    engine = source.engine
    assert engine
    if most and not all(map(source.has_few, fields)):
        check_first_groups(source, fields, [*map(name, fields)], among, most)
    if among is everything and engine.reads_whole_rows and all(map(source.has_few, fields)):
        result = _remembered(source, fields, most)
    else:
        result = _counted(source, fields, among, most)
    keys = {name(field): result[name(field)] for field in fields}
    cells = {field: keys[name(field)] for field in fields}
    return Rows(source, cells, result[COUNT].astype(np.int64), locator(source, fields, among, keys))


def _remembered(source: Source, fields: Sequence[int], most: int | None) -> Result:
    """Counts some other columns with few values in the same pass, since later statements may need them."""
    engine = source.engine
    assert engine
    for result in engine.counted:
        if all(name(field) in result for field in fields):
            return result
    together = list(fields)
    for field in range(len(source.names)):
        if len(together) < _TOGETHER and field not in together and source.has_few(field):
            rows = set(zip(*(source.sample[f] for f in [*together, field]), strict=True))
            together += [field] if len(rows) <= FEW else []
    engine.counted += (result := _counted(source, sorted(together), everything, most),)
    return result


def cells_matching(source: Source, field: int, pattern: str, unless: str) -> list[str]:
    """A few of them."""
    assert source.engine
    column = nw.col(name(field))
    wanted = sure(column.str.contains(pattern)) & ~sure(column.str.contains(unless))
    return source.engine.run(lambda frame: frame.filter(wanted).head(20), [field])[name(field)].tolist()  # type: ignore[no-any-return]


def _counted(source: Source, fields: Sequence[int], among: Query, most: int | None = None) -> Result:
    assert source.engine
    keys = [name(field) for field in fields]

    def query(frame: Frame) -> Frame:
        count = nw.len().alias(COUNT)
        return among(frame).group_by(keys).agg(count) if keys else among(frame).select(count)

    return in_order(source.engine.run(query, fields, most=most), keys)


def check_first_groups(
    source: Source, fields: Sequence[int], keys: list[str], among: Query, most: int
) -> None:
    """Refuses more than `most` groups without a whole pass, if the first rows have them."""

    def query(frame: Frame) -> Frame:
        return among(frame.head(most + most // 4)).select(keys).unique().select(nw.len().alias(COUNT))

    if source.engine and source.engine.ordered:
        source.engine.check_groups(int(source.engine.run(query, fields)[COUNT][0]), most)


def in_order(result: Result, keys: Sequence[str]) -> Result:
    """Engines give groups in any order, and a script must print the same each time."""
    if not keys:
        return result
    order = np.lexsort([_sortable(result[key]) for key in reversed(keys)])
    return {key: values[order] for key, values in result.items()}


def _sortable(values: Array) -> Array:
    """Texts as their ranks, since `lexsort` crashes on them in older versions of NumPy."""
    if values.dtype != object:
        return values
    return np.unique(values.astype(np.dtypes.StringDType()), return_inverse=True)[1]


def locator(source: Source, fields: Sequence[int], among: Query, keys: Result) -> Locate:
    """Finds a group's first row by another pass."""

    def locate(group: int) -> tuple[int | None, dict[int, Cell]]:
        values = {key: scalar(column[group]) for key, column in keys.items()}
        same = [nw.col(key).is_null() if v is None else nw.col(key) == v for key, v in values.items()]
        found = first_row(source, fields, lambda frame: among(frame).filter(*same))
        return found or (None, {field: values.get(name(field)) for field in fields})

    return locate


def first_row(
    source: Source, fields: Sequence[int], among: Query
) -> tuple[int | None, dict[int, Cell]] | None:
    engine = source.engine
    assert engine
    columns = [*map(name, fields), *([ROW] if engine.ordered else [])]
    found = engine.run(lambda frame: among(frame).select(columns).head(1), fields, engine.ordered)
    if not len(found[columns[0]]):
        return None
    row = int(found[ROW][0]) if engine.ordered else None
    return row, {field: scalar(found[name(field)][0]) for field in fields}
