import math
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslang.distributions.table import Table
from bayeslang.errors import BayesError, UndefinedError
from bayeslang.numerics.arithmetic import array
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, Weight


def table(rows, rounded=False):
    values, weights = zip(*rows, strict=True)
    weights = Weight.of(array(weights))
    return Table(array(values), weights.rounded() if rounded else weights)


ROWS = st.lists(st.tuples(st.fractions(-3, 3, max_denominator=2), st.integers(1, 4)), min_size=1, max_size=9)


@given(ROWS, st.booleans(), st.integers(1, 11))
def test_a_table_agrees_with_enumeration(rows, rounded, twelfths):
    total, level, made = sum(w for _, w in rows), F(twelfths, 12), table(rows, rounded)

    def mass(holds):
        return F(sum(w for v, w in rows if holds(v)), total)

    mean = sum(v * w for v, w in rows) / total
    variance = sum((v - mean) ** 2 * w for v, w in rows) / total
    for found, true in [
        (made.mean(), mean),
        (made.variance(), variance),
        (made.probability(Interval(-1, 1, False, True)).estimate(), mass(lambda v: -1 < v <= 1)),
    ]:
        assert abs(F(found.value) - true) <= found.error <= (1e-13 if rounded else 0)
    smallest = min(x for x, _ in rows if mass(lambda v, x=x: v <= x) >= level)
    assert made.quantile(level).value == made.quantile(1 - level, upper=True).value == smallest


@pytest.mark.parametrize("weights", [ONE, Weight(-3.0)])
def test_a_million_equal_values_keep_their_ties(weights):
    made = Table(np.arange(1, 10**6 + 1), weights)
    assert made.quantile(F(1, 2)).value == 500_000
    assert made.quantile(F(1, 40), upper=True).value == 975_000
    assert made.variance().value == pytest.approx((10**12 - 1) / 12, rel=1e-12)


def test_a_tail_that_underflows_keeps_its_logarithm():
    made = Table(np.array([1, 2, 3]), Weight(np.array([0.0, -5000.0, -5001.0])))
    assert made.probability(Interval(2)).log == pytest.approx(-5000 + math.log1p(math.exp(-1)), rel=1e-15)


def test_an_offset_costs_no_digits():
    made = table([(10**15 + F(1, 1000), 1), (10**15 + F(3, 1000), 1)], rounded=True)
    assert made.variance().value == pytest.approx(1e-6, rel=1e-12)


def test_labels_keep_their_order_and_have_no_quantile():
    made = table([("z", 1), ("a", 2), ("z", 3)])
    assert made.values.tolist() == ["z", "a"]
    assert made.density("z").exact == F(2, 3)
    with pytest.raises(BayesError, match="labels"):
        made.quantile(F(1, 2))


def test_infinite_values_decide_the_mean():
    assert table([(1.0, 1), (math.inf, 1)]).mean().value == math.inf
    with pytest.raises(UndefinedError):
        table([(-math.inf, 1), (math.inf, 1)]).mean()
