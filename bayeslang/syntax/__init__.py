"""Text to a typed syntax tree with source spans, by grammar/bayes.lark."""

from bayeslang.syntax.parser import ambiguous_word, parse

__all__ = ["ambiguous_word", "parse"]
