"""Answers as text."""

import textwrap

from bayeslang.numerics.silence import silenced
from bayeslang.questions.answers import Answer, Plot, Text
from bayeslang.render.blocks import Aside, Block, Headline, Title, Working, blocks
from bayeslang.render.plots import in_characters
from bayeslang.render.style import PLAIN, Style, clipped, width
from bayeslang.render.tables import Grid, Stack

_INDENT = "   "
_BAR, _EIGHTHS = 24, " ▏▎▍▌▋▊▉"
_CELL, _CAPTION = 80, 11


def text(answer: Answer, style: Style = PLAIN) -> str:
    """The answer without its notes."""
    if isinstance(answer, Text):
        return style.printable(answer.text)
    if isinstance(answer, Plot):
        return in_characters(answer, style)
    with silenced():
        return "\n".join(_spaced([*blocks(answer, style.digits)], style))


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
            from bayeslang.render.formulas import in_text

            opening = "" if caption is None else f"{caption:{_CAPTION}} "
            words = style.one_line("".join(in_text(piece, style.digits) for piece in line))
            wrapper = textwrap.TextWrapper(style.width - 1, break_on_hyphens=False)
            wrapper.initial_indent = _INDENT + opening
            wrapper.subsequent_indent = _INDENT + " " * len(opening) + "  "
            wrapper.break_long_words = False
            return wrapper.wrap(words) or [""]
        case Aside(remark):
            return [_INDENT + style.paint(style.one_line(remark), "faint")]
    return table(block, style)


def table(grid: Grid, style: Style) -> list[str]:
    columns = [_aligned(stack, style) for stack in grid.stacks]
    heading, *rows = (_INDENT + "  ".join(cells) for cells in zip(*columns, strict=True))
    room = min(_BAR, style.width - width(heading) - 3)
    if grid.bars and room >= 5:
        rows = [f"{row}  {bar(share, room, style)}" for row, share in zip(rows, grid.bars, strict=True)]
    headings = [style.paint(heading.rstrip(), "faint")] if heading.strip() else []
    return headings + [row.rstrip() for row in rows]


def bar(share: float, room: int, style: Style) -> str:
    whole, eighths = divmod(round(share * room * 8), 8)
    drawn = "█" * whole + _EIGHTHS[eighths].strip() if style.unicode else "#" * round(share * room)
    return style.paint(drawn, "bar")


def _aligned(stack: Stack, style: Style) -> list[str]:
    """The heading and the cells, all of one width. Numbers line up on their points."""
    cells = [style.one_line(cell) for cell in stack.cells]
    if stack.numeric:
        cells = [" " * indent + cell for indent, cell in zip(stack.indents, cells, strict=True)]
    elif stack.heading:
        cells = [clipped(cell, _CELL) for cell in cells]
    cells.insert(0, clipped(style.one_line(stack.heading), _CELL))
    column = max(map(width, cells))
    return [cell + " " * (column - width(cell)) for cell in cells]
