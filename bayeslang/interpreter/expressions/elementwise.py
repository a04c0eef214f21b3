"""Arithmetic and logic, element by element, with the errors of constants carried through."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter import conversions, data
from bayeslang.interpreter.expressions import dates
from bayeslang.interpreter.expressions.doubts import EXACT_TYPES, by_logarithms, doubt_of
from bayeslang.interpreter.hazards import at_element, confine, element, forbid, has_laws
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import EVENT, NUMBER, Quantity
from bayeslang.interpreter.wording import listing, quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Term
from bayeslang.model.ranges import bounds, has_atoms, is_discrete, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, is_exact, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.rational_array import Irrational
from bayeslang.numerics.weight import LOG_RANGE
from bayeslang.syntax import tree

Operation = Callable[..., Term]
NOT_NEGATIVE, POSITIVE, UNIT = Interval(0), Interval(0, math.inf, False), Interval(0, 1)
_OPERATORS: dict[str, Operation] = {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "/": ops.divide,
    "^": ops.power,
}


def apply(
    scope: Scope,
    operation: Operation,
    operands: Sequence[Quantity],
    span: Span,
    kind: str = NUMBER,
    has_poles: bool = False,
) -> Quantity:
    """`operation` on operands that pair up. Unless it `has_poles`, an infinite result is an overflow."""
    operands, keys = conversions.aligned(operands, span)
    terms = [operand.term for operand in operands]
    for term in terms:
        if type(term) is np.ndarray and not len(term):
            return Quantity(np.empty(0, bool if kind == EVENT else np.int64), kind, keys)
    term = data.by_row(operation(*terms), terms)
    if isinstance(term, Expr):
        return Quantity(term, kind, keys)
    term = term.item() if isinstance(term, np.generic) else term
    if type(term) not in EXACT_TYPES:
        check_time()
        _check_result(scope, term, terms, span, has_poles)
    elif not any(operand.doubt for operand in operands) or _roots_cancel(operation, operands):
        return Quantity(term, kind, keys)
    return Quantity(term, kind, keys, doubt_of(operation, operands, term, span))


def _roots_cancel(operation: Operation, operands: Sequence[Quantity]) -> bool:
    """Whether an exact result came from what roots or logarithms were taken of, and not from their floats."""
    rounded = [operand for operand in operands if operand.doubt]
    if not all(
        type(x.term) is Irrational and x.doubt and x.doubt.method <= Method.CLOSED_FORM for x in rounded
    ):
        return False
    return not is_exact(operation(*(to_float(operand.term) for operand in operands)))


def _check_result(scope: Scope, result: Value, terms: Sequence[Term], span: Span, has_poles: bool) -> None:
    if is_exact(result) or np.isfinite(floats := to_float(result)).all():
        return

    def undefined(position: int | None) -> BayesError:
        values = [element(term, position if np.ndim(result) else None) for term in terms]
        operands = f" for {listing(values)}" if all(value == value for value in values) else ""
        return BayesError(f"{quoted(span)} is not defined{operands}{at_element(position)}", None, span)

    def too_large(position: int | None) -> BayesError:
        hint = "numbers reach 1e3000 while they are exact and 1e308 after that; work with logarithms"
        return LimitError(f"{quoted(span)} is too large{at_element(position)}", hint, span)

    forbid(scope, arithmetic.scalar(np.isnan(floats)), undefined)
    if not has_poles and all(is_exact(term) or np.isfinite(to_float(term)).all() for term in terms):
        forbid(scope, arithmetic.scalar(_overflows(result)), too_large)


def _overflows(result: Value) -> Value:
    return arithmetic.equal(abs(result), math.inf) if np.ndim(result) else math.isinf(result)


def binary(scope: Scope, symbol: str, left: Quantity, right: Quantity, span: Span) -> Quantity:
    has_weight = (left.doubt and left.doubt.weight) or (right.doubt and right.doubt.weight)
    if has_weight and (result := by_logarithms(symbol, left, right)):
        return result
    if symbol == "/":
        check_divisor(scope, right.term, span)
    elif symbol == "^":
        (base, exponent), _ = conversions.aligned((left, right), span)
        _check_power(scope, base.term, exponent.term, span)
    result = apply(scope, _OPERATORS[symbol], (left, right), span)
    underflows = isinstance(result.term, float) and 0 <= result.term < math.exp(-LOG_RANGE)
    return (underflows and by_logarithms(symbol, left, right)) or result


def check_divisor(scope: Scope, divisor: Term, span: Span, when: Term = True) -> None:
    def complain(position: int | None) -> BayesError:
        verb = "can divide" if isinstance(divisor, Expr) else "divides"
        hint = "rule that case out with `if`, `where` or `given`" if isinstance(divisor, Expr) else None
        return BayesError(f"division by zero: {quoted(span)} {verb} by 0{at_element(position)}", hint, span)

    if not isinstance(divisor, Expr):
        if type(divisor) not in EXACT_TYPES or not divisor:
            forbid(scope, ops.both(when, arithmetic.equal(divisor, 0)), complain)
    elif _has_steps(divisor):
        low, high = bounds(divisor)[:2]
        forbid(scope, low <= 0 <= high and ops.both(when, ops.equal(divisor, 0)), complain)
    elif can_hit_a_point(divisor):
        confine(scope, ops.where(when, fn.absolute(divisor), 1), POSITIVE, complain)


def _has_steps(term: Expr) -> bool:
    """Whether continuous unknowns are rounded or cut off at 0, so that they can give exactly 0."""
    if not has_laws(term) or all(map(is_discrete, term.variables)):
        return False
    if isinstance(term, Apply) and term.operator in (ops.maximum, ops.minimum):
        return any(ops.is_number(argument, 0) for argument in term.arguments)
    return is_discrete(term)


def can_hit_a_point(term: Expr) -> bool:
    return any(hasattr(v, "law") and has_atoms(v.law) for v in term.variables) or is_discrete(term)


def _check_power(scope: Scope, base: Term, exponent: Term, span: Span) -> None:
    if not isinstance(exponent, Expr) and np.any(negative := arithmetic.less(exponent, 0)):
        check_divisor(scope, base, span, negative)
    if (isinstance(base, Expr) or isinstance(exponent, Expr)) and not is_whole(exponent):
        check_domain(scope, base, NOT_NEGATIVE, span, "its base can be negative")


def check_domain(scope: Scope, term: Term, allowed: Interval, span: Span, reason: str) -> None:
    hint = "rule that out with `where` in the prior, or with `if` or `given`"
    confine(scope, term, allowed, lambda _: BayesError(f"{quoted(span)} is undefined: {reason}", hint, span))


def operation(scope: Scope, node: tree.Operation) -> Quantity:
    if node.operators[0] in ("and", "or"):
        return _connective(scope, node)
    values, date = dates.summed([scope.value(operand) for operand in node.operands], node)
    result = _arithmetic(scope, node, *map(partial(conversions.number, scope), node.operands, values))
    return result if date is None else dates.of_days(result, date)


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


def _connective(scope: Scope, node: tree.Operation) -> Quantity:
    """Each operand matters only where those before it have not settled the result."""
    is_and, guard = node.operators[0] == "and", scope.guard
    operands: list[Quantity] = []
    for operand in node.operands:
        operands.append(scope.within("guard", guard, conversions.event, scope, operand))
        term = operands[-1].term
        if term is (not is_and):
            break
        if not isinstance(term, bool) and len(guard) < 100:
            guard = (*guard, term if is_and else ops.negation(term))
    return apply(scope, ops.both if is_and else ops.either, operands, node.span, EVENT)


def unary(scope: Scope, node: tree.Unary) -> Quantity:
    if node.operator == "not":
        return apply(scope, ops.negation, (conversions.event(scope, node.operand),), node.span, EVENT)
    operand = conversions.number(scope, node.operand)
    if type(operand.term) in EXACT_TYPES and not operand.doubt:
        return Quantity(-operand.term)
    return apply(scope, ops.negate, (operand,), node.span)
