"""One small integral for each of many values of the variables outside it."""

import numpy as np

from bayeslang.distributions.table import are_labels
from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network
from bayeslang.inference.quadrature.cuts import Cuts
from bayeslang.model.expression import Point, Variable
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid, Integrand
from bayeslang.numerics.tree import Axis
from bayeslang.numerics.weight import Weight

_AT_ONCE = 2000


def batch_evidence(network: Network, point: Point, joint: JointDensity | None = None) -> Weight:
    """The network's evidence at each of a batch of values of the variables in `point`."""
    joint = joint or JointDensity(network)
    outside = {
        v: x if are_labels(x) else to_float(x) for v, x in point.known.items() if isinstance(v, Variable)
    }
    return Weight.joined([_evidence(joint, part.known) for part in Point(outside, 1).in_parts(_AT_ONCE)])


def _evidence(joint: JointDensity, outside: dict[Variable, Array]) -> Weight:
    def at(coordinates: Array) -> Point:
        """The first coordinate is the number of the batch's member."""
        members = coordinates[0].astype(np.intp)
        inside = dict(zip(joint.variables, coordinates[1:], strict=False))
        return Point({v: x[..., members] for v, x in outside.items()} | inside, 1)

    def frame(outer: Array) -> Frame:
        variable, point = joint.variables[len(outer) - 1], at(outer)
        rest = len(joint.variables) + 1 - len(outer)
        centre, spread = (
            np.broadcast_to(x, outer.shape[1]) for x in joint.centre_and_spread(variable, point)
        )

        def surface(z: Array, searches: Array) -> Array:
            known = at(outer[:, searches].repeat(z.shape[2], axis=1))
            return joint.log_density(z.reshape(rest, -1), known).reshape(z.shape[1:])

        start = np.column_stack([centre, np.zeros((len(centre), rest - 1))])
        maxima = maximise(surface, start, spread[:, None, None] * np.eye(rest), rounds=25, near=0.5)
        found = np.linalg.norm(maxima.basis[:, 0], axis=1)
        sound = (maxima.height > -np.inf) & (found > 0) & (found < 1e100)
        centre, spread = np.where(sound, maxima.position[:, 0], centre), np.where(sound, found, spread)
        return Frame(*joint.range_at(variable, point), centre, spread)

    scalars = [variable for variable in outside if variable.size is None]
    sources = [term for factor in joint.network.factors for term in factor.terms]
    breaks = Cuts(sources, joint.variables, joint.ranges, scalars, poles=False)

    def cuts(depth: int, outer: Array, nodes: Array) -> Array | None:
        known = {v: x[None] for v, x in at(outer).known.items() if v.size is None}
        return breaks.at(depth, known, nodes)  # type: ignore[arg-type]

    members = np.arange(max(np.shape(x)[-1] for x in outside.values()), dtype=float)[None]
    axes = [Axis(joint.transforms[variable], frame) for variable in joint.variables]
    grid = Grid(axes, lambda x: joint.log_density_at(at(x)), members)
    return grid.integrate(Integrand(None, cuts if breaks else None)).weight()
