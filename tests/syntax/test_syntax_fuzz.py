import random

from programs import generated, mutated

from bayeslang.errors import BayesError, Span
from bayeslang.syntax import parse
from bayeslang.syntax.partial import read_draft
from bayeslang.syntax.reader import statement_words


def assert_nested(node, outer):
    if hasattr(node, "span"):
        assert outer.start <= node.span.start < node.span.end <= outer.end
        outer = node.span
    for child in node:
        if isinstance(child, tuple) and not isinstance(child, Span):
            assert_nested(child, outer)


def parses(text):
    """Either a tree whose spans nest, or an error with a place and a hint."""
    try:
        statements = parse(text)
    except BayesError as error:
        assert error.hint, text
        assert 0 <= error.span.start <= error.span.end <= len(text), text
        return False
    for statement in statements:
        assert_nested(statement, statement.span)
        assert statement.line == statement.span.line
    return True


def test_sentences_of_the_grammar_mostly_parse_and_never_crash():
    rng = random.Random(1)
    accepted = [text for text in (generated(rng) for _ in range(1500)) if parses(text)]
    assert len(accepted) > 1000  # The rest break a rule that the grammar leaves out, such as `f(a given b)`.
    assert {text.split()[0].split("(")[0] for text in accepted} >= statement_words()


def test_mutated_programs_never_crash():
    rng = random.Random(2)
    texts = [mutated(rng, f"{generated(rng)}\n{generated(rng)}") for _ in range(1500)]
    assert 100 < sum(map(parses, texts)) < 1000
    for text in texts[:300]:
        assert "".join("".join(token.text for token in read_draft(text).tokens).split()) == "".join(
            text.split()
        )
