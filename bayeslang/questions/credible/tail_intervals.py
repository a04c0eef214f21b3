"""Credible intervals that are set by their tails."""

from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import HALF, Number, Numeric
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval


def tail_interval(marginal: Marginal, level: Number, shape: str = "equal") -> tuple[Estimate, Estimate]:
    outside = 1 - level
    tail: Number
    if shape == "equal":
        tail = outside / 2
        return marginal.quantile(tail), marginal.quantile(tail, upper=True)
    # The smaller side is the one whose digits matter.
    tail, other_side = (outside, False) if outside <= HALF else (level, True)
    if shape == "lower":
        return marginal.quantile(tail, upper=other_side), support_end(marginal.support[1])
    return support_end(marginal.support[0]), marginal.quantile(tail, upper=not other_side)


def support_end(end: Numeric) -> Estimate:
    return Estimate.of(end, arithmetic.EPSILON)


def mass_held(marginal: Marginal, level: Number, lower: Estimate, upper: Estimate) -> Estimate:
    if marginal.has_density and marginal.atoms() is None:
        return Estimate(level, 0.0, Method.EXACT)
    return marginal.probability(Interval(lower.value, upper.value)).estimate()
