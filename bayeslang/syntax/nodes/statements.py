"""The rules of statements."""

from typing import Any

from bayeslang.syntax import tree
from bayeslang.syntax.nodes.expressions import Expressions
from bayeslang.syntax.nodes.parts import (
    NodeParts,
    Phrase,
    check_distinct,
    cover,
    item_of,
    items_of,
    name_of,
    unbracketed,
    word_of,
)
from bayeslang.syntax.nodes.questions import Questions
from bayeslang.syntax.tokens import Token


class Builder(Expressions, Questions):
    """Statements are built with line 0, and numbered once the script is whole."""

    def script(self, parts: NodeParts) -> tuple[tree.Statement, ...]:
        return _without_tokens(parts)

    def let(self, parts: NodeParts) -> tree.Let:
        _, name, parameters, _, value = parts
        return tree.Let(name_of(name), parameters and parameters.items, value, cover(parts), 0)

    def sequence(self, parts: NodeParts) -> tree.Let:
        _, name, keys, _, value = parts
        return tree.Let(name_of(name), None, value, cover(parts), 0, keys.items)

    def symbol(self, parts: NodeParts) -> tree.Symbols:
        return tree.Symbols(self.targets(parts[1:]).items, cover(parts), 0)

    def declare(self, parts: NodeParts) -> tree.Declare:
        word, names, keys, _, distribution, _, where = word_of(parts), *parts[1:]
        return tree.Declare(word, names.items, items_of(keys), distribution, where, cover(parts), 0)

    def keys(self, parts: NodeParts) -> Phrase:
        axes = tuple(map(_axis, parts[1:-1:2]))
        check_distinct(axis.name for axis in axes if axis.name)
        return Phrase("", axes, cover(parts))

    def data(self, parts: NodeParts) -> tree.Data:
        return tree.Data(name_of(parts[1]), parts[3], parts[5], cover(parts), 0)

    def observe_count(self, parts: NodeParts) -> tree.ObserveCount:
        return tree.ObserveCount(parts[1], parts[3], parts[5], parts[7], cover(parts), 0)

    def observe_draws(self, parts: NodeParts) -> tree.ObserveDraws:
        return tree.ObserveDraws(parts[1], parts[3], parts[5], parts[7], cover(parts), 0)

    def observe_event(self, parts: NodeParts) -> tree.ObserveEvent:
        return tree.ObserveEvent(parts[1], parts[3], cover(parts), 0)

    def ask(self, parts: NodeParts) -> tree.Ask:
        question, file = parts[0], item_of(parts[1] if len(parts) > 1 else None)
        return tree.Ask(
            question._replace(file=file, span=cover(parts)) if file else question, cover(parts), 0
        )

    def explain(self, parts: NodeParts) -> tree.Explain:
        return tree.Explain(parts[1] and parts[1].question, cover(parts), 0)

    def loop(self, parts: NodeParts) -> tree.Loop:
        return tree.Loop(parts[1].items, parts[3], _without_tokens(parts[4:]), cover(parts), 0)

    def command(self, parts: NodeParts) -> tree.Command:
        word = word_of(parts)
        arguments = unbracketed(items_of(parts[1])) if word == "print" else tuple(parts[1:])
        return tree.Command(word, arguments, cover(parts), 0)

    def help(self, parts: NodeParts) -> tree.Command:
        span = cover(parts[1:] or parts)
        topic = span.text.strip('()" ') or span.text
        return tree.Command("help", (tree.Constant(topic, span),) if parts[1:] else (), cover(parts), 0)


def _axis(node: tree.Expression) -> tree.KeySet:
    if (
        isinstance(node, tree.Comparison)
        and node.operators == ("in",)
        and isinstance(node.operands[0], tree.Name)
    ):
        return tree.KeySet(node.operands[0], node.operands[1], node.span)
    return tree.KeySet(None, node, node.span)


def _without_tokens(parts: NodeParts) -> tuple[Any, ...]:
    return tuple(part for part in parts if type(part) is not Token)
