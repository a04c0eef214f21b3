"""The table of functions of one or two numbers. `Rules` says what each entry means."""

import math
from collections.abc import Callable
from functools import partial
from typing import Unpack

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Rules, Term
from bayeslang.numerics import arithmetic, elementary, interval
from bayeslang.numerics.arithmetic import EXACT_BITS, HALF, Floats, Value, to_float
from bayeslang.numerics.elementary import transcendental
from bayeslang.numerics.interval import Interval


def _increasing(name: str, function: Callable[[Value], Value], **rules: Unpack[Rules]) -> Operator:
    rules["bounds"] = partial(interval.image, function)
    return Operator(name, function, **rules)


def _rounding(name: str, function: Callable[[Value], Value], **rules: Unpack[Rules]) -> Operator:
    rules["is_step"], rules["bounds"] = True, lambda x: Interval(*interval.image(function, x)[:2])
    return Operator(name, function, **rules)


def _counting(name: str, exact: Callable[..., int], log_size: Callable[..., Floats]) -> Operator:
    """A function of whole numbers, exact while its result is within the budget.

    `log_size` is at most twice the log of the result.
    """

    def one(*numbers: Value) -> Value:
        if not all(n >= 0 and n % 1 == 0 for n in numbers):
            return math.nan
        whole = [int(n) for n in numbers]
        return (
            arithmetic.settle(exact(*whole)) if log_size(*whole) < 2 * EXACT_BITS * math.log(2) else math.inf
        )

    return Operator(name, partial(arithmetic.elementwise, one), domain=Interval(0), keeps_whole=True)


def _log_choose(n: int, k: int) -> float:
    """An upper bound that is within a factor of two."""
    k = min(k, n - k)
    return to_float(k) * (1 + math.log(n) - math.log(k)) if k > 0 else 0.0


def _softplus(x: Floats) -> Floats:
    return np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x)))


def _log_softplus(x: Floats) -> Floats:
    return np.where(x < -40, x, np.log(_softplus(x)))  # Below -40, log1p(e^x) is e^x to the last bit.


def _sine_of_half_turns(x: Term) -> Term:
    return sin(ops.multiply(math.pi, x))


exp: Operator = _increasing(
    "exp",
    elementary.exp,
    derivative=lambda _, x: exp(x),
    inverse=lambda y, *_: [log(y)],
    log=lambda x: x,
    complement=lambda x: one_minus_exp(x),
)
one_minus_exp: Operator = Operator(
    "1 - exp",
    transcendental(lambda x: -np.expm1(x), at_zero=0),
    derivative=lambda _, x: ops.negate(exp(x)),
    bounds=lambda x: interval.negate(interval.image(lambda end: np.expm1(to_float(end)), x)),
    inverse=lambda y, *_: [log(ops.subtract(1, y))],
    log=lambda x: log(one_minus_exp(x)),
    complement=exp,
)
log: Operator = _increasing(
    "log",
    elementary.log,
    domain=Interval(0),
    derivative=lambda _, x: ops.divide(1, x),
    inverse=lambda y, *_: [exp(y)],
    poles=lambda x: [x],
    undoes=exp,
)
logistic: Operator = _increasing(
    "logistic",
    transcendental(lambda x: 1 / (1 + np.exp(-x)), at_zero=HALF),
    derivative=lambda _, x: ops.multiply(logistic(x), logistic(ops.negate(x))),
    inverse=lambda y, *_: [logit(y)],
    log=lambda x: ops.negate(softplus(ops.negate(x))),
    complement=lambda x: logistic(ops.negate(x)),
)
logit: Operator = _increasing(
    "logit",
    elementary.logit,
    domain=Interval(0, 1),
    derivative=lambda _, p: ops.divide(1, ops.multiply(p, ops.subtract(1, p))),
    inverse=lambda y, *_: [logistic(y)],
    undoes=logistic,
)
softplus: Operator = _increasing(
    "softplus",
    lambda x: _softplus(to_float(x)),
    derivative=lambda _, x: logistic(x),
    inverse=lambda y, *_: [ops.add(y, log(one_minus_exp(ops.negate(y))))],
    log=Operator("log softplus", lambda x: _log_softplus(to_float(x))),
)
"""log(1 + e^x). Scripts write it out, and `compiler.stable` finds it."""
sin: Operator = Operator(
    "sin",
    transcendental(np.sin, at_zero=0),
    derivative=lambda _, x: cos(x),
    bounds=lambda _: Interval(-1, 1),
    period=2 * math.pi,
)
cos: Operator = Operator(
    "cos",
    transcendental(np.cos, at_zero=1),
    derivative=lambda _, x: ops.negate(sin(x)),
    bounds=lambda _: Interval(-1, 1),
    period=2 * math.pi,
)
tan: Operator = Operator(
    "tan",
    transcendental(np.tan, at_zero=0),
    derivative=lambda _, x: ops.power(cos(x), -2),
    period=math.pi,
    repeated_jumps=cos,
)
absolute = Operator(
    "abs",
    elementary.absolute,
    derivative=lambda _, x: ops.where(ops.less(x, 0), -1, 1),
    bounds=interval.absolute,
    inverse=lambda y, *_: [y, ops.negate(y)],
    kinks=lambda x: [(x, 0)],
    keeps_whole=True,
)
floor: Operator = _rounding(
    "floor",
    elementary.floor,
    inverse=lambda y, *_: [floor(y), ops.add(floor(y), 1)],
    repeated_jumps=_sine_of_half_turns,
)
ceil: Operator = _rounding(
    "ceil",
    elementary.ceil,
    inverse=lambda y, *_: [ceil(y), ops.add(ceil(y), -1)],
    repeated_jumps=_sine_of_half_turns,
)
nearest_integer = _rounding(
    "round",
    elementary.nearest_integer,
    inverse=lambda y, *_: [ops.add(floor(y), step) for step in (-HALF, HALF)],
    repeated_jumps=lambda x: cos(ops.multiply(math.pi, x)),
)
modulo = Operator(
    "mod",
    arithmetic.modulo,
    derivative=lambda i, x, y: ops.negate(floor(ops.divide(x, y))) if i else 1,
    bounds=lambda _, y: Interval(min(y.low, 0), max(y.high, 0)),
    repeated_jumps=lambda x, y: _sine_of_half_turns(ops.divide(x, y)),
    keeps_whole=True,
)
choose = _counting("choose", math.comb, _log_choose)
factorial = _counting("factorial", math.factorial, lambda n: math.lgamma(min(n, 10**9) + 1))


def _power_derivative(position: int, base: Term, exponent: Term) -> Term:
    if position == 0:
        return ops.multiply(exponent, ops.power(base, ops.subtract(exponent, 1)))
    return ops.multiply(ops.power(base, exponent), log(base))


def _power_inverse(y: Term, position: int, base: Term, exponent: Term) -> list[Term]:
    if position == 1:
        return [ops.divide(log(y), log(base))]
    root = ops.power(y if ops.is_even(exponent) else absolute(y), ops.divide(1, exponent))
    return [root, ops.negate(root)]


ops.power.rules.update(
    Rules(derivative=_power_derivative, inverse=_power_inverse)
)  # They need the logarithm.
