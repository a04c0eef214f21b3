"""The nodes of a large `mvnormal`: their values against SciPy's, and their gradients against differences."""

import numpy as np
import pytest
from scipy import stats
from test_log_densities import slopes_by_differences

import bayeslang
from bayeslang.compiler.gradient import with_gradient
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Point, in_order

X, Y = np.random.default_rng(1).normal(0, 3, (2, 30)).round(2)
START = f"let x = {X.tolist()}; let y = {Y.tolist()}; prior m, r ~ gamma(2, 1)\n"
KERNELS = [
    "let k(a, b) = exp(-(a - b)^2 / r) + m * (a = b); let cov = [[k(a, b) for a in x] for b in x]",
    "let cov = [exp(-(x - b)^2 / r) + m * (x = b) for b in x]",
    "let cov[i in 1..30, j in 1..30] = exp(-(x[i] - x[j])^2 / r) + (if i = j then m else 0)",
]


def covariance(m, r):
    return np.exp(-((X[:, None] - X) ** 2) / r) + m * (X[:, None] == X)


def model_of(script):
    session = bayeslang.Session()
    session.run(START + script)
    return session._state.model


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_observed_process(kernel):
    (factor,) = model_of(f"{kernel}; observe y ~ mvnormal(m * x, cov)").posterior.factors
    assert len(list(subterms(factor.log))) < 40

    def reference(z):
        return np.array([stats.multivariate_normal(m * X, covariance(m, r)).logpdf(Y) for m, r in z.T])

    z, inputs = np.array([[0.4, 1.3], [2.0, 0.7]]), in_order(factor.variables)
    logs, *slopes = with_gradient(factor.log, inputs)(dict(zip(inputs, z, strict=True)))
    assert logs == pytest.approx(reference(z), rel=1e-12)
    assert np.array(slopes) == pytest.approx(slopes_by_differences(reference, z), rel=1e-7)


def test_a_declared_process():
    f = model_of(f"{KERNELS[0]}; prior f ~ mvnormal(x, cov)").names["f"].value.term
    m, r, white = inputs = in_order(f.variables)

    def reference(z):
        return np.array([Y @ (X + np.linalg.cholesky(covariance(*each[:2])) @ each[2:]) for each in z.T])

    z = np.random.default_rng(0).uniform(0.5, 1.5, (32, 2))
    total, *slopes = with_gradient(vectors.total(ops.multiply(Y, f)), inputs)(
        {m: z[0], r: z[1], white: z[2:]}
    )
    assert total == pytest.approx(reference(z), rel=1e-8)
    assert np.vstack(slopes) == pytest.approx(slopes_by_differences(reference, z), rel=1e-6)


def test_the_regressions_of_named_parts():
    matrix = "[[exp(-(x[i] - x[j])^2 / r) + m * (i = j) for i in 1..4] for j in 1..4]"
    model = model_of(f"prior (a, b, c, d) ~ mvnormal(repeat(0, 4), {matrix})")
    mean, sd = model.names["d"].value.term.law.terms
    inputs = in_order(mean.variables)

    def reference(z):
        def one(m, r, *seen):
            whole = covariance(m, r)[:4, :4]
            slopes = np.linalg.solve(whole[:3, :3], whole[3, :3])
            return slopes @ seen + np.sqrt(whole[3, 3] - slopes @ whole[3, :3])

        return np.array([one(*each) for each in z.T])

    z = np.random.default_rng(0).uniform(10, 30, (5, 2))
    total, *slopes = with_gradient(ops.add(mean, sd), inputs)(dict(zip(inputs, z, strict=True)))
    assert total == pytest.approx(reference(z), rel=1e-12)
    assert np.array(slopes) == pytest.approx(slopes_by_differences(reference, z), rel=1e-6)


def test_lkj_has_the_density_of_a_power_of_the_determinant():
    matrix = model_of("prior R ~ lkj(4, 2.5)").names["R"].value.term
    partials = in_order(matrix.variables)

    def entries(z):
        return np.array(Point(dict(zip(partials, z, strict=True)), 1).value(matrix), float).T.reshape(
            -1, 4, 4
        )

    def log_ratio(z):
        """The density of the entries, by a change of variables, over that of the definition."""
        jacobian = slopes_by_differences(lambda z: entries(z)[0][np.tril_indices(4, -1)], z)
        log = sum(
            stats.beta(*map(float, v.law.parameters)).logpdf(x)
            for v, x in zip(partials, z[:, 0], strict=True)
        )
        return log - np.linalg.slogdet(jacobian)[1] - 1.5 * np.linalg.slogdet(entries(z)[0])[1]

    first, *others = map(log_ratio, np.random.default_rng(0).uniform(0.1, 0.9, (4, 6, 1)))
    assert others == pytest.approx([first] * 3, abs=1e-8)
