"""JSON Lines: an object on each line. Its columns are the keys of its first rows."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bayeslang.data import source
from bayeslang.data.cells import Cell
from bayeslang.data.formats.layout import Record
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_cells


def open_json_lines(path: Path, title: str) -> Source:
    file = TextFile(path, title)
    sample = [row for _, row in islice(_objects(file), source.SAMPLE_ROWS + 1)]
    names = list(dict.fromkeys(key for row in sample for key in row))
    if not names:
        raise BayesError(f"{title} is empty")
    check_cells(len(names) * len(sample))
    columns = [[_cell(row.get(name)) for row in sample] for name in names]

    def rows() -> Iterator[tuple[int, Record]]:
        return ((number, [_cell(row.get(name)) for name in names]) for number, row in _objects(file))

    def line(row: int) -> str:
        return f"line {next(islice(_objects(file), row, None))[0]}"

    if len(sample) <= source.SAMPLE_ROWS:
        return Source(title, names, columns, None, line)

    import narwhals as nw

    from bayeslang.data.formats.database import TextEngine
    from bayeslang.data.frames import by_position

    def reader(connection: Any, pattern: str) -> Any:
        table = connection.read_json(
            pattern,
            format="newline_delimited",
            records="true",
            columns=dict.fromkeys(names, "VARCHAR"),
            compression="gzip" if file.gzipped else "none",
            hive_partitioning=False,
        )
        return by_position(nw.from_native(table))[0].to_native()

    return Source(title, names, columns, TextEngine(file, len(names), reader, rows), line)


def _objects(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            row, reason = json.loads(line), "it is another value"
        except (ValueError, RecursionError) as error:
            row, reason = None, getattr(error, "msg", "it is too large")
        if not isinstance(row, dict):
            raise BayesError(
                f"line {number} of {file.title} is not a JSON object: `{line.strip()[:40]}` ({reason})",
                "JSON Lines has one whole object on each line and no list around them, such as"
                ' {"dose": 2, "cured": true}',
            )
        if len(row) == 1 or any(cell not in (None, "") for cell in row.values()):
            yield number, row


def _cell(value: Any) -> Cell:
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict) else value
