"""Counts with no upper end are followed as far as the answer needs."""

import math

import mpmath
import numpy as np
import pytest
from finite_models import F, given, holds, unknown

from bayeslang.distributions.families.binomial import Binomial
from bayeslang.distributions.families.geometric import Geometric
from bayeslang.distributions.families.normal import Normal
from bayeslang.distributions.families.poisson import Poisson
from bayeslang.errors import AccuracyError, UndefinedError
from bayeslang.inference.elimination.domains import domain
from bayeslang.model import operators as ops
from bayeslang.model.factors import Condition, Observation
from bayeslang.model.functions import modulo
from bayeslang.model.laws import Parametric
from bayeslang.numerics.interval import Interval


def poisson(rate):
    return unknown(Parametric(Poisson, rate))


def log_poisson_above(rate, k):
    return float(mpmath.log(mpmath.gammainc(k + 1, 0, rate, regularized=True)))


@pytest.mark.parametrize("seen", [7, 300, 20_000])
def test_those_not_seen_are_poisson(seen):
    n = poisson(10)
    model = given(Observation(Parametric(Binomial, n, F(2, 5)), seen))
    assert holds(model.mean(n), seen + 6, digits=9)
    assert model.evidence.log == pytest.approx(seen * math.log(4) - 4 - math.lgamma(seen + 1), rel=1e-12)


def test_a_measurement_far_from_the_prior():
    n = poisson(3)
    counts = np.arange(1000)
    logs = np.array([k * math.log(3) - math.lgamma(k + 1) - (k - 400) ** 2 / 2 for k in counts])
    weights = np.exp(logs - logs.max())
    mean = given(Observation(Parametric(Normal, n, 1), 400)).mean(n)
    assert mean.value == pytest.approx(weights @ counts / weights.sum(), rel=1e-11)


@pytest.mark.parametrize("k", [20, 500, 10**7])
def test_a_question_far_out(k):
    n = poisson(10)
    assert given().probability(ops.less(k, n)).log == pytest.approx(log_poisson_above(10, k), rel=1e-11)


def test_a_sum_far_out():
    total = ops.add(poisson(2), poisson(3))
    assert given().probability(ops.less(150, total)).log == pytest.approx(
        log_poisson_above(5, 150), rel=1e-11
    )
    marginal = given().marginal(total)
    assert marginal.probability(Interval(151)).log == pytest.approx(log_poisson_above(5, 150), rel=1e-11)
    assert marginal.support == (0, math.inf)
    assert holds(marginal.variance(), 5)


def test_what_cannot_happen_has_probability_zero():
    n = poisson(10)
    for event in (ops.less(n, 0), ops.equal(n, F(5, 2)), ops.equal(modulo(n, 2), 2)):
        assert given().probability(event).is_zero


def test_a_bounded_question_about_a_geometric_count_is_exact():
    n = unknown(Parametric(Geometric, F(1, 2)))
    assert given(Condition(ops.less(n, 2))).mean(n).value == F(1, 3)


def test_a_large_rate_needs_only_its_bulk():
    assert len(domain(Parametric(Poisson, 10**8), {})) < 300_000
    n = poisson(10**8)
    assert holds(given().mean(ops.power(ops.subtract(n, 10**8), 2)), 10**8, digits=8)


def test_means_that_rest_on_the_tail():
    n = unknown(Parametric(Geometric, F(1, 2)))
    assert holds(given().mean(ops.power(F(3, 2), n)), 2)
    assert holds(given().mean(ops.power(10, poisson(10))), math.exp(90))
    assert given().mean(ops.power(2, n)).value == math.inf
    assert given().mean(ops.negate(ops.power(3, n))).value == -math.inf
    with pytest.raises(UndefinedError):
        given().mean(ops.power(-3, n))
    with pytest.raises(AccuracyError):
        given().mean(ops.power(F(1999, 1000), n))
