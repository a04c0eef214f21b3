"""Planning: rewriting and splitting a case, step by step, until one method can take each part.

The steps are tried in the order of `_STEPS`, and after any of them the list starts again.
"""

from collections.abc import Callable, Iterable, Iterator

from bayeslang.inference import lowering
from bayeslang.inference.cases import Case
from bayeslang.inference.network import Network
from bayeslang.inference.splitting import MOST_CASES, split, too_many_cases
from bayeslang.model.algebra import collected
from bayeslang.model.expression import Substitution, Variable
from bayeslang.model.laws import Density, Dirichlet, Law, Mixture, Parametric, Switch, Truncated
from bayeslang.numerics.limits import check_time

Step = Callable[[Case, Network], Case | Iterable[Case] | None]
"""Takes a case and the part of its network that is needed; gives None if it has nothing to do."""


def resolved(case: Case) -> list[Case]:
    """The cases into which one falls. With no terms, only what the factors call for is done."""
    pending: list[Iterator[Case]] = [iter([case])]
    done: list[Case] = []
    while pending:
        check_time()
        if (current := next(pending[-1], None)) is None:
            pending.pop()
        elif (further := _step(current)) is not None:
            pending.append(iter([further] if isinstance(further, Case) else further))
        elif len(done) < MOST_CASES:
            done.append(current)
        else:
            raise too_many_cases()
    return done


def _step(case: Case) -> Case | Iterable[Case] | None:
    network = case.network
    if any(not c.variables and c.size is None and not c.event for c in network.conditions):
        return ()
    needed = network.pruned(case.terms)
    if needed.is_discrete:
        return None
    for step in _STEPS:
        if (further := step(case, needed)) is not None:
            return further
    return None


def _simplify(case: Case, _: Network) -> Case | None:
    if network := lowering.with_single_conditions(case.network):
        return case.rewritten(network)
    rewriting = lowering.without_point_masses(case.network)
    return rewriting and case.rewritten(*rewriting)


def _pin(case: Case, _: Network) -> Case | None:
    """A variable that is said to equal a constant becomes that constant."""
    network = case.network
    for condition in network.conditions:
        if (found := lowering.equation(condition)) is None:
            continue
        (variable,), value = found[0].variables, found[1]
        law = network.laws[variable]
        if variable.size is not None and not isinstance(law, Dirichlet):
            return case.rewritten(*lowering.with_scalars(network, variable, [variable]))
        if isinstance(law, Density) and not law.is_discrete:
            return case.rewritten(
                lowering.without_densities(network, [variable]), priors={variable: law} | case.priors
            )
        if law.is_discrete or not isinstance(law, Mixture | Switch | Dirichlet):
            densities = case.densities + (not law.is_discrete)
            return case.rewritten(*lowering.pinned(network, variable, value, condition), densities=densities)
    return None


def _update(case: Case, _: Network) -> Case | None:
    """The conjugate rules. Conditions would block them, and hold as well of the updated laws."""
    network = case.network
    if not network.informed or case.updated == _evidence_of(network):
        return None
    from bayeslang.inference.conjugate import update

    laws = ((variable, network.laws[variable]) for variable in network.informed)
    priors = {variable: law for variable, law in laws if not isinstance(law, Mixture | Switch)}
    result, replacements, updates = update(network.unconditioned)
    if any(_entangles(step.posterior, network) for step in updates):
        return case.rewritten(network, updated=_evidence_of(network), priors=priors | case.priors)
    if held := network.conditions:
        replace = Substitution(replacements)
        result = Network(
            result.laws, (*result.factors, *(c.map(replace) if replacements else c for c in held))
        )
    history = {"updates": case.updates + updates, "priors": priors | case.priors}
    return case.rewritten(result, replacements, updated=_evidence_of(result), **history)


def _entangles(posterior: Law, network: Network) -> bool:
    """Whether a law ties together so many discrete variables that they are better summed one by one."""
    parents = posterior.parents
    return len(parents) > 8 and sum(v in network.laws and network.laws[v].is_discrete for v in parents) > 8


def _evidence_of(network: Network) -> tuple[object, ...]:
    return (*network.unconditioned.factors, *map(network.laws.get, network.informed))


def _truncate(case: Case, _: Network) -> Case | None:
    network = lowering.truncated(case.network)
    return None if network is None else case.rewritten(network)


def _predict(case: Case, needed: Network) -> Case | None:
    """Of the variables that no factor bears on, keeps only what is asked about."""
    if case.predicted is case.network or len(needed.informed) == len(needed.laws):
        return None
    for variable, law in reversed(needed.laws.items()):
        if variable.size is not None and variable not in needed.informed and not isinstance(law, Dirichlet):
            return case.rewritten(*lowering.with_scalars(needed, variable, case.terms))
    if not any(law.parents or isinstance(law, Dirichlet) or _is_normal(law) for law in needed.laws.values()):
        return None
    from bayeslang.inference.conjugate import predict

    network, terms = predict(needed, case.terms)
    return case.rewritten(network, terms=tuple(terms), predicted=network)


def _is_normal(law: object) -> bool:
    return isinstance(law, Parametric) and law.family.name == "normal"


def _lower(case: Case, needed: Network) -> Case | None:
    """What is left for quadrature must be scalars with plain laws."""
    network = case.network
    for variable, law in needed.laws.items():
        if isinstance(law, Dirichlet) and variable in needed.informed:
            from bayeslang.inference.conjugate import break_sticks

            return case.rewritten(*break_sticks(network))
        if variable.size is not None and not _for_the_sampler(variable, needed):
            return case.rewritten(*lowering.with_scalars(network, variable, [variable]))
    densities = {v: law for v, law in needed.laws.items() if isinstance(law, Density) and not law.is_discrete}
    if not densities:
        return None
    return case.rewritten(
        lowering.without_densities(network, list(densities)), priors=densities | case.priors
    )


def _for_the_sampler(variable: Variable, network: Network) -> bool:
    """Whether a vector's elements are too many for quadrature, and too entangled to be taken one by one."""
    law = network.laws[variable]
    if (variable.size or 0) <= 3 or not isinstance(law, Parametric | Truncated):
        return False
    if variable not in network.unconditioned.informed:
        return False
    rows = (f if f.size is None else f.rows(0) for f in network.factors if variable in f.variables)
    entangled = (
        len(row.variables) > 1 or len(lowering.used_positions(variable, row.terms)) > 3 for row in rows
    )
    return bool(law.parents) or any(entangled)


def _centre(case: Case, needed: Network) -> Case | None:
    # Many separate problems wait for a question to say which of them matter.
    if not 0 < len(needed.unconditioned.informed) <= 24:
        return None
    from bayeslang.inference.quadrature.centring import centred

    if (moved := centred(case.network, case.cache)) is None:
        return None
    case = case.rewritten(*moved)
    return case.rewritten(
        case.network, terms=tuple(map(collected, case.terms)), updated=_evidence_of(case.network)
    )


def _split(case: Case, needed: Network) -> Iterable[Case] | None:
    return split(case, needed, resolved)


_STEPS: tuple[Step, ...] = (_simplify, _pin, _update, _truncate, _predict, _split, _lower, _centre)
