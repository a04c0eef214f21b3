"""Looking up an element by its position or key, and a column by its name."""

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context.domain_checks import check_never, element, has_laws
from bayeslang.interpreter.context.names import tuple_items
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.expressions.branches import choose
from bayeslang.interpreter.functions import of_tables
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.values.inspection import key_of, keys_of, tuple_parts
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import CELL, EVENT, LABEL
from bayeslang.interpreter.values.types import Chain, Choice, Items, Quantity, Range, ScriptValue, Set, Tuple
from bayeslang.interpreter.values.wording import brief, mismatch, plural, quoted, suggestion
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, size_of
from bayeslang.model.ranges import possible_values
from bayeslang.numerics.arithmetic import Value
from bayeslang.render.constants import listing, shown
from bayeslang.syntax import tree


def index(scope: Scope, node: tree.Index) -> ScriptValue:
    target = scope.value(node.target)
    if isinstance(target, data.DataTable):
        return of_tables.column_named(scope, target, node)
    keys = keys_of(target)
    if isinstance(target, Items) and not (keys and keys.parts) and len(pair := tuple_items(node.key)) == 2:
        row = node._replace(key=pair[0])  # Of a list of lists, `m[i, j]` is `m[i][j]`.
        return _indexed(scope, _indexed(scope, target, row), node._replace(target=row, key=pair[1]))
    return _indexed(scope, target, node)


def _indexed(scope: Scope, target: ScriptValue, node: tree.Index) -> ScriptValue:
    keys = keys_of(target)
    if keys and (items := tuple_items(node.key)) and keys.parts:
        are_labels = any(isinstance(part[0], str) for part in keys.parts)
        key: ScriptValue = Tuple(tuple(_key(scope, item, are_labels) for item in items))
    else:
        key = _key(scope, node.key, bool(keys and keys.are_labels))
    return _lookup(scope, target, lists.unzipped(key), node)


def _key(scope: Scope, node: tree.Expression, are_labels: bool) -> ScriptValue:
    if are_labels and isinstance(node, tree.Name) and not scope.is_variable(node.name):
        return Quantity(node.name, LABEL)
    return scope.value(node)


def _lookup(scope: Scope, target: ScriptValue, key: ScriptValue, node: tree.Index) -> ScriptValue:
    if isinstance(target, Choice):
        options = [
            scope.where(ops.equal(target.position.term, i), _lookup, scope, each, key, node)
            for i, each in enumerate(target.options)
        ]
        return choose(target.position, options, node.span)
    if isinstance(target, Chain):
        return _earlier(scope, target, key, node)
    if isinstance(target, Set) or (isinstance(target, Items) and target.present):
        raise mismatch(target, "a list or a table", node.target.span)
    if isinstance(target, Range):
        target = conversions.as_quantity(target, node.target.span)
    values = (
        Items(target.items) if isinstance(target, Tuple) else lists.as_list(scope, target, node.target.span)
    )
    position = _position(scope, values.keys, lists.length(values), key, node)
    if isinstance(position.term, int):
        return lists.item_at(values, position.term)
    if isinstance(values, Quantity):
        return conversions.rearranged(values, position.term, position.keys)
    if position.is_constant and all(map(_is_plain, values.items)):
        return Items(tuple(values.items[i] for i in position.array), position.keys)
    return choose(position, values.items, node.span)


def _is_plain(item: ScriptValue) -> bool:
    """Tables and distributions that a list of keys picks are one law for each row, and stay a `Choice`."""
    return isinstance(item, Tuple) or (isinstance(item, Quantity) and not item.is_table)


def _position(scope: Scope, keys: Keys | None, size: int, key: ScriptValue, node: tree.Index) -> Quantity:
    """Where a key stands, from 0. In a branch that is not taken, a missing key is at -1."""
    items = tuple_parts(key)
    parts, own = conversions.aligned(
        [conversions.as_quantity(x, node.key.span) for x in items], node.key.span
    )
    _check_width(keys, len(parts), node)
    if keys is None and parts[0].kind == EVENT:
        hint = f"to pick elements, write `[x for x in {brief(node.target.span)} if …]`"
        raise mismatch(parts[0], "a position", node.key.span, hint)
    wanted: Term | None = key_of(key) if isinstance(key, Tuple) else parts[0].term
    if keys is None and type(wanted) is int:
        position: Term = wanted - 1 if 1 <= wanted <= size else -1
    else:
        keys_or_places = Keys(np.arange(1, size + 1)) if keys is None else keys
        if wanted is None or isinstance(wanted, Expr):
            position = keys_or_places.position(*(part.term for part in parts))
        else:
            position = keys_or_places.find(wanted)
        if isinstance(position, Expr):
            possible = possible_values(wanted) if wanted is not None and has_laws(wanted) else None
            wanted = None if possible is None else possible[keys_or_places.find(possible) < 0][:1]
            if size and (not has_laws(position) or size_of(wanted) == 0):
                return Quantity(position, keys=own)

    def error_at(at: int | None) -> BayesError:
        missing = None if wanted is None else element(wanted, None if isinstance(position, Expr) else at)
        if len(parts) > 1 and not isinstance(position, Expr):
            missing = tuple(element(part.term, at) for part in parts)
        return scope.placed(_no_element(missing, keys, size, node), node.target.span)

    if not size:
        raise BayesError(f"{quoted(node.target.span)} is empty", None, node.span)
    check_never(scope, position < 0 if isinstance(position, int) else ops.equal(position, -1), error_at)
    return Quantity(position, keys=own)


def _check_width(keys: Keys | None, width: int, node: tree.Index) -> None:
    if keys and keys.parts and width != len(keys.parts):
        example = ", ".join(shown(part[0]) for part in keys.parts)
        message = f"a key of {quoted(node.target.span)} has {plural(len(keys.parts), 'part')}, not {width}"
        raise BayesError(
            message, f"write them all, as in `{brief(node.target.span)}[{example}]`", node.key.span
        )


def _no_element(key: Value | None, keys: Keys | None, size: int, node: tree.Index) -> BayesError:
    name, what = quoted(node.target.span), "element" if keys is None else "key"
    message = f"{name} has no {what} " + (
        f"for some values of {quoted(node.key.span)}" if key is None else f"`{shown(key)}`"
    )
    if keys is None:
        hint = f"it has {plural(size, 'element')}, counted from 1"
    elif isinstance(key, tuple) and (
        wrong := [x for x in zip(key, keys.parts, strict=False) if x[0] not in x[1]]
    ):
        hint = suggestion(*wrong[0]) or f"`{shown(wrong[0][0])}` is not among {listing(wrong[0][1])}"
    else:
        hint = suggestion(key, keys.values) or f"its keys are {listing(keys.values)}"
    return BayesError(message, hint, node.key.span)


def _earlier(scope: Scope, chain: Chain, key: ScriptValue, node: tree.Index) -> ScriptValue:
    """An element of the indexed unknown that is being declared."""
    position, done = _position(scope, chain.keys, len(chain.keys), key, node).term, len(chain.earlier)
    if isinstance(position, Expr):
        raise BayesError(f"{quoted(node.key.span)} must be known inside the declaration", None, node.key.span)
    if chain.present and isinstance(position, int) and position == done:
        return chain.present
    places = np.asarray(position)
    if np.any((places >= done) | (places < 0)):
        hint = "an element may use only the elements before it"
        raise BayesError(f"{quoted(node.span)} is not declared yet", hint, node.span)
    if isinstance(position, int):
        return chain.earlier[position]
    return lists.listed([chain.earlier[i] for i in places])


def column(scope: Scope, node: tree.Column) -> ScriptValue:
    table = scope.value(node.table)
    if isinstance(table, data.DataTable):
        return Quantity(table.column(node.name), CELL)
    keys = keys_of(table)
    if isinstance(table, Items) and keys is not None:  # A dict of lists, as an application binds one.
        key = tree.Constant(node.name, node.span)
        return _lookup(scope, table, Quantity(node.name, LABEL), tree.Index(node.table, key, node.span))
    name = brief(node.table.span)
    hint = (
        f"write `{name}[{node.name}]`"
        if keys is not None
        else f"a function is called as `{node.name}({name})`"
    )
    raise scope.placed(mismatch(table, "a data table", node.table.span, hint), node.table.span)
