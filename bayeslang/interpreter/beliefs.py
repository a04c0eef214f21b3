"""What the prompt echoes: the present distributions of the unknowns that the last change touched."""

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.interpreter.state import Entry, Model
from bayeslang.interpreter.values import Quantity
from bayeslang.model.expression import size_of
from bayeslang.numerics.limits import Limits, running
from bayeslang.questions import answers
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question, Subject

_QUICK = Limits(seconds=0.3, table_cells=100_000)


_MOST_BELIEFS = 4


def beliefs(model: Model) -> list[str]:
    touched = _touched(next(iter(model.log))) if len(model.log) else []
    with running(_QUICK), np.errstate(all="ignore"):
        touched_names = [name for entry in touched[:_MOST_BELIEFS] for name in entry.names]
        return [text for name in touched_names for text in _belief(model, name)]


def _touched(last: Entry) -> list[Entry]:
    found, pending = set(), [last]
    while pending:
        entry = pending.pop()
        if entry not in found:
            found.add(entry)
            pending += () if entry.role == "prior" else entry.parents
    return sorted((entry for entry in found if entry.role == "prior"), key=lambda entry: entry.serial)


def _belief(model: Model, name: str) -> list[str]:
    value = model.names[name].value
    if not isinstance(value, Quantity) or (size_of(value.term) or 0) > _MOST_BELIEFS:
        return []
    try:
        plan = model.posterior.plan([value.term])
        if plan.integrated or plan.sampled:
            return []
        subject = Subject(value.term, name, None if value.keys is None else value.keys.values)
        answer = ask(model.posterior, Question("posterior", (subject,)))
    except BayesError:
        return []
    rows = answer.items() if isinstance(answer, answers.Rows) else [(None, answer)]
    texts = {name if key is None else f"{name}[{key}]": _law(each) for key, each in rows}
    return [f"{subject} ~ {text}" for subject, text in texts.items() if text]


def _law(answer: answers.Answer) -> str:
    from bayeslang import render

    assert isinstance(answer, answers.Distribution)
    table = {} if answer.family else answer.table or {}
    if 0 < len(table) <= 2 * _MOST_BELIEFS and not answer.marginal.has_density:
        return render.value(list(table.values()), keys=list(table))
    return render.belief(answer)
