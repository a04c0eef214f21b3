"""A distribution on finitely many values."""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.inversion import one_by_one
from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.masses import ExactMasses, masses
from bayeslang.errors import AccuracyError, BayesError, UndefinedError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    Array,
    FloatArray,
    Numeric,
    Value,
    are_labels,
    is_exact,
    scalar,
    to_float,
)
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.rational_array import is_rational_array
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import WeightArray, whole_multiples


class Table(Marginal):
    """Repeated values are merged and the weights normalised. Numbers are sorted; labels keep their order."""

    has_density = False

    def __init__(self, values: Array, weights: Weight | WeightArray) -> None:
        self.labelled = are_labels(values)
        self.values, groups = _distinct(values, self.labelled)
        """Those of weight zero too."""
        if isinstance(weights, Weight) and weights.shape != values.shape:
            weights = weights.rearranged(lambda each: np.broadcast_to(each, values.shape))
        every = masses(weights)
        self._every = every if groups is None else every.merged(groups)
        self.possible, self.masses = self.values, self._every
        """The values of positive weight, and their weights."""
        if np.count_nonzero(possible := self._every.cells.positive) < len(possible):
            self.possible, self.masses = self.values[possible], self._every.only(possible)
        self.method = self.masses.method

    @cached_property
    def weights(self) -> Weight:
        """The probability of each of `values`."""
        return self._every.weights()

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return scalar(self.possible[0]), scalar(self.possible[-1])

    def atoms(self, tail: float = 1e-17) -> Atoms:
        return Atoms(self.possible, self.weights if self.masses is self._every else self.masses.weights())

    def grid_points(self) -> FloatArray:
        return np.empty(0)

    def probability(self, interval: Interval) -> Weight:
        low, high, low_closed, high_closed = interval
        start, stop = self._rank(low, inclusive=not low_closed), self._rank(high, inclusive=high_closed)
        if not shape_of(start, stop):
            return self.masses.total(slice(start, stop))
        codes = np.asarray(start) * (len(self.possible) + 1) + np.asarray(stop)
        runs, which = np.unique(codes, return_inverse=True)
        totals = [self.masses.total(slice(*divmod(run, len(self.possible) + 1))) for run in runs.tolist()]
        return Weight.stack(totals)[which.reshape(codes.shape)]

    def density(self, x: Value) -> Weight:
        if self.labelled and isinstance(x, np.ndarray):
            return Weight.stack([self.density(each) for each in x.tolist()])
        if self.labelled or isinstance(x, (str, tuple, np.bool_)):
            is_x = np.asarray(arithmetic.equal(self.possible, x))
            if self.method == Method.SAMPLING and not is_x.any():
                raise AccuracyError(f"sampling never drew `{x}`, so it cannot say how small its chance is")
            return self.masses.total(is_x)
        return self.probability(Interval(x, x))

    def _rank(self, x: Numeric, inclusive: bool) -> Numeric:
        """How many values are below `x`, or at most `x`."""
        values = self._numbers()
        if isinstance(x, np.ndarray) and x.dtype.kind == "f":
            return np.searchsorted(to_float(values), x, "right" if inclusive else "left")
        is_before = arithmetic.less if inclusive else arithmetic.at_most
        return arithmetic.elementwise(
            lambda x: bisect_left(values, True, key=lambda v: bool(is_before(x, scalar(v)))), x
        )

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if isinstance(tail, np.ndarray):
            return one_by_one(lambda each: self.quantile(each, upper), tail)
        first, best, last = (scalar(self._numbers()[i]) for i in self.masses.reaching(tail, upper))
        error = 0.0 if first == last else max(to_float(best - first), to_float(last - best))
        return self.estimate(best, error)

    def estimate(self, value: Numeric, error: float = 0.0) -> Estimate:
        """One of the values, chosen by the weights."""
        if not isinstance(value, float):
            return Estimate(value, error, self.method)
        return Estimate(value, error + Estimate.of(value).error, max(self.method, Method.CLOSED_FORM))

    def mean(self) -> Estimate:
        low, high = self.support if not self.labelled else self._numbers()
        if low == -math.inf or high == math.inf:
            if low == -high:
                raise UndefinedError("the mean does not exist, since both `inf` and `-inf` are possible")
            return Estimate.of(low if low == -math.inf else high)
        return self._exact_moment(lambda first, _: first) or self._rounded_moments[0]

    def variance(self) -> Estimate:
        if math.isinf(to_float(self.mean().value)):
            return Estimate.of(math.inf)
        return self._exact_moment(lambda first, second: second - first**2) or self._rounded_moments[1]

    def _exact_moment(self, combine: Callable[[Fraction, Fraction], Fraction]) -> Estimate | None:
        return self._exact_moments and Estimate.of(arithmetic.settle(combine(*self._exact_moments)))

    @cached_property
    def _exact_moments(self) -> tuple[Fraction, Fraction] | None:
        if not isinstance(self.masses, ExactMasses) or not is_exact(self.possible):
            return None
        if not (multiples := whole_multiples(self.possible)):
            return None
        wholes, unit = multiples
        return self.masses.moment(wholes, 1) / unit, self.masses.moment(wholes, 2) / unit**2

    @cached_property
    def _rounded_moments(self) -> tuple[Estimate, Estimate]:
        """Taken about the likeliest value, so that an offset costs no digits."""
        shares, errors = self.masses.shares
        anchor = scalar(self.possible[shares.argmax()])
        offsets = to_float(arithmetic.subtract(self.possible, anchor))
        shift = (shares * offsets).sum()
        distances = np.abs(offsets - shift)
        variance = (shares * distances**2).sum()
        rounding = 0.0 if is_exact(self.possible) else EPSILON * np.abs(to_float(self.possible))
        slack = 16 * EPSILON * np.abs(offsets) + rounding
        method = max(self.method, Method.CLOSED_FORM)
        mean = Estimate(float(shift), float((errors * distances + shares * slack).sum()), method)
        error = (errors * np.abs(distances**2 - variance) + 2 * shares * distances * slack).sum()
        return mean.plus(Estimate.of(anchor)), Estimate(float(variance), float(error), method)

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        shares, _ = self.masses.shares
        return self.possible[rng.choice(len(shares), count, p=shares / shares.sum())]

    def _numbers(self) -> Array:
        if self.labelled:
            message = f"labels such as `{self.possible[0]}` are not numbers, and have no order"
            raise BayesError(message, "ask for their `posterior`, `mode` or `credible shortest`")
        return self.possible


def _distinct(values: Array, labelled: bool) -> tuple[Array, Array | None]:
    """The distinct values in order, and where each of `values` is among them, if not in its own place.

    Unlike `distinct`, it keeps floats apart however close they are.
    """
    if labelled:
        if values.dtype == object and len(values) == len(set(values.tolist())):
            return values, None
        labels, groups = distinct(values.astype(object))
        return labels, groups if len(labels) < len(values) else None
    if np.all(values[:-1] < values[1:]):
        return values, None
    return distinct(values) if is_rational_array(values) else np.unique(values, return_inverse=True)
