"""How an engine reads the spellings that `cells.py` and `dates.py` call plain.

Any other cell is null here, and is left to `ColumnStyle`.
"""

from collections import defaultdict

import narwhals as nw

from bayeslang.data import dates
from bayeslang.data.cells import PLAIN_MISSING, PLAIN_NUMERALS, SPACES, TRUTHS, spellings, text
from bayeslang.data.engine import name, sure
from bayeslang.data.running import EngineFrame
from bayeslang.data.style import EITHER_MARK, Reading
from bayeslang.data.table import Column
from bayeslang.numerics.limits import check_time

STAGE = 3
"""The cells have been read by this stage."""


class Untranslatable(Exception):
    """An engine cannot compute this."""


class Stages:
    """Columns to add to a frame, so that each is computed once. One may use those of earlier stages."""

    def __init__(self) -> None:
        self._columns: dict[int, dict[str, nw.Expr]] = defaultdict(dict)

    def add(self, stage: int, expression: nw.Expr) -> nw.Expr:
        self._columns[stage][key := f"v{stage}_{len(self._columns[stage])}"] = expression
        return nw.col(key)

    def add_last(self, expression: nw.Expr) -> nw.Expr:
        """A column that may use all those so far."""
        return self.add(max(self._columns, default=0) + 1, expression)

    def __call__(self, frame: EngineFrame) -> EngineFrame:
        for stage in sorted(self._columns):
            check_time()  # An eager library computes here.
            frame = frame.with_columns(**self._columns[stage])
        return frame


def indicator(event: nw.Expr) -> nw.Expr:
    return nw.when(event).then(1.0).otherwise(0.0).cast(nw.Float64)


def floor(x: nw.Expr) -> nw.Expr:
    return x.floor().cast(nw.Float64)


def is_text(column: Column) -> bool:
    return column.table.source.types[column.field] is str


def reading_of(column: Column) -> Reading:
    if not isinstance(column.reading, frozenset):
        return column.style.settled(column.reading)
    labels = [key for key in column.reading if isinstance(key, str)]
    if labels and (len(labels) < len(column.reading) or any(map(dates.of_text, labels))):
        raise Untranslatable  # Numbers and dates have many spellings.
    return "label" if labels else "number"


def missing(column: Column) -> nw.Expr:
    cells, kind = nw.col(name(column.field)), column.table.source.types[column.field]
    if kind is not str:
        return cells.is_null() | sure(cells.is_nan()) if kind is float else cells.is_null()
    is_label = reading_of(column) == "label"
    return (
        sure(cells.str.strip_chars(SPACES) == "" if is_label else cells.is_in(PLAIN_MISSING))
        | cells.is_null()
    )


def spells(column: object, label: str) -> nw.Expr:
    if not (isinstance(column, Column) and is_text(column) and reading_of(column) == "label"):
        raise Untranslatable
    return indicator(nw.col(name(column.field)).str.strip_chars(SPACES).is_in(spellings(label)))


def number(column: Column, stages: Stages) -> nw.Expr:
    """0 for a cell that only has to be there."""
    cells, reading = nw.col(name(column.field)), reading_of(column)
    if reading == "present":
        return nw.when(cells.str.contains("^[^#]*[1-9]") if is_text(column) else ~missing(column)).then(0.0)
    if reading == "days" and is_text(column) and column.style.is_iso:
        return stages.add(STAGE - 1, _days(cells, stages))
    if reading not in ("number", "event"):
        raise Untranslatable
    if column.table.source.types[column.field] is bool:
        return indicator(cells)
    if column.table.source.types[column.field] is int:  # PyArrow refuses to round one.
        cells = nw.when(cells.is_between(-(2**53), 2**53)).then(cells)
    return stages.add(0, _parsed(column, reading) if is_text(column) else cells.cast(nw.Float64))


def _parsed(column: Column, reading: Reading) -> nw.Expr:
    """Spaces, words and the decimal mark cost time, so they are sought only if the sample has them."""
    source, style, word = column.table.source, column.style, nw.col(name(column.field))
    sample = {str(cell) for cell in source.sample[column.field]} or {" .", "yes"}
    if any(cell != cell.strip(SPACES) for cell in sample):
        word = word.str.strip_chars(SPACES)
    has_marks = any("." in cell or "," in cell for cell in sample)
    mark = style.mark[0] if has_marks else style.usual_mark
    plain = sure(word.str.contains(PLAIN_NUMERALS[mark].pattern))
    if not has_marks:
        plain &= ~sure(word.str.contains(EITHER_MARK))
    digits = word if mark == "." else word.str.replace_all(",", ".", literal=True)
    value: nw.Expr = nw.when(plain).then(digits).cast(nw.Float64)
    if any(text(cell).lower() in TRUTHS for cell in sample) and style.takes_truths(reading):
        for truth in (False, True):
            words = [each for each in TRUTHS if TRUTHS[each] is truth]
            value = nw.when(word.str.to_lowercase().is_in(words)).then(float(truth)).otherwise(value)
    return value.cast(nw.Float64)


def _days(cells: nw.Expr, stages: Stages) -> nw.Expr:
    """Years start in March here, so that a leap day is the last of its year."""
    date = stages.add(0, nw.when(sure(cells.str.contains(dates.PLAIN))).then(cells)).str
    words = [date.slice(start, 2 if start else 4) for start in (0, 5, 8, 11, 14, 17)]
    words.append(date.slice(19, 7).str.replace_all(r"[Z+].*", ""))
    year, month, day, hour, minute, second, part = (
        stages.add(1, nw.when(sure(word == "")).then(nw.lit("0")).otherwise(word).cast(nw.Float64))
        for word in words
    )
    year, month = year - indicator(month < 3), month - 3 + 12 * indicator(month < 3)
    leap_days = floor(year / 4) - floor(year / 100) + floor(year / 400)
    whole = 365 * year + leap_days + floor((153 * month + 2) / 5) + day - 719_469
    return whole + (3600 * hour + 60 * minute + second + part) / 86_400
