import numpy as np
import pytest

from bayeslang.numerics.roots import find_root

ROOTS = np.array([-1e200, -3.0, 0.0, 1e-200, 0.7, 1e9])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.arcsinh(x) - np.arcsinh(ROOTS),
        lambda x: np.sign(x - ROOTS),
        lambda x: (np.arctan(x - ROOTS), 1 / (1 + (x - ROOTS) ** 2)),
        lambda x: (np.cbrt(x - ROOTS), np.cbrt(x - ROOTS) ** -2 / 3),
    ],
    ids=["secant", "jump", "newton flies off", "newton diverges"],
)
def test_roots_of_any_size_are_found_from_one_start(function):
    value, error, _ = find_root(function, 1.0)
    assert value == pytest.approx(ROOTS, rel=1e-12, abs=1e-300)
    assert np.all(error <= 1e-14 * abs(ROOTS) + 1e-300)


def test_without_a_crossing_it_stops_at_the_nearer_end():
    assert find_root(lambda x: x - 5, 0.5, low=0, high=1).value == pytest.approx(1)


def test_an_undefined_function_has_no_root():
    assert find_root(lambda x: x * np.nan, 0.0).error == np.inf
