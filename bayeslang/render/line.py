"""An answer on one short line, to stand beside the statement that asks it."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile, pairwise

from bayeslang.numerics.silence import silenced
from bayeslang.render.blocks import Block, Headline, Renderable, Verbatim
from bayeslang.render.style import PLAIN, Style
from bayeslang.render.tables import RESULTS, TextGrid


def line(answer: Renderable, style: Style = PLAIN) -> str:
    """The result and its method, without the question. It is empty for what has no short form."""
    with silenced():
        # What comes before the first headline is a derivation, or a picture.
        parts = list(
            dropwhile(lambda part: not isinstance(part, Headline | Verbatim), answer.blocks(style.digits))
        )
    headlines = [part for part in parts if isinstance(part, Headline)]
    # A family says all that the summary under it would.
    parts[1:] = [
        b for a, b in pairwise(parts) if not (type(b) is TextGrid and isinstance(a, Headline) and a.result)
    ]
    results = (style.one_line(text) for part in parts for text in _results(part, len(headlines) > 1))
    method = headlines[0].method if headlines else ""
    return joined(results, style.width) + (f" ({method})" if method else "")


def _results(block: Block, is_one_of_many: bool) -> Iterator[str]:
    if isinstance(block, Verbatim):
        yield from block.text.splitlines()
    elif isinstance(block, Headline) and not is_one_of_many:
        yield block.result
    elif isinstance(block, Headline) and (block.result or block.method):
        yield block.question + block.link + block.result
    elif isinstance(block, TextGrid):
        keys, *stacks = block.stacks
        stacks = [stack for stack in stacks if stack.heading in RESULTS][:1] or stacks
        for row, key in enumerate(keys.cells):
            cells = [f"{each.heading} {each.cells[row]}" for each in stacks if each.cells[row]]
            cells = [stacks[0].cells[row]] if len(stacks) == 1 else cells
            yield f"{key}: {', '.join(cell.strip() for cell in cells)}"


def joined(texts: Iterable[str], width: int) -> str:
    """As many of the texts as fit. The first may be cut, but only between words: never inside a number."""
    shown = ""
    for text in filter(None, texts):
        if shown and len(shown) + len(text) > width:
            return f"{shown}; …"
        if len(text) > width:
            return f"{text[:width].rpartition(' ')[0]} …".lstrip()
        shown = f"{shown}; {text}" if shown else text
    return shown
