"""The process that runs scripts: `python -m bayeslang.lsp.worker`."""

import gc
import os
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import islice

from bayeslang import render
from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.embedding import views
from bayeslang.interpreter.interpreter import Interpreter, Note, fail
from bayeslang.interpreter.statements.state import State
from bayeslang.lsp.messages import Answered, Job, Report, ScriptProblem, Snapshot, packed, unpacked
from bayeslang.lsp.problems import place_of, problem, too_slow
from bayeslang.numerics.limits import Limits, running
from bayeslang.numerics.memory import Account
from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Samples
from bayeslang.render.line import line
from bayeslang.syntax import parse, tree

_STYLE = render.Style(width=80)
_MOST_ROUNDS = 20
"""The answers and notes of one statement that are shown."""
_MOST_CHARACTERS, _MOST_OFFERS = 5000, 10_000


def main() -> None:
    warnings.simplefilter("ignore")
    gc.set_threshold(100_000)  # As on the command line.
    jobs, reports = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the reports.
    import_module("scipy.special")

    def send(message: Report | None) -> None:
        reports.write(packed(message))
        reports.flush()

    send(None)
    for job in unpacked(jobs):
        for report in run(job):
            send(report)
        send(None)


def run(job: Job) -> Iterator[Report]:
    """A failed question changes nothing, so later answers are still right. Other failures end the run."""
    interpreter = Interpreter(State(Model(Posterior())), job.files, {}, _STYLE.digits)
    statements, deadline = parse(*job.script), time.monotonic() + job.seconds
    with running(Limits(seconds=job.seconds), account=Account()), silenced():
        for statement in statements:
            yield place_of(statement.span)
            try:
                yield from _reports(interpreter, statement)
            except BayesError as error:
                span = _present(interpreter, statement)
                is_late = isinstance(error, LimitError) and time.monotonic() > deadline
                yield too_slow(place_of(span), job.seconds) if is_late else problem(error, span)
                if is_late or not _only_asks(statement):
                    break
    yield _snapshot(interpreter.state.model, job)


def _reports(interpreter: Interpreter, statement: tree.Statement) -> Iterator[Report]:
    rounds: Counter[int] = Counter()
    try:
        for output in interpreter.outputs([statement]):
            place = place_of(_present(interpreter, statement))
            rounds[place.start] += 1
            if rounds[place.start] > _MOST_ROUNDS:
                if rounds[place.start] == _MOST_ROUNDS + 1 and not isinstance(output, Note):
                    yield Answered(place, "…", "…")
                continue
            for note in (output.text,) if isinstance(output, Note) else output.notes:
                yield ScriptProblem(place, "Information", _STYLE.printable(note))
            if isinstance(output, Samples):  # The others would be cut from its text.
                output = output.replace(draws=output.draws[:_MOST_CHARACTERS])
            if not isinstance(output, Note) and (short := line(output, _STYLE)):
                yield Answered(place, short, _cut(render.text(output, _STYLE)))
    except Exception as error:
        fail(error, interpreter.present)


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS].rpartition(" ")[0] + " …"


def _present(interpreter: Interpreter, statement: tree.Statement) -> Span:
    """The innermost statement under way, unless that is in an included script."""
    span = interpreter.present
    return span if span and span.source is statement.span.source else statement.span


def _only_asks(statement: tree.Statement) -> bool:
    words = ("print", "assert", "help", "save")
    return isinstance(statement, tree.Ask | tree.Explain) or getattr(statement, "word", None) in words


def _snapshot(model: Model, job: Job) -> Snapshot:
    names = views.names(model)
    labels = {name: views.labels(model, name)[:_MOST_OFFERS] for name in (None, *names)}
    texts = ((key for key in views.keys(model, name) if isinstance(key, str)) for name in names)
    keys = {name: list(islice(each, _MOST_OFFERS)) for name, each in zip(names, texts, strict=True)}
    return Snapshot(job.files, names, labels, keys, {name: views.columns(model, name) for name in names})


if __name__ == "__main__":
    main()
