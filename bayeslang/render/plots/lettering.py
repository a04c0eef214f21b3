"""Users' text for Matplotlib: never mathematics, and in fonts that have its characters."""

import textwrap
from functools import cache
from typing import Any

from matplotlib import font_manager, ft2font

from bayeslang.render.style import PLAIN, clipped

_USUAL = "DejaVu Sans"
"""It comes with Matplotlib."""


def lettered(text: str, cells: int, lines: int = 1) -> tuple[str, dict[str, Any]]:
    """The text to draw, and the properties to draw it with. A character in no font is spelt as its escape."""
    text = clipped(PLAIN.one_line(text), cells * lines)
    fonts = {character: _font_with(character) for character in text}
    shown = "".join(c if fonts[c] else c.encode("unicode_escape").decode() for c in text)
    if lines > 1:
        shown = textwrap.fill(shown, cells)
    families = list(dict.fromkeys([_USUAL, *filter(None, fonts.values())]))
    return shown, {"family": families, "parse_math": False, "usetex": False}


def _font_with(character: str) -> str | None:
    installed = (
        font.name
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and not font.name.startswith(("Last Resort", "cm"))
    )
    if ord(character) in _characters(_USUAL):
        return _USUAL
    return next((family for family in sorted(installed) if ord(character) in _characters(family)), None)


@cache
def _characters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
