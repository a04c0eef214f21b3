"""Unconstrained coordinates z for a network's variables, in which their region is a box.

An array of points has a row for each coordinate and a column for each point.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.inference.geometry.region import ranges_in_order
from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import same
from bayeslang.model.expression import Operator, Point, Term, Variable, always, size_of, variables_of
from bayeslang.model.laws import Law, Parametric
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.transforms import Transform

T = TypeVar("T")


class Coordinates:
    """Each variable's range depends only on those before it in `order`."""

    def __init__(self, network: Network, order: Sequence[Variable] | None = None) -> None:
        self.network, self.variables = network, tuple(order or network.laws)
        self.ranges, self.conditions = ranges_in_order(network, self.variables)
        """`conditions` are the events that bound the region, beyond what `ranges` say."""
        self.transforms = {variable: Transform.of(*self.ranges[variable]) for variable in self.variables}
        self.rows_of: dict[Variable, int | slice] = {}
        self.dimension = 0
        for variable in self.variables:
            start, self.dimension = self.dimension, self.dimension + (variable.size or 1)
            self.rows_of[variable] = start if variable.size is None else slice(start, self.dimension)

    @property
    def ends(self) -> list[Term]:
        return [end for ends in self.ranges.values() for end in ends]

    @cached_property
    def is_box(self) -> bool:
        """Whether no variable's range depends on another."""
        return not variables_of(self.ends)

    def lies_within(self, other: "Coordinates") -> bool:
        """Whether it is a box within another's region, which is a box in the same variables."""
        if not (self.is_box and other.is_box) or other.conditions or self.variables != other.variables:
            return False
        pairs = ((*self.ranges[v], *other.ranges[v]) for v in self.variables)
        return all(always(ops.at_most(a, low)) and always(ops.at_most(high, b)) for low, high, a, b in pairs)

    def slice_of(self, variable: Variable) -> slice:
        rows = self.rows_of[variable]
        return rows if isinstance(rows, slice) else slice(rows, rows + 1)

    def range_at(self, variable: Variable, point: Point) -> tuple[Floats, Floats]:
        low, high = self.ranges[variable]
        return to_float(point.value(low)), to_float(point.value(high))

    def place(self, z: Array, point: Point | None = None) -> tuple[Point, Floats]:
        """`point` with the variables that it lacks at `z`; and the log Jacobian."""
        point, log_jacobian, row = point or Point(ndim=1), 0.0, 0
        for variable in self.variables:
            if variable in point.known:
                continue
            transform, (low, high) = self.transforms[variable], self.range_at(variable, point)
            rows = z[row] if variable.size is None else z[row : row + variable.size]
            x = point.known[variable] = transform.constrain(rows, low, high)
            if transform.below or transform.above:
                logs = np.log(np.maximum(transform.derivative(x, low, high), 0.0) * (low < high))
                log_jacobian = log_jacobian + (logs if variable.size is None else logs.sum(axis=0))
            row += variable.size or 1
        return point, log_jacobian

    def constrained(self, z: Array) -> Array:
        """The variables' own values."""
        point = self.place(z)[0]
        return np.vstack([point.known[variable] for variable in self.variables])

    def unconstrained(self, x: Array) -> Array:
        """The inverse of `constrained`; NaN where a value is outside its range."""
        point = Point({variable: x[rows] for variable, rows in self.rows_of.items()}, 1)
        return np.vstack(
            [
                self.transforms[v].unconstrained(point.known[v], *self.range_at(v, point))
                for v in self.variables
            ]
        )

    def value_term(self, variable: Variable, z: Term, ends: tuple[Term, Term] | None = None) -> Term:
        """What `place` gives a variable, as a term in its coordinates, so that it can be differentiated."""
        transform = self.transforms[variable]
        if not any(transform):
            return z

        def derivative(i: int, z: Term, low: Term, high: Term) -> Term:
            if i == 0:
                return _stretch(transform, constrain(z, low, high), low, high)
            return fn.logistic(ops.negate(z) if i == 1 else z) if all(transform) else 1

        constrain = Operator(
            "constrain", lambda *values: transform.constrain(*map(to_float, values)), derivative=derivative
        )
        return constrain(z, *(ends or self.ranges[variable]))

    def log_jacobians(self, variable: Variable, spread: Term = 1) -> Term:
        """Likewise, for each element, as a term in the variables. `spread` is the coordinates' unit."""
        low, high = self.ranges[variable]
        logs = ops.add(fn.log(_stretch(self.transforms[variable], variable, low, high)), fn.log(spread))
        return ops.where(ops.less(low, high), logs, -math.inf) if variables_of([low, high]) else logs

    def log_jacobian_term(self, variable: Variable) -> Term:
        logs = self.log_jacobians(variable)
        return logs if size_of(logs) is None else vectors.total(logs)

    def guess(self, scores: Array) -> Array:
        """The z that lie `scores` spreads from the centre of each variable's own law."""
        point, z = Point(ndim=1), np.empty_like(scores)
        for variable, rows in self.rows_of.items():
            centre, spread = self.centre_and_spread(variable, point)
            z[rows] = centre + spread * scores[rows]
            point.known[variable] = self.transforms[variable].constrain(
                z[rows], *self.range_at(variable, point)
            )
        return z

    def centre_and_spread(self, variable: Variable, point: Point) -> tuple[Floats, Floats]:
        """Roughly where a variable's own law puts it, in its coordinates."""
        law = self.network.laws[variable]
        if not law.has_formula or not law.parents <= point.known.keys():
            return 0.0, 1.0
        find = partial(self.centre_and_spread_under, law, variable, point, self.ranges[variable])
        is_own = not (law.parents or law.size or self.is_narrowed(variable))
        return law.cache.computed("centre and spread", find) if is_own else find()

    def centre_and_spread_under(
        self, law: Law, variable: Variable, point: Point, ends: tuple[Term, Term]
    ) -> tuple[Floats, Floats]:
        centre, spread = law.distribution(point).centre_and_spread()
        if self.is_narrowed(variable):
            own, narrower = ([to_float(point.value(end)) for end in each] for each in (law.ends, ends))
            points = [Transform.of(*law.ends).constrain(centre + k * spread, *own) for k in (-1, 0, 1)]
            left, centre, right = (self.transforms[variable].unconstrained(x, *narrower) for x in points)
            spread = np.fmin(centre - left, right - centre)
        known = np.isfinite(centre) & (spread > 0) & (spread < np.inf)
        return np.where(known, centre, 0.0), np.where(known, spread, 1.0)

    def location_scale_law(self, variable: Variable) -> Parametric | None:
        """The law of a variable that is its own coordinate, if that has a location and a scale."""
        law = self.network.laws[variable]
        if not isinstance(law, Parametric) or any(self.transforms[variable]):
            return None
        return None if None in (law.family.location, law.family.scale) else law

    def centre_and_spread_terms(self, variable: Variable) -> tuple[Term, Term]:
        """`centre_and_spread` as terms in its parents."""
        if law := self.location_scale_law(variable):
            return law.standardised()[:2]
        terms = (*self.network.laws[variable].terms, *self.ranges[variable])
        centre, spread = (Operator("rough", partial(self._rough, variable, part))(*terms) for part in (0, 1))
        return centre, spread

    def _rough(self, variable: Variable, part: int, *values: Value) -> Floats:
        """`centre_and_spread` as a function of the law's terms and of the ends of the variable's range."""
        *terms, low, high = values
        law = self.network.laws[variable].with_terms(terms)
        found = self.centre_and_spread_under(law, variable, Point(), (low, high))[part]
        return np.broadcast_to(found, shape_of(*values))

    def is_narrowed(self, variable: Variable) -> bool:
        """Whether the factors leave a continuous variable less room than its own law does."""
        return variable in self._narrowed

    @cached_property
    def _narrowed(self) -> set[Variable]:
        laws = self.network.laws.items()
        return {v for v, law in laws if not law.is_discrete and not all(map(same, self.ranges[v], law.ends))}

    @cached_property
    def prior_spreads(self) -> Array:
        centre, moved = self.guess(np.array([[0.0, 1.0]] * self.dimension)).T
        return np.asarray(np.clip(np.nan_to_num(np.abs(moved - centre)), 1e-12, None))

    @cached_property
    def moderate_start(self) -> tuple[Array, Array]:
        """The prior's centre, and steps from it. Where a prior is vague, they are 0 and 1."""
        point, centres, steps = Point(ndim=1), np.zeros((self.dimension, 1)), np.ones((self.dimension, 1))
        for variable, rows in self.rows_of.items():
            transform, (centre, spread) = self.transforms[variable], self.centre_and_spread(variable, point)
            centres[rows], steps[rows] = (
                np.where(any(transform) & (spread > 5), 0.0, centre),
                np.minimum(spread, 1.0),
            )
            point.known[variable] = transform.constrain(centres[rows], *self.range_at(variable, point))
        return centres[:, 0], np.maximum(steps[:, 0], 1e-9)

    def by_coordinate(self, fact: Callable[[Variable], T]) -> Array:
        return np.array(
            [each for variable in self.variables for each in [fact(variable)] * (variable.size or 1)]
        )

    def name_of(self, coordinate: int) -> str:
        return str(self.by_coordinate(lambda variable: variable.name)[coordinate])

    @cached_property
    def is_logarithmic(self) -> Array:
        return self.by_coordinate(lambda variable: any(self.transforms[variable])).astype(bool)


def _stretch(transform: Transform, x: Term, low: Term, high: Term) -> Term:
    """`Transform.derivative` as a term."""
    if all(transform):
        return ops.multiply(ops.subtract(x, low), ops.divide(ops.subtract(high, x), ops.subtract(high, low)))
    return ops.subtract(x, low) if transform.below else ops.subtract(high, x) if transform.above else 1
