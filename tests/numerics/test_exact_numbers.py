"""Numbers stay exact while that is cheap, and weights never under- or overflow."""

import math
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslang.model import vectors
from bayeslang.numerics import arithmetic
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.weight import Weight

fractions = st.fractions(-1000, 1000, max_denominator=1000)


@given(st.lists(st.tuples(fractions, fractions), min_size=1, max_size=6))
def test_arrays_of_fractions_follow_python(pairs):
    a, b = (arithmetic.array(column) for column in zip(*pairs, strict=True))
    assert arithmetic.add(a, b).tolist() == [x + y for x, y in pairs]
    assert arithmetic.multiply(a, b).tolist() == [x * y for x, y in pairs]
    assert arithmetic.less(a, b).tolist() == [x < y for x, y in pairs]


@given(
    st.lists(st.sampled_from([F(1, 3), F(1, 3) + F(1, 10**30), F(-1, 2), 2, 10**400, 10**400 + 1, F(7, 5)]))
)
def test_fractions_with_the_same_float_stay_distinct(numbers):
    values, positions = distinct(np.array(numbers, dtype=object))
    assert values.tolist() == sorted(set(numbers))
    assert values[positions].tolist() == numbers


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.integers(0, 15))
def test_floats_are_read_together_as_the_decimals_that_were_written(digits, places):
    floats = np.array([float(f"{each}e-{places}") for each in digits])
    assert arithmetic.short_decimals(floats).tolist() == [F(each, 10**places) for each in digits]
    for long in (0.1 + 0.2, 1e300, 1e-20, math.inf, math.nan):
        assert arithmetic.short_decimals(np.append(floats, long)) is None


def test_whole_numbers_do_not_wrap_round():
    big = np.array([2**40, 3])
    assert arithmetic.multiply(big, big).tolist() == [2**80, 9]
    assert arithmetic.total(np.full(8, 2**61)) == 2**64


def test_a_power_past_the_budget_is_a_float_that_keeps_its_digits():
    base = F(1_000_001, 1_000_000)
    with mpmath.workdps(40):
        expected = float((mpmath.mpf(1_000_001) / 1_000_000) ** 10**8)
    assert arithmetic.power(base, 10**8) == pytest.approx(expected, rel=1e-13)


def test_a_square_root_squares_back_exactly():
    assert arithmetic.power(arithmetic.power(F(2, 3), F(1, 2)), 2) == F(2, 3)
    assert arithmetic.power(F(4, 9), F(1, 2)) == F(2, 3)


def test_weights_turn_to_logarithms_and_come_back():
    tiny = Weight.of(F(1, 3)) ** 100_000
    assert tiny.exact is None and tiny.log == pytest.approx(-100_000 * math.log(3), rel=1e-15)
    share = (tiny / (tiny + tiny + tiny + tiny)).estimate()
    assert abs(share.value - 0.25) <= share.error < 1e-9


def test_the_error_of_a_share_near_one_cancels():
    shares = Weight(np.array([0.0, -20.0]), np.array([0.01, 0.01])).normalised()
    assert shares.error[0] < 1e-9 and shares.error[1] == pytest.approx(0.02, rel=1e-3)


def test_a_long_product_is_exact_while_short_and_never_slow():
    assert vectors.product(np.arange(1, 101)) == math.factorial(100)
    assert vectors.product(np.arange(1, 10_000_000)) == math.inf
    assert vectors.product(np.arange(10_000_000)[::-1]) == 0
