"""The best of many independent unknowns, against SciPy's integrals."""

import numpy as np
import pytest
from scipy import integrate, stats

import bayeslang
from bayeslang.inference.quadrature import extremes, integrator, largest

KEYS = np.arange(1, 13)
RATES = "prior x[1..12] ~ beta(1, 1); observe 3 * (1..12) of 40 + 9 * mod(1..12, 3) for x"
SCALES = "prior x[i in 1..12] ~ normal(i / 10, 10^(-mod(i, 3)))"
LAWS = {
    RATES: stats.beta(1 + 3 * KEYS, 41 + 9 * (KEYS % 3) - 3 * KEYS),
    SCALES: stats.norm(KEYS / 10, 10.0 ** -(KEYS % 3)),
}


@pytest.mark.parametrize("model", LAWS)
@pytest.mark.parametrize("word", ["max", "min"])
def test_the_extreme_and_its_key(model, word):
    laws = LAWS[model]
    ends = laws.ppf(1e-14).min(), laws.isf(1e-14).max()
    t, weights = np.polynomial.legendre.leggauss(20)
    edges = np.linspace(*ends, 801)
    t = (edges[:-1, None] + np.diff(edges)[:, None] * (t + 1) / 2).reshape(-1, 1)
    others = laws.logsf(t) if word == "min" else laws.logcdf(t)
    masses = np.exp(laws.logpdf(t) - others + others.sum(axis=1, keepdims=True))
    masses *= np.tile(weights, 800)[:, None] * (edges[1] - edges[0]) / 2
    chances = masses.sum(axis=0)
    table, chance, mean, key = bayeslang.run(
        f"{model}; posterior arg{word}(x); prob arg{word}(x) > 6; mean {word}(x); mean arg{word}(x)"
    )
    assert [table.table.get(k, 0) for k in KEYS] == pytest.approx(chances, abs=1e-10)
    for answer, expected in ((chance, chances[6:].sum()), (mean, (t * masses).sum()), (key, KEYS @ chances)):
        assert abs(answer.value - expected) <= answer.abs_error + 1e-12 < 1e-7


def test_a_key_far_behind_keeps_its_digits():
    (answer,) = bayeslang.run("prior x[i in 1..10] ~ normal(if i = 1 then -30 else 0, 1); prob argmax(x) = 1")
    expected = integrate.quad(lambda t: stats.norm.pdf(t + 30) * stats.norm.cdf(t) ** 9, -12, 6, epsabs=0)[0]
    assert answer.value == pytest.approx(expected, rel=1e-8, abs=0)


def test_many_labels_take_no_branch_each(monkeypatch):
    monkeypatch.delattr(integrator, "branches")
    (answer,) = bayeslang.run('prior x[[f"k{i}" for i in 1..300]] ~ gamma(2, 1); posterior argmax(x)')
    assert answer.table == pytest.approx({f"k{i}": 1 / 300 for i in range(1, 301)}, rel=1e-9)


def test_elements_that_are_not_independent():
    (answer,) = bayeslang.run("prior x ~ dirichlet(repeat(1, 10)); mean max(x)")
    assert abs(answer.value - (1 / np.arange(1, 11)).sum() / 10) <= answer.abs_error


@pytest.mark.parametrize(
    ("script", "law"),
    [
        ("prior x[1..40] ~ uniform(0, 1); let y = max(x)", stats.beta(40, 1)),
        ("prior x[i in 1..40] ~ exponential(i); let y = min(x)", stats.expon(scale=1 / 820)),
        ("prior x[1..40] ~ uniform(0, 1); let y = 3 - 3 * min(x)", stats.beta(40, 1, scale=3)),
    ],
)
def test_the_distribution_of_an_extreme(monkeypatch, script, law):
    monkeypatch.delattr(integrator, "branches")
    middle = law.median()
    expected = {
        "sd y": law.std(),
        "quantile(y, 1e-9)": law.ppf(1e-9),
        "quantile(y, 0.975)": law.ppf(0.975),
        f"pdf(y, {middle})": law.pdf(middle),
        "mode y": law.support()[1] if middle > 0.5 else 0,
    }
    for answer, value in zip(bayeslang.run("; ".join([script, *expected])), expected.values(), strict=True):
        assert abs(answer.value - value) <= answer.abs_error + 1e-14 * value < 1e-7


def test_a_condition_on_one_element():
    (answer,) = bayeslang.run("prior x[1..10] ~ uniform(0, 1); prob argmax(x) = 1 given x[1] < 0.5")
    assert answer.value == pytest.approx(0.5**9 / 10, rel=1e-8)


def test_a_mean_of_extremes_and_its_working_take_no_branch_each(monkeypatch):
    monkeypatch.delattr(extremes, "_items")
    script = (
        "prior x[1..40] ~ uniform(0, 1); mean max(x) - min(x); explain; mean max(x) - x[1]; explain sd max(x)"
    )
    spread, working, regret, other = bayeslang.run(script)
    for answer, value in ((spread, 39 / 41), (regret, 40 / 41 - 1 / 2)):
        assert abs(answer.value - value) <= answer.abs_error < 1e-9
    assert all("Integrated numerically: x." in each.value for each in (working, other))


def test_the_table_of_an_event_about_the_largest_takes_no_branch_each(watch):
    spaces = watch(integrator.Integrator, "space")
    (answer,) = bayeslang.run("prior x[1..40] ~ uniform(0, 1); posterior max(x) > 0.99")
    assert list(answer.table.values()) == pytest.approx([0.99**40, 1 - 0.99**40], rel=1e-12)
    assert len(spaces) < 10


def test_a_shortest_set_searches_for_few_quantiles(watch):
    found = watch(largest._Largest, "quantile")
    (answer,) = bayeslang.run("prior x[1..40] ~ exponential(1); credible shortest for max(x)")
    ends = np.array([answer.lower, answer.upper])
    below = -np.expm1(-ends)
    assert np.diff(below**40) == pytest.approx(0.95, rel=1e-9)
    assert np.diff(39 * np.log(below) - ends) == pytest.approx(0, abs=1e-7)
    assert sum(np.size(each.value) for each in found) < 30


def test_being_equal_to_the_smallest_takes_one_integral(watch):
    integrals = watch(largest._Largest, "_integral")
    model = "prior x[i in 1..12] ~ exponential(i)"
    chances, narrowed = bayeslang.run(f"{model}; prob x = min(x); prob min(x) = x[2] given x[1] > 1000")
    assert list(chances.value.values()) == pytest.approx(KEYS / 78, rel=1e-9)
    assert narrowed.value == pytest.approx(2 / 77, rel=1e-7)
    assert len(integrals) == 1
