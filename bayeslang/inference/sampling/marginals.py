"""The distribution of a sampled quantity. Each of its questions draws as much as it needs."""

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.inversion import one_by_one, smaller_side
from bayeslang.distributions.marginal import Atoms, Intervals, Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError
from bayeslang.inference.sampling.diagnostics import effective_size
from bayeslang.inference.sampling.smoothing import FEWEST_DRAWS, Smoothed
from bayeslang.inference.sampling.weighted import FEWEST_HITS, PRECISION, Weighted, standard_error
from bayeslang.inference.solver import MarginalOfTerm
from bayeslang.model.expression import Term
from bayeslang.model.ranges import bounds, declared_order, is_whole
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, scalar, to_float
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.inference.sampling.solver import SamplingSolver

_FOR_A_DENSITY = 60_000


def frequencies(draws: Weighted, groups: Array, count: int) -> tuple[Weight, float]:
    """The probability of each group, and how many times as many draws the commoner ones need."""
    return _weighed(draws, *draws.shares(groups, count))


def _shortfall(error: float, scale: float) -> float:
    """How many times as many draws would make an error of three standard errors small enough."""
    return (error / 3 / PRECISION / scale) ** 2 if error else 0.0


def _weighed(draws: Weighted, shares: Array, deviations: Array) -> tuple[Weight, float]:
    # A group that few draws fall in may seem to vary less than it does.
    size = draws.size()
    errors = np.maximum(standard_error(deviations), 1 / (3 * size))
    errors = np.where(
        shares * size < FEWEST_HITS, np.maximum(errors, np.sqrt(shares / size) + 1 / size), errors
    )
    common = np.minimum(shares, 1 - shares) > 0.01
    shortfall = (errors**2 / (shares * (1 - shares)))[common].max(initial=0.5 / size) / PRECISION**2
    return Weight(
        np.log(shares), np.log1p(np.nan_to_num(3 * errors / shares, posinf=0.0)), Method.SAMPLING
    ), shortfall


class _Sampled(MarginalOfTerm):
    solver: "SamplingSolver"
    _draws: Weighted

    def _at_least(self, count: float) -> Weighted:
        """So many effective draws, if they can be had."""

        def judge(columns: list[Weighted], _: float) -> tuple[Weighted, float]:
            return columns[0], count / effective_size(columns[0].weights)

        return self.solver.until([self.term], judge, "this distribution")

    def probability(self, interval: Interval) -> Weight:
        low, high = np.broadcast_arrays(*map(to_float, interval[:2]))
        first = np.ravel(low if interval.low_closed else np.nextafter(low, np.inf))
        past = np.ravel(np.nextafter(high, np.inf) if interval.high_closed else high)
        shares, deviations = self._draws.numeric().between(first, past)
        bottom, top = self.float_support
        is_empty = (np.ceil(first) if is_whole(self.term) else first) >= past
        is_none, is_all = is_empty | (past <= bottom) | (first > top), (first <= bottom) & (past > top)
        # What no draw has reached may have the chance of a few draws.
        weight, _ = _weighed(self._draws, np.maximum(shares, 0.5 / self._draws.size()), deviations)
        logs = np.where(is_none, -np.inf, np.where(is_all, 0.0, weight.log))
        weight = Weight(logs, np.where(is_none | is_all, 0.0, weight.error), Method.SAMPLING)
        return weight.rearranged(lambda values: values.reshape(low.shape)[()])

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        """With Woodruff's interval: the errors of the masses beside it, carried back by the quantiles."""
        if isinstance(tail, np.ndarray):
            return one_by_one(lambda each: self.quantile(each, upper), tail)
        tail, upper = smaller_side(tail, upper)
        if tail == 0:
            return Estimate.of(self.support[upper])
        level = to_float(arithmetic.subtract(1, tail) if upper else tail)
        error_scale = self.solver.error_scale(self.term) if self.has_density else attrgetter("sd")

        def judge(columns: list[Weighted], _: float) -> tuple[Estimate | None, float]:
            value, draws = scalar(self._at_levels(columns[0], level)), columns[0].numeric()
            below, above = draws.values <= to_float(value), draws.values >= to_float(value)
            lower, higher = draws.size(below), draws.size(above)
            hits = min(lower, higher)
            if to_float(value) != self.float_support[upper]:  # Only part of a point mass is in the tail.
                hits *= min(float(to_float(tail) / (draws.weights @ (above if upper else below))), 1.0)
            if hits < FEWEST_HITS:
                return None, FEWEST_HITS / max(hits, 1)
            # Replicates can agree by symmetry, yet none places a mass more finely than one draw.
            one_draw = min(level / lower, (1 - level) / higher)
            margins = 3 * np.maximum([draws.average(~above)[1], draws.average(below)[1]], one_draw)
            ends = self._at_levels(columns[0], level + margins * (-1, 1))
            error = float(np.abs(to_float(arithmetic.subtract(ends, value))).max())
            shortfall = _shortfall(error, error_scale(draws))
            if not self.has_density:  # No number of draws decides a tie with the level.
                shortfall = min(shortfall, _FOR_A_DENSITY / draws.size())
            return Estimate(value, error + Estimate.of(value).error, Method.SAMPLING), shortfall

        return self.solver.until([self.term], judge, "a quantile this far out")

    def _at_levels(self, draws: Weighted, levels: Floats) -> Array:
        raise NotImplementedError


class SampledTable(_Sampled, Table):
    """The values that were drawn."""

    def __init__(self, values: Array, weights: Weight, solver: "SamplingSolver", term: Term) -> None:
        Table.__init__(self, values, weights)
        super().__init__(solver, term)
        self.weights = weights

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return super().support if self.labelled else bounds(self.term)[:2]

    @cached_property
    def _draws(self) -> Weighted:
        return self._at_least(PRECISION**-2)

    def finer_atoms(self) -> Atoms:
        draws = self._at_least(_FOR_A_DENSITY)
        values, groups = distinct(draws.values)
        order = declared_order(self.term, values)
        return Atoms(values[order], frequencies(draws, groups, len(values))[0][order])

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        return Table.quantile(self, tail, upper) if self.labelled else super().quantile(tail, upper)

    def _at_levels(self, draws: Weighted, levels: Floats) -> Array:
        values, ranks = distinct(draws.values)
        return values[np.bincount(ranks, draws.weights).cumsum()[:-1].searchsorted(levels), ...]


class SampledDensity(_Sampled):
    method = Method.SAMPLING

    def __init__(self, solver: "SamplingSolver", term: Term, draws: Weighted | None = None) -> None:
        super().__init__(solver, term)
        self._given = draws

    @cached_property
    def support(self) -> tuple[Numeric, Numeric]:
        return bounds(self.term)[:2]

    def _at_levels(self, draws: Weighted, levels: Floats) -> Array:
        return draws.quantile(levels)

    @cached_property
    def _draws(self) -> Weighted:
        return self._given or self._at_least(_FOR_A_DENSITY)

    def _density_shortfall(self, draws: Weighted) -> float:
        """How many times as many draws a density needs, of those that can be had."""
        return min(_FOR_A_DENSITY, effective_size(self._draws.weights)) / effective_size(draws.weights)

    @cached_property
    def _points(self) -> Array:
        """Values that several replicates drew, which no density would give."""

        def judge(columns: list[Weighted], _: float) -> tuple[Array, float]:
            (draws,) = columns
            values, counts = np.unique(
                np.unique([draws.values, draws.replicates], axis=1)[0], return_counts=True
            )
            return values[counts > 2], 0.0

        return self.solver.until([self.term], judge, "a density")

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        if not len(self._points):
            return None
        weights, _ = frequencies(self._draws, self._point_of_each_draw, len(self._points) + 1)
        return Atoms(self._points, weights[:-1])

    @cached_property
    def _point_of_each_draw(self) -> Array:
        values = self._draws.values
        return np.where(
            np.isin(values, self._points), np.searchsorted(self._points, values), len(self._points)
        )

    @cached_property
    def _smoothed(self) -> Smoothed:
        return self._smooth(self._draws)

    def _smooth(self, draws: Weighted) -> Smoothed:
        rest = ~np.isin(draws.values, self._points)
        if effective_size(draws.weights[rest]) < FEWEST_DRAWS:
            raise AccuracyError("sampling gives too few draws for a density", "ask for a `credible` interval")
        low, high = map(float, self.float_support)
        return Smoothed(draws, rest, (low, high))

    def density(self, x: Numeric) -> Weight:
        return Weight(*self._smoothed.at(to_float(x)), Method.SAMPLING)

    def mode(self) -> Estimate:
        """Where the density is highest."""
        error_scale = self.solver.error_scale(self.term)

        def judge(columns: list[Weighted], _: float) -> tuple[Estimate | None, float]:
            (draws,) = columns
            if (shortfall := self._density_shortfall(draws)) > 1:
                return None, shortfall
            place, error = self._smooth(draws).mode()
            return Estimate(place, error, Method.SAMPLING), _shortfall(error, error_scale(draws))

        return self.solver.until([self.term], judge, "the mode")

    def settled_set(self, highest_density: Callable[[Marginal], Intervals]) -> Intervals:
        """The set that `highest_density` finds, from enough draws to place its ends."""
        error_scale = self.solver.error_scale(self.term)

        def judge(columns: list[Weighted], _: float) -> tuple[Intervals | None, float]:
            (draws,) = columns
            if (shortfall := self._density_shortfall(draws)) > 1:
                return None, shortfall
            drawn = SampledDensity(self.solver, self.term, draws)
            ends = drawn._sharpened([end for piece in highest_density(drawn) for end in piece])
            error, scale = max(float(end.error) for end in ends), error_scale(draws)
            return tuple(zip(ends[::2], ends[1::2], strict=True)), _shortfall(error, scale)

        return self.solver.until([self.term], judge, "the ends of this shortest set")

    def _sharpened(self, ends: list[Estimate]) -> list[Estimate]:
        """The ends' errors allow for the worst of the density's. The replicates show how they really move."""
        x = np.array([to_float(end.value) for end in ends])
        free = np.repeat(x[::2] < x[1::2], 2) & ~np.isin(x, np.array(self.float_support))
        if not free.any():
            return ends
        mass = self._draws.between(x[::2], np.nextafter(x[1::2], np.inf))[1].sum(axis=1)
        errors = np.full(len(x), np.inf)
        errors[free] = self._smoothed.crossing_errors(x[free], mass)
        return [end._replace(error=float(np.fmin(end.error, e))) for end, e in zip(ends, errors, strict=True)]

    def grid_points(self) -> Array:
        return self._smoothed.grid_points
