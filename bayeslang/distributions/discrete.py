"""Families on the whole numbers."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bayeslang.distributions.between import mass_between
from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Atoms
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Floats, Value, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.roots import find_root
from bayeslang.numerics.special.batches import anywhere, everywhere, patched, pick, shape_of
from bayeslang.numerics.special.differences import sides
from bayeslang.numerics.special.series import log_sums
from bayeslang.numerics.weight import ONE, Weight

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

    def _excludes(self, x: Value) -> Value:
        return super()._excludes(x) | (x % 1 != 0)

    def log_tail(self, x: Value, upper: bool) -> Floats:
        return super().log_tail(floor(x), upper)

    def tail(self, x: Value, upper: bool) -> Weight:
        return super().tail(floor(x), upper)

    def probability(self, interval: Interval) -> Weight:
        before = -floor(-interval.low) - 1 if interval.low_closed else floor(interval.low)
        last = floor(interval.high) if interval.high_closed else -floor(-interval.high) - 1
        from_start, to_end = (
            isinstance(x, float) and x == end for x, end in ((before, -math.inf), (last, math.inf))
        )
        if from_start and to_end:
            return ONE.rearranged(self._spread)
        if from_start or to_end:
            return self.tail(last, False) if from_start else self.tail(before, True)
        return mass_between(self, before, last) if anywhere(last != before + 1) else self.density(last)

    def sum_between(self, low: Value, high: Value) -> Weight:
        start, end = map(to_float, self.support)
        first, last = np.maximum(to_float(low) + 1, start), np.minimum(to_float(high), end)
        kind = type(self)
        peak = self.centre_and_spread()[0]
        log, error = log_sums(lambda k, *values: kind(*values).logpdf(k), first, last, peak, *self.values)
        return Weight(log, error + self._error(first, log))

    def atoms(self, tail: float = 1e-17) -> Atoms:
        """In a batch, the weights have the values along their first axis."""
        low, high = np.min(self.support[0]), np.max(self.support[1])
        if high - low > _ALL_ATOMS:
            low = low if self._short_below(low) else np.min(self.quantile(tail / 2).value)
            high = np.max(self.quantile(tail / 2, upper=True).value)
        check_cells((high - low + 1) * math.prod(self.shape))
        values = np.arange(int(low), int(high) + 1)
        return Atoms(values, self.density(values.reshape(-1, *[1] * len(self.shape))))

    def _short_below(self, low: Value) -> bool:
        return bool(np.max(self.centre_and_spread()[0]) - low <= _ALL_ATOMS / 100)

    def quantile(self, tail: Value, upper: bool = False) -> Estimate:
        """Ties are decided exactly. Where no arithmetic at hand can decide one, the error says so."""
        below, above = sides(tail, upper)
        if not shape_of(tail, *self.floats) and self._is_small():
            k = _decided(type(self), *self.support, below, *self.values)
            return Estimate(int(k), 0.0, Method.EXACT)
        return self._searched_quantile(below, above)

    def _is_small(self) -> bool:
        """Whether every exact tail is quickly found."""
        last = self.support[1]
        return all(map(is_exact, (last, *self.values))) and last < _SMALL and self._cdf_bits(last) < _SMALL

    def _searched_quantile(self, below: Value, above: Value) -> Estimate:
        from_above = to_float(below) > 0.5
        target = arithmetic.log(pick(from_above, above, below))

        def margin(k: Floats) -> Floats:
            """By how much the log tail at `k` has passed the level."""
            over = target - self.logsf(k) if anywhere(from_above) else 0.0
            return over if everywhere(from_above) else pick(from_above, over, self.logcdf(k) - target)

        start, end = (to_float(x) + np.zeros(shape_of(target, *self.floats)) for x in self.support)
        doubt = 2 * self._tail_error(self.centre_and_spread()[0], target)
        start, end = pick(above == 0, end, start), pick(below == 0, start, end)
        probe, step = self._near(margin, target, from_above, start, end)
        first = self._first(lambda k: margin(k) >= -doubt, start, end, probe, step)
        error = pick((first > _LAST_WHOLE) & (start < end), 4 * EPSILON * first, 0.0)
        if anywhere(tied := (margin(first) <= doubt) & (first < end)):
            last = self._first(lambda k: margin(k) > doubt, first, end, first + 1, 1.0)
            decided = patched(np.nan, tied, _decided, type(self), first, last, below, *self.values)
            error = error + pick(tied & np.isnan(decided), last - first, 0.0)
            first = pick(np.isnan(decided), first, decided)
        value = floor(first)
        exact = self.rational and not anywhere(error) and all(map(is_exact, (value, *self.values)))
        return Estimate(value, arithmetic.scalar(error), Method.EXACT if exact else Method.CLOSED_FORM)

    def _near(
        self, margin: Callable[[Floats], Floats], target: Floats, upper: Value, start: Floats, end: Floats
    ) -> tuple[Floats, Floats]:
        """A guess at the quantile and its error. Where the values are many, Newton's method beats halving."""
        centre, spread = self.centre_and_spread()
        if not everywhere((spread > _WIDE) & (centre + spread < _LAST_WHOLE / 1e3) & (start < end)):
            return centre, spread

        def with_slope(x: Floats) -> tuple[Floats, Floats]:
            over = margin(k := np.floor(x))
            return over, np.exp(self.logpdf(k) - target + pick(upper, over, -over))

        root = find_root(with_slope, centre + 0 * start, spread, start, end, tolerance=1.5).value
        return pick(abs(root) < np.inf, root, centre), 1.0

    @staticmethod
    def _first(
        reached: Callable[[Floats], Value], start: Floats, end: Floats, guess: Floats, step: Floats
    ) -> Floats:
        """The first whole number from `start` to `end` at which a condition holds, as it does at `end`."""
        before, probe, step = start - 1, np.floor(guess), np.ceil(step + 4 * EPSILON * abs(guess))
        while True:
            check_time()
            probe = np.clip(probe, before + 1, end - 1)
            if not anywhere(searching := (before < probe) & (probe < end)):
                return end
            holds = reached(pick(searching, probe, start))
            end = pick(searching & holds, probe, end)
            before = pick(searching & np.logical_not(holds), probe, before)
            middle = np.floor(before / 2 + end / 2)
            probe = pick(holds, np.maximum(probe - step, middle), np.minimum(probe + step, middle))
            step = step * 2

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        rough = type(self)(*self.floats)
        return to_float(rough._mean()), np.maximum(np.sqrt(to_float(rough._variance())), 0.5)


def _decided(family: type[Discrete], *arguments: Value) -> Floats:
    """Quantiles known to lie from `first` to `last`, by exact sums; NaN where those are too long."""

    def one(first: float, last: float, level: Value, *values: Value) -> float:
        exact = family(*map(written, values))
        while first < last < _LAST_WHOLE:
            middle = int(first + last) // 2
            mass = exact.tail(middle, False).exact
            if mass is None:
                break
            first, last = (first, middle) if mass >= written(level) else (middle + 1, last)
        return first if first == last else math.nan

    return to_float(np.frompyfunc(one, len(arguments), 1)(*arguments))


def written(value: Value) -> Value:
    """A float stands for the decimal that rounds to it, as it does in comparisons."""
    if isinstance(value, np.ndarray):
        return arithmetic.elementwise(written, value)
    return arithmetic.settle(Fraction(repr(float(value)))) if isinstance(value, float) else value


def floor(x: Value) -> Value:
    """Exact wherever it is finite and fits."""
    if not isinstance(x, np.ndarray) or not x.ndim:
        x = arithmetic.scalar(x)
        return math.floor(x) if abs(x) < math.inf else x
    if x.dtype == object:
        return arithmetic.elementwise(floor, x)
    if x.dtype.kind == "f":
        x = np.floor(x)
    return x.astype(np.int64, copy=False) if np.all(abs(to_float(x)) < 2.0**62) else x
