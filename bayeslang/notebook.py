"""The `%%bayes` cell magic, which `%load_ext bayeslang` registers."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from bayeslang import render
from bayeslang.errors import BayesError
from bayeslang.files import Files
from bayeslang.interpreter.embedding.inputs import needed
from bayeslang.interpreter.interpreter import Note
from bayeslang.interpreter.values.entries import Entry
from bayeslang.numerics.limits import OWN_SCRIPTS
from bayeslang.questions.answers import Answer, Plot
from bayeslang.session import Session
from bayeslang.syntax import parse, tree


class CellError(BayesError):
    """Stops "run all" like any exception, but shows as the language's errors do."""

    def _render_traceback_(self) -> list[str]:
        return [render.error(self)]


class Cells:
    """What each cell has observed, so that running one again replaces that."""

    def __init__(self) -> None:
        self._observed: dict[str, list[Entry]] = {}
        self._running: list[tuple[str | None, set[str]]] = []
        """The id of each cell under way, and the keys under which it has called the magic so far."""

    def started(self, info: Any) -> None:
        self._running.append((getattr(info, "cell_id", None), set()))

    def ended(self, _: object) -> None:
        del self._running[-1:]

    @contextmanager
    def running(self, text: str) -> Iterator[list[Entry]]:
        """The observations to retract, which the new ones join. A cell with no id is known by its text."""
        identity, keys = self._running[-1] if self._running else (None, set())
        key = identity or text.strip()
        all_so_far = self._observed.setdefault(key, [])
        observations = [] if key in keys else all_so_far  # A Python loop may call the magic many times.
        keys.add(key)
        try:
            yield observations
        finally:
            if observations is not all_so_far:
                all_so_far += observations


def load(shell: Any) -> None:
    session, cells = Session(files=Files(Path(), confined=False), limits=OWN_SCRIPTS), Cells()

    def bayes(line: str, cell: str) -> None:
        """Runs a cell of bayeslang. The model is kept from cell to cell.

        A name that the model does not declare is looked up among the notebook's variables.
        `%%bayes NAME` also leaves the list of answers in the variable NAME.
        Running a cell again replaces what it observed.
        """
        target = line.strip()
        if target and not target.isidentifier():
            raise UsageError("%%bayes takes at most a name for the answers; statements go on the lines below")
        session.files = session.files.at(Path.cwd())
        with cells.running(cell) as observations:
            answers = list(_shown(session, cell, shell.user_ns, observations))
        if target:
            shell.user_ns[target] = answers

    shell.events.register("pre_run_cell", cells.started)
    shell.events.register("post_run_cell", cells.ended)
    shell.register_magic_function(bayes, "cell")


def _shown(
    session: Session, cell: str, variables: dict[str, Any], observations: list[Entry]
) -> Iterator[Answer]:
    try:
        values = {name: variables[name] for name in _free_names(session, cell) if name in variables}
        with closing(session.rerun(cell, "<cell>", values, observations)) as outputs:
            for item in outputs:
                if isinstance(item, Note):
                    print(render.note(item.text), file=sys.stderr)
                else:
                    display(_forms(item), raw=True)  # type: ignore[no-untyped-call]
                    yield item
    except BayesError as error:
        raise CellError(error.message, error.hint, error.span, error.related) from None


def _forms(answer: Answer) -> dict[str, str | bytes]:
    text = "\n".join([render.text(answer), *map(render.note, answer.notes)])
    if isinstance(answer, Plot):
        return {"text/plain": text, "image/png": render.png(answer)}
    return {"text/plain": text, "text/html": render.html(answer)}


def _free_names(session: Session, cell: str) -> set[str]:
    """What the cell needs and the model lacks. A bound value would override the model's, and any `let`."""
    statements = parse(cell, "<cell>")
    lets = (statement.name.name for statement in statements if isinstance(statement, tree.Let))
    return set(needed(statements)).difference(lets, session.names(), session.labels())
