"""The search for further peaks, which draws around the first one would never reveal."""

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.peaks import Peak, find_peaks
from bayeslang.inference.sampling.progress import report
from bayeslang.inference.sampling.target import Target
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.climbing import climb

_NEGLIGIBLE = 14.0
_MOST_PEAKS = 64
_SEARCH_WORK = 2_000_000
"""About how many numbers a step of all the climbers may compute."""


def all_peaks(target: Target, rng: np.random.Generator) -> list[Peak]:
    """Climbs from new starts until they find nothing new. The heaviest peak comes first."""
    peaks = find_peaks(target)
    if not peaks or (len(peaks) == 1 and _seems_concave(target, peaks[0], rng)):
        return peaks
    count = int(
        np.clip(_SEARCH_WORK // (target.cost * target.dimension**2), 2 + 6 * (target.dimension < 16), 24)
    )
    for attempt in range(12):
        report("looking for peaks", attempt / 12)
        starts, basis = _starts(target, peaks, count, rng), peaks[0].basis
        if target.is_mostly_effects and not len(starts := _strays(target, peaks, starts)):
            return peaks
        summits = climb(target.surface, starts, np.tile(basis, (len(starts), 1, 1)), rounds=40, near=0.2)
        new = False
        for i in np.flatnonzero(summits.settled):
            peak = Peak(summits.position[i], summits.basis[i], summits.height[i])
            if peak.log_mass > peaks[0].log_mass - _NEGLIGIBLE and all(
                _apart(peak, other) for other in peaks
            ):
                peaks, new = sorted([*peaks, peak], key=lambda each: -each.log_mass), True
        peaks = [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - _NEGLIGIBLE]
        if not new:
            return peaks
        if len(peaks) > _MOST_PEAKS:
            break
        count = min(max(2 * count, 8 * len(peaks)), 200)
    raise AccuracyError(
        "the posterior has too many separate peaks for sampling to find them all",
        "if unknowns can swap roles, tell them apart with their priors or with `where`",
    )


def _strays(target: Target, peaks: list[Peak], starts: Array) -> Array:
    """Where a cheap climb along the first peak's axes ends, for the starts that it takes to no known peak."""
    bases = np.tile(peaks[0].basis, (len(starts), 1, 1))
    ends = climb(target.surface, starts, bases, rounds=40, near=0.05, turning=False).position
    return ends[np.all([_distances(peak, ends) > 2 for peak in peaks], axis=0)]


def _apart(peak: Peak, other: Peak) -> bool:
    return bool(np.linalg.norm(np.linalg.lstsq(other.basis, peak.position - other.position)[0]) > 2)


def _starts(target: Target, peaks: list[Peak], count: int, rng: np.random.Generator) -> Array:
    """Draws from the prior, and known peaks with coordinates swapped or negated, as symmetries make them."""
    dimension, many = target.dimension, 16 * count
    prior = target.guess(rng.standard_normal((dimension, many)) * np.geomspace(0.3, 2, many))
    known = np.array([peak.position for peak in peaks])[rng.integers(len(peaks), size=many)]
    swapped, rows = known.copy(), np.arange(many)
    for _ in range(2):
        a, b = rng.integers(dimension, size=(2, many))
        swapped[rows, a], swapped[rows, b] = swapped[rows, b], swapped[rows, a]
    negated = known * np.where(rng.random(known.shape) < rng.random((many, 1)), -1, 1)
    mirrored = np.unique(np.concatenate([swapped, negated, -known]), axis=0)
    mirrored = mirrored[np.all([_distances(peak, mirrored) > 3 for peak in peaks], axis=0)]
    chosen = []
    for points, stride in ((prior.T, 8), (mirrored, 1)):
        heights = np.nan_to_num(target.log_density(points.T), nan=-np.inf) if len(points) else np.empty(0)
        ranked = np.argsort(-heights)[: np.count_nonzero(heights > -1e300)]
        chosen.append(points[ranked[::stride][: (count + 1) // 2]])
    return np.concatenate([*chosen, known[:1]])


def _distances(peak: Peak, points: Array) -> Array:
    return np.linalg.norm(np.linalg.lstsq(peak.basis, (points - peak.position).T)[0], axis=0)  # type: ignore[no-any-return]


def _seems_concave(target: Target, peak: Peak, rng: np.random.Generator) -> bool:
    """A density whose logarithm is concave has one peak. This looks along lines from all over the prior."""
    ends = target.guess(rng.standard_normal((target.dimension, 48)))
    others = np.where(np.arange(48) % 2, peak.position[:, None], np.roll(ends, 1, axis=1))
    lines = others[..., None] + (ends - others)[..., None] * np.linspace(0, 1, 6)
    heights = target.surface(lines, lines)
    return bool(np.all(np.diff(heights, 2) <= 1e-9 * np.abs(heights[:, 1:-1])))
