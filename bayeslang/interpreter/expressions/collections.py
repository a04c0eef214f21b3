"""Lists, sets, tables, tuples and ranges as a script writes them."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.domain_checks import check_whole
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.labels import introduce_labels
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.operands.lists import listed
from bayeslang.interpreter.values.inspection import is_list, key_of
from bayeslang.interpreter.values.keys import Keys, tally
from bayeslang.interpreter.values.kinds import kind_of
from bayeslang.interpreter.values.types import (
    Items,
    MixtureTable,
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
    constant_list,
)
from bayeslang.interpreter.values.wording import mismatch, quoted
from bayeslang.model.expression import Expr, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_length
from bayeslang.render.constants import shown
from bayeslang.syntax import tree


def collection(scope: Scope, node: tree.Collection) -> ScriptValue:
    if node.kind == "tuple":
        return Tuple(tuple(map(scope.value, node.items)))
    check_length(len(node.items))
    if (written := _written(node.items)) is not None:
        members: Quantity | Items | Range = constant_list(arithmetic.array(written))
    else:
        if node.kind == "set":
            introduce_labels(scope, node.items)
        members = _joined(scope, list(map(scope.value, node.items)), node)
    return Set(members) if node.kind == "set" else members


def long_list(scope: Scope, node: tree.Numbers) -> Quantity:
    check_length(len(node.values))
    return Quantity(arithmetic.array(node.values))


def _written(nodes: Sequence[tree.Expression]) -> Sequence[arithmetic.Value] | None:
    """The values of plain literals, which long lists and the tables of networks consist of."""
    values = []
    for node in nodes:
        if type(node) is tree.Constant:
            values.append(node.value)
        elif (
            type(node) is tree.Unary
            and node.operator == "-"
            and type(number := node.operand) is tree.Constant
        ):
            if isinstance(number.value, str):
                return None
            values.append(-number.value)
        else:
            return None
    return values


def _joined(scope: Scope, items: Sequence[ScriptValue], node: tree.Collection) -> Quantity | Items | Range:
    """The items as a list. A range stands for its elements, and in a set so does a list."""

    def spreads(item: ScriptValue) -> TypeGuard[Quantity | Range]:
        return isinstance(item, Range) or (node.kind == "set" and is_list(item))

    if not any(map(spreads, items)):
        return lists.listed(items)
    if len(items) == 1 and spreads(only := items[0]):
        return only._replace(keys=None) if isinstance(only, Quantity) else only
    parts = [
        lists.as_list(scope, item, node.span) if spreads(item) else lists.listed([item]) for item in items
    ]
    check_length(sum(map(lists.length, parts)))
    return lists.masked([element for part in parts for element in lists.each(part)])


def table(scope: Scope, node: tree.TableLiteral) -> ScriptValue:
    labels, written = _written(node.keys), _written(node.values)
    if labels is not None and written is not None:
        values = arithmetic.array(written)
        return Quantity(values, kind_of(values), table_keys(labels, node.span))
    introduce_labels(scope, node.keys)
    return tabulated(list(map(scope.value, node.keys)), list(map(scope.value, node.values)), node.span)


def tabulated(keys: Sequence[ScriptValue], values: Sequence[ScriptValue], span: Span) -> ScriptValue:
    constants = [key for key in map(key_of, keys) if key is not None]
    if len(constants) < len(keys):
        return MixtureTable(tuple(keys), listed(values))
    return listed(values, table_keys(constants, span))


def table_keys(keys: Sequence[arithmetic.Value] | arithmetic.Array, span: Span) -> Keys:
    values = keys if isinstance(keys, np.ndarray) else arithmetic.array(keys)
    if isinstance(keys, np.ndarray) or len(set(keys)) < len(keys):
        distinct, counts = tally(values)
        if counts is not None:
            message = f"the key `{shown(distinct[counts.argmax()])}` comes twice in this table"
            raise BayesError(message, "give each key one row", span)
    return Keys(values, of_table=True)


def interval(scope: Scope, node: tree.Range) -> Range:
    return Range(_end(scope, node.low), _end(scope, node.high))


def _end(scope: Scope, node: tree.Expression) -> int | Expr:
    end = conversions.number(scope, node)

    def error_at(_: int | None) -> BayesError:
        hint = "for other steps use `linspace(0, 1, 101)`, and for an interval `low < x < high`"
        return BayesError(
            f"a range's ends are whole numbers, and {quoted(node.span)} is not", hint, node.span
        )

    if size_of(end.term) is not None:
        raise mismatch(end, "a single number", node.span)
    if isinstance(end.term, Expr):
        check_whole(scope, end.term, error_at)
        return end.term
    if end.number % 1 != 0:
        raise error_at(None)
    return int(end.number)
