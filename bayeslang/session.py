"""The Python API. The command line and the REPL go through the same `Session`."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError, Span
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter import inputs, views
from bayeslang.interpreter.bound import bindings
from bayeslang.interpreter.interpreter import Interpreter, Note, Output, fail
from bayeslang.interpreter.state import Entry, Model, State
from bayeslang.interpreter.statements import scripts
from bayeslang.interpreter.wording import plural
from bayeslang.numerics.limits import Limits, running
from bayeslang.questions.answers import Answer
from bayeslang.syntax import parse, tree

__all__ = ["Note", "Program", "Session", "compile", "run"]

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
            _check_settings(files, limits, seed)
        self.files = files if isinstance(files, Files) else _NO_FILES if files is None else Files(files)
        self.limits, self.seed, self.digits, self.progress = limits or _LIMITS, seed, digits, progress
        self.notes: tuple[str, ...] = ()
        """Those of the last `run` that came after its last answer."""
        self.failed: Span | None = None
        """The statement at which the last `stream` failed, if it came as far as running one."""
        self._state, self._lock = State(Model(Posterior())), RLock()

    def run(self, text: str, /, **values: Any) -> list[Answer]:
        """The answers of a script. If it fails, the session is as it was."""
        return self._run(text, values)

    def ask(self, text: str, /, **values: Any) -> Answer:
        """The answer of a script that has exactly one."""
        return self._run(text, values, only_one=True)[0]

    def _run(self, text: str, values: Mapping[str, Any], only_one: bool = False) -> list[Answer]:
        with self._lock, running(self.limits, self.seed, self.progress), np.errstate(all="ignore"):
            return self._answers(text, values, only_one)

    def _answers(
        self, script: str | Sequence[tree.Statement], values: Mapping[str, Any], only_one: bool = False
    ) -> list[Answer]:
        statements, interpreter = self._start(script, "<input>", values)
        answers, notes = [], []
        for statement in statements:
            for output in interpreter.execute(statement):
                if isinstance(output, Note):
                    notes.append(output.text)
                else:
                    answers.append(output.replace(notes=(*notes, *output.notes)) if notes else output)
                    notes = []
        if only_one and len(answers) != 1:
            raise BayesError(f"`ask` needs one answer, and this script has {len(answers)}", "use `run`")
        self._state, self.notes = interpreter.state, tuple(notes)
        return answers

    def _start(
        self, script: str | Sequence[tree.Statement], name: str, values: Mapping[str, Any]
    ) -> tuple[Sequence[tree.Statement], Interpreter]:
        try:
            statements = script if type(script) is _Parsed else _parse(script, name)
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
        self.failed = interpreter = None
        context.run(stack.enter_context, running(self.limits, self.seed, self.progress))
        context.run(stack.enter_context, np.errstate(all="ignore"))
        try:
            statements, interpreter = context.run(self._start, text, name, values)
            interpreter.observations = observations
            outputs = interpreter.outputs(statements)
            stack.callback(self._step, interpreter, outputs.close)
            while (output := context.run(self._step, interpreter, partial(next, outputs, None))) is not None:
                yield output
        except BayesError:
            self.failed = interpreter.present if interpreter else None
            raise
        finally:
            context.run(stack.close)

    def _step(self, interpreter: Interpreter, work: Callable[[], Output | None]) -> Output | None:
        """A stream holds the session only while it works, and keeps no model of its own in between."""
        with self._lock:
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
        return scripts.statements(self._state.model)

    def beliefs(self) -> list[str]:
        """What is now believed of the unknowns that the last change touched, where that is quick to say."""
        from bayeslang.interpreter.beliefs import beliefs

        return beliefs(self._state.model)

    def __repr__(self) -> str:
        return f"<Session with {', '.join(self.names()) or 'an empty model'}>"


def _check_settings(files: object, limits: object, seed: object) -> None:
    if not isinstance(files, Files | str | os.PathLike | None) or files == "":
        raise BayesError(f"`files` is a folder's path, not `{files!r}`")
    if limits is not None and not (isinstance(limits, Limits) and all(isinstance(x, _REAL) for x in limits)):
        raise BayesError(f"`limits` cannot be `{limits!r}`", "write `bayeslang.Limits(seconds=10)`")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise BayesError(f"`seed` is a whole number that is not negative, not `{seed!r}`")


class _Parsed(tuple[tree.Statement, ...]):
    """Statements, told apart from any other tuple that is passed for a script."""


def _parse(text: object, name: str) -> _Parsed:
    if not isinstance(text, str):
        raise BayesError(f"a script is a string, not a `{type(text).__name__}`", "read the file first")
    return _Parsed(parse(text, name))


class _Opening(NamedTuple):
    """The declarations at a program's start that mention no bound name run only once."""

    bound: frozenset[str]
    state: State
    rest: _Parsed


class Program:
    """A script that is parsed once. Each run starts from an empty model, so threads can share it."""

    def __init__(self, text: str, files: Folder = None, limits: Limits | None = None, seed: int = 0) -> None:
        _check_settings(files, limits, seed)
        self.text, self.limits, self.seed = text, limits, seed
        self.files = files if isinstance(files, Files | None) else os.path.realpath(files)
        with running(limits or _LIMITS):
            self._statements = _parse(text, "<input>")
        self._opening: _Opening | None = None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names that it uses and does not define, which `run` must be given."""
        return inputs.needed(self._statements)

    def run(self, /, **values: Any) -> list[Answer]:
        return self._run(values, only_one=False)

    def ask(self, /, **values: Any) -> Answer:
        """The answer of a program that has exactly one."""
        return self._run(values, only_one=True)[0]

    def _run(self, values: Mapping[str, Any], only_one: bool) -> list[Answer]:
        session = Session(self.files, self.limits, self.seed)
        with running(session.limits, self.seed), np.errstate(all="ignore"):
            opening = self._opening
            if opening is None or opening.bound != values.keys():
                opening = self._opening = self._opened(frozenset(values))
            model, *history = opening.state
            session._state = State(Model(Posterior(), *model[1:]), *history)  # type: ignore[arg-type]
            return session._answers(opening.rest, values, only_one)

    def _opened(self, bound: frozenset[str]) -> _Opening:
        inputs.check_bound(self._statements, bound)
        session, count = Session(self.files), inputs.opening(self._statements, bound)
        empty = session._state
        session._answers(_Parsed(self._statements[:count]), {})
        if session.notes:
            return _Opening(bound, empty, self._statements)
        return _Opening(bound, session._state, _Parsed(self._statements[count:]))

    def __repr__(self) -> str:
        return f"<Program of {len(self._statements)} statements with inputs ({', '.join(self.inputs)})>"


def compile(text: str, files: Folder = None, limits: Limits | None = None, seed: int = 0) -> Program:
    return Program(text, files, limits, seed)


def run(text: str, /, **values: Any) -> list[Answer]:
    """The answers of a script, which reaches no file and has the default limits."""
    return Session()._run(text, values)
