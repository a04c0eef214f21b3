"""Text to tokens, by the grammar's terminals. It never fails, so it also serves half-typed text.

Lark's contextual lexer compiles a regular expression for each state that it meets, which start-up cannot
afford. Here one expression finds the words, and the parser says what a word is in its place.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bayeslang.errors import Source, Span
from bayeslang.syntax.grammar import tables
from bayeslang.syntax.tokens import Token

_PLAIN = r"\s*+-?(?:0|[1-9][0-9]{0,29}+)(?:\.[0-9]{1,30}+)?(?:[eE][+-]?[0-9]{1,3}+)?\s*+"
_LONG_LIST = rf"(?<=\[)(?:{_PLAIN}(?:,|(?=\]))){{100,}}+\s*+(?=\])"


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
    patterns = {terminal.name: terminal.pattern for terminal in tables().terminals}
    spelling = {name: pattern.value for name, pattern in patterns.items() if pattern.type == "str"}
    contextual = {text: name for name, text in spelling.items() if patterns[name].flags}
    fixed = {text: name for name, text in spelling.items() if text not in contextual}
    symbols = sorted((text for text in fixed if not text.isalpha()), key=len, reverse=True)
    groups = {"NUMBERS": _LONG_LIST}
    groups |= {name: pattern.value for name, pattern in patterns.items() if name not in spelling}
    groups["UNCLOSED"] = '".*'
    groups["STRAY"] = "|".join([*map(re.escape, symbols), r"\S"])
    pattern = re.compile("|".join(f"(?P<{name}>{text})" for name, text in groups.items()))
    return Vocabulary(pattern, fixed, contextual, spelling)


def scan(source: Source, start: int = 0) -> Iterator[Token]:
    """Every token from `start` on, comments included. A word that is not reserved comes as a NAME."""
    pattern, fixed, _, _ = vocabulary()
    for match in pattern.finditer(source.text, start):
        text = match[0]
        yield Token(fixed.get(text) or match.lastgroup or "", text, Span(source, match.start(), match.end()))
