"""What a picture of a distribution shows."""

from typing import NamedTuple

from bayeslang.numerics.arithmetic import Array
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.region import Region


class Series(NamedTuple):
    x: Array
    """Increasing floats, or the texts of labels."""
    y: Array
    """Finite floats."""
    inside: Array
    """Whether each point is in the credible set, whose ends are among a curve's points. False for a prior."""


class Layer(NamedTuple):
    """One distribution. A mixed one has both parts."""

    curve: Series | None
    """The density."""
    bars: Series | None
    """The point masses. Prior and posterior have the same `x`."""


class Forest(NamedTuple):
    """A median and a 95% interval for each key of an indexed quantity."""

    keys: list[str]
    lower: Array
    median: Array
    upper: Array


class Plot(Answer):
    """`prior` is None where it is improper, or where nothing is observed and `posterior` is the prior."""

    kind = "text"

    subject: str
    posterior: Layer | Forest
    prior: Layer | Forest | None = None
    observed: bool = True
    """If not, the legend calls `posterior` the prior."""
    region: Region | None = None
    """The 95% set of a `Layer`."""
    span: tuple[float, float] | None = None
    """The range of the quantity's axis; None for labels."""
    ceiling: float | None = None
    """The top of the density's axis, which an infinite density passes."""
    logarithmic: bool = False
    """If so, `span` and the curves are those of the quantity's log10. `region` stays in its own units."""
    file: str | None = None
    """Where the picture was saved."""

    @property
    def value(self) -> str:
        return str(self)

    def _glimpse(self) -> str:
        return self.file or ""

    def _repr_png_(self) -> bytes:
        from bayeslang import render

        return render.png(self)
