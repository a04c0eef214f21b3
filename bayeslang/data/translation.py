"""Terms as Narwhals expressions, which every engine runs.

An engine reads only plainly written cells, in floating point. It marks any other row as irregular, and such
rows are read here instead, so that what a cell means is decided in one place.
"""

import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any
from unicodedata import normalize

import narwhals as nw
import numpy as np

from bayeslang.data.cells import TRUTHS, Reading, settled
from bayeslang.data.checks import finite
from bayeslang.data.engine import name
from bayeslang.data.readings import Use, arguments
from bayeslang.data.source import Source
from bayeslang.data.table import Column
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Operator
from bayeslang.model.vectors import Position, take
from bayeslang.numerics.arithmetic import Value, to_float

_MOST_CASES = 100
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""Those that `cells.text` strips."""
_LARGEST = 2.0**53
"""Past this a float loses the last digit of a whole number."""


class Untranslatable(Exception):
    pass


def _fold(pair: Callable[[Any, Any], nw.Expr]) -> Callable[..., nw.Expr]:
    return lambda *operands: reduce(pair, operands)


def _log(x: nw.Expr) -> nw.Expr:
    return nw.when(x > 0).then(x).log()  # DuckDB raises outside the domain.


def _divide(a: nw.Expr, b: nw.Expr) -> nw.Expr:
    return a / nw.when(b != 0).then(b)


def _floor(x: nw.Expr) -> nw.Expr:
    return x.floor().cast(nw.Float64)


_ON_NUMBERS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.add: _fold(operator.add),
    ops.multiply: _fold(operator.mul),
    ops.divide: _divide,
    ops.power: operator.pow,
    ops.maximum: _fold(lambda a, b: nw.when(a < b).then(b).otherwise(a)),
    ops.minimum: _fold(lambda a, b: nw.when(b < a).then(b).otherwise(a)),
    fn.exp: nw.Expr.exp,
    fn.log: _log,
    fn.logit: lambda p: _log(p) - _log(1 - p),
    fn.logistic: lambda x: 1 / (1 + (0 - x).exp()),
    fn.absolute: nw.Expr.abs,
    fn.floor: _floor,
    fn.ceil: lambda x: 0 - _floor(0 - x),
    fn.nearest_integer: lambda x: nw.when(x < 0).then(0 - _floor(0.5 - x)).otherwise(_floor(x + 0.5)),
    fn.modulo: lambda a, b: a - b * _floor(_divide(a, b)),
}
_TESTS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.less: operator.lt,
    ops.at_most: operator.le,
    ops.equal: operator.eq,
    ops.unequal: operator.ne,
    finite: lambda x: x.abs() < 1e300,
}
_ON_EVENTS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.both: _fold(operator.and_),
    ops.either: _fold(operator.or_),
    ops.negation: operator.invert,
}


def sure(event: nw.Expr) -> nw.Expr:
    """False where it is null."""
    return nw.when(event).then(True).otherwise(False).cast(nw.Boolean)


def any_of(events: Iterable[nw.Expr]) -> nw.Expr:
    return reduce(operator.or_, events, nw.lit(False))


class Translation:
    """Gives expressions in the columns `parsed`, which read each cell once."""

    def __init__(self, source: Source) -> None:
        assert source.engine
        self.source, self.types = source, source.engine.types
        self.parsed: dict[str, nw.Expr] = {}

    def event(self, use: Use) -> nw.Expr:
        """Never null."""
        node = use.term
        if not isinstance(node, Expr):
            return nw.lit(bool(node))
        if isinstance(node, Column) or node.operator not in _TESTS | _ON_EVENTS:  # type: ignore[attr-defined]
            return sure(self.number(use) != 0)
        parts, function = arguments(use), use.term.operator
        if function in _ON_EVENTS:
            return _ON_EVENTS[function](*map(self.event, parts))
        if parts[0].reading == "label" and function in (ops.equal, ops.unequal):
            column, label = sorted((part.term for part in parts), key=lambda term: isinstance(term, str))
            return self._spells(column, label) if function is ops.equal else ~self._spells(column, label)
        return sure(_TESTS[function](*map(self.number, parts)))

    def number(self, use: Use) -> nw.Expr:
        """Null, NaN or infinite where it is undefined."""
        node = use.term
        if not isinstance(node, Expr):
            return _literal(node)
        if isinstance(node, Column):
            return self._cell(node.field, use.reading)
        function, parts = use.term.operator, arguments(use)
        if function in _TESTS or function in _ON_EVENTS:
            return self.event(use).cast(nw.Int32).cast(nw.Float64)
        if function is ops.multiply and isinstance(ratio := parts[0].term, Fraction):
            product = _ON_NUMBERS[function](_literal(ratio.numerator), *map(self.number, parts[1:]))
            return product / _literal(ratio.denominator)  # So that 49 / 49 is 1.
        if function in _ON_NUMBERS:
            return _ON_NUMBERS[function](*map(self.number, parts))
        if function is take and isinstance(parts[0].term, np.ndarray):
            return self._selected(parts[1], [Use(value) for value in parts[0].term.tolist()])
        if function is ops.select:
            return self._selected(parts[0], parts[1:])
        if isinstance(function, Position) and len(parts) == 1:
            cases = ((self._is_key(parts[0], key), _literal(i)) for key, i in function.positions.items())
            return _first(cases, _literal(function.default))
        raise Untranslatable

    def missing(self, use: Use) -> nw.Expr:
        field, column = use.term.field, nw.col(name(use.term.field))
        if self.types[field] is not str:
            return (
                column.is_null() | sure(column.is_nan()) if self.types[field] is float else column.is_null()
            )
        if self._reading(use) == "label":
            return ~sure(column.str.strip_chars(_SPACES) != "")
        return sure(column.is_in(["", "NA", "NaN", "nan", "null", "NULL"])) | column.is_null()

    def irregular(self, use: Use) -> nw.Expr:
        """Whether a cell that is not missing cannot be read by the engine."""
        reading = self._reading(use)
        if reading == "label":
            return nw.lit(False)
        value = self._cell(use.term.field, reading)
        plain = (value == 0) | (value == 1) if reading == "event" else value.abs() < _LARGEST
        return ~sure(plain) & ~self.missing(use)

    def _reading(self, use: Use) -> Reading:
        if isinstance(use.reading, frozenset):
            return "label" if any(isinstance(key, str) for key in use.reading) else "number"
        if use.reading not in ("keys", "natural"):
            return use.reading
        field = use.term.field
        return settled(use.reading, self.source.sample[field]) if self.types[field] is str else "number"

    def _cell(self, field: int, reading: Reading) -> nw.Expr:
        if reading not in ("number", "event") and not isinstance(reading, frozenset):
            raise Untranslatable
        column = nw.col(name(field))
        if self.types[field] is str:
            column = self._parsed(
                column.str.strip_chars(_SPACES) if self._is_padded(field) else column, field
            )
        elif self.types[field] is bool:
            column = nw.when(sure(column)).then(1.0).otherwise(nw.when(~column.is_null()).then(0.0))
        self.parsed[f"n{field}"] = column.cast(nw.Float64)
        return nw.col(f"n{field}")

    def _is_padded(self, field: int) -> bool:
        """Stripping is slow, and a stray padded cell is only irregular."""
        sample = self.source.sample[field]
        return not sample or any(isinstance(cell, str) and cell != cell.strip() for cell in sample)

    def _parsed(self, word: nw.Expr, field: int) -> nw.Expr:
        style = self.source.style(field)
        plain = sure(
            word.str.contains(rf"^-?[0-9]{{1,99}}(?:[{style.mark}][0-9]+)?(?:[eE][-+]?[0-9][0-9]?)?$")
        )
        digits = word if style.mark == "." else word.str.replace_all(",", ".", literal=True)
        number = nw.when(plain).then(digits).cast(nw.Float64)
        if not style.truths:
            return number
        words = [[word for word in TRUTHS if TRUTHS[word] is truth] for truth in (False, True)]
        return _first(((word.str.to_lowercase().is_in(words[i]), _literal(i)) for i in (0, 1)), number)

    def _spells(self, column: Value, label: Value) -> nw.Expr:
        if (
            not isinstance(column, Column)
            or not isinstance(label, str)
            or self.types[column.field] is not str
        ):
            raise Untranslatable
        spellings = sorted({label, normalize("NFD", label), label.replace("\n", "\r\n")})
        return sure(nw.col(name(column.field)).str.strip_chars(_SPACES).is_in(spellings))

    def _is_key(self, use: Use, key: Value) -> nw.Expr:
        if isinstance(use.term, Column) and self._reading(use) == "label":
            return self._spells(use.term, key)
        return self.number(use) == _literal(key)

    def _selected(self, index: Use, branches: list[Use]) -> nw.Expr:
        position = self.number(index)
        cases = ((position == i, self.number(branch)) for i, branch in enumerate(branches[:-1]))
        return _first(cases, self.number(branches[-1]))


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
