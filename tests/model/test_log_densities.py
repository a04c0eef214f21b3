"""Compiled log densities: their values against SciPy's, and their gradients against differences of values."""

import numpy as np
import pytest
from scipy import stats

import bayeslang
from bayeslang.distributions import families
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.hierarchy import Hierarchy
from bayeslang.inference.sampling.sites import at_mode
from bayeslang.inference.sampling.standardised import Standardised
from bayeslang.model.expression import Point, Variable
from bayeslang.model.factors import Observation
from bayeslang.model.laws import Parametric

# The parameters of each family, of which those given as floats become unknowns.
PARAMETERS = {
    "arcsine": [-1.0, 3.0],
    "bernoulli": [0.3],
    "beta": [2.5, 1.5],
    "betabinomial": [9, 2.5, 1.5],
    "binomial": [9, 0.3],
    "cauchy": [1.0, 2.0],
    "chisquared": [3.5],
    "exponential": [1.5],
    "gamma": [2.5, 1.5],
    "geometric": [0.3],
    "halfcauchy": [1.5],
    "halfnormal": [1.5],
    "hypergeometric": [20, 7, 5],
    "invgamma": [2.5, 1.5],
    "laplace": [1.0, 2.0],
    "loglogistic": [2.5, 1.5],
    "lognormal": [0.5, 1.5],
    "loguniform": [0.5, 8.0],
    "negbinomial": [2.5, 0.3],
    "normal": [1.0, 2.0],
    "pareto": [2.5, 1],
    "pert": [-1.0, 1.0, 9.0],
    "poisson": [2.5],
    "student": [3.5, 1.0, 2.0],
    "triangular": [-1.0, 1.0, 9.0],
    "uniform": [0, 3],
    "weibull": [2.5, 1.5],
}

DATA = "let x = [0.3, -1.2, 0.8, 2.1, -0.4, 1.1]; let g = [1, 2, 3, 4, 1, 3]; let k = [1, 0, 3, 5, 0, 2]\n"
MODELS = {
    "logistic": "prior b[1..4] ~ normal(0, 2)\n"
    "observe k of 6 for logistic(b[1] + b[2] * x + b[3] * x^2 + b[4] * g)",
    "a link written out": "prior b[1..4] ~ cauchy(0, 2); observe k of 6 for 1 / (1 + exp(-b[g] * x - b[1]))",
    "varying intercepts": "prior m ~ normal(0, 1); prior s ~ halfcauchy(1); prior b ~ normal(0, 1)\n"
    "prior u[1..4] ~ normal(m, s); observe k ~ poisson(exp(u[g] + b * x))",
    "positive effects": "prior a ~ gamma(2, 1); prior b ~ gamma(2, 1); prior u[1..4] ~ gamma(a, b)\n"
    "observe abs(x) ~ weibull(u[g], a)",
    "conjugate evidence": "prior a ~ gamma(2, 1); prior b ~ gamma(2, 1); prior p[1..6] ~ beta(a, b)\n"
    "observe k of 6 for p",
    "a Gaussian block": "prior s ~ halfcauchy(1); prior t ~ halfcauchy(1); prior m ~ normal(0, 5)\n"
    "prior u[1..4] ~ normal(m, t); observe x ~ normal(u[g], s)",
    "a mixture": "prior w ~ beta(2, 2); prior m ~ normal(0, 2); prior s ~ gamma(2, 1)\n"
    "observe x ~ {normal(m, s): w, student(3, -m, 1): 1 - w}",
    "censored": "prior a ~ gamma(2, 1); prior s ~ gamma(2, 1); likelihood t ~ weibull(a, s)\n"
    "observe t > [1, 2, 0.5]",
    "a moving range": "prior a ~ cauchy(0, 1); prior b ~ normal(1, 2) where b > a; prior c ~ uniform(a, b)\n"
    "observe x ~ student(4, c, b - a)",
    "a branch not taken": "prior a ~ cauchy(0, 1)\n"
    "observe x ~ cauchy(if a * x > 0 then sqrt(a * x) else a, 1)",
    "states summed out": "prior p ~ beta(2, 2); prior m ~ cauchy(0, 1); prior z[1..12] ~ bernoulli(p)\n"
    "observe [1, 2, 0, 3, 1, 0, 2, 2, 1, 0, 4, 1] ~ cauchy(if z then m else -m, 1)",
    "overdispersed": "prior a ~ cauchy(0, 1); prior r ~ gamma(2, 1)\n"
    "observe k ~ negbinomial(mean = exp(a * x) * g, r = r); observe k ~ negbinomial(mean = r, r = r * g)",
    "ordered levels": "prior b ~ cauchy(0, 1); prior cut[1..3] ~ normal(0, 2) where increasing(cut)\n"
    "observe g ~ ordinal(b * x, cut); observe [1, 2] ~ ordinal(b, [cut[1] + [0, 1]])",
    "shifted": "prior a ~ gamma(2, 1); prior s ~ gamma(2, 1); observe x ~ 3 + a - s * weibull(a, s)",
    "shares": "prior w ~ dirichlet([2, 1, 3]); observe x ~ normal(w[1] * g + max(w[2], w[3]), 1)",
}


def slopes_by_differences(log_density, z, step=1e-4):
    moves = step * np.eye(len(z))[:, :, None]
    at = {k: np.array([log_density(z + k * move) for move in moves]) for k in (-2, -1, 1, 2)}
    return (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / (12 * step)


def test_every_family_is_tried():
    assert {*PARAMETERS, "flat"} == set(families.names())


@pytest.mark.parametrize("name", [name for name, values in PARAMETERS.items() if float in map(type, values)])
def test_a_likelihood_of_each_family(name):
    family, values = families.find(name), PARAMETERS[name]
    flat = Parametric(families.find("flat"))
    terms = [Variable("parameter", law=flat) if isinstance(x, float) else x for x in values]
    data = family(*values).in_scipy(stats).ppf([0.1, 0.3, 0.55, 0.8, 0.95])
    joint = JointDensity(Network.of([Observation(Parametric(family, *terms), data)]))

    def reference(z):
        point, log_jacobian = joint.place(z)  # The data narrow the range of an unknown end.
        unknown = (point.known[variable][0] for variable in terms if isinstance(variable, Variable))
        twin = family(*(next(unknown) if isinstance(x, float) else x for x in values)).in_scipy(stats)
        return (
            np.sum((twin.logpdf if family.has_density else twin.logpmf)(data), keepdims=True) + log_jacobian
        )

    z = joint.unconstrained(np.array([[x] for x in values if isinstance(x, float)]))
    logs, slopes = joint.gradient(z)
    assert logs == pytest.approx(reference(z), rel=1e-12)
    assert slopes == pytest.approx(slopes_by_differences(reference, z), rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("name", MODELS)
def test_the_gradient_of_what_is_left_after_planning(name):
    session = bayeslang.Session()
    session.run(DATA + MODELS[name])
    parts = session._state.model.posterior.parts
    (case,) = parts.cases(parts.networks)
    network = case.network.pruned()
    for joint in (JointDensity(network), at_mode(Hierarchy(network))):
        z = np.random.default_rng(0).normal(0.3, 0.4, (joint.dimension, 3))
        logs, slopes = joint.gradient(z)
        assert np.isfinite(logs).all() and logs == pytest.approx(joint.log_density(z), rel=1e-12)
        assert slopes == pytest.approx(slopes_by_differences(joint.log_density, z), rel=1e-5, abs=1e-6)

    # The factors' own numbers, which do not go through the compiler.
    point = joint.point_at(z)
    factors = (*network.factors, *(Observation(law, variable) for variable, law in network.laws.items()))
    expected = sum(factor.likelihood(Point(point.known, 1)).log for factor in factors)
    assert joint.log_density_at(point) == pytest.approx(expected, rel=1e-10)
    assert isinstance(joint, Standardised) == (
        name in ("varying intercepts", "positive effects", "a moving range")
    )
