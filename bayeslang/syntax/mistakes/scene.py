"""A misplaced token, and what led up to it."""

import re
from typing import NamedTuple

from bayeslang.errors import BayesError, Span, abridged
from bayeslang.syntax.tokens import Token

_FORMS = {
    "let": "`let NAME = VALUE` or `let f(x) = VALUE`",
    "prior": "`prior NAME ~ DISTRIBUTION`",
    "likelihood": "`likelihood NAME ~ DISTRIBUTION`",
    "data": '`data NAME = "file.csv"`',
    "observe": "`observe SUCCESSES of TRIALS`, `observe DATA ~ DISTRIBUTION` or `observe EVENT`",
    "credible": "`credible [LEVEL] [equal|shortest|lower|upper] [for X]`",
    "sample": "`sample N of X`",
    "plot": '`plot X, Y against X, EXPR for x in A..B [title "…"] [to "file.png"]`',
    "odds": "`odds A [against B]`",
    "bayesfactor": "`bayesfactor A [against B]`",
    "prob": "`prob EVENT [given EVENT]`",
    **{
        word: f"`{word} X [given EVENT]`"
        for word in ("posterior", "mean", "median", "mode", "sd", "variance")
    },
    "predict": "`predict OUTCOME` or `predict binomial(10, p)`",
    "test": "`test EVENT`",
    "evidence": "`evidence [given EVENT]`",
    "loo": "`loo [given EVENT]`",
    "symbol": "`symbol NAME, …`",
    "independent": "`independent X, Y`",
    "print": "`print A, B, …`",
    "assert": "`assert CONDITION`",
    "include": '`include "model.bayes"`',
    "save": '`save "work.bayes"`',
    "for": "`for NAME in LIST { … }`",
    "show": "`show`, alone",
    "undo": "`undo`, alone",
    "reset": "`reset`, alone",
}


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
        return f"the form is {_FORMS[self.word]}" if self.word in _FORMS else "`help` shows the forms"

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
