"""Text to tokens, by the grammar's terminals. It never fails, so it also serves half-typed text.

Lark's contextual lexer compiles a regular expression for each state that it meets, which start-up cannot
afford. Here one expression finds the words, and the parser says what a word is in its place.
"""

import re
from collections.abc import Generator, Iterator
from functools import cache
from typing import NamedTuple

from bayeslang.errors import Source, Span
from bayeslang.syntax import fstrings
from bayeslang.syntax.grammar import tables
from bayeslang.syntax.tokens import Token, nesting

_PLAIN = r"\s*+-?(?:0|[1-9][0-9]{0,29}+)(?:\.[0-9]{1,30}+)?(?:[eE][+-]?[0-9]{1,3}+)?\s*+"
_LONG_LIST = rf"(?<=\[)(?:{_PLAIN}(?:,|(?=\]))){{100,}}+\s*+(?=\])"
_ESCAPED_STRING = re.compile(r'\\"[^"\\\n]*+\\"')
"""In an f-string's braces, a string's quotes may be escaped."""


class Vocabulary(NamedTuple):
    pattern: re.Pattern[str]
    fixed: dict[str, str]
    """The terminal of each symbol and reserved word."""
    contextual: dict[str, str]
    """The terminal of each word that is also free as a name, in lower case."""
    spelling: dict[str, str]
    """The text of each of those terminals."""


@cache
def vocabulary() -> Vocabulary:
    words = tables().words
    spelling = {name: text for name, (text, _) in words.items()}
    contextual = {text: name for name, (text, ignores_case) in words.items() if ignores_case}
    fixed = {text: name for name, text in spelling.items() if text not in contextual}
    symbols = sorted((text for text in fixed if not text.isalpha()), key=len, reverse=True)
    groups = {"NUMBERS": _LONG_LIST, "FSTRING": fstrings.OPENER}
    groups |= tables().patterns
    groups["UNCLOSED"] = '".*'
    groups["STRAY"] = "|".join([*map(re.escape, symbols), r"\S"])
    numbers, *others = (f"(?P<{name}>{text})" for name, text in groups.items())
    pattern = re.compile(f"{numbers}|(?! )(?:{'|'.join(others)})")  # A space need not try each in turn.
    return Vocabulary(pattern, fixed, contextual, spelling)


def scan(source: Source, start: int = 0) -> Iterator[Token]:
    """Every token from `start` on, comments included. A word that is not reserved comes as a NAME."""
    pattern, fixed, _, _ = vocabulary()
    resume: int | None = start
    while resume is not None:
        matches, resume = pattern.finditer(source.text, resume), None
        for match in matches:
            text, kind = match[0], match.lastgroup or ""
            if kind == "FSTRING":
                resume = yield from _fstring(source, match.start())
                break
            yield Token(fixed.get(text) or kind, text, tuple.__new__(Span, (source, *match.span())))


def _fstring(source: Source, position: int) -> Generator[Token, None, int]:
    """The tokens of an f-string, up to its end or that of the line. Returns where they stop."""
    pattern, fixed, _, _ = vocabulary()
    depths: list[int] = []  # For each pair of its braces that is open, the brackets that are open inside.
    while (match := pattern.search(source.text, position)) and match[0] != "\n":
        text, start = match[0], match.start()
        if match.lastgroup == "FSTRING" or (text in ("}", ":") and not depths[-1]):
            token = fstrings.piece(source, start)
            if token.type == fstrings.HEAD:
                depths.append(0)
            elif token.type == fstrings.TAIL:
                depths.pop()
        elif escaped := _ESCAPED_STRING.match(source.text, start):
            token = Token("STRING", escaped[0], Span(source, *escaped.span()))
        else:
            token = Token(fixed.get(text) or match.lastgroup or "", text, Span(source, *match.span()))
            depths[-1] = max(depths[-1] + nesting(text), 0)
        yield token
        position = token.span.end
        if not depths:
            break
    return position
