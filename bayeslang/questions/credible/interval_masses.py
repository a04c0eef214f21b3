"""The mass that a distribution's density has in intervals, leaving out its point masses."""

import math

import numpy as np

from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.weight import Weight


class DensityMasses:
    """A closed form gives any interval its full relative accuracy. For a numerical distribution that is dear
    where the interval is narrow, so its intervals are differences of the tails on their side of `middle`."""

    def __init__(self, marginal: Marginal, atoms: Atoms | None, middle: float) -> None:
        self.marginal, self.middle = marginal, middle
        self.points = to_float(atoms.values) if atoms else np.empty(0)
        self.weights = np.exp(atoms.weights.log) if atoms else np.empty(0)
        self.numerical = marginal.method > Method.CLOSED_FORM
        self.resolution = 1e-9 if self.numerical else 0.0
        """Log densities that differ by less are not worth telling apart."""

    def between(self, low: Array, high: Array) -> Estimate:
        return self._by_tails(low, high) if self.numerical else self._directly(low, high)

    def _directly(self, low: Array, high: Array) -> Estimate:
        owner = np.arange(len(low))
        for point in self.points:
            cut = np.flatnonzero((low < point) & (point < high))
            low, high = np.append(low, np.full(len(cut), point)), np.append(high, high[cut])
            owner, high[cut] = np.append(owner, owner[cut]), point
        value, error, method = _floats(self.marginal.probability(Interval(low, high, False, False)), len(low))
        value, error = (np.asarray(np.bincount(owner, np.asarray(each)), float) for each in (value, error))
        return Estimate(value, error, method)

    def _by_tails(self, low: Array, high: Array) -> Estimate:
        value, error = np.zeros((2, len(low)))
        for upper in False, True:
            side = (low >= self.middle) == upper
            x, which = np.unique([low[side], high[side]], return_inverse=True)
            tails, errors = (each[which.reshape(2, -1)] for each in self._tails(x, upper))
            value[side], error[side] = (tails[1] - tails[0]) * (-1 if upper else 1), errors.sum(axis=0)
        return Estimate(value, error, self.marginal.method)

    def _tails(self, x: Array, upper: bool) -> tuple[Array, Array]:
        low, high = map(to_float, self.marginal.support)
        value, error = np.where(x < low if upper else x >= high, 1.0, 0.0), np.zeros(len(x))
        if (inner := (low <= x) & (x < high) & (x > -math.inf)).any():
            value[inner], error[inner], _ = _floats(
                self.marginal.probability(beyond(x[inner], upper)), inner.sum()
            )
        return value - ((self.points > x[:, None]) == upper) @ self.weights, error


def _floats(mass: Weight, count: int) -> Estimate:
    value, error, method = mass.estimate()
    error = np.where(error < np.inf, error, 0.0)  # That of a mass which is 0.
    return Estimate(np.broadcast_to(to_float(value), count), np.broadcast_to(error, count), method)
