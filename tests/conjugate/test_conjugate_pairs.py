"""Each pair against the integral of prior times likelihood, both taken from scipy.stats."""

import math
from fractions import Fraction

import numpy as np
import pytest
from conjugate_models import integral, law, power_prior, unknown, updated, vector, weight
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bayeslang.inference.densities import density
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Censored, NormalSummary, Observation
from bayeslang.model.laws import Categorical, Truncated
from bayeslang.model.vectors import stack

INF = math.inf
shapes = st.integers(2, 16).map(lambda n: Fraction(n, 2))
counts = st.lists(st.integers(0, 6), min_size=1, max_size=4)


def cut(base, frozen, low, high):
    low, high = Fraction(low), Fraction(high)
    mass = frozen.cdf(float(high)) - frozen.cdf(float(low))
    return Truncated(base, low, high), lambda x: frozen.pdf(x) / mass, float(low), float(high)


def written(a, b):
    p = Variable("p", law=law("flat"))
    factor = ops.divide(ops.multiply(3, ops.power(p, a - 1)), ops.power(ops.subtract(1, p), 1 - b))
    return density([p], factor, ops.both(ops.less(0, p), ops.less(p, 1)))


# Each prior is a law, its density and its ends.
SHARES = {
    "beta": lambda a, b: (law("beta", a, b), stats.beta(float(a), float(b)).pdf, 0, 1),
    "written": lambda a, b: (written(a, b), stats.beta(float(a), float(b)).pdf, 0, 1),
    "uniform": lambda a, b: (law("uniform", 0, 1), np.ones_like, 0, 1),
    "narrow": lambda a, b: (law("uniform", Fraction(1, 5), 0.7), lambda x: 2 + 0 * x, 0.2, 0.7),
    "cut": lambda a, b: cut(law("beta", a, b), stats.beta(float(a), float(b)), "0.3", "0.9"),
}
POWERS = {
    "pareto": lambda a, b: (
        law("pareto", a / 20, b),
        stats.pareto(float(a / 20), scale=float(b)).pdf,
        b,
        INF,
    ),
    "power": lambda a, b: (power_prior(Fraction(1, 2), b).law, lambda x: float(b) * x**0.5, 0, INF),
    "uniform": lambda a, b: (law("uniform", 0, 9 + b), lambda x: 0 * x + 1 / float(9 + b), 0, 9 + b),
}
RATES = {
    "gamma": lambda a, b: (law("gamma", a, b), stats.gamma(float(a), scale=1 / float(b)).pdf, 0, INF),
    "exponential": lambda a, b: (law("exponential", b), stats.expon(scale=1 / float(b)).pdf, 0, INF),
    "chisquared": lambda a, b: (law("chisquared", 2 * a), stats.chi2(float(2 * a)).pdf, 0, INF),
    "cut": lambda a, b: cut(law("gamma", a, b), stats.gamma(float(a), scale=1 / float(b)), "0.5", "3"),
    "power": POWERS["power"],
    "uniform": POWERS["uniform"],
}
SCALES = {
    "invgamma": lambda a, b: (law("invgamma", a, b), stats.invgamma(float(a), scale=float(b)).pdf, 0, INF)
}
SDS = {"reference": lambda a, b: (power_prior(-1, b).law, lambda x: float(b) / x, 0, INF), **POWERS}
MEANS = {
    "normal": lambda a, b: (law("normal", a, b), stats.norm(float(a), float(b)).pdf, -INF, INF),
    "flat": lambda a, b: (law("flat"), np.ones_like, -INF, INF),
    "half": lambda a, b: (law("halfnormal", b), stats.halfnorm(0, float(b)).pdf, 0, INF),
    "cut": lambda a, b: cut(law("normal", a, b), stats.norm(float(a), float(b)), "1", "4"),
    "uniform": POWERS["uniform"],
}
LABELS = np.array(["H", "T"], dtype=object)

# Each kind of data has its priors, a factor from the unknown, counts k and weights w, and a likelihood.
DATA = {
    "binomial": (
        SHARES,
        lambda x, k, w: Observation(law("binomial", 7, x), k, w),
        lambda x, k: stats.binom.pmf(k, 7, x),
    ),
    "complement": (
        SHARES,
        lambda x, k, w: Observation(law("bernoulli", ops.subtract(1, x)), k % 2, w),
        lambda x, k: stats.bernoulli.pmf(k % 2, 1 - x),
    ),
    "geometric": (
        SHARES,
        lambda x, k, w: Observation(law("geometric", x), k, w),
        lambda x, k: x * (1 - x) ** k,
    ),
    "negbinomial": (
        SHARES,
        lambda x, k, w: Observation(law("negbinomial", Fraction(5, 2), x), k, w),
        lambda x, k: stats.nbinom.pmf(k, 2.5, x),
    ),
    "table": (
        SHARES,
        lambda x, k, w: Observation(Categorical(LABELS, stack(ops.subtract(1, x), x)), LABELS[k % 2], w),
        lambda x, k: x if k % 2 else 1 - x,
    ),
    "poisson": (
        RATES,
        lambda x, k, w: Observation(law("poisson", ops.multiply(x, k % 3 + 1)), k, w),
        lambda x, k: stats.poisson.pmf(k, x * (k % 3 + 1)),
    ),
    "exponential": (
        RATES,
        lambda x, k, w: Observation(law("exponential", ops.multiply(x, 3)), k + 1, w),
        lambda x, k: stats.expon.pdf(k + 1, scale=1 / (3 * x)),
    ),
    "censored": (
        RATES,
        lambda x, k, w: Censored(law("exponential", x), k + 1, INF, w),
        lambda x, k: stats.expon.sf(k + 1, scale=1 / x),
    ),
    "gamma": (
        RATES,
        lambda x, k, w: Observation(law("gamma", Fraction(5, 2), x), k + 1, w),
        lambda x, k: stats.gamma.pdf(k + 1, 2.5, scale=1 / x),
    ),
    "precision": (
        RATES,
        lambda x, k, w: Observation(law("normal", -1, ops.divide(1, ops.sqrt(x))), k, w),
        lambda x, k: stats.norm.pdf(k, -1, x**-0.5),
    ),
    "lifetime": (
        SCALES,
        lambda x, k, w: Observation(law("exponential", ops.divide(1, x)), k, w),
        lambda x, k: stats.expon.pdf(k, scale=x),
    ),
    "variance": (
        SCALES,
        lambda x, k, w: Observation(law("lognormal", 1, ops.sqrt(ops.multiply(2, x))), k + 1, w),
        lambda x, k: stats.lognorm.pdf(k + 1, (2 * x) ** 0.5, scale=math.e),
    ),
    "sd": (
        SDS,
        lambda x, k, w: NormalSummary(law("normal", 1, x), k, ops.multiply(w, 8), ops.multiply(w, 8)),
        lambda x, k: (stats.norm.pdf(k - 1, 1, x) * stats.norm.pdf(k + 1, 1, x)) ** 4,
    ),
    "weibull": (
        SDS,
        lambda x, k, w: Observation(law("weibull", 3, x), k + 1, ops.multiply(w, 3)),
        lambda x, k: stats.weibull_min.pdf(k + 1, 3, scale=x) ** 3,
    ),
    "mean": (
        MEANS,
        lambda x, k, w: Observation(law("normal", ops.add(1, ops.multiply(2, x)), k + 3), k, w),
        lambda x, k: stats.norm.pdf(k, 1 + 2 * x, k + 3),
    ),
    "meanlog": (
        MEANS,
        lambda x, k, w: Observation(law("lognormal", x, 2), k + 1, w),
        lambda x, k: stats.lognorm.pdf(k + 1, 2, scale=np.exp(x)),
    ),
    "top": (
        POWERS,
        lambda x, k, w: Observation(law("uniform", 0, ops.multiply(2, x)), k + 1, ops.multiply(w, 8)),
        lambda x, k: (2 * x) ** -8.0,
    ),
}


@pytest.mark.parametrize(("data", "prior"), [(data, prior) for data in DATA for prior in DATA[data][0]])
@settings(max_examples=3)
@given(a=shapes, b=shapes, values=counts, w=st.sampled_from([1, 2, Fraction(1, 2)]))
def test_posterior_and_evidence_agree_with_integration(data, prior, a, b, values, w):
    priors, observe, row = DATA[data]
    declared, pdf, low, high = priors[prior](a, b)
    low = max(low, (max(values) + 1) / 2) if data == "top" else low
    x = Variable("x", law=declared)
    network, replacements = updated(observe(x, np.array(values), w))

    def joint(x):
        return pdf(x) * math.prod(row(x, k) ** float(w) for k in values)

    evidence = integral(joint, float(low), float(high))
    assert weight(network).log == pytest.approx(math.log(evidence), abs=1e-8)
    ((variable, posterior),) = network.laws.items()
    median = float(posterior.distribution(Point()).quantile(0.5).value)
    median = Point({variable: median}).value(replacements.get(x, x))
    assert integral(joint, max(float(low), -60), median) / evidence == pytest.approx(0.5, abs=1e-7)


@pytest.mark.parametrize("data", DATA)
@settings(max_examples=5)
@given(a=shapes, b=shapes, values=counts, order=st.randoms())
def test_order_and_grouping_do_not_matter(data, a, b, values, order):
    priors, observe, _ = DATA[data]
    x = Variable("x", law=next(iter(priors.values()))(a, b)[0])
    together, _ = updated(observe(x, np.array(values), 2))
    rows = [observe(x, k, 1) for k in values * 2]
    order.shuffle(rows)
    apart, _ = updated(*rows)
    ((one,), (other,)) = together.laws.values(), apart.laws.values()
    assert list(map(float, one.terms)) == pytest.approx(list(map(float, other.terms)), rel=1e-12)
    assert weight(together).log == pytest.approx(weight(apart).log, abs=1e-10)


def test_rational_evidence_is_exact():
    p, half = unknown("beta", 1, 1), unknown("beta", Fraction(1, 2), Fraction(1, 2))
    assert weight(updated(Observation(law("binomial", 18, p), 4))[0]).exact == Fraction(1, 19)
    assert weight(updated(Observation(law("bernoulli", half), vector(1, 0, 1)))[0]).exact == Fraction(1, 16)
    rate = unknown("gamma", 1, 1)
    # The integral of e^-x × x e^-x × (2x)² e^-2x / 2 is 2 × 3! / 4⁴.
    factor = Observation(law("poisson", ops.multiply(rate, vector(1, 2))), vector(1, 2))
    assert weight(updated(factor)[0]).exact == Fraction(12, 256)


def test_the_same_observation_twice_counts_twice():
    p = unknown("beta", 1, 1)
    factor = Observation(law("binomial", 5, p), 2)
    assert updated(factor, factor)[0].laws[p].parameters == (5, 7)


def test_an_improper_posterior_keeps_its_kernel():
    p = unknown("beta", 0, 0)
    network, _ = updated(Observation(law("binomial", 10, p), vector(0, 0)))
    assert network.laws[p].parameters == (0, 20)
    assert weight(network).log == pytest.approx(0, abs=1e-12)


def test_equal_floats_leave_no_spread():
    mu, s = unknown("flat"), power_prior(-1)
    network, replacements = updated(Observation(law("normal", mu, s), np.full(7, 0.1)))
    (variance,) = replacements[s].variables
    assert not network.laws[variance].distribution(Point()).proper


@pytest.mark.parametrize(
    "observe",
    [
        lambda p: Observation(law("binomial", 9, ops.multiply(Fraction(1, 2), p)), 3),
        lambda p: Observation(law("binomial", 9, p), 10),
        lambda p: Observation(law("poisson", p), 3),
        lambda p: Observation(law("normal", p, p), 3),
        lambda p: Censored(law("binomial", 9, p), 3, INF),
    ],
)
def test_what_is_not_conjugate_is_left_alone(observe):
    p = unknown("beta", 2, 3)
    factor = observe(p)
    network, replacements = updated(factor)
    assert (network.factors, network.laws, replacements) == ((factor,), {p: p.law}, {})
