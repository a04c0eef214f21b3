"""A list after `with` or `given` is planned once, and its rows are those that SciPy gives one by one."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from scipy import integrate, special, stats

from bayeslang import BayesError, Session
from bayeslang.interpreter.context.revision import Revision
from bayeslang.interpreter.functions.builtins import FUNCTIONS

RATE = "let s = 2; prior p ~ beta(s / 2, s / 2); observe 14 of 20\n"
TRIAL = (
    "let n = 20; prior p ~ beta(1, 1); prior k ~ binomial(n, p); let win = prob(p > 0.25 given k) > 0.95\n"
)
NORMAL = """let n = 9; prior d ~ normal(0, 3); prior x ~ normal(d, 2 / sqrt(n))
let win = prob(d > 0 given x) > 0.975
"""
S = np.arange(1, 61)
POSTERIOR = stats.beta(S / 2 + 14, S / 2 + 6)


@pytest.fixture
def revisions(watch):
    """Grows by one each time that the changed statements are run."""
    return watch(Revision, "__init__")


def check(script, expected):
    rows = list(Session().ask(script).values())
    for row, value in zip(rows, expected, strict=True):
        assert abs(row.value - value) <= row.abs_error + 1e-11 * abs(value)
    return rows


def winning_counts(n, level=0.95):
    k = np.arange(n + 1)
    return k[stats.beta.sf(0.25, k + 1, n - k + 1) > level]


def power(n, truth, level=0.95):
    return stats.binom.pmf(winning_counts(n, level), n, truth).sum()


def normal_power(n, truth):
    precision = n / 4 + 1 / 9
    return stats.norm.sf(stats.norm.ppf(0.975) * precision**0.5 / (n / 4), truth, 2 / n**0.5)


def posterior_mean(log_density):
    def moment(order):
        integrand = lambda x: x**order * np.exp(log_density(x))  # noqa: E731
        return integrate.quad(
            integrand, -40, 40, points=[-3, -1, 0, 1, 3], epsabs=0, epsrel=1e-12, limit=400
        )[0]

    return moment(1) / moment(0)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (RATE + "prob p > 0.6 with s = 1..60", POSTERIOR.sf(0.6)),
        (RATE + "prob p > s / 70 with s = 1..60", POSTERIOR.sf(S / 70)),
        (RATE + "odds p > 0.6 with s = 1..60", POSTERIOR.sf(0.6) / POSTERIOR.cdf(0.6)),
        (RATE + "sd p with s = 1..60", POSTERIOR.std()),
        (RATE + "mean p^2 with s = 1..60", POSTERIOR.var() + POSTERIOR.mean() ** 2),
        (RATE + "quantile(p, 0.1) with s = 1..60", POSTERIOR.ppf(0.1)),
        (RATE + "2 * cdf(p, 0.6 with s = 1..60)", 2 * POSTERIOR.cdf(0.6)),
        (RATE + "[credible(p, 0.9 with s = x)[2] for x in 1..60]", POSTERIOR.ppf(0.95)),
        (
            "let k = 0; prior p ~ beta(1, 1); observe k of 3 * k; mean p with k = 1..60",
            (S + 1) / (3 * S + 2),
        ),
        (TRIAL + "prob win given p = 0.4 with n = 1..60", [power(n, 0.4) for n in S]),
        (TRIAL + "prob win given p = (1..60) / 61 with n = 11..70", [power(n + 10, n / 61) for n in S]),
        (TRIAL + "prob win with n = 1..60", [len(winning_counts(n)) / (n + 1) for n in S]),
        (
            "let c = 0.9\n" + TRIAL.replace("0.95", "c") + "prob win given p = 0.4 with c = (40..99) / 100",
            [power(20, 0.4, (39 + c) / 100) for c in S],
        ),
        (NORMAL + "prob win given d = 0.5 with n = 1..60", normal_power(S, 0.5)),
    ],
)
def test_the_statements_run_a_few_times_for_sixty_values(script, expected, revisions):
    check(script, expected)
    assert len(revisions) <= 14


def test_a_sensitivity_analysis_by_quadrature(revisions):
    def mean(s):
        return posterior_mean(lambda x: -((x / s) ** 2) / 2 + 21 * x + 30 * special.log_expit(-x))

    script = (
        "let s = 1; prior m ~ normal(0, s); observe 21 of 30 for logistic(m); mean m with s = (1..30) / 5"
    )
    rows = check(script, [mean(s / 5) for s in range(1, 31)])
    assert {row.method for row in rows} == {"quadrature"}
    assert len(revisions) <= 10


def test_the_weight_of_a_robust_prior(revisions):
    a, b, weights = np.array([10.5, 1]), np.array([30, 1]), np.arange(41)[:, None] / 40
    shares = np.hstack([weights, 1 - weights]) * stats.betabinom.pmf(7, 20, a, b)
    shares, parts = shares / shares.sum(axis=1, keepdims=True), stats.beta(a + 7, b + 13)
    model = "let w = 0.5; prior p ~ {beta(10.5, 30): w, beta(1, 1): 1 - w}; observe 7 of 20\n"
    rows = check(model + "mean p with w = (0..40) / 40", shares @ parts.mean())
    assert {row.method for row in rows} == {"exact"}
    revisions.clear()
    check(model + "prob p > 0.3 with w = (0..40) / 40", shares @ parts.sf(0.3))
    assert len(revisions) <= 8


def test_a_power_curve_over_true_values():
    check(TRIAL + "prob win given p = (0..40) / 40", [power(20, t / 40) for t in range(41)])
    check(NORMAL + "prob win given d = (-20..60) / 10", normal_power(9, np.arange(-20, 61) / 10))


def test_a_search_for_a_sample_size(revisions):
    answer = Session().ask(TRIAL + "min([m for m in 10..120 if prob(win given p = 0.4 with n = m) >= 80%])")
    assert answer.exact == next(n for n in range(10, 121) if power(n, 0.4) >= 0.8)
    assert len(revisions) <= 5


def test_power_stays_an_exact_fraction():
    rows = Session().ask(TRIAL + "prob win given p = 0.4 with n = 10..40")
    for n, row in rows.items():
        ways = sum(comb(n, k) * 2**k * 3 ** (n - k) for k in winning_counts(n).tolist())
        assert (row.exact, row.method) == (Fraction(ways, 5**n), "exact")


def test_the_rows_that_are_rational_stay_so_among_others():
    rows = Session().ask(RATE + "prob p > 0.5 with s = 1..31")
    for s, row in rows.items():
        trials = s + 19
        ways = sum(comb(trials, k) for k in range(s // 2 + 14))
        assert row.exact == (None if s % 2 else Fraction(ways, 2**trials))


def test_a_row_that_ties_by_symmetry_is_exact():
    script = "let k = 0; prior p ~ beta(0.5, 0.5); observe k of 20; prob p > 0.5 with k = 0..20"
    assert Session().ask(script)[10].exact == Fraction(1, 2)


def test_a_second_peak_in_one_row_is_not_missed():
    values = [-1, -2, 9, *(-np.arange(3, 30) / 2 - 1).tolist()]
    script = f"let y = 0; prior r ~ normal(1, 2); observe y ~ normal(r^2, 0.5); mean r with y = {values}"
    check(
        script,
        [
            posterior_mean(lambda r, y=y: -((r - 1) ** 2) / 8 - 2 * (y - r * r) ** 2 + 2 * min(y, 0) ** 2)
            for y in values
        ],
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("let a = 1; prior r[i in 1..a] ~ beta(1, 3); mean sum(r) with a = 1..15", S[:15] / 4),
        (RATE + "let m = mean(p); prob p > m with s = 1..60", POSTERIOR.sf(POSTERIOR.mean())),
        (RATE + "prob p > mean([s, 10]) / 70 with s = 1..60", POSTERIOR.sf((S + 10) / 140)),
        (RATE + "[mean(p with s = x) for x in -5..60 if x > 0]", POSTERIOR.mean()),
    ],
)
def test_what_one_plan_cannot_answer_is_asked_row_by_row(script, expected):
    check(script, expected)


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        (RATE + "mean p with s = {}", -1),
        (RATE + "mean p / (s - 20) with s = {}", 20),
        (TRIAL + "prob win given p = 0.4 with n = {}", 2.5),
        (TRIAL + "mean p given k = {}", 21),
        ("let k = 0; prior p ~ beta(1, 1); observe k of 20; mean p with k = {}", 21),
        ("let k = 0; prior r ~ gamma(1, 1); observe [k, 2] ~ poisson(r); mean r with k = {}", 2.5),
        ("let k = 1; prior p ~ beta(0, 0); observe k of 20; mean p with k = {}", 0),
        ("let v = 3; prior t ~ student(v, 0, 1); mean t with v = {}", 1),
    ],
)
def test_a_faulty_value_in_the_middle_gives_its_own_error(script, fault):
    errors = []
    for values in ([2, 3, 4, 5, 6, fault, *range(7, 16)], fault):
        with pytest.raises(BayesError) as caught:
            Session().ask(script.format(values))
        errors.append((type(caught.value), caught.value.message))
    assert errors[0] == errors[1]


@pytest.mark.parametrize(("first", "word"), [("let q = 0.5", "with"), ("prior q ~ beta(1, 1)", "given")])
def test_a_list_is_not_evaluated_again_for_each_of_its_rows(first, word, monkeypatch):
    calls, linspace = [], FUNCTIONS["linspace"]
    monkeypatch.setitem(FUNCTIONS, "linspace", lambda *given: calls.append(0) or linspace(*given))
    text = f"{first}; prior a ~ bernoulli(q); prior b ~ bernoulli(if a then 0.9 else 0.2); observe b\n"
    found = Session().ask(text + f"prob a {word} q = linspace(0.1, 0.9, 41)")
    q = np.linspace(0.1, 0.9, 41)
    assert list(found.value.values()) == pytest.approx(0.9 * q / (0.9 * q + 0.2 * (1 - q)), rel=1e-12)
    assert len(calls) < 10
