"""The built-in functions that join a list's events, or look at the order of its elements."""

import numpy as np

from bayeslang.errors import AccuracyError, Span
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions, dates, lists
from bayeslang.interpreter.operands.arguments import only_argument
from bayeslang.interpreter.operands.elementwise import apply, can_hit_a_point
from bayeslang.interpreter.values.kinds import EVENT
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import operators as ops
from bayeslang.model import sequences, vectors
from bayeslang.model.expression import Expr, Term
from bayeslang.numerics import arithmetic
from bayeslang.syntax import tree


def quantifier(scope: Scope, node: tree.Call) -> Quantity:
    """`any` and `all`. An element that is not there has no say."""
    is_any, span = node.callee.name == "any", node.arguments[0].span if node.arguments else node.span
    values = lists.as_list(scope, only_argument(scope, node), span)
    if not lists.length(values):
        return Quantity(not is_any, EVENT)
    if isinstance(values, Quantity):
        events = conversions.as_event(values, span)._replace(keys=None)
        return apply(scope, sequences.any_of if is_any else sequences.all_of, (events,), node.span, EVENT)
    operands = []
    for item, there in lists.each(values):
        event = conversions.as_event(item, span)
        term = ops.both(there, event.term) if is_any else ops.either(ops.negation(there), event.term)
        operands.append(event._replace(term=term))
    return apply(scope, ops.either if is_any else ops.both, operands, node.span, EVENT)


def distinct(scope: Scope, node: tree.Call) -> Quantity:
    values = lists.as_list(scope, only_argument(scope, node), node.arguments[0].span)
    if isinstance(values, Items) and lists.is_known(values):
        return Quantity(lists.length(lists.distinct(values)) == lists.length(values), EVENT)
    count = value_count(values, node.arguments[0].span)
    return Quantity(ops.equal(count, lists.length(values)), EVENT)


def value_count(values: ScriptValue, span: Span) -> Term:
    """How many different values a list has."""
    vector = conversions.as_quantity(values, span, "a list of numbers or labels")
    term, size = vector.term, lists.length(vector)
    if size < 2:
        return size
    if vector.is_approximate:
        _check_apart(vector, span)
    if isinstance(term, Expr) and not can_hit_a_point(term) and _are_unknowns(term):
        return size  # Continuous unknowns never tie.
    return sequences.value_count(term)


def _are_unknowns(vector: Expr) -> bool:
    return not vector.depth or len(vector.variables.intersection(vectors.elements(vector))) == vector.size


def _check_apart(vector: Quantity, span: Span) -> None:
    gaps = np.diff(np.sort(arithmetic.to_float(vector.array)))
    if np.any((gaps > 0) & (gaps <= 2 * np.max(vector.error))):
        message = f"{quoted(span)} is too close to call: some elements differ by less than their error"
        raise AccuracyError(message, "round them first", span)


def _vector(scope: Scope, value: ScriptValue, node: tree.Call) -> Quantity:
    span = node.arguments[0].span
    return conversions.as_number(lists.as_list(scope, value, span), span)


def increasing(scope: Scope, node: tree.Call) -> Quantity:
    value = only_argument(scope, node)
    values = _vector(scope, dates.in_days(value) if dates.is_date(value) else value, node)
    if lists.length(values) < 2:
        return Quantity(True, EVENT)
    return apply(scope, sequences.increasing, (values._replace(keys=None),), node.span, EVENT)


def sort(scope: Scope, node: tree.Call) -> Quantity:
    def sorted_numbers(value: ScriptValue) -> Quantity:
        return apply(scope, sequences.sort, (_vector(scope, value, node)._replace(keys=None),), node.span)

    return dates.of_statistic("min", only_argument(scope, node), sorted_numbers)


def cumsum(scope: Scope, node: tree.Call) -> Quantity:
    return apply(scope, sequences.cumsum, (_vector(scope, only_argument(scope, node), node),), node.span)
