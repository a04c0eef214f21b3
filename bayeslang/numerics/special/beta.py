"""The beta density, the incomplete beta function and its inverse, as logarithms."""

import math
from fractions import Fraction

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, HALF, Exact, Floats, Mask, Numeric, abs, length, to_float
from bayeslang.numerics.branching import anywhere, everywhere, patched, pick, replaced
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.special.differences import (
    SMALLEST,
    log_complement,
    log_one_minus_exp,
    product_minus,
    split,
    split_sum,
    times_log,
)
from bayeslang.numerics.special.library import scipy
from bayeslang.numerics.special.stirling import (
    LARGE,
    deviance,
    exp_remainder,
    log_beta,
    log_beta_peak,
    log_error,
)
from bayeslang.numerics.special.tails import FAR, invert_tail, log_falling_area

_ORDINARY = 8 * LARGE
"""Shapes of at least 1 and at most this sum can afford the rounding of both `x` and `1 - x`."""
_MOST_TERMS = 20_000
"""Of a series, each of whose terms adds a few roundings to the next."""
_PLAIN_TOTAL = 2500
"""Shapes up to this sum have log gammas that keep 10 decimals when they cancel."""


def size(a: Floats, b: Floats) -> Floats:
    """The size of the terms that cancel in a log density, for `log_error`."""
    least, total = pick(a < b, a, b), a + b
    terms = least * (2 + np.log(np.divide(total, least)))
    return pick(terms < LARGE, terms, LARGE)


def tail_size(a: Floats, b: Floats) -> Floats:
    """The same for a log tail. SciPy's is out by up to 5e-12 where a shape is not whole."""
    rounding = pick((a % 1 == 0) & (b % 1 == 0), (a + b) / 8, LARGE)
    terms = size(a, b) + ((a >= 1) & (b >= 1)) * rounding
    return pick(terms < LARGE, terms, LARGE)


def log_density(a: Numeric, b: Numeric, x: Numeric, normaliser: Floats | None = None) -> Floats:
    """`normaliser` is `log_beta(a, b)`, if the caller has it."""
    alpha, beta = to_float(a), to_float(b)
    normaliser = log_beta(alpha, beta) if normaliser is None else normaliser
    plain = times_log(alpha - 1, arithmetic.log(x)) + times_log(beta - 1, log_complement(x)) - normaliser
    return patched(plain, normaliser < -LARGE, _log_large_density, a, b, x)


def _log_large_density(a: Numeric, b: Numeric, x: Numeric) -> Floats:
    a, b, x, _ = _from_nearer_end(a, b, x)
    log_x = arithmetic.log(x)
    return replaced(_log_logit_density(a, b, x, log_x) - log_x - log_complement(x), x == 0, -np.inf)


def _from_nearer_end(a: Numeric, b: Numeric, x: Numeric) -> tuple[Numeric, Numeric, Numeric, Numeric]:
    """The same problem with `x` at most a half, and whether that mirrored it."""
    mirrored = to_float(x) > 0.5
    if not anywhere(mirrored):
        return a, b, x, False
    if isinstance(mirrored, np.ndarray):  # An array of fractions is slow, and halves need none.
        a, b = (
            to_float(shape) if type(shape) is Fraction and shape == to_float(shape) else shape
            for shape in (a, b)
        )
    return pick(mirrored, b, a), pick(mirrored, a, b), pick(mirrored, 1 - x, x), mirrored


def _excess(a: Numeric, b: Numeric, x: Numeric) -> Floats:
    """`(a + b) x - a`."""
    first = split(a)
    return product_minus(split_sum(first, split(b)), split(x), first)


def _log_logit_density(a: Numeric, b: Numeric, x: Numeric, log_x: Floats) -> Floats:
    """The log of `x^a (1 - x)^b / B(a, b)`."""
    excess, a, b, x = _excess(a, b, x), to_float(a), to_float(b), to_float(x)
    left = pick(x < SMALLEST, log_x + np.log1p(b / a), np.log(x * (1 + b / a)))
    right = np.log((1 - x) * (1 + a / b))
    return log_beta_peak(a, b) - deviance(a, excess, left) - deviance(b, -excess, right)


def log_tail(a: Numeric, b: Numeric, x: Numeric, upper: bool) -> Floats:
    """The log of the mass below `x`, or above it."""
    alpha, beta = to_float(a), to_float(b)
    unusual = (alpha < 1) | (beta < 1) | (alpha + beta > _ORDINARY)
    if everywhere(unusual):
        return _log_any_tail(a, b, x, upper)
    tail = scipy.betainc(beta, alpha, to_float(1 - x)) if upper else scipy.betainc(alpha, beta, to_float(x))
    log = np.log(tail)
    return patched(log, unusual | (to_float(log) < FAR), _log_any_tail, a, b, x, upper)


def _log_any_tail(a: Numeric, b: Numeric, x: Numeric, upper: bool) -> Floats:
    a, b, x, mirrored = _from_nearer_end(a, b, x)
    return _log_near_tail(a, b, x, arithmetic.log(x), mirrored != upper)


def log_logit_tail(a: Numeric, b: Numeric, logit: Floats) -> Floats:
    """The log of the mass below the point with this logit."""
    return _log_near_tail(*_at_logit(a, b, logit), logit > 0)


def _at_logit(a: Numeric, b: Numeric, logit: Floats) -> tuple[Numeric, Numeric, Floats, Floats]:
    odds = np.exp(-abs(logit))
    return pick(logit > 0, b, a), pick(logit > 0, a, b), odds / (1 + odds), -abs(logit) - np.log1p(odds)


def _log_near_tail(a: Numeric, b: Numeric, x: Numeric, log_x: Floats, upper: Mask) -> Floats:
    alpha, beta, near = to_float(a), to_float(b), to_float(x)
    # Past the mean, SciPy rounds 1 - x if the first shape is small and whole; `betaincc` does so less.
    lopsided = (alpha > 1) & (alpha < 41) & (alpha % 1 == 0) & (beta > 100 * alpha)
    from_above = upper | (lopsided & (near * (alpha + beta) > alpha - 0.5))
    from_above = from_above & ((alpha != 0.5) | (beta != 0.5))  # Here it is `betaincc` that rounds 1 - x.
    tail = patched(0.0, np.logical_not(from_above), scipy.betainc, alpha, beta, near)
    tail = patched(tail, from_above, scipy.betaincc, alpha, beta, near)
    log = pick(from_above != upper, np.log1p(-tail), np.log(tail))
    magnified = (alpha > 1e4) & (beta > 1e4) & (np.minimum(alpha, beta) * (1 - log) > LARGE * LARGE)
    rough = (lopsided & (beta > 1e7)) | magnified
    unsound = (log < FAR) | (log != log) | (near < SMALLEST) | rough
    return patched(log, unsound & (log_x > -np.inf), _log_careful_tail, a, b, x, log_x, upper)


def _log_careful_tail(a: Numeric, b: Numeric, x: Numeric, log_x: Floats, upper: Mask) -> Floats:
    """Integrates the tail that leads away from the peak; the other is its complement."""
    excess, total, near = _excess(a, b, x), to_float(a) + to_float(b), to_float(x)
    above = excess > 0
    behind, ahead = pick(above, 1 - near, near), pick(above, near, 1 - near)
    area = log_falling_area(_convex_part, abs(excess), total * near * (1 - near), total, behind, ahead)
    log = _log_logit_density(a, b, x, log_x) + area
    return pick(above == upper, log, log_one_minus_exp(log))


def _convex_part(t: Floats, total: Floats, x: Floats, y: Floats) -> Floats:
    return total * np.log1p(y * exp_remainder(x * t) + x * exp_remainder(-y * t))


def logit_quantile(a: Numeric, b: Numeric, below: Numeric, above: Numeric) -> Estimate:
    """The logit of the point with these masses on its two sides."""
    upper = to_float(below) > 0.5
    a, b, tail = pick(upper, b, a), pick(upper, a, b), pick(upper, above, below)
    alpha, beta, level = to_float(a), to_float(b), to_float(tail)
    x = scipy.betaincinv(alpha, beta, level)
    logit, error = np.log(x) - np.log1p(-x), EPSILON * (1024 + 32 / (1 - x) + 4 * tail_size(alpha, beta))
    sound = (alpha >= 0.5) & (beta >= 0.5) & (alpha + beta < 1e6) & (level > 1e-15) & (error < 2e-11)
    found = Estimate(logit, error).patched(np.logical_not(sound), _polished, a, b, tail, logit)
    return Estimate(pick(upper, -found.value, found.value), found.error)


def _polished(a: Numeric, b: Numeric, tail: Numeric, guess: Floats) -> Estimate:
    def logs(logit: Floats) -> tuple[Floats, Floats]:
        point = _at_logit(a, b, logit)
        return _log_near_tail(*point, logit > 0), _log_logit_density(*point)

    alpha, beta, log = to_float(a), to_float(b), arithmetic.log(tail)
    centre, spread = logit_centre_and_spread(alpha, beta)
    start = pick(
        abs(guess) < np.inf,
        guess,
        pick(guess > 0, centre, (log + np.log(alpha) + log_beta(alpha, beta)) / alpha),
    )
    return invert_tail(logs, log, start, spread, tail_size(alpha, beta))


def logit_centre_and_spread(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The peak of the logit's density, and roughly its standard deviation."""
    return np.log(a) - np.log(b), np.hypot(np.sqrt(a + 1) / a, np.sqrt(b + 1) / b)


def log_chance_below(a: float, b: float, c: float, d: float) -> tuple[float, float] | None:
    """The log of P(X < Y) for independent X ~ beta(a, b) and Y ~ beta(c, d), and its error.

    None where the series is too long. The smaller of the two chances is summed, so both keep their digits.
    """
    if not (min(a, b, c, d) > 1e-100 and a + b + c + d < 1e15):
        return None
    if a * d >= b * c:
        return _log_chance_above(c, d, a, b)
    if (other := _log_chance_above(a, b, c, d)) is None or (chance := math.exp(other[0])) > 0.9:
        return None
    return math.log1p(-chance), other[1] * chance / (1 - chance) + EPSILON


def _log_chance_above(a: float, b: float, c: float, d: float) -> tuple[float, float] | None:
    """P(X > Y) falls by `B(a + c, b + d) / (c B(a, b) B(c, d))` as c grows by 1, and in the end to 0.

    The terms fall as the power `b + 1` of their number. The chance is the same with b and c swapped.
    """
    b, c = max(b, c), min(b, c)
    p, q, r, s = min(a + c, c + d), max(a + c, c + d), a + b + c + d, c + 1
    count = 64 + 16 * math.sqrt(c * (1 + c / a) * (1 + c / d))
    while count < _MOST_TERMS:
        k = np.arange(float(last := int(count)))
        terms = ((k + p) * (k + q) / ((k + r) * (k + s))).cumprod()
        total = 1 + float(terms.sum())
        # Raabe's test bounds the rest. Its ratio moves steadily from here to b + 1.
        raabe = min((last + r) * (last + s) / (last + p) - (last + q), b + 1)
        if raabe > 1 and terms[-1] * (last + q) / (raabe - 1) < 64 * EPSILON * total < math.inf:
            log, error = _log_overlap(a, b, c, d)
            return log + math.log(total / c), error + EPSILON * (128 + 4 * last)
        count *= 4
    return None


def _log_overlap(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    """The log of `B(a + c, b + d) / (B(a, b) B(c, d))`, and its error."""
    if (total := a + b + c + d) < _PLAIN_TOTAL:
        above, below = (
            list(map(math.lgamma, xs)) for xs in ((a + c, b + d, a + b, c + d), (a, b, c, d, total))
        )
        return math.fsum(above) - math.fsum(below), 2 * EPSILON * (64 + sum(map(math.fabs, above + below)))
    # It is also a ratio of three densities at any point. Nothing cancels at the peak of the third.
    a, b, c, d = (a, b, c, d) if a + c < b + d else (b, a, d, c)
    x = (a + c) / total
    first, second = (float(_log_logit_density(*shapes, x, math.log(x))) for shapes in ((a, b), (c, d)))
    third = float(log_beta_peak(a + c, b + d))
    return first + second - third, float(log_error(abs(first) + abs(second) + abs(third)))


def exact_tail(a: Exact, b: Exact, x: Exact) -> Exact:
    """The mass below `x`: the chance of `a` or more successes in `a + b - 1` trials."""
    if a == b and x == HALF:
        return HALF
    a, b = int(a), int(b)
    trials, successes, failures = a + b - 1, x.numerator, x.denominator - x.numerator
    whole = x.denominator**trials
    if b <= a:
        return Fraction(_first_terms(trials, b, failures, successes), whole)
    return Fraction(whole - _first_terms(trials, a, successes, failures), whole)


def _first_terms(trials: int, count: int, p: int, q: int) -> int:
    """The sum of `choose(trials, k) p^k q^(trials - k)` over `k < count`, by Horner's rule."""
    total, term = 0, 1
    for k in range(count):
        total = total * q + term
        term = term * (p * (trials - k)) // (k + 1)
    return int(total * q ** (trials - count + 1))


def exact_tail_bits(a: Numeric, b: Numeric, x: Numeric) -> Floats:
    """The length of `exact_tail`'s answer."""
    bits = (to_float(a) + to_float(b) - 1) * length(x)
    return pick(x == HALF, pick(a == b, 1.0, bits), bits) if anywhere(a == b) else bits
