"""Pieces of the families' formulas."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Value, add, divide, multiply, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.roots import Solution
from bayeslang.numerics.special.batches import anywhere, patched, pick
from bayeslang.numerics.special.differences import (
    exact_difference,
    log_complement,
    log_one_minus_exp,
    log_ratio,
    times_log,
)
from bayeslang.numerics.special.stirling import exp_remainder, log_rising

_SMALLEST_NORMAL = float(np.finfo(float).tiny)
_LONGEST_PRODUCT = 64


def rounded(value: Floats, error: Floats) -> Estimate:
    """A closed form. If it has left the range of doubles, its error is larger than it is."""
    error = pick(
        abs(value) < np.inf, error + pick(abs(value) < _SMALLEST_NORMAL, _SMALLEST_NORMAL, 0.0), np.inf
    )
    return Estimate(arithmetic.scalar(value), arithmetic.scalar(error), Method.CLOSED_FORM)


def from_log(log: Floats, error: Floats = 0.0) -> Estimate:
    value, error = np.exp(log), error + 4 * EPSILON * (2 + abs(log))
    return rounded(value, pick(value > 0, value * np.expm1(error), np.exp(np.fmin(log + error, np.inf))))


def sum_of(*terms: Floats) -> Estimate:
    """A sum of rounded terms, which may cancel."""
    return rounded(sum(terms), 16 * EPSILON * sum(map(abs, terms)))


def exp_of(*terms: Floats) -> Estimate:
    """The exponential of such a sum."""
    return from_log(sum(terms), 16 * EPSILON * (8 + sum(map(abs, terms))))


def moved(x: Solution, shift: Floats = 0.0, factor: Floats = 1.0) -> Solution:
    """`shift + factor * x`, with its rounding."""
    value = factor * x.value
    return Solution(shift + value, abs(factor) * x.error + 2 * EPSILON * (abs(value) + abs(shift)))


def infinite_unless(finite: Value, moment: Value | Estimate) -> Estimate:
    """A moment, where it converges."""
    moment = moment if isinstance(moment, Estimate) else Estimate.of(moment)
    if not anywhere(np.logical_not(finite)):
        return moment
    value = arithmetic.where(finite, moment.value, math.inf)
    return Estimate(value, pick(finite, moment.error, 0.0), Method.CLOSED_FORM)


def is_whole(x: Value) -> Value:
    return x % 1 == 0


def square(x: Value) -> Value:
    return arithmetic.power(x, 2)


def gamma_ratio(x: Value, steps: Value, unit: Value = 1) -> Estimate:
    """`Γ(x + steps) / (Γ(x) unit^steps)`; exact for a few whole steps."""
    if isinstance(steps, int | Fraction) and is_whole(steps) and abs(int(steps)) <= _LONGEST_PRODUCT:
        product: Value = 1
        for step in range(min(int(steps), 0), max(int(steps), 0)):
            product = multiply(product, divide(add(x, step), unit))
        value = product if steps >= 0 else divide(1, product)
        return (
            Estimate.of(value)
            if arithmetic.is_exact(value)
            else rounded(value, 4 * EPSILON * abs(steps * value))
        )
    return exp_of(*log_gamma_ratio(x, steps), -to_float(steps) * arithmetic.log(unit))


def log_gamma_ratio(x: Value, steps: Value) -> tuple[Floats, Floats]:
    """`log(Γ(x + steps) / Γ(x))`, as terms that show how much may have cancelled."""
    near, power, end = to_float(x), to_float(steps), to_float(exact_difference(x, -steps))
    margin = abs(power) * (1 + abs(np.log(end)))
    return log_rising(near, power, end) - margin, margin


def draw_log_gamma(rng: "np.random.Generator", shape: Floats, size: tuple[int, ...]) -> Floats:
    """Logs of draws from a gamma with rate 1, which for a small shape would themselves underflow."""
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape


def log_tail_of_hazard(log_hazard: Floats, upper: bool) -> Floats:
    """The log tails of a distribution whose mass above a point is `exp(-hazard)`."""
    hazard = np.exp(log_hazard)
    return -hazard if upper else pick(log_hazard < -40, log_hazard, log_one_minus_exp(-hazard))


def log_hazard(below: Value, above: Value) -> Solution:
    """The inverse of that: `log(-log(above))`."""
    hazard = pick(to_float(below) < 0.5, -log_complement(below), -arithmetic.log(above))
    log = patched(np.log(hazard), hazard < 1e-20, arithmetic.log, below)
    return Solution(log, 4 * EPSILON * (2 + abs(log)))


def logit(below: Value, above: Value) -> Solution:
    log = log_ratio(below, above)
    return Solution(log, 8 * EPSILON * (1 + abs(log)))


def log_power_remainder(power: Floats, share: Floats) -> Floats:
    """`power * (log(1 + share) - share)`: how the log of a power leaves its tangent."""
    return times_log(power, -exp_remainder(np.log1p(share)))


def draw_poisson(rng: "np.random.Generator", rate: Floats, size: tuple[int, ...]) -> Array:
    """Past 1e15, near NumPy's limit, a Poisson differs from a normal by less than a double can show."""
    counts = rng.poisson(np.minimum(rate, 1e15), size)
    return (
        np.where(rate > 1e15, rng.normal(rate, np.sqrt(rate), size).round(), counts)
        if anywhere(rate > 1e15)
        else counts
    )
