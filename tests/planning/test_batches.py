"""A question given each of many values is planned once. Its answers against sums done with SciPy."""

import numpy as np
import pytest
from scipy import special, stats

import bayeslang
from bayeslang.interpreter.asking.inner_answers import InnerAnswers

N = 24
ARMS = f"likelihood x ~ binomial({N}, a); likelihood y ~ binomial({N}, b)\n"
K = np.arange(N + 1)


def holds(answer, expected):
    return abs(answer.value - expected) <= answer.abs_error + 1e-12 and answer.abs_error < 1e-9


@pytest.fixture
def asked_alone(watch):
    return watch(InnerAnswers, "_single")


def chance_of_gain(shape, margin):
    """P(b - a > margin) for each x and y, by a Gauss-Legendre rule."""
    t, weights = special.roots_legendre(400)
    t, weights = (t + 1) / 2 * (1 - margin), weights / 2 * (1 - margin)
    posterior = stats.beta(shape + K[:, None], shape + N - K[:, None])
    return (posterior.pdf(t) * weights) @ posterior.sf(t + margin).T


@pytest.mark.parametrize(("shape", "margin", "level"), [(1, 0, 0.9), (2, 0.1, 0.75), (3, 0, 0.5)])
def test_the_power_of_two_arms(shape, margin, level, asked_alone):
    found = bayeslang.run(
        f"prior a, b ~ beta({shape}, {shape}); {ARMS}"
        f"prob prob(b - a > {margin} given x, y) > {level} given a = 0.3 and b = 0.5"
    )[0]
    wins = chance_of_gain(shape, margin) > level + 1e-9  # Equal arms tie with 1/2, and so do not win.
    assert holds(found, stats.binom.pmf(K, N, 0.3) @ wins @ stats.binom.pmf(K, N, 0.5))
    assert len(asked_alone) < 3 * N


@pytest.mark.parametrize(
    ("inner", "reference"),
    [
        ("mean(p given k)", lambda law: law.mean()),
        ("sd(100 * p given k)", lambda law: 100 * law.std()),
        ("quantile(p, 0.05 given k)", lambda law: law.ppf(0.05)),
        ("prob(p > 0.21 given k)", lambda law: law.sf(0.21)),
    ],
)
def test_a_closed_form_after_earlier_data(inner, reference, asked_alone):
    model = "prior p ~ beta(0.5, 0.5); observe 3 of 11; likelihood k ~ binomial(400, p)\n"
    found, k = bayeslang.run(f"{model}mean {inner} given p = 0.25")[0], np.arange(401)
    assert holds(found, stats.binom.pmf(k, 400, 0.25) @ reference(stats.beta(3.5 + k, 8.5 + 400 - k)))
    assert len(asked_alone) < 10


def test_pairs_of_values_that_cannot_occur():
    model = "prior p ~ beta(2, 3); likelihood n ~ {1..30}; likelihood k ~ binomial(n, p)\n"
    found, (n, k) = bayeslang.run(model + "prob mean(p given n, k) > 0.45")[0], np.mgrid[1:31, :31]
    assert holds(found, np.sum(stats.betabinom.pmf(k, n, 2, 3) * (20 * (2 + k) > 9 * (5 + n))) / 30)


def test_a_prior_that_is_not_conjugate_is_asked_row_by_row():
    model = "prior r ~ {0.2: 1/2, 0.4: 1/2}; likelihood k ~ binomial(250, r)\n"
    found, k = bayeslang.run(model + "prob prob(r = 0.4 given k) > 0.9 given r = 0.4")[0], np.arange(251)
    low, high = (stats.binom.pmf(k, 250, r) for r in (0.2, 0.4))
    assert holds(found, high @ (high > 9 * low))


def test_a_long_list_of_comparisons():
    i = np.arange(1, 301)
    script = "prior a[i in 1..300] ~ gamma(0.5 + i / 7, 2); prior b[i in 1..300] ~ gamma(1.25 + i / 9, 1.5)"
    found = bayeslang.run(script + "; prob b > 1.1 * a")[0]
    expected = stats.betaprime.sf(1.1 * 1.5 / 2, 1.25 + i / 9, 0.5 + i / 7)
    assert all(holds(row, value) for row, value in zip(found.values(), expected, strict=True))
