"""What `predict` leaves, against integrals over the parent and against textbook fractions."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from conjugate_models import integral, law, marginal, unknown, vector
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bayeslang.inference.conjugate import break_sticks, predict, shares
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Observation
from bayeslang.model.laws import Categorical, Dirichlet
from bayeslang.model.vectors import argmax, take, total
from bayeslang.numerics.interval import Interval

PARENTS = {
    "beta": lambda a, b: stats.beta(a, b),
    "gamma": lambda a, b: stats.gamma(a, scale=1 / b),
    "invgamma": lambda a, b: stats.invgamma(a, scale=b),
    "normal": stats.norm,
    "pareto": lambda a, b: stats.pareto(a, scale=b),
}
CHILDREN = [
    ("beta", lambda x: law("bernoulli", ops.divide(x, 2)), lambda x: stats.bernoulli(x / 2), 0),
    ("beta", lambda x: law("binomial", 5, ops.subtract(1, x)), lambda x: stats.binom(5, 1 - x), 2),
    ("gamma", lambda x: law("poisson", ops.multiply(3, x)), lambda x: stats.poisson(3 * x), 2),
    ("gamma", lambda x: law("exponential", ops.multiply(3, x)), lambda x: stats.expon(0, 1 / (3 * x)), 2),
    ("gamma", lambda x: law("gamma", 3, x), lambda x: stats.gamma(3, 0, 1 / x), 0.5),
    ("gamma", lambda x: law("normal", 1, ops.power(x, Fraction(-1, 2))), lambda x: stats.norm(1, x**-0.5), 2),
    ("invgamma", lambda x: law("exponential", ops.divide(1, x)), lambda x: stats.expon(0, x), 2),
    ("invgamma", lambda x: law("lognormal", 1, ops.sqrt(x)), lambda x: stats.lognorm(x**0.5, 0, math.e), 2),
    ("normal", lambda x: law("normal", ops.subtract(1, x), 2), lambda x: stats.norm(1 - x, 2), 2),
    ("normal", lambda x: law("lognormal", x, 2), lambda x: stats.lognorm(2, 0, np.exp(x)), 2),
    ("pareto", lambda x: law("uniform", 0, x), lambda x: stats.uniform(0, x), 0.5),
]


def predicted(*terms):
    return predict(Network.of((), terms), terms)


@pytest.mark.parametrize(("parent", "child", "oracle", "at"), CHILDREN)
@settings(max_examples=4)
@given(a=st.integers(1, 6), b=st.integers(1, 6))
def test_a_predictive_agrees_with_integration(parent, child, oracle, at, a, b):
    network, (term,) = predicted(Variable("y", law=child(unknown(parent, a, b))))
    ((variable, predictive),) = network.laws.items()
    reach, before = Point({variable: at}).value(term), Point({variable: at - 0.1}).value(term)
    found = predictive.chance(Interval(high=at) if before < reach else Interval(low=at), Point())
    prior = PARENTS[parent](a, b)
    expected = integral(lambda x: prior.pdf(x) * oracle(x).cdf(float(reach)), *prior.support())
    assert math.exp(found.log) == pytest.approx(expected, abs=1e-8)


def test_children_of_one_parent_become_an_exact_chain():
    p = unknown("beta", 1, 1)
    children = [unknown("bernoulli", p), unknown("binomial", 3, p), unknown("bernoulli", ops.subtract(1, p))]
    network, _ = predicted(*children)
    assert list(network.laws) == children
    for x, y, z in itertools.product(range(2), range(4), range(2)):
        point = Point(dict(zip(children, (x, y, z), strict=True)))
        found = math.prod(law.mass(point.value(child), point).exact for child, law in network.laws.items())
        assert found == Fraction(math.comb(3, y), 6 * math.comb(5, x + y + 1 - z))


def test_two_draws_from_a_dirichlet():
    share = Variable("share", 3, Dirichlet(vector(1, 2, 3)))
    first, second = (Variable("draw", law=Categorical(vector(7, 8, 9), share)) for _ in range(2))
    network, _ = predicted(first, second)
    assert network.laws[first].mass(8, Point()).exact == Fraction(2, 6)
    assert network.laws[second].mass(8, Point({first: 8})).exact == Fraction(3, 7)


def test_a_parent_that_is_asked_about_or_improper_stays():
    p, haldane = unknown("beta", 2, 1), unknown("beta", 0, 1)
    assert p in predicted(p, unknown("binomial", 3, p))[0].laws
    assert haldane in predicted(unknown("binomial", 3, haldane))[0].laws


def test_a_difference_or_a_sum_of_normals_is_one_normal():
    a = unknown("normal", 1, 3)
    b = unknown("normal", ops.multiply(2, a), 4)
    assert marginal([], ops.subtract(b, a)).values == (1, 5)
    assert marginal([], total(unknown("normal", a, 12, size=3))).values[0] == 3
    assert ops.power(marginal([], total(unknown("normal", a, 12, size=3))).values[1], 2) == 81 + 3 * 144
    network, (event,) = predicted(ops.less(a, b))
    ((difference, found),) = network.laws.items()
    assert found.terms == (-1, 5) and Point({difference: -1}).value(event)


def test_dependent_combinations_keep_their_joint_law():
    a, b, c = (unknown("normal", 0, sd) for sd in (1, 2, 3))
    network, terms = predicted(ops.add(a, b), ops.add(b, c), ops.add(c, ops.negate(a), 5))
    first, second = network.laws
    point = Point({first: 10, second: 3})
    assert [point.value(term) for term in terms] == [10, 3, -2]
    mean, sd = network.laws[second].terms
    assert (point.value(mean), ops.power(sd, 2)) == (8, 13 - Fraction(16, 5))


def test_a_dirichlet_becomes_as_few_betas_as_are_needed():
    share = Variable("share", 5, Dirichlet(vector(1, 2, 3, 4, 5)))
    assert marginal([], ops.add(take(share, 1), take(share, 3))).values == (6, 9)
    assert predicted(total(share))[1] == [1]
    network, (term,) = predicted(ops.subtract(take(share, 2), take(share, 0)))
    assert [law.terms for law in network.laws.values()] == [(3, 12), (1, 11)]
    assert Point(dict.fromkeys(network.laws, Fraction(1, 3))).value(term) == Fraction(1, 9)
    assert [law.family.name for law in predicted(argmax(share))[0].laws.values()] == ["gamma"]
    assert shares(share.law).parameters[1].tolist() == [14, 13, 12, 11, 10]


def test_only_the_sticks_that_data_mentions_are_constrained():
    share = Variable("share", 4, Dirichlet(vector(1, 2, 3, 4)))
    network, replacements = break_sticks(Network.of([Observation(law("binomial", 5, take(share, 2)), 1)]))
    assert [network.laws[stick].terms for stick in network.informed] == [(3, 7)]
    assert Point(dict.fromkeys(network.laws, Fraction(1, 3))).value(total(replacements[share])) == 1
