"""`explain` shows the working, and says nothing that was not done. The numbers are worked out by hand."""

import pytest

import bayeslang

COIN = "prior p ~ beta(1, 1); observe 4 of 18; "
COINS = """prior coin ~ {fair: 1, biased: 3}
likelihood toss ~ match coin { fair: {H: 1/2, T: 1/2}, biased: {H: 2/3, T: 1/3} }
observe toss = [H, T, T, H]
"""
DISEASE = "prior D ~ bernoulli(1/100); prior T ~ bernoulli(if D then 0.95 else 0.05); "


def working(script):
    return " ".join(bayeslang.run(script)[-1].value.split())


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        (
            COIN + "explain mean",
            ["58140 p^4 (1 - p)^14", "9/10 × 2/9 (the sample mean) + 1/10 × 1/2 (the prior mean) = 1/4"],
        ),
        (
            COIN + "explain credible 0.9 shortest",
            ["1.18059 at both ends", "0.0293168 of the mass lies below"],
        ),
        (
            COINS + "explain odds coin = fair",
            ["4/81", "27/64 = 1/3 × 81/64", "fair has the highest likelihood"],
        ),
        (COINS + "explain prob toss = H", ["27/91 × 1/2 + 64/91 × 2/3 = 337/546"]),
        (
            "prior r ~ gamma(2, 1); observe [3, 5, 2] ~ poisson(r); explain mean",
            ["3/4 × 10/3 (the sample mean)"],
        ),
        (
            "prior m ~ normal(0, 1); observe [2, 4] ~ normal(m, 1); explain mean",
            ["2/3 × 3 (the sample mean)"],
        ),
        (
            "prior x ~ normal(0, 1); observe 1 of 3 for logistic(x); explain evidence",
            ["numerically: x", "error is at most"],
        ),
    ],
)
def test_explain_shows_the_working(script, texts):
    shown = working(script)
    assert [text for text in texts if text not in shown] == []


@pytest.mark.parametrize(
    ("script", "true", "false"),
    [
        (DISEASE + "explain prob D given T", "1/100 × 19/20 ÷ 59/1000 = 19/118", "Nothing is observed"),
        (DISEASE + "observe T; explain prob D", "1/100 × 19/20 ÷ 59/1000", "table for T"),
        (DISEASE + "explain odds D given T", "19/99 = 1/99 × 19", "× 1 "),
        (DISEASE + "explain bayesfactor D given T", "Both odds are given T", "1/99 × 19"),
        (COIN + "prior q ~ beta(1, 2); explain mean q", "No observation bears", "likelihood"),
        (COIN + "explain mean p given p > 0.5", "updated: beta(alpha = 5", "posterior: beta"),
        (COIN + "observe 1 of 3 for p^2; explain mean", "updated: beta(alpha = 5", "weighted average"),
        (COIN + "median p^2 + p; explain mean p^2 + p", "Method: exact", "numerically"),
        (
            "prior p ~ {beta(10, 10): 1/2, beta(1, 1): 1/2}; observe 4 of 18; explain mean",
            "updated: beta(alpha = 5, beta = 15)",
            "posterior: beta",
        ),
        ("prior p ~ beta(2, 2) where p > 0.3; observe 4 of 18; explain mean", "above 3/10", "and inf"),
        ("prior r ~ gamma(2, 1); observe [3, 5] ~ poisson(r * [2, 3]); explain mean", "8/5", "sample mean"),
        ("prior m ~ normal(0, 1); observe [2, 4] ~ normal(m, [1, 2]); explain mean", "12/5", "sample mean"),
        ("prior p ~ beta(1, 1); observe 4 of 18 for 1 - p; explain mean", "7/9", "sample mean"),
        (
            "prior r[{A, B}] ~ beta(1, 1); observe [1, 2] of 9 for r; explain prob r[A] > r[B] + 0.1",
            "elements of r",
            "r[1]",
        ),
    ],
)
def test_explain_says_only_what_was_done(script, true, false):
    shown = working(script)
    assert true in shown
    assert false not in shown


@pytest.mark.parametrize("change", ["observe 1 of 2", "prior p ~ beta(2, 2)"])
def test_explain_says_when_the_model_has_changed_since_the_question(change):
    assert "as the model was then" in bayeslang.run(f"{COIN} mean p; {change}; explain")[-1].notes[-1]
    assert not bayeslang.run(f"{COIN} mean p; explain")[-1].notes
