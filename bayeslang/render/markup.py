"""Answers as HTML fragments. Every text is escaped here, as it goes in."""

import base64
from html import escape

from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Answer, Plot, Text
from bayeslang.render.blocks import Aside, Block, Headline, Title, Working, blocks
from bayeslang.render.style import PLAIN
from bayeslang.render.tables import Grid

_CLASSES = "bayeslang tex2jax_ignore mathjax_ignore"
"""The last two stop a notebook from reading a user's $ as mathematics."""
_FAINT = "opacity:.65"
_CELL = "text-align:left;padding:.1em 1.2em .1em 0;font-variant-numeric:tabular-nums"


def html(answer: Answer, digits: int = 6) -> str:
    """The answer with its notes."""
    with silenced():
        if isinstance(answer, Text):
            parts = [_tag("pre", _safe(answer.text), "margin:0;white-space:pre-wrap")]
        elif isinstance(answer, Plot):
            parts = [_image(answer)]
        else:
            parts = [_block(block) for block in blocks(answer, digits)]
    parts += [_block(Aside(f"note: {note}")) for note in answer.notes]
    return f'<div class="{_CLASSES}">{"".join(parts)}</div>'


def _block(block: Block) -> str:
    match block:
        case Headline(question, link, result, method):
            how = _tag("small", _safe(method), f"{_FAINT};margin-left:1em")
            return f"<div>{_safe(question + link)}<b>{_safe(result)}</b> {how}</div>"
        case Title(title):
            return _tag("div", _safe(title), "font-weight:bold;margin-top:.5em")
        case Working(line):
            return _tag("div", _safe(line), "margin:0 0 .3em 1.2em;white-space:pre-wrap")
        case Aside(remark):
            return _tag("div", _safe(remark), _FAINT)
    return _table(block)


def _table(grid: Grid) -> str:
    columns = [[_tag("td", _safe(cell), _CELL) for cell in stack.cells] for stack in grid.stacks]
    if grid.bars:
        bars = (
            _tag("div", "", f"width:{10 * share:.2f}em;height:.8em;background:#3b82c4") for share in grid.bars
        )
        columns.append([_tag("td", bar, _CELL) for bar in bars])
    rows = ["".join(cells) for cells in zip(*columns, strict=True)]
    if any(stack.heading for stack in grid.stacks):
        rows.insert(0, "".join(_tag("th", _safe(stack.heading), _CELL) for stack in grid.stacks))
    return _tag("table", "".join(f"<tr>{row}</tr>" for row in rows), "margin:.3em 0 .3em 1.2em")


def _image(plot: Plot) -> str:
    from bayeslang.render.plots import picture

    data = base64.b64encode(picture(plot, "png")).decode()
    looks = 'width="640" style="max-width:100%"'
    return f'<img src="data:image/png;base64,{data}" alt="{_safe(plot.question)}" {looks}>'


def _tag(name: str, inner: str, style: str) -> str:
    return f'<{name} style="{style}">{inner}</{name}>'


def _safe(text: str) -> str:
    return escape(PLAIN.printable(text))
