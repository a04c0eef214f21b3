"""Branching that serves scalars and arrays alike, and costs a scalar next to nothing."""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import Floats, Value, scalar


def anywhere(condition: Value) -> bool:
    return bool(condition.any() if isinstance(condition, np.ndarray) else condition)


def everywhere(condition: Value) -> bool:
    return bool(condition.all() if isinstance(condition, np.ndarray) else condition)


def pick(condition: Value, yes: Value, no: Value) -> Value:
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def replaced(values: Floats, condition: Value, constant: float) -> Floats:
    """The values, with a constant where the condition holds."""
    if not anywhere(condition):
        return values
    return np.where(condition, constant, values)[()]


def patched(values: Floats, condition: Value, function: Callable[..., Floats], *arguments: Value) -> Floats:
    """The values, but `function(*arguments)` where the condition holds. It sees those elements alone."""
    if not anywhere(condition):
        return values
    shape = shape_of(values, condition, *arguments)
    if not shape:
        return function(*map(scalar, arguments))
    chosen, result = np.broadcast_to(condition, shape), np.array(np.broadcast_to(values, shape))
    result[chosen] = function(*(subset(argument, chosen) for argument in arguments))
    return result


def subset(value: Value, chosen: Value) -> Value:
    """The elements that a mask chooses; a scalar stands for them all."""
    return np.broadcast_to(value, chosen.shape)[chosen] if isinstance(value, np.ndarray) else value


def shape_of(*values: Value) -> tuple[int, ...]:
    shapes = [value.shape for value in values if isinstance(value, np.ndarray)]
    return np.broadcast_shapes(*shapes) if shapes else ()
