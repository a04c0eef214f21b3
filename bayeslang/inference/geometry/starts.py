"""Starting points for the search for modes: from the prior, from the data, and from the model's symmetries.

Each function gives a row for each point, in unconstrained coordinates.
"""

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.model.expression import Expr, size_of
from bayeslang.model.factors import ObservedDraws
from bayeslang.model.laws import Parametric
from bayeslang.numerics.arithmetic import Array, to_float

_ELEMENTAL_WORK = 1_000_000
"""About how many residuals one Gauss-Newton step may compute."""
_ELEMENTAL_STEPS = 4
_DIFFERENCE = 1e-6


def from_prior(
    joint: JointDensity, rng: np.random.Generator, count: int, spreads: tuple[float, float]
) -> Array:
    """Normal draws about the prior's centre, the first the narrowest and the last the widest."""
    return joint.guess(rng.standard_normal((joint.dimension, count)) * np.geomspace(*spreads, count)).T


def moderate(joint: JointDensity) -> Array:
    """The prior's centre; and the same with each scale at 1, since a vague prior may centre it far away."""
    centre = joint.moderate_start[0]
    return np.array([centre, np.where(joint.is_logarithmic, 0.0, centre)])


def from_data(joint: JointDensity, rng: np.random.Generator, count: int) -> Array:
    """Each unknown equals some datum, since a narrow likelihood peaks near its data. NaN where it cannot."""
    values = data_values(joint)
    return joint.unconstrained(rng.choice(values if len(values) else [np.nan], (joint.dimension, count))).T


def data_values(joint: JointDensity) -> Array:
    data = [
        np.ravel(to_float(datum))
        for factor in joint.network.factors
        if isinstance(factor, ObservedDraws)
        and isinstance((*factor.law.alternatives, factor.law)[0], Parametric)
        for datum in factor.data[:-1]
        if datum is not None and not isinstance(datum, Expr)
    ]
    return np.concatenate([np.empty(0), *data])


def elemental(joint: JointDensity, rng: np.random.Generator) -> Array:
    """Points at which as many residuals vanish as there are unknowns, found by Gauss-Newton steps.

    A mixture or a heavy tail lets a fit ignore some of the data, so each subset of them may have its own
    mode. Robust regression starts from such elemental sets too (Rousseeuw and Leroy, 1987).
    """
    dimension, rows = joint.dimension, sum(size_of(term) or 1 for term in joint.residuals)
    count = min(_ELEMENTAL_WORK // (max(rows, dimension) * (dimension + 1)), 256) if rows else 0
    if not count:
        return np.empty((0, dimension))
    z, chosen = from_prior(joint, rng, count, (0.1, 1.0)), rng.integers(rows, size=(dimension, count, 1))
    for _ in range(_ELEMENTAL_STEPS):
        steps = _DIFFERENCE * (1 + np.abs(z))
        stencil = z[:, None] + np.eye(dimension + 1, dimension, -1) * steps[:, None]
        values = joint.residuals_at(stencil.reshape(-1, dimension).T).reshape(rows, count, dimension + 1)
        picked = np.nan_to_num(np.take_along_axis(values, chosen, axis=0), posinf=0, neginf=0).swapaxes(0, 1)
        jacobians = (picked[..., 1:] - picked[..., :1]) / steps[:, None]
        moves = (np.linalg.pinv(np.nan_to_num(jacobians), rcond=1e-8) @ picked[..., :1])[..., 0]
        z = z - np.where(joint.is_logarithmic, np.clip(moves, -2, 2), moves)
    return _finite(z)


def mirror_images(joint: JointDensity, modes: list[Mode], rng: np.random.Generator, count: int) -> Array:
    """Known modes with unknowns swapped or negated, which is how symmetries of a likelihood make others."""
    positions = np.array([mode.position for mode in modes])
    known = positions[rng.integers(len(modes), size=count)]
    twice = joint.constrained(known.T).T
    for _ in range(2):
        twice = _swapped(twice, *rng.integers(joint.dimension, size=(2, count)))
    swaps = np.concatenate([_swapped(*_with_pairs(joint, modes, rng, count)), twice])
    negated = known * np.where(rng.random(known.shape) < rng.random((count, 1)), -1, 1)
    return _finite(np.concatenate([joint.unconstrained(swaps.T).T, negated, -positions]))


def splits(joint: JointDensity, modes: list[Mode], rng: np.random.Generator, count: int) -> Array:
    """Known modes with one unknown moved next to another, so that two components share the same data.

    This is the split of split-and-merge searches for mixtures (Ueda and others, 2000).
    """
    values, moved, other = _with_pairs(joint, modes, rng, count)
    rows, copies = np.arange(len(values)), []
    for factor in (0.8, 1.25):
        copies.append(values.copy())
        copies[-1][rows, moved] = factor * values[rows, other]
    return _finite(joint.unconstrained(np.concatenate(copies).T).T)


def _with_pairs(
    joint: JointDensity, modes: list[Mode], rng: np.random.Generator, most: int
) -> tuple[Array, Array, Array]:
    """The values at each mode, once for each ordered pair of coordinates; and the pairs."""
    values = joint.constrained(np.array([mode.position for mode in modes]).T).T
    first, second = np.nonzero(~np.eye(joint.dimension, dtype=bool))
    mode, pair = np.divmod(rng.permutation(len(first) * len(modes))[:most], len(first))
    return values[mode], first[pair], second[pair]


def _finite(points: Array) -> Array:
    finite: Array = points[np.isfinite(points).all(axis=1)]
    return np.unique(finite, axis=0)


def _swapped(points: Array, first: Array, second: Array) -> Array:
    points, rows = points.copy(), np.arange(len(points))
    points[rows, first], points[rows, second] = points[rows, second], points[rows, first]
    return points
