"""Pieces of the families' formulas."""

import math
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from bayeslang.distributions.operand import Operand
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    Array,
    Floats,
    Mask,
    Numeric,
    abs,
    add,
    divide,
    is_exact,
    multiply,
    to_float,
)
from bayeslang.numerics.branching import anywhere, everywhere, patched, pick
from bayeslang.numerics.estimate import Estimate, exp_of, rounded
from bayeslang.numerics.special.differences import (
    exact_difference,
    log_complement,
    log_one_minus_exp,
    times_log,
)
from bayeslang.numerics.special.stirling import exp_remainder, log_rising

Moment: TypeAlias = Numeric | Operand | Estimate
"""What a formula gives. Unless it states its error, it is exact or has a few roundings."""
LOG_RIGHT_ANGLE = math.log(math.pi / 2)
_LONGEST_PRODUCT = 64


def as_estimate(moment: Moment) -> Estimate:
    if isinstance(moment, Estimate):
        return moment
    return Estimate.of(moment.value if isinstance(moment, Operand) else moment)


def infinite_unless(finite: Mask, moment: Moment) -> Estimate:
    """A moment, where it converges."""
    found = as_estimate(moment)
    return found if everywhere(finite) else Estimate.where(finite, found, Estimate(math.inf, 0.0))


def is_whole(x: Numeric) -> Mask:
    return x % 1 == 0


def gamma_ratio(x: Numeric, steps: Numeric, unit: Numeric = 1) -> Estimate:
    """`Γ(x + steps) / (Γ(x) unit^steps)`; exact for a few whole steps."""
    if isinstance(steps, (int, Fraction)) and is_whole(steps) and abs(int(steps)) <= _LONGEST_PRODUCT:
        product: Numeric = 1
        for step in range(min(int(steps), 0), max(int(steps), 0)):
            product = multiply(product, divide(add(x, step), unit))
        value = product if steps >= 0 else divide(1, product)
        if is_exact(value):
            return Estimate.of(value)
        return rounded(to_float(value), 4 * EPSILON * abs(int(steps) * to_float(value)))
    power, end = to_float(steps), to_float(exact_difference(x, -steps))
    margin = abs(power) * (1 + abs(np.log(end)))  # As two terms, it shows how much may have cancelled.
    return exp_of(log_rising(to_float(x), power, end) - margin, margin, -power * arithmetic.log(unit))


def log_tail_of_hazard(log_hazard: Floats, upper: bool) -> Floats:
    """The log tails of a distribution whose mass above a point is `exp(-hazard)`."""
    hazard = np.exp(log_hazard)
    return -hazard if upper else pick(log_hazard < -40, log_hazard, log_one_minus_exp(-hazard))


def log_hazard(below: Numeric, above: Numeric) -> Estimate:
    """The inverse of that: `log(-log(above))`."""
    hazard = pick(to_float(below) < 0.5, -log_complement(below), -arithmetic.log(above))
    log = patched(np.log(hazard), hazard < 1e-20, arithmetic.log, below)
    return Estimate(log, 4 * EPSILON * (2 + abs(log)))


def log_tail_of_odds(log_odds: Floats, upper: bool) -> Floats:
    """The log tails at a point, from the log odds of being below it."""
    return -np.logaddexp(0, log_odds if upper else -log_odds)


def log_share_of_right_angle(log_tangent: Floats) -> Floats:
    """`log(atan(t) / (π / 2))`, from `log t`."""
    log_angle = pick(log_tangent < -20, log_tangent, np.log(np.arctan(np.exp(log_tangent))))
    return log_angle - LOG_RIGHT_ANGLE


def log_power_remainder(power: Floats, share: Floats) -> Floats:
    """`power * (log(1 + share) - share)`: how the log of a power leaves its tangent."""
    return times_log(power, -exp_remainder(np.log1p(share)))


def draw_poisson(rng: "np.random.Generator", rate: Floats, size: tuple[int, ...]) -> Array:
    """Past 1e15, near NumPy's limit, a Poisson differs from a normal by less than a double can show."""
    counts = rng.poisson(np.minimum(rate, 1e15), size)
    if not anywhere(rate > 1e15):
        return counts
    return np.where(rate > 1e15, rng.normal(rate, np.sqrt(rate), size).round(), counts)
