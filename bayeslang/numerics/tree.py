"""The nodes of a nested integral, as a tree: each node of an axis carries its own panels along the next."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.count_panels import Counts, SmoothCounts
from bayeslang.numerics.panels import Frame, Panels
from bayeslang.numerics.rules import lobatto
from bayeslang.numerics.transforms import Transform

Cutter = Callable[[int, Array, Array], Array | None]
"""From an axis's number, and its panels' outer coordinates and nodes, to where an integrand breaks."""


class IntegralAxis(NamedTuple):
    transform: Transform
    frame: Callable[[Array], Frame]
    """Given the outer coordinates, a row each; the roots' come first."""
    whole: bool = False
    has_smooth_terms: bool = False
    """Whether a sum along it may skip numbers."""


class Tree:
    """`levels` has the panels of each axis. New ones come last, so what is known of the others stays."""

    def __init__(
        self, axes: Sequence[IntegralAxis], order: int, breaks: Array, roots: Array, wide: int
    ) -> None:
        self.axes, self.order, self.roots, self.wide = axes, order, roots, wide
        self.breaks = [breaks] * len(axes)
        """For each axis, where its first panels meet."""
        self.levels: list[Panels] = []
        self.columns: dict[str, Array] = {}
        """Values at the first so many leaf panels, which are on the last axis but one."""
        self.cutter: Cutter | None = None
        self.out_of_reach = False
        """Whether a cut lies beyond the furthest that the outermost axis goes."""

    def copy(self) -> Self:
        twin = copy(self)
        twin.levels, twin.columns = list(self.levels), dict(self.columns)
        twin.breaks = list(self.breaks)
        return twin

    def start(self, cutter: Cutter | None) -> None:
        """Lays the first panels, or cuts those that there are. Later ones are cut as they come."""
        self.cutter, self.out_of_reach = cutter, False
        if not self.levels:
            count = np.arange(self.roots.shape[1])
            self._lay_axis(0, np.concatenate([[count, count, 0 * count], self.roots]))
            return
        for depth in reversed(range(len(self.levels))):
            if (pieces := self._pieces(depth, self.levels[depth])) is not None:
                self._drop(depth, pieces[0])
                self._append(depth, pieces[1])

    def replace(self, depth: int, old: Array, new: Panels) -> None:
        """Drops the panels that `old` marks, with all that hangs from them, and grows `new` ones."""
        if old.any():
            self._drop(depth, old)
        self._add(depth, new)

    def widen(self, depth: int) -> None:
        """Later lines along an axis start with a longer reach."""
        old = self.breaks[depth]
        if old[-1] < 100 and depth >= self.wide:
            self.breaks[depth] = np.r_[4 * old[0], old, 4 * old[-1]]

    def column(self, name: str, compute: Callable[[Panels], Array]) -> Array:
        """Values at all the leaves, computed only for those that are new."""
        leaves, known = self.levels[-1], self.columns.get(name)
        if known is None:
            known = self.columns[name] = compute(leaves)
        elif (done := known.shape[-2]) < len(leaves):
            known = self.columns[name] = np.concatenate([known, compute(leaves[done:])], axis=-2)
        return known

    def _lay_axis(self, depth: int, seeds: Array) -> None:
        axis = self.axes[depth]
        kind = SmoothCounts if axis.has_smooth_terms else Counts if axis.whole else Panels
        frame = axis.frame(seeds[3:])
        rule, is_wide = lobatto(self.order), depth < self.wide
        self._add(depth, kind.lay(axis.transform, rule, frame, seeds, self.breaks[depth], is_wide))

    def _add(self, depth: int, panels: Panels) -> None:
        if (pieces := self._pieces(depth, panels)) is not None:
            panels = panels[~pieces[0]] + pieces[1]
        self._append(depth, panels)

    def _pieces(self, depth: int, panels: Panels) -> tuple[Array, Panels] | None:
        points = self.cutter(depth, panels.outer, panels.x) if self.cutter and panels.can_be_cut else None
        if points is None:
            return None
        self.out_of_reach = self.out_of_reach or (depth == 0 and panels.out_of_reach(points))
        held, pieces = panels.cut(points)
        return (held, pieces) if len(pieces) else None

    def _append(self, depth: int, panels: Panels) -> None:
        if depth == len(self.levels):
            self.levels.append(panels)
        else:
            self.levels[depth] += panels
        if depth + 1 < len(self.axes) and (len(panels) or depth + 1 == len(self.levels)):
            end = self.order * len(self.levels[depth])
            parents, roots = np.arange(end - panels.x.size, end), panels.root.repeat(self.order)
            seeds = np.concatenate([[parents, roots, panels.log_weight.ravel()], panels.coordinates()])
            self._lay_axis(depth + 1, seeds[:, seeds[2] > -np.inf])

    def _drop(self, depth: int, dropped: Array) -> None:
        kept = ~dropped
        self.levels[depth] = self.levels[depth][kept]
        if depth + 1 == len(self.axes):
            self.columns = {
                name: x.compress(kept[: x.shape[-2]], axis=-2) for name, x in self.columns.items()
            }
            return
        inner = self.levels[depth + 1]
        panel, node = np.divmod(inner.parent, self.order)
        self.levels[depth + 1] = inner.with_parents((np.cumsum(kept) - 1)[panel] * self.order + node)
        self._drop(depth + 1, dropped[panel])
