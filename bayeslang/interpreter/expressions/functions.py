"""The built-in functions."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter import conversions, data
from bayeslang.interpreter.expressions import collections
from bayeslang.interpreter.expressions.elementwise import (
    LOG_RANGE,
    NOT_NEGATIVE,
    UNIT,
    Operation,
    apply,
    check_divisor,
    check_domain,
    weighed,
)
from bayeslang.interpreter.hazards import confine
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.values import (
    Doubt,
    Items,
    Meaning,
    Quantity,
    Range,
    Set,
    Weighted,
    estimated,
)
from bayeslang.interpreter.wording import brief, mismatch, plural, quoted
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Expr, Term
from bayeslang.model.ranges import bounds
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length
from bayeslang.numerics.weight import Weight
from bayeslang.syntax import tree


def _logarithm(base: int, direct: Callable[[Term], Term]) -> Operation:
    def logarithm(x: Term) -> Term:
        if isinstance(x, Expr) or not np.all((abs(to_float(x) - 1) > 0.5) & np.isfinite(np.log(to_float(x)))):
            return ops.divide(fn.log(x), math.log(base))
        return arithmetic.scalar(direct(to_float(x)))  # Whole for a power of the base.

    return logarithm


def _round(x: Term, places: Term = 0) -> Term:
    scale = ops.power(10, places)
    return ops.divide(fn.nearest_integer(ops.multiply(x, scale)), scale)


ELEMENTWISE: dict[str, tuple[Operation, int]] = {
    "exp": (fn.exp, 1),
    "log": (fn.log, 1),
    "log10": (_logarithm(10, np.log10), 1),
    "log2": (_logarithm(2, np.log2), 1),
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
_FOLDS = {
    "sum": (ops.add, vectors.total),
    "prod": (ops.multiply, vectors.product),
    "max": (ops.maximum, vectors.largest),
    "min": (ops.minimum, vectors.smallest),
}


def check_arity(node: tree.Call, count: int, form: str | None = None) -> None:
    if len(node.arguments) != count:
        name = node.callee.name
        message = f"`{name}` takes {plural(count, 'argument')}, not {len(node.arguments)}"
        raise BayesError(message, form and f"write `{form}`", node.span)


def _elementwise(scope: Scope, node: tree.Call) -> Quantity:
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
    elif not x.is_constant and (name in _LOGARITHMS or name in ("sqrt", "factorial", "choose")):
        check_domain(scope, x.term, NOT_NEGATIVE, span, f"{quoted(node.arguments[0].span)} can be negative")
    elif not x.is_constant and name == "logit":
        check_domain(scope, x.term, UNIT, span, f"{quoted(node.arguments[0].span)} can be outside 0 to 1")
    return apply(scope, operation, operands, span, has_poles=name.startswith("log"))


def _only_argument(scope: Scope, node: tree.Call) -> Meaning:
    inside = ", ".join(brief(argument.span) for argument in node.arguments[:3])
    check_arity(node, 1, f"{node.callee.name}([{inside}])")
    return scope.value(node.arguments[0])


def _fold(scope: Scope, node: tree.Call) -> Quantity:
    name = node.callee.name.lower()
    operator, reduction = _FOLDS[name]
    if name in ("min", "max") and len(node.arguments) > 1:
        return apply(scope, operator, [conversions.number(scope, x) for x in node.arguments], node.span)
    value, span = _only_argument(scope, node), node.arguments[0].span
    if isinstance(value, Quantity) and name in data.STATISTICS and data.is_data(value.term):
        return estimated(data.statistic(name, conversions.as_number(value, span).term, scope.reads))
    values = collections.as_list(scope, value, span)
    if not collections.length(values):
        if name in ("min", "max"):
            raise BayesError(f"{quoted(span)} is empty, so it has no `{name}`", None, span)
        return Quantity(operator.identity)
    if isinstance(values, Quantity):
        return apply(scope, reduction, (conversions.as_number(values, span)._replace(keys=None),), node.span)
    operands = [conversions.as_number(item, span) for item in values.items]
    if values.present:
        absent = _stand_in(scope, name, operands, values.present, node)
        pairs = zip(operands, values.present, strict=True)
        operands = [Quantity(ops.where(there, x.term, absent), keys=x.keys) for x, there in pairs]
    return apply(scope, operator, operands, node.span)


def _stand_in(
    scope: Scope, name: str, operands: Sequence[Quantity], present: Sequence[Term], node: tree.Call
) -> Term:
    """What an element that is not there counts as. A finite number keeps the result exact."""
    if name in ("sum", "prod"):
        return _FOLDS[name][0].identity
    error = BayesError(
        f"{quoted(node.arguments[0].span)} can be empty, and then has no `{name}`", None, node.span
    )
    confine(scope, ops.add(0, *present), Interval(1), lambda _: error)
    ends = [bounds(operand.term) for operand in operands]
    return min(end.low for end in ends) if name == "max" else max(end.high for end in ends)


def _count(scope: Scope, node: tree.Call) -> Quantity:
    value = _only_argument(scope, node)
    value = value.members if isinstance(value, Set) else value
    if isinstance(value, Range):
        return Quantity(ops.maximum(0, ops.add(ops.subtract(value.high, value.low), 1)))
    if isinstance(value, data.DataTable):
        return Quantity(data.row_count(value, scope.reads))
    if isinstance(value, Quantity) and data.is_data(value.term):
        return estimated(data.statistic("count", value.term, scope.reads))
    values = collections.as_list(scope, value, node.arguments[0].span)
    present = isinstance(values, Items) and values.present
    return Quantity(ops.add(0, *present) if present else collections.length(values))


def numbers(scope: Scope, value: Meaning, node: tree.Expression) -> Quantity:
    """A vector of numbers that is not empty."""
    values = conversions.as_number(collections.as_list(scope, value, node.span), node.span)
    if not collections.length(values):
        raise BayesError(f"{quoted(node.span)} is empty", None, node.span)
    return values


def _extreme(scope: Scope, node: tree.Call) -> Meaning:
    values = numbers(scope, _only_argument(scope, node), node.arguments[0])
    position = vectors.argmax(
        values.term if node.callee.name.lower() == "argmax" else ops.negate(values.term)
    )
    doubt = None if isinstance(position, Expr) else values.doubt and Doubt(0.0, values.doubt.method)
    if values.keys is None:
        return Quantity(ops.add(position, 1), doubt=doubt)
    return collections.picked(values.keys.values, position, doubt)


def _repeat(scope: Scope, node: tree.Call) -> Meaning:
    check_arity(node, 2, "repeat(value, times)")
    value, times = (
        scope.value(node.arguments[0]),
        conversions.count(scope, node.arguments[1], "the number of times"),
    )
    is_list = isinstance(value, Range | Items) or getattr(value, "is_list", False)
    values = collections.as_list(scope, value, node.span) if is_list else collections.listed([value])
    size = collections.length(values)
    check_length(max(size, 1) * times)
    if isinstance(values, Items):
        return Items(values.items * times, None, values.present and values.present * times)
    return conversions.rearranged(values, np.tile(np.arange(size), times))


def _linspace(scope: Scope, node: tree.Call) -> Quantity:
    check_arity(node, 3, "linspace(first, last, count)")
    first, last = (
        conversions.single(scope, conversions.number(scope, x), x.span, "an end") for x in node.arguments[:2]
    )
    count = conversions.count(scope, node.arguments[2], "the number of points")
    check_length(count)
    if math.inf in (abs(first), abs(last)):
        raise BayesError("the ends of `linspace` must be finite", None, node.span)
    step = arithmetic.divide(arithmetic.subtract(last, first), max(count - 1, 1))
    if count <= 25 * EXACT_ELEMENTS and isinstance(step, int | Fraction):
        return Quantity(arithmetic.array([arithmetic.settle(first + k * step) for k in range(count)]))
    k = np.arange(count)  # One division last, so that a point such as 0.3 is the float nearest to it.
    return Quantity((to_float(first) * (max(count - 1, 1) - k) + to_float(last) * k) / max(count - 1, 1))


def _normalize(scope: Scope, node: tree.Call) -> Meaning:
    value, argument = _only_argument(scope, node), node.arguments[0]
    weights = value.weights if isinstance(value, Weighted) else value
    if isinstance(weights, Items) and not weights.present:
        parts = [conversions.as_number(item, argument.span) for item in weights.items]
        total = apply(scope, ops.add, parts, node.span)
        shares: Meaning = weights._replace(items=tuple(_share(scope, part, total, node) for part in parts))
    elif isinstance(weights, Set):
        raise mismatch(weights, "a list or a table of weights", argument.span)
    else:
        vector = numbers(scope, weights, argument)
        shares = _share(
            scope, vector, apply(scope, vectors.total, (vector._replace(keys=None),), node.span), node
        )
    return value._replace(weights=shares) if isinstance(value, Weighted) else shares


def _share(scope: Scope, weight: Quantity, total: Quantity, node: tree.Call) -> Quantity:
    span = node.arguments[0].span
    confine(scope, weight.term, NOT_NEGATIVE, lambda _: BayesError("a weight cannot be negative", None, span))
    check_divisor(scope, total.term, node.span)
    return apply(scope, ops.divide, (weight, total), node.span)


FUNCTIONS: dict[str, Callable[[Scope, tree.Call], Meaning]] = {
    **dict.fromkeys(ELEMENTWISE, _elementwise),
    **dict.fromkeys(_FOLDS, _fold),
    "argmax": _extreme,
    "argmin": _extreme,
    "count": _count,
    "repeat": _repeat,
    "linspace": _linspace,
    "normalize": _normalize,
}
