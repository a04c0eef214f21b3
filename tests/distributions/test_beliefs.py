"""Families given by other parameters than their own."""

import math
import operator
from fractions import Fraction as F
from types import SimpleNamespace

import pytest

from bayeslang.distributions.elicitation import from_quantiles
from bayeslang.distributions.families import find
from bayeslang.errors import BayesError
from benchmarks.sweep.families import Case

MATHS = SimpleNamespace(
    add=operator.add,
    subtract=operator.sub,
    multiply=operator.mul,
    divide=operator.truediv,
    power=pow,
    log=math.log,
)


@pytest.mark.parametrize(
    "name",
    ["beta", "cauchy", "gamma", "invgamma", "laplace", "lognormal", "normal", "pareto", "uniform", "weibull"],
)
@pytest.mark.parametrize(
    "beliefs",
    [{F("0.05"): F("0.1"), F("0.95"): F("0.3")}, {0.6: 1e-9, 0.999: 0.9}, {0.01: 0.5, 0.02: 0.5001}],
)
def test_the_member_has_the_quantiles(name, beliefs):
    case = Case(find(name)(*from_quantiles(find(name), beliefs)))
    assert [float(case.tails(x)[0]) for x in beliefs.values()] == pytest.approx(
        list(map(float, beliefs)), rel=1e-9
    )


@pytest.mark.parametrize(
    ("name", "beliefs", "words"),
    [
        ("poisson", {0.1: 1, 0.9: 2}, "two parameters"),
        ("beta", {0.1: 0.2}, "2 entries"),
        ("beta", {5: 0.1, 95: 0.3}, "level 5"),
        ("beta", {0.1: 0.3, 0.9: 0.2}, "higher"),
        ("beta", {0.1: 0.3, 0.9: 2}, "has 2"),
        ("gamma", {0.1: "a", 0.9: 2}, "numbers"),
    ],
)
def test_beliefs_that_no_member_holds(name, beliefs, words):
    with pytest.raises(BayesError, match=words):
        from_quantiles(find(name), beliefs)


@pytest.mark.parametrize(
    ("name", "given", "mean", "sd"),
    [
        ("beta", {"mean": 0.3, "sd": 0.1}, 0.3, 0.1),
        ("gamma", {"mean": 6, "sd": 3}, 6, 3),
        ("gamma", {"shape": 4, "scale": 3}, 12, 6),
        ("lognormal", {"mean": 6, "sd": 3}, 6, 3),
        ("normal", {"mean": 1, "variance": 4}, 1, 2),
        ("normal", {"mean": 1, "precision": 4}, 1, 0.5),
        ("exponential", {"mean": 5}, 5, 5),
    ],
)
def test_other_parameters(name, given, mean, sd):
    (way,) = (way for way in find(name).alternatives if [p.name for p in way.parameters] == list(given))
    reference = Case(find(name)(*way.convert(MATHS, *given.values()))).reference
    assert (float(reference.mean), float(reference.variance)) == pytest.approx((mean, sd**2))
