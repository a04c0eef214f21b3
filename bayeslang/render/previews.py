"""The first rows of a data table as text."""

import re
from collections.abc import Sequence
from itertools import accumulate

from bayeslang.render.style import PLAIN, clipped, width
from bayeslang.render.tables import GAP, Stack, TextGrid
from bayeslang.render.text_tables import table

_CELL, _LINE, _MOST_NAMES = 24, 96, 50
_NUMBER = re.compile(r"-?\d+(\.\d+)?|")


def first_rows(size: str, names: Sequence[str], columns: Sequence[Sequence[str]], count: int) -> str:
    """`count` is the number of all the rows. The columns that do not fit on a line are only named."""
    stacks = list(map(_stack, names, columns))
    ends = accumulate(2 + max(map(width, [stack.heading, *stack.cells])) for stack in stacks)
    fitting = max(1, sum(end <= _LINE for end in ends))
    lines = [size, *table(TextGrid(stacks[:fitting]), PLAIN)]
    if len(columns[0]) < count:
        lines.append(f"   {GAP}")
    if rest := [stack.heading for stack in stacks[fitting:]]:
        lines.append(f"   more columns: {', '.join(rest[:_MOST_NAMES] + [GAP] * (len(rest) > _MOST_NAMES))}")
    return "\n".join(lines)


def _stack(name: str, cells: Sequence[str]) -> Stack:
    heading, *texts = (clipped(PLAIN.one_line(text), _CELL) for text in (name, *cells))
    return Stack(heading, texts, all(map(_NUMBER.fullmatch, texts)))
