"""Arithmetic and logic: the operators `+ - * / ^`, `and`, `or` and `not`."""

from functools import partial
from typing import cast

import numpy as np

from bayeslang.errors import Span
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, dates
from bayeslang.interpreter.operands.elementwise import (
    FROM_ZERO,
    TermOperation,
    apply,
    check_divisor,
    check_domain,
    of_weights,
)
from bayeslang.interpreter.values.kinds import EVENT
from bayeslang.interpreter.values.types import Distribution, Quantity, ScriptValue
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term, Variable, variables_of
from bayeslang.model.ranges import is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_TYPES
from bayeslang.syntax import tree

_OPERATORS: dict[str, TermOperation] = {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "/": ops.divide,
    "^": ops.power,
}


def operation(scope: Scope, node: tree.Operation) -> Quantity | Distribution:
    if node.operators[0] in ("and", "or"):
        return _connective(scope, node)
    operands = [scope.value(operand) for operand in node.operands]
    if Distribution in (types := list(map(type, operands))):
        place = types.index(Distribution)
        if (
            types.count(Distribution) == 1
            and ("+", *node.operators)[place] != "/"
            and "^" not in node.operators
        ):
            return _of_distribution(scope, node, operands, place)
    values, date = dates.summed(operands, node)
    result = _arithmetic(scope, node, *map(partial(conversions.number, scope), node.operands, values))
    return result if date is None else dates.of_days(result, date)


def _of_distribution(
    scope: Scope, node: tree.Operation, operands: list[ScriptValue], place: int
) -> Distribution:
    """The other operands of a sum are its shift, and those of a product its factor."""
    drawn, is_sum = cast(Distribution, operands[place]), node.operators[0] in "+-"
    operands[place] = Quantity(0 if is_sum else 1)
    rest = _arithmetic(scope, node, *map(partial(conversions.number, scope), node.operands, operands))
    if not is_sum:
        return _moved(scope, drawn, Quantity(0), rest, node.span)
    return _moved(scope, drawn, rest, Quantity(-1 if ("+", *node.operators)[place] == "-" else 1), node.span)


def _moved(scope: Scope, drawn: Distribution, shift: Quantity, factor: Quantity, span: Span) -> Distribution:
    from bayeslang.interpreter.distributions.shifting import moved

    return moved(scope, drawn, shift, factor, span)


def _arithmetic(scope: Scope, node: tree.Operation, result: Quantity, *operands: Quantity) -> Quantity:
    if len(operands) > 1 and node.operators[0] in "+-" and not all(each.is_constant for each in operands):
        signed = [
            each if symbol == "+" else apply(scope, ops.negate, (each,), node.span)
            for symbol, each in zip(node.operators, operands, strict=True)
        ]
        return apply(scope, ops.add, (result, *signed), node.span)  # At once, or a long sum is quadratic.
    for symbol, operand, right in zip(node.operators, operands, node.operands[1:], strict=True):
        span = node.span if right is node.operands[-1] else _through(node.operands[0].span, right.span)
        result = binary(scope, symbol, result, operand, span)
    return result


def _through(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def binary(scope: Scope, symbol: str, left: Quantity, right: Quantity, span: Span) -> Quantity:
    if result := of_weights(_OPERATORS[symbol], left, right, span):
        return result
    if symbol == "/":
        check_divisor(scope, right.term, span)
    elif symbol == "^":
        (base, exponent), _ = conversions.aligned((left, right), span)
        _check_power(scope, base.term, exponent.term, span)
    return apply(scope, _OPERATORS[symbol], (left, right), span)


def _check_power(scope: Scope, base: Term, exponent: Term, span: Span) -> None:
    if not isinstance(exponent, Expr) and np.any(negative := arithmetic.less(exponent, 0)):
        check_divisor(scope, base, span, negative)
    if (isinstance(base, Expr) or isinstance(exponent, Expr)) and not is_whole(exponent):
        check_domain(scope, base, FROM_ZERO, span, "its base can be negative")


def _connective(scope: Scope, node: tree.Operation) -> Quantity:
    """Each operand matters only where those before it have not decided the result."""
    is_and, guard = node.operators[0] == "and", scope.guard
    operands: list[Quantity] = []
    for operand in node.operands:
        operands.append(scope.within("guard", guard, conversions.event, scope, operand))
        term = operands[-1].term
        if term is (not is_and):
            break
        if not isinstance(term, bool) and len(guard) < 100:
            guard = (*guard, term if is_and else ops.negation(term))
    joined, terms = ops.both if is_and else ops.either, [operand.term for operand in operands]
    if _are_single_events(terms):
        return Quantity(joined(*terms), EVENT)
    return apply(scope, joined, operands, node.span, EVENT)


def _are_single_events(terms: list[Term]) -> bool:
    """Whether none is constant or has rows, so that there is nothing to pair up or to check."""
    for term in terms:
        if type(term) is not Apply or term.size is not None:
            return False
    return {Variable}.issuperset(map(type, variables_of(terms)))


def unary(scope: Scope, node: tree.Unary) -> Quantity | Distribution:
    if node.operator == "not":
        return apply(scope, ops.negation, (conversions.event(scope, node.operand),), node.span, EVENT)
    if type(value := scope.value(node.operand)) is Distribution:
        return _moved(scope, value, Quantity(0), Quantity(-1), node.span)
    operand = conversions.number(scope, node.operand, value)
    if type(operand.term) in EXACT_TYPES and not operand.is_approximate:
        return Quantity(-operand.numeric)
    return apply(scope, ops.negate, (operand,), node.span)
