"""Where the cursor stands in the grammar."""

from typing import NamedTuple

from bayeslang.errors import Source
from bayeslang.syntax import fstrings, literals
from bayeslang.syntax.lexer import scan
from bayeslang.syntax.partial import read_draft
from bayeslang.syntax.tokens import Token

_DECLARING = {"PRIOR", "LIKELIHOOD", "LET", "DATA", "FOR"}


class Place(NamedTuple):
    typed: str
    """The word or the string that is half typed, with its opening quote."""
    before: list[Token]
    """The statement up to that."""
    accepts: set[str]
    inside: int | None
    """The position in `before` of the innermost open bracket."""
    declared: list[str]
    """The names that the text itself brings in, which the session has not seen yet."""

    def text(self, position: int) -> str:
        """A token of the statement as the tree would spell it, counting from either end; "" past them."""
        return (
            literals.name(self.before[position]) if -len(self.before) <= position < len(self.before) else ""
        )

    @property
    def item_start(self) -> int | None:
        """The same as `inside`, if a new item of those brackets starts here."""
        return self.inside if self.text(-1) in ("(", "[", "{", ",") else None


def locate(text: str) -> Place | None:
    """The place at the end of `text`; None in a comment, a number or a statement that is already wrong."""
    start, typed = text.rfind("\n") + 1, ""
    for token in scan(Source(text), start):
        if token.span.end == len(text):
            if token.type in ("COMMENT", "NUMBER", "STRING", fstrings.WHOLE, fstrings.TAIL):
                return None
            if token.type == "UNCLOSED" or token.text.isidentifier():
                typed = token.text
    tokens, reader, _ = read_draft(text.removesuffix(typed))
    if reader is None:
        return None
    before = reader.statement
    inside = before.index(reader.brackets[-1]) if len(reader.brackets) > reader.blocks else None
    return Place(typed, before, reader.accepts(), inside, _declared(tokens))


def _declared(tokens: list[Token]) -> list[str]:
    names, declaring = [], False
    for token in tokens:
        if declaring and token.type == "NAME":
            names.append(token.text)
        elif token.text not in ("(", ",", "["):
            declaring = token.type in _DECLARING
    return names
