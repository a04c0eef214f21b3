"""Sources of inherited error: the answers that a script uses again, and ways to move them by their errors.

A source is known by its value. Two answers that agree in every bit come from the same computation, or from
symmetric ones, so they move together.
"""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, Numeric, Value, are_labels, to_float
from bayeslang.numerics.estimate import Estimate, Method

MOST_SEPARATE = 5
"""This many sources are moved one at a time, each both ways. More are moved together, in as many runs."""
_UNDECIDED = ((False, True), (True, True), (False, False))
"""A tie, inside a window that is narrower than the error, and not outside one."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio, as in Fibonacci hashing."""
STEP_ERROR = Estimate(1.0 + 2.0**-40, 1.0, Method.QUADRATURE)
"""Stands for the error of every `ode`. To move it is to solve with another tolerance."""
CELL_ROUNDING = Estimate(0.0, 1.0, Method.CLOSED_FORM)
"""How many times their rounding the cells of a large table are off."""
_ROUGH = 1e-7
"""A hundred times the largest of those tolerances."""


class LazyAnswers(Protocol):
    """A question given variables, whose answers are found as they are needed."""

    def estimates(self) -> Iterable[Estimate]: ...


class ErrorSources(NamedTuple):
    values: frozenset[float] = frozenset()
    """Those that have an error; cut short where there are more than `MOST_SEPARATE`."""
    tables: frozenset[LazyAnswers] = frozenset()
    method: Method = Method.EXACT
    has_thresholds: bool = False
    """Whether discrete values are compared by `<` or `<=` with something that these may move."""

    @staticmethod
    def of(estimate: Estimate) -> "ErrorSources":
        if not np.any(estimate.error):
            return ErrorSources(method=estimate.method)
        values, errors = np.broadcast_arrays(_identity(estimate.value), estimate.error)
        distinct = np.unique(values[errors > 0])[: MOST_SEPARATE + 1]
        return ErrorSources(frozenset(distinct.tolist()), method=estimate.method)

    def __bool__(self) -> bool:
        return self.method != Method.EXACT or bool(self.tables)

    def __or__(self, other: "ErrorSources") -> "ErrorSources":
        values = self.values if len(self.values) > MOST_SEPARATE else self.values | other.values
        method, has_thresholds = max(self.method, other.method), self.has_thresholds or other.has_thresholds
        return ErrorSources(values, self.tables | other.tables, method, has_thresholds)

    def beside(self, estimates: Iterable[Estimate]) -> "ErrorSources":
        """Without the error of an `ode`, if these answers' own are far larger; nor of cells, if sampled."""
        slight = {STEP_ERROR.number, CELL_ROUNDING.number} & self.values
        estimates = list(estimates) if slight else []
        is_sampled = any(each.method == Method.SAMPLING for each in estimates)
        for value, error, method in estimates:
            if is_sampled and not are_labels(value) and not np.any(error):
                continue  # An interval's level, or an end of the support.
            if are_labels(value) or np.any(error <= _ROUGH * np.abs(to_float(value))):
                return self
            if method != Method.SAMPLING:
                slight -= {CELL_ROUNDING.number}
        return self._replace(values=self.values - slight)

    def so_far(self) -> "ErrorSources":
        """With the answers that its tables have given in their place."""
        result = self._replace(tables=frozenset())
        for estimate in (each for table in self.tables for each in table.estimates()):
            result |= ErrorSources.of(estimate)
        return result


NO_SOURCES = ErrorSources()


class Perturbation(NamedTuple):
    """Moves one source, or else all of them, by its error."""

    sign: int
    source: float | None = None
    pattern: int | None = None
    """Picks one of several pseudo-random choices of a direction for each source."""
    undecided: tuple[bool, bool] | None = None
    """If set, the truths of `<` and of `<=` where their sides are within the move of each other."""

    def moves(self, sources: ErrorSources) -> bool:
        return self.source is None or self.source in sources.values or bool(sources.tables)

    def directions(self, value: Value) -> Floats:
        identity = _identity(value)
        if self.pattern is None:
            return self.sign * (1 if self.source is None else identity == self.source)
        bits = np.atleast_1d(identity).view(np.uint64)
        hashed = (bits ^ (bits >> np.uint64(32))) * _MULTIPLIER
        return np.where((hashed >> np.uint64(63 - self.pattern)) & np.uint64(1), 1, -1).reshape(
            np.shape(identity)
        )

    def value(self, estimate: Estimate) -> Numeric:
        value, error, _ = estimate
        if not np.any(error) or not np.any(step := self.directions(value) * error):
            return value
        return arithmetic.add(value, arithmetic.scalar(step))


def perturbations(sources: ErrorSources) -> list[list[Perturbation]]:
    """Groups of perturbations. The largest effect within each group adds to the error."""

    def both_ways(source: float | None) -> list[Perturbation]:
        ends = [Perturbation(sign, source) for sign in (1, -1)]
        between = [
            Perturbation(1, source, undecided=truths) for truths in _UNDECIDED if sources.has_thresholds
        ]
        return ends + between

    if len(sources.values) <= MOST_SEPARATE:
        return list(map(both_ways, sorted(sources.values)))
    patterns = [Perturbation(1, pattern=pattern) for pattern in range(2 * MOST_SEPARATE - 2)]
    return [both_ways(None) + patterns]


def _identity(value: Value) -> Floats:
    return np.array(to_float(value), dtype=float)
