"""Answers as text."""

import re
import textwrap
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from bayeslang.numerics.silence import silenced
from bayeslang.render.blocks import Aside, Block, Headline, Picture, Renderable, Title, Verbatim, Working
from bayeslang.render.style import PLAIN, Style
from bayeslang.render.tables import TextGrid
from bayeslang.render.text_tables import INDENT, table

if TYPE_CHECKING:
    from bayeslang.render.equations import Line

_CAPTION = 11
_TIE = "\0"
"""A space at which a line does not break. Printable text has none of these."""


def text(answer: Renderable, style: Style = PLAIN) -> str:
    """The answer without its notes."""
    with silenced():
        return "\n".join(_spaced([*answer.blocks(style.digits)], style))


def _spaced(parts: list[Block], style: Style) -> list[str]:
    lines: list[str] = []
    for previous, block in zip([None, *parts], parts, strict=False):
        after_grid = isinstance(previous, TextGrid) and not isinstance(block, Aside)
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
            return _wrapped("" if caption is None else f"{caption:{_CAPTION}} ", line, style)
        case Aside(remark):
            return [INDENT + style.paint(style.one_line(remark), "faint")]
        case Verbatim(words):
            return [style.printable(words)]
        case Picture(plot):
            from bayeslang.render.plots import in_characters

            return [in_characters(plot, style)]
    return table(block, style)


def _wrapped(opening: str, line: "Line", style: Style) -> list[str]:
    from bayeslang.render.equations import Formula
    from bayeslang.render.typesetting import in_text

    wrapper = textwrap.TextWrapper(style.width - 1, break_on_hyphens=False, break_long_words=False)
    wrapper.initial_indent = INDENT + opening
    wrapper.subsequent_indent = INDENT + " " * len(opening) + "  "
    room = wrapper.width - len(wrapper.subsequent_indent)
    texts = ((style.one_line(in_text(piece, style.digits)), isinstance(piece, Formula)) for piece in line)
    words = "".join(_tied(text, room) if is_formula else text for text, is_formula in texts)
    return [each.replace(_TIE, " ") for each in wrapper.wrap(words)] or [""]


def _tied(formula: str, room: int, signs: tuple[str, ...] = ("=∝", "+-", "/×")) -> str:
    """A formula that is too long breaks outside its brackets, before the loosest sign that it has."""
    if len(formula) <= room:
        return formula.replace(" ", _TIE)
    if not signs:
        return formula
    depths = accumulate((each in "([") - (each in ")]") for each in formula)
    breaks = {found.start() for found in re.finditer(f" (?=[{signs[0]}] )", formula)}
    cuts = [place for place, depth in enumerate(depths) if place in breaks and not depth]
    parts = (formula[start + 1 : end] for start, end in pairwise([-1, *cuts, len(formula)]))
    return " ".join(_tied(part, room, signs[1:]) for part in parts)
