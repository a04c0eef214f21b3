"""JSON objects as rows: one on each line, or all in one array. The columns are their keys."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from bayeslang.data import source
from bayeslang.data.cells import Cell, text
from bayeslang.data.formats.layout import Numbered
from bayeslang.data.formats.text import TextFile
from bayeslang.data.source import Source
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import paced


def open_json(path: Path, title: str) -> Source:
    file = Objects(TextFile(path, title))
    source.first_rows([] for _ in file.objects())  # For their keys.
    while names := list(file.names):
        sample = source.first_rows([_cell(row.get(name)) for name in names] for _, row in file.objects())
        table = Source(title, names, sample, file.text.notes, file.line)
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
        return f"element {row + 1}" if self.is_array else f"line {next(islice(self._lines(), row, None))[0]}"

    def rows(self, names: list[str]) -> Iterator[Numbered]:
        for number, row in self.objects():
            yield number, [x if type(x) in (str, int) else text(_cell(x)) for x in map(row.get, names)]

    def objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, row in self._elements() if self.is_array else self._lines():
            if not isinstance(row, dict):
                place = f"{'element' if self.is_array else 'line'} {number} of {self.text.title}"
                raise _no_object(place, json.dumps(row), "it is another value")
            if not row.keys() <= self.names.keys():
                self.names |= dict.fromkeys(row)
            yield number, row

    def _lines(self) -> Iterator[tuple[int, Any]]:
        decode = json.JSONDecoder().decode
        for number, line in enumerate(self.text.lines(), 1):
            try:
                if not line.isspace():
                    yield number, decode(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "it is too large")
                raise _no_object(f"line {number} of {self.text.title}", line, reason) from None

    def _elements(self) -> Iterator[tuple[int, Any]]:
        try:
            lines, hook = self.text.lines(8), paced(lambda row: row)
            self.elements = self.elements or json.loads("".join(lines), object_hook=hook)
        except (ValueError, RecursionError) as error:
            raise BayesError(f"{self.text.title} is not a JSON array: {error}") from None
        return enumerate(self.elements, 1)


def _no_object(place: str, content: str, reason: str) -> BayesError:
    return BayesError(
        f"{place} is not a JSON object: `{content.strip()[:40]}` ({reason})",
        'each row is an object such as {"dose": 2, "cured": true}, on a line of its own or in one array',
    )


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return text(value)
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict) else value
