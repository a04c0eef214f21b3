"""Lists, sets, tables and tuples as a script writes them."""

from collections.abc import Sequence

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.domain_checks import check_whole
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.labels import introduce_labels
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.lists import as_list, each, length, listed, masked
from bayeslang.interpreter.values.keys import Keys, tally
from bayeslang.interpreter.values.types import (
    Quantity,
    Range,
    ScriptValue,
    Set,
    Tuple,
    Weighted,
    constant,
    key_of,
    kind_of,
)
from bayeslang.interpreter.values.wording import mismatch, quoted, shown
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_length
from bayeslang.syntax import tree


def collection(scope: Scope, node: tree.Collection) -> ScriptValue:
    if node.kind == "tuple":
        return Tuple(tuple(map(scope.value, node.items)))
    check_length(len(node.items))
    if (written := _written(node.items)) is not None:
        values = constant(arithmetic.array(written))
        return values if node.kind == "list" else Set(values)
    if node.kind == "list":
        return _joined(scope, list(map(scope.value, node.items)), node, lambda x: isinstance(x, Range))
    introduce_labels(scope, node.items)
    members = list(map(scope.value, node.items))
    return Set(_joined(scope, members, node, lambda x: isinstance(x, Range) or getattr(x, "is_list", False)))


def long_list(scope: Scope, node: tree.Numbers) -> Quantity:
    check_length(len(node.values))
    return Quantity(arithmetic.array(node.values))


def _written(nodes: Sequence[tree.Expression]) -> list[arithmetic.Value] | None:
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


def _joined(
    scope: Scope, items: list[ScriptValue], node: tree.Collection, spreads: ScriptValue
) -> ScriptValue:
    """The items as a list, in which those that `spreads` picks stand for their elements."""
    if not any(map(spreads, items)):
        return listed(items)
    if len(items) == 1:
        return items[0]._replace(keys=None) if isinstance(items[0], Quantity) else items[0]
    parts = [as_list(scope, item, node.span) if spreads(item) else listed([item]) for item in items]
    check_length(sum(map(length, parts)))
    pairs = [pair for part in parts for pair in each(scope, part, node.span)]
    return masked([item for item, _ in pairs], [present for _, present in pairs])


def table(scope: Scope, node: tree.Table) -> ScriptValue:
    labels, written = _written(node.keys), _written(node.values)
    if labels is not None and written is not None:
        values = arithmetic.array(written)
        return Quantity(values, kind_of(values), table_keys(labels, node.span))
    introduce_labels(scope, node.keys)
    return tabulated(list(map(scope.value, node.keys)), list(map(scope.value, node.values)), node.span)


def tabulated(keys: Sequence[ScriptValue], values: Sequence[ScriptValue], span: Span) -> ScriptValue:
    constants = list(map(key_of, keys))
    if None in constants:
        return Weighted(tuple(keys), listed(values))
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


def _end(scope: Scope, node: tree.Expression) -> Term:
    end = conversions.number(scope, node)

    def complain(_: int | None) -> BayesError:
        hint = "for other steps use `linspace(0, 1, 101)`, and for an interval `low < x < high`"
        return BayesError(
            f"a range's ends are whole numbers, and {quoted(node.span)} is not", hint, node.span
        )

    if isinstance(end.term, np.ndarray) or size_of(end.term) is not None:
        raise mismatch(end, "a single number", node.span)
    if isinstance(end.term, Expr):
        check_whole(scope, end.term, complain)
        return end.term
    if end.term % 1 != 0:
        raise complain(None)
    return int(end.term)
