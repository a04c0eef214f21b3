"""`loo`, `replicate` and `posterior(X)`, against refits and simulations that are written out."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bayeslang import BayesError, Session

rng = np.random.default_rng(5)
X = rng.normal(size=60).round(2)
Y = (1 + 0.5 * X + rng.normal(size=60)).round(2)
EXPOSURE = rng.uniform(1, 3, 60).round(2)
COUNTS = rng.poisson(2 * EXPOSURE)
WINS = (rng.random(60) < special.expit(X)).astype(int)


def check(script, expected, slack=1e-9, **values):
    answer = Session().ask(script, **values)
    assert abs(answer.value - expected) <= answer.abs_error + slack
    return answer


def regression(row, is_known):
    design, kept = np.column_stack([np.ones(60), X]), np.arange(60) != row
    covariance = np.linalg.inv(design[kept].T @ design[kept] + np.eye(2) / 9)
    mean = covariance @ design[kept].T @ Y[kept]
    spread = 1 + design[row] @ covariance @ design[row]
    if is_known:
        return stats.norm.logpdf(Y[row], design[row] @ mean, np.sqrt(spread))
    shape, scale = 2 + 59 / 2, 1 + (Y[kept] @ Y[kept] - mean @ np.linalg.solve(covariance, mean)) / 2
    return stats.t.logpdf(Y[row], 2 * shape, design[row] @ mean, np.sqrt(spread * scale / shape))


@pytest.mark.parametrize("variance", ["let v = 1", "prior v ~ invgamma(2, 1)"])
def test_loo_of_a_conjugate_regression(variance):
    script = (
        f"{variance}; prior a, b ~ normal(0, sqrt(9 * v)); observe d.y ~ normal(a + b * d.x, sqrt(v)); loo"
    )
    logs = [regression(row, variance.startswith("let")) for row in range(60)]
    answer = check(script, sum(logs), d=pd.DataFrame({"x": X, "y": Y}))
    assert answer.method == "closed form"
    assert answer.standard_error == pytest.approx(np.sqrt(60) * np.std(logs, ddof=1))
    assert f"row {np.argmin(logs) + 1} " in str(answer)


def test_loo_of_counts_with_exposures_and_weights():
    weights = np.arange(60) % 3
    shape, rate = 2 + weights @ COUNTS - COUNTS, 1 + weights @ EXPOSURE - EXPOSURE
    expected = weights @ stats.nbinom.logpmf(COUNTS, shape, rate / (rate + EXPOSURE))
    script = "prior r ~ gamma(2, 1); observe k ~ poisson(r * t) weight w; loo"
    assert check(script, expected, k=COUNTS, t=EXPOSURE, w=weights).method == "closed form"


def on_a_grid(likelihoods, prior):
    joint = prior * likelihoods.prod(axis=0)
    return -np.log((joint / likelihoods).sum(axis=1) / joint.sum()).sum()


def test_loo_by_reweighting():
    slope = np.linspace(-3, 6, 2001)
    likelihoods = stats.bernoulli.pmf(WINS[:, None], special.expit(X[:, None] * slope))
    script = "prior b ~ normal(0, 2); observe y ~ bernoulli(logistic(b * x)); loo"
    answer = check(script, on_a_grid(likelihoods, stats.norm.pdf(slope, 0, 2)), x=X, y=WINS)
    assert answer.method == "sampling"
    assert answer.abs_error < 0.1


def test_loo_of_censored_draws():
    times, cut, rate = np.array([1.0, 2.5, 4.0, 0.3]), np.array([0, 0, 1, 0]), np.linspace(1e-9, 12, 200_001)
    likelihoods = rate ** (1 - cut[:, None]) * np.exp(-times[:, None] * rate)
    script = "prior r ~ gamma(2, 1); observe t ~ exponential(r) censored c = 1; loo"
    check(script, on_a_grid(likelihoods, stats.gamma.pdf(rate, 2)), 1e-6, t=times, c=cut)


def test_loo_where_a_draw_bounds_the_unknown():
    # Without the largest draw the scale is above 2, with shape 4, and else above 5.
    expected = np.log(4 / 5 * 2**4 / 5**5) + 2 * np.log(4 / 5 / 5)
    check("prior top ~ pareto(2, 1); observe [1.5, 2, 5] ~ uniform(0, top); loo", expected)


def test_loo_compares_models():
    script = """prior model ~ {fair, bent}; prior p ~ if model = fair then 0.5 else beta(1, 1)
    observe [1, 1, 0] ~ bernoulli(p); loo given model = bent"""
    check(script, np.log(1 / 2 * 1 / 2 * 1 / 4))


def test_loo_needs_a_proper_prediction():
    with pytest.raises(BayesError, match="improper"):
        Session().ask("prior mu ~ flat; observe 3 ~ normal(mu, 1); loo")


def test_replicates_keep_their_predictors():
    script = """prior b ~ normal(0, 2); observe d.y ~ normal(b * d.x, 1)
    prob max(replicate(d.y)) > max(d.y) - 1"""
    variance = 1 / (X @ X + 1 / 4)
    slope = variance * (X @ Y) + np.sqrt(variance) * stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    expected = 1 - stats.norm.cdf(Y.max() - 1 - X[:, None] * slope).prod(axis=0).mean()
    check(script, expected, 1e-4, d=pd.DataFrame({"x": X, "y": Y}))


def test_a_frozen_posterior_without_a_formula_is_updated_as_the_model_would_be():
    model = "prior s ~ halfcauchy(2); observe [1.2, -0.4, 3.1] ~ student(4, 0, s)"
    script = f"{model}; prior t ~ posterior(s); observe 6 ~ normal(0, t); mean t"
    s = np.exp(np.linspace(-8, 14, 20_001))
    joint = s * stats.halfcauchy.pdf(s, scale=2) * stats.norm.pdf(6, 0, s)
    joint *= np.prod([stats.t.pdf(y, 4, 0, s) for y in (1.2, -0.4, 3.1)], axis=0)
    assert check(script, joint @ s / joint.sum()).abs_error < 1e-5


def test_a_frozen_posterior_that_was_sampled_passes_on_its_error():
    model = "prior a, b, c, d ~ laplace(0, 1); observe 1 ~ student(5, a + b + c + d, 1)"
    draws = np.random.default_rng(0).laplace(size=(4, 400_000))
    weights = stats.t.pdf(1 - draws.sum(axis=0), 5) * stats.norm.pdf(2 - draws[0])
    script = f"{model}; prior t ~ posterior(a); observe 2 ~ normal(t, 1); mean t"
    answer = check(script, np.average(draws[0], weights=weights), 0.005)
    assert answer.method == "sampling"
    assert answer.abs_error > 0.003


def test_a_check_that_no_replicate_passes_is_answered():
    script = "prior m ~ normal(0, 1); observe y ~ normal(m, 1); prob max(replicate(y)) >= max(y)"
    assert check(script, 0, y=np.append(X, 12)).abs_error < 0.002


def test_data_that_are_bound_again_can_be_replicated():
    session = Session()
    session.run("prior r ~ gamma(2, 1); observe k ~ poisson(r)", k=[1, 4])
    assert session.ask("mean sum(replicate(k))", k=[1, 4]).value == pytest.approx(2 * 7 / 3)
    with pytest.raises(BayesError, match="no `observe`"):
        session.ask("mean sum(replicate(k))", k=[1, 5])


@pytest.mark.parametrize(
    ("data", "first", "second", "other"),
    [
        ("[[1, 2], [0, 4], [3, 3]]", "replicate(y)[1][1]", "replicate(y)[1][2]", "replicate(y)[2][2]"),
        ("([1, 0, 3], [2, 4, 3])", "replicate(y)[1][1]", "replicate(y)[2][1]", "replicate(y)[2][2]"),
    ],
)
def test_replicates_of_an_mvnormal_keep_its_correlation(data, first, second, other):
    model = f"prior a, b ~ normal(0, 2); let y = {data}; observe y ~ mvnormal([a, b], [[1, 0.8], [0.8, 2]])"
    shared = np.linalg.inv(3 * np.linalg.inv([[1, 0.8], [0.8, 2]]) + np.eye(2) / 4)[0, 1]
    check(f"{model}; covariance({first}, {second})", shared + 0.8)
    check(f"{model}; covariance({first}, {other})", shared)


def test_loo_of_any_conjugate_model_takes_one_plan():
    squares = (Y - 1) ** 2 / 2
    shape, scale = 2 + 59 / 2, 2 + squares.sum() - squares
    expected = stats.t.logpdf(Y, 2 * shape, 1, np.sqrt(scale / shape)).sum()
    script = "prior v ~ invgamma(2, 2); observe y ~ normal(1, sqrt(v)); loo"
    assert check(script, expected, y=Y).method == "closed form"


def test_loo_is_not_a_reserved_word():
    assert Session().ask("let loo = 3; loo").value == 3
