"""Formulas written with Python's operators, which stay exact wherever their numbers are."""

from collections.abc import Callable
from typing import Any

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, Mask, Numeric


def _operator(name: str, reflected: bool = False) -> Callable[["Operand", "Operand | Numeric"], "Operand"]:
    def operate(self: "Operand", other: "Operand | Numeric") -> "Operand":
        a, b = self.value, other.value if isinstance(other, Operand) else other
        function = getattr(self.maths, name)
        return Operand(function(b, a) if reflected else function(a, b), self.maths)

    return operate


class Operand:
    """A number or an array, on which `a + b` is `arithmetic.add`. With other `maths` it may be a term."""

    __slots__ = ("maths", "value")

    def __init__(self, value: Numeric, maths: Any = arithmetic) -> None:
        self.value, self.maths = value, maths

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__ = _operator("power")

    def __gt__(self, other: Numeric) -> Mask:
        return arithmetic.less(other, self.value)

    @property
    def floats(self) -> Floats:
        return arithmetic.to_float(self.value)

    def sqrt(self) -> "Operand":
        return self**arithmetic.HALF

    def log(self) -> "Operand":
        return Operand(self.maths.log(self.value), self.maths)
