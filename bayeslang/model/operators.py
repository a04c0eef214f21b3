"""Arithmetic, comparisons, logic and choice on terms."""

import math
from functools import reduce

import numpy as np

from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Substitution,
    Term,
    applies,
    common_size,
    size_of,
)
from bayeslang.numerics import arithmetic, elementary
from bayeslang.numerics.arithmetic import HALF, Value


def is_number(term: Term, number: Value) -> bool:
    return not isinstance(term, Expr | np.ndarray) and term == number


def is_infinite(term: Term) -> bool:
    return isinstance(term, float) and math.isinf(term)


def _flattened(operator: Operator, arguments: tuple[Term, ...]) -> tuple[list[Expr], list[Value]]:
    """The random and the constant operands of nested uses of an associative operator."""
    flat = [b for a in arguments for b in (a.arguments if applies(a, operator) else (a,))]
    return [a for a in flat if isinstance(a, Expr)], [a for a in flat if not isinstance(a, Expr)]


class _Associative(Operator):
    """Takes any number of operands. Their constants are folded into one, which comes first."""

    def __init__(self, name: str, pair: Value, identity: Value, absorbing: Value = None) -> None:
        super().__init__(name, lambda *values: reduce(pair, values) if values else identity)
        self.identity, self.absorbing = identity, absorbing

    def build(self, *arguments: Term) -> Term:
        random, constants = _flattened(self, arguments)
        constant, size = self.function(*constants), common_size(arguments)
        if is_number(constant, self.absorbing):
            return constant if size is None else np.full(size, constant)
        operands = tuple(random) if is_number(constant, self.identity) else (constant, *random)
        return operands[0] if len(operands) == 1 else Apply(self, operands, size)


class _Divide(Operator):
    def build(self, *arguments: Term) -> Term:
        top, bottom = arguments
        # Dividing by a logarithm may be exact, as in `log(k) / log(2)`. Multiplying by its reciprocal is not.
        if isinstance(bottom, Expr) or elementary.is_logarithm(bottom):
            return super().build(top, bottom)
        return multiply(arithmetic.divide(1, bottom), top)


class _Power(Operator):
    def build(self, *arguments: Term) -> Term:
        base, exponent = arguments
        if is_number(exponent, 1):
            return base
        if is_number(exponent, 0):
            return 1 if base.size is None else np.ones(base.size, dtype=np.int64)
        if is_number(exponent, 2) and applies(base, self) and is_number(base.arguments[1], HALF):
            return base.arguments[0]
        return super().build(base, exponent)


class _Select(Operator):
    """`select(i, a, b, …)` is the branch at position `i`. False and true count as 0 and 1."""

    def build(self, *arguments: Term) -> Term:
        index, *branches = arguments
        if isinstance(index, Expr | np.ndarray):
            return super().build(*arguments)
        return _spread(branches[int(index)], common_size(branches))

    def substitute(self, node: Apply, replace: Substitution) -> Term:
        index = replace(node.arguments[0])
        if isinstance(index, Expr | np.ndarray):
            return self(index, *map(replace, node.arguments[1:]))
        return _spread(replace(node.arguments[1 + int(index)]), node.size)


def _spread(term: Term, size: int | None) -> Term:
    """`term` with `size` elements."""
    if size is None or size_of(term) is not None:
        return term
    return select(np.zeros(size, dtype=np.int64), term)


def _select(index: Value, *branches: Value) -> Value:
    if not isinstance(index, np.ndarray):
        return branches[int(index)]
    chosen = arithmetic.where(index == 0, branches[0], branches[-1])
    for position in range(1, len(branches) - 1):
        chosen = arithmetic.where(index == position, branches[position], chosen)
    return chosen


def _larger(a: Value, b: Value) -> Value:
    return arithmetic.where(arithmetic.less(a, b), b, a)


def _smaller(a: Value, b: Value) -> Value:
    return arithmetic.where(arithmetic.less(b, a), b, a)


add = _Associative("add", arithmetic.add, 0)
multiply = _Associative("multiply", elementary.multiply, 1, absorbing=0)
divide = _Divide("divide", elementary.divide)
power = _Power("power", elementary.power)
maximum = _Associative("max", _larger, -math.inf)
minimum = _Associative("min", _smaller, math.inf)

less = Operator("<", arithmetic.less)
at_most = Operator("<=", arithmetic.at_most)
equal = Operator("=", arithmetic.equal)
unequal = Operator("!=", arithmetic.unequal)

both = _Associative("and", np.logical_and, True, absorbing=False)
either = _Associative("or", np.logical_or, False, absorbing=True)
negation = Operator("not", np.logical_not)
select = _Select("select", _select)

COMPARISONS = (less, at_most, equal, unequal)
CONNECTIVES = (both, either, negation)


def negate(term: Term) -> Term:
    return multiply(-1, term)


def subtract(a: Term, b: Term) -> Term:
    if isinstance(a, Expr) or isinstance(b, Expr):
        return add(a, negate(b))
    return arithmetic.simplest(arithmetic.subtract(a, b))


def sqrt(term: Term) -> Term:
    return power(term, HALF)


def where(condition: Term, yes: Term, no: Term) -> Term:
    return select(condition, no, yes)


def conjuncts(event: Term) -> tuple[Term, ...]:
    """The events that `and` joins."""
    return event.arguments if applies(event, both) else (event,)
