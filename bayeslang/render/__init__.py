"""Blocks, errors and values to text, HTML, Markdown, LaTeX, JSON, CSV and pictures.

Each name is imported when it is first used, since most scripts need only one form.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayeslang.render.constants import source, value
    from bayeslang.render.excerpts import error, note
    from bayeslang.render.handout import latex
    from bayeslang.render.manual import help, reference
    from bayeslang.render.markdown_text import markdown
    from bayeslang.render.markup import error_html, html
    from bayeslang.render.plots import FORMATS, picture, png
    from bayeslang.render.quantities import printed
    from bayeslang.render.records import csv, error_json, json
    from bayeslang.render.style import Style
    from bayeslang.render.terminal import text
else:
    _MODULES = {
        "excerpts": ("error", "note"),
        "handout": ("latex",),
        "manual": ("help", "reference"),
        "markdown_text": ("markdown",),
        "markup": ("error_html", "html"),
        "plots": ("FORMATS", "picture", "png"),
        "quantities": ("printed",),
        "records": ("csv", "error_json", "json"),
        "style": ("Style",),
        "terminal": ("text",),
        "constants": ("source", "value"),
    }

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                found = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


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
