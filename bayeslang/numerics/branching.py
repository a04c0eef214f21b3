"""Branching that serves scalars and arrays alike, and costs a scalar next to nothing."""

from collections.abc import Callable

import numpy as np
from numpy import count_nonzero, ndarray

from bayeslang.numerics.arithmetic import Array, Batch, Floats, Mask, Value, scalar


def anywhere(condition: Mask | Floats) -> bool:
    return bool(count_nonzero(condition) if isinstance(condition, ndarray) else condition)


def everywhere(condition: Mask) -> bool:
    return bool(count_nonzero(condition) == condition.size if isinstance(condition, ndarray) else condition)


def pick(condition: Mask, yes: Batch, no: Batch) -> Batch:
    if isinstance(condition, ndarray):
        return np.where(condition, yes, no)  # type: ignore[arg-type, misc]
    return yes if condition else no


def replaced(values: Floats, condition: Mask, constant: float) -> Floats:
    """The values, with a constant where the condition holds."""
    if not anywhere(condition):
        return values
    return np.where(condition, constant, values)[()]


def patched(values: Floats, condition: Mask, function: Callable[..., Floats], *arguments: Value) -> Floats:
    """The values, but `function(*arguments)` where the condition holds. It sees those elements alone."""
    if not anywhere(condition):
        return values
    shape = shape_of(values, condition, *arguments)
    if not shape:
        return function(*map(scalar, arguments))
    chosen, result = _stretched(condition, shape), np.array(_stretched(values, shape))
    result[chosen] = function(*(subset(argument, chosen) for argument in arguments))
    return result


def subset(value: Batch, chosen: Array) -> Batch:
    """The elements that a mask chooses; a scalar stands for them all."""
    return _stretched(value, chosen.shape)[chosen] if isinstance(value, ndarray) else value


def shape_of(*values: object) -> tuple[int, ...]:
    shape: tuple[int, ...] = ()
    for value in values:
        if isinstance(value, ndarray) and value.shape != shape:
            shape = np.broadcast_shapes(shape, value.shape) if shape else value.shape
    return shape


def _stretched(value: Mask | Floats | Array, shape: tuple[int, ...]) -> Array:
    return value if isinstance(value, ndarray) and value.shape == shape else np.broadcast_to(value, shape)
