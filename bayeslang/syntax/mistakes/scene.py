"""A misplaced token, and what led up to it."""

import re
from typing import NamedTuple

from bayeslang import catalogue
from bayeslang.errors import BayesError, Span, abridged
from bayeslang.syntax.tokens import Token

_MOST_FORMS = 4


class Misplacement(NamedTuple):
    token: Token
    before: list[Token]
    """The statement so far."""
    expected: set[str]
    brackets: list[Token]
    """Those still open, outermost first."""
    blocks: int
    """How many of those open a loop's block."""

    @property
    def previous(self) -> Token:
        return self.before[-1] if self.before else Token("", "", self.token.span)

    @property
    def word(self) -> str:
        """The statement's word, if it has one."""
        first = self.before[0] if self.before else None
        return first.text.lower() if first and first.type != "NAME" and first.text.isalpha() else ""

    @property
    def form(self) -> str:
        entry = next((each for each in catalogue.statements() if each.name == self.word), None)
        if entry is None:
            return "`help` shows the forms"
        if entry in catalogue.COMMANDS and entry.form == entry.name:
            return f"the form is `{entry.name}`, alone"
        forms = entry.form.splitlines()[:_MOST_FORMS]
        given = " [given EVENT]" * (entry in catalogue.ASKING and entry.name not in ("plot", "explain"))
        return "the form is " + " or ".join(f"`{form}{given}`" for form in forms)

    @property
    def in_brackets(self) -> bool:
        return len(self.brackets) > self.blocks

    @property
    def starts_value(self) -> bool:
        return self.token.type in ("NAME", "NUMBER", "STRING", "F_WHOLE", "F_HEAD")

    def error(self, message: str, hint: str | None, span: Span | None = None) -> BayesError:
        """An error at `span`, or else at the token, or where the statement ended too soon."""
        ended = self.token.text in ("", "\n", ";")
        return BayesError(message, hint, span or (after(self.previous) if ended else self.token.span))


def after(token: Token) -> Span:
    return token.span._replace(start=token.span.end)


def followed_by(token: Token, pattern: str) -> bool:
    return bool(re.compile(f" *(?:{pattern})").match(token.span.source.text, token.span.end))


def quote(text: str) -> str:
    return f"`{abridged(text, 40)}`"
