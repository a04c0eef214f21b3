"""The built-in functions of numbers, which go element by element."""

import math

from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.operands.elementwise import (
    NOT_NEGATIVE,
    Operation,
    apply,
    check_divisor,
    check_domain,
)
from bayeslang.interpreter.values.estimates import weighed
from bayeslang.interpreter.values.types import Doubt, Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator, Term
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.syntax import tree


def _logarithm(base: int) -> Operation:
    return lambda x: ops.divide(fn.log(x), fn.log(base))


def _round(x: Term, places: Term = 0) -> Term:
    scale = ops.power(10, places)
    return ops.divide(fn.nearest_integer(ops.multiply(x, scale)), scale)


ELEMENTWISE: dict[str, tuple[Operation, int]] = {
    "exp": (fn.exp, 1),
    "log": (fn.log, 1),
    "log10": (_logarithm(10), 1),
    "log2": (_logarithm(2), 1),
    "sqrt": (ops.sqrt, 1),
    "abs": (fn.absolute, 1),
    "floor": (fn.floor, 1),
    "ceil": (fn.ceil, 1),
    "round": (_round, 1),
    "mod": (fn.modulo, 2),
    "sin": (fn.sin, 1),
    "cos": (fn.cos, 1),
    "tan": (fn.tan, 1),
    "logit": (fn.logit, 1),
    "logistic": (fn.logistic, 1),
    "choose": (fn.choose, 2),
    "factorial": (fn.factorial, 1),
}


_LOGARITHMS = {"log": math.e, "log10": 10, "log2": 2}


def _domain(name: str, operation: Operation) -> Interval | None:
    if isinstance(operation, Operator):
        return operation.rules.get("domain")
    return NOT_NEGATIVE if name in (*_LOGARITHMS, "sqrt") else None


def of_numbers(scope: Scope, node: tree.Call) -> Quantity:
    name, span = node.callee.name.lower(), node.span
    operation, count = ELEMENTWISE[name]
    if (name, len(node.arguments)) != ("round", 2):
        check_arity(node, count, "log(x) / log(base)" if name == "log" and node.arguments else None)
    operands = [conversions.number(scope, argument) for argument in node.arguments]
    x = operands[0]
    if name in _LOGARITHMS and x.doubt and (weight := x.doubt.weight):
        scale = math.log(_LOGARITHMS[name])
        value = arithmetic.scalar(weight.log / scale)
        return Quantity(value, keys=x.keys, doubt=Doubt(weight.log_error / scale, weight.method))
    if name == "exp" and not x.is_list and x.is_constant and -math.inf < x.term < -LOG_RANGE:
        error, method, _ = x.doubt or Doubt(0.0, Method.CLOSED_FORM)
        return weighed(Weight(to_float(x.term), error, method))
    if name == "mod":
        check_divisor(scope, operands[1].term, span)
    elif not x.is_constant and (domain := _domain(name, operation)):
        outside = "negative" if domain == NOT_NEGATIVE else f"outside {domain.low} to {domain.high}"
        check_domain(scope, x.term, domain, span, f"{quoted(node.arguments[0].span)} can be {outside}")
    return apply(scope, operation, operands, span, has_poles=name.startswith("log"))
