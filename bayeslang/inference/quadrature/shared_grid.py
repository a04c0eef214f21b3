"""The integrals of f_a(x) g_b(x) for many pairs (a, b), on one grid, as a product of two matrices.

Two arms of a trial have m × n outcomes, but only m + n posteriors to evaluate. The panels of `numerics`
keep the terms of every integral at every node, which here would be m × n arrays, so this has its own.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayeslang.model.expression import Point, Term, Variable
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.rules import lobatto
from bayeslang.numerics.transforms import Transform

_TOLERANCE = 1e-10
"""On one panel's error, which is taken as that of the coarser of two rules."""
_MOST_PANELS = 2000
_SPREADS_PER_PANEL = 3
_ROUNDING = 1e-11
_SPLITS = 4
_MOST_CELLS, _CELLS_AT_ONCE = 100_000_000, 1_000_000
_NODES = np.append(lobatto(13).nodes, lobatto(18).nodes)
_COARSE, _FINE = np.pad(lobatto(13).weights, (0, 18)), np.pad(lobatto(18).weights, (13, 0))


class Densities(NamedTuple):
    """Those of one variable, a row for each of `members`. Each integrates to 1."""

    axis: Variable
    law: Law
    members: Point
    log_density: Callable[[Point], Floats]

    @property
    def ends(self) -> tuple[float, float]:
        return float(to_float(self.law.support.low)), float(to_float(self.law.support.high))

    def on(self, low: float, high: float) -> tuple[Array, Array]:
        """The nodes of both rules in a panel of the unconstrained axis, and the densities there."""
        transform = Transform.of(*self.ends)
        x = transform.constrain(low + (high - low) * (1 + _NODES) / 2, *self.ends)
        columns = {variable: values[:, None] for variable, values in self.members.variables.items()}
        logs = self.log_density(Point({**columns, self.axis: x[None]}, 2)) + np.zeros((self.members.count, 1))
        return x, np.nan_to_num(np.exp(logs)) * transform.derivative(x, *self.ends) * (high - low) / 2


class _Panel(NamedTuple):
    low: float
    high: float
    density: Array
    chances: Array
    error: Array


def shared_integrals(densities: Densities, chance: Callable[[Array], Array]) -> Estimate:
    """A matrix with a row for each density, and a column for each row of `chance(x)`.

    Each chance lies between 0 and 1. Errors are absolute.
    """
    total: Floats = 0.0
    mass, error = np.zeros((2, densities.members.count))
    for _, _, density, chances, own in _panels(densities, chance):
        total, mass, error = total + (density * _FINE) @ chances.T, mass + density @ _FINE, error + own
    return Estimate(total, (error + np.abs(1 - mass) + _ROUNDING)[:, None], Method.QUADRATURE)


def shared_means(first: Densities, second: Densities, term: Term) -> Estimate | None:
    """The mean of a continuous term in two independent variables, for each pair of their densities.

    A kink, as in `max(a - b, 0)`, crosses the panels and leaves some four digits. None if they are too many.
    """
    (x, rows), (y, _) = grids = [_grid(each) for each in (first, second)]
    if len(x) * len(y) > _MOST_CELLS:
        return None
    lefts, rights = ([each * np.resize(rule, len(z)) for rule in (_FINE, _COARSE)] for z, each in grids)
    sums, largest = np.zeros((2, len(rows), len(y))), 0.0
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


def _grid(densities: Densities) -> tuple[Array, Array]:
    """Nodes, and the densities there, on finer panels than those alone would need."""
    parts = [
        densities.on(*ends)
        for low, high, density, *_ in _panels(densities, lambda x: np.ones((1, len(x))))
        for ends in pairwise(np.linspace(low, high, 2 if density.max() < 1e-4 else 1 + _SPLITS))
    ]
    return np.concatenate([x for x, _ in parts]), np.hstack([density for _, density in parts])


def _panels(densities: Densities, chance: Callable[[Array], Array]) -> Iterator[_Panel]:
    """Halved until both rules agree on every integral."""
    transform = Transform.of(*(ends := densities.ends))
    pending, done = list(pairwise(_edges(densities.law, densities.members, transform, ends))), 0
    while pending:
        check_time()
        (low, high), done = pending.pop(), done + 1
        x, density = densities.on(low, high)
        if density.max() < _TOLERANCE / 100:
            continue  # What is left out counts in the error, as mass that is missing.
        chances, gaps = chance(x), density * (_FINE - _COARSE)
        error = np.abs(gaps @ chances.T).max(axis=1) + np.abs(gaps.sum(axis=1))
        # Next to an end of the support, rounding x is a noise that no halving removes.
        noise = np.max(np.spacing(x) / transform.derivative(x, *ends)) * (density @ _FINE)
        if np.any(error > _TOLERANCE + 4 * noise) and done < _MOST_PANELS:
            pending += (low, (low + high) / 2), ((low + high) / 2, high)
        else:
            yield _Panel(low, high, density, chances, error)


def _edges(law: Law, members: Point, transform: Transform, ends: tuple[float, float]) -> Array:
    """A few spreads apart among the members' centres, and ever wider beyond them."""
    family = law.distribution(members)
    centres, spreads = map(np.ravel, np.broadcast_arrays(*family.centre_and_spread()))
    order = np.argsort(centres)
    edges = [centres[order[0]]]
    for centre, spread in zip(centres[order].tolist(), spreads[order].tolist(), strict=True):
        if centre - edges[-1] > _SPREADS_PER_PANEL * spread:
            edges.append(centre)
    steps = _SPREADS_PER_PANEL * (2.0 ** np.arange(1, 24) - 1)
    every = np.concatenate(
        [edges[0] - spreads[order[0]] * steps, edges, edges[-1] + spreads[order[-1]] * steps]
    )
    return np.unique(np.clip(every, *transform.limits(*ends, np.median(centres), np.median(spreads))))
