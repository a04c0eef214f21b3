"""Which of the top rows of a sheet or a text file is the header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TypeAlias

from bayeslang.data.cells import Cell, is_missing, is_number, is_value, text

CellRecord: TypeAlias = Sequence[Cell]
TOP_ROWS = 100
"""The header is among this many rows."""


def first_word(record: CellRecord) -> str:
    return next(filter(None, map(text, record)), "")


def is_blank(record: CellRecord) -> bool:
    """Empty, or no part of the text: the fence of Markdown, or the line that tells Excel the separator."""
    first = first_word(record)
    return not first or (first.startswith(("```", "sep=")) and is_blank(record[1:]))


def is_comment(record: CellRecord) -> bool:
    first = text(record[0])
    return bool(re.match(r"#+( |$)|#\w+\W+\w", first)) and len(first) > 1 and is_blank(record[1:])


def is_rule(record: CellRecord) -> bool:
    """A line of dashes, as Markdown and the consoles of databases draw them."""
    line = " ".join(map(text, record))
    return not line.strip("-+=: ") and ("---" in line or "===" in line)


def is_aside(record: CellRecord) -> bool:
    return is_comment(record) or is_rule(record)


def find_header(records: Sequence[CellRecord]) -> int:
    """The first row that names the columns in use, unless it is a title or starts a list of details."""
    filled = {i: {j for j, c in enumerate(r) if text(c)} for i, r in enumerate(records) if not is_blank(r)}
    body = [i for i in filled if not is_aside(records[i])] or list(filled)
    lower = body[len(body) // 2 :]  # Titles may outnumber the rows of a short table.
    used = _mostly(filled[i] for i in lower)
    measured = _mostly({j for j in filled[i] if is_value(records[i][j])} for i in lower)

    def is_words(i: int) -> bool:
        cells = [records[i][j] for j in measured & filled[i]]
        return bool(cells) and not any(is_value(cell) or is_missing(cell) for cell in cells)

    def is_full(i: int) -> bool:
        """The first column may have no name, as pandas saves its index."""
        unnamed = used - filled[i]
        return not unnamed or (unnamed == {min(used)} and (len(filled[i]) > 1 or is_words(i)))

    def recurs(i: int) -> bool:
        """Whether a label of the row comes again in its column, as a name would not."""
        others = (records[k] for k in body if k != i)
        return any(row[j : j + 1] == records[i][j : j + 1] for row in others for j in filled[i] - measured)

    first = next(filter(is_full, body), body[0])
    if not is_words(first) and first - 1 in body and len(filled[first - 1]) > 1 and is_words(first - 1):
        first -= 1  # It leaves a column without a name.
    below = [i for i in body[:-1] if i > first]
    for i in below:
        if recurs(i):
            break
        is_units = _is_units([records[i][j] for j in measured & filled[i]])
        follows_title = i == below[0] and _is_title(records[first]) and not is_units
        if is_full(i) and is_words(i) and (i - 1 not in filled or follows_title):
            first = i
    return first


def _is_title(record: CellRecord) -> bool:
    return len(record) > 1 and any(is_value(c) or re.search(r"\s|:$", text(c)) for c in record)


def _is_units(record: CellRecord) -> bool:
    return any(re.match(r"[(\[%°]|([µmck]?[gml]|[$€£])(/|$)", text(cell)) for cell in record)


def gives_units(record: CellRecord, below: CellRecord) -> bool:
    """Whether a row has only units, each above a number."""
    pairs = [(text(cell), under) for cell, under in zip_longest(record, below) if text(cell)]
    return _is_units(record) and all(is_number(under) and not re.search(r"\d", unit) for unit, under in pairs)


def _mostly(sets: Iterable[set[int]]) -> set[int]:
    rows = list(sets)
    return {j for j, count in Counter(j for row in rows for j in row).items() if 2 * count > len(rows)}


def has_row_names(records: Sequence[CellRecord], delimiter: str) -> bool:
    """Whether each row starts with a name of its own, for which the header has no cell, as R writes them."""
    header, *rows = records
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(text(r[-1]) for r in rows):
        return False
    if delimiter == "," and all(re.search(r",-?\d+,\d+(,|$)", ",".join(map(text, row))) for row in rows):
        return False  # A decimal comma without quotes gives each row one cell too many as well.
    return len({row[0] for row in rows}) == len(rows) and not any(map(is_value, header))
