"""Splitting a plan on a mixture's component, a switch's branch or a discrete variable's value."""

import math
from collections.abc import Iterable, Set
from typing import NamedTuple

from bayeslang.errors import LimitError
from bayeslang.inference.network import MOST_AXES, Network, width
from bayeslang.inference.planning import lowering
from bayeslang.inference.planning.plan import Plan
from bayeslang.model import operators as ops
from bayeslang.model.expression import Variable, in_order, variables_of
from bayeslang.model.factors import Condition, Factor, Potential
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Density, Law, Mixture, Switch
from bayeslang.model.laws.dealing import unknowns_of_pack
from bayeslang.model.ranges import is_discrete
from bayeslang.model.replicas import kept_whole
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.weight import Weight

MOST_CASES = 50_000
_MOST_PACKS = 2000
"""Each takes a few milliseconds."""
_FEW = 64
"""Up to this many joint values are split; more are summed inside the integrand, where that can be done."""


class ByOutcome(NamedTuple):
    """A case for each joint value that `wanted` can have in the `finite` network. `plan` has the rest."""

    plan: Plan
    finite: Network
    wanted: list[Variable]


class ByCount(NamedTuple):
    """A case for each value of an unbounded count, for as long as they matter."""

    plan: Plan
    variable: Variable


Split = ByOutcome | ByCount
"""Only numbers can tell which cases these have."""


def split(plan: Plan, needed: Network) -> Split | Iterable[Plan] | None:
    """`needed` is the part of the plan's network that the factors and terms depend on."""
    laws = needed.laws
    discrete = {variable for variable, law in laws.items() if law.is_discrete and not is_given(variable)}
    discrete -= kept_whole(plan.terms) - needed.informed
    for variable, law in laws.items():
        if variable not in discrete and variable.size is None and (found := _by_law(plan, variable, law)):
            return found
    if not discrete:
        return None
    finite = _closed_set(needed, discrete)
    asked = variables_of(plan.terms).union(*(law.parents for v, law in laws.items() if v not in finite))
    wanted = [v for v in in_order(finite & asked) if not _stays_an_axis(v, needed)]
    if wanted and not _are_left_to_elimination(wanted, plan):
        return _by_outcome(plan, needed, finite, wanted)
    loose = [v for v in laws if v in discrete - finite and not _stays_an_axis(v, needed)]
    asked = variables_of(plan.terms).union(*(law.parents for v, law in laws.items() if v not in loose))
    few = math.prod(_size(laws[variable]) for variable in loose) <= _FEW
    few = few or [_size(laws[variable]) for variable in loose] == [math.inf]
    if not few and _is_for_the_sampler(needed, loose, asked):
        return None
    for variable in loose:
        if few or variable in asked or variable not in needed.informed:
            return _by_value(plan, variable)
    return [_summed_inside(plan, needed, loose)] if loose else None


def by_pack(plan: Plan, needed: Network) -> Split | Iterable[Plan] | None:
    """Cards are counted only in a known pack, so each that the unknowns allow is a case, if they are few."""
    for unknowns in filter(None, map(unknowns_of_pack, needed.laws.values())):
        laws = [needed.laws[variable] for variable in unknowns]
        are_few = len(laws) == 1 or math.prod(map(_size, laws)) <= _MOST_PACKS
        are_counts = all(each.size is None and not is_given(each) for each in unknowns)
        if are_few and are_counts and all(law.is_discrete for law in laws):
            return _by_value(plan, in_order(unknowns)[0])
    return None


def _is_for_the_sampler(network: Network, discrete: list[Variable], asked: Set[Variable]) -> bool:
    """Whether they tie together too many axes for quadrature, or the question rests on many of them."""
    sizes = (_size(network.laws[v]) for v in discrete if v in asked and v in network.informed)
    if math.prod(size for size in sizes if size < math.inf) > MOST_CASES:
        return True
    tied = network.pruned().linked_to(network.informed.intersection(discrete)).laws
    return width(*(variable for variable, law in tied.items() if not law.is_discrete)) > MOST_AXES


def _by_law(plan: Plan, variable: Variable, law: Law) -> list[Plan] | None:
    network = plan.network

    def chosen(part: Law, factor: Factor) -> Plan:
        choice = Network(network.laws | {variable: part}, (*network.factors, factor))
        return plan.rewritten(choice, summed=(*plan.summed, variable))

    if isinstance(law, Mixture):
        return [
            chosen(part, Potential(Weight.of, w)) for part, w in zip(law.components, law.weights, strict=True)
        ]
    if isinstance(law, Switch) and not all(map(is_discrete, variables_of([law.index]))):
        return [chosen(part, Condition(ops.equal(law.index, i))) for i, part in enumerate(law.branches)]
    if isinstance(law, Density) and not law.base.has_formula:
        return [plan.rewritten(lowering.without_densities(network, [variable]))]
    return None


def _closed_set(network: Network, discrete: set[Variable]) -> frozenset[Variable]:
    """The discrete variables whose distribution can be found with no continuous one."""
    parts = network.pruned().parts()
    tied = {v for part in parts if not part.laws.keys() <= discrete for v in part.laws}
    closed: set[Variable] = set()
    for variable, law in network.laws.items():
        if variable in discrete and variable not in tied and law.parents <= closed:
            closed.add(variable)
    return frozenset(closed)


def _are_left_to_elimination(wanted: list[Variable], plan: Plan) -> bool:
    """Many values that a question rests on need no cases, if nothing ties them to a continuous unknown."""
    if math.prod(_size(plan.network.laws[v]) for v in wanted) <= _FEW:
        return False
    linked = plan.network.linked_to(variables_of(plan.terms))
    return linked.is_discrete and linked.laws.keys() >= set(wanted)


def _stays_an_axis(variable: Variable, network: Network) -> bool:
    """A count that just follows its law is left to quadrature, as a continuous variable would be."""
    law = network.laws[variable]
    if variable in network.unconditioned.informed or not law.has_formula:
        return False
    children = [child for child in network.laws.values() if variable in child.parents]
    plain = all(child.has_formula for child in children)
    if variable in network.informed:
        return plain and not all(map(is_discrete, law.parents))
    return plain and (_size(law) > _FEW or not all(map(is_discrete, law.parents)))


def _size(law: Law) -> float:
    values = law.possible_values
    return math.inf if values is None else len(values)


def _by_outcome(plan: Plan, needed: Network, finite: frozenset[Variable], wanted: list[Variable]) -> Split:
    factors = plan.network.factors
    inside = tuple(factor for factor in factors if factor.variables and factor.variables <= finite)
    laws = {variable: law for variable, law in needed.laws.items() if variable in finite}
    rest = Network(needed.laws, tuple(factor for factor in factors if factor not in inside))
    return ByOutcome(plan.rewritten(rest), Network(laws, inside).pruned(wanted), wanted)


def _by_value(plan: Plan, variable: Variable) -> Split | Iterable[Plan]:
    if (values := plan.network.laws[variable].possible_values) is None:
        return ByCount(plan._replace(is_cut_short=True), variable)
    if len(values) > MOST_CASES:
        raise too_many_cases()
    return (with_value(plan, variable, value) for value in values.tolist())


def with_value(plan: Plan, variable: Variable, value: Value) -> Plan:
    return plan.rewritten(*lowering.pinned(plan.network, {variable: value}), summed=(*plan.summed, variable))


def _summed_inside(plan: Plan, needed: Network, variables: list[Variable]) -> Plan:
    """With the discrete variables summed by elimination at each point of the integral."""
    from bayeslang.inference.elimination.nested import summed_out

    network, gone = plan.network, frozenset(variables)
    inside = tuple(factor for factor in network.factors if not gone.isdisjoint(factor.variables))
    total = summed_out(Network({variable: needed.laws[variable] for variable in variables}, inside))
    factors = (*(factor for factor in network.factors if factor not in inside), total)
    # A question on what descends from them starts from `unsummed`.
    laws: dict[Variable, Law] = {}
    for variable, law in network.laws.items():
        if variable not in gone and law.parents <= laws.keys():
            laws[variable] = law
    return plan.rewritten(
        Network(laws, factors), summed=(*plan.summed, *variables), unsummed=plan.unsummed or plan
    )


def too_many_cases() -> LimitError:
    return LimitError(
        f"the finite unknowns that choose among continuous ones have more than {MOST_CASES:,} joint values",
        "use fewer hypotheses, or a continuous unknown in place of a fine grid",
    )
