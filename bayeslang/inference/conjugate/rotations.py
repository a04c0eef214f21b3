"""Sums of squares whose weights depend on unknown scales, merged at a batch of those scales at once."""

import math
from collections.abc import Collection

import numpy as np

from bayeslang.caching import Cache
from bayeslang.inference.conjugate.squares import Square
from bayeslang.numerics.arithmetic import Array, Floats, Value, to_float
from bayeslang.numerics.branching import anywhere, everywhere, shape_of
from bayeslang.numerics.limits import check_cells, check_time

_KEPT_CELLS = 8_000_000


class GivensQR:
    """From the scales to the merged squares' weights and entries, in the order of `cells`."""

    def __init__(self, squares: list[tuple[int, Square]], pivots: Collection[int], scales: int) -> None:
        """Each square comes with the number of the scale that divides its weight."""
        self._squares, self._pivots = squares, pivots
        # Scales with no relation among them show which entries can be other than zero.
        pattern = self._merged(list(np.log(np.arange(scales) + np.pi)))
        self.cells = [(j, k) for j in sorted(pattern) for k in (j, *pattern[j].rest)]
        self._kept = Cache(_KEPT_CELLS, np.size)
        """Questions about different unknowns of the block visit the same nodes."""

    def __call__(self, *units: Value) -> Array:
        scales = [np.asarray(to_float(unit)) for unit in units]
        key = tuple((scale.shape, scale.tobytes()) for scale in scales)
        return self._kept.computed(key, lambda: self._values(scales))

    def _values(self, scales: list[Array]) -> Array:
        shape = shape_of(*scales)
        check_cells(len(self.cells) * math.prod(shape))
        result, values = self._merged(scales), np.zeros((len(self.cells), *shape))
        for position, (j, k) in enumerate(self.cells):
            if j in result:
                values[position] = result[j].weight if j == k else result[j].rest.get(k, 0.0)
        values.flags.writeable = False
        return values

    def _merged(self, scales: list[Array]) -> dict[int, Square]:
        """By Gentleman's rotations (1973).

        They keep weights apart from entries, so they stay accurate however far the weights are apart.
        """
        precisions = [np.divide(1.0, scale) for scale in scales]
        result: dict[int, Square] = {}
        for scale, (column, weight, rest) in self._squares:
            check_time()
            row, weight = {column: 1.0, **rest}, _times(weight, precisions[scale])
            while row:
                entry = row.pop(j := min(row))
                if j not in self._pivots:
                    continue
                if j not in result and everywhere(entry != 0):
                    shares = {k: x / entry for k, x in row.items()}
                    result[j] = Square(j, _times(entry, _times(entry, weight)), shares)
                    break
                result[j], weight, row = _rotated(result.get(j) or Square(j, 0.0, {}), weight, entry, row)
        return result


def _rotated(
    square: Square, weight: Floats, entry: Floats, row: dict[int, Floats]
) -> tuple[Square, Floats, dict[int, Floats]]:
    """`square` with a row taken in, and the weight and entries of what is left of that row."""
    total = divisor = square.weight + _times(entry, _times(entry, weight))
    if some_empty := anywhere(empty := total == 0):
        divisor = np.where(empty, 1.0, total)
    kept, gain = square.weight / divisor, _times(entry, weight / divisor)
    left = np.minimum(weight, square.weight) * (np.maximum(weight, square.weight) / divisor)
    rest = {k: _times(u, kept) for k, u in square.rest.items()}
    rest |= {k: rest[k] + _times(x, gain) if k in rest else _times(x, gain) for k, x in row.items()}
    row = row | {k: row.get(k, 0.0) - _times(entry, u) for k, u in square.rest.items()}
    return Square(square.column, total, rest), left + weight * empty if some_empty else left, row


def _times(factor: Floats, batch: Floats) -> Floats:
    """Most entries of a design are 1, which saves a pass over the batch."""
    return batch if type(factor) is float and factor == 1 else factor * batch
