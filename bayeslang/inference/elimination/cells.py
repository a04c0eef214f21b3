"""What elimination multiplies: tables of weights, and functions that stand for tables of zeros and ones."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.weight import Weight
from bayeslang.numerics.weight_arrays import (
    CellArray,
    ExactWeights,
    LogWeights,
    Rearrangement,
    ScaledWeights,
    WeightArray,
    whole_multiples,
)

EXACT_CELLS = 50_000


class Link(CellArray):
    """A function: the position of the last variable's value, for each value of the others.

    It stands for a table of zeros and ones that has one more axis, of length `size`.
    """

    def __init__(self, positions: Array, size: int) -> None:
        self.array, self.size = positions, size

    def moved(self, move: Rearrangement) -> "Link":
        return Link(move(self.array), self.size)

    def at(self, positions: tuple[int | None, ...]) -> CellArray:
        link = super().at(positions[:-1])
        if positions[-1] is not None:
            return indicator(link.array == positions[-1])
        return link if link.array.ndim else indicator(np.arange(self.size) == link.array)


class Tensor(NamedTuple):
    """Cells, and the variable along each of their axes."""

    scope: tuple[Variable, ...]
    cells: CellArray

    @property
    def shape(self) -> tuple[int, ...]:
        cells = self.cells
        return (*cells.array.shape, cells.size) if isinstance(cells, Link) else cells.array.shape

    def at(self, pinned: dict[Variable, int]) -> "Tensor":
        """Without the variables whose position is known."""
        if pinned.keys().isdisjoint(self.scope):
            return self
        scope = tuple(variable for variable in self.scope if variable not in pinned)
        return Tensor(scope, self.cells.at(tuple(map(pinned.get, self.scope))))


def indicator(holds: Array) -> WeightArray:
    holds = np.asarray(holds, dtype=bool)
    if holds.size > EXACT_CELLS:
        return ScaledWeights(holds.astype(float), 0, 0, 0.0)
    return ExactWeights(holds.astype(int).astype(object), 1)


def finding(law: Tensor, bits: int) -> Tensor:
    """That a law's variable has one of the values whose positions are the `bits` that are set."""
    return Tensor(law.scope[-1:], _allowing(bits, law.shape[-1]))


@lru_cache(maxsize=1024)
def _allowing(bits: int, size: int) -> WeightArray:
    return indicator(np.array([bits >> position & 1 for position in range(size)]))


def from_weight(weight: Weight) -> WeightArray:
    """In the form that elimination multiplies fastest. Integers are Python's, which never overflow."""
    is_small = weight.exact is not None and math.prod(weight.shape) <= EXACT_CELLS
    if is_small and (multiples := whole_multiples(np.asarray(weight.exact))):
        return ExactWeights(multiples[0].astype(object, copy=False), multiples[1])
    return LogWeights(np.asarray(weight.log), weight.log_error, 0).measured()
