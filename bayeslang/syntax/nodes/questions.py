"""The rules of questions that are written as statements."""

from bayeslang.errors import BayesError, Span
from bayeslang.syntax import tree
from bayeslang.syntax.nodes.parts import Parts, Phrase, cover, item_of, items_of, unbracketed, word_of


class Questions:
    def question(self, parts: Parts) -> tree.Question:
        return tree.Question(word_of(parts), items_of(parts[1]), items_of(parts[2]), cover(parts))

    def event_question(self, parts: Parts) -> tree.Question:
        return tree.Question(word_of(parts), (parts[1],), items_of(parts[2]), cover(parts))

    def bracketed_question(self, parts: Parts) -> tree.Question:
        phrases = {phrase.word: phrase for phrase in parts[3:-1]}
        given, against = items_of(phrases.get("given")), item_of(phrases.get("against"))
        return tree.Question(word_of(parts), (parts[2],), given, cover(parts), against)

    def joint_question(self, parts: Parts) -> tree.Question:
        return tree.Question(
            word_of(parts), unbracketed(items_of(parts[1])), items_of(parts[2]), cover(parts)
        )

    def odds(self, parts: Parts) -> tree.Question:
        return tree.Question(word_of(parts), (parts[1],), items_of(parts[3]), cover(parts), item_of(parts[2]))

    def evidence(self, parts: Parts) -> tree.Question:
        return tree.Question("evidence", (), items_of(parts[1]), cover(parts))

    def credible(self, parts: Parts) -> tree.Question:
        _, level, shape, _, subject, given = parts
        shape = shape and shape.text.lower()
        return tree.Question("credible", items_of(subject), items_of(given), cover(parts), None, level, shape)

    def sample(self, parts: Parts) -> tree.Question:
        return tree.Question("sample", _optional(parts[3]), items_of(parts[4]), cover(parts), amount=parts[1])

    def plot(self, parts: Parts) -> tree.Question:
        phrases: dict[str, Phrase] = {}
        for phrase in parts[2:]:
            if phrases.setdefault(phrase.word, phrase) is not phrase:
                raise BayesError(f"a plot has one `{phrase.word}`", "leave one of them out", phrase.span)
        given, file, title = items_of(phrases.get("given")), *map(item_of, map(phrases.get, ("to", "title")))
        return tree.Question(
            "plot", tuple(map(_layer, items_of(parts[1]))), given, cover(parts), file=file, title=title
        )

    def pair(self, parts: Parts) -> tree.Against:
        return tree.Against(parts[0], item_of(parts[1]), cover(parts))

    def curve(self, parts: Parts) -> tree.Comprehension:
        return tree.Comprehension("curve", None, parts[0], (parts[1],), cover(parts))

    def value(self, parts: Parts) -> tree.Question:
        expression, given = parts
        if not isinstance(expression, tree.Question):
            _refuse_lookalike(expression)
            return tree.Question("value", (expression,), items_of(given), cover(parts))
        if given:
            inside = f"{expression.span.text[:-1]} {given.span.text})"
            raise BayesError(
                "`given` belongs inside the question's brackets", f"write `{inside}`", given.span
            )
        return expression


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
