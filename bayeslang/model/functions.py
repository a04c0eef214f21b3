"""The table of functions of one or two numbers. `Rules` says what each entry means."""

import math
from collections.abc import Callable
from functools import partial
from typing import Unpack

import numpy as np

from bayeslang.distributions.parameters import POSITIVE
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Rules, Term, Usage, as_value
from bayeslang.numerics import arithmetic, elementary, interval
from bayeslang.numerics.arithmetic import EXACT_BITS, HALF, Floats, Number, Numeric, Value, to_float
from bayeslang.numerics.branching import everywhere
from bayeslang.numerics.elementary import transcendental
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.special.stirling import log_beta


class _Formula(Operator):
    """A function that is written in other operators, and so needs no rules of algebra."""

    def __init__(self, name: str, formula: Callable[..., Term], **rules: Unpack[Rules]) -> None:
        super().__init__(name, lambda *values: as_value(formula(*values)), **rules)
        self._formula = formula

    def __call__(self, *arguments: Term) -> Term:
        return self._formula(*arguments)


def _increasing(name: str, function: Callable[[Numeric], Numeric], **rules: Unpack[Rules]) -> Operator:
    rules["bounds"] = partial(interval.image, function)
    return Operator(name, function, **rules)


def _rounding(name: str, function: Callable[[Numeric], Numeric], **rules: Unpack[Rules]) -> Operator:
    rules["is_step"], rules["bounds"] = True, lambda x: Interval(*interval.image(function, x)[:2])
    return Operator(name, function, **rules)


def _counting(exact: Callable[..., int], log_size: Callable[..., Floats], usage: Usage) -> Operator:
    """A function of whole numbers, exact while its result is within the budget.

    `log_size` is at most twice the log of the result.
    """

    def one(*numbers: Number) -> Value:
        if not all(n >= 0 and n % 1 == 0 for n in numbers):
            return math.nan
        whole = [int(n) for n in numbers]
        return (
            arithmetic.settle(exact(*whole)) if log_size(*whole) < 2 * EXACT_BITS * math.log(2) else math.inf
        )

    return Operator(
        usage.name, partial(arithmetic.elementwise, one), usage=usage, domain=Interval(0), keeps_whole=True
    )


def _logarithm(base: int, example: str) -> Operator:
    return _Formula(
        f"log{base}",
        lambda x: ops.divide(log(x), log(base)),
        usage=Usage(f"log{base}(x)", f"The logarithm to base {base}.", example),
        domain=Interval(0),
        poles=lambda x: [x],
    )


def _round(x: Term, places: Term = 0) -> Term:
    scale = ops.power(10, places)
    return ops.divide(nearest_integer(ops.multiply(x, scale)), scale)


def _log_choose(n: int, k: int) -> float:
    """An upper bound that is within a factor of two."""
    k = min(k, n - k)
    return to_float(k) * (1 + math.log(n) - math.log(k)) if k > 0 else 0.0


def _gamma(x: Number) -> Value:
    if x % 1 == 0 or not x > 0:
        return factorial.function(x - 1)
    return math.gamma(x) if 1e-308 < x < 171.6 else math.inf


def _beta(a: Number, b: Number) -> Value:
    if not (a > 0 and b > 0):
        return math.nan
    if a % 1 == 0 and b % 1 == 0:
        return arithmetic.divide(a + b, arithmetic.multiply(a * b, choose.function(a + b, a)))
    return float(np.exp(log_beta(to_float(a), to_float(b))))


def _softplus(x: Floats) -> Floats:
    direct: Floats
    if np.size(rising := np.exp(x)) < 500:
        direct = np.log1p(rising)
    else:  # `log` is twice as quick, and the last part is what the sum lost to rounding.
        direct = np.log(whole := 1 + rising) + (rising - (whole - 1)) / whole
    return direct if everywhere(direct < np.inf) else np.where(rising == np.inf, x, direct)[()]


def _log_softplus(x: Floats) -> Floats:
    return np.where(x < -40, x, np.log(_softplus(x)))  # Below -40, log1p(e^x) is e^x to the last bit.


def _sine_of_half_turns(x: Term) -> Term:
    return sin(ops.multiply(math.pi, x))


exp: Operator = _increasing(
    "exp",
    elementary.exp,
    usage=Usage("exp(x)", "e to the power x.", "exp(1)"),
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
    usage=Usage("log(x)", "The natural logarithm.", "log(10)"),
    domain=Interval(0),
    derivative=lambda _, x: ops.divide(1, x),
    inverse=lambda y, *_: [exp(y)],
    poles=lambda x: [x],
    undoes=exp,
)
log10 = _logarithm(10, "log10(2)")
log2 = _logarithm(2, "log2(10)")
sqrt = _Formula("sqrt", ops.sqrt, usage=Usage("sqrt(x)", "The square root.", "sqrt(2)"), domain=Interval(0))
logistic: Operator = _increasing(
    "logistic",
    transcendental(lambda x: 1 / (1 + np.exp(-x)), at_zero=HALF),
    usage=Usage("logistic(x)", "The probability with log odds x.", "logistic(2)"),
    definition=lambda x: ops.divide(1, ops.add(1, exp(ops.negate(x)))),
    derivative=lambda _, x: ops.multiply(logistic(x), logistic(ops.negate(x))),
    inverse=lambda y, *_: [logit(y)],
    log=lambda x: ops.negate(softplus(ops.negate(x))),
    complement=lambda x: logistic(ops.negate(x)),
)
logit: Operator = _increasing(
    "logit",
    elementary.logit,
    usage=Usage("logit(p)", "The log odds, log(p / (1 - p)).", "logit(0.75)"),
    definition=lambda p: ops.subtract(log(p), log(ops.subtract(1, p))),
    domain=Interval(0, 1),
    derivative=lambda _, p: ops.divide(1, ops.multiply(p, ops.subtract(1, p))),
    inverse=lambda y, *_: [logistic(y)],
    poles=lambda p: [p, ops.subtract(1, p)],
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
    usage=Usage("sin(x)", "The sine, in radians.", "sin(pi / 6)"),
    derivative=lambda _, x: cos(x),
    bounds=lambda _: Interval(-1, 1),
    period=2 * math.pi,
)
cos: Operator = Operator(
    "cos",
    transcendental(np.cos, at_zero=1),
    usage=Usage("cos(x)", "The cosine, in radians.", "cos(pi / 3)"),
    derivative=lambda _, x: ops.negate(sin(x)),
    bounds=lambda _: Interval(-1, 1),
    period=2 * math.pi,
)
tan: Operator = Operator(
    "tan",
    transcendental(np.tan, at_zero=0),
    usage=Usage("tan(x)", "The tangent, in radians.", "tan(pi / 4)"),
    derivative=lambda _, x: ops.power(cos(x), -2),
    period=math.pi,
    repeated_jumps=cos,
)
absolute = Operator(
    "abs",
    elementary.absolute,
    usage=Usage("abs(x)", "The absolute value.", "abs(-3)"),
    derivative=lambda _, x: ops.where(ops.less(x, 0), -1, 1),
    bounds=interval.absolute,
    inverse=lambda y, *_: [y, ops.negate(y)],
    kinks=lambda x: [(x, 0)],
    keeps_whole=True,
)
floor: Operator = _rounding(
    "floor",
    elementary.floor,
    usage=Usage("floor(x)", "The largest whole number not above x.", "floor(2.7)"),
    inverse=lambda y, *_: [floor(y), ops.add(floor(y), 1)],
    repeated_jumps=_sine_of_half_turns,
)
ceil: Operator = _rounding(
    "ceil",
    elementary.ceil,
    usage=Usage("ceil(x)", "The smallest whole number not below x.", "ceil(2.1)"),
    definition=lambda x: ops.negate(floor(ops.negate(x))),
    inverse=lambda y, *_: [ceil(y), ops.add(ceil(y), -1)],
    repeated_jumps=_sine_of_half_turns,
)
nearest_integer = _rounding(
    "round",
    elementary.nearest_integer,
    definition=lambda x: ops.multiply(ops.where(ops.less(x, 0), -1, 1), floor(ops.add(absolute(x), HALF))),
    inverse=lambda y, *_: [ops.add(floor(y), step) for step in (-HALF, HALF)],
    repeated_jumps=lambda x: cos(ops.multiply(math.pi, x)),
)
rounded = _Formula(
    "round",
    _round,
    usage=Usage(
        "round(x)\nround(x, places)",
        "The nearest whole number, or x to that many decimals. Halves go away from 0.",
        "round(2.5)",
    ),
)
modulo = Operator(
    "mod",
    arithmetic.modulo,
    usage=Usage("mod(x, y)", "The remainder of x divided by y.", "mod(17, 5)"),
    definition=lambda x, y: ops.subtract(x, ops.multiply(y, floor(ops.divide(x, y)))),
    divisor=1,
    derivative=lambda i, x, y: ops.negate(floor(ops.divide(x, y))) if i else 1,
    bounds=lambda _, y: Interval(min(y.low, 0), max(y.high, 0)),
    repeated_jumps=lambda x, y: _sine_of_half_turns(ops.divide(x, y)),
    keeps_whole=True,
)
choose = _counting(
    math.comb, _log_choose, Usage("choose(n, k)", "The binomial coefficient.", "choose(18, 4)")
)
factorial = _counting(
    math.factorial,
    lambda n: math.lgamma(min(n, 10**9) + 1),
    Usage("factorial(n)", "The product of 1 to n.", "factorial(6)"),
)
gammafn = Operator(
    "gammafn",
    partial(arithmetic.elementwise, _gamma),
    usage=Usage("gammafn(x)", "The gamma function, Γ(x), of a positive number.", "gammafn(1/2)"),
    domain=POSITIVE,
    bounds=lambda _: POSITIVE,
)
betafn = Operator(
    "betafn",
    partial(arithmetic.elementwise, _beta),
    usage=Usage("betafn(a, b)", "The beta function, Γ(a) Γ(b) / Γ(a + b).", "betafn(5, 15)"),
    domain=POSITIVE,
    bounds=lambda *_: POSITIVE,
)

IN_SCRIPTS: dict[str, Operator] = {
    each.rules["usage"].name: each
    for each in globals().values()
    if isinstance(each, Operator) and "usage" in each.rules
}
"""The operators above that have a `usage`, by the names that scripts call them."""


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
