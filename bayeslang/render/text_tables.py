"""A grid as aligned lines of text."""

from bayeslang.render.style import Style, clipped, width
from bayeslang.render.tables import Stack, TextGrid

INDENT = "   "
_BAR, _EIGHTHS = 24, " ▏▎▍▌▋▊▉"
_CELL = 80


def table(grid: TextGrid, style: Style) -> list[str]:
    columns = [_aligned(stack, style) for stack in grid.stacks]
    heading, *rows = (INDENT + "  ".join(cells) for cells in zip(*columns, strict=True))
    room = min(_BAR, style.width - width(heading) - 3)
    if grid.bars and room >= 5:
        rows = [f"{row}  {_bar(share, room, style)}" for row, share in zip(rows, grid.bars, strict=True)]
    headings = [style.paint(heading.rstrip(), "faint")] if heading.strip() else []
    return headings + [row.rstrip() for row in rows]


def _bar(share: float, room: int, style: Style) -> str:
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
