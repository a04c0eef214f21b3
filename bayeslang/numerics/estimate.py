"""A number that knows how it was found and how far off it may be."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, is_exact, scalar, to_float
from bayeslang.numerics.branching import anywhere, shape_of, subset


class Method(IntEnum):
    """Ordered so that a combination's method is the `max` of its parts'."""

    EXACT = 0
    CLOSED_FORM = 1
    QUADRATURE = 2
    SAMPLING = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Estimate(NamedTuple):
    """A value or array of values, with a bound on its absolute error (three standard errors if sampled)."""

    value: Value
    error: Floats
    method: Method = Method.CLOSED_FORM

    @staticmethod
    def of(value: Value, relative_error: float = 8 * EPSILON) -> "Estimate":
        """The result of a formula: exact if the value is, and otherwise rounded."""
        if is_exact(value):
            return Estimate(value, 0.0, Method.EXACT)
        return Estimate(value, relative_error * magnitude(value))

    @staticmethod
    def stack(parts: Sequence["Estimate"]) -> "Estimate":
        values = arithmetic.array([part.value for part in parts])
        return Estimate(values, np.array([part.error for part in parts]), max(p.method for p in parts))

    def at(self, position: "int | Array") -> "Estimate":
        """One element of an array of estimates, or several. What is not an array is shared by all."""
        value, error = (scalar(part[position]) if np.ndim(part) else part for part in self[:2])
        return Estimate(value, error, self.method)

    def patched(self, condition: Value, function: Callable[..., "Estimate"], *arguments: Value) -> "Estimate":
        """As `patched` does for floats: `function(*arguments)` where the condition holds."""
        if not anywhere(condition):
            return self
        if not (shape := shape_of(self.value, condition, *arguments)):
            return function(*map(scalar, arguments))
        chosen = np.broadcast_to(condition, shape)
        value, error = np.full(shape, self.value, float), np.full(shape, self.error, float)
        value[chosen], error[chosen], _ = function(*(subset(each, chosen) for each in arguments))
        return Estimate(value, error, self.method)

    def plus(self, other: "Estimate") -> "Estimate":
        return self._combined(other, arithmetic.add(self.value, other.value), self.error + other.error)

    def minus(self, other: "Estimate") -> "Estimate":
        return self._combined(other, arithmetic.subtract(self.value, other.value), self.error + other.error)

    def times(self, other: "Estimate") -> "Estimate":
        error = self.error * (magnitude(other.value) + other.error) + other.error * magnitude(self.value)
        return self._combined(other, arithmetic.multiply(self.value, other.value), error)

    def over(self, other: "Estimate") -> "Estimate":
        value = arithmetic.divide(self.value, other.value)
        error = np.divide(self.error + other.error * magnitude(value), np.abs(to_float(other.value)))
        return self._combined(other, value, error)

    def sqrt(self) -> "Estimate":
        value = arithmetic.power(self.value, arithmetic.HALF)
        least = np.sqrt(np.maximum(magnitude(self.value) - self.error, 0.0))
        error = np.fmin(np.divide(self.error, magnitude(value) + least), np.sqrt(self.error))
        return self._combined(self, value, error)

    def _combined(self, other: "Estimate", value: Value, error: Floats) -> "Estimate":
        method = max(self.method, other.method)
        if method == Method.EXACT and is_exact(value):
            return Estimate(value, 0.0, method)
        return Estimate(value, error + 2 * EPSILON * magnitude(value), max(method, Method.CLOSED_FORM))


def magnitude(value: Value) -> Floats:
    """The size that errors scale with; an infinite value has no error."""
    size = abs(to_float(value))
    if isinstance(size, np.ndarray):
        return np.where(size < np.inf, size, 0.0)
    return size if size < np.inf else 0.0
