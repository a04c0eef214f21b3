"""The families from their textbook formulas, in 60 digits. Nothing here comes from the product.

Each function takes the parameters and gives a `Reference`. A moment is None where it is undefined.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import count
from typing import NamedTuple

import mpmath

mp = mpmath.MPContext()
mp.dps = 60
HALF = mp.mpf(0.5)


class Reference(NamedTuple):
    density: Callable
    tails: Callable
    """The masses at or below a point and above it."""
    mean: object
    variance: object


def real(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.mpf(x)


def continued_fraction(first, term):
    """`1 / (first + a1 / (b1 + a2 / ...))` by Lentz's method; `term(n)` gives `an` and `bn`."""
    value, c, d, quiet = first, first, 0, 0
    for n in count(1):
        a, b = term(n)
        c, d = (b + a / c) or mp.eps, 1 / ((b + a * d) or mp.eps)
        value *= c * d
        quiet = quiet + 1 if abs(c * d - 1) < 1e-34 else 0
        if quiet == 2:
            break
    return 1 / value


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def choose(n, k):
    return mp.exp(-log_beta(k + 1, n - k + 1)) / (n + 1)


def beta_tails(a, b, x, y):
    """DLMF 8.17.22."""
    if x * (b + 1) > y * (a + 1):
        return beta_tails(b, a, y, x)[::-1]

    def term(n):
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        return top * x / ((a + n - 1) * (a + n)), 1

    below = x**a * y**b / mp.exp(log_beta(a, b)) / a * continued_fraction(mp.one, term)
    return below, 1 - below


def gamma_tails(a, x):
    """DLMF 8.9.1 and the even part of 8.9.2."""
    front = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    if x > a + 1:
        above = front * continued_fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a))
        return 1 - above, above
    below = front * continued_fraction(a, lambda n: (-(a + n // 2) * x if n % 2 else n // 2 * x, a + n))
    return below, 1 - below


def hazard_tails(hazard):
    return -mp.expm1(-hazard), mp.exp(-hazard)


def symmetric_tails(z, beyond):
    outer = beyond(abs(z)) / 2 if z else HALF
    return (outer, 1 - outer) if z < 0 else (1 - outer, outer)


def summed(mass, step, low, high, mean, variance):
    @cache
    def masses():
        terms = [mass(low)]
        for k in range(int(low), int(high)):
            terms.append(terms[-1] * step(k))
        return terms

    def tails(k):
        cut = int(k - low) + 1
        return mp.fsum(masses()[:cut]), mp.fsum(masses()[cut:])

    return Reference(mass, tails if high - low <= 30_000 else None, mean, variance)


def uniform(low, high):
    width = high - low
    return Reference(
        lambda x: 1 / width,
        lambda x: ((x - low) / width, (high - x) / width),
        (low + high) / 2,
        width**2 / 12,
    )


def beta(a, b):
    return Reference(
        lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / mp.exp(log_beta(a, b)),
        lambda x: beta_tails(a, b, x, 1 - x),
        a / (a + b),
        a * b / (a + b) ** 2 / (a + b + 1),
    )


def _between(low, high, a, b):
    """A beta on another range."""
    width, standard = high - low, beta(a, b)
    return Reference(
        lambda x: (
            (x - low) ** (a - 1) * (high - x) ** (b - 1) / mp.exp(log_beta(a, b)) / width ** (a + b - 1)
        ),
        lambda x: beta_tails(a, b, (x - low) / width, (high - x) / width),
        (b * low + a * high) / (a + b),
        width**2 * standard.variance,
    )


def arcsine(low, high):
    return _between(low, high, HALF, HALF)


def pert(low, mode, high):
    return _between(low, high, 1 + 4 * (mode - low) / (high - low), 1 + 4 * (high - mode) / (high - low))


def triangular(low, mode, high):
    def side(x):
        return low if x < mode or mode == high else high

    def density(x):
        return 2 * (x - side(x)) / (mode - side(x)) / (high - low)

    def tails(x):
        near = density(x) * abs(x - side(x)) / 2
        other = high if side(x) == low else low
        far = (density(x) * abs(x - mode) + 2 * abs(x - other) / (high - low)) / 2
        return (near, far) if side(x) == low else (far, near)

    variance = ((mode - low) ** 2 + (high - mode) ** 2 + (high - low) ** 2) / 36
    return Reference(density, tails, (low + mode + high) / 3, variance)


def loguniform(low, high):
    span = mp.log(high / low)
    mean = (high - low) / span
    return Reference(
        lambda x: 1 / x / span,
        lambda x: (mp.log(x / low) / span, mp.log(high / x) / span),
        mean,
        mean * (high + low) / 2 - mean**2,
    )


def normal(mean, sd):
    def tails(x):
        return symmetric_tails((x - mean) / sd, lambda z: gamma_tails(HALF, z * z / 2)[1])

    return Reference(lambda x: mp.npdf(x, mean, sd), tails, mean, sd**2)


def lognormal(mean, sd):
    logs, centre = normal(mean, sd), mp.exp(mean + sd**2 / 2)
    return Reference(
        lambda x: logs.density(mp.log(x)) / x,
        lambda x: logs.tails(mp.log(x)),
        centre,
        centre**2 * mp.expm1(sd**2),
    )


def gamma(a, rate):
    return Reference(
        lambda x: rate**a * x ** (a - 1) * mp.exp(-rate * x - mp.loggamma(a)),
        lambda x: gamma_tails(a, rate * x),
        a / rate,
        a / rate**2,
    )


def invgamma(a, scale):
    return Reference(
        lambda x: gamma(a, scale).density(1 / x) / x**2,
        lambda x: gamma_tails(a, scale / x)[::-1],
        scale / (a - 1) if a > 1 else mp.inf,
        scale**2 / (a - 1) ** 2 / (a - 2) if a > 2 else mp.inf,
    )


def exponential(rate):
    return gamma(mp.one, rate)


def chisquared(df):
    return gamma(df / 2, HALF)


def student(df, location, scale):
    def density(x):
        kernel = (1 + ((x - location) / scale) ** 2 / df) ** (-(df + 1) / 2)
        return kernel / (scale * mp.sqrt(df) * mp.exp(log_beta(df / 2, HALF)))

    def beyond(z):
        return beta_tails(df / 2, HALF, df / (df + z * z), z * z / (df + z * z))[0]

    variance = scale**2 * df / (df - 2) if df > 2 else mp.inf
    moments = (location, variance) if df > 1 else (None, None)
    return Reference(density, lambda x: symmetric_tails((x - location) / scale, beyond), *moments)


def cauchy(location, scale):
    return student(mp.one, location, scale)


def laplace(location, scale):
    return Reference(
        lambda x: mp.exp(-abs(x - location) / scale) / (2 * scale),
        lambda x: symmetric_tails((x - location) / scale, lambda z: mp.exp(-z)),
        location,
        2 * scale**2,
    )


def halfnormal(scale):
    return Reference(
        lambda x: 2 * mp.npdf(x, 0, scale),
        lambda x: gamma_tails(HALF, (x / scale) ** 2 / 2),
        scale * mp.sqrt(2 / mp.pi),
        scale**2 * (1 - 2 / mp.pi),
    )


def halfcauchy(scale):
    return Reference(
        lambda x: 2 * scale / mp.pi / (scale**2 + x**2),
        lambda x: (2 / mp.pi * mp.atan(x / scale), 2 / mp.pi * mp.atan(scale / x)),
        mp.inf,
        mp.inf,
    )


def weibull(k, scale):
    def hazard(x):
        return min((x / scale) ** k, mp.mpf(10) ** 310)  # Past this not even the log is a double.

    mean = scale * mp.gamma(1 + 1 / k)
    return Reference(
        lambda x: k / x * hazard(x) * mp.exp(-hazard(x)),
        lambda x: hazard_tails(hazard(x)),
        mean,
        scale**2 * mp.gamma(1 + 2 / k) - mean**2,
    )


def loglogistic(k, scale):
    def odds(x):
        return (x / scale) ** k

    def moment(power):
        return scale**power / mp.sinc(mp.pi * power / k) if k > power else mp.inf

    return Reference(
        lambda x: k / x * odds(x) / (1 + odds(x)) ** 2,
        lambda x: hazard_tails(mp.log1p(odds(x))),
        moment(1),
        moment(2) - moment(1) ** 2 if k > 2 else mp.inf,
    )


def pareto(a, minimum):
    return Reference(
        lambda x: a / x * (minimum / x) ** a,
        lambda x: hazard_tails(a * mp.log(x / minimum)),
        a * minimum / (a - 1) if a > 1 else mp.inf,
        a * minimum**2 / (a - 1) ** 2 / (a - 2) if a > 2 else mp.inf,
    )


def binomial(n, p):
    return Reference(
        lambda k: choose(n, k) * p**k * (1 - p) ** (n - k),
        lambda k: beta_tails(n - k, k + 1, 1 - p, p),
        n * p,
        n * p * (1 - p),
    )


def bernoulli(p):
    return binomial(mp.one, p)


def poisson(rate):
    return Reference(
        lambda k: rate**k * mp.exp(-rate - mp.loggamma(k + 1)),
        lambda k: gamma_tails(k + 1, rate)[::-1],
        rate,
        rate,
    )


def negbinomial(r, p):
    return Reference(
        lambda k: choose(k + r - 1, k) * p**r * (1 - p) ** k if k else p**r,
        lambda k: beta_tails(r, k + 1, p, 1 - p),
        r * (1 - p) / p,
        r * (1 - p) / p**2,
    )


def geometric(p):
    return negbinomial(mp.one, p)._replace(tails=lambda k: hazard_tails(-(k + 1) * mp.log1p(-p)))


def betabinomial(n, a, b):
    return summed(
        lambda k: choose(n, k) * mp.exp(log_beta(a + k, b + n - k) - log_beta(a, b)),
        lambda k: (n - k) * (a + k) / ((k + 1) * (b + n - k - 1)),
        0,
        n,
        n * a / (a + b),
        n * a * b * (a + b + n) / (a + b) ** 2 / (a + b + 1),
    )


def hypergeometric(total, good, n):
    return summed(
        lambda k: choose(good, k) * choose(total - good, n - k) / choose(total, n),
        lambda k: (good - k) * (n - k) / ((k + 1) * (total - good - n + k + 1)),
        max(0, n + good - total),
        min(good, n),
        n * good / total,
        n * good * (total - good) * (total - n) / total**2 / max(total - 1, 1),
    )
