"""Where a table's cells are: held in memory if there are few, and otherwise with an engine."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from bayeslang.caching import cached_property
from bayeslang.data.cells import TRUTHS, Cell, Style, is_missing, marks_shown, text

if TYPE_CHECKING:
    from bayeslang.data.engine import Engine

SAMPLE_ROWS = 5_000
"""A table that ends within its first rows needs no engine."""
FEW = 500
"""A column with at most this many distinct cells in the sample is grouped by as it stands."""
_NEAR = 200_000
"""Finding a row's line means reading up to it, slowly."""


class Source:
    """`sample` has each column's first cells: all if there is no `engine`, and none from a cluster."""

    def __init__(
        self,
        title: str,
        names: Sequence[str],
        sample: Sequence[Sequence[Cell]],
        engine: "Engine | None" = None,
        line: Callable[[int], str] | None = None,
        delimiter: str = "",
        remark: str | None = None,
    ) -> None:
        self.title, self.names, self.sample, self.engine = title, tuple(names), sample, engine
        self.line = line
        """Says where in the file a row is."""
        self.delimiter = delimiter
        self.remark = remark
        """A note for each statement that reads the table."""
        self._styles: dict[int, Style] = {}
        self._few: dict[int, bool] = {}

    def place(self, row: int | None) -> str:
        """`row` counts from 0, below the header."""
        if row is None:
            return f"a row of {self.title}"
        return f"row {row + 1} of {self.title}" + (
            f" ({self.line(row)})" if self.line and row < _NEAR else ""
        )

    def has_few(self, field: int) -> bool:
        """The share of cells seen once estimates how often later rows bring a new one."""
        if field not in self._few:
            counts, rows = Counter(self.sample[field]), len(self.sample[field])
            once = sum(count == 1 for count in counts.values())
            self._few[field] = 0 < len(counts) <= min(FEW, rows / 2) and once <= 1 + rows / 1000
        return self._few[field]

    def style(self, field: int) -> Style:
        if field not in self._styles:
            cells = set(self.sample[field])
            truths = all(is_missing(cell) or text(cell).lower() in (*TRUTHS, "0", "1") for cell in cells)
            self._styles[field] = Style(*self._mark(cells), truths)
        return self._styles[field]

    def _mark(self, cells: set[Cell]) -> tuple[str, bool]:
        """The column's own cells decide, then the other columns', then the custom of the delimiter."""
        custom = "," if self.delimiter == ";" else "."
        if shown := Counter(marks_shown(cells)):
            return shown.most_common(1)[0][0], len(shown) == 1 or not self._typed(cells)
        marked = any(isinstance(cell, str) and ("," in cell or "." in cell) for cell in cells)
        if marked and len(self._marks) == 1 and self.delimiter not in self._marks:
            return min(self._marks), True
        return custom, False

    @staticmethod
    def _typed(cells: set[Cell]) -> bool:
        return any(isinstance(cell, float) for cell in cells)

    @cached_property
    def _marks(self) -> set[str]:
        return {mark for cells in self.sample for mark in marks_shown(set(cells))}
