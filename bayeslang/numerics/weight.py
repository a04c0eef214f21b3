"""Probabilities, likelihoods and odds: fractions while they are small, logarithms after that."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    EXACT_BITS,
    FloatArray,
    Floats,
    Mask,
    Numeric,
    Value,
    abs,
    is_exact,
    length,
    to_float,
)
from bayeslang.numerics.branching import anywhere, pick, replaced
from bayeslang.numerics.estimate import Estimate, Method, magnitude

LOG_RANGE = 700
"""Past this logarithm, a float has lost digits or all of the number."""


class Weight:
    """A number that is not negative, or an array of them, which never under- or overflows.

    `error` bounds the relative error, apart from the rounding of `log` itself.
    """

    __slots__ = ("_log", "error", "exact", "method")

    def __init__(
        self,
        log: Floats | None,
        error: Floats = 0.0,
        method: Method = Method.CLOSED_FORM,
        exact: Numeric | None = None,
    ) -> None:
        self._log, self.error, self.method, self.exact = log, error, method, exact

    @staticmethod
    def of(value: Value) -> "Weight":
        if is_exact(value):
            return Weight(None, 0.0, Method.EXACT, arithmetic.scalar(value))
        return Weight(arithmetic.log(value), 2 * EPSILON)

    @staticmethod
    def of_integral(value: Floats, error: Floats, log_scale: Floats = 0.0) -> "Weight":
        """`value × exp(log_scale)`, where the value has an absolute `error`."""
        relative = pick((value > 0) & (value < np.inf), np.divide(error, value), 0.0)
        return Weight(np.log(value) + log_scale, relative, Method.QUADRATURE)

    @staticmethod
    def stack(parts: Sequence["Weight"]) -> "Weight":
        """Weights as the rows of one array."""
        if all(part.exact is not None for part in parts):
            return Weight.of(
                np.stack(np.broadcast_arrays(*(np.asarray(part.exact) for part in parts)), dtype=object)
            )
        logs = np.array(np.broadcast_arrays(*(part.log for part in parts)))
        errors = np.array([np.broadcast_to(part.error, logs.shape[1:]) for part in parts])
        return Weight(logs, errors, max(part.method for part in parts))

    @staticmethod
    def joined(parts: Sequence["Weight"]) -> "Weight":
        """Arrays of weights, end to end along their last axis."""
        if len(parts) == 1:
            return parts[0]
        if all(part.exact is not None for part in parts):
            return Weight.of(
                np.concatenate([np.asarray(part.exact) for part in parts], axis=-1, dtype=object)
            )
        errors = [np.broadcast_to(part.error, part.shape) for part in parts]
        logs = np.concatenate([part.log for part in parts], axis=-1)
        return Weight(logs, np.concatenate(errors, axis=-1), max(part.method for part in parts))

    @staticmethod
    def where(condition: Mask, yes: "Weight", no: "Weight") -> "Weight":
        """One or the other for each element, as a logarithm."""
        return Weight(pick(condition, yes.log, no.log), pick(condition, yes.error, no.error))

    @property
    def log(self) -> Floats:
        if self._log is None:
            assert self.exact is not None
            self._log = arithmetic.log(self.exact)
        return self._log

    @property
    def logs(self) -> FloatArray:
        """`log`, where it is known to be an array."""
        return np.asarray(self.log)

    @property
    def shape(self) -> tuple[int, ...]:
        return getattr(self._log if self.exact is None else self.exact, "shape", ())

    @property
    def is_zero(self) -> Mask:
        return self.log == -np.inf if self.exact is None else self.exact == 0

    @property
    def is_past_floats(self) -> bool:
        """Whether any element is too small or too large for a float, without being 0 or infinite."""
        size = abs(self.log)
        return bool(anywhere((size > LOG_RANGE) & (size < np.inf)))

    @property
    def log_error(self) -> Floats:
        """A bound on the absolute error of `log`."""
        return self.error + 4 * EPSILON * magnitude(self.log)

    @property
    def number(self) -> Numeric:
        """The value of its `estimate`."""
        with np.errstate(all="ignore"):
            return arithmetic.scalar(np.exp(self.log)) if self.exact is None else self.exact

    def estimate(self) -> Estimate:
        if self.exact is not None:
            return Estimate(self.exact, 0.0, self.method)
        with np.errstate(all="ignore"):  # Rows are converted when they are read, outside any run.
            value = np.exp(self.log)
            error = magnitude(value) * (np.expm1(np.minimum(self.log_error, 700)) + EPSILON)
        return Estimate(arithmetic.scalar(value), arithmetic.scalar(error), self.method)

    def average(self, parts: Estimate) -> Estimate:
        """Along the first axis, with these as the shares. A part that has no share may be undefined."""
        values, errors, method = Estimate.where(self.is_zero, Estimate.of(0), parts).times(self.estimate())
        total = Estimate(arithmetic.total(np.asanyarray(values)), 0.0, method)
        return total.plus(Estimate(0, np.broadcast_to(errors, self.shape).sum(axis=0), method))

    def __getitem__(self, index: Any) -> "Weight":
        return self.rearranged(lambda values: values[index])

    def rearranged(self, move: Callable[[Any], Any]) -> "Weight":
        """The same numbers indexed, reshaped or broadcast by `move`."""
        if self.exact is not None:
            return Weight(None, 0.0, self.method, arithmetic.scalar(move(np.asarray(self.exact))))
        error = self.error
        if isinstance(error, np.ndarray) and error.ndim:
            error = move(error if error.shape == self.shape else np.broadcast_to(error, self.shape))
        return Weight(move(self.logs), error, self.method)

    def __mul__(self, other: "Weight") -> "Weight":
        exact = self._exactly(arithmetic.multiply, other)
        if exact:
            return exact
        log, error = self.log + other.log, self.error + other.error
        if isinstance(log, float) and abs(log) < abs(self.log):  # What cancels leaves its rounding behind.
            error += 4 * EPSILON * min(abs(self.log), abs(other.log))
        return self._inexactly(log, error, other)

    def __truediv__(self, other: "Weight") -> "Weight":
        exact = self._exactly(arithmetic.divide, other)
        return exact or self._inexactly(self.log - other.log, self.log_error + other.log_error, other)

    def __add__(self, other: "Weight") -> "Weight":
        return self._exactly(arithmetic.add, other) or Weight.stack([self, other]).rounded().sum()

    def __sub__(self, other: "Weight") -> "Weight":
        """The difference, at least 0. Its error shows the digits that cancel."""
        if exact := self._exactly(arithmetic.subtract, other):
            return exact
        gap = np.fmin(other.log - self.log, 0.0)
        rest = -np.expm1(gap)
        error = np.divide(self.log_error + np.exp(gap) * other.log_error, np.maximum(rest, EPSILON**2))
        return self._inexactly(self.log + np.log(rest), error, other)

    def __pow__(self, exponent: Value) -> "Weight":
        if power := self._exact_power(exponent):
            return power
        times = to_float(exponent)
        log = times * self.log
        return self._inexactly(
            replaced(log, times == 0, 0.0), abs(times) * self.error if anywhere(self.error) else 0.0, self
        )

    def sum(self) -> "Weight":
        """The sum along the first axis."""
        if self.exact is not None and is_exact(total := arithmetic.total(np.asarray(self.exact))):
            return Weight.of(total)
        log = log_sum_exp(self.log)
        shares = np.nan_to_num(np.exp(self.log - log))
        error = np.where(shares > 0, shares * self.log_error, 0.0).sum(axis=0)
        return self._inexactly(log, error + 4 * EPSILON, self)

    def normalised(self) -> "Weight":
        """Shares of the sum along the first axis. The error of a share near 1 cancels against the sum's."""
        shares = self / self.sum()
        if shares.exact is not None:
            return shares
        value = np.exp(shares.log)
        errors = np.where(value > 0, self.log_error, 0.0)
        others = np.maximum((value * errors).sum(axis=0) - value * errors, 0.0)
        return Weight(shares.log, (1 - value) * self.log_error + others + 8 * EPSILON, shares.method)

    def product(self) -> "Weight":
        """The product along the first axis."""
        if self.exact is not None and np.max(np.sum(length(self.exact), axis=0), initial=0) <= EXACT_BITS:
            return Weight.of(np.prod(np.asarray(self.exact, dtype=object), axis=0))
        logs, error = self.logs, self.error
        if not isinstance(error, np.ndarray):
            error = error * len(logs)
        else:
            error = error.sum(axis=0) if error.shape == logs.shape else error.max() * len(logs)
        return self._inexactly(logs.sum(axis=0), error, self)

    def rounded(self) -> "Weight":
        """The same weight as a logarithm."""
        return self._inexactly(self.log, self.error, self)

    def _exactly(self, operation: Callable[..., Numeric], other: "Weight") -> "Weight | None":
        if self.exact is None or other.exact is None:
            return None
        value = operation(self.exact, other.exact)
        return Weight.of(value) if is_exact(value) else None

    def _exact_power(self, exponent: Value) -> "Weight | None":
        if self.exact is None or not is_exact(exponent):
            return None
        if np.max(length(self.exact) * np.abs(to_float(exponent)), initial=0) > EXACT_BITS:
            return None
        value = arithmetic.power(self.exact, exponent)
        return Weight.of(value) if is_exact(value) else None

    def _inexactly(self, log: Floats, error: Floats, other: "Weight") -> "Weight":
        return Weight(log, error, max(self.method, other.method, Method.CLOSED_FORM))

    def __repr__(self) -> str:
        return f"Weight({self.exact})" if self.exact is not None else f"Weight(log={self.log})"


ZERO, ONE = Weight.of(0), Weight.of(1)


def log_sum_exp(logs: Floats, axis: int = 0) -> Floats:
    peak = np.max(logs, axis=axis, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, 0.0)
    return np.log(np.exp(logs - peak).sum(axis=axis)) + peak.squeeze(axis)
