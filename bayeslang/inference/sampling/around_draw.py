"""The coordinates in which a sampled mean is searched for divergence."""

from functools import partial

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.compiler.stable import stable
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.mean_checks import MeanChecks
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, Walk, substitute
from bayeslang.model.laws import Parametric
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float


class AroundDraw:
    """The continuous variables about a typical draw, with the others held there."""

    def __init__(self, network: Network, typical: dict[Variable, Value]) -> None:
        self._fixed = {v: typical[v] for v, law in network.laws.items() if not law.has_transform}
        self._network, self._joint = network, JointDensity(network.substituted(self._fixed))
        joint = self._joint
        self._centre = Point({v: np.asarray(to_float(typical[v]))[..., None] for v in joint.variables}, 1)
        start = joint.unconstrained(np.vstack([self._centre.known[v] for v in joint.variables]))
        mode = Mode(start[:, 0], np.diag(np.minimum(joint.prior_spreads, 1.0)), joint.log_density(start)[0])
        self._checks = MeanChecks(lambda z: self._placed(z)[1], self._density_at, mode, joint.is_logarithmic)
        self._has_moments = Walk(partial(_has_moments, network))

    def is_zero_of(self, term: Term) -> bool:
        """Then the term may stay zero along every ray, as a loss does while the right choice is made."""
        return bool(np.all(self._centre.extended({}).value(substitute(term, self._fixed)) == 0))

    def infinite_signs(self, term: Term) -> set[float]:
        """The signs with which a term's mean diverges."""
        if not self._fixed and self._joint.is_surely_proper and self._has_moments(term):
            return set()
        joint, term = self._joint, rounded(stable(substitute(term, self._fixed)))
        axes, checks = np.flatnonzero(joint.is_improper & joint.is_logarithmic), self._checks
        return checks.pole_signs(term) or checks.ray_signs(term) or checks.ridge_signs(term, axes, joint.cost)

    def _density_at(self, z: Array) -> tuple[Point, Floats]:
        moved, point, log_jacobian = self._placed(z)
        return point, self._joint.log_density(moved) + log_jacobian

    def _placed(self, z: Array) -> tuple[Array, Point, Floats]:
        """What simply follows its law moves with its parents. The last is the log Jacobian of that."""
        joint, z, point, log_jacobian = self._joint, z.copy(), Point(ndim=1), 0.0
        for variable, rows in joint.rows_of.items():
            if variable not in self._network.informed and self._network.laws[variable].parents:
                (old, before), (new, after) = (
                    joint.centre_and_spread(variable, p) for p in (self._centre, point)
                )
                z[rows] = new + (z[rows] - old) * after / before
                log_jacobian += np.log(after / before + np.zeros((variable.size or 1, z.shape[1]))).sum(
                    axis=0
                )
            point.known[variable] = joint.transforms[variable].constrain(
                z[rows], *joint.range_at(variable, point)
            )
        return z, point, log_jacobian


def _has_moments(network: Network, term: Term, of: Walk[bool]) -> bool:
    """Whether structure shows that the prior gives it all of them. A bounded likelihood then leaves it so."""
    if isinstance(term, Variable):
        law = network.laws[term]
        if not isinstance(law, Parametric) or law.family.has_heavy_tails:
            return False
        linear = (law.family.location, law.family.scale)
        return all(of(x) if i in linear else not isinstance(x, Expr) for i, x in enumerate(law.parameters))
    if not isinstance(term, Apply):
        return True
    is_square = term.operator is ops.power and ops.is_number(term.arguments[1], 2)
    return (is_square or term.operator in (ops.add, ops.multiply, take)) and all(map(of, term.arguments))
