"""The integrals of f_a(x) g_b(x) for many pairs (a, b), on one grid, as a product of two matrices.

Two arms of a trial have m × n outcomes, but only m + n posteriors to evaluate.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.caching import Cache
from bayeslang.model.expression import Point, Term, Variable
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.panels import Frame, Panels, error_from_coefficients
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.rules import lobatto
from bayeslang.numerics.summation import Integrand
from bayeslang.numerics.transforms import Transform
from bayeslang.numerics.tree import IntegralAxis

_TOLERANCE = 1e-8
"""On a sum of many integrals, each of which then has far less."""
_SPREADS_PER_PANEL = 3
_NEGLIGIBLE = 1e-13
"""A density's mass at one node. What is left out counts in the error, as mass that is missing."""
_ROUNDING = 1e-11
_SPLITS = 5
_MOST_CELLS, _CELLS_AT_ONCE, _CELLS_KEPT = 100_000_000, 1_000_000, 4_000_000


class Densities(NamedTuple):
    """Those of one variable, a row for each of `members`. Each integrates to 1."""

    axis: Variable
    law: Law
    members: Point
    log_density: Callable[[Point], Floats]

    def at(self, x: Array, log_weights: Floats = 0.0) -> Array:
        columns = {variable: values[:, None] for variable, values in self.members.variables.items()}
        logs = self.log_density(Point({**columns, self.axis: x[None]}, 2)) + np.zeros((self.members.count, 1))
        return np.nan_to_num(np.exp(logs + log_weights))

    def on(self, panels: Panels) -> Array:
        """The terms of their integrals, shaped (members, panels, nodes)."""
        return self.at(panels.x.ravel(), panels.log_weight.ravel()).reshape(-1, *panels.x.shape)


def shared_integrals(densities: Densities, chance: Callable[[Array], Array]) -> Estimate:
    """A matrix with a row for each density, and a column for each row of `chance(x)`.

    Each chance lies between 0 and 1. Errors are absolute.
    """
    kept = Cache(_CELLS_KEPT, np.size)

    def chances(x: Array) -> Array:
        check_time()
        return kept.computed(x.tobytes(), lambda: chance(x))

    panels = _panels(densities, chances)
    total = np.zeros((densities.members.count, len(chances(panels.x[0]))))
    mass, error = np.zeros((2, len(total)))
    for x, terms in zip(panels.x, densities.on(panels).swapaxes(0, 1), strict=True):
        terms = terms[rows := np.flatnonzero(terms.max(axis=1) > _NEGLIGIBLE)]
        factors = chances(x).T
        total[rows] += terms @ factors
        mass[rows] += terms.sum(axis=1)
        highest = [np.abs((terms * null) @ factors).max(axis=1) for null in panels.rule.nulls.T]
        error[rows] += error_from_coefficients(np.transpose(highest))
    return Estimate(total, (error + np.abs(1 - mass) + _ROUNDING)[:, None], Method.QUADRATURE)


def shared_means(first: Densities, second: Densities, term: Term) -> Estimate | None:
    """The mean of a continuous term in two independent variables, for each pair of their densities.

    A kink, as in `max(a - b, 0)`, crosses the panels and leaves some four digits. None if they are too many.
    """
    (x, lefts), (y, rights) = map(_two_rules, (first, second))
    if len(x) * len(y) > _MOST_CELLS:
        return None
    sums, largest = np.zeros((2, first.members.count, len(y))), 0.0
    for part in np.array_split(np.arange(len(x)), len(x) * len(y) // _CELLS_AT_ONCE + 1):
        check_time()
        point = Point({first.axis: x[part, None], second.axis: y[None]}, 2)
        values = to_float(point.value(term)) + np.zeros((len(part), len(y)))
        sums += [left[:, part] @ values for left in lefts]
        largest = np.maximum(largest, np.abs(values).max())
    # Where the rules' errors change sign, two of them can agree by chance, but hardly all four.
    best, *others = (left @ right.T for left in sums for right in rights)
    missing = np.add.outer(*(np.abs(1 - each[0].sum(axis=1)) for each in (lefts, rights))) + _ROUNDING
    error = 3 * sum(np.abs(best - each) for each in others) + largest * missing
    return Estimate(best, error, Method.QUADRATURE)


def _two_rules(densities: Densities) -> tuple[Array, list[Array]]:
    """Nodes, and the densities' terms by a fine rule and a coarse one. A kink needs small panels."""
    panels = _panels(densities, lambda x: np.ones((1, len(x))))
    peaks = densities.on(panels).max(axis=(0, 2))
    panels = panels[(peaks > _NEGLIGIBLE) & (peaks < 1e-5)] + panels[peaks >= 1e-5].divided(_SPLITS)
    rules = [Panels(panels.transform, lobatto(order), panels.table) for order in (18, 13)]
    x = np.concatenate([each.x.ravel() for each in rules])
    terms = densities.at(x, np.concatenate([each.log_weight.ravel() for each in rules]))
    is_fine = np.arange(len(x)) < rules[0].x.size
    return x, [terms * is_fine, terms * ~is_fine]


def _panels(densities: Densities, chance: Callable[[Array], Array]) -> Panels:
    """Those on which two sums of all the products converge. Their signs are mixed, so no error cancels."""
    ends = float(to_float(densities.law.support.low)), float(to_float(densities.law.support.high))
    centre, spread, breaks = _layout(densities)
    axis = IntegralAxis(Transform.of(*ends), lambda _: Frame(*ends, centre, spread))
    latest = Cache(1)

    def at(x: Array) -> Array:
        return latest.computed(x.tobytes(), lambda: densities.at(x[0]))

    grid = Grid([axis], lambda x: np.log(at(x).sum(axis=0)))
    grid.breaks, grid.tolerance = [breaks], _TOLERANCE

    def sums(x: Array) -> tuple[Array, Array]:
        each = at(x)
        chances = np.hstack([_mixed(chance(panel)) for panel in x.reshape(-1, grid.order)])
        values = np.nan_to_num(_mixed(each) / each.sum(axis=0) * (1 + chances))
        return np.log(np.abs(values)), np.sign(values)

    grid.integrate(Integrand(sums))
    return grid.levels[0]


def _mixed(rows: Array) -> Array:
    return np.cos(np.outer([1, 2], np.arange(len(rows)) ** 2)) @ rows


def _layout(densities: Densities) -> tuple[float, float, Array]:
    """A centre, a spread, and breaks that are a few of the members' own spreads apart, and wider beyond."""
    family = densities.law.distribution(densities.members)
    centres, spreads = map(np.ravel, np.broadcast_arrays(*family.centre_and_spread()))
    order = np.argsort(centres)
    edges = [centres[order[0]]]
    for centre, spread in zip(centres[order].tolist(), spreads[order].tolist(), strict=True):
        if centre - edges[-1] > _SPREADS_PER_PANEL * spread:
            edges.append(centre)
    steps = _SPREADS_PER_PANEL * np.array([1, 3, 8])
    before, after = edges[0] - spreads[order[0]] * steps[::-1], edges[-1] + spreads[order[-1]] * steps
    centre, spread = float(np.median(centres)), float(np.ptp(centres) + np.median(spreads))
    return centre, spread, (np.concatenate([before, edges, after]) - centre) / spread
