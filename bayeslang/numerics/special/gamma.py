"""The gamma density, the incomplete gamma function and its inverse, as logarithms."""

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Floats, Mask, Numeric, abs, to_float
from bayeslang.numerics.branching import patched, pick, replaced
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import (
    SMALLEST,
    beyond_floats,
    log_one_minus_exp,
    product_minus,
    split,
    times_log,
)
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import LARGE, deviance, exp_remainder, log_gamma, log_gamma_peak
from bayeslang.numerics.special.tails import FAR, invert_tail, log_falling_area


def size(shape: Floats) -> Floats:
    """The size of the terms that cancel in the logs of this module, for `log_error`."""
    return np.minimum(shape * (2 + np.log1p(shape)), LARGE)


def _standard(x: Numeric, rate: Numeric, inverted: bool) -> tuple[Floats, Floats]:
    """`rate * x`, or if inverted `rate / x`, and its log."""
    near = to_float(x)
    y = np.divide(to_float(rate), near) if inverted else near * to_float(rate)
    extreme = beyond_floats(y) | beyond_floats(near)
    sign = -1 if inverted else 1
    log = patched(np.log(y), extreme, lambda x, r: arithmetic.log(r) + sign * arithmetic.log(x), x, rate)
    return patched(y, extreme, np.exp, log), log


def _excess(shape: Numeric, x: Numeric, rate: Numeric, inverted: bool, y: Floats) -> Floats:
    """`y - shape`, free of the rounding of `y`."""
    if inverted:
        fine = -np.divide(product_minus(split(shape), split(x), split(rate)), to_float(x))
    else:
        fine = product_minus(split(x), split(rate), split(shape))
    return pick(beyond_floats(to_float(x)) | beyond_floats(to_float(rate)), y - to_float(shape), fine)


def _log_log_density(shape: Floats, excess: Floats, y: Floats, log_y: Floats) -> Floats:
    """The log of `y^shape e^-y / Γ(shape)`."""
    log_ratio = pick(beyond_floats(y), log_y - np.log(shape), np.log(y / shape))
    return log_gamma_peak(shape) - deviance(shape, excess, log_ratio)


def log_density(shape: Numeric, x: Numeric, rate: Numeric = 1, inverted: bool = False) -> Floats:
    """The log density of a gamma with rate 1 at `rate * x`, or if inverted at `rate / x`."""

    def large(shape: Numeric, x: Numeric, rate: Numeric, y: Floats, log_y: Floats) -> Floats:
        excess = _excess(shape, x, rate, inverted, y)
        return replaced(
            _log_log_density(to_float(shape), excess, y, log_y) - log_y, log_y == -np.inf, -np.inf
        )

    a, (y, log_y) = to_float(shape), _standard(x, rate, inverted)
    plain = times_log(a - 1, log_y) - y - log_gamma(a)
    return replaced(patched(plain, a > 600, large, shape, x, rate, y, log_y), y == np.inf, -np.inf)


def log_tail(shape: Numeric, x: Numeric, upper: bool, rate: Numeric = 1, inverted: bool = False) -> Floats:
    """The log of the mass below the same point, or above it."""

    def careful(shape: Numeric, x: Numeric, rate: Numeric, y: Floats, log_y: Floats) -> Floats:
        return _log_careful_tail(to_float(shape), _excess(shape, x, rate, inverted, y), y, log_y, upper)

    y, log_y = _standard(x, rate, inverted)
    log, unsound = _log_plain_tail(to_float(shape), y, log_y, upper)
    return patched(log, unsound, careful, shape, x, rate, y, log_y)


def _log_plain_tail(shape: Floats, y: Floats, log_y: Floats, upper: bool) -> tuple[Floats, Mask]:
    """SciPy's answer, and where it is not to be trusted."""
    log = np.log((scipy.gammaincc if upper else scipy.gammainc)(shape, y))
    # For large shapes its expansion holds only near the centre, and the rounding of y is magnified.
    large = (shape > 600) & ((shape > 1e6) | (abs(y - shape) > 4 * np.sqrt(shape)))
    return log, ((log < FAR) | (y < SMALLEST) | large) & (log_y > -np.inf) & (y < np.inf)


def _log_careful_tail(shape: Floats, excess: Floats, y: Floats, log_y: Floats, upper: bool) -> Floats:
    """Integrates the tail that leads away from the peak; the other is its complement."""
    above = excess > 0
    area = log_falling_area(_convex_part, abs(excess), y, y, pick(above, 1.0, -1.0))
    log = _log_log_density(shape, excess, y, log_y) + area
    return pick(above == upper, log, log_one_minus_exp(log))


def _convex_part(t: Floats, y: Floats, direction: Floats) -> Floats:
    return y * exp_remainder(direction * t)


def log_quantile(shape: Floats, below: Numeric, above: Numeric) -> Estimate:
    """The log of the point with these masses on its two sides."""
    upper = to_float(below) > 0.5
    found = Estimate(0.0, 0.0).patched(upper, _inverse, shape, above, True)
    return found.patched(np.logical_not(upper), _inverse, shape, below, False)


def _inverse(shape: Floats, tail: Numeric, upper: bool) -> Estimate:
    level = to_float(tail)
    guess = np.log((scipy.gammainccinv if upper else scipy.gammaincinv)(shape, level))
    unsound = (shape < 0.5) | (shape > 1e5) | (level < 1e-15)
    return Estimate(guess, 1024 * EPSILON).patched(unsound, _polished, shape, tail, guess, upper)


def _polished(shape: Floats, tail: Numeric, guess: Floats, upper: bool) -> Estimate:
    sign, log = -1 if upper else 1, arithmetic.log(tail)

    def logs(u: Floats) -> tuple[Floats, Floats]:
        y = np.exp(sign * u)
        log, unsound = _log_plain_tail(shape, y, sign * u, upper)
        log = patched(log, unsound, _log_careful_tail, shape, y - shape, y, sign * u, upper)
        return log, _log_log_density(shape, y - shape, y, sign * u)

    power_law = ((log_one_minus_exp(log) if upper else log) + log_gamma(shape + 1)) / shape
    start = pick(abs(guess) < np.inf, guess, pick(guess > 0, np.log(shape - log), power_law))
    root = invert_tail(logs, log, sign * start, np.sqrt(shape + 1) / shape, size(shape))
    return Estimate(sign * root.value, root.error)


def digamma_remainder(x: Floats) -> Floats:
    """`digamma(x) - log(x)`, which is about `-1 / (2 x)`."""
    w = np.divide(1.0, x * x)
    terms = (-1 / 12, 691 / 32760, -1 / 132, 1 / 240, -1 / 252, 1 / 120, -1 / 12, 0.0)
    return pick(x < 12, scipy.psi(x) - np.log(x), np.polyval(terms, w) - 0.5 / x)
