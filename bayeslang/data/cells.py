"""What a cell spells, apart from its column."""

import math
import re
from fractions import Fraction
from typing import TypeAlias
from unicodedata import normalize

from bayeslang.data import dates
from bayeslang.numerics.arithmetic import Number, settle

Cell: TypeAlias = str | int | float | bool | None

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff\x1a"
"""With what shows as nothing: a space of no width, a byte order mark, and the end of a DOS file."""
MISSING = frozenset({"", "na", "nan", "null", "none", "n/a", "#n/a", "#null!", "#div/0!", "\\n", "."})
PLAIN_MISSING = sorted({"NaN", *(each for word in MISSING for each in (word, word.upper(), word.title()))})
TRUTHS = {"true": True, "yes": True, "t": True, "y": True}
TRUTHS |= {"false": False, "no": False, "f": False, "n": False}
_INFINITIES = {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
OTHER_MARK = {".": ",", ",": "."}
PLAIN_NUMERALS = {
    mark: re.compile(rf"^-?[0-9]{{1,99}}(?:[{mark}][0-9]{{1,99}})?(?:[eE][-+]?[0-9][0-9]?)?$")
    for mark in ".,"
}
"""By decimal mark. An engine reads what is plain, and hands any other cell back."""
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(\d{{0,400}}|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(\2\d{{3}}){{0,9}})"
        rf"(\{mark}\d{{0,400}})?([eE][+-]?\d{{1,3}})?( ?%)?",
        re.ASCII,
    )
    for mark, other in OTHER_MARK.items()
}
_CURRENCY = re.compile(r"(?:^|(?<=^[-+]))[$¢-¥₠-⃀Ł] ?| ?[$¢-¥₠-⃀]$")
"""The Ł of Windows-1250 is the £ of Windows-1252, and a file of prices may not show which it is in."""


def text(cell: Cell) -> str:
    if isinstance(cell, str):
        word = cell.strip(SPACES)
        word = re.sub(r"\r\n?", "\n", word) if "\r" in word else word
        return word if word.isascii() else normalize("NFC", word)
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).lower()


def spellings(label: str) -> list[str]:
    """The cells whose `text` is this label, but for the spaces around them."""
    return sorted({label, normalize("NFD", label), label.replace("\n", "\r\n")})


def is_missing(cell: Cell) -> bool:
    """Among numbers, events or dates, that is. Among labels only an empty cell is."""
    return text(cell).lower() in MISSING


def is_number(cell: Cell) -> bool:
    return any(numeral(text(cell), mark) is not None for mark in ".,")


def is_value(cell: Cell) -> bool:
    """Whether it is a number, a date or a truth, as the name of a column seldom is."""
    word = text(cell)
    return is_number(word) or (len(word) > 1 and word.lower() in TRUTHS) or bool(dates.parts_of(word))


def numeral(word: str, mark: str) -> Number | None:
    """The number that a word spells with this decimal mark, or None."""
    if PLAIN_NUMERALS[mark].fullmatch(word):
        digits, _, exponent = word.lower().partition("e")
        whole, _, part = digits.partition(mark)
        top, places = int(whole + part), len(part) - int(exponent or 0)
        return settle(Fraction(top, 10**places)) if places > 0 else top * int(10**-places)
    word = _CURRENCY.sub("", normalize("NFKC", word).replace("−", "-"), count=1)
    if not (found := _NUMERALS[mark].fullmatch(word)):
        return _INFINITIES.get(word.lower())
    digits = word.rstrip("% ").replace(found[2] or " ", "").replace(mark, ".")
    number = settle(Fraction(digits) / 100 if found[6] else Fraction(digits))
    return None if isinstance(number, float) else number
