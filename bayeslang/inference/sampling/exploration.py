"""The search for further modes, which draws around the first one would never reveal."""

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry.modes import Mode, find_modes
from bayeslang.inference.sampling.progress import report
from bayeslang.inference.sampling.target import Target
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.newton import maximise

_NEGLIGIBLE = 14.0
_MOST_PEAKS = 64
_SEARCH_WORK = 2_000_000
"""About how many numbers a step of all the climbers may compute."""


def all_modes(target: Target, rng: np.random.Generator) -> list[Mode]:
    """Climbs from new starts until they find nothing new. The heaviest mode comes first."""
    modes = find_modes(target)
    if not modes or (len(modes) == 1 and _seems_concave(target, modes[0], rng)):
        return modes
    count = int(
        np.clip(_SEARCH_WORK // (target.cost * target.dimension**2), 2 + 6 * (target.dimension < 16), 24)
    )
    for attempt in range(12):
        report("looking for peaks", attempt / 12)
        starts, basis = _starts(target, modes, count, rng), modes[0].basis
        if target.is_mostly_effects and not len(starts := _strays(target, modes, starts)):
            return modes
        maxima = maximise(target.surface, starts, np.tile(basis, (len(starts), 1, 1)), rounds=40, near=0.2)
        new = False
        for i in np.flatnonzero(maxima.settled):
            mode = Mode(maxima.position[i], maxima.basis[i], maxima.height[i])
            if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE and all(
                _apart(mode, other) for other in modes
            ):
                modes, new = sorted([*modes, mode], key=lambda each: -each.log_mass), True
        modes = [mode for mode in modes if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE]
        if not new:
            return modes
        if len(modes) > _MOST_PEAKS:
            break
        count = min(max(2 * count, 8 * len(modes)), 200)
    raise AccuracyError(
        "the posterior has too many separate peaks for sampling to find them all",
        "if unknowns can swap roles, tell them apart with their priors or with `where`",
    )


def _strays(target: Target, modes: list[Mode], starts: Array) -> Array:
    """Where a cheap climb along the first mode's axes ends, for the starts that it takes to no known mode."""
    bases = np.tile(modes[0].basis, (len(starts), 1, 1))
    ends = maximise(target.surface, starts, bases, rounds=40, near=0.05, turning=False).position
    return ends[np.all([_distances(mode, ends) > 2 for mode in modes], axis=0)]


def _apart(mode: Mode, other: Mode) -> bool:
    return bool(np.linalg.norm(np.linalg.lstsq(other.basis, mode.position - other.position)[0]) > 2)


def _starts(target: Target, modes: list[Mode], count: int, rng: np.random.Generator) -> Array:
    """Draws from the prior, and known modes with coordinates swapped or negated, as symmetries make them."""
    dimension, many = target.dimension, 16 * count
    prior = target.guess(rng.standard_normal((dimension, many)) * np.geomspace(0.3, 2, many))
    known = np.array([mode.position for mode in modes])[rng.integers(len(modes), size=many)]
    swapped, rows = known.copy(), np.arange(many)
    for _ in range(2):
        a, b = rng.integers(dimension, size=(2, many))
        swapped[rows, a], swapped[rows, b] = swapped[rows, b], swapped[rows, a]
    negated = known * np.where(rng.random(known.shape) < rng.random((many, 1)), -1, 1)
    mirrored = np.unique(np.concatenate([swapped, negated, -known]), axis=0)
    mirrored = mirrored[np.all([_distances(mode, mirrored) > 3 for mode in modes], axis=0)]
    chosen = []
    for points, stride in ((prior.T, 8), (mirrored, 1)):
        heights = np.nan_to_num(target.log_density(points.T), nan=-np.inf) if len(points) else np.empty(0)
        ranked = np.argsort(-heights)[: np.count_nonzero(heights > -1e300)]
        chosen.append(points[ranked[::stride][: (count + 1) // 2]])
    return np.concatenate([*chosen, known[:1]])


def _distances(mode: Mode, points: Array) -> Array:
    return np.linalg.norm(np.linalg.lstsq(mode.basis, (points - mode.position).T)[0], axis=0)  # type: ignore[no-any-return]


def _seems_concave(target: Target, mode: Mode, rng: np.random.Generator) -> bool:
    """A density whose logarithm is concave has one mode. This looks along lines from all over the prior."""
    ends = target.guess(rng.standard_normal((target.dimension, 48)))
    others = np.where(np.arange(48) % 2, mode.position[:, None], np.roll(ends, 1, axis=1))
    lines = others[..., None] + (ends - others)[..., None] * np.linspace(0, 1, 6)
    heights = target.surface(lines, lines)
    return bool(np.all(np.diff(heights, 2) <= 1e-9 * np.abs(heights[:, 1:-1])))
