"""Following a plan's steps to its cases, and doing the few steps that need numbers."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

from bayeslang.caching import Cache
from bayeslang.errors import AccuracyError
from bayeslang.inference.cases.case import Case, total_evidence
from bayeslang.inference.network import Network
from bayeslang.inference.planning.methods import elimination_for
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.splitting import MOST_CASES, ByCount, ByOutcome, too_many_cases, with_value
from bayeslang.inference.planning.steps import next_step, update_key
from bayeslang.model.algebra import collected
from bayeslang.model.factors import Factor, Potential
from bayeslang.model.inputs import check_values
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight

_LONGEST_COUNT = 3000
_MOST_CENTRED = 24
"""More separate problems than this wait for a question to say which of them matter."""


def cases_of(plan: Plan, cache: Cache) -> list[Case]:
    check_values(plan.network.laws)
    pending: list[Iterator[Plan | Case]] = [iter([plan])]
    done: list[Case] = []
    while pending:
        check_time()
        if (current := next(pending[-1], None)) is None:
            pending.pop()
        elif isinstance(current, Plan):
            pending.append(iter(_further(current, cache)))
        elif len(done) < MOST_CASES:
            done.append(current)
        else:
            raise too_many_cases()
    return done


def evidence(network: Network) -> Weight:
    """Of a network that stands alone, and so shares no work."""
    return total_evidence(cases_of(Plan(network), Cache()))


def _further(plan: Plan, cache: Cache) -> Iterable[Plan | Case]:
    match further := next_step(plan):
        case None:
            return [_shifted(plan, cache) or Case(plan, cache)]
        case Plan():
            return [further]
        case ByOutcome():
            return _by_outcome(further, cache)
        case ByCount():
            return _by_count(further, cache)
    return further


def _shifted(plan: Plan, cache: Cache) -> Plan | None:
    """With each narrow mode that is far from zero moved there."""
    network = plan.network
    if not 0 < len(network.unconditioned.informed) <= _MOST_CENTRED or network.pruned(plan.terms).is_discrete:
        return None
    from bayeslang.inference.quadrature.centring import shifted_to_modes

    if (moved := shifted_to_modes(network, cache)) is None:
        return None
    plan = plan.rewritten(*moved)
    return plan._replace(terms=tuple(map(collected, plan.terms)), updated=update_key(plan.network))


def _by_outcome(split: ByOutcome, cache: Cache) -> Iterator[Plan]:
    plan, finite, wanted = split
    solver = elimination_for(finite, cache)
    if solver.evidence.is_zero:
        return
    columns, shares = solver.outcomes(wanted)
    if len(columns[0]) > MOST_CASES:
        raise too_many_cases()
    weights = shares * solver.evidence
    for row, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        chosen = dict(zip(wanted, values, strict=True))
        fixed = plan.network.substituted(chosen)
        weighted = Network(fixed.laws, (*fixed.factors, _constant(weights[row])))
        yield plan.rewritten(weighted, chosen, summed=(*plan.summed, *wanted))


def _constant(weight: Weight) -> Factor:
    return Potential(lambda: weight)


def _by_count(split: ByCount, cache: Cache) -> Iterator[Case]:
    """An unbounded count is followed until its terms have long been falling and negligible."""
    plan, variable = split
    greatest, negligible = -math.inf, 0
    for value in count(int(plan.network.laws[variable].support.low)):
        cases = cases_of(with_value(plan, variable, value), cache)
        log = float(total_evidence(cases).log)
        greatest, negligible = max(greatest, log), negligible + 1 if log < greatest - 40 else 0
        yield from cases
        if negligible > 5:
            return
        if value > _LONGEST_COUNT:
            raise AccuracyError(
                f"the sum over the count `{variable.name}` does not settle",
                f"bound it, as in `where {variable.name} <= 10000`",
            )
