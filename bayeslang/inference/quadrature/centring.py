"""Moving the origin to a narrow mode far from zero, where floats are too coarse to be nodes.

The offset is exact, and cancels against the data and the question's constants before anything is rounded.
"""

from fractions import Fraction

import numpy as np

from bayeslang.caching import Cache
from bayeslang.distributions.families.flat import Flat
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.network import Network
from bayeslang.inference.quadrature.extremes import branches
from bayeslang.inference.quadrature.integrator import Integrator
from bayeslang.inference.quadrature.problem import is_small, problem_of, set_apart
from bayeslang.model import operators as ops
from bayeslang.model.algebra import collected, subterms
from bayeslang.model.expression import Substitution, Term, Variable, applies, as_numeric, as_value
from bayeslang.model.factors import Censored, Factor, Observation, ObservedDraws
from bayeslang.model.laws import Law, Parametric, Truncated
from bayeslang.numerics.arithmetic import one_number, to_float

_FAR = 1e5
"""In standard deviations. Nearer than this, rounding costs less than the tolerance."""


def shifted_to_modes(network: Network, cache: Cache) -> tuple[Network, dict[Variable, Term]] | None:
    """The network in terms of each far variable's distance from its mode; None if there is none."""
    informed = network.pruned()

    def far() -> dict[Variable, float]:
        parts = set_apart(informed)[0].pruned().parts()
        return {v: x for part in parts for v, x in _far_modes(part, cache).items()}

    if not (offsets := cache.computed(("far modes", *informed.factors, *informed.laws.items()), far)):
        return None
    moved = {variable: Variable(variable.name, law=Parametric(Flat)) for variable in offsets}
    replacements = {v: ops.add(Fraction(offsets[v]), new) for v, new in moved.items()}
    priors = (Observation(network.laws[variable], variable) for variable in offsets)
    network = Network(network.laws, (*network.factors, *priors)).substituted(replacements)
    new = frozenset(moved.values())
    factors = (f if new.isdisjoint(f.variables) else _from_location(f) for f in network.factors)
    return Network(network.laws, tuple(factors)), replacements


def reparameterised(integrator: Integrator) -> tuple[Network, Substitution]:
    """With each variable measured from where its mass is, if floats are coarse there; and the change."""
    network, whole, cache = integrator.network, integrator.whole, integrator.cache
    found = ((v, _about_zero(v, law)) for v, law in network.laws.items() if v not in network.informed)
    poles = (v for v in network.informed if _has_mass_near_pole_at_one(v, network, cache))
    changes = {v: change for v, change in found if change} | {v: _mirrored(v, network.laws[v]) for v in poles}
    replace = Substitution({variable: term for variable, (_, term) in changes.items()})

    def changed() -> Network:
        laws = {v: changes[v][0] if v in changes else law.map(replace) for v, law in whole.laws.items()}
        factors = (
            f.map(lambda x: collected(replace(x))) if f.variables & changes.keys() else f
            for f in whole.factors
        )
        return Network(laws, tuple(factors))

    return cache.computed(
        ("reparameterised", *whole.factors, *whole.laws.items()), changed
    ) if changes else whole, replace


def hides_rounding(integrator: Integrator, term: Term) -> bool:
    """Whether a term in reparameterised variables only adds their origins back, so that nothing is gained."""
    for event, value in branches(integrator.region, term):
        # The rounding of a ratio's top is only that of the ratio itself.
        top = value.arguments[0] if applies(value, ops.divide) else None
        whole = top if applies(top, ops.add) else value
        sums = (part for part in subterms(event, value) if applies(part, ops.add) and part is not whole)
        rough = (integrator.space(part).rough(part) for part in sums)
        if any(np.ptp(x) < np.abs(x).min() / _FAR for x in rough if len(x)):
            return True
    return False


def _has_mass_near_pole_at_one(variable: Variable, network: Network, cache: Cache) -> bool:
    """Whether a beta prior is infinite at 1, and its posterior is nearer to that end."""
    law = network.laws[variable]
    if not isinstance(law, Parametric) or not law.family.has_mirror or law.parents or variable.size:
        return False
    if as_numeric(law.parameters[1]) >= 1:
        return False
    if not is_small(linked := network.linked_to(variable.variables).pruned()):
        return False
    problem = problem_of(linked, cache)
    return any(mode.position[problem.variables.index(variable)] > 0 for mode in problem.modes[:1])


def _mirrored(variable: Variable, beta: Law) -> tuple[Law, Term]:
    assert isinstance(beta, Parametric)
    return Parametric(beta.family, *beta.parameters[::-1]), ops.subtract(1, variable)


def _about_zero(variable: Variable, law: Law) -> tuple[Law, Term] | None:
    if not isinstance(law, Parametric) or law.parents or variable.size is not None:
        return None
    family, parameters = law.family, [one_number(as_value(x)) for x in law.parameters]
    if family.has_mirror and parameters[1] < parameters[0]:
        crowded = parameters[1] < 1 or parameters[0] > 1e3 * parameters[1]
        return _mirrored(variable, law) if crowded else None
    if family.location is None or family.scale is None:
        return None
    origin = parameters[family.location]
    return (
        (_shifted(law, origin), ops.add(origin, variable))
        if abs(to_float(origin)) > _FAR * parameters[family.scale]
        else None
    )


def _far_modes(part: Network, cache: Cache) -> dict[Variable, float]:
    if not part.laws or not is_small(part) or any(each.is_discrete for each in part.laws.values()):
        return {}
    try:
        problem = problem_of(part, cache)
        if len(problem.modes) != 1:
            return {}
    except (ImproperError, AccuracyError):
        return {}
    mode = problem.modes[0]
    places = problem.joint.constrained(mode.with_steps)
    spreads = np.abs(places - places[:, :1]).max(axis=1).tolist()
    found = zip(problem.variables, places[:, 0].tolist(), spreads, strict=True)
    return {v: x for v, x, spread in found if abs(x) > _FAR * spread > 0}


def _from_location(factor: Factor) -> Factor:
    """Draws measured from their law's location, if it has one."""
    if not isinstance(factor, ObservedDraws) or (origin := _location(factor.law)) is None:
        return factor.map(collected)
    placed = 2 if isinstance(factor, Censored) else 1
    data = (
        ops.subtract(x, origin) if i < placed and not ops.is_infinite(x) else x
        for i, x in enumerate(factor.data)
    )
    return type(factor)(_shifted(factor.law, origin), *data).map(collected)


def _places(law: Parametric) -> tuple[int, ...]:
    """The positions of the parameters that move with the origin."""
    if law.family.is_given_by_its_ends:
        return 0, 1
    return () if law.family.location is None else (law.family.location,)


def _location(law: Law) -> Term | None:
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
