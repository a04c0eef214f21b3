"""Plots in the terminal, by plotext."""

import threading
from typing import Any

import numpy as np
import plotext

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Plot
from bayeslang.render import tables, terminal
from bayeslang.render.blocks import members
from bayeslang.render.plots import axes
from bayeslang.render.style import Style, clipped, width

_HEIGHT, _WIDEST, _NARROWEST = 18, 90, 30
_KERNEL = threading.Lock()
"""plotext draws in C++, and makes no promise about threads."""
_GLYPHS = {
    "curve": "⠒*",
    "prior": "·.",
    "set": "░:",
    "inside": "█#",
    "outside": "▒+",
    "point": "●O",
    "ring": "○o",
    "range": "━=",
}
"""For a terminal with Unicode, and for one without."""
_COLOURS = {"prior": "orange", "ring": "orange", "outside": "blue"}
_ASCII_FRAME = str.maketrans("─│┌┐└┘┬┴├┤┼", "-|+++++++++")


def drawn(plot: Plot, style: Style) -> str:
    if plot.file:
        return style.one_line(f"{plot.question}: saved to {plot.file}")
    with _KERNEL:
        lines = (
            _forest(plot, style)
            if axes.forests(plot)
            else _layers(plot, style)
            if plot.span
            else _labels(plot, style)
        )
    if plot.region:
        lines.append(style.one_line(f"   95% set: {members(plot.region, min(style.digits, 4))}"))
    return "\n".join([style.paint(style.one_line(axes.title(plot)), "strong"), *lines])


class _Canvas:
    """A figure of its own, whose axes both run from 0 to 1. `plotext.figure` belongs to the application."""

    def __init__(self, plot: Plot, columns: int, rows: int, style: Style) -> None:
        self.plot, self.columns, self.style = plot, max(columns, _NARROWEST), style
        self.legend: dict[str, str] = {}
        self.figure = type(plotext.figure)(type(plotext.terminal)().limit(False, False))
        self.figure.theme("colorless").plot_size(self.columns, rows)
        self.figure.ruler("x").lim(0, 1)

    def share(self, x: Any) -> Array:
        low, high = axes.span(self.plot)
        return np.asarray(np.clip((np.asarray(x, dtype=float) - low) / (high - low), 0, 1))

    def signal(self, x: Any, y: Any, glyph: str, caption: str, side: str = "left") -> Any:
        symbol, colour = _GLYPHS[glyph][not self.style.unicode], plotext.pixel(_COLOURS.get(glyph, "cyan"))
        key = plotext.colorize(symbol * (1 if glyph in ("point", "ring") else 2), colour)
        self.legend[caption] = key.string(colorless=not self.style.colour)
        marker = plotext.marker("braille" if symbol == "⠒" else symbol, colour)
        return self.figure.signal(self.share(x).tolist(), np.asarray(y).tolist(), marker=marker, yside=side)

    def scale(self, top: float, side: str) -> None:
        positions, texts = axes.ticks(0, top, 5)
        self.figure.ruler("y", side).lim(0, 1).ticks([y / top for y in positions], texts)

    def lines(self) -> list[str]:
        positions, texts = axes.quantity_ticks(self.plot, self.columns - 8)
        self.figure.ruler("x").ticks(self.share(positions).tolist(), texts)
        picture = self.figure.build().string(colorless=not self.style.colour)
        picture = picture if self.style.unicode else picture.translate(_ASCII_FRAME)
        return [line.rstrip() for line in picture.rstrip().splitlines()[: self.figure.size()[1]]]

    def key(self) -> str:
        return "   " + "   ".join(f"{symbol} {caption}" for caption, symbol in self.legend.items())


def _layers(plot: Plot, style: Style) -> list[str]:
    canvas = _Canvas(plot, min(style.width - 1, _WIDEST), _HEIGHT, style)
    if axes.curves(plot):
        _curves(plot, canvas)
    if axes.masses(plot):
        _masses(plot, canvas)
    return [*canvas.lines(), canvas.key()]


def _curves(plot: Plot, canvas: _Canvas) -> None:
    curves = axes.curves(plot)
    top = plot.ceiling or axes.top(curves)
    canvas.scale(top, "left")
    for _, (x, y, inside) in curves:
        heights = np.minimum(y / top, 1)
        for run in axes.runs(inside):
            dense = np.linspace(x[run][0], x[run][-1], 3 * canvas.columns)
            canvas.figure.draw(canvas.signal(dense, np.interp(dense, x, heights), "set", "95% set").fillx())
    for role, (x, y, _) in curves:
        glyph = "curve" if role.main else "prior"
        canvas.figure.draw(canvas.signal(x, np.minimum(y / top, 1), glyph, role.name).lines())


def _masses(plot: Plot, canvas: _Canvas) -> None:
    """Beside a density, point masses have the right-hand axis."""
    masses, side = axes.masses(plot), "right" if axes.curves(plot) else "left"
    top, noun = axes.top(masses), " mass (right)" if side == "right" else ""
    canvas.scale(top, side)
    for role, (x, y, inside) in reversed(masses):  # The prior goes on top.
        if not role.main:
            canvas.figure.draw(
                canvas.signal(x, y / top, "ring" if len(x) <= axes.CROWD else "prior", role.name + noun, side)
            )
            continue
        for glyph, part, caption in (
            ("outside", ~inside, role.name + noun + ", outside the 95% set"),
            ("inside", inside, role.name + noun),
        ):
            if (part := part & (y > 0)).any():
                canvas.figure.draw(canvas.signal(x[part], y[part] / top, glyph, caption, side).fillx())


def _labels(plot: Plot, style: Style) -> list[str]:
    """Labels read best across, as a table with bars."""
    masses = axes.masses(plot)
    columns: tables.Headed = [
        (plot.subject, masses[-1][1].x),
        *((role.name, Weight.of(bars.y)) for role, bars in masses),
    ]
    heights = masses[-1][1].y
    grid = tables.grid(columns, range(len(heights)), 3)
    return terminal.table(grid._replace(bars=list(heights / heights.max())), style)


def _forest(plot: Plot, style: Style) -> list[str]:
    forests = axes.forests(plot)
    keys = [clipped(style.one_line(key), 24) for key in forests[-1][1].keys]
    margin = max(map(width, keys)) + 1
    canvas = _Canvas(plot, min(style.width - 1, _WIDEST) - margin, len(keys) + 3, style)
    canvas.figure.ruler("y").lim(0.5, len(keys) + 0.5).alignment(lim="edge").ticks([])
    for role, forest in forests:
        glyph, caption = "range" if role.main else "prior", f"{role.name} 95% interval"
        for row, ends in enumerate(zip(forest.lower, forest.upper, strict=True)):
            canvas.figure.draw(canvas.signal(ends, [len(keys) - row] * 2, glyph, caption).lines())
    canvas.figure.draw(canvas.signal(forests[-1][1].median, np.arange(len(keys), 0, -1), "point", "median"))
    margins = [" " * (margin - 1 - width(key)) + key + " " for key in ["", *keys, "", ""]]
    return [*map(str.__add__, margins, canvas.lines()), canvas.key()]
