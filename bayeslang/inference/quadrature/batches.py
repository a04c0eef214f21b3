"""One small integral for each of many values of the variables outside it."""

from collections.abc import Sequence

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.geometry.modes import trough_depths
from bayeslang.inference.network import Network
from bayeslang.inference.quadrature.axis_breakpoints import AxisBreakpoints
from bayeslang.inference.quadrature.conditioning import conditional_probability
from bayeslang.inference.quadrature.framing import along_first_axis
from bayeslang.model.algebra import applications, subterms
from bayeslang.model.expression import (
    Point,
    Term,
    Variable,
    in_order,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.inputs import lists_as_inputs
from bayeslang.numerics.arithmetic import Array, are_labels, to_float
from bayeslang.numerics.newton import maximise
from bayeslang.numerics.panels import Frame
from bayeslang.numerics.quadrature import Grid
from bayeslang.numerics.summation import Integrand
from bayeslang.numerics.tree import IntegralAxis
from bayeslang.numerics.weight import Weight

_AT_ONCE = 2000
_SCAN = np.linspace(-7, 7, 281)
"""Where peaks are looked for, as the asinh of a number of the prior's spreads."""
_LARGEST_ERROR = 1e-8
"""The aim of an integral along one axis."""


def batch_probability(event: Term, network: Network) -> Weight | None:
    """For a list of events, each about its own elements of two lists of unknowns with known laws.

    Each is solved for one of the two, and so is an integral over the other. None for any other event.
    """
    laws = {variable: network.laws[variable] for variable in in_order(variables_of([event]))}
    are_known = all(law.has_formula and not law.parents and law.has_transform for law in laws.values())
    is_elementwise = all(part.size == size_of(event) for part in subterms(event)) and all(
        part.operator.elementwise for part in applications(event)
    )
    if len(laws) != 2 or not are_known or not is_elementwise or not network.informed.isdisjoint(laws):
        return None
    if not all(law.is_proper for law in laws.values()):
        return None
    as_inputs = lists_as_inputs(members := dict[Variable, Array]())
    scalars = {v: Variable(v.name, law=law.map(as_inputs)) for v, law in laws.items()}
    event = substitute(as_inputs(event), scalars)
    axis, unknown = scalars.values()
    if not members or (conditional := conditional_probability(event, {unknown: unknown.law})) is None:
        return None
    factor = conditional.as_factor([axis, *members])
    found = batch_evidence(Network({axis: axis.law}, (factor,)), Point(members, 1), conditional.sources)
    return found if np.all(found.error < _LARGEST_ERROR) else None


def batch_evidence(network: Network, point: Point, sources: Sequence[Term] = ()) -> Weight:
    """The network's evidence at each of a batch of values of the variables in `point`.

    The integrand breaks where the factors' terms do, and where `sources` do.
    """
    joint = JointDensity(network)
    sources = [*sources, *(term for factor in network.factors for term in factor.terms)]
    outside = {v: x if are_labels(x) else to_float(x) for v, x in point.variables.items()}
    return Weight.joined(
        [_evidence(joint, part.variables, sources) for part in Point(outside, 1).in_parts(_AT_ONCE)]
    )


def has_one_peak(network: Network, point: Point) -> Array:
    """For each of a batch, whether the density of the one unknown only falls once it has started to."""
    joint, found = JointDensity(network), []
    for part in point.in_parts(_AT_ONCE):
        centre, spread = joint.centre_and_spread(joint.variables[0], part)
        z = centre + spread * np.sinh(_SCAN)[:, None] + np.zeros(part.count)
        known = Point({v: np.tile(x, len(_SCAN)) for v, x in part.variables.items()}, 1)
        logs = np.nan_to_num(joint.log_density(z.reshape(1, -1), known).reshape(z.shape), nan=-np.inf)
        found.append(~np.any(trough_depths(logs) > 1e-6, axis=0))
    return np.concatenate(found)


def _evidence(joint: JointDensity, outside: dict[Variable, Array], sources: Sequence[Term]) -> Weight:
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

        def objective(z: Array, searches: Array) -> Array:
            known = at(outer[:, searches].repeat(z.shape[2], axis=1))
            return joint.log_density(z.reshape(rest, -1), known).reshape(z.shape[1:])

        start = np.column_stack([centre, np.zeros((len(centre), rest - 1))])
        maxima = maximise(objective, start, spread[:, None, None] * np.eye(rest), rounds=25, near=0.5)
        return Frame(*joint.range_at(variable, point), *along_first_axis(maxima, centre, spread))

    scalars = [variable for variable in outside if variable.size is None]
    breaks = AxisBreakpoints(sources, joint.variables, joint.ranges, scalars, poles=False)

    def cuts(depth: int, outer: Array, nodes: Array) -> Array | None:
        known = {v: x[None] for v, x in at(outer).known.items() if v.size is None}
        return breaks.at(depth, known, nodes)  # type: ignore[arg-type]

    members = np.arange(max(np.shape(x)[-1] for x in outside.values()), dtype=float)[None]
    axes = [IntegralAxis(joint.transforms[variable], frame) for variable in joint.variables]
    grid = Grid(axes, lambda x: joint.log_density_at(at(x)), members)
    return grid.integrate(Integrand(None, cuts if breaks else None)).weight()
