"""Quicker forms of some operations on long vectors, for values that are plain floats."""

import numpy as np

from bayeslang.numerics.arithmetic import Array, Floats

_FACTORS = 8
_LARGEST_FACTOR = 1e300 ** (1 / _FACTORS)
_MANY_CELLS = 4000


class RowChoice:
    """`select` by a constant index. The commonest branch is copied whole, and the others row by row."""

    def __init__(self, index: Array) -> None:
        self._shape, index = (len(index), 1), index.astype(np.intp)
        self._usual = int(np.bincount(index + 1).argmax()) - 1  # A missing key is at -1.
        self._rows = {int(k): np.flatnonzero(index == k) for k in np.unique(index) if k != self._usual}

    def __call__(self, *branches: Floats) -> Array:
        chosen = np.empty(np.broadcast_shapes(self._shape, *map(np.shape, branches)))
        chosen[:] = branches[self._usual]
        for position, rows in self._rows.items():
            branch = np.asarray(branches[position])
            chosen[rows] = branch[rows] if branch.ndim == 2 else branch
        return chosen


def sum_of_logs(values: Array) -> Floats:
    """Along the first axis. One logarithm serves a product of several, where that stays within floats."""
    if values.size < _MANY_CELLS or not 1 / _LARGEST_FACTOR < values.min() <= values.max() < _LARGEST_FACTOR:
        return np.asarray(np.log(values).sum(axis=0))
    rest = len(values) % _FACTORS
    products = values[rest:].reshape(_FACTORS, -1, *values.shape[1:]).prod(axis=0)
    return np.asarray(np.log(products).sum(axis=0) + np.log(values[:rest].prod(axis=0)))


def single_softplus(x: Floats) -> Floats:
    """To seven digits. Most processors have vector forms of `exp` and `log` only in single precision."""
    small = np.exp(-np.abs(np.asarray(x, np.float32)))
    whole = 1 + small
    rest: Floats = np.log(whole) + (small - (whole - 1))  # The last is what `whole` lost to rounding.
    return rest + np.maximum(x, 0.0)


def single_logistic(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.asarray(x, np.float32))), np.float64)
