"""Models that take the planner's less usual turns, each against a value worked out by other means."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import integrate, special, stats

import bayeslang
from bayeslang.errors import ImproperError, UndefinedError


def ask(script):
    return bayeslang.run(script)[-1]


def holds(answer, expected, digits=7):
    return abs(answer.value - expected) <= answer.abs_error + 1e-12 * abs(expected) <= 10.0**-digits


@pytest.mark.parametrize(
    "script",
    [
        "prior m ~ flat; prior s ~ density(1 / s) where s > 0; observe 3 ~ normal(m, s); mean m",
        "prior k ~ {1..3}; prior a ~ flat; prior b ~ flat\n"
        "observe [5, 4, 0] ~ normal(if [1, 2, 3] <= k then a else b, 1); prob k = 2",
        "prior a ~ flat; prior b ~ flat; observe [0, 5] of 5 for logistic(a + b * [-1, 1]); median a",
        "prior m ~ {0: 1/2, gamma(1, 0): 1/2}; observe 1 ~ normal(m, 1); prob m = 0",
    ],
)
def test_infinite_mass_anywhere_linked_is_an_error(script):
    with pytest.raises(ImproperError):
        ask(script)


def test_a_pole_inside_the_support_leaves_no_mean():
    normals = "prior x ~ normal(3, 1); prior y ~ normal(0, 1); "
    with pytest.raises(UndefinedError):
        ask(normals + "mean y / x")
    assert ask(normals + "mean 1 / x^2").value == math.inf


def test_a_condition_that_is_almost_sure_keeps_an_answer_exact():
    assert ask("prior s ~ {1/2: 90%, beta(5, 5): 10%}; observe 7 of 10; mean s given s != 1/2").exact == F(
        3, 5
    )


def test_both_pieces_of_a_region_count():
    found = ask("prior m ~ normal(0, 1); prior y ~ normal(m, 1); observe abs(y) > 2; prob m > 1")
    both = integrate.quad(lambda m: stats.norm.pdf(m) * (special.ndtr(m - 2) + special.ndtr(-m - 2)), 1, 12)[
        0
    ]
    assert holds(found, both / (2 * special.ndtr(-math.sqrt(2))))


def test_a_condition_on_a_whole_vector():
    found = ask("prior a[1..5] ~ uniform(0, 1); mean a[1] given sum(a) < 1")
    assert holds(found, 1 / 6, digits=2)


@pytest.mark.parametrize("event", ["match k {1: true, 2: true, _: false}", "[0, 9, 9, 0][k + 1] > 2"])
def test_a_count_used_as_a_key(event):
    # 3 E[p^2 (1 - p^2)] for a uniform p.
    assert holds(ask(f"prior p ~ beta(1, 1); prior k ~ binomial(3, p^2); prob {event}"), 3 * (1 / 3 - 1 / 5))


def test_a_fraction_of_a_count_is_not_rounded_to_a_whole_number():
    rate = np.exp(stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000) * 0.1 + 2)
    median = next(k for k in range(50) if stats.poisson.cdf(k, rate).mean() >= 0.5)
    assert ask("prior r ~ lognormal(2, 0.1); likelihood y ~ poisson(r); median y / 10").value == median / 10


def test_an_unbounded_count_between_two_continuous_unknowns():
    n = np.arange(9, 3000)
    log = stats.nbinom.logpmf(n, 2, 0.1 / 1.1) + special.betaln(2 + 16, 2 + 2 * n - 16)
    log += sum(special.gammaln(n + 1) - special.gammaln(n - k + 1) for k in (7, 9))
    found = ask(
        "prior r ~ gamma(2, 0.1); prior n ~ poisson(r); prior p ~ beta(2, 2)\n"
        "observe [7, 9] ~ binomial(n, p); mean n"
    )
    assert holds(found, special.softmax(log) @ n)


def test_a_density_is_normalised_for_each_value_of_its_parent():
    script = (
        "prior t ~ gamma(2, 1); likelihood y ~ density(exp(-t * y)) where y > 0; observe y = [1, 2]; mean t"
    )
    assert holds(ask(script), (2 + 2) / (1 + 3))


def test_a_narrow_peak_far_from_zero_keeps_its_digits():
    # The prior is level there, so the posterior is the Laplace density about the datum.
    model = "prior m ~ cauchy(0, 1); observe 1e9 + 0.25 ~ laplace(m, 1e-4); "
    assert holds(ask(model + "prob m > 1e9 + 0.2501"), math.exp(-1) / 2)
    assert ask(model + "sd m").value == pytest.approx(math.sqrt(2) * 1e-4, rel=1e-8)


def test_each_sample_has_its_own_draws():
    script = "prior a ~ normal(0, 1); prior b ~ normal(0, 1); sample 50 of a; sample 50 of b"
    first, second = (list(answer.value) for answer in bayeslang.run(script))
    assert first != second and first == list(bayeslang.run(script)[0].value)


def test_a_second_question_with_the_same_condition_starts_from_the_first(monkeypatch):
    from bayeslang.inference.quadrature import problem

    session = bayeslang.Session()
    session.run("prior a ~ cauchy(0, 1); prior b ~ normal(0, 1); observe [1, 2] ~ student(5, a + b, 1)")
    session.run("median a given b > 0")
    monkeypatch.setattr(problem, "find_modes", lambda *_: pytest.fail("the peaks were sought again"))
    assert session.ask("credible for a given b > 0").method == "quadrature"


def test_a_far_tail_of_an_unbounded_count():
    n = np.arange(9, 3000)
    log = stats.nbinom.logpmf(n, 2, 1 / 2) + special.betaln(2 + 9, 2 + n - 9)
    log += special.gammaln(n + 1) - special.gammaln(n - 8)
    model = "prior r ~ gamma(2, 1); prior n ~ poisson(r); prior p ~ beta(2, 2); observe 9 ~ binomial(n, p); "
    expected = special.logsumexp(log[n > 150]) - special.logsumexp(log)
    assert ask(model + "prob n > 150").log == pytest.approx(expected, abs=1e-9)


def test_a_point_mass_outweighs_a_density():
    model = "prior h ~ {a, b}; observe seen ~ match h {a: {0, 1}, b: normal(0, 1)}; prob h = a"
    assert [bayeslang.run(model, seen=seen)[0].value for seen in (0, 0.5)] == [1, 0]


def test_an_update_survives_beside_states_that_are_summed_in_the_integrand():
    seen = [1, 1, 1, 0, 1, 0, 1, 1, 1, 1]
    found = ask(
        "prior p ~ beta(1, 1); prior z[1..10] ~ bernoulli(p)\n"
        f"observe {seen} ~ bernoulli(if z then 0.9 else 0.2)\n"
        "prior q ~ beta(1, 1); observe 9 of 10 for q; prob q > p"
    )

    def area(weight):
        return integrate.quad(lambda p: weight(p) * stats.binom.pmf(8, 10, 0.2 + 0.7 * p), 0, 1)[0]

    assert holds(found, area(stats.beta(10, 2).sf) / area(np.ones_like))


def test_a_ratio_over_many_change_points():
    counts = np.array([5, 4, 6, 5, 7, 3, 1, 0, 2, 1, 0, 1])
    found = ask(
        "prior k ~ {1..11}; prior a ~ gamma(2, 1); prior b ~ gamma(2, 1)\n"
        f"observe {counts.tolist()} ~ poisson(if (1..12) <= k then a else b); quantile(a / b, 0.1)"
    )
    k = np.arange(1, 12)
    (sa, ra), (sb, rb) = (2 + counts.cumsum()[:-1], 1 + k), (2 + counts.sum() - counts.cumsum()[:-1], 13 - k)
    weights = special.softmax(special.gammaln(sa) + special.gammaln(sb) - sa * np.log(ra) - sb * np.log(rb))
    assert weights @ stats.betaprime.cdf(found.value * ra / rb, sa, sb) == pytest.approx(0.1, abs=1e-9)


def test_an_improper_unknown_is_named():
    with pytest.raises(ImproperError, match="`level`"):
        ask("prior level ~ flat; mean")


def test_sampled_labels_keep_their_order():
    model = "prior s[{A, B, C, D}] ~ laplace(0, 1); observe [3, 2, 4, 3] ~ normal(s + sum(s)^2 / 50, 1); "
    found = ask(model + "posterior argmax(s)")
    assert found.method == "sampling" and list(found.table) == ["A", "B", "C", "D"]
