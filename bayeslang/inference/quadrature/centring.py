"""Moving the origin to a narrow mode far from zero, where floats are too coarse to be nodes.

The offset is exact, and cancels against the data and the question's constants before anything is rounded.
"""

from fractions import Fraction

import numpy as np

from bayeslang.caching import Cache
from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.lowering import set_apart
from bayeslang.inference.network import Network
from bayeslang.inference.quadrature.problem import TooManyAxes, problem_of
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Term, Variable
from bayeslang.model.factors import Censored, Draws, Factor, Observation
from bayeslang.model.laws import Law, Parametric, Truncated

_FAR = 1e5
"""In standard deviations. Nearer than this, rounding costs less than the tolerance."""


def centred(network: Network, cache: Cache) -> tuple[Network, dict[Variable, Term]] | None:
    """The network in terms of each far variable's distance from its mode; None if there is none."""
    parts = set_apart(network)[0].pruned().parts()
    offsets = {v: x for part in parts for v, x in _far_modes(part, cache).items()}
    if not offsets:
        return None
    moved = {variable: Variable(variable.name, law=Parametric(Flat)) for variable in offsets}
    replacements = {v: ops.add(Fraction(offsets[v]), new) for v, new in moved.items()}
    priors = (Observation(network.laws[variable], variable) for variable in offsets)
    network = Network(network.laws, (*network.factors, *priors)).substituted(replacements)
    new = frozenset(moved.values())
    factors = (f if new.isdisjoint(f.variables) else _from_location(f) for f in network.factors)
    return Network(network.laws, tuple(factors)), replacements


def turned(network: Network, cache: Cache) -> dict[Variable, tuple[Law, Term]]:
    """For the variables whose laws crowd where floats are coarse: a law that crowds about zero instead,
    and the old value in terms of the new."""
    found = ((v, _about_zero(v, law)) for v, law in network.laws.items() if v not in network.informed)
    poles = (v for v in network.informed if _leans_on_pole(v, network, cache))
    return {v: change for v, change in found if change} | {v: _mirrored(v, network.laws[v]) for v in poles}


def _leans_on_pole(variable: Variable, network: Network, cache: Cache) -> bool:
    """Whether a share's prior is infinite at 1, and its posterior is nearer to that end."""
    law = network.laws[variable]
    if not isinstance(law, Parametric) or law.family.name != "beta" or law.parents or variable.size:
        return False
    if law.parameters[1] >= 1:
        return False
    core = problem_of(network.linked_to(variable.variables).pruned(), cache)
    return any(mode.position[core.variables.index(variable)] > 0 for mode in core.modes[:1])


def _mirrored(variable: Variable, beta: Law) -> tuple[Law, Term]:
    assert isinstance(beta, Parametric)
    return Parametric(beta.family, *beta.parameters[::-1]), ops.subtract(1, variable)


def _about_zero(variable: Variable, law: Law) -> tuple[Law, Term] | None:
    if not isinstance(law, Parametric) or law.parents or variable.size is not None:
        return None
    family, parameters = law.family, law.parameters
    if family.name == "beta" and parameters[1] < parameters[0]:
        crowded = parameters[1] < 1 or parameters[0] > 1e3 * parameters[1]
        return _mirrored(variable, law) if crowded else None
    if family.location is None or family.scale is None:
        return None
    origin = parameters[family.location]
    return (
        (_shifted(law, origin), ops.add(origin, variable))
        if abs(origin) > _FAR * parameters[family.scale]
        else None
    )


def _far_modes(part: Network, cache: Cache) -> dict[Variable, float]:
    if not part.laws or any(each.is_discrete for each in part.laws.values()):
        return {}
    try:
        core = problem_of(part, cache)
        if len(core.modes) != 1:
            return {}
    except (TooManyAxes, ImproperError, AccuracyError):
        return {}
    mode = core.modes[0]
    z = mode.position[:, None] + np.column_stack([0 * mode.position, mode.basis])
    places = core.joint.place(z)[0].known
    spreads = {variable: np.abs(places[variable] - places[variable][0]).max() for variable in core.variables}
    return {v: float(places[v][0]) for v, spread in spreads.items() if abs(places[v][0]) > _FAR * spread > 0}


def _from_location(factor: Factor) -> Factor:
    """Draws measured from their law's location, if it has one."""
    if not isinstance(factor, Draws) or (origin := _location(factor.law)) is None:
        return factor.map(collected)
    placed = 2 if isinstance(factor, Censored) else 1
    data = (
        ops.subtract(x, origin) if i < placed and not ops.is_infinite(x) else x
        for i, x in enumerate(factor.data)
    )
    return type(factor)(_shifted(factor.law, origin), *data).map(collected)


def _places(law: Parametric) -> tuple[int, ...]:
    """The positions of the parameters that move with the origin."""
    if law.family.name == "uniform":
        return 0, 1
    return () if law.family.location is None else (law.family.location,)


def _location(law: Law) -> Term:
    if isinstance(law, Truncated):
        return _location(law.base)
    return law.parameters[places[0]] if isinstance(law, Parametric) and (places := _places(law)) else None


def _shifted(law: Law, origin: Term) -> Law:
    if isinstance(law, Truncated):
        ends = (end if ops.is_infinite(end) else ops.subtract(end, origin) for end in (law.low, law.high))
        return Truncated(_shifted(law.base, origin), *ends)
    assert isinstance(law, Parametric)
    first, *others = _places(law)
    values = [ops.subtract(x, origin) if i in others else x for i, x in enumerate(law.parameters)]
    values[first] = 0
    return Parametric(law.family, *values)
