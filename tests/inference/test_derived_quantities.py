"""Quantiles, modes and shortest sets of expressions, with folds, gaps, plateaus and corners."""

import numpy as np
import pytest
from inference_checks import area, bell, holds, root
from scipy import special, stats

import bayeslang


def test_a_parabola_of_a_share():
    share = stats.beta(5, 15)

    def folded(t):
        return (1 - np.sqrt(1 - 4 * t)) / 2

    holds(
        "prior p ~ beta(5, 15); let v = p * (1 - p)",
        {
            "median v": root(lambda t: share.cdf(folded(t)) + share.sf(1 - folded(t)) - 0.5, 0, 0.25),
            "pdf(v, 0.2)": (share.pdf(folded(0.2)) + share.pdf(1 - folded(0.2))) / np.sqrt(0.2),
            "mode v": 0.25,
        },
    )


def test_the_length_of_a_normal_vector():
    holds(
        "prior x ~ normal(0, 1); prior y ~ normal(0, 1); let r = sqrt(x^2 + y^2)",
        {"pdf(r, 1)": np.exp(-0.5), "median r": np.sqrt(2 * np.log(2)), "median x / y": 0},
    )


def test_a_trapezoid():
    holds(
        "prior x ~ uniform(0, 1); prior y ~ uniform(0, 2)",
        {"mode x + y": 1, "credible 0.9 shortest for x + y": [[np.sqrt(0.2), 3 - np.sqrt(0.2)]]},
    )


def test_a_gap_in_the_support():
    edge = -special.ndtri(0.1 * special.ndtr(-2))
    holds(
        "prior x ~ normal(0, 1) where abs(x) > 2",
        {"median x": -2, "mode x": -2, "credible 0.9 shortest": [[-edge, -2], [2, edge]]},
    )


def test_a_median_in_a_deep_valley_is_refused():
    with pytest.raises(bayeslang.AccuracyError):
        bayeslang.run("prior x ~ normal(0, 3); observe 4 ~ normal(x^2, 0.01); median x")


def test_functions_that_jump():
    holds(
        "prior x ~ uniform(0, 10)",
        {"median x - floor(x)": 0.5, "median mod(x, 3)": 4 / 3, "median if x < 5 then x else x + 10": 5},
    )


def test_a_mode_on_a_kink():
    holds("prior m ~ cauchy(0, 1); observe [1.2, 2.1, 0.3] ~ laplace(m, 1)", {"mode m": 1.2})


def test_a_mode_at_a_level_boundary():
    holds(
        "prior mu ~ normal(0, 5); prior tau ~ halfcauchy(5); prior t[1..3] ~ normal(mu, tau)\n"
        "observe [1, 4, -2] ~ normal(t, [1, 2, 3])",
        {"mode tau": 0},
    )


def test_a_difference_from_a_parent():
    def beyond(gap):
        return area(lambda a: bell(a) * np.exp(special.log_ndtr(-a - gap) - special.log_ndtr(-a)), -9, 0, 9)

    holds(
        "prior a ~ normal(0, 1); prior b ~ normal(0, 1) where b > a; observe 0 ~ cauchy(0 * b, 1 + (b < a))",
        {"median b - a": root(lambda gap: beyond(gap) - 0.5, 0, 3)},
    )


@pytest.mark.parametrize(
    ("model", "mode"),
    [
        ("prior (x, y) ~ density(x + y) where 0 < x < 1 and 0 < y < 1", [1, 1]),
        ("prior x ~ exponential(1); prior y ~ normal(x, 1); observe 0.5 ~ normal(y, 1)", [0, 0.25]),
        ("prior x ~ {0.5: 1/2, beta(1, 1): 1/2}; prior y ~ gamma(3, 1 / x)", [0.5, 1]),
        (
            "prior x ~ flat; prior y ~ flat where y > 0; observe [1, 2, 6] ~ normal(x, y)",
            [3, np.sqrt(14 / 3)],
        ),
    ],
)
def test_joint_modes(model, mode):
    holds(model, {"mode x, y": mode})


def test_a_flat_density_has_no_joint_mode():
    with pytest.raises(bayeslang.AccuracyError):
        bayeslang.run("prior (x, y) ~ density(1) where 0 < x < 1 and 0 < y < 1; mode x, y")


def test_point_masses_beside_densities():
    holds(
        "prior p ~ {0.5: 1/2, beta(1, 1): 1/2}; prior q ~ {0.5: 1/2, beta(1, 1): 1/2}",
        {"prob p >= q": 5 / 8, "pdf(p - q, 0.25)": 11 / 16, "mean q given max(p, q) = 0.5": 7 / 16},
    )


@pytest.mark.parametrize(
    "label", ['if a * b < 0.25 then "low" else "high"', 'match floor(4 * a * b) {0: "low", _: "high"}']
)
def test_a_label_may_follow_from_several_continuous_unknowns(label):
    answer = bayeslang.Session().ask(f"prior a, b ~ uniform(0, 1); posterior {label}")
    assert abs(answer.table["low"] - (1 + np.log(4)) / 4) <= answer.abs_error < 1e-6


def test_a_point_mass_at_the_end_of_an_interval_is_not_listed_again():
    found = bayeslang.Session().ask("prior x ~ beta(2, 1); credible 0.75 shortest for min(x, 0.9)")
    assert np.ravel(found.value) == pytest.approx([0.5, 0.9])
