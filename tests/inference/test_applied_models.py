"""Everyday models that have no formula, against plain sums on fine grids."""

import numpy as np
from inference_checks import Density, area, bell, holds
from scipy import special, stats


def test_a_truncated_normal_likelihood():
    y, mu, s = (
        np.array([0.1, 0.5, 2, 0.3]),
        *np.meshgrid(np.arange(-80, 40, 0.05), np.exp(np.arange(-2.5, 3.4, 0.04))),
    )
    rows = sum(stats.norm.logpdf(each, mu, s) - special.log_ndtr(mu / s) for each in y)
    weights = special.softmax(rows - mu**2 / 200 - s**2 / 18 + np.log(s))
    holds(
        "prior mu ~ normal(0, 10); prior s ~ halfnormal(3); likelihood y ~ normal(mu, s) where y > 0\n"
        f"observe y = {y.tolist()}",
        {"mean mu": (weights * mu).sum(), "mean s": (weights * s).sum()},
    )


def test_a_saturation_curve_with_unknown_noise():
    x, y = np.array([0.5, 1, 2, 4, 8]), np.array([0.9, 1.5, 2.1, 2.4, 2.7])
    u = np.linspace(-6, 6, 401)
    log_v, log_k = np.meshgrid(1.13 + 0.03 * np.sinh(u), 0.07 + 0.09 * np.sinh(u))
    scatter = sum((np.exp(log_v) * a / (np.exp(log_k) + a) - b) ** 2 for a, b in zip(x, y, strict=True))
    # With a half-normal prior, the noise integrates to a Bessel function.
    noise = special.kve(2, np.sqrt(scatter)) * np.exp(-np.sqrt(scatter)) / scatter
    weights = noise * np.exp(-(log_v**2 + log_k**2) / 8) * np.outer(np.cosh(u), np.cosh(u))
    holds(
        "prior v ~ lognormal(0, 2); prior k ~ lognormal(0, 2); prior s ~ halfnormal(1)\n"
        f"let x = {x.tolist()}; observe {y.tolist()} ~ normal(v * x / (k + x), s)",
        {"evidence": 2 * weights.sum() * 0.03 * 0.09 * 0.03**2 / (8 * np.pi) / (2 * np.pi) ** 3},
    )


def test_a_regression_on_millions_of_rows():
    x, y = np.arange(1, 9), np.array([1, 2.2, 2.9, 4.5, 5, 6.3, 7, 8])
    design, weight = np.column_stack([np.ones(8), x]), 600_000
    noise = (
        np.linalg.lstsq(design, y)[1][0] / 8
    )  # Its own spread is 0.03%, and moves the slope by less than 1e-14.
    slope = np.linalg.solve(design.T @ design + np.eye(2) * noise / weight / 100, design.T @ y)[1]
    holds(
        "prior a ~ normal(0, 10); prior b ~ normal(0, 10); prior s ~ halfnormal(5)\n"
        f"observe {y.tolist()} ~ normal(a + b * (1..8), s) weight {weight}",
        {"mean b": slope},
    )


def test_a_kink_at_each_of_many_rows():
    y = np.random.default_rng(0).laplace(2, 1, 150).round(3)
    truth = Density(lambda x: bell(x, 0, 5) * np.exp(-(np.abs(y - x) + np.log(2)).sum()), *np.unique(y))
    holds(
        f"prior x ~ normal(0, 5); observe {y.tolist()} ~ laplace(x, 1)",
        {"evidence": truth.evidence, "mean x": truth.mean()},
    )


def test_a_change_point_in_continuous_time():
    y = np.array([4, 5, 4, 1, 0, 1, 0, 2])

    def evidence(counts):
        return special.gamma(1 + counts.sum()) / (1.0 + len(counts)) ** (1 + counts.sum())

    weights = np.array([evidence(y[:k]) * evidence(y[k:]) for k in range(10)])
    weights /= weights.sum()
    holds(
        "prior t ~ uniform(0, 10); prior a ~ gamma(1, 1); prior b ~ gamma(1, 1)\n"
        f"observe {y.tolist()} ~ poisson(if (1..8) < t then a else b)",
        {
            "mean t": weights @ (np.arange(10) + 0.5),
            "prob t < 3.5": weights[:3].sum() + weights[3] / 2,
            "mode t": 3,
        },
    )


def test_an_unknown_number_of_trials():
    n = np.arange(30, 400)
    weights = stats.poisson.pmf(n, 100) * stats.betabinom.pmf(30, n, 2, 2)
    holds(
        "prior n ~ poisson(100); prior p ~ beta(2, 2); observe 30 of n for p",
        {"evidence": weights.sum(), "mean n * p": weights @ (n * 32 / (n + 4)) / weights.sum()},
    )


def test_counts_with_a_lognormal_rate():
    def chance(function):
        return area(lambda log: bell(log) * function(np.exp(log)), -12, 0, 4, 14)

    holds(
        "prior r ~ lognormal(0, 1); likelihood n ~ poisson(r)",
        {
            "prob mod(n, 2) = 0": (1 + chance(lambda r: np.exp(-2 * r))) / 2,
            "mean r given n > 50": chance(lambda r: r * special.pdtrc(50, r))
            / chance(lambda r: special.pdtrc(50, r)),
        },
    )


def test_an_unknown_minimum():
    truth = Density(lambda t: t * np.exp(-t) * 8 * t**6 / 12**3, 0, 1.5)
    holds(
        "prior least ~ gamma(2, 1); observe [1.5, 2, 4] ~ pareto(2, least)",
        {"evidence": truth.evidence, "mode least": 1.5, "credible shortest": [[truth.quantile(0.05), 1.5]]},
    )


def test_the_entropy_of_shares():
    alphas = np.array([10.5, 0.5, 3.5])
    holds(
        "prior s ~ dirichlet([0.5, 0.5, 0.5]); observe [10, 0, 3] ~ multinomial(s)",
        {"mean -sum(s * log(s))": special.digamma(15.5) - alphas @ special.digamma(alphas + 1) / 14.5},
    )
