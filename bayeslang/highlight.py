"""A Pygments lexer for editors, notebooks and the REPL. It reads the text as the parser does."""

from collections.abc import Iterator
from typing import ClassVar

from pygments import token as styles
from pygments.lexer import Lexer
from pygments.token import _TokenType

from bayeslang.syntax import fstrings
from bayeslang.syntax.nodes.expressions import question_word
from bayeslang.syntax.partial import read_draft
from bayeslang.syntax.tokens import Token

_BY_TERMINAL = {
    "NUMBER": styles.Number,
    "NUMBERS": styles.Number,
    "STRING": styles.String,
    **dict.fromkeys(fstrings.TERMINALS, styles.String),
    "UNCLOSED": styles.String,
    "COMMENT": styles.Comment.Single,
    "NEWLINE": styles.Whitespace,
    "TOPIC": styles.Name,
    "STRAY": styles.Error,
}


class BayesLexer(Lexer):
    name = "bayeslang"
    aliases: ClassVar = ["bayeslang", "bayes"]
    filenames: ClassVar = ["*.bayes"]
    mimetypes: ClassVar = ["text/x-bayeslang"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _TokenType, str]]:
        position = 0
        for token in read_draft(text).tokens:
            if position < token.span.start:
                yield position, styles.Whitespace, text[position : token.span.start]
            yield token.span.start, _style(token), token.text
            position = token.span.end
        if position < len(text):
            yield position, styles.Whitespace, text[position:]


def _style(token: Token) -> _TokenType:
    if token.type in _BY_TERMINAL:
        return _BY_TERMINAL[token.type]
    if token.type == "NAME":
        if not token.span.source.text.startswith("(", token.span.end):
            return styles.Name
        return styles.Keyword if question_word(token.text) else styles.Name.Function
    if token.text.lower() in ("true", "false"):
        return styles.Keyword.Constant
    if token.text.isalpha():
        return styles.Keyword
    return styles.Punctuation if token.text in "()[]{},:;" else styles.Operator
