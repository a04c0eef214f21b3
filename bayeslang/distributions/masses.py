"""The probabilities of a table: their shares, order and running totals, with ties decided within errors."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.inversion import LOOSEST_TIE, smaller_side
from bayeslang.errors import AccuracyError, ImpossibleError, overflow
from bayeslang.numerics.arithmetic import EPSILON, EXACT_BITS, Array, Numeric, to_float, written
from bayeslang.numerics.estimate import Method
from bayeslang.numerics.weight import Weight, log_sum_exp
from bayeslang.numerics.weight_arrays import (
    MAX_SPAN,
    PAIRWISE,
    ExactWeights,
    LogWeights,
    ScaledWeights,
    WeightArray,
    whole_multiples,
)

_FEW = 100
"""Python goes through this many numbers in less time than NumPy takes to start."""


def masses(weights: Weight | WeightArray) -> "ExactMasses | RoundedMasses":
    if isinstance(weights, ScaledWeights) and weights.span > MAX_SPAN / 2:
        weights = weights.measured()  # So that no share underflows.
    if isinstance(weights, ExactWeights) and weights.sum:
        return ExactMasses(weights)
    if isinstance(weights, ScaledWeights) and (total := weights.array.sum()):
        return _FloatMasses(weights.array / total, weights.error + EPSILON)
    weights = weights if isinstance(weights, Weight) else weights.weight()
    if np.all(weights.is_zero):
        raise ImpossibleError("every value has probability zero")
    if weights.exact is not None and (multiples := whole_multiples(np.asarray(weights.exact))):
        return ExactMasses(ExactWeights(*multiples))
    if not np.all(weights.logs < np.inf):
        raise overflow()
    return RoundedMasses(LogWeights(weights.logs, weights.log_error, 0), weights.method)


class ExactMasses:
    method = Method.EXACT

    def __init__(self, cells: ExactWeights) -> None:
        self.cells, self.counts = cells, cells.array

    def only(self, index: Array) -> "ExactMasses":
        """Those at `index`, in its order. It leaves out nothing but zeros."""
        return ExactMasses(self.cells.moved(lambda array: array[index]))

    def merged(self, groups: Array) -> "ExactMasses":
        """The totals of groups that are numbered from 0."""
        return ExactMasses(self.cells.summed_by(groups, groups.max() + 1))

    def weights(self) -> Weight:
        total = self.cells.sum
        if len(self.counts) > _FEW or total.bit_length() > EXACT_BITS:
            return Weight.of(self.counts) / Weight.of(total)
        shares = [
            Fraction(count, total) if 0 < count < total else count // total for count in self.counts.tolist()
        ]
        return Weight(None, 0.0, Method.EXACT, np.array(shares, object))

    def total(self, index: Array | slice) -> Weight:
        return self.cells.share(index)

    @property
    def shares(self) -> tuple[Array, Array]:
        """The probabilities as floats, and their absolute errors."""
        shares = to_float(self.counts / self.cells.sum)
        return shares, EPSILON * shares

    def moment(self, wholes: Array, power: int) -> Fraction:
        if len(self.counts) <= _FEW:
            pairs = zip(self.counts.tolist(), wholes.tolist(), strict=True)
            return Fraction(sum([count * whole**power for count, whole in pairs]), self.cells.sum)
        fits = self.cells.sum * int(np.abs(wholes).max()) ** power < 2**62
        kind = np.int64 if fits else object
        return Fraction(int(self.counts.astype(kind) @ wholes.astype(kind) ** power), self.cells.sum)

    def greatest(self) -> Array:
        """The positions of the greatest mass, and of those that tie with it."""
        return np.flatnonzero(self.counts == self.counts.max())

    def ranks(self) -> Array:
        """Numbers that rise as the mass falls, and are equal for ties."""
        return -self.counts

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(self.counts)

    def reaching(self, tail: Numeric, upper: bool = False) -> tuple[int, int, int]:
        """The first position with `tail` at or before it; if `upper`, with at most `tail` after it.

        It stands between the least and the greatest that it may be.
        """
        share = 1 - written(tail) if upper else written(tail)
        position = int(np.searchsorted(self._cumulative, math.ceil(share * self.cells.sum)))
        return position, position, position


class RoundedMasses:
    """The same operations on logarithms that have errors."""

    def __init__(self, cells: LogWeights, method: Method) -> None:
        logs = cells.array - cells.array.max()  # First, or a huge logarithm would round the total away.
        self.logs, self.errors = logs - log_sum_exp(logs), cells.errors
        """The errors are those before normalising."""
        self.cells, self.method = LogWeights(self.logs, self.errors, 0), max(method, Method.CLOSED_FORM)

    def only(self, index: Array) -> "RoundedMasses":
        return RoundedMasses(self.cells.moved(lambda array: array[index]), self.method)

    def merged(self, groups: Array) -> "RoundedMasses":
        return RoundedMasses(self.cells.summed_by(groups, groups.max() + 1), self.method)

    def weights(self) -> Weight:
        return Weight(self.logs, self.errors, self.method).normalised()

    def total(self, index: Array | slice) -> Weight:
        share = self.cells.share(index)
        return share if share.exact is not None else Weight(share.log, share.error, self.method)

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        shares = np.exp(self.logs)
        return shares, np.where(shares > 0, shares * (self.errors + EPSILON * (2 - self.logs)), 0.0)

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
        shares, errors = self.shares
        return [(np.cumsum(shares[::way], dtype=np.longdouble), np.cumsum(errors[::way])) for way in (1, -1)]

    def reaching(self, tail: Numeric, upper: bool = False) -> tuple[int, int, int]:
        tail, upper = smaller_side(tail, upper)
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


class _FloatMasses(RoundedMasses):
    """From floats that sum to 1 and share one relative error, which takes far fewer steps."""

    def __init__(self, shares: Array, error: float) -> None:
        self._floats, self._error, self.method = shares, error, Method.CLOSED_FORM
        self.logs, self.errors = np.log(shares), np.full(len(shares), error)
        self.cells = LogWeights(self.logs, self.errors, 0)

    def weights(self) -> Weight:
        """The error of a share near 1 cancels against that of the total, apart from the rounding of that."""
        rounding = EPSILON * (4 + min(len(self.logs), PAIRWISE))
        return Weight(self.logs, 2 * self._error * (1 - self._floats) + rounding)
