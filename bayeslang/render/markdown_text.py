"""Answers as Markdown, with GitHub's tables. Every text is escaped here, as it goes in."""

import re

from bayeslang.render.blocks import (
    Aside,
    Block,
    Headline,
    Picture,
    Renderable,
    Title,
    Verbatim,
    Working,
    paragraphs,
)
from bayeslang.render.plots import in_characters
from bayeslang.render.style import PLAIN, Style, width
from bayeslang.render.tables import Stack, TextGrid
from bayeslang.render.typesetting import in_text

_MARKUP = re.compile(r"[\\`*_|~&$#@^]|<(?![ =])|(?<=\])[(:\[{]|:(?=//)|(?<=www)\.", re.IGNORECASE)
"""Emphasis, code, cells, entities, mathematics, tags and links. A bracket alone is harmless."""
_OPENING = re.compile(r"^(\d*)([-+>=.)])")
"""Of a list, a quotation or a rule."""


def markdown(answer: Renderable, digits: int = 6, whole: bool = False) -> str:
    """The answer with its notes. Unless `whole`, a long table is shortened."""
    return paragraphs(answer, digits, whole, _block)


def _block(block: Block, digits: int) -> str:
    match block:
        case Headline(question, link, result, method, _):
            result = _escaped(result).strip()
            return _paragraph(question + link) + (result and f"**{result}**") + (method and f" ({method})")
        case Title(title):
            return f"**{_escaped(title).strip()}**"
        case Working(caption, line):
            return _paragraph(f"{caption or ''} {''.join(in_text(piece, digits) for piece in line)}")
        case Aside(remark):
            return _paragraph(remark)
        case Verbatim(words):
            return _code(PLAIN.printable(words))
        case Picture(plot):
            return _code(in_characters(plot, Style(digits)))
    return _table(block)


def _code(lines: str) -> str:
    return "\n".join("    " + line for line in lines.split("\n"))


def _table(grid: TextGrid) -> str:
    rows = zip(*map(_column, grid.stacks), strict=True)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _column(stack: Stack) -> list[str]:
    """The heading, the rule and the cells, padded so that the source reads as a table too."""
    heading, *cells = map(_escaped, [stack.heading, *stack.cells])
    size = min(max(3, *map(width, [heading, *cells])), 40)
    rule = "-" * (size - 1) + (":" if stack.numeric else "-")
    padding = [" " * (size - width(each)) for each in (heading, *cells)]
    heading, *cells = (
        pad + x if stack.numeric else x + pad for x, pad in zip([heading, *cells], padding, strict=True)
    )
    return [heading, rule, *cells]


def _paragraph(words: str) -> str:
    return _OPENING.sub(r"\1\\\2", _escaped(words).lstrip())


def _escaped(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", PLAIN.one_line(words))
