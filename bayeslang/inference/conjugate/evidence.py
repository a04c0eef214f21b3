"""What a conjugate step leaves: its record, and its evidence as a lazy factor that weighs each row."""

from collections.abc import Callable
from typing import NamedTuple

from bayeslang.model.expression import Term, Variable, common_size
from bayeslang.model.factors import Factor, Potential
from bayeslang.model.laws import Law
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.weight import Weight


class Update(NamedTuple):
    """One conjugate step: `factors` took `variable` from `prior` to `posterior`."""

    variable: Variable
    prior: Law
    posterior: Law
    factors: tuple[Factor, ...]
    rule: str


class Rowwise:
    """The product over `size` rows of a function that weighs each; `repeats` times one if they are alike."""

    __slots__ = ("function", "repeats", "size")

    def __init__(self, function: Callable[..., Weight], size: int | None, repeats: int | None) -> None:
        self.function, self.size, self.repeats = function, size, repeats

    def __call__(self, *values: Value) -> Weight:
        weight = self.function(*values)
        if self.size is not None:
            return weight.product()
        return weight if self.repeats is None else weight**self.repeats


class Evidence(NamedTuple):
    """`function(*arguments)`, element by element. The result has the shape of the arguments, broadcast."""

    function: Callable[..., Weight]
    arguments: tuple[Term, ...]

    def over(self, rows: int | None) -> Potential:
        size = None if rows is None else common_size(self.arguments)
        return Potential(Rowwise(self.function, size, rows), *self.arguments)


def raised(base: Value, exponent: Value) -> Weight:
    power: Weight = Weight.of(base) ** exponent
    return power
