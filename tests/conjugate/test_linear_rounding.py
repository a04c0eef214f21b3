"""Regressions that are solved in floats lie within their stated errors of the normal equations in mpmath."""

from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import bayeslang

ROWS = 5200


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(60):
        yield


class Regression:
    """An intercept, a predictor near `start` and three near 0, with rows of two decimals."""

    def __init__(self, start, level, prior, noise):
        rng = np.random.default_rng(0)
        cents = rng.integers(-200, 200, (5, ROWS)) * [[5], [1], [1], [1], [1]]
        cents += [[100 * start], [0], [0], [0], [100 * level]]
        self.session = bayeslang.Session()
        self.session.run(
            f"prior a, b, c, d, e ~ {prior}; prior s ~ density(1 / s) where s > 0\n"
            f"observe y / 100 ~ normal(a + (b * x0 + c * x1 + d * x2 + e * x3) / 100, {noise})",
            **dict(zip(("x0", "x1", "x2", "x3", "y"), cents, strict=True)),
        )
        table = np.vstack([np.full(ROWS, 100), cents]).astype(object)
        gram = mp.matrix((table @ table.T).tolist()) / 10_000
        self.precision = gram[:5, :5] + mp.eye(5) * (prior != "flat") / 10_000
        self.covariance = self.precision**-1
        self.means = self.covariance * gram[:5, 5]
        self.left = gram[5, 5] - mp.fdot(self.means, gram[:5, 5])

    def check(self, question, expected):
        answer = self.session.ask(question)
        assert (answer.method, answer.notes) == ("closed form", ())
        assert abs(answer.value - expected) <= answer.abs_error


@pytest.mark.parametrize(("start", "level"), [(0, 100), (2000, 100), (2000, 500)])
def test_a_known_noise(start, level):
    model = Regression(start, level, "normal(0, 100)", 1)
    for term, slopes in {
        "a": [1, 0, 0],
        "b": [0, 1, 0],
        "c": [0, 0, 1],
        f"a + {start} * b": [1, start, 0],
    }.items():
        slopes = mp.matrix([*slopes, 0, 0])
        mean, sd = mp.fdot(slopes, model.means), mp.sqrt(mp.fdot(slopes, model.covariance * slopes))
        point = Fraction(int(1e6 * (mean + 3 * sd)), 10**6)
        model.check(f"mean {term}", mean)
        model.check(f"sd {term}", sd)
        model.check(f"quantile({term}, 0.9)", mean + sd * mp.sqrt(2) * mp.erfinv(mp.mpf(4) / 5))
        model.check(
            f"prob {term} > {point}", mp.ncdf((mean - mp.mpf(point.numerator) / point.denominator) / sd)
        )
        whole = model.session.ask(f"posterior {term}")
        assert abs(whole.mean - mean) <= whole.abs_error
    evidence = model.session.ask("evidence")
    log = (
        -ROWS / 2 * mp.log(2 * mp.pi) - 5 * mp.log(100) - mp.log(mp.det(model.precision)) / 2 - model.left / 2
    )
    assert not evidence.notes
    assert abs(evidence.log - log) <= evidence.weight.log_error


@pytest.mark.parametrize(("start", "level"), [(2000, 500), (0, 10**6), (10**9, 10**9)])
def test_an_unknown_noise(start, level):
    """Far from 0 the decimals must be reduced as they are, and not as their floats."""
    model = Regression(start, level, "flat", "s")
    model.check("mean s^2", variance := model.left / (ROWS - 7))
    for position, name in enumerate("abcde"):
        model.check(f"mean {name}", model.means[position])
        model.check(f"sd {name}", mp.sqrt(variance * model.covariance[position, position]))


@pytest.mark.parametrize("size", [12, 24])
def test_a_trend_under_a_nearly_singular_covariance(size):
    y, places = np.random.default_rng(0).integers(90, 110, size).tolist(), range(1, size + 1)
    matrix = f"[[exp(-(i - j)^2 / 50) + (i = j) / 10^7 for i in 1..{size}] for j in 1..{size}]"
    model = f"prior a, b ~ flat; observe {y} ~ mvnormal([a + b * i for i in 1..{size}], {matrix})"
    mean, variance = bayeslang.run(f"{model}; mean b; variance b")
    kernel = mp.matrix([[mp.exp(-(mp.mpf(i - j) ** 2) / 50) for i in places] for j in places])
    design = mp.matrix([[1, i] for i in places])
    weighted = design.T * (kernel + mp.eye(size) / 10**7) ** -1
    covariance = (weighted * design) ** -1
    assert abs(mean.value - (covariance * weighted * mp.matrix(y))[1]) <= mean.abs_error
    assert abs(variance.value - covariance[1, 1]) <= variance.abs_error
