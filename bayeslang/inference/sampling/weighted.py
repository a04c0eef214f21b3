"""Averages over weighted draws. Their errors come from how far independent replicates disagree."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError
from bayeslang.inference.sampling.diagnostics import effective_size, pareto_k_ok, quantile_levels, resampled
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array, Floats, are_labels, to_float

REPLICATES = 32
_STUDENT = 1.09
"""Makes three standard errors cover as much as they would if they were known, and not estimated."""
PRECISION = 0.01
"""The largest standard error, as a share of the sd."""
MOST_WORK = 7e8
"""About how many numbers all the draws for one question may compute."""
FEWEST_HITS = 80
"""With fewer draws in an event, its standard error is not to be trusted."""


class DrawBatch(NamedTuple):
    """Equally many draws for each replicate in turn. The mean of their weights estimates the evidence."""

    logs: Array
    values: Callable[[Array], dict[Variable, Array]]
    """Gives the draws at some positions."""
    rest: Callable[[dict[Variable, Array], Array], dict[Variable, Array]] | None = None
    """From those and their positions, the variables that are drawn only if a question needs them."""
    copies: int = 1
    """So many draws in a row have the same shared unknowns, and differ in those of the groups."""
    controls: Callable[[dict[Variable, Array], Array], Array | None] | None = None
    """From the same, their control variates, if there are any."""


def draws_at(draws: dict[Variable, Array], positions: Array) -> dict[Variable, Array]:
    return {variable: values[..., positions] for variable, values in draws.items()}


class Weighting:
    """What all the quantities have in common, in the same draws."""

    def __init__(
        self,
        weights: Array,
        replicates: Array,
        origins: Array,
        explained: Callable[[Array], Array | None] | None = None,
    ) -> None:
        """Draws with the same one of `origins`, which rise, are copies in part."""
        self.total = float(weights.sum())
        self.weights, self.replicates, self.origins = weights / self.total, replicates, origins
        self.explained = explained
        """What control variates predict of a quantity's standard scores."""
        self.masses = np.bincount(replicates, self.weights, REPLICATES)

    @cached_property
    def is_level(self) -> bool:
        return bool(self.weights.max() < 20 * self.weights.mean())

    @cached_property
    def is_even(self) -> bool:
        return self.is_level or pareto_k_ok(self.weights)

    @cached_property
    def size(self) -> float:
        return effective_size(np.bincount(self.origins, self.weights))

    @cached_property
    def _shuffled(self) -> tuple[Array, Array]:
        order = np.random.default_rng(0).permutation(len(self.weights))
        return order, self.weights[order].cumsum()

    def resampled(self, count: int, rng: np.random.Generator) -> Array:
        """Positions of equal weight. Shuffling before and after hides the slices."""
        order, totals = self._shuffled
        return rng.permutation(order[resampled(totals, count, rng)])


class Weighted:
    """Draws of one quantity, without those of no weight."""

    def __init__(self, values: Array, weighting: Weighting) -> None:
        self.values, self.weighting = values, weighting
        self.weights, self.replicates, self.origins = (
            weighting.weights,
            weighting.replicates,
            weighting.origins,
        )
        self.masses = weighting.masses

    def part(self, chosen: Array) -> "Weighted":
        if chosen.all():
            return self
        return Weighted(
            self.values[chosen],
            Weighting(self.weights[chosen], self.replicates[chosen], self.origins[chosen]),
        )

    def numeric(self) -> "Weighted":
        if are_labels(self.values):
            raise BayesError(
                "labels are not numbers, and have no mean", "ask for their `posterior` or `mode`"
            )
        return self if type(self.values) is np.ndarray and self.values.dtype == float else self._in_floats

    @cached_property
    def _in_floats(self) -> "Weighted":
        return Weighted(to_float(self.values), self.weighting)

    def controlled(self) -> Array | None:
        """Values with the same mean, less what control variates explain of them."""
        if (explained := self.weighting.explained) is None or not 0 < self.sd < math.inf:
            return None
        part = explained((self.values - self.weights @ self.values) / self.sd)
        return None if part is None else self.values - self.sd * part

    def size(self, chosen: Array | None = None) -> float:
        """The effective number of independent draws among these."""
        if chosen is None:
            return self.weighting.size
        return effective_size(np.bincount(self.origins, self.weights * chosen))

    def average(self, values: Array) -> tuple[float, float]:
        """The mean and its standard error."""
        mean = float(self.weights @ values)
        deviations = np.bincount(self.replicates, self.weights * (values - mean), REPLICATES)
        return mean, float(standard_error(deviations))

    def cautious_average(self, values: Array) -> tuple[float, float]:
        """Under a long tail the replicates mostly agree too well, so the farthest draw's part counts too."""
        mean, error = self.average(values)
        return mean, math.hypot(
            error, np.abs(np.bincount(self.origins, self.weights * (values - mean))).max()
        )

    def shares(self, groups: Array, count: int) -> tuple[Array, Array]:
        """The probability of each group, and each replicate's part in its error."""
        sums = np.bincount(self.replicates * count + groups, self.weights, REPLICATES * count)
        return self._apportioned(sums.reshape(REPLICATES, count))

    def between(self, first: Array, past: Array) -> tuple[Array, Array]:
        """As `shares`, for the intervals from each `first` up to, and without, each `past`."""
        sums = [below[x.searchsorted(past)] - below[x.searchsorted(first)] for x, below in self._cumulative]
        return self._apportioned(np.maximum(sums, 0.0))

    def _apportioned(self, sums: Array) -> tuple[Array, Array]:
        shares = sums.sum(axis=0)
        return shares, sums - self.masses[:, None] * shares

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.values)

    @cached_property
    def _cumulative(self) -> list[tuple[Array, Array]]:
        """Each replicate's values in order, and its weight before each."""
        replicates = self.replicates[self._order]
        own = (self._order[replicates == replicate] for replicate in range(REPLICATES))
        return [(self.values[each], np.append(0.0, self.weights[each].cumsum())) for each in own]

    @cached_property
    def _levels(self) -> tuple[Array, Array]:
        return quantile_levels(self.weights[self._order]), self.values[self._order]

    def quantile(self, level: Floats) -> Array:
        return np.asarray(np.interp(level, *self._levels))[()]

    @cached_property
    def sd(self) -> float:
        return math.sqrt(self.weights @ (self.values - self.weights @ self.values) ** 2)

    @cached_property
    def half_width(self) -> float:
        """Half of the central 68% interval."""
        return float(self.quantile(0.84) - self.quantile(0.16)) / 2


def standard_error(deviations: Array) -> Floats:
    """That of a sum over the replicates, from each one's departure from its share."""
    variance: Floats = (deviations**2).sum(axis=0) * REPLICATES / (REPLICATES - 1)
    return _STUDENT * np.sqrt(variance)
