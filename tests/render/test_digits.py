"""Numbers show the digits that their error supports, and no more."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslang import render
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.render import numbers, quantities

FLOATS = st.floats(allow_nan=False, allow_infinity=False).filter(bool)


@given(FLOATS, st.integers(3, 17))
def test_without_an_error_a_float_is_written_as_python_writes_it(x, digits):
    assert numbers.decimal(x, digits) == f"{x:.{digits}g}"


@given(st.floats(1e-100, 1e100), st.floats(1e-14, 0.04))
def test_the_last_digit_is_within_a_unit_of_anything_that_the_error_allows(x, relative):
    shown = Decimal(numbers.decimal(x, 17, x * relative))
    unit = Fraction(10) ** shown.normalize().as_tuple().exponent
    assert abs(Fraction(shown) - Fraction(x)) + Fraction(x * relative) <= unit * Fraction(1001, 1000)
    assert abs(float(shown) - x) <= 11 * x * relative


@pytest.mark.parametrize(
    ("x", "digits", "error", "expected"),
    [
        (0.123456789, 6, 1e-4, "0.123"),
        (1234.5678, 6, 3, "1.23e+03"),
        (1e-17, 6, 1e-12, "0"),
        (Fraction(1, 3), 25, 0, "0." + "3" * 25),
        (Fraction(1, 2**5000), 4, 0, "7.08e-1506"),
        (123456789012, 6, 0, "123456789012"),
        (10**400, 6, 0, "1e+400"),
        (-math.inf, 6, 0, "-inf"),
    ],
    ids=range(8),
)
def test_decimals(x, digits, error, expected):
    assert numbers.decimal(x, digits, error) == expected


def test_the_applications_decimal_context_does_not_matter():
    with localcontext(prec=2):
        assert numbers.decimal(Fraction(2, 3)) == "0.666667"


@pytest.mark.parametrize(
    ("log", "expected"), [(-5000 * math.log(2), "7.07981e-1506"), (1000 * math.log(10), "1e+1000")]
)
def test_what_a_float_cannot_hold_is_written_from_its_log(log, expected):
    assert quantities.decimal(Weight(log), 6) == expected


def test_a_log_too_large_for_a_mantissa_gives_a_power():
    assert quantities.decimal(Weight(-1e18), 6) == "10^-4.34294e+17"


def test_a_probability_next_to_one_is_not_called_one():
    assert quantities.decimal(Weight(math.log1p(-3e-9), 1e-15), 6) == "1 - 3e-09"
    assert quantities.decimal(Weight.of(1 - Fraction(1, 10**40)), 6) == "1 - 1e-40"
    assert quantities.decimal(Weight(-1e-16, 1e-15), 6) == "1"


def test_a_narrow_interval_keeps_its_ends_apart():
    low, high = (Estimate(x, 1e-6, Method.CLOSED_FORM) for x in (1e9 + 0.12, 1e9 + 0.35))
    assert quantities.interval(low, high, 6) == "[1000000000.12, 1000000000.35]"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Fraction(1, 4), "0.25"),
        (Fraction(1, 3), "1/3"),
        (Fraction(10**20, 3**40), "8.22526"),
        ((1, "a", True), "(1, a, true)"),
        (np.array([0.5, math.pi]), "[0.5, 3.14159]"),
        (np.arange(1000), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, … 987 more …, 997, 998, 999]"),
    ],
)
def test_plain_values(value, expected):
    assert render.value(value) == expected


def test_print_gives_each_element_its_own_digits_and_the_whole_list():
    means = Estimate(np.array([1.14321, 0.0012345]), np.array([0.015, 0.00002]), Method.SAMPLING)
    assert render.printed(means, 6, ["a", "b"]) == "{a: 1.14, b: 0.00123}"
    assert render.printed(Weight(-5000 * math.log(2)), 3) == "7.08e-1506"
    assert render.printed(Estimate.of(np.arange(200))) == str([*range(200)])
    assert render.printed(Estimate(("a", Fraction(1, 3)), 0.0, Method.EXACT)) == "(a, 1/3)"


def test_numpy_scalars_are_numbers_too():
    low, high = (Estimate(x, np.float64(0), Method.CLOSED_FORM) for x in (np.int64(2), np.float64(np.inf)))
    assert quantities.interval(low, high, 6) == "[2, inf)"
