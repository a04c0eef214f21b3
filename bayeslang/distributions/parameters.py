"""How a family declares its parameters."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from bayeslang.distributions.operand import Operand
from bayeslang.numerics.interval import LINE, Interval

POSITIVE = Interval(0, math.inf, False, False)
NOT_NEGATIVE = Interval(0, math.inf, True, False)
PROBABILITY = Interval(0, 1)
POSITIVE_PROBABILITY = Interval(0, 1, low_closed=False)


class Parameter(NamedTuple):
    name: str
    domain: Interval = LINE
    whole: bool = False


class Parameterisation(NamedTuple):
    """Other parameters by which a family may be given, and the formula for the standard ones."""

    parameters: tuple[Parameter, ...]
    formula: Callable[..., tuple[Operand, ...]]
    hint: str | None = None
    """For values that are each in range, and yet give no member of the family."""

    def convert(self, maths: Any, *given: Any) -> tuple[Any, ...]:
        """`maths` has add, subtract, multiply, divide, power and log, for terms or for numbers."""
        return tuple(each.value for each in self.formula(*(Operand(x, maths) for x in given)))


class Order(NamedTuple):
    """One parameter may not exceed another, nor equal it if `strict`. They are given by position."""

    lesser: int
    greater: int
    strict: bool = False


class Sufficient(NamedTuple):
    """Sufficient statistics. The log density is linear in y = x^`power`, or in y = log(x) if that is 0."""

    power: int
    with_log: bool = False
    """Whether it has a term in log(x) too."""
    is_normal: bool = False
    """Whether it has one in y² too: y is normal, and the first parameter is its mean."""


class Summaries(NamedTuple):
    """A family's formulas as a textbook gives them, each with any `where` that it needs; empty if none."""

    mean: str = ""
    variance: str = ""
    mode: str = ""
    median: str = ""


class AsPrior(NamedTuple):
    """How a family changes in a conjugate update, for `explain`."""

    rule: str
    sample_size: str = ""
    """A formula for how much data a member is worth. An update adds the data's own to it."""
    flat: tuple[int, int] | None = None
    """Those of a constant density, if multiplying two densities adds their parameters less these."""
    gains: tuple[str, ...] = ()
    """The parts of a likelihood's `Kernel` that add to its parameters, if it is conjugate to one."""
