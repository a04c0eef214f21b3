"""Terms as Narwhals expressions, which every engine runs.

An engine only speeds things up. It works in floats, with a bound on their rounding. It gives null where a
cell is not plain, the arithmetic is undefined or a comparison lies within that bound. `TableRows` decides
those. The tables here hold only the engine's words for a few operators, whose `Rules` say the rest.
"""

import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple, cast

import narwhals as nw
import numpy as np

from bayeslang.data import dates, plain_cells
from bayeslang.data.checks import defined, finite
from bayeslang.data.engine import name, sure
from bayeslang.data.plain_cells import Stages, Untranslatable, floor, indicator
from bayeslang.data.table import Column
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Operator, Term
from bayeslang.model.vectors import Position, take
from bayeslang.numerics.arithmetic import EPSILON, Value, to_float

LARGEST = 2.0**53
"""Past this a float loses the last digit of a whole number."""
_SMALLEST = 1e-100
"""From this to its inverse, a product of two numbers neither overflows nor underflows."""
_FAITHFUL_DIGITS = 15
"""Decimals that are no longer than this all have different floats."""
_MOST_CASES = 100

_CONTINUOUS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.add: operator.add,
    ops.multiply: operator.mul,
    ops.divide: operator.truediv,
    ops.power: operator.pow,
    fn.exp: nw.Expr.exp,
    fn.log: nw.Expr.log,
    fn.absolute: nw.Expr.abs,
}
_COMPARISONS: dict[Operator, Callable[..., nw.Expr]] = {
    ops.less: operator.lt,
    ops.at_most: operator.le,
    ops.equal: operator.eq,
    ops.unequal: operator.ne,
}


class RowValues(NamedTuple):
    """A term's value in each row. An event is 1 or 0."""

    value: nw.Expr
    error: nw.Expr
    """A bound on its distance from the exact value: 0 only for a whole number that is surely right."""
    stage: int = plain_cells.STAGE
    is_short: nw.Expr | None = None
    """Of a cell or a constant, whether it is the shortest decimal that has its float."""


class Translation:
    """Its expressions use the columns that `stages` adds."""

    def __init__(self) -> None:
        self.stages = Stages()
        self._known: dict[Expr, RowValues] = {}

    def __call__(self, term: Term) -> RowValues:
        if not isinstance(term, Expr):
            return _constant(term)
        if term not in self._known:
            self._known[term] = (
                self._cell(term) if isinstance(term, Column) else self._applied(cast(Apply, term))
            )
        return self._known[term]

    def _stored(
        self, is_known: nw.Expr, value: nw.Expr, error: nw.Expr, parts: Sequence[RowValues]
    ) -> RowValues:
        stage = max((part.stage for part in parts), default=plain_cells.STAGE)
        columns = (nw.when(is_known).then(each).cast(nw.Float64) for each in (value, error))
        value, error = (self.stages.add(stage, column) for column in columns)
        return RowValues(value, error, stage + 1)

    def _cell(self, column: Column) -> RowValues:
        value, is_short = plain_cells.number(column, self.stages), nw.lit(True)
        if plain_cells.is_text(column) and column.reading != "days":
            is_short = sure(nw.col(name(column.field)).str.len_chars() <= _FAITHFUL_DIGITS)
        is_plain = (
            value == 1 if column.reading == "event" else value.abs().is_between(_SMALLEST, LARGEST, "left")
        )
        size = value.abs() + 1 if column.reading == "days" else value.abs()  # Its time is rounded apart.
        error = nw.when((floor(value) == value) & is_short).then(0.0).otherwise(EPSILON * size)
        floats = self._stored(is_plain | (value == 0), value, error, ())
        return floats if column.reading == "days" else floats._replace(is_short=is_short)

    def _applied(self, node: Apply) -> RowValues:
        function, terms = node.operator, node.arguments
        if definition := function.rules.get("definition"):
            return self(definition(*terms))
        if function in (ops.equal, ops.unequal) and any(isinstance(term, str) for term in terms):
            spelled = plain_cells.spells(*sorted(terms, key=lambda term: isinstance(term, str)))
            return RowValues(spelled if function is ops.equal else 1 - spelled, nw.lit(0.0))
        if isinstance(function, Position) and len(terms) == 1:
            return self._position(function, terms[0])
        if function is take and isinstance(terms[0], np.ndarray):
            return self._selected(self(terms[1]), *map(_constant, terms[0][: _MOST_CASES + 1].tolist()))
        if function is ops.multiply and isinstance(terms[0], Fraction):  # So that 49 / 49 is exact.
            top, bottom = map(_constant, terms[0].as_integer_ratio())
            product = reduce(partial(self._continuous, function), map(self, terms[1:]), top)
            return self._continuous(ops.divide, product, bottom)
        return self._of_numbers(function, *map(self, terms))

    def _of_numbers(self, function: Operator, x: RowValues, *rest: RowValues) -> RowValues:
        if function in _CONTINUOUS:
            step = partial(self._continuous, function)
            return reduce(step, rest, x) if rest else x if function is ops.add else step(x)
        if function in _COMPARISONS:
            return self._compared(function, x, *rest)
        if function is ops.select:
            return self._selected(x, *rest)
        if function is fn.floor:
            is_known = floor(x.value - x.error) == floor(x.value + x.error)
            return self._stored(is_known, floor(x.value), nw.lit(0.0), [x])
        if function in (finite, defined):
            return RowValues(x.value * 0 + 1, x.value * 0, x.stage)
        if function is dates.days:
            return x
        raise Untranslatable

    def _continuous(self, function: Operator, *parts: RowValues) -> RowValues:
        """The error is how far the value moves as each operand does, and its own rounding."""
        compute, operands = partial(_where_defined, function), [part.value for part in parts]
        value, inherited = compute(*operands), reduce(operator.add, (part.error for part in parts))
        is_exact = (floor(value) == value) & (value.abs() < LARGEST) & (inherited == 0)
        error = 2 * EPSILON * value.abs()
        error = error if function in (fn.exp, fn.log) else nw.when(is_exact).then(0.0).otherwise(error)
        for i, part in enumerate(parts):
            for end in (part.value - part.error, part.value + part.error):
                error += (compute(*operands[:i], end, *operands[i + 1 :]) - value).abs()
        is_known = (value.abs() + error + inherited < 1 / _SMALLEST) & (
            (value == 0) | (value.abs() > _SMALLEST)
        )
        if function in (fn.exp, ops.power):  # Only these can underflow to 0 at once.
            is_known &= (value != 0) | (operands[0] == 0)
        if "poles" in function.rules:  # At an operand that may be 0, the row may be undefined.
            pole = parts[function.rules.get("divisor", 0)]
            is_known &= (pole.value.abs() > pole.error) | (pole.error == 0)
        return self._stored(is_known, value, error, parts)

    def _compared(self, comparison: Operator, a: RowValues, b: RowValues) -> RowValues:
        """Rounding keeps the order of cells and constants, so between those only a tie can be wrong."""
        if a.is_short is not None and b.is_short is not None:
            is_known = (a.value != b.value) | (a.is_short & b.is_short)
        else:
            margin = a.error + b.error
            is_known = ((a.value - b.value).abs() > margin) | (margin == 0)
        return self._stored(
            is_known, indicator(_COMPARISONS[comparison](a.value, b.value)), nw.lit(0.0), [a, b]
        )

    def _selected(self, index: RowValues, *branches: RowValues) -> RowValues:
        if len(branches) > _MOST_CASES:
            raise Untranslatable
        value: nw.Expr = nw.when(index.value == 0).then(branches[0].value)
        error: nw.Expr = branches[0].error
        for position, branch in enumerate(branches[1:], 1):
            chosen = nw.when(index.value == position)
            value, error = (
                chosen.then(branch.value).otherwise(value),
                chosen.then(branch.error).otherwise(error),
            )
        return self._stored(index.error == 0, value, error, [index, *branches])

    def _position(self, keys: Position, term: Term) -> RowValues:
        if len(keys.positions) > _MOST_CASES:
            raise Untranslatable
        value, stage = _constant(keys.default).value, plain_cells.STAGE
        for key, position in keys.positions.items():
            is_key, _, stage, _ = self(ops.equal(term, key))
            value += is_key * (position - keys.default)
        value = self.stages.add(stage, value)
        return RowValues(value, value * 0, stage + 1)


def _where_defined(function: Operator, *operands: nw.Expr) -> nw.Expr:
    """Null at a divisor of 0 and at or past the ends of a domain, where some engines raise."""
    xs, rules = list(operands), function.rules
    if (i := rules.get("divisor")) is not None:
        xs[i] = nw.when(xs[i] != 0).then(xs[i])
    if domain := rules.get("domain"):
        xs[0] = nw.when(xs[0].is_between(float(domain.low), float(domain.high), "none")).then(xs[0])
    return _CONTINUOUS[function](*xs)


def _constant(exact: Value) -> RowValues:
    if not isinstance(exact, int | float | Fraction) or (exact and -_SMALLEST < exact < _SMALLEST):
        raise Untranslatable
    value = to_float(exact)
    error = 0.0 if np.floor(value).item() == exact else EPSILON * abs(value)
    is_short = isinstance(exact, float) or Decimal(repr(value)) == exact
    return RowValues(nw.lit(value, nw.Float64), nw.lit(error, nw.Float64), is_short=nw.lit(is_short))
