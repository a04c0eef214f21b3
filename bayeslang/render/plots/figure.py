"""Plots as pictures, by Matplotlib's object interface: no pyplot, no back end, and its default settings."""

import io
import threading
from collections.abc import Sequence
from typing import Any

import matplotlib.axis
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from bayeslang.numerics.limits import check_time
from bayeslang.render.plots.lettering import lettered
from bayeslang.render.plots.shapes import Axis, Mark, Scene, Ticks

_COLOURS = ("#1f6cb4", "#d9822b", "#2a9d6f", "#c2436b", "#7b5ab5", "#8a6239", "#22a5bf", "#666666", "#a5a018")
_INK = "#333333"
_SIZE, _DOTS_PER_INCH, _TEXT = (8.0, 4.5), 160, 12
_LINE = 72
"""The characters that fit across the sheet."""
_SETTINGS: list[str | dict[str, Any]] = ["default", {"svg.hashsalt": "bayeslang"}]
"""Without a salt, the ids in an SVG are random."""
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DRAWING = threading.Lock()
"""Matplotlib's figures share its settings, and caches of fonts and text."""


class _TimedFigure(Figure):
    """A picture may take seconds. Each artist asks for its root figure as it is measured and drawn."""

    def get_figure(self, root: bool | None = None) -> Any:
        check_time()
        return super().get_figure(root)  # type: ignore[arg-type]


class _TimedFile(io.BytesIO):
    """A large PNG is compressed piece by piece, as it is written."""

    def write(self, piece: Any) -> int:
        check_time()
        return super().write(piece)


def encoded(scene: Scene, format: str) -> bytes:
    file = _TimedFile()
    while not _DRAWING.acquire(timeout=0.1):
        check_time()
    try:
        with matplotlib.style.context(_SETTINGS):
            figure(scene).savefig(file, format=format, dpi=_DOTS_PER_INCH, metadata=_UNDATED.get(format))
    finally:
        _DRAWING.release()
    return file.getvalue()


def figure(shown: Scene) -> Figure:
    height = max(2.8, 1.7 + 0.28 * len(shown.y.labels)) if shown.y.labels else _SIZE[1]
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.15)
    sheet = _TimedFigure(figsize=(_SIZE[0], height), layout=layout, facecolor="white")
    left = sheet.add_subplot()
    right = left.twinx() if shown.right else left
    drawn = [(_draw(right if mark.right else left, mark), mark.caption) for mark in shown.marks]
    legend = [(artist, caption) for artist, caption in drawn if caption]
    _frame(left, right, shown)
    title, font = lettered(shown.title, _LINE - 8, lines=2)
    left.set_title(title, loc="left", size=_TEXT + 3, pad=12, color=_INK, **font)
    if len(legend) > 1 or (legend and legend[0][1] not in shown.title):
        _legend(sheet, *zip(*legend, strict=True))
    return sheet


def _draw(panel: Axes, mark: Mark) -> Artist:
    """Fills lie below lines, and lines below points."""
    x, y, solid = mark.x, mark.y, _COLOURS[mark.colour % len(_COLOURS)]
    colour, faint = to_rgba(solid, 0.35 if mark.pale else 1), to_rgba(solid, 0.25)
    match mark.shape:
        case "area":
            return panel.fill_between(x, mark.base, y, color=faint, linewidth=0, zorder=1)
        case "outline":
            lines = np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x)) + 1)[:-1]
            path = Path.make_compound_path(*(Path(line[:-1], closed=True) for line in lines))
            return panel.add_patch(PathPatch(path, facecolor=faint, edgecolor=solid, linewidth=1.5))
        case "bars":
            edge = 0.6 if np.ndim(mark.size) else 0  # A histogram's bins touch.
            return panel.bar(x, y, mark.size, color=colour, edgecolor="white", linewidth=edge).patches[0]
        case "rows":
            bars = panel.barh(y, x, mark.size, color=colour)
            panel.bar_label(bars, fmt="{:.3g}", padding=4, size=_TEXT - 2, color=_INK)
            return bars.patches[0]
        case "points" | "rings":
            face = "white" if mark.shape == "rings" else to_rgba(solid, 1 if len(x) <= 200 else 0.5)
            edge = 1.3 if mark.shape == "rings" else 0
            return panel.scatter(
                x, y, 50 * mark.size, [to_rgba(face)], edgecolors=solid, linewidths=edge, zorder=4
            )
        case "rule":
            return panel.plot(x, y, ":", color=colour, linewidth=1.8, zorder=2.5)[0]
    width = {"line": 1.2 if mark.pale else 2.3, "dashes": 1.8, "thick": 3.5}[mark.shape]
    style, level = ("--", 3.5) if mark.shape == "dashes" else ("-", 3)
    return panel.plot(x, y, style, color=colour, linewidth=width, solid_capstyle="butt", zorder=level)[0]


def _frame(left: Axes, right: Axes, shown: Scene) -> None:
    _scale(left.xaxis, shown.x, shown.x.ticks_within(_LINE - 6))
    _scale(left.yaxis, shown.y, shown.y.ticks(2 * len(shown.y.labels) if shown.y.labels else 8))
    left.set(xlim=(shown.x.low, shown.x.high), ylim=(shown.y.low, shown.y.high))
    if shown.right:
        _scale(right.yaxis, shown.right, shown.right.ticks(8))
        right.set_ylim(shown.right.low, shown.right.high)
    if shown.beside:
        side = left.secondary_yaxis("right")
        side.tick_params(length=0, labelsize=_TEXT - 1, labelcolor=_INK)
        _place_ticks(side.yaxis, list(shown.y.labels or ()))
        side.yaxis.set_ticklabels(shown.beside)
        side.spines["right"].set_visible(False)
    for panel in (left, right):
        panel.spines[["top"] if shown.right else ["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=_TEXT, colors=_INK)


def _scale(side: matplotlib.axis.Axis, axis: Axis, ticks: Ticks) -> None:
    positions, texts = ticks
    shown = [lettered(text, _LINE) for text in texts]
    _place_ticks(side, positions)
    for label, (_, font) in zip(side.set_ticklabels([text for text, _ in shown]), shown, strict=True):
        label.set(**font)
    name, font = lettered(axis.name, _LINE if isinstance(side, matplotlib.axis.XAxis) else _LINE // 2)
    side.set_label_text(name, size=_TEXT + 1, color=_INK, **font)


def _place_ticks(side: matplotlib.axis.Axis, positions: Sequence[float]) -> None:
    for count in range(len(positions)):  # Each tick takes about a millisecond to make.
        check_time()
        side.get_major_ticks(count)
    side.set_ticks(positions)


def _legend(sheet: Figure, artists: Sequence[Artist], captions: Sequence[str]) -> None:
    """Below the axes, in as many columns as fit. The sheet grows to hold it."""
    shown = [lettered(caption, _LINE, lines=2) for caption in captions]
    lengths = [len(caption) + 7 for caption in captions]
    fitting = (
        n for n in (4, 3, 2) if sum(max(part, default=0) for part in np.array_split(lengths, n)) <= _LINE + 8
    )
    columns = next(fitting, 1)
    texts = [text for text, _ in shown]
    legend = sheet.legend(
        artists, texts, loc="outside lower center", ncols=columns, frameon=False, fontsize=_TEXT
    )
    for entry, (_, font) in zip(legend.get_texts(), shown, strict=True):
        entry.set(**font)
    for handle in legend.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([50])
    sheet.set_figheight(sheet.get_figheight() + 0.25 * ((len(captions) - 1) // columns))
