"""The built-in functions of lists."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading
from bayeslang.interpreter.context.domain_checks import check_within
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.functions.of_sequences import value_count
from bayeslang.interpreter.operands import conversions, dates, lists
from bayeslang.interpreter.operands.arguments import check_arity, only_argument
from bayeslang.interpreter.operands.elementwise import FROM_ZERO, apply, check_divisor, of_weights
from bayeslang.interpreter.values.constant_errors import is_past_floats
from bayeslang.interpreter.values.inspection import is_column, is_list
from bayeslang.interpreter.values.types import Items, MixtureTable, Quantity, Range, ScriptValue, Set
from bayeslang.interpreter.values.wording import brief, mismatch, quoted
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term
from bayeslang.model.ranges import bounds
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree

FOLDS = {
    "sum": (ops.add, vectors.total),
    "prod": (ops.multiply, vectors.product),
    "max": (ops.maximum, vectors.largest),
    "min": (ops.minimum, vectors.smallest),
}


def fold(scope: Scope, node: tree.Call) -> Quantity:
    name = node.callee.name.lower()
    if name in ("min", "max") and len(node.arguments) > 1:
        return apply(scope, FOLDS[name][0], [conversions.number(scope, x) for x in node.arguments], node.span)
    return dates.of_statistic(name, only_argument(scope, node), partial(_folded, scope, node, name))


def _folded(scope: Scope, node: tree.Call, name: str, value: ScriptValue) -> Quantity:
    (operator, reduction), span = FOLDS[name], node.arguments[0].span
    if name in data.STATISTICS and is_column(value):
        return reading.statistic(scope, name, conversions.as_number(value, span).term)
    values = lists.as_list(scope, value, span)
    if not lists.length(values):
        if name in ("min", "max"):
            raise BayesError(f"{quoted(span)} is empty, so it has no `{name}`", None, span)
        return Quantity(operator.identity)
    if isinstance(values, Quantity):
        return apply(scope, reduction, (conversions.as_number(values, span)._replace(keys=None),), node.span)
    operands = [conversions.as_number(item, span) for item in values.items]
    if values.present:
        absent = _neutral(scope, name, operands, values.present, node)
        pairs = zip(operands, values.present, strict=True)
        operands = [Quantity(ops.where(there, x.term, absent), keys=x.keys) for x, there in pairs]
    return apply(scope, operator, operands, node.span)


def _neutral(
    scope: Scope, name: str, operands: Sequence[Quantity], present: Sequence[Term], node: tree.Call
) -> Term:
    """What an element that is not there counts as. A finite number keeps the result exact."""
    if name in ("sum", "prod"):
        return FOLDS[name][0].identity
    error = BayesError(
        f"{quoted(node.arguments[0].span)} can be empty, and then has no `{name}`", None, node.span
    )
    check_within(scope, ops.add(0, *present), Interval(1), lambda _: error)
    ends = [bounds(operand.term) for operand in operands]
    return min(end.low for end in ends) if name == "max" else max(end.high for end in ends)


def count(scope: Scope, node: tree.Call) -> Quantity:
    if len(node.arguments) == 1 and (found := _count_of_unique(scope, node.arguments[0])):
        return found
    value = only_argument(scope, node)
    value = value.members if isinstance(value, Set) else value
    if isinstance(value, Range):
        return Quantity(ops.maximum(0, ops.add(ops.subtract(value.high, value.low), 1)))
    if isinstance(value, data.DataTable):
        return Quantity(reading.row_count(scope, value))
    if is_column(value):
        return reading.statistic(scope, "count", value.term)
    values = lists.as_list(scope, value, node.arguments[0].span)
    if isinstance(values, Items) and values.keys and node.arguments[0].span.text in scope.given:
        scope.note(f"`{brief(node.span)}` counts the keys of a dict; for its rows, count one of its columns")
    present = isinstance(values, Items) and values.present
    return Quantity(ops.add(0, *present) if present else lists.length(values))


def _count_of_unique(scope: Scope, node: tree.Expression) -> Quantity | None:
    """A random list's different values are not known, but their number is a quantity like any other."""
    if not isinstance(node, tree.Call) or node.callee.name != "unique" or scope.is_variable("unique"):
        return None
    value = only_argument(scope, node)
    if not isinstance(value, Quantity) or value.is_constant or is_column(value):
        return None
    span = node.arguments[0].span
    return Quantity(value_count(lists.as_list(scope, value, span), span))


def extreme(scope: Scope, node: tree.Call) -> ScriptValue:
    values = lists.numbers(scope, only_argument(scope, node), node.arguments[0].span)
    position = vectors.argmax(
        values.term if node.callee.name.lower() == "argmax" else ops.negate(values.term)
    )
    if values.keys is None:
        return Quantity(ops.add(position, 1), method=values.method)
    return lists.picked(values.keys.values, position, values.method)


def repeat(scope: Scope, node: tree.Call) -> ScriptValue:
    check_arity(node, 2, "repeat(value, times)")
    value, times = (
        scope.value(node.arguments[0]),
        conversions.count(scope, node.arguments[1], "the number of times"),
    )
    spreads = isinstance(value, Range | Items) or is_list(value)
    values = lists.as_list(scope, value, node.span) if spreads else lists.listed([value])
    size = lists.length(values)
    check_length(max(size, 1) * times)
    if isinstance(values, Items):
        return Items(values.items * times, None, values.present and values.present * times)
    return conversions.rearranged(values, np.tile(np.arange(size), times))


def linspace(scope: Scope, node: tree.Call) -> Quantity:
    check_arity(node, 3, "linspace(first, last, count)")
    first, last = (
        conversions.single(scope, conversions.number(scope, x), x.span, "an end") for x in node.arguments[:2]
    )
    count = conversions.count(scope, node.arguments[2], "the number of points")
    check_length(count)
    if math.inf in (abs(first), abs(last)):
        raise BayesError("the ends of `linspace` must be finite", None, node.span)
    step = arithmetic.divide(arithmetic.subtract(last, first), max(count - 1, 1))
    if isinstance(step, int | Fraction):
        return Quantity(ops.add(first, ops.multiply(step, np.arange(count))))
    k = np.arange(count)  # One division last, so that a point such as 0.3 is the float nearest to it.
    return Quantity((to_float(first) * (max(count - 1, 1) - k) + to_float(last) * k) / max(count - 1, 1))


def normalize(scope: Scope, node: tree.Call) -> ScriptValue:
    value, argument = only_argument(scope, node), node.arguments[0]
    weights = value.weights if isinstance(value, MixtureTable) else value
    if isinstance(weights, Items) and not weights.present:
        parts = [conversions.as_number(item, argument.span) for item in weights.items]
        total = apply(scope, ops.add, parts, node.span)
        shares: Quantity | Items = weights._replace(
            items=tuple(_share(scope, part, total, node) for part in parts)
        )
    elif isinstance(weights, Set):
        raise mismatch(weights, "a list or a table of weights", argument.span)
    elif is_column(weights):  # It stays a formula of the row.
        column = conversions.as_number(weights, argument.span)
        least, total = (reading.statistic(scope, x, column.term) for x in ("min", "sum"))
        _share(scope, least, total, node)
        shares = _share(scope, column, total, node)
    else:
        vector = lists.numbers(scope, weights, argument.span)
        shares = _share(
            scope, vector, apply(scope, vectors.total, (vector._replace(keys=None),), node.span), node
        )
    return value._replace(weights=shares) if isinstance(value, MixtureTable) else shares


def _share(scope: Scope, weight: Quantity, total: Quantity, node: tree.Call) -> Quantity:
    span = node.arguments[0].span
    check_within(
        scope, weight.term, FROM_ZERO, lambda _: BayesError("a weight cannot be negative", None, span)
    )
    if is_past_floats(total) and (share := of_weights(ops.divide, weight, total, node.span)):
        return share
    check_divisor(scope, total.term, node.span)
    return apply(scope, ops.divide, (weight, total), node.span)
