"""The working behind an answer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from bayeslang.questions.answers.answer import Answer
from bayeslang.render import tables
from bayeslang.render.blocks import Block, Title, Working
from bayeslang.render.tables import Columns, Headed

if TYPE_CHECKING:
    from bayeslang.render.equations import Line


_VALUES_PER_STEP = 30


class Step(NamedTuple):
    title: str
    lines: tuple["Line", ...] = ()
    table: Columns | None = None
    remarks: tuple["Line", ...] = ()
    """What follows the table."""


class Derivation(Answer):
    kind = "text"

    steps: tuple[Step, ...]
    answer: Answer
    """The answer that is explained, shown last."""

    @property
    def value(self) -> str:
        return str(self)

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield Title(f"{self.answer.question}, step by step")
        for number, step in enumerate(self.steps, 1):
            yield Title(f"{number}. {step.title}")
            yield from map(_working, step.lines)
            if step.table:
                yield tables.shortened([*step.table.items()], digits)
            yield from map(_working, step.remarks)
        yield from self.answer.blocks(digits)

    @property
    def size(self) -> int:
        return _VALUES_PER_STEP * len(self.steps) + self.answer.size

    def tables(self) -> Iterator[Headed]:
        return self.answer.tables()

    def _glimpse(self) -> str:
        return "; ".join(step.title for step in self.steps)


def _working(line: "Line") -> Working:
    from bayeslang.render.equations import Caption

    if isinstance(first := line[0], Caption):
        return Working(first.text and f"{first.text}:", line[1:])
    return Working(None, line)
