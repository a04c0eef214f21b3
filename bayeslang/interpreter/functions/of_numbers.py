"""The built-in functions of numbers, which go element by element."""

import math

from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.arguments import check_arity
from bayeslang.interpreter.operands.elementwise import FROM_ZERO, apply, check_divisor, check_domain
from bayeslang.interpreter.values.types import Quantity
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, to_float
from bayeslang.numerics.branching import anywhere, everywhere
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.syntax import tree

_LOGARITHMS = {"log": math.e, "log10": 10, "log2": 2}


def of_numbers(scope: Scope, node: tree.Call) -> Quantity:
    name, span = node.callee.name.lower(), node.span
    operator = IN_SCRIPTS[name]
    rules, arities = operator.rules, operator.rules["usage"].arities
    if len(node.arguments) not in arities:
        check_arity(node, arities[0], "log(x) / log(base)" if name == "log" and node.arguments else None)
    operands = [conversions.number(scope, argument) for argument in node.arguments]
    x = operands[0]
    if name in _LOGARITHMS and (weight := x.weight):
        scale = math.log(_LOGARITHMS[name])
        value = arithmetic.scalar(weight.log / scale)
        return Quantity(value, keys=x.keys, error=weight.log_error / scale, method=weight.method)
    if name == "exp" and x.is_constant and _underflows(log := to_float(x.numeric)):
        return Quantity.of(Weight(log, x.error, max(x.method, Method.CLOSED_FORM)), keys=x.keys)
    if "divisor" in rules:
        check_divisor(scope, operands[rules["divisor"]].term, span)
    if not x.is_constant and (domain := rules.get("domain")):
        outside = "negative" if domain == FROM_ZERO else f"outside {domain.low} to {domain.high}"
        check_domain(scope, x.term, domain, span, f"{quoted(node.arguments[0].span)} can be {outside}")
    return apply(scope, operator, operands, span, has_poles="poles" in rules)


def _underflows(log: Floats) -> bool:
    """Whether some exponential is too small for a float, and none too large."""
    return anywhere((log < -LOG_RANGE) & (log > -math.inf)) and everywhere(log < LOG_RANGE)
