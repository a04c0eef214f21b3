"""A script that is parsed once and run often."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from bayeslang.caching import Cache, cached_property
from bayeslang.errors import BayesError
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.embedding import inputs
from bayeslang.interpreter.embedding.bound import exact_list
from bayeslang.interpreter.embedding.kept_runs import KeptRuns
from bayeslang.interpreter.embedding.plain_scripts import can_be_traced, indexed, is_elementwise
from bayeslang.interpreter.statements.state import State
from bayeslang.numerics.limits import Limits, afresh, in_floats, running
from bayeslang.numerics.memory import Account
from bayeslang.numerics.silence import silenced
from bayeslang.program.input_rows import InputRow, InputRows, input_rows
from bayeslang.questions.answers import Answer
from bayeslang.session import A, Folder, Parsed, Session, check_answer, check_settings, parsed

if TYPE_CHECKING:
    from bayeslang.questions.answers.answer import AnyAnswer
    from bayeslang.questions.answers.run_tables import RunTable

_BATCH = 100_000
"""One row that a batch cannot take sends this many one by one."""
_EXACT_ROWS = 100
"""In a longer batch the tails of densities are not worth a fraction each, as a data frame holds floats."""
_LONGEST_KEPT = 2000
_RECENT = Cache(32)
"""The programs of short scripts that `run` has had, as `re` keeps its patterns."""


class _Opening(NamedTuple):
    """The declarations at a program's start that mention no bound name run only once."""

    bound: frozenset[str]
    state: State
    rest: Parsed
    kept: "KeptRuns | None" = None


class Program:
    """A script that is parsed once. Each run starts from an empty model, so threads can share it."""

    def __init__(self, text: str, files: Folder = None, limits: Limits | None = None, seed: int = 0) -> None:
        check_settings(files, limits, seed)
        self.text, self.limits, self.seed = text, limits or Limits(), seed
        self.files = files if isinstance(files, Files | None) else os.path.realpath(files)
        with running(self.limits):
            self._statements = parsed(text, "<input>")
        self._opening: _Opening | None = None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names that it uses and does not define, which `run` must be given."""
        return inputs.needed(self._statements)

    def run(self, /, **values: Any) -> "list[AnyAnswer]":
        with running(self.limits, self.seed, None, Account()), silenced():
            return self._answers(values)

    @overload
    def ask(self, /, **values: Any) -> "AnyAnswer": ...
    @overload
    def ask(self, kind: type[A], /, **values: Any) -> A: ...
    def ask(self, kind: type[Answer] = Answer, /, **values: Any) -> Any:
        """The answer of a program that has exactly one, which must be a `kind`."""
        with running(self.limits, self.seed, None, Account()), silenced():
            return self._answers(values, kind)[0]

    def run_many(self, rows: Iterable[InputRow] | Mapping[str, Any] | Any, backend: str = "pandas") -> Any:
        """A data frame with a row of inputs and answers for each of `rows`: dicts, or a table of them."""
        from bayeslang.questions.answers import frames, run_tables

        frames.check_backend(backend)
        with running(self.limits, self.seed, None, Account()), silenced():
            given = input_rows(rows)
            return frames.frame_of_lists(
                given.columns | run_tables.joined(list(self._tables(given))), backend
            )

    def _tables(self, rows: InputRows) -> "Iterator[tuple[int, RunTable]]":
        """The answers in batches, and else one row at a time."""
        in_batches = is_elementwise(self._statements)
        for start in range(0, rows.length, _BATCH):
            part = range(start, min(start + _BATCH, rows.length))
            if in_batches and len(part) > 1 and (table := self._batch(rows, part)):
                yield len(part), table
            else:
                yield from ((1, self._row(rows.row(number), number)[0]) for number in part)

    def _row(self, row: InputRow, number: int) -> "tuple[RunTable, list[AnyAnswer]]":
        from bayeslang.questions.answers import run_tables

        try:
            with afresh():
                answers = self._answers(row)
            return run_tables.of_one_run(answers), answers
        except BayesError as error:
            raise type(error)(
                f"rows[{number}]: {error.message}", error.hint, error.span, error.related
            ) from error

    def _batch(self, rows: InputRows, part: range) -> "RunTable | None":
        """None where a batch would gain nothing or lose accuracy, and where it fails: one row can say why."""
        from bayeslang.questions.answers import run_tables

        first, answers = self._row(rows.row(part.start), part.start)
        if not all(answer.method in ("exact", "closed form") for answer in answers):
            return None
        try:
            inputs.check_bound(self._statements, rows.columns.keys())
            used = inputs.mentioned(self.text, rows.columns.keys())
            values = {name: exact_list(rows.columns[name][part.start : part.stop]) for name in used}
            with in_floats() if len(part) > _EXACT_ROWS else nullcontext():
                answers = Session(self.files)._answers(Parsed(indexed(self._statements, len(part))), values)
        except BayesError:
            return None
        table = run_tables.of_a_batch(answers, len(part))
        if not table or first.keys() - table or any(answer.method == "sampling" for answer in answers):
            return None
        return {heading: table[heading] for heading in first}

    def _answers(self, values: InputRow, kind: type[Answer] | None = None) -> "list[AnyAnswer]":
        opening = self._opening
        if opening is None or opening.bound != values.keys():
            opening = self._opening = self._opened(frozenset(values))
        interpret = partial(self._interpreted, opening)
        answers = opening.kept.answers(values, interpret) if opening.kept else interpret(values)
        if kind is not None:
            check_answer(answers, kind)
        return answers

    def _interpreted(self, opening: _Opening, values: InputRow) -> "list[AnyAnswer]":
        session = Session(self.files)
        session._state = opening.state._replace(model=opening.state.model._replace(posterior=Posterior()))
        return session._answers(opening.rest, values)

    def _opened(self, bound: frozenset[str]) -> _Opening:
        inputs.check_bound(self._statements, bound)
        session, count = Session(self.files), inputs.opening(self._statements, bound)
        empty = session._state
        session._answers(Parsed(self._statements[:count]), {})
        if session.notes:
            return _Opening(bound, empty, self._statements)
        rest, used = Parsed(self._statements[count:]), inputs.mentioned(self.text, bound)
        is_kept = can_be_traced(self._statements[:count], rest) and all(map(str.isascii, bound))
        return _Opening(
            bound, session._state, rest, KeptRuns(rest, session._state, used) if is_kept else None
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.text, self.files, self.limits, self.seed)

    def __repr__(self) -> str:
        return f"<Program of {len(self._statements)} statements with inputs ({', '.join(self.inputs)})>"


def compile(text: str, files: Folder = None, limits: Limits | None = None, seed: int = 0) -> Program:
    return Program(text, files, limits, seed)


def run(text: str, /, **values: Any) -> "list[AnyAnswer]":
    """The answers of a script, which reaches no file and has the default limits."""
    if not values or type(text) is not str or len(text) > _LONGEST_KEPT:
        return Session().run(text, **values)
    program: Program | None = _RECENT.get(text)
    if program is None:
        program = Program(text)
        if can_be_traced((), program._statements):  # Such a script holds no long list.
            _RECENT.put(text, program)
    return program.run(**values)
