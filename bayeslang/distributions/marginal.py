"""The distribution of one quantity. Credible sets, modes and plots need nothing else."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from bayeslang.numerics.arithmetic import (
    LOG_2,
    Array,
    FloatArray,
    Floats,
    Numeric,
    at_most,
    scalar,
    subtract,
    to_float,
    where,
)
from bayeslang.numerics.branching import anywhere
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.weight import Weight

Intervals = tuple[tuple[Estimate, Estimate], ...]


class Atoms(NamedTuple):
    """Point masses: numbers in increasing order, or labels in the order declared."""

    values: Array
    weights: Weight


class Marginal:
    """Point masses and an optional density.

    Parameters may be arrays, and then it is a batch of distributions; arguments broadcast against them.
    Exact arguments keep their digits, and exact parameters give exact results where those are rational.
    """

    method = Method.CLOSED_FORM
    has_density = True
    """False where all the mass is on points."""

    @property
    def arguments(self) -> tuple["Marginal | Numeric", ...]:
        """What `type(self)` builds it from, if it may be a batch."""
        return ()

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the batch."""
        return np.broadcast_shapes(*(getattr(each, "shape", ()) for each in self.arguments))

    def member(self, index: Any, shape: tuple[int, ...] | None = None) -> Self:
        """The distribution at `index`, or the smaller batch there. One that is no batch is its own member."""
        shape = self.shape if shape is None else shape

        def picked(x: "Marginal | Numeric") -> "Marginal | Numeric":
            if isinstance(x, Marginal):
                return x.member(index, shape)
            return scalar(np.broadcast_to(x, shape)[index]) if isinstance(x, np.ndarray) and x.ndim else x

        return type(self)(*map(picked, self.arguments)) if shape and self.arguments else self

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        """The smallest closed interval that holds all the mass."""
        raise NotImplementedError

    @property
    def float_support(self) -> tuple[Floats, Floats]:
        low, high = self.support
        return to_float(low), to_float(high)

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        """The point masses. An endless run of them is cut where at most `tail` is left out."""
        return None

    def finer_atoms(self) -> Atoms | None:
        """`atoms`, from more draws if it is sampled."""
        return self.atoms()

    def probability(self, interval: Interval) -> Weight:
        """To full relative accuracy, in far tails and for narrow intervals too."""
        raise NotImplementedError

    def log_tail(self, x: Numeric, upper: bool) -> Floats:
        """The log of the mass at or below `x`, or above it."""
        return self.probability(beyond(x, upper)).log

    def logcdf(self, x: Numeric) -> Floats:
        return self.log_tail(x, False)

    def logsf(self, x: Numeric) -> Floats:
        return self.log_tail(x, True)

    def density(self, x: Numeric) -> Weight:
        """The density part at `x` (its limit at an end), or the mass of `x` where there is no density."""
        raise NotImplementedError

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        """The least value with at least `tail` at or below it; if `upper`, with at most `tail` above it."""
        raise NotImplementedError

    def mean(self) -> Estimate:
        """Infinite where it diverges. Raises `UndefinedError` where it does not exist."""
        raise NotImplementedError

    def variance(self) -> Estimate:
        raise NotImplementedError

    def mode(self) -> Estimate | None:
        """A single peak, if it has a way of its own to find one."""
        return None

    def settled_set(self, find: "Callable[[Marginal], Intervals]") -> Intervals:
        """The set that `find` gives for it. One that is sampled draws until the ends are sure."""
        return find(self)

    def grid_points(self) -> FloatArray:
        """Increasing points, so close that the density has no peak or trough hidden between two."""
        raise NotImplementedError

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        """Draws along a new last axis; if the batch's last axis has `count` elements, one from each."""
        raise NotImplementedError


def formula_mode(marginal: Marginal) -> Estimate | None:
    """The single peak of a density, or of each in a batch, if a formula gives it."""
    return None if marginal.method == Method.SAMPLING else marginal.mode()


def difference_of_tails(tail: Callable[[Numeric, bool], Weight], low: Numeric, high: Numeric) -> Weight:
    """The mass above `low` and at or below `high`, from the two tails in which less cancels."""
    to_low, to_high = tail(low, False), tail(high, False)
    if to_low.exact is not None and to_high.exact is not None:
        return Weight.of(where(at_most(high, low), 0, subtract(to_high.exact, to_low.exact)))
    mass = to_high - to_low
    if anywhere(upper := to_low.log > -LOG_2):
        return Weight.where(upper, tail(low, True) - tail(high, True), mass)
    return mass
