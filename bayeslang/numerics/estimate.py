"""A number that knows how it was found and how far off it may be."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    Array,
    Batch,
    Floats,
    Mask,
    Number,
    Numeric,
    Value,
    abs,
    is_exact,
    one_number,
    scalar,
    to_float,
)
from bayeslang.numerics.branching import anywhere, pick, shape_of, subset

_SMALLEST_NORMAL = float(np.finfo(float).tiny)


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

    value: Numeric
    error: Floats
    method: Method = Method.CLOSED_FORM

    @staticmethod
    def of(value: Numeric, relative_error: float = 8 * EPSILON) -> "Estimate":
        """The result of a formula: exact if the value is, and otherwise rounded."""
        if is_exact(value):
            return Estimate(value, 0.0, Method.EXACT)
        return Estimate(value, relative_error * magnitude(value))

    @staticmethod
    def certain(value: Value, method: Method = Method.EXACT) -> "Estimate":
        """A value with no error. It may be a label, which is only ever passed on and shown."""
        return Estimate(value, 0.0, method)  # type: ignore[arg-type]

    @staticmethod
    def stack(parts: Sequence["Estimate"]) -> "Estimate":
        values = arithmetic.array([part.value for part in parts])
        return Estimate(values, np.array([part.error for part in parts]), max(p.method for p in parts))

    @staticmethod
    def where(condition: Mask, yes: "Estimate", no: "Estimate") -> "Estimate":
        value = arithmetic.where(condition, yes.value, no.value)
        return Estimate(value, pick(condition, yes.error, no.error), max(yes.method, no.method))

    @property
    def number(self) -> Number:
        """The value, where it is known to be a single number."""
        return one_number(self.value)

    @property
    def values(self) -> Array:
        """The value, where it is known to be an array."""
        return np.asanyarray(self.value)

    @property
    def floats(self) -> Floats:
        """The value, rounded."""
        return self.value if isinstance(self.value, float) else to_float(self.value)

    def at(self, position: "int | Array") -> "Estimate":
        """One element of an array of estimates, or several. What is not an array is shared by all."""
        return Estimate(_at(self.value, position), _at(self.error, position), self.method)

    def patched(
        self, condition: Mask, function: Callable[..., "Estimate"], *arguments: Numeric
    ) -> "Estimate":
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

    def contradicts(self, other: "Estimate") -> bool:
        """Whether two answers to one question are further apart than twice their errors allow."""
        gap = self.minus(other)
        return bool(np.any(np.abs(gap.floats) > 2 * gap.error))

    def times(self, other: "Estimate") -> "Estimate":
        error = self.error * (magnitude(other.value) + other.error) + other.error * magnitude(self.value)
        return self._combined(other, arithmetic.multiply(self.value, other.value), error)

    def over(self, other: "Estimate") -> "Estimate":
        value = arithmetic.divide(self.value, other.value)
        error = np.divide(self.error + other.error * magnitude(value), np.abs(to_float(other.value)))
        return self._combined(other, value, error)

    def affine(self, shift: Numeric, factor: Numeric) -> "Estimate":
        """`shift + factor × self`, exact where they all are. `linear` is quicker, in floats."""
        return self.times(Estimate.of(factor)).plus(Estimate.of(shift))

    def sqrt(self) -> "Estimate":
        value = arithmetic.power(self.value, arithmetic.HALF)
        least = np.sqrt(np.maximum(magnitude(self.value) - self.error, 0.0))
        error = np.fmin(np.divide(self.error, magnitude(value) + least), np.sqrt(self.error))
        return self._combined(self, value, error)

    def _combined(self, other: "Estimate", value: Numeric, error: Floats) -> "Estimate":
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


def _at(part: Batch, position: "int | Array") -> Batch:
    return scalar(part[position]) if isinstance(part, np.ndarray) and part.ndim else part


# The rounding of closed forms, in floats.


def rounded(value: Floats, error: Floats) -> Estimate:
    """A closed form. If it has left the range of doubles, its error is larger than it is."""
    error = pick(
        abs(value) < np.inf, error + pick(abs(value) < _SMALLEST_NORMAL, _SMALLEST_NORMAL, 0.0), np.inf
    )
    return Estimate(arithmetic.scalar(value), arithmetic.scalar(error))


def from_log(estimate: Estimate) -> Estimate:
    log, error = estimate.floats, estimate.error
    value, error = np.exp(log), error + 4 * EPSILON * (2 + abs(log))
    return rounded(value, pick(value > 0, value * np.expm1(error), np.exp(np.fmin(log + error, np.inf))))


def sum_of(*terms: Floats) -> Estimate:
    """A sum of rounded terms, which may cancel."""
    return rounded(sum(terms), 16 * EPSILON * sum(map(abs, terms)))


def exp_of(*terms: Floats) -> Estimate:
    """The exponential of such a sum."""
    return from_log(Estimate(sum(terms), 16 * EPSILON * (8 + sum(map(abs, terms)))))


def linear(x: Estimate, shift: Floats = 0.0, factor: Floats = 1.0) -> Estimate:
    """`shift + factor * x`, with its rounding."""
    value = factor * x.floats
    return Estimate(shift + value, abs(factor) * x.error + 2 * EPSILON * (abs(value) + abs(shift)))
