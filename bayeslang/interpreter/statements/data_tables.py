"""`data`: a table from a file, from the application, or from another table."""

import json
import os
from functools import partial
from pathlib import Path

from bayeslang.errors import errors_at
from bayeslang.files import Files
from bayeslang.interpreter import data
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.propagation import evaluated
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.statements import recording
from bayeslang.interpreter.values.inspection import term_of
from bayeslang.interpreter.values.types import Items, ScriptValue
from bayeslang.model.expression import Term
from bayeslang.syntax import tree


def table(scope: Scope, statement: tree.Data, files: Files) -> Model:
    """A table that the application binds to the same name stands in for the file."""
    name, node, path = statement.name.name, statement.source, None
    bound = scope.given.get(name)
    is_name = isinstance(node, tree.Name) and scope.is_variable(node.name)
    source = scope.read(name, bound) if bound and not is_name else scope.value(node) if is_name else None
    if isinstance(source, Items) and source.keys is not None:
        source = data.bind(_columns(source), name) or source
    if not isinstance(source, data.DataTable):
        title = conversions.file_name(scope, node if source is None or is_name else statement.name)
        with errors_at(node.span):
            path = files.locate(title)
            source = data.load(path, title)
            for note in source.source.notes:
                scope.note(note)
        source.name = name
    values = evaluated(scope, partial(_filtered, statement=statement, source=source))
    entry = recording.record(scope, "data", (name,), statement.span)
    if path is not None:
        entry.script = partial(_script, statement, path)
    return recording.define(scope, entry, values, [statement.name])


def _filtered(scope: Scope, statement: tree.Data, source: data.DataTable) -> dict[str, ScriptValue]:
    name, node = statement.name.name, statement.source
    other = node.name if isinstance(node, tree.Name) else name
    if (
        scope.rerun
        and isinstance(node, tree.Name)
        and isinstance(moved := scope.lookup(other), data.DataTable)
    ):
        source = moved
    if statement.where is None:
        return {name: source}
    condition = scope.value_with({name: source, other: source}, statement.where)
    with errors_at(statement.where.span):
        kept = data.filtered(source, conversions.as_event(condition, statement.where.span).term)
    kept.name = name
    return {name: kept}


def _columns(lists: Items) -> dict[str, Term | None]:
    assert lists.keys is not None
    return {key: term_of(item) for key, item in zip(lists.keys.values, lists.items, strict=True)}


def _script(statement: tree.Data, path: Path, folder: Path) -> str:
    """The statement with its path as seen from the saved script."""
    relative = Path(os.path.relpath(path, folder)).as_posix() if path.anchor == folder.anchor else str(path)
    where = f" where {statement.where.span.text}" if statement.where else ""
    return f"data {statement.name.name} = {json.dumps(relative, ensure_ascii=False)}{where}"
