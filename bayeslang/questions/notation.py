"""Terms and laws as formulas."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import islice

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.model import functions, laws, vectors
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Apply, Expr, Operator, Term, Variable, applies, as_numeric, as_value
from bayeslang.numerics.arithmetic import HALF, Array, Value, one_number, scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.render.constants import source
from bayeslang.render.equations import Power, Quotient, Root, Row, Symbol, Ways, Words
from bayeslang.render.plain import key_text

_LOGIC, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(6)
"""How tightly a formula holds together. It gets brackets inside one that holds more tightly."""
_SIGNS = {"<": " < ", "<=": " ≤ ", "=": " = ", "!=": " ≠ "}
_MIRRORED = {"<": " > ", "<=": " ≥ ", "=": " = ", "!=": " ≠ "}
_FUNCTIONS = {"largest": "max", "smallest": "min", "nearest_integer": "round"}
_SPELT = {" ≤ ": " <= ", " ≥ ": " >= ", " ≠ ": " != "}
_TYPESET = {"gammafn": "Γ", "betafn": "B"}
_NAMED = {
    each
    for module in (ops, functions, vectors)
    for each in vars(module).values()
    if isinstance(each, Operator)
} - {ops.select}
"""The operators whose name tells a reader what they do, unlike that of an inner question or a lookup."""
_MOST_PARTS, MOST_ITEMS = 60, 6


class Unwritable(Exception):
    """A term or law has no formula that would help a reader."""


def is_row_number(variable: Expr) -> bool:
    """A joint table, as in `prior (x, y) ~ {…}`, is one variable that numbers its rows."""
    return (
        isinstance(variable, Variable) and "," in variable.name and isinstance(variable.law, laws.Categorical)
    )


def joined(rows: Iterable[Row], between: Row) -> Row:
    return tuple(piece for position, row in enumerate(rows) for piece in (*between * bool(position), *row))


def call(name: str, *arguments: Row) -> Row:
    return Words(name), "(", *joined(arguments, (", ",)), ")"


def constant(value: Value) -> Row:
    """A fraction that a decimal spells, as 0.35 does, is shown as that decimal."""
    value = scalar(value)
    if isinstance(value, np.ndarray):
        items = [constant(each) for each in value[:MOST_ITEMS].tolist()]
        return "[", *joined(items + [("…",)] * (len(value) > MOST_ITEMS), (", ",)), "]"
    if isinstance(value, str | tuple | bool):
        return (Words(key_text(value)),)
    return (Estimate.of(float(value) if _is_decimal(value) and value % 1 else one_number(value)),)


def _is_decimal(value: Value) -> bool:
    return isinstance(value, Fraction) and 10**6 % value.denominator == 0 and abs(value) < 10**5


def of_family(family: Family) -> Row:
    return _with_parameters(type(family), map(constant, family.values))


def _with_parameters(family: type[Family], values: Iterable[Row]) -> Row:
    named = [(Words(each.name), " = ", *row) for each, row in zip(family.parameters, values, strict=True)]
    return call(family.name, *named) if named else (Words(family.name),)


class Notation:
    """`keys` name the elements of indexed unknowns."""

    times, most_parts, names = " ", _MOST_PARTS, _FUNCTIONS | _TYPESET
    constant = staticmethod(constant)

    def __init__(self, keys: Mapping[Variable, Array] = {}) -> None:
        self._keys = keys
        self._symbols: dict[Variable, Row] = {}

    def symbol(self, name: str, row: Row) -> Variable:
        """A new variable that is written as `row`."""
        self.rename(variable := Variable(name), row)
        return variable

    def rename(self, variable: Variable, row: Row) -> None:
        self._symbols[variable] = row

    def term(self, term: Term) -> Row:
        return self._inside(term, _LOGIC)

    def factor(self, term: Term) -> Row:
        """With the brackets that it needs in a product."""
        return self._inside(term, _PRODUCT)

    def law(self, law: laws.Law) -> Row:
        match law:
            case laws.Parametric():
                return _with_parameters(law.family, map(self.term, law.parameters))
            case laws.Truncated():
                return *self.law(law.base), ", ", *self._limits(law.low, law.high)
            case laws.PointMass():
                return self.term(law.value)
            case laws.Dirichlet():
                return call("dirichlet", self.term(law.alphas))
            case laws.Categorical(probabilities=None):
                return "{", *constant(law.values)[1:-1], "}"
            case laws.Categorical() if law.probabilities is not None and len(law.values) <= MOST_ITEMS:
                chances = map(self.term, vectors.elements(law.probabilities))
                return self._table(map(constant, law.values.tolist()), chances)
            case laws.Mixture() if len(law.components) <= MOST_ITEMS:
                return self._table(map(self.law, law.components), map(self.term, law.weights))
        raise Unwritable

    def _table(self, keys: Iterable[Row], values: Iterable[Row]) -> Row:
        entries = ((*key, ": ", *value) for key, value in zip(keys, values, strict=True))
        return "{", *joined(entries, (", ",)), "}"

    def _limits(self, low: Term, high: Term) -> Row:
        if ops.is_infinite(high):
            return Words("kept above "), *self.term(low)
        if ops.is_infinite(low):
            return Words("kept below "), *self.term(high)
        return Words("kept between "), *self.term(low), Words(" and "), *self.term(high)

    def _inside(self, term: Term, needed: int) -> Row:
        if len(list(islice(subterms(term), self.most_parts))) == self.most_parts:
            raise Unwritable
        row, binding = self._written(term)
        return row if binding >= needed else ("(", *row, ")")

    def _written(self, term: Term) -> tuple[Row, int]:
        if isinstance(term, Variable):
            return self._variable(term)
        if not isinstance(term, Apply):
            is_split = isinstance(term, Fraction) and term.denominator > 1
            return self.constant(as_value(term)), _SUM if _is_negative(
                term
            ) else _PRODUCT if is_split else _ATOM
        operator, arguments = term.operator, term.arguments
        if operator is ops.add:
            return self._sum(arguments), _SUM
        if operator is ops.multiply:
            return self._product(arguments)
        if operator is ops.divide:
            return (Quotient(*map(self.term, arguments)),), _PRODUCT
        if operator is ops.power:
            return self.power(*arguments)
        if operator.name in _SIGNS:
            left, right = (self._inside(each, _SUM) for each in arguments)
            if not isinstance(arguments[0], Expr):
                return (*right, _MIRRORED[operator.name], *left), _COMPARISON
            return (*left, _SIGNS[operator.name], *right), _COMPARISON
        if operator in (ops.both, ops.either):
            parts = (self._inside(each, _COMPARISON) for each in arguments)
            return joined(parts, (Words(f" {operator.name} "),)), _LOGIC
        return self._other(term)

    def _other(self, term: Apply) -> tuple[Row, int]:
        operator, arguments = term.operator, term.arguments
        if operator is vectors.take:
            return self._element(*arguments), _ATOM
        if operator is vectors.stack:
            return ("[", *joined(map(self.term, arguments), (", ",)), "]"), _ATOM
        if operator is ops.select and len(arguments) == 3:
            event, no, yes = map(self.term, arguments)
            return (Words("if "), *event, Words(" then "), *yes, Words(" else "), *no), _LOGIC
        if operator is functions.choose:
            return (Ways(*map(self.term, arguments)),), _ATOM
        if operator not in _NAMED:
            raise Unwritable
        return call(self.names.get(operator.name, operator.name), *map(self.term, arguments)), _ATOM

    def _variable(self, variable: Variable) -> tuple[Row, int]:
        if variable in self._symbols:
            return self._symbols[variable], _ATOM
        name, _, exponent = variable.name.partition("^")  # A conjugate rule may update a variance, `s^2`.
        if not name.isidentifier():
            return (Words(variable.name),), _ATOM
        return ((Power((Symbol(name),), (exponent,)),), _POWER) if exponent else ((Symbol(name),), _ATOM)

    def _element(self, vector: Term, index: Term) -> Row:
        if not isinstance(vector, Variable) or isinstance(index, Expr):
            raise Unwritable
        keys, places = self._keys.get(vector), np.asarray(index)
        return *self.term(vector), "[", *constant(places + 1 if keys is None else keys[places]), "]"

    def _sum(self, terms: tuple[Term, ...]) -> Row:
        """What is subtracted comes last."""
        pieces: Row = ()
        for term in sorted(terms, key=self._place):
            if _is_negative(term):
                pieces += (" - " if pieces else "-", *self.factor(ops.negate(term)))
            else:
                pieces += (" + " if pieces else "", *self._inside(term, _SUM))
        return pieces

    def _place(self, term: Term) -> int:
        return _is_negative(term)

    def _product(self, factors: tuple[Term, ...]) -> tuple[Row, int]:
        first, *rest = factors
        if _is_negative(first):
            return ("-", *self.factor(ops.multiply(-as_numeric(first), *rest))), _SUM
        if isinstance(first, Fraction) and (first.numerator == 1 or not _is_decimal(first)):
            top = self.term(ops.multiply(first.numerator, *rest))
            return (Quotient(top, self.constant(first.denominator)),), _PRODUCT
        return joined(map(self.factor, factors), (self.times,)), _PRODUCT

    def power(self, base: Term, exponent: Term) -> tuple[Row, int]:
        if ops.is_number(exponent, HALF):
            return (Root(self.term(base)),), _ATOM
        return (Power(self._inside(base, _ATOM), self.term(exponent)),), _POWER


class Letters(Notation):
    """For formulas in symbols, however long. A sum ends in its number, unless it is like `1 - p`."""

    most_parts = 10_000

    @staticmethod
    def constant(value: Value) -> Row:
        return (Estimate.of(value),) if isinstance(value, Fraction) else constant(value)

    def _place(self, term: Term) -> int:
        return 2 * _is_negative(term) + (not isinstance(term, Expr))

    def _other(self, term: Apply) -> tuple[Row, int]:
        if term.operator is functions.factorial and self.names is Letters.names:
            return (*self._inside(term.arguments[0], _ATOM), "!"), _POWER
        return super()._other(term)


class ScriptNotation(Letters):
    """The same as a script writes them, with every digit."""

    times, names = " * ", _FUNCTIONS

    def term(self, term: Term) -> Row:
        return tuple(_SPELT.get(each, each) if isinstance(each, str) else each for each in super().term(term))

    @staticmethod
    def constant(value: Value) -> Row:
        return (Words(source(value)),)


def _is_negative(term: Term) -> bool:
    """Whether it is written with a minus in front."""
    first = term.arguments[0] if applies(term, ops.multiply) else term
    return isinstance(first, int | float | Fraction) and first < 0
