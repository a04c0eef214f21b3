"""A computed number that is used again passes on its error and its method."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, special, stats

from bayeslang import BayesError, Session

# Five unknowns, tied only by terms that are all but zero, so that their means are sampled.
SAMPLED = """
prior x[k in 1..5] ~ normal(k / 4, 1)
observe 0 ~ student(3, sum(x) * 1e-9, 1)
let m = mean(logistic(x[1] + x[2] * x[3] * x[4] * x[5] * 1e-9))
let ms = mean(logistic(x + prod(x) * 1e-9))
"""
TRUE = np.array(
    [
        integrate.quad(lambda z, k=k: special.expit(z + k / 4) * stats.norm.pdf(z), -12, 12)[0]
        for k in range(1, 6)
    ]
)
M = TRUE[0]


@pytest.fixture(scope="module")
def sampled():
    session = Session()
    session.run(SAMPLED)
    return session


@pytest.mark.parametrize(
    ("script", "right", "slope"),
    [
        ("prior q ~ beta(mean = m, sd = 0.1); mean q", M, 1),
        ("prior q ~ beta(10 * m, 2); observe 3 of 4 for q; mean q", (10 * M + 3) / (10 * M + 6), 0.22),
        ("prior q ~ uniform(0, 2); prob q < m", M / 2, 0.5),
        ("prior q ~ uniform(0, 2) where q > m; mean q", 1 + M / 2, 0.5),
        ("prior q ~ normal(0, 1); observe m ~ normal(q, 1); mean q", M / 2, 0.5),
        ("prior q ~ normal(0, 1); prior r ~ normal(q, 1); observe m ~ normal(q, 1); mean r", M / 2, 0.5),
        ("prior q ~ normal(0, 1); observe ms ~ normal(q, 1); mean q", TRUE.sum() / 6, 0.1),
        ("prior q ~ normal(0, 1); let r = q + 3 * m; let z = mean(r); z", 3 * M, 3),
        ("prior q ~ normal(0, 1); let f(v) = mean(v); f(q + m)", M, 1),
        ("prior q ~ normal(0, 1); let f(v) = v + m; mean f(q)", M, 1),
        ("prior q ~ normal(m, 1); prior r ~ normal(2 * mean(q), 1); mean r", 2 * M, 2),
        ("prior q ~ normal(0, 1); for v in [q + m] { mean v }", M, 1),
        ("prior q ~ normal(0, 1); for v in [m] { mean q + v }", M, 1),
        ("let rest = 1 - m; prior q ~ {A: m, B: rest}; prob q = A", M, 0.4),
        ("let old = normal(m, 1); prior q ~ old; median q", M, 1),
        ("prior q ~ beta(mean = m, sd = 0.1); prior k ~ binomial(2, q); mean mean(q given k)", M, 1),
        ("pdf(exponential(m), 0)", M, 1),
        ("sum(linspace(0, m, 3))", 1.5 * M, 1.5),
    ],
)
def test_a_sampled_number_passes_on_its_error(sampled, script, right, slope):
    source = sampled.ask("m")
    answer = sampled.ask(script)
    assert answer.method == "sampling"
    assert abs(answer.value - right) <= answer.abs_error
    assert 0.9 * slope * source.abs_error < answer.abs_error < 30 * slope * source.abs_error


def test_a_bound_answer_and_a_saved_number_pass_on_their_errors(sampled):
    source = sampled.ask("m")
    bound = Session().ask("prior q ~ normal(v, 1); mean 2 * q", v=source)
    assert (bound.method, bound.abs_error) == ("sampling", pytest.approx(2 * source.abs_error))
    saved = Session().ask('prior q ~ normal(approx(0.5, 0.01, "sampling"), 1); mean 2 * q')
    assert (saved.method, saved.abs_error) == ("sampling", pytest.approx(0.02))


def test_a_filter_whose_prior_is_the_last_posterior():
    """The Kalman filter of a random walk, whose errors must not grow from round to round."""
    data, mean, variance = [0.3 * k % 2 for k in range(40)], 0.0, 1.0
    for y in data:
        gain = (variance + 0.25) / (variance + 1.25)
        mean, variance = mean + gain * (y - mean), gain
    script = "prior x ~ normal(0, 1); for y in data { prior x ~ normal(mean(x), sqrt(sd(x)^2 + 0.25))"
    answer = Session().ask(script + "; observe y ~ normal(x, 1) }; mean x", data=data)
    assert answer.value == pytest.approx(mean, abs=1e-12)
    assert answer.abs_error < 1e-12


def test_what_does_not_rest_on_the_number_stays_exact(sampled):
    script = (
        "prior q ~ normal(0, 1); observe m ~ normal(q, 1); prior p ~ beta(1, 1); observe 1 of 3 for p; mean p"
    )
    answer = sampled.ask(script)
    assert (answer.exact, answer.method) == (Fraction(2, 5), "exact")


def test_an_undecided_probability_is_part_of_the_error(sampled):
    answer = sampled.ask("prior d ~ {1..100000}; prob d <= 100000 * m")
    assert answer.abs_error >= 0.99 * sampled.ask("m").abs_error
    assert abs(answer.value - M) <= answer.abs_error + 1e-5


NEAR_A_TIE = 'let m = approx(2.90002, 0.001, "sampling");'
RARE = "prior k ~ {2.9: 1, 3: 1, 4: 98};"
RARELY_M = "prior k ~ {m: 1, 3: 1, 4: 98};"


@pytest.mark.parametrize(
    ("script", "if_tied"),
    [
        (RARE + "prob k <= m <= k or k = 4", 0.99),
        (RARE + "prob k < m or m < k", 0.99),
        (RARE + "prob abs(k - m) < 0.00001 or k = 4", 0.99),
        (RARE + "prob 2.89999 <= m - k + 2.9 < 2.90001 or k = 4", 0.99),
        (RARE + "mean if k < m then 5 else if k <= m then 6 else 5", 5.01),
        (RARE + "let hit = k <= m <= k; prob hit or k = 4", 0.99),
        (RARELY_M + "prob k = 2.9 or k = 4", 0.99),
        (RARELY_M + "prob k in [2.9, 4]", 0.99),
        (RARELY_M + "prob 2.9 <= k <= 2.9 or k = 4", 0.99),
        (RARELY_M + "mean match k { 2.9: 0, 3: 5, _: 1 }", 1.03),
        ("pdf({m: 0.25, 3: 0.75}, 2.9)", 0.25),
        ("pdf({2.9: 0.25, 3: 0.75}, m)", 0.25),
        ("pdf(binomial(3, 0.5), m + 0.1)", 0.125),
        ("prior c ~ {1: 1, 2: 49, 3: 50}; observe 2.9 ~ if c = 1 then {m, 3} else {2.9, 3}; prob c = 3", 0.5),
    ],
)
def test_a_tie_within_the_error_is_part_of_the_error(script, if_tied):
    answer = Session().ask(NEAR_A_TIE + script)
    assert answer.abs_error == pytest.approx(abs(answer.value - if_tied))
    assert answer.abs_error > 0.005


@pytest.mark.parametrize("event", ["k = m", "k <= m <= k", "k < 2.95"])
def test_a_value_that_moves_with_the_number_stays_tied(event):
    answer = Session().ask(f"{NEAR_A_TIE}{RARELY_M} prob {event}")
    assert (answer.value, answer.abs_error) == (0.01, 0)


@pytest.mark.parametrize("others", [2, 6000])
@pytest.mark.parametrize(
    "script",
    [
        "sum(d.x = m)",
        "sum(m <= d.x <= m)",
        "sum(d.x in [m])",
        "sum(d.x in [k * m for k in 1..30])",
        "data e = d where d.x = m; count(e)",
    ],
)
def test_cells_that_may_equal_the_number_are_part_of_the_error(tmp_path, others, script):
    (tmp_path / "d.csv").write_text("x\n" + "2.9\n" * 3 + "3.1\n" * others)
    answer = Session(files=tmp_path).ask(f'{NEAR_A_TIE} data d = "d.csv"; {script}')
    assert (answer.value, answer.abs_error) == (0, 3)


def test_a_truth_that_the_error_cannot_decide_is_refused(sampled):
    with pytest.raises(BayesError, match="too close to call"):
        sampled.run(f"assert pdf(exponential(m), 0) > {sampled.ask('m').value + 1e-9!r}")


@pytest.mark.parametrize("prior", ["beta(1, 1)", "beta(0.5, 0.5)", "normal(0.5, 0.2) where 0 < _ < 1"])
@pytest.mark.parametrize("event", ["b > a", "b - a > 0", "b / a > 1", "logit(b) > logit(a)"])
def test_ties_by_symmetry_are_settled(prior, event):
    """With one trial in each arm, the second looks better in just one outcome, and as good in two more."""
    model = "".join(f"prior {name} ~ {prior.replace('_', name)};" for name in "ab")
    model += "likelihood x ~ binomial(1, a); likelihood y ~ binomial(1, b);"
    for symbol, right in ((">", 1 / 4), (">=", 3 / 4)):
        answer = Session().ask(f"{model} prob prob({event} given x, y) {symbol} 0.5")
        assert abs(answer.value - right) <= answer.abs_error < 0.02  # The ties hold 1/2.


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("beta", 2, 3), ("beta", 4, 2)),
        (("beta", 2, 3), ("beta", 0.5, 1.5)),
        (("gamma", 3, 2), ("gamma", 5, 4)),
    ],
)
def test_a_rational_comparison_is_exact(first, second):
    a, b = (
        stats.beta(x, y) if name == "beta" else stats.gamma(x, scale=1 / y) for name, x, y in (first, second)
    )
    right = integrate.quad(lambda x: a.pdf(x) * b.sf(x), *a.support(), epsabs=1e-12)[0]
    answer = Session().ask("prior a ~ {}({}, {}); prior b ~ {}({}, {}); prob a < b".format(*first, *second))
    assert float(answer.exact) == pytest.approx(right, abs=1e-9)


@pytest.mark.parametrize(
    ("event", "right"),
    [("b > max(a, 0.1)", 0.495), ("b > a + exp(-1000 * a)", 0.499), ("b > a + 0.01", 0.99**2 / 2)],
)
def test_an_event_that_is_nearly_symmetric_is_integrated(event, right):
    answer = Session().ask(f"prior a ~ beta(1, 1); prior b ~ beta(1, 1); prob {event}")
    assert answer.value == pytest.approx(right, abs=1e-6)
