"""The working behind an answer."""

from typing import NamedTuple, TypeAlias

from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer, Columns

Line: TypeAlias = tuple[str | Estimate | Weight, ...]
"""Pieces to join with nothing between. A number shows as a fraction if it is exact and short."""


class Step(NamedTuple):
    title: str
    lines: tuple[Line, ...] = ()
    table: Columns | None = None
    """Shown between the title and the lines."""


class Derivation(Answer):
    kind = "text"

    steps: tuple[Step, ...]
    answer: Answer
    """The answer that is explained, shown last."""

    @property
    def value(self) -> str:
        return str(self)

    def _glimpse(self) -> str:
        return "; ".join(step.title for step in self.steps)
