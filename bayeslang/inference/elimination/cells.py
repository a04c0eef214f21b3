"""Arrays of weights, in the three forms that elimination multiplies: integers, floats and logarithms."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.model.expression import Variable
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, EXACT_BITS, Array, Floats
from bayeslang.numerics.weight import Weight

LOG_2 = math.log(2)
MAX_SPAN = 900
"""Floats between 2^-900 and 2^900 neither under- nor overflow."""
EXACT_CELLS = 50_000
Move = Callable[[Array], Array]


class Cells:
    """An array with one axis for each variable of a scope."""

    array: Array

    def moved(self, move: Move) -> "Cells":
        """The same numbers, indexed or reshaped by `move`."""
        raise NotImplementedError

    def at(self, positions: tuple[int | None, ...]) -> "Cells":
        """Without the axes on which a position is given."""
        if positions not in self._slices:
            index = (*(slice(None) if p is None else p for p in positions), ...)
            self._slices[positions] = self.moved(lambda array: array[index])
        return self._slices[positions]

    @cached_property
    def _slices(self) -> dict[tuple[int | None, ...], "Cells"]:
        return {}


class Link(Cells):
    """A function: the position of the last variable's value, for each value of the others.

    It stands for a table of zeros and ones that has one more axis, of length `size`.
    """

    def __init__(self, positions: Array, size: int) -> None:
        self.array, self.size = positions, size

    def moved(self, move: Move) -> "Link":
        return Link(move(self.array), self.size)

    def at(self, positions: tuple[int | None, ...]) -> Cells:
        link = super().at(positions[:-1])
        if positions[-1] is not None:
            return indicator(link.array == positions[-1])
        return link if link.array.ndim else indicator(np.arange(self.size) == link.array)


class Numbers(Cells):
    shift = 0
    """The numbers are those that `weight` gives, times 2 to this power."""

    def moved(self, move: Move) -> "Numbers":
        raise NotImplementedError

    def weight(self) -> Weight:
        raise NotImplementedError

    def absolute(self) -> Weight:
        weight = self.weight()
        if not self.shift:
            return weight
        offset = self.shift * LOG_2
        return Weight(weight.log + offset, weight.log_error + EPSILON * abs(offset))

    @property
    def rounded(self) -> "Scaled | Logs":
        raise NotImplementedError

    @property
    def positive(self) -> Array:
        return np.asarray(self.array > 0)


class Exact(Numbers):
    """Integers over one denominator, which multiply many times faster than fractions."""

    def __init__(self, numerators: Array, denominator: int) -> None:
        self.array, self.denominator = numerators, denominator

    def moved(self, move: Move) -> "Exact":
        return Exact(move(self.array), self.denominator)

    def weight(self) -> Weight:
        ratio = np.frompyfunc(lambda top: Fraction(top, self.denominator), 1, 1)
        return Weight.of(ratio(self.array))

    @cached_property
    def rounded(self) -> "Scaled | Logs":
        if self.denominator.bit_length() < MAX_SPAN:
            floats = arithmetic.to_float(self.array) / float(self.denominator)
            if floats.max(initial=0) < math.inf:
                return Scaled(np.asarray(floats), 0, MAX_SPAN, 2 * EPSILON).measured()
        return from_weight(self.weight().rounded()).rounded


class Scaled(Numbers):
    """Floats with one bound on their relative error. Those that are not zero lie within 2^±span."""

    def __init__(self, floats: Array, shift: int, span: float, error: float) -> None:
        self.array, self.shift, self.span, self.error = floats, shift, span, error

    def moved(self, move: Move) -> "Scaled":
        return Scaled(move(self.array), self.shift, self.span, self.error)

    def weight(self) -> Weight:
        return Weight(np.log(self.array), self.error)

    @property
    def rounded(self) -> "Scaled":
        return self

    def measured(self) -> "Scaled | Logs":
        """The same numbers with the largest near 1, and with their true span."""
        top = math.frexp(self.array.max(initial=0))[1]
        span = top - math.frexp(self.array.min(initial=math.ldexp(0.5, top), where=self.array > 0))[1] + 1
        if span > MAX_SPAN:
            return self.logs()
        return Scaled(np.asarray(np.ldexp(self.array, -top)), self.shift + top, span, self.error)

    def logs(self) -> "Logs":
        weight = self.weight()
        return Logs(np.asarray(weight.log), weight.log_error, self.shift)


class Logs(Numbers):
    """Logarithms with a bound on the error of each, for numbers too far apart for floats."""

    def __init__(self, logs: Array, errors: Floats, shift: int) -> None:
        self.array, self.errors, self.shift = logs, np.broadcast_to(errors, logs.shape), shift

    def moved(self, move: Move) -> "Logs":
        return Logs(move(self.array), move(self.errors), self.shift)

    def weight(self) -> Weight:
        return Weight(self.array[()], self.errors[()])

    @property
    def rounded(self) -> "Logs":
        return self

    @property
    def positive(self) -> Array:
        return np.asarray(self.array > -np.inf)

    def measured(self) -> "Scaled | Logs":
        """The same numbers with the largest near 1, and as floats if they are close enough together."""
        peak = self.array.max(initial=-np.inf)
        if not abs(peak) < 1e15:
            return self
        top, positive = round(peak / LOG_2), self.positive
        logs, rounding = np.asarray(self.array - top * LOG_2), EPSILON * (abs(peak) + 1)
        span = 1 - logs.min(initial=0, where=positive) / LOG_2
        if span > MAX_SPAN / 2:
            return Logs(logs, self.errors + rounding, self.shift + top)
        error = self.errors.max(initial=0, where=positive) + rounding + EPSILON * span
        return Scaled(np.asarray(np.exp(logs)), self.shift + top, span, error)

    def logs(self) -> "Logs":
        return self


class Tensor(NamedTuple):
    """Cells, and the variable along each of their axes."""

    scope: tuple[Variable, ...]
    cells: Cells

    @property
    def shape(self) -> tuple[int, ...]:
        cells = self.cells
        return (*cells.array.shape, cells.size) if isinstance(cells, Link) else cells.array.shape

    def at(self, pinned: dict[Variable, int]) -> "Tensor":
        """Without the variables whose position is known."""
        if pinned.keys().isdisjoint(self.scope):
            return self
        scope = tuple(variable for variable in self.scope if variable not in pinned)
        return Tensor(scope, self.cells.at(tuple(map(pinned.get, self.scope))))


def indicator(holds: Array) -> Numbers:
    holds = np.asarray(holds, dtype=bool)
    if holds.size > EXACT_CELLS:
        return Scaled(holds.astype(float), 0, 0, 0.0)
    return Exact(holds.astype(int).astype(object), 1)


def from_weight(weight: Weight) -> Numbers:
    if weight.exact is not None and np.size(weight.exact) <= EXACT_CELLS:
        exact = np.asarray(weight.exact)
        values = exact.ravel().tolist()
        if denominator := common_denominator(values):
            tops = [value.numerator * (denominator // value.denominator) for value in values]
            return Exact(np.array(tops, dtype=object).reshape(exact.shape), denominator)
    return Logs(np.asarray(weight.log), weight.log_error, 0).measured()


def common_denominator(values: list[arithmetic.Exact]) -> int | None:
    """None where it is past the budget."""
    common = 1
    for denominator in {value.denominator for value in values}:
        common = math.lcm(common, denominator)
        if common.bit_length() > EXACT_BITS:
            return None
    return common
