"""Errors as an editor shows them."""

from bayeslang.errors import AssertError, BayesError, LimitError, Span
from bayeslang.lsp.messages import ScriptProblem, ScriptRange
from bayeslang.render import Style

_ELSEWHERE = "run it with `bayeslang`, which has no such limit"


def problem(error: BayesError, statement: Span) -> ScriptProblem:
    """`statement` is in the open script. An error in an included one is shown there."""
    span, message = error.span or statement, error.message
    caption, other = error.related or ("", None)
    hint = _ELSEWHERE if "`Limits(" in (error.hint or "") else error.hint  # That advice is for applications.
    if span.source is not statement.source:
        span, message = statement, f"{span.source.name}:{span.line}:{span.column}: {message}"
    return ScriptProblem(
        place_of(span),
        "Warning" if isinstance(error, LimitError | AssertError) else "Error",
        Style().printable(f"{message}\nhint: {hint}" if hint else message),
        (caption, place_of(other)) if other and other.source is statement.source else None,
    )


def too_slow(place: ScriptRange, seconds: float) -> ScriptProblem:
    message = f"the editor stopped the script here, at its limit of {seconds:g} seconds"
    return ScriptProblem(place, "Information", f"{message}\nhint: {_ELSEWHERE}")


def place_of(span: Span) -> ScriptRange:
    return ScriptRange(span.start, span.end)
