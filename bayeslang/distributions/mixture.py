"""A weighted average of distributions."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.inversion import (
    among_points,
    inverted,
    one_by_one,
    signed_log_tail,
    smaller_side,
    tail_excess,
)
from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.table import Table
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    HALF,
    Array,
    FloatArray,
    Floats,
    Number,
    Numeric,
    abs,
    scalar,
    to_float,
)
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.roots import Excess
from bayeslang.numerics.weight import Weight

_GRID_TAILS = np.array([1e-12, 1e-6, 1e-3, 0.02, 0.1, 0.25, 0.4, 0.5])[:, None]


class Group(NamedTuple):
    """One part and its weight, or a batch of parts and theirs. The weights are an array either way."""

    parts: Marginal
    weights: Weight

    @property
    def size(self) -> int:
        return self.weights.shape[0]

    def each(self, values: Numeric) -> Array:
        """Something of the parts, with one element a part."""
        is_batch = isinstance(values, np.ndarray) and values.ndim
        return np.broadcast_to(
            np.asarray(values) if is_batch else arithmetic.array([scalar(values)]), self.size
        )


class Mixture(Marginal):
    """`of` and `over` normalise the weights, and drop parts of weight zero."""

    def __init__(self, groups: list[Group]) -> None:
        self.groups: list[Group] = []
        for parts, weights in groups:
            inner = parts.groups if isinstance(parts, Mixture) else None
            self.groups += [Group(p, w * weights[0]) for p, w in inner] if inner else [Group(parts, weights)]
        self.has_density = any(group.parts.has_density for group in self.groups)
        self.method = max(Method.CLOSED_FORM, *(max(p.method, w.method) for p, w in self.groups))

    @staticmethod
    def of(parts: Sequence[Marginal], weights: Weight) -> "Mixture":
        weights = weights / weights.sum()
        return Mixture(
            [Group(parts[i], weights[i : i + 1]) for i in np.flatnonzero(~weights.is_zero).tolist()]
        )

    @staticmethod
    def over(batch: Marginal, weights: Weight) -> "Mixture":
        """A mixture of the members of a batch, which has one axis."""
        kept = np.flatnonzero(~weights.is_zero)
        return Mixture([Group(batch.member(kept, weights.shape), (weights / weights.sum())[kept])])

    @cached_property
    def weights(self) -> Weight:
        return Weight.joined([group.weights for group in self.groups])

    def _of_parts(self, ask: Callable[[Marginal], Numeric]) -> Array:
        return _concatenated([group.each(ask(group.parts)) for group in self.groups])

    def _estimates(self, ask: Callable[[Marginal], Estimate]) -> Estimate:
        """With one element a part."""
        found = [(group, ask(group.parts)) for group in self.groups]
        values, errors = (_concatenated([group.each(each[i]) for group, each in found]) for i in (0, 1))
        return Estimate(values, errors, max(each.method for _, each in found))

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        return self._of_parts(lambda part: part.support[0]), self._of_parts(lambda part: part.support[1])

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return scalar(self._ends[0].min()), scalar(self._ends[1].max())

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        found = [(atoms, weights) for parts, weights in self.groups if (atoms := parts.atoms(tail))]
        if not found:
            return None
        masses = Weight.joined([_weighted(atoms.weights, weights) for atoms, weights in found])
        values, shares = Table(_concatenated([atoms.values for atoms, _ in found]), masses).atoms()
        return Atoms(values, shares * masses.sum())

    def probability(self, interval: Interval) -> Weight:
        low, high, *closed = interval
        return _weighted_total(
            self.groups, lambda part, a, b: part.probability(Interval(a, b, *closed)), low, high
        )

    def density(self, x: Numeric) -> Weight:
        groups = [group for group in self.groups if group.parts.has_density == self.has_density]
        return _weighted_total(groups, lambda part, x: part.density(x), x)

    def mean(self) -> Estimate:
        return self._average(lambda part: part.mean())

    def variance(self) -> Estimate:
        within = self._average(lambda part: part.variance())
        if within.value == math.inf:
            return within
        means = self._estimates(lambda part: part.mean())
        table = Table(means.values, self.weights)
        distances = np.abs(means.floats - table.mean().floats)
        inherited = self._inherited(2 * distances * means.error, means.method)
        return within.plus(table.variance()).plus(inherited)

    def _average(self, ask: Callable[[Marginal], Estimate]) -> Estimate:
        found = self._estimates(ask)
        return Table(found.values, self.weights).mean().plus(self._inherited(found.error, found.method))

    def _inherited(self, errors: Floats, method: Method) -> Estimate:
        """Zero, with the average of the parts' errors."""
        return Estimate(0, float(np.exp(self.weights.log) @ errors), method)

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if isinstance(tail, np.ndarray):
            return one_by_one(lambda each: self.quantile(each, upper), tail)
        tail, upper = smaller_side(tail, upper)
        if tail == 0:
            return Estimate.of(self.support[upper])
        quantiles = self._estimates(lambda part: part.quantile(tail, upper))
        low, high = scalar(quantiles.values.min()), scalar(quantiles.values.max())
        error = float(np.max(quantiles.error))
        if low == high:
            return Estimate(low, error, quantiles.method)
        corners = self._corners(low, high, tail)
        found, corner = among_points(self, corners, tail, upper)
        if corner:
            return corner
        low = corners[found - 1] if found else to_float(low) - 2 * error
        high = corners[found] if found < len(corners) else to_float(high) + 2 * error
        excess = self._across_valley(tail, upper) or tail_excess(self, tail, upper)
        start = np.exp(self.weights.log) @ np.clip(quantiles.floats, -1e300, 1e300)
        return inverted(excess, start, abs(start) + 1, low, high, self.method)

    def _corners(self, low: Number, high: Number, tail: Numeric) -> Sequence[Numeric]:
        """Where the cumulative probability may jump or stop rising, from `low` to `high`."""
        if all(isinstance(group.parts, Discrete) for group in self.groups):
            return range(int(low), int(high) + 1)
        atoms = self.atoms(min(1e-17, float(tail) / 2))
        points = np.unique(_concatenated([*self._ends, *([atoms.values] if atoms else [])]))
        return [x for x in points.tolist() if low <= x <= high and abs(x) < math.inf]

    def _across_valley(self, tail: Numeric, upper: bool) -> Excess | None:
        """If the first parts' weights are the level exactly, the tails that cross over must cancel.

        Between peaks that are far apart, those tails are lost beside the level itself.
        """
        if self.weights.exact is None or self.weights.shape != (len(self.groups),):
            return None
        groups = sorted(self.groups, key=lambda group: group.parts.quantile(HALF).value)
        totals = list(accumulate(group.weights[0].exact or 0 for group in groups))
        if (level := 1 - tail if upper else tail) not in totals[:-1]:
            return None
        count = totals.index(level) + 1
        left, right = Mixture(groups[:count]), Mixture(groups[count:])

        def excess(x: Floats) -> tuple[Floats, Floats, Floats]:
            log, slope, error = map(np.add, signed_log_tail(right, x, False), signed_log_tail(left, x, True))
            return log, slope, error

        return excess

    def grid_points(self) -> FloatArray:
        groups = [group for group in self.groups if group.parts.has_density]
        ends = np.concatenate([to_float(group.each(end)) for group in groups for end in group.parts.support])
        ends = np.unique(ends[np.isfinite(ends)])
        # The density may jump at the end of a part, so each side of it is marked.
        sides = ends + np.array([[-4], [0], [4]]) * np.spacing(np.maximum(np.abs(ends), 1e-300))
        marks = [_grid_of_batch(parts) if parts.shape else parts.grid_points() for parts, _ in groups]
        return np.unique(np.concatenate([sides.ravel(), *marks]))

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        shares = np.exp(self.weights.log)
        counts = rng.multinomial(count, shares / shares.sum())
        draws = []
        for parts, weights in self.groups:
            own, counts = counts[: weights.shape[0]], counts[weights.shape[0] :]
            if total := int(own.sum()):
                draws.append(parts.member(np.repeat(np.arange(len(own)), own)).sample(rng, total))
        return rng.permutation(_concatenated(draws))


def _weighted_total(groups: list[Group], ask: Callable[..., Weight], *arguments: Numeric) -> Weight:
    """The weighted sum of what `ask` gives for each part. A batch's members go along a new last axis."""
    shape, terms = shape_of(*arguments), list[Weight]()
    for parts, weights in groups:
        check_time()
        if parts.shape:
            check_cells(math.prod(shape) * weights.shape[0])
            columns = (a[..., None] if isinstance(a, np.ndarray) and a.ndim else a for a in arguments)
            terms.append(_weighted(ask(parts, *columns), weights, shape))
        else:
            terms.append(ask(parts, *arguments) * (weights[0] if weights.shape == (1,) else weights.sum()))
    return terms[0] if len(terms) == 1 else Weight.stack(terms).sum()


def _weighted(masses: Weight, weights: Weight, shape: tuple[int, ...] | None = None) -> Weight:
    """The weighted sum along the last axis of `masses`, if they have one beyond `shape`."""
    if masses.shape == (masses.shape[:1] if shape is None else shape):
        return masses * weights.sum()
    return (masses * weights).rearranged(lambda each: np.moveaxis(each, -1, 0)).sum()


def _concatenated(arrays: Sequence[Array]) -> Array:
    """Exact, unless some finite number in it is a float."""
    if len({each.dtype for each in arrays}) == 1:
        return np.concatenate(arrays)
    exact = all(each.dtype.kind != "f" or not np.isfinite(each).any() for each in arrays)
    return np.concatenate([each.astype(object) if exact else to_float(each) for each in arrays])


def _grid_of_batch(batch: Marginal) -> Array:
    """The members' quantiles, each on a grid as fine as its own member needs, so that most coincide."""
    lower, upper = (np.asarray(batch.quantile(_GRID_TAILS, side).floats) for side in (False, True))
    marks = np.concatenate([lower, upper[-2::-1]])
    gaps = np.diff(marks, axis=0)
    spacing = np.minimum(np.concatenate([gaps[:1], gaps]), np.concatenate([gaps, gaps[-1:]]))
    grid = 2.0 ** np.floor(np.log2(spacing) - 1)
    rounded = np.where(spacing > 0, np.round(marks / grid) * grid, marks)
    return np.unique(rounded[np.isfinite(rounded)])
