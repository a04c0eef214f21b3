"""Splitting a case on a mixture's component, a switch's branch or a discrete variable's value."""

import math
from collections.abc import Callable, Iterator
from itertools import count

from bayeslang.errors import AccuracyError, LimitError
from bayeslang.inference import lowering
from bayeslang.inference.cases import Case, method_for, total_evidence
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Variable, in_order, variables_of
from bayeslang.model.factors import Condition, Factor, Potential, SummedOut
from bayeslang.model.laws import Density, Law, Mixture, Parametric, Switch, Truncated
from bayeslang.model.ranges import is_discrete
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.weight import Weight

MOST_CASES = 50_000
_FEW = 64
"""Up to this many joint values are split; more are summed inside the integrand, where that can be done."""
_LONGEST_COUNT = 3000


def split(
    case: Case, needed: Network, resolved: Callable[[Case], list[Case]]
) -> Iterator[Case] | list[Case] | None:
    """`needed` is the part of the case's network that the factors and terms depend on."""
    laws = needed.laws
    discrete = {variable for variable, law in laws.items() if law.is_discrete}
    for variable, law in laws.items():
        if variable not in discrete and variable.size is None and (found := _by_law(case, variable, law)):
            return found
    if not discrete:
        return None
    finite = _closed_set(needed, discrete)
    asked = variables_of(case.terms).union(*(law.parents for v, law in laws.items() if v not in finite))
    if wanted := [v for v in in_order(finite & asked) if not _stays_an_axis(v, needed)]:
        return _by_outcome(case, needed, finite, wanted)
    loose = [v for v in laws if v in discrete - finite and not _stays_an_axis(v, needed)]
    asked = variables_of(case.terms).union(*(law.parents for v, law in laws.items() if v not in loose))
    few = math.prod(_size(laws[variable]) for variable in loose) <= _FEW
    few = few or [_size(laws[variable]) for variable in loose] == [math.inf]
    for variable in loose:
        if few or variable in asked or variable not in needed.informed:
            return _by_value(case, variable, resolved)
    return [_summed_inside(case, needed, loose)] if loose else None


def _by_law(case: Case, variable: Variable, law: Law) -> list[Case] | None:
    network = case.network

    def chosen(part: Law, factor: Factor) -> Case:
        choice = Network(network.laws | {variable: part}, (*network.factors, factor))
        return case.rewritten(choice, summed=(*case.summed, variable))

    if isinstance(law, Mixture):
        return [
            chosen(part, Potential(Weight.of, w)) for part, w in zip(law.components, law.weights, strict=True)
        ]
    if isinstance(law, Switch) and not all(map(is_discrete, law.index.variables)):
        return [chosen(part, Condition(ops.equal(law.index, i))) for i, part in enumerate(law.branches)]
    if isinstance(law, Density) and not isinstance(law.base, Parametric | Truncated):
        return [case.rewritten(lowering.without_densities(network, [variable]))]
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


def _stays_an_axis(variable: Variable, network: Network) -> bool:
    """A count that just follows its law is an axis or a pivot, as a continuous variable would be."""
    law = network.laws[variable]
    if variable in network.unconditioned.informed or not isinstance(law, Parametric | Truncated):
        return False
    children = [child for child in network.laws.values() if variable in child.parents]
    plain = all(isinstance(child, Parametric | Truncated) for child in children)
    if variable in network.informed:
        return plain and not all(map(is_discrete, law.parents))
    return plain and (_size(law) > _FEW or not all(map(is_discrete, law.parents)))


def _size(law: Law) -> float:
    values = law.possible_values
    return math.inf if values is None else len(values)


def _by_outcome(
    case: Case, needed: Network, finite: frozenset[Variable], wanted: list[Variable]
) -> Iterator[Case]:
    """One case for each joint value of `wanted`, with the other finite variables summed out."""
    network = case.network
    inside = tuple(factor for factor in network.factors if factor.variables and factor.variables <= finite)
    solution = method_for(
        Network({v: law for v, law in needed.laws.items() if v in finite}, inside).pruned(wanted), case.cache
    )
    if solution.evidence.is_zero:
        return
    columns, weights = solution.outcomes(wanted)  # type: ignore[union-attr]
    if len(columns[0]) > MOST_CASES:
        raise too_many_cases()
    weights = weights * solution.evidence
    rest = Network(needed.laws, tuple(factor for factor in network.factors if factor not in inside))
    for row, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        chosen = dict(zip(wanted, values, strict=True))
        fixed = rest.substituted(chosen)
        weighted = Network(fixed.laws, (*fixed.factors, _constant(weights[row])))
        yield case.rewritten(weighted, chosen, summed=(*case.summed, *wanted))


def _constant(weight: Weight) -> Factor:
    return Potential(lambda: weight)


def _by_value(case: Case, variable: Variable, resolved: Callable[[Case], list[Case]]) -> Iterator[Case]:
    def given(value: Value, cut: bool = case.cut) -> Case:
        rewriting = lowering.pinned(case.network, variable, value)
        return case.rewritten(*rewriting, summed=(*case.summed, variable), cut=cut)

    law = case.network.laws[variable]
    if (values := law.possible_values) is not None:
        if len(values) > MOST_CASES:
            raise too_many_cases()
        yield from map(given, values.tolist())
        return
    # An unbounded count is followed until its terms have long been falling and negligible.
    greatest, negligible = -math.inf, 0
    for value in count(int(law.support.low)):
        cases = resolved(given(value, cut=True))
        log = total_evidence(cases).log
        greatest, negligible = max(greatest, log), negligible + 1 if log < greatest - 40 else 0
        yield from cases
        if negligible > 5:
            return
        if value > _LONGEST_COUNT:
            raise AccuracyError(
                f"the sum over the count `{variable.name}` does not settle",
                f"bound it, as in `where {variable.name} <= 10000`",
            )


def _summed_inside(case: Case, needed: Network, variables: list[Variable]) -> Case:
    """With the discrete variables summed by elimination at each point of the integral."""
    from bayeslang.inference.elimination import evidence_at

    network, gone = case.network, frozenset(variables)
    inside = tuple(factor for factor in network.factors if not gone.isdisjoint(factor.variables))
    summed = Network({variable: needed.laws[variable] for variable in variables}, inside)
    mentioned = frozenset[Variable]().union(
        *(f.variables for f in inside), *(w.parents for w in summed.laws.values())
    )
    outside = in_order(mentioned - gone)

    def total(*values: Value) -> Weight:
        return evidence_at(summed, Point(dict(zip(outside, values, strict=True)), 1))

    factors = (
        *(factor for factor in network.factors if factor not in inside),
        SummedOut(total, *outside, tables=summed.width),
    )
    laws: dict[Variable, Law] = {}
    for (
        variable,
        law,
    ) in network.laws.items():  # A question on what descends from them starts from `unsummed`.
        if variable not in gone and law.parents <= laws.keys():
            laws[variable] = law
    return case.rewritten(
        Network(laws, factors), summed=(*case.summed, *variables), unsummed=case.unsummed or case
    )


def too_many_cases() -> LimitError:
    return LimitError(
        f"the finite unknowns that choose among continuous ones have more than {MOST_CASES:,} joint values",
        "use fewer hypotheses, or a continuous unknown in place of a fine grid",
    )
