"""What a plot shows: its layers, as numbers."""

from typing import NamedTuple, TypeAlias

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Method
from bayeslang.questions.answers.answer import Record
from bayeslang.questions.answers.region import Region


class Series(NamedTuple):
    x: Array
    """Increasing floats, or the texts of labels."""
    y: Array
    """Finite floats."""
    inside: Array
    """Whether each point is in the layer's credible set, whose ends are among a curve's points."""


class DensityLayer(NamedTuple):
    """A distribution or a likelihood. A mixed one has both a curve and bars."""

    name: str
    curve: Series | None
    bars: Series | None
    """The point masses. All the layers of a plot have the same `x`."""
    region: Region | None = None
    """The 95% set, if it is marked."""
    dashed: bool = False
    """For a prior or a likelihood, which is there to compare with."""
    method: Method = Method.EXACT


class Histogram(NamedTuple):
    name: str
    edges: Array
    heights: Array
    """Counts if it is the only layer, and otherwise shares for each unit of x."""
    method: Method = Method.EXACT


class Curve(NamedTuple):
    """Values against `x`, with gaps at NaN. Where they are random, `y` is the median."""

    name: str
    x: Array
    """Floats, or the texts of labels."""
    y: Array
    band: tuple[Array, Array] | None = None
    """The lower and upper ends of each 95% interval."""
    joined: bool = True
    """If not, they are separate points."""
    method: Method = Method.EXACT


class Contours(NamedTuple):
    """The joint regions of highest density."""

    name: str
    outlines: dict[float, tuple[Array, Array]]
    """For each probability, the x and y of closed lines, with NaN after each line."""
    method: Method = Method.SAMPLING


class Masses(NamedTuple):
    """The joint distribution of two discrete quantities."""

    name: str
    x: Array
    y: Array
    probability: Array
    inside: Array
    """Whether each pair is among the fewest that hold 95%."""
    method: Method = Method.EXACT


class Forest(NamedTuple):
    """A median and a 95% interval for each key."""

    name: str
    keys: list[str]
    lower: Array
    median: Array
    upper: Array
    dashed: bool = False
    """For the prior, which has the posterior's keys."""
    method: Method = Method.EXACT


class Reference(NamedTuple):
    """A line at a constant, such as that of no effect."""

    name: str
    value: float
    is_level: bool
    """Whether it is a value of y, as it is beside curves and points."""


Layer: TypeAlias = DensityLayer | Histogram | Curve | Contours | Masses | Forest


class Chart(Record):
    """Layers on one pair of axes."""

    layers: tuple[Layer, ...]
    references: tuple[Reference, ...] = ()
    title: str = ""
    x_name: str = ""
    y_name: str = ""
    span: tuple[float, float] | None = None
    """The range of x that distributions are drawn over; None for labels, or where there is none."""
    ceiling: float | None = None
    """The top of the density's axis, which an infinite density passes."""
    logarithmic: bool = False
    """If so, `span` and the curves are those of the quantity's log10. A `region` stays in its own units."""
    inherited: Method = Method.EXACT
    """The crudest method among the answers that the script has put into the layers."""

    @property
    def posterior(self) -> Layer:
        """The layer of a quantity that is plotted alone."""
        return self.layers[-1]

    @property
    def prior(self) -> Layer | None:
        """Its prior; None where that is improper, or nothing is observed."""
        return self.layers[0] if len(self.layers) == 2 and self.layers[0].name == "prior" else None
