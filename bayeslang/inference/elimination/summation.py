"""Sums of products of arrays, each arranged once for its shapes.

`np.einsum` visits every cell of the whole product. So a large one is taken two arrays at a time, and a large
pair as a stack of matrix products, which is tens of times faster.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from inspect import unwrap
from itertools import combinations
from string import ascii_letters

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.limits import check_cells, check_time

Axes = tuple[int, ...]
_Pair = tuple[int, int, Callable[[Array, Array], Array], int]
"""The places of two arrays in a list, how they make the one that goes to its end, and that one's cells."""

_MANY_FLOATS, _MANY_INTEGERS = 6000, 500
"""From this many multiplications on, the more calls to NumPy pay."""
_FEWEST_COLUMNS = 8
"""Narrower blocks of a matrix cost more calls than they are worth."""
_einsum = unwrap(np.einsum)
"""Without the search for other libraries' arrays, which takes as long as a small sum."""


class ArrangedSum:
    """Arrays have these `axes`, which are numbered as `sizes` is. All but those to `keep` are summed."""

    def __init__(self, axes: tuple[Axes, ...], sizes: tuple[int, ...], keep: Axes) -> None:
        self.axes, self.sizes, self.keep = axes, sizes, keep
        self.cells = math.prod(sizes)
        self.terms = self.cells // self._size(keep)
        """Of each sum."""
        self._products = self.cells * (len(axes) - 1)

    def __call__(self, arrays: list[Array], kind: type) -> Array:
        if self._products < (_MANY_FLOATS if kind is float else _MANY_INTEGERS):
            return np.asarray(_einsum(self._formula, *arrays), kind)
        pairs, order = self._pairs
        for i, j, multiplied, cells in pairs:
            check_time()
            check_cells(cells)
            arrays = [
                *arrays[:i],
                *arrays[i + 1 : j],
                *arrays[j + 1 :],
                np.asarray(multiplied(arrays[i], arrays[j]), kind),
            ]
        return arrays[0].transpose(order)

    def _size(self, axes: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, axes))

    @cached_property
    def _formula(self) -> str:
        return _formula(self.axes, self.keep)

    @cached_property
    def _pairs(self) -> tuple[list[_Pair], list[int]]:
        """The pair with the smallest product goes first. The last array's axes are then put in this order."""
        axes, pairs = list(self.axes), list[_Pair]()
        while len(axes) > 1:
            i, j = min(
                combinations(range(len(axes)), 2), key=lambda at: self._size({*axes[at[0]], *axes[at[1]]})
            )
            b, a = axes.pop(j), axes.pop(i)
            multiplied, result = self._paired(a, b, set(self.keep).union(*axes))
            pairs.append((i, j, multiplied, self._size(result)))
            axes.append(result)
        return pairs, [axes[0].index(axis) for axis in self.keep]

    def _paired(self, a: Axes, b: Axes, needed: set[int]) -> tuple[Callable[[Array, Array], Array], Axes]:
        if self._size(a) > self._size(b):
            swapped, result = self._paired(b, a, needed)
            return lambda x, y: swapped(y, x), result
        # The larger array's own axes come last, so that NumPy's inner loops are long.
        stacked, summed = (
            [x for x in b if x in a and x in needed],
            [x for x in b if x in a and x not in needed],
        )
        rows, columns = (
            [x for x in a if x not in b and x in needed],
            [x for x in b if x not in a and x in needed],
        )
        if self._size({*a, *b}) < _MANY_FLOATS // 6:
            return partial(_einsum, _formula((a, b), result := (*stacked, *rows, *columns))), result
        blocks: list[int] = []
        while (
            summed
            and self._size(columns[1:]) >= _FEWEST_COLUMNS
            and self._is_threaded(rows, summed + columns)
        ):
            blocks.append(columns.pop(0))
        left = self._as_matrices(a, stacked, [], rows, summed)
        right = self._as_matrices(b, stacked, blocks, summed, columns)
        result = (*stacked, *blocks, *rows, *columns)
        multiply, shape = np.matmul if summed else np.multiply, [self.sizes[axis] for axis in result]
        return lambda x, y: multiply(left(x), right(y)).reshape(shape), result

    def _is_threaded(self, rows: list[int], others: list[int]) -> bool:
        """Whether OpenBLAS would use threads. On a busy machine, waiting for them outlasts the sum."""
        return self._size(rows + others) > (2**18 if rows else 2**13)

    def _as_matrices(self, axes: Axes, *groups: list[int]) -> Callable[[Array], Array]:
        """Gives an array one axis for each group, and sums over those in none."""
        grouped = [axis for group in groups for axis in group]
        order = [axes.index(axis) for axis in (*set(axes).difference(grouped), *grouped)]
        shape = list(map(self._size, groups))
        if len(grouped) == len(axes):
            return lambda array: array.transpose(order).reshape(shape)
        return lambda array: array.transpose(order).reshape(-1, *shape).sum(0)


summation = lru_cache(maxsize=2048)(ArrangedSum)


def _formula(axes: Sequence[Axes], keep: Axes) -> str:
    letter = dict(zip(set().union(*axes), ascii_letters, strict=False)).__getitem__
    return ",".join(["".join(map(letter, each)) for each in axes]) + "->" + "".join(map(letter, keep))
