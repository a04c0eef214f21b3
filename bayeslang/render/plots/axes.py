"""What both kinds of plot work out before they draw."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.questions.answers import Forest, Layer, Plot, Series
from bayeslang.render import numbers

_HEADROOM = 1.08
CROWD = 40
"""More bars than this are drawn without gaps."""


class Role(NamedTuple):
    """The prior or the posterior. `main` is the one that the plot is about."""

    name: str
    main: bool


def layers(plot: Plot) -> list[tuple[Role, Layer]]:
    return [(role, part) for role, part in _parts(plot) if isinstance(part, Layer)]


def forests(plot: Plot) -> list[tuple[Role, Forest]]:
    return [(role, part) for role, part in _parts(plot) if isinstance(part, Forest)]


def _parts(plot: Plot) -> Iterator[tuple[Role, Layer | Forest | None]]:
    yield Role("prior", False), plot.prior
    yield Role("posterior" if plot.observed else "prior", True), plot.posterior


def title(plot: Plot) -> str:
    """The question, with what is drawn in place of the word `plot`."""
    shown = " and ".join(role.name for role, part in _parts(plot) if part)
    return shown.capitalize() + plot.question.removeprefix("plot") + ", on a log scale" * plot.logarithmic


def curves(plot: Plot) -> list[tuple[Role, Series]]:
    return [(role, layer.curve) for role, layer in layers(plot) if layer.curve]


def masses(plot: Plot) -> list[tuple[Role, Series]]:
    return [(role, layer.bars) for role, layer in layers(plot) if layer.bars]


def top(series: list[tuple[Role, Series]]) -> float:
    return max(float(each.y.max(initial=0)) for _, each in series) * _HEADROOM or 1.0


def runs(inside: Array) -> list[slice]:
    """The stretches of consecutive points in the credible set."""
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def ticks(low: float, high: float, most: int, whole: bool = False) -> tuple[list[float], list[str]]:
    """Round positions and their texts."""
    rough = max((high - low) / most, 1.0 if whole else math.ulp(max(abs(low), abs(high))))
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * (1 - 1e-9))
    positions = [i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    digits = min(max(6, math.ceil(math.log10(max(-low, high, step) / step)) + 1), 16)
    return positions, [numbers.decimal(position, digits) for position in positions]


def span(plot: Plot) -> tuple[float, float]:
    """The range of the quantity's axis, with room for the bars and points at its ends."""
    low, high = plot.span or (0.0, 1.0)
    room = (high - low) / 50 if forests(plot) else 0.0
    for _, bars in masses(plot):
        room = (high - low) / 50 if curves(plot) else 0.7 * spacing(bars.x, high - low)
    return low - room, high + room


def spacing(x: Array, extent: float) -> float:
    """The room that each bar has. Of a crowd, a few may overlap."""
    gaps = np.diff(x) if len(x) > 1 else np.array([extent / 4])
    return max(float(np.median(gaps) if len(x) > CROWD else gaps.min()), extent / 200)


def quantity_ticks(plot: Plot, characters: int) -> tuple[list[float], list[str]]:
    """As many as can be written in a line of this length."""
    choices = [_quantity_ticks(plot, most) for most in (12, 8, 6, 4, 3)]
    return next(
        (each for each in choices if sum(len(text) + 3 for text in each[1]) <= characters), choices[-1]
    )


def _quantity_ticks(plot: Plot, most: int) -> tuple[list[float], list[str]]:
    positions, texts = ticks(*span(plot), most, plot.logarithmic or _is_whole(plot))
    return positions, [numbers.decimal(10.0**power, 5) for power in positions] if plot.logarithmic else texts


def _is_whole(plot: Plot) -> bool:
    """Whether the quantity is a count."""
    return not curves(plot) and not forests(plot) and all((bars.x % 1 == 0).all() for _, bars in masses(plot))
