"""JSON objects as rows: one on each line, or all in one array. The columns are their keys."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bayeslang.data import source
from bayeslang.data.cells import Cell, text
from bayeslang.data.formats.layout import Numbered
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError


def open_json(path: Path, title: str) -> Source:
    file = TextFile(path, title)
    is_array = next(filter(str.strip, file.lines()), "").lstrip().startswith("[")
    unit = "element" if is_array else "line"

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, row in _elements(file) if is_array else _lines(file):
            if not isinstance(row, dict):
                raise _no_object(f"{unit} {number} of {title}", json.dumps(row), "it is another value")
            yield number, row

    def rows() -> Iterator[Numbered]:
        return ((number, [_cell(row.get(name)) for name in names]) for number, row in objects())

    def line(row: int) -> str:
        return f"{unit} {next(islice(objects(), row, None))[0]}"

    if not (names := list(dict.fromkeys(key for _, row in objects() for key in row))):
        raise BayesError(f"{title} is empty")
    sample, engine = source.first_rows(record for _, record in rows()), None
    if len(sample) > source.SAMPLE_ROWS:
        from bayeslang.data.formats.database import TextEngine

        engine = TextEngine(file, len(names), ",", lambda: ((n, [*map(text, row)]) for n, row in rows()))
    return Source.of_rows(title, names, sample, engine, line, file.notes)


def _lines(file: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        try:
            if not line.isspace():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "it is too large")
            raise _no_object(f"line {number} of {file.title}", line, reason) from None


def _elements(file: TextFile) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(json.loads("".join(file.lines())), 1)
    except (ValueError, RecursionError) as error:
        raise BayesError(f"{file.title} is not a JSON array: {error}") from None


def _no_object(place: str, content: str, reason: str) -> BayesError:
    return BayesError(
        f"{place} is not a JSON object: `{content.strip()[:40]}` ({reason})",
        'each row is an object such as {"dose": 2, "cured": true}, on a line of its own or in one array',
    )


def _cell(value: Any) -> Cell:
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict | bool) else value
