"""JSON objects as rows: one on each line, or all in one array. The columns are their keys."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NoReturn

from bayeslang.data import source
from bayeslang.data.cells import Cell, text
from bayeslang.data.formats.header import Record
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_time, paced

_BATCH = 100


def open_json(path: Path, title: str) -> Source:
    file = Objects(TextFile(path, title))
    source.first_rows([] for batch in file.batches() for _ in batch)  # For their keys.
    while names := list(file.names):
        rows = ([_cell(row.get(name)) for name in names] for batch in file.batches() for row in batch)
        table = Source(title, names, source.first_rows(rows), file.text.notes, file.line)
        if table.is_large:
            from bayeslang.data.formats.database import TextEngine

            table = TextEngine(table, file.text, partial(file.rows, names), plain=False)
        if len(file.names) == len(names):  # Or else a key first came far down, and the copy lacks it.
            file.elements = None
            return table
    raise BayesError(f"{title} is empty")


class Objects:
    def __init__(self, file: TextFile) -> None:
        self.text, self.names = file, dict[str, None]()
        """The keys that have been read."""
        self.elements: list[Any] | None = None
        self.is_array = next(filter(str.strip, file.lines()), "").lstrip().startswith("[")

    def line(self, row: int) -> str:
        numbers = (number for number, line in enumerate(self.text.lines(), 1) if line.strip())
        return f"element {row + 1}" if self.is_array else f"line {next(islice(numbers, row, None))}"

    def rows(self, names: list[str]) -> Iterator[Iterable[Record]]:
        for batch in self.batches():
            yield zip(*(_written([row.get(name) for row in batch]) for name in names), strict=True)

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        """Lines are decoded many at a time, which is three times as quick."""
        items, done = iter(self._elements()) if self.is_array else filter(str.strip, self.text.lines()), 0
        while batch := list(islice(items, _BATCH)):
            rows = batch if self.is_array else _decoded(f"[{','.join(batch)}]")
            if not isinstance(rows, list) or len(rows) != len(batch) or set(map(type, rows)) != {dict}:
                self._refuse(batch, done)
            check_time()
            self.names |= dict.fromkeys(chain.from_iterable(rows))
            done += len(rows)
            yield rows

    def _refuse(self, batch: list[Any], done: int) -> NoReturn:
        for row, line in enumerate(map(json.dumps, batch) if self.is_array else batch, done):  # noqa: B007
            if not isinstance(found := _decoded(line), dict):
                break
        reason = getattr(found, "msg", "it is too large") if isinstance(found, Exception) else "another value"
        raise BayesError(
            f"{self.line(row)} of {self.text.title} is not a JSON object: `{line.strip()[:40]}` ({reason})",
            'each row is an object such as {"dose": 2, "cured": true}, on a line of its own or in one array',
        )

    def _elements(self) -> list[Any]:
        if self.elements is None:
            found = _decoded("".join(self.text.lines(8)), object_hook=paced(lambda row: row))
            if isinstance(found, Exception):
                raise BayesError(f"{self.text.title} is not a JSON array: {found}")
            self.elements = found
        return self.elements


def _decoded(content: str, **options: Any) -> Any:
    """The value, or else the exception."""
    try:
        return json.loads(content, **options)
    except (ValueError, RecursionError) as error:
        return error


def _written(values: list[Any]) -> list[Cell]:
    """For the engine's copy. Most are as `text` would spell them already."""
    if {str, int}.issuperset(map(type, values)):
        return values
    return [x if type(x) is float and x % 1 > 0 else text(_cell(x)) for x in values]


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return text(value)
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict) else value
