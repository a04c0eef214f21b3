"""A hint suggests a name only if it is close."""

import pytest

from bayeslang import BayesError, Session, run
from bayeslang.errors import nearest

KNOWN = "beta gamma poisson bernoulli normal sqrt sample mean median mode precision rate female x θ1".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("betta", "beta"),
        ("bete", "beta"),
        ("bets", "beta"),
        ("gama", "gamma"),
        ("possion", "poisson"),
        ("bernuli", "bernoulli"),
        ("nromal", "normal"),
        ("sqtr", "sqrt"),
        ("MEAN", "mean"),
        ("meadian", "median"),
        ("preci", "precision"),
        ("xs", "x"),
        ("θ_1", "θ1"),
    ],
)
def test_a_slip_is_put_right(typed, meant):
    assert nearest(typed, KNOWN) == meant


@pytest.mark.parametrize(
    "typed", ["sort", "mle", "code", "male", "lognormal", "model_a", "ratio", "y", "", "θ2", "sigma", "mean"]
)
def test_another_word_is_left_alone(typed):
    assert nearest(typed, KNOWN) is None


def test_the_order_of_the_names_does_not_decide():
    assert nearest("rat", ["brat", "rate"]) == nearest("rat", ["rate", "brat"]) == "rate"


@pytest.mark.parametrize("script", ["mle(1)", "mle", "mle 3", "help mle", "let seed = 1; print sd2"])
def test_no_hint_names_a_distant_word(script):
    with pytest.raises(BayesError) as caught:
        run(script)
    assert "did you mean" not in caught.value.hint


@pytest.mark.parametrize(
    ("name", "meant"), [("trail.csv", "trial.csv"), ("trial", "trial.csv"), ("t.csv", None), ("b.csv", None)]
)
def test_files_are_compared_without_their_endings(name, meant, tmp_path):
    for each in ("trial.csv", "a.csv"):
        (tmp_path / each).touch()
    with pytest.raises(BayesError) as caught:
        Session(files=tmp_path).run(f'data d = "{name}"')
    assert caught.value.hint == (f'did you mean "{meant}"?' if meant else "a path is relative to the script")
