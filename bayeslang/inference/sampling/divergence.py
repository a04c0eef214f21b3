"""Moments that do not exist, which no finite number of draws can show."""

import numpy as np

from bayeslang.compiler.factors import rounded
from bayeslang.compiler.magnitudes import signed_log
from bayeslang.compiler.stable import stable
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.modes import Mode, rays
from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, substitute
from bayeslang.model.laws import Density, Dirichlet, Law
from bayeslang.model.ranges import has_atoms, is_discrete
from bayeslang.numerics.arithmetic import Value, to_float

_KEEPING_POLES = (ops.add, ops.multiply, ops.divide, fn.absolute, vectors.total, vectors.stack, ops.power)


def denominators(term: Term) -> list[Term]:
    """Scalars at whose zeros the term has a pole that cannot be integrated."""
    if not isinstance(term, Apply) or term.operator not in _KEEPING_POLES:
        return []
    first, last = term.arguments[0], term.arguments[-1]
    if term.operator is ops.divide:
        return denominators(first) + (vectors.elements(last) if last.size else [last])
    if term.operator is not ops.power:
        return [found for argument in term.arguments for found in denominators(argument)]
    if isinstance(last, Expr | np.ndarray) or abs(last) < 1:
        return []
    return denominators(first) if last > 0 else vectors.elements(first) if first.size else [first]


class Rays:
    """Points ever further from a typical draw, along each continuous coordinate, and their log masses."""

    def __init__(self, network: Network, typical: dict[Variable, Value]) -> None:
        self.fixed = {v: typical[v] for v, law in network.laws.items() if not _has_transform(law)}
        self.joint = joint = JointDensity(network.substituted(self.fixed))
        centre = Point({v: np.asarray(to_float(typical[v]))[..., None] for v in joint.variables}, 1)
        rows = [
            joint.transforms[v].unconstrained(centre.known[v], *joint.range_at(v, centre))
            for v in joint.variables
        ]
        start = np.vstack(rows)
        z, volumes = rays(joint, Mode(start[:, 0], np.eye(len(start)), 0.0))
        self.shape, z, logs = volumes.shape, z.reshape(len(z), -1), volumes.ravel()
        self.point, row = Point(ndim=1), 0
        for variable in joint.variables:
            own = z[row : row + (variable.size or 1)]
            if variable not in network.informed and network.laws[variable].parents:
                # What simply follows its law moves with its parents.
                (old, before), (new, after) = (
                    joint.centre_and_spread(variable, p) for p in (centre, self.point)
                )
                own[:] = new + (own - old) * after / before
                logs = logs + np.log(np.broadcast_to(after / before, own.shape)).sum(axis=0)
            place = own if variable.size else own[0]
            self.point.known[variable] = joint.transforms[variable].constrain(
                place, *joint.range_at(variable, self.point)
            )
            row += len(own)
        self.logs = logs + joint.log_density(z)

    @staticmethod
    def of(network: Network, typical: dict[Variable, Value]) -> "Rays | None":
        return Rays(network, typical) if any(map(_has_transform, network.laws.values())) else None

    def infinite_signs(self, term: Term) -> set[int]:
        """The signs of the tails along which the term times the density does not fall."""
        sizes, signs = signed_log(rounded(stable(substitute(term, self.fixed))), self.point)
        logs = (self.logs + sizes).reshape(self.shape)[:, -3:]
        level = np.isfinite(logs).all(axis=1) & (np.diff(logs) > -1e-5).all(axis=1)
        return set(
            np.broadcast_to(signs, self.logs.shape).reshape(self.shape)[level, -1].astype(int).tolist()
        )

    def has_pole(self, term: Term) -> bool:
        """Whether a denominator that varies continuously takes both signs."""
        for denominator in denominators(term):
            if not is_discrete(denominator := substitute(denominator, self.fixed)):
                values = np.broadcast_to(to_float(self.point.value(denominator)), self.logs.shape)
                if {-1.0, 1.0} <= set(np.sign(values[self.logs > -np.inf]).tolist()):
                    return True
        return False


def _has_transform(law: Law) -> bool:
    return not has_atoms(law) and not isinstance(law, Dirichlet | Density)
