"""Where a table's cells are: held in memory if there are few, and otherwise with an engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from bayeslang.data.cells import Cell
from bayeslang.data.style import Style
from bayeslang.numerics.limits import check_cells

if TYPE_CHECKING:
    from bayeslang.data.engine import Engine

SAMPLE_ROWS = 5_000
"""A table that ends within its first rows needs no engine."""
FEW = 500
"""A column with at most this many distinct cells in the sample is grouped by as it stands."""
_NEAR = 200_000
"""Finding a row's line means reading up to it, slowly."""


def first_rows(rows: Iterable[Sequence[Cell]]) -> list[Sequence[Cell]]:
    """One more than a table may have without an engine."""
    sample = []
    for record in islice(rows, SAMPLE_ROWS + 1):
        sample.append(record)
        check_cells(len(sample) * len(record))
    return sample


class Source:
    """`sample` has each column's first cells: all if there is no `engine`, and none from a cluster."""

    line: Callable[[int], str] | None = None
    """Says where in the file a row is."""
    notes: Sequence[str] = ()
    """How the file was read."""
    delimiter = ""

    def __init__(
        self,
        title: str,
        names: Sequence[str],
        sample: Sequence[Sequence[Cell]],
        engine: "Engine | None" = None,
    ) -> None:
        self.title, self.names, self.sample, self.engine = title, tuple(names), sample, engine
        self.styles: list[Style] = [Style(self, field) for field in range(len(names))]
        self.faults: dict[int, str] = {}
        """Why a column cannot be used."""
        self._few: dict[int, bool] = {}

    @staticmethod
    def of_rows(
        title: str,
        names: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        engine: "Engine | None",
        line: Callable[[int], str],
        notes: Sequence[str],
        delimiter: str = "",
    ) -> "Source":
        source = Source(title, names, list(zip(*rows, strict=True)) or [()] * len(names), engine)
        source.line, source.notes, source.delimiter = line, tuple(notes), delimiter
        return source

    def place(self, row: int | None) -> str:
        """`row` counts from 0, below the header."""
        if row is None:
            return f"a row of {self.title}"
        line = f" ({self.line(row)})" if self.line and row < _NEAR else ""
        return f"row {row + 1} of {self.title}{line}"

    def has_few(self, field: int) -> bool:
        """The share of cells seen once estimates how often later rows bring a new one."""
        if field not in self._few:
            counts, rows = Counter(self.sample[field]), len(self.sample[field])
            once = sum(count == 1 for count in counts.values())
            self._few[field] = 0 < len(counts) <= min(FEW, rows / 2) and once <= 1 + rows / 1000
        return self._few[field]

    def has_more_text(self, field: int) -> bool:
        return self.engine is not None and self.engine.types[field] is str

    def distinct(self, field: int) -> set[Cell]:
        if not self.engine:
            return set(self.sample[field])
        from bayeslang.data.grouping import distinct_rows

        return set(distinct_rows(self, [field]).cells[field].tolist())
