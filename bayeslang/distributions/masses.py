"""The probabilities of a table: whole numbers over their total while that is cheap, and else logarithms."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bayeslang.distributions.inversion import LOOSEST_TIE, smaller_side
from bayeslang.errors import AccuracyError, ImpossibleError
from bayeslang.numerics.arithmetic import EPSILON, EXACT_BITS, Array, Value, to_float
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import ONE, ZERO, Weight, log_sum_exp


class Masses:
    method: Method

    @property
    def positive(self) -> Array:
        raise NotImplementedError

    def only(self, index: Array) -> "Masses":
        """Those at `index`, in its order. It leaves out nothing but zeros."""
        raise NotImplementedError

    def merged(self, groups: Array) -> "Masses":
        """The totals of groups that are numbered from 0."""
        raise NotImplementedError

    def weights(self) -> Weight:
        raise NotImplementedError

    def shares(self) -> tuple[Array, Array]:
        """The probabilities as floats, and their absolute errors."""
        raise NotImplementedError

    def total(self, index: Any) -> Weight:
        raise NotImplementedError

    def exact_mean(self, wholes: Array, power: int = 1) -> Fraction:
        raise NotImplementedError

    def greatest(self) -> Array:
        """The positions of the greatest mass, and of those that tie with it."""
        raise NotImplementedError

    def ranks(self) -> Array:
        """Numbers that rise as the mass falls, and are equal for ties."""
        raise NotImplementedError

    def reaching(self, tail: Value, upper: bool = False) -> tuple[int, int, int]:
        """The first position with `tail` at or before it; if `upper`, with at most `tail` after it.

        It stands between the least and the greatest that it may be.
        """
        return self._reaching(*smaller_side(tail, upper))

    def _reaching(self, tail: Value, upper: bool) -> tuple[int, int, int]:
        raise NotImplementedError


def masses(weights: Weight) -> Masses:
    if np.all(weights.is_zero):
        raise ImpossibleError("every value has probability zero")
    multiples = weights.exact is not None and whole_multiples(weights.exact)
    return _Counts(multiples[0]) if multiples else _Logs(weights.log, weights.log_error, weights.method)


def whole_multiples(exact: Array) -> tuple[Array, int] | None:
    """Numerators over the least common denominator, in a type that holds their sum; None past the budget."""
    if exact.dtype != object:
        return exact.astype(np.int64 if np.abs(to_float(exact)).sum() < 2.0**62 else object), 1
    numbers, unit = exact.tolist(), 1
    for denominator in {number.denominator for number in numbers}:
        unit = math.lcm(unit, denominator)
        if unit.bit_length() > EXACT_BITS:
            return None
    return np.array([number.numerator * (unit // number.denominator) for number in numbers], object), unit


class _Counts(Masses):
    method = Method.EXACT

    def __init__(self, counts: Array) -> None:
        self.counts, self.sum = counts, int(counts.sum())

    @property
    def positive(self) -> Array:
        return self.counts > 0

    def only(self, index: Array) -> Masses:
        return _Counts(self.counts[index])

    def merged(self, groups: Array) -> Masses:
        totals = np.zeros(groups.max() + 1, self.counts.dtype)
        np.add.at(totals, groups, self.counts)
        return _Counts(totals)

    def weights(self) -> Weight:
        return Weight.of(self.counts) / Weight.of(self.sum)

    def shares(self) -> tuple[Array, Array]:
        shares = to_float(self.counts / self.sum)
        return shares, EPSILON * shares

    def total(self, index: Any) -> Weight:
        return Weight.of(int(self.counts[index].sum())) / Weight.of(self.sum)

    def exact_mean(self, wholes: Array, power: int = 1) -> Fraction:
        fits = self.sum * int(np.abs(wholes).max()) ** power < 2**62
        kind = np.int64 if fits else object
        return Fraction(int(self.counts.astype(kind) @ wholes.astype(kind) ** power), self.sum)

    def greatest(self) -> Array:
        return np.flatnonzero(self.counts == self.counts.max())

    def ranks(self) -> Array:
        return -self.counts

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(self.counts)

    def _reaching(self, tail: Value, upper: bool) -> tuple[int, int, int]:
        share = (
            Fraction(repr(float(tail))) if isinstance(tail, float) else tail
        )  # The decimal that was meant.
        position = int(
            np.searchsorted(self._cumulative, math.ceil((1 - share if upper else share) * self.sum))
        )
        return position, position, position


class _Logs(Masses):
    def __init__(self, logs: Array, errors: Value, method: Method) -> None:
        logs = logs - logs.max()  # First, or adding the total to a huge logarithm would round it away.
        self.logs, self.errors = logs - log_sum_exp(logs), np.broadcast_to(errors, logs.shape)
        """The errors are those before normalising."""
        self.method = max(method, Method.CLOSED_FORM)

    @property
    def positive(self) -> Array:
        return self.logs > -np.inf  # type: ignore[no-any-return]

    def only(self, index: Array) -> Masses:
        return _Logs(self.logs[index], self.errors[index], self.method)

    def merged(self, groups: Array) -> Masses:
        peaks = np.full(groups.max() + 1, -1e308)
        np.maximum.at(peaks, groups, self.logs)
        parts = np.exp(self.logs - peaks[groups])
        totals = np.bincount(groups, parts)
        errors = np.bincount(groups, np.where(parts > 0, parts * self.errors, 0)) / np.maximum(totals, 1)
        return _Logs(np.log(totals) + peaks, errors + EPSILON * np.sqrt(np.bincount(groups)), self.method)

    @cached_property
    def _shares(self) -> tuple[Array, Array]:
        shares = np.exp(self.logs)
        return shares, np.where(shares > 0, shares * (self.errors + EPSILON * (2 - self.logs)), 0.0)

    def shares(self) -> tuple[Array, Array]:
        return self._shares

    def weights(self) -> Weight:
        return self._normalised(self.logs, self.errors)

    def _normalised(self, log: Value, error: Value) -> Weight:
        """A part's error is also in the total, and so cancels as far as the part is the whole."""
        share = np.exp(log)
        rest = np.maximum(self._shares[1].sum() - np.nan_to_num(share * error), 0.0)
        return Weight(log, (1 - share) * error + rest + 4 * EPSILON, self.method)

    def total(self, index: Any) -> Weight:
        logs = self.logs[index]
        if len(logs) in (0, len(self.logs)):
            return ONE if len(logs) else ZERO
        part = Weight(logs, self.errors[index], self.method).sum()
        return self._normalised(min(part.log, 0.0), part.error)

    def greatest(self) -> Array:
        best, errors = self.logs.argmax(), np.minimum(self.errors, LOOSEST_TIE) + 4 * EPSILON
        return np.flatnonzero(self.logs[best] - self.logs <= errors[best] + errors)

    def ranks(self) -> Array:
        order = np.argsort(-self.logs, kind="stable")
        logs, errors = self.logs[order], np.minimum(self.errors[order], LOOSEST_TIE) + 4 * EPSILON
        ranks = np.zeros(len(order), np.int64)
        ranks[order[1:]] = np.cumsum(logs[:-1] - logs[1:] > errors[:-1] + errors[1:])
        return ranks

    @cached_property
    def _tails(self) -> list[tuple[Array, Array]]:
        """The running totals and their errors, from the first value and from the last."""
        shares, errors = self._shares
        return [(np.cumsum(shares[::way], dtype=np.longdouble), np.cumsum(errors[::way])) for way in (1, -1)]

    def _reaching(self, tail: Value, upper: bool) -> tuple[int, int, int]:
        share, last = to_float(tail), len(self.logs) - 1
        if tail == 0:
            return (last, last, last) if upper else (0, 0, 0)
        if share < 1e-290:
            raise AccuracyError("a table of rounded probabilities cannot resolve a tail below 1e-290")
        totals, errors = self._tails[upper]
        error = errors[min(int(np.searchsorted(totals, share)), last)] + share * errors[-1]
        tie = min(error, LOOSEST_TIE * share)
        shifts = np.array([error, tie, tie if tie == error else -error])
        if upper:
            found = last - np.searchsorted(totals, share + shifts, "right")
        else:
            found = np.searchsorted(totals, share - shifts)
        first, best, final = np.clip(found, 0, last).tolist()
        return first, best, final
