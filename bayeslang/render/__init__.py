"""Answers, errors and values to text, HTML, Markdown, LaTeX, JSON, CSV and pictures. Nothing else formats."""

from importlib import import_module
from typing import TYPE_CHECKING

from bayeslang.render.blocks import law
from bayeslang.render.diagnostics import error, note
from bayeslang.render.plots import FORMATS, picture, png
from bayeslang.render.quantities import printed
from bayeslang.render.records import csv, error_json, json
from bayeslang.render.style import Style
from bayeslang.render.terminal import text
from bayeslang.render.values import source, value

if TYPE_CHECKING:
    from bayeslang.render.handout import latex
    from bayeslang.render.manual import help, reference
    from bayeslang.render.markdown_text import markdown
    from bayeslang.render.markup import error_html, html
else:
    _SELDOM = {"help": "manual", "reference": "manual", "html": "markup", "error_html": "markup"}
    _SELDOM |= {"latex": "handout", "markdown": "markdown_text"}

    def __getattr__(name):
        """What most scripts never need is imported when it is first used."""
        if name not in _SELDOM:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_SELDOM[name]}"), name)


__all__ = [
    "FORMATS",
    "Style",
    "csv",
    "error",
    "error_html",
    "error_json",
    "help",
    "html",
    "json",
    "latex",
    "law",
    "markdown",
    "note",
    "picture",
    "png",
    "printed",
    "reference",
    "source",
    "text",
    "value",
]
