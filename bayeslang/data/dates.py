"""Dates and times. As a value a date is its ISO text, and in arithmetic it is the days since 1970."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from fractions import Fraction

from bayeslang.model.expression import Operator
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Exact, Number, Value

DAY_FIRST = r"^\s*(?:1[3-9]|2\d|3[01])[-/.] ?\d\d?[-/.] ?\d\d"
MONTH_FIRST = r"^\s*\d\d?[-/.] ?(?:1[3-9]|2\d|3[01])[-/.] ?\d\d"
TIME_OF_DAY = r"[T ]\d?[1-9]0?:|:\d?[1-9]|:\d\d\.\d*[1-9]"
"""Any but midnight."""
PLAIN = (
    r"^(?:19|20)[0-9][0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    r"|(?:0[13578]|1[02])-31)(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
    r"(?:\.[0-9]{1,6}0*)?(?:Z|\+00:?0?0?)?)?$"
)
"""ISO spellings of days that exist in any year, in UTC, with each part at a fixed place."""
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME = (
    r"(?:[T, ]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_SPELLINGS = [
    f"(?ai){day}{_TIME}"
    for day in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<first>\d\d?)([-/.] ?)(?P<next>\d\d?)\2(?P<year>\d{4}|(?<=/)\d\d)",
        r"(?P<day>\d\d?)[-. ]+(?P<month>[a-z]{3,9})[-., ]+(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})[. ]+(?P<day>\d\d?)[, ]+(?P<year>\d{4})",
    )
]
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_DAY = timedelta(days=1) // _MICROSECOND


def parts_of(word: str) -> dict[str, str] | None:
    """None unless the word is spelled as a date."""
    for spelling in _SPELLINGS if len(word) > 5 and (word[-1].isdigit() or ":" in word) else ():
        if found := re.fullmatch(spelling, word):
            return found.groupdict("")
    return None


def moment(parts: dict[str, str], day_first: bool) -> datetime | None:
    """None if there is no such day or time. A time with a zone is given in UTC."""
    pair = parts.get("first"), parts.get("next")
    day, month = (parts["day"], parts["month"]) if "day" in parts else pair if day_first else pair[::-1]
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year > 68 else 2000  # As POSIX has it.
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    named = (i for i, name in enumerate(_MONTHS, 1) if name.startswith(str(month).lower()))
    minute, second, hours, minutes = (
        int(parts[key] or 0) for key in ("minute", "second", "hours", "minutes")
    )
    with suppress(ValueError, OverflowError):
        numbers = year, next(named, 0) or int(str(month)), int(str(day)), hour, minute, second
        local = datetime(*numbers, int(parts["part"][:6].ljust(6, "0")))
        return local - int(parts["sign"] + "1") * timedelta(hours=hours, minutes=minutes)
    return None


def of_text(word: str) -> datetime | None:
    """The moment that a text names without the help of a column."""
    parts, day_first = parts_of(word), bool(re.match(DAY_FIRST, word))
    if parts is None or ("first" in parts and not day_first and not re.match(MONTH_FIRST, word)):
        return None
    return moment(parts, day_first)


def iso(time: datetime) -> str:
    """Midnight is its day."""
    return time.isoformat(" ").removesuffix(" 00:00:00")


def in_days(time: datetime) -> Exact:
    return arithmetic.settle(Fraction((time - _EPOCH) // _MICROSECOND, _DAY))  # type: ignore[return-value]


def _days(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return in_days(time) if (time := of_text(value)) else math.nan


def _date(count: Number) -> Value:
    with suppress(ValueError, OverflowError):
        return iso(_EPOCH + round(Fraction(count) * _DAY) * _MICROSECOND)
    return math.nan


days = Operator("days", lambda x: arithmetic.elementwise(_days, x))
"""The days since 1970 of a date. A column is read as that number already."""
date = Operator("date", lambda x: arithmetic.elementwise(_date, x))
