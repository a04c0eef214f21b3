"""Highlighting: the lexer's styles as semantic tokens."""

import re
from functools import cache

from lsprotocol import types
from pygments import token as styles
from pygments.token import _TokenType

from bayeslang.highlight import BayesLexer
from bayeslang.lsp.document import MOST_CHARACTERS, IndexedText

_KINDS = {
    styles.Keyword: "keyword",
    styles.Name.Function: "function",
    styles.Name: "variable",
    styles.Number: "number",
    styles.String: "string",
    styles.Comment: "comment",
    styles.Operator: "operator",
}
"""A style has the kind of the first that it is part of."""
LEGEND = types.SemanticTokensLegend(list(_KINDS.values()), [])
_ONE_LINE = re.compile(".+")


@cache
def _kind(style: _TokenType) -> int | None:
    return next(
        (number for number, general in enumerate(_KINDS) if styles.is_token_subtype(style, general)), None
    )


def semantic_tokens(text: IndexedText) -> types.SemanticTokens:
    """Five numbers for each: lines and columns on from the one before, length, kind and modifiers."""
    data: list[int] = []
    last, last_line = 0, 0
    for offset, style, word in BayesLexer().get_tokens_unprocessed(text.text[:MOST_CHARACTERS]):
        kind = _kind(style)
        if kind is None:
            continue
        for part in _ONE_LINE.finditer(text.text, offset, offset + len(word)):
            start, line = part.start(), text.line_of(part.start())
            column = text.units(last, start) if line == last_line else text.position(start).character
            data += [line - last_line, column, text.units(start, part.end()), kind, 0]
            last, last_line = start, line
    return types.SemanticTokens(data)
