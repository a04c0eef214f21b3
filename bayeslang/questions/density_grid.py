"""The peaks and troughs of a density: the one search for modes in one dimension."""

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import EPSILON, Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.questions.peak_fit import LOG_CAP, Extremum, PeakFit

_MOST_SMOOTHED = 0.25
"""However unsure one point is, it hides no more than this of the rise or fall beside it."""
_MOST_ZOOMS = 60
_NEGLIGIBLE_WIDTH = 1e-14
"""A stretch that is no more than this share of the grid's range has no length to speak of."""


class DensityGrid:
    """Points `x` across the support, the `log_density` at each, and its error, the `noise`.

    Between neighbours the density only rises or only falls: wiggles within the noise are smoothed away.
    """

    def __init__(self, marginal: Marginal) -> None:
        self.marginal, self.method = marginal, max(marginal.method, Method.CLOSED_FORM)
        low, high = map(to_float, marginal.support)
        points = np.asarray(marginal.grid_points(), float)
        self.x = np.unique([low, high, *points[(low < points) & (points < high)]])
        self.log_density, self.noise = self.evaluate(self.x)
        if self.log_density.max() == -LOG_CAP:
            raise AccuracyError("the density is too narrow for floating point to find")
        if self.method == Method.QUADRATURE:
            self._level_faint_poles()
        self.turns = _turns(self.log_density, self.noise)
        """The positions of the peaks and troughs, in turn, and of both ends."""
        for start, stop in zip(self.turns, self.turns[1:], strict=False):
            self.log_density[start : stop + 1] = monotone(self.log_density[start : stop + 1])

    def _level_faint_poles(self) -> None:
        """A prior's pole outlives any data. One that stands out only within a negligible width is cut off."""
        for end, side in ((0, 1), (-1, -1)):
            if self.log_density[end] == LOG_CAP:
                width = _NEGLIGIBLE_WIDTH * max(np.ptp(self.x[np.isfinite(self.x)]), abs(self.x[end]))
                (log,), (noise,) = self.evaluate(np.array([self.x[end] + side * width]))
                beyond = np.abs(self.x - self.x[end]) > width
                highest = self.log_density[beyond & (self.log_density < LOG_CAP)].max(initial=-LOG_CAP)
                if log + noise < highest:
                    self.log_density[~beyond], self.noise[~beyond] = log, noise

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """The log density and its noise at each point."""
        check_time()
        finite = np.isfinite(x)
        density = self.marginal.density(x[finite])
        self.method = max(self.method, density.method)
        log, noise = np.full(len(x), -LOG_CAP), np.zeros(len(x))
        log[finite], noise[finite] = density.log, density.log_error
        if np.isnan(log).any():
            raise AccuracyError("the density cannot be computed everywhere")
        return np.clip(log, -LOG_CAP, LOG_CAP), np.where(np.abs(log) < LOG_CAP, noise + 4 * EPSILON, 0.0)

    @property
    def is_flat(self) -> bool:
        """Whether the density is the same wherever there is any."""
        inner = self.log_density[1:-1] if len(self.log_density) > 4 else self.log_density
        somewhere = inner[inner > -LOG_CAP]
        return bool(len(somewhere) and np.ptp(somewhere) <= 2 * min(self.noise.max(), 1e-4))

    def is_peak(self, turn: int) -> bool:
        other = self.turns[turn + 1] if turn + 1 < len(self.turns) else self.turns[turn - 1]
        return bool(self.log_density[self.turns[turn]] >= self.log_density[other])

    def modes(self) -> list[Estimate]:
        """The places where the density is greatest, in order. A level top gives both its ends."""
        peaks = [self.turns[turn] for turn in range(len(self.turns)) if self.is_peak(turn)]
        # No peak is far above the grid point beside it.
        peaks = [peak for peak in peaks if self.log_density[peak] >= self.log_density.max() - 3]
        found = [each for peak in peaks for each in self._level_top(peak) or [self.extreme(peak, 1)]]
        top, noise = max((log, noise) for *_, log, noise in found)
        return [self.place(x, error) for x, error, log, own in found if log >= top - min(noise + own, 1e-4)]

    def _level_top(self, peak: int) -> list[Extremum]:
        level = np.abs(self.log_density - self.log_density[peak]) <= np.minimum(
            self.noise + self.noise[peak], 1e-7
        )
        first = last = peak
        while first and level[first - 1]:
            first -= 1
        while last + 1 < len(level) and level[last + 1]:
            last += 1
        mass = (self.x[last] - self.x[first]) * np.exp(self.log_density[peak])
        if last - first < 2 or not mass > 1e-2:
            return []
        edges = (first, max(first - 1, 0)), (last, min(last + 1, len(level) - 1))
        return [self._edge(i, self.x[j]) for i, j in edges]

    def _edge(self, position: int, beyond: float) -> Extremum:
        """Where a level top ends, between a point on it and one that is not."""
        on, log, slack = self.x[position], self.log_density[position], min(2 * self.noise[position], 1e-7)
        start = on
        for _ in range(12 if on != beyond else 0):
            x = np.linspace(on, beyond, 10)
            off = 1 + np.append(self.evaluate(x[1:-1])[0] < log - slack, True).argmax()
            on, beyond = x[off - 1], x[off]
        # The top may have begun to fall unseen, by as much as the slack.
        error = abs(beyond - on) + (on != start) * 8 * slack / np.exp(log)
        return Extremum(on, error, log, self.noise[position])

    def place(self, x: float, error: float) -> Estimate:
        """An end of the support is given as it is known, which may be exactly."""
        for end in self.marginal.support:
            if x == to_float(end):
                return Estimate(end, float(Estimate.of(end, EPSILON).error + error), self.method)
        return Estimate(float(x), float(error + EPSILON * abs(x)), self.method)

    def _surroundings(self, position: int) -> tuple[float, float]:
        """The nearest points whose density is clearly different, short of the next turns."""
        before = max((turn for turn in self.turns if turn < position), default=position)
        after = min((turn for turn in self.turns if turn > position), default=position)
        clear = np.flatnonzero(np.abs(self.log_density - self.log_density[position]) > 0.05)
        low = self.x[clear[clear < position].max(initial=before)]
        high, here = self.x[clear[clear > position].min(initial=after)], self.x[position]
        reach = np.ptp(self.x[np.isfinite(self.x)])
        return max(low, here - reach), min(high, here + reach)

    def extreme(self, position: int, sign: int) -> Extremum:
        """The peak (sign 1) or trough (-1) beside a point.

        A smooth one is read off a polynomial through its surroundings. A corner is closed in on.
        """
        best, log, noise = self.x[position], self.log_density[position], self.noise[position]
        low, high = self._surroundings(position)
        enough = (1e-13 if self.method == Method.CLOSED_FORM else 1e-9) * (high - low)
        support = self.x[[0, -1]]
        for zoom in range(_MOST_ZOOMS):
            if sign * log == LOG_CAP or high / 2 - low / 2 <= max(enough, 4 * EPSILON * abs(best)):
                break
            fit = PeakFit(self.evaluate, low, high, sign)
            if (
                fit.is_smooth
                and fit.values.max() > sign * log - 0.5
                and (not zoom or fit.shows_a_peak(support))
            ):
                return fit.maximum()
            if fit.values.max() > sign * log + noise / 8:
                winner = fit.values.argmax()
                best, log, noise = fit.x[winner], sign * fit.values[winner], fit.noises[winner]
            apart = (np.abs(fit.x - best) > (high - low) / 2e3) & (sign * log - fit.values > noise / 4)
            if not apart.any():
                break
            x = fit.x[apart]
            low, high = x[x < best].max(initial=low), x[x > best].min(initial=high)
        is_sure = sign * log == LOG_CAP or best in support
        return Extremum(best, 0.0 if is_sure else high - low, log, noise)


def _turns(log: Array, noise: Array) -> list[int]:
    """The ends, and each point from which the density then moves the other way by more than the noise."""
    logs, noises = log.tolist(), np.fmin(noise, _MOST_SMOOTHED).tolist()
    turns, way = [0], 0
    # The points that are surely highest and lowest since the last turn. A noisy one must not hide the others.
    top = bottom = 0
    for position, (here, doubt) in enumerate(zip(logs, noises, strict=True)):
        has_fallen = way >= 0 and here + doubt < logs[top] - noises[top]
        if has_fallen or (way <= 0 and here - doubt > logs[bottom] + noises[bottom]):
            turns += [top if has_fallen else bottom] if way else []
            top, bottom, way = position, position, -1 if has_fallen else 1
        top = position if here - doubt > logs[top] - noises[top] else top
        bottom = position if here + doubt < logs[bottom] + noises[bottom] else bottom
    return [*turns, len(logs) - 1]


def monotone(logs: Array) -> Array:
    """The values made to run one way along the last axis, from the first to the last."""
    first, last = logs[..., :1], logs[..., -1:]
    rising = np.sort(np.clip(logs, np.minimum(first, last), np.maximum(first, last)), axis=-1)
    return np.where(first <= last, rising, rising[..., ::-1])
