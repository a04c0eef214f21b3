"""What each kind of answer looks like, as text and as CSV."""

import csv
import re
from decimal import Decimal

import pytest

import bayeslang
from bayeslang import render
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.render.style import width

COUNT = "prior p ~ beta(1, 1); observe 4 of 18; "
COINS = """prior coin ~ {fair, biased}
likelihood toss ~ match coin { fair: {H: 1/2, T: 1/2}, biased: {H: 2/3, T: 1/3} }
observe toss = [H, T, T, H]; """


def text(script):
    return str(bayeslang.run(script)[-1])


def table(script):
    return list(csv.reader(render.csv(bayeslang.run(script)[-1]).splitlines()))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("2 + 3", "2 + 3 = 5   exact"),
        ("1/4", "1/4 = 0.25   exact"),
        ("0.1 + 0.2 = 0.3", "0.1 + 0.2 = 0.3: true   exact"),
        (COINS + "mode coin", "mode of coin: fair   exact"),
        (COINS + "credible 0.5 shortest for coin", "for coin: {fair}, which holds 0.558621   exact"),
        (
            "prior d ~ {1: 4, 2: 1, 3: 4}; credible 0.8 shortest",
            ": [1, 1] ∪ [3, 3], which holds 0.888889   exact",
        ),
        ("prior x ~ exponential(1); credible 0.5 lower", ": [0.693147, inf)   closed form"),
        ("prior x ~ normal(0, 1); prob x > 40", "P(x > 40) = 3.65589e-350   closed form"),
    ],
)
def test_answers_of_one_line(script, expected):
    assert text(script).endswith(expected)


def test_a_sampled_number_shows_its_standard_error_and_no_finer_digit():
    answer = bayeslang.Number(question="mean of mu", estimate=Estimate(4.41234, 0.075, Method.SAMPLING))
    assert str(answer) == "mean of mu = 4.4   sampling, standard error 0.025"


def test_a_number_within_its_error_of_zero_says_so():
    answer = bayeslang.Number(question="mean of x", estimate=Estimate(3e-11, 2e-9, Method.QUADRATURE))
    assert str(answer) == "mean of x = 0   quadrature, error at most 2e-09"


def test_a_family_names_its_parameters():
    assert text(COUNT + "posterior").splitlines()[:3] == [
        "posterior of p: beta(alpha = 5, beta = 15)   closed form",
        "   mean          0.25 = 1/4",
        "   sd            0.0944911",
    ]


def test_a_narrow_distribution_far_from_zero_keeps_the_digits_that_matter():
    shown = text("prior x ~ normal(1000000000.25, 0.1); posterior x")
    assert "mean = 1000000000.25" in shown
    assert "[1000000000.05, 1000000000.45]" in shown


def test_bayes_table():
    assert text(COINS + "posterior coin").splitlines() == [
        "posterior of coin   exact",
        "   coin    prior  likelihood  posterior",
        "   fair    1/2    1/16        0.558621   = 81/145  ████████████████████████",
        "   biased  1/2    4/81        0.441379   = 64/145  ███████████████████",
    ]


def test_wide_characters_keep_a_table_aligned():
    rows = text("prior x ~ {成功: 1, a: 2, x̄: 4}; posterior x").splitlines()[2:]
    assert len({width(row[: row.index("█")]) for row in rows}) == 1


def test_a_long_distribution_shows_its_most_probable_values():
    shown = text("prior n ~ {k: k for k in 1..100}; posterior n")
    assert re.findall(r"^ +(\d+)  ", shown, re.MULTILINE) == [str(k) for k in range(81, 101)]
    assert f"the rest hold {80 * 81 / (100 * 101):.3g}" in shown


def test_long_rows_are_shortened_as_text_and_whole_as_csv():
    script = "prior r[k in 1..1000] ~ normal(k, 1); mean r"
    lines = text(script).splitlines()
    assert (len(lines), lines[-2].split(), lines[-1].strip()) == (24, ["1000", "1000"], "20 of 1,000 rows")
    assert table(script)[1:] == [[str(k), str(k)] for k in range(1, 1001)]


def test_csv_keeps_what_a_float_cannot_hold():
    assert float(Decimal(table("prior x ~ normal(0, 1); prob x > 40")[1][0]).scaleb(350)) == pytest.approx(
        3.65589354
    )


def test_csv_stacks_rows_that_are_tables():
    rows = table(COINS + "predict toss given coin")
    assert [row[:2] for row in rows] == [
        ["coin", "toss"],
        ["fair", "H"],
        ["fair", "T"],
        ["biased", "H"],
        ["biased", "T"],
    ]
    assert [float(row[-1]) for row in rows[1:]] == [1 / 2, 1 / 2, 2 / 3, 1 / 3]


def test_a_derivation_has_numbered_steps_and_ends_with_the_answer():
    lines = text(COINS + "explain prob toss = H").splitlines()
    assert lines[0] == "P(toss = H), step by step"
    assert lines[2].startswith("1. ")
    assert any("81/145 × 1/2 + 64/145 × 2/3" in line for line in lines)
    assert lines[-2:] == ["", "P(toss = H) = 0.573563 = 499/870   exact"]


@pytest.mark.parametrize(
    "question",
    ["posterior x", "mode x", "credible for x", "sample 9 of x", 'test x = "<i>"', "explain mode x", "show"],
)
def test_html_escapes_users_text(question):
    html = bayeslang.run('prior x ~ {"<i>": 9, b: 1}; ' + question)[-1]._repr_html_()
    assert "&lt;i&gt;" in html
    assert "<i>" not in html


def test_a_mixture_shows_its_parts():
    # One head in two tosses has probability 1/2 under the point and 1/3 under the uniform.
    shown = text("prior p ~ {0.5: 1/2, beta(1, 1): 1/2}; observe 1 of 2; posterior")
    assert re.search(r"0\.5 +0\.6 += 3/5", shown)
    assert re.search(r"beta\(alpha = 2, beta = 2\) +0\.4 += 2/5", shown)
