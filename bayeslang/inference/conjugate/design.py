"""Normal data and priors as the rows of a design matrix, grouped by the unknown scale that they share."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bayeslang.inference.conjugate.gaussian import Gaussian
from bayeslang.model import operators as ops
from bayeslang.model.algebra import affine
from bayeslang.model.expression import Apply, Expr, Term, Variable, applies, as_value, size_of, variables_of
from bayeslang.model.factor_rows import equal_rows
from bayeslang.model.products import factorised
from bayeslang.model.vectors import take
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.rational_array import as_objects

MOST_SCALES = 300

Regressor = tuple[Expr, int | None] | None
"""An element of a variable, a scalar term with no position, or None for the constant."""


class DesignEntries(NamedTuple):
    """In each row, `values` stands in the column of `term`'s element at `positions`."""

    term: Expr | None
    positions: Array | None
    values: Array

    @property
    def columns(self) -> list[Regressor]:
        if self.term is None or self.positions is None:
            return [None if self.term is None else (self.term, None)]
        return [(self.term, position) for position in np.unique(self.positions).tolist()]

    def rows(self, index: Array) -> "DesignEntries":
        return DesignEntries(
            self.term, None if self.positions is None else self.positions[index], self.values[index]
        )


class DesignRows(NamedTuple):
    """Rows whose squares count `weights / unit` times."""

    entries: list[DesignEntries]
    weights: Array
    unit: Term


def design(gaussian: Gaussian, rows: int | None, block: Collection[Variable]) -> list[DesignRows] | None:
    """The rows of `gaussian`, if they have constant slopes in `block` and a scale that is free of it."""
    if not variables_of(gaussian[1:]).isdisjoint(block) or isinstance(gaussian.weight, Expr):
        return None
    count, scale = 1 if rows is None else rows, factorised(gaussian.variance)
    entries, unit = _entries(gaussian.residual, block, count), scale.unit
    if entries is None:
        return None
    weights = _filled(arithmetic.divide(gaussian.weight, scale.constant), count)
    if size_of(unit) is None:
        return [DesignRows(entries, weights, unit)]
    groups, firsts = equal_rows([unit], count)
    if len(firsts) > MOST_SCALES:
        return None
    chosen = (np.flatnonzero(groups == group) for group in range(len(firsts)))
    return [DesignRows([e.rows(i) for e in entries], weights[i], take(unit, int(i[0]))) for i in chosen]


def matrix(
    parts: list[DesignRows], columns: dict[Regressor, int], unrounded: bool = False
) -> tuple[list[int], list[Array], Array]:
    """The numbers of the columns that `parts` use, those columns, and the rows' weights.

    If `unrounded`, long columns of fractions stay fractions, which is slow.
    """
    weights = np.concatenate([part.weights for part in parts])
    every = [entries for part in parts for entries in part.entries]
    exact = all(arithmetic.is_exact(entries.values) for entries in every)
    used = sorted({columns[column] for entries in every for column in entries.columns})
    kind = np.result_type(np.int64, *{entries.values.dtype for entries in every}) if exact else np.float64
    table = np.zeros((len(used), len(weights)), dtype=object if unrounded else kind)
    start = 0
    for part in parts:
        rows = np.arange(start, start := start + len(part.weights))
        for entries in part.entries:
            numbers = np.searchsorted(used, [columns[column] for column in entries.columns])
            if entries.positions is not None:
                numbers = numbers[np.unique(entries.positions, return_inverse=True)[1]]
            table[numbers, rows] += as_objects(entries.values) if unrounded else entries.values.astype(kind)
    return used, list(table), weights


def _entries(term: Term, block: Collection[Variable], count: int) -> list[DesignEntries] | None:
    if not isinstance(term, Expr):
        return [DesignEntries(None, None, _filled(term, count))]
    if term.size is None and term.variables.isdisjoint(block):
        return [DesignEntries(term, None, _filled(1, count))]
    if term.variables.isdisjoint(block) and applies(term, ops.add):
        found = [_entries(part, block, count) for part in term.arguments]
        return None if None in found else [entries for part in found for entries in part or ()]
    form = affine(term, term.variables.intersection(block) or term.variables)
    if form is None or any(isinstance(slope, Expr) for slope in form.slopes.values()):
        return None
    if (entries := _entries(form.offset, block, count)) is None:
        return None
    for atom, slope in form.slopes.items():
        vector, index = atom.arguments if isinstance(atom, Apply) else (atom, np.arange(atom.size or 0))
        entries.append(
            DesignEntries(
                vector,
                None if vector.size is None else _filled(index, count),
                _filled(as_value(slope), count),
            )
        )
    return entries


def _filled(value: Value, count: int) -> Array:
    return arithmetic.broadcast(
        value if isinstance(value, np.ndarray) else arithmetic.array([value]), (count,)
    )
