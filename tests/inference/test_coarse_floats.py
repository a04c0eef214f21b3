"""Mass next to 1 or far from 0, where floats are too coarse to be nodes."""

from contextlib import suppress

import numpy as np
import pytest
from inference_checks import Density, area, bell, holds
from scipy import integrate, special, stats

import bayeslang


@pytest.mark.parametrize("shape", [0.5, 0.1])
def test_two_arms_that_never_fail(shape):
    a, b = stats.beta(shape, 20 + shape), stats.beta(shape, 30 + shape)  # Of the failure rates.
    holds(
        f"prior p[1..2] ~ beta({shape}, {shape}); observe [20, 30] of [20, 30] for p",
        {
            "prob p[2] > p[1]": area(lambda u: b.cdf(a.ppf(u)), 0, 0.5, 0.99, 1),
            "mean max(p[1] - p[2], 0)": area(lambda t: a.cdf(t) * b.sf(t), 0, 0.01, 1),
        },
    )


def test_two_arms_with_billions_of_successes():
    holds(
        "prior p[1..2] ~ beta(1, 1); observe [1e9, 2e9] of [1e9, 2e9] for p",
        {"prob p[2] > p[1]": (2e9 + 1) / (3e9 + 2)},
    )


def test_a_prior_that_is_infinite_at_one():
    def moment(power):
        function = lambda p: p**power * (0.9 * p + 0.05) ** 10  # noqa: E731
        return integrate.quad(function, 0, 1, weight="alg", wvar=(-0.9, -0.9), epsrel=1e-12)[0]

    holds(
        "prior p ~ beta(0.1, 0.1); observe 10 of 10 for 0.9 * p + 0.05",
        {"mean p": moment(1) / moment(0), "evidence": moment(0) / special.beta(0.1, 0.1)},
    )


def test_a_trillion_successes_through_a_link():
    truth = Density(lambda x: bell(x, 0, 10) * np.exp(1e12 * special.log_expit(x)), 20, 27, 35, 120)
    holds(
        "prior x ~ normal(0, 10); observe 1e12 of 1e12 for logistic(x)",
        {"mean x": truth.mean(), "mean 1 - logistic(x)": truth.mean(lambda x: special.expit(-x))},
    )


def test_elements_that_share_a_far_law():
    holds("prior z[1..2] ~ normal(1e9, 3)", {"mean abs(z - 1e9)": [6 * bell(0)] * 2})


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        ("prior z ~ normal(1e9, 3)", "mean floor(z) - 1e9", -0.5),
        ("prior p ~ beta(1e12, 1)", "prob p^1e12 < 0.5", 0.5),
    ],
)
def test_rounding_is_refused_or_within_the_error(model, question, truth):
    with suppress(bayeslang.AccuracyError):
        holds(model, {question: truth})


def test_odds_next_to_certainty():
    holds("prior p ~ beta(1e12, 1)", {"median p / (1 - p)": 1 / np.expm1(np.log(2) / 1e12)})


def test_a_parameter_that_underflows():
    holds("prior x ~ gamma(3, 1); prior y ~ gamma(x, 1); prior z ~ gamma(y, 1)", {"mean z": 3})


def test_comparisons_at_a_large_offset():
    holds(
        "prior x ~ normal(1e9, 1e-3); prior y ~ normal(1e9, 2e-3); prior u ~ laplace(1e9, 1e-3)",
        {
            "mean max(x, y) - 1e9": np.sqrt(5e-6) * bell(0),
            "prob u > x + 0.001": area(lambda z: bell(z) * stats.laplace.sf(z + 1), -12, -1, 12),
        },
    )
