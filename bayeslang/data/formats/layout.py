"""Which rows below the header are data. Every row that is passed over gets a note."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from bayeslang.data.cells import is_missing, is_number, is_value, text
from bayeslang.data.formats import header as heading
from bayeslang.data.formats.header import CellRecord, first_word, is_aside, is_blank, is_comment, is_rule
from bayeslang.errors import BayesError

Numbered: TypeAlias = tuple[int, CellRecord]
"""A record with the number of its line or row. In place of a record, a string holds lines of plain rows."""

_TOTAL = "total[se]?|grand total[se]?|sub-?total[se]?|summe|gesamtsumme|gesamt|totaal"
_SUMMARY = "all|sum|mean|average|overall"
"""These may as well be labels."""
SUMMING_WORDS = f"{_TOTAL}|{_SUMMARY}"
_SUMMING = re.compile(rf"({SUMMING_WORDS}):?|({_TOTAL}) ?[:(].*", re.IGNORECASE)
_SIMPLE = re.compile(rf"(?!(?:{SUMMING_WORDS})$)[.+-]?\w[\w.+/-]*", re.IGNORECASE)
_CAPTION = re.compile(r"[^\W\d][\w ]*:(?: |$)")
_PROSE = re.compile(r"[*(©†]|(?:\S+ +){2}\S")


class Layout:
    def __init__(self, top: list[Numbered], title: str, delimiter: str = "") -> None:
        self.title, self.unit = title, "line" if delimiter else "row"
        filled = [each for each in top if not is_blank(each[1])]
        if not filled:
            raise BayesError(f"{title} is empty")
        self.start, header = top[heading.find_header([record for _, record in top])]
        self.header, self.above = tuple(header), tuple(number for number, _ in filled if number < self.start)
        self._first_name = text(header[0])
        below = [each for each in filled if each[0] > self.start]
        has_units = len(below) > 1 and heading.gives_units(below[0][1], below[1][1])
        self.end = below[0][0] if has_units else self.start
        """The header's last line."""
        rows = [record for number, record in below if number > self.end and not is_aside(record)]
        self.first_cell = text(rows[0][0]) if rows else ""
        self.names = tuple(re.sub(r"^# (?=\w+$)", "", text(cell)) for cell in header)
        if heading.has_row_names([header, *rows], delimiter):
            self.names = ("", *self.names)
        self.remarks: dict[str, list[int]] = {}
        """What was found in the last reading of the rows, and where."""

    def notes(self) -> list[str]:
        found = dict(self.remarks)
        found[f"passed over, above the header in {self.unit} {self.start}"] = list(self.above)
        found["left out as a row of units"] = [self.end] if self.end > self.start else []
        if any(map(is_number, self.header)):
            found["taken as the header, though it has numbers"] = [self.start]
        if len(self.names) > len(self.header):
            found["one cell short, so the first cell of each row is taken as its name"] = [self.start]
        return [f"{self._places(numbers)} {remark}" for remark, numbers in found.items() if numbers]

    def _places(self, numbers: list[int]) -> str:
        if len(numbers) == 1:
            return f"{self.unit} {numbers[0]} of {self.title} is"
        last = f"{len(numbers) - 3:,} more" if len(numbers) > 4 else numbers[-1]
        return f"{self.unit}s {', '.join(map(str, numbers[:-1][:3]))} and {last} of {self.title} are"

    def rows(self, records: Iterable[Numbered]) -> Iterator[Numbered]:
        """The data among `records`, as wide as the header. Rows that may end the table wait for the next."""
        self.remarks = {}
        waiting: list[Numbered] = []
        labels: set[str] = set()
        for number, record in records:
            if number <= self.end:
                continue
            is_odd = not (isinstance(record, str) or self.is_simple(record))
            if is_odd and (reason := self._reason_to_skip(record)):
                self._remark(f"left out as {reason}", number)
            elif is_odd and self.may_end(record, bool(waiting)):
                waiting.append((number, record))
            else:
                yield from self._inside(waiting, labels) if waiting else ()
                yield number, record if isinstance(record, str) else self._padded(number, record)
                waiting = []
        yield from self._at_the_end(waiting, labels)

    def is_simple(self, record: CellRecord) -> bool:
        """Whether the first cell shows at once that its row is data."""
        return bool(record and _SIMPLE.fullmatch(first := str(record[0])) and first != self._first_name)

    def _reason_to_skip(self, record: CellRecord) -> str | None:
        if is_blank(record):
            return None
        if text(record[0]) == self._first_name and [*map(text, record)] == [*map(text, self.header)]:
            return "a repeat of the header"
        if is_rule(record):
            return "a ruled line"
        if is_comment(record) and len(self.names) > 1:
            return "a comment"
        return "a subtotal" if re.match("sub-?total", _summing(record)) else None

    def may_end(self, record: CellRecord, after_gap: bool = False) -> bool:
        return is_blank(record) or bool(_summing(record)) or self._is_footer(record, after_gap)

    def _is_footer(self, record: CellRecord, after_gap: bool) -> bool:
        """Whether a row starts with words such as the first row does not start with."""
        first, model = text(record[0]), self.first_cell
        if _CAPTION.match(first):
            return not _CAPTION.match(model)
        if len(self.names) == 1 or not is_blank(record[1:]) or is_value(first) or is_missing(first):
            return False
        is_prose = _PROSE.match(first) or (" " in first and (after_gap or len(record) == 1))
        return bool(is_prose) and (after_gap or " " not in model or is_value(model))

    def _inside(self, waiting: list[Numbered], labels: set[str]) -> Iterator[Numbered]:
        """Rows that turned out not to end the table. `labels` collects the words for totals among them."""
        for number, record in waiting:
            if not is_blank(record) or (len(self.names) == 1 and not any(map(text, record))):
                labels.add(word := _summing(record))
                if re.match(_TOTAL, word):
                    self._remark("counted as data, though perhaps a total", number)
                yield number, self._padded(number, record)
            elif len(record) > 1:
                self._remark("left out as empty", number)

    def _at_the_end(self, waiting: list[Numbered], labels: set[str]) -> Iterator[Numbered]:
        for position, (number, record) in enumerate(waiting):
            if (word := _summing(record)) and word in labels:
                yield from self._inside(waiting[position : position + 1], labels)
            elif word and not re.match(_TOTAL, word):
                raise BayesError(
                    f"{self.unit} {number} of {self.title} starts with `{first_word(record)}`, "
                    "and looks like a row of totals",
                    "delete that row; if it is an observation, move it up",
                )
            elif not is_blank(record):
                self._remark(f"left out as {'a row of totals' if word else 'a footer'}", number)

    def _remark(self, remark: str, number: int) -> None:
        self.remarks.setdefault(remark, []).append(number)

    def _padded(self, number: int, record: CellRecord) -> CellRecord:
        width = len(self.names)
        if len(record) == width:
            return record
        if not is_blank(record[width:]):
            raise BayesError(
                f"{self.unit} {number} of {self.title} has {len(record)} cells, but the header has {width}",
                "put quotes around a cell that holds the separator, such as a number with a comma",
            )
        return [*record[:width], *[None] * (width - len(record))]


def _summing(record: CellRecord) -> str:
    """The word with which a row of totals starts, in lower case; empty for any other row."""
    found = _SUMMING.fullmatch(first_word(record))
    return (found[1] or found[2]).lower() if found and any(map(is_number, record)) else ""
