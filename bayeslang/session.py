"""The Python API. The command line and the REPL go through the same `Session`."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from operator import attrgetter
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from bayeslang.errors import BayesError, Span
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.embedding import inputs, views
from bayeslang.interpreter.embedding.bound import bindings
from bayeslang.interpreter.interpreter import Interpreter, Note, Output, fail
from bayeslang.interpreter.statements import scripts
from bayeslang.interpreter.statements.state import State
from bayeslang.interpreter.values.entries import Entry
from bayeslang.interpreter.values.wording import plural
from bayeslang.numerics.limits import Limits, running
from bayeslang.numerics.memory import Account
from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Answer, Rows
from bayeslang.syntax import parse, tree

if TYPE_CHECKING:
    from bayeslang.questions.answers.answer import AnyAnswer
    from bayeslang.questions.answers.draws import Draws

__all__ = ["Note", "Session"]

A = TypeVar("A", bound=Answer)
Folder = Files | str | os.PathLike[str] | None
_LIMITS, _NO_FILES = Limits(), Files()
_REAL = (int, float, np.number)


class Session:
    """A model that lasts from one call to the next.

    Scripts reach no file unless `files` names a folder, and then nothing outside it. Values are bound for
    one call. `digits` is for `print`, and `progress` is told of long work and the share of it that is done.
    """

    def __init__(
        self,
        files: Folder = None,
        limits: Limits | None = None,
        seed: int = 0,
        digits: int = 6,
        progress: Callable[[str, float], None] | None = None,
    ) -> None:
        if files is not None or limits is not None or seed != 0:
            check_settings(files, limits, seed)
        self.files = files if isinstance(files, Files) else _NO_FILES if files is None else Files(files)
        self.limits, self.seed, self.digits, self.progress = limits or _LIMITS, seed, digits, progress
        self.notes: tuple[str, ...] = ()
        """Those of the last `run` that came after its last answer."""
        self.failed: Span | None = None
        """The statement at which the last `stream` failed, if it came as far as running one."""
        self.statement: Span | None = None
        """The statement of the last `stream` that gave its latest output or error: the whole of a loop."""
        self._state, self._lock = State(Model(Posterior())), RLock()
        self._account = Account()

    def run(self, text: str, /, **values: Any) -> "list[AnyAnswer]":
        """The answers of a script. If it fails, the session is as it was."""
        return self._run(text, values)

    @overload
    def ask(self, text: str, /, **values: Any) -> "AnyAnswer": ...
    @overload
    def ask(self, text: str, kind: type[A], /, **values: Any) -> A: ...
    def ask(self, text: str, kind: type[Answer] = Answer, /, **values: Any) -> Any:
        """The answer of a script that has exactly one, which must be a `kind`."""
        return self._run(text, values, kind)[0]

    def _run(
        self, text: str, values: Mapping[str, Any], kind: type[Answer] | None = None
    ) -> "list[AnyAnswer]":
        with self._lock, running(self.limits, self.seed, self.progress, self._account), silenced():
            return self._answers(text, values, kind)

    def _answers(
        self,
        script: str | Sequence[tree.Statement],
        values: Mapping[str, Any],
        kind: type[Answer] | None = None,
    ) -> "list[AnyAnswer]":
        """With a `kind`, there must be one answer, of that kind."""
        statements, interpreter = self._start(script, "<input>", values)
        answers: list[Any] = []
        notes: list[str] = []
        for output in interpreter.outputs(statements):
            if isinstance(output, Note):
                notes.append(output.text)
            else:
                answers.append(output.replace(notes=(*notes, *output.notes)) if notes else output)
                notes = []
        if kind is not None:
            check_answer(answers, kind)
        self._state, self.notes = interpreter.state, tuple(notes)
        return answers

    def _start(
        self, script: str | Sequence[tree.Statement], name: str, values: Mapping[str, Any]
    ) -> tuple[Sequence[tree.Statement], Interpreter]:
        try:
            statements = script if type(script) is Parsed else parsed(script, name)
            if values and statements is not script:
                inputs.check_bound(statements, values.keys())
            return statements, Interpreter(
                self._state, self.files, bindings(values, self._state.model), self.digits
            )
        except Exception as error:
            fail(error, None)

    def stream(
        self, text: str, name: str = "<input>", values: Mapping[str, Any] | None = None
    ) -> Iterator[Output]:
        """Answers and notes as they come. Each statement that ends is kept, even if a later one fails.

        Other calls may come between two outputs, and the script goes on from what they leave.
        """
        return self._stream(text, name, values or {}, [])

    def _stream(
        self, text: str, name: str, values: Mapping[str, Any], observations: list[Entry]
    ) -> Generator[Output, None, None]:
        context, stack = copy_context(), ExitStack()  # So the caller's context is as it was at each yield.
        self.failed = self.statement = interpreter = None
        context.run(stack.enter_context, running(self.limits, self.seed, self.progress, self._account))
        try:
            statements, interpreter = context.run(silenced()(self._start), text, name, values)
            interpreter.observations = observations
            outputs = interpreter.outputs(self._tracked(statements))
            stack.callback(self._step, interpreter, outputs.close)
            while (output := context.run(self._step, interpreter, partial(next, outputs, None))) is not None:
                yield output
        except BayesError:
            self.failed = failed = interpreter.present if interpreter else None
            if failed and self.statement and failed.source is self.statement.source:
                # An observation may prove impossible once later statements have run.
                self.statement = min(self.statement, failed, key=attrgetter("start"))
            raise
        finally:
            context.run(stack.close)

    def _tracked(self, statements: Sequence[tree.Statement]) -> Iterator[tree.Statement]:
        for statement in statements:
            self.statement = statement.span
            yield statement

    def _step(self, interpreter: Interpreter, work: Callable[[], Output | None]) -> Output | None:
        """A stream holds the session only while it works, and keeps no model of its own in between."""
        with self._lock, silenced():
            interpreter.resume(self._state)
            try:
                return work()
            finally:
                self._state = interpreter.state

    def rerun(
        self, text: str, name: str, values: Mapping[str, Any], observations: list[Entry]
    ) -> Generator[Output, None, None]:
        """A notebook's `stream`: it retracts `observations`, and adds its own to that list.

        If there was something to replace and the script fails, the session is as it was.
        """
        with self._lock:
            before, earlier = self._state, len(observations)
            old = set(observations).intersection(before.model.log)
            if not old:
                yield from self._stream(text, name, values, observations)
                return
            try:
                self._state = before.changed(before.model.retracting(old))
                yield from self._stream(text, name, values, observations)
            except BaseException:
                self._state, observations[earlier:] = before, []
                raise
            yield Note(
                f"this cell has run before, so its {plural(len(old), 'earlier observation')} no longer "
                f"count{'s' * (len(old) == 1)}",
                1,
            )

    def draws(self, count: int, /, *names: str) -> "Draws":
        """Joint draws from the posterior of the unknowns and derived quantities named, or of all unknowns."""
        from bayeslang.interpreter.embedding.draws import draws

        session = self.copy()
        with silenced():
            return draws(session._state.model, names, count, lambda text: session.ask(text, Rows))

    def copy(self) -> "Session":
        """A session that starts from this one's model and settings, and goes its own way."""
        other = Session(self.files.afresh(), self.limits, self.seed, self.digits, self.progress)
        with self._lock:
            other._state, other.notes = self._state, self.notes
        return other

    __copy__ = copy

    def __deepcopy__(self, _: object) -> "Session":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from bayeslang.interpreter.embedding.pickling import dumps

        with self._lock:
            return Session, (self.files.afresh(), self.limits, self.seed, self.digits), dumps(self._state)

    def __setstate__(self, content: bytes) -> None:
        from bayeslang.interpreter.embedding.pickling import loads

        self._state = loads(content)

    def names(self) -> dict[str, str]:
        """Each name with its kind: unknown, outcome, derived, constant, function, distribution or table."""
        return views.names(self._state.model)

    def labels(self, name: str | None = None) -> list[str]:
        """The labels that a variable can take, or all the bare labels."""
        return views.labels(self._state.model, name)

    def keys(self, name: str) -> list[Any]:
        """The keys of an indexed unknown or a table."""
        return views.keys(self._state.model, name)

    def columns(self, name: str) -> list[str]:
        return views.columns(self._state.model, name)

    def statements(self) -> list[str]:
        """The definitions and observations in force."""
        model = self._state.model
        return scripts.statements(model, model.entries())

    def latest_statements(self, count: int) -> tuple[list[str], int]:
        """The last few of the `statements`, and how many come before them."""
        model = self._state.model
        entries, earlier = model.latest(count)
        return scripts.statements(model, entries), earlier

    def beliefs(self) -> list[str]:
        """What is now believed of the unknowns that the last change touched, where that is quick to say."""

        from bayeslang.interpreter.embedding.echo import beliefs

        return beliefs(self._state.model)

    def __repr__(self) -> str:
        return f"<Session with {', '.join(self.names()) or 'an empty model'}>"


def check_answer(answers: Sequence[Answer], kind: type[Answer]) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Answer)):
        hint = "give a type such as `bayeslang.Region`; values are bound by keyword"
        raise BayesError(f"a `{type(kind).__name__}` is not a type of answer", hint)
    if len(answers) != 1:
        raise BayesError(f"`ask` needs one answer, and this script has {len(answers)}", "use `run`")
    if not isinstance(answer := answers[0], kind):
        raise BayesError(
            f"the answer to `{answer.query}` is a `{type(answer).__name__}`, not a `{kind.__name__}`"
        )


def check_settings(files: object, limits: object, seed: object) -> None:
    if not isinstance(files, Files | str | os.PathLike | None) or files == "":
        raise BayesError(f"`files` is a folder's path, not `{files!r}`")
    if limits is not None and not (isinstance(limits, Limits) and _are_numbers(limits)):
        raise BayesError(f"`limits` cannot be `{limits!r}`", "write `bayeslang.Limits(seconds=10)`")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise BayesError(f"`seed` is a whole number that is not negative, not `{seed!r}`")


def _are_numbers(limits: Limits) -> bool:
    return all(isinstance(x, _REAL) for x in limits._replace(memory_bytes=limits.memory_bytes or 0))


class Parsed(tuple[tree.Statement, ...]):
    """Statements, told apart from any other tuple that is passed for a script."""


def parsed(text: object, name: str) -> Parsed:
    if not isinstance(text, str):
        raise BayesError(f"a script is a string, not a `{type(text).__name__}`", "read the file first")
    return Parsed(parse(text, name))
