"""Modes that one search would miss, and tails that straight rays would."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from bayeslang import BayesError, Session


def grid_mean(log_density, values):
    weights = np.exp(log_density - log_density.max())
    return (weights * values).sum() / weights.sum()


@pytest.mark.parametrize(
    ("prior", "law"),
    [("lognormal(1, 1.5)", stats.lognorm(1.5, scale=np.e)), ("uniform(0, 9)", stats.uniform(0, 9))],
)
def test_two_rates_that_can_swap_roles(prior, law):
    t, y = np.array([0.2, 0.5, 1, 3, 6, 10]), np.array([1.52, 1.14, 0.85, 0.55, 0.31, 0.13])
    logs = np.linspace(np.log(0.05), np.log(9), 900)
    a, b = np.exp(np.meshgrid(logs, logs, indexing="ij"))
    fit = np.exp(-a[..., None] * t) + np.exp(-b[..., None] * t)
    density = (
        stats.norm.logpdf(y, fit, 0.02).sum(axis=-1)
        + stats.lognorm.logpdf(a, 1.5, scale=np.exp(-1))
        + law.logpdf(b)
    )
    script = f"""prior a ~ lognormal(-1, 1.5); prior b ~ {prior}
        observe y ~ normal(exp(-a * t) + exp(-b * t), 0.02); mean a"""
    right = grid_mean(density + np.log(a * b), a)
    assert 0.25 < right < 2.5  # Both modes count.
    assert Session().ask(script, t=t, y=y).value == pytest.approx(right, rel=1e-6)


def test_a_line_through_any_two_of_the_points():
    """Given which points are outliers the model is normal, so the posterior is a sum of 2^5 normals."""
    x, y = np.arange(1.0, 6), np.array([2.0, 31, 7, -40, 12.5])
    design, prior, logs, slopes = np.column_stack([np.ones(5), x]), np.diag([50.0**2, 20.0**2]), [], []
    for inliers in map(np.array, product([False, True], repeat=5)):
        rows = design[inliers]
        spread = rows @ prior @ rows.T + 0.05**2 * np.eye(len(rows))
        fit = stats.multivariate_normal.logpdf(y[inliers], cov=spread) if inliers.any() else 0.0
        logs.append(fit + stats.norm.logpdf(y[~inliers], 0, 50).sum())
        slopes.append((prior @ rows.T @ np.linalg.solve(spread, y[inliers]))[1])
    script = """prior a ~ normal(0, 50); prior b ~ normal(0, 20)
        observe y ~ {normal(a + b * x, 0.05): 0.5, normal(0, 50): 0.5}; mean b"""
    answer = Session().ask(script, x=x, y=y)
    assert answer.value == pytest.approx(grid_mean(np.array(logs), slopes), abs=1e-7 + answer.abs_error)
    assert answer.abs_error < 1e-4


@pytest.mark.parametrize("seed", [1, 2])
def test_exchangeable_components_have_the_same_mean(seed):
    script = """prior m[1..3] ~ normal(0, 10); prior s ~ lognormal(-1, 0.2)
        let y = [-3.1, -2.8, -3.3, 0.9, 1.2, 5.5, 5.2, 5.9]
        observe y ~ {normal(m[1], s), normal(m[2], s), normal(m[3], s)}
        mean m[1] - m[2]"""
    answer = Session(seed=seed).ask(script)
    assert abs(answer.value) <= answer.abs_error < 0.3


HYPERPRIOR = """prior (a, b) ~ density((a + b)^-{}) where a > 0 and b > 0
observe [2, 9, 0, 7, 4] ~ betabinomial(10, a, b)
"""


@pytest.mark.parametrize("power", [2.2, 2.8, 3])
def test_a_mean_that_diverges_along_a_ridge(power):
    """The likelihood levels off as both shapes grow, so a + b has the prior's tail: its power 1 - `power`."""
    assert Session().ask(HYPERPRIOR.format(power) + "mean a + b").value == np.inf


def test_a_mean_that_converges_along_that_ridge():
    logs = np.linspace(-30, 30, 1201)
    total, share = np.exp(logs)[:, None], special.expit(np.linspace(-8, 8, 321))
    rising = (
        np.log(np.add.outer(base, np.arange(count))).sum(axis=-1) * sign
        for k in (2, 9, 0, 7, 4)
        for base, count, sign in ((total * share, k, 1), (total * (1 - share), 10 - k, 1), (total, 10, -1))
    )
    density = sum(rising) + (2 - 3.9) * np.log(total) + np.log(share * (1 - share))
    answer = Session().ask(HYPERPRIOR.format(3.9) + "mean a + b")
    assert answer.value == pytest.approx(grid_mean(density, total), rel=1e-5)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_mass_that_diverges_along_that_ridge(power):
    with pytest.raises(BayesError, match="improper"):
        Session().ask(HYPERPRIOR.format(power) + "mean a / (a + b)")


def test_a_flat_prior_whose_precision_depends_on_another_unknown():
    """Given d, the second datum has mean d and variance 2 + d^2 once the flat m is integrated out."""
    script = """prior m ~ flat; prior d ~ uniform(0, 2)
        observe 1 ~ normal(m, 1); observe 3 ~ normal(d * m, sqrt(2))"""
    d = np.linspace(0, 2, 200_001)[:-1] + 0.5e-5
    right = grid_mean(stats.norm.logpdf(3, d, np.sqrt(2 + d**2)), d)
    assert Session().ask(script + "; mean d").value == pytest.approx(right, rel=1e-7)


@pytest.mark.parametrize("loss", ["if sum(x) > 10 then 1e6 else 0", "1e6 * max(sum(x) - 10, 0)"])
def test_a_rare_large_loss_counts_in_a_sampled_mean(loss):
    script = f"prior x[1..5] ~ gamma(2, 4); mean tan(min(prod(x), 1)) * 1e-5 + ({loss})"
    total = stats.gamma(10, scale=1 / 4)
    right = 1e6 * (total.sf(10) if "if" in loss else total.expect(lambda s: s - 10, lb=10, epsabs=0))
    answer = Session().ask(script)
    assert answer.method == "sampling"
    assert right - answer.abs_error <= answer.value <= right + answer.abs_error + 1.6e-5
    assert answer.abs_error < right / 3
