"""Integrals with known values: each is within its stated error, and that error is small."""

import math

import numpy as np
import pytest

from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import IntegralAxis

INF, ROOT_2PI = math.inf, math.sqrt(2 * math.pi)
KNOWN = {
    "a peak 10,000 spreads from where it was expected": (
        lambda x: -((x - 1e4) ** 2) / 2,
        -INF,
        INF,
        ROOT_2PI,
    ),
    "a kink": (lambda x: -np.abs(x - 0.3), -INF, INF, 2),
    "a jump": (lambda x: np.where(x > 0.7, -x, -INF), 0, INF, math.exp(-0.7)),
    "singular ends": (lambda x: -np.log(x * (1 - x)) / 2, 0, 1, math.pi),
    "mass mostly beyond the doubles": (lambda x: -1.001 * np.log(x), 1, INF, 1000),
}


def integrate(log_integrand, low, high):
    axis = IntegralAxis(Transform.of(low, high), lambda _: Frame(low, high, 0.0, 1.0))
    return Grid([axis], lambda x: log_integrand(x[0]), wide=1).integrate().weight()[0]


@pytest.mark.parametrize("name", KNOWN)
def test_one_axis(name):
    log_integrand, low, high, expected = KNOWN[name]
    found = integrate(log_integrand, low, high)
    assert abs(found.log - math.log(expected)) <= found.log_error < 1e-8


@pytest.mark.parametrize("low, high", [(1, INF), (0, 1)])
def test_a_logarithmic_divergence_is_infinite(low, high):
    assert integrate(lambda x: -np.log(x), low, high).log == INF


@pytest.mark.parametrize("axes, tolerance", [(2, 1e-7), (3, 1e-4)])
def test_nested_axes_follow_a_ridge_that_the_frames_do_not_know_of(axes, tolerance):
    line = IntegralAxis(Transform(False, False), lambda _: Frame(-INF, INF, 0.0, 1.0))
    steps = Grid([line] * axes, lambda x: -np.square(np.diff(x, axis=0, prepend=0)).sum(axis=0) / 2)
    found = steps.integrate().weight()[0]
    assert abs(found.log - axes * math.log(ROOT_2PI)) <= found.log_error < tolerance
