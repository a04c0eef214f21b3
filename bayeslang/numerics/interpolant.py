"""The marginal density along a grid's outermost axis, interpolated from the nodes that it already has."""

from typing import NamedTuple

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats
from bayeslang.numerics.panels import Panels, Tails
from bayeslang.numerics.roots import invert


class Outermost(NamedTuple):
    """The terms of the density's sum at each node, and their errors from the axes within."""

    panels: Panels
    terms: Array
    errors: Array
    tails: Tails


def interpolation_errors(panels: Panels, terms: Array) -> tuple[Array, Array]:
    """How far the interpolant may be from the terms: in mass, and as a share if the logs are interpolated."""
    rule = panels.rule
    plain = _last_coefficients(terms @ rule.nulls)
    logs = np.log(terms / rule.weights)
    logarithmic = _last_coefficients((logs * rule.weights) @ rule.nulls) + 1e-14
    return plain, np.where(np.isfinite(logarithmic), logarithmic, np.inf)


def _last_coefficients(six: Array) -> Array:
    """The size of the highest pair. It may be small by chance, so the trend of the two before counts too."""
    sizes = np.abs(six)
    first, second, last = np.moveaxis(sizes[..., ::2] + sizes[..., 1::2], -1, 0)
    return np.maximum(last, second * np.fmin(second / first, 1.0))


class MarginalInterpolant:
    """A distribution, normalised. Each method also gives a bound on its absolute error."""

    def __init__(self, outermost: Outermost) -> None:
        panels, terms, errors, tails = outermost
        order = np.argsort(panels.u[:, 0])
        ends = np.zeros((2, 2))
        np.add.at(ends, (tails.sides > 0).astype(int), np.column_stack([tails.remainder[0], tails.error[0]]))
        total = terms.sum() + ends[:, 0].sum()
        self.panels, self.rule, terms = panels[order], panels.rule, terms[order] / total
        self.masses, self.ends = terms.sum(axis=1), ends / total
        plain, relative = interpolation_errors(self.panels, terms)
        self.by_logs = relative * self.masses < plain
        self.heights = terms / self.rule.weights
        self.values = np.where(self.by_logs[:, None], np.log(self.heights), self.heights)
        self.relative = np.where(self.by_logs, relative, 0.0)
        self.absolute = np.where(self.by_logs, 0.0, plain)
        self.inherited = errors[order].sum(axis=1) / total
        self.errors = self.panels.errors(terms) + self.inherited

    def allow_for(self, missing: float) -> None:
        """Adds to the errors a share of the mass that may lie unseen on either side."""
        self.ends[:, 1] += missing

    def nodes(self, floor: float) -> Array:
        """The nodes between the first and the last whose terms are more than `floor` of the greatest."""
        held = np.flatnonzero(self.heights.ravel() > floor * self.heights.max())
        return self.panels.x.ravel()[held[0] : held[-1] + 1]

    def density(self, x: Array) -> tuple[Array, Array]:
        panel, t = self.panels.locate(x)
        inside = np.abs(t) <= 1
        t = np.clip(t, -1, 1)
        height, slope = self._height(panel, t[:, None])[:, 0], self.panels.derivative(panel, t)
        error = height * self.relative[panel] + self.absolute[panel] + 4 * self.inherited[panel]
        return inside * height / slope, np.where(inside, error, height) / slope

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        panel, t = self.panels.locate(x)
        mass, error = self._tail(panel, np.clip(t, -1, 1), upper)
        return mass, error + np.where(np.abs(t) > 1, self.ends[(t > 0).astype(int), 0], 0.0)

    def quantile(self, tail: Array, upper: bool) -> tuple[Array, Array]:
        side = -1 if upper else 1
        reached = self.ends[int(upper), 0] + np.cumsum(self.masses[::side])
        rank = np.minimum(np.searchsorted(reached, tail), len(reached) - 1)
        panel = len(reached) - 1 - rank if upper else rank

        def excess(t: Floats) -> tuple[Floats, Floats, Floats]:
            t = np.asarray(t)
            mass, error = self._tail(panel, t, upper)
            return side * np.log(mass / tail), self._height(panel, t[:, None])[:, 0] / mass, error / mass

        before = reached[rank, None] - np.cumsum(
            (self.heights * self.rule.weights)[panel][:, ::-side], axis=1
        )
        start = self.rule.nodes[::-side][
            (before > tail[:, None]).sum(axis=1).clip(0, len(self.rule.nodes) - 1)
        ]
        root = invert(excess, start, 0.1, -1.0, 1.0, tolerance=1e-13)
        t, error = np.asarray(root.value), root.error
        # At the edge of a gap, the least error in mass may carry a quantile across.
        beyond = self.heights[np.clip(panel + np.sign(t).astype(int), 0, len(reached) - 1), -1 * (t < 0)]
        error = np.where((np.abs(t) > 1 - 1e-5) & (beyond == 0), np.inf, error)
        return self.panels.place(panel, t), error * self.panels.derivative(panel, t)

    def _tail(self, panel: Array, t: Array, upper: bool) -> tuple[Array, Array]:
        side = -1 if upper else 1
        whole = np.concatenate([[self.ends[int(upper)]], np.column_stack([self.masses, self.errors])[::side]])
        mass, error = np.cumsum(whole, axis=0)[len(self.masses) - 1 - panel if upper else panel].T
        half = (1 + side * t) / 2
        part = half * (
            self._height(panel, side * (half[:, None] * (1 + self.rule.nodes) - 1)) @ self.rule.weights
        )
        error = error + part * self.relative[panel] + self.absolute[panel] / 4 + self.errors[panel]
        return mass + part, error + (mass + part) * (self.errors.sum() + self.ends[:, 1].sum() + 1e-13)

    def _height(self, panel: Array, t: Array) -> Array:
        """By the barycentric formula, at a row of places in each panel."""
        gaps = t[..., None] - self.rule.nodes
        shares = self.rule.barycentric / np.where(gaps == 0, 1e-200, gaps)
        values = (shares @ self.values[panel, :, None])[..., 0] / shares.sum(axis=-1)
        return np.where(self.by_logs[panel, None], np.exp(values), np.maximum(values, 0.0))
