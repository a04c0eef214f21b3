"""Slow functions of long arrays, done a part at a time so that the deadline is kept."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from bayeslang.numerics.limits import check_time

_PART = 2**14


def in_parts(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that goes element by element, and gives one array."""

    def run(*values: Any) -> Any:
        for value in values:
            if isinstance(value, ndarray) and (value.size > _PART or value.ndim > 1):
                return _by_parts(function, values)
        return function(*values)

    return run


def _by_parts(function: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    whole = np.broadcast(*values)
    if whole.size <= _PART:
        return function(*values)
    flat, parts = [np.broadcast_to(value, whole.shape).reshape(-1) for value in values], []
    for start in range(0, whole.size, _PART):
        check_time()
        parts.append(function(*(each[start : start + _PART] for each in flat)))
    return np.concatenate(parts).reshape(whole.shape)
