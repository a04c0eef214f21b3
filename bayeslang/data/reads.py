"""One statement's reads of tables, which must all leave out the same rows."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from bayeslang.data.table import DataTable
from bayeslang.model.factors import Factor

if TYPE_CHECKING:
    from bayeslang.data.readings import Use

Gaps: TypeAlias = dict[DataTable, tuple["Use", ...]]
"""For each table, the columns in which a statement has met missing cells."""


class Reread(Exception):
    """An earlier read kept rows that a later one left out, so the statement starts again with `gaps`."""

    def __init__(self, gaps: Gaps) -> None:
        self.gaps = gaps


class Reads:
    """In `sum(d.k) / count(d)`, a row with no `k` is left out of the count as well."""

    def __init__(self, note: Callable[[str], None] = lambda text: None, gaps: Gaps | None = None) -> None:
        self.note, self.gaps = note, gaps or {}
        self.moved: Callable[[float], list[Factor]] | None = None
        """If an observation rests on rounded cells: its factors, moved by a multiple of that rounding."""
        self._shared: dict[DataTable, set[Use]] = {}
        """The columns that each read so far has needed."""

    def record(self, table: DataTable, needed: "Iterable[Use]", missing: set[int]) -> None:
        """A read has `needed` these columns, and found cells `missing` in those fields."""
        needed, known = list(needed), self.gaps.get(table, ())
        found = [use for use in needed if use.term.field in missing and use not in known]
        self.gaps[table] = (*known, *found)
        shared = self._shared.setdefault(table, set(needed))
        if not shared.issuperset(found):
            raise Reread(self.gaps)
        shared.intersection_update(needed)
