"""JSON Lines: an object on each line. Its columns are the keys of its first rows."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bayeslang.data import source
from bayeslang.data.cells import Cell
from bayeslang.data.formats import layout
from bayeslang.data.formats.layout import Numbered
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError


def open_json_lines(path: Path, title: str) -> Source:
    file = TextFile(path, title)
    top = islice(_objects(file), source.SAMPLE_ROWS + 1)
    if not (names := list(dict.fromkeys(key for _, row in top for key in row))):
        raise BayesError(f"{title} is empty")

    def rows() -> Numbered:
        records = ((number, [_cell(row.get(name)) for name in names]) for number, row in _objects(file))
        return (each for each in records if len(names) == 1 or not layout.is_blank(each[1]))

    def line(row: int) -> str:
        return layout.line_of(rows(), row)

    sample = layout.first_rows(rows())
    columns = layout.transposed(sample, len(names))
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
        yield number, row


def _cell(value: Any) -> Cell:
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict) else value
