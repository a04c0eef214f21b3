"""Laplace approximations along a ridge of the density, which follow it where it bends or changes width."""

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, triangular
from bayeslang.numerics.arithmetic import Array

_DEEPEST = 13.0
"""A ridge is followed until its log mass has fallen by this much."""
_MOST_STEPS = 12


def ridge(target: JointDensity, mode: Mode, axis: int) -> list[Mode]:
    """Steps one coordinate away from the mode, both ways, and fits the others at each step."""
    others = np.arange(target.dimension) != axis
    lower = triangular(np.vstack([mode.basis[axis], mode.basis[others]]))
    on_ridges = []
    for way in (-1, 1):
        position, basis, step = mode.position, lower[1:, 1:], 1.2 * way * lower[0, 0]
        slope = np.insert(lower[1:, 0] / lower[0, 0], axis, 1.0)
        top = last = mode.log_density + np.linalg.slogdet(basis)[1]
        for _ in range(_MOST_STEPS):
            expected = position + step * slope
            found, basis, log_density = _across(target, expected, others, basis)
            mass = log_density + np.linalg.slogdet(basis)[1]
            if not top - _DEEPEST < mass < np.inf:
                break
            slope, position = (found - position) / step, found
            across = np.insert(basis, axis, 0.0, axis=0)
            on_ridges.append(
                Mode(position, np.column_stack([0.6 * step * slope, 1.05 * across]), log_density)
            )
            bend = np.linalg.norm(np.linalg.lstsq(basis, (found - expected)[others])[0])
            step *= 0.7 if bend > 2.5 else 1.4 if bend < 1 and last - mass < 1.2 else 1.0
            top, last = max(top, mass), mass
    return on_ridges


def _across(target: JointDensity, start: Array, free: Array, basis: Array) -> tuple[Array, Array, float]:
    turning = not target.is_mostly_effects
    maximum = target.maximise(
        start[None, free], basis[None], (start, free), rounds=6, step=0.7, near=1.0, turning=turning
    )
    position = start.copy()
    position[free] = maximum.position[0]
    return position, maximum.basis[0], float(target.log_density(position[:, None])[0])
