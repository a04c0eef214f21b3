"""The rules of questions that are written as statements."""

from bayeslang.errors import BayesError, Span
from bayeslang.syntax import tree
from bayeslang.syntax.nodes.parts import NodeParts, Phrase, cover, item_of, items_of, unbracketed, word_of


class Questions:
    def question(self, parts: NodeParts) -> tree.Question:
        return _question(word_of(parts), items_of(parts[1]), parts)

    def event_question(self, parts: NodeParts) -> tree.Question:
        return _question(word_of(parts), (parts[1],), parts)

    def bracketed_question(self, parts: NodeParts) -> tree.Question:
        return _question(word_of(parts), (parts[2],), parts)

    def joint_question(self, parts: NodeParts) -> tree.Question:
        return _question(word_of(parts), unbracketed(items_of(parts[1])), parts)

    odds = event_question

    def evidence(self, parts: NodeParts) -> tree.Question:
        return _question(word_of(parts), (), parts)

    def credible(self, parts: NodeParts) -> tree.Question:
        _, level, shape, _, subject = parts[:5]
        asked = _question("credible", items_of(subject), parts)
        return asked._replace(amount=level, shape=shape and shape.text.lower())

    def sample(self, parts: NodeParts) -> tree.Question:
        return _question("sample", _optional(parts[3]), parts)._replace(amount=parts[1])

    def plot(self, parts: NodeParts) -> tree.Question:
        return _question("plot", tuple(map(_layer, items_of(parts[1]))), parts)

    def pair(self, parts: NodeParts) -> tree.Against:
        return tree.Against(parts[0], item_of(parts[1]), cover(parts))

    def curve(self, parts: NodeParts) -> tree.Comprehension:
        return tree.Comprehension("curve", None, parts[0], (parts[1],), cover(parts))

    def value(self, parts: NodeParts) -> tree.Question:
        expression, given, changes = parts
        if not isinstance(expression, tree.Question):
            _refuse_lookalike(expression)
            return _question("value", (expression,), parts)
        if given:
            inside = f"{expression.span.text[:-1]} {given.span.text})"
            raise BayesError(
                "`given` belongs inside the question's brackets", f"write `{inside}`", given.span
            )
        if changes:
            return expression._replace(changes=(*changes.items, *expression.changes), span=cover(parts))
        return expression


def _question(word: str, arguments: tuple[tree.Expression, ...], parts: NodeParts) -> tree.Question:
    """With each phrase among the parts that a word leads."""
    phrases: dict[str, Phrase] = {}
    for phrase in (part for part in parts if isinstance(part, Phrase) and part.word):
        if phrases.setdefault(phrase.word, phrase) is not phrase:
            raise BayesError(f"a {word} has one `{phrase.word}`", "leave one of them out", phrase.span)
    given, changes = map(items_of, map(phrases.get, ("given", "with")))
    against, file, title = map(item_of, map(phrases.get, ("against", "to", "title")))
    return tree.Question(
        word, arguments, given, cover(parts), against, file=file, title=title, changes=changes
    )


def _layer(node: tree.Expression) -> tree.Expression:
    """`likelihood(p)` is a question that only a plot can ask."""
    if isinstance(node, tree.Call) and node.callee.name == "likelihood":
        return tree.Question("likelihood", node.arguments, (), node.span, callee=node.callee)
    return node


def _refuse_lookalike(expression: tree.Expression) -> None:
    """A bare expression that was almost surely meant as something else must not quietly be answered."""
    source, start, end = expression.span
    if source.text[start] == "+":
        hint = "to continue a line, end the line before with the `+`"
        raise BayesError("a statement cannot start with `+`", hint, Span(source, start, start + 1))
    first = expression
    while isinstance(first, tree.Operation | tree.Comparison):
        comparison, first = first, first.operands[0]
    if first is expression or not isinstance(first, tree.Name) or first.span.start != start:
        return
    rest = source.text[first.span.end : end].lstrip()
    if rest.startswith("<-"):
        hint = f"write `let {first.name} = …`; to compare with a negative number, `{first.name} < -…`"
        raise BayesError("`<-` does not assign", hint, expression.span)
    if rest.startswith("=") and not rest.startswith("==") and comparison is expression:
        text = expression.span.text if end - start <= 40 else f"{first.name} = …"
        hint = f"`let {text}` defines it, `observe {text}` states it, and `prob {text}` asks about it"
        raise BayesError(f"`{text}` alone does not say what to do", hint, expression.span)


def _optional(expression: tree.Expression | None) -> tuple[tree.Expression, ...]:
    return (expression,) if expression else ()
