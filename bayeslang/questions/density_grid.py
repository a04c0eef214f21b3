"""The ups and downs of a density, from its grid_points."""

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError
from bayeslang.numerics.arithmetic import EPSILON, Array, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.questions.fits import LOG_CAP, Fit

_MOST_IRONED = 0.25
"""However unsure one point is, it hides no more than this of the rise or fall beside it."""
_MOST_ZOOMS = 60
_SLIVER = 1e-14
"""A stretch that is no more than this share of the grid_points' reach has no length to speak of."""


class DensityGrid:
    """Points `x` across the support, and the log density's `height` and `noise` at each.

    Between neighbours the height only rises or only falls: wiggles within the noise are ironed out.
    """

    def __init__(self, marginal: Marginal) -> None:
        self.marginal, self.method = marginal, max(marginal.method, Method.CLOSED_FORM)
        low, high = map(to_float, marginal.support)
        marks = np.asarray(marginal.grid_points(), float)
        self.x = np.unique([low, high, *marks[(low < marks) & (marks < high)]])
        self.height, self.noise = self.evaluate(self.x)
        if self.height.max() == -LOG_CAP:
            raise AccuracyError("the density is too narrow for floating point to find")
        if self.method == Method.QUADRATURE:
            self._level_faint_poles()
        self.turns = _turns(self.height, self.noise)
        """The positions of the peaks and troughs, in turn, and of both ends."""
        for start, stop in zip(self.turns, self.turns[1:], strict=False):
            self.height[start : stop + 1] = monotone(self.height[start : stop + 1])

    def _level_faint_poles(self) -> None:
        """A prior's pole outlives any data. One that stands out only within a sliver is cut off there."""
        for end, side in ((0, 1), (-1, -1)):
            if self.height[end] == LOG_CAP:
                width = _SLIVER * max(np.ptp(self.x[np.isfinite(self.x)]), abs(self.x[end]))
                (height,), (noise,) = self.evaluate(np.array([self.x[end] + side * width]))
                beyond = np.abs(self.x - self.x[end]) > width
                if height + noise < self.height[beyond & (self.height < LOG_CAP)].max(initial=-LOG_CAP):
                    self.height[~beyond], self.noise[~beyond] = height, noise

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """The height and noise at each point."""
        check_time()
        finite = np.isfinite(x)
        density = self.marginal.density(x[finite])
        self.method = max(self.method, density.method)
        height, noise = np.full(len(x), -LOG_CAP), np.zeros(len(x))
        height[finite], noise[finite] = density.log, density.log_error
        if np.isnan(height).any():
            raise AccuracyError("the density cannot be computed everywhere")
        return np.clip(height, -LOG_CAP, LOG_CAP), np.where(
            np.abs(height) < LOG_CAP, noise + 4 * EPSILON, 0.0
        )

    @property
    def is_flat(self) -> bool:
        """Whether the density is the same wherever there is any."""
        inner = self.height[1:-1] if len(self.height) > 4 else self.height
        somewhere = inner[inner > -LOG_CAP]
        return bool(len(somewhere) and np.ptp(somewhere) <= 2 * min(self.noise.max(), 1e-4))

    def is_peak(self, turn: int) -> bool:
        other = self.turns[turn + 1] if turn + 1 < len(self.turns) else self.turns[turn - 1]
        return bool(self.height[self.turns[turn]] >= self.height[other])

    def modes(self) -> list[Estimate]:
        """The places where the density is greatest, in order. A level top gives both its ends."""
        peaks = [self.turns[turn] for turn in range(len(self.turns)) if self.is_peak(turn)]
        # No peak is far above the landmark beside it.
        peaks = [peak for peak in peaks if self.height[peak] >= self.height.max() - 3]
        found = [each for peak in peaks for each in self._level_top(peak) or [self.extreme(peak, 1)]]
        top, noise = max((height, noise) for _, height, noise in found)
        return [place for place, height, own in found if height >= top - min(noise + own, 1e-4)]

    def _level_top(self, peak: int) -> list[tuple[Estimate, float, float]]:
        level = np.abs(self.height - self.height[peak]) <= np.minimum(self.noise + self.noise[peak], 1e-7)
        first = last = peak
        while first and level[first - 1]:
            first -= 1
        while last + 1 < len(level) and level[last + 1]:
            last += 1
        mass = (self.x[last] - self.x[first]) * np.exp(self.height[peak])
        if last - first < 2 or not mass > 1e-2:
            return []
        edges = (first, max(first - 1, 0)), (last, min(last + 1, len(level) - 1))
        return [(self._edge(i, self.x[j]), self.height[i], self.noise[i]) for i, j in edges]

    def _edge(self, position: int, beyond: float) -> Estimate:
        """Where a level top ends, between a point on it and one that is not."""
        on, height, slack = self.x[position], self.height[position], min(2 * self.noise[position], 1e-7)
        start = on
        for _ in range(12 if on != beyond else 0):
            x = np.linspace(on, beyond, 10)
            off = 1 + np.append(self.evaluate(x[1:-1])[0] < height - slack, True).argmax()
            on, beyond = x[off - 1], x[off]
        # The top may have begun to fall unseen, by as much as the slack.
        return self.place(on, abs(beyond - on) + (on != start) * 8 * slack / np.exp(height))

    def place(self, x: float, error: float) -> Estimate:
        """An end of the support is given as it is known, which may be exactly."""
        for end in self.marginal.support:
            if x == to_float(end):
                return Estimate(end, float(Estimate.of(end, EPSILON).error + error), self.method)
        return Estimate(float(x), float(error + EPSILON * abs(x)), self.method)

    def _surroundings(self, position: int) -> tuple[float, float]:
        """The nearest points whose height is clearly different, short of the next turns."""
        before = max((turn for turn in self.turns if turn < position), default=position)
        after = min((turn for turn in self.turns if turn > position), default=position)
        clear = np.flatnonzero(np.abs(self.height - self.height[position]) > 0.05)
        low = self.x[clear[clear < position].max(initial=before)]
        high, here = self.x[clear[clear > position].min(initial=after)], self.x[position]
        reach = np.ptp(self.x[np.isfinite(self.x)])
        return max(low, here - reach), min(high, here + reach)

    def extreme(self, position: int, sign: int) -> tuple[Estimate, float, float]:
        """The place, height and noise of the peak (sign 1) or trough (-1) beside a point.

        A smooth one is read off a polynomial through its surroundings. A corner is closed in on.
        """
        best, height, noise = self.x[position], self.height[position], self.noise[position]
        low, high = self._surroundings(position)
        enough = (1e-13 if self.method == Method.CLOSED_FORM else 1e-9) * (high - low)
        for zoom in range(_MOST_ZOOMS):
            if sign * height == LOG_CAP or high / 2 - low / 2 <= max(enough, 4 * EPSILON * abs(best)):
                break
            fit = Fit(self, low, high, sign)
            if fit.is_smooth and fit.heights.max() > sign * height - 0.5 and (not zoom or fit.is_telling):
                return fit.maximum()
            if fit.heights.max() > sign * height + noise / 8:
                winner = fit.heights.argmax()
                best, height, noise = fit.x[winner], sign * fit.heights[winner], fit.noises[winner]
            apart = (np.abs(fit.x - best) > (high - low) / 2e3) & (sign * height - fit.heights > noise / 4)
            if not apart.any():
                break
            x = fit.x[apart]
            low, high = x[x < best].max(initial=low), x[x > best].min(initial=high)
        is_sure = sign * height == LOG_CAP or best in self.x[[0, -1]]
        return self.place(best, 0.0 if is_sure else high - low), height, noise


def _turns(height: Array, noise: Array) -> list[int]:
    """The ends, and each point from which the height then moves the other way by more than the noise."""
    heights, noises = height.tolist(), np.fmin(noise, _MOST_IRONED).tolist()
    turns, furthest, way = [0], 0, 0
    for position in range(1, len(heights)):
        change = heights[position] - heights[furthest]
        if change * way > 0:
            furthest = position
        elif abs(change) > noises[position] + noises[furthest]:
            turns += [furthest] if way else []
            furthest, way = position, 1 if change > 0 else -1
    return [*turns, len(heights) - 1]


def monotone(heights: Array) -> Array:
    """The heights made to run one way along the last axis, from the first to the last."""
    first, last = heights[..., :1], heights[..., -1:]
    rising = np.sort(np.clip(heights, np.minimum(first, last), np.maximum(first, last)), axis=-1)
    return np.where(first <= last, rising, rising[..., ::-1])
