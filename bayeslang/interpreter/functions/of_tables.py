"""What a script can ask of a data table itself: its columns, their distinct values, and its first rows."""

from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context import reading
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.operands.arguments import check_arity, only_argument
from bayeslang.interpreter.values.inspection import is_column, key_of
from bayeslang.interpreter.values.kinds import CELL, EVENT
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue, constant
from bayeslang.interpreter.values.wording import brief, mismatch, plural, quoted
from bayeslang.numerics import arithmetic
from bayeslang.syntax import tree

_FIRST_ROWS = 6


def column_named(scope: Scope, table: data.DataTable, node: tree.Index) -> Quantity:
    """`d[c]`. A number names a column too, as a year may, but is never its position."""
    owner = brief(node.target.span)
    if (
        isinstance(node.key, tree.Name)
        and scope.lookup(node.key.name) is None
        and node.key.name in table.names
    ):
        raise BayesError(
            f"`{node.key.name}` is not defined",
            f"a column is written `{owner}.{node.key.name}`",
            node.key.span,
        )
    value = scope.value(node.key)
    name = key_of(value)
    if isinstance(name, str) or (type(name) is int and str(name) in table.names):
        return Quantity(table.column(str(name)), CELL)
    hint = f"a cell is `{owner}.COLUMN[1]`, and rows are picked with `data part = {owner} where …`"
    raise mismatch(value, "the name of a column", node.key.span, hint)


def columns(scope: Scope, node: tree.Call) -> ScriptValue:
    check_arity(node, 1, "columns(d)")
    table = scope.value(node.arguments[0])
    if isinstance(table, Items) and table.keys is not None:  # A dict of lists, as an application binds one.
        return constant(table.keys.values)
    if not isinstance(table, data.DataTable):
        raise mismatch(table, "a data table", node.arguments[0].span)
    return constant(arithmetic.array(table.names))


def unique(scope: Scope, node: tree.Call) -> ScriptValue:
    value, span = only_argument(scope, node), node.arguments[0].span
    if is_column(value):
        return constant(sorted_values(scope, value))
    values = lists.as_list(scope, value, span)
    if not lists.is_known(values):
        hint = "`count(unique(…))` gives their number, and `distinct(…)` whether there are no ties"
        raise BayesError(f"{quoted(span)} is random, so its distinct values are not known", hint, span)
    return lists.distinct(values)


def sorted_values(scope: Scope, column: Quantity) -> arithmetic.Array:
    values = reading.distinct(scope, column.term)
    return values.astype(bool) if column.kind == EVENT else values


def preview(scope: Scope, table: data.DataTable) -> str:
    from bayeslang.render.previews import first_rows

    cells, count = data.first_rows(table, _FIRST_ROWS), reading.row_count(scope, table)
    size = f"{plural(count, 'row')} and {plural(len(table.names), 'column')}"
    return first_rows(size, table.names, cells, count)
