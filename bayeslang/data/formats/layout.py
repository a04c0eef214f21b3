"""Where the table is among the rows of a sheet or a text file: below its titles, and without its totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from bayeslang.data import source
from bayeslang.data.cells import Cell, is_missing, is_number, text
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_cells

Record: TypeAlias = Sequence[Cell]
Numbered: TypeAlias = Iterator[tuple[int, Record]]
"""Records, each with the number of its line or row in the file."""

TOP_ROWS = 100
"""The header is among this many rows."""
_TOTAL = re.compile(r"(grand |sub)?totals?:?|summe:?|gesamt:?|totale?:?|totaal:?|sum:?", re.IGNORECASE)


def is_blank(record: Record) -> bool:
    """Empty, or the fence that comes with a table copied from Markdown."""
    return not any(map(text, record)) or (len(record) == 1 and text(record[0]).startswith("```"))


def find_header(records: Sequence[Record]) -> int:
    """The first row that names every column in use, unless the numbers start below a later gap and header."""
    filled = {
        i: {j for j, cell in enumerate(r) if text(cell)} for i, r in enumerate(records) if not is_blank(r)
    }
    body = [i for i in filled if not _is_comment(records[i])] or list(filled)
    lower = body[len(body) // 2 :]  # Titles may outnumber the rows of a short table.
    used = _mostly(filled[i] for i in lower)
    numeric = _mostly({j for j in filled[i] if is_number(records[i][j])} for i in lower)

    def is_words(i: int) -> bool:
        cells = [records[i][j] for j in numeric & filled[i]]
        return bool(cells) and not any(is_number(cell) or is_missing(cell) for cell in cells)

    def is_full(i: int) -> bool:
        unnamed = used - filled[i]
        return not unnamed or (len(filled[i]) > 1 and unnamed == {min(used)})  # As pandas saves its index.

    full = [i for i in body if is_full(i) or (len(used) == 2 and is_words(i) and filled[i] == {max(used)})]
    first = full[0] if full else body[0]
    after_gap = [i for i in full if i - 1 not in body and is_words(i) and i < body[-1]]
    if after_gap:
        return after_gap[-1]
    above = first - 1
    unnamed_column = numeric and not is_words(first) and above in body and len(filled[above]) > 1
    return above if unnamed_column and is_words(above) else first


def _is_comment(record: Record) -> bool:
    return bool(re.match(r"# ?\w+\W+\w|sep=", text(record[0]))) and is_blank(record[1:])


def _mostly(sets: Iterable[set[int]]) -> set[int]:
    rows = list(sets)
    return {j for j, count in Counter(j for row in rows for j in row).items() if 2 * count > len(rows)}


def body(records: Iterable[tuple[int, Record]], header: Record, title: str, unit: str) -> Numbered:
    """The rows below the header, as wide as it is."""
    width = len(header)
    gaps: list[int] = []
    for number, record in records:
        if is_blank(record):
            gaps += [number] if width == 1 else []  # In a single column a gap is a missing cell.
            continue
        yield from ((gap, [None]) for gap in gaps)
        gaps.clear()
        if len(record) != width:
            if not is_blank(record[width:]):
                raise BayesError(
                    f"{unit} {number} of {title} has {len(record)} cells, but the header has {width}",
                    "put quotes around a cell that holds the separator, such as a number with a comma",
                )
            record = [*record[:width], *[None] * (width - len(record))]
        yield number, record


def check_no_totals(rows: Sequence[Record], title: str) -> None:
    """A last row of totals would count as an observation."""
    *others, last = rows or [()]
    for field, cell in enumerate(last):
        if _TOTAL.fullmatch(text(cell)) and all(row[field] != cell for row in others if field < len(row)):
            raise BayesError(
                f"the last row of {title} starts with `{text(cell)}`, and looks like a row of totals",
                "delete that row; if it is an observation, move it up",
            )
        if text(cell):
            return


def first_rows(rows: Numbered) -> list[Record]:
    """One more than a table may have without an engine."""
    sample = []
    for _, record in islice(rows, source.SAMPLE_ROWS + 1):
        sample.append(record)
        check_cells(len(sample) * len(record))
    return sample


def line_of(rows: Numbered, row: int) -> str:
    return f"line {next(islice(rows, row, None))[0]}"


def transposed(rows: Sequence[Record], width: int) -> list[Sequence[Cell]]:
    return list(zip(*rows, strict=True)) if rows else [()] * width
