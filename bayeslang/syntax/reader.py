"""Feeds tokens to Lark's LALR parser, deciding which newlines count and what each word is in its place."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from bayeslang.errors import LimitError, Source, Span
from bayeslang.syntax.lexer import vocabulary
from bayeslang.syntax.machine import Machine
from bayeslang.syntax.nodes.expressions import STATEMENT_FUNCTIONS
from bayeslang.syntax.tokens import CLOSERS, Token

MAX_DEPTH = 100
_STRING, _CHANGE = r' *f?"', r" +\w+(\[[^]\n]*\])? *(~|=(?!=))"
_CLAUSE = rf"given\b|\||(?i:to){_STRING}|(?i:with){_CHANGE}"
_FOLLOWERS = {
    "to": re.compile(_STRING),
    "title": re.compile(_STRING),
    "with": re.compile(_CHANGE),
    "symbol": re.compile(rf"[ \t]+(?!(in|not|and|or|against)\b|{_CLAUSE})[^\W\d]"),
    "loo": re.compile(rf"[ \t]*($|[\n;#}}]|{_CLAUSE})"),
}
"""What must follow each of these for it to be a word, where a name could stand too."""


def too_deep(span: Span) -> LimitError:
    hint = "name the inner parts with `let`, or use `match` for a long chain of `else if`"
    return LimitError(f"this is nested more than {MAX_DEPTH} deep", hint, span)


@cache
def _continuing() -> frozenset[str]:
    """The terminals after which a line continues."""
    ending = {")", "]", "}", "{", ";", ".", ":", "true", "false", "True", "False"}
    return frozenset(name for text, name in vocabulary().fixed.items() if text not in ending)


@cache
def statement_words() -> frozenset[str]:
    contextual = vocabulary().contextual
    return frozenset(word for word in Reader(Source("")).accepts() if word in contextual or word == "for")


class Reader:
    """A parse in progress."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.statement: list[Token] = []
        """The tokens of the present statement."""
        self.brackets: list[Token] = []
        """Those still open, outermost first."""
        self.blocks = 0
        """How many of those open a loop's block. They are the outermost."""
        self._parser = Machine()

    def read(self, tokens: Iterable[Token]) -> None:
        """Advance over `tokens`, giving each word its terminal. Raises Misplaced or a BayesError."""
        feed = self._parser.feed
        contextual, statement = vocabulary().contextual, self.statement
        for token in tokens:
            kind, text = token.type, token.text
            if kind == "COMMENT" or (kind == "NEWLINE" and self.continues()):
                continue
            if statement and statement[0].type == "HELP" and text not in "\n;}":
                token.type = "TOPIC"
            elif kind == "NAME" and (text.lower() in contextual or not (statement and text.isascii())):
                token.type = self._terminal(token)
            feed(token)
            statement.append(token)
            if text in "\n;()[]{}" and token.type != "TOPIC":
                self._punctuate(token)

    def finish(self) -> Any:
        """The statements read."""
        end = self.statement[-1].span.end if self.statement else len(self.source.text.rstrip())
        return self._parser.feed(Token("$END", "", Span(self.source, end, end)))

    def continues(self) -> bool:
        """Whether the statement goes on past a newline here."""
        if len(self.brackets) > self.blocks:
            return True
        return bool(self.statement) and self.statement[-1].type in _continuing()

    def accepts(self) -> set[str]:
        """What may come next: words and symbols as they are written, and NAME, NUMBER, NEWLINE and so on."""
        spelling = vocabulary().spelling
        return {spelling.get(terminal, terminal) for terminal in self._parser.accepts() - {"NUMBERS"}}

    def _terminal(self, token: Token) -> str:
        text, end = self.source.text, token.span.end
        if not token.text.isidentifier():
            return "STRAY"
        word = token.text.lower()
        if word == "for" and not self.statement:
            return "FOR"
        terminal, choices = vocabulary().contextual.get(word, "NAME"), self._parser.choices()
        if terminal not in choices or (word in STATEMENT_FUNCTIONS and text.startswith("(", end)):
            return "NAME"
        if word in _FOLLOWERS and "NAME" in choices and not _FOLLOWERS[word].match(text, end):
            return "NAME"
        return terminal

    def _punctuate(self, token: Token) -> None:
        if token.text in CLOSERS:
            self.brackets.append(token)
            if len(self.brackets) > MAX_DEPTH:
                raise too_deep(token.span)
            if token.text == "{" and "LET" in self._parser.choices():
                self.blocks += 1
                self.statement.clear()
        elif token.text in "\n;":
            self.statement.clear()
        else:
            self.brackets.pop()
            self.blocks = min(self.blocks, len(self.brackets))
