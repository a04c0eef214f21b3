"""The batched solver against closed forms and SciPy's, and the error that scripts state for it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import bayeslang
from bayeslang.numerics import ode
from bayeslang.numerics.limits import searching


def solved(slope, start, rates, times):
    start, stops = (np.tile(np.array(x, float)[:, None], len(rates)) for x in (start, times))
    with np.errstate(all="ignore"):
        return ode.solve(
            lambda t, y, k: np.array(slope(t, y, *k)), start, [np.array(rates)], stops, 1e-9, 1000
        )


def test_stiff_and_plain_points_share_a_batch():
    rates, t = np.geomspace(0.1, 1e7, 9), np.array([[1.0], [3.0], [10.0]])
    (found,) = solved(lambda t, y, k: [k * (np.cos(t) - y[0])], [0], rates, t[:, 0])
    expected = rates * (rates * (np.cos(t) - np.exp(-rates * t)) + np.sin(t)) / (rates**2 + 1)
    assert_allclose(found, expected, atol=1e-9)


def test_robertsons_reaction():
    def slope(t, y, k):
        made, used = 0.04 * y[0] - k * y[1] * y[2], 3e7 * y[1] ** 2
        return [-made, made - used, used]

    expected = solve_ivp(slope, (0, 1e5), [1, 0, 0], "LSODA", [0.4, 1e5], args=(1e4,), rtol=1e-11, atol=1e-18)
    assert_allclose(solved(slope, [1, 0, 0], [1e4], [0.4, 1e5])[..., 0], expected.y, rtol=1e-8)


@pytest.mark.parametrize("decay", [0, 1e5])
def test_a_jump_that_the_state_sets_off_is_found_wherever_it_lies(decay):
    levels = np.random.default_rng(0).uniform(0.1, 2.9, 50)
    found = solved(
        lambda t, y, k: [1 + 0 * t, 1.0 * (y[0] > k), decay * (y[0] - y[2])], [0, 0, 0], levels, [3]
    )
    assert_allclose(found[1, 0], 3 - levels, rtol=1e-7)


def test_a_solution_is_undefined_only_from_where_it_is_infinite():
    (found,) = solved(lambda t, y, k: [k * y[0] ** 2], [1], [0.25, 1.0], [0.5, 2])
    assert_allclose(found, [[8 / 7, 2], [2, np.nan]], rtol=1e-9)


def test_only_a_search_leaves_out_a_slow_point():
    def swings():
        return solved(lambda t, y, k: [y[1], -k * k * y[0]], [1, 0], [1.0, 2.0, 200.0], [1])[0, 0]

    assert_allclose(swings(), np.cos([1, 2, 200]), atol=1e-7)
    with searching():
        assert_allclose(swings(), [np.cos(1), np.cos(2), np.nan], atol=1e-6)


def test_an_error_that_the_equation_magnifies_is_stated():
    """The solution is sin(t), from which any other departs as exp(k t)."""
    script = (
        "prior k ~ uniform(0.9, 1)\nlet f(t, x) = k * (x - sin(t)) + cos(t)\nmean ode(f, 0, 20) given k = 1"
    )
    (answer,) = bayeslang.Session().run(script)
    assert 1e-9 < abs(answer.value - np.sin(20)) < answer.abs_error < 1e-2
