"""The integrals of f_a(x) g_b(x) for many pairs (a, b), on one grid, as a product of two matrices.

Two arms of a trial have m × n outcomes, but only m + n posteriors to evaluate.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from bayeslang.model.expression import Point, Variable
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


def shared_integrals(
    axis: Variable,
    law: Law,
    members: Point,
    log_density: Callable[[Point], Floats],
    chance: Callable[[Array], Array],
) -> Estimate:
    """A matrix with a row for each of `members`, and a column for each row of `chance(x)`.

    Each member's density integrates to 1, and each chance lies between 0 and 1. Errors are absolute.
    """
    ends = float(to_float(law.support.low)), float(to_float(law.support.high))
    transform, (coarse, fine) = Transform.of(*ends), (lobatto(13), lobatto(18))
    nodes = np.append(coarse.nodes, fine.nodes)
    weights = np.append(0 * coarse.weights, fine.weights)
    differences = np.append(-coarse.weights, fine.weights)
    columns = {variable: values[:, None] for variable, values in members.variables.items()}
    edges = _edges(law, members, transform, ends)
    pending, done = list(pairwise(edges)), 0
    total: Floats = 0.0
    mass, error = np.zeros((2, members.count))
    while pending:
        check_time()
        (low, high), done = pending.pop(), done + 1
        x = transform.constrain(low + (high - low) * (1 + nodes) / 2, *ends)
        logs = log_density(Point({**columns, axis: x[None]}, 2)) + np.zeros((members.count, 1))
        density = np.nan_to_num(np.exp(logs)) * transform.derivative(x, *ends) * (high - low) / 2
        if density.max() < _TOLERANCE / 100:
            continue  # What is left out counts in the error, as mass that is missing.
        chances = chance(x)
        own = np.abs((density * differences) @ chances.T).max(axis=1) + np.abs(density @ differences)
        # Next to an end of the support, rounding x is a noise that no halving removes.
        noise = np.max(np.spacing(x) / transform.derivative(x, *ends)) * (density @ weights)
        if np.any(own > _TOLERANCE + 4 * noise) and done < _MOST_PANELS:
            pending += (low, (low + high) / 2), ((low + high) / 2, high)
            continue
        total, mass, error = total + (density * weights) @ chances.T, mass + density @ weights, error + own
    return Estimate(total, (error + np.abs(1 - mass) + _ROUNDING)[:, None], Method.QUADRATURE)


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
