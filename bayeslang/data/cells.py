"""What one cell means. A cell has no type of its own: it is read as its place in a statement needs."""

import math
import re
from datetime import datetime
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias
from unicodedata import normalize

from bayeslang.data import dates
from bayeslang.numerics.arithmetic import Value, settle

if TYPE_CHECKING:
    from bayeslang.data.style import Style

Cell: TypeAlias = str | int | float | bool | None
Reading: TypeAlias = (
    Literal["number", "event", "label", "date", "days", "keys", "natural", "present"] | frozenset[Value]
)
"""A set reads cells as those keys. `Style.settled` says what "keys" and "natural" are for a column."""

MISSING = frozenset({"", "na", "nan", "null", "none", "n/a", "#n/a", "#null!", "#div/0!", "\\n", "."})
TRUTHS = {"true": True, "yes": True, "t": True, "y": True}
TRUTHS |= {"false": False, "no": False, "f": False, "n": False}
_INFINITIES = {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
_OTHER_MARK = {".": ",", ",": "."}
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(\d{{0,400}}|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(\2\d{{3}}){{0,9}})"
        rf"(\{mark}\d{{0,400}})?([eE][+-]?\d{{1,3}})?( ?%)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_CURRENCY = re.compile(r"(?:^|(?<=^[-+]))[$¢-¥₠-⃀] ?| ?[$¢-¥₠-⃀]$")


class Unreadable(NamedTuple):
    """Stands for a cell that is not what is needed."""

    reason: str
    hint: str | None = None


def text(cell: Cell) -> str:
    if isinstance(cell, str):
        word = cell.strip()
        word = re.sub(r"\r\n?", "\n", word) if "\r" in word else word
        return word if word.isascii() else normalize("NFC", word)
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).lower()


def is_missing(cell: Cell) -> bool:
    """Among numbers, events or dates, that is. Among labels only an empty cell is."""
    return text(cell).lower() in MISSING


def is_number(cell: Cell) -> bool:
    return any(numeral(text(cell), mark) is not None for mark in ".,")


def is_value(cell: Cell) -> bool:
    """Whether it is a number, a date or a truth, as the name of a column seldom is."""
    word = text(cell)
    return is_number(word) or (len(word) > 1 and word.lower() in TRUTHS) or bool(dates.parts_of(word))


def numeral(word: str, mark: str) -> Value:
    """The number that a word spells with this decimal mark, or None."""
    whole, _, part = word.partition(mark)
    if (
        len(word) < 40
        and word.isascii()
        and whole.removeprefix("-").isdigit()
        and (part.isdigit() or not part)
    ):
        return settle(Fraction(int(whole + part), 10 ** len(part))) if part else int(whole)
    word = _CURRENCY.sub("", normalize("NFKC", word).replace("−", "-"), count=1)
    if not (found := _NUMERALS[mark].fullmatch(word)):
        return _INFINITIES.get(word.lower())
    digits = word.rstrip("% ").replace(found[2] or " ", "").replace(mark, ".")
    number = settle(Fraction(digits) / 100 if found[6] else Fraction(digits))
    return None if isinstance(number, float) else number


def number(cell: Cell, style: "Style") -> Value:
    """The exact number, None if it is missing, or `Unreadable`. A float is the decimal that rounds to it."""
    word = text(cell)
    if word.lower() in MISSING:
        return None
    if word.lower() in TRUTHS and (isinstance(cell, bool) or style.has_events):
        return int(TRUTHS[word.lower()])
    has_mark = isinstance(cell, str) and ("." in word or "," in word)
    mark, is_shown = style.mark if has_mark else (".", True)
    value, other = numeral(word, mark), _OTHER_MARK[mark]
    if other in word and (rival := numeral(word, other)) is not None:
        if value is None and not is_shown:
            return rival
        if value is None:
            return Unreadable(
                f"has the decimal mark `{other}`, but other cells have `{mark}`", "use one mark"
            )
        if not is_shown:
            return Unreadable(
                f"is ambiguous: `{other}` may be a decimal mark or a thousands separator",
                "save the file with decimal points and no thousands separators",
            )
    if value is None:
        return Unreadable("is not a number", "correct the cell, or write NA to leave its row out")
    return value


def event(cell: Cell, style: "Style") -> Value:
    if (value := TRUTHS.get(text(cell).lower())) is None:
        value = number(cell, style)
    if value in (0, 1):
        return bool(value)
    return value and Unreadable("is not an event", "an event is 1 or 0, true or false, yes or no")


def moment(cell: Cell, style: "Style") -> datetime | Unreadable | None:
    if is_missing(cell):
        return None
    parts, hint = dates.parts_of(text(cell)), "write dates as 2026-03-07"
    if parts and "first" in parts and len(style.day_first) != 1:
        cause = "the column has both orders" if style.day_first else "no cell of the column shows it"
        return Unreadable(f"may have the day or the month first: {cause}", hint)
    found = parts and dates.moment(parts, "first" in parts and True in style.day_first)
    return found or Unreadable("is not a date", f"{hint}, or write NA to leave its row out")


def key(cell: Cell, style: "Style", keys: frozenset[Value]) -> Value:
    """The key that the cell spells, or its text if it spells none."""
    word = text(cell)
    if word in keys:
        return word
    if word.lower() in MISSING:
        return word if word and any(isinstance(k, str) and not dates.of_text(k) for k in keys) else None
    value = read(cell, "date" if dates.parts_of(word) else "number", style)
    return value if value in keys else word


def read(cell: Cell, reading: Reading, style: "Style") -> Value:
    """None where it is missing."""
    if isinstance(reading, frozenset):
        return key(cell, style, reading)
    if reading in ("label", "present"):
        return (text(cell) or None) if reading == "label" or not is_missing(cell) else None
    if reading in ("date", "days"):
        if not isinstance(time := moment(cell, style), datetime):
            return time
        return dates.iso(time) if reading == "date" else dates.in_days(time)
    return number(cell, style) if reading == "number" else event(cell, style)
