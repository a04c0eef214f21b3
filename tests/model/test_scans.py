"""Sequences as scans: their values against loops in Python, and their gradients against differences."""

import numpy as np
import pytest
from test_log_densities import slopes_by_differences

import bayeslang
from bayeslang.compiler.gradient import with_gradient
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Point
from bayeslang.numerics.recurrences import LinearRecurrence, lagged

Y = np.random.default_rng(0).normal(size=60).round(2)

# The formula, and the same for an index from 0.
STEPS = {
    "garch": (
        "if t = 1 then 0.25 else a + b * (y[t - 1] - a)^2 + b * v[t - 1]",
        lambda v, t, a, b: a + b * (Y[t - 1] - a) ** 2 + b * v[t - 1] if t else 0.25,
    ),
    "a coefficient for each time": (
        "y[t] * a + (if t > 1 then b * y[t] * v[t - 1] else 0)",
        lambda v, t, a, b: Y[t] * a + (b * Y[t] * v[t - 1] if t else 0),
    ),
    "two lags": (
        "if t <= 3 then a else y[t] - a * v[t - 1] + b * v[t - 3] / 2",
        lambda v, t, a, b: Y[t] - a * v[t - 1] + b * v[t - 3] / 2 if t > 2 else a,
    ),
    "the first element": (
        "if t = 1 then a else b * v[t - 1] + v[1] * y[t]",
        lambda v, t, a, b: b * v[t - 1] + v[0] * Y[t] if t else a,
    ),
    "not linear": (
        "if t = 1 then a else v[t - 1] * exp(b * (1 - v[t - 1]) + y[t] / 10)",
        lambda v, t, a, b: v[t - 1] * np.exp(b * (1 - v[t - 1]) + Y[t] / 10) if t else a,
    ),
    "a queue": (
        "if t = 1 then 0 else max(0, v[t - 1] * b + a * y[t])",
        lambda v, t, a, b: max(0, v[t - 1] * b + a * Y[t]) if t else 0,
    ),
    "a sum over lags": (
        "a * y[t] + sum(b^k * v[t - k] for k in 1..min(t - 1, 3)) / 3",
        lambda v, t, a, b: a * Y[t] + sum(b**k * v[t - k] for k in range(1, min(t, 3) + 1)) / 3,
    ),
    "a window": (
        "if t <= 3 then a * t else b * max(v[t - 3..t - 1] * [1, -1, 1]) + y[t]",
        lambda v, t, a, b: b * max(v[t - 3], -v[t - 2], v[t - 1]) + Y[t] if t > 2 else a * (t + 1),
    ),
}


def sequence_of(formula, length):
    session = bayeslang.Session()
    session.run(f"let y = {Y.tolist()}; prior a, b ~ uniform(0, 1); let v[t in 1..{length}] = {formula}")
    return [session._state.model.names[name].value.term for name in "vab"]


@pytest.mark.parametrize("name", STEPS)
def test_values_and_gradient(name):
    formula, step = STEPS[name]
    v, a, b = sequence_of(formula, len(Y))
    assert len(list(subterms(v))) < len(Y)

    def by_loop(z):
        columns = [[] for _ in z.T]
        for column, point in zip(columns, z.T, strict=True):
            column.extend(step(column, t, *point) for t in range(len(Y)))
        return np.array(columns).T

    z = np.array([[0.3, 0.71, 0.52], [0.6, 0.23, 0.9]])
    assert Point({a: z[0], b: z[1]}, 1).value(v) == pytest.approx(by_loop(z))
    assert Point({a: z[0, 0], b: z[1, 0]}).value(v) == pytest.approx(by_loop(z)[:, 0])
    _, *slopes = with_gradient(vectors.total(ops.multiply(Y, v)), [a, b])({a: z[0], b: z[1]})
    assert np.array(slopes) == pytest.approx(
        slopes_by_differences(lambda z: Y @ by_loop(z), z, 1e-6), rel=1e-6
    )


@pytest.mark.parametrize("lags", [[1], [2], [1, 3]])
@pytest.mark.parametrize("size", [4, 5, 6, 7, 23])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_linear_recurrence_is_a_triangular_system(lags, size, transposed):
    rng = np.random.default_rng(size)
    b, coefficients = rng.normal(size=(size, 6)), rng.normal(size=(len(lags), size, 6))
    found = LinearRecurrence([lagged(size, lag) for lag in lags]).solve(b, coefficients, transposed)
    for point in range(6):
        matrix = np.eye(size) - sum(
            np.diag(a[k:, point], -k) for a, k in zip(coefficients, lags, strict=True)
        )
        assert found[:, point] == pytest.approx(
            np.linalg.solve(matrix.T if transposed else matrix, b[:, point])
        )
