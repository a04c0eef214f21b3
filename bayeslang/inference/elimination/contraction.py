"""One step of elimination: multiply some tensors, and sum over the variables that are not kept."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import attrgetter
from typing import Any

import numpy as np

from bayeslang.inference.elimination.cells import Link, Tensor
from bayeslang.inference.elimination.summation import ArrangedSum, summation
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import EPSILON, Array
from bayeslang.numerics.distinct import sum_by_group
from bayeslang.numerics.limits import check_cells
from bayeslang.numerics.weight_arrays import (
    MAX_SPAN,
    CellArray,
    ExactWeights,
    LogWeights,
    ScaledWeights,
    WeightArray,
)

TableScope = tuple[Variable, ...]
ENTANGLED = "too many unknowns depend on each other at once; observe some of them, or simplify the model"
_IN_PAIRS = 64
"""A longer sum to one number is left to `sum`, which adds in pairs and so rounds less."""
_EXACT = frozenset({ExactWeights})
_array, _denominator, _rounded = attrgetter("array"), attrgetter("denominator"), attrgetter("rounded")


class TensorProduct:
    """The grid on which tensors are multiplied. A link's output is a function on it, and takes no axis."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self.sizes = {v: size for t in tensors for v, size in zip(t.scope, t.shape, strict=True)}
        self._links = {t.scope[-1]: t for t in tensors if isinstance(t.cells, Link)}
        self._tables = [t for t in tensors if not isinstance(t.cells, Link)]
        self.axes = [variable for variable in self.sizes if variable not in self._links]
        self.shape = tuple(self.sizes[axis] for axis in self.axes)
        check_cells(math.prod(self.shape), ENTANGLED)
        self._positions: dict[Variable, Array] = {}

    def positions(self, variable: Variable) -> Array:
        """The position of a variable's value at each cell, in a shape that broadcasts to the grid's."""
        if variable not in self._positions:
            if link := self._links.get(variable):
                positions = link.cells.array[tuple(map(self.positions, link.scope[:-1]))]
            else:
                shape = [-1 if axis is variable else 1 for axis in self.axes]
                positions = np.arange(self.sizes[variable]).reshape(shape)
            self._positions[variable] = positions
        return self._positions[variable]

    def groups(self, scope: TableScope) -> Array:
        """For each cell, where it falls in a flat table over `scope`."""
        groups = np.zeros((), dtype=np.intp)
        for variable in scope:
            groups = groups * self.sizes[variable] + self.positions(variable)
        return np.broadcast_to(groups, self.shape).ravel()

    def spread(self, scope: TableScope, array: Array) -> Array:
        index: Any = (*map(self.positions, scope), ...)
        return array if list(scope) == self.axes else array[index]

    def multiplied(self, arrays: Sequence[Array], operation: np.ufunc = np.multiply) -> Array:
        """The flat grid of the tables' `arrays`, combined."""
        parts = [self.spread(t.scope, array) for t, array in zip(self._tables, arrays, strict=True)]
        whole = reduce(operation, parts) if parts else operation.identity
        return np.broadcast_to(whole, self.shape).ravel()

    def logs(self) -> LogWeights:
        parts = [numbers(table.cells).rounded.logs() for table in self._tables]
        logs = self.multiplied([part.array for part in parts], np.add)
        errors = self.multiplied([part.errors for part in parts], np.add)
        rounding = len(parts) * EPSILON * np.where(logs > -np.inf, np.abs(logs), 0.0)
        return LogWeights(
            logs.astype(float, copy=False), errors + rounding, sum(part.shift for part in parts)
        )


def numbers(cells: CellArray) -> WeightArray:
    assert isinstance(cells, WeightArray)
    return cells


def contract(
    tensors: Sequence[Tensor], keep: TableScope, exact: bool, arranged: ArrangedSum | None = None
) -> Tensor:
    """The sum of the product over all but `keep`. It is exact if that is asked for and its parts are.

    `arranged` is their `arrangement`, if the caller has kept that.
    """
    tables: list[Any] = [cells for _, cells in tensors if type(cells) is not Link]
    if arranged is None and 0 < len(tables) == len(tensors):
        arranged = arrangement(tensors, keep)
    if exact and _EXACT.issuperset(map(type, tables)):
        total, _ = _summed(tensors, list(map(_array, tables)), keep, object, arranged)
        return Tensor(keep, ExactWeights(total, math.prod(map(_denominator, tables))))
    tables = list(map(_rounded, tables))
    if (span := _span(tables)) > MAX_SPAN:
        tables = [table.measured() if type(table) is ScaledWeights else table for table in tables]
        if (span := _span(tables)) > MAX_SPAN:
            return Tensor(keep, _summed_logs(TensorProduct(tensors), keep))
    total, terms = _summed(tensors, list(map(_array, tables)), keep, float, arranged)
    additions = terms if keep else min(terms, _IN_PAIRS)
    shift, error = 0, EPSILON * (len(tables) + additions) / 2
    for table in tables:
        shift, error = shift + table.shift, error + table.error
    return Tensor(keep, ScaledWeights(total, shift, span + terms.bit_length(), error))


def arrangement(tensors: Sequence[Tensor], keep: TableScope) -> ArrangedSum:
    """For tables, which are no links. A long sum to one number keeps its terms apart."""
    sizes: dict[Variable, int] = {}
    for scope, cells in tensors:
        sizes.update(zip(scope, cells.array.shape, strict=True))
    number = list(sizes).index
    axes = tuple([tuple(map(number, scope)) for scope, _ in tensors])
    is_long = not keep and math.prod(sizes.values()) > _IN_PAIRS
    return summation(axes, tuple(sizes.values()), tuple(map(number, sizes if is_long else keep)))


def _span(tables: Sequence[WeightArray]) -> float:
    span = 0.0
    for table in tables:
        span += table.span if type(table) is ScaledWeights else math.inf
    return span


def _summed(
    tensors: Sequence[Tensor], arrays: list[Array], keep: TableScope, kind: type, arranged: ArrangedSum | None
) -> tuple[Array, int]:
    """The sums, and the most terms that one of them has."""
    if arranged:
        total = arranged(arrays, kind)
        if keep or not total.ndim:
            return total, arranged.terms
        return np.asarray(total.ravel("K").sum(), kind), total.size
    product = TensorProduct(tensors)
    terms: Array = product.multiplied(arrays).astype(kind, copy=False)
    if not keep:
        return np.asarray(terms.sum(), dtype=kind), terms.size
    shape, groups = [product.sizes[variable] for variable in keep], product.groups(keep)
    return sum_by_group(terms, groups, math.prod(shape)).reshape(shape), int(np.bincount(groups).max())


def _summed_logs(product: TensorProduct, keep: TableScope) -> WeightArray:
    terms, shape = product.logs(), [product.sizes[variable] for variable in keep]
    if list(keep) != product.axes:
        terms = terms.summed_by(product.groups(keep), math.prod(shape))
    return terms.moved(lambda array: array.reshape(shape)).measured()
