"""The rules of expressions."""

from typing import Any

from bayeslang.errors import BayesError
from bayeslang.syntax import fstrings, literals, tree
from bayeslang.syntax.nodes.parts import (
    NodeParts,
    Phrase,
    check_distinct,
    cover,
    item_of,
    items_of,
    name_of,
    word_of,
)
from bayeslang.syntax.tokens import Token

STATEMENT_FUNCTIONS = {
    "prob",
    "mean",
    "median",
    "mode",
    "sd",
    "variance",
    "odds",
    "bayesfactor",
    "evidence",
    "loo",
}
"""The questions that are both statements and functions."""
_OTHER_FUNCTIONS = {"P": "prob", "E": "mean"} | {
    word: word for word in ("quantile", "pdf", "cdf", "covariance", "correlation", "credible", "posterior")
}
BY_GROUP = {"count", "sum", "min", "max", "sample_mean", "sample_median", "sample_sd", "sample_variance"}
"""The functions that take `given`, though they are no questions."""
_USUAL_SPELLING = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}


def question_word(callee: str) -> str | None:
    """The question that a call of this name asks, if any."""
    return callee.lower() if callee.lower() in STATEMENT_FUNCTIONS else _OTHER_FUNCTIONS.get(callee)


class Expressions:
    def number(self, parts: NodeParts) -> tree.Constant:
        return tree.Constant(literals.number(parts[0]), parts[0].span)

    def numbers(self, parts: NodeParts) -> tree.Numbers:
        return tree.Numbers(literals.numbers(parts[0]), parts[0].span)

    def string(self, parts: NodeParts) -> tree.Constant:
        return tree.Constant(literals.string(parts[0]), parts[0].span)

    def fstring(self, parts: NodeParts) -> tree.FString:
        formats, texts = zip(*map(fstrings.read, parts[::2]), strict=True)
        return tree.FString(texts, tuple(parts[1::2]), formats[1:], cover(parts))

    def truth(self, parts: NodeParts) -> tree.Constant:
        return tree.Constant(word_of(parts) == "true", parts[0].span)

    def name(self, parts: NodeParts) -> tree.Name:
        return name_of(parts[0])

    def conditional(self, parts: NodeParts) -> tree.If:
        return tree.If(parts[1], parts[3], parts[5], cover(parts))

    def sum(self, parts: NodeParts) -> tree.Operation:
        return tree.Operation(tuple([token.text for token in parts[1::2]]), tuple(parts[::2]), cover(parts))

    product = conjunction = disjunction = sum

    def power(self, parts: NodeParts) -> tree.Operation:
        return tree.Operation(("^",), (parts[0], parts[2]), cover(parts))

    def unary(self, parts: NodeParts) -> Any:
        operator, operand = parts
        if operator.text == "+":
            return operand._replace(span=cover(parts))
        return tree.Unary(operator.text, operand, cover(parts))

    def comparison(self, parts: NodeParts) -> tree.Comparison:
        operators = tuple([_USUAL_SPELLING.get(token.text, token.text) for token in parts[1::2]])
        return tree.Comparison(operators, tuple(parts[::2]), cover(parts))

    named_conditional = comparison

    def not_in(self, parts: NodeParts) -> Token:
        return Token("NOT_IN", "not in", cover(parts))

    def interval(self, parts: NodeParts) -> tree.Range:
        return tree.Range(parts[0], parts[2], cover(parts))

    def index(self, parts: NodeParts) -> tree.Index:
        key = parts[2] if len(parts) <= 5 else self.round_brackets(parts[1:])
        return tree.Index(parts[0], key, cover(parts))

    def column(self, parts: NodeParts) -> tree.Column:
        if isinstance(parts[0], tree.Constant) and parts[0].span.text[-1].isdigit():
            raise BayesError("a point needs a digit after it", "write as in `1.0` or `1.0e5`", parts[1].span)
        read = literals.name if parts[2].type == "NAME" else literals.string
        return tree.Column(parts[0], read(parts[2]), cover(parts))

    def round_brackets(self, parts: NodeParts) -> Any:
        if len(parts) == 3:
            return parts[1]._replace(span=cover(parts))
        return tree.Collection("tuple", tuple(parts[1:-1:2]), cover(parts))

    def collection(self, parts: NodeParts) -> tree.Collection | tree.Numbers:
        if type(parts[1]) is tree.Numbers and parts[1].span.source.text[parts[1].span.start] not in "[(+":
            return parts[1]._replace(span=cover(parts))
        return tree.Collection("list" if parts[0].text == "[" else "set", tuple(parts[1:-1:2]), cover(parts))

    def table(self, parts: NodeParts) -> tree.TableLiteral:
        return tree.TableLiteral(tuple(parts[1:-1:4]), tuple(parts[3:-1:4]), cover(parts))

    def match(self, parts: NodeParts) -> tree.Match:
        return tree.Match(parts[1], tuple(parts[3:-1:4]), tuple(parts[5:-1:4]), cover(parts))

    def comprehension(self, parts: NodeParts) -> tree.Comprehension:
        kind = "list" if parts[0].text == "[" else "set"
        return tree.Comprehension(kind, None, parts[1], tuple(parts[2:-1]), cover(parts))

    def table_comprehension(self, parts: NodeParts) -> tree.Comprehension:
        return tree.Comprehension("table", parts[1], parts[3], tuple(parts[4:-1]), cover(parts))

    def generator(self, parts: NodeParts) -> Phrase:
        span = cover(parts)
        return Phrase("", (tree.Comprehension("list", None, parts[0], tuple(parts[1:]), span),), span)

    def clause(self, parts: NodeParts) -> tree.Clause:
        return tree.Clause(parts[1].items, parts[3], tuple(parts[5::2]), cover(parts))

    def targets(self, parts: NodeParts) -> Phrase:
        names = tuple(name_of(part) for part in parts if part and part.type == "NAME")
        check_distinct(name for name in names if name.name != "_")
        return Phrase("", names, cover(parts))

    parameters = targets

    def expressions(self, parts: NodeParts) -> Phrase:
        return Phrase("", tuple(parts[::2]), cover(parts))

    arguments = layers = expressions

    def given(self, parts: NodeParts) -> Phrase:
        return Phrase("given" if parts[0].text == "|" else word_of(parts), tuple(parts[1::2]), cover(parts))

    against = file = title = changes = given

    def change(self, parts: NodeParts) -> tree.Change:
        return tree.Change(parts[0], parts[1].text, parts[2], cover(parts))

    drawn = change

    def call(self, parts: NodeParts) -> tree.Call | tree.Question:
        token, bracket, arguments, against, given, changes, _ = parts
        callee, span = name_of(token), cover(parts)
        word = question_word(callee.name)
        if token.span.end != bracket.span.start and callee.name.lower() in STATEMENT_FUNCTIONS:
            message = f"inside an expression, no space comes between `{token.text}` and its bracket"
            raise BayesError(message, f"write `{token.text}(…)`", cover(parts[:2]))
        if against and word not in ("odds", "bayesfactor"):
            message = f"`{callee.name}` takes no `against`"
            raise BayesError(message, "`against` goes with `odds` and `bayesfactor`", against.span)
        if word:
            items, level = items_of(arguments), None
            if word == "credible" and len(items) == 2:
                level, items = items[1], items[:1]
            asked = tree.Question(word, items, items_of(given), span, item_of(against), level, callee=callee)
            return asked._replace(changes=items_of(changes))
        if changes:
            hint = "`with` ends a question, as in `mean(p with n = 40)`"
            raise BayesError(f"`{callee.name}` takes no `with`", hint, changes.span)
        if given and callee.name not in BY_GROUP:
            hint = "`given` and `|` go in a question, as in `prob(a given b)`; for either event, write `or`"
            raise BayesError(f"`{callee.name}` takes no `given`", hint, given.span)
        return tree.Call(callee, items_of(arguments), span, items_of(given))
