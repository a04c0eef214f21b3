"""Excel and OpenDocument workbooks. A sheet has at most a million rows, so all of them are held."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bayeslang.data.cells import Cell, text
from bayeslang.data.formats import layout
from bayeslang.data.source import Source
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_cells, check_time

Records = list[tuple[int, layout.Record]]


def open_excel(path: Path, title: str) -> Source:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheets = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            name, records = _first_table(book, sheets)
    except CalamineError as error:
        raise BayesError(f"{title} cannot be read as a workbook: {error}") from None
    if not records:
        raise BayesError(f"{title} is empty")
    if len(sheets) == 1:
        return _table(records, title, None)
    remark = f"{title} has {len(sheets)} sheets, and `{name}` is the one that is read"
    return _table(records, f"{title}, sheet `{name}`", remark)


def _first_table(book: CalamineWorkbook, sheets: list[str]) -> tuple[str, Records]:
    """A sheet with one column of words is taken for a cover, unless there is no other."""
    covers = []
    for name in sheets:
        records = _records(book.get_sheet_by_name(name, load_merged_cells=False))
        if any(len(record) > 1 or not isinstance(record[0], str) for _, record in records):
            return name, records
        covers += [(name, records)] if records else []
    return covers[0] if covers else ("", [])


def _records(sheet: Any) -> Records:
    """Each row with its number, from the first that is not empty."""
    check_cells(sheet.height * sheet.width)
    records: Records = []
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.height else (), 1):
        check_time()
        record = [""] if row.count("") == len(row) else [_cell(value) for value in row]
        if records or not layout.is_blank(record):
            records.append((number, record))
    return records


def _cell(value: object) -> Cell:
    if isinstance(value, CellError):
        return value.value
    return value if isinstance(value, int | float) else str(value)


def _table(records: Records, title: str, remark: str | None) -> Source:
    start = layout.find_header([record for _, record in records[: layout.TOP_ROWS]])
    header = records[start][1]
    numbered = list(layout.body(records[start + 1 :], header, title, "row"))
    numbers, rows = [number for number, _ in numbered], [record for _, record in numbered]
    layout.check_no_totals(rows, title)
    names, columns = [text(cell) for cell in header], layout.transposed(rows, len(header))
    return Source(title, names, columns, line=lambda row: f"row {numbers[row]} of the sheet", remark=remark)
