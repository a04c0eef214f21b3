"""One statement's reads of tables, which must all leave out the same rows."""

from collections.abc import Callable, Sequence

from bayeslang.data.table import Column, DataTable, columns_of
from bayeslang.model.factors import Factor


class Gaps(dict[DataTable, tuple[Column, ...]]):
    """For each table, the columns in which a statement has met missing cells."""

    spares_lists = False
    """Whether its lists keep the rows with such cells, as `cumsum(d.t)` must to pair up with `d.y`."""


class Reread(Exception):
    """An earlier read kept rows that a later one left out, so the statement starts again with `gaps`."""

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps


class LeftOut:
    """The rows of one read that have a missing cell, and the columns that it is in."""

    def __init__(self) -> None:
        self.count = 0
        self.columns: set[Column] = set()

    def __str__(self) -> str:
        columns = columns_of(*self.columns)
        titles = " and ".join(dict.fromkeys(column.table.source.title for column in columns))
        names = " or ".join(dict.fromkeys(f"`{column.name}`" for column in columns))
        rows = f"1 row of {titles} is" if self.count == 1 else f"{self.count:,} rows of {titles} are"
        return f"{rows} left out for a missing cell in {names}"


class Reads:
    """In `sum(d.k) / count(d)`, a row with no `k` is left out of the count as well."""

    def __init__(self, note: Callable[[str], None] = lambda text: None, gaps: Gaps | None = None) -> None:
        self.note, self.gaps = note, gaps or Gaps()
        self.moved: Callable[[float], list[Factor]] | None = None
        """If an observation rests on rounded numbers: its factors, moved by a multiple of that rounding."""
        self._shared: dict[DataTable, set[Column]] = {}
        """The columns that each read so far has needed."""

    def record(self, tables: Sequence[DataTable], columns: Sequence[Column], left_out: LeftOut) -> None:
        """A read has needed these `columns`."""
        for table in tables:
            needed, known = [column for column in columns if column.table is table], self.gaps.get(table, ())
            found = [column for column in needed if column in left_out.columns and column not in known]
            self.gaps[table] = (*known, *found)
            shared = self._shared.setdefault(table, set(needed))
            if not shared.issuperset(found):
                raise Reread(self.gaps)
            shared.intersection_update(needed)
        if left_out.count:
            self.note(str(left_out))
