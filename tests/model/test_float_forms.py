"""The compiler's quicker forms give what NumPy's plain ones do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bayeslang.compiler.float_forms import RowChoice, single_softplus, sum_of_logs, sum_of_softplus


@pytest.mark.parametrize("spread", [1, 10, 150])
def test_a_sum_of_logarithms(spread):
    values = np.exp(np.random.default_rng(0).uniform(-spread, spread, (1003, 5)))
    assert_allclose(sum_of_logs(values), np.log(values).sum(axis=0), atol=1e-10)


@pytest.mark.parametrize(("centre", "spread"), [(0, 3), (-60, 1), (0, 1000)])
def test_softplus_where_it_is_tiny_or_its_exponential_overflows(centre, spread):
    x = np.random.default_rng(0).normal(centre, spread, (1003, 5))
    with np.errstate(over="ignore"):
        assert_allclose(sum_of_softplus(x), np.logaddexp(0, x).sum(axis=0), rtol=1e-12)
        assert_allclose(single_softplus(x), np.logaddexp(0, x), rtol=3e-7, atol=2e-7)


def test_two_negative_values_have_no_logarithm_though_their_product_has():
    with np.errstate(invalid="ignore"):
        assert np.isnan(sum_of_logs(np.full((4000, 1), -2.0))).all()


def test_a_choice_among_constants_scalars_and_vectors():
    index, rng = np.array([2, 0, 2, 1, 3, 2]), np.random.default_rng(0)
    branches = [0.5, rng.random(6), rng.random((6, 1)), rng.random((6, 6))]
    assert_array_equal(RowChoice(index)(*branches), np.choose(index[:, None], branches))
