"""The formulas that families declare as text, read as terms."""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias, cast

from bayeslang.distributions.family import Family
from bayeslang.model import functions
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term

SymbolicPowers: TypeAlias = list[tuple[Term | None, Term]]
"""A product of bases to their exponents. The base None is e."""
_OPERATORS: dict[type, Callable[..., Term]] = {
    ast.Add: ops.add,
    ast.Sub: ops.subtract,
    ast.Mult: ops.multiply,
    ast.Div: ops.divide,
    ast.Pow: ops.power,
}
_FUNCTIONS = {**functions.IN_SCRIPTS, "Γ": functions.gammafn, "B": functions.betafn, "min": ops.minimum}


def by_name(family: type[Family], parameters: Sequence[Term]) -> dict[str, Term]:
    return {each.name: term for each, term in zip(family.parameters, parameters, strict=True)}


def names(formula: str) -> set[str]:
    return {each.id for each in ast.walk(_parsed(formula)) if isinstance(each, ast.Name)}


def read(formula: str, values: Mapping[str, Term]) -> Term:
    return _term(_parsed(formula), values)


def summary(word: str, family: type[Family], parameters: Sequence[Term]) -> tuple[Term, Term] | None:
    """One of a family's `summaries`, and the event under which it holds. None if it declares none."""
    formula, _, proviso = getattr(family.summaries, word, "").partition(" where ")
    named = by_name(family, parameters)
    return (read(formula, named), read(proviso, named) if proviso else True) if formula else None


def density(family: type[Family], values: Mapping[str, Term], with_constants: bool) -> SymbolicPowers:
    """The factors of its `formula` as powers. Without constants, only those that have `x` in them."""
    return [as_power(each, values) for each in family.formula if with_constants or "x" in names(each)]


def as_power(formula: str, values: Mapping[str, Term]) -> tuple[Term | None, Term]:
    """The base and the exponent, of which the power may overflow. None stands for e."""
    match _parsed(formula):
        case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
            return _term(base, values), _term(exponent, values)
        case ast.Call(func=ast.Name(id="exp"), args=[exponent]):
            return None, _term(exponent, values)
    return read(formula, values), 1


@cache
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula.replace("^", "**"), mode="eval").body


def _term(node: ast.expr, values: Mapping[str, Term]) -> Term:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.Name(id=name):
            return values[name]
        case ast.UnaryOp(operand=operand):
            return ops.negate(_term(operand, values))
        case ast.BinOp(left=left, op=operator, right=right):
            return _OPERATORS[type(operator)](_term(left, values), _term(right, values))
        case ast.Compare(left=left, ops=[ast.Gt()], comparators=[right]):
            return ops.less(_term(right, values), _term(left, values))
        case ast.BoolOp(op=ast.And(), values=parts):
            return ops.both(*(_term(each, values) for each in parts))
    assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    function: Any = values.get(node.func.id) or _FUNCTIONS[node.func.id]
    return cast(Term, function(*(_term(each, values) for each in node.args)))
