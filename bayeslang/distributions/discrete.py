"""Families on the whole numbers."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Atoms
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, Value, is_exact, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.special.batches import anywhere, patched, pick, shape_of
from bayeslang.numerics.special.differences import complement
from bayeslang.numerics.special.series import log_sums
from bayeslang.numerics.weight import ONE, Weight

_ALL_ATOMS = 100_000
"""A finite support with more values than this is cut in its tails, as an endless one is."""
_LAST_WHOLE = 2.0**53


class Discrete(Family):
    """Its `_log_density` is the log mass, and its `_log_tail` is given whole numbers only."""

    has_density = False

    def _excludes(self, x: Value) -> Value:
        return super()._excludes(x) | (x % 1 != 0)

    def log_tail(self, x: Value, upper: bool) -> Floats:
        return super().log_tail(_floor(x), upper)

    def tail(self, x: Value, upper: bool) -> Weight:
        return super().tail(_floor(x), upper)

    def probability(self, interval: Interval) -> Weight:
        before = -_floor(-interval.low) - 1 if interval.low_closed else _floor(interval.low)
        last = _floor(interval.high) if interval.high_closed else -_floor(-interval.high) - 1
        from_start, to_end = (
            isinstance(x, float) and x == end for x, end in ((before, -math.inf), (last, math.inf))
        )
        if from_start and to_end:
            return ONE.rearranged(self._spread)
        if from_start or to_end:
            return self.tail(last, False) if from_start else self.tail(before, True)
        return self._between(before, last) if anywhere(last != before + 1) else self.density(last)

    def _sum_between(self, low: Value, high: Value) -> Weight:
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
        level = complement(tail) if upper else tail
        high_side = to_float(level) > 0.5
        small = pick(high_side, tail if upper else complement(tail), level)
        target = arithmetic.log(small)

        def margin(k: Floats) -> Floats:
            """By how much `k` passes the level."""
            over = patched(
                0.0, high_side, lambda k, t, *v: t - type(self)(*v).logsf(k), k, target, *self.values
            )
            low_side = np.logical_not(high_side)
            return patched(
                over, low_side, lambda k, t, *v: type(self)(*v).logcdf(k) - t, k, target, *self.values
            )

        start, end = (to_float(x) + np.zeros(shape_of(target, *self.floats)) for x in self.support)
        doubt = 2 * self._error(start, target)
        first = self._first(lambda k: margin(k) >= -doubt, start, end)
        first = pick(small == 0, pick(high_side, end, start), first)
        tied = (margin(first) <= doubt) & (first < end) & (small != 0)
        error = (
            pick(first > _LAST_WHOLE, np.inf, 0.0) * (small != 0) if anywhere(first > _LAST_WHOLE) else 0.0
        )
        if anywhere(tied):
            last = self._first(lambda k: margin(k) > doubt, first, end)
            decide = np.frompyfunc(
                lambda k, n, q, *v: type(self)(*v)._decided(k, n, q), 3 + len(self.values), 1
            )
            decided = patched(np.nan, tied, lambda *a: to_float(decide(*a)), first, last, level, *self.values)
            error = error + pick(tied & np.isnan(decided), last - first, 0.0)
            first = pick(np.isnan(decided), first, decided)
        value = _floor(first)
        exact = is_exact(value) and not anywhere(error) and all(map(is_exact, self.values)) and self.rational
        return Estimate(value, arithmetic.scalar(error), Method.EXACT if exact else Method.CLOSED_FORM)

    rational = True
    """Whether exact parameters make the masses rational."""

    def _first(self, reached: Callable[[Floats], Value], start: Floats, end: Floats) -> Floats:
        """The first whole number from `start` to `end` at which a condition holds, as it does at `end`."""
        centre, step = self.centre_and_spread()
        before, probe, step = start - 1, np.floor(centre), np.ceil(step)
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

    def _decided(self, first: float, last: float, level: Value) -> float:
        """The quantile, known to lie from `first` to `last`, by exact sums; NaN if those are too long."""
        exact = type(self)(*(_written(value) for value in self.values))
        while first < last:
            middle = int(first + last) // 2
            mass = exact.tail(middle, False).exact
            if mass is None:
                return math.nan
            first, last = (first, middle) if mass >= _written(level) else (middle + 1, last)
        return first

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        rough = type(self)(*self.floats)
        return to_float(rough._mean()), np.maximum(np.sqrt(to_float(rough._variance())), 0.5)


def _written(value: Value) -> Value:
    """A float stands for the decimal that rounds to it, as it does in comparisons."""
    return arithmetic.settle(Fraction(repr(float(value)))) if isinstance(value, float) else value


def _floor(x: Value) -> Value:
    """Exact wherever it is finite and fits."""
    if not isinstance(x, np.ndarray) or not x.ndim:
        x = arithmetic.scalar(x)
        return math.floor(x) if abs(x) < math.inf else x
    if x.dtype == object:
        return arithmetic.elementwise(_floor, x)
    if x.dtype.kind == "f":
        x = np.floor(x)
    return x.astype(np.int64, copy=False) if np.all(abs(to_float(x)) < 2.0**62) else x
