"""Events that hardly any draw would satisfy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import MOST_LIMITED, Network
from bayeslang.inference.sampling.diagnostics import effective_size
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.events import is_impossible, without_not
from bayeslang.model.expression import (
    Expr,
    Point,
    Substitution,
    Term,
    applies,
    in_order,
    rewriter,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Condition
from bayeslang.model.vectors import scalars, stack
from bayeslang.numerics.arithmetic import Array, to_float

_FEW_HITS = 10
_MOST_BRANCHES = 100


class RareBranch(NamedTuple):
    event: Term
    """What a comparison in a term hardly ever does. Of a vector, what its elements hardly ever do."""
    usual: Term
    taken: Term
    """The term as it is while a single such event does not happen, and while it does."""
    jump: float
    """Roughly how far it moves the term."""


def rare_branches(term: Term, pilot: Callable[[], tuple[Array, Point]]) -> list[RareBranch]:
    """The branches of a term that few of the pilot's draws take, or none: a rare loss may be a large one."""
    term, found = rewriter(_with_choice)(term), []
    for event in [part for part in applications(term) if part.operator in ops.COMPARISONS][:_MOST_BRANCHES]:
        weights, point = pilot()
        share = np.broadcast_to(point.value(event), (event.size or 1, len(weights))) @ weights / weights.sum()
        is_rare = np.minimum(share, 1 - share) * effective_size(weights) < _FEW_HITS
        rare = event if share[is_rare.argmax()] < 0.5 else ops.negation(event)
        if not is_rare.any() or (event.size is None and is_impossible(rare)):
            continue
        flipped = ops.unequal(event, is_rare if event.size else True)
        moves = to_float(point.value(substitute(term, {event: flipped}))) - to_float(point.value(term))
        jump = np.nan_to_num(np.abs(moves), posinf=0.0) * weights
        sides = (rare is not event, rare is event)
        usual, taken = (term if event.size else substitute(term, {event: side}) for side in sides)
        found.append(RareBranch(rare, usual, taken, float(jump.sum() / weights.sum())))
    return found


def _with_choice(term: Term) -> Term | None:
    """A floor or a cap, as in `max(loss - limit, 0)`, written as a comparison."""
    if (applies(term, ops.maximum) or applies(term, ops.minimum)) and not isinstance(term.arguments[0], Expr):
        limit, rest = term.arguments[0], rewriter(_with_choice)(term.operator(*term.arguments[1:]))
        return ops.where(
            ops.less(limit, rest), *((rest, limit) if term.operator is ops.maximum else (limit, rest))
        )
    return None


def within(network: Network, event: Term, *terms: Term) -> tuple[Network, Substitution] | None:
    """The network given an event, and what becomes of `terms` in it.

    None unless the event only narrows its variables' ranges, and so hides no modes.
    """
    network, event = network.pruned([event, *terms]), without_not(event)
    if not all(law.has_transform for law in network.laws.values()):
        return None
    short = (v for v in in_order(variables_of([event])) if 0 < (v.size or 0) <= MOST_LIMITED)
    replacements = {variable: stack(*scalars(variable, network.laws[variable])) for variable in short}
    network, inside = network.substituted(replacements), Substitution(replacements)
    given = Network(network.laws, (*network.factors, Condition(event := inside(event))))
    return None if set(ops.conjuncts(event)) & set(JointDensity(given).conditions) else (given, inside)
