import pytest
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, String

from bayeslang.highlight import BayesLexer


def styles(text):
    return [(piece, style) for _, style, piece in BayesLexer().get_tokens_unprocessed(text) if piece.strip()]


def test_a_word_is_coloured_by_its_place():
    assert styles('Prior test ~ flat; test test > 5% given "a" # why') == [
        ("Prior", Keyword),
        ("test", Name),
        ("~", Operator),
        ("flat", Name),
        *styles(";"),
        ("test", Keyword),
        ("test", Name),
        (">", Operator),
        ("5%", Number),
        ("given", Keyword),
        ('"a"', String),
        ("# why", Comment.Single),
    ]


def test_calls():
    found = dict(styles("let x = mean(beta(1, 1))"))
    assert (found["mean"], found["beta"]) == (Keyword, Name.Function)


def test_colouring_recovers_after_a_mistake():
    found = dict(styles('let ) @\nobserve "half'))
    assert (found["@"], found["observe"], found['"half']) == (Error, Keyword, String)


@pytest.mark.parametrize("text", ["", "  ", " prior p ~\r\n\tbeta((1,  ", 'x = 3 ; "\\', "[" * 500])
def test_no_text_is_lost(text):
    assert "".join(piece for _, _, piece in BayesLexer().get_tokens_unprocessed(text)) == text


def test_pygments_finds_the_lexer():
    assert isinstance(get_lexer_for_filename("trial.bayes"), BayesLexer)
