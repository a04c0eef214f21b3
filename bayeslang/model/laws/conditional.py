"""A conditional probability table as one array, which is how a network file gives it."""

from collections.abc import Sequence

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model.expression import Apply
from bayeslang.model.laws.categorical import Shares
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value
from bayeslang.numerics.interval import Interval

_MOST_DECIMALS = 15
"""Up to this many, a float tells which decimal it was read from."""


class ConditionalRows(Shares):
    """The row of `weights` for the parents' values, scaled to sum to 1. `keys` has each parent's values."""

    def __init__(self, keys: Sequence[Sequence[Value]], weights: Array) -> None:
        super().__init__("table", self._row, weights.shape[-1])
        self.keys, self.weights = keys, weights

    def bounds(self, node: Apply, _: object) -> Interval:
        return Interval(0, 1, not self.weights.all())

    @cached_property
    def whole_weights(self) -> Array | None:
        """The decimals as whole numbers, if they are short."""
        for decimals in (2, 4, 8, _MOST_DECIMALS):
            whole = np.rint(self.weights * 10**decimals)
            if (whole / 10**decimals == self.weights).all():
                numbers = whole.astype(np.int64)
                return np.asarray(numbers // np.gcd.reduce(numbers, axis=None))
        return None

    def _row(self, *values: Value) -> Array:
        places = (Position(keys).function(x) for keys, x in zip(self.keys, values, strict=True))
        weights = self.weights if self.whole_weights is None else self.whole_weights
        rows = np.moveaxis(weights[tuple(map(np.asarray, places))], -1, 0)
        shares: Array = arithmetic.divide(rows, rows.sum(axis=0))
        return shares
