"""The parts of a mixture, held singly or in batches, and sums over them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.distributions.batches import shape_of
from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, scalar, to_float
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight import Weight

_GRID_TAILS = np.array([1e-12, 1e-6, 1e-3, 0.02, 0.1, 0.25, 0.4, 0.5])[:, None]


class Group(NamedTuple):
    """One part and its weight, or a batch of parts and theirs. The weights are an array either way."""

    parts: Marginal
    weights: Weight

    @property
    def size(self) -> int:
        return self.weights.shape[0]

    def each(self, values: Value) -> Array:
        """Something of the parts, with one element a part."""
        return np.broadcast_to(values if np.ndim(values) else arithmetic.array([scalar(values)]), self.size)


def weighted_total(groups: list[Group], ask: Callable[..., Weight], *arguments: Value) -> Weight:
    """The weighted sum of what `ask` gives for each part. A batch's members go along a new last axis."""
    shape = np.broadcast_shapes(*map(np.shape, arguments))
    terms = []
    for parts, weights in groups:
        check_time()
        if shape_of(parts):
            check_cells(math.prod(shape) * weights.shape[0])
            terms.append(
                weighted(ask(parts, *(a[..., None] if np.ndim(a) else a for a in arguments)), weights, shape)
            )
        else:
            terms.append(ask(parts, *arguments) * (weights[0] if weights.shape == (1,) else weights.sum()))
    return terms[0] if len(terms) == 1 else Weight.stack(terms).sum()


def weighted(masses: Weight, weights: Weight, shape: tuple[int, ...] | None = None) -> Weight:
    """The weighted sum along the last axis of `masses`, if they have one beyond `shape`."""
    if masses.shape == (masses.shape[:1] if shape is None else shape):
        return masses * weights.sum()
    return (masses * weights).rearranged(lambda each: np.moveaxis(each, -1, 0)).sum()


def concatenated(arrays: Sequence[Array]) -> Array:
    """Exact, unless some finite number in it is a float."""
    if len({each.dtype for each in arrays}) == 1:
        return np.concatenate(arrays)
    exact = all(each.dtype.kind != "f" or not np.isfinite(each).any() for each in arrays)
    return np.concatenate([each.astype(object) if exact else to_float(each) for each in arrays])


def joined(weights: Sequence[Weight]) -> Weight:
    """Arrays of weights, end to end."""
    if all(each.exact is not None for each in weights):
        return Weight.of(concatenated([each.exact for each in weights]))
    errors = np.concatenate([np.broadcast_to(each.error, each.shape) for each in weights])
    return Weight(
        np.concatenate([each.log for each in weights]), errors, max(each.method for each in weights)
    )


def thinned_landmarks(batch: Marginal) -> Array:
    """The members' quantiles, each on a grid as fine as its own member needs, so that most coincide."""
    lower, upper = (to_float(batch.quantile(_GRID_TAILS, side).value) for side in (False, True))
    marks = np.concatenate([lower, upper[-2::-1]])
    gaps = np.diff(marks, axis=0)
    spacing = np.minimum(np.concatenate([gaps[:1], gaps]), np.concatenate([gaps, gaps[-1:]]))
    grid = 2.0 ** np.floor(np.log2(spacing) - 1)
    rounded = np.where(spacing > 0, np.round(marks / grid) * grid, marks)
    return np.unique(rounded[np.isfinite(rounded)])
