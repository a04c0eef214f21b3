"""Scores in which a density with one mode is near a standard normal, so that a product rule suits it."""

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode, triangular
from bayeslang.model.expression import Point, Variable
from bayeslang.numerics.arithmetic import EPSILON, Array

LineOrder = tuple[Variable, ...]


class Whitening:
    """There is a score for each variable of `order`, which moves it and none before it."""

    def __init__(self, joint: JointDensity, mode: Mode, order: LineOrder) -> None:
        self._joint, self._position, self._order = joint, mode.position, order
        rows = list(map(joint.variables.index, order))
        lower = triangular(mode.basis[rows]) if len(order) > 1 else np.abs(mode.basis)
        self.basis = lower[list(map(order.index, joint.variables))]
        """A row for each of the joint's variables, and a column for each score."""
        self.log_volume = float(np.log(lower.diagonal()).sum())
        self.rounding = 4 * EPSILON * float((np.abs(mode.position[rows]) / lower.diagonal()).sum())
        """Of the coordinates, in scores."""

    def coordinates(self, scores: Array) -> Array:
        z: Array = self._position[:, None] + self.basis @ scores
        if self._order and _bends_ridges(self._joint, self._order[0]):
            self._straighten(z, scores[0])
        return z

    def _straighten(self, z: Array, score: Array) -> None:
        """Moves the unbounded variables in step with the first itself. A shear keeps the volume."""
        joint, first = self._joint, self._order[0]
        row, transform, ends = (
            joint.variables.index(first),
            joint.transforms[first],
            joint.range_at(first, Point()),
        )
        centre, plain = transform.constrain(self._position[row], *ends), ~joint.is_logarithmic
        rise = (transform.constrain(z[row], *ends) - centre) / transform.derivative(centre, *ends)
        z[plain] += self.basis[plain, :1] * (rise / self.basis[row, 0] - score)


def first_order(joint: JointDensity) -> LineOrder:
    """A ridge can be straightened only along the first score."""
    return tuple(sorted(joint.variables, key=lambda variable: not _bends_ridges(joint, variable)))


def _bends_ridges(joint: JointDensity, variable: Variable) -> bool:
    """A log-concave density's ridges are nearly straight in the variables, and so not in a logarithm."""
    return joint.dimension > 1 and any(joint.transforms[variable]) and joint.is_log_concave
