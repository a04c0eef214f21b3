"""Errors as an editor shows them."""

from bayeslang.errors import AssertError, BayesError, LimitError, Span
from bayeslang.lsp.messages import Place, Problem
from bayeslang.render import Style


def problem(error: BayesError, statement: Span) -> Problem:
    """`statement` is in the open script. An error in an included one is shown there."""
    span, message = error.span or statement, error.message
    caption, other = error.related or ("", None)
    if span.source is not statement.source:
        span, message = statement, f"{span.source.name}:{span.line}:{span.column}: {message}"
    return Problem(
        place_of(span),
        "Warning" if isinstance(error, LimitError | AssertError) else "Error",
        Style().printable(f"{message}\nhint: {error.hint}" if error.hint else message),
        (caption, place_of(other)) if other and other.source is statement.source else None,
    )


def too_slow(place: Place, seconds: float) -> Problem:
    message = f"the editor stopped the script here, at its limit of {seconds:g} seconds"
    return Problem(place, "Information", f"{message}\nhint: run it with `bayeslang`, which has no limit")


def place_of(span: Span) -> Place:
    return Place(span.start, span.end)
