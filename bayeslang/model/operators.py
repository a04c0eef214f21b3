"""The table of arithmetic, comparisons, logic and choice. `Rules` says what each entry means."""

import math
from collections.abc import Callable
from functools import reduce
from typing import TypeGuard, Unpack

import numpy as np

from bayeslang.model.expression import (
    Apply,
    Expr,
    Operator,
    Pairs,
    Rules,
    Term,
    always,
    applies,
    as_numeric,
    common_size,
    rule_of,
    size_of,
)
from bayeslang.numerics import arithmetic, elementary, interval
from bayeslang.numerics.arithmetic import HALF, Value, one_number
from bayeslang.numerics.interval import Interval

ALL = slice(None)
_MOST_POSITIONS = 1000


def is_number(term: Term | None, number: Value | None) -> bool:
    return not isinstance(term, (Expr, np.ndarray)) and term == number


def is_infinite(term: Term) -> bool:
    return isinstance(term, float) and math.isinf(term)


def _flattened(operator: Operator, arguments: tuple[Term, ...]) -> tuple[list[Expr], list[Value]]:
    """The random and the constant operands of nested uses of an associative operator."""
    flat = [b for a in arguments for b in (a.arguments if applies(a, operator) else (a,))]
    return [a for a in flat if isinstance(a, Expr)], [a for a in flat if not isinstance(a, Expr)]


class _Associative(Operator):
    """Takes any number of operands. Their constants are folded into one, which comes first."""

    is_commutative = True

    def __init__(
        self,
        name: str,
        pair: Callable[..., Value],
        identity: Value,
        absorbing: Value | None = None,
        **rules: Unpack[Rules],
    ) -> None:
        super().__init__(name, lambda *values: reduce(pair, values) if values else identity, **rules)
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
            return 1 if (size := size_of(base)) is None else np.ones(size, dtype=np.int64)
        if is_number(exponent, 2) and applies(base, self) and is_number(base.arguments[1], HALF):
            radicand: Term = base.arguments[0]
            return radicand
        return super().build(base, exponent)


class _Select(Operator):
    """`select(i, a, b, …)` is the branch at position `i`. False and true count as 0 and 1."""

    def build(self, *arguments: Term) -> Term:
        index, *branches = arguments
        if isinstance(index, (Expr, np.ndarray)):
            return super().build(*arguments)
        return spread(branches[int(as_numeric(index))], common_size(branches))

    def rewritten(self, node: Apply, replace: Callable[[Term], Term]) -> Term:
        index = replace(node.arguments[0])
        if isinstance(index, (Expr, np.ndarray)):
            return super().rewritten(node, replace)
        return spread(replace(node.arguments[1 + int(as_numeric(index))]), node.size)


def spread(term: Term, size: int | None) -> Term:
    """`term` with `size` elements."""
    if size is None or size_of(term) is not None:
        return term
    return select(np.zeros(size, dtype=np.int64), term)


def _select(index: Value, *branches: Value) -> Value:
    if not isinstance(index, np.ndarray):
        return branches[int(one_number(index))]
    chosen = arithmetic.where(index == 0, branches[0], branches[-1])
    for position in range(1, len(branches) - 1):
        chosen = arithmetic.where(index == position, branches[position], chosen)
    return chosen


def _larger(a: Value, b: Value) -> Value:
    return arithmetic.where(arithmetic.less(a, b), b, a)


def _smaller(a: Value, b: Value) -> Value:
    return arithmetic.where(arithmetic.less(b, a), b, a)


def _others(position: int, arguments: tuple[Term, ...]) -> tuple[Term, ...]:
    return arguments[:position] + arguments[position + 1 :]


def _folded(pair: Callable[[Interval, Interval], Interval]) -> Callable[..., Interval]:
    return lambda *parts: reduce(pair, parts)


def every_pair(*items: Term) -> Pairs:
    return [(a, b) for i, a in enumerate(items) for b in items[:i]]


def positions_of(index: Term, count: int) -> Pairs:
    """The values that matter of a whole number that is used as a position or as an event."""
    has_own_jumps = rule_of(index, "is_step") and not rule_of(index, "inverse")
    return (
        [(index, k) for k in range(min(count, _MOST_POSITIONS))]
        if isinstance(index, Expr) and not has_own_jumps
        else []
    )


def _extreme(
    name: str,
    pair: Callable[..., Value],
    identity: float,
    beats: Callable[[Term, Term], Term],
    bounds: Callable[[Interval, Interval], Interval],
) -> _Associative:
    def wins(i: int, *items: Term) -> Term:
        """Ties go to the first."""
        return both(
            *(
                beats(items[i], x) if j < i else negation(beats(x, items[i]))
                for j, x in enumerate(items)
                if j != i
            )
        )

    rules = Rules(derivative=wins, bounds=_folded(bounds), kinks=every_pair, picks=ALL)
    rules["definition"] = lambda *items: reduce(lambda a, b: where(beats(b, a), b, a), items)
    return _Associative(name, pair, identity, **rules)


def _power_poles(base: Term, exponent: Term) -> list[Term]:
    """A root counts too, since its slope is infinite there."""
    is_polynomial = isinstance(exponent, Expr) or always(((k := as_numeric(exponent)) % 1 == 0) & (k >= 0))
    return [] if is_polynomial else [base]


def is_even(exponent: Term) -> bool:
    return not isinstance(exponent, (Expr, np.ndarray)) and as_numeric(exponent) % 2 == 0


_COMPARISON = Rules(is_step=True, bounds=lambda *_: Interval(0, 1), jumps=lambda a, b: [(a, b)])
_CONNECTIVE = Rules(
    is_step=True,
    bounds=lambda *_: Interval(0, 1),
    jumps=lambda *events: [pair for event in events for pair in positions_of(event, 1)],
)

add: _Associative = _Associative(
    "add",
    arithmetic.add,
    0,
    linear_in=ALL,
    floats=lambda *values: reduce(np.add, values),
    adjoint=lambda g, *_: g,
    bounds=_folded(interval.add),
    inverse=lambda y, i, *parts: [subtract(y, add(*_others(i, parts)))],
    keeps_whole=True,
)
multiply: _Associative = _Associative(
    "multiply",
    elementary.multiply,
    1,
    absorbing=0,
    floats=lambda *values: reduce(np.multiply, values),
    derivative=lambda i, *parts: multiply(*_others(i, parts)),
    bounds=_folded(interval.multiply),
    inverse=lambda y, i, *parts: [divide(y, multiply(*_others(i, parts)))],
    keeps_whole=True,
)
multiply.function = elementary.product  # It needs all the factors at once.
divide: Operator = _Divide(
    "divide",
    elementary.divide,
    floats=np.divide,
    derivative=lambda i, top, bottom: divide(negate(divide(top, bottom)) if i else 1, bottom),
    bounds=interval.divide,
    inverse=lambda y, i, top, bottom: [divide(top, y) if i else multiply(y, bottom)],
    divisor=1,
    poles=lambda _, bottom: [bottom],
)
power: Operator = _Power(
    "power",
    elementary.power,
    floats=elementary.float_power,
    bounds=interval.power,
    poles=_power_poles,
    keeps_whole=True,
)
maximum = _extreme("max", _larger, -math.inf, lambda a, b: less(b, a), interval.maximum)
minimum = _extreme("min", _smaller, math.inf, lambda a, b: less(a, b), interval.minimum)

less: Operator = Operator("<", arithmetic.less, **_COMPARISON)
at_most = Operator("<=", arithmetic.at_most, **_COMPARISON)
equal = Operator("=", arithmetic.equal, **_COMPARISON)
unequal = Operator("!=", arithmetic.unequal, **_COMPARISON)

both = _Associative("and", np.logical_and, True, absorbing=False, **_CONNECTIVE)
either = _Associative("or", np.logical_or, False, absorbing=True, **_CONNECTIVE)
negation = Operator("not", np.logical_not, **_CONNECTIVE)
both.rules["definition"] = lambda first, *rest: where(first, both(*rest), 0)
either.rules["definition"] = lambda first, *rest: where(first, 1, either(*rest))
negation.rules["definition"] = lambda event: where(event, 0, 1)
select = _Select(
    "select",
    _select,
    picks=slice(1, None),
    linear_in=slice(1, None),
    adjoint=lambda g, i, index, *_: where(equal(index, i - 1), g, 0.0),
    jumps=lambda index, *branches: positions_of(index, len(branches)),
)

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


def is_inequality(event: Term) -> TypeGuard[Apply]:
    return isinstance(event, Apply) and event.operator in (less, at_most)


def conjuncts(event: Term) -> tuple[Term, ...]:
    """The events that `and` joins."""
    return event.arguments if applies(event, both) else (event,)
