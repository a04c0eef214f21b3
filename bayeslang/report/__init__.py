"""A script with its answers in place, as HTML: a page to hand over, or a part of an application's own."""

from bayeslang.report.page import page, stylesheet
from bayeslang.report.transcript import Transcript

__all__ = ["Transcript", "page", "stylesheet"]
