"""Laws and factors as tables of weights."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeGuard

import numpy as np

from bayeslang.inference.elimination.cells import EXACT_CELLS, Link, from_weight, indicator
from bayeslang.inference.elimination.grid import CHUNK, Domain, Domains, ValueGrid
from bayeslang.model.expression import Apply, Point, Term, Variable, as_array, as_value, size_of
from bayeslang.model.factors import Condition, Factor, ObservedDraws
from bayeslang.model.laws import Categorical, Law, PointMass, Switch
from bayeslang.model.laws.conditional import ConditionalRows
from bayeslang.model.undefined_cells import Undefined
from bayeslang.model.vectors import Position, smallest
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Mask, Value
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import (
    MAX_SPAN,
    CellArray,
    ExactWeights,
    LogWeights,
    ScaledWeights,
    WeightArray,
)


class CellTable(NamedTuple):
    cells: CellArray
    invalid: CellArray | None = None
    """Marks the cells that are undefined. They count as 1, until it is known whether they are possible."""


def function_table(grid: ValueGrid, term: Term) -> tuple[Domain, Link]:
    values, undefined = grid.tabulate(term)
    some = bool(undefined.any())
    if some:
        filler = values[undefined.argmin()] if not undefined.all() else 0
        values = arithmetic.masked(undefined, arithmetic.scalar(filler), values)
    values, positions = distinct(values)
    if some:
        values, positions = (
            arithmetic.joined([values, values[:1]]),
            np.where(undefined, len(values), positions),
        )
    link = Link(positions.astype(np.int32).reshape(grid.shape), len(values))
    return Domain(values, any(domain.cut for domain in grid.domains), some), link


def conditional_table(space: Domains, law: Law) -> tuple[Domain, CellTable] | None:
    """A constant table, or a choice among some, with no evaluation but that of the choice."""
    if isinstance(law, Categorical) and not law.parents:
        if law.probabilities is not None:
            return Domain(law.values), CellTable(from_weight(Weight.of(as_value(law.probabilities))))
        count = len(law.values)
        if count > EXACT_CELLS:
            return Domain(law.values), CellTable(
                ScaledWeights(np.full(count, 1 / count), 0, count.bit_length(), 2**-53)
            )
        return Domain(law.values), CellTable(ExactWeights(np.ones(count, dtype=object), count))
    if isinstance(law, Categorical) and (table := _from_array(space, law.probabilities)):
        return Domain(law.values), CellTable(table)
    if not is_conditional_table(law):
        return None
    rows = [_row(branch) for branch in law.branches]
    values, columns = distinct(arithmetic.array([value for row in rows for value in row]))
    grid = ValueGrid(space, space.axes(law.parents))
    check_cells(max(grid.size, len(rows)) * len(values))
    entries = arithmetic.array([probability for row in rows for probability in row.values()])
    matrix = np.zeros((len(rows), len(values)), dtype=entries.dtype)
    matrix[np.repeat(np.arange(len(rows)), list(map(len, rows))), columns] = entries
    index, undefined = grid.tabulate(law.index)
    chosen = np.where(undefined, 0, index).astype(np.intp).reshape(grid.shape)
    invalid = (
        indicator(np.repeat(undefined, len(values)).reshape(*grid.shape, -1)) if undefined.any() else None
    )
    return Domain(values), CellTable(
        from_weight(Weight.of(matrix)).moved(lambda array: array[chosen]), invalid
    )


def _from_array(space: Domains, shares: Term | None) -> WeightArray | None:
    """A table that is an array already, if its parents have the values that it was written for."""
    if not isinstance(shares, Apply) or not isinstance(rows := shares.operator, ConditionalRows):
        return None
    parents, axes = shares.arguments, space.axes(shares.variables)
    if set(axes) != set(parents) or len(axes) < len(parents):
        return None
    if any(
        space.domains[v].values.tolist() != list(keys) for v, keys in zip(parents, rows.keys, strict=True)
    ):
        return None
    order = [*map(parents.index, axes), len(axes)]
    if rows.weights.size <= EXACT_CELLS // 10 and (whole := rows.whole_weights) is not None:
        totals = whole.sum(axis=-1, keepdims=True)
        if (unit := math.lcm(*set(totals.ravel().tolist()))) < 2**62:
            return ExactWeights((whole * (unit // totals)).transpose(order).astype(object, order="C"), unit)
    floats = np.ascontiguousarray((rows.weights / rows.weights.sum(axis=-1, keepdims=True)).transpose(order))
    return ScaledWeights(floats, 0, MAX_SPAN, (floats.shape[-1] + 3) * EPSILON / 2).measured()


def is_listed(law: Law) -> bool:
    """Whether a law is written out as a table, which may have a row for each value of its parents."""
    if not isinstance(law, Categorical):
        return is_conditional_table(law)
    shares = law.probabilities
    return not law.parents or (isinstance(shares, Apply) and isinstance(shares.operator, ConditionalRows))


def is_conditional_table(law: Law) -> TypeGuard[Switch]:
    """Whether a law lists a constant table for each value, or tuple of values, of some variables."""
    if not isinstance(law, Switch):
        return False
    index = law.index
    keys = index.arguments if isinstance(index, Apply) and isinstance(index.operator, Position) else [None]
    if len(law.parents) > 2 and not all(isinstance(key, Variable) for key in keys):
        return False
    return all(isinstance(row, (Categorical, PointMass)) and not row.parents for row in law.branches)


def _row(law: Law) -> dict[Value, Value]:
    if isinstance(law, PointMass):
        return {as_value(law.value): 1}
    assert isinstance(law, Categorical)
    if law.probabilities is None:
        return dict.fromkeys(law.values.tolist(), arithmetic.divide(1, len(law.values)))
    return dict(zip(law.values.tolist(), as_array(law.probabilities).tolist(), strict=True))


def law_table(grid: ValueGrid, law: Law, variable: Variable) -> CellTable:
    def weigh(point: Point) -> Weight:
        return law.mass(point.value(variable), point)

    return _tabulated(grid, law.terms, weigh, lambda undefined: undefined.in_law(law))


def factor_table(grid: ValueGrid, factor: Factor) -> CellTable:
    if isinstance(factor, Condition):
        holds, marks = grid.tabulate(factor.event if factor.size is None else smallest(factor.event))
        invalid = indicator(marks.reshape(grid.shape)) if marks.any() else None
        return CellTable(indicator(((holds != 0) | marks).reshape(grid.shape)), invalid)

    def find(undefined: Undefined) -> Mask:
        if isinstance(factor, ObservedDraws):
            return undefined.in_law(factor.law) | undefined.in_terms(factor.data)
        return undefined.in_terms(factor.terms)

    def weigh(point: Point) -> Weight:
        weight = factor.likelihood(point)
        if weight.exact is not None:
            return weight
        from bayeslang.compiler.factors import stabilised
        from bayeslang.compiler.stable import saturates

        if not saturates(*factor.terms):
            return weight
        return reduce(Weight.__mul__, (part.likelihood(point) for part in stabilised(factor)))

    return _tabulated(grid, factor.terms, weigh, find)


def _tabulated(
    grid: ValueGrid,
    terms: tuple[Term, ...],
    weigh: Callable[[Point], Weight],
    find: Callable[[Undefined], Value],
) -> CellTable:
    """`find` tells the cells at which there is nothing to `weigh`."""
    rows = max([1, *(size_of(term) or 1 for term in terms)])
    logs, errors, invalid = np.empty(grid.size), np.empty(grid.size), np.empty(grid.size, dtype=bool)
    for chunk in grid.chunks(max(1, CHUNK // rows)):
        point, undefined = grid.at(chunk)
        invalid[chunk] = find(undefined)
        cells = chunk[~invalid[chunk]]
        if not len(cells):
            continue
        weight = weigh(point if len(cells) == len(chunk) else grid.at(cells)[0])
        if weight.exact is not None and len(chunk) == grid.size <= EXACT_CELLS:
            exact = np.ones(grid.size, dtype=object)
            exact[cells] = weight.exact
            invalid |= exact < 0
            return _with_invalid(
                from_weight(Weight.of(np.where(invalid, 1, exact).reshape(grid.shape))), invalid
            )
        logs[cells], errors[cells] = weight.log, weight.log_error
    invalid |= ~(logs < np.inf)
    logs[invalid], errors[invalid | (logs == -np.inf)] = 0.0, 0.0
    return _with_invalid(
        LogWeights(logs.reshape(grid.shape), errors.reshape(grid.shape), 0).measured(), invalid
    )


def _with_invalid(cells: WeightArray, invalid: Array) -> CellTable:
    return CellTable(cells, indicator(invalid.reshape(cells.array.shape)) if invalid.any() else None)
