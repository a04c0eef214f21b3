"""A numerical density beside an end of its support, where it vanishes, levels off or has a pole."""

from functools import cache

import numpy as np
import pytest
from inference_checks import area, holds, root
from scipy import special, stats

import bayeslang

DATA = np.array([2.1, 2.5, 1.8])
OFFSETS, WEIGHTS = special.roots_hermitenorm(80)
MODELS = {
    1: "prior s ~ gamma({}, 1); observe [2.1, 2.5, 1.8] ~ student(4, s, 0.7)",
    2: "prior s ~ gamma({}, 1); prior m ~ normal(0, 1); observe [2.1, 2.5, 1.8] ~ student(4, s + m / 4, 0.7)",
}


@cache
def posterior(axes, shape):
    shifts = OFFSETS[:, None] * (axes - 1) / 4

    def smooth(s):
        return np.exp(-s) * (WEIGHTS @ ((4 + ((DATA - s - shifts) / 0.7) ** 2) ** -2.5).prod(axis=1))

    def mass(low, high):
        return area(lambda u: smooth(u ** (1 / shape)) / shape, low**shape, high**shape)

    total = mass(0, 4) + mass(4, 50)
    return lambda s: s ** (shape - 1) * smooth(s) / total, lambda low, high: mass(low, high) / total


def ask(axes, shape, question):
    return bayeslang.run(f"{MODELS[axes].format(shape)}; {question}")[-1]


@pytest.mark.parametrize("axes", MODELS)
@pytest.mark.parametrize(("shape", "limit"), [(0.5, np.inf), (0.9, np.inf), (2, 0)])
def test_the_density_at_a_pole_or_a_zero(axes, shape, limit):
    assert ask(axes, shape, "pdf(s, 0)").value == limit


@pytest.mark.parametrize("axes", MODELS)
def test_a_density_that_levels_off(axes):
    answer = ask(axes, 1, "pdf(s, 0)")
    assert abs(answer.value - posterior(axes, 1)[0](0.0)) <= answer.abs_error


@pytest.mark.parametrize("shape", [0.5, 0.9, 2])
def test_the_density_follows_its_power_to_the_end(shape):
    answer = ask(1, shape, "pdf(s, 1e-20)")
    assert abs(answer.value - posterior(1, shape)[0](1e-20)) <= answer.abs_error + 1e-11 * answer.value


@pytest.mark.parametrize("axes", MODELS)
def test_a_weak_pole_is_the_mode_and_in_the_shortest_set(axes):
    assert ask(axes, 0.7, "mode s").value == 0
    density, mass = posterior(axes, 0.7)

    def ends(low):
        sliver = np.exp(root(lambda t: density(np.exp(t)) - density(low), -60, -4))
        return [[0, sliver], [low, root(lambda s: density(s) - density(low), 2.1, 9)]]

    low = root(lambda low: sum(mass(*piece) for piece in ends(low)) - 0.9, 0.9, 1.5)
    answer = ask(axes, 0.7, "credible 0.9 shortest for s")
    np.testing.assert_allclose(answer.value, ends(low), rtol=1e-11, atol=answer.abs_error)


def test_a_pole_that_the_data_have_buried_is_left_out():
    model = "prior x ~ beta(0.5, 0.5); observe 400 of 550 for 0.05 + 0.9 * x"
    *_, mode, shortest = bayeslang.run(f"{model}; mode x; credible 0.9 shortest for x")

    def slope(x):
        return 0.5 / (1 - x) - 0.5 / x + 0.9 * (400 / (0.05 + 0.9 * x) - 150 / (0.95 - 0.9 * x))

    assert abs(mode.value - root(slope, 0.5, 0.9)) <= mode.abs_error + 1e-15
    assert len(shortest.value) == 1


def test_the_largest_of_unknowns_that_span_many_orders_of_magnitude():
    law, model = stats.gamma(0.05), "prior x[1..3] ~ gamma(0.05, 1)"
    holds(model, {"pdf(max(x), 1e-6)": 3 * law.pdf(1e-6) * law.cdf(1e-6) ** 2, "pdf(max(x), 0)": np.inf})
