"""Large arrays of weights, in three forms: integers over one denominator, scaled floats, and logarithms.

A `Weight` holds a fraction or a logarithm for each element. These forms are for sums and products of many.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from operator import itemgetter

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.numerics.arithmetic import EPSILON, LOG_2, Array, Floats, abs, summable, to_float
from bayeslang.numerics.distinct import largest_by_group, sum_by_group
from bayeslang.numerics.ratios import common_denominator
from bayeslang.numerics.weight import ONE, ZERO, Weight

MAX_SPAN = 900
"""Floats between 2^-900 and 2^900 neither under- nor overflow."""
PAIRWISE = 32
"""The most roundings in NumPy's pairwise sum of any array that fits in memory."""
Rearrangement = Callable[[Array], Array]


class CellArray:
    """An array in any form, which can be indexed and reshaped."""

    array: Array

    def moved(self, move: Rearrangement) -> "CellArray":
        """The same numbers, indexed or reshaped by `move`."""
        raise NotImplementedError

    def at(self, positions: tuple[int | None, ...]) -> "CellArray":
        """Without the axes on which a position is given."""
        if positions not in self._slices:
            index = (*(slice(None) if p is None else p for p in positions), ...)
            self._slices[positions] = self.moved(lambda array: array[index])
        return self._slices[positions]

    @cached_property
    def _slices(self) -> dict[tuple[int | None, ...], "CellArray"]:
        return {}


class WeightArray(CellArray):
    shift = 0
    """The numbers are those that `weight` gives, times 2 to this power."""

    def moved(self, move: Rearrangement) -> "WeightArray":
        raise NotImplementedError

    def weight(self) -> Weight:
        raise NotImplementedError

    def absolute(self) -> Weight:
        weight = self.weight()
        if not self.shift:
            return weight
        offset = self.shift * LOG_2
        return Weight(weight.log + offset, weight.log_error + EPSILON * abs(offset))

    @property
    def rounded(self) -> "ScaledWeights | LogWeights":
        raise NotImplementedError

    @property
    def positive(self) -> Array:
        return np.asarray(self.array > 0)

    @cached_property
    def positive_bits(self) -> int:
        """Of a short row."""
        return as_bits(self.positive)

    @cached_property
    def has_zeros(self) -> bool:
        return not self.positive.all()

    def total(self) -> Weight:
        """The sum of what `weight` gives, along one axis."""
        return self.weight().sum()

    def share(self, chosen: Array | slice) -> Weight:
        """What some cells of one axis hold, as a share of them all."""
        inside = np.zeros(len(self.array), bool)
        inside[chosen] = True
        yes, no = (self.moved(itemgetter(rows)).total() for rows in (inside, ~inside))
        if yes.is_zero or no.is_zero:
            return ZERO if yes.is_zero else ONE
        # As odds, so that the logarithm of a probability next to 1 keeps its digits.
        log = -float(np.logaddexp(0.0, no.log - yes.log))
        return Weight(log, float((yes.log_error + no.log_error) * -math.expm1(log)) + 2 * EPSILON)


class ExactWeights(WeightArray):
    """Integers over one denominator, which multiply many times faster than fractions."""

    def __init__(self, numerators: Array, denominator: int) -> None:
        self.array, self.denominator = numerators, denominator

    def moved(self, move: Rearrangement) -> "ExactWeights":
        return ExactWeights(move(self.array), self.denominator)

    def weight(self) -> Weight:
        ratio = np.frompyfunc(lambda top: Fraction(top, self.denominator), 1, 1)
        return Weight.of(ratio(self.array))

    @cached_property
    def rounded(self) -> "ScaledWeights | LogWeights":
        if self.denominator.bit_length() < MAX_SPAN:
            floats = to_float(self.array) / float(self.denominator)
            if floats.max(initial=0) < math.inf:
                return ScaledWeights(np.asarray(floats), 0, MAX_SPAN, 2 * EPSILON).measured()
        weight = self.weight()
        return LogWeights(weight.logs, weight.log_error, 0).measured()

    @cached_property
    def sum(self) -> int:
        """Of the numerators."""
        return int(self.array.sum())

    def share(self, chosen: Array | slice) -> Weight:
        return Weight.of(Fraction(int(self.array[chosen].sum()), self.sum))

    def summed_by(self, groups: Array, count: int) -> "ExactWeights":
        return ExactWeights(sum_by_group(self.array, groups, count), self.denominator)


class ScaledWeights(WeightArray):
    """Floats with one bound on their relative error. Those that are not zero lie within 2^±span."""

    def __init__(self, floats: Array, shift: int, span: float, error: float) -> None:
        self.array, self.shift, self.span, self.error = floats, shift, span, error

    def moved(self, move: Rearrangement) -> "ScaledWeights":
        return ScaledWeights(move(self.array), self.shift, self.span, self.error)

    def weight(self) -> Weight:
        return Weight(np.log(self.array), self.error)

    def total(self) -> Weight:
        return Weight(np.log(self.array.sum()), self.error + EPSILON * min(len(self.array), PAIRWISE))

    @property
    def rounded(self) -> "ScaledWeights":
        return self

    def measured(self) -> "ScaledWeights | LogWeights":
        """The same numbers with the largest near 1, and with their true span."""
        top = math.frexp(self.array.max(initial=0))[1]
        span = top - math.frexp(self.array.min(initial=math.ldexp(0.5, top), where=self.array > 0))[1] + 1
        if span > MAX_SPAN:
            return self.logs()
        return ScaledWeights(np.asarray(np.ldexp(self.array, -top)), self.shift + top, span, self.error)

    def logs(self) -> "LogWeights":
        weight = self.weight()
        return LogWeights(weight.logs, weight.log_error, self.shift)


class LogWeights(WeightArray):
    """Logarithms with a bound on the error of each, for numbers too far apart for floats."""

    def __init__(self, logs: Array, errors: Floats, shift: int) -> None:
        self.array, self.shift = logs, shift
        is_whole = isinstance(errors, np.ndarray) and errors.shape == logs.shape
        self.errors = np.asarray(errors) if is_whole else np.broadcast_to(errors, logs.shape)

    def moved(self, move: Rearrangement) -> "LogWeights":
        return LogWeights(move(self.array), move(self.errors), self.shift)

    def weight(self) -> Weight:
        return Weight(self.array[()], self.errors[()])

    @property
    def rounded(self) -> "LogWeights":
        return self

    @property
    def positive(self) -> Array:
        return np.asarray(self.array > -np.inf)

    def measured(self) -> "ScaledWeights | LogWeights":
        """The same numbers with the largest near 1, and as floats if they are close enough together."""
        peak = self.array.max(initial=-np.inf)
        if not abs(peak) < 1e15:
            return self
        top, positive = round(peak / LOG_2), self.positive
        logs, rounding = np.asarray(self.array - top * LOG_2), EPSILON * (abs(peak) + 1)
        span = 1 - logs.min(initial=0, where=positive) / LOG_2
        if span > MAX_SPAN / 2:
            return LogWeights(logs, self.errors + rounding, self.shift + top)
        error = self.errors.max(initial=0, where=positive) + rounding + EPSILON * span
        return ScaledWeights(np.asarray(np.exp(logs)), self.shift + top, span, error)

    def logs(self) -> "LogWeights":
        return self

    def summed_by(self, groups: Array, count: int) -> "LogWeights":
        """The totals of `count` groups along one axis, which are numbered from 0."""
        peaks = largest_by_group(self.array, groups, count)
        shares = np.exp(self.array - np.where(peaks > -np.inf, peaks, 0.0)[groups])

        def totals(values: Array) -> Array:
            return np.bincount(groups, values, count) if count > 1 else values.sum(keepdims=True)

        sums, counted = totals(shares), shares > 0
        errors = np.nan_to_num(totals(np.where(counted, shares * self.errors, 0.0)) / sums)
        errors += EPSILON * (2 + (totals(counted.astype(float)) / 2 if count > 1 else PAIRWISE))
        return LogWeights(peaks + np.log(sums), errors, self.shift)


def whole_multiples(exact: Array) -> tuple[Array, int] | None:
    """Numerators over the least common denominator, in a type that holds their sum; None past the budget."""
    if exact.dtype != object:
        return summable(exact).copy(), 1
    unit = common_denominator({number.denominator for number in exact.flat})
    return as_integers(exact, unit) if unit else None


def as_integers(values: Array, unit: int | None = None) -> tuple[Array, int]:
    """Any numbers as Python's integers over one denominator, which is the least unless it is given."""
    ratios = [x.as_integer_ratio() for x in values.ravel().tolist()]
    unit = unit or math.lcm(*{bottom for _, bottom in ratios})
    return np.array([top * (unit // bottom) for top, bottom in ratios], object).reshape(values.shape), unit


def as_bits(holds: Array) -> int:
    """A number with a bit for each element, from the lowest up."""
    return sum([1 << position for position, each in enumerate(holds.tolist()) if each])
