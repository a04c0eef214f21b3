"""CSV and TSV, as spreadsheets and people save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from bayeslang.data import source
from bayeslang.data.cells import is_number, text
from bayeslang.data.formats import layout
from bayeslang.data.formats.layout import TOP_ROWS, Numbered, Record
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError

_DELIMITERS = ("\t", ";", "|", ",")
"""The comma is last, since it also turns up inside cells."""


def open_delimited(path: Path, title: str) -> Source:
    file = TextFile(path, title)
    top = list(islice(file.lines(), TOP_ROWS))
    delimiter = _delimiter(top)
    records = list(islice(_records(file.lines(), delimiter, title), TOP_ROWS))
    if all(layout.is_blank(record) for _, record in records):
        raise BayesError(f"{title} is empty")
    start = layout.find_header([record for _, record in records])
    header = records[start][1]

    def rows() -> Numbered:
        below = islice(_records(file.lines(), delimiter, title), start + 1, None)
        return layout.body(below, header, title, "line")

    def line(row: int) -> str:
        return layout.line_of(rows(), row)

    sample = layout.first_rows(rows())
    names, columns = [text(cell) for cell in header], layout.transposed(sample, len(header))
    is_whole = len(sample) <= source.SAMPLE_ROWS
    layout.check_no_totals(sample if is_whole else [*sample[:-1], _last_record(file, delimiter)], title)
    if is_whole:
        return Source(title, names, columns, None, line, delimiter)

    from bayeslang.data.formats.database import TextEngine, csv_reader

    reader = csv_reader(len(header), delimiter, start + 1, file.gzipped)
    return Source(title, names, columns, TextEngine(file, len(header), reader, rows), line, delimiter)


def _records(lines: Iterable[str], delimiter: str, title: str) -> Numbered:
    """Each record with the line that it starts on."""
    padding = re.compile(rf'("(?:[^"]|"")*+")(?: +(?=[{delimiter}]|$))?')
    trimmed = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader, number = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for record in reader:
            yield number, record
            number = reader.line_num + 1
    except csv.Error as error:
        raise BayesError(
            f"line {number} of {title} cannot be split into cells: {error}",
            "look for a quote that is not closed; a quote inside a quoted cell is written twice",
        ) from None


def _delimiter(lines: list[str]) -> str:
    """The one that splits most lines alike, under a header. A single column has one that splits nothing."""

    def fit(delimiter: str) -> tuple[bool, int]:
        try:
            records = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return False, 0
        if not (widths := Counter(len(record) for record in records if not layout.is_blank(record))):
            return False, 0
        width = max(widths, key=lambda width: (widths[width], width))
        start = layout.find_header(records)
        header = records[start]
        named = start == 0 or not all(map(is_number, header))
        return len(header) > 1 and (width > 1 or start == 0) and named, widths[width]

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
    fits = {delimiter: fit(delimiter) for delimiter in present}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best][0] else next((d for d in _DELIMITERS if d not in present), ",")


def _last_record(file: TextFile, delimiter: str) -> Record:
    records = (next(csv.reader([line], delimiter=delimiter), []) for line in reversed(file.last_lines))
    return next((record for record in records if not layout.is_blank(record)), [])
