"""A table's cells as they were saved. These are all in memory, and an `Engine` holds only its first rows."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayeslang.data.cells import Cell
from bayeslang.numerics.arithmetic import Array, scalar
from bayeslang.numerics.limits import check_cells, check_memory, hold

SAMPLE_ROWS = 5_000
"""A table that ends within its first rows needs no engine."""
BYTES_PER_CELL = 80
"""That of a short text in a list."""
_NEAR = 200_000
"""Finding a row's line means reading up to it, slowly."""


class Raw(NamedTuple):
    """Groups of rows that have the same `cells` in some fields."""

    cells: dict[int, Array]
    counts: Array
    locate: Callable[[int], tuple[int | None, dict[int, Cell]]]
    """For a group, the number of its first row, if rows have numbers, and that row's cells."""

    @staticmethod
    def of_rows(cells: dict[int, Array], count: int) -> "Raw":
        """Each row is a group."""
        return Raw(
            cells, np.ones(count, np.int64), lambda row: (row, {f: scalar(cells[f][row]) for f in cells})
        )


class TableSource:
    def __init__(
        self,
        title: str,
        names: Sequence[str],
        sample: Sequence[Sequence[Cell]],
        notes: Sequence[str] = (),
        line: Callable[[int], str] | None = None,
        delimiter: str = "",
    ) -> None:
        """`sample` has each column's cells, `notes` say how the file was read, and `line` where a row is."""
        self.title, self.names, self.sample = title, tuple(names), sample or [()] * len(names)
        self.notes, self.line, self.delimiter = tuple(notes), line, delimiter
        self.types: Sequence[type] = [str] * len(names)
        """For each column `bool`, `int` or `float` if an engine says so, and otherwise `str`."""
        self.faults: dict[int, str] = {}
        """Why a column cannot be used."""
        hold(self, sum(_bytes_of(column[::7]) for column in sample) * 7)

    @property
    def is_large(self) -> bool:
        return len(self.sample[0]) > SAMPLE_ROWS

    def place(self, row: int | None) -> str:
        """`row` counts from 0, below the header."""
        if row is None:
            return f"a row of {self.title}"
        line = f" ({self.line(row)})" if self.line and row < _NEAR else ""
        return f"row {row + 1} of {self.title}{line}"

    def has_few(self, field: int) -> bool:
        """Whether the column's distinct cells are few enough to be read one by one."""
        return True

    def top(self, fields: Iterable[int]) -> Raw:
        """The rows that are in memory."""
        cells = {field: np.fromiter(self.sample[field], dtype=object) for field in fields}
        return Raw.of_rows(cells, len(self.sample[0]))

    def rows(self, fields: Sequence[int]) -> Raw:
        """All the rows, in order."""
        return self.top(fields)

    def groups(self, fields: Sequence[int], most: int | None = None) -> Raw:
        """All the rows, in any order. An engine merges equal ones, and refuses more than `most` groups."""
        return self.top(fields)

    def distinct(self, field: int) -> set[Cell]:
        return set(self.groups([field]).cells[field].tolist())

    def find(self, field: int, pattern: str, unless: str) -> list[str]:
        """Some of the texts in a column that match."""
        return matching(self.sample[field], pattern, unless)


def matching(cells: Iterable[Cell], pattern: str, unless: str) -> list[str]:
    search, exclude = re.compile(pattern).search, re.compile(unless).search
    return [cell for cell in set(cells) if type(cell) is str and search(cell) and not exclude(cell)]


def first_rows(rows: Iterable[Sequence[Cell]]) -> list[Sequence[Cell]]:
    """By column, one more than a table may have without an engine."""
    sample, size = [], 0
    for record in islice(rows, SAMPLE_ROWS + 1):
        sample.append(record)
        check_cells(len(sample) * len(record))
        check_memory(size := size + _bytes_of(record))
    return list(zip(*sample, strict=True))


def _bytes_of(cells: Sequence[Cell]) -> int:
    return 8 * len(cells) + sum(map(sys.getsizeof, cells))
