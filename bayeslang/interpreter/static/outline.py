"""Follows a script's definitions, loops and includes, and gives each statement its scope."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bayeslang.errors import BayesError, Span
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.names import LABEL, Occurrence, is_command, occurrences
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.statements.includes import included
from bayeslang.interpreter.static.static_scope import StaticScope
from bayeslang.interpreter.values.entries import Binding, Entry
from bayeslang.interpreter.values.types import Function, Unevaluated
from bayeslang.syntax import tree

_MOST_INCLUDES = 1000
"""In all. Scripts that each include the next twice would take exponential time."""


class Outline:
    """Where it cannot know, it takes a name to be defined: so a label, once written, is never forgotten."""

    def __init__(self, statements: Sequence[tree.Statement], files: Files, bound: Iterable[str] = ()) -> None:
        self.scopes: list[StaticScope] = []
        self.paths: dict[int, Path] = {}
        """Of the scripts that are included, by the `id` of their sources."""
        self.reads_files = False
        self.origins: list[tree.Statement] = []
        """For each scope, the statement of the outermost script that leads to it."""
        self._model, self._files = Model(Posterior()), files
        self._given = {name: Binding(Unevaluated(), Entry("given", (name,), None)) for name in bound}
        self._past: list[Model] = []
        self._including: tuple[Path, ...] = ()
        self._includes = 0
        self._any_label, self._any_name, self._has_saved = bool(self._given), False, False
        for statement in statements:
            self._follow(statement)
            self.origins += [statement] * (len(self.scopes) - len(self.origins))
        for scope in self.scopes:
            if scope.closure is not None:  # A function finds its labels when it is called.
                scope.model, scope.any_label, scope.any_name = self._model, self._any_label, self._any_name

    def _follow(self, statement: tree.Statement) -> None:
        scope = self._scope(statement)
        before, changes = self._model, len(self._past)
        is_include = is_command(statement, "include")
        self.reads_files |= is_include or isinstance(statement, tree.Data)
        match statement:
            case tree.Let() if statement.parameters is not None:
                self._function(scope, statement)
            case tree.Let() | tree.Declare() | tree.Data() | tree.Symbols():
                self._define(statement)
                scope.any_label = self._any_label = self._any_label or isinstance(statement, tree.Data)
            case tree.Loop():
                self._loop(statement)
            case tree.Command("include"):
                self._include(scope, statement.arguments[0])
            case tree.Command("reset"):
                self._restore(Model(Posterior()))
            case tree.Command("undo") if self._past:
                self._restore(self._past.pop())
                return
            case tree.Command("save"):
                self._has_saved = True
                return
            case tree.Command() | tree.Ask() | tree.Explain():
                return
        if not (is_include or isinstance(statement, tree.Loop)) or len(self._past) > changes:
            self._past[changes:] = [before]

    def _scope(self, statement: tree.Statement) -> StaticScope:
        scope = StaticScope(self._model, self._given, statement)
        self._any_label |= _computes_texts(statement)
        scope.any_label, scope.any_name = self._any_label, self._any_name
        scope.occurrences = _with_keys(scope, list(_occurrences(statement)))
        for (word, span), role, _, local in scope.occurrences:
            if role == LABEL and word not in local and not scope.is_variable(word):
                scope.labels.setdefault(word, span)
        for word, span in _quoted_labels(statement):
            scope.labels.setdefault(word, span)
        if new := {word: span for word, span in scope.labels.items() if word not in self._model.labels}:
            entry = Entry("let", (), statement.span)
            labels = self._model.labels.update({word: (span, entry) for word, span in new.items()})
            self._model = self._model._replace(labels=labels)
        self.scopes.append(scope)
        return scope

    def _restore(self, model: Model) -> None:
        self._model = model._replace(labels=self._model.labels)

    def _define(self, statement: tree.Statement, value: Function | None = None) -> None:
        values = {name.name: value or Unevaluated(name, statement) for name in declared(statement)}
        self._model = self._model.defining(Entry("let", tuple(values), statement.span), values)

    def _function(self, scope: StaticScope, statement: tree.Let) -> None:
        try:
            function = calls.define(scope, statement)
        except BayesError as error:
            scope.error, scope.occurrences, function = error, (), None
        self._define(statement, function)
        scope.closure = function and function.closure

    def _loop(self, loop: tree.Loop) -> None:
        outer, entry = self._given, Entry("given", (), loop.span)
        self._given = outer | {name.name: Binding(Unevaluated(name, loop), entry) for name in loop.names}
        for statement in _within(loop):  # A round may use what the one before has defined.
            if not all(name.name in self._model.names for name in declared(statement)):
                self._define(statement)
            self._any_name |= is_command(statement, "undo", "reset")
        for statement in loop.body:
            self._follow(statement)
        self._given = outer

    def _include(self, scope: StaticScope, node: tree.Expression) -> None:
        name = node.value if isinstance(node, tree.Constant) else None
        self._includes += 1
        if not isinstance(name, str) or self._has_saved or self._includes > _MOST_INCLUDES:
            self._any_name = True
            return
        files, including = self._files, self._including
        try:
            path, statements = included(name, files, including)
        except BayesError as error:
            scope.error, self._any_name = error, True
            return
        self._files, self._including = files.at(path.parent), (*including, path)
        for statement in statements:
            self.paths[id(statement.span.source)] = path
            self._follow(statement)
        self._files, self._including = files, including


def declared(statement: tree.Statement) -> Sequence[tree.Name]:
    """The names that a statement adds to the model."""
    if isinstance(statement, tree.Let | tree.Data):
        return (statement.name,)
    return statement.names if isinstance(statement, tree.Declare | tree.Symbols) else ()


def _within(loop: tree.Loop) -> Iterator[tree.Statement]:
    for statement in loop.body:
        yield from _within(statement) if isinstance(statement, tree.Loop) else (statement,)


def _occurrences(statement: tree.Statement) -> Iterator[Occurrence]:
    for part, own in _parts(statement):
        yield from occurrences(part, {name.name: name for name in own}, parent=statement)


def _with_keys(scope: StaticScope, found: list[Occurrence]) -> list[Occurrence]:
    """In `with w ~ DIST`, DIST sees the key that the declaration of `w` names."""
    for target in [each for each in found if type(each.parent) is tree.Change]:
        change = target.parent
        assert isinstance(change, tree.Change)
        if target.name is change.target and isinstance(own := scope.statement_of(target), tree.Declare):
            keys, span = {x.name.name: x.name for x in own.axes if x.name}, change.value.span
            found = [
                x._replace(local={**keys, **x.local}) if span.start <= x.name.span.start < span.end else x
                for x in found
            ]
    return found


def _parts(statement: tree.Statement) -> list[tuple[object, Sequence[tree.Name]]]:
    """What a statement evaluates, each with the statement's own names that it sees."""
    match statement:
        case tree.Let() if statement.axes:
            own = (statement.name, *(x.name for x in statement.axes if x.name))
            return [*_sources(statement.axes), (statement.value, own)]
        case tree.Let():
            return [(statement.value, statement.parameters or ())]
        case tree.Data():
            return [(statement.source, ()), (statement.where, (statement.name,))]
        case tree.Loop():
            return [(statement.source, ())]
        case tree.Symbols():
            return []
        case tree.Declare():
            key = [x.name for x in statement.axes if x.name]
            own = (*statement.names, *key)
            callees = (node.callee for node in tree.walk(statement.distribution) if type(node) is tree.Call)
            sees_itself = key or any(callee.name.lower() == "density" for callee in callees)
            return [
                *_sources(statement.axes),
                (statement.distribution, own if sees_itself else ()),
                (statement.where, own),
            ]
    return [(statement, ())]


def _sources(axes: Sequence[tree.KeySet]) -> list[tuple[object, Sequence[tree.Name]]]:
    """Keys that are written out bring labels, as a set does."""
    return [(x._replace(kind="set") if isinstance(x, tree.Collection) else x, ()) for _, x, _ in axes]


def _computes_texts(statement: tree.Statement) -> bool:
    """Whether it may keep the value of an f-string, which is a label like any other text."""
    if not isinstance(statement, tree.Let | tree.Declare | tree.Loop) or 'f"' not in statement.span.text:
        return False
    return any(type(node) is tree.FString for part, _ in _parts(statement) for node in tree.walk(part))


def _quoted_labels(statement: tree.Statement) -> Iterator[tuple[str, Span]]:
    """The texts that a variable may have as a value or a key, which can be written bare from then on."""
    if isinstance(statement, tree.Declare) and type(table := statement.distribution) is tree.ProbabilityTable:
        yield from ((state, table.span) for state in table.states if isinstance(state, str))
    if '"' not in statement.span.text:
        return
    is_kept = isinstance(statement, tree.Let | tree.Declare | tree.Loop)
    for node in tree.walk(statement._replace(body=()) if isinstance(statement, tree.Loop) else statement):
        if isinstance(node, tree.TableLiteral | tree.Collection) or (
            is_kept and type(node) is not tree.Comparison
        ):
            children = (x for field in node for x in (field if type(field) is tuple else (field,)))
            constants = (child for child in children if type(child) is tree.Constant)
            yield from ((each.value, each.span) for each in constants if isinstance(each.value, str))
