"""What a script asks to have drawn."""

from typing import Literal, NamedTuple

from bayeslang.questions.question import Subject

MOST_ROWS = 40
"""Of one forest or table of labels."""


class Request(NamedTuple):
    """One layer.

    | kind | `y` | `x` |
    |---|---|---|
    | `quantity` | a scalar, or a vector for a forest | |
    | `distribution` | a draw from a distribution that has no unknown in it | |
    | `likelihood` | a scalar | |
    | `data` | a constant vector | |
    | `pair` | two scalars, or two vectors of one length | |
    | `curve` | a vector | the constant vector of the points at which it was evaluated |
    """

    kind: Literal["quantity", "distribution", "likelihood", "data", "pair", "curve"]
    words: str
    y: Subject
    x: Subject | None = None


class Figure(NamedTuple):
    layers: tuple[Request, ...]
    words: str
    """All the layers, as the script has them."""
    title: str | None = None
