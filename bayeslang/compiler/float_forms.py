"""Quicker forms of some operations on long vectors, for values that are plain floats."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bayeslang.model import functions as fn
from bayeslang.numerics.arithmetic import Array, Floats, Value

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


def weighted_sum(column: Array, rows: Array) -> Array:
    return np.asarray(np.dot(column[:, 0], rows))


def sum_of_logs(values: Array) -> Floats:
    """Along the first axis. One logarithm serves a product of several, where that stays within floats."""
    if values.size < _MANY_CELLS or not 1 / _LARGEST_FACTOR < values.min() <= values.max() < _LARGEST_FACTOR:
        return np.asarray(np.log(values).sum(axis=0))
    return _logs_of_products(values)


def _logs_of_products(values: Array) -> Array:
    rest = len(values) % _FACTORS
    logs = np.log(values[:rest].prod(axis=0), dtype=float)
    if rest < len(values):
        logs += np.log(values[rest:].reshape(_FACTORS, -1, *values.shape[1:]).prod(axis=0)).sum(0, float)
    return np.asarray(logs)


def sum_of_softplus(x: Array, precision: type[np.floating] = np.float64) -> Floats:
    """Likewise, but for the points at which a product overflows, or rounds its terms away."""
    if x.size < _MANY_CELLS or x.ndim != 2:
        return np.asarray(np.asarray(fn.softplus.function(x)).sum(axis=0))
    factors = np.exp(x, dtype=precision)
    factors += 1
    sums = _logs_of_products(factors)
    if len(lost := np.flatnonzero(~((sums > 1e-3 * len(x)) & (sums < np.inf)))):
        sums[lost] = np.asarray(fn.softplus.function(x[:, lost])).sum(axis=0)
    return sums


def single_softplus(x: Floats) -> Floats:
    """To seven decimals. Most processors have vector forms of `exp` and `log` only in single precision."""
    logs = np.log(1 + np.exp(x, dtype=np.float32))
    return logs.astype(float) if logs.max() < np.inf else np.where(logs < np.inf, logs, x)


def single_logistic(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.asarray(x, np.float32))), np.float64)


SINGLE_FORMS: dict[object, Callable[..., Value]] = {
    fn.softplus.function: single_softplus,
    fn.logistic.function: single_logistic,
    sum_of_softplus: partial(sum_of_softplus, precision=np.float32),
}
