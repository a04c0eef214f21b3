"""Control variates lessen a mean's error, and are left out where Stein's identity fails."""

import numpy as np
import pytest
from scipy import special, stats

import bayeslang
from bayeslang.inference.sampling import importance, solver

_COUNTS, _X = np.array([3, 0, 1, 5, 2, 0]), np.linspace(-1, 1, 6)
_POWERS = "w[1] + w[2] * x + w[3] * x^2 + w[4] * x^3"


@pytest.fixture
def adjustments(monkeypatch):
    """The plain error and the final one of each mean that control variates were tried on."""
    found, controlled = [], solver._controlled

    def recorded(draws, mean, error):
        result = controlled(draws, mean, error)
        found.append((error, result[1]))
        return result

    monkeypatch.setattr(solver, "_controlled", recorded)
    monkeypatch.setattr(solver, "PRECISION", 0.002)
    return found


@pytest.mark.parametrize("by_chains", [False, True])
def test_a_skewed_regression(adjustments, monkeypatch, by_chains):
    if by_chains:
        monkeypatch.setattr(importance, "pareto_k_ok", lambda weights: False)
    script = f"prior w[1..4] ~ normal(0, 1); observe k ~ poisson(exp({_POWERS})); mean w"
    (rows,) = bayeslang.run(script, k=_COUNTS, x=_X)
    w = np.reshape(np.meshgrid(*[np.linspace(-4.5, 4.5, 37)] * 4), (4, -1))
    eta = np.vander(_X, 4, increasing=True) @ w
    truths = w @ special.softmax(_COUNTS @ eta - np.exp(eta).sum(axis=0) - (w**2).sum(axis=0) / 2)
    for answer, truth in zip(rows.values(), truths, strict=True):
        assert abs(float(answer) - truth) < 4 / 3 * answer.abs_error
    assert np.median([final / plain for plain, final in adjustments]) < 0.5


def test_data_that_bound_an_unknown_leave_the_plain_mean(adjustments, monkeypatch):
    """The density jumps where the sum passes 3, so its gradient's mean is not 0."""
    monkeypatch.setattr(solver, "PRECISION", 0.005)
    script = "prior w[1..4] ~ lognormal(0, 0.5); observe 3 ~ uniform(0, sum(w)); mean w[1]"
    (answer,) = bayeslang.run(script)
    w = np.exp(stats.norm.ppf(stats.qmc.Sobol(4, seed=0).random(2**18)) / 2)
    truth = np.average(w.mean(axis=1), weights=(w.sum(axis=1) > 3) / w.sum(axis=1))
    assert abs(float(answer) - truth) < 4 / 3 * answer.abs_error
    assert adjustments and all(plain == final for plain, final in adjustments)
