"""Adaptive quadrature over nested axes, in logarithms.

Every round refines, on any axis, the panels that hold most of the error of the whole integral. The density
at the leaves is kept, so a second integrand costs only its own values and the refinement that it needs.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.panels import Panels
from bayeslang.numerics.summation import Integral, Integrand, Summation
from bayeslang.numerics.tree import IntegralAxis, Tree

_MOST_ROUNDS = 150
_MOST_LEAVES = 3_000_000


class Effort(NamedTuple):
    order: int
    breaks: Array
    """Where the first panels meet, in spreads from the centre."""
    tolerance: float


EFFORTS = {
    1: Effort(25, np.array([-10.0, -3.6, 0.0, 3.6, 10.0]), 1e-11),
    2: Effort(25, np.array([-18.0, -4.0, 0.0, 4.0, 18.0]), 5e-8),
    3: Effort(13, np.array([-7.0, -2.0, 2.0, 7.0]), 1e-5),
}
"""By the number of axes."""


class Grid(Tree):
    """A density's nodes. `integrate` refines the grid in place; integrate on a `copy()` to keep it.

    `roots` has a column of coordinates for each separate integral. The first `wide` axes start at full reach.
    """

    def __init__(
        self,
        axes: Sequence[IntegralAxis],
        log_density: Callable[[Array], Floats],
        roots: Array | None = None,
        wide: int = 0,
    ) -> None:
        smooth = sum(not axis.whole for axis in axes)
        order, breaks, self.tolerance = EFFORTS[min(max(smooth, len(axes) - 1, 1), 3)]
        super().__init__(axes, order, breaks, np.empty((0, 1)) if roots is None else roots, wide)
        self.log_density = log_density

    def integrate(self, integrand: Integrand | None = None) -> Integral:
        """The integral is infinite where a tail does not fall. Its error says if it did not converge."""
        integrand = integrand or Integrand()
        self.start(integrand.cuts)
        # Most nodes of nested axes are far out, and add nothing to a probability unless it is small.
        self._skipping = (
            np.log(1e-4 * self.tolerance) if integrand.is_probability and len(self.axes) > 1 else 0.0
        )
        best, size_then = np.inf, 0
        for _ in range(_MOST_ROUNDS):
            check_time()
            summation = Summation(self, integrand, *self._terms(integrand), self.tolerance)
            if summation.settled.all():
                break
            # Noise is not cured by more nodes: stop once many more have bought nothing.
            size, error = self.columns["density"].size, summation.worst_error
            if error < best / 2 or (error > 1e-3 and not summation.is_rounding.any()):
                best, size_then = error, size
            if size > min(_MOST_LEAVES, 12 * size_then + 2000) or not self._refine(summation):
                break
        self.columns.pop("values", None)
        return summation.integral

    def _terms(self, integrand: Integrand) -> tuple[Array, Array | None]:
        """The logs and signs of the terms at the leaves: a row for the density, and one for each function."""
        density = self.column("density", self._densities)
        if (function := integrand.values) is None:
            return density[None], None
        floor = np.nanmax(density) + self._skipping if self._skipping and density.size else None

        def values(leaves: Panels) -> Array:
            chosen = slice(None) if floor is None else density[len(density) - len(leaves) :].ravel() > floor
            logs, signs = function(leaves.coordinates()[:, chosen])
            table = np.zeros((1 + isinstance(signs, np.ndarray), 1 + len(np.atleast_2d(logs)), leaves.x.size))
            table[1:], table[0, 1:] = 1.0, -np.inf
            if isinstance(signs, np.ndarray):
                table[1, 1:] = signs
            table[0, 1:][:, chosen] = logs
            return table.reshape(table.shape[:2] + leaves.x.shape)

        logs, *signs = self.column("values", values)
        logs = logs + density
        if floor is not None:
            skipped = np.exp(density[density <= floor] - floor).sum()
            if not (np.exp(logs[1:] - floor).sum(axis=(1, 2)) * self.tolerance > 10 * skipped).all():
                self._skipping = 0.0
                del self.columns["values"]
                return self._terms(integrand)
        return logs, signs[0] if signs else None

    def _densities(self, leaves: Panels) -> Array:
        check_time()
        logs = self.log_density(leaves.coordinates()) if len(leaves) else 0.0
        check_time()
        return leaves.log_weight + (np.reshape(logs, leaves.x.shape) if np.size(logs) > 1 else logs)

    def _refine(self, summation: Summation) -> bool:
        """Splits and extends the panels that hold more than their share of the error, innermost first."""
        changed = False
        for depth, rough, terms, ends, sides in summation.refinements():
            changed, panels = True, self.levels[depth]
            if depth and 20 * len(ends) > self.order * len(self.levels[depth - 1]):
                self.widen(depth)
            closed = self.levels[depth] = panels.closed(ends, sides)
            pieces = closed[rough].split(4 if len(self.axes) == 1 else 2, terms)
            self.replace(depth, rough, pieces + panels[ends].extended(sides) if len(ends) else pieces)
        return changed
