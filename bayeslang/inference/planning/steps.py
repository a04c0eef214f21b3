"""The steps of planning, each of which rewrites or splits a plan, until one method can take each part."""

from collections.abc import Callable, Iterable
from operator import is_

from bayeslang.inference.network import MOST_AXES, MOST_LIMITED, Network, width
from bayeslang.inference.planning import lowering
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.splitting import ByCount, ByOutcome, Split, by_pack, split
from bayeslang.model.events import equation
from bayeslang.model.expression import Apply, Substitution, Term, Variable
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Density, Law, Mixture, Parametric, Switch
from bayeslang.model.replicas import kept_whole

_MOST_PLANS = 64

Further = Plan | Split | Iterable[Plan] | None
PlanningStep = Callable[[Plan, Network], Further]
"""Takes a plan and the part of its network that is needed; gives None if it has nothing to do."""


def next_step(plan: Plan) -> Further:
    """What the first of `_STEPS` that applies makes of a plan. With no terms, only the factors count."""
    network = plan.network
    if any(not c.variables and c.size is None and not c.event for c in network.conditions):
        return ()
    needed = network.pruned(plan.terms)
    if (packs := by_pack(plan, needed)) is not None:
        return packs
    if needed.is_discrete:
        return _closed(plan, needed)
    for step in _STEPS:
        if (further := step(plan, needed)) is not None:
            return further
    return None


def finished_plans(plan: Plan) -> list[Plan]:
    """None if only numbers can tell which there are, or if they are many."""
    pending, done = [plan], []
    while pending:
        further = next_step(plan := pending.pop())
        if isinstance(further, ByOutcome | ByCount):
            return []
        if further is None:
            done.append(plan)
        for each in [further] if isinstance(further, Plan) else further or ():
            pending.append(each)
            if len(pending) + len(done) > _MOST_PLANS:
                return []
    return done


def with_stated_values(plan: Plan) -> Plan:
    """The first two steps, which put constants for variables, as often as they apply."""
    while further := _simplify(plan, plan.network) or _pin(plan, plan.network):
        plan = further
    return plan


def _simplify(plan: Plan, _: Network) -> Plan | None:
    if network := lowering.with_single_conditions(plan.network):
        return plan.rewritten(network)
    rewriting = lowering.without_point_masses(plan.network)
    return rewriting and plan.rewritten(*rewriting)


def _compared(plan: Plan, needed: Network) -> Plan | None:
    """Integrates out the continuous unknowns that are only compared."""
    if width(*needed.laws) < 2 or any(map(is_given, needed.laws)):
        return None
    from bayeslang.inference.planning.comparisons import in_intervals, without_latent_scores

    return in_intervals(plan, needed) or without_latent_scores(plan, needed)


def _closed(plan: Plan, needed: Network) -> Plan | None:
    """A sum or a product that is in a family becomes one unknown."""
    if not any(isinstance(term, Apply) and len(term.variables) > 1 for term in plan.terms):
        return None
    laws = (law for variable, law in needed.laws.items() if variable not in needed.informed)
    families = (law.family for law in laws if isinstance(law, Parametric))
    if sum(bool(family.sum_family or family.is_closed_under_products) for family in families) < 2:
        return None
    from bayeslang.inference.conjugate.closure import with_sums_and_products, with_thinnings

    network, terms = with_sums_and_products(*with_thinnings(needed, list(plan.terms)))
    return None if network is needed else plan.rewritten(network, terms=tuple(terms), predicted=network)


def _pin(plan: Plan, _: Network) -> Plan | None:
    """The variables that are said to equal constants become those constants."""
    network, values, dropped = plan.network, dict[Variable, Term](), set[Factor]()
    for condition in network.conditions:
        if (found := equation(condition)) is None:
            continue
        (variable,), value = found[0].variables, found[1]
        law = network.laws[variable]
        is_list = variable.size is not None and not law.event_size
        is_density = isinstance(law, Density) and not law.is_discrete
        if values and (is_list or is_density):
            break
        if is_list:
            return plan.rewritten(*lowering.with_scalars(network, variable, [variable]))
        if is_density:
            return plan.rewritten(
                lowering.without_densities(network, [variable]), priors={variable: law, **plan.priors}
            )
        if variable not in values and (
            law.is_discrete or not (isinstance(law, (Mixture, Switch)) or law.event_size)
        ):
            values[variable] = value
            dropped.add(condition)
    if not values:
        return None
    densities = plan.fixed_continuous + sum(not network.laws[variable].is_discrete for variable in values)
    return plan.rewritten(*lowering.pinned(network, values, dropped), fixed_continuous=densities)


def _update(plan: Plan, _: Network) -> Plan | None:
    """The conjugate rules. Conditions would block them, and hold as well of the updated laws."""
    network = plan.network
    if not network.informed or plan.updated == update_key(network):
        return None
    from bayeslang.inference.conjugate import update

    laws = ((variable, network.laws[variable]) for variable in network.informed)
    priors = {variable: law for variable, law in laws if not isinstance(law, (Mixture, Switch))}
    result, replacements, updates = update(network.unconditioned)
    if any(_entangles(step.posterior, network) for step in updates):
        return plan.rewritten(network, updated=update_key(network), priors={**priors, **plan.priors})
    if network.conditions:
        held = (condition.substituted(Substitution(replacements)) for condition in network.conditions)
        result = Network(result.laws, (*result.factors, *held))
    history = {"updates": plan.updates + updates, "priors": {**priors, **plan.priors}}
    return plan.rewritten(result, replacements, updated=update_key(result), **history)


def _entangles(posterior: Law, network: Network) -> bool:
    """Whether a law ties together so many discrete variables that they are better summed one by one."""
    parents = [each for each in posterior.parents if not is_given(each)]
    return len(parents) > 8 and sum(v in network.laws and network.laws[v].is_discrete for v in parents) > 8


def update_key(network: Network) -> tuple[object, ...]:
    return (*network.unconditioned.factors, *map(network.laws.get, network.informed))


def _truncate(plan: Plan, _: Network) -> Plan | None:
    network = lowering.truncated(plan.network)
    return None if network is None else plan.rewritten(network)


def _predict(plan: Plan, needed: Network) -> Plan | None:
    """Of the variables that no factor bears on, keeps only what is asked about."""
    if plan.predicted is plan.network or len(needed.informed) == len(needed.laws) or kept_whole(plan.terms):
        return None
    for variable, law in reversed(needed.laws.items()):
        if variable.size is not None and variable not in needed.informed and not law.event_size:
            return plan.rewritten(*lowering.with_scalars(needed, variable, plan.terms))
    if not any(law.parents or law.event_size or _adds_up(law) for law in needed.laws.values()):
        return None
    from bayeslang.inference.conjugate import predict

    network, terms = predict(needed, plan.terms)
    if network is plan.network and all(map(is_, terms, plan.terms)):
        return None
    return plan.rewritten(network, terms=tuple(terms), predicted=network)


def _adds_up(law: object) -> bool:
    return isinstance(law, Parametric) and law.family.is_closed_under_sums


def _lower(plan: Plan, needed: Network) -> Plan | None:
    """What is left for quadrature must be scalars with plain laws."""
    network = plan.network
    for variable, law in needed.laws.items():
        if law.sums_to_one and variable in needed.informed:
            from bayeslang.inference.conjugate import break_sticks

            return plan.rewritten(*break_sticks(network))
        if variable.size is None:
            continue
        is_drawn_last = variable not in needed.informed and kept_whole(plan.terms)
        if not is_drawn_last and not _for_the_sampler(variable, needed):
            return plan.rewritten(*lowering.with_scalars(network, variable, [variable]))
    densities = {v: law for v, law in needed.laws.items() if isinstance(law, Density) and not law.is_discrete}
    if not densities:
        return None
    return plan.rewritten(
        lowering.without_densities(network, list(densities)), priors={**densities, **plan.priors}
    )


def _for_the_sampler(variable: Variable, network: Network) -> bool:
    """Whether a vector's elements are too many for quadrature, and too entangled to be taken one by one."""
    law = network.laws[variable]
    is_limited = any(variable in condition.variables for condition in network.conditions)
    if (variable.size or 0) <= (MOST_LIMITED if is_limited else MOST_AXES) or not law.has_formula:
        return False
    if variable not in network.unconditioned.informed:
        return False
    rows = (f if f.size is None else f.first_row for f in network.factors if variable in f.variables)
    entangled = (
        len(row.variables) > 1 or len(lowering.used_positions(variable, row.terms)) > MOST_AXES
        for row in rows
    )
    has_children = any(variable in child.parents for child in network.laws.values())
    return bool(law.parents) or has_children or any(entangled)


_STEPS: tuple[PlanningStep, ...] = (
    _simplify,
    _pin,
    _compared,
    _update,
    _truncate,
    _closed,
    _predict,
    split,
    _lower,
)
