"""CSV and TSV, as spreadsheets and people save them."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain, groupby, islice
from pathlib import Path
from string import ascii_letters, digits
from typing import Any, TextIO

import numpy as np

from bayeslang.data import source
from bayeslang.data.cells import SPACES, is_number, is_value
from bayeslang.data.formats.header import TOP_ROWS, CellRecord, find_header, first_word, is_blank
from bayeslang.data.formats.layout import SUMMING_WORDS, Layout, Numbered
from bayeslang.data.formats.text import BLOCK, LONGEST_LINE, TextFile
from bayeslang.data.source import TableSource
from bayeslang.errors import BayesError
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.threads import keep_freed_memory

_DELIMITERS = ("\t", ";", "|", ",")
"""The comma is last, since it also turns up inside cells."""
_SKIMMED = 400_000
"""The characters to skim at a time. With the end of a line, they fit the longest line that DuckDB expects."""

# The limit on a cell's length is a setting of the module, so the application keeps its own instance.
_spec: Any = importlib.util.find_spec("_csv")
csv = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(csv)
csv.field_size_limit(LONGEST_LINE)


def open_delimited(path: Path, title: str) -> TableSource:
    file = Delimited(TextFile(path, title))
    sample = source.first_rows(record for _, record in file.rows())
    table = TableSource(title, file.layout.names, sample, (), file.line, file.delimiter)
    if table.is_large:
        from bayeslang.data.formats.database import TextEngine

        table = TextEngine(table, file.text, None if file.is_plain() else file.pieces)
    table.notes = (*file.text.notes, *file.layout.notes())
    return table


class Delimited:
    """`split` parses every file. It is spared only for plain lines, which no parser could split otherwise."""

    def __init__(self, file: TextFile) -> None:
        self.text, self.delimiter = file, _delimiter(list(islice(file.lines(20), TOP_ROWS)))
        self.layout = Layout(list(islice(self.split(file.lines(20)), TOP_ROWS)), file.title, self.delimiter)
        name = first_word(self.layout.header).partition('"')[0]
        gap = f'{SPACES}"{self.delimiter}'.replace("\n", "")
        words = rf'(?:{re.escape(name)}|(?i:{SUMMING_WORDS}))[{SPACES}]*["\n(:{self.delimiter}]'
        self._odd_line = re.compile(rf"\n[{gap}]*+(?:[#`]|sep=|{words}|[-+=:{gap}]*+\n)")
        self._is_plain_start = _plain_starts([name, "sep=", *SUMMING_WORDS.split("|")])

    def split(self, lines: Iterable[str], first: int = 1, count: float = np.inf) -> Iterator[Numbered]:
        """The records that start in the first `count` lines, each with the number of its line."""
        padding = re.compile(rf'("(?:[^"]|"")*+")(?: +(?=[{self.delimiter}]|$))?')
        lines = (line.removeprefix("\ufeff") for line in lines)  # Where files were joined.
        if self.delimiter == " ":
            lines = map(_without_margins, lines)
        else:
            lines = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
        reader, done = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True), 0
        try:
            while done < count and (record := next(reader, None)) is not None:
                yield first + done, record
                done = reader.line_num
        except csv.Error as error:
            raise BayesError(
                f"line {first + done} of {self.text.title} cannot be split into cells: {error}",
                "look for a quote that is not closed; a quote inside a quoted cell is written twice",
            ) from None

    def rows(self) -> Iterator[Numbered]:
        return self.layout.rows(self.split(self.text.lines()))

    def line(self, row: int) -> str:
        return f"line {next(islice(self.rows(), row, None))[0]}"

    def pieces(self) -> Iterator[str | Iterable[CellRecord]]:
        """The same rows in batches, with blocks of plain lines left whole."""
        for kind, records in groupby((record for _, record in self.layout.rows(self._records())), type):
            if kind is str:
                yield from map(str, records)
            while batch := list(islice(records, 200)):
                yield batch

    def _records(self) -> Iterator[Numbered]:
        with self.text.opened() as stream:
            number = 1
            for block in self._blocks(stream, BLOCK):
                if number > self.layout.end and self._has_plain_rows(block):
                    yield number, block
                    number += block.count("\n")
                    continue
                lines = chain(StringIO(block), iter(lambda: self.text.read(stream), ""))
                for last in self.split(lines, number, block.count("\n")):
                    yield last
                number = last[0] + 1 + "".join(map(str, last[1])).count("\n")

    def _blocks(self, stream: TextIO, size: int) -> Iterator[str]:
        """Whole lines, which end outside quotes unless a quote is astray."""
        while block := self.text.read(stream, size):
            for _ in range(TOP_ROWS):
                if '"' not in block or block.count('"') % 2 == 0:
                    break
                block += self.text.read(stream)
            yield block if block.endswith("\n") else block + "\n"

    def is_plain(self) -> bool:
        """Whether an engine can read it in place: a header on its first line, and only plain rows below."""
        keep_freed_memory()
        with self.text.opened() as stream:
            return (
                self.layout.end == 1
                and self._row_starts(self.text.read(stream)) is not None
                and all(map(self._has_plain_rows, self._blocks(stream, _SKIMMED)))
                and self.text.suits_engine(stream)
            )

    def _has_plain_rows(self, block: str) -> bool:
        """Whether the lines split plainly, and `Layout` would have nothing to say of them."""
        if len(block) > _SKIMMED + BLOCK or (starts := self._row_starts(block)) is None:
            return False
        if not self._is_plain_start.take(starts).all() and self._odd_line.search(f"\n{block}"):  # It is slow.
            return False
        last = block[block.rfind("\n", 0, -1) + 1 :]
        record = next(csv.reader([last], delimiter=self.delimiter))
        return self.layout.is_simple(record) or not self.layout.may_end(record)

    def _row_starts(self, block: str) -> Array | None:
        """The first two bytes of each row, after any quote, as one number.

        None unless every row has all its cells, and quotes stand only around whole cells, as in RFC 4180.
        """
        if self.delimiter == " " and re.search(r"(?m)^ |  | $", block):
            return None
        codes = np.frombuffer(f"\n{block}\0\0".encode(), np.uint8)
        is_end = codes == ord("\n")
        is_mark = is_end | (codes == ord(self.delimiter))
        if '"' in block:
            is_quote = codes == ord('"')
            quotes = np.flatnonzero(is_quote)
            if len(quotes) % 2 or not (is_mark | is_quote)[np.r_[quotes[::2] - 1, quotes[1::2] + 1]].all():
                return None
            is_mark &= ~np.logical_xor.accumulate(is_quote)
            is_end &= is_mark
        ends = np.flatnonzero(is_mark)[:: len(self.layout.names)].copy()
        if np.count_nonzero(is_end) != len(ends) or not is_end.take(ends).all():
            return None
        before = ends[:-1] + is_quote.take(ends[:-1] + 1) if '"' in block else ends[:-1]
        return codes[1:].take(before) + codes[2:].take(before) * np.uint16(256)


def _plain_starts(words: list[str]) -> Array:
    """For each pair of bytes, whether it starts a number or a word, and none of `words` in any case."""
    is_plain = np.zeros((256, 256), dtype=bool)
    is_plain[:, list(f"{ascii_letters}{digits}".encode())] = True
    is_plain[np.ix_(list(digits.encode()), list(b"+-."))] = True
    for start in (word.encode()[:2] for word in filter(None, words)):
        first, second = (list(letter.lower() + letter.upper()) for letter in (start[:1], start[1:]))
        is_plain[np.ix_(second or range(256), first)] = False
    return is_plain.ravel()


def _without_margins(line: str) -> str:
    """Where spaces separate cells, the `#` before a header is no cell of its own."""
    return re.sub(r"^# +", "#", line.strip(" \n")) + "\n"


def _delimiter(lines: list[str]) -> str:
    """The one that splits most lines alike, under a header. A single column has one that splits nothing."""

    def fit(delimiter: str) -> tuple[bool, int]:
        records = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        if not (widths := Counter(len(record) for record in records if not is_blank(record))):
            return False, 0
        width = max(widths, key=lambda width: (widths[width], width))
        header = records[start := find_header(records)]
        named = start == 0 or not all(map(is_number, header))
        return len(header) > 1 and (width > 1 or start == 0) and named, widths[width]

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
    fits = {delimiter: fit(delimiter) for delimiter in present}
    best = max(fits, key=fits.__getitem__, default=None)
    if best and fits[best][0]:
        return best
    return " " if _has_spaced_columns(lines) else next((d for d in _DELIMITERS if d not in present), ",")


def _has_spaced_columns(lines: list[str]) -> bool:
    """Whether spaces split the rows alike, and set off values. In `7 Mar 2026` and `New York` they do not."""
    lines = [line for line in lines if line.strip()]
    rows = list(csv.reader(map(_without_margins, lines), delimiter=" ", skipinitialspace=True))
    if len(rows) < 2 or len(rows[0]) < 2 or any(map(is_value, lines)):
        return False
    lower = rows[len(rows) // 2 :]
    alike = [row for row in lower if len(row) == len(lower[0]) > 1 and any(map(is_value, row))]
    return 2 * len(alike) > len(lower)
