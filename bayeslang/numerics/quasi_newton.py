"""The BFGS method for many searches at once: one gradient a step, where Newton's takes two for each axis.

It only comes near a maximum, and its curvature is rough (Nocedal and Wright, Numerical Optimization, 6.1).
"""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.newton import Gradient

_ROUNDS = 150
_NEAR = 0.05
"""Standard deviations."""


def approached(
    gradient: Gradient, start: Array, basis: Array, stop: Callable[[Array, Array], Array] | None = None
) -> tuple[Array, Array, Array]:
    """Better starts and bases for `newton.maximise`, and a mask of the searches that `stop` has not ended."""

    def at(points: Array, searches: Array) -> tuple[Array, Array]:
        values, slopes = gradient(points.T[..., None], searches)
        is_finite = np.isfinite(values[:, 0] + slopes.sum(axis=0)[:, 0])
        return np.where(is_finite, values[:, 0], -np.inf), np.nan_to_num(slopes[..., 0].T)

    position, basis, is_open = start.copy(), basis.copy(), np.ones(len(start), dtype=bool)
    value, slope = at(position, np.arange(len(start)))
    reach, active = np.ones(len(start)), np.flatnonzero(value > -np.inf)
    # A step is at most `reach` long in units of its basis. That doubles while steps gain.
    for _ in range(_ROUNDS if len(active) else 0):
        check_time()
        ascent = np.einsum("sij,si->sj", basis[active], slope[active])
        size = np.linalg.norm(ascent, axis=1)
        move = ascent * np.fmin(reach[active] / size, 1.0)[:, None]
        step = np.einsum("sij,sj->si", basis[active], move)
        new_value, new_slope = at(position[active] + step, active)
        fall = np.einsum("sij,si->sj", basis[active], slope[active] - new_slope)
        # Far below, the curvature is that of another place.
        is_telling = new_value > value[active] - 10 * (1 + size * np.minimum(size, reach[active]))
        basis[active] = _updated(basis[active], move, fall * is_telling[:, None])
        gained = new_value > value[active]
        reach[active] = np.where(gained, 2 * reach[active], np.minimum(reach[active], size) / 4)
        moved = active[gained]
        position[moved] += step[gained]
        value[moved], slope[moved] = new_value[gained], new_slope[gained]
        if stop:
            is_open[active] = ~stop(position[active], value[active])
        if not len(active := active[is_open[active] & (size > _NEAR) & (reach[active] > 1e-8)]):
            break
    return position, basis, is_open


def _updated(basis: Array, move: Array, fall: Array) -> Array:
    """The update in product form, from a move and the fall of the gradient, both in units of the basis."""
    curvature, squared = (np.einsum("si,si->s", move, each)[:, None] for each in (fall, move))
    change = move / np.sqrt(curvature * squared) - fall / curvature
    change = np.where(
        (curvature > 1e-8 * squared) & np.isfinite(change).all(axis=1, keepdims=True), change, 0.0
    )
    return np.asarray(basis + (basis @ move[..., None]) * change[:, None, :])
