"""One contract for every family, with scipy.stats as the oracle at ordinary parameters."""

import math
import re
import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bayeslang.distributions import families
from bayeslang.distributions.discrete_uniform import DiscreteUniform
from bayeslang.errors import UndefinedError
from bayeslang.model import formulas
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import to_float
from bayeslang.numerics.interval import Interval
from benchmarks.sweep import families as sweep

ORACLES = {
    "arcsine": ((-1, 3), stats.arcsine(-1, 4)),
    "bernoulli": ((F(3, 10),), stats.bernoulli(0.3)),
    "beta": ((F(5, 2), 4), stats.beta(2.5, 4)),
    "betabinomial": ((12, F(5, 2), 3), stats.betabinom(12, 2.5, 3)),
    "binomial": ((18, F(3, 10)), stats.binom(18, 0.3)),
    "cauchy": ((1, 2), stats.cauchy(1, 2)),
    "chisquared": ((5,), stats.chi2(5)),
    "discreteuniform": ((-2, 10), stats.randint(-2, 11)),
    "exponential": ((F(5, 2),), stats.expon(scale=0.4)),
    "gamma": ((F(7, 2), 2), stats.gamma(3.5, scale=0.5)),
    "geometric": ((F(1, 5),), stats.geom(0.2, loc=-1)),
    "halfcauchy": ((3,), stats.halfcauchy(scale=3)),
    "halfnormal": ((3,), stats.halfnorm(scale=3)),
    "hypergeometric": ((30, 20, 15), stats.hypergeom(30, 20, 15)),
    "invgamma": ((F(9, 2), 2), stats.invgamma(4.5, scale=2)),
    "laplace": ((1, 2), stats.laplace(1, 2)),
    "loglogistic": ((F(9, 2), 2), stats.fisk(4.5, scale=2)),
    "lognormal": ((1, F(1, 2)), stats.lognorm(0.5, scale=math.e)),
    "loguniform": ((F(1, 2), 20), stats.loguniform(0.5, 20)),
    "negbinomial": ((3, F(1, 4)), stats.nbinom(3, 0.25)),
    "normal": ((1, 2), stats.norm(1, 2)),
    "pareto": ((5, F(3, 2)), stats.pareto(5, scale=1.5)),
    "pert": ((-1, 1, 9), stats.beta(1.8, 4.2, -1, 10)),
    "poisson": ((F(7, 2),), stats.poisson(3.5)),
    "student": ((5, 1, 2), stats.t(5, 1, 2)),
    "triangular": ((-1, 1, 9), stats.triang(0.2, -1, 10)),
    "uniform": ((0, F(5, 2)), stats.uniform(0, 2.5)),
    "weibull": ((F(3, 2), 2), stats.weibull_min(1.5, scale=2)),
}
LEVELS = np.array([0.001, 0.11, 0.49, 0.81, 0.999])
FAMILIES = {name: families.find(name) or DiscreteUniform for name in ORACLES}
every = pytest.mark.parametrize("name", ORACLES)
continuous = pytest.mark.parametrize("name", [name for name in ORACLES if FAMILIES[name].has_density])
discrete = pytest.mark.parametrize("name", [name for name in ORACLES if not FAMILIES[name].has_density])


def pair(name):
    values, oracle = ORACLES[name]
    return FAMILIES[name](*values), oracle


def floats(weight):
    return to_float(weight.estimate().value)


@every
def test_the_formula_that_explain_shows_is_the_density(name):
    d, oracle = pair(name)
    x = oracle.ppf(LEVELS)
    names = {p.name: float(value) for p, value in zip(d.parameters, d.values, strict=True)}
    names |= {"x": x, "pi": np.pi, "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "min": np.minimum}
    names |= {"Γ": special.gamma, "B": special.beta, "choose": special.comb}

    def value(formula):
        return eval(formula.replace("^", "**"), names)

    assert_allclose(math.prod(map(value, d.formula)), oracle.pdf(x) if d.has_density else oracle.pmf(x))
    if d.survival:
        assert_allclose(value(d.survival), oracle.sf(x))


@pytest.mark.parametrize("name", families.names())
def test_each_module_declares_its_family(name):
    family = families.find(name)
    assert family.name == name and family.summary and family.example.startswith(name)
    assert len(family.support_of(*family.parameters)) == 2  # Picked without arithmetic.


@pytest.mark.parametrize("name", [name for name in families.names() if name != "flat"])
def test_each_example_agrees_with_itself(name):
    """This needs no oracle, so a new family is under it at once."""
    family = families.find(name)
    d = family(*map(float, re.findall(r"-?[\d.]+", family.example)))
    x = to_float(d.quantile(LEVELS).value)
    below = np.exp(d.logcdf(x))
    assert_allclose(below + np.exp(d.logsf(x)), 1, rtol=1e-12)
    if d.has_density:
        assert_allclose(below, LEVELS, rtol=1e-10)
    step = np.minimum(1e-6, 1e-7 / np.exp(d.logpdf(x))) if d.has_density else 1
    assert_allclose((below - np.exp(d.logcdf(x - step))) / step, np.exp(d.logpdf(x)), rtol=2e-3)


def test_names_ignore_case_and_underscores():
    assert families.find("Half_Normal").name == "halfnormal"
    assert (
        families.find("halfnormals") is families.find("__init__") is families.find("discreteuniform") is None
    )


@every
def test_density_and_tails(name):
    d, oracle = pair(name)
    x = np.array([-math.inf, -7.5, *oracle.ppf(LEVELS), 3.25, math.inf])
    inner = x[1:-1]
    assert_allclose(
        d.logpdf(x),
        [-np.inf, *(oracle.logpdf if d.has_density else oracle.logpmf)(inner), -np.inf],
        atol=1e-12,
    )
    assert_allclose(np.exp(d.logcdf(x)), oracle.cdf(x), rtol=1e-10)
    assert_allclose(np.exp(d.logsf(x)), oracle.sf(x), rtol=1e-10)
    assert tuple(map(float, d.support)) == oracle.support()


@every
def test_exact_and_floating_points_agree(name):
    d, oracle = pair(name)
    x = oracle.ppf(LEVELS).round(3)
    exact = arithmetic.array([arithmetic.settle(F(str(point))) for point in x])
    for ask in (
        d.density,
        lambda x: d.probability(Interval(high=x)),
        lambda x: d.probability(Interval(x, x + 2)),
    ):
        assert_allclose(floats(ask(exact)), floats(ask(x)), rtol=1e-11)
        assert_allclose([floats(ask(point)) for point in exact.tolist()], floats(ask(x)), rtol=1e-11)


@every
def test_quantiles(name):
    d, oracle = pair(name)
    assert_allclose(to_float(d.quantile(LEVELS).value), oracle.ppf(LEVELS), rtol=1e-10)
    assert_allclose(to_float(d.quantile(LEVELS, upper=True).value), oracle.isf(LEVELS), rtol=1e-10)
    assert (d.quantile(0).value, d.quantile(1).value) == d.support


@every
def test_mean_and_variance(name):
    d, oracle = pair(name)
    if name == "cauchy":
        with pytest.raises(UndefinedError):
            d.mean()
    else:
        assert_allclose([float(d.mean().value), float(d.variance().value)], oracle.stats(), rtol=1e-12)


@pytest.mark.parametrize(
    "name", [n for n in ORACLES if FAMILIES[n].has_density and ORACLES[n][1].support()[0] >= 0]
)
def test_powers_and_logs_of_positive_quantities(name):
    d, oracle = pair(name)
    u = np.linspace(-4.5, 4.5, 600)  # The tanh-sinh rule, over the levels.
    tail = 1 / (1 + np.exp(np.pi * np.sinh(abs(u))))
    x = np.where(u < 0, oracle.ppf(np.maximum(tail, 1e-15)), oracle.isf(np.maximum(tail, 1e-15)))
    weights = np.cosh(u) * tail * (1 - tail)
    for power in (F(1, 4), -0.25, *([2] if name != "halfcauchy" else [])):
        assert float(d.moment(power).value) == pytest.approx(
            np.average(x ** float(power), weights=weights), rel=1e-7
        )
    assert float(d.mean_log().value) == pytest.approx(np.average(np.log(x), weights=weights), abs=1e-9)
    assert_allclose(d.log_quantile(LEVELS).value, np.log(oracle.ppf(LEVELS)), atol=1e-10)
    assert_allclose(d.log_quantile(np.array([0, 1])).value, np.log(oracle.support()))


@continuous
def test_slope_ratio_and_mode(name):
    d, oracle = pair(name)
    x, h = oracle.ppf(LEVELS[1:-1]), 1e-6
    assert_allclose(d.grad_log_density(x), (oracle.logpdf(x + h) - oracle.logpdf(x - h)) / (2 * h), atol=1e-7)
    assert_allclose(d.log_ratio(F(x[1]), x - x[1]), oracle.logpdf(x) - oracle.logpdf(x[1]), atol=1e-12)
    if name not in ("uniform", "arcsine"):
        mode = float(d.mode().value)
        assert oracle.pdf(mode) > max(oracle.pdf(mode - 1e-5), oracle.pdf(mode + 1e-5))


@continuous
def test_unconstrained_coordinates(name):
    d, oracle = pair(name)
    (low, high), x = oracle.support(), oracle.ppf(LEVELS)
    u = x if low == -math.inf else np.log(x - low) - (np.log(high - x) if high < math.inf else 0)
    centre, spread = d.centre_and_spread()
    assert u[1] < centre < u[3] and 1 < (u[3] - u[1]) / spread < 6
    assert np.all(np.diff(d.grid_points()) > 0)


@continuous
@pytest.mark.parametrize(("shift", "factor"), [(0, 3), (1, -1), (2, F(1, 2))])
def test_affine_maps(name, shift, factor):
    d, oracle = pair(name)
    if (moved := d.affine(shift, factor)) is None:
        assert shift or name == "beta"
    else:
        expected = shift + float(factor) * oracle.ppf(LEVELS)
        assert_allclose(to_float(moved.quantile(LEVELS, upper=factor < 0).value), expected, rtol=1e-10)


@pytest.mark.parametrize("name", ["beta", "chisquared", "gamma", "invgamma", "pareto"])
def test_size_bias(name):
    d, oracle = pair(name)
    x = oracle.ppf(LEVELS)
    assert_allclose(np.exp(d.size_biased().logpdf(x)), x * oracle.pdf(x) / oracle.mean(), rtol=1e-11)


@discrete
def test_atoms_and_open_ends(name):
    d, oracle = pair(name)
    values, weights = d.atoms()
    assert_allclose(floats(weights), oracle.pmf(values), rtol=1e-10)
    assert floats(weights).sum() == pytest.approx(1, abs=1e-13)
    k = int(oracle.median())
    for closed, counts in {(True, True): [0, 1, 2], (False, True): [1, 2], (False, False): [1]}.items():
        expected = oracle.pmf(k + np.array(counts)).sum()
        assert floats(d.probability(Interval(k, k + 2, *closed))) == pytest.approx(expected, rel=1e-11)
    assert d.probability(Interval(k + F(1, 3), k + F(2, 3))).is_zero


@every
def test_draws(name):
    d, oracle = pair(name)
    draws, x = d.sample(np.random.default_rng(1), 4000), oracle.ppf(LEVELS)
    assert_allclose((draws <= x[:, None]).mean(axis=1), oracle.cdf(x), atol=0.03)


@pytest.mark.parametrize("name", sweep.NAMES)
def test_a_batch_answers_as_its_members_do(name):
    """The members are extreme and unlike, so that one batch needs both the plain and the careful paths."""
    rng, family = sweep.random.Random(name), families.find(name)
    members = [family(*sweep.member(rng, family).floats) for _ in range(40)]
    members = [m for m in members if name not in ("betabinomial", "hypergeometric") or m.support[1] < 1e3][:8]
    batch = family(*map(np.array, zip(*(m.values for m in members), strict=True)))
    levels = np.array([1e-200, 0.3, 1 - 1e-9])[:, None]
    x = to_float(batch.quantile(levels).value)
    assert_allclose(x.T, [[float(m.quantile(q).value) for q in levels[:, 0]] for m in members], rtol=1e-9)
    x = np.clip(x, -1e300, 1e300)
    questions = (
        lambda d, x: d.density(x).log,
        lambda d, x: d.logcdf(x),
        lambda d, x: d.logsf(x),
        lambda d, x: d.probability(Interval(x, x + abs(x) * 1e-7)).log,
    )
    for ask in questions:
        singly = [
            [ask(m, point) for point in points.tolist()] for m, points in zip(members, x.T, strict=True)
        ]
        assert not np.isnan(singly).any()
        assert_allclose(ask(batch, x).T, singly, rtol=1e-7, atol=1e-7)
    assert np.isfinite(np.broadcast_arrays(*batch.centre_and_spread())).all()
    if name != "hypergeometric":  # Its sampler has a limit.
        assert batch.sample(np.random.default_rng(0), 3).shape == (8, 3)


@pytest.mark.parametrize("name", sweep.NAMES)
def test_answers_are_within_their_stated_errors_of_mpmath(name):
    outcomes = sweep.sweep(name, cases=3, seed=1)
    assert [outcome for outcome in outcomes if outcome.wrong] == []
    assert sum(outcome.refused for outcome in outcomes) < len(outcomes) / 4


def test_exact_work_imports_no_scipy_and_no_unused_family():
    script = """
import sys
from fractions import Fraction as F
import numpy as np
from bayeslang.distributions.families import find
from bayeslang.distributions.discrete_uniform import DiscreteUniform
from bayeslang.numerics.interval import Interval
for d in find("binomial")(9, F(1, 3)), find("bernoulli")(F(1, 3)), DiscreteUniform(1, 6):
    d.atoms(), d.density(np.arange(3)), d.probability(Interval(1, 4)), d.mean(), d.variance()
    d.quantile(F(1, 2)), d.quantile(F(1, 40), True)
print([name for name in sys.modules if name.startswith("scipy") or name.endswith("families.gamma")])
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )


@every
def test_the_formulas_of_the_summaries(name):
    family, oracle = pair(name)
    values = formulas.by_name(type(family), family.values)
    for word, text in family.summaries._asdict().items():
        if text:
            found = to_float(formulas.read(text.partition(" where ")[0], values))
            if word == "mode":
                assert oracle.pdf(found + 1e-9) > oracle.pdf([found - 1e-3, found + 1e-3]).max()
            else:
                assert found == pytest.approx(getattr(oracle, word.replace("variance", "var"))())
