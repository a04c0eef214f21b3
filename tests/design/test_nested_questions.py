"""Questions inside questions, against sums and integrals that are written out in SciPy."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from bayeslang import Session

NODES, WEIGHTS = (each / 2 for each in np.polynomial.legendre.leggauss(400))
NODES = NODES + 0.5
TWO_ARMS = "prior xc ~ binomial(nc, pc); prior xt ~ binomial(nt, pt)"


def check(script, expected, slack=1e-9, **values):
    answer = Session().ask(script, **values)
    assert abs(answer.value - expected) <= answer.abs_error + slack
    return answer


def chance_of_gain(prior, nc, nt, margin=0.0):
    """For each pair of counts, with a flat prior on the treated rate."""
    x = NODES * (1 - margin)
    likelihood = lambda p: stats.binom.pmf(np.arange(nc + 1)[:, None], nc, p) * prior(p)  # noqa: E731
    control = likelihood(x) * WEIGHTS * (1 - margin) / (likelihood(NODES) @ WEIGHTS)[:, None]
    k = np.arange(nt + 1)[:, None]
    return control @ stats.beta.sf(x + margin, k + 1, nt - k + 1).T


def power(wins, pc, pt):
    nc, nt = (size - 1 for size in wins.shape)
    return stats.binom.pmf(np.arange(nc + 1), nc, pc) @ wins @ stats.binom.pmf(np.arange(nt + 1), nt, pt)


@pytest.mark.parametrize(
    ("prior", "density", "margin"),
    [
        ("beta(1, 1)", np.ones_like, 0.05),
        ("{beta(6, 14): 0.7, beta(1, 1): 0.3}", lambda p: 0.7 * stats.beta.pdf(p, 6, 14) + 0.3, 0.0),
        ("normal(0.3, 0.2) where 0 < pc < 1", lambda p: stats.norm.pdf(p, 0.3, 0.2), 0.0),
    ],
)
def test_power_of_two_arms(prior, density, margin):
    script = f"prior pc ~ {prior}; prior pt ~ beta(1, 1); {TWO_ARMS}"
    question = f"prob prob(pt > pc + {margin} given xc, xt) > 0.9 given pc = 0.3 and pt = 0.55"
    expected = power(chance_of_gain(density, 23, 41, margin) > 0.9, 0.3, 0.55)
    assert check(f"{script}; {question}", expected, nc=23, nt=41).abs_error < 1e-9


def test_an_end_of_an_interval_decides_as_its_tail_does():
    script = f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}"
    question = "prob credible(pt - pc, 0.8 given xc, xt)[1] > 0 given pc = 0.3 and pt = 0.55"
    check(f"{script}; {question}", power(chance_of_gain(np.ones_like, 23, 41) > 0.9, 0.3, 0.55), nc=23, nt=41)


def test_ties_with_the_threshold_are_settled():
    question = "prob prob(pt > pc given xc, xt) >= 0.5 given pc = 0.3 and pt = 0.3"
    script = f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}; {question}"
    check(script, power(np.triu(np.ones((21, 21))), 0.3, 0.3), nc=20, nt=20)


def test_unlikely_cases_are_left_out():
    n, control = 2500, np.arange(580, 930)[:, None]
    treated = control + np.arange(55, 75)
    # With flat priors, the chance is a hypergeometric tail (Altham, 1969).
    total = (control + treated + 1)[..., None]
    masses = stats.hypergeom.logpmf(treated[..., None] - np.arange(200), 2 * n + 2, total, n + 1)
    first = treated[:, 0] + (np.exp(masses).sum(axis=-1) > 0.975).argmax(axis=1)
    expected = stats.binom.pmf(control[:, 0], n, 0.3) @ stats.binom.sf(first - 1, n, 0.33)
    question = "prob prob(pt > pc given xc, xt) > 0.975 given pc = 0.3 and pt = 0.33"
    check(f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}; {question}", expected, nc=n, nt=n)


def test_too_many_cases_are_sampled():
    question = "mean mean(pt - pc given xc, xt) given pc ~ beta(3, 7) and pt ~ beta(4, 6)"
    answer = check(f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}; {question}", 0.1 * 4000 / 4002, nc=4000, nt=4000)
    assert answer.method == "sampling"


def test_looks_are_given_running_totals():
    script = """prior p ~ beta(1, 1); prior x[1..2] ~ binomial(15, p)
    prob prob(p > 0.3 given x[1]) > 0.99 or prob(p > 0.3 given x[1], sum(x)) > 0.9 given p = 0.5"""
    k = np.arange(16)
    early = stats.beta.sf(0.3, k + 1, 16 - k)[:, None] > 0.99
    late = stats.beta.sf(0.3, k[:, None] + k + 1, 31 - k[:, None] - k) > 0.9
    check(script, power(early | late, 0.5, 0.5))


def posterior_mean(function, x, prior=lambda d: stats.t.pdf(d, 4)):
    edges = (-np.inf, 0, np.inf)
    parts = [
        [
            integrate.quad(lambda d, f=f: f(d) * prior(d) * np.exp(-2 * (x - d) ** 2), a, b, epsabs=1e-13)[0]
            for a, b in pairwise(edges)
        ]
        for f in (function, lambda _: 1)
    ]
    return sum(parts[0]) / sum(parts[1])


def test_a_normal_endpoint_under_a_prior_that_is_not_conjugate():
    critical = optimize.brentq(lambda x: posterior_mean(lambda d: d > 0, x) - 0.975, 0, 3, xtol=1e-11)
    script = (
        "prior d ~ student(4, 0, 1); prior x ~ normal(d, 0.5); prob prob(d > 0 given x) > 0.975 given d = 1"
    )
    assert check(script, stats.norm.sf(critical, 1, 0.5)).abs_error < 1e-6


def test_a_difference_of_means_can_be_given():
    script = """prior a, b ~ normal(0, 2); prior x ~ normal(a, 1); prior y ~ normal(b, 1)
    mean max(0, mean(b - a given y - x))"""
    check(script, 8 / np.sqrt(10) * stats.norm.pdf(0))


def test_the_value_of_information_among_several_options():
    script = """prior d ~ normal(0.5, 1); prior x ~ normal(d, 1); let gain = [0, d, 2 * d - 1]
    mean max(mean(gain given x))"""
    sd = np.sqrt(0.5)
    excess = lambda c: sd * stats.norm.pdf((c - 0.5) / sd) + (0.5 - c) * stats.norm.sf(c, 0.5, sd)  # noqa: E731
    check(script, excess(0) + excess(1))


def test_a_finite_unknown_given_a_reading():
    script = """prior sick ~ bernoulli(0.2); prior x ~ normal(if sick then 2 else 0, 1)
    prob prob(sick given x) > 0.5 given sick"""
    check(script, stats.norm.sf(1 + np.log(4) / 2, 2))


def test_the_means_of_inner_answers_add_up():
    script = "prior t ~ normal(0, 1); prior k ~ binomial(30, logistic(t)); "
    check(script + "mean variance(t given k) + mean(t given k)^2", 1.0)


def test_a_sampled_model_is_given_a_reading():
    script = """prior a, b, c, d ~ laplace(0, 1); observe 1 ~ student(5, a + b + c + d, 1)
    prior x ~ normal(a, 1); mean mean(a given x)"""
    draws = np.random.default_rng(0).laplace(size=(4, 400_000))
    expected = np.average(draws[0], weights=stats.t.pdf(1 - draws.sum(axis=0), 5))
    assert check(script, expected, slack=0.005).method == "sampling"


def test_a_design_prior_beside_an_uncertain_spread():
    script = """prior mu ~ normal(0, 5); prior s ~ halfnormal(2); observe [1, 3, 2.5] ~ normal(mu, s)
    mean s given mu ~ uniform(0, 4)"""
    mu, s = 4 * NODES[:, None], 20 * NODES
    joint = (
        stats.halfnorm.pdf(s, scale=2)
        * np.prod([stats.norm.pdf(y, mu, s) for y in (1, 3, 2.5)], axis=0)
        * WEIGHTS
    )
    check(script, WEIGHTS @ (joint @ s / joint.sum(axis=1)), slack=1e-8)


def test_a_sampled_model_is_given_two_counts():
    script = """prior a, b, c, d ~ laplace(0, 0.5); observe 0 ~ student(5, a + b + c + d, 1)
    prior xc ~ binomial(10, logistic(a)); prior xt ~ binomial(12, logistic(b))
    prob prob(b > a given xc, xt) > 0.85 given a = 0 and b = 1"""
    a, b, *rest = np.random.default_rng(0).laplace(0, 0.5, (4, 400_000))
    control = stats.binom.pmf(np.arange(11)[:, None], 10, special.expit(a)) * stats.t.pdf(
        a + b + sum(rest), 5
    )
    treated = stats.binom.pmf(np.arange(13)[:, None], 12, special.expit(b)).T
    check(script, power((control * (b > a)) @ treated / (control @ treated) > 0.85, 0.5, special.expit(1)))


def test_costly_cases_are_screened_and_the_close_ones_integrated():
    x, y = np.linspace(-2, 2, 40), np.array([0, 0, 1, 0, 0, 0, 1, 0, 1, 1] * 4) | (np.arange(40) > 24)
    script = """prior a, b ~ normal(0, 2); observe y ~ bernoulli(logistic(a + b * x))
    prior k ~ binomial(30, logistic(a + b)); prob prob(b > 0.7 given k) > 0.9"""
    a, b = 8 * NODES[::2, None] - 4, np.append(0.7 - 4 * NODES, 0.7 + 4 * NODES)
    joint = stats.norm.pdf(a, 0, 2) * stats.norm.pdf(b, 0, 2) * WEIGHTS[::2, None] * np.tile(WEIGHTS, 2)
    joint *= np.exp(sum(special.log_expit((2 * y[i] - 1) * (a + b * x[i])) for i in range(40)))
    rate = special.expit(a + b)
    masses = np.array(
        [(joint * special.comb(30, k) * rate**k * (1 - rate) ** (30 - k)).sum(0) for k in range(31)]
    )
    wins = masses[:, b > 0.7].sum(1) > 0.9 * masses.sum(1)
    assert check(script, masses[wins].sum() / masses.sum(), 1e-7, x=x, y=y).abs_error < 1e-4


def flat_posteriors(function, n):
    k = np.arange(n + 1)[:, None]
    return function(NODES, k + 1, n - k + 1)


@pytest.mark.parametrize("best", ["p[3] > max(p[1], p[2])", "p[3] = max(p)", "argmax(p) = 3"])
def test_the_best_of_three_arms(best):
    script = f"""prior p[1..3] ~ beta(1, 1); prior k[i in 1..3] ~ binomial(12, p[i])
    prob prob({best} given k) > 0.8 given p = [0.3, 0.4, 0.6]"""
    below, density = flat_posteriors(stats.beta.cdf, 12), flat_posteriors(stats.beta.pdf, 12)
    wins = np.einsum("ix,jx,kx->ijk", below, below, density * WEIGHTS) > 0.8
    masses = stats.binom.pmf(np.arange(13), 12, [[0.3], [0.4], [0.6]])
    assert check(script, np.einsum("ijk,i,j,k", wins, *masses)).abs_error < 1e-9


def test_a_rule_on_the_expected_loss():
    # The mean of max(pc - pt, 0) is the integral of P(pt < x < pc).
    losses = (flat_posteriors(stats.beta.sf, 45) * WEIGHTS) @ flat_posteriors(stats.beta.cdf, 38).T
    question = "prob mean(max(pc - pt, 0) given xc, xt) < 0.003 given pc = 0.2 and pt = 0.35"
    script = f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}; {question}"
    assert check(script, power(losses < 0.003, 0.2, 0.35), nc=45, nt=38).abs_error < 1e-9


def test_the_expected_precision_of_a_log_odds_ratio():
    k = np.arange(37)
    variances = special.polygamma(1, k + 1) + special.polygamma(1, 37 - k)
    question = "mean sd(logit(pt) - logit(pc) given xc, xt) given pc = 0.3 and pt = 0.4"
    expected = power(np.sqrt(variances[:, None] + variances), 0.3, 0.4)
    check(f"prior pc, pt ~ beta(1, 1); {TWO_ARMS}; {question}", expected, nc=36, nt=36)


def test_the_expected_width_of_an_interval():
    k = np.arange(41)
    expected = stats.betabinom.pmf(k, 40, 2, 8) @ np.subtract(*stats.beta.ppf([[0.9], [0.1]], 2 + k, 48 - k))
    script = """let n = 5; prior p ~ beta(2, 8); prior k ~ binomial(n, p)
    2 * mean(quantile(p, 0.9 given k) - quantile(p, 0.1 given k) with n = 40)"""
    assert 0 < check(script, 2 * expected, slack=1e-14).abs_error < 1e-9


def test_future_draws_are_given_through_their_sum():
    total = optimize.brentq(lambda t: stats.gamma.cdf(0.02, 22, scale=1 / (100 + t)) - 0.9, 1, 1e4)
    script = """prior r ~ gamma(2, 100); prior t[1..20] ~ exponential(r)
    prob prob(r < 0.02 given t) > 0.9 given r = 0.012"""
    assert check(script, stats.gamma.sf(total, 20, scale=1 / 0.012)).abs_error < 1e-8


def test_future_draws_with_an_unknown_spread():
    x = np.random.default_rng(0).normal(0.8, 1.2, (200_000, 12))
    centre = x.sum(axis=1) / 12.25
    scale = np.sqrt((4 + (x**2).sum(axis=1) - 12.25 * centre**2) / 16 / 12.25)
    script = """prior v ~ invgamma(2, 2); prior m ~ normal(0, sqrt(4 * v))
    prior x[1..12] ~ normal(m, sqrt(v)); prob prob(m > 0 given x) > 0.975 given m = 0.8 and v = 1.44"""
    check(script, np.mean(centre / scale > stats.t.ppf(0.975, 16)), slack=0.003)


def test_the_sum_of_draws_does_not_stand_for_them_where_their_size_is_unknown():
    n, k = np.array([2, 3]), np.arange(4)[:, None]
    joint = stats.binom.pmf(k, n, 0.5)[:, None] * stats.binom.pmf(k, n, 0.5) / 2
    script = "prior n ~ {2, 3}; prior a, b ~ binomial(n, 0.5); mean prob(n = 3 given a, b)^2"
    check(script, np.sum(joint[..., 1] ** 2 / joint.sum(axis=2)))


def test_the_power_of_a_regression():
    design = np.column_stack([np.ones(14), np.arange(14) / 4])
    covariance = np.linalg.inv(design.T @ design + np.eye(2) / 9)
    row = (covariance @ design.T)[1]
    critical = stats.norm.ppf(0.975) * np.sqrt(covariance[1, 1])
    script = """prior a, b ~ normal(0, 3); prior y[i in 0..13] ~ normal(a + b * i / 4, 1)
    prob prob(b > 0 given y) > 0.975 given a = 0 and b = 0.6"""
    expected = stats.norm.sf(critical, 0.6 * row @ design[:, 1], np.linalg.norm(row))
    assert check(script, expected).abs_error < 1e-8


def test_the_counts_of_a_hierarchy_whose_effects_are_given():
    script = """prior mu ~ normal(0, 2); prior tau ~ halfnormal(1); prior effect[1..4] ~ normal(mu, tau)
    prior k[i in 1..4] ~ binomial(15, logistic(effect[i])); prob max(k) < 10 given effect = [0, 0, 1, -1]"""
    check(script, stats.binom.cdf(9, 15, special.expit([0, 0, 1, -1])).prod())


def test_a_bayes_factor_given_future_data_is_noted():
    script = "prior p ~ beta(1, 1); prior k ~ binomial(5, p); prob bayesfactor(p > 0.5 given k) > 3"
    assert "odds(A given DATA) / odds(A)" in Session().ask(script).notes[0]


def test_the_mean_of_a_sum_is_taken_part_by_part():
    script = """prior p ~ beta(3, 9); prior c ~ lognormal(0, 0.2); prior z ~ lognormal(log(c), 0.1)
    mean max(0, mean(5 * p - c given z))"""
    cost = stats.lognorm(np.sqrt(0.032), scale=np.exp(0.004))
    assert check(script, integrate.quad(cost.cdf, 0, 1.25)[0]).abs_error < 1e-6


def test_an_inner_posterior_has_two_peaks_for_a_few_outcomes():
    r, k = np.linspace(-16, 18, 20_001), np.arange(41)[:, None]
    joint = stats.norm.pdf(r, 1, 2) * np.exp(
        stats.binom.logpmf(k, 40, special.expit(r * r / 4 - 4).clip(0, 1 - 1e-16))
    )
    script = "prior r ~ normal(1, 2); prior k ~ binomial(40, logistic(r^2 / 4 - 4)); mean mean(r given k)^2"
    check(script, ((joint @ r) ** 2 / joint.sum(axis=1)).sum() / joint.sum())


@pytest.mark.parametrize("share", [0.1, 0.9])
@pytest.mark.parametrize("point", ["0", "1/3"])
def test_a_given_variable_may_have_a_point_mass_beside_its_density(share, point):
    """By the law of total probability. The point shows h for certain, and any other value rules it out."""
    model = f"prior h ~ bernoulli({share}); prior s ~ if h then {point} else normal(0, 1)"
    for question in ("mean prob(h given s)", "prob prob(h given s) > 0.5"):
        answer = Session().ask(f"{model}; {question}")
        assert abs(answer.value - share) <= answer.abs_error < 1e-8


def test_a_count_with_no_end_may_be_given_where_the_prior_is_not_conjugate():
    model = "prior rate ~ lognormal(0, 0.5); prior k ~ poisson(3 * rate)"
    check(f"{model}; mean mean(rate given k)", np.exp(0.125))
    sides = [np.exp(5 * way * NODES) for way in (-1, 1)]  # The rates below 1, and above it.
    below, above = (
        stats.poisson.pmf(np.arange(400)[:, None], 3 * x) @ (stats.norm.pdf(np.log(x), 0, 0.5) * 5 * WEIGHTS)
        for x in sides
    )
    check(f"{model}; prob prob(rate > 1 given k) > 0.9", (below + above) @ (above > 9 * below))
