"""Normal models, against the multivariate normal written out in full."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from conjugate_models import law, marginal, power_prior, unknown, updated, vector, weight
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bayeslang.inference.conjugate import predict
from bayeslang.inference.conjugate.bands import normals
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Variable, substitute
from bayeslang.model.factors import NormalSummary, Observation
from bayeslang.model.vectors import stack, take


def dot(coefficients, columns):
    return ops.add(*map(ops.multiply, coefficients, columns))


def check(factors, scales, term, covariance, y, cross, variance):
    """`y` has this covariance at these scales; `term` has this variance, and covariances `cross` with `y`."""
    network, replacements = updated(*factors, terms=[term])
    assert network.informed == set(scales)
    batch = {scale: np.array([value, 1.0]) for scale, value in scales.items()}
    found = np.ravel(weight(network, batch, 1).log)[0]
    assert found == pytest.approx(stats.multivariate_normal.logpdf(y, cov=covariance), abs=1e-8)
    network, (term,) = predict(network, [substitute(term, replacements)])
    assert len(network.laws) == len(scales) + 1
    point = Point(batch, 1)
    mean, sd = (float(np.ravel(point.value(t))[0]) for t in network.laws[term].terms)
    gain = np.linalg.solve(covariance, cross)
    assert (mean, sd**2) == pytest.approx((gain @ y, variance - gain @ cross), abs=1e-8)


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("whole", [True, False])
@settings(max_examples=8)
@given(seed=st.integers(0, 1000), n=st.integers(1, 7), p=st.integers(2, 4))
def test_regression(known, whole, seed, n, p):
    rng = np.random.default_rng(seed)
    x, y = (rng.integers(-2, 3, size) if whole else rng.normal(size=size) for size in ((n, p), n))
    sigma, tau = (2, 3) if known else (unknown("halfcauchy", 1), unknown("halfcauchy", 1))
    w = unknown("normal", 0, tau, size=p)
    terms, new = [take(w, k) for k in range(p)], np.arange(1, p + 1)
    factor = Observation(law("normal", dot(terms, x.T), sigma), y)
    scales = {} if known else {sigma: 2.0, tau: 3.0}
    check(
        [factor], scales, dot(terms, new.tolist()), 9 * x @ x.T + 4 * np.eye(n), y, 9 * x @ new, 9 * new @ new
    )


@pytest.mark.parametrize("groups", [4, 20])
@pytest.mark.parametrize("slope", [0, 1])
def test_random_effects_with_a_group_that_has_no_data(groups, slope):
    rng = np.random.default_rng(groups)
    keys, x, y = rng.integers(0, groups - 1, 30), slope * rng.normal(size=30), rng.normal(size=30)
    sigma, tau = unknown("halfcauchy", 1), unknown("halfcauchy", 1)
    mu, b = unknown("normal", 0, 3), unknown("normal", 0, 2)
    theta = unknown("normal", mu, tau, size=groups)
    mean = ops.add(take(theta, keys), ops.multiply(b, x)) if slope else take(theta, keys)
    covariance = 9 + 0.25 * (keys[:, None] == keys) + 4 * np.outer(x, x) + 2.25 * np.eye(30)
    new = unknown("normal", ops.add(mu, b), tau)
    check(
        [Observation(law("normal", mean, sigma), y)],
        {sigma: 1.5, tau: 0.5},
        new,
        covariance,
        y,
        9 + 4 * x,
        13.25,
    )


def test_meta_regression_with_a_scale_for_each_row():
    se, x, y = np.array([1.0, 2, 3, 1]), np.array([0.5, 1, -1, 2]), np.array([1.0, 0, 2, 5])
    tau, a, b = unknown("halfcauchy", 1), unknown("normal", 0, 3), unknown("normal", 0, 2)
    sd = ops.sqrt(ops.add(se**2, ops.power(tau, 2)))
    factor = Observation(law("normal", ops.add(a, ops.multiply(b, x)), sd), y)
    check(
        [factor], {tau: 0.5}, ops.add(a, b), 9 + 4 * np.outer(x, x) + np.diag(se**2 + 0.25), y, 9 + 4 * x, 13
    )


def walk(length, tau, sigma):
    y, states = np.sin(np.arange(length)), [unknown("normal", 0, 3)]
    for _ in y[1:]:
        states.append(unknown("normal", states[-1], tau))
    return y, states, [Observation(law("normal", x, sigma), float(v)) for x, v in zip(states, y, strict=True)]


@pytest.mark.parametrize("known", [True, False])
def test_a_random_walk(known):
    tau, sigma = (0.5, 2) if known else (unknown("halfcauchy", 1), unknown("halfcauchy", 1))
    y, states, factors = walk(60, tau, sigma)
    prior = 9 + 0.25 * np.minimum.outer(np.arange(60), np.arange(60))
    scales, term = {} if known else {tau: 0.5, sigma: 2.0}, ops.add(states[3], states[50])
    cross = prior[3] + prior[50]
    check(factors, scales, term, prior + 4 * np.eye(60), y, cross, cross[3] + cross[50])


def test_scales_far_apart():
    tau, sigma = unknown("halfcauchy", 1), unknown("halfcauchy", 1)
    y, _, factors = walk(25, tau, sigma)
    found = weight(
        updated(*factors)[0], {tau: np.array([1e-100, 1, 1e100]), sigma: np.array([1, 1e-100, 1])}, 1
    )
    still = stats.multivariate_normal.logpdf(y, cov=9 + np.eye(25))
    noiseless = stats.norm.logpdf(y[0], 0, 3) + stats.norm.logpdf(np.diff(y)).sum()
    wild = stats.norm.logpdf(y[0], 0, 10**0.5) + 24 * stats.norm.logpdf(0, 0, 1e100)
    assert found.log == pytest.approx([still, noiseless, wild], abs=1e-8)


def test_normal_inverse_gamma_is_exact():
    v = unknown("invgamma", 3, 2)
    mu = unknown("normal", 4, ops.sqrt(ops.divide(v, 2)))
    data = [NormalSummary(law("normal", mu, ops.sqrt(v)), 15, 30, 20)]
    # The scale gains half of 30 + (2 × 20 / 22) × 11² = 250.
    assert marginal(data, v).values == (13, 127)
    df, location, scale = marginal(data, mu).values
    assert (df, location, ops.power(scale, 2)) == (26, 14, Fraction(127, 13 * 22))
    scale = marginal(data, unknown("normal", mu, ops.sqrt(v))).values[2]
    assert ops.power(scale, 2) == Fraction(127 * 23, 13 * 22)


def test_each_group_may_have_its_own_variance():
    keys, y = np.array([0, 1, 0, 1, 1]), vector(1, 2, 5, 3, 7)
    mu, s = unknown("flat", size=2), power_prior(-1, size=2)
    network, replacements = updated(Observation(law("normal", take(mu, keys), take(s, keys)), y))
    network, (mu,) = predict(network, [mu])
    assert not network.informed and s in replacements
    found = np.array(network.laws[mu].terms, dtype=float)
    assert found == pytest.approx(np.array([[1, 2], [3, 4], [2, math.sqrt(7 / 3)]]))


@pytest.mark.parametrize("exact", [True, False])
def test_a_line_far_from_zero_under_the_reference_prior(exact):
    x, noise = np.arange(6), np.array([3, -1, 4, 1, -5, 9])
    y = ops.add(10**9, ops.divide(noise, 1024)) if exact else 1e9 + noise / 1024
    a, b, s = unknown("flat"), unknown("flat"), power_prior(-1)
    data = [Observation(law("normal", ops.add(a, ops.multiply(b, x + 10**9)), s), y)]
    fit = stats.linregress(x, noise / 1024)
    assert list(map(float, marginal(data, b).values)) == pytest.approx([4, fit.slope, fit.stderr], rel=1e-11)


def test_a_polynomial_in_years():
    x, y = np.arange(2000.0, 2020), np.cos(np.arange(20))
    w = [unknown("flat") for _ in range(5)]
    found = marginal([Observation(law("normal", dot(w, [x**k for k in range(5)]), 1), y)], w[4])
    with mpmath.workdps(80):
        design = mpmath.matrix([[int(t) ** k for k in range(5)] for t in x])
        inverse = (design.T * design) ** -1
        expected = (inverse * design.T * mpmath.matrix(y))[4], mpmath.sqrt(inverse[4, 4])
    assert found.values == pytest.approx(tuple(map(float, expected)), rel=1e-10)


@pytest.mark.parametrize("x", [vector(1, 2, 4, 7), np.array([0.1, 0.7, 1.3, 2.9])])
@pytest.mark.parametrize("two_scales", [False, True])
def test_an_unidentified_direction_stays_flat(x, two_scales):
    w = [unknown("flat") for _ in range(3)]
    mean = dot(w, [1, x, ops.add(ops.multiply(3, x), 1)])
    sds = [1, unknown("halfcauchy", 1)] if two_scales else [1]
    network, _ = updated(*(Observation(law("normal", mean, sd), vector(1, 3, 2, 5)) for sd in sds))
    assert [network.laws[v].family.name for v in w] == ["normal", "normal", "flat"]


def test_a_coefficient_with_another_prior_stays_outside_the_block():
    x, y = np.array([0.5, 1, -1, 2]), np.array([1.0, 0, 2, 5])
    a, b, c = unknown("normal", 0, 3), unknown("normal", 0, 2), unknown("cauchy", 0, 1)
    network, _ = updated(Observation(law("normal", dot([a, b, c], [1, x, x**2]), 1), y))
    expected = stats.multivariate_normal.logpdf(y, 0.7 * x**2, 9 + 4 * np.outer(x, x) + np.eye(4))
    assert weight(network, {c: 0.7}).log == pytest.approx(expected)


def test_slopes_that_depend_on_another_unknown():
    t, y = np.array([0.5, 1, 3, 2]), np.array([1.0, 0, 2, 5])
    a, b, k = unknown("normal", 0, 3), unknown("normal", 0, 2), unknown("halfcauchy", 1)
    network, _ = updated(Observation(law("normal", dot([a, b], [1, ops.power(t, k)]), 1), y))
    expected = stats.multivariate_normal.logpdf(y, cov=9 + 4 * np.outer(t**0.7, t**0.7) + np.eye(4))
    assert weight(network, {k: np.array([0.7])}, 1).log == pytest.approx(expected)


def test_a_variance_is_not_made_the_child_of_its_own_child():
    v = unknown("invgamma", 3, 2)
    mu = Variable("mu", law=law("laplace", 0, v))
    factor = Observation(law("normal", mu, ops.sqrt(v)), 1)
    assert updated(factor)[0].factors == (factor,)


def test_a_fitted_line_is_one_batch_of_students():
    x, y, new = np.arange(6), np.array([3, -1, 4, 1, -5, 9]), np.arange(-10, 10)
    a, b, s = unknown("flat"), unknown("flat"), power_prior(-1)
    network, _ = updated(Observation(law("normal", dot([a, b], [1, x]), s), y))
    df, location, scale = normals(network, dot([a, b], [1, new])).parameters
    fit = stats.linregress(x, y)
    assert df == 4
    assert location.astype(float) == pytest.approx(fit.intercept + fit.slope * new)
    assert scale == pytest.approx(fit.stderr * np.sqrt(x.var() + (new - x.mean()) ** 2))


def test_the_states_of_a_walk_are_one_batch_of_normals():
    y, states, factors = walk(30, 0.5, 2)
    prior = 9 + 0.25 * np.minimum.outer(np.arange(30), np.arange(30))
    gain = prior @ np.linalg.inv(prior + 4 * np.eye(30))
    mean, sd = normals(updated(*factors)[0], stack(*states)).parameters
    assert (mean, sd**2) == (pytest.approx(gain @ y), pytest.approx(4 * np.diag(gain)))
    _, states, factors = walk(30, unknown("halfcauchy", 1), 2)
    assert normals(updated(*factors)[0], stack(*states)) is None


def test_a_covariate_that_groups_absorb_stays_flat():
    rng = np.random.default_rng(0)
    keys = np.repeat(np.arange(20), 7)
    b, groups = unknown("flat"), unknown("flat", size=20)
    mean = ops.add(take(groups, keys), ops.multiply(b, rng.normal(size=20)[keys]))
    network, _ = updated(Observation(law("normal", mean, 0.3), rng.normal(size=140)))
    assert network.laws[b].family.name == "flat"
