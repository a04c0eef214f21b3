"""The answer to `plot`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayeslang import render
from bayeslang.numerics.estimate import Method
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.plots.layers import Chart
from bayeslang.render.blocks import Block, Picture

if TYPE_CHECKING:
    from bayeslang.render.plots.shapes import Scene


_VALUES_PER_LAYER = 1000


class Plot(Chart, Answer):
    kind = "text"

    file: str | None = None
    """Where the picture was saved."""

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield Picture(self)

    def scene(self) -> "Scene":
        from bayeslang.questions.answers.plots.arrangement import scene

        return scene(self)

    @property
    def value(self) -> str:
        return str(self)

    @property
    def caption(self) -> str:
        """The crudest method behind the picture; nothing for one of known values."""
        method = Method(max(self.inherited, *(each.method for each in self.layers)))
        return "" if method == Method.EXACT else str(method)

    @property
    def size(self) -> int:
        return _VALUES_PER_LAYER * len(self.layers)

    def _glimpse(self) -> str:
        return self.file or ""

    def _repr_png_(self) -> bytes:
        return render.png(self)
