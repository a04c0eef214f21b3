"""The functions of one or two numbers, on terms."""

import math
from collections.abc import Callable

import numpy as np

from bayeslang.model.expression import Operator, Term, applies
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_BITS, HALF, Floats, Value, is_exact, to_float


def _floating(name: str, function: Callable[[Floats], Floats]) -> Operator:
    return Operator(name, lambda x: function(to_float(x)))


def _rounding(name: str, exact: Callable[[Value], int], floating: Callable[[Floats], Floats]) -> Operator:
    def rounded(x: Value) -> Value:
        if isinstance(x, np.ndarray) and x.dtype != object:
            return floating(x) if x.dtype.kind == "f" else x
        return arithmetic.elementwise(lambda v: exact(v) if is_exact(v) or math.isfinite(v) else v, x)

    return Operator(name, rounded)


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

    return Operator(name, lambda *values: arithmetic.elementwise(one, *values))


def _log_choose(n: int, k: int) -> float:
    """An upper bound that is within a factor of two."""
    k = min(k, n - k)
    return to_float(k) * (1 + math.log(n) - math.log(k)) if k > 0 else 0.0


def log_logistic(x: Floats) -> Floats:
    return np.minimum(x, 0.0) - np.log1p(np.exp(-np.abs(x)))


class _Inverse(Operator):
    """A function that undoes another, which is cancelled before it can overflow."""

    undoes: Operator

    def build(self, *arguments: Term) -> Term:
        return arguments[0].arguments[0] if applies(arguments[0], self.undoes) else super().build(*arguments)


exp = _floating("exp", np.exp)
logistic = _floating("logistic", lambda x: 1 / (1 + np.exp(-x)))
log = _Inverse("log", arithmetic.log)
logit = _Inverse("logit", lambda p: arithmetic.log(p) - arithmetic.log(arithmetic.subtract(1, p)))
log.undoes, logit.undoes = exp, logistic
sin, cos, tan = _floating("sin", np.sin), _floating("cos", np.cos), _floating("tan", np.tan)
absolute = Operator("abs", lambda x: abs(arithmetic.add(x, 0) if is_exact(x) else x))
floor = _rounding("floor", math.floor, np.floor)
ceil = _rounding("ceil", math.ceil, np.ceil)
nearest_integer = _rounding(
    "round",
    lambda x: (1 if x > 0 else -1) * math.floor(abs(x) + HALF),
    lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
)
modulo = Operator("mod", arithmetic.modulo)
choose = _counting("choose", math.comb, _log_choose)
factorial = _counting("factorial", math.factorial, lambda n: math.lgamma(min(n, 10**9) + 1))
