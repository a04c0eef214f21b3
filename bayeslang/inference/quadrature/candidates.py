"""Finding what nodes may step over: narrow modes, and small islands of a region."""

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.quadrature.axis_breakpoints import AxisBreakpoints
from bayeslang.inference.quadrature.framing import point_at
from bayeslang.model import operators as ops
from bayeslang.numerics.arithmetic import Array

_SCAN = np.sinh(np.linspace(-12, 12, 97))
_GUESSES = np.array([0.0, -0.5, 0.5, -1.1, 1.1, -2.0, 2.0])
_MOST_PLACES = 600


class ModeCandidates:
    """`borders` are the places where the density breaks."""

    def __init__(self, joint: JointDensity, borders: AxisBreakpoints) -> None:
        self.joint, self.borders = joint, borders
        sources = [ops.less(residual, 0) for residual in joint.residuals]
        self.residuals = AxisBreakpoints(sources, joint.variables, joint.ranges, poles=False)

    def hints(self) -> Array | None:
        """Points on the residuals and between the borders, axis by axis, in unconstrained coordinates."""
        if not self.residuals and not self.joint.conditions:
            return None
        x = z = np.empty((0, 1))
        for depth, variable in enumerate(self.joint.variables):
            transform, point = self.joint.transforms[variable], point_at(self.joint.variables, x)
            ends = self.joint.range_at(variable, point)
            centre, spread = (
                each + np.zeros(x.shape[1]) for each in self.joint.centre_and_spread(variable, point)
            )
            guesses, scan = (
                transform.constrain(centre + np.outer(s, spread), *ends) for s in (_GUESSES, _SCAN)
            )
            found = self._places(depth, x, scan.T)
            places = np.concatenate([guesses[: 1 if depth + 1 == self.joint.dimension else None], *found])
            free = transform.unconstrained(places, *ends)
            row, column = np.nonzero(np.isfinite(free))
            kept = np.random.default_rng(0).permutation(len(row))[:_MOST_PLACES]
            row, column = row[kept], column[kept]
            x, z = (
                np.vstack([x[:, column], places[row, column]]),
                np.vstack([z[:, column], free[row, column]]),
            )
            if not len(kept):
                return None
        return z.T

    def _places(self, depth: int, outer: Array, nodes: Array) -> list[Array]:
        known = dict(zip(self.joint.variables, outer[:, None], strict=False))
        found = [self.residuals.at(depth, known, nodes)]
        if self.joint.conditions and (borders := self.borders.at(depth, known, nodes)) is not None:
            borders = np.sort(np.concatenate([borders, nodes.T[[0, -1]]]), axis=0)
            found.append(borders[:-1] / 2 + borders[1:] / 2)
        return [places for places in found if places is not None]

    def hidden_modes(self, outer: Array, nodes: Array, floor: float) -> Array | None:
        """Along the last axis, zeros of residuals where the density is above `floor` and both neighbours."""
        places = self.residuals.at(
            len(outer), dict(zip(self.joint.variables, outer[:, None], strict=False)), nodes
        )
        if places is None:
            return None
        row, panel = np.nonzero((nodes[:, 0] < places) & (places < nodes[:, -1]))
        if not len(row):
            return None
        x = places[row, panel]
        after = (nodes[panel] < x[:, None]).sum(axis=1)
        trials = np.concatenate([x, nodes[panel, after - 1], nodes[panel, after]])
        point = point_at(self.joint.variables, np.vstack([np.tile(outer[:, panel], 3), trials]))
        top, *sides = self.joint.log_density_at(point).reshape(3, -1)
        hidden = (top > floor) & (top > np.maximum(*sides) + 0.5)
        found = np.full(places.shape, np.nan)
        found[row[hidden], panel[hidden]] = x[hidden]
        return found if hidden.any() else None
