"""The range of each variable given those before it, from the laws and from what the factors rule out."""

import math
from collections.abc import Iterable, Sequence

from bayeslang.compiler.factors import rounded
from bayeslang.inference.network import Network
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.events import unwrapped
from bayeslang.model.expression import (
    Expr,
    Operator,
    Term,
    Variable,
    mentions,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Censored, Condition, Factor, Observation
from bayeslang.model.laws import Law
from bayeslang.model.ranges import bounds, ordered
from bayeslang.model.solving import solve_linear


def ranges_in_order(
    network: Network, order: Sequence[Variable]
) -> tuple[dict[Variable, tuple[Term, Term]], list[Term]]:
    """Gives each inequality to the last variable that it mentions, as in Fourier-Motzkin elimination.

    The events that cannot be solved for their variable are returned too.
    """
    place = {variable: position for position, variable in enumerate(order)}
    pending = [event for factor in network.factors for event in _support_events(factor)]
    ranges, unsolved = {}, list[Term]()
    for variable in reversed(order):
        low, high = _own_range(variable, network.laws[variable], place, pending)
        mine = [
            event
            for event in pending
            if max(variables_of([event]), key=lambda v: place.get(v, -1)) is variable
        ]
        for event in (part for each in mine for part in unwrapped(each, variable)):
            if not mentions(event, variable):
                pending.append(event)
                continue
            whole = network.laws[variable].is_discrete
            interval = solve_linear(event, variable, whole) if variable.size is None else None
            if interval is None:
                unsolved.append(event)
            else:
                ends_ = _tightest(interval.low, vectors.largest), _tightest(interval.high, vectors.smallest)
                pending += _between(ends_[0], high) + _between(low, ends_[1])
                low, high = ops.maximum(low, ends_[0]), ops.minimum(high, ends_[1])
        ranges[variable] = rounded(low), rounded(high)
    return ranges, unsolved


def _own_range(
    variable: Variable, law: Law, place: dict[Variable, int], pending: list[Term]
) -> tuple[Term, Term]:
    """The ends of a variable's law; an end that depends on a later variable becomes an event for that one."""
    low, high = law.ends

    def later(end: Term) -> bool:
        return any(place.get(other, -1) > place[variable] for other in variables_of([end]))

    if later(low):
        pending.append(ops.at_most(low, variable))
        low = bounds(low).low
    if later(high):
        pending.append(ops.at_most(variable, high))
        high = bounds(high).high
    return low, high


def _tightest(end: Term, reduce: Operator) -> Term:
    return end if size_of(end) is None else reduce(end)


def _between(low: Term, high: Term) -> list[Term]:
    """The event `low <= high`, unless it is sure."""
    return [event] if isinstance(event := ordered(low, high, strictly=False), Expr) else []


def _support_events(factor: Factor) -> Iterable[Term]:
    """Events outside which the factor is zero."""
    if isinstance(factor, Condition):
        return [event for event in ops.conjuncts(factor.event) if isinstance(event, Expr)]
    if not isinstance(factor, (Observation, Censored)) or not factor.law.has_formula:
        return []
    if bounds(factor.weight).low <= 0:
        return []
    low, high = factor.law.ends
    least, most = (
        (factor.value, factor.value) if isinstance(factor, Observation) else (factor.low, factor.high)
    )
    finite = [(a, b) for a, b in ((low, most), (least, high)) if not ops.is_number(a, -math.inf)]
    return [event for a, b in finite if not ops.is_number(b, math.inf) for event in _between(a, b)]
