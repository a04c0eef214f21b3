"""A family kept between two bounds, and renormalised."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.discrete import count_atoms, whole_ends
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.distributions.family import Family
from bayeslang.distributions.integration import DensityIntegral, typical_point, unconstrained
from bayeslang.distributions.inversion import inverted, one_by_one, tail_excess
from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import ImpossibleError, ImproperError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, FloatArray, Floats, Mask, Number, Numeric, clipped, to_float
from bayeslang.numerics.branching import anywhere, everywhere, pick, shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import ONE, ZERO, Weight

_FAR = -2000.0
"""Below this log mass, a ratio of two of the base's masses keeps too few digits."""
_LOST = -1e15
"""Below this such a ratio is all rounding, and the density is a spike at a bound."""
_GRID_TAILS = np.array([1e-12, 1e-6, 1e-3, 0.02, 0.1, 0.2, 0.35, 0.5])
_ENOUGH = 1e-10
"""A formula that has kept this relative accuracy need not give way to integration."""
_NEGLIGIBLE = 1e-30
"""The tail that sums over counts leave out."""


class Truncated(Marginal):
    """Both bounds are included. The base may be improper, and any of the three may be a batch."""

    base: Family

    def __init__(self, base: "Family | Truncated", low: Numeric, high: Numeric) -> None:
        if not base.has_density:
            low, high = whole_ends(Interval(low, high))
        self.low: Numeric = clipped(low, base.support[0], math.inf)
        self.high: Numeric = clipped(high, -math.inf, base.support[1])
        self.base = base.base if isinstance(base, Truncated) else base
        self.has_density = base.has_density
        is_bounded = (
            self.base.has_constant_density and np.isfinite(to_float(self.high) - to_float(self.low)).all()
        )
        if is_bounded and not self.base.proper:
            self.base = Uniform(self.low, self.high)

    @property
    def arguments(self) -> tuple[Marginal | Numeric, ...]:
        return self.base, self.low, self.high

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self.low, self.high

    @cached_property
    def mass(self) -> Weight:
        """What the base has between the bounds; for an improper base, the integral of its kernel."""
        return (
            self.base.probability(Interval(self.low, self.high))
            if self.base.proper
            else self._integral.mass()
        )

    @cached_property
    def proper(self) -> bool:
        try:
            return self.base.proper or (not self.base.has_constant_density and bool(self.mass))
        except ImproperError:
            return False

    @cached_property
    def _integral(self) -> DensityIntegral:
        assert isinstance(self.base, Continuous)
        return DensityIntegral(self.base, self.low, self.high)

    @cached_property
    def _by_integral(self) -> bool:
        """Whether masses come from the density's shape, and not from the base's tails."""
        if not self.base.proper or self.shape:
            return not self.base.proper
        if self.mass.is_zero:
            raise ImpossibleError("the distribution has probability zero between its bounds")
        return self.has_density and bool(self.mass.log < _FAR)

    def _outside(self, x: Numeric) -> Mask:
        return arithmetic.less(x, self.low) | arithmetic.less(self.high, x)

    def logpdf(self, x: Numeric) -> Floats:
        kept = self.mass.log if self.proper else 0.0
        log = self.base.logpdf(x) - kept
        return np.where(self._outside(x) | np.isnan(log) | (kept < _LOST), -np.inf, log)[()]

    def density(self, x: Numeric) -> Weight:
        density = self._integral.density(x) if self._by_integral else self.base.density(x) / self.mass
        if not anywhere(outside := self._outside(x)):
            return density
        if density.exact is not None:
            return Weight.of(arithmetic.where(outside, 0, density.exact))
        return Weight.where(outside, ZERO, density)

    def probability(self, interval: Interval) -> Weight:
        low, high = interval[:2] if self.has_density else whole_ends(interval)
        low, high = clipped(low, self.low, math.inf), clipped(high, -math.inf, self.high)
        by_integral = self._by_integral
        if not shape_of(low, high) and (low, high) == self.support and self.proper:
            return ONE.rearranged(lambda one: np.broadcast_to(one, self.shape))
        if by_integral:
            return self._integral.probability(low, high)
        return self.base.probability(Interval(low, high)) / self.mass

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if not self.has_density:
            return self._each(lambda one, q: one._table(min(q, 1 - q)).quantile(q, upper), tail)
        if not shape_of(tail) and tail in (0, 1):
            return Estimate.of(self.support[(tail == 1) != upper])
        start, step = self._integral.typical
        if not self._by_integral:
            below = self.base.tail(self.low, False) + Weight.of(1 - tail if upper else tail) * self.mass
            if below.exact is not None and (guess := self.base.quantile(below.exact)):
                return guess
            start = self._through_base(tail, upper, start)
        start = np.broadcast_to(start, shape_of(start, tail))
        return inverted(tail_excess(self, tail, upper), start, step, self.low, self.high, Method.CLOSED_FORM)

    def _through_base(self, tail: Numeric, upper: bool, otherwise: Floats) -> Floats:
        """The base's quantile at the same point, which rounding may have moved or lost."""
        shares = np.log(to_float(tail)), np.log(to_float(1 - tail))
        below = np.logaddexp(self.base.logcdf(self.low), shares[upper] + self.mass.log)
        above = np.logaddexp(self.base.logsf(self.high), shares[not upper] + self.mass.log)
        guess = otherwise
        for log, side in (below, False), (above, True):
            if anywhere(usable := (log <= math.log(0.5)) & (log > -700)):
                found = self.base.quantile(np.exp(np.clip(log, -700, math.log(0.5))), side)
                guess = pick(usable, to_float(found.value), guess)
        return guess

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        return None if self.has_density else count_atoms(self, tail)

    def _table(self, smallest: Number = 1) -> Table:
        """The counts, as far out as tails of this size need."""
        atoms = self.atoms(_NEGLIGIBLE * to_float(smallest) or 1e-300)
        assert atoms is not None
        whole = (atoms.values[0], atoms.values[-1]) == self.support
        return Table(atoms.values, atoms.weights if whole else atoms.weights.rounded())

    def _each(self, ask: Callable[..., Estimate], *arguments: Numeric) -> Estimate:
        """`ask` of each member of the batch, with its own elements of the arguments."""
        if not (shape := self.shape):
            return one_by_one(partial(ask, self), *arguments)
        places = np.arange(math.prod(shape)).reshape(shape)
        return one_by_one(
            lambda at, *own: ask(self.member(np.unravel_index(at, shape)), *own), places, *arguments
        )

    def mean(self) -> Estimate:
        if not self.has_density:
            return self._each(lambda one: one._table().mean())
        mean = self._biased_moment(1)
        if mean and everywhere(mean.error <= _ENOUGH * self._integral.typical[1]):
            return mean
        return self._moments().mean()

    def variance(self) -> Estimate:
        if not self.has_density:
            return self._each(lambda one: one._table().variance())
        near_top = everywhere(self.high == 1) and everywhere(self.base.centre_and_spread()[0] > 0)
        if near_top and self.base.has_mirror and (mirrored := self.base.affine(1, -1)):
            return Truncated(mirrored, 0, 1 - self.low).variance()  # Floats are finer beside 0.
        first, second = self._biased_moment(1), self._biased_moment(2)
        variance = first and second and second.minus(first.times(first))
        return (
            variance
            if variance and everywhere(variance.error <= _ENOUGH * variance.value)
            else self._moments().variance()
        )

    def _moments(self) -> Family | DensityIntegral:
        if self.base.has_constant_density and self.base.proper:
            return Uniform(self.low, self.high)
        uncut = all(map(everywhere, map(arithmetic.equal, self.support, self.base.support)))
        return self.base if uncut else self._integral

    def _biased_moment(self, power: int) -> Estimate | None:
        """In some families a power times the density is another member, whose mass gives the moment."""
        biased: Family | None = self.base if self.base.proper else None
        for _ in range(power):
            biased = biased and biased.size_biased()
        if biased is None or (moment := self.base.moment(power)) is None:
            return None
        return moment.times((biased.probability(Interval(*self.support)) / self.mass).estimate())

    def mode(self) -> Estimate | None:
        """None unless the base has a single peak."""
        peak = self.base.mode() if self.base.proper else None
        if peak is None:
            return None
        value = clipped(peak.value, self.low, self.high)
        return peak if everywhere(value == peak.value) else Estimate.of(value)

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        """As a family's: rough, in the unconstrained coordinates of its own support."""
        low, high = self.float_support
        if isinstance(self.base, Continuous):
            return unconstrained(low, high, *typical_point(self.base, low, high))
        centre, spread = self.base.centre_and_spread()
        return np.clip(centre, low, high), spread

    def grid_points(self) -> FloatArray:
        marks = [to_float(self.quantile(_GRID_TAILS, upper).value) for upper in (False, True)]
        inherited = self.base.grid_points() if self.base.proper else np.empty(0)
        points = np.concatenate([*marks, inherited[~self._outside(inherited)]])
        return np.unique(points[np.isfinite(points)])

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        shape = self.shape
        if not shape and not self.has_density:
            return self._table().sample(rng, count)
        if not shape and self.base.proper:
            # As a batch of one it goes by the base's tails, which are quick and more than good enough.
            return Truncated(self.base, np.full(count, to_float(self.low)), self.high).sample(rng, count)
        each = shape[-1:] == (count,)
        levels = (rng.integers(2**52, size=shape if each else (count, *shape)) + 0.5) / 2**52
        draws = np.asanyarray(self.quantile(levels).value)
        return draws if each else np.moveaxis(draws, 0, -1)
