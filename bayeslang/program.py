"""A script that is parsed once and run often."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError
from bayeslang.files import Files
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.embedding import inputs
from bayeslang.interpreter.embedding.bound import exact_list
from bayeslang.interpreter.statements.state import State
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS
from bayeslang.numerics.limits import Limits, afresh, check_length, check_time, running
from bayeslang.numerics.memory import Account
from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Answer
from bayeslang.session import A, Folder, Parsed, Session, check_settings, parsed

if TYPE_CHECKING:
    from bayeslang.questions.answers.answer import AnyAnswer
    from bayeslang.questions.answers.run_tables import Table

Row = Mapping[str, Any]


class _Opening(NamedTuple):
    """The declarations at a program's start that mention no bound name run only once."""

    bound: frozenset[str]
    state: State
    rest: Parsed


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

    def run_many(self, rows: Iterable[Row] | Mapping[str, Any] | Any, backend: str = "pandas") -> Any:
        """A data frame with a row of inputs and answers for each of `rows`: dicts, or a table of them."""
        from bayeslang.questions.answers import frames, run_tables

        frames.check_backend(backend)
        with running(self.limits, self.seed, None, Account()), silenced():
            rows = _rows(rows)
            given = {
                name: [row.get(name) for row in rows] for name in {name: 0 for row in rows for name in row}
            }
            answers = run_tables.joined(list(self._tables(rows)))
            return frames.frame_of_lists(given | answers, backend)

    def _tables(self, rows: Sequence[Row]) -> "Iterator[tuple[int, Table]]":
        """The answers in batches, each small enough to stay exact, and else one row at a time."""
        from bayeslang.interpreter.batches import is_elementwise

        in_batches = is_elementwise(self._statements)
        for start in range(0, len(rows), EXACT_ELEMENTS):
            part = rows[start : start + EXACT_ELEMENTS]
            if in_batches and len(part) > 1 and (table := self._batch(part, start)):
                yield len(part), table
            else:
                yield from ((1, self._row(row, number)[0]) for number, row in enumerate(part, start))

    def _row(self, row: Row, number: int) -> "tuple[Table, list[AnyAnswer]]":
        from bayeslang.questions.answers import run_tables

        try:
            with afresh():
                answers = self._answers(row)
            return run_tables.of_one_run(answers), answers
        except BayesError as error:
            raise type(error)(
                f"rows[{number}]: {error.message}", error.hint, error.span, error.related
            ) from error

    def _batch(self, rows: Sequence[Row], start: int) -> "Table | None":
        """None where a batch would gain nothing or lose accuracy, and where it fails: one row can say why."""
        from bayeslang.interpreter.batches import indexed
        from bayeslang.questions.answers import run_tables

        first, answers = self._row(rows[0], start)
        are_formulas = all(answer.method in ("exact", "closed form") for answer in answers)
        if not are_formulas or any(row.keys() != rows[0].keys() for row in rows):
            return None
        try:
            values = {name: exact_list([row[name] for row in rows]) for name in rows[0]}
            answers = Session(self.files)._answers(Parsed(indexed(self._statements, len(rows))), values)
        except BayesError:
            return None
        table = run_tables.of_a_batch(answers, len(rows))
        if not table or first.keys() - table or any(answer.method == "sampling" for answer in answers):
            return None
        return {heading: table[heading] for heading in first}

    def _answers(self, values: Row, kind: type[Answer] | None = None) -> "list[AnyAnswer]":
        opening = self._opening
        if opening is None or opening.bound != values.keys():
            opening = self._opening = self._opened(frozenset(values))
        session = Session(self.files)
        session._state = opening.state._replace(model=opening.state.model._replace(posterior=Posterior()))
        return session._answers(opening.rest, values, kind)

    def _opened(self, bound: frozenset[str]) -> _Opening:
        inputs.check_bound(self._statements, bound)
        session, count = Session(self.files), inputs.opening(self._statements, bound)
        empty = session._state
        session._answers(Parsed(self._statements[:count]), {})
        if session.notes:
            return _Opening(bound, empty, self._statements)
        return _Opening(bound, session._state, Parsed(self._statements[count:]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.text, self.files, self.limits, self.seed)

    def __repr__(self) -> str:
        return f"<Program of {len(self._statements)} statements with inputs ({', '.join(self.inputs)})>"


def _rows(rows: Any) -> list[Row]:
    import narwhals

    table = narwhals.from_native(rows, pass_through=True, eager_only=True)
    if isinstance(table, narwhals.DataFrame):
        rows = table.iter_rows(named=True)
    elif isinstance(rows, Mapping):
        if not all(np.iterable(each) and not isinstance(each, str) for each in rows.values()) or (
            len(set(map(len, rows.values()))) > 1
        ):
            raise BayesError("a dict of rows has an equally long list for each name")
        names = list(rows)
        rows = (dict(zip(names, cells, strict=True)) for cells in zip(*rows.values(), strict=True))
    found: list[Row] = []
    for row in rows if np.iterable(rows) else [None]:
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            raise BayesError(
                "`rows` is a list of dicts from names to values, a dict of lists, or a data frame"
            )
        found.append(row)
        check_length(len(found))
        check_time()
    return found


def compile(text: str, files: Folder = None, limits: Limits | None = None, seed: int = 0) -> Program:
    return Program(text, files, limits, seed)
