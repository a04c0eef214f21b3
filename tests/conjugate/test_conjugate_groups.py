"""Indexed unknowns, rows that choose, hyperparameters and huge counts."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from conjugate_models import law, unknown, updated, vector, weight
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Observation
from bayeslang.model.laws import Categorical, Dirichlet, Mixture, PointMass, Switch
from bayeslang.model.vectors import take

PAIRS = {
    "beta": (law("beta", 2, 3), lambda x: law("binomial", 9, x)),
    "gamma": (law("gamma", 2, 3), lambda x: law("poisson", ops.multiply(2, x))),
    "invgamma": (law("invgamma", 2, 3), lambda x: law("normal", 1, ops.sqrt(x))),
    "normal": (law("normal", 2, 3), lambda x: law("normal", x, 2)),
    "pareto": (law("pareto", 2, 3), lambda x: law("uniform", 0, x)),
}
rows = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=1, max_size=6)


def floats(terms, point=None):
    return [float((point or Point()).value(term)) for term in terms]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("way", ["index", "elements", "select", "switch"])
@given(rows=rows)
def test_groups_are_updated_as_separate_unknowns_are(pair, way, rows):
    prior, data = PAIRS[pair]
    keys, values = map(np.array, zip(*rows, strict=True))
    apart = [Variable("x", law=prior) for _ in range(3)]
    expected, _ = updated(*(Observation(data(apart[key]), value) for key, value in rows), terms=apart)
    x = Variable("x", 3, prior)
    factors = {
        "index": [Observation(data(take(x, keys)), values)],
        "elements": [Observation(data(take(x, key)), value) for key, value in rows],
        "select": [Observation(data(ops.select(keys, *apart)), values)],
        "switch": [Observation(Switch(keys, tuple(map(data, apart))), values)],
    }[way]
    network, _ = updated(*factors, terms=[x, *apart])
    assert weight(network).log == pytest.approx(weight(expected).log, abs=1e-10)
    for key, scalar in enumerate(apart):
        found = network.laws[scalar] if way in ("select", "switch") else network.laws[x].element(key)
        assert floats(found.terms) == pytest.approx(floats(expected.laws[scalar].terms))


@pytest.mark.parametrize("pair", ["beta", "gamma", "normal"])
def test_a_change_point_weighs_each_row_0_or_1(pair):
    prior, data = PAIRS[pair]
    values, times = vector(4, 5, 1, 0, 2), np.arange(5)
    early, late, change = Variable("a", law=prior), Variable("b", law=prior), unknown("uniform", -1, 6)
    network, _ = updated(Observation(data(ops.where(ops.less(times, change), early, late)), values))
    if pair != "normal":
        assert network.informed == {change}
    points = np.arange(6) - 0.5
    found = weight(network, {change: points}, 1).log
    for k in range(6):
        parts = [Observation(data(early if t < k else late), int(values[t])) for t in times]
        assert found[k] == pytest.approx(weight(updated(*parts)[0]).log, abs=1e-10)


def test_an_unknown_number_of_trials():
    n, p = Variable("n", law=Categorical(np.arange(1, 10))), unknown("beta", 1, 1)
    network, _ = updated(Observation(law("binomial", n, p), 3))
    assert [weight(network, {n: k}).exact for k in (2, 3, 7)] == [0, Fraction(1, 4), Fraction(1, 8)]


def test_each_element_has_its_own_mixture():
    half = Fraction(1, 2)
    x = Variable("x", 3, Mixture((PointMass(half), law("beta", 2, 5)), (Fraction(1, 4), Fraction(3, 4))))
    first = Observation(law("binomial", 10, x), vector(1, 5, 9))
    network, _ = updated(first, Observation(law("binomial", 4, take(x, 1)), 0))
    k, n = np.array([1, 5, 9]), np.array([10, 14, 10])
    ways = np.array([1, math.comb(10, 5) / math.comb(14, 5), 1])
    spike, slab = stats.binom.pmf(k, n, 0.5) / 4, stats.betabinom.pmf(k, n, 2, 5) * 3 / 4
    assert network.laws[x].weights[0] == pytest.approx(spike / (spike + slab))
    assert weight(network).log == pytest.approx(np.log(ways * (spike + slab)).sum())


def test_a_spike_and_slab_of_means():
    x = Variable("x", 2, Mixture((PointMass(0), law("normal", 0, 4)), (Fraction(1, 2),) * 2))
    network, _ = updated(Observation(law("normal", x, 3), vector(1, 8)))
    spike, slab = stats.norm.pdf([1, 8], 0, 3) / 2, stats.norm.pdf([1, 8], 0, 5) / 2
    assert network.laws[x].weights[1] == pytest.approx(slab / (spike + slab))
    assert weight(network).log == pytest.approx(np.log(spike + slab).sum())


def log_beta(*shapes):
    return sum(map(mpmath.loggamma, shapes)) - mpmath.loggamma(sum(shapes))


EXTREMES = np.array([1e-100, 1e-9, 0.3, 7.0, 1e4, 3e11, 1e30, 1e100])


@pytest.mark.parametrize("scale", [1, 1000, 10**11])
def test_hierarchical_evidence_keeps_its_digits(scale):
    a, b = unknown("halfcauchy", 1), unknown("halfcauchy", 1)
    counts, trials = np.array([0, 3, 7]) * scale, np.array([5, 9, 7]) * scale
    rates = updated(Observation(law("binomial", trials, unknown("beta", a, b, size=3)), counts))[0]
    means = ops.multiply(trials, unknown("gamma", a, b, size=3))
    events = updated(Observation(law("poisson", means), counts))[0]
    points = {a: np.repeat(EXTREMES, 8), b: np.tile(EXTREMES, 8)}
    with mpmath.workdps(160):
        for network in (rates, events):
            found = weight(network, points, 1)
            for i, (x, y) in enumerate(zip(*(map(mpmath.mpf, v) for v in points.values()), strict=True)):
                expected = 0
                for k, n in zip(counts.tolist(), trials.tolist(), strict=True):
                    if network is rates:
                        expected += log_beta(x + k, y + n - k) - log_beta(x, y) - log_beta(k + 1, n - k + 1)
                        expected -= mpmath.log(n + 1)
                    else:
                        expected += mpmath.loggamma(x + k) - mpmath.loggamma(x) - mpmath.loggamma(k + 1)
                        expected += x * mpmath.log(y / (y + n)) + k * mpmath.log(n / (y + n))
                assert abs(found.log[i] - expected) <= found.log_error[i] < 1e-10 + 1e-13 * abs(expected)


def test_a_trillion_trials_in_two_rows():
    n, ks = 10**12, (3 * 10**11, 3 * 10**11 + 10**6)
    network, _ = updated(Observation(law("binomial", n, unknown("beta", 1, 1)), vector(*ks)))
    with mpmath.workdps(40):
        ways = sum(mpmath.log(mpmath.binomial(n, k)) for k in ks)
        assert weight(network).log == pytest.approx(
            float(ways + log_beta(sum(ks) + 1, 2 * n - sum(ks) + 1)), abs=1e-11
        )


@pytest.mark.parametrize("counts", [(2, 0, 3), (2 * 10**9, 0, 30), (Fraction(1, 2), 1, 4)])
def test_dirichlet(counts):
    alphas, labels = vector(1, "0.5", 4), np.array(["a", "b", "c"], dtype=object)
    share = Variable("share", 3, Dirichlet(alphas))
    data = Categorical(labels, share)
    network, _ = updated(Observation(data, labels, vector(*counts)), Observation(data, "b"))
    after = [a + n + (k == 1) for k, (a, n) in enumerate(zip(alphas, counts, strict=True))]
    assert network.laws[share].alphas.tolist() == after
    with mpmath.workdps(40):
        expected = log_beta(*(mpmath.mpf(float(x)) for x in after)) - log_beta(1, 0.5, 4)
    assert weight(network).log == pytest.approx(float(expected), abs=1e-11)


@pytest.mark.parametrize("alpha", [0, 1, 40])
@pytest.mark.parametrize("scale", [1, 10**11])
def test_poisson_counts_that_share_a_mean(alpha, scale):
    counts, mean = [3 * scale, 2 * scale, 5 * scale], 10 * scale
    share = Variable("share", 3, Dirichlet(vector(alpha, 1, 2)))
    network, _ = updated(Observation(law("poisson", ops.multiply(mean, share)), vector(*counts)))
    with mpmath.workdps(40):
        expected = mean * mpmath.log(mean) - mean - sum(mpmath.loggamma(k + 1) for k in counts)
        expected += log_beta(counts[0] + alpha, counts[1] + 1, counts[2] + 2)
        expected -= log_beta(alpha, 1, 2) if alpha else 0
    assert weight(network).log == pytest.approx(float(expected), abs=1e-11)


def test_an_improper_prior_waits_where_a_choice_may_leave_it_without_data():
    early, late, change = unknown("gamma", 0, 0), unknown("gamma", 0, 0), unknown("binomial", 3, 0.5)
    rates = ops.where(ops.less(np.arange(3), change), early, late)
    factor = Observation(law("poisson", rates), vector(4, 5, 1))
    assert updated(factor)[0].factors == (factor,)
