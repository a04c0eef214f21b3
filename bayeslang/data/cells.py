"""What one cell means. A cell has no type of its own: it is read as its place in a statement needs."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias
from unicodedata import normalize

from bayeslang.numerics.arithmetic import Value, settle

Cell: TypeAlias = str | int | float | bool | None
Reading: TypeAlias = Literal["number", "event", "label", "keys", "natural"] | frozenset[Value]
"""A set reads cells as those keys. "keys" and "natural" are `settled` by the whole column."""

MISSING = ("", "na", "nan", "null")
TRUTHS = {"true": True, "yes": True, "t": True, "y": True}
TRUTHS |= {"false": False, "no": False, "f": False, "n": False}
_OTHER_MARK = {".": ",", ",": "."}
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(\d{{0,400}}|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(\2\d{{3}}){{0,9}})"
        rf"(\{mark}\d{{0,400}})?([eE][+-]?\d{{1,3}})?( ?%)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_CODE = re.compile(r"0\d|\+\d{7}")
"""Such as 007 or a telephone number, which would lose their spelling as numbers."""


class Style(NamedTuple):
    """How a column writes its numbers."""

    mark: str = "."
    """The decimal mark."""
    sure: bool = False
    """Whether cells show that mark; otherwise it is only the custom of such files."""
    truths: bool = False
    """Whether the column holds events, which count as 1 and 0."""


class Unreadable(NamedTuple):
    """Stands for a cell that is not what is needed."""

    reason: str
    hint: str | None = None


def text(cell: Cell) -> str:
    if isinstance(cell, str):
        word = cell.strip().replace("\r\n", "\n")
        return word if word.isascii() else normalize("NFC", word)
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).lower()


def is_missing(cell: Cell) -> bool:
    """Among numbers or events, that is. Among labels only an empty cell is."""
    return text(cell).lower() in MISSING


def is_number(cell: Cell) -> bool:
    return any(_numeral(text(cell), mark) is not None for mark in ".,")


def marks_shown(cells: Iterable[Cell]) -> list[str]:
    """The decimal mark of each cell that can be read with only one."""
    shown = []
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            fits = [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(_plain(cell.strip()))]
            shown += fits if len(fits) == 1 else []
        elif isinstance(cell, float) and not cell.is_integer():
            shown.append(".")
    return shown


def _plain(word: str) -> str:
    return word if word.isascii() else normalize("NFKC", word).replace("−", "-")


def _numeral(word: str, mark: str) -> int | Fraction | None:
    if word.isascii() and word.isdigit() and len(word) < 19:
        return int(word)
    word = _plain(word)
    if not (found := _NUMERALS[mark].fullmatch(word)):
        return None
    digits = word.rstrip("% ").replace(found[2] or " ", "").replace(mark, ".")
    number = settle(Fraction(digits) / 100 if found[6] else Fraction(digits))
    return None if isinstance(number, float) else number


def number(cell: Cell, style: Style) -> Value:
    """The exact number, None if it is missing, or `Unreadable`. A float is the decimal that rounds to it."""
    word = text(cell)
    if word.lower() in MISSING:
        return None
    if isinstance(cell, bool) or (style.truths and word.lower() in TRUTHS):
        return int(TRUTHS[word.lower()])
    typed = not isinstance(cell, str)
    mark, other = (".", ",") if typed else (style.mark, _OTHER_MARK[style.mark])
    value = _numeral(word, mark)
    if other in word and (rival := _numeral(word, other)) is not None:
        if value is None and not style.sure:
            return rival
        if value is None:
            return Unreadable(
                f"has the decimal mark `{other}`, but other cells have `{mark}`", "use one mark"
            )
        if not style.sure:
            return Unreadable(
                f"is ambiguous: `{other}` may be a decimal mark or a thousands separator",
                "save the file with decimal points and no thousands separators",
            )
    if value is None:
        return Unreadable("is not a number", "correct the cell, or write NA to leave its row out")
    return value


def event(cell: Cell, style: Style) -> Value:
    value = number(cell, style._replace(truths=True))
    if value in (0, 1):
        return bool(value)
    return value and Unreadable("is not an event", "an event is 1 or 0, true or false, yes or no")


def key(cell: Cell, style: Style, keys: frozenset[Value]) -> Value:
    """The key that the cell spells, or its text if it spells none."""
    word = text(cell)
    if word in keys:
        return word
    value = number(cell, style)
    if value is None:
        return word if word and any(isinstance(key, str) for key in keys) else None
    return value if value in keys else word


def read(cell: Cell, reading: Reading, style: Style) -> Value:
    if isinstance(reading, frozenset):
        return key(cell, style, reading)
    if reading == "label":
        return text(cell) or None
    return number(cell, style) if reading == "number" else event(cell, style)


def settled(reading: Reading, cells: Iterable[Cell]) -> Reading:
    """What "keys" or "natural" comes to for a column with these cells.

    Keys are numbers if all are, and no two become one. In a list, a few words among numbers are mistakes.
    """
    if reading not in ("keys", "natural"):
        return reading
    words = {text(cell) for cell in cells if not is_missing(cell)}
    if words and {word.lower() for word in words} <= {"true", "false"}:
        return "event"
    numerals = set(filter(is_number, words))
    if not numerals or any(map(_CODE.match, numerals)):
        return "label"
    if reading == "natural":
        return "number" if 3 * len(numerals) > 2 * len(words) else "label"
    spellings = {re.sub(r"[.,]0+$", "", word) for word in numerals}
    values = {(_numeral(word, ".") or _numeral(word, ",")) for word in spellings}  # Versions 1.1 and 1.10.
    return "number" if numerals == words and len(values) == len(spellings) else "label"
