"""What an answer says, as blocks that text, HTML, Markdown and LaTeX lay out in their own ways."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from bayeslang.numerics.silence import silenced
from bayeslang.render.tables import Headed, TextGrid

if TYPE_CHECKING:
    from bayeslang.render.equations import Line, Row
    from bayeslang.render.plots.shapes import Drawable


class Headline(NamedTuple):
    """`question`, `link` and `result` read as one sentence."""

    question: str
    link: str
    result: str
    method: str
    error: str = ""
    """The bound, where `method` does not give it. A terminal has no room for it."""
    formula: "Row" = ()
    """The result, to be typeset where that is possible."""


class Title(NamedTuple):
    text: str


class Working(NamedTuple):
    """A line under a title. An empty caption leaves room for one."""

    caption: str | None
    line: "Line"


class Aside(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    text: str


class Picture(NamedTuple):
    plot: "Drawable"


Block = Headline | Title | Working | Aside | TextGrid | Verbatim | Picture


class Renderable(Protocol):
    """What `render` needs of an answer."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def blocks(self, digits: int, whole: bool = False) -> Iterable[Block]: ...

    def tables(self) -> Iterable[Headed]: ...

    def to_dict(self) -> dict[str, Any]: ...


def paragraphs(answer: Renderable, digits: int, whole: bool, lay_out: Callable[[Block, int], str]) -> str:
    """The answer and then its notes, with a blank line between blocks."""
    with silenced():
        blocks = [*answer.blocks(digits, whole), *(Aside(f"note: {note}") for note in answer.notes)]
        return "\n\n".join(lay_out(block, digits) for block in blocks) + "\n"
