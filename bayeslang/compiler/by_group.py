"""A log likelihood split among the positions of some lists, where each row of the data touches one."""

from collections.abc import Collection, Sequence

import numpy as np

from bayeslang.compiler.factors import stabilised
from bayeslang.compiler.log_density import log_likelihood
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Expr, Term, Variable, Walk, applies, variables_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array


def by_group(factors: Sequence[Factor], members: Collection[Variable]) -> Term | None:
    """The factors' logarithm for each group; None if some row touches two."""
    size = next(iter(members)).size or 0
    groups_of = Walk(lambda term, of: _groups_of(term, of, members))

    def apart(log: Term) -> Term | None:
        if not isinstance(log, Apply) or log.variables.isdisjoint(members):
            return ops.divide(log, size)
        if applies(log, ops.multiply) and not isinstance(log.arguments[0], Expr) and len(log.arguments) == 2:
            return None if (rest := apart(log.arguments[1])) is None else ops.multiply(log.arguments[0], rest)
        if log.operator is ops.add:
            parts = [part for each in log.arguments if (part := apart(each)) is not None]
            return ops.add(*parts) if len(parts) == len(log.arguments) else None
        if log.operator is not vectors.total or (index := groups_of(rows := log.arguments[0])) is None:
            return None
        return rows if np.array_equal(index, np.arange(size)) else vectors.GroupSums(index, size)(rows)

    logs = apart(ops.add(*(log_likelihood(part) for factor in factors for part in stabilised(factor))))
    return None if logs is None else ops.spread(logs, size)


def _groups_of(term: Term, of: Walk[Array | None], members: Collection[Variable]) -> Array | None:
    """For each element of a term that mentions the members, the one group that it depends on."""
    if not isinstance(term, Apply):
        assert isinstance(term, Variable)
        return np.arange(term.size or 0)
    found = [of(x) for x in term.arguments if isinstance(x, Expr) and not x.variables.isdisjoint(members)]
    if (first := found[0]) is None or any(x is None or not np.array_equal(first, x) for x in found[1:]):
        return None
    if term.operator is vectors.take:
        vector, index = term.arguments
        if variables_of([vector]).isdisjoint(members):
            return first
        return first[index] if isinstance(index, np.ndarray) else None
    if isinstance(term.operator, vectors.GroupSums):
        groups = np.arange(term.size or 0) % (first.max() + 1)
        groups[term.operator.index] = first
        return groups if np.array_equal(groups[term.operator.index], first) else None
    return first if term.operator.elementwise else None
