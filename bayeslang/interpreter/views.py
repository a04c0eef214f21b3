"""What the prompt and the command line may know of a model, without changing it."""

from typing import Any

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter import data
from bayeslang.interpreter.expressions.evaluator import Evaluator
from bayeslang.interpreter.literals import literal
from bayeslang.interpreter.scope import labels_of
from bayeslang.interpreter.state import Binding, Entry, Model
from bayeslang.interpreter.values import LABEL, Distribution, Function, Meaning, Quantity, Weighted
from bayeslang.model.expression import size_of
from bayeslang.numerics.limits import Limits, running
from bayeslang.questions import answers
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question, Subject
from bayeslang.syntax import parse, tree

_KINDS = {
    Function: "function",
    Distribution: "distribution",
    Weighted: "distribution",
    data.DataTable: "table",
}
_ROLES = {"prior": "unknown", "likelihood": "outcome"}
_QUICK = Limits(seconds=0.3, table_cells=100_000)
_MOST_BELIEFS = 4


def names(model: Model) -> dict[str, str]:
    return {name: _kind(model.names[name]) for entry in model.entries() for name in entry.names}


def _kind(binding: Binding) -> str:
    value, entry = binding
    return _ROLES.get(entry.role) or _KINDS.get(type(value)) or ("derived" if entry.is_random else "constant")


def _value(model: Model, name: str) -> Meaning:
    binding = model.names.get(name)
    return binding and binding.value


def labels(model: Model, name: str | None) -> list[str]:
    with np.errstate(all="ignore"):
        return sorted(model.labels.keys()) if name is None else labels_of(_value(model, name))


def keys(model: Model, name: str) -> list[Any]:
    found = getattr(_value(model, name), "keys", None)
    return [] if found is None else found.values.tolist()


def columns(model: Model, name: str) -> list[str]:
    table = _value(model, name)
    return list(table.names) if isinstance(table, data.DataTable) else []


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
    value = _value(model, name)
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


def setting(text: str) -> Meaning:
    """The constant that `--set name=text` binds. A bare word is a label."""
    if text.strip().isidentifier() and text.strip() not in ("true", "false", "True", "False", "pi", "inf"):
        return Quantity(text.strip(), LABEL)
    statements = parse(f"let _ = {text}", "<--set>")
    if len(statements) != 1 or not isinstance(statements[0], tree.Let):
        raise BayesError("this is not one value")
    with running(Limits()), np.errstate(all="ignore"):
        value = Evaluator(Model(Posterior()), {}, statements[0]).value(statements[0].value)
    if literal(value) is None:
        raise BayesError("this is not a constant")
    return value
