"""Answers as Markdown, with GitHub's tables. Every text is escaped here, as it goes in."""

import re

from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Answer, Plot, Text
from bayeslang.render.blocks import Aside, Block, Headline, Title, Working, blocks
from bayeslang.render.formulas import in_text
from bayeslang.render.style import PLAIN, Style, width
from bayeslang.render.tables import Grid, Stack
from bayeslang.render.terminal import text

_MARKUP = re.compile(r"[\\`*_|~&$#@^]|<(?![ =])|(?<=\])[(:\[{]|:(?=//)|(?<=www)\.", re.IGNORECASE)
"""Emphasis, code, cells, entities, mathematics, tags and links. A bracket alone is harmless."""
_OPENING = re.compile(r"^(\d*)([-+>=.)])")
"""Of a list, a quotation or a rule."""


def markdown(answer: Answer, digits: int = 6, whole: bool = False) -> str:
    """The answer with its notes. Unless `whole`, a long table is shortened."""
    with silenced():
        if isinstance(answer, Text | Plot):
            parts = ["\n".join("    " + line for line in text(answer, Style(digits)).split("\n"))]
        else:
            parts = [_block(block, digits) for block in blocks(answer, digits, whole)]
    parts += [_block(Aside(f"note: {note}"), digits) for note in answer.notes]
    return "\n\n".join(parts) + "\n"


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
    return _table(block)


def _table(grid: Grid) -> str:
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
