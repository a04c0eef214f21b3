"""A density or a tail of a known distribution keeps its digits below the range of floats."""

import mpmath
import pytest

from bayeslang import Session


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("log(cdf(normal(0, 1), -100))", mpmath.log(mpmath.ncdf(-100))),
        ("log(pdf(poisson(1), 400))", -1 - mpmath.loggamma(401)),
        ("sum(log(pdf(normal(0, 1), [1, 100])))", mpmath.log(mpmath.npdf(1) * mpmath.npdf(100))),
        ("sum(log([cdf(normal(0, 1), -100), 0.5]))", mpmath.log(mpmath.ncdf(-100) / 2)),
        ("log([pdf(normal(0, 1), x) for x in [1, 100]][2])", mpmath.log(mpmath.npdf(100))),
        ("cdf(normal(0, 1), -100) / cdf(normal(0, 1), -101)", mpmath.ncdf(-100) / mpmath.ncdf(-101)),
    ],
)
def test_what_underflows_is_kept(expression, expected):
    assert Session().ask(expression).value == pytest.approx(float(expected), rel=1e-9)
