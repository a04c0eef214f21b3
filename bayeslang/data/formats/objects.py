"""JSON objects as rows: one on each line, or all in one array. The columns are their keys."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NoReturn

from bayeslang.data import source
from bayeslang.data.cells import Cell, text
from bayeslang.data.formats.header import CellRecord
from bayeslang.data.formats.text import BLOCK, TextFile
from bayeslang.data.source import TableSource
from bayeslang.errors import BayesError
from bayeslang.numerics.limits import check_time, paced

_BATCH = 100
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_NUMBER = r"(?:[1-9][0-9]{0,14}+|0|-[1-9][0-9]{0,14}+|-0(?=\.))(?:\.[0-9]++)?+(?:[eE][-+]?[0-9][0-9]?)?+"
_CHARACTERS = r'[^"\\\0-\x1f]*+'
_ESCAPE = r'\\(?:["\\/bfnrt]|u(?i:(?!0000|d[^0-7])[0-9a-f]{4}|d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}))'
_TEXT = rf'"{_CHARACTERS}(?:{_ESCAPE}{_CHARACTERS})*+"'
_WORD = rf"{_TEXT}|true|false|0|-?[1-9][0-9]{{0,18}}+"
_PLAIN = {float: f"{_NUMBER}|NaN", str: _WORD}
"""The values that DuckDB and `json` read alike, in a column of numbers and in any other."""
_DEPTH = 4
"""That of the deepest value that is read in place."""


def open_json(path: Path, title: str) -> TableSource:
    file = Objects(TextFile(path, title))
    first = islice(chain.from_iterable(file.batches()), source.SAMPLE_ROWS + 1)
    file.orders = set(map(tuple, first))
    while names := list(file.names):
        rows = ([_cell(row.get(name)) for name in names] for batch in file.batches() for row in batch)
        table = TableSource(title, names, source.first_rows(rows), (), file.line)
        table = _on_engine(table, file) if table.is_large else table
        if len(file.names) == len(names):  # Or else a key first came far down, and the copy lacks it.
            file.elements, table.notes = None, tuple(file.text.notes)
            return table
    raise BayesError(f"{title} is empty")


def _on_engine(top: TableSource, file: "Objects") -> TableSource:
    from bayeslang.data.formats.database import JsonEngine, TextEngine

    types = [float if all(map(_fits_float, cells)) else str for cells in top.sample]
    values = dict(zip(top.names, map(_plain_values, types, top.sample), strict=True))
    if not file.is_plain(values):
        return TextEngine(top, file.text, partial(file.rows, top.names))
    engine = JsonEngine(top, file.text)
    engine.types = types
    return engine


def _plain_values(kind: type, cells: Iterable[Cell]) -> str:
    """A pattern for a column's values. It doubles with each level of nesting, so `cells` limit those."""
    brackets = [x.count("[") + x.count("{") for x in cells if isinstance(x, str) and x.startswith(("[", "{"))]
    nested = ""
    for _ in range(min(max(brackets, default=0), _DEPTH)):
        item = f"(?:{nested}{_NUMBER}|{_WORD}|null)"
        nested = rf'\[(?:{item}(?:, ?+(?!\])|(?=\])))*+\]|\{{(?:{_TEXT}: ?+{item}(?:, ?+(?=")|(?=\}})))*+\}}|'
    return nested + _PLAIN[kind]


def _spellings(key: str) -> str:
    return "|".join({re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (True, False)})


def _fits_float(cell: Cell) -> bool:
    return cell is None or type(cell) is float or (type(cell) is int and abs(cell) < 10**15)


class Objects:
    def __init__(self, file: TextFile) -> None:
        self.text, self.names = file, dict[str, None]()
        """The keys that have been read."""
        self.orders: set[tuple[str, ...]] = set()
        """The keys of each of the first rows."""
        self.elements: list[Any] | None = None
        self.is_array = next(filter(str.strip, file.lines()), "").lstrip().startswith("[")

    def line(self, row: int) -> str:
        numbers = (number for number, line in enumerate(self.text.lines(), 1) if line.strip())
        return f"element {row + 1}" if self.is_array else f"line {next(islice(numbers, row, None))}"

    def is_plain(self, values: dict[str, str]) -> bool:
        """Whether an engine can read it in place: keys keep one order, and match these `values`."""
        if len({key.lower() for key in values if key and key.isprintable()}) < len(values):
            return False  # DuckDB could not name the columns.
        members = [f"(?:{_spellings(key)}): ?+(?:{values[key]}|null)" for key in self._usual_order()]
        every = ", ?+".join(members)  # It is tried first, since it is twice as quick.
        some = "".join(rf'(?:{member}(?:, ?(?=")|(?=\}})))?+' for member in members)
        lines = re.compile(rf"(?:\{{{every}\}}\n|\{{{some}\}}(?:\n|\Z)|\n)*+")
        with self.text.opened() as stream:
            blocks = iter(partial(self.text.read, stream, BLOCK), "")
            is_plain = all(len(block) < 4 * BLOCK and lines.fullmatch(block) for block in blocks)
            return is_plain and self.text.suits_engine(stream) and self.text.encoding in (None, "utf-8")

    def _usual_order(self) -> list[str]:
        """An order of the keys that the first rows keep; no keys if there is none."""
        sorter = TopologicalSorter(dict.fromkeys(self.names, ()))
        for earlier, later in chain.from_iterable(map(pairwise, self.orders)):
            sorter.add(later, earlier)
        try:
            return list(sorter.static_order())
        except CycleError:
            return []

    def rows(self, names: Iterable[str]) -> Iterator[Iterable[CellRecord]]:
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
    return _compact(value) if isinstance(value, list | dict) else value
