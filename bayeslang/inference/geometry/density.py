"""The joint density of a network's variables: a compiled term, with what its structure says of its shape."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.compiler.compiled_terms import CompiledTerms
from bayeslang.compiler.factors import rounded, stabilised
from bayeslang.compiler.gradient import with_gradient
from bayeslang.compiler.log_density import log_likelihood
from bayeslang.compiler.magnitudes import leaves_floats
from bayeslang.inference.geometry.concavity import is_log_concave
from bayeslang.inference.geometry.coordinates import Coordinates
from bayeslang.inference.network import Network, width
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Expr, Point, Term, Variable
from bayeslang.model.factors import (
    Censored,
    Condition,
    Factor,
    LogFactor,
    Observation,
    ObservedDraws,
    SummedOut,
)
from bayeslang.model.laws import Law, Mixture, Parametric, Switch, Truncated
from bayeslang.model.residuals import is_many_to_one, of_factor
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.newton import Maxima, maximise
from bayeslang.numerics.quasi_newton import approached
from bayeslang.numerics.threads import batch_size, mapped

_GRADIENT_COST = 3
"""About how many evaluations of the density one with its gradient costs."""
_CALL_COST = 300
"""One call of NumPy takes about as long as this many rows of a likelihood."""
_CHEAP_STEP = 200_000
"""A step of Newton's method that computes fewer numbers costs little more than its calls."""


class JointDensity(Coordinates):
    """Unnormalised, and NaN where the model is undefined. The network is lowered: it has no `Density` law."""

    def __init__(self, network: Network, order: Sequence[Variable] | None = None) -> None:
        super().__init__(network, order)
        priors = (factor for variable, law in network.laws.items() for factor in _prior(variable, law))
        parts = [part for factor in (*priors, *network.factors) for part in _logs(factor)]
        self.log_term = ops.add(*(log for log, _ in parts))
        self._program = CompiledTerms([self.log_term])
        self.rows = max([self._program.rows, *(rows for _, rows in parts)])
        self.cost = max(width(*network.factors), self._program.rows) + 5 * self.dimension + self._program.cost
        """Roughly how many numbers one evaluation of the density computes."""
        self._chunk = max(batch_size(self.rows), self._program.least_batch)

    def with_network(self, network: Network) -> "JointDensity":
        """In the same coordinates, for a network with the same laws."""
        return JointDensity(network, self.variables)

    def in_single_precision(self) -> Self:
        rough = copy(self)
        rough._program = self._program.in_single_precision()
        return rough

    def log_density_at(self, point: Point) -> Array:
        """That of the variables themselves."""
        return self._evaluated(self._program, point, [None])[0]

    def log_density(self, z: Array, outer: Point | None = None) -> Array:
        """That of z, given any variables that `outer` has."""
        point, log_jacobian = self.place(z, outer)
        return self.log_density_at(point) + log_jacobian

    def leaves_floats_at(self, z: Array) -> bool:
        """Whether under- or overflow changes the density at any of some points."""
        point = self.point_at(z)
        try:
            with np.errstate(under="raise", over="raise"):
                self._program(point.known)
        except FloatingPointError:
            return leaves_floats(self.log_term, point)
        return False

    def point_at(self, z: Array) -> Point:
        return self.place(z)[0]

    def gradient(self, z: Array) -> tuple[Array, Array]:
        """The log density of z, and its gradient."""
        logs, *slopes = self._evaluated(self._gradient_program, self.inputs_at(z), [None, *self._sizes])
        return logs, np.vstack(slopes)

    def slopes(self, z: Array) -> Array:
        """The gradient alone, which spares most of the logarithms, and only roughly."""
        return np.vstack(self._evaluated(self._slopes_program, self.inputs_at(z), self._sizes))

    @cached_property
    def _slopes_program(self) -> CompiledTerms:
        return self._gradient_program.without_first().in_single_precision()

    @cached_property
    def inputs(self) -> dict[Variable, Variable]:
        """A variable that stands for each variable's coordinates."""
        return {variable: Variable(variable.name, variable.size) for variable in self.variables}

    def inputs_at(self, z: Array) -> Point:
        return Point({self.inputs[variable]: z[rows] for variable, rows in self.rows_of.items()}, 1)

    def in_inputs(self) -> tuple[Term, dict[Variable, Term]]:
        """The log density of z, and the variables that it mentions as terms in the `inputs`."""
        log = ops.add(self.log_term, *map(self.log_jacobian_term, self.variables))
        return log, {variable: self.value_term(variable, z) for variable, z in self.inputs.items()}

    @cached_property
    def _gradient_program(self) -> CompiledTerms:
        log, definitions = self.in_inputs()
        return with_gradient(log, list(self.inputs.values()), definitions)

    @property
    def gradient_cost(self) -> int:
        """For each point. A row of a plain likelihood writes about eight numbers."""
        return max(self.cost, self._gradient_program.cells // 8 + self._gradient_program.cost)

    @property
    def call_cost(self) -> int:
        """What a call for the gradient costs however few its points are, in the units of `cost`."""
        program = self._gradient_program
        return (
            _CALL_COST * (len(program) + 30 * (1 + self.tables)) + (self._program.least_batch - 1) * self.cost
        )

    @property
    def _sizes(self) -> list[int | None]:
        return [variable.size for variable in self.variables]

    def _evaluated(self, program: CompiledTerms, point: Point, sizes: Sequence[int | None]) -> list[Array]:
        """A program's outputs, which have these sizes, at every point."""
        count = point.count
        chunk = max(math.ceil(count / max(round(count / self._chunk), 1)), 1)  # No part is left small.
        results = [np.empty(count if size is None else (size, count)) for size in sizes]

        def fill(part: Point, start: int) -> None:
            for result, values in zip(results, program(part.known), strict=True):
                result[..., start : start + chunk] = values

        parts = list(point.in_parts(chunk)) if chunk < count else [point]
        mapped(fill, parts, range(0, count, chunk), work=self.rows)
        return results

    def maximise(
        self, starts: Array, bases: Array, section: tuple[Array, Array] | None = None, **options: Any
    ) -> Maxima:
        """From each row of `starts`. A `section` is a point, and a mask of what may move.

        Where Newton's steps are costly, cheaper ones come first, and searches that `stop` ends are left out.
        """

        def whole(points: Array) -> Array:
            if section is None:
                return points.reshape(len(points), -1)
            z = np.repeat(section[0][:, None], points[0].size, axis=1)
            z[section[1]] = points.reshape(len(points), -1)
            return z

        def objective(points: Array, _: Array) -> Array:
            return self.log_density(whole(points)).reshape(points.shape[1:])

        def gradient(points: Array, _: Array) -> tuple[Array, Array]:
            logs, slopes = self.gradient(whole(points))
            return logs.reshape(points.shape[1:]), (slopes[section[1]] if section else slopes).reshape(
                points.shape
            )

        if not self.tables and starts.shape[1] > 3 and self.newton_cost > _CHEAP_STEP:
            starts, bases, is_open = approached(gradient, starts, bases, options.get("stop"))
            starts, bases = starts[is_open], bases[is_open]
        is_quicker = self._uses_gradient(starts.shape[1])
        return maximise(objective, starts, bases, gradient=gradient if is_quicker else None, **options)

    def _uses_gradient(self, dimension: int) -> bool:
        """Curvature takes 2d gradients, or d² values. A summed-out part has its gradient by differences."""
        return dimension > 3 * _GRADIENT_COST and not self.tables

    @property
    def newton_cost(self) -> int:
        """Roughly how many numbers one step of one search computes."""
        dimension = self.dimension
        return self.cost * dimension * (2 * _GRADIENT_COST if self._uses_gradient(dimension) else dimension)

    # What the structure says

    @cached_property
    def draws(self) -> list[Observation]:
        """The observations, and each variable as a draw from its law."""
        observed = [factor for factor in self.network.factors if isinstance(factor, Observation)]
        return observed + [Observation(law, variable) for variable, law in self.network.laws.items()]

    @cached_property
    def is_many_to_one(self) -> bool:
        """Whether the unknowns reach the data in a way that may give many modes."""
        return is_many_to_one(*self.network.terms)

    @cached_property
    def is_log_concave(self) -> bool:
        """In the variables. On a box the Jacobians are so too, and then there is one mode in z."""
        return self.is_box and not self.conditions and is_log_concave(self.network)

    @property
    def inner_terms(self) -> list[Term]:
        """Those that shape the density inside its region."""
        return self.network.unconditioned.terms

    @cached_property
    def has_jumps(self) -> bool:
        return any("is_step" in part.operator.rules for part in applications(*self.inner_terms))

    @cached_property
    def residuals(self) -> list[Term]:
        """Terms at whose zeros there may be a mode too narrow for a scan to land on."""
        priors = (Observation(law, variable) for variable, law in self.network.laws.items())
        return [rounded(term) for factor in (*self.network.factors, *priors) for term in of_factor(factor)]

    def residuals_at(self, z: Array) -> Array:
        point, blank = self.point_at(z), np.zeros((1, z.shape[1]))
        return np.vstack([to_float(point.value(term)) + blank for term in self.residuals])

    @cached_property
    def tables(self) -> int:
        """How many tables each evaluation builds to sum discrete unknowns out, however few its points are."""
        return sum(factor.tables for factor in self.network.factors if isinstance(factor, SummedOut))

    @property
    def is_mixture(self) -> bool:
        """Whether data may be explained in separate ways, whose modes show no sign of each other."""
        has_mixture = any(isinstance(draws.law, Mixture) for draws in self.draws)
        has_sum = any(isinstance(each, LogFactor) and each.is_mixture for each in self.network.factors)
        return bool(self.tables or self.residuals or has_mixture or has_sum)

    @cached_property
    def is_improper(self) -> Array:
        """For each coordinate, whether its own law has infinite mass."""
        return self.by_coordinate(lambda variable: not self.network.laws[variable].is_proper).astype(bool)

    @cached_property
    def has_heavy_tails(self) -> Array:
        """For each coordinate, whether its own law leaves some moments infinite."""
        heavy = self.by_coordinate(lambda variable: _has_heavy_tails(self.network.laws[variable]))
        return np.asarray(self.is_improper | heavy.astype(bool))

    @cached_property
    def is_surely_proper(self) -> bool:
        """Proper priors and a bounded likelihood give a proper posterior."""
        return all(map(_is_bounded, self.network.factors)) and not self.is_improper.any()


def _logs(factor: Factor) -> list[tuple[Term, int]]:
    """Each with its number of rows. They are kept, since what is `given` makes another density of them."""
    return factor.cache.computed(
        "logs", lambda: [(log_likelihood(x), x.size or 1) for x in stabilised(factor)]
    )


def _prior(variable: Variable, law: Law) -> list[Factor]:
    """A level density adds nothing but the end of its support."""
    if isinstance(law, Truncated) and _is_level(law.base) and ops.is_infinite(law.high):
        return [Condition(ops.at_most(law.low, variable))]
    return [] if _is_level(law) else [Observation(law, variable)]


def _is_level(law: Law) -> bool:
    return isinstance(law, Parametric) and law.family.has_constant_density and not law.parameters


def _has_heavy_tails(law: Law) -> bool:
    if isinstance(law, Parametric):
        return law.family.has_heavy_tails
    return any(map(_has_heavy_tails, law.alternatives))


def _is_bounded(factor: Factor) -> bool:
    if isinstance(factor, ObservedDraws):
        return isinstance(factor, Censored) or _is_bounded_law(factor.law)
    return (
        isinstance(factor, Condition)
        or (isinstance(factor, LogFactor) and factor.is_bounded)
        or not factor.variables
    )


def _is_bounded_law(law: Law) -> bool:
    """A probability is at most 1, and a symmetric density that only moves keeps its height."""
    if law.is_discrete:
        return True
    if isinstance(law, Parametric):
        moving = {position for position, term in enumerate(law.parameters) if isinstance(term, Expr)}
        return law.family.location is not None and moving <= {law.family.location}
    return isinstance(law, (Mixture, Switch)) and all(map(_is_bounded_law, law.alternatives))
