"""Moments that do not exist, which no finite number of draws can show."""

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.compiler.magnitudes import signed_log
from bayeslang.compiler.stable import stable
from bayeslang.errors import AccuracyError
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.laplace import Mode
from bayeslang.inference.geometry.tails import Tails, rays, ridges
from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, substitute
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float

_KEEPING_POLES = (ops.add, ops.multiply, ops.divide, fn.absolute, vectors.total, vectors.stack, ops.power)


_RISEN = 100.0
"""A rise in log mass that no draw about the mode would ever show."""


def denominators(term: Term) -> list[Term]:
    """Scalars at whose zeros the term has a pole that cannot be integrated."""
    if not isinstance(term, Apply) or term.operator not in _KEEPING_POLES:
        return []
    first, last = term.arguments[0], term.arguments[-1]
    if term.operator is ops.divide:
        return denominators(first) + (
            vectors.elements(last) if isinstance(last, Expr) and last.size else [last]
        )
    if term.operator is not ops.power:
        return [found for argument in term.arguments for found in denominators(argument)]
    if isinstance(last, Expr | np.ndarray) or abs(last) < 1:
        return []
    return denominators(first) if last > 0 else vectors.elements(first) if first.size else [first]


class Rays:
    """Points ever further from a typical draw, along each continuous coordinate, and their log masses."""

    def __init__(self, network: Network, typical: dict[Variable, Value]) -> None:
        self.fixed = {v: typical[v] for v, law in network.laws.items() if not law.has_transform}
        self.network, self.joint = network, JointDensity(network.substituted(self.fixed))
        joint = self.joint
        self._centre = Point({v: np.asarray(to_float(typical[v]))[..., None] for v in joint.variables}, 1)
        start = joint.unconstrained(np.vstack([self._centre.known[v] for v in joint.variables]))
        self._mode = Mode(start[:, 0], np.eye(len(start)), joint.log_density(start)[0])
        self._rays = rays(self._mode, joint.is_logarithmic)
        self.point, self.logs = self._at(self._rays.points.reshape(len(start), -1))

    @staticmethod
    def of(network: Network, typical: dict[Variable, Value]) -> "Rays | None":
        return Rays(network, typical) if any(law.has_transform for law in network.laws.values()) else None

    def start_at_zero_of(self, term: Term) -> bool:
        """Then the term may stay zero along them all, as a loss does while the right choice is made."""
        return bool(np.all(self._centre.extended({}).value(substitute(term, self.fixed)) == 0))

    def _at(self, z: Array) -> tuple[Point, Array]:
        """The variables and their log density. What simply follows its law moves with its parents."""
        joint, z, point, row, logs = self.joint, z.copy(), Point(ndim=1), 0, 0.0
        for variable in joint.variables:
            own = z[row : row + (variable.size or 1)]
            if variable not in self.network.informed and self.network.laws[variable].parents:
                (old, before), (new, after) = (
                    joint.centre_and_spread(variable, p) for p in (self._centre, point)
                )
                own[:] = new + (own - old) * after / before
                logs = logs + np.log(np.broadcast_to(after / before, own.shape)).sum(axis=0)
            place = own if variable.size else own[0]
            point.known[variable] = joint.transforms[variable].constrain(
                place, *joint.range_at(variable, point)
            )
            row += len(own)
        return point, logs + joint.log_density(z)

    def infinite_signs(self, term: Term) -> set[int]:
        """The signs of the tails along which the term times the density does not fall."""
        term, joint = rounded(stable(substitute(term, self.fixed))), self.joint
        found = self._diverging(term, self._rays, self.point, self.logs)

        def log_integrand(z: Array) -> Floats:
            point, logs = self._at(z)
            return logs + signed_log(term, point)[0]

        axes = np.flatnonzero(joint.is_improper & joint.is_logarithmic)
        if not found and (bent := ridges(log_integrand, self._mode, joint.is_logarithmic, axes, joint.cost)):
            return self._diverging(term, bent, *self._at(bent.points.reshape(joint.dimension, -1)))
        return found

    def _diverging(self, term: Term, tails: Tails, point: Point, log_densities: Array) -> set[int]:
        sizes, signs = signed_log(term, point)
        logs = tails.log_masses(lambda _: log_densities + sizes)
        level, finite = tails.diverge(logs), np.where(logs < np.inf, logs, -np.inf)
        # Rounding may take over before the end of a path that has already risen far above its start.
        if not level.any() and finite.max() > max(finite[:, 0].max(), self._mode.log_density) + _RISEN:
            message = "this mean rests on values far out in a tail, and may be infinite"
            raise AccuracyError(message, "ask for the median")
        return set((signs + np.zeros(logs.size)).reshape(logs.shape)[level, -1].astype(int).tolist())

    def has_pole(self, term: Term) -> bool:
        """Whether a denominator that varies continuously takes both signs."""
        for denominator in denominators(term):
            if not is_discrete(denominator := substitute(denominator, self.fixed)):
                values = np.broadcast_to(to_float(self.point.value(denominator)), self.logs.shape)
                if {-1.0, 1.0} <= set(np.sign(values[self.logs > -np.inf]).tolist()):
                    return True
        return False
