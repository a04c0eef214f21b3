"""Draws that are seen only in sorted order, which can then be counted from the least to the greatest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayeslang.inference.enumeration.pools import ValuePool
from bayeslang.model import sequences, vectors
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Substitution, Term, Variable, applies, variables_of

_FEWEST_PLACES = 3
"""For a median or a range it is quicker to count how many draws lie below each value."""


def in_sorted_order(
    terms: Sequence[Term], pools: Mapping[Variable, ValuePool]
) -> tuple[Substitution, dict[Variable, ValuePool]] | None:
    """A change by which the draws of one pool stand for their order statistics, and the pools after it."""
    parts = list(applications(*terms))
    sorts = [part for part in parts if part.operator is sequences.sorted_vector]
    if not sorts:
        return None
    pool, used = pools.get(next(iter(sorts[0].variables))), variables_of(terms)
    draws = [variable for variable, own in pools.items() if own is pool and variable in used]
    whole = [x for x in sorts if x.size == len(draws) and {*vectors.elements(x.arguments[0])} == {*draws}]
    hidden = Substitution(dict.fromkeys(whole, Variable("sorted", len(draws))))
    if pool is None or not whole or not variables_of(map(hidden, terms)).isdisjoint(draws):
        return None
    users = [part for part in parts if any(x is each for x in part.arguments for each in whole)]
    if len(users) < _FEWEST_PLACES and all(applies(x, vectors.take) and x.size is None for x in users):
        return None
    change = Substitution(dict.fromkeys(whole, vectors.stack(*draws)))
    return change, {**pools, **dict.fromkeys(draws, replace(pool, is_sorted=True))}
