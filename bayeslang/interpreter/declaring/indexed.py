"""Unknowns and outcomes with an element for each key."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayeslang.distributions import families as registry
from bayeslang.errors import BayesError
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.deals import dealt, is_deal
from bayeslang.interpreter.declaring.declared_laws import declared_law, variable_type
from bayeslang.interpreter.expressions import labels
from bayeslang.interpreter.expressions.comprehensions import goes_by_element
from bayeslang.interpreter.functions import of_tables
from bayeslang.interpreter.operands import conversions, lists, outcomes
from bayeslang.interpreter.values.inspection import constants_of, is_column, table_keys_of, term_of
from bayeslang.interpreter.values.keys import KeyOrigin, Keys, combined, tally
from bayeslang.interpreter.values.kinds import LABEL, TUPLE, kind_of
from bayeslang.interpreter.values.types import (
    Chain,
    Distribution,
    Items,
    Quantity,
    ScriptValue,
    constant,
    constant_list,
)
from bayeslang.interpreter.values.wording import mismatch, quoted, words
from bayeslang.model import vectors
from bayeslang.model.expression import Term, Variable
from bayeslang.model.laws import Dirichlet
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.syntax import tree

_LONGEST_UNSETTLED = 16
"""So many steps of a chain can be followed back by recursion."""


def vector(statement: tree.Declare, drawn: Distribution, keys: Keys | None) -> Quantity:
    """One variable for the whole list; but discrete unknowns are summed one by one, and so are apart."""
    size = drawn.law.size if keys is None else len(keys)
    whole = variable_type(statement)(statement.names[0].name, size, drawn.law)
    keys = keys and Keys.of_list(keys, len(keys))
    if statement.word == "likelihood" or not drawn.law.is_discrete:
        return Quantity(whole, drawn.kind, keys)
    check_length((size or 0) * outcomes.VARIABLE_COST)
    elements = vectors.scalars(whole, drawn.law, keys=keys.values.tolist() if keys else ())
    return Quantity(vectors.stack(*elements), drawn.kind, keys)


def declared_keys(scope: Scope, name: tree.Name, axes: Sequence[tree.KeySet]) -> Keys:
    """With several axes, every combination of their keys."""
    parts, columns = zip(*(_axis(scope, axis.source) for axis in axes), strict=True)
    cost = 1 if len(parts) == 1 else 10  # A tuple costs more than a number.
    check_length(math.prod(map(len, parts)) * cost)
    grid = np.indices([len(part) for part in parts]).reshape(len(parts), -1)
    text = ", ".join(words(_column_of(axis.source).span) for axis in axes)
    values = combined([part[positions] for part, positions in zip(parts, grid, strict=True)])
    return Keys(values, origins=KeyOrigin.of(name.name, columns, text))


def _column_of(node: tree.Expression) -> tree.Expression:
    """The keys `unique(X)` are the keys `X`."""
    if isinstance(node, tree.Call) and node.callee.name == "unique" and len(node.arguments) == 1:
        return node.arguments[0]
    return node


def _axis(scope: Scope, node: tree.Expression) -> tuple[arithmetic.Array, Term | None]:
    """The distinct keys, and the column that they come from, if any."""
    if isinstance(node, tree.Collection):
        labels.introduce_labels(scope, node.items)
    value, column = scope.value(node if scope.is_variable("unique") else _column_of(node)), None
    if is_column(value):
        values, column = of_tables.sorted_values(scope, value), value.term
    elif (own := table_keys_of(value)) is not None:
        values = own
    elif type(count := term_of(value)) is int:
        raise mismatch(value, "a list of keys", node.span, f"for {count} elements, write `1..{count}`")
    elif isinstance(count, str):
        raise mismatch(value, "a list of keys", node.span, f"labels go in braces, as in `{{{count}, …}}`")
    else:
        listed = lists.as_list(scope, value, node.span)
        constants = constants_of(listed)
        if constants is None or (isinstance(listed, Items) and listed.present):
            raise mismatch(listed, "a list of known keys", node.span)
        values = tally(constants)[0]
    if not len(values):
        raise BayesError(f"{quoted(node.span)} has no keys", None, node.span)
    return values, column


def indexed(scope: Scope, statement: tree.Declare) -> ScriptValue:
    name, span = statement.names[0].name, statement.distribution.span
    keys = declared_keys(scope, statement.names[0], statement.axes)
    if is_deal(scope, statement):
        cards = dealt(scope, statement, [vectors.element_name(name, key) for key in keys.values.tolist()])
        return lists.listed(cards, Keys.of_list(keys, len(keys)))
    used = {word for word, _ in names.mentions((statement.distribution, statement.where))}
    if any(axis.name and axis.name.name in used for axis in statement.axes):
        parts = parts_of_keys(statement.axes, keys)
        if not _at_once(scope, statement, parts):
            return _one_by_one(scope, statement, keys)
        scope.locals = {word: constant_list(part)._replace(keys=keys) for word, part in parts.items()}
    drawn, rows = declared_law(scope, statement, [Variable(name)], lambda values: {name: values[0]}, keys)
    if rows is not None:
        raise BayesError("an indexed unknown cannot hold tuples", None, span)
    return vector(statement, drawn, keys)


def parts_of_keys(axes: Sequence[tree.KeySet], keys: Keys) -> dict[str, arithmetic.Array]:
    """For each axis that has a name, its part of every key."""
    parts = (
        [keys.values] if len(axes) == 1 else map(arithmetic.array, zip(*keys.values.tolist(), strict=True))
    )
    return {axis.name.name: part for axis, part in zip(axes, parts, strict=True) if axis.name}


def key_parts(axes: Sequence[tree.KeySet], key: Any) -> dict[str, ScriptValue]:
    """The same for one key."""
    parts = key if len(axes) > 1 else (key,)
    return {axis.name.name: constant(part) for axis, part in zip(axes, parts, strict=True) if axis.name}


def _at_once(scope: Scope, statement: tree.Declare, named: Mapping[str, arithmetic.Array]) -> bool:
    """Whether a family's parameters can be found for all the keys as lists."""
    node, name = statement.distribution, statement.names[0].name
    if not isinstance(node, tree.Call) or statement.where or not registry.find(node.callee.name):
        return False
    if scope.is_variable(node.callee.name) or any(word == name for word, _ in names.mentions(node)):
        return False
    values = names.named_values(node)
    are_plain = all(kind_of(column[:1]) != TUPLE for column in named.values())
    return are_plain and all(isinstance(x, tree.Column) or goes_by_element(scope, x, named) for x in values)


def _one_by_one(scope: Scope, statement: tree.Declare, keys: Keys) -> ScriptValue:
    name = statement.names[0].name
    earlier: list[Quantity] = []
    check_length(len(keys) * outcomes.VARIABLE_COST)
    for key in keys.values.tolist():
        check_time()
        scope.locals = key_parts(statement.axes, key) | {name: Chain(keys, earlier)}
        if len(earlier) == 1 and earlier[0].kind == LABEL:
            labels.foresee_labels(scope, statement.distribution)
        variable = variable_type(statement)(vectors.element_name(name, key))
        drawn, rows = declared_law(
            scope,
            statement,
            [variable],
            lambda own: {name: Chain(keys, earlier, conversions.as_quantity(own[0], statement.span))},
        )
        if rows is not None or drawn.law.size is not None or isinstance(drawn.law, Dirichlet):
            span = statement.distribution.span
            raise BayesError(
                f"each element of `{name}` is one value, and {quoted(span)} gives several", None, span
            )
        variable.law = drawn.law
        if len(earlier) % _LONGEST_UNSETTLED == 0:
            drawn.law.settle()
        earlier.append(Quantity(variable, drawn.kind))
    return lists.listed(earlier, keys)
