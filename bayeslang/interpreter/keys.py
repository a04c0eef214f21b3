"""The keys of an indexed unknown or a table."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model.vectors import Position
from bayeslang.numerics.arithmetic import Array, Value, to_float


class Keys:
    """Distinct constants in order. Those of a table make its values weights where a distribution is due."""

    def __init__(self, values: Array, of_table: bool = False) -> None:
        self.values, self.of_table = values, of_table

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_labels(self) -> bool:
        """Judged by the first."""
        return bool(len(self)) and isinstance(self.values[0], str)

    @cached_property
    def position(self) -> Position:
        """The operator that looks up a random key."""
        return Position(self.values.tolist())

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.values, kind="stable")

    def find(self, wanted: Value) -> Value:
        """The position of a constant key, or of each in an array; -1 where there is none."""
        if not isinstance(wanted, np.ndarray):
            if len(self) > 1000 and self.values.dtype != object and type(wanted) is int:
                return int(self.find(np.array([wanted]))[0])
            return self._find_one(wanted)
        if self.values.dtype == object or wanted.dtype == object or not len(self):
            return np.fromiter(map(self._find_one, wanted.tolist()), np.int64, len(wanted))
        found = self._order[np.searchsorted(self.values, wanted, sorter=self._order) % len(self)]
        return np.where(self.values[found] == wanted, found, -1)

    def _find_one(self, key: Value) -> int:
        positions: dict[Value, int] = self.position.positions
        found = positions.get(key, -1)
        if found >= 0 or not isinstance(key, float | Fraction):
            return found
        # A float stands for the decimal that rounds to it.
        if isinstance(key, Fraction):
            return positions.get(to_float(key), -1) if self.values.dtype.kind == "f" else -1
        return positions.get(Fraction(repr(key)), -1) if math.isfinite(key) else -1


def tally(values: Array) -> tuple[Array, Array | None]:
    """The distinct values in the order of their first appearance, and their counts if any repeats."""
    if values.dtype == object:
        from collections import Counter

        counter = Counter(values.tolist())
        if len(counter) == len(values):
            return values, None
        return np.fromiter(counter, object, len(counter)), np.array(list(counter.values()))
    if np.all(values[1:] > values[:-1]):
        return values, None
    _, first, counts = np.unique(values, return_index=True, return_counts=True)
    order = np.argsort(first)
    return (values, None) if len(first) == len(values) else (values[first[order]], counts[order])
