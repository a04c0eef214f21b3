"""Gamma functions with their large terms cancelled on paper, as in Loader's binomial algorithm (2000)."""

import math

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Floats, abs
from bayeslang.numerics.branching import patched, pick
from bayeslang.numerics.special.library import scipy

LOG_ROOT_2PI = math.log(2 * math.pi) / 2
LARGE = 5e3
"""Terms up to this size may cancel in a log, and it keeps 11 decimals."""
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_EXPONENTIAL = tuple(1 / math.factorial(k) for k in range(13, 1, -1))


def log_error(log: Floats, size: Floats = 0.0) -> Floats:
    """A bound on the error of a log from this package, in which terms of this size cancelled."""
    return EPSILON * (128 + 8 * size + 32 * pick(abs(log) < np.inf, abs(log), 0.0))


def log_gamma(x: Floats) -> Floats:
    if isinstance(x, np.ndarray):
        return scipy.gammaln(x)
    return math.lgamma(x) if 0 < x < 1e305 else math.inf


def stirling_remainder(x: Floats) -> Floats:
    """What Stirling's formula leaves out of `log_gamma(x)`."""
    inverse = np.divide(1.0, x)
    series = _polynomial(_STIRLING, inverse * inverse) * inverse
    return patched(series, x < 10, lambda x: log_gamma(x) - (x - 0.5) * np.log(x) + x - LOG_ROOT_2PI, x)


def log_rising(x: Floats, steps: Floats, end: Floats) -> Floats:
    """`log(Γ(end) / Γ(x))`, where `end` is `x + steps`, which the caller may know better than the sum."""
    growth = pick(abs(steps) < x / 2, np.log1p(np.divide(steps, x)), np.log(np.divide(end, x)))
    return (x - 0.5) * growth + steps * (np.log(end) - 1) + stirling_remainder(end) - stirling_remainder(x)


def log_beta(a: Floats, b: Floats) -> Floats:
    plain = log_gamma(a) + log_gamma(b) - log_gamma(a + b)
    return patched(plain, a + b > 100, _log_large_beta, a, b)


def _log_large_beta(a: Floats, b: Floats) -> Floats:
    return -log_beta_peak(a, b) - a * np.log1p(np.divide(b, a)) - b * np.log1p(np.divide(a, b))


def log_beta_peak(a: Floats, b: Floats) -> Floats:
    """The log of `p^a (1 - p)^b / B(a, b)` at `p = a / (a + b)`."""
    return log_gamma_peak(a) + log_gamma_peak(b) - log_gamma_peak(a + b)


def log_gamma_peak(a: Floats) -> Floats:
    """The log of `x^a e^-x / Γ(a)` at `x = a`."""
    return np.log(a) / 2 - LOG_ROOT_2PI - stirling_remainder(a)


def exp_remainder(x: Floats) -> Floats:
    """`exp(x) - 1 - x`."""
    return pick(abs(x) < 0.25, _polynomial(_EXPONENTIAL, x) * x * x, np.expm1(x) - x)


def deviance(count: Floats, excess: Floats, log_ratio: Floats) -> Floats:
    """`count * log(count / mean) + mean - count`, from `mean - count` and a rough `log(mean / count)`."""
    share = np.divide(excess, count)
    far = pick(excess < np.inf, excess - count * log_ratio, np.inf)
    return pick((share > -0.9) & (share < 9), count * exp_remainder(np.log1p(share)), far)


def _polynomial(coefficients: tuple[float, ...], x: Floats) -> Floats:
    total = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        total *= x
        total += coefficient
    return total
