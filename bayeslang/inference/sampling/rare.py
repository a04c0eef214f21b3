"""Events that hardly any draw would satisfy."""

import math

from bayeslang.inference.geometry.density import JointDensity
from bayeslang.inference.network import Network
from bayeslang.inference.sampling.sources import as_scalars
from bayeslang.model import operators as ops
from bayeslang.model.expression import Apply, Term, Variable, applies, substitute, variables_of
from bayeslang.model.factors import Condition
from bayeslang.model.laws import Density, Dirichlet
from bayeslang.model.ranges import bounds, has_atoms
from bayeslang.numerics.interval import Interval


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


def within(network: Network, event: Term) -> Network | None:
    """The network given an event, if the event only narrows its variables' ranges and so hides no modes."""
    network, event = network.pruned([event]), _positive(event)
    if any(has_atoms(law) or isinstance(law, Dirichlet | Density) for law in network.laws.values()):
        return None
    replacements = as_scalars(network, variables_of([event]))
    network, event = network.substituted(replacements), substitute(event, replacements)
    given = Network(network.laws, (*network.factors, Condition(event)))
    return None if set(ops.conjuncts(event)) & set(JointDensity(given).conditions) else given
