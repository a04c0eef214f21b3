"""Which unknowns are draws from the same values, and whether a question calls for counting them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import sequences, vectors
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Point, Term, Variable, applies, variables_of
from bayeslang.model.laws import Categorical, Density, Law, Parametric
from bayeslang.model.laws.dealing import deals, pack_of
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight_arrays import whole_multiples

_SMALL = 1000
"""Up to this many joint values, one table is quick and exact."""
_MANY_USES = 3
"""With fewer mentions of each draw, as in a sum, elimination does as well."""


@dataclass(eq=False)
class ValuePool:
    """Values with whole weights. In a deal each weight is a number of cards, which are not put back."""

    values: Array
    weights: Array
    is_dealt: bool = False
    is_sorted: bool = False
    """Whether its draws stand for their order statistics, and so are not alike."""

    @property
    def is_uniform(self) -> bool:
        return not self.is_sorted and bool(np.all(self.weights == 1))


def pools_of(laws: Mapping[Variable, Law]) -> dict[Variable, ValuePool]:
    """The pool of each variable that has one. A `where` may limit a draw by earlier ones."""
    pools: dict[Variable, ValuePool] = {}
    for pack, cards in deals(laws).items():
        pools.update(dict.fromkeys(cards, ValuePool(pack.values, pack.counts, is_dealt=True)))
    shared: dict[object, ValuePool] = {}
    for variable, law in laws.items():
        is_open = variable not in pools and variable.size is None and law.parents <= pools.keys()
        if is_open and (found := _drawn_from(law)):
            pools[variable] = shared.setdefault(*found)
    return pools


def _drawn_from(law: Law) -> tuple[object, ValuePool] | None:
    if isinstance(law, Density) and len(law.bound) == 1 and ops.is_number(law.factor, 1):
        law = law.base
    return None if law.parents else law.cache.computed("pool", lambda: _constant_pool(law))


def _constant_pool(law: Law) -> tuple[object, ValuePool] | None:
    """With a key that equal pools share. None unless the values are finite and their chances exact."""
    if not law.is_discrete or (values := law.possible_values) is None:
        return None
    if isinstance(law, Parametric) and law.family.has_equal_masses:
        return law.parameters, ValuePool(values, np.ones(len(values), dtype=np.int64))
    if isinstance(law, Categorical) and law.probabilities is None:
        weights = np.ones(len(values), dtype=np.int64)
    else:
        exact = law.mass(values, Point(ndim=1)).exact
        if exact is None or (multiples := whole_multiples(np.asarray(exact))) is None:
            return None
        weights = multiples[0]
    return (tuple(values.tolist()), tuple(weights.tolist())), ValuePool(values, weights)


def needs_counting(law: Law) -> bool:
    """Whether a draw rests on others in a way that makes its own table large."""
    if pack_of(law):
        return True
    return isinstance(law, Density) and bool(law.parents) and _joint_size([*law.parents, *law.bound]) > _SMALL


def tangles(term: Term) -> bool:
    """Whether a term sorts many draws, compares them for equality, or tests each of them many times."""
    if not isinstance(term, Expr) or len(term.variables) < 2:
        return False
    draws = {v for v in term.variables if hasattr(v, "law") and not v.law.parents and _joint_size([v]) > 2}
    if _joint_size(draws) <= _SMALL or len(draws) < 2:
        return False
    uses = 0
    for part in applications(term):
        if part.operator in (sequences.sorted_vector, sequences.value_count) or compares(part, draws):
            return True
        if part.operator is not vectors.stack:
            used = (x for x in part.arguments if isinstance(x, Variable) or applies(x, vectors.stack))
            uses += len(variables_of(used) & draws)
    return uses >= _MANY_USES * len(draws)


def compares(term: Apply, draws: Iterable[Variable]) -> bool:
    """Whether a term says that two of the draws are equal, or that they are not."""
    if term.operator not in (ops.equal, ops.unequal):
        return False
    return all(isinstance(x, Variable) and x in draws for x in term.arguments)


def _joint_size(variables: Iterable[Variable]) -> int:
    """A variable without a finite list of values counts for nothing."""
    lists = (v.law.possible_values for v in variables if hasattr(v, "law"))
    return math.prod(len(values) for values in lists if values is not None)
