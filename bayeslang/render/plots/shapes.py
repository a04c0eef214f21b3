"""The one description of a figure: its axes, marks and legend, which the terminal and pictures both draw."""

import math
from typing import Literal, NamedTuple, Protocol

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.render import numbers
from bayeslang.render.tables import TextGrid

Ticks = tuple[list[float], list[str]]
_GAP = 3
"""The characters between two ticks' texts."""


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    whole: bool = False
    """Whether only whole numbers get ticks."""
    logarithmic: bool = False
    """If so, positions are powers of 10."""
    labels: dict[float, str] | None = None
    """The texts at these positions, in place of numbers."""

    def ticks(self, most: int) -> Ticks:
        """Round positions and their texts."""
        if self.labels is not None:
            return self._spaced_labels(most)
        low, high, whole = self.low, self.high, self.whole or self.logarithmic
        step = numbers.round_step(max((high - low) / most, 1.0 if whole else math.ulp(max(-low, high))))
        positions = [
            i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        ]
        if self.logarithmic:
            return positions, [numbers.decimal(10.0**power, 5) for power in positions]
        digits = min(max(6, math.ceil(math.log10(max(-low, high, step) / step)) + 1), 16)
        return positions, [numbers.decimal(position, digits) for position in positions]

    def ticks_within(self, characters: int) -> Ticks:
        """As many as can be written in a line of this length."""
        if self.labels is not None:
            return self._spaced_labels(characters / (max(map(len, self.labels.values())) + _GAP))
        choices = [self.ticks(most) for most in (12, 8, 6, 4, 3)]
        fitting = (each for each in choices if sum(len(text) + _GAP for text in each[1]) <= characters)
        return next(fitting, choices[-1])

    def _spaced_labels(self, most: float) -> Ticks:
        labels, kept = self.labels or {}, list[float]()
        for position in sorted(labels):
            if not kept or position - kept[-1] >= (self.high - self.low) / most:
                kept.append(position)
        return kept, [labels[position] for position in kept]


class Mark(NamedTuple):
    """
    | shape | is |
    |---|---|
    | `line`, `dashes`, `thick` | a line through the points, broken at NaN |
    | `rule` | a thin line across the whole plot |
    | `outline` | closed lines, and what they enclose |
    | `area` | what lies between `base` and `y`, broken at NaN |
    | `bars` | from 0 up to `y`, each `size` wide |
    | `rows` | from 0 across to `x`, each `size` high |
    | `points`, `rings` | each with an area of `size` times the usual |
    """

    shape: Literal["line", "dashes", "thick", "rule", "outline", "area", "bars", "rows", "points", "rings"]
    x: Array
    y: Array
    caption: str = ""
    """In the legend, if it has an entry."""
    base: Floats = 0.0
    size: Floats = 1.0
    pale: bool = False
    right: bool = False
    """Whether `y` is on the right-hand axis."""
    colour: int = 0


class Scene(NamedTuple):
    title: str
    x: Axis
    y: Axis
    """With `labels`, it has a row for each, the first at the top."""
    marks: list[Mark]
    right: Axis | None = None
    beside: tuple[str, ...] = ()
    """A text to the right of each row of `y`."""
    table: tuple[TextGrid, list[str]] | None = None
    """For a terminal, where labels read best as a table with bars: that, and the lines below it."""


class Drawable(Protocol):
    """What `render` needs of a plot."""

    @property
    def question(self) -> str: ...

    @property
    def file(self) -> str | None: ...

    @property
    def caption(self) -> str: ...

    def scene(self) -> Scene: ...
