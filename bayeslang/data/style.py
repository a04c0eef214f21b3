"""How a column is written. All its cells decide that, so it does not matter where a telling one stands."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from bayeslang.caching import cached_property
from bayeslang.data import dates
from bayeslang.data.cells import Cell, Reading, is_missing, is_number, moment, numeral, text

if TYPE_CHECKING:
    from bayeslang.data.source import Source

EITHER_MARK = r"^\D*[1-9]\d?\d?[.,]\d\d\d[^\d.,]*$"
"""Such as 1,234, whose mark may also separate thousands."""
_CODE = r"^\s*(?:0\d|\+\d{7})"
"""Such as 007 or a telephone number, which would lose their spelling as numbers."""
_TOP_CELLS = 200
"""Enough to tell what most cells of a column are."""


class Style:
    def __init__(self, source: "Source", field: int) -> None:
        self.source, self.field = source, field

    def find(self, pattern: str, unless: str = "$^") -> list[str]:
        """Some of the cells that match: those in the sample if it has any, or else others."""
        source, field = self.source, self.field

        def matching(cells: Iterable[Cell]) -> list[str]:
            search, exclude = re.compile(pattern).search, re.compile(unless).search
            return [cell for cell in set(cells) if type(cell) is str and search(cell) and not exclude(cell)]

        if (found := matching(source.sample[field])) or not source.has_more_text(field):
            return found
        if source.has_few(field):
            return matching(source.distinct(field))
        from bayeslang.data.grouping import cells_matching

        return cells_matching(source, field, pattern, unless)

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
        return "," if source.delimiter == ";" else ".", False

    @cached_property
    def has_events(self) -> bool:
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
        engine = self.source.engine
        if engine and engine.types[self.field] is not str:
            kind: Reading = "event" if engine.types[self.field] is bool else "number"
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
        if all(isinstance(moment(word, self), datetime) for word in words):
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
