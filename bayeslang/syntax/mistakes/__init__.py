"""Explains why a token has no place: each rule knows one kind of mistake, and the first that fits speaks."""

from itertools import takewhile

from bayeslang.errors import BayesError
from bayeslang.syntax.lexer import scan
from bayeslang.syntax.mistakes import expected, phrases, symbols, words
from bayeslang.syntax.mistakes.scene import Misplacement
from bayeslang.syntax.reader import Reader
from bayeslang.syntax.tokens import Token

_RULES = (
    symbols.open_fstring,
    symbols.foreign_symbol,
    symbols.unbalanced,
    words.bad_start,
    symbols.bad_number,
    words.misspelt_statement,
    words.missing_statement_word,
    words.statement_word_as_name,
    words.reserved_as_name,
    words.statement_word_in_expression,
    words.misspelt_word,
    phrases.foreign_phrase,
    symbols.wrong_symbol,
    words.misplaced_word,
)


def diagnose(token: Token) -> BayesError:
    # An LALR parser may reduce before it refuses a token, and forget what it expected. So read again.
    reader = Reader(token.span.source)
    reader.read(takewhile(lambda earlier: earlier.span.start < token.span.start, scan(token.span.source)))
    scene = Misplacement(token, reader.statement, reader.accepts(), reader.brackets, reader.blocks)
    return next(filter(None, (rule(scene) for rule in _RULES)), None) or expected.unexpected(scene)
