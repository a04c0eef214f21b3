"""Exact-or-floating numbers, weights, estimates, integration, roots and limits."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fractions import Fraction


def whole_if_possible(x: "int | Fraction") -> "int | Fraction":
    """Here and not in `arithmetic`, so that the parser needs no NumPy."""
    return x.numerator if x.denominator == 1 else x
