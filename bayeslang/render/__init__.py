"""Answers, errors and values to text, HTML, JSON, CSV and pictures. Nothing else formats."""

from bayeslang.render.blocks import law
from bayeslang.render.diagnostics import error, note
from bayeslang.render.manual import help, reference
from bayeslang.render.markup import html
from bayeslang.render.plots import FORMATS, picture, png
from bayeslang.render.quantities import printed
from bayeslang.render.records import csv, error_json, json
from bayeslang.render.style import Style
from bayeslang.render.terminal import text
from bayeslang.render.values import source, value

__all__ = [
    "FORMATS",
    "Style",
    "csv",
    "error",
    "error_json",
    "help",
    "html",
    "json",
    "law",
    "note",
    "picture",
    "png",
    "printed",
    "reference",
    "source",
    "text",
    "value",
]
