"""The distribution of a quantity that has been put on the outermost axis: one integral tells all of it."""

import math

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.families.flat import Flat
from bayeslang.distributions.marginal import Marginal, difference_of_tails
from bayeslang.errors import BayesError, LimitError
from bayeslang.inference.network import Network, ancestry
from bayeslang.inference.quadrature.problem import QuadratureProblem
from bayeslang.inference.quadrature.space import IntegrationSpace
from bayeslang.inference.solver import MarginalOfTerm
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, derivative, is_function_of, subterms
from bayeslang.model.breakpoints import pole_terms
from bayeslang.model.expression import Term, Variable, mentions, rule_of, size_of, variables_of
from bayeslang.model.factors import Observation, Potential
from bayeslang.model.laws import Parametric, Truncated
from bayeslang.model.preimages import preimages
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import EPSILON, Array, Numeric, to_float
from bayeslang.numerics.branching import pick, shape_of
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight

_SMOOTH = (ops.add, ops.multiply, ops.divide, ops.power, fn.exp, fn.log, fn.logistic, fn.logit, take)
_SLACK = 100
"""An error of more than this many tolerances sends a question to `direct`."""
_NEAREST = 1e-5
"""The table's density holds until this many spreads from an end of the support."""


class TabulatedMarginal(MarginalOfTerm):
    """`direct` is the same distribution by an integral for each question, for the tails beyond the table."""

    method = Method.QUADRATURE

    def __init__(self, problem: QuadratureProblem, direct: MarginalOfTerm) -> None:
        super().__init__(direct.solver, direct.term)
        self.direct, self.interpolant = direct, problem.interpolant
        self.tolerance = _SLACK * problem.tolerance
        self.exact_density = len(problem.variables) == 1

    @property
    def support(self) -> tuple[Numeric, Numeric]:
        return self.direct.support

    def probability(self, interval: Interval) -> Weight:
        low, high = np.broadcast_arrays(to_float(interval.low), to_float(interval.high))
        mass = difference_of_tails(self._tail, low, high)
        is_empty = (high <= np.maximum(low, self._ends[0])) | (low >= self._ends[1])
        is_lost = mass.is_zero if low.ndim else not mass.error <= self.tolerance
        if np.any(is_lost & ~is_empty):
            return self.direct.probability(interval)
        return Weight(pick(is_empty, -math.inf, mass.log), pick(is_empty, 0.0, mass.error), self.method)

    def _tail(self, end: Numeric, upper: bool) -> Weight:
        """The error counts the rounding of `end`, which matters beside an end of the support."""
        x, (low, high) = np.ravel(to_float(end)), self._ends
        inside = (low < x) & (x < high)
        (mass, moved), (error, _) = (
            each.reshape(2, -1) for each in self.interpolant.tail(np.append(x, x - np.spacing(x)), upper)
        )
        error = np.where(inside, error + np.abs(moved - mass), 0.0)
        return _weight(
            np.where(inside, np.maximum(mass, error / 2), (x <= low) == upper), error, shape_of(end)
        )

    @cached_property
    def _ends(self) -> tuple[float, ...]:
        return tuple(map(float, self.float_support))

    def density(self, x: Numeric) -> Weight:
        if self.exact_density or (not shape_of(x) and x in self._ends):
            return self.direct.density(x)
        asked = points = np.ravel(to_float(x))
        # On a grid of densities, the nearest node stands for an end of the support.
        for end, node in zip(self._ends, self.grid_points()[[0, -1]], strict=True):
            points = np.where((points == end) & (abs(end - node) < self._spread / 10), node, points)
        density, error = self.interpolant.density(points)
        if not shape_of(x) and not error <= 10 * self.tolerance * density:
            return self.direct.density(x)
        for pole in self._poles:
            if (near := np.abs(asked - pole) < _NEAREST * self._spread).any():
                density[near], error[near], _ = self.direct.density(asked[near]).estimate()
        return _weight(density, error, shape_of(x))

    @cached_property
    def _poles(self) -> list[float]:
        """The ends of the support at which the density is unbounded."""
        ends = (end for end, side in zip(self._ends, (1, -1), strict=True) if self._rises_to(end, side))
        return [end for end in ends if self.direct.density(end).log == math.inf]

    def _rises_to(self, end: float, side: int) -> bool:
        """A cheap sign of a pole, which spares most ends an integral of their own."""
        if not math.isfinite(end):
            return False
        (near, far), errors = self.interpolant.density(
            end + side * self._spread * _NEAREST * np.array([1, 10])
        )
        return bool(near - 1.001 * far > errors.sum())

    def quantile(self, tail: Numeric, upper: bool = False) -> Estimate:
        levels = np.ravel(to_float(tail))
        x, error = self.interpolant.quantile(levels, upper)
        if not np.all(error <= self.tolerance * np.maximum(self._spread, np.abs(x) / 10)):
            return self.direct.quantile(tail, upper)
        error = error + 4 * EPSILON * np.abs(x)
        return Estimate(x.reshape(shape_of(tail))[()], error.reshape(shape_of(tail))[()], self.method)

    @cached_property
    def _spread(self) -> float:
        return float(np.ptp(self.interpolant.quantile(np.array([0.16, 0.84]), False)[0]) / 2)

    def grid_points(self) -> Array:
        nodes = self.interpolant.nodes(1e-9 if self.exact_density else 10 * self.tolerance)
        return (
            nodes[np.diff(nodes, prepend=-math.inf) > 1e-4 * np.gradient(nodes)] if len(nodes) > 1 else nodes
        )


def _weight(value: Array, error: Array, shape: tuple[int, ...]) -> Weight:
    return Weight.of_integral(value.reshape(shape)[()], error.reshape(shape)[()])


def tabulated(term: Term, space: IntegrationSpace, direct: MarginalOfTerm) -> Marginal | None:
    """For a term in the problem's variables that can stand in for one of them."""
    # Intervals may give point masses, which a table of densities has no place for.
    if any(
        rule_of(part, "is_step") or (rule_of(part, "picks") and part.operator.elementwise)
        for part in applications(term)
    ):
        return None
    if isinstance(term, Variable):
        return TabulatedMarginal(space.problem.starting_with(term), direct)
    for variable in space.by_influence([v for v in space.problem.variables if mentions(term, v)], term):
        try:
            if problem := _changed(space, variable, term, direct.support):
                if len(problem.variables) > 1:
                    # The inner integrals may miss a little of a far tail. Only the evidence tells how much.
                    new, old = problem.evidence, space.problem.evidence
                    problem.interpolant.allow_for(float(np.abs(new.log - old.log) + old.log_error))
                return TabulatedMarginal(problem, direct)
        except LimitError:
            raise
        except BayesError:
            continue
    return None


def _changed(
    space: IntegrationSpace, variable: Variable, term: Term, support: tuple[Numeric, Numeric]
) -> QuadratureProblem | None:
    """The problem after a change of variables. An unchanged evidence shows that it is one to one."""
    new = Variable(variable.name, law=Truncated(Parametric(Flat), *support))
    around = (part for part in subterms(term) if is_function_of(part, variable))
    roots = preimages(term, new, variable) if all(part.operator in _SMOOTH for part in around) else None
    if roots is None or len(roots) != 1 or size_of(roots[0]) is not None:
        return None
    divisors = (each for each in pole_terms(roots[0]) if not mentions(each, new))
    if any(np.ptp(np.sign(space.rough(each))) for each in divisors):
        return None  # The new density would have a pole amid its mass, which takes seconds to give up on.
    network = (problem := space.problem).joint.network
    if variable in ancestry(variables_of([term]) - {variable}, network.laws):
        return None
    jacobian = Potential(Weight.of, fn.absolute(derivative(roots[0], new)))
    factors = (*network.factors, Observation(network.laws[variable], variable), jacobian)
    network = Network(network.laws, factors).substituted({variable: roots[0]})
    changed = QuadratureProblem(network, [new, *(other for other in network.laws if other is not new)])
    return changed if changed.is_same_as(problem, {new: term}, _SLACK * problem.tolerance) else None
