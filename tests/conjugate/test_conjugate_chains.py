"""A random walk whose step and noise are both unknown, against a grid of dense normal models."""

import numpy as np
import pytest
from scipy import stats

import bayeslang

STEPS = 30
TIMES = np.arange(1, STEPS + 1)
READINGS = np.round(3 * np.sin(TIMES / 3) + np.cos(17 * TIMES**2), 2)
MODEL = f"""
prior q ~ lognormal(0, 0.3); prior r ~ lognormal(0, 0.3)
prior x[t in 1..{STEPS}] ~ normal(if t = 1 then 0 else x[t - 1], q)
observe y ~ normal(x, r)
"""


def averaged(quantity):
    """The posterior mean of a function of the walk's mean and covariance given the scales."""
    total = mass = 0.0
    logs = np.linspace(-1.6, 1.2, 41)
    for log_q in logs:
        walk = np.exp(2 * log_q) * np.minimum.outer(TIMES, TIMES)
        for log_r in logs:
            spread = walk + np.exp(2 * log_r) * np.eye(STEPS)
            inverse = np.linalg.inv(spread)
            misfit = READINGS @ inverse @ READINGS + (log_q**2 + log_r**2) / 0.09
            weight = np.exp(-(misfit + np.linalg.slogdet(spread)[1]) / 2)
            total += weight * quantity(walk @ inverse @ READINGS, walk - walk @ inverse @ walk)
            mass += weight
    return total / mass


def test_points_of_the_walk_and_their_differences():
    def truths(mean, covariance):
        gap = np.sqrt(covariance[4, 4] + covariance[3, 3] - 2 * covariance[3, 4])
        return np.array([mean[1], mean[14], stats.norm.cdf((mean[4] - mean[3]) / gap)])

    answers = bayeslang.run(MODEL + "mean x[2]; mean x[15]; prob x[5] > x[4]", y=READINGS)
    assert [answer.method for answer in answers] == ["quadrature"] * 3
    assert [answer.value for answer in answers] == pytest.approx(averaged(truths), rel=1e-6)


def test_two_points_of_the_walk_keep_their_dependence():
    (answer,) = bayeslang.run(MODEL + "mean x[3] * x[4]", y=READINGS)
    truth = averaged(lambda mean, covariance: mean[2] * mean[3] + covariance[2, 3])
    assert answer.value == pytest.approx(truth, rel=1e-6)
