"""From layers to a scene: the axes that they need, and the marks and colour of each."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.plots import marks
from bayeslang.questions.answers.plots.layers import (
    Chart,
    Contours,
    Curve,
    DensityLayer,
    Forest,
    Histogram,
    Layer,
    Masses,
)
from bayeslang.questions.answers.plots.marks import CROWD
from bayeslang.questions.answers.plots.spans import AxisSpan, hull, padded
from bayeslang.render.plots.shapes import Axis, Mark, Scene
from bayeslang.render.style import PLAIN, clipped
from bayeslang.render.tables import Headed, TextGrid, grid

_HEADROOM, _MARGIN = 1.08, 0.04
_LONGEST_LABEL = 24
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")


def scene(plot: Chart) -> Scene:
    shown = _of_layers(plot)
    x, y = shown.x, shown.y
    for _, value, is_level in plot.references:
        x, y = (x, _reaching(y, value)) if is_level else (_reaching(x, value), y)
    rules = (
        marks.rule(each, x, y)._replace(colour=i) for i, each in enumerate(plot.references, len(plot.layers))
    )
    return shown._replace(x=x, y=y, marks=[*shown.marks, *rules])


def _reaching(axis: Axis, value: float) -> Axis:
    """With room around a value."""
    low, high = _widened(hull(np.array([axis.low, axis.high, value])), _MARGIN / 2)
    return axis._replace(
        low=low if value <= axis.low else axis.low, high=high if value >= axis.high else axis.high
    )


def _of_layers(plot: Chart) -> Scene:
    if isinstance(plot.layers[0], Forest):
        return _forest(plot)
    if plot.span is None and isinstance(plot.layers[0], DensityLayer):
        return _labels(plot)
    layers, labels = _numbered(plot.layers)
    drawn = _coloured(plot, [_marks(plot, layer) for layer in layers])
    on_right = [mark for mark in drawn if mark.right]
    right = Axis("probability of a point", 0, _top(on_right)) if on_right else None
    on_left = [mark for mark in drawn if not mark.right]
    return Scene(plot.title, _across(plot, drawn, labels), _up(plot, on_left), drawn, right)


def _coloured(plot: Chart, groups: Iterable[Iterable[Mark]]) -> list[Mark]:
    """A colour for each layer. A posterior has the first, though its prior is listed before it."""
    colours = [1, 0] if plot.prior else range(len(plot.layers))
    return [
        mark._replace(colour=colour) for colour, group in zip(colours, groups, strict=True) for mark in group
    ]


def _rows(keys: list[str], name: str = "") -> Axis:
    labels = {float(-row): _brief(key) for row, key in enumerate(keys)}
    return Axis(name, 0.5 - len(keys), 0.5, labels=labels)


def _brief(label: str) -> str:
    return clipped(PLAIN.one_line(label), _LONGEST_LABEL)


def _forest(plot: Chart) -> Scene:
    keys, groups = list[str](), []
    for layer in plot.layers:
        assert isinstance(layer, Forest)
        groups.append(marks.forest(layer, -np.arange(len(keys), len(keys) + len(layer.keys), dtype=float)))
        keys += [] if layer.dashed else layer.keys
    across, drawn = Axis(plot.x_name, *plot.span or (0, 1)), _coloured(plot, groups)
    solid = [each for each in plot.layers if isinstance(each, Forest) and not each.dashed]
    return Scene(plot.title, across, _rows(keys), drawn, beside=_estimates(solid))


def _estimates(layers: list[Forest]) -> tuple[str, ...]:
    """Each row's median and interval, to two digits of the narrowest interval."""
    rows = np.concatenate([np.column_stack([each.median, each.lower, each.upper]) for each in layers])
    widths = rows[:, 2] - rows[:, 1]
    if not (widths > 0).any() or not np.isfinite(rows).all():
        return ()
    places = max(1 - math.floor(math.log10(widths[widths > 0].min())), 0)
    form = f"z.{places}f" if places <= 6 and np.abs(rows).max() < 1e7 else "z.3g"
    texts = ([format(each, form) for each in row] for row in rows)
    return tuple(x if low == high else f"{x} [{low}, {high}]" for x, low, high in texts)


def _labels(plot: Chart) -> Scene:
    groups, thickness = [], 0.76 / len(plot.layers)
    for place, layer in enumerate(plot.layers):
        assert isinstance(layer, DensityLayer)
        assert layer.bars
        keys, lengths, _ = layer.bars
        rows = -np.arange(len(keys)) - (place - (len(plot.layers) - 1) / 2) * thickness
        groups.append(marks.bars(layer, Mark("rows", lengths, rows, size=thickness)))
    drawn = _coloured(plot, groups)
    longest = max(mark.x.max() for mark in drawn)
    across = Axis(plot.y_name or "probability", 0, 1.14 * longest)
    return Scene(plot.title, across, _rows(keys.tolist()), drawn, table=_table(plot))


def _table(plot: Chart) -> tuple[TextGrid, list[str]]:
    layers = [each for each in plot.layers if isinstance(each, DensityLayer)]
    names = [plot.y_name or each.name if each.name == plot.x_name else each.name for each in layers]
    series = [(name, each.bars) for name, each in zip(names, layers, strict=True) if each.bars]
    keys, heights, _ = series[-1][1]
    columns: Headed = [(plot.x_name, keys), *((name, Weight.of(bars.y)) for name, bars in series)]
    table = grid(columns, range(len(keys)), 3)._replace(bars=list(heights / heights.max()))
    return table, [f"95% set: {each.region.members(4)}" for each in layers if each.region]


def _numbered(layers: tuple[Layer, ...]) -> tuple[list[Layer], dict[float, str] | None]:
    """The layers with positions for the labels along x, and those labels. Dates are spaced by their times."""
    named = {
        i: each
        for i, each in enumerate(layers)
        if isinstance(each, Curve | Masses) and each.x.dtype == object
    }
    if not named:
        return list(layers), None
    texts = list(dict.fromkeys(text for each in named.values() for text in each.x.tolist()))
    positions = np.arange(len(texts), dtype=float)
    if all(map(_DATE.fullmatch, texts)):
        with suppress(ValueError):
            positions = np.array(texts, "datetime64[ms]").astype(float)
    places = dict(zip(texts, positions.tolist(), strict=True))
    moved = {i: each._replace(x=np.array([places[text] for text in each.x])) for i, each in named.items()}
    return [moved.get(i, each) for i, each in enumerate(layers)], {
        x: _brief(text) for text, x in places.items()
    }


def _marks(plot: Chart, layer: Layer) -> Iterator[Mark]:
    match layer:
        case Histogram():
            yield from marks.histogram(layer, len(plot.layers) == 1)
        case Curve():
            yield from marks.curve(layer)
        case Contours():
            yield from marks.contours(layer)
        case Masses():
            yield from marks.masses(layer)
        case DensityLayer():
            yield from marks.density(layer, layer.curve) if layer.curve else ()
            yield from _point_masses(plot, layer)


def _point_masses(plot: Chart, layer: DensityLayer) -> Iterable[Mark]:
    """Bars, side by side where there is room. Dots where bars would hide something."""
    if not layer.bars:
        return ()
    x, y, _ = layer.bars
    if plot.ceiling or _is_spread_out(plot, x):
        return marks.stems(layer, layer.bars)
    solid = [each for each in plot.layers if not (isinstance(each, DensityLayer) and each.dashed)]
    are_bars = all(isinstance(each, DensityLayer) for each in solid) and (len(solid) == 1 or len(x) <= CROWD)
    if layer.dashed or not are_bars:
        return marks.dots(layer, layer.bars)
    place = next(i for i, each in enumerate(solid) if each is layer)
    width = _spacing(x, np.ptp(plot.span or (0, 1))) * (0.8 if len(x) <= CROWD else 1.15) / len(solid)
    return marks.bars(layer, Mark("bars", x + (place - (len(solid) - 1) / 2) * width, y, size=width))


def _is_spread_out(plot: Chart, x: Array) -> bool:
    """Whether point masses have no scale in common with the other layers."""
    if any(
        isinstance(each, Contours | Masses) or (isinstance(each, Curve) and not each.joined)
        for each in plot.layers
    ):
        return True
    return any(isinstance(each, Histogram) for each in plot.layers) and (len(x) == 1 or bool((x % 1).any()))


def _spacing(x: Array, extent: float) -> float:
    """The room that each bar has. Of a crowd, a few may overlap."""
    gaps = np.diff(x) if len(x) > 1 else np.array([extent / 4])
    return max(float(np.median(gaps) if len(x) > CROWD else gaps.min()), extent / 200)


def _across(plot: Chart, drawn: list[Mark], labels: dict[float, str] | None) -> Axis:
    """Curves reach the ends. Bars and points have room."""
    reaches = [mark.size / 2 if mark.shape == "bars" else 0.0 for mark in drawn]
    edges = [mark.x + side * reach for mark, reach in zip(drawn, reaches, strict=True) for side in (-1, 1)]
    low, high = padded(*hull(np.concatenate([plot.span or [], *edges])))
    if labels and len(labels) > 1:
        room = max(_MARGIN / 2, 0.5 / (len(labels) - 1))
    elif any(isinstance(layer, Masses) for layer in plot.layers):
        room = 2 * _MARGIN
    elif any(isinstance(layer, Contours) for layer in plot.layers):
        room = _MARGIN
    else:
        room = _MARGIN / 2 * any(mark.shape not in ("line", "dashes", "area") for mark in drawn)
    whole = all((_values(layer) % 1 == 0).all() for layer in plot.layers) if labels is None else False
    return Axis(plot.x_name, *_widened((low, high), room), whole, plot.logarithmic, labels)


def _values(layer: Layer) -> Array:
    """Those along x, enough to tell whether they are counts."""
    if isinstance(layer, DensityLayer) and layer.bars and not layer.curve:
        return layer.bars.x
    if isinstance(layer, Histogram):
        return layer.edges + 0.5
    return layer.x if isinstance(layer, Curve | Masses) else np.array([0.5])


def _widened(span: AxisSpan, share: float) -> AxisSpan:
    room = share * (span[1] - span[0])
    return padded(span[0] - room, span[1] + room)


def _top(drawn: list[Mark]) -> float:
    return max(float(np.nanmax(mark.y, initial=0)) for mark in drawn) * _HEADROOM or 1.0


def _up(plot: Chart, drawn: list[Mark]) -> Axis:
    if all(isinstance(layer, DensityLayer | Histogram) for layer in plot.layers):
        bars = [mark for mark in drawn if mark.shape == "bars"]
        top = max(plot.ceiling, _top(bars) if bars else 0) if plot.ceiling else _top(drawn)
        name = plot.y_name or _height_name(plot)
        return Axis(name, 0, top, whole=name == "count")
    values = np.concatenate([np.append(mark.y, mark.base if mark.shape == "area" else []) for mark in drawn])
    from_zero = any(isinstance(layer, DensityLayer | Histogram) for layer in plot.layers)
    values = np.append(values[np.isfinite(values)], [0.0] * from_zero)
    low, high = _widened(
        padded(*hull(values)), 2 * _MARGIN if isinstance(plot.layers[0], Masses) else _MARGIN
    )
    if from_zero and values.min() == 0:
        low = 0.0
    is_named = not from_zero or plot.y_name == "count"
    return Axis(plot.y_name * is_named, low, high, whole=bool((values % 1 == 0).all()))


def _height_name(plot: Chart) -> str:
    if plot.logarithmic:
        return "density per decade"
    if len(plot.layers) == 1 and isinstance(plot.layers[0], Histogram):
        return "count"
    return "probability" if plot.span and not plot.ceiling else "density"
