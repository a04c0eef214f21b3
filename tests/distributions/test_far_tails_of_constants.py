"""A density or a tail of a known distribution keeps its digits below the range of floats."""

import mpmath
import pytest

from bayeslang import BayesError, Session


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("log(cdf(normal(0, 1), -100))", mpmath.log(mpmath.ncdf(-100))),
        ("log(pdf(poisson(1), 400))", -1 - mpmath.loggamma(401)),
        ("sum(log(pdf(normal(0, 1), [1, 100])))", mpmath.log(mpmath.npdf(1) * mpmath.npdf(100))),
        ("sum(log([cdf(normal(0, 1), -100), 0.5]))", mpmath.log(mpmath.ncdf(-100) / 2)),
        ("log([pdf(normal(0, 1), x) for x in [1, 100]][2])", mpmath.log(mpmath.npdf(100))),
        ("cdf(normal(0, 1), -100) / cdf(normal(0, 1), -101)", mpmath.ncdf(-100) / mpmath.ncdf(-101)),
        ("log((cdf(normal(0, 1), [-100, 0]) * 2)[1])", mpmath.log(2 * mpmath.ncdf(-100))),
        ("log(([10^-400, 0.5] * sqrt(2))[1])", mpmath.log(2) / 2 - 400 * mpmath.log(10)),
        ("log((10^-400 / (1..60000))[3])", -mpmath.log(3) - 400 * mpmath.log(10)),
        ("log(({a: exp(-1000), b: 1} * {b: 2, a: 3})[a])", mpmath.log(3) - 1000),
        ("log((exp([-400, 1])^[3, 2])[1])", -1200),
        ("log(([exp(-1000), 0, 1] + exp(-1000))[1])", mpmath.log(2) - 1000),
        ("log(exp(-1000) + 0)", -1000),
        ("log(sum(exp([-1000, -1000])))", mpmath.log(2) - 1000),
        ("log(prod(exp([-400, -400])))", -800),
        ("normalize(exp([-1000, -1001]))[1]", 1 / (1 + mpmath.exp(-1))),
        ("sum(exp([-1000, -1002, 0]) > exp(-1001))", 2),
    ],
)
def test_what_underflows_is_kept(expression, expected):
    assert Session().ask(expression).value == pytest.approx(float(expected), rel=1e-9)


def test_ordinary_elements_keep_their_floats_beside_a_tiny_one():
    assert Session().ask("([exp(-1000), 0.3] * 2)[2]").value == 0.6


def test_a_zero_beside_a_tiny_divisor_is_refused():
    with pytest.raises(BayesError, match="division by zero"):
        Session().ask("1 / [0, exp(-1000)]")
