"""Events that hardly any draw would satisfy."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.diagnostics import effective_size
from bayeslang.inference.sampling.sources import as_scalars
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Substitution,
    Term,
    Variable,
    applies,
    rewriter,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Condition
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.interval import Interval

_FEW_HITS = 10
_MOST_BRANCHES = 100


def _positive(event: Term) -> Term:
    """The event with its outer `not` taken inside, where that leaves inequalities."""
    if not applies(event, ops.negation) or not isinstance(inner := event.arguments[0], Apply):
        return event
    if inner.operator is ops.negation:
        return _positive(inner.arguments[0])
    if inner.operator in (ops.both, ops.either):
        dual = ops.either if inner.operator is ops.both else ops.both
        return dual(*(_positive(ops.negation(part)) for part in inner.arguments))
    if inner.operator in (ops.less, ops.at_most):
        return (ops.at_most if inner.operator is ops.less else ops.less)(*reversed(inner.arguments))
    return event


def is_impossible(event: Term) -> bool:
    """Whether the ranges of its terms rule an event out."""
    if not isinstance(event := _positive(event), Apply):
        return not isinstance(event, Variable) and not event
    if event.operator in (ops.both, ops.either):
        return (any if event.operator is ops.both else all)(map(is_impossible, event.arguments))
    if event.operator not in (ops.less, ops.at_most):
        return False
    small, large = map(bounds, event.arguments)
    below = Interval(-math.inf, large.high, False, large.high_closed and event.operator is ops.at_most)
    return small.excludes(below)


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
    network, event = network.pruned([event, *terms]), _positive(event)
    if not all(law.has_transform for law in network.laws.values()):
        return None
    replacements = as_scalars(network, variables_of([event]))
    network, inside = network.substituted(replacements), Substitution(replacements)
    given = Network(network.laws, (*network.factors, Condition(event := inside(event))))
    return None if set(ops.conjuncts(event)) & set(JointDensity(given).conditions) else (given, inside)
