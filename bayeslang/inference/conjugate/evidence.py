"""What a conjugate step leaves: its record, and its evidence as a lazy factor that weighs each row."""

from collections.abc import Callable
from typing import NamedTuple

from bayeslang.model.expression import Term, Variable
from bayeslang.model.factors import Factor, Potential
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.weight import Weight


class Rounding(NamedTuple):
    """What floats may have done to an unknown's posterior: to its mean, and relatively to its sd."""

    shift: float
    stretch: float
    joint_shift: float
    """As a share of this unknown's sd, it bounds the shift of any combination with the others."""
    joint_stretch: float


class Update(NamedTuple):
    """One conjugate step: `factors` took `variable` from `prior` to `posterior`."""

    variable: Variable
    prior: Law
    posterior: Law
    factors: tuple[Factor, ...]
    rule: str
    roundings: tuple[tuple[Variable, Rounding], ...] = ()
    """By declared unknown. The first update of a linear block in floats has those of the whole block."""


class Evidence(NamedTuple):
    """`function(*arguments)`, element by element. The result has the shape of the arguments, broadcast."""

    function: Callable[..., Weight]
    arguments: tuple[Term, ...]

    def over(self, rows: int | None) -> Potential:
        return Potential(self.function, *self.arguments, count=rows)


def raised(base: Value, exponent: Value) -> Weight:
    power: Weight = Weight.of(base) ** exponent
    return power
