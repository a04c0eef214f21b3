"""The parts of a rule, as the parser hands them over: tokens too, and None for each one that is left out."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from bayeslang.errors import BayesError, Span
from bayeslang.syntax import literals, tree
from bayeslang.syntax.tokens import Token

NodeParts = list[Any]


class Phrase(NamedTuple):
    """Part of a node, such as `given a, b`: its items, and the word that leads them."""

    word: str
    items: tuple[Any, ...]
    span: Span


def cover(parts: NodeParts) -> Span:
    source, start, _ = parts[0].span
    last = parts[-1] or next(filter(None, reversed(parts)))
    return tuple.__new__(Span, (source, start, last.span.end))  # Half the time of `Span(…)`.


def name_of(token: Token) -> tree.Name:
    return tree.Name(literals.name(token), token.span)


def check_distinct(names: Iterable[tree.Name]) -> None:
    seen = set()
    for word, span in names:
        if word in seen:
            raise BayesError(f"`{word}` is named twice", "give each its own name", span)
        seen.add(word)


def word_of(parts: NodeParts) -> str:
    return str(parts[0].text.lower())


def items_of(phrase: Phrase | None) -> tuple[Any, ...]:
    return phrase.items if phrase else ()


def item_of(phrase: Phrase | None) -> Any:
    return phrase.items[0] if phrase else None


def unbracketed(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """`print(a, b)` is `print a, b`."""
    if len(items) == 1 and isinstance(items[0], tree.Collection) and items[0].kind == "tuple":
        return items[0].items
    return items
