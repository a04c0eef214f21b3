"""An answer in letters."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers.answer import Answer
from bayeslang.render.blocks import Block, Headline
from bayeslang.render.quantities import ShownNumber

if TYPE_CHECKING:
    from bayeslang.render.equations import Row


class Symbolic(Answer):
    """A formula in the script's symbols."""

    kind = "formula"

    text: str
    """In the language, so that a script can evaluate it."""
    typeset: "Row"
    is_distribution: bool = False

    @property
    def value(self) -> str:
        return self.text

    @property
    def method(self) -> str:
        return str(Method.CLOSED_FORM)

    @property
    def size(self) -> int:
        return 1 + len(self.text) // 10

    def as_row(self) -> dict[str, ShownNumber]:
        return {"value": Estimate.certain(self.text, Method.CLOSED_FORM)}

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        question = "" if self.question == self.text else self.question
        link = question and (": " if self.is_distribution else " = ")
        yield Headline(question, link, self.text, self.method, formula=self.typeset)
