"""Each kind of layer as the few shapes that both the terminal and a picture can draw."""

from collections.abc import Iterator

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.questions.answers.plots.layers import (
    Contours,
    Curve,
    DensityLayer,
    Forest,
    Histogram,
    Masses,
    Reference,
    Series,
)
from bayeslang.render.plots.shapes import Axis, Mark

CROWD = 40
"""More bars than this are drawn without gaps, and more points smaller."""
_LONGEST_SET = 44


def segments(starts: tuple[Floats, Floats], ends: tuple[Floats, Floats]) -> tuple[Array, Array]:
    """The x and y of one broken line, from those of each segment's start and end."""
    x0, y0, x1, y1 = np.broadcast_arrays(*starts, *ends)
    gap = np.full(len(x0), np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()


def _set_caption(layer: DensityLayer) -> str:
    shown = layer.region.members(4) if layer.region else ""
    return f"95% set {shown}" if len(shown) <= _LONGEST_SET else "95% set"


def density(layer: DensityLayer, curve: Series) -> Iterator[Mark]:
    yield Mark("dashes" if layer.dashed else "line", curve.x, curve.y, layer.name)
    if curve.inside.any():
        yield Mark("area", curve.x, np.where(curve.inside, curve.y, np.nan), _set_caption(layer))


def stems(layer: DensityLayer, bars: Series) -> Iterator[Mark]:
    """Beside a density, point masses have the right-hand axis."""
    x, y = bars.x[bars.y > 0], bars.y[bars.y > 0]
    if len(x):
        yield Mark("dashes" if layer.dashed else "line", *segments((x, 0), (x, y)), right=True)
        yield Mark("rings" if layer.dashed else "points", x, y, f"{layer.name} mass (right)", right=True)


def dots(layer: DensityLayer, bars: Series) -> Iterator[Mark]:
    size = 1.0 if len(bars.x) <= CROWD else 0.4
    yield Mark("rings" if layer.dashed else "points", bars.x, bars.y, layer.name, size=size)


def bars(layer: DensityLayer, shape: Mark) -> Iterator[Mark]:
    """`shape` holds all the bars. Those outside a marked set are pale."""
    if not (layer.region and layer.bars):
        yield shape._replace(caption=layer.name)
        return
    inside = layer.bars.inside
    for part, caption in ((inside, f"{layer.name}, {_set_caption(layer)}"), (~inside, "outside it")):
        if (part := part & (layer.bars.y > 0)).any():
            yield shape._replace(
                x=shape.x[part], y=shape.y[part], caption=caption, pale=caption == "outside it"
            )


def histogram(layer: Histogram, alone: bool) -> Iterator[Mark]:
    middles = layer.edges[:-1] + np.diff(layer.edges) / 2
    yield Mark("bars", middles, layer.heights, layer.name, size=np.diff(layer.edges), pale=not alone)


def curve(layer: Curve) -> Iterator[Mark]:
    x, y, count = layer.x, layer.y, len(layer.x)
    if layer.joined:
        order = np.argsort(x, kind="stable")
        yield Mark("line", x[order], y[order], layer.name + ", with its 95% band" * bool(layer.band))
        if layer.band:
            yield Mark("area", x[order], layer.band[1][order], base=layer.band[0][order])
        if count <= CROWD:
            yield Mark("points", x, y, size=0.6)
        return
    if layer.band:
        yield Mark("line", *segments((x, layer.band[0]), (x, layer.band[1])), pale=count > CROWD)
    size = float(np.clip(CROWD / count, 0.1, 0.8))
    yield Mark("points", x, y, layer.name + ", with 95% intervals" * bool(layer.band), size=size)


def contours(layer: Contours) -> Iterator[Mark]:
    levels = " and ".join(f"{level:.0%}" for level in sorted(layer.outlines))
    for place, (x, y) in enumerate(layer.outlines.values()):
        yield Mark("outline", x, y, "" if place else f"{layer.name}, {levels} regions")


def masses(layer: Masses) -> Iterator[Mark]:
    """The area of each point is its probability."""
    side = max(len(np.unique(layer.x)), len(np.unique(layer.y)))
    sizes = min(12.0, (30 / side) ** 2) * layer.probability / layer.probability.max()
    if (inside := layer.inside).any():
        yield Mark("points", layer.x[inside], layer.y[inside], f"{layer.name}, 95% set", size=sizes[inside])
    if not inside.all():
        yield Mark("rings", layer.x[~inside], layer.y[~inside], "outside it", size=sizes[~inside])


def forest(layer: Forest, rows: Array) -> Iterator[Mark]:
    if layer.dashed:
        rows = rows - 0.25
    intervals = segments((layer.lower, rows), (layer.upper, rows))
    if is_random := bool((layer.lower < layer.upper).any()):
        caption = f"{layer.name}: {'' if layer.dashed else 'median and '}95% interval"
        yield Mark("dashes" if layer.dashed else "thick", *intervals, caption)
    if not layer.dashed:
        yield Mark("rings" if is_random else "points", layer.median, rows, "" if is_random else layer.name)


def rule(reference: Reference, x: Axis, y: Axis) -> Mark:
    name, value, is_level = reference
    across, up = ((x.low, x.high), (value, value)) if is_level else ((value, value), (y.low, y.high))
    return Mark("rule", np.array(across), np.array(up), name)
