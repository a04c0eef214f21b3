"""What the prompt echoes: the present distributions of the unknowns that the last change touched."""

from typing import cast

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.graphs import reachable
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.entries import Entry, oldest_first
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.types import Quantity
from bayeslang.model.expression import size_of
from bayeslang.numerics.limits import Limits, running
from bayeslang.numerics.silence import silenced
from bayeslang.questions import answers
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question, Subject

_QUICK = Limits(seconds=0.3, table_cells=100_000)


_MOST_BELIEFS, _MOST_ELEMENTS = 4, 1000


def beliefs(model: Model) -> list[str]:
    touched = _touched(next(iter(model.log))) if len(model.log) else []
    with running(_QUICK), silenced():
        touched_names = [name for entry in touched[:_MOST_BELIEFS] for name in entry.names]
        return [text for name in touched_names for text in _belief(model, name)]


def _touched(last: Entry) -> list[Entry]:
    found = reachable([last], lambda entry: () if entry.role == "prior" else entry.parents)
    return oldest_first(entry for entry in found if entry.role == "prior")


def _belief(model: Model, name: str) -> list[str]:

    value = model.names[name].value
    if not isinstance(value, Quantity) or (size := size_of(value.term) or 0) > _MOST_ELEMENTS:
        return []
    if more := size > _MOST_BELIEFS:
        first = np.arange(_MOST_BELIEFS - 1)
        value = conversions.rearranged(value, first, value.keys and Keys(value.keys.values[first]))
    try:
        plan = model.posterior.plan([value.term])
        if plan.integrated or plan.sampled:
            return []
        subject = Subject(value.term, name, value.key_values)
        answer = ask(model.posterior, Question("posterior", (subject,)))
    except BayesError:
        return []
    rows = (
        answer.items() if isinstance(answer, answers.Rows) else [(None, cast(answers.Distribution, answer))]
    )
    texts = {name if key is None else f"{name}[{key}]": each.law() for key, each in rows}
    lines = [f"{subject} ~ {text}" for subject, text in texts.items() if text]
    return [*lines, f"and {size - len(texts):,} more"] if lines and more else lines
