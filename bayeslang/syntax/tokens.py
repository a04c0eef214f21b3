"""A piece of text on its way from the lexer to the tree."""

from bayeslang.errors import Span

CLOSERS = {"(": ")", "[": "]", "{": "}"}


def nesting(text: str) -> int:
    """1 for a bracket that opens, -1 for one that closes, and otherwise 0."""
    return (text in CLOSERS) - (text in CLOSERS.values())


class Token:
    """`type` is a terminal of the grammar, UNCLOSED for half a string, or STRAY for an unknown character."""

    __slots__ = ("span", "text", "type")

    def __init__(self, type: str, text: str, span: Span) -> None:
        self.type, self.text, self.span = type, text, span
