"""What a session keeps: the model, the models that `undo` goes back to, and the last question."""

from typing import NamedTuple

from bayeslang.errors import BayesError
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.context.model import Model
from bayeslang.syntax import tree

UNDO_DEPTH = 100


class State(NamedTuple):
    model: Model
    past: tuple[Model, ...] = ()
    changes: int = 0
    """How many statements have changed the model and are not undone."""
    question: Posed | tree.Question | None = None
    """The last one, for `explain`. A summary table is many, so it is kept as it was written."""

    def changed(self, model: Model) -> "State":
        return State(model, (*self.past[1 - UNDO_DEPTH :], self.model), self.changes + 1, self.question)

    def undone(self) -> "State":
        if not self.past:
            hint = (
                f"`undo` goes back at most {UNDO_DEPTH} statements, and fewer when memory is short"
                if self.changes
                else None
            )
            raise BayesError("there is nothing to undo", hint)
        return State(self.past[-1], self.past[:-1], self.changes - 1, self.question)
