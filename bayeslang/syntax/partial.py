"""Reading text that is half typed or wrong, for highlighting, completion and continuation lines."""

from contextlib import suppress
from typing import NamedTuple

from bayeslang.errors import BayesError, Source
from bayeslang.syntax.lexer import scan
from bayeslang.syntax.machine import Misplaced
from bayeslang.syntax.reader import Reader
from bayeslang.syntax.tokens import Token


class Draft(NamedTuple):
    tokens: list[Token]
    """All of them, comments included, each word with the terminal that it has in its place."""
    reader: Reader | None
    """The parse at the end of the text, or None if the last statement is wrong."""
    faultless: bool

    @property
    def unfinished(self) -> bool:
        """Whether the text is right so far, and goes on past a newline."""
        return (
            self.faultless
            and self.reader is not None
            and bool(self.reader.brackets or self.reader.continues())
        )


def read_draft(text: str) -> Draft:
    """Never fails: after a mistake, reading starts afresh at the next statement."""
    source = Source(text)
    tokens = list(scan(source))
    reader: Reader | None = Reader(source)
    faultless = True
    for token in tokens:
        try:
            if reader:
                reader.read([token])
        except (Misplaced, BayesError):
            reader, faultless = None, False
        if reader is None and token.text in ("\n", ";"):
            reader = Reader(source)
    return Draft(tokens, reader, faultless)


def whole_statements(text: str) -> str:
    """The text up to its last line end or `;` that closes an outermost statement, before any mistake."""
    source = Source(text)
    reader, end = Reader(source), 0
    with suppress(Misplaced, BayesError):
        for token in scan(source):
            reader.read([token])
            if token.text in ("\n", ";") and not (reader.statement or reader.brackets):
                end = token.span.end
    return text[:end]
