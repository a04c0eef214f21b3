"""Answers as text."""

import textwrap

from bayeslang.numerics.silence import silenced
from bayeslang.render.blocks import Aside, Block, Headline, Picture, Renderable, Title, Verbatim, Working
from bayeslang.render.style import PLAIN, Style
from bayeslang.render.tables import Grid
from bayeslang.render.text_tables import INDENT, table

_CAPTION = 11


def text(answer: Renderable, style: Style = PLAIN) -> str:
    """The answer without its notes."""
    with silenced():
        return "\n".join(_spaced([*answer.blocks(style.digits)], style))


def _spaced(parts: list[Block], style: Style) -> list[str]:
    lines: list[str] = []
    for previous, block in zip([None, *parts], parts, strict=False):
        after_grid = isinstance(previous, Grid) and not isinstance(block, Aside)
        new_paragraph = isinstance(block, Title) or (
            isinstance(block, Headline) and isinstance(previous, Working)
        )
        if previous and (after_grid or new_paragraph or (isinstance(previous, Aside))):
            lines.append("")
        lines += _lines(block, style)
    return lines


def _lines(block: Block, style: Style) -> list[str]:
    match block:
        case Headline(question, link, result, method, _):
            sentence = style.one_line(question) + link + style.paint(style.one_line(result), "strong")
            return [f"{sentence}   {style.paint(method, 'faint')}".rstrip()]
        case Title(title):
            return [style.paint(style.one_line(title), "strong")]
        case Working(caption, line):
            from bayeslang.render.typesetting import in_text

            opening = "" if caption is None else f"{caption:{_CAPTION}} "
            words = style.one_line("".join(in_text(piece, style.digits) for piece in line))
            wrapper = textwrap.TextWrapper(style.width - 1, break_on_hyphens=False)
            wrapper.initial_indent = INDENT + opening
            wrapper.subsequent_indent = INDENT + " " * len(opening) + "  "
            wrapper.break_long_words = False
            return wrapper.wrap(words) or [""]
        case Aside(remark):
            return [INDENT + style.paint(style.one_line(remark), "faint")]
        case Verbatim(words):
            return [style.printable(words)]
        case Picture(plot):
            from bayeslang.render.plots import in_characters

            return [in_characters(plot, style)]
    return table(block, style)
