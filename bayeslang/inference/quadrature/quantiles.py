"""Quantiles of a distribution whose probabilities each cost an integral, and which has no cheap density.

Newton's method would need that density, so the probabilities are kept, and
inverse interpolation picks the next.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.inversion import among_points, is_reached, smaller_side
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Numeric, abs
from bayeslang.numerics.counts import first_count
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval, beyond
from bayeslang.numerics.special.library import scipy

_NORMAL = NormalDist()
_MOST_STEPS = 120
_SAMPLED = 2.4
"""The normal score up to which a rough sample shows a quantile."""
_ROUNDING = 1e-13
_BEYOND = "this quantile lies beyond the numbers that can be computed with"


class _Known(NamedTuple):
    """A point, the normal score of the mass up to it, and that score's error."""

    x: float
    score: float
    error: float


def _score(log_tail: float, upper: bool) -> float:
    """SciPy is slow to load, and only the far tails need it."""
    if -700 < log_tail < -1e-3:
        score = _NORMAL.inv_cdf(math.exp(log_tail))
    else:
        score = float(scipy.ndtri_exp(min(log_tail, 0.0)))
    return -score if upper else score


class Inversion:
    """Normal scores are close to linear in x, so a few points interpolate to many digits.

    Only a distribution that is known to be smooth has a `tolerance`, in scores. It gets
    a trial for each digit of that and one more, so that one batch usually suffices.
    """

    def __init__(
        self, marginal: Marginal, rough: Array, atoms: Sequence[Numeric], tolerance: float = 0.0
    ) -> None:
        self.marginal, self.atoms, self._tolerance = marginal, atoms, tolerance
        self._trials = round(1 - math.log10(tolerance)) if tolerance else 4
        self.rough = np.sort(rough) if len(rough) else np.zeros(1)
        low, self.centre, high = (float(self.rough[int(q * len(self.rough))]) for q in (0.16, 0.5, 0.84))
        self.spread = (high - low) / 2 or float(np.ptp(self.rough)) or abs(self.centre) or 1.0
        self.low, self.high = map(float, marginal.float_support)
        self._known: dict[bool, list[_Known]] = {False: [], True: []}

    def quantile(self, tail: Numeric, upper: bool) -> Estimate:
        tail, upper = smaller_side(tail, upper)
        if tail == 0:
            return Estimate.of(self.marginal.support[upper])

        def reached(x: Numeric) -> bool:
            return is_reached(self.marginal, x, tail, upper)

        if not self.marginal.has_density:
            return self._count(reached, float(1 - tail if upper else tail))
        if atom := among_points(self.marginal, self.atoms, tail, upper)[1]:
            return atom
        goal = _score(float(arithmetic.log(tail)), upper)
        x, error = self._search(goal, upper, 0.0)
        if not self._tolerance:
            x, error = self._bracketed(goal, upper, x, 2 * error)
        return Estimate(x, error, self.marginal.method)

    def _count(self, reached: Callable[[Numeric], bool], level: float) -> Estimate:
        guess = self.rough[min(int(level * len(self.rough)), len(self.rough) - 1)]
        count = first_count(reached, self.low, self.high, guess, max(self.spread / 4, 1.0))
        if not abs(count) <= 2**53:
            raise AccuracyError(_BEYOND)
        return Estimate(int(count), 0.0, self.marginal.method)

    def _bracketed(self, goal: float, upper: bool, x: float, error: float) -> tuple[float, float]:
        """Widens the error until the masses at its ends lie surely on the two sides of the goal.

        Interpolation misjudges it at an infinite density, and in a gap, where all points have one score.
        """
        growth = 4.0
        for _ in range(_MOST_STEPS):
            self._evaluate_at(known := list(self._known[upper]), [x - error, x + error], upper)
            self._known[upper] = known
            is_wide = error > 1e-4 * (self.spread + abs(x - self.centre))
            if is_wide and any(abs(point.score - goal) < 1e-7 for point in known):
                return self._across_gap(goal, upper)
            (low, _), (_, high) = self._edges(known, goal)  # It surely lies between these.
            if x - error <= low and high <= x + error:
                return x, error
            if low < x + error and x - error < high:
                error, growth = growth * error, growth**2
            else:
                x, again = self._search(goal, upper, 0.0)
                error = 2 * max(again, error)
        raise AccuracyError(_BEYOND)

    def _edges(self, known: list[_Known], goal: float) -> list[tuple[float, float]]:
        """Brackets for the two ends of the stretch whose scores cannot be told from the goal."""
        xs = [self.low, *(point.x for point in known), self.high]
        below = sum(point.score < goal - point.error - _ROUNDING for point in known)
        within = sum(point.score <= goal + point.error + _ROUNDING for point in known)
        return [(xs[count], xs[count + 1]) for count in (below, within)]

    def _across_gap(self, goal: float, upper: bool) -> tuple[float, float]:
        """The near side of a gap in the support. In a valley that has some mass, it may be anywhere."""
        for side in (-1, 1):
            self._search(goal + side * 0.2, upper, 0.1)
        known = list(self._known[upper])
        for _ in range(_MOST_STEPS):
            wide = [edge for edge in self._edges(known, goal) if edge[1] - edge[0] > 1e-12 * self.spread]
            if not self._evaluate_at(
                known, [x for edge in wide for x in np.linspace(*edge, 6)[1:-1].tolist()], upper
            ):
                break
        (low, _), (_, high) = self._edges(known, goal)
        for margin in (self.spread * np.array([5e-12, 1e-9, 1e-7])).tolist():
            inside = Interval(low + margin, high - margin)
            if high - low > 4 * margin and self.marginal.probability(inside).is_zero:
                return low, margin
        return low / 2 + high / 2, (high - low) / 2

    def near(self, tail: float, upper: bool) -> float:
        """A point within a fraction of a standard score of the quantile."""
        return self._search(_score(math.log(tail), upper), upper, 0.25)[0]

    def _search(self, goal: float, upper: bool, slack: float) -> tuple[float, float]:
        known = list(self._known[upper])
        if not known or (abs(goal) < _SAMPLED and all(abs(point.score - goal) > 0.3 for point in known)):
            self._evaluate_at(known, self._first_trials(goal), upper)
        for step in range(_MOST_STEPS if known else 0):
            self._known[upper] = known[-200:]
            above = bisect_left(known, goal, key=lambda point: point.score)
            if above in (0, len(known)):
                edge, side = (known[0], -1) if above == 0 else (known[-1], 1)
                reach = (abs(edge.x - self.centre) + self.spread) * 2.0 ** min(1.6**step - 2, 200)
                trials = [self._inside(edge.x + side * reach, edge.x, 1.6**step)]
                if trials[0] == edge.x and math.isfinite(self.high if side > 0 else self.low):
                    if not math.isfinite(edge.score):
                        break
                    return edge.x, abs((self.high if side > 0 else self.low) - edge.x) + math.ulp(edge.x)
            else:
                x, change, error = self._interpolated(known, above, goal)
                left, right = known[above - 1 : above + 1]
                enough = max(3 * error, self._tolerance * (right.x - left.x) / (right.score - left.score))
                if change <= enough or min(goal - left.score, right.score - goal) < slack:
                    return x, 3 * change + error
                trials = self._around(x, change, left.x, right.x, step)
            if not self._evaluate_at(known, trials, upper):
                break
        raise AccuracyError(_BEYOND)

    def _first_trials(self, goal: float) -> list[float]:
        """About the sample's own quantile, and 0.3 of a score to either side."""
        score = min(max(goal, -_SAMPLED), _SAMPLED)
        low, first, high = (
            self.rough.item(int(_NORMAL.cdf(score + k) * len(self.rough))) for k in (-0.4, 0, 0.4)
        )
        spread = min(max((high - low) / 0.8, self.spread / 4), 4 * self.spread)
        steps = (0.6 * k / (self._trials - 1) - 0.3 for k in range(self._trials))
        return [self._inside(first + step * spread, first) for step in steps]

    def _inside(self, x: float, start: float, power: float = 1.0) -> float:
        """`x`, or if that leaves the support, a point most of the way from `start` to the end."""
        end = self.low if x <= self.low else self.high if x >= self.high else None
        return x if end is None else end + (start - end) * 4.0 ** -min(power, 300)

    def _evaluate_at(self, known: list[_Known], points: list[float], upper: bool) -> bool:
        new = np.array(sorted({x for x in points if math.isfinite(x)} - {point.x for point in known}))
        if len(new):
            mass = self.marginal.probability(beyond(new, upper))
            errors = mass.log_error + np.zeros(new.shape)
            for x, log, error in zip(new.tolist(), mass.logs.tolist(), errors.tolist(), strict=True):
                score = _score(log, upper)
                insort(known, _Known(x, score, 1.3 * error / max(abs(score), 1.0)))
        return bool(len(new))

    def _interpolated(self, known: list[_Known], above: int, goal: float) -> tuple[float, float, float]:
        """Inverse interpolation, its distance from the next order down, and the error from the scores."""
        left, right = known[above - 1], known[above]
        width = right.x - left.x
        if not math.isfinite(right.score - left.score):
            return left.x + width / 2, width / 2, 4 * EPSILON * abs(left.x)
        most = max(self._trials - 2, 3)
        others, points = (
            known[max(above - 1 - most, 0) : above - 1] + known[above + 1 : above + 1 + most],
            [left, right],
        )
        for other in sorted(others, key=lambda p: abs(p.x - left.x))[:most]:
            if math.isfinite(other.score) and all(abs(other.score - p.score) > 1e3 * p.error for p in points):
                points.append(other)
        estimates = _neville([p.score - goal for p in points], [p.x - left.x for p in points])
        slope = width / (right.score - left.score)
        error = max(left.error, right.error, _ROUNDING) * slope + 4 * EPSILON * abs(left.x)
        if len(points) < 3 or not 0 <= estimates[-1] <= width:
            return left.x + estimates[0], width, error
        *earlier, change = (abs(b - a) for a, b in pairwise(estimates))
        if len(earlier) > 2:  # The last change may be small by chance.
            change = max(change, earlier[-1], earlier[-2] / 30)
        else:  # Interpolation is trusted only across a short gap, which cannot hide a kink or a hole.
            change += (right.score - left.score) ** 2 * width * 1e-3
        return left.x + estimates[-1], min(change, width), error

    def _around(self, x: float, change: float, left: float, right: float, step: int) -> list[float]:
        """Points that should close in on `x` from both sides, and a plain bisection if progress is slow."""
        gap = min(2 * change, (right - left) / 4)
        trials = [x - gap, x + gap]
        if step > 3:
            anchor = (
                self.low if math.isfinite(self.low) and left - self.low < self.spread / 10 else self.centre
            )
            ratio = (right - anchor) / (left - anchor) if left != anchor else 0.0
            trials.append(anchor + (left - anchor) * math.sqrt(ratio) if ratio > 0 else left / 2 + right / 2)
        return [trial for trial in trials if left < trial < right] or [left / 2 + right / 2]


def _neville(xs: list[float], ys: list[float]) -> list[float]:
    """The values at 0 of the polynomials through the first two, three and more points."""
    column, estimates = list(ys), []
    for order in range(1, len(xs)):
        column = [
            (xs[i + order] * column[i] - xs[i] * column[i + 1]) / (xs[i + order] - xs[i])
            for i in range(len(column) - 1)
        ]
        estimates.append(column[0])
    return estimates
