"""Terms as Narwhals expressions, which every engine runs.

An engine only speeds things up. It reads plainly written cells, in floats, with a bound on their rounding.
A row with any other cell, or with a comparison that lies within that bound, is read and decided here.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any
from unicodedata import normalize

import narwhals as nw
import numpy as np

from bayeslang.data import dates
from bayeslang.data.cells import MISSING, TRUTHS, Reading, text
from bayeslang.data.checks import defined, finite
from bayeslang.data.engine import Frame, name, sure
from bayeslang.data.readings import Use, arguments
from bayeslang.data.source import Source
from bayeslang.data.style import EITHER_MARK
from bayeslang.data.table import Column
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Operator, Term, applies
from bayeslang.model.vectors import Position, take
from bayeslang.numerics.arithmetic import EPSILON, HALF, Value, to_float

_MOST_CASES = 100
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""Those that `cells.text` strips."""
_LARGEST = 2.0**53
"""Past this a float loses the last digit of a whole number."""
_FAITHFUL_DIGITS = 15
"""Decimals that are no longer than this all have different floats."""
_PLAIN_DATE = (
    r"^(?:19|20)[0-9][0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    r"|(?:0[13578]|1[02])-31)(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
    r"(?:\.[0-9]{1,6}0*)?(?:Z|\+00:?0?0?)?)?$"
)


class Untranslatable(Exception):
    pass


def _fold(pair: Callable[[Any, Any], nw.Expr]) -> Callable[..., nw.Expr]:
    return lambda *operands: reduce(pair, operands)


def _floor(x: nw.Expr) -> nw.Expr:
    return x.floor().cast(nw.Float64)


_CONTINUOUS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.add: _fold(operator.add),
    ops.multiply: _fold(operator.mul),
    ops.divide: lambda a, b: a / nw.when(b != 0).then(b),
    ops.power: operator.pow,
    ops.maximum: _fold(lambda a, b: nw.when(a < b).then(b).otherwise(a)),
    ops.minimum: _fold(lambda a, b: nw.when(b < a).then(b).otherwise(a)),
    fn.exp: nw.Expr.exp,
    fn.log: lambda x: nw.when(x > 0).then(x).log(),  # DuckDB raises outside the domain.
    fn.absolute: nw.Expr.abs,
}
_REWRITES: dict[Operator, Callable[..., Term]] = {
    fn.logit: lambda p: ops.subtract(fn.log(p), fn.log(ops.subtract(1, p))),
    fn.logistic: lambda x: ops.divide(1, ops.add(1, fn.exp(ops.negate(x)))),
    fn.ceil: lambda x: ops.negate(fn.floor(ops.negate(x))),
    fn.nearest_integer: lambda x: ops.multiply(
        ops.where(ops.less(x, 0), -1, 1), fn.floor(ops.add(fn.absolute(x), HALF))
    ),
    fn.modulo: lambda a, b: ops.subtract(a, ops.multiply(b, fn.floor(ops.divide(a, b)))),
}
_COMPARISONS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.less: operator.lt,
    ops.at_most: operator.le,
    ops.equal: operator.eq,
    ops.unequal: operator.ne,
}
_ON_EVENTS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.both: _fold(operator.and_),
    ops.either: _fold(operator.or_),
    ops.negation: operator.invert,
}
_EVENTS = (*_COMPARISONS, *_ON_EVENTS, finite, defined)


def any_of(events: Iterable[nw.Expr]) -> nw.Expr:
    return reduce(operator.or_, list(events) or [nw.lit(False)])


class Translation:
    """Its expressions use the columns that `staged` adds, so that each part of a term is computed once."""

    def __init__(self, source: Source) -> None:
        assert source.engine
        self.source, self.types = source, source.engine.types
        self.undecided: list[nw.Expr] = []
        """The events that floats may have got a comparison or a floor wrong."""
        self._stages: dict[int, dict[str, nw.Expr]] = defaultdict(dict)
        self._columns: dict[tuple[Any, ...], tuple[str, int]] = {}
        self._reached = 0

    def staged(self, frame: Frame) -> Frame:
        for stage in sorted(self._stages):
            frame = frame.with_columns(**self._stages[stage])
        return frame

    def _column(self, make: Callable[..., nw.Expr], *operands: Any) -> nw.Expr:
        """`make(*operands)` as a column, in the stage after the last that it uses."""
        outer, key = self._reached, (make.__name__, *operands)
        if key not in self._columns:
            self._reached = 0
            expression = make(*operands)
            self._columns[key] = f"v{len(self._columns)}", self._reached + 1
            self._stages[self._reached + 1][self._columns[key][0]] = expression
        column, stage = self._columns[key]
        self._reached = max(outer, stage)
        return nw.col(column)

    def number(self, use: Use) -> nw.Expr:
        """Null, NaN or infinite where it is undefined."""
        if isinstance(use.term, Column):
            return self._column(self._cell, use.term.field, self._reading(use))
        return self._column(self._number, use) if isinstance(use.term, Expr) else _literal(use.term)

    def error(self, use: Use) -> nw.Expr:
        """A bound on how far `number` is from the exact value; 0 for a whole number that is surely right."""
        if isinstance(use.term, Expr):
            return self._column(self._error, use)
        value = to_float(use.term)
        return _literal(0 if value % 1 == 0 and value == use.term else 2 * EPSILON * abs(value))

    def event(self, use: Use) -> nw.Expr:
        """Never null."""
        if not isinstance(use.term, Expr):
            return nw.lit(bool(use.term))
        if isinstance(use.term, Column) or use.term.operator not in _EVENTS:  # type: ignore[attr-defined]
            return self._compared(ops.unequal, use, Use(0))
        parts, function = arguments(use), use.term.operator  # type: ignore[attr-defined]
        if function in _ON_EVENTS:
            return _ON_EVENTS[function](*map(self.event, parts))
        if function is defined:  # A row with an infinite cell is not read by the engine.
            return nw.lit(True)
        if function is finite:
            rounding = _literal(0) if isinstance(parts[0].term, Column) else self.error(parts[0])
            return sure(self.number(parts[0]).abs() + rounding < 1e300)
        if parts[0].reading == "label" and function in (ops.equal, ops.unequal):
            column, label = sorted((part.term for part in parts), key=lambda term: isinstance(term, str))
            return self._spells(column, label) if function is ops.equal else ~self._spells(column, label)
        return self._compared(function, *parts)

    def _compared(self, comparison: Operator, left: Use, right: Use) -> nw.Expr:
        """Rounding keeps the order of cells and constants, so between those only a tie can be wrong."""
        a, b = self.number(left), self.number(right)
        if all(isinstance(side.term, Column) or not isinstance(side.term, Expr) for side in (left, right)):
            self.undecided += [sure((a == b) & long) for long in (*self.is_long(left), *self.is_long(right))]
        else:
            margin = self.error(left) + self.error(right)
            self.undecided.append(sure(((a - b).abs() <= margin) & (margin > 0)))
        return sure(_COMPARISONS[comparison](a, b))

    def is_long(self, use: Use) -> list[nw.Expr]:
        """The event, if it can hold, that a cell or constant is not the shortest decimal with its float."""
        if not isinstance(use.term, Column):
            is_short = isinstance(use.term, float) or Fraction(repr(to_float(use.term))) == use.term
            return [] if is_short else [nw.lit(True)]
        if self.types[use.term.field] is not str or use.reading == "days":
            return []
        return [sure(nw.col(name(use.term.field)).str.len_chars() > _FAITHFUL_DIGITS)]

    def _number(self, use: Use) -> nw.Expr:
        function, parts = use.term.operator, arguments(use)
        if function in _EVENTS:
            return self.event(use).cast(nw.Int32).cast(nw.Float64)
        if function is fn.floor:
            x, margin = self.number(parts[0]), self.error(parts[0])
            self.undecided.append(sure(_floor(x - margin) != _floor(x + margin)))
            return _floor(x)
        if function in (ops.divide, ops.power):  # At a divisor that may be 0, the row may be undefined.
            pole = parts[function is ops.divide]
            margin = self.error(pole)
            self.undecided.append(sure((self.number(pole).abs() <= margin) & (margin > 0)))
        if function in _CONTINUOUS:
            return _applied(use, [self.number(part) for part in parts])
        if isinstance(function, Position) and len(parts) == 1:
            cases = ((self._is_key(parts[0], key), _literal(i)) for key, i in function.positions.items())
            return _first(cases, _literal(function.default))
        return self._passed_on(use, self.number)

    def _error(self, use: Use) -> nw.Expr:
        """Its own rounding, and how far it moves as each operand does."""
        value = self.number(use)
        if isinstance(use.term, Column):
            inherited = any_of(self.is_long(use))
            moves = _literal(0)
        elif (function := use.term.operator) in (*_EVENTS, fn.floor) or isinstance(function, Position):
            return value * 0
        elif function not in _CONTINUOUS:
            return self._passed_on(use, self.error)
        else:
            operands, shifts = [*map(self.number, arguments(use))], []
            for i, part in enumerate(arguments(use)):
                if isinstance(part.term, Expr) or not (i == 0 and _has_ratio(use)):
                    ends = (operands[i] + sign * self.error(part) for sign in (1, -1))
                    shifts += [
                        (_applied(use, [*operands[:i], x, *operands[i + 1 :]]) - value).abs() for x in ends
                    ]
            moves = reduce(operator.add, shifts)
            inherited = any_of(self.error(part) > 0 for part in arguments(use) if isinstance(part.term, Expr))
        is_exact = (_floor(value) == value) & (value.abs() < _LARGEST) & ~inherited
        return moves + nw.when(sure(is_exact)).then(0.0).otherwise(2 * EPSILON * value.abs())

    def _passed_on(self, use: Use, get: Callable[[Use], nw.Expr]) -> nw.Expr:
        """The number or the error of a term that stands for another, or for one of several."""
        function, parts = use.term.operator, arguments(use)
        if function is dates.days:
            return get(parts[0])
        if function in _REWRITES:
            return get(Use(_REWRITES[function](*use.term.arguments)))
        if function is take and isinstance(parts[0].term, np.ndarray):
            index, branches = parts[1], [Use(value) for value in parts[0].term.tolist()]
        elif function is ops.select:
            index, *branches = parts
        else:
            raise Untranslatable
        cases = ((self._compared(ops.equal, index, Use(i)), get(x)) for i, x in enumerate(branches[:-1]))
        return _first(cases, get(branches[-1]))

    def missing(self, use: Use) -> nw.Expr:
        field, column = use.term.field, nw.col(name(use.term.field))
        if self.types[field] is not str:
            return (
                column.is_null() | sure(column.is_nan()) if self.types[field] is float else column.is_null()
            )
        if self._reading(use) == "label":
            return ~sure(column.str.strip_chars(_SPACES) != "")
        spellings = {spelling for word in MISSING for spelling in (word, word.upper(), word.title())}
        return sure(column.is_in(sorted({*spellings, "NaN"}))) | column.is_null()

    def irregular(self, use: Use) -> nw.Expr:
        """Whether a cell that is not missing cannot be read by the engine."""
        reading = self._reading(use)
        if reading == "label":
            return nw.lit(False)
        if reading == "present":
            column = nw.col(name(use.term.field))
            plain = (
                sure(column.str.contains("^[^#]*[1-9]"))
                if self.types[use.term.field] is str
                else nw.lit(True)
            )
            return ~plain & ~self.missing(use)
        value = self.number(Use(use.term, reading))
        plain = (value == 0) | (value == 1) if reading == "event" else value.abs() < _LARGEST
        return ~sure(plain) & ~self.missing(use)

    def _reading(self, use: Use) -> Reading:
        if not isinstance(use.reading, frozenset):
            field: int = use.term.field
            return self.source.styles[field].settled(use.reading)
        labels = [key for key in use.reading if isinstance(key, str)]
        if labels and (len(labels) < len(use.reading) or any(map(dates.of_text, labels))):
            raise Untranslatable  # Numbers and dates have many spellings.
        return "label" if labels else "number"

    def _cell(self, field: int, reading: Reading) -> nw.Expr:
        column, kind = nw.col(name(field)), self.types[field]
        if reading == "days" and kind is str:
            return self._days(field)
        if reading not in ("number", "event"):
            raise Untranslatable
        if kind is bool:
            column = nw.when(sure(column)).then(1.0).otherwise(nw.when(~column.is_null()).then(0.0))
        return (self._parsed(field, reading) if kind is str else column).cast(nw.Float64)

    def _parsed(self, field: int, reading: Reading) -> nw.Expr:
        """Spaces, words and the decimal mark cost time, so they are sought only if the sample has them."""
        style, word = self.source.styles[field], nw.col(name(field))
        sample = {str(cell) for cell in self.source.sample[field]} or {" .", "yes"}
        if any(cell != cell.strip() for cell in sample):
            word = word.str.strip_chars(_SPACES)
        has_marks = any("." in cell or "," in cell for cell in sample)
        mark = style.mark[0] if has_marks else "," if self.source.delimiter == ";" else "."
        plain = sure(word.str.contains(rf"^-?[0-9]{{1,99}}(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9][0-9]?)?$"))
        if not has_marks:
            plain &= ~sure(word.str.contains(EITHER_MARK))
        digits = word if mark == "." else word.str.replace_all(",", ".", literal=True)
        number = nw.when(plain).then(digits).cast(nw.Float64)
        if not any(text(cell).lower() in TRUTHS for cell in sample) or not (
            reading == "event" or style.has_events
        ):
            return number
        words = [[word for word in TRUTHS if TRUTHS[word] is truth] for truth in (False, True)]
        return _first(((word.str.to_lowercase().is_in(words[i]), _literal(i)) for i in (0, 1)), number)

    def _days(self, field: int) -> nw.Expr:
        """Years start in March here, so that a leap day is the last of its year."""
        if not self.source.styles[field].is_iso:
            raise Untranslatable
        year, month, day, hour, minute, second = (
            self._column(self._digits, field, start, 2 if start else 4) for start in (0, 5, 8, 11, 14, 17)
        )
        year = year - nw.when(month < 3).then(1.0).otherwise(0.0)
        month = month + nw.when(month < 3).then(9.0).otherwise(-3.0)
        leap_days = _floor(year / 4) - _floor(year / 100) + _floor(year / 400)
        whole = 365 * year + leap_days + _floor((153 * month + 2) / 5) + day - 719_469
        second += self._column(self._digits, field, 19, 7)
        return whole + (3600 * hour + 60 * minute + second) / 86_400

    def _digits(self, field: int, start: int, length: int) -> nw.Expr:
        """0 for a part that a date leaves out."""
        word = self._column(self._plain_date, field).str.slice(start, length)
        word = word.str.replace_all(r"[Z+].*", "") if start == 19 else word
        return nw.when(sure(word == "")).then(nw.lit("0")).otherwise(word).cast(nw.Float64)

    def _plain_date(self, field: int) -> nw.Expr:
        column = nw.col(name(field))
        return nw.when(sure(column.str.contains(_PLAIN_DATE))).then(column)

    def _spells(self, column: Value, label: Value) -> nw.Expr:
        if not (isinstance(column, Column) and isinstance(label, str) and self.types[column.field] is str):
            raise Untranslatable
        spellings = sorted({label, normalize("NFD", label), label.replace("\n", "\r\n")})
        return sure(nw.col(name(column.field)).str.strip_chars(_SPACES).is_in(spellings))

    def _is_key(self, use: Use, key: Value) -> nw.Expr:
        if isinstance(use.term, Column) and self._reading(use) == "label":
            return self._spells(use.term, key)
        return self._compared(ops.equal, use, Use(key))


def _has_ratio(use: Use) -> bool:
    return applies(use.term, ops.multiply) and isinstance(use.term.arguments[0], Fraction)


def _applied(use: Use, operands: list[nw.Expr]) -> nw.Expr:
    if not _has_ratio(use):
        return _CONTINUOUS[use.term.operator](*operands)
    top, bottom = map(_literal, use.term.arguments[0].as_integer_ratio())
    return _CONTINUOUS[ops.multiply](top, *operands[1:]) / bottom  # So that 49 / 49 is 1.


def _literal(value: Value) -> nw.Expr:
    if not isinstance(value, int | float | Fraction):
        raise Untranslatable
    return nw.lit(to_float(value), nw.Float64)


def _first(cases: Iterable[tuple[nw.Expr, nw.Expr]], otherwise: nw.Expr) -> nw.Expr:
    """The value of the case that holds."""
    for count, (event, value) in enumerate(cases):
        if count == _MOST_CASES:
            raise Untranslatable
        otherwise = nw.when(event).then(value).otherwise(otherwise)
    return otherwise
