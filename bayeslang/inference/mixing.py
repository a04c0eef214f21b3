"""Putting the cases' distributions back together."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.mixture import Mixture
from bayeslang.distributions.table import Table
from bayeslang.inference.cases import Case
from bayeslang.model import operators as ops
from bayeslang.model.expression import Term
from bayeslang.model.ranges import possible_values
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, to_float
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.inference.posterior import Posterior

_FEW = 8


def mixed(parts: list[Marginal], weights: Weight, term: Term) -> Marginal:
    first = parts[0]
    if all(type(part) is Table for part in parts):
        rows = [part.atoms() for part in parts]
        shares = (
            weights[i] * row.weights[k] for i, row in enumerate(rows) if row for k in range(len(row.values))
        )
        values = [value for row in rows if row for value in row.values.tolist()]
        (column,), merged = _merged([(value,) for value in values], list(shares), [term])
        return Table(column, merged)
    if isinstance(first, Family) and all(type(part) is type(first) for part in parts):
        columns = list(zip(*(part.values for part in parts), strict=True))  # type: ignore[attr-defined]
        if all(len(set(column)) == 1 for column in columns):
            return first
        if len(parts) > _FEW:
            return Mixture.over(
                type(first)(*(to_float(arithmetic.array(column)) for column in columns)), weights
            )
    return Mixture(parts, weights)


def joint_outcomes(
    posterior: "Posterior", terms: Sequence[Term], cases: list[Case], weights: Weight | None
) -> tuple[list[Array], Weight]:
    if weights is None and hasattr(cases[0].solution, "outcomes"):
        return cases[0].solution.outcomes(cases[0].terms)
    atoms = [posterior.marginal(term).atoms() for term in terms]
    if len(terms) == 1 and atoms[0]:
        return [atoms[0].values], atoms[0].weights
    columns = [each.values.tolist() if each else [] for each in atoms]
    check_cells(1000 * float(np.prod([len(column) for column in columns], dtype=float)))
    rows, shares = [], []
    for row in product(*columns):
        check_time()
        if not (share := posterior.probability(ops.both(*map(ops.equal, terms, row)))).is_zero:
            rows.append(row)
            shares.append(share)
    return _merged(rows, shares, terms)


def _merged(
    rows: list[tuple[Value, ...]], shares: list[Weight], terms: Sequence[Term]
) -> tuple[list[Array], Weight]:
    """Equal rows added up, with labels in the order declared."""
    groups: dict[tuple[Value, ...], list[Weight]] = {}
    for row, share in zip(rows, shares, strict=True):
        groups.setdefault(row, []).append(share)
    declared = [possible_values(term) for term in terms]
    ranks = [{} if values is None else {x: i for i, x in enumerate(values.tolist())} for values in declared]
    order = sorted(groups, key=lambda row: [rank.get(x, 0) for rank, x in zip(ranks, row, strict=True)])
    totals = Weight.stack([Weight.stack(groups[row]).sum() for row in order])
    return [arithmetic.array(column) for column in zip(*order, strict=True)], totals
