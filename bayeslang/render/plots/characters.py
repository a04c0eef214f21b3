"""Plots in the terminal, by plotext."""

import threading
from collections.abc import Iterator

import numpy as np
import plotext

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.render.plots.shapes import Axis, Mark, Scene
from bayeslang.render.style import Style, clipped, width
from bayeslang.render.text_tables import INDENT, table

_HEIGHT, _WIDEST, _NARROWEST = 18, 90, 30
_CROWD = 120
_KERNEL = threading.Lock()
"""plotext draws in C++, and makes no promise about threads."""
_BRAILLE = "⠒"
_GLYPHS = {
    "line": (_BRAILLE + "*+x~^", "*+x~^v"),
    "dashes": ("·:'", ".,'"),
    "thick": ("━", "="),
    "rule": ("┆╎", "|!"),
    "level": ("┄╌", "-_"),
    "area": ("░▒▓", ":;%"),
    "bars": ("█▓▒░", "#@%&"),
    "pale": ("▒░▓", "+-%"),
    "points": ("●◆▲■▼", "O@XHV"),
    "rings": ("○◇△□", "o0a"),
}
"""For a terminal with Unicode, and for one without. Layers take them in turn, to differ without colour."""
_KINDS = {"outline": "line"}
_COLOURS = ("cyan", "orange", "green", "magenta", "blue", "red")
_ORDER = ("area", "bars", "rule", "dashes", "line", "outline", "thick", "points", "rings")
"""What comes later covers what came before."""
_ASCII_FRAME = str.maketrans("─│┌┐└┘┬┴├┤┼", "-|+++++++++")


def drawn(scene: Scene, style: Style) -> str:
    if scene.table:
        grid, remarks = scene.table
        lines = [*table(grid, style), *(INDENT + style.one_line(remark) for remark in remarks)]
    else:
        with _KERNEL:
            lines = _Canvas(scene, style).lines()
    return "\n".join([style.paint(clipped(style.one_line(scene.title), 200), "strong"), *lines])


def _depth(mark: Mark) -> tuple[int, float]:
    """A narrow band is drawn over a wide one, and a line over a crowd of points."""
    if mark.shape == "points" and len(mark.x) > _CROWD:
        return _ORDER.index("bars"), 0.0
    return _ORDER.index(mark.shape), -float(np.nanmean(mark.y - mark.base)) if mark.shape == "area" else 0.0


def _share(axis: Axis, values: Floats) -> Array:
    return np.asarray(np.clip((np.asarray(values, dtype=float) - axis.low) / (axis.high - axis.low), 0, 1))


def _runs(present: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


class _Canvas:
    """A figure of its own, whose axes all run from 0 to 1. `plotext.figure` belongs to the application."""

    def __init__(self, shown: Scene, style: Style) -> None:
        self.scene, self.style = shown, style
        self.keys = [style.one_line(key) for key in (shown.y.labels or {}).values()]
        self.margin = max(map(width, self.keys), default=-1) + 1
        room, after = min(style.width - 1, _WIDEST) - self.margin, max(map(len, shown.beside), default=-1) + 1
        self.beside = shown.beside if room - after >= _NARROWEST else ()
        self.columns = max(room - after * bool(self.beside), _NARROWEST)
        self.figure = type(plotext.figure)(type(plotext.terminal)().limit(False, False))
        self.figure.theme("colorless").plot_size(self.columns, len(self.keys) + 3 if self.keys else _HEIGHT)

    def lines(self) -> list[str]:
        for mark in sorted(self.scene.marks, key=_depth):
            self._draw(mark)
        self._scales()
        picture = self.figure.build().string(colorless=not self.style.colour)
        picture = picture if self.style.unicode else picture.translate(_ASCII_FRAME)
        lines = [line.rstrip() for line in picture.rstrip().splitlines()[: self.figure.size()[1]]]
        if self.keys:
            margins = (" " * (self.margin - 1 - width(key)) + key + " " for key in ["", *self.keys, "", ""])
            lines = list(map(str.__add__, margins, lines))
        for row, text in enumerate(self.beside, 1):
            lines[row] += " " + text
        return [*lines, *self._legend()]

    def _scales(self) -> None:
        positions, texts = self.scene.x.ticks_within(self.columns - 8)
        texts = list(map(self.style.one_line, texts))
        self.figure.ruler("x").lim(0, 1).ticks(_share(self.scene.x, np.array(positions)).tolist(), texts)
        for side, axis in (("left", self.scene.y), ("right", self.scene.right)):
            if axis and axis.labels:
                self.figure.ruler("y", side).lim(0, 1).alignment(lim="edge").ticks([])
            elif axis:
                positions, texts = axis.ticks(6)
                self.figure.ruler("y", side).lim(0, 1).ticks(
                    _share(axis, np.array(positions)).tolist(), texts
                )

    def _glyph(self, mark: Mark) -> str:
        def kind(each: Mark) -> str:
            if each.shape == "rule" and each.y[0] == each.y[1]:
                return "level"
            return "pale" if each.pale and each.shape == "bars" else _KINDS.get(each.shape, each.shape)

        alike = list(dict.fromkeys(each.colour for each in self.scene.marks if kind(each) == kind(mark)))
        glyphs = _GLYPHS[kind(mark)][not self.style.unicode]
        return glyphs[alike.index(mark.colour) % len(glyphs)]

    def _draw(self, mark: Mark) -> None:
        glyph, side = self._glyph(mark), "right" if mark.right else "left"
        marker = plotext.marker("braille" if glyph == _BRAILLE else glyph, _colour(mark))
        up = self.scene.right if mark.right and self.scene.right else self.scene.y
        for x, y, base in self._pieces(mark):
            across = _share(self.scene.x, x).tolist()
            signal = self.figure.signal(across, _share(up, y).tolist(), marker=marker, yside=side)
            if base is not None:
                signal.fill(self.figure.signal(across, _share(up, base).tolist(), marker=marker, yside=side))
            elif mark.shape not in ("points", "rings"):
                signal.lines()
            self.figure.draw(signal)

    def _pieces(self, mark: Mark) -> Iterator[tuple[Array, Array, Array | None]]:
        """The x and y of each unbroken part, and where it is filled, the y from which."""
        x, y, base = np.broadcast_arrays(mark.x, mark.y, mark.base)
        present = ~np.isnan(x + y)
        column = (self.scene.x.high - self.scene.x.low) / self.columns
        if mark.shape in ("points", "rings"):
            yield x[present], y[present], None
        elif mark.shape == "bars":
            reach = np.maximum(mark.size - column, 0) / 2  # A character takes a whole column.
            count = int(2 * np.max(reach) / column * 3) + 2
            dense = np.linspace(x - reach, x + reach, count)[:, y > 0]
            yield dense.ravel(), np.tile(y[y > 0], count), np.zeros(dense.size)
        elif mark.shape == "area":
            for run in _runs(present):
                dense = np.linspace(x[run].min(), x[run].max(), 3 * self.columns)
                top, bottom = (np.interp(dense, x[run], each[run]) for each in (y, base))
                yield dense, top, bottom
        else:
            yield from ((x[run], y[run], None) for run in _runs(present))

    def _legend(self) -> list[str]:
        """As many entries on each line as fit."""
        lines, used, room = [""], 0, max(min(self.style.width - 1, _WIDEST), self.columns + self.margin)
        for mark in {
            (each.caption, self._glyph(each)): each for each in self.scene.marks if each.caption
        }.values():
            symbol = self._glyph(mark) * (1 if mark.shape in ("points", "rings") else 2)
            caption = clipped(self.style.one_line(mark.caption), room - 6)
            length = len(symbol) + width(caption) + 4
            if used and used + length > room:
                lines, used = [*lines, ""], 0
            key = plotext.colorize(symbol, _colour(mark)).string(colorless=not self.style.colour)
            lines[-1], used = f"{lines[-1]}   {key} {caption}", used + length
        return lines


def _colour(mark: Mark) -> object:
    return plotext.pixel(_COLOURS[mark.colour % len(_COLOURS)])
