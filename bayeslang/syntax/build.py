"""Builds the tree during the parse, so nothing recurses. Lark calls the method named as each rule.

A method is given all of its rule's parts, tokens too, with None for each optional part that is left out.
"""

from typing import Any, NamedTuple

from bayeslang.errors import BayesError, Span
from bayeslang.syntax import literals, tree
from bayeslang.syntax.tokens import Token

Parts = list[Any]

STATEMENT_FUNCTIONS = {"prob", "mean", "median", "mode", "sd", "variance", "odds", "bayesfactor", "evidence"}
"""The questions that are both statements and functions."""
OTHER_FUNCTIONS = {"P": "prob", "E": "mean"} | {
    word: word for word in ("quantile", "pdf", "cdf", "covariance", "correlation")
}
_USUAL_SPELLING = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}


class Phrase(NamedTuple):
    """Part of a node, such as `given a, b`: its items, and the word that leads them."""

    word: str
    items: tuple[Any, ...]
    span: Span


def _cover(parts: Parts) -> Span:
    source, start, _ = parts[0].span
    last = parts[-1] or next(filter(None, reversed(parts)))
    return Span(source, start, last.span.end)


def _name(token: Token) -> tree.Name:
    return tree.Name(literals.name(token), token.span)


def _word(parts: Parts) -> str:
    return str(parts[0].text.lower())


def _items(phrase: Phrase | None) -> tuple[Any, ...]:
    return phrase.items if phrase else ()


def _item(phrase: Phrase | None) -> Any:
    return phrase.items[0] if phrase else None


def _optional(expression: tree.Expression | None) -> tuple[tree.Expression, ...]:
    return (expression,) if expression else ()


def _without_tokens(parts: Parts) -> tuple[Any, ...]:
    return tuple(part for part in parts if type(part) is not Token)


def _unbracketed(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """`print(a, b)` is `print a, b`."""
    if len(items) == 1 and isinstance(items[0], tree.Collection) and items[0].kind == "tuple":
        return items[0].items
    return items


class Expressions:
    def number(self, parts: Parts) -> tree.Constant:
        return tree.Constant(literals.number(parts[0]), parts[0].span)

    def string(self, parts: Parts) -> tree.Constant:
        return tree.Constant(literals.string(parts[0]), parts[0].span)

    def truth(self, parts: Parts) -> tree.Constant:
        return tree.Constant(_word(parts) == "true", parts[0].span)

    def name(self, parts: Parts) -> tree.Name:
        return _name(parts[0])

    def conditional(self, parts: Parts) -> tree.If:
        return tree.If(parts[1], parts[3], parts[5], _cover(parts))

    def sum(self, parts: Parts) -> tree.Operation:
        return tree.Operation(tuple([token.text for token in parts[1::2]]), tuple(parts[::2]), _cover(parts))

    product = conjunction = disjunction = sum

    def power(self, parts: Parts) -> tree.Operation:
        return tree.Operation(("^",), (parts[0], parts[2]), _cover(parts))

    def unary(self, parts: Parts) -> Any:
        operator, operand = parts
        if operator.text == "+":
            return operand._replace(span=_cover(parts))
        return tree.Unary(operator.text, operand, _cover(parts))

    def comparison(self, parts: Parts) -> tree.Comparison:
        operators = tuple([_USUAL_SPELLING.get(token.text, token.text) for token in parts[1::2]])
        return tree.Comparison(operators, tuple(parts[::2]), _cover(parts))

    named_conditional = comparison

    def not_in(self, parts: Parts) -> Token:
        return Token("NOT_IN", "not in", _cover(parts))

    def interval(self, parts: Parts) -> tree.Range:
        return tree.Range(parts[0], parts[2], _cover(parts))

    def index(self, parts: Parts) -> tree.Index:
        key = parts[2] if len(parts) <= 5 else self.round_brackets(parts[1:])
        return tree.Index(parts[0], key, _cover(parts))

    def column(self, parts: Parts) -> tree.Column:
        read = literals.name if parts[2].type == "NAME" else literals.string
        return tree.Column(parts[0], read(parts[2]), _cover(parts))

    def round_brackets(self, parts: Parts) -> Any:
        if len(parts) == 3:
            return parts[1]._replace(span=_cover(parts))
        return tree.Collection("tuple", tuple(parts[1:-1:2]), _cover(parts))

    def collection(self, parts: Parts) -> tree.Collection:
        return tree.Collection("list" if parts[0].text == "[" else "set", tuple(parts[1:-1:2]), _cover(parts))

    def table(self, parts: Parts) -> tree.Table:
        return tree.Table(tuple(parts[1:-1:4]), tuple(parts[3:-1:4]), _cover(parts))

    def match(self, parts: Parts) -> tree.Match:
        return tree.Match(parts[1], tuple(parts[3:-1:4]), tuple(parts[5:-1:4]), _cover(parts))

    def comprehension(self, parts: Parts) -> tree.Comprehension:
        kind = "list" if parts[0].text == "[" else "set"
        return tree.Comprehension(kind, None, parts[1], tuple(parts[2:-1]), _cover(parts))

    def table_comprehension(self, parts: Parts) -> tree.Comprehension:
        return tree.Comprehension("table", parts[1], parts[3], tuple(parts[4:-1]), _cover(parts))

    def generator(self, parts: Parts) -> Phrase:
        span = _cover(parts)
        return Phrase("", (tree.Comprehension("list", None, parts[0], tuple(parts[1:]), span),), span)

    def clause(self, parts: Parts) -> tree.Clause:
        return tree.Clause(parts[1].items, parts[3], tuple(parts[5::2]), _cover(parts))

    def targets(self, parts: Parts) -> Phrase:
        names: dict[str, tree.Name] = {}
        for name in (_name(part) for part in parts if part and part.type == "NAME"):
            if names.setdefault(name.name, name) is not name and name.name != "_":
                raise BayesError(f"`{name.name}` is named twice", "give each its own name", name.span)
        return Phrase("", tuple(_name(part) for part in parts if part and part.type == "NAME"), _cover(parts))

    parameters = targets

    def expressions(self, parts: Parts) -> Phrase:
        return Phrase("", tuple(parts[::2]), _cover(parts))

    arguments = expressions

    def given(self, parts: Parts) -> Phrase:
        return Phrase("given" if parts[0].text == "|" else _word(parts), tuple(parts[1::2]), _cover(parts))

    against = file = given

    def call(self, parts: Parts) -> tree.Call | tree.Question:
        token, bracket, arguments, against, given, _ = parts
        callee, span = _name(token), _cover(parts)
        word = callee.name.lower()
        if word not in STATEMENT_FUNCTIONS:
            word = OTHER_FUNCTIONS.get(callee.name, "")
        elif token.span.end != bracket.span.start:
            message = f"inside an expression, no space comes between `{token.text}` and its bracket"
            raise BayesError(message, f"write `{token.text}(…)`", _cover(parts[:2]))
        if against and word not in ("odds", "bayesfactor"):
            message = f"`{callee.name}` takes no `against`"
            raise BayesError(message, "`against` goes with `odds` and `bayesfactor`", against.span)
        if word:
            return tree.Question(word, _items(arguments), _items(given), span, _item(against), callee=callee)
        if given:
            hint = "`given` and `|` go in a question, as in `prob(a given b)`; for either event, write `or`"
            raise BayesError(f"`{callee.name}` takes no `given`", hint, given.span)
        return tree.Call(callee, _items(arguments), span)


class Questions:
    def question(self, parts: Parts) -> tree.Question:
        return tree.Question(_word(parts), _optional(parts[1]), _items(parts[2]), _cover(parts))

    def bracketed_question(self, parts: Parts) -> tree.Question:
        phrases = {phrase.word: phrase for phrase in parts[3:-1]}
        given, against = _items(phrases.get("given")), _item(phrases.get("against"))
        return tree.Question(_word(parts), (parts[2],), given, _cover(parts), against)

    def joint_question(self, parts: Parts) -> tree.Question:
        return tree.Question(_word(parts), _unbracketed(_items(parts[1])), _items(parts[2]), _cover(parts))

    def odds(self, parts: Parts) -> tree.Question:
        return tree.Question(_word(parts), (parts[1],), _items(parts[3]), _cover(parts), _item(parts[2]))

    def evidence(self, parts: Parts) -> tree.Question:
        return tree.Question("evidence", (), _items(parts[1]), _cover(parts))

    def credible(self, parts: Parts) -> tree.Question:
        _, level, shape, _, subject, given = parts
        shape = shape and shape.text.lower()
        return tree.Question("credible", _optional(subject), _items(given), _cover(parts), None, level, shape)

    def sample(self, parts: Parts) -> tree.Question:
        return tree.Question("sample", _optional(parts[3]), _items(parts[4]), _cover(parts), amount=parts[1])

    def plot(self, parts: Parts) -> tree.Question:
        phrases = {phrase.word: phrase for phrase in parts[2:]}
        given, file = _items(phrases.get("given")), _item(phrases.get("to"))
        return tree.Question("plot", _optional(parts[1]), given, _cover(parts), file=file)

    def value(self, parts: Parts) -> tree.Question:
        expression, given = parts
        if not isinstance(expression, tree.Question):
            _refuse_lookalike(expression)
            return tree.Question("value", (expression,), _items(given), _cover(parts))
        if given:
            inside = f"{expression.span.text[:-1]} {given.span.text})"
            raise BayesError("`given` belongs inside the question's brackets", f"write `{inside}`", given.span)
        return expression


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


class Builder(Expressions, Questions):
    """Statements are built with line 0, and numbered once the script is whole."""

    def script(self, parts: Parts) -> tuple[tree.Statement, ...]:
        return _without_tokens(parts)

    def let(self, parts: Parts) -> tree.Let:
        _, name, parameters, _, value = parts
        return tree.Let(_name(name), parameters and parameters.items, value, _cover(parts), 0)

    def declare(self, parts: Parts) -> tree.Declare:
        _, names, _, keys, _, _, distribution, _, where = parts
        key = None
        if keys and len(names.items) > 1:
            hint = "declare each indexed unknown in a statement of its own"
            raise BayesError("only a single name can have keys", hint, _cover(parts[1:5]))
        match keys:
            case tree.Comparison(("in",), (tree.Name() as key, keys)):
                pass
        return tree.Declare(_word(parts), names.items, key, keys, distribution, where, _cover(parts), 0)

    def data(self, parts: Parts) -> tree.Data:
        return tree.Data(_name(parts[1]), parts[3], parts[5], _cover(parts), 0)

    def observe_count(self, parts: Parts) -> tree.ObserveCount:
        return tree.ObserveCount(parts[1], parts[3], parts[5], parts[7], _cover(parts), 0)

    def observe_draws(self, parts: Parts) -> tree.ObserveDraws:
        return tree.ObserveDraws(parts[1], parts[3], parts[5], parts[7], _cover(parts), 0)

    def observe_event(self, parts: Parts) -> tree.ObserveEvent:
        return tree.ObserveEvent(parts[1], parts[3], _cover(parts), 0)

    def ask(self, parts: Parts) -> tree.Ask:
        return tree.Ask(parts[0], parts[0].span, 0)

    def explain(self, parts: Parts) -> tree.Explain:
        return tree.Explain(parts[1], _cover(parts), 0)

    def loop(self, parts: Parts) -> tree.Loop:
        return tree.Loop(parts[1].items, parts[3], _without_tokens(parts[4:]), _cover(parts), 0)

    def command(self, parts: Parts) -> tree.Command:
        word = _word(parts)
        arguments = _unbracketed(_items(parts[1])) if word == "print" else tuple(parts[1:])
        return tree.Command(word, arguments, _cover(parts), 0)

    def help(self, parts: Parts) -> tree.Command:
        span = _cover(parts[1:] or parts)
        topic = span.text.strip('()" ') or span.text
        return tree.Command("help", (tree.Constant(topic, span),) if parts[1:] else (), _cover(parts), 0)
