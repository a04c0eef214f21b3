"""Excel and OpenDocument workbooks. A sheet has at most a million rows, so all of them are held."""

import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bayeslang.data.cells import Cell
from bayeslang.data.formats.header import TOP_ROWS, is_blank
from bayeslang.data.formats.layout import Layout, Numbered
from bayeslang.data.source import BYTES_PER_CELL, TableSource
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_cells, check_memory, check_time

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)><(?!/)')


def open_excel(path: Path, title: str) -> TableSource:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheets = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            name, records = _first_table(book, sheets, path, title)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BayesError(f"{title} cannot be read as a workbook: {error}") from None
    notes = []
    if len(sheets) > 1 and records:
        notes = [f"{title} has {len(sheets)} sheets, and `{name}` is the one that is read"]
        title = f"{title}, sheet `{name}`"
    layout = Layout(records[:TOP_ROWS], title)
    rows = dict(layout.rows(records))
    numbers, columns = list(rows), list(zip(*rows.values(), strict=True))

    def line(row: int) -> str:
        return f"row {numbers[row]} of the sheet"

    return TableSource(title, layout.names, columns, notes + layout.notes(), line)


def _first_table(
    book: CalamineWorkbook, sheets: list[str], path: Path, title: str
) -> tuple[str, list[Numbered]]:
    """A sheet with one column of words is taken for a cover, unless there is no other."""
    covers = []
    for name in sheets:
        _check_extent(path, title, book.sheet_names.index(name))
        merges = path.suffix.lower() != ".ods"
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        records = _records(sheet, sheet.merged_cell_ranges if merges else [])
        if any(len(record) > 1 or not isinstance(record[0], str) for _, record in records):
            return name, records
        covers += [(name, records)] if records else []
    return covers[0] if covers else ("", [])


def _check_extent(path: Path, title: str, position: int) -> None:
    """The library takes 32 bytes for each cell of the rectangle around those in use, however few they are."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return
    count, lowest, widest = 0, (b"A", b"1"), b"A"
    with zipfile.ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if re.search(r"sheets/[^/]*\.xml$", name)]
        for part in sorted(parts, key=lambda name: (len(name), name))[position : position + 1]:
            with archive.open(part) as stream:
                while block := stream.read(1 << 22):
                    check_time()
                    cells = _FILLED_CELL.findall(block)
                    count, lowest = count + len(cells), (cells or [lowest])[-1]
                    widest = max({widest, *(column for column, _ in cells)}, key=_column_number)
    check_memory(count * BYTES_PER_CELL)
    if int(lowest[1]) * _column_number(widest) > max(2_000_000, 100 * count):
        raise BayesError(
            f"{title} has {count:,} cells, which reach row {lowest[1].decode()} and column {widest.decode()}",
            "delete the cells that lie far from the table",
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _records(sheet: Any, merged: list[Any]) -> list[Numbered]:
    """Each row with its number, from the first that is not empty. Cells merged downwards share a value."""
    if not sheet.height:
        return []
    check_cells(sheet.height * sheet.width)
    check_memory(sheet.height * sheet.width * BYTES_PER_CELL)
    (top, left), rows = sheet.start, sheet.to_python(preserve_errors=True)
    for (first, column), (last, _) in merged:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    records: list[Numbered] = []
    for number, row in enumerate(rows, top + 1):
        check_time()
        if records or not is_blank(row):
            records.append((number, [*map(_cell, row)]))
    return records


def _cell(value: Any) -> Cell:
    if isinstance(value, CellError):
        return value.value
    return value if type(value) in (int, float) else str(value)
