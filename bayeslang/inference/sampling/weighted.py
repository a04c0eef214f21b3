"""Averages over weighted draws. Their errors come from how far independent replicates disagree."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.table import are_labels
from bayeslang.errors import BayesError
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array, Floats, to_float

REPLICATES = 32
_STUDENT = 1.09
"""Makes three standard errors cover as much as they would if they were known, and not estimated."""
PRECISION = 0.01
"""The largest standard error, as a share of the sd."""
FEWEST_HITS = 80
"""With fewer draws in an event, its standard error is not to be trusted."""


class Batch(NamedTuple):
    """Equally many draws for each replicate in turn. The mean of their weights estimates the evidence."""

    logs: Array
    values: Callable[[Array], dict[Variable, Array]]
    """Gives the draws at some positions."""


class Weighted:
    """Draws of one quantity, without those of no weight."""

    def __init__(self, values: Array, weights: Array, replicates: Array) -> None:
        self.values, self.weights, self.replicates = values, weights / weights.sum(), replicates
        self.masses = np.bincount(replicates, self.weights, REPLICATES)

    def part(self, chosen: Array) -> "Weighted":
        return Weighted(self.values[chosen], self.weights[chosen], self.replicates[chosen])

    def numeric(self) -> "Weighted":
        if are_labels(self.values):
            raise BayesError(
                "labels are not numbers, and have no mean", "ask for their `posterior` or `mode`"
            )
        return Weighted(to_float(self.values), self.weights, self.replicates)

    def average(self, values: Array) -> tuple[float, float]:
        """The mean and its standard error."""
        mean = float(self.weights @ values)
        deviations = np.bincount(self.replicates, self.weights * (values - mean), REPLICATES)
        return mean, float(standard_error(deviations))

    def shares(self, groups: Array, count: int) -> tuple[Array, Array]:
        """The probability of each group, and each replicate's part in its error."""
        sums = np.bincount(self.replicates * count + groups, self.weights, REPLICATES * count)
        sums = sums.reshape(REPLICATES, count)
        shares = sums.sum(axis=0)
        return shares, sums - self.masses[:, None] * shares

    @cached_property
    def _ordered(self) -> tuple[Array, Array]:
        order = np.argsort(self.values)
        weights = self.weights[order]
        return self.values[order], weights.cumsum() - weights / 2

    def quantile(self, level: Floats) -> Floats:
        values, levels = self._ordered
        return np.interp(level, levels, values)

    @cached_property
    def sd(self) -> float:
        return math.sqrt(self.weights @ (self.values - self.weights @ self.values) ** 2)

    @cached_property
    def half_width(self) -> float:
        """Half of the central 68% interval."""
        return float(self.quantile(0.84) - self.quantile(0.16)) / 2


def standard_error(deviations: Array) -> Floats:
    """That of a sum over the replicates, from each one's departure from its share."""
    return _STUDENT * np.sqrt((deviations**2).sum(axis=0) * REPLICATES / (REPLICATES - 1))
