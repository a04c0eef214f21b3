"""The tokens of an f-string. What stands in its braces is ordinary tokens, between these:

    f"mean {a:.2f} of {b}."
    f"mean {   :.2f} of {   }."      HEAD, MIDDLE and TAIL

One with no braces is a single token, WHOLE.
"""

import re

from bayeslang.errors import BayesError, Source, Span
from bayeslang.syntax import literals
from bayeslang.syntax.tokens import Token

OPENER = 'f"'
TERMINALS = WHOLE, HEAD, MIDDLE, TAIL = "F_WHOLE", "F_HEAD", "F_MIDDLE", "F_TAIL"
_PIECE = re.compile(r'(f"|(?::(?P<format>[^{}"\n]*+))?\})(?P<text>(?:[^"\\\n{]++|\\.|\{\{)*+)(?P<end>["{])')
_REST_OF_LINE = re.compile(".*")
_FORMAT = re.compile(r"(.?[<>=^])?[-+ ]?z?#?0?\d{0,3}[,_]?(\.\d{1,3})?[bdeEfFgGosxX%]?")
"""Python's, with widths below 1,000, and without `c` and the locale's `n`."""


def piece(source: Source, start: int) -> Token:
    """The token at an f-string's opening, or at the end of a value in it."""
    if not (match := _PIECE.match(source.text, start)):
        rest = _REST_OF_LINE.match(source.text, start)
        assert rest
        return Token("UNCLOSED", rest[0], Span(source, *rest.span()))
    kinds = (WHOLE, HEAD) if match[1] == OPENER else (TAIL, MIDDLE)
    return Token(kinds[match["end"] == "{"], match[0], Span(source, *match.span()))


def read(token: Token) -> tuple[str, str]:
    """The format of the value before a token, and the text after that."""
    match = _PIECE.match(token.span.source.text, token.span.start)
    assert match
    format, start = match["format"] or "", match.start("text")
    if not _FORMAT.fullmatch(format):
        span = Span(token.span.source, *match.span("format"))
        hint = "the formats are Python's, such as `.2f`, `.1%`, `,d` and `>10`, with widths below 1,000"
        raise BayesError(f"`{format[:30]}` is not a format", hint, span)
    for brace in re.finditer(r"\}\}?", match["text"]):
        if brace[0] == "}":
            span = Span(token.span.source, start + brace.start(), start + brace.end())
            raise BayesError("this `}` closes no `{`", "write `}}` for the brace itself", span)
    # It is read once with its braces still doubled, so that an error in an escape has its place.
    quoted = Token("STRING", f'"{match["text"]}"', Span(token.span.source, start - 1, match.end()))
    literals.string(quoted)
    quoted.text = re.sub(r"([{}])\1", r"\1", quoted.text)
    return format, literals.string(quoted)
