"""Expressions of many unknowns are built up a term at a time."""

import math
from collections import Counter

import numpy as np
import pytest
from finite_models import F, among, coin, die, given, holds

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.factors import Condition
from bayeslang.model.functions import choose, floor


def ways(count, faces=6):
    totals = Counter({0: 1})
    for _ in range(count):
        totals = sum(
            (Counter({t + face: n for t, n in totals.items()}) for face in range(1, faces + 1)), Counter()
        )
    return totals


@pytest.mark.parametrize("count", [8, 40, 120])
def test_a_sum_of_dice(count):
    dice = [die() for _ in range(count)]
    total, truth = ops.add(*dice), ways(count)
    high = F(sum(n for t, n in truth.items() if t >= 4 * count), 6**count)
    assert holds(given().probability(ops.at_most(4 * count, total)), high)
    assert holds(given(Condition(ops.equal(total, 2 * count))).mean(dice[0]), 2)
    values, weights = given().marginal(total).atoms()
    assert list(values) == sorted(truth)
    assert weights.log == pytest.approx([math.log(truth[t]) - count * math.log(6) for t in values], rel=1e-11)


def test_a_mean_needs_no_table_of_the_sum():
    weighted = ops.add(*(ops.multiply(2**k, coin()) for k in range(100)))
    assert given().mean(weighted).value == F(2**100 - 1, 2)


def test_counts_extremes_and_logic():
    dice = vectors.stack(*(die() for _ in range(50)))
    sixes = ops.equal(dice, 6)
    model = given()
    assert holds(model.probability(ops.equal(vectors.total(sixes), 9)), F(math.comb(50, 9) * 5**41, 6**50))
    assert holds(model.probability(ops.equal(vectors.largest(dice), 4)), F(4**50 - 3**50, 6**50))
    assert holds(model.probability(ops.negation(ops.either(*vectors.elements(sixes)))), F(5, 6) ** 50)
    assert holds(given(Condition(ops.less(dice, 3))).evidence, F(1, 3) ** 50)
    last_wins = F(sum((face - 1) ** 49 for face in range(1, 7)), 6**50)
    assert holds(model.probability(ops.equal(vectors.argmax(dice), 49)), last_wins)


def test_one_of_many_picked_by_an_unknown():
    coins = vectors.stack(*(coin(F(k, 40)) for k in range(40)))
    pick = ops.subtract(die(40), 1)
    assert holds(given(Condition(vectors.take(coins, pick))).mean(pick), F(79, 3))


def test_sums_of_fractions_stay_equal():
    parts = [among(*(F(k, 10) for k in range(1, 21))) for _ in range(30)]
    assert holds(given().probability(ops.equal(ops.add(*parts), F(303, 10))), F(ways(30, 20)[303], 20**30))


def test_ties_are_exact_on_large_grids():
    x, y = (among(*(F(k, 100) for k in range(101))) for _ in range(2))
    pairs = sum(i * j == 600 for i in range(101) for j in range(101))
    assert holds(given().probability(ops.equal(ops.multiply(x, y), F(6, 100))), F(pairs, 101**2))
    n = die(100_000)
    assert holds(given().probability(ops.equal(ops.divide(n, 10), F(3, 10))), F(1, 100_000))
    assert holds(given().mean(floor(ops.divide(n, 49))), F(int((np.arange(1, 100_001) // 49).sum()), 100_000))


def test_a_binomial_coefficient_within_the_budget_is_exact():
    assert choose(9000, 4500) == math.comb(9000, 4500)
    assert choose(11000, 5500) == math.inf
