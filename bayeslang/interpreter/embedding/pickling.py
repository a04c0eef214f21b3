"""A session's state as bytes: the model and its history, without the work that was done on them."""

import io
import pickle
from typing import Any

from rpds import HashTrieMap, List

from bayeslang.errors import Span
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.statements.scripts import rested_on
from bayeslang.interpreter.statements.state import State
from bayeslang.interpreter.values.entries import Binding, Entry, next_serial
from bayeslang.model.expression import Variable
from bayeslang.questions.answers.portable import Pickler


class _StatePickler(Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.numbered: list[Entry | Variable] = []

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Entry | Variable):
            self.numbered.append(value)
        elif isinstance(value, Model):
            return _model, (dict(value.names), dict(value.priors), dict(value.labels), list(value.log))
        return super().reducer_override(value)


def dumps(state: State) -> bytes:
    stream = io.BytesIO()
    pickler = _StatePickler(stream)
    # Oldest first, each entry finds those that it rests on written, so a long chain needs no deep recursion.
    entries = rested_on({entry for model in (*state.past, state.model) for entry in model.entries()})
    pickler.dump((entries, state._replace(question=None), pickler.numbered))
    return stream.getvalue()


def loads(content: bytes) -> State:
    """Serial numbers give the order of declaration, so they must come before those of later statements."""
    _, state, numbered = pickle.loads(content)
    for each in sorted(numbered, key=lambda each: each.serial):
        each.serial = next_serial() if isinstance(each, Entry) else Variable("").serial
    return state  # type: ignore[no-any-return]


def _model(
    names: dict[str, Binding],
    priors: dict[str, Binding],
    labels: dict[str, tuple[Span, Entry]],
    log: list[Entry],
) -> Model:
    model = Model(Posterior(), HashTrieMap(names), HashTrieMap(priors), HashTrieMap(labels), List(log))
    return model.retracting(set())
