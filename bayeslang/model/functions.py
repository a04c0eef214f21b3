"""The functions of one or two numbers, on terms."""

import math
from collections.abc import Callable

import numpy as np

from bayeslang.model.expression import Operator, Term, applies
from bayeslang.numerics import arithmetic, elementary
from bayeslang.numerics.arithmetic import EXACT_BITS, HALF, Floats, Value, to_float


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


exp = Operator("exp", elementary.exp)
logistic = Operator("logistic", elementary.transcendental(lambda x: 1 / (1 + np.exp(-x)), at_zero=HALF))
log = _Inverse("log", elementary.log)
logit = _Inverse("logit", elementary.logit)
log.undoes, logit.undoes = exp, logistic
sin = Operator("sin", elementary.transcendental(np.sin, at_zero=0))
cos = Operator("cos", elementary.transcendental(np.cos, at_zero=1))
tan = Operator("tan", elementary.transcendental(np.tan, at_zero=0))
absolute = Operator("abs", elementary.absolute)
floor = Operator("floor", elementary.floor)
ceil = Operator("ceil", elementary.ceil)
nearest_integer = Operator("round", elementary.nearest_integer)
modulo = Operator("mod", arithmetic.modulo)
choose = _counting("choose", math.comb, _log_choose)
factorial = _counting("factorial", math.factorial, lambda n: math.lgamma(min(n, 10**9) + 1))
