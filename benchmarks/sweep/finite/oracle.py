"""The language's numbers and questions by plain enumeration. It shares no code with bayeslang.

A number is a `Fraction`, or an mpmath number of 60 digits if it is irrational. A world gives each unknown a
value, and a distribution is a list of worlds, each with its probability.
"""

import math
import operator
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache, reduce

import mpmath

mp = mpmath.MPContext()
mp.dps = 60
TINY = mp.mpf(10) ** -45
LARGEST = 10**40
"""Larger numbers are left out, since 60 digits would not tell whether they are rational."""


class Undefined(Exception):
    """A division by zero, or a condition that cannot hold."""


class LeftOut(Exception):
    """A tie between irrational numbers that is left to floating point, or a huge or infinite number."""


def is_rational(x):
    return isinstance(x, int | Fraction)


def real(x):
    return mp.mpf(x.numerator) / x.denominator if is_rational(x) else x


def _as_fraction(x):
    """The fraction with a short denominator that has all the digits of `x`, if there is one."""
    if not abs(x) < LARGEST or 0 < abs(x) < TINY**2:
        raise LeftOut
    near = Fraction(int(mp.nint(x * 10**55)), 10**55).limit_denominator(10**15)
    return near if abs(real(near) - x) < TINY * max(1, abs(x) / 10**10) else None


@lru_cache(maxsize=100_000, typed=True)
def transcendental(function, *xs):
    """A function that mpmath computes. Its result is recognised if it is rational."""
    try:
        value = function(*map(real, xs))
    except ZeroDivisionError:  # As in logit(1), which the language takes to be infinite.
        raise LeftOut from None
    if not isinstance(value, mp.mpf) or mp.isnan(value):
        raise Undefined
    if (fraction := _as_fraction(value)) is None:
        if abs(value - mp.nint(value)) < 1e-9:
            raise LeftOut
        return value
    if not all(map(is_rational, xs)):
        raise LeftOut
    return fraction


def _field(operation):
    def operate(a, b):
        if is_rational(a) and is_rational(b):
            return operation(Fraction(a), b)
        return transcendental(operation, a, b)

    return operate


add, subtract, _multiply, _divide = map(_field, (operator.add, operator.sub, operator.mul, operator.truediv))


def multiply(a, b):
    return 0 if a == 0 or b == 0 else _multiply(a, b)


def divide(a, b):
    if b == 0:
        raise Undefined
    return 0 if a == 0 else _divide(a, b)


def power(base, exponent):
    if not (is_rational(base) and is_rational(exponent) and exponent.denominator == 1):
        return transcendental(mp.power, base, exponent)
    if base == 0 and exponent < 0:
        raise Undefined
    if abs(exponent) * max(abs(base.numerator), base.denominator).bit_length() > 300:
        raise LeftOut
    return Fraction(base) ** int(exponent)


def order(a, b):
    """-1, 0 or 1."""
    if is_rational(a) and is_rational(b):
        return (a > b) - (a < b)
    gap = real(a) - real(b)
    if abs(gap) < 1e-9 * max(1, abs(real(a))):
        raise LeftOut
    return 1 if gap > 0 else -1


def floor(x):
    if is_rational(x):
        return math.floor(x)
    if abs(x) > 10**5:
        raise LeftOut
    return int(mp.floor(x))


def ceil(x):
    return -floor(-x)


def nearest(x, places=0):
    whole = floor(add(abs(multiply(x, 10**places)), Fraction(1, 2)))
    return Fraction(whole if x > 0 else -whole, 10**places)


def modulo(a, b):
    return subtract(a, multiply(b, floor(divide(a, b))))


def total(xs):
    return reduce(add, xs, 0)


def product(xs):
    return reduce(multiply, xs, 1)


def argmax(xs):
    return reduce(lambda best, i: i if order(xs[i], xs[best]) > 0 else best, range(1, len(xs)), 0)


def largest(xs):
    return xs[argmax(xs)]


def smallest(xs):
    return -largest([-x for x in xs])


def sample_mean(xs):
    return divide(total(xs), len(xs))


def sample_variance(xs):
    centre = sample_mean(xs)
    return divide(total([power(subtract(x, centre), 2) for x in xs]), len(xs) - 1)


def sample_median(xs):
    ordered = sorted(xs, key=real)
    return sample_mean(ordered[(len(xs) - 1) // 2 : len(xs) // 2 + 1])


def binomial(n, p):
    return {k: math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)}


def hypergeometric(population, successes, draws):
    ways = math.comb(population, draws)
    counts = (
        math.comb(successes, k) * math.comb(population - successes, draws - k) for k in range(draws + 1)
    )
    return {k: Fraction(count, ways) for k, count in enumerate(counts)}


def extended(worlds, name, law):
    """With one more unknown, whose table of probabilities in a world is `law(world)`."""
    return [(w | {name: x}, weight * p) for w, weight in worlds for x, p in law(w).items() if p]


def weighted(worlds, likelihood):
    """The posterior and the evidence."""
    pairs = [(world, weight * likelihood(world)) for world, weight in worlds]
    if not (evidence := sum(weight for _, weight in pairs)):
        raise Undefined
    return [(world, weight / evidence) for world, weight in pairs if weight], evidence


def table(worlds, quantity):
    """The probability of each value."""
    found = defaultdict(Fraction)
    for world, weight in worlds:
        found[quantity(world)] += weight
    return found


def ordered_table(worlds, quantity):
    """In increasing order, for a quantity whose equal values the language promises to find."""
    found = table(worlds, quantity)
    if not all(map(is_rational, found)):
        raise LeftOut
    return dict(sorted(found.items()))


def mean(worlds, quantity):
    found = table(worlds, quantity)
    if all(map(is_rational, found)):
        return sum(x * p for x, p in found.items())
    return mp.fsum(real(x) * real(p) for x, p in found.items())


def covariance(worlds, a, b):
    pairs = table(worlds, lambda world: (a(world), b(world)))
    if not all(is_rational(x) for pair in pairs for x in pair):
        pairs = {tuple(map(real, pair)): real(p) for pair, p in pairs.items()}
    x_mean, y_mean = (sum(pair[side] * p for pair, p in pairs.items()) for side in (0, 1))
    return sum((x - x_mean) * (y - y_mean) * p for (x, y), p in pairs.items())


def quantile(worlds, quantity, level):
    reached = 0
    for value, probability in ordered_table(worlds, quantity).items():
        if (reached := reached + probability) >= level:
            return value
    raise AssertionError


def modes(worlds, quantity):
    found = ordered_table(worlds, quantity)
    return [value for value, probability in found.items() if probability == max(found.values())]
