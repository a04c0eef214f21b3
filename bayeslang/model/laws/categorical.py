"""The laws that list their values."""

from functools import reduce
from typing import Any

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model import ranges
from bayeslang.model.expression import Apply, Point, Reduction, Term
from bayeslang.model.laws.law import Law, TermChange
from bayeslang.model.vectors import Position, elements
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, is_float_array
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight import ZERO, Weight


class Shares(Reduction):
    """Gives the probabilities of a `Categorical`. If its arguments have no batch axes, it adds them."""

    def evaluate(self, node: Apply, point: Point) -> Value:
        shares = super().evaluate(node, point)
        return point.value(shares) if isinstance(shares, np.ndarray) and shares.ndim == 1 else shares


class Categorical(Law):
    """Distinct constant `values` with a vector of `probabilities`, or all equally likely."""

    size = None
    has_atoms = True

    def __init__(self, values: Array, probabilities: Term | None = None) -> None:
        self.values, self.probabilities = values, probabilities

    @property
    def terms(self) -> tuple[Term, ...]:
        return () if self.probabilities is None else (self.probabilities,)

    def map(self, change: TermChange) -> Law:
        return Categorical(self.values, *map(change, self.terms))

    @property
    def shares(self) -> list[Term]:
        """The probability of each value."""
        if self.probabilities is None:
            return [arithmetic.divide(1, len(self.values))] * len(self.values)
        return elements(self.probabilities)

    @property
    def ends(self) -> tuple[Term, Term]:
        return ranges.bounds(self.values)[:2]

    @cached_property
    def is_whole(self) -> bool:
        return ranges.is_whole(self.values)

    @cached_property
    def possible_values(self) -> Array | None:
        return self.values

    def mass(self, x: Value, point: Point) -> Weight:
        check_time()
        position = self.positions(x)
        if self.probabilities is None:
            return Weight.of(position >= 0) * Weight.of(arithmetic.divide(1, len(self.values)))
        probabilities = point.value(self.probabilities)
        if np.ndim(position) == 0:
            return Weight.of(probabilities[position]) if position >= 0 else ZERO
        if position.ndim <= point.ndim:
            picked = np.take_along_axis(probabilities, position[None], axis=0)[0]
        else:
            check_cells(len(position) * probabilities[0].size if point.ndim else 0)
            picked = np.take_along_axis(probabilities, position, axis=0)
        return Weight.of(arithmetic.where(position >= 0, picked, 0))

    def positions(self, x: Value) -> Any:
        """-1 where `x` is none of the values."""
        values = self.values
        if isinstance(x, np.ndarray) and x.size == len(values) and np.array_equal(x.ravel(), values):
            return np.arange(len(values)).reshape(x.shape)
        if is_float_array(x) or isinstance(x, float):
            values = arithmetic.array(
                [v if isinstance(v, (str, tuple)) else float(v) for v in values.tolist()]
            )
        return Position(values.tolist()).function(x)

    def chance(self, interval: Interval, point: Point) -> Weight:
        parts = (self.mass(x, point) * Weight.of(interval.contains(x)) for x in self.values.tolist())
        return reduce(Weight.__add__, parts)


class PointMass(Law):
    has_atoms = True

    def __init__(self, value: Term) -> None:
        self.value = value

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.value,)

    def map(self, change: TermChange) -> Law:
        return PointMass(change(self.value))

    @property
    def ends(self) -> tuple[Term, Term]:
        return self.value, self.value

    @cached_property
    def support(self) -> Interval:
        return ranges.bounds(self.value)

    @cached_property
    def is_discrete(self) -> bool:
        return ranges.is_discrete(self.value)

    @cached_property
    def is_whole(self) -> bool:
        return ranges.is_whole(self.value)

    @cached_property
    def possible_values(self) -> Array | None:
        return ranges.possible_values(self.value)

    def mass(self, x: Value, point: Point) -> Weight:
        return Weight.of(arithmetic.equal(x, point.value(self.value)))

    def chance(self, interval: Interval, point: Point) -> Weight:
        return Weight.of(interval.contains(point.value(self.value)))
