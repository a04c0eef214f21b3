"""The variables that a question rests on, and a rough picture of where their mass is."""

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.inference.geometry.mean_checks import normal_scores
from bayeslang.inference.network import Network, parents_of
from bayeslang.inference.quadrature.problem import QuadratureProblem, is_logarithmic, law_frame, place_with
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine, subterms
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, as_numeric, mentions
from bayeslang.model.laws import Law
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.interval import Interval

_VAGUE = 4.0
"""A spread on a logarithmic scale."""


class IntegrationSpace:
    """The variables that some terms depend on: the problem's, and the `barren` ones.

    A variable is barren if no factor depends on it, so that it follows its own law (Shachter, 1986).
    """

    def __init__(self, network: Network, problem: QuadratureProblem) -> None:
        self.problem = problem
        self.barren = {v: law for v, law in network.laws.items() if v not in problem.joint.network.laws}
        parents = parents_of(self.barren)
        self.leaves = [variable for variable in self.barren if variable not in parents]

    @cached_property
    def typical_points(self) -> Point:
        """A few hundred points, spread roughly as the posterior is."""
        count, mode = len(self.problem.variables), self.problem.mode
        scores = normal_scores(count + len(self.barren))
        z = mode.position[:, None] + mode.basis @ scores[:count]
        point = place_with(self.problem.joint, self.barren, z, scores[count:])[0]
        for (variable, law), score in zip(self.barren.items(), scores[count:], strict=True):
            # Over so many orders of magnitude, a normal on the log scale is no guide.
            if not law.parents and _is_vague(law):
                marginal = law.distribution(Point())
                point.known[variable] = to_float(
                    marginal.quantile(as_numeric(fn.logistic(1.7 * score))).value
                )
        return point

    def rough(self, term: Term) -> Array:
        """Finite values of a term, roughly as they are distributed."""
        values = np.ravel(to_float(self.typical_points.extended({}).value(term)))
        return values[np.isfinite(values)]

    def bounds(self, term: Term) -> Interval:
        """A term's range, given the laws and what bounds the problem."""
        known: dict[Variable, Interval] = {}
        for variable, (low, high) in sorted(
            self.problem.ranges(self.barren).items(), key=lambda item: item[0].serial
        ):
            closed = is_discrete(variable)
            known[variable] = Interval(bounds(low, known).low, bounds(high, known).high, closed, closed)
        return bounds(term, known)

    def near_modes(self, term: Term) -> Array:
        """The values of a term around each mode of the problem."""
        if not self.problem.variables:
            return np.empty(0)
        steps = np.array([0.0, -1.0, 1.0, -3.0, 3.0])
        z = np.hstack([p.position[:, None] + np.outer(p.basis[:, 0], steps) for p in self.problem.modes])
        point = place_with(self.problem.joint, self.barren, z, np.zeros((len(self.barren), z.shape[1])))[0]
        values = np.ravel(to_float(point.value(term)))
        return values[np.isfinite(values)]

    def by_influence(self, candidates: list[Variable], term: Term) -> list[Variable]:
        """The best to solve for first: those in the fewest parts of an event, then the most influential."""
        if len(candidates) < 2:
            return candidates
        parts = [
            part for part in subterms(term) if isinstance(part, Apply) and part.operator in ops.COMPARISONS
        ]
        count = {v: sum(v in part.variables for part in parts) for v in candidates}
        if len(parts) > 2:
            return sorted(candidates, key=count.__getitem__)
        known = {*self.barren, *self.problem.variables}
        sides = [side for part in parts for side in part.arguments] or [term]
        sides = [side for side in sides if isinstance(side, Expr) and side.variables <= known]
        distances = self._distances(candidates, sides)

        def influence(variable: Variable) -> float:
            """A linear one counts for more."""
            moved = (side for side in sides if mentions(side, variable) and side is not variable)
            return distances[variable] * (4 if all(affine(side, {variable}) for side in moved) else 1)

        return sorted(candidates, key=lambda v: (count[v], -influence(v)))

    def widest_first(self, candidates: list[Variable], term: Term) -> list[Variable]:
        if len(candidates) < 2:
            return candidates
        return sorted(candidates, key=self._distances(candidates, [term]).__getitem__, reverse=True)

    def _distances(self, variables: list[Variable], terms: list[Term]) -> dict[Variable, float]:
        """How far the terms move as each variable crosses its spread."""
        columns = {v: np.zeros(2 * len(variables), dtype=int) for v in self._steps}
        for position, variable in enumerate(variables):
            columns[variable][2 * position : 2 * position + 2] = 1, 2
        point, total = Point({v: x[columns[v]] for v, x in self._steps.items()}, 1), np.zeros(len(variables))
        for term in terms:
            if are_labels(found := point.value(term)):
                continue
            values = np.reshape(to_float(found), (-1, len(variables), 2))
            total += np.fmax(np.abs(values[..., 1] - values[..., 0]).sum(axis=0), 0.0)
        return dict(zip(variables, total.tolist(), strict=True))

    @cached_property
    def _steps(self) -> dict[Variable, Array]:
        """Each variable at its centre, and a spread to either side."""
        mode, steps = self.problem.mode, np.array([0.0, -1.0, 1.0])
        z = mode.position[:, None] + np.sqrt(np.square(mode.basis).sum(axis=1))[:, None] * steps
        known = place_with(self.problem.joint, self.barren, z, steps + np.zeros((len(self.barren), 1)))[
            0
        ].known
        return {v: x for v, x in known.items() if isinstance(v, Variable)}


def _is_vague(law: Law) -> bool:
    return is_logarithmic(law) and bool(np.max(law_frame(law, Point()).spread) > _VAGUE)
