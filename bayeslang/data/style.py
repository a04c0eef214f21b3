"""What the cells of a column mean. They have no type, and are read as their place in a statement needs.

All of them decide how the column is written, so it does not matter where a telling one stands.
"""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import islice, repeat
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.data import dates
from bayeslang.data.cells import MISSING, OTHER_MARK, TRUTHS, Cell, is_missing, is_number, numeral, text
from bayeslang.data.source import TableSource
from bayeslang.numerics.arithmetic import Number, Value, short_decimals
from bayeslang.numerics.limits import paced

Reading: TypeAlias = (
    Literal["number", "event", "label", "date", "days", "keys", "natural", "present"] | frozenset[Value]
)
"""A set reads cells as those keys. `Style.settled` says what "keys" and "natural" are for a column."""

EITHER_MARK = r"^\D*[1-9]\d?\d?[.,]\d\d\d[^\d.,]*$"
"""Such as 1,234, whose mark may also separate thousands."""
_CODE = r"^\s*(?:0\d|\+\d{7})"
"""Such as 007 or a telephone number, which would lose their spelling as numbers."""
_TOP_CELLS = 200
"""Enough to tell what most cells of a column are."""


class Unreadable(NamedTuple):
    """Stands for a cell that is not what is needed."""

    reason: str
    hint: str | None = None


class ColumnStyle:
    def __init__(self, source: TableSource, field: int) -> None:
        self.source, self.field = source, field

    def read_all(self, cells: list[Cell], reading: Reading) -> list[Value | Unreadable | None]:
        """`read` of each."""
        are_floats = reading == "number" and set(map(type, cells)) == {float}
        if are_floats and (numbers := short_decimals(np.array(cells))) is not None:
            return list(numbers.tolist())
        return list(map(paced(self.read), cells, repeat(reading)))

    def read(self, cell: Cell, reading: Reading) -> Value | Unreadable | None:
        """The value for a `settled` reading: None where it is missing, and perhaps `Unreadable`."""
        word = text(cell)
        if isinstance(reading, frozenset):
            return self._key(cell, reading)
        if reading == "label":
            return word or None
        if word.lower() in MISSING:
            return None
        if reading in ("date", "days"):
            if not isinstance(time := self._moment(word), datetime):
                return time
            return dates.iso(time) if reading == "date" else dates.in_days(time)
        if reading == "present":
            return word
        if word.lower() in TRUTHS and (isinstance(cell, bool) or self.takes_truths(reading)):
            value: Number | Unreadable = int(TRUTHS[word.lower()])
        else:
            value = self._number(word, isinstance(cell, str))
        if reading == "number":
            return value
        hint = "an event is 1 or 0, true or false, yes or no"
        return bool(value) if value in (0, 1) else Unreadable("is not an event", hint)

    def _number(self, word: str, is_text: bool) -> Number | Unreadable:
        """It is exact. A float is the decimal that rounds to it."""
        mark, is_shown = self.mark if is_text and ("." in word or "," in word) else (".", True)
        value, other = numeral(word, mark), OTHER_MARK[mark]
        if other in word and (rival := numeral(word, other)) is not None:
            if value is None and not is_shown:
                return rival
            if value is None:
                reason = f"has the decimal mark `{other}`, but other cells have `{mark}`"
                return Unreadable(reason, "use one mark")
            if not is_shown:
                reason = f"is ambiguous: `{other}` may be a decimal mark or a thousands separator"
                return Unreadable(reason, "save the file with decimal points and no thousands separators")
        if value is None:
            return Unreadable("is not a number", "correct the cell, or write NA to leave its row out")
        return value

    def _moment(self, word: str) -> datetime | Unreadable:
        parts, hint = dates.parts_of(word), "write dates as 2026-03-07"
        if parts and "first" in parts and len(self.day_first) != 1:
            cause = "the column has both orders" if self.day_first else "no cell of the column shows it"
            return Unreadable(f"may have the day or the month first: {cause}", hint)
        found = parts and dates.moment(parts, "first" in parts and True in self.day_first)
        return found or Unreadable("is not a date", f"{hint}, or write NA to leave its row out")

    def _key(self, cell: Cell, keys: frozenset[Value]) -> Value | Unreadable | None:
        """The key that the cell spells, or its text if it spells none."""
        if (word := text(cell)) in keys:
            return word
        if word.lower() in MISSING:
            return word if word and any(isinstance(k, str) and not dates.of_text(k) for k in keys) else None
        value = self.read(cell, "date" if dates.parts_of(word) else "number")
        return value if value in keys else word

    def find(self, pattern: str, unless: str = "$^") -> list[str]:
        return self.source.find(self.field, pattern, unless)

    @cached_property
    def mark(self) -> tuple[str, bool]:
        """The decimal mark, and whether cells show it: the column's own, or else the other columns'."""
        source, sample = self.source, self.source.sample[self.field]
        shown = Counter(_marks_shown(self.find(r"[.,]\d", EITHER_MARK)))
        if any(isinstance(cell, float) and cell % 1 > 0 for cell in sample):
            return ".", "," not in shown
        if shown:
            return max(".,", key=shown.__getitem__), True
        others = {mark for cells in source.sample for mark in _marks_shown(set(cells))}
        if len(others) == 1 and source.delimiter not in others:
            return others.pop(), True
        return self.usual_mark, False

    @property
    def usual_mark(self) -> str:
        return "," if self.source.delimiter == ";" else "."

    def takes_truths(self, reading: Reading) -> bool:
        return reading == "event" or self._has_events

    @cached_property
    def _has_events(self) -> bool:
        """Whether it has no number but 0 and 1, so that `yes` and `no` count as those."""
        typed = (cell for cell in self.source.sample[self.field] if isinstance(cell, int | float))
        return all(cell in (0, 1) or cell != cell for cell in typed) and not self.find(r"[2-9]|1\d|[.,]0*1")

    @cached_property
    def day_first(self) -> set[bool]:
        """The orders of day and month that its cells show."""
        orders = {True: dates.DAY_FIRST, False: dates.MONTH_FIRST}
        return {order for order, pattern in orders.items() if self.find(pattern)}

    @cached_property
    def has_times(self) -> bool:
        return bool(self.find(dates.TIME_OF_DAY))

    @cached_property
    def _top_words(self) -> list[str]:
        filled = (text(cell) for cell in self.source.sample[self.field] if not is_missing(cell))
        return list(islice(filled, _TOP_CELLS)) or [
            text(cell)
            for cell in self.find(r"\S", r"^\W*(?:[Nn]\W?[AaUuOo]\w?\w?)?\W*$")
            if not is_missing(cell)
        ]

    @cached_property
    def has_dates(self) -> bool:
        """Whether most cells are spelled as dates."""
        return 2 * sum(map(bool, map(dates.parts_of, self._top_words))) > len(self._top_words)

    @property
    def is_iso(self) -> bool:
        return any(word[4:5] == "-" for word in self._top_words)

    def settled(self, reading: Reading) -> Reading:
        if reading not in ("keys", "natural", "present"):
            return reading
        if (stored := self.source.types[self.field]) is not str:
            kind: Reading = "event" if stored is bool else "number"
        else:
            kind = self._as_keys if reading == "keys" else self._as_list
        return "present" if reading == "present" and kind != "label" else kind

    @cached_property
    def _as_list(self) -> Reading:
        """A few words among numbers are mistakes."""
        words = self._top_words
        if 3 * sum(map(is_number, words)) > 2 * len(words):
            return "label" if any(map(is_number, self.find(_CODE))) else "number"
        return self._as_keys

    @cached_property
    def _as_keys(self) -> Reading:
        """They are numbers, events or dates only if all the cells are."""
        if self._top_words and self._kind(set(self._top_words)) == "label":
            return "label"
        return self._kind({text(cell) for cell in self.source.distinct(self.field) if not is_missing(cell)})

    def _kind(self, words: set[str]) -> Reading:
        if not words:
            return "label"
        if {word.lower() for word in words} <= {"true", "false"}:
            return "event"
        if all(isinstance(self._moment(word), datetime) for word in words):
            return "date"
        if not all(map(is_number, words)) or any(re.match(_CODE, word) for word in words):
            return "label"
        spellings = {re.sub(r"[.,]0+$", "", word) for word in words}
        values = {numeral(word, ".") or numeral(word, ",") or 0 for word in spellings}
        return "number" if len(values) == len(spellings) else "label"  # Not the versions 1.1 and 1.10.


def _marks_shown(cells: Iterable[Cell]) -> list[str]:
    """The decimal mark of each cell that can be read with only one."""
    shown = []
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            fits = [mark for mark in ".," if numeral(cell.strip(), mark) is not None]
            shown += fits if len(fits) == 1 else []
    return shown
