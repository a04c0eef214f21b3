"""Rewritings of a network that leave its posterior as it is, and make it plainer.

Each gives the new network and terms for the variables that it has replaced, or None if it has nothing to do.
"""

from collections.abc import Container, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from bayeslang.inference.network import Network
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import mentions_of, positions_in
from bayeslang.model.events import equation
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Substitution,
    Term,
    Variable,
    always,
    applies,
    in_order,
)
from bayeslang.model.factor_rows import by_variables
from bayeslang.model.factors import Censored, Condition, Factor, LogFactor, Observation, Potential
from bayeslang.model.laws import Density, PointMass, Truncated
from bayeslang.model.ranges import is_discrete
from bayeslang.model.solving import solve_as
from bayeslang.model.vectors import rows, stack, take
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.weight import ONE, Weight

Rewritten: TypeAlias = tuple[Network, dict[Variable, Term]]


def without_point_masses(network: Network) -> Rewritten | None:
    replacements: dict[Variable, Term] = {}
    for variable, law in network.laws.items():
        if isinstance(law, PointMass):
            value = Substitution(replacements)(law.value) if replacements else law.value
            replacements[variable] = (
                value if variable.size is None else ops.add(value, np.zeros(variable.size, int))
            )
    return (network.substituted(replacements), replacements) if replacements else None


def with_single_conditions(network: Network) -> Network | None:
    """With a factor for each event that `and` or a list's equation joins, and none for a sure one."""
    joint = {c: events for c in network.conditions if (events := _joined_events(c))}
    if not joint:
        return None
    single = (Condition(event) for events in joint.values() for event in events if event is not True)
    return Network(network.laws, (*(factor for factor in network.factors if factor not in joint), *single))


def _joined_events(condition: Condition) -> Sequence[Term]:
    event = condition.event
    if applies(event, ops.both) or event is True:
        return ops.conjuncts(event)
    if condition.size is None or not applies(event, ops.equal) or all(map(is_discrete, event.arguments)):
        return ()
    events = rows(event)
    return events if all(equation(Condition(each)) for each in events) else ()


def pinned(network: Network, values: dict[Variable, Term], dropped: Container[Factor] = ()) -> Rewritten:
    """Given that the variables have these values: their laws become observations."""
    draws = (Observation(network.laws[variable], value) for variable, value in values.items())
    factors = (*(factor for factor in network.factors if factor not in dropped), *draws)
    return Network(network.laws, factors).substituted(values), values


def truncated(network: Network) -> Network | None:
    """A condition that keeps one variable between constants becomes part of its law."""
    for factor in network.conditions:
        if factor.size is not None or len(factor.variables) != 1:
            continue
        (variable,) = factor.variables
        law = network.laws[variable]
        if variable.size is not None or law.parents or not law.has_formula:
            continue
        whole = law.is_discrete
        if len(intervals := solve_as(factor.event, variable, whole) or []) != 1:
            continue
        (low, high), own = intervals[0], law.ends
        if always(ops.at_most(low, own[0])) and always(ops.at_most(own[1], high)):
            return Network(network.laws, tuple(f for f in network.factors if f is not factor))
        kept = [Censored(law, ops.subtract(low, 1) if whole else low, high)] if law.is_proper else []
        if isinstance(law, Truncated):
            low, high, law = ops.maximum(low, law.low), ops.minimum(high, law.high), law.base
        factors = (*(f for f in network.factors if f is not factor), *kept)
        return Network(network.laws | {variable: Truncated(law, low, high)}, factors)
    return None


def without_densities(network: Network, chosen: Sequence[Variable]) -> Network:
    """With the `Density` laws of the chosen scalar variables as their bases and factors."""
    laws, factors = dict(network.laws), list(network.factors)
    for variable in chosen:
        if isinstance(law := laws[variable], Density):
            members = law.members or (variable,)
            laws.update(dict.fromkeys(members, law.base))
            factors += [*kernel(law, members), _normalising(law)]
    return Network(laws, tuple(factors))


def kernel(law: Density, variables: tuple[Variable, ...]) -> list[Factor]:
    """The factors that take `law.base` to the unnormalised law. Independent ones stand apart."""
    rename = Substitution(dict(zip(law.bound, variables, strict=True)))
    region = [Condition(event) for event in ops.conjuncts(law.region_of(variables)) if event is not True]
    return [*region, *(LogFactor(log, 1e-15) for log in _log_factors(rename(law.factor)))]


def _log_factors(term: Term, power: Term = 1) -> list[Term]:
    """Terms whose sum is `power × log(term)`, without forming what could overflow."""
    if applies(term, fn.exp):
        exponent = term.arguments[0]
        return [
            ops.multiply(power, part)
            for part in (exponent.arguments if applies(exponent, ops.add) else [exponent])
        ]
    if applies(term, ops.power):
        base, exponent = term.arguments
        even = not isinstance(exponent, Expr) and np.all(exponent % 2 == 0)
        return _log_factors(fn.absolute(base) if even else base, ops.multiply(power, exponent))
    if applies(term, ops.divide):
        return _log_factors(term.arguments[0], power) + _log_factors(term.arguments[1], ops.negate(power))
    if applies(term, ops.multiply):
        # Factors in the same variables stay together, since two of them may both be negative.
        groups: dict[object, list[Term]] = {}
        for factor in term.arguments:
            apart = applies(factor, fn.exp) or not isinstance(factor, Expr)
            groups.setdefault(id(factor) if apart else factor.variables, []).append(factor)
        if len(groups) > 1 and (isinstance(term.arguments[0], Expr) or np.all(term.arguments[0] > 0)):
            return [part for group in groups.values() for part in _log_factors(ops.multiply(*group), power)]
    return [] if ops.is_number(term, 1) else [ops.multiply(power, fn.log(term))]


def _normalising(law: Density) -> Factor:
    parents = in_order(law.parents)

    def reciprocal(*values: Value) -> Weight:
        ndim = max(
            (len(shape_of(x)) - (v.size is not None) for v, x in zip(parents, values, strict=True)), default=0
        )
        return ONE / law.normaliser(Point(dict(zip(parents, values, strict=True)), ndim))

    return Potential(reciprocal, *parents)


def with_scalars(network: Network, variable: Variable, terms: Sequence[Term]) -> Rewritten:
    """With a scalar variable for each element of `variable` that is mentioned."""
    law = network.laws[variable]
    mentions = [term for factor in network.factors if variable in factor.variables for term in factor.terms]
    mentions += [term for child in network.laws.values() if variable in child.parents for term in child.terms]
    used = used_positions(variable, [*terms, *mentions])
    scalars = vectors.scalars(variable, law, used)
    places = np.zeros(variable.size or 0, dtype=np.int64)
    places[used] = np.arange(len(used))
    replacements: dict[Variable, Term] = {
        variable: Apply(take, (stack(*scalars), places), variable.size) if scalars else places
    }
    if len(used) == variable.size:
        replacements = {variable: stack(*scalars)}
    network = network.substituted(replacements)
    if not law.parents and network.factors:
        # The rows of independent elements fall apart.
        new = frozenset(scalars)
        parts = (
            by_variables(f) if len(f.variables) > 1 and f.variables <= new else [f] for f in network.factors
        )
        network = Network(network.laws, tuple(chain.from_iterable(parts)))
    return network, replacements


def used_positions(variable: Variable, terms: Sequence[Term]) -> list[int]:
    return sorted({k for mention in set(mentions_of(variable, terms)) for k in positions_in(mention)})
