"""The trapezoid rule on a product of lines, for a smooth integrand that fades at their ends.

Its error falls geometrically with the step (Trefethen and Weideman, 2014), and is the integrand's Fourier
transform at twice the highest frequency that the nodes show. The transform at that frequency is stated in its
place. That is far too much for a smooth integrand, and still enough for one with a kink, a jump or noise.
"""

import math
from functools import cache, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.divergence import stays_level

_BEND = 3.0
"""A node at u is `_BEND × sinh(u / _BEND)` spreads from the centre, so that a few steps reach a long tail."""
_FURTHEST = 24.0
_FREQUENCIES = np.pi * np.array([0.92, 0.96, 1.0])
_MARGIN = 1.5
"""A kink midway between nodes shows least at these frequencies, and its error is then 0.9 of their sum."""
_BEYOND = 30.0
"""The terms past an end are taken to add up to this many times the last. A Cauchy's come to about ten."""
_LOG_PROBES = np.array(
    [-2.1, -1.4, -0.7, 0, 0.2, 0.5, 0.9, 1.4, 2, 3, 4.5, 7, 10, 15, 22, 33, 50, 75, 105, 135]
)
"""The logs of multiples of the distance to an end, at which a tail is followed."""
_LOG_REACHES = np.where(_LOG_PROBES > 0, np.append(_LOG_PROBES[1:], 136), -np.inf)
"""How far out each probe stands for. Those among the nodes only show whether a tail falls."""
_LEVEL = 1e-3
_MOST_NODES = {1: 600, 2: 25_000, 3: 200_000}
"""By the number of axes. With more than these, adaptive panels are quicker."""


class GridLine(NamedTuple):
    first: float
    step: float
    length: int

    @staticmethod
    def over(first: float, last: float, step: float) -> "GridLine":
        return GridLine(first, step, max(math.ceil((last - first) / step) + 1, 8))

    def score(self, position: int) -> float:
        return _BEND * math.sinh((self.first + self.step * position) / _BEND)

    def position(self, score: Array) -> Array:
        """In steps from the first node."""
        return (_BEND * np.arcsinh(score / _BEND) - self.first) / self.step


_FIRST_LINES = {
    1: GridLine.over(-12.5, 12.5, 0.15),
    2: GridLine.over(-5.8, 5.8, 0.28),
    3: GridLine.over(-5.0, 5.0, 0.42),
}


class Trapezoid:
    """An array of terms has an axis for each line, in which the nodes are numbered."""

    def __init__(self, lines: tuple[GridLine, ...]) -> None:
        self.lines, self.shape = lines, tuple(line.length for line in lines)
        self.size, count = math.prod(self.shape), len(lines)
        self.scores = np.zeros((count, self.size + 2 * count * len(_LOG_PROBES)))
        """A row for each line, in spreads from the centre. After the nodes come probes, far along each."""
        probes, log_weights, log_ends = (
            self.scores[:, self.size :].reshape(count, count, 2, -1),
            [],
            list[float](),
        )
        for axis, (first, step, length) in enumerate(lines):
            u = ((first + step * np.arange(length)) / _BEND).reshape(-1, *[1] * (count - 1 - axis))
            scores = self.scores[axis, : self.size].reshape(self.shape)
            scores[...] = _BEND * np.sinh(u)
            ends = scores.item(0), scores.item(-1)
            probes[axis, axis] = np.multiply.outer(ends, np.exp(_LOG_PROBES))
            log_weights.append(np.log(step * np.cosh(u)))
            log_ends += (math.log(2 * abs(end) + 1) for end in ends)
        # An integrand that falls has no more mass out to the next probe than if it stayed level all round.
        log_volumes = count * np.add.outer(log_ends, _LOG_REACHES)
        self.log_weights = np.concatenate([reduce(np.add, log_weights).ravel(), log_volumes.ravel()])

    def far_probes(self, values: Array) -> Array:
        """Of values at the nodes and probes, those over a hundred spreads out."""
        return values[self.size :].reshape(-1, len(_LOG_PROBES))[:, _LOG_PROBES > 2.5]

    def has_level_tail(self, logs: Array) -> bool:
        """Whether an integrand has stopped falling at the last probes where it is defined, however low."""
        logs = logs[self.size :].reshape(-1, len(_LOG_PROBES)) + _LOG_PROBES
        last = np.argsort(np.isfinite(logs), axis=1, kind="stable")[:, -3:]
        return bool(stays_level(logs[np.arange(len(logs))[:, None], last], _LEVEL).any())

    def refined(self, sizes: Array, roughness: Array, allowed: float) -> "Trapezoid | None":
        """The rule that should bring the errors of terms with these `sizes` within `allowed`, if any will."""
        lines, share = [], allowed / (8 * len(self.lines))
        for axis, ((first, step, length), rough) in enumerate(
            zip(self.lines, roughness.tolist(), strict=True)
        ):
            profile = sizes.swapaxes(0, axis).reshape(length, -1).sum(axis=1).tolist()
            low, high = (_end(side, share / (20 * _BEYOND)) for side in (profile, profile[::-1]))
            ends = first + step * low, first + step * (length - 1 - high)
            if not -_FURTHEST < ends[0] < ends[1] < _FURTHEST:
                return None
            lines.append(GridLine.over(*ends, step * _finer(rough, profile[0] + profile[-1], share)))
        is_small = math.prod(line.length for line in lines) <= _MOST_NODES[len(lines)]
        return Trapezoid(tuple(lines)) if is_small else None


@cache
def first_rule(dimension: int) -> Trapezoid:
    """Fine enough for a density that is nearly normal."""
    return Trapezoid((_FIRST_LINES[dimension],) * dimension)


def _finer(roughness: float, at_ends: float, allowed: float) -> float:
    """The factor on a step. The digits go as its inverse, or a little more slowly for a skewed density."""
    # Terms that are cut off look rough too. A tail that is so long leaves the other side steep.
    own, most = min(roughness - 4 * at_ends, 0.5), 0.65 if at_ends > 300 * allowed else 1.0
    return (
        most if own <= allowed else min(max((math.log(own / 4) / math.log(allowed / 4)) ** 1.3, 0.22), most)
    )


def _end(profile: list[float], floor: float) -> float:
    """The position of a node below `floor`, next to those above it. It is negative if it lies before them."""
    if profile[0] <= floor:
        return next((i for i, size in enumerate(profile) if size > floor), 1) - 1
    fall = math.log(profile[1] / profile[0]) if profile[1] > profile[0] else 0.0
    return -min(1 + math.log(profile[0] / floor) / fall, len(profile) / 2) if fall > 0 else -math.inf


def errors(terms: Array) -> Array:
    """For each integral in the first axis, and each line: the error from its step, and that from its ends."""
    found = np.empty((len(terms), terms.ndim - 1, 2))
    for axis in reversed(range(terms.ndim - 1)):
        sums = terms.reshape(-1, terms.shape[-1]) @ _null_rules(terms.shape[-1])
        found[:, axis] = (np.abs(sums) @ _KINDS).reshape(len(terms), -1, 2).sum(axis=1)
        terms = sums[:, -1].reshape(terms.shape[:-1])
    return found


_KINDS = np.array([[_MARGIN, 0.0]] * 2 * len(_FREQUENCIES) + [[0.0, _BEYOND]] * 2 + [[0.0, 0.0]])


@lru_cache(256)
def _null_rules(length: int) -> Array:
    """Columns that give the cosine and sine transforms, the two ends, and the sum."""
    nodes = np.arange(length)
    angles = np.outer(nodes, _FREQUENCIES)
    return np.column_stack([np.cos(angles), np.sin(angles), nodes == 0, nodes == length - 1, np.ones(length)])


class PartialSums:
    """The integrals of rows of terms up to any position, from the Fourier series through them."""

    def __init__(self, terms: Array) -> None:
        self.length, spectrum = terms.shape[-1], np.fft.rfft(terms)
        self.totals: Array = spectrum[:, 0].real
        # The period starts half a step before the first node.
        k = -1j * np.pi * np.arange(1, (self.length + 1) // 2)
        coefficients = spectrum[:, 1 : len(k) + 1] * (np.exp(k / self.length) / -k)
        self._conjugates = np.conjugate(coefficients.T, order="C")
        """A product's real part is a real dot product with these."""
        self._start = self._conjugates.real.sum(axis=0)

    def up_to(self, positions: Array) -> Array:
        """`positions` has a column for each row of terms."""
        shares = np.minimum(np.maximum(positions + 0.5, 0.0), self.length) / self.length
        waves, done = np.empty((len(self._conjugates), *shares.shape), complex), 1
        np.exp(2j * np.pi * shares, out=waves[0])
        while more := min(done, len(waves) - done):  # Each step doubles the number of powers.
            np.multiply(waves[:more], waves[done - 1], out=waves[done : done + more])
            done += more
        pairs = np.einsum("ktr,kr->tr", waves.view(float), self._conjugates.view(float))
        return np.asarray(self.totals * shares + pairs[:, ::2] + pairs[:, 1::2] - self._start)
