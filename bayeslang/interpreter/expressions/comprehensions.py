"""Comprehensions. Where a range or a filter is random, each element carries the event that it is there."""

import math
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayeslang.data.table import DataTable
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.names import CALLEE, mentions, tuple_items
from bayeslang.interpreter.context.scope import Round, Scope
from bayeslang.interpreter.expressions import collections
from bayeslang.interpreter.expressions.calls import check_extent, own_function
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.values.inspection import is_constant
from bayeslang.interpreter.values.kinds import NUMBER
from bayeslang.interpreter.values.types import (
    Items,
    MixtureTable,
    Quantity,
    ScriptValue,
    Set,
    Tuple,
    constant_list,
)
from bayeslang.interpreter.values.wording import mismatch, plural
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Term, size_of
from bayeslang.model.functions import IN_SCRIPTS
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree

_MANY = 200
"""A longer comprehension is evaluated once, on its whole list, if it can be."""
_MANY_ENTRIES = 16
"""Likewise for a list of lists."""


def comprehension(scope: Scope, node: tree.Comprehension) -> ScriptValue:
    first = source(scope, node.clauses[0].names, node.clauses[0].source)
    values = first._replace(keys=None)
    if node.key is not None:
        return _at_once(scope, node, values) or _table(scope, node, node.key, values)
    members = (
        _at_once(scope, node, values)
        or _matrix(scope, node, values)
        or lists.masked(_elements(scope, node, values, partial(scope.value, node.element)))
    )
    if node.kind == "set":
        return Set(members)
    is_elementwise = node.kind == "list" and len(node.clauses) == 1 and not node.clauses[0].filters
    return members._replace(keys=first.keys) if is_elementwise and first.keys else members


def _elements(
    scope: Scope, node: tree.Comprehension, first: Quantity | Items, element: Callable[[], ScriptValue]
) -> list[tuple[ScriptValue, Term]]:
    """The `element` of each round, with the event that it is there."""
    found, size = [], 0
    before = scope.locals, scope.guard, scope.round
    try:
        for there in _rounds(scope, node.clauses, first, True, 1):
            found.append((item := element(), there))
            size += max(lists.length(item), 1) if isinstance(item, Quantity | Items) else 1
            check_length(size)
    finally:
        scope.locals, scope.guard, scope.round = before
    return found


def _table(
    scope: Scope, node: tree.Comprehension, key: tree.Expression, first: Quantity | Items
) -> ScriptValue:
    keys = []

    def row() -> ScriptValue:
        keys.append(scope.value(key))
        return scope.value(node.element)

    rows = _elements(scope, node, first, row)
    if all(there is True for _, there in rows):
        return collections.tabulated(keys, [item for item, _ in rows], node.span)
    weights = [
        ops.where(there, conversions.as_number(item, node.element.span).term, 0) for item, there in rows
    ]
    return MixtureTable(tuple(keys), lists.listed(list(map(Quantity, weights))))


def source(scope: Scope, names: Sequence[tree.Name], node: tree.Expression) -> Quantity | Items:
    """What a `for` runs through. A table gives its keys to one name, and its rows to two.

    Only keys from a column are kept, since without them their sorted order could pass for that of the rows.
    """
    value = scope.value(node)
    values = lists.as_list(scope, value, node.span)
    if isinstance(value, Set):
        return lists.distinct(values)
    if values.keys is None or not values.keys.of_table:
        return values if values.keys and values.keys.origins else values._replace(keys=None)
    keys = constant_list(values.keys.values)
    if len(names) == 1 or isinstance(keys, Items):
        return keys
    positions = range(lists.length(values))
    return Items(tuple(Tuple((lists.item_at(keys, i), lists.item_at(values, i))) for i in positions))


def unpacked(names: Sequence[tree.Name], item: ScriptValue, span: Span) -> dict[str, ScriptValue]:
    check_extent(item)
    if len(names) == 1:
        return {names[0].name: item}
    if not isinstance(item, Tuple) or len(item.items) != len(names):
        raise BayesError(f"{plural(len(names), 'name')} need a list of tuples of that length", None, span)
    return {name.name: part for name, part in zip(names, item.items, strict=True)}


def _rounds(
    scope: Scope, clauses: Sequence[tree.Clause], values: Quantity | Items, outer: Term, rounds: int
) -> Iterator[Term]:
    """Sets the scope for each element in turn, and yields the event that the element is there."""
    clause, names, guard = clauses[0], scope.locals, scope.guard
    rounds *= lists.length(values)
    check_length(rounds)
    answers: dict[Hashable, Any] = {}
    for position, (item, there) in enumerate(lists.each(values)):
        scope.locals = {**names, **unpacked(clause.names, item, clause.source.span)}
        if is_constant(values) and values.kind == NUMBER and not (values.is_approximate or clause.names[1:]):
            scope.round = Round(clause.names[0].name, values, position, scope.locals, answers)
        scope.guard = guard if there is True else (*guard, there)
        for test in clause.filters:
            passed = conversions.event(scope, test)
            if passed.is_list:
                raise mismatch(passed, "a single event", test.span)
            there, scope.guard = ops.both(there, passed.term), (*scope.guard, passed.term)
            if there is False:
                break
        else:
            there = there if outer is True else ops.both(outer, there)
            if len(clauses) == 1:
                yield there
            else:
                inner = source(scope, clauses[1].names, clauses[1].source)
                yield from _rounds(scope, clauses[1:], inner, there, rounds)


def _at_once(scope: Scope, node: tree.Comprehension, values: Quantity | Items) -> Quantity | None:
    clause = node.clauses[0]
    if len(node.clauses) > 1 or len(clause.names) > 1 or not isinstance(values, Quantity):
        return None
    name, parts = clause.names[0].name, [*clause.filters, node.element, *filter(None, [node.key])]
    if lists.length(values) <= _MANY or not all(goes_by_element(scope, part, {name}) for part in parts):
        return None
    for test in clause.filters:
        passed = spread(scope, {name: values}, test).term
        if not isinstance(passed, np.ndarray) or passed.dtype != bool:
            return None
        values = conversions.rearranged(values, np.flatnonzero(passed))
    result = spread(scope, {name: values}, node.element)
    if node.key is None:
        return result
    keys = spread(scope, {name: values}, node.key)
    return result._replace(keys=collections.table_keys(keys.array, node.span)) if keys.is_constant else None


def _matrix(scope: Scope, node: tree.Comprehension, rows: Quantity | Items) -> Items | None:
    """A list of lists with one formula for all its entries, which is evaluated once."""
    inner = node.element
    if not isinstance(inner, tree.Comprehension) or not (_is_plain(node) and _is_plain(inner)):
        return None
    (outer_name,), (name,), listed = node.clauses[0].names, inner.clauses[0].names, inner.clauses[0].source
    if not isinstance(rows, Quantity) or not lists.length(rows) or outer_name.name in dict(mentions(listed)):
        return None
    columns = source(scope, (name,), listed)
    shape = lists.length(rows), lists.length(columns)
    if not isinstance(columns, Quantity) or columns.keys or math.prod(shape) <= _MANY_ENTRIES:
        return None
    if not goes_by_element(scope, inner.element, {outer_name.name, name.name}):
        return None
    check_length(math.prod(shape))
    row, column = np.indices(shape).reshape(2, -1)
    names = {
        outer_name.name: conversions.rearranged(rows, row),
        name.name: conversions.rearranged(columns, column),
    }
    entries = spread(scope, names, inner.element)
    if entries.is_constant:
        return Items(tuple(conversions.rearranged(entries, at) for at in np.arange(len(row)).reshape(shape)))
    return Items(tuple(entries._replace(term=part) for part in vectors.sliced(entries.term, shape[1])))


def _is_plain(node: tree.Comprehension) -> bool:
    """Whether it gives a list with one element for each of its source's."""
    clause, *others = node.clauses
    return (
        node.kind == "list"
        and node.key is None
        and not others
        and not clause.filters
        and len(clause.names) == 1
    )


def spread(scope: Scope, names: Mapping[str, Quantity], node: tree.Expression) -> Quantity:
    """The value of an expression that `goes_by_element`, for each element of the named list."""
    result = conversions.as_quantity(scope.value_with(names, node), node.span)
    if size_of(result.term) is not None:
        return result
    values = next(iter(names.values()))
    return result._replace(term=ops.select(np.zeros(lists.length(values), np.int64), result.term))


def goes_by_element(scope: Scope, node: tree.Expression, names: Container[str]) -> bool:
    """Whether an expression gives the list of its values when `names` are lists and not single elements."""
    parts: Sequence[tree.Expression]
    if isinstance(node, tree.Name):
        return node.name in names or (
            isinstance(own := scope.lookup(node.name), Quantity) and not own.is_list
        )
    if (value := _from_table(scope, node, names)) is not None:
        return not value.is_list
    if isinstance(node, tree.Index):
        target: ScriptValue | None = _from_table(scope, node.target, names)
        if isinstance(node.target, tree.Name) and node.target.name not in names:
            target = scope.lookup(node.target.name)
        if not isinstance(target, Quantity):
            return False
        parts = tuple_items(node.key) or [node.key]
    elif isinstance(node, tree.Operation | tree.Comparison) and not {"in", "not in"} & set(node.operators):
        parts = node.operands
    elif isinstance(node, tree.Call) and _is_elementwise(scope, node):
        parts = node.arguments
    elif isinstance(node, tree.If):
        parts = node[:3]
    elif isinstance(node, tree.Unary):
        parts = [node.operand]
    else:
        return isinstance(node, tree.Constant)
    return all(goes_by_element(scope, part, names) for part in parts)


def _is_elementwise(scope: Scope, call: tree.Call) -> bool:
    """Whether the function that is called goes element by element."""
    word = call.callee.name
    if (function := own_function(scope, call.callee)) is None:
        return word in IN_SCRIPTS or (word in ("min", "max") and len(call.arguments) > 1)
    if function.cost > _MANY:
        return False
    definition, before = function.definition, (scope.locals, scope.closure)
    scope.locals, scope.closure = {}, function.closure
    try:
        return goes_by_element(scope, definition.value, {each.name for each in definition.parameters or ()})
    finally:
        scope.locals, scope.closure = before


def _from_table(scope: Scope, node: tree.Expression, names: Container[str]) -> Quantity | None:
    """The value of a part such as `mean(d.x)`, which reads tables and constants and none of `names`."""
    values = [word in names or scope.lookup(word) for word, role in mentions(node) if role != CALLEE]
    tables = [value for value in values if isinstance(value, DataTable)]
    if not tables or len(tables) + sum(map(lists.is_known, values)) < len(values):
        return None
    try:
        value = scope.value(node)
    except BayesError:  # It may stand in a branch that no element takes.
        return None
    return value if isinstance(value, Quantity) else None
