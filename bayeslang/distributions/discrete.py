"""Families on the whole numbers."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Atoms
from bayeslang.distributions.operand import Operand
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    Floats,
    Mask,
    Numeric,
    abs,
    is_exact,
    is_infinity,
    to_float,
    written,
)
from bayeslang.numerics.branching import anywhere, everywhere, patched, pick, shape_of
from bayeslang.numerics.counts import first_count, likely_range
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.roots import find_root
from bayeslang.numerics.special import series
from bayeslang.numerics.special.differences import sides
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.distributions.truncated import Truncated

_ALL_ATOMS = 100_000
"""A finite support with more values than this is cut in its tails, as an endless one is."""
_SMALL = 1000
_WIDE = 100
_LAST_WHOLE = 2.0**53


class Discrete(Family):
    """Its `_log_density` is the log mass, and its `_log_tail` is given whole numbers only."""

    has_density = False
    rational = True
    """Whether exact parameters make the masses rational."""
    has_linear_ratios = False
    """Whether the mass of k over that of k - 1 is linear in 1 / k, as in Panjer's (a, b, 0) class."""

    def _mean(self) -> Operand:
        raise NotImplementedError

    def _variance(self) -> Operand:
        raise NotImplementedError

    def _excludes(self, x: Numeric) -> Mask:
        return super()._excludes(x) | (x % 1 != 0)

    def log_tail(self, x: Numeric, upper: bool) -> Floats:
        return super().log_tail(floor(x), upper)

    def tail(self, x: Numeric, upper: bool) -> Weight:
        return super().tail(floor(x), upper)

    def probability(self, interval: Interval) -> Weight:
        first, last = whole_ends(interval)
        is_single = everywhere(last == first) and not is_infinity(first, -1) and not is_infinity(last, 1)
        return self.density(last) if is_single else self.mass_between(first - 1, last)

    def sum_between(self, low: Numeric, high: Numeric) -> Weight:
        start, end = self.float_support
        first, last = np.maximum(to_float(low) + 1, start), np.minimum(to_float(high), end)
        kind = type(self)
        peak = self.centre_and_spread()[0]
        total = series.sums(lambda k, *values: kind(*values).logpdf(k), first, last, peak, *self.values)
        return Weight(total.log, total.error + self._error(first, total.log))

    def atoms(self, tail: float = 1e-17) -> Atoms:
        return count_atoms(self, tail, _ALL_ATOMS)

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        """Ties are decided exactly. Where no arithmetic at hand can decide one, the error says so."""
        below, above = sides(tail, upper)
        if not shape_of(tail, *self.floats) and self._is_small():
            k = _exact_quantile(type(self), *self.support, below, *self.values)
            return Estimate(int(k), 0.0, Method.EXACT)
        return self._searched_quantile(below, above)

    def _is_small(self) -> bool:
        """Whether every exact tail is quickly found."""
        last = self.support[1]
        return all(map(is_exact, (last, *self.values))) and bool(
            last < _SMALL and self._cdf_bits(last) < _SMALL
        )

    def _searched_quantile(self, below: Numeric, above: Numeric) -> Estimate:
        from_above = to_float(below) > 0.5
        target = arithmetic.log(pick(from_above, above, below))

        def margin(k: Floats) -> Floats:
            """By how much the log tail at `k` has passed the level."""
            over = target - self.logsf(k) if anywhere(from_above) else 0.0
            return over if everywhere(from_above) else pick(from_above, over, self.logcdf(k) - target)

        (low, high), blank = self.float_support, np.zeros(shape_of(target, *self.floats))
        noise = 2 * self._error(self.centre_and_spread()[0], target, of_tail=True)
        start, end = pick(above == 0, high, low) + blank, pick(below == 0, low, high) + blank
        probe, step = self._first_guess(margin, target, from_above, start, end)
        first = first_count(lambda k: margin(k) >= -noise, start, end, probe, step)
        error = pick((first > _LAST_WHOLE) & (start < end), 4 * EPSILON * first, 0.0)
        if anywhere(tied := (margin(first) <= noise) & (first < end)):
            last = first_count(lambda k: margin(k) > noise, first, end, first + 1, 1.0)
            decided = patched(
                np.nan, tied, partial(_exact_quantile, type(self)), first, last, below, *self.values
            )
            error = error + pick(tied & np.isnan(decided), last - first, 0.0)
            first = pick(np.isnan(decided), first, decided)
        value = floor(first)
        exact = self.rational and not anywhere(error) and all(map(is_exact, (value, *self.values)))
        return Estimate(value, arithmetic.scalar(error), Method.EXACT if exact else Method.CLOSED_FORM)

    def _first_guess(
        self, margin: Callable[[Floats], Floats], target: Floats, upper: Mask, start: Floats, end: Floats
    ) -> tuple[Floats, Floats]:
        """A guess at the quantile and its error. Where the values are many, Newton's method beats halving."""
        centre, spread = self.centre_and_spread()
        if not everywhere((spread > _WIDE) & (centre + spread < _LAST_WHOLE / 1e3) & (start < end)):
            return centre, spread

        def with_slope(x: Floats) -> tuple[Floats, Floats]:
            over = margin(k := np.floor(x))
            return over, np.exp(self.logpdf(k) - target + pick(upper, over, -over))

        root = find_root(with_slope, centre + 0 * start, spread, start, end, tolerance=1.5).floats
        return pick(abs(root) < np.inf, root, centre), 1.0

    def last_rise(self) -> Numeric | None:
        """With linear ratios, the k at which the ratio is 1: the mode is the last whole number up to it."""
        if not self.has_linear_ratios or not (variance := self.variance().value):
            return None
        mean = self.mean().value
        return mean + 1 - arithmetic.divide(variance, mean)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        rough = type(self)(*self.floats)
        return rough._mean().floats, np.maximum(np.sqrt(rough._variance().floats), 0.5)


def count_atoms(count: "Discrete | Truncated", tail: float, most: int = _SMALL) -> Atoms:
    """Of more than `most` values, all but `tail`. A batch has the values along its first axis."""
    low, high = np.asarray(count.support[0]).min(), np.asarray(count.support[1]).max()
    if high - low > most:
        ends = to_float(low), to_float(high)
        first, last = likely_range(count.log_tail, np.log(tail / 2), ends, count.centre_and_spread())
        # An end that is near costs little to keep, and a table with both ends may be exact.
        low, high = low if first - low <= _SMALL else first, high if high - last <= _SMALL else last
    check_cells((high - low + 1) * math.prod(count.shape))
    values = np.arange(int(low), int(high) + 1)
    return Atoms(values, count.density(values.reshape(-1, *[1] * len(count.shape))))


def _exact_quantile(family: type[Discrete], *arguments: Numeric) -> Floats:
    """Quantiles known to lie from `first` to `last`, by exact sums; NaN where those are too long."""

    def one(first: float, last: float, level: Numeric, *values: Numeric) -> float:
        exact = family(*map(written, values))
        while first < last < _LAST_WHOLE:
            middle = int(first + last) // 2
            mass = exact.tail(middle, False).exact
            if mass is None:
                break
            first, last = (first, middle) if mass >= written(level) else (middle + 1, last)
        return first if first == last else math.nan

    return to_float(np.frompyfunc(one, len(arguments), 1)(*map(np.asanyarray, arguments)))


def whole_ends(interval: Interval) -> tuple[Numeric, Numeric]:
    """The first and the last whole number in an interval."""
    low, high, low_closed, high_closed = interval
    return -floor(-low) if low_closed else floor(low) + 1, floor(high) if high_closed else -floor(-high) - 1


def floor(x: Numeric) -> Numeric:
    """Exact wherever it is finite and fits: plain integers, where `elementary.floor` keeps floats too."""
    if not isinstance(x, np.ndarray) or not x.ndim:
        x = arithmetic.scalar(x)
        return math.floor(x) if abs(x) < math.inf else x
    if x.dtype == object:
        return arithmetic.elementwise(floor, x)
    if x.dtype.kind == "f":
        x = np.floor(x)
    return x.astype(np.int64, copy=False) if np.all(abs(to_float(x)) < 2.0**62) else x
