"""Comments on lines of their own, read as Markdown."""

import textwrap
from collections.abc import Sequence

from markdown_it import MarkdownIt

from bayeslang.render.style import PLAIN

# A comment's HTML stays text, and a picture would be fetched from somewhere.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def markdown(comments: Sequence[str]) -> str:
    """The lines without their first `#`. A line of nothing else is a gap between paragraphs."""
    lines = (line.strip() for line in comments)
    kept = (line[1:] if line.strip("#") and not line.startswith("#!") else "" for line in lines)
    return PLAIN.printable(textwrap.dedent("\n".join(kept)))


def html(text: str) -> str:
    return f'<div class="bayeslang-prose">{_MARKDOWN.render(text)}</div>' if text.strip() else ""


def heading(text: str) -> str | None:
    """The words of the heading with which the text opens."""
    match _MARKDOWN.parse(text):
        case [opening, inline, *_] if opening.type == "heading_open":
            return "".join(child.content for child in inline.children or ())
    return None
