"""Runs statements, one after another, on an immutable state."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from bayeslang.data.reads import Gaps, Reread
from bayeslang.data.table import DataTable
from bayeslang.errors import BayesError, LimitError, Source, Span, overflow
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking import answers
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.propagation import evaluated
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring import variables
from bayeslang.interpreter.distributions import networks
from bayeslang.interpreter.evaluator import Evaluator
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.observing import facts
from bayeslang.interpreter.observing.observation import factors, stated
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.printing import check_characters
from bayeslang.interpreter.statements import (
    commands,
    data_tables,
    explaining,
    holding,
    includes,
    loops,
    recording,
    scripts,
)
from bayeslang.interpreter.statements.state import State
from bayeslang.interpreter.statements.unchecked import Unchecked, first_failure
from bayeslang.interpreter.values.entries import Binding, Entry, next_serial
from bayeslang.model.factors import Factor
from bayeslang.numerics.limits import check_time, current_run
from bayeslang.questions.answers import Answer, Rows, Samples, Text
from bayeslang.syntax import ambiguous_word, tree


class Note(NamedTuple):
    """Something to know about a statement that has no answer."""

    text: str
    line: int


Output = Answer | Note


class Interpreter:
    """One run. `state` is the result so far, which the session keeps only if it wants to."""

    def __init__(self, state: State, files: Files, given: Mapping[str, Binding], digits: int) -> None:
        self.state, self.files, self.given, self.digits = state, files, given, digits
        self.including: tuple[Path, ...] = ()
        self.written = 0
        self.present: Span | None = None
        """The innermost statement under way."""
        self.rounds = 1
        """How often the loops that are under way run their innermost block."""
        self.loop_start: int | None = None
        self.last_asked = 0
        self.interruptions = 0
        """How often another call has changed the model while this run waited."""
        self._charged: Source | None = None
        self.observations: list[Entry] = []
        self._unchecked: list[Unchecked] = []
        self._assumed: Posterior | None = None
        """The posterior after the latest observation."""

    def resume(self, state: State) -> None:
        """Goes on from the session's state, which other calls may have changed."""
        self.interruptions += state.model is not self.state.model
        self.state = state

    def outputs(self, statements: Iterable[tree.Statement]) -> Generator[Output, None, None]:
        """Observations are checked before anything can show or keep them."""
        with self._checking():
            yield from self._outputs(statements)

    def _outputs(self, statements: Iterable[tree.Statement]) -> Iterator[Output]:
        for statement in statements:
            is_inner_loop = type(statement) is tree.Loop and self.loop_start is not None
            if self._unchecked and not (type(statement) in _SILENT or is_inner_loop):
                self._check_observations()
            for output in self.execute(statement):
                self._check_observations()
                yield output

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except BayesError:
            self._check_observations()  # An earlier error comes first.
            raise
        except BaseException:
            if self._unchecked:
                self.state, self._unchecked = self._unchecked[0].before, []
            raise
        self._check_observations()

    def _check_observations(self) -> None:
        observations, self._unchecked, state = self._unchecked, [], self.state
        if observations:
            self.state = observations[0].before  # In case the check is interrupted.
            if failure := first_failure(observations):
                self.state, self.present = failure[0].before, failure[0].span
                fail(failure[1], self.present)
            self.state = state

    def execute(self, statement: tree.Statement, gaps: Gaps | None = None) -> Iterable[Output]:
        """One statement. An observation may be left for `outputs` to check."""
        if type(statement) is tree.Loop or (type(statement) is tree.Command and statement.word == "include"):
            return self._block(statement, gaps)
        try:
            scope = self.scope(statement, gaps)
            answer = _STATEMENTS[type(statement)](self, scope, statement)
            if scope.asked or type(statement) in (tree.Ask, tree.Explain):
                self.last_asked = next_serial()
            if (entry := scope.entry) and (scope.uses or scope.asked or entry.is_random):
                entry.origin = recording.origin(scope, _runner(self.state.model, statement))
            self._charge(scope)
            if answer is None:
                return [Note(text, statement.line) for text in scope.notes] if scope.notes else ()
            self._count(answer)
            return (answers.placed(scope, answer),)
        except Reread as again:
            return self.execute(statement, again.gaps)
        except Exception as error:
            fail(error, statement.span)

    def scope(self, statement: tree.Statement, gaps: Gaps | None = None) -> Scope:
        self.present = statement.span
        check_time()
        scope = Evaluator(self.state.model, self.given, statement)
        scope.gaps, scope.loop_start, scope.last_asked = gaps, self.loop_start, self.last_asked
        scope.digits = self.digits
        if (word := ambiguous_word(statement)) and scope.is_variable(word):
            message = f"`{word}` is a variable, but it also starts a statement"
            raise BayesError(message, f"write `print {statement.span.text}` for the value")
        return scope

    def _charge(self, scope: Scope) -> None:
        """An entry keeps its whole script alive, so the first one is charged for that."""
        source = scope.statement.span.source
        is_first = scope.entry is not None and source is not self._charged
        self._charged = source if is_first else self._charged
        self.state = holding.charged(self.state, scope, len(source.text) * is_first)

    def _count(self, answer: Answer) -> None:
        if isinstance(answer, Samples):
            check_characters(answer.draws)
        self.written += answer.size + (0 if isinstance(answer, Rows | Samples) else 9)
        if self.written > (limit := current_run().limits.output_values):
            raise LimitError(f"the output is past the limit of {limit:,} values", "ask for a summary")

    def _commit(self, model: Model) -> None:
        self.state = self.state.changed(model)

    def _let(self, scope: Scope, statement: tree.Let) -> None:
        name = statement.name.name
        bound = self.given.get(name)
        if bound and bound.entry.span is None and statement.parameters is None:
            entry = recording.record(scope, "let", (name,), statement.span)
            if isinstance(bound.value, DataTable):
                entry.uses, entry.script = {name: bound}, lambda _: f"data {name} = {name}"
            else:
                recording.stand_alone(entry, bound.value)
            self._commit(recording.define(scope, entry, {name: bound.value}, [statement.name]))
            return
        self._check_unbound(statement.name)
        if statement.parameters is None:
            value = evaluated(scope, partial(recording.values, statement=statement))[name]
        else:
            value = calls.define(scope, statement)
        self._commit(recording.let(scope, statement, calls.check_extent(value)))

    def _symbols(self, scope: Scope, statement: tree.Symbols) -> None:
        for name in statement.names:
            if name.name in self.given and self.given[name.name].entry.span:
                self._check_unbound(name)
        self._commit(recording.symbols(scope, statement))

    def _check_unbound(self, name: tree.Name) -> None:
        if bound := self.given.get(name.name):
            owner = "the loop's variable" if bound.entry.span else "bound to a value from outside the script"
            raise BayesError(
                f"`{name.name}` is {owner}, so it cannot be declared", "choose another name", name.span
            )

    def _declare(self, scope: Scope, statement: tree.Declare) -> None:
        for name in statement.names:
            self._check_unbound(name)
        values = evaluated(scope, partial(variables.declare, statement=statement))
        entry = recording.record(scope, statement.word, tuple(values), statement.span)
        if type(statement.distribution) is tree.ProbabilityTable:
            entry.script = partial(networks.declaration, entry.names[0], statement.distribution)
        self._commit(recording.define(scope, entry, values, statement.names))

    def _data(self, scope: Scope, statement: tree.Data) -> None:
        self._commit(data_tables.table(scope, statement, self.files))
        if statement.name.name in self.given:
            self.given = {name: each for name, each in self.given.items() if name != statement.name.name}

    def _observe(self, scope: Scope, statement: tree.ObserveCount) -> None:
        found = evaluated(scope, partial(factors, statement=statement))
        entry = recording.record(scope, "observe", (), statement.span)
        entry.factors, entry.stated = found, stated
        self.observations.append(entry)
        model = scope.model.observing(entry, self._assuming(found, statement.span) if found else None)
        self._commit(recording.with_labels(facts.remembering(model, entry), scope, entry))

    def _assuming(self, observed: tuple[Factor, ...], span: Span) -> Posterior:
        if self.state.model.posterior is not self._assumed:  # Some observations have been dropped since.
            self._check_observations()
        self._assumed, sure = self.state.model.posterior.assuming(observed)
        if not sure:
            self._unchecked.append(Unchecked(self.state, span, observed, self._assumed))
        return self._assumed

    def _ask(self, scope: Scope, statement: tree.Ask) -> Answer:
        node = statement.question
        if not node.arguments and scope.is_variable(word := statement.span.text):
            scope.note(f"`{word}` alone is the question; for your own `{word}`, write `print {word}`")
        posed, answer = answers.asked(scope, node)
        answer = self._written(scope, answer, node)
        if isinstance(posed, Posed) or explaining.is_table(scope, node):
            self.state = State(*self.state[:3], posed if isinstance(posed, Posed) else node)
        return answer

    def _explain(self, scope: Scope, statement: tree.Explain) -> Answer:
        answer = explaining.explanation(scope, statement, self.state.question)
        return self._written(scope, answer, statement.question)

    def _written(self, scope: Scope, answer: Answer, node: tree.Question | None) -> Answer:
        if node is None or node.file is None or not self.files.takes_answers:
            return answer
        from bayeslang.interpreter.statements import exports

        return exports.write(scope, answer, node.file, self.files)

    def _command(self, scope: Scope, statement: tree.Command) -> Answer | None:
        match statement.word:
            case "print":
                return commands.print_values(scope, statement)
            case "show":
                return Text(text=scripts.show(scope.model))
            case "help":
                return commands.help_on(statement)
            case "assert":
                commands.check(scope, statement)
            case "save":
                commands.save(scope, statement, self.files)
            case "undo":
                self.state = self.state.undone()
            case "reset":
                self.state = self.state.changed(Model(Posterior()))._replace(question=None)
        return None

    def _block(self, statement: tree.Loop | tree.Command, gaps: Gaps | None) -> Iterator[Output]:
        """A loop or an included script, which a failure or `undo` takes back as one statement.

        If another call has built on its first part, that part stays.
        """
        before, interruptions = self.state, self.interruptions
        try:
            with self._checking() if self.loop_start is None else nullcontext():
                yield from self._block_outputs(statement, gaps)
        except BaseException:
            if self.interruptions == interruptions:
                self.state = before
            raise
        if self.state.changes > before.changes and self.interruptions == interruptions:
            self.state = before.changed(self.state.model)._replace(question=self.state.question)

    def _block_outputs(self, statement: tree.Loop | tree.Command, gaps: Gaps | None) -> Iterator[Output]:
        try:
            scope = self.scope(statement, gaps)
            yield from (
                self._loop(scope, statement)
                if isinstance(statement, tree.Loop)
                else self._include(scope, statement)
            )
        except Reread as again:
            yield from self._block_outputs(statement, again.gaps)
        except Exception as error:
            fail(error, statement.span)

    def _loop(self, scope: Scope, statement: tree.Loop) -> Iterator[Output]:
        outer, rounds, start = self.given, self.rounds, self.loop_start
        count, each = loops.rounds(scope, statement, rounds)
        yield from (Note(text, statement.line) for text in scope.notes)
        self.rounds, self.loop_start = rounds * count, next_serial() if start is None else start
        for names in each:
            self.given = {**outer, **names}
            yield from self._outputs(statement.body)
        self.given, self.rounds, self.loop_start = outer, rounds, start

    def _include(self, scope: Scope, statement: tree.Command) -> Iterator[Output]:
        name = conversions.file_name(scope, statement.arguments[0])
        files, including = self.files, self.including
        path, statements = includes.included(name, files, including)
        self.files, self.including = files.at(path.parent), (*including, path)
        yield from self.outputs(statements)
        self.files, self.including = files, including


_STATEMENTS: dict[type, Callable[[Interpreter, Scope, Any], Answer | None]] = {
    tree.Let: Interpreter._let,
    tree.Symbols: Interpreter._symbols,
    tree.Declare: Interpreter._declare,
    tree.Data: Interpreter._data,
    tree.ObserveCount: Interpreter._observe,
    tree.ObserveDraws: Interpreter._observe,
    tree.ObserveEvent: Interpreter._observe,
    tree.Ask: Interpreter._ask,
    tree.Explain: Interpreter._explain,
    tree.Command: Interpreter._command,
}
_SILENT = (tree.Let, tree.Declare, tree.ObserveCount, tree.ObserveDraws, tree.ObserveEvent)
"""The statements that can run while an observation waits to be checked."""


def _runner(model: Model, statement: tree.Statement) -> Callable[[Model, tree.Statement], Model]:
    """How `with` runs a statement again. It reads no file, so a table from one stands in for that."""
    if not isinstance(statement, tree.Data):
        return _run
    table = model.names[statement.name.name].value
    assert isinstance(table, DataTable)
    whole = Binding(DataTable(table.styles), Entry("given", (statement.name.name,), None))
    return partial(_run, given={statement.name.name: whole})


def _run(model: Model, statement: tree.Statement, given: Mapping[str, Binding] = {}) -> Model:
    if isinstance(statement, tree.Data) and type(statement.source) is tree.Name:
        source = model.names.get(statement.source.name)
        given = {} if source and isinstance(source.value, DataTable) else given
    interpreter = Interpreter(State(model), Files(None), given, 6)
    list(interpreter.outputs([statement]))
    return interpreter.state.model


class InternalError(BayesError):
    """A fault in bayeslang itself. The exception behind it is its `__cause__`."""


def fail(error: Exception, span: Span | None) -> NoReturn:
    """Raises any failure as a `BayesError` with a place."""
    if isinstance(error, BayesError):
        raise error.at(span) if span else error
    if isinstance(error, RecursionError):
        raise LimitError("this is nested too deep", "name the inner parts with `let`", span) from None
    if isinstance(error, MemoryError):
        raise LimitError("this needs more memory than there is", None, span) from None
    if isinstance(error, OverflowError):
        raise overflow(span) from error
    if isinstance(error, ZeroDivisionError) and "float" in str(error):  # A script's own zeros are checked.
        raise LimitError("a number here is too small to compute with", "rescale the model", span) from error
    message = f"bayeslang failed here ({type(error).__name__}: {error})"
    raise InternalError(message, "this is a bug; please report it", span) from error
