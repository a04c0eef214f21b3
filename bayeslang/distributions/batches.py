"""Taking a batch of distributions apart."""

from typing import Any

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics.arithmetic import Value, scalar
from bayeslang.numerics.estimate import Estimate


class Derived(Marginal):
    """A distribution built as `type(self)(base, *settings)`, whose settings may be arrays."""

    base: Marginal

    @property
    def settings(self) -> tuple[Value, ...]:
        raise NotImplementedError


def formula_mode(marginal: Marginal) -> Estimate | None:
    """The single peak of a density, or of each in a batch, if a formula gives it."""
    return marginal.mode() if marginal.has_density and isinstance(marginal, Family | Derived) else None


def shape_of(batch: Marginal) -> tuple[int, ...]:
    if isinstance(batch, Derived):
        return np.broadcast_shapes(shape_of(batch.base), *map(np.shape, batch.settings))
    return np.broadcast_shapes(*map(np.shape, batch.values)) if isinstance(batch, Family) else ()


def member(batch: Marginal, index: Any, shape: tuple[int, ...] | None = None) -> Marginal:
    """The distribution at `index`, or the smaller batch there. One that is no batch is its own member."""
    shape = shape_of(batch) if shape is None else shape

    def picked(value: Value) -> Value:
        return scalar(np.broadcast_to(value, shape)[index]) if np.ndim(value) else value

    if not shape:
        return batch
    if isinstance(batch, Derived):
        return type(batch)(member(batch.base, index, shape), *map(picked, batch.settings))  # type: ignore[call-arg]
    return type(batch)(*map(picked, batch.values)) if isinstance(batch, Family) else batch
