"""The questions' own rules, through scripts."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import stats

import bayeslang

COIN = "prior p ~ beta(1, 1); observe 4 of 18; "
COINS = """prior coin ~ {fair: 1, biased: 3}
likelihood toss ~ match coin { fair: {H: 1/2, T: 1/2}, biased: {H: 2/3, T: 1/3} }
observe toss = [H, T, T, H]
"""


def last(script):
    return bayeslang.run(script)[-1]


def test_one_sided_bounds_end_where_the_support_does():
    lower, upper = bayeslang.run("prior r ~ gamma(3, 2); credible 0.9 lower; credible 0.1 upper")
    tenth = pytest.approx(stats.gamma(3, scale=0.5).ppf(0.1), rel=1e-11)
    assert (lower.value, upper.value) == ([[tenth, math.inf]], [[0, tenth]])


def test_a_level_next_to_one_keeps_its_tail_and_its_name():
    region = last("prior z ~ normal(0, 1); credible 1 - 1e-30")
    assert region.upper == pytest.approx(stats.norm.isf(5e-31), rel=1e-11)
    assert "100%" not in region.question


def test_a_discrete_set_reports_the_mass_that_it_holds():
    region = last("prior n ~ {1..20}; credible 0.9")
    assert (region.value, region.mass) == ([[1, 19]], 0.95)


def test_a_count_too_wide_to_list_has_the_same_shortest_set():
    counts = np.arange(9_980_000, 10_020_000)
    masses = stats.poisson(10**7 + 0.25).pmf(counts)
    order = np.argsort(-masses)
    chosen = counts[order[: np.searchsorted(np.cumsum(masses[order]), 0.9) + 1]]
    assert last("prior k ~ poisson(1e7 + 0.25); credible 0.9 shortest").value == [
        [chosen.min(), chosen.max()]
    ]
    assert last("prior k ~ binomial(1e12, 0.3); mode").value == 3 * 10**11


def test_numerical_shortest_sets_and_modes():
    """The sum of two uniforms is a triangle."""
    region, peak = bayeslang.run(
        "prior a ~ uniform(0, 1); prior b ~ uniform(0, 1); credible 0.91 shortest for a + b; mode a + b"
    )
    assert [*region.value[0], peak.value] == pytest.approx(
        [0.3, 1.7, 1], abs=max(region.abs_error, peak.abs_error)
    )
    assert last("prior x ~ normal(0, 1); mode abs(x)").value == pytest.approx(0, abs=1e-10)


def test_odds_keep_a_tail_that_one_minus_the_other_would_lose():
    odds = last("prior z ~ normal(0, 1); odds z < 50")
    assert (odds.value, odds.log) == (math.inf, pytest.approx(-stats.norm.logsf(50), rel=1e-13))


def test_a_test_has_its_four_parts():
    answer = last(COINS + "test coin = fair")
    assert [part.exact for part in answer.parts.values()] == [F(27, 91), F(64, 91), F(27, 64), F(81, 64)]


def test_without_prior_odds_a_test_has_no_bayes_factor():
    answer = last("prior m ~ flat; observe 1 ~ normal(m, 1); test m > 0")
    assert (answer.value["null"], answer.value["bayesfactor"]) == (pytest.approx(stats.norm.cdf(1)), None)
    assert "improper" in answer.notes[0]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (COIN + "test p = 0.5", ["prior", "zero", "{0.5: 1/2"]),
        (COIN + "credible 95", ["95%"]),
        (COIN + "credible 1", ["strictly"]),
        (COIN + "sample 2.5 of p", ["whole"]),
        (COIN + "odds p > 1 against p < 0", ["both", "zero"]),
        ("prior m ~ flat; observe 1 ~ normal(m, 1); bayesfactor m > 0", ["improper"]),
        ("prior t ~ cauchy(0, 1); mean t", ["undefined", "median t"]),
        ("prior t ~ student(2, 0, 1); correlation(t, t)", ["infinite variance"]),
        ("prior v ~ lognormal(0, 20); variance v", ["range of floating point"]),
    ],
)
def test_what_has_no_answer_says_why(script, words):
    with pytest.raises(bayeslang.BayesError) as caught:
        bayeslang.run(script)
    assert all(word in f"{caught.value.message} {caught.value.hint}" for word in words)


def test_a_posterior_shows_what_exists():
    answer = last("prior t ~ cauchy(3, 1); posterior")
    assert (answer.mean, answer.sd, answer.median) == (None, None, 3)
    assert "undefined" in answer.notes[0]
    assert "median" in last("prior t ~ pareto(1, 1); mean").notes[0]


def test_a_plot_has_both_densities_and_marks_the_set():
    plot = last(COIN + "plot p")
    curve, true = plot.posterior.curve, stats.beta(5, 15)
    assert plot.span == (0, 1)
    assert curve.y == pytest.approx(true.pdf(curve.x))
    assert curve.x[curve.inside][[0, -1]] == pytest.approx(true.interval(0.95))
    assert plot.prior.curve.y == pytest.approx(1)


def test_a_plot_suits_its_range_to_the_posterior():
    assert np.ptp(last("prior p ~ beta(1, 1); observe 3e5 of 1e6; plot p").span) < 0.01
    assert last("prior m ~ flat; observe 1 ~ normal(m, 1); plot m").prior is None
    assert np.isfinite(last("prior p ~ beta(0.5, 0.5); plot p").posterior.curve.y).all()
    skewed = last("prior x ~ lognormal(0, 3); plot x").posterior.curve
    assert skewed.y == pytest.approx(stats.norm(0, 3 / math.log(10)).pdf(skewed.x))


def test_a_plot_of_labels_keeps_their_order():
    plot = last(COINS + "plot coin")
    assert plot.posterior.bars.x.tolist() == ["fair", "biased"]
    assert [*plot.prior.bars.y, *plot.posterior.bars.y] == pytest.approx([1 / 4, 3 / 4, 27 / 91, 64 / 91])
