"""The highest-density set of any distribution: where the density is above a threshold.

The line is cut into cells, on each of which the density is monotone and the mass is known. The cells give
an estimate of the threshold; those that it crosses are cut finer about the crossing; and so on. A round
costs one call for densities and one for masses, and roughly doubles the digits.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from bayeslang.distributions.marginal import Atoms, Intervals, Marginal
from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import EPSILON, HALF, Array, Floats, Number, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.credible.interval_masses import DensityMasses
from bayeslang.questions.credible.tail_intervals import tail_interval
from bayeslang.questions.density_grid import DensityGrid, monotone
from bayeslang.questions.modes import point
from bayeslang.questions.peak_fit import LOG_CAP

_MOST_ROUNDS = 60
_CLUSTER = np.array([-(2.0**-4), -(2.0**-9), -(2.0**-19), 2.0**-19, 2.0**-9, 2.0**-4])
"""New points stand this far from the estimated crossing, in widths of its cell."""
_SPREAD = np.array([0.25, 0.5, 0.75])
"""These shrink the cell even where the estimate is useless, as at a jump."""


def highest_density(marginal: Marginal, atoms: Atoms | None, level: Number) -> Intervals:
    """The set that holds all the point masses, and of the density as much as the level still needs."""
    grid = DensityGrid(marginal)
    if grid.is_flat and not atoms:
        return (tail_interval(marginal, level),)
    cells = _Cells(grid, atoms, level)
    if (plateau := cells.plateau()) is not None:
        cells.prefer_the_middle(plateau, to_float(marginal.quantile(HALF).number))
    for _ in range(_MOST_ROUNDS):
        if not cells.refine():
            break
    pieces = cells.pieces()
    for position, value in enumerate(to_float(atoms.values) if atoms else ()):
        if atoms and not any(low.floats <= value <= high.floats for low, high in pieces):
            pieces.append((point(atoms.values, position),) * 2)
    return tuple(sorted(pieces, key=lambda piece: piece[0].value))


class _Cells:
    def __init__(self, grid: DensityGrid, atoms: Atoms | None, level: Number) -> None:
        self.grid = grid
        self.evaluate: Callable[[Array], tuple[Array, Array]] = grid.evaluate
        self.masses = DensityMasses(grid.marginal, atoms, float(np.median(grid.x[1:-1])))
        self.outside = to_float(1 - level)
        self.inside = to_float(level - atoms.weights.sum().estimate().number if atoms else level)
        self.x, self.log_density, self.noise = grid.x, grid.log_density, grid.noise
        self.mass = self.masses.between(self.x[:-1], self.x[1:]).values
        threshold = self.threshold()
        for turn, position in enumerate(grid.turns[1:-1], 1):
            sign, log = 1 if grid.is_peak(turn) else -1, grid.log_density[position]
            # One that is clearly past the threshold already changes nothing by being further past.
            if sign * (log - threshold) < 0.5 and log > -LOG_CAP and (sign < 0 or log > threshold - 5):
                x, _, further, noise = grid.extreme(position, sign)
                if sign * further > sign * log:
                    self._insert(np.array([x]), np.array([further]), np.array([noise]))

    def _insert(self, x: Array, log: Array, noise: Array) -> bool:
        """Cuts the cells at these points. Whether any was new."""
        count = len(self.x)
        self.x, source = np.unique(np.append(self.x, x), return_index=True)
        self.log_density, self.noise = (
            np.append(self.log_density, log)[source],
            np.append(self.noise, noise)[source],
        )
        cut = (source[:-1] >= count) | (source[1:] >= count)
        self.mass = self.mass[np.where(cut, 0, source[:-1])]
        if cut.any():
            self.mass[cut] = self.masses.between(self.x[:-1][cut], self.x[1:][cut]).values
        return bool(cut.any())

    def threshold(self) -> float:
        """Within a cell, the mass below a threshold is taken to grow in step with the density."""
        bottom, top = (
            np.minimum(self.log_density[:-1], self.log_density[1:]),
            np.maximum(self.log_density[:-1], self.log_density[1:]),
        )
        top = np.maximum(top, bottom + 4 * EPSILON * (1 + np.abs(bottom)))

        def excess(log: float) -> float:
            below = _share(log, bottom, top)
            if self.outside <= self.inside:
                return float(self.mass @ below - self.outside)
            return float(self.inside - self.mass @ (1 - below))

        steps = np.unique([bottom, top])
        after = min(max(bisect_left(steps, 0.0, key=excess), 1), len(steps) - 1)
        low, high = steps[after - 1], steps[after]
        share = np.clip(np.nan_to_num(np.divide(excess(low), excess(low) - excess(high))), 0, 1)
        found = (
            high + np.log1p((1 - share) * np.expm1(low - high))
            if share > 0.5
            else np.logaddexp(low + np.log1p(-share), high + np.log(share))
        )
        return float(np.clip(found, np.nextafter(low, np.inf), high))

    def plateau(self) -> float | None:
        """The threshold, if the density is level at it. Then the density alone does not decide the set."""
        threshold = self.threshold()
        level = np.abs(self.log_density - threshold) <= np.minimum(4 * self.noise, 1e-7)
        return threshold if self.mass[level[:-1] & level[1:]].sum() > 1e-3 else None

    def prefer_the_middle(self, plateau: float, middle: float) -> None:
        """Gives the plateau a slope, down from `middle`."""
        reach = np.ptp(self.x[np.isfinite(self.x)])

        def evaluate(x: Array) -> tuple[Array, Array]:
            log, noise = self.grid.evaluate(x)
            level = np.abs(log - plateau) <= np.minimum(4 * noise, 1e-7)
            tilted = np.where(level, -np.abs(x - middle) / reach, np.where(log > plateau, 1.0, -2.0))
            return tilted + plateau, np.full(len(x), 4 * EPSILON * (2 + abs(plateau)))

        self.evaluate = evaluate
        self.x = np.unique(np.append(self.x, middle))
        self.log_density, self.noise = evaluate(self.x)
        self.mass = self.masses.between(self.x[:-1], self.x[1:]).values

    def _crossings(self) -> tuple[float, Array, Array]:
        """The threshold, the cells that it crosses, and how far along each it does."""
        threshold = self.threshold()
        within = self.log_density >= threshold
        cells = np.flatnonzero(within[:-1] != within[1:])
        left, right = self.log_density[cells], self.log_density[cells + 1]
        below = _share(threshold, np.minimum(left, right), np.maximum(left, right))
        rise = (threshold - left) / (right - left)
        return (
            threshold,
            cells,
            np.where(np.abs(right - left) < 20, rise, np.where(left < right, below, 1 - below)),
        )

    def refine(self) -> bool:
        """Whether any crossing could still be placed better."""
        _, cells, along = self._crossings()
        low, high = self.x[cells], self.x[cells + 1]
        noise = np.minimum(self.noise[cells] + self.noise[cells + 1], 1e-7)
        rough = np.abs(self.log_density[cells + 1] - self.log_density[cells]) > np.maximum(
            noise / 8, self.masses.resolution
        )
        rough &= high - low > np.maximum(16 * EPSILON * np.minimum(np.abs(low), np.abs(high)), 1e-305)
        cells, low, high, along = cells[rough], low[rough, None], high[rough, None], along[rough, None]
        if not len(cells):
            return False
        shares = np.hstack([np.clip(along + _CLUSTER, 2.0**-30, 1 - 2.0**-30), _SPREAD + 0 * along])
        x = _between(low, high, np.sort(shares), np.ptp(self.x[np.isfinite(self.x)]))
        log, noise = self.evaluate(x.ravel())
        rows = np.hstack(
            [self.log_density[cells, None], log.reshape(x.shape), self.log_density[cells + 1, None]]
        )
        return self._insert(x.ravel(), monotone(rows)[:, 1:-1].ravel(), noise)

    def pieces(self) -> list[tuple[Estimate, Estimate]]:
        threshold, cells, along = self._crossings()
        low, high = self.x[cells], self.x[cells + 1]
        top = np.maximum(self.log_density[cells], self.log_density[cells + 1])
        at_poles = (top == LOG_CAP) & (len(cells) > 1)
        if not np.isfinite(high - low).all() or self._hold_mass(low[at_poles], high[at_poles]):
            raise AccuracyError("an end of the shortest set is beyond what floating point can tell apart")
        crossings = low + along * (high - low)
        edges = np.concatenate([self.x[:1], crossings, self.x[-1:]])
        first = 0 if self.log_density[0] >= threshold else 1
        # The mass is measured afresh, on whichever side is smaller.
        start, target = (1 - first, self.outside) if self.outside <= self.inside else (first, self.inside)
        held = self.masses.between(edges[start:-1:2], edges[start + 1 :: 2])
        mass, error = held.values.sum(), np.sum(held.error)
        self.grid.method = max(self.grid.method, held.method)
        miss = abs(mass - target) + error
        if not len(cells) or not abs(mass - target) <= error + target / 100:
            hint = "an `equal` set needs no density"
            raise AccuracyError("the density is not known well enough to find the shortest set", hint)
        errors = high - low + miss / np.exp(top)
        if len(cells) > 1:
            # The mass that one crossing misplaces is made up at the others, where the density is the same.
            errors += sum(self._blur(cell, threshold, self.noise[cell : cell + 2].max()) for cell in cells)
        ends = list(map(self.grid.place, edges, [0.0, *errors, 0.0]))
        return list(zip(ends[first:-1:2], ends[first + 1 :: 2], strict=True))

    def _hold_mass(self, low: Array, high: Array) -> bool:
        if not len(low):
            return False
        mass = self.masses.between(low, high)
        return bool(np.any(mass.floats - mass.error > 1e-12))

    def _blur(self, cell: int, threshold: float, noise: float) -> float:
        """How far noise may move a crossing, judged by the nearest point that is clear of the noise."""
        distances, gaps = np.abs(self.x - self.x[cell]), np.abs(self.log_density - threshold)
        nearest = np.where(gaps > min(30 * noise, 0.5), distances, np.inf).argmin()
        return float(2 * noise * distances[nearest] / gaps[nearest])


def _share(log: float, bottom: Array, top: Array) -> Floats:
    """How far a density is along the way from one to another, all given as logarithms."""
    log = np.clip(log, bottom, top)
    share: Floats = np.exp(log - top) * np.expm1(bottom - log) / np.expm1(bottom - top)
    return share


def _between(low: Array, high: Array, shares: Array, reach: float) -> Array:
    """Points at these shares of the way; by ratios where the ends are orders of magnitude apart."""
    small, large = np.minimum(np.abs(low), np.abs(high)), np.maximum(np.abs(low), np.abs(high))
    outward = np.where(np.abs(low) < np.abs(high), shares, 1 - shares)
    ranks = np.arange(shares.shape[1])
    start = np.maximum(small, np.maximum(large * 1e-40, 1e-307))
    geometric = np.sign(low + high) * start * (large / start) ** outward
    x = np.where((low * high >= 0) & (large > 100 * small), geometric, low + shares * (high - low))
    x = np.where(high == np.inf, low + reach * 8.0 ** (ranks - 2), x)
    return np.clip(np.where(low == -np.inf, high - reach * 8.0 ** (ranks[::-1] - 2), x), low, high)
