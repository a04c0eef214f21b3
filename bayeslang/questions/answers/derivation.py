"""The working behind an answer."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer, Columns


@dataclass(frozen=True)
class Symbol:
    """The name of a quantity."""

    name: str
    subscript: str = ""


@dataclass(frozen=True)
class Words:
    """Text inside a formula, such as a function's name or a label."""

    text: str


@dataclass(frozen=True)
class Quotient:
    top: "Row"
    bottom: "Row"


@dataclass(frozen=True)
class Power:
    base: "Row"
    """With its brackets, if it needs any."""
    exponent: "Row"


Row: TypeAlias = tuple[str | Estimate | Weight | Symbol | Words | Quotient | Power, ...]
"""Mathematics from left to right. A plain string holds only signs, brackets, digits and spaces."""


@dataclass(frozen=True)
class Formula:
    row: Row


@dataclass(frozen=True)
class Code:
    """A piece of the script."""

    text: str


@dataclass(frozen=True)
class Caption:
    """What a line is about. It comes first, and the lines of a step are aligned after it."""

    text: str


Line: TypeAlias = tuple[str | Estimate | Weight | Formula | Code | Caption, ...]
"""Pieces to join with nothing between. A number shows as a fraction if it is exact and short."""


class Step(NamedTuple):
    title: str
    lines: tuple[Line, ...] = ()
    table: Columns | None = None
    remarks: tuple[Line, ...] = ()
    """What follows the table."""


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
