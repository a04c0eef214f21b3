"""The lines of a derivation, described once for text, MathML and LaTeX."""

from dataclasses import dataclass
from typing import TypeAlias

from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight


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


@dataclass(frozen=True)
class Root:
    inside: "Row"


@dataclass(frozen=True)
class Ways:
    """A binomial coefficient."""

    top: "Row"
    bottom: "Row"


Row: TypeAlias = tuple[str | Estimate | Weight | Symbol | Words | Quotient | Power | Root | Ways, ...]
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


Piece: TypeAlias = str | Estimate | Weight | Formula | Code | Caption
Line: TypeAlias = tuple[Piece, ...]
"""Pieces to join with nothing between. A number shows as a fraction if it is exact and short."""
