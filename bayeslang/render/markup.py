"""Answers as HTML fragments. Every text is escaped here, as it goes in."""

import base64
import re

from bayeslang.errors import BayesError, Span
from bayeslang.numerics.silence import silenced
from bayeslang.render import typesetting
from bayeslang.render.blocks import Aside, Block, Headline, Picture, Renderable, Title, Verbatim, Working
from bayeslang.render.equations import Code, Formula, Piece
from bayeslang.render.excerpts import first_line
from bayeslang.render.plots import picture
from bayeslang.render.plots.shapes import Drawable
from bayeslang.render.style import in_html
from bayeslang.render.tables import Stack, TextGrid

_CLASSES = "bayeslang tex2jax_ignore mathjax_ignore"
"""The last two stop a notebook from reading a user's $ as mathematics."""
_FAINT = "opacity:.65"
_TYPED = "margin:0;white-space:pre-wrap;overflow-wrap:anywhere"
_CELL = "text-align:left;padding:.1em 1.2em .1em 0;font-variant-numeric:tabular-nums"


def html(answer: Renderable, digits: int = 6) -> str:
    """The answer with its notes."""
    with silenced():
        parts = [_block(block, digits) for block in answer.blocks(digits)]
    parts += map(note_html, answer.notes)
    return f'<div class="{_CLASSES}">{"".join(parts)}</div>'


def note_html(text: str) -> str:
    return f'<div role="note" style="{_FAINT}">note: {_message(text)}</div>'


def error_html(error: BayesError) -> str:
    """The place is marked in the line itself, so the mark stays with it when the line wraps."""
    parts = [f"<div><b>error: {_message(error.message)}</b></div>"]
    if error.span:
        parts += [
            _excerpt(span, caption) for caption, span in [("", error.span), *filter(None, [error.related])]
        ]
    if error.hint:
        parts.append(f"<div>hint: {_message(error.hint)}</div>")
    return f'<div class="{_CLASSES}" role="alert">{"".join(parts)}</div>'


def _excerpt(span: Span, caption: str) -> str:
    before, marked, after = map(in_html, first_line(span))
    address = _tag("div", in_html(f"{span.source.name}:{span.line}:{span.column} {caption}".strip()), _FAINT)
    return address + _tag("pre", f"{before}<mark>{marked or ' '}</mark>{after}", _TYPED)


def _message(text: str) -> str:
    """Messages quote the script between backticks."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", in_html(text))


def _block(block: Block, digits: int) -> str:
    match block:
        case Headline(question, link, result, method, error, formula):
            shown = typesetting.mathml(formula, digits) if formula else f"<b>{in_html(result)}</b>"
            how = _tag(
                "small", in_html(", ".join(filter(None, (method, error)))), f"{_FAINT};display:inline-block"
            )
            sentence = _tag("span", in_html(question + link) + shown, "margin-right:.8em")
            return f'<div class="bayeslang-headline">{sentence} {how}</div>'
        case Title(title):
            return _tag("div", in_html(title), "font-weight:bold;margin-top:.5em", "step")
        case Working(caption, line):
            label = (
                ""
                if caption is None
                else _tag("span", in_html(caption), f"{_FAINT};flex:0 0 5.5em", "caption")
            )
            inner = _tag(
                "span", "".join(_piece(piece, digits) for piece in line), "flex:1 1 14em;min-width:0"
            )
            return _tag(
                "div", label + inner, "display:flex;align-items:baseline;margin:.3em 0 .3em 1.2em", "working"
            )
        case Aside(remark):
            return _tag("div", in_html(remark), _FAINT)
        case Verbatim(words):
            return _tag("pre", in_html(words), _TYPED)
        case Picture(plot):
            return _image(plot)
    return _table(block)


def _piece(piece: Piece, digits: int) -> str:
    if isinstance(piece, Formula):
        return typesetting.mathml(piece.row, digits)
    text = in_html(typesetting.in_text(piece, digits))
    return f"<code>{text}</code>" if isinstance(piece, Code) else text


def _cells(stack: Stack) -> list[str]:
    style = _CELL + ";white-space:nowrap" * stack.numeric
    padded = (style + f";padding-left:{indent}ch" * bool(indent) for indent in stack.indents)
    return [_tag("td", in_html(cell), each) for cell, each in zip(stack.cells, padded, strict=True)]


def _table(grid: TextGrid) -> str:
    columns = list(map(_cells, grid.stacks))
    if grid.bars:
        bars = (
            _tag("div", "", f"width:{10 * share:.2f}em;height:.8em;background:#3b82c4") for share in grid.bars
        )
        columns.append([_tag("td", bar, _CELL, "bar") for bar in bars])
    rows = ["".join(cells) for cells in zip(*columns, strict=True)]
    if any(stack.heading for stack in grid.stacks):
        rows.insert(0, "".join(_tag("th", in_html(stack.heading), _CELL) for stack in grid.stacks))
    table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    return _tag("div", table, "margin:.3em 0 .3em 1.2em;overflow-x:auto", "table")


def _image(plot: Drawable) -> str:
    data = base64.b64encode(picture(plot, "png")).decode()
    looks = 'width="640" style="max-width:100%"'
    caption = plot.caption and _tag("small", in_html(plot.caption), f"{_FAINT};display:block", "method")
    return f'<img src="data:image/png;base64,{data}" alt="{in_html(plot.question)}" {looks}>{caption}'


def _tag(name: str, inner: str, style: str, kind: str = "") -> str:
    """A notebook keeps only the style. `kind` is for a page's stylesheet."""
    named = f' class="bayeslang-{kind}"' if kind else ""
    return f'<{name}{named} style="{style}">{inner}</{name}>'
