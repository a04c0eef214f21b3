"""Where each axis of a problem has its mass, given the axes further out."""

from collections.abc import Sequence

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, triangular
from bayeslang.model.expression import Point, Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.newton import Maxima, maximise
from bayeslang.numerics.panels import Frame

_MOST_FOLLOWED = 6
"""So many of the modes are followed inwards from each outer point."""
_NEGLIGIBLE = 30.0
_LEAST_REACH = 7.0
"""In spreads. The first panels about a peak go at least this far."""
_REACHES = np.array([4.0, 30.0, 1e3])


def point_at(variables: Sequence[Variable], coordinates: Array) -> Point:
    return Point(dict(zip(variables, coordinates, strict=False)), 1)


def frame(joint: JointDensity, modes: list[Mode], outer: Array) -> Frame:
    """The next variable's range, and its modes."""
    low, high = joint.range_at(joint.variables[len(outer)], point_at(joint.variables, outer))
    if len(outer):
        centres, spreads, masses = _conditional_modes(joint, modes, outer)
    else:
        rows = [(mode.position[0], np.linalg.norm(mode.basis[0]), 0.0) for mode in modes]
        centres, spreads, masses = np.array(rows).T[..., None]
    if len(centres) > 1:
        centres, spreads = _distinct(centres, spreads, masses)
    others = list(zip(centres[1:], spreads[1:], strict=True))
    if len(outer) and len(modes) > 1:
        others.append(_spanning(modes, len(outer), outer.shape[1]))
    return Frame(low, high, centres[0], spreads[0], others)


def _spanning(modes: list[Mode], axis: int, count: int) -> tuple[Array, Array]:
    """A broad peak whose panels span all the modes. Between two, a tail that falls may rise again."""
    positions = np.array([mode.position[axis] for mode in modes])
    reaches = _LEAST_REACH * np.array([np.linalg.norm(mode.basis[axis]) for mode in modes])
    first, last = np.min(positions - reaches), np.max(positions + reaches)
    return np.full(count, (first + last) / 2), np.full(count, (last - first) / 2 / _LEAST_REACH)


def _distinct(centres: Array, spreads: Array, masses: Array) -> tuple[Array, Array]:
    """The narrowest first, since the transform is finest about it; NaN for a slight or repeated one."""
    slight = masses < masses.max(axis=0) - _NEGLIGIBLE
    order = np.argsort(np.where(slight, np.inf, spreads), axis=0)
    centres, spreads, slight = (np.take_along_axis(x, order, axis=0) for x in (centres, spreads, slight))
    for i in range(1, len(centres)):
        alike = (np.abs(centres[:i] - centres[i]) < 3 * spreads[:i]) & (spreads[i] < 4 * spreads[:i])
        centres[i, slight[i] | alike.any(axis=0)] = np.nan
    return centres, spreads


def _conditional_modes(joint: JointDensity, modes: list[Mode], outer: Array) -> tuple[Array, Array, Array]:
    """Searches from the normal approximations, since a funnel or a banana leaves them."""
    (depth, count), point = outer.shape, point_at(joint.variables, outer)
    z = [
        joint.transforms[v].unconstrained(point.known[v], *joint.range_at(v, point))
        for v in joint.variables[:depth]
    ]
    start, basis, nearness = map(
        np.array, zip(*(_approximation(mode, np.array(z)) for mode in modes), strict=True)
    )
    chosen = np.argsort(-nearness, axis=0)[:_MOST_FOLLOWED]
    starts, basis = (
        start[chosen, np.arange(count)].reshape(chosen.size, *start.shape[2:]),
        basis[chosen.ravel()],
    )

    def objective(inner: Array, searches: Array) -> Array:
        known = point_at(joint.variables, outer[:, searches % count].repeat(inner.shape[2], axis=1))
        return joint.log_density(inner.reshape(len(inner), -1), known).reshape(inner.shape[1:])

    # A ridge may run straight on, or bend away: the best of several reaches is taken.
    rows, far = np.arange(len(starts)), np.any(starts[..., 0] != starts[..., 1])
    best = np.fmax(objective(starts.transpose(1, 0, 2), rows), -np.inf).argmax(axis=1) if far else 1
    start = starts[rows, :, best]
    maxima = maximise(
        objective, start, basis, rounds=20, near=2.0, floor=min(p.log_density for p in modes) - 18
    )
    centre, spread = along_first_axis(maxima, start[:, 0], np.abs(basis[:, 0, 0]))
    return (
        centre.reshape(-1, count),
        spread.reshape(-1, count),
        (maxima.value + np.log(spread)).reshape(-1, count),
    )


def along_first_axis(maxima: Maxima, centre: Array, spread: Array) -> tuple[Array, Array]:
    """The centres and spreads that searches found; and those given, where one failed."""
    found = np.linalg.norm(maxima.basis[:, 0], axis=1)
    is_sound = (maxima.value > -np.inf) & (found > 0) & (found < 1e100)
    return np.where(is_sound, maxima.position[:, 0], centre), np.where(is_sound, found, spread)


def _approximation(mode: Mode, z: Array) -> tuple[Array, Array, Array]:
    """A mode's normal given the outer coordinates: its centres, its basis, and roughly its log weights."""
    depth = len(z)
    lower = triangular(mode.basis)
    scores = np.nan_to_num(np.linalg.solve(lower[:depth, :depth], z - mode.position[:depth, None]))
    reached = np.clip(scores[..., None], -_REACHES, _REACHES)
    starts = mode.position[depth:, None, None] + np.tensordot(lower[depth:, :depth], reached, 1)
    return starts.transpose(1, 0, 2), lower[depth:, depth:], mode.log_density - (scores**2).sum(axis=0) / 2
