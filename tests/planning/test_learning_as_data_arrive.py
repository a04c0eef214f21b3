"""One more observation costs what the first few did, and many of them lose nothing by being pooled."""

import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import integrate, stats

from bayeslang import BayesError, Session
from bayeslang.inference import leave_one_out

ROUNDS = 30
X = [F(i * 37 % 101 - 50, 25) for i in range(ROUNDS)]
Y = [F(i * i * 29 % 83, 10) for i in range(ROUNDS)]
K = [i * i % 5 for i in range(ROUNDS)]
N = [4 + i % 7 for i in range(ROUNDS)]


def fed(model, observations, question, asks_each_time=True):
    session = Session()
    session.run(model)
    for observation in observations:
        session.run(f"observe {observation}; {question * asks_each_time}")
    return session


def close(answer, expected):
    assert answer.abs_error < 1e-9 * abs(expected)
    assert abs(answer.value - expected) <= answer.abs_error + 1e-13 * abs(expected)


def beta_function(a, b):
    return F(math.factorial(a - 1) * math.factorial(b - 1), math.factorial(a + b - 1))


@pytest.mark.parametrize(
    ("model", "observation", "question"),
    [
        ("prior p ~ beta(1, 1)", "observe i of 2 * i + 1", "mean p; evidence"),
        ("prior p ~ gamma(1, 1)", "observe i ~ poisson(p * (i + 1))", "mean p"),
        ("prior p ~ gamma(1, 1)", "observe i / 7 ~ exponential(p)", "mean p"),
        ("prior p ~ {0.2, 0.5}", "observe mod(i, 3) of 3", "posterior p"),
        ("prior p[1..3] ~ beta(1, 1)", "observe 1 of i for p[1 + mod(i, 3)]", "mean p"),
        ("prior p[1..2] ~ beta(1, 1)", "observe [1, i] of i for p", "mean p"),
        ("prior p ~ normal(0, 1)", "observe sin(i) ~ normal(p, 1 + cos(i)^2)", "mean p"),
        ("prior p ~ dirichlet([1, 1, 1])", "observe 1 + mod(i, 3) ~ categorical(p)", "mean p[1]"),
        ("prior a, b ~ normal(0, 1)", "observe sin(i) ~ normal(a + b * cos(i), 1)", "mean b"),
        ("prior a, b ~ normal(0, 1)", "observe sin(i + (1..99)) ~ normal(a + b * cos(1..99), 1)", "mean b"),
        (
            'prior p ~ normal(0, 1); let s = approx(2, 0.0001, "sampling")',
            "observe i ~ normal(p, s)",
            "mean p",
        ),
        ("prior p ~ uniform(0, 1)", "observe p > i / 1000", "prob p > 0.5"),
        (
            "prior p ~ beta(1, 1)",
            "observe 1 of 3; observe 2 of 3; undo",
            "mean p; undo; mean p; observe 1 of 3",
        ),
        ("prior p ~ beta(1, 1); let s = 0", "observe 1 of 3", "let s = s + floor(9 * mean(p))"),
        (
            "prior p ~ beta(1, 1)",
            "observe 1 of 3 for p; prior q ~ beta(1, 1); observe 1 of 2 for q",
            "mean p",
        ),
        ("", "prior p# ~ beta(1, 1); observe 1 of 3 for p#", "mean p#"),
    ],
)
def test_a_late_update_costs_what_an_early_one_did(model, observation, question, count_calls):
    session = Session()
    session.run(model)

    def run(text, rounds):
        for i in rounds:
            session.run(f"let i = {i}; {text}".replace("#", str(i)))

    step = f"{observation}; {question}"
    run(step, range(1, 17))
    early = count_calls(lambda: run(step, range(17, 25)))
    run(observation, range(25, 200))
    run(step, range(200, 224))
    assert count_calls(lambda: run(step, range(224, 232))) < 1.25 * early


@pytest.mark.parametrize("asks_each_time", [True, False])
def test_counts_stay_exact(asks_each_time):
    session = fed("prior p ~ beta(2, 3)", map("{} of {}".format, K, N), "mean p", asks_each_time)
    a, b = 2 + sum(K), 3 + sum(N) - sum(K)
    assert session.ask("mean p").exact == F(a, a + b)
    evidence = math.prod(map(math.comb, N, K)) * beta_function(a, b) / beta_function(2, 3)
    assert session.ask("evidence").exact == evidence


def test_events_with_exposures_and_weights():
    rows = [f"{k} ~ poisson(r * {n}) weight {1 + k % 2}" for k, n in zip(K, N, strict=True)]
    session = fed("prior r ~ gamma(1, 2)", rows, "mean r")
    pairs = [(k, n) for k, n in zip(K, N, strict=True) for _ in range(1 + k % 2)]
    a, b = 1 + sum(k for k, _ in pairs), 2 + sum(n for _, n in pairs)
    assert session.ask("mean r").exact == F(a, b)
    constant = math.prod(F(n**k, math.factorial(k)) for k, n in pairs)
    assert session.ask("evidence").exact == constant * 2 * math.factorial(a - 1) / b**a


def test_waits_whole_and_cut_short():
    rows = [f"{y + 1} ~ exponential({n} * r) censored {k} = 0" for y, n, k in zip(Y, N, K, strict=True)]
    session = fed("prior r ~ gamma(1, 2)", rows, "mean r")
    a, b = 1 + sum(map(bool, K)), 2 + sum((y + 1) * n for y, n in zip(Y, N, strict=True))
    assert session.ask("mean r").exact == a / b
    constant = math.prod(n for n, k in zip(N, K, strict=True) if k)
    close(session.ask("evidence"), float(constant * 2 * math.factorial(a - 1) / b**a))


def test_hypotheses_have_the_likelihood_of_all_the_data():
    rows = [f"{k} of {n} for p" for k, n in zip(K[:12], N, strict=False)]
    session = fed("prior q ~ beta(1, 1); observe 1 of 2; prior p ~ {1/4, 1/2}", rows, "posterior p")
    chances = [
        math.prod(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k, n in zip(K[:12], N, strict=False))
        for p in (F(1, 4), F(1, 2))
    ]
    assert session.ask("prob p = 1/2").value == pytest.approx(float(chances[1] / sum(chances)), rel=1e-12)
    likelihoods = np.array(session.ask("posterior p").likelihood.number, float)
    assert likelihoods == pytest.approx(np.array(chances, float), rel=1e-11, abs=0)


@pytest.mark.parametrize("noise", ["", " + sin(1)"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_regression_with_known_scales(noise, scale):
    rows = [f"{y}{noise} ~ normal(1 + a + b * {x * scale}, {n})" for x, y, n in zip(X, Y, N, strict=True)]
    session = fed("prior a, b ~ normal(0, 2)", rows, "mean b")
    design, sd = np.array([[1, x * scale] for x in X], float), np.array(N, float)
    y = np.array(Y, float) - 1 + bool(noise) * math.sin(1)
    precision = design.T @ (design / sd[:, None] ** 2) + np.eye(2) / 4
    mean = np.linalg.solve(precision, design.T @ (y / sd**2))
    close(session.ask("mean b"), mean[1])
    close(session.ask("variance a"), np.linalg.inv(precision)[0, 0])
    expected = stats.multivariate_normal(cov=4 * design @ design.T + np.diag(sd**2)).logpdf(y)
    assert session.ask("evidence").log == pytest.approx(expected, abs=1e-8)


def test_regression_with_an_unknown_scale():
    model = "prior a, b ~ flat; prior s ~ density(1 / s) where s > 0"
    rows = [f"{y} ~ normal(a + b * {x}, s)" for x, y in zip(X, Y, strict=True)]
    fit = stats.linregress(np.array(X, float), np.array(Y, float))
    expected = stats.t(ROUNDS - 2, fit.slope, fit.stderr).ppf(0.9)
    close(fed(model, rows, "", False).ask("quantile(b, 0.9)"), expected)


@pytest.mark.parametrize("noise", [0, 1])
def test_lists_that_arrive_in_batches(noise):
    rows = [
        f"mod({i} * k, 7) + sin({noise}) ~ normal(a + b * k / 8, {1 + i % 2}) weight 1 + mod(k, 2)"
        for i in range(12)
    ]
    session = fed("let k = 1..50; prior a, b ~ normal(0, 2)", rows, "mean b")
    i, k = np.array([(i, k) for i in range(12) for k in range(1, 51) for _ in range(1 + k % 2)]).T
    design, y, sd = np.c_[k**0, k / 8], i * k % 7 + math.sin(noise), 1.0 + i % 2
    precision = design.T @ (design / sd[:, None] ** 2) + np.eye(2) / 4
    pull = [sum(map(lambda x, y: F(x) * F(y), x / sd**2, y)) for x in design.T]  # Floats would round.
    (a, b), (_, c) = (map(F, row) for row in precision)
    mean = np.array([c * pull[0] - b * pull[1], a * pull[1] - b * pull[0]]) / (a * c - b * b)
    mean = mean.astype(float)
    close(session.ask("mean b"), mean[1])
    joint = stats.norm.logpdf(y, design @ mean, sd).sum() + stats.norm.logpdf(mean, 0, 2).sum()
    expected = joint - stats.multivariate_normal(cov=np.linalg.inv(precision)).logpdf([0, 0])
    assert session.ask("evidence").log == pytest.approx(expected, abs=1e-8)


def test_long_lists_of_keys_are_pooled_once_that_pays():
    rows = [f"mod({i} * (1..40), 5) of 4 for p" for i in range(ROUNDS)]
    session = fed("prior p[1..40] ~ beta(1, 1)", rows, "mean p[1]")
    counts = np.arange(ROUNDS)[:, None] * np.arange(1, 41) % 5
    assert session.ask("mean p[7]").exact == F(1 + int(counts[:, 6].sum()), 2 + 4 * ROUNDS)
    logs = (math.log(beta_function(1 + k, 1 + 4 * ROUNDS - k)) for k in counts.sum(axis=0).tolist())
    expected = sum(logs) + sum(math.log(math.comb(4, k)) for k in counts.flat)
    assert session.ask("evidence").log == pytest.approx(expected, abs=1e-9)
    assert len(session._state.model.posterior.parts.networks[0].factors) < 12


def test_draws_that_are_not_conjugate():
    model = "prior m ~ laplace(0, 3)"
    rows = [f"{y} ~ {'cauchy' if k else 'normal'}(m * {n}, 9)" for y, k, n in zip(Y, K, N, strict=True)]
    y, n, is_cauchy = np.array(Y, float), np.array(N), np.array(K) > 0

    def joint(m, power):
        each = np.where(is_cauchy, stats.cauchy.pdf(y, m * n, 9), stats.norm.pdf(y, m * n, 9))
        return m**power * math.exp(-abs(m) / 3) / 6 * np.prod(each)

    mass, moment = (integrate.quad(joint, -5, 6, (k,), points=[0], epsabs=0)[0] for k in (0, 1))
    session = fed(model, rows, "", False)
    assert session.ask("mean m").value == pytest.approx(moment / mass, rel=1e-7)
    assert session.ask("evidence").value == pytest.approx(mass, rel=1e-7)


def test_keys_and_parts_that_are_joined_later():
    rows = [
        f"{k} of {n} for {['r[1]', 'r[3]', 'q'][i % 3]}" for i, (k, n) in enumerate(zip(K, N, strict=True))
    ]
    session = fed("prior r[1..3] ~ beta(1, 1); prior q ~ beta(1, 1)", rows, "mean q")
    first, third, q = (stats.beta(1 + sum(K[i::3]), 1 + sum(N[i::3]) - sum(K[i::3])) for i in range(3))
    assert list(session.ask("mean r").value.values()) == pytest.approx([first.mean(), 0.5, third.mean()])
    before = session.ask("evidence").value
    session.run("observe q > r[1]")
    chance = integrate.quad(lambda x: q.pdf(x) * first.cdf(x), 0, 1)[0]
    assert session.ask("evidence").value == pytest.approx(before * chance, rel=1e-7)


def test_conditions_keep_the_tightest_and_each_value_ruled_out():
    rows = [f"{k} < x <= {100 - n} and x != {3 * i}" for i, (k, n) in enumerate(zip(K, N, strict=True))]
    session = fed("prior x ~ {1..100}", rows, "mean x")
    left = [x for x in range(max(K) + 1, 101 - max(N)) if x % 3 or x >= 3 * ROUNDS]
    assert session.ask("mean x").exact == F(sum(left), len(left))
    assert session.ask("evidence").exact == F(len(left), 100)
    with pytest.raises(BayesError, match="probability zero"):
        session.run("observe x = 9")


def test_rounding_does_not_build_up():
    values = [1e9 + math.sin(i) for i in range(1, 201)]
    rows = [f"1e9 + sin({i}) ~ normal(m, 1)" for i in range(1, 201)]
    answer = fed("prior m ~ flat", rows, "mean m").ask("mean m")
    assert abs(F(answer.value) - sum(map(F, values)) / 200) <= min(answer.abs_error, 1.2e-7)


def test_every_observation_is_still_seen(tmp_path):
    session = Session(tmp_path)
    session.run("let n = 3; prior p ~ beta(1, 1)")
    for _ in range(20):
        session.run("observe 1 of n; mean p")
    session.run('let m = mean(p); observe 2 of 2; mean p; undo; save "all.bayes"')
    again = Session(tmp_path)
    again.run('include "all.bayes"')
    for each in (session, again, pickle.loads(pickle.dumps(session))):
        assert each.ask("mean p").exact == each.ask("m").exact == F(21, 62)
        assert each.ask("mean p with n = 4").exact == F(21, 82)
        assert each is again or each.ask("mean p + m with n = 4").exact == 2 * F(21, 82)
        close(each.ask("loo"), 20 * stats.betabinom(3, 20, 39).logpmf(1))
    assert "observe 1 of n" in session.ask("explain mean p").value
    assert "beta(alpha = 21, beta = 41)" in session.ask("explain mean p").value


def test_declaring_again_drops_only_what_rests_on_it():
    session = fed("prior p, z ~ beta(1, 1)", ["1 of 3 for p"] * 10, "mean p")
    for link in ("q", "p * q"):
        session.run(f"prior q ~ beta(1, 1); observe 1 of 1 for {link}; mean q; prior q ~ beta(1, 1)")
        assert [x.exact for x in session.run("mean p; mean q")] == [F(11, 32), F(1, 2)]


def test_loo_of_separate_statements_fits_few_of_them_again(watch):
    refits = watch(leave_one_out._LeaveOneOut, "_refit")
    session = fed("prior p ~ {0.2, 0.5, 0.7}", map("{} of {}".format, K, N), "", False)
    rows = stats.binom.pmf(np.c_[K], np.c_[N], [0.2, 0.5, 0.7])
    logs = np.log(rows.prod(axis=0).sum() / (rows.prod(axis=0) / rows).sum(axis=1))
    answer = session.ask("loo")
    close(answer, logs.sum())
    assert answer.worst[0] == (f"observation {logs.argmin() + 1}", pytest.approx(logs.min()))
    assert len(refits) < 5


def test_an_inherited_error_follows_each_observation_and_undo():
    session, total = fed('prior m ~ normal(0, 1); let s = approx(2, 0.0001, "sampling")', [], ""), 0
    for count, y in enumerate(Y[:20], 1):
        total += y
        answer = session.ask(f"observe {y} ~ normal(m, s); mean m")
        session.run("observe 1000 ~ normal(m, s); mean m; undo" * (count % 7 == 0))
        mean, above, below = (float(total) / (count + sd**2) for sd in (2, 1.9999, 2.0001))
        assert (answer.value, answer.abs_error) == pytest.approx(
            (mean, max(above - mean, mean - below)), rel=1e-8
        )


def test_long_lists_of_normal_draws_are_added_up_once_they_are_asked_about_again():
    rows = [f"mod({i} * (1..5001), 7) ~ normal(m * mod(1..5001, 2), 1)" for i in range(1, 26)]
    session = fed("prior m ~ normal(0, 1)", rows, "mean m")
    total = sum(i * k % 7 for i in range(1, 26) for k in range(1, 5002, 2))
    assert session.ask("mean m").value == pytest.approx(total / (1 + 25 * 2501), rel=1e-12)
    assert len(session._state.model.posterior.parts.networks[0].factors) < 8
