"""Draws from a law, given draws of its parents."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayeslang.errors import AccuracyError
from bayeslang.inference.sampling.diagnostics import picked
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Point, Term, Variable
from bayeslang.model.laws import Categorical, Density, Dirichlet, Law, Mixture, PointMass, Switch
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.rational_array import with_whole_numbers


def ancestral_sample(laws: Mapping[Variable, Law], count: int, rng: np.random.Generator) -> Point:
    """`laws` has parents first."""
    point = Point(ndim=1)
    for variable, law in laws.items():
        point.known[variable] = draw(variable, law, point, count, rng)
    return point


def draw(variable: Variable, law: Law, point: Point, count: int, rng: np.random.Generator) -> Array:
    shape = (count,) if variable.size is None else (variable.size, count)
    check_cells(math.prod(shape), "ask about fewer unknowns at once")
    if isinstance(law, Dirichlet):
        # A gamma draw with a small shape underflows, so it is made from one with a larger shape.
        alphas = np.broadcast_to(to_float(point.value(law.alphas)), shape)
        logs = np.log(rng.gamma(alphas + 1)) - rng.exponential(size=shape) / alphas
        shares = np.exp(logs - logs.max(axis=0))
        return shares / shares.sum(axis=0)  # type: ignore[no-any-return]
    return _Cells(point, shape, rng).draw(law, np.arange(math.prod(shape))).reshape(shape)


class _Cells:
    """Draws for some of the cells of an array, so that a branch sees only the parameters that choose it."""

    def __init__(self, point: Point, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self.point, self.shape, self.rng = point, shape, rng

    def value(self, term: Term, cells: Array) -> Any:
        value = self.point.value(term)
        if not isinstance(value, np.ndarray):
            return value
        flat = arithmetic.broadcast(value, self.shape).ravel()
        return flat if len(cells) == len(flat) else flat[cells]

    def draw(self, law: Law, cells: Array) -> Array:
        if isinstance(law, PointMass):
            value = self.value(law.value, cells)
            return value if isinstance(value, np.ndarray) else arithmetic.array([value]).repeat(len(cells))
        if isinstance(law, Categorical):
            if law.probabilities is None:
                return law.values[self.rng.integers(len(law.values), size=len(cells))]
            shares = to_float(self.point.value(law.probabilities))
            totals = (shares if shares.shape[1] == 1 else shares[:, cells % self.shape[-1]]).cumsum(axis=0)
            return law.values[picked(totals, len(cells), self.rng)]
        if isinstance(law, Switch):
            return self._branches(
                law.branches, np.broadcast_to(self.value(law.index, cells), cells.shape), cells
            )
        if isinstance(law, Mixture):
            shares = np.array(
                np.broadcast_arrays(*(np.atleast_1d(to_float(self.value(w, cells))) for w in law.weights))
            )
            return self._branches(law.components, picked(shares.cumsum(axis=0), len(cells), self.rng), cells)
        if isinstance(law, Density):
            return self._restricted(law, cells)
        given = law.map(lambda x: to_float(self.value(x, cells)) if isinstance(x, (Expr, np.ndarray)) else x)
        drawn = given.distribution(Point()).sample(self.rng, len(cells))
        return with_whole_numbers(drawn) if law.is_count and drawn.dtype.kind == "f" else drawn

    def _branches(self, laws: tuple[Law, ...], index: Array, cells: Array) -> Array:
        places = {int(i): np.flatnonzero(index == i) for i in np.unique(index)}
        parts = [self.draw(laws[i], cells[place]) for i, place in places.items()]
        return arithmetic.joined(parts)[np.argsort(np.concatenate(list(places.values())))]

    def _restricted(self, law: Density, cells: Array) -> Array:
        """By rejection, for a law with a `where`."""
        drawn, missing = self.draw(law.base, np.arange(math.prod(self.shape))), cells
        for _ in range(2000 if ops.is_number(law.factor, 1) and len(law.bound) == 1 else 0):
            check_time()
            holds = self.point.extended({law.bound[0]: drawn.reshape(self.shape)}).value(law.region)
            missing = missing[np.broadcast_to(holds, self.shape).ravel()[missing] == 0]
            if not len(missing):
                return drawn[cells]
            places = np.arange(len(drawn))
            places[missing] = len(drawn) + np.arange(len(missing))
            drawn = arithmetic.joined([drawn, self.draw(law.base, missing)])[places]
        raise AccuracyError(
            "sampling cannot draw from this `density` or `where`", "write its region as limits"
        )
