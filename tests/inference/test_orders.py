"""One unknown's chance of being below another, where that has a formula."""

import mpmath
import pytest

import bayeslang


def beta_order(a, b, c, d):
    """P(X < Y), by the finite sum for a whole c."""
    a, b, d = map(mpmath.mpf, (a, b, d))
    terms = (mpmath.beta(a + k, b + d) / ((d + k) * mpmath.beta(1 + k, d)) for k in range(c))
    return mpmath.fsum(terms) / mpmath.beta(a, b)


@pytest.mark.parametrize(
    "a, b, c, d",
    [
        (41, 961, 61, 1041),
        (960.5, 40.5, 1041, 61.5),
        (400.5, 9e6, 3, 2e6),
        (300.5, 2e5, 320, 2e5),
        (0.5, 900, 2, 3e3),
    ],
)
def test_two_betas_keep_their_digits_on_both_sides(a, b, c, d):
    model = f"prior x ~ beta({a}, {b}); prior y ~ beta({c}, {d})"
    with mpmath.workdps(50):
        below = beta_order(a, b, c, d)
        truths = [float(below), float(1 - below)]
    for answer, truth in zip(bayeslang.run(f"{model}; prob x < y; prob not y > x"), truths, strict=True):
        assert answer.method == "closed form"
        assert abs(answer.value - truth) <= answer.abs_error < 1e-10 * truth


def test_two_gammas_with_any_shapes_and_rates():
    (answer,) = bayeslang.run("prior x ~ gamma(30.5, sqrt(2)); prior y ~ gamma(12.25, 1); prob x < y")
    truth = mpmath.betainc(30.5, 12.25, 0, 2 - mpmath.sqrt(2), regularized=True)
    assert answer.method == "closed form"
    assert abs(answer.value - truth) <= answer.abs_error < 1e-10 * truth


def test_a_series_that_falls_too_slowly_is_left_to_quadrature():
    (answer,) = bayeslang.run("prior x ~ beta(0.7, 1.5); prior y ~ beta(1.2, 0.9); prob x < y")
    above = mpmath.quad(
        lambda x: x**-0.3 * (1 - x) ** 0.5 * mpmath.betainc(1.2, 0.9, x, 1, regularized=True), [0, 0.5, 1]
    )
    assert abs(answer.value - above / mpmath.beta(0.7, 1.5)) <= answer.abs_error < 1e-8
