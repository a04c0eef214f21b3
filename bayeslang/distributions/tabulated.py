"""A continuous distribution with no formula, as a family without parameters, so that it can be a prior.

The log odds of its distribution function are interpolated in an unconstrained coordinate z, and go on as
straight lines beyond the last quantiles. So its tails are exponential in z.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np

from bayeslang.distributions.closed_forms import log_tail_of_odds
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError, UndefinedError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, Numeric, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import beyond
from bayeslang.numerics.normal_mixture import fitted_log_odds
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.piecewise import Piecewise
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.roots import find_root
from bayeslang.numerics.summation import Integrand, powers_of
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import IntegralAxis

_TAILS = (Fraction(1, 10**10), Fraction(1, 10**6), Fraction(1, 10**4))
"""What is left beyond each end: the least that integrals with one, two and three axes reach quickly."""
_SAMPLED_TAIL = 5e-4
_TAIL_DOUBT = 0.25
"""By this share, the true tails may fall faster or slower than the straight lines."""


class Coordinate(NamedTuple):
    """On the whole line, tails that are powers become exponential by `asinh((x - centre) / stretch)`."""

    low: float
    high: float
    centre: float = 0.0
    stretch: float | None = None

    @staticmethod
    def of(support: Sequence[Floats], quantiles: Array) -> "Coordinate":
        """From the median, and on each side three quantiles whose tails fall in geometric progression."""
        (low, high), gaps = map(float, support), np.diff(quantiles)
        if math.isfinite(low) or math.isfinite(high) or max(gaps[0] / gaps[1], gaps[5] / gaps[4]) < 1.2:
            return Coordinate(low, high)
        return Coordinate(low, high, quantiles[3], min(gaps[2], gaps[3]) / 3)

    def z(self, x: Floats) -> Array:
        if self.stretch:
            return np.arcsinh((np.asarray(x) - self.centre) / self.stretch)
        return np.asarray(Transform.of(*self[:2]).unconstrained(np.clip(x, *self[:2]), *self[:2]))

    def x(self, z: Array) -> Array:
        if self.stretch:
            return self.centre + self.stretch * np.sinh(z)
        return np.asarray(Transform.of(*self[:2]).constrain(z, *self[:2]))

    def log_slope(self, x: Floats) -> tuple[Floats, Floats]:
        """The log of dx/dz, and its derivative in x."""
        if self.stretch:
            length = np.hypot(self.stretch, x - self.centre)
            return np.log(length), (x - self.centre) / length / length
        slope = Transform.of(*self[:2]).derivative(x, *self[:2])
        return np.log(slope), np.reciprocal(x - self.low) - np.reciprocal(self.high - x)


class Tabulation(NamedTuple):
    coordinate: Coordinate
    log_odds: Piecewise
    median: float
    shift: float
    stretch: float
    """The error of the log odds y is taken as `shift + stretch × |y|`."""

    @staticmethod
    def of(marginal: Marginal, axes: int) -> "Tabulation":
        """Each probability is an integral with so many `axes`."""
        for tail in _TAILS[max(axes, 1) - 1 :]:
            try:
                return _of_marginal(marginal, tail)
            except (AccuracyError, FloatingPointError):
                continue
        raise _too_rough()

    @staticmethod
    def of_draws(draws: Array, support: tuple[float, float]) -> "Tabulation":
        tails = _SAMPLED_TAIL * np.array([1, 6, 36])
        quantiles = np.quantile(draws, [*tails, 0.5, *(1 - tails[::-1])])
        coordinate = Coordinate.of(support, quantiles)
        z = coordinate.z(draws)
        if np.mean(np.isfinite(z)) < 1 - _SAMPLED_TAIL / 2:
            raise _too_rough()
        return _tabulated(coordinate, fitted_log_odds(z[np.isfinite(z)]), quantiles, is_smooth=True)

    def family(self, name: str, shifted: float = 0.0, stretched: float = 0.0) -> "type[Tabulated]":
        """With the log odds moved by these multiples of their two errors."""
        moved = (shifted * self.shift, 1 + stretched * self.stretch, 1 + stretched * _TAIL_DOUBT)
        ends = staticmethod(lambda: self.coordinate[:2])
        traits = {"has_heavy_tails": bool(self.coordinate.stretch), "support_of": ends}
        return type("Tabulated", (Tabulated,), {"name": name, "table": self, "moved": moved, **traits})


def _of_marginal(marginal: Marginal, tail: Fraction) -> Tabulation:
    tails = arithmetic.array([tail, 10 * tail, 100 * tail])
    lower, upper = (to_float(marginal.quantile(tails, side).values) for side in (False, True))
    median = float(marginal.quantile(arithmetic.HALF).floats)
    quantiles = np.array([*lower, median, *upper[::-1]])
    coordinate = Coordinate.of(marginal.float_support, quantiles)

    def log_odds(z: Array) -> Estimate:
        x, (values, errors) = coordinate.x(z), np.empty((2, len(z)))
        for is_upper in set((x > median).tolist()):
            own = (x > median) == is_upper
            tail = marginal.probability(beyond(x[own], is_upper))
            values[own] = (tail.logs - np.log1p(-np.exp(tail.logs))) * (-1 if is_upper else 1)
            errors[own] = 2 * tail.log_error
        return Estimate(values, errors, Method.QUADRATURE)

    return _tabulated(coordinate, log_odds, quantiles)


def _tabulated(
    coordinate: Coordinate, log_odds: Callable[[Array], Estimate], quantiles: Array, is_smooth: bool = False
) -> Tabulation:
    curve = Piecewise(log_odds, coordinate.z(quantiles[[0, -1]]), 1e-7 if is_smooth else 1e-10, is_smooth)
    size, errors = np.abs(curve(curve.places)), curve.error(curve.places)
    shift = float(errors[size <= max(1, size.min())].max())
    # Further out an error weighs less, as the mass there does.
    stretch = float(np.max((errors - shift) / np.fmax(size, 1) * np.fmin(np.exp(4 - size), 1), initial=1e-11))
    if max(shift, stretch) > 0.2 or np.any(curve(curve.edges[[0, -1]], 1) <= 0):
        raise _too_rough()
    return Tabulation(coordinate, curve, float(quantiles[3]), shift, stretch)


def _too_rough() -> AccuracyError:
    return AccuracyError(
        "this posterior cannot be tabulated well enough to be used again",
        "fit a family to it, as in `normal(mean(X), sd(X))`",
    )


class Tabulated(Continuous):
    """`Tabulation.family` makes a subclass for each table."""

    parameters = ()
    formula = ("f(x)",)
    table: ClassVar[Tabulation]
    moved: ClassVar[tuple[float, float, float]]
    """What is added to the log odds, what multiplies them, and what multiplies their slopes in the tails."""

    def _curve(self, z: Array, derivative: int = 0) -> Array:
        curve, (shift, factor, steeper) = self.table.log_odds, self.moved
        near = np.clip(z, curve.edges[0], curve.edges[-1])
        if derivative == 2:
            return np.where(near == z, factor * curve(near, 2), 0.0)
        slope = np.maximum(curve(near, 1), 1e-300) * np.where(near == z, factor, steeper)
        return slope if derivative else shift + factor * curve(near) + slope * (z - near)

    def _log_density_in_z(self, z: Array) -> Array:
        y = np.abs(self._curve(z))
        return -y - 2 * np.log1p(np.exp(-y)) + np.log(self._curve(z, 1))

    def _log_density(self, x: Numeric) -> Floats:
        coordinate, x = self.table.coordinate, to_float(x)
        log = self._log_density_in_z(coordinate.z(x)) - coordinate.log_slope(x)[0]
        return np.where(np.isnan(log), -np.inf, log)[()]

    def grad_log_density(self, x: Floats) -> Floats:
        z, (log_slope, change) = self.table.coordinate.z(x), self.table.coordinate.log_slope(x)
        slope = self._curve(z, 1)
        return (self._curve(z, 2) / slope - slope * np.tanh(self._curve(z) / 2)) / np.exp(log_slope) - change

    def _log_tail(self, x: Numeric, upper: bool) -> Floats:
        return log_tail_of_odds(self._curve(self.table.coordinate.z(to_float(x))), upper)

    def _quantile(self, below: Numeric, above: Numeric) -> Estimate:
        z = self._position(np.asarray(arithmetic.log(below) - arithmetic.log(above)))
        x = self.table.coordinate.x(z.values)
        return Estimate(x[()], np.abs(self.table.coordinate.x(z.values + z.error) - x) + 1e-13 * np.abs(x))

    def _position(self, log_odds: Array) -> Estimate:
        places = self.table.log_odds.places
        start = np.interp(log_odds, self._curve(places), places)
        return find_root(
            lambda z: (self._curve(np.asarray(z)) - log_odds, self._curve(np.asarray(z), 1)),
            start,
            np.ptp(places) / 20,
        )

    def _mean(self) -> Estimate:
        below, above = self._diverges(1)
        if below and above:
            raise UndefinedError("both its tails are too heavy")
        if below or above:
            return Estimate.of(math.inf if above else -math.inf)
        return self._average(1, self.table.median).plus(Estimate.of(self.table.median))

    def _variance(self) -> Estimate:
        return Estimate.of(math.inf) if any(self._diverges(2)) else self._average(2, self._mean().floats)

    def _diverges(self, power: int) -> list[bool]:
        coordinate, edges = self.table.coordinate, self.table.log_odds.edges
        grows = bool(coordinate.stretch) or math.isfinite(coordinate.low) != math.isfinite(coordinate.high)
        slopes = self._curve(edges[[0, -1]] + [-1, 1], 1)
        return [
            grows and math.isinf(end) and x < power + 0.05
            for end, x in zip(coordinate[:2], slopes, strict=True)
        ]

    def _average(self, power: int, centre: Floats) -> Estimate:
        """Over z, in which floats tell apart the points next to an end."""
        edges, coordinate = self.table.log_odds.edges, self.table.coordinate
        frame = Frame(-math.inf, math.inf, coordinate.z(self.table.median), np.ptp(edges) / 20)
        grid = Grid(
            [IntegralAxis(Transform(False, False), lambda _: frame)],
            lambda z: self._log_density_in_z(z[0]),
            wide=1,
        )
        sums = grid.integrate(
            Integrand(lambda z: powers_of(coordinate.x(z[0]) - centre, power), lambda *_: edges[:, None])
        )
        unit = np.exp(sums.log_scale[power, 0])
        return Estimate(float(unit * sums.value[power, 0]), float(unit * sums.error[power, 0]))

    def centre_and_spread(self) -> tuple[Floats, Floats]:
        coordinate = self.table.coordinate
        z = self._position(np.array([-1.7, 0.0, 1.7])).values
        low, centre, high = coordinate.x(z) if coordinate.stretch else z
        return centre, (high - low) / 2

    def _draw(self, rng: "np.random.Generator", shape: tuple[int, ...]) -> Array:
        return self.table.coordinate.x(self._position(rng.logistic(size=shape)).values)
