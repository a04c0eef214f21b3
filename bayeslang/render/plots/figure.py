"""Plots as pictures, by Matplotlib's object interface: no pyplot, no back end and no settings."""

import io
import threading

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Plot
from bayeslang.render.blocks import members
from bayeslang.render.plots import axes
from bayeslang.render.plots.lettering import lettered

_BLUE, _PALE, _ORANGE, _INK = "#1f6cb4", "#b5d0ea", "#d9822b", "#333333"
_SIZE, _DOTS_PER_INCH, _TEXT = (8.0, 4.5), 160, 12
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DRAWING = threading.Lock()
"""Matplotlib's figures share caches of fonts and text."""


def encoded(plot: Plot, format: str) -> bytes:
    file = io.BytesIO()
    with _DRAWING, silenced():
        figure(plot).savefig(file, format=format, dpi=_DOTS_PER_INCH, metadata=_UNDATED.get(format))
    return file.getvalue()


def figure(plot: Plot) -> Figure:
    sheet = Figure(figsize=_SIZE, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.15), facecolor="white")
    panel = sheet.add_subplot()
    if axes.forests(plot):
        _forest(plot, panel)
    elif plot.span is None:
        _labels(plot, panel)
    else:
        _layers(plot, panel)
    if plot.span:
        panel.set_xticks(*axes.quantity_ticks(plot, 66))
        panel.set_xlim(axes.span(plot))
        _name(panel.xaxis, plot.subject)
    title, font = lettered(axes.title(plot), 70)
    panel.set_title(title, loc="left", size=_TEXT + 3, pad=12, color=_INK, **font)
    for each in sheet.axes:
        each.spines[["top"] if len(sheet.axes) > 1 else ["top", "right"]].set_visible(False)
        each.tick_params(labelsize=_TEXT, colors=_INK)
    legend = sheet.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=_TEXT)
    for entry in legend.get_texts():
        text, font = lettered(entry.get_text(), 60)
        entry.set(text=text, **font)
    return sheet


def _name(axis: Axis, text: str) -> None:
    shown, font = lettered(text, 70)
    axis.set_label_text(shown, size=_TEXT + 1, color=_INK, **font)


def _set_caption(plot: Plot) -> str:
    shown = members(plot.region, 4) if plot.region else ""
    return f"95% set {shown}" if len(shown) <= 44 else "95% set"


def _layers(plot: Plot, panel: Axes) -> None:
    if curves := axes.curves(plot):
        for role, (x, y, inside) in curves:
            colour, line = (_BLUE, "-") if role.main else (_ORANGE, "--")
            panel.plot(x, y, line, color=colour, linewidth=2.5 if role.main else 2, label=role.name, zorder=3)
            if inside.any():
                panel.fill_between(
                    x, y, where=inside.tolist(), color=_PALE, linewidth=0, label=_set_caption(plot)
                )
        panel.set_ylim(0, plot.ceiling or axes.top(curves))
        _name(panel.yaxis, "density per decade" if plot.logarithmic else "density")
    if masses := axes.masses(plot):
        side = panel.twinx() if curves else panel
        (_stems if curves else _bars)(plot, side)
        side.set_ylim(0, axes.top(masses))
        _name(side.yaxis, "probability of a point" if curves else "probability")


def _stems(plot: Plot, panel: Axes) -> None:
    for role, (x, y, _) in axes.masses(plot):
        colour = _BLUE if role.main else _ORANGE
        panel.vlines(
            x, 0, y, color=colour, linewidth=3 if role.main else 1.5, linestyle="-" if role.main else ":"
        )
        face = colour if role.main else "white"
        panel.plot(
            x,
            y,
            "o",
            color=colour,
            markerfacecolor=face,
            markersize=9,
            label=f"{role.name} mass",
            clip_on=False,
        )


def _bars(plot: Plot, panel: Axes) -> None:
    low, high = plot.span or (0, 1)
    for role, (x, y, inside) in axes.masses(plot):
        if not role.main:
            size = 6 if len(x) <= axes.CROWD else 2
            panel.plot(x, y, "o", color=_ORANGE, markerfacecolor="white", markersize=size, label=role.name)
            continue
        thickness = axes.spacing(x, high - low) * (0.8 if len(x) <= axes.CROWD else 1.15)
        for part, colour, caption in (
            (inside, _BLUE, f"{role.name}, {_set_caption(plot)}"),
            (~inside, _PALE, "outside it"),
        ):
            if part.any():
                panel.bar(x[part], y[part], thickness, color=colour, label=caption)


def _labels(plot: Plot, panel: Axes) -> None:
    masses = axes.masses(plot)
    rows = _keyed(panel, masses[-1][1].x.tolist())
    thickness = 0.76 / len(masses)
    for place, (role, (_, y, inside)) in enumerate(masses):
        at = rows + (place - (len(masses) - 1) / 2) * thickness
        parts = [(inside, _BLUE, f"{role.name}, in the 95% set"), (~inside, _PALE, "outside it")]
        for part, colour, caption in parts if role.main else [(~inside, _ORANGE, role.name)]:
            if part.any():
                bars = panel.barh(at[part], y[part], thickness, color=colour, label=caption)
                if role.main:
                    panel.bar_label(bars, fmt="{:.3g}", padding=4, size=_TEXT - 1, color=_INK)
    panel.set_xlim(0, axes.top(masses) * 1.05)
    _name(panel.xaxis, "probability")


def _forest(plot: Plot, panel: Axes) -> None:
    forests = axes.forests(plot)
    rows = _keyed(panel, forests[-1][1].keys)
    for role, (_, lower, median, upper) in forests:
        caption = f"{role.name} 95% interval"
        if role.main:
            panel.hlines(rows, lower, upper, color=_BLUE, linewidth=3.5, label=caption)
            panel.plot(median, rows, "o", color=_BLUE, markerfacecolor="white", markersize=8, label="median")
        else:
            panel.hlines(
                rows + 0.25, lower, upper, color=_ORANGE, linewidth=1.2, linestyle="--", label=caption
            )


def _keyed(panel: Axes, keys: list[str]) -> Array:
    """Gives each key a row, from the top, and makes the sheet tall enough for them."""
    rows = np.arange(len(keys))
    panel.set_yticks(rows)
    shown = [lettered(key, 30) for key in keys]
    for label, (_, font) in zip(panel.set_yticklabels([text for text, _ in shown]), shown, strict=True):
        label.set(**font)
    panel.set_ylim(len(keys) - 0.4, -0.6)
    if sheet := panel.get_figure(root=True):
        sheet.set_figheight(max(_SIZE[1], 1.6 + 0.28 * len(keys)))
    return rows
