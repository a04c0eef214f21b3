"""A distribution moved and stretched."""

from fractions import Fraction

import numpy as np

from bayeslang.distributions.marginal import Atoms, Marginal, formula_mode
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, FloatArray, Like, Mask, Numeric, abs, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.special.differences import exact_difference
from bayeslang.numerics.weight import Weight

_NUDGE = Fraction(1, 10**9)


class AffineImage(Marginal):
    """The distribution of `shift + factor * base`, for a factor that is not zero.

    The shift is taken off arguments exactly, so an offset of 1e9 costs no digits.
    """

    base: Marginal
    shift: Numeric
    factor: Numeric
    reverses: Mask

    def image(self, x: Like) -> Like:
        return arithmetic.add(arithmetic.multiply(x, self.factor), self.shift)

    def moved(self, estimate: Estimate) -> Estimate:
        """The image of an estimate of the base."""
        return estimate.affine(self.shift, self.factor)

    def _preimage(self, y: Numeric) -> Numeric:
        return arithmetic.divide(exact_difference(y, self.shift), self.factor)

    def _ordered(self, first: Numeric, second: Numeric) -> tuple[Numeric, Numeric]:
        return arithmetic.where(self.reverses, second, first), arithmetic.where(self.reverses, first, second)

    def probability(self, interval: Interval) -> Weight:
        ends = self._ordered(self._preimage(interval.low), self._preimage(interval.high))
        swapped = interval.low_closed != interval.high_closed and self.reverses
        return self.base.probability(Interval(*ends, *(interval[:1:-1] if swapped else interval[2:])))

    def density(self, x: Numeric) -> Weight:
        density = self.base.density(self._preimage(x))
        return density / Weight.of(abs(self.factor)) if self.has_density else density

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        if not np.any(self.reverses):
            return self.moved(self.base.quantile(tail, upper))
        from bayeslang.distributions.mixture import Group, Mixture

        if isinstance(self.base, Mixture) and not np.ndim(self.reverses):
            parts = [
                Group(Affine(part, self.shift, self.factor), weights) for part, weights in self.base.groups
            ]
            return Mixture(parts).quantile(tail, upper)
        mirrored = self.moved(self._largest(tail, not upper))
        if np.all(self.reverses):
            return mirrored
        direct = self.moved(self.base.quantile(tail, upper))
        return Estimate.where(self.reverses, mirrored, direct)

    def _largest(self, tail: Numeric, upper: bool) -> Estimate:
        """The base's quantile, but where a gap leaves a choice, its far side: the mirror's smallest value."""
        smallest = self.base.quantile(tail, upper)
        if self.has_density:
            return smallest
        mass = self.base.probability(beyond(smallest.value, upper))
        if mass.exact is None:
            tied = abs(mass.log - arithmetic.log(tail)) <= np.minimum(mass.log_error, float(_NUDGE) / 2)
        else:
            tied = arithmetic.equal(mass.exact, tail)
        if not np.any(tied):
            return smallest
        nudge = arithmetic.multiply(tail, -_NUDGE if upper else _NUDGE)
        following = self.base.quantile(arithmetic.add(tail, nudge), upper)
        return smallest._replace(value=arithmetic.where(tied, following.value, smallest.value))

    def mean(self) -> Estimate:
        return self.moved(self.base.mean())

    def variance(self) -> Estimate:
        return self.base.variance().times(Estimate.of(arithmetic.power(self.factor, 2)))

    def mode(self) -> Estimate | None:
        peak = formula_mode(self.base)
        return peak and self.moved(peak)


class Affine(AffineImage):
    """That of any marginal. `model/laws/shifted.py` has that of a family, which is a family again."""

    def __init__(self, base: Marginal, shift: Numeric, factor: Numeric) -> None:
        if isinstance(base, AffineImage):
            shift = arithmetic.add(shift, arithmetic.multiply(factor, base.shift))
            factor, base = arithmetic.multiply(factor, base.factor), base.base
        self.base, self.shift, self.factor = base, shift, factor
        self.reverses = arithmetic.less(factor, 0)
        self.method, self.has_density = base.method, base.has_density

    @property
    def arguments(self) -> tuple[Marginal | Numeric, ...]:
        return self.base, self.shift, self.factor

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self._ordered(*map(self.image, self.base.support))

    def atoms(self, tail: float = 1e-17) -> Atoms | None:
        atoms = self.base.atoms(tail)
        if atoms is None:
            return None
        order = slice(None, None, -1 if self.reverses else 1)
        return Atoms(self.image(atoms.values)[order], atoms.weights[order])

    def grid_points(self) -> FloatArray:
        return np.sort(to_float(self.image(self.base.grid_points())), axis=0)

    def sample(self, rng: "np.random.Generator", count: int) -> Array:
        return self.image(self.base.sample(rng, count))
