"""The search for a joint density's modes, and the check on it by other starts.

Newton's method runs from many starts in one batch. Unless the density is concave wherever it is tried, rounds
of fresh starts follow, until one finds no mass that is new.
"""

from functools import lru_cache, partial

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry import starts
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, are_on, distances, distinct, modes_of
from bayeslang.inference.geometry.tails import check_proper
from bayeslang.model.expression import Point
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import report, searching

_NEGLIGIBLE = 60.0
"""A mode with less than e to the minus this of the greatest mass is left out."""
_MOST_ROUNDS = 12
_ONE_START_ROUNDS = 25
_ROUND_WORK = 2_000_000
"""About how many numbers one Newton step of a round may compute."""
_ON_MODE = 0.05
"""Standard deviations. A start that is nearer than this to a known mode has nothing to add."""
_LOG_RANGE = 750.0
"""On a logarithmic scale, no float is this far from 1."""
_NARROW = 1e-3
"""The first step from a start that may be on a narrow mode."""

KnownMode = tuple[JointDensity, Mode]


@searching()
def find_modes(
    joint: JointDensity, log_tolerance: float, hints: Array | None = None, known: KnownMode | None = None
) -> list[Mode]:
    """The modes, heaviest first; none if the density is zero wherever it is tried. Raises `ImproperError`.

    The search goes on while it finds modes with more than `exp(log_tolerance)` of the greatest mass.
    `hints` has a row for each place that may be on a narrow mode.
    `known` is a mode of the same density, with its laws truncated otherwise.
    """
    if joint.is_log_concave and (modes := _only_mode(joint, known)):
        _check_in_range(joint, modes)
        if not (known and joint.lies_within(known[0])):  # A part of a finite mass is finite.
            check_proper(joint, modes[0])
        return modes
    rng = np.random.default_rng(0) if joint.dimension > 1 else None
    modes = _first_search(joint, rng, hints)
    _check_in_range(joint, modes)
    if not modes:
        return []
    check_proper(joint, modes[0])
    if not np.isfinite(modes[0].log_mass):
        raise AccuracyError("the peak of the posterior could not be found", "try a more informative prior")
    if rng is None or (len(modes) == 1 and not joint.is_mixture and _seems_concave(joint, modes[0], rng)):
        return modes
    count = int(np.clip(_ROUND_WORK // joint.newton_cost, 2 + 6 * (joint.dimension < 16), 24))
    for attempt in range(_MOST_ROUNDS):
        report("looking for peaks", attempt / _MOST_ROUNDS)
        new = distinct(modes, _search_again(joint, modes, rng, count, log_tolerance))
        modes = _heaviest([*modes, *new])
        if all(mode.log_mass < modes[0].log_mass + log_tolerance for mode in new):
            return modes
        count = min(max(2 * count, 8 * len(modes)), 200)
    raise too_many_modes()


def _only_mode(joint: JointDensity, known: KnownMode | None) -> list[Mode]:
    """Where structure shows that there is one, Newton's method that converges from any start has found it."""
    if (start := known and _carried_over(joint, *known)) is None:
        start = joint.moderate_start[0], np.diag(joint.moderate_start[1])
    maxima = joint.maximise(
        start[0][None], start[1][None], rounds=_ONE_START_ROUNDS, near=0.25, is_strict=True
    )
    return modes_of(maxima, maxima.settled)


def _carried_over(joint: JointDensity, other: JointDensity, mode: Mode) -> tuple[Array, Array] | None:
    """Another density's mode and basis in this one's coordinates, unless it is near an end or beyond one."""
    if other.variables != joint.variables:
        return None
    z = joint.unconstrained(other.constrained(mode._replace(basis=mode.basis * _NARROW).with_steps))
    basis = (z[:, 1:] - z[:, :1]) / _NARROW
    return (
        (z[:, 0], basis)
        if (np.abs(basis).max(axis=1) < np.where(joint.is_logarithmic, 2, np.inf)).all()
        else None
    )


def _check_in_range(joint: JointDensity, modes: list[Mode]) -> None:
    """Squares leave floating point long before the unknowns do, which bends the density or hides it."""
    if modes:
        # A search stops just short of where a square overflows.
        is_outside = joint.leaves_floats_at(
            modes[0].position[:, None] + np.outer(joint.is_logarithmic, [0, 1])
        )
    else:
        typical = joint.constrained(joint.guess(np.ones((joint.dimension, 1))))
        is_outside = bool(np.any(np.isin(typical**2, (0, np.inf)) & np.isfinite(np.log(np.abs(typical)))))
    if is_outside:
        raise out_of_range()


def out_of_range() -> AccuracyError:
    return AccuracyError(
        "this model's numbers are too large or too small for floating point",
        "choose units in which the unknowns and the data are nearer to 1",
    )


def too_many_modes() -> AccuracyError:
    return AccuracyError(
        "the posterior has too many separate peaks to find them all",
        "if unknowns can swap roles, tell them apart with their priors or with `where`",
    )


def _heaviest(modes: list[Mode]) -> list[Mode]:
    if len(modes) < 2:
        return modes
    modes = sorted(modes, key=lambda mode: -mode.log_mass)
    return [mode for mode in modes if not mode.log_mass < modes[0].log_mass - _NEGLIGIBLE]


def _first_search(joint: JointDensity, rng: "np.random.Generator | None", hints: Array | None) -> list[Mode]:
    """A single axis is scanned, and needs no `rng`."""
    # Many rows make each point costly, and a second mode unlikely.
    most = 8192 if joint.dimension <= 3 and joint.is_many_to_one else 256
    count = int(np.clip(1e6 / max(joint.rows, joint.cost / 4), 32 if joint.dimension <= 3 else 8, most))
    points, steps = _screened(joint, rng, count) if rng else _scanned(joint, count)
    for narrow in (hints, starts.elemental(joint, rng) if rng else None):
        if narrow is not None and len(narrow := _promising(joint, narrow)):
            points, steps = (
                np.concatenate([points, narrow]),
                np.concatenate([steps, np.full(narrow.shape, _NARROW)]),
            )
    return modes_from(joint, points, steps)


def modes_from(joint: JointDensity, points: Array, steps: Array) -> list[Mode]:
    """The modes that these starts lead to, with no check that there are no others."""
    if not len(points):
        return []
    maxima = joint.maximise(points, steps[:, :, None] * np.eye(joint.dimension), behind=_NEGLIGIBLE)
    return _heaviest(distinct([], modes_of(maxima, maxima.settled | (maxima.value == maxima.value.max()))))


def _scanned(joint: JointDensity, count: int) -> tuple[Array, Array]:
    """Along a single axis, the points of a wide scan that are above their neighbours; and step sizes."""
    centre, spread = joint.centre_and_spread(joint.variables[0], Point(ndim=1))
    z = np.ravel(centre + spread * _scan(count | 1))
    if len(data := starts.data_values(joint)):
        data = np.sort(data)[np.linspace(0, len(data) - 1, min(count, len(data))).astype(int)]
        z = np.sort(np.append(z, joint.unconstrained(data[None])))
    z = z[(np.abs(z) < (_LOG_RANGE if joint.is_logarithmic[0] else np.inf)) & np.append(True, z[1:] > z[:-1])]
    logs = np.concatenate([[-np.inf], _log_densities(joint, z[:, None]), [-np.inf]])
    tops = np.flatnonzero((logs[1:-1] > logs[:-2]) & (logs[1:-1] >= logs[2:]))
    tops = tops[np.argsort(-logs[tops + 1])[: count // 10]]
    left, right = z[tops] - z[np.maximum(tops - 1, 0)], z[np.minimum(tops + 1, len(z) - 1)] - z[tops]
    rise, fall = (logs[tops + 1] - logs[tops]) / left, (logs[tops + 1] - logs[tops + 2]) / right
    gaps = (left + right) / 2
    spreads = np.sqrt(gaps / (rise + fall))
    # Where the scan resolves a peak, the parabola through its top three points all but finds it.
    is_resolved = (gaps < spreads) & (spreads < 1e4 * gaps)
    points = z[tops] + np.where(is_resolved, rise * spreads**2 - left / 2, 0.0)
    return points[:, None], np.where(is_resolved, spreads, np.where(gaps > 0, gaps, 1.0))[:, None]


@lru_cache(4)
def _scan(count: int) -> Array:
    return np.sinh(np.linspace(-12, 12, count))


def _screened(joint: JointDensity, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """The best of many points from the prior and the data, and a few of the next best; and step sizes."""
    dimension = joint.dimension
    prior, data = starts.from_prior(joint, rng, count, (0.02, 8)), starts.from_data(joint, rng, count)
    mixed = np.where(np.isfinite(data) & (rng.random(prior.shape) < 0.7), data, prior)
    if not len(ranked := _ranked(joint, np.concatenate([prior, mixed, starts.moderate(joint)]))):
        ranked = _ranked(joint, joint.guess(rng.standard_cauchy((dimension, 50_000))).T)
    wanted = max(1, min(count // 8, 600) // dimension**2 + (dimension < 12))
    ranks = np.unique(np.geomspace(1, max(len(ranked) // 4, 1), wanted).astype(int) - 1)
    chosen = ranked[ranks] if len(ranked) else ranked
    return chosen, np.tile(joint.prior_spreads, (len(chosen), 1))


def _promising(joint: JointDensity, points: Array) -> Array:
    """The highest, and some of the rest."""
    ranked = _ranked(joint, points[: max(8, 2_000_000 // joint.rows)])
    most = min(48 if joint.is_many_to_one else 24, 1 + _ROUND_WORK // joint.newton_cost)
    return np.concatenate([ranked[:most], ranked[most :: len(ranked) // most + 1]])


def _search_again(
    joint: JointDensity, modes: list[Mode], rng: np.random.Generator, count: int, log_tolerance: float
) -> list[Mode]:
    """From the modes' mirror images and splits, from other elemental sets, and from all over the prior."""
    half = (count + 1) // 2
    near = (each(joint, modes, rng, 16 * count) for each in (starts.mirror_images, starts.splits))
    images, splits, fits = (
        _ranked(joint, points[distances(modes, points) > _ON_MODE])[:half]
        for points in (*near, starts.elemental(joint, rng))
    )
    wide = _ranked(joint, starts.from_prior(joint, rng, 4 * half, (0.3, 6)))[::4]
    points = np.concatenate([images, splits, wide, fits])
    bases = np.tile(modes[0].basis, (len(points), 1, 1))
    bases[len(points) - len(fits) :] = _NARROW * np.eye(joint.dimension)
    if not len(points):
        return []
    floor = min(mode.log_density for mode in modes) + log_tolerance
    known = partial(are_on, modes)
    maxima = joint.maximise(
        points,
        bases,
        step=0.1,
        near=0.2,
        rounds=40,
        floor=floor,
        stop=known,
        behind=_NEGLIGIBLE,
    )
    return modes_of(maxima, maxima.settled)


def _seems_concave(joint: JointDensity, mode: Mode, rng: np.random.Generator) -> bool:
    """A density whose logarithm is concave has one mode. This looks along lines from all over the prior."""
    count = int(np.clip(_ROUND_WORK // joint.cost, 8, 48))
    ends = starts.from_prior(joint, rng, count, (1, 1)).T
    others = np.where(np.arange(count) % 2, mode.position[:, None], np.roll(ends, 1, axis=1))
    lines = others[..., None] + (ends - others)[..., None] * np.linspace(0, 1, 6)
    logs = joint.log_density(lines.reshape(joint.dimension, -1)).reshape(lines.shape[1:])
    return bool(np.all(np.diff(logs, 2) <= 1e-9 * np.abs(logs[:, 1:-1])))


def trough_depths(logs: Array) -> Array:
    """Along the first axis, how far each value is below the lower of the highest on its two sides."""
    return np.asarray(np.minimum(np.maximum.accumulate(logs), np.maximum.accumulate(logs[::-1])[::-1]) - logs)


def _ranked(joint: JointDensity, points: Array) -> Array:
    """The distinct points that have some density, the highest first."""
    logs = _log_densities(joint, points)
    order = np.argsort(-logs)[: np.count_nonzero(logs > -np.inf)]
    points, logs = points[order], logs[order]
    repeats = (np.diff(logs) > -1e-3) & (np.abs(np.diff(points, axis=0)) <= 1e-6 * np.abs(points[1:])).all(
        axis=1
    )
    return np.delete(points, 1 + np.flatnonzero(repeats), axis=0)


def _log_densities(joint: JointDensity, points: Array) -> Array:
    logs = joint.log_density(points.T) if len(points) else np.empty(0)
    return np.where(logs < np.inf, logs, -np.inf)
