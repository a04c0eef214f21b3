"""Columns act as lists, and what a statement needs of a row is checked."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bayeslang

COLUMNS = {
    "g": ["a", "b", "a", "c", "b"],
    "x": [0.1, 2.5, 0.7, 0, 3],
    "k": [1, 0, 2, 2, 1],
    "n": [3, 4, 2, 5, 1],
}
FRAME = pd.DataFrame(COLUMNS)
LISTS = 'let g = ["a", "b", "a", "c", "b"]; let x = [0.1, 2.5, 0.7, 0, 3]; let k = [1, 0, 2, 2, 1]\n'
LISTS += "let n = [3, 4, 2, 5, 1]\n"


@pytest.fixture
def ask(size):
    return lambda script, d=FRAME, **others: bayeslang.Session().ask(script, d=d, **others)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("prior p[d.g] ~ beta(1, 1); observe d.k of d.n for p[d.g]; mean p[a]", "4/7"),
        ("prior m ~ normal(0, 1); observe d.x ~ normal(m, 1); mean m", "21/20"),
        ("prior r ~ gamma(1, 1); observe d.k ~ poisson(r * d.n); mean r", "7/16"),
        ("prior r ~ gamma(1, 1); observe d.x ~ exponential(r) censored d.k = 2 weight d.n; mean r", "90/157"),
        ("prior r ~ gamma(1, 1); likelihood t ~ exponential(r); observe t > d.x; mean r", "10/73"),
        ("prior s ~ dirichlet({a: 1, b: 1, c: 1}); observe d.g ~ categorical(s); mean s[c]", "1/4"),
        ("prior p ~ beta(1, 1); observe d.g ~ {a: p, b: (1 - p) / 2, c: (1 - p) / 2}; mean p", "3/7"),
        ("prior t ~ {1..5}; observe t > d.x; mean t", "9/2"),
        ("prior m ~ normal(0, 1); observe d.x ~ normal(m * [1, 0, 0, 0, 1], 1); mean m", "31/30"),
        ("variance(d.x)", "1953/1000"),
        ("median(d.x)", "7/10"),
        ("d.x[2] + count(d.g)", "15/2"),
        ("sum(d.x^0)", "5"),
        ("sum(d.x * [1, 2, 3, 4, 5])", "111/5"),
        ("sum(if d.x > 0 then 1 / d.x else 0)", "1277/105"),
        ('sum(match d.g { "a": 1, _: d.n })', "12"),
        ('sum({a: 1, b: 10, c: 100}[d.g] * (d.g != "b"))', "102"),
        ("sum(d.g in [" + '"a", ' + ", ".join(f'"{i}"' for i in range(30)) + "])", "2"),
        ("sum(d.k = d.n)", "2"),
    ],
)
def test_a_small_table_is_as_exact_as_its_lists(script, expected):
    for answer in (
        bayeslang.Session().ask(script, d=FRAME),
        bayeslang.run(LISTS + script.replace("d.", ""))[0],
    ):
        if "/ 2, c" in script:
            assert float(answer) == pytest.approx(float(Fraction(expected)), rel=1e-8)
        else:
            assert answer.exact == Fraction(expected)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("prior p ~ beta(1, 1); observe d.n of d.k", "row 1 of `d`, .*`n` has `3`.* at most `k`"),
        ("prior r ~ gamma(1, 1); observe d.x ~ poisson(r)", "row 1 .*`x` has `0.1`.* whole"),
        (
            "prior m ~ flat; observe d.k ~ normal(m, d.x)",
            "row 4 .*`x` has `0`.* `sd` of `normal` must be above 0",
        ),
        ("prior m ~ flat; observe log(d.x) ~ normal(m, 1)", "row 4 .*`x` has `0`.* `log` is undefined"),
        ("prior m ~ flat; observe d.x ~ lognormal(m, 1)", "row 4 .*`x` has `0`.* above 0"),
        ("prior m ~ flat; observe d.x ~ normal(m, 1) weight d.k - 1", "row 2 .*`k` has `0`.* a weight"),
        ("prior m[{a, b}] ~ flat; observe d.x ~ normal(m[d.g], 1)", "row 4 .*`g` has `c`.* one of a, b"),
        (
            "prior r ~ gamma(1, 1); observe d.x ~ exponential(r) censored d.k",
            "row 3 .*`2`, which is not an event",
        ),
        ("sum(d.g)", "row 1 .*`g` has `a`, which is not a number"),
        ("sum(d.x + [1, 2])", "2 elements, but a column of `d` has 5"),
        ("sample 1 of {a: 1, b: 3}^d.k", "2 elements, but a column of `d` has 5"),
        ("sum(1 / (d.k - [0, 1, 2, 0, 0]))", "row 3 .*`k` has `2`.* division"),
        ("sum([5, 6][d.k + [0, 1, 0, 1, 0]])", "row 4 .*`k` has `2`.* one of 1, 2"),
        ("prior m ~ flat; observe d.x ~ normal(m, d.n - [0, 0, 0, 0, 3])", "row 5 .*`n` has `1`.* `sd`"),
        ("data e = d where d.k < 9; sum(log(d.n - e.k))", "row 3 .*`n` has `2`.* `log`"),
        ("data e = d where d.k > 0; sum(e.x + d.x)", "has 5"),
        ("prior p ~ beta(1, 1); data e = d where d.x > p", "unknown|random"),
    ],
)
def test_a_bad_cell_is_named_with_its_row(ask, script, cause):
    with pytest.raises(bayeslang.BayesError, match=cause):
        ask(script)


def test_missing_cells_count_only_in_the_statement_that_uses_them(ask):
    frame = pd.DataFrame({"x": [1, None, 3, 4], "y": ["10", "20", "NA", "40"], "z": [None] * 4})
    both, one = ask("sum(d.x + d.y)", frame), ask("sum(d.x * [1, 10, 100, 1000])", frame)
    assert (float(both), list(both.notes)) == (
        55,
        ["2 rows of `d` are left out for a missing cell in `x` or `y`"],
    )
    assert (float(one), list(one.notes)) == (4301, ["1 row of `d` is left out for a missing cell in `x`"])


def test_a_cell_that_a_filter_leaves_out_is_not_read(ask):
    frame = pd.DataFrame({"kind": ["n", "word", "n", "n"], "x": ["1", "many", "-2", "30%"]})
    assert float(ask('data e = d where d.kind = "n"; data f = e where e.x > 0; sum(f.x)', frame)) == 1.3


def test_a_misspelt_label_is_an_error_and_an_absent_one_a_note():
    frame = pd.DataFrame({"status": ["passed"] * 3})
    script = 'prior p ~ beta(1, 1); observe (d.status = "{}") ~ bernoulli(p); mean p'
    assert bayeslang.Session().ask(script.format("error"), d=frame).exact == Fraction(1, 5)
    with pytest.raises(bayeslang.BayesError, match="Passed") as error:
        bayeslang.Session().ask(script.format("Passed"), d=frame)
    assert "`passed`" in error.value.hint


def test_sums_of_whole_numbers_are_counts(ask):
    assert ask("prior p ~ beta(1, 1); observe sum(d.k) of sum(d.n); mean p").exact == Fraction(7, 17)


def test_columns_of_two_tables_pair_up(ask):
    other = pd.DataFrame({"w": [1, None, 1, 1, 2]})
    assert float(ask("sum(d.n * e.w)", e=other)) == 12


def test_categories_dates_and_short_floats(ask):
    days = pd.to_datetime(["2024-01-01", None, "2024-01-01", "2024-01-02"])
    frame = pd.DataFrame(
        {"g": pd.Categorical(["a", None, "b", "a"]), "x": np.float32([0.1, 0.1, 3, 4]), 7: days}
    )
    assert float(ask('sum(d.g = "a" and d.x = 0.1)', frame)) == 1
    assert float(ask('prior p[d."7"] ~ beta(1, 1); count(p)', frame)) == 2


def test_an_observation_keeps_its_value(ask):
    frame, session = FRAME.copy(), bayeslang.Session()
    session.run("prior p ~ beta(1, 1); observe d.k of d.n", d=frame)
    frame.loc[:, "k"] = 0
    assert session.ask("mean p").exact == Fraction(7, 17)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("prior p ~ beta(1, 1); observe sum(d.k) of count(d); mean p", 1 / 2),
        ("prior p ~ beta(1, 1); observe sum(d.k) of count(d.k); mean p", 1 / 2),
        ("count(d) / sum(d.k)", 2),
        ("let share(k) = sum(k) / count(d.g); share(d.k)", 1 / 2),
        ("mean(d.x) - mean(d.k)", 11 / 3 - 2 / 3),
        ("for n in [count(d), sum(d.k)] { let last = n * count(d) }; last", 2 * 5),
        ("let n = count(d); n + sum(d.k)", 5 + 2),
        ("data e = d where d.x < 5; count(e) + sum(e.k)", 2 + 1),
        ("prior m ~ flat; observe d.x - max(d.k) ~ normal(m, 1); mean m", 11 / 3 - 1),
    ],
)
def test_a_row_is_left_out_of_the_whole_statement(ask, script, expected):
    frame = pd.DataFrame({"g": list("abcde"), "k": ["yes", "no", "NA", "no", "yes"], "x": [1, 2, 4, None, 8]})
    assert float(ask(script, frame)) == pytest.approx(expected, rel=1e-14)


def test_none_in_a_dict_is_a_missing_cell():
    columns = {"g": ["a", None, "b", "a", pd.NA], "x": pd.Series([1, 2, None, 4, 8])}
    answer = bayeslang.Session().ask('sum(d.x * (d.g != "b"))', d=columns)
    assert (answer.value, answer.notes[0][:6]) == (5, "3 rows")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "prior k ~ flat; observe d.y ~ normal(k * cumsum(d.t), 1); mean k",
            (7 + 3 * 7 + 15) / (1 + 49 + 225),
        ),
        ("sum(cumsum(d.t) * d.y) + sum(d.t)", (7 + 3 * 7 + 15) + (1 + 4 + 8)),
    ],
)
def test_a_list_that_pairs_with_the_rows_is_made_from_all_of_them(ask, script, expected):
    assert float(ask(script, pd.DataFrame({"t": [1, 2, 4, 8], "y": [7, None, 3, 1]}))) == pytest.approx(
        expected
    )
