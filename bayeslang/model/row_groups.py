"""A factor's rows, in groups that mention the same variables."""

from collections.abc import Iterator

import numpy as np

from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.expression import Apply, Term, size_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_time


def by_variables(factor: Factor) -> Iterator[Factor]:
    """Factors with the same product, one for each group."""
    groups = np.zeros(factor.size or 0, dtype=np.intp)
    for term in factor.terms:
        for key in _row_keys(term) if size_of(term) == factor.size else ():
            groups = np.unique(groups * (int(key.max()) + 2) + key + 1, return_inverse=True)[1]
    if not groups.any() and factor.size != 1:
        yield factor
        return
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        check_time()
        yield factor.rows(rows if len(rows) > 1 else int(rows[0]))


def _row_keys(term: Term) -> list[Array]:
    """Whole numbers, one an element, that are all equal for two elements only if they mention the same."""
    if not isinstance(term, Apply) or term.size is None:
        return []
    first = term.arguments[0]
    if term.operator is vectors.stack:
        return [np.arange(term.size)]
    if term.operator is vectors.take:
        index = term.arguments[1]
        return [key[index] for key in _row_keys(first)] if isinstance(index, np.ndarray) else _row_keys(index)
    keys = [key for argument in term.arguments for key in _row_keys(argument)]
    return (
        [*keys, first.astype(np.intp)]
        if term.operator is ops.select and isinstance(first, np.ndarray)
        else keys
    )
