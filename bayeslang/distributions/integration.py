"""Integrals of a family's density between two bounds, however far out they lie."""

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.continuous import Continuous
from bayeslang.errors import ImproperError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Mask, Numeric, abs, scalar, to_float
from bayeslang.numerics.branching import anywhere, everywhere, pick, shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.special.differences import difference
from bayeslang.numerics.special.stirling import LARGE, log_error
from bayeslang.numerics.summation import Integrand, powers_of
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import IntegralAxis
from bayeslang.numerics.weight import Weight

_MANY = 100
"""An origin that is this many spreads from 0 is worth measuring from."""
_CHUNK = 1000


def _transform(low: Numeric, high: Numeric) -> Transform:
    """Unlike `Transform.of`, it takes an array of infinite ends as infinite."""
    return Transform(*(not np.isinf(to_float(end)).all() for end in (low, high)))


def typical_point(family: Continuous, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A point amid the mass between the bounds, and roughly how far the mass spreads."""
    start, end = family.float_support
    transform, (centre, spread) = _transform(start, end), family.centre_and_spread()
    middle = transform.constrain(centre, start, end)
    reach = spread * transform.derivative(middle, start, end)
    if not family.proper:
        fallback = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0.0))
        known = (reach > 0) & (reach < np.inf)
        middle, reach = np.where(known, middle, fallback), np.where(known, reach, np.fmax(abs(fallback), 1.0))
    nearest = np.clip(middle, low, high)
    falling = 1 / np.abs(family.grad_log_density(nearest))
    reach = np.where(nearest == middle, reach, np.fmin(reach + abs(nearest - middle), falling))
    reach = np.fmin(reach, (high - low) / 2)
    at_low, at_high = (low > start) | (middle <= low), (high < end) | (middle >= high)
    return np.clip(nearest, low + at_low * reach, high - at_high * reach)[()], reach[()]


def unconstrained(low: Floats, high: Floats, x: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """A `typical_point` as a centre and a spread in the unconstrained coordinates between the bounds."""
    transform = _transform(low, high)
    centre, spread = transform.unconstrained(x, low, high), reach / transform.derivative(x, low, high)
    if not any(transform):
        return centre, spread
    return np.clip(np.nan_to_num(centre), -700, 700), np.fmin(spread, 1e3)


def _log_density(family: Continuous, at: Numeric, anchored: Mask, offset: Floats) -> Floats:
    if everywhere(anchored):
        return family.log_ratio(at, offset)
    return pick(anchored, anywhere(anchored) and family.log_ratio(at, offset), family.logpdf(offset))


class DensityIntegral:
    """Where the mass lies far from 0 for its spread, points are measured from an exact `origin` there.

    The density is then taken relative to that at the origin, and no large numbers cancel.
    """

    def __init__(self, family: Continuous, low: Numeric, high: Numeric) -> None:
        self.low, self.high = low, high
        x, reach = self.typical = typical_point(family, to_float(low), to_float(high))
        beside = [abs(x - to_float(end)) <= 2 * reach for end in (low, high)]
        origin = arithmetic.where(beside[0], low, arithmetic.where(beside[1], high, x))
        self.anchored = scalar((abs(x) > _MANY * reach) & np.isfinite(family.logpdf(origin)))
        self.origin = arithmetic.where(self.anchored, scalar(origin), 0)
        self.original = family
        shifted = anywhere(self.anchored) and family.affine(-self.origin, 1)
        self.family = shifted if isinstance(shifted, Continuous) else family
        self._at: Numeric = self.origin if self.family is family else 0
        """The density at an offset d is the family's at `_at + d`."""

    def _integrals(self, low: Numeric, high: Numeric, powers: int = 0) -> tuple[Array, Floats]:
        """The integrals of the density times powers of the distance from an offset amid it, and that offset.

        The first axis has each integral's value, error, log scale and magnitude.
        """
        shape = shape_of(low, high, self.origin, *self.family.floats)
        x, reach = typical_point(self.original, to_float(low), to_float(high))
        start, end = difference(low, self.origin), difference(high, self.origin)
        middle = np.clip(difference(x, self.origin), start, end)
        middle = np.where(middle == start, start + reach, np.where(middle == end, end - reach, middle))
        centre, spread = unconstrained(start, end, middle, reach)
        columns = start, end, centre, spread, middle, to_float(self._at), self.anchored
        start, end, centre, spread, middles, at, anchored = (
            np.broadcast_to(c, shape).ravel() for c in columns
        )

        def frame(outer: Array) -> Frame:
            return Frame(*(column[outer[0].astype(int)] for column in (start, end, centre, spread)))

        def log_density(nodes: Array) -> Floats:
            which = nodes[0].astype(int)
            if not shape_of(self.origin, *self.family.floats):
                return _log_density(self.family, self._at, self.anchored, nodes[1])
            family = self.family.member(np.unravel_index(which, shape), shape)
            return _log_density(family, at[which], anchored[which], nodes[1])

        def distances(nodes: Array) -> tuple[Floats, Floats]:
            return powers_of(nodes[1] - middles[nodes[0].astype(int)], powers)

        found = np.zeros((4, 1 + powers, len(start)))
        kinds = np.where(start < end, 2 * np.isfinite(start) + np.isfinite(end), -1)
        for kind in set(kinds.tolist()) - {-1}:
            axis, alike = (
                IntegralAxis(Transform(kind > 1, kind % 2 == 1), frame),
                np.flatnonzero(kinds == kind),
            )
            for chunk in np.split(alike, range(_CHUNK, len(alike), _CHUNK)):
                grid = Grid([axis], log_density, chunk[None].astype(float), wide=1)
                sums = grid.integrate(Integrand(distances) if powers else None)
                found[:, :, chunk] = sums.value, sums.error, sums.log_scale, sums.magnitude
        return found.reshape(4, 1 + powers, *shape), middle[()]

    def area(self, low: Numeric, high: Numeric) -> Weight:
        """Relative to the density at the origin, if it is `anchored`."""
        area = Weight.of_integral(*self._integrals(low, high)[0][:3, 0])
        return Weight(area.log, area.error + log_error(area.log))

    @cached_property
    def whole(self) -> Weight:
        whole = self.area(self.low, self.high)
        if not np.all(whole.log < np.inf):
            message = f"`{self.family.name}` is improper between these bounds: its total mass is infinite"
            raise ImproperError(message, "observe more data, or use a proper prior")
        return whole

    def mass(self) -> Weight:
        """The integral of the family's own density or kernel."""
        return self.whole * Weight(pick(self.anchored, self.original.logpdf(self.origin), 0.0))

    def probability(self, low: Numeric, high: Numeric) -> Weight:
        return self.area(low, high) / self.whole

    def density(self, x: Numeric) -> Weight:
        log = _log_density(self.family, self._at, self.anchored, difference(x, self.origin))
        return Weight(log, log_error(log, LARGE)) / self.whole

    @cached_property
    def _moments(self) -> tuple[Floats, Estimate, Estimate]:
        """An offset amid the mass, and the first two moments about it."""
        self.whole  # noqa: B018  (refuses an improper one)
        (value, error, scale, magnitude), middle = self._integrals(self.low, self.high, powers=2)
        ratio = np.exp(scale - scale[0]) / value[0]
        slack = error[0] / value[0] + log_error(scale[0])
        errors = np.where(np.isfinite(value), ratio * (error + slack * magnitude) + 5e-324, 0.0)
        first, second = (Estimate(scalar(value[k] * ratio[k]), scalar(errors[k])) for k in (1, 2))
        return scalar(middle), first, second

    def mean(self) -> Estimate:
        middle, first, _ = self._moments
        return first.plus(Estimate(middle, 0.0, Method.CLOSED_FORM)).plus(Estimate.of(self.origin, 0.0))

    def variance(self) -> Estimate:
        _, first, second = self._moments
        value, error, method = second.minus(first.times(first))
        return Estimate(
            pick(second.value == np.inf, np.inf, value), pick(second.value == np.inf, 0.0, error), method
        )
