"""The integrals of the beta, Dirichlet and gamma rules: fractions while small, logarithms after that.

A logarithm is never a difference of large log-gammas. It is likelihood × prior / posterior at the
posterior's mean, where each is a deviance and a remainder of Stirling's formula, all of the result's size.
An improper prior or posterior counts as its bare kernel.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import (
    EPSILON,
    EXACT_BITS,
    Array,
    Exact,
    Floats,
    Numeric,
    abs,
    bits,
    is_exact,
    to_float,
)
from bayeslang.numerics.special.stirling import deviance, log_beta_peak, log_gamma_peak
from bayeslang.numerics.weight import Weight

EXACT_ROWS = 200
TABLE_LENGTH = 400
"""Up to this count, a batch of priors gets its rising factorials from one running sum."""


def beta_binomial(a: Numeric, b: Numeric, successes: Numeric, failures: Numeric) -> Weight:
    """The probability of the counts, with their binomial coefficient, under beta(a, b)."""
    if exact := _exactly(_exact_beta_binomial, (a, b), (successes, failures)):
        return exact
    gap = to_float(arithmetic.subtract(arithmetic.multiply(a, failures), arithmetic.multiply(b, successes)))
    a, b, s, f = map(_floats, (a, b, successes, failures))
    coefficient = _peak(s) + _peak(f) - _peak(s + f)
    if _tabled((a, b), (s, f)):
        coefficient += _times(s, -np.log(s / (s + f))) + _times(f, -np.log(f / (s + f)))
        return _sum(coefficient, _log_rising(a, s), _log_rising(b, f), -_log_rising(a + b, s + f))
    proper, size = (a + s > 0) & (b + f > 0), a + b + s + f
    p, q = np.where(proper, (a + s) / size, 0.5), np.where(proper, (b + f) / size, 0.5)
    gap = np.where(proper, gap / size, (f - s) / 2)
    data = coefficient - _deviance(s, (s + f) * p, -gap) - _deviance(f, (s + f) * q, gap)
    return _sum(data, _beta_at(a, b, p, q, gap), -_beta_at(a + s, b + f, p, q, None))


def binomial(p: Numeric, successes: Numeric, failures: Numeric) -> Weight:
    s, f, n = _floats(successes), _floats(failures), _floats(arithmetic.add(successes, failures))
    gap = to_float(
        arithmetic.subtract(successes, arithmetic.multiply(arithmetic.add(successes, failures), p))
    )
    q = to_float(arithmetic.subtract(1, p))
    return _sum(
        _peak(s) + _peak(f) - _peak(n), -_deviance(s, n * to_float(p), gap), -_deviance(f, n * q, -gap)
    )


def one_order(successes: Numeric, failures: Numeric) -> Weight:
    """One over the binomial coefficient."""
    if exact := _exactly(lambda s, f: Fraction(1, math.comb(s + f, s)), (), (successes, failures)):
        return exact
    s, f = _floats(successes), _floats(failures)
    return _sum(_peak(s + f) - _peak(s) - _peak(f), -_times(s, np.log1p(f / s)), -_times(f, np.log1p(s / f)))


def dirichlet_sequence(alphas: Array, counts: Array) -> Weight:
    """The probability of one sequence with `counts`. The categories lie along the first axis."""
    top = _exactly(_rising, (alphas,), (counts,))
    totals = arithmetic.total(alphas), arithmetic.total(counts)
    if top and (bottom := _exactly(_rising, totals[:1], totals[1:])):
        return top.product() / bottom
    n = _floats(counts)
    log_share = np.where(n > n.sum(axis=0) / 2, -np.log1p(_others(n) / n), np.log(n / n.sum(axis=0)))
    return dirichlet_fit(alphas, counts) * _sum(_times(n, log_share).sum(axis=0))


def dirichlet_fit(alphas: Array, counts: Array) -> Weight:
    """The same, over the probability that the sequence has under its own frequencies."""
    totals = arithmetic.total(alphas), arithmetic.total(counts)
    products = arithmetic.multiply(alphas, totals[1]), arithmetic.multiply(counts, totals[0])
    a, n, size, count = map(_floats, (alphas, counts, *totals))
    proper = (a + n > 0).all(axis=0)
    share = np.where(proper, (a + n) / (size + count), 1 / len(a))
    gap = np.where(proper, to_float(arithmetic.subtract(*products)) / (size + count), count * share - n)
    log_share = np.where(share > 0.5, np.log1p(-_others(a + n) / (size + count)), np.log(share))
    normalised = (log_gamma_peak(a) - _deviance(a, size * share, gap)).sum(axis=0) - log_gamma_peak(size)
    prior = np.where((a > 0).all(axis=0), normalised, (a * log_share).sum(axis=0))
    normalised = np.sum(log_gamma_peak(a + n), axis=0) - log_gamma_peak(size + count)
    posterior = np.where(proper, normalised, ((a + n) * log_share).sum(axis=0))
    return _sum(-_deviance(n, count * share, -gap).sum(axis=0), prior, -posterior)


def gamma_poisson(shape: Numeric, rate: Numeric, count: Numeric, exposure: Numeric) -> Weight:
    """The probability of `count` events in `exposure`, at a rate that is gamma(shape, rate)."""
    if exact := _exactly(_exact_gamma_poisson, (shape, rate), (count,), exposure):
        return exact
    x, gap, ratio = _gamma_ratio(shape, rate, count, exposure)
    k = _floats(count)
    return _sum(_peak(k), -_deviance(k, to_float(exposure) * x, gap), *ratio)


def gamma_kernel(shape: Numeric, rate: Numeric, count: Numeric, exposure: Numeric) -> Weight:
    """The mean of x^count exp(-exposure x) under gamma(shape, rate)."""
    if exact := _exactly(_exact_gamma_kernel, (shape, rate), (count,), exposure):
        return exact
    x, _, ratio = _gamma_ratio(shape, rate, count, exposure)
    return _sum(to_float(count) * np.log(x), -to_float(exposure) * x, *ratio)


def poisson(x: Numeric, count: Numeric, exposure: Numeric) -> Weight:
    mean, k = arithmetic.multiply(x, exposure), _floats(count)
    return _sum(_peak(k), -_deviance(k, to_float(mean), to_float(arithmetic.subtract(count, mean))))


def kernel(x: Numeric, count: Numeric, exposure: Numeric) -> Weight:
    return _sum(_times(to_float(count), arithmetic.log(x)), -to_float(exposure) * to_float(x))


def split(grouped: bool, rows: bool, *values: Numeric) -> Weight:
    """The multinomial probability that each group's events fell in its rows as they did.

    The values are each row's count, exposure and weight, its group's total count and exposure, and the total
    count once for each group. `rows` and `grouped` say which of them are vectors.
    """
    count, exposure, weight, events, whole, totals = values
    ways = _exactly(math.factorial, (), (totals,))
    each = ways and _exactly(_exact_share, (), (count, weight), exposure, whole)
    if not (ways and each):
        excess = arithmetic.subtract(arithmetic.multiply(count, whole), arithmetic.multiply(events, exposure))
        k, size = _floats(count), np.where(to_float(whole) > 0, to_float(whole), 1.0)
        expected = to_float(events) * (to_float(exposure) / size)
        # A group without exposure has no events, or else its total already has probability zero.
        log = _times(to_float(weight), _peak(k) - _deviance(k, expected, to_float(excess) / size))
        error = np.where(np.isfinite(log), 8 * EPSILON * (abs(log) + 4 * to_float(weight)), 0.0)
        ways, each = _sum(-_peak(_floats(totals))), Weight(log[()], error[()])
    return (ways.product() if grouped else ways) * (each.product() if rows else each)


def _gamma_ratio(*values: Numeric) -> tuple[Array, Array, tuple[Array, Array]]:
    """The posterior's mean x, count - exposure × x, and the logs of prior and of 1 / posterior at x."""
    shape, rate, count, exposure = values
    gap = to_float(
        arithmetic.subtract(arithmetic.multiply(shape, exposure), arithmetic.multiply(rate, count))
    )
    a, b, k, e = map(_floats, values)
    proper = (a + k > 0) & (b + e > 0)
    x = np.where(proper, (a + k) / (b + e), 1.0)
    gap = gap / (b + e)
    normalised = log_gamma_peak(a) - _deviance(a, b * x, np.where(proper, gap, a - b))
    prior = np.where((a > 0) & (b > 0), normalised, a * np.log(x) - b * x)
    return x, np.where(proper, -gap, k - e), (prior, np.where(proper, -log_gamma_peak(a + k), b + e))


def _beta_at(a: Array, b: Array, p: Array, q: Array, gap: Array | None) -> Floats:
    """The log of p q times the density at p, which lies `gap / (a + b)` below the mean, or on it if None."""
    log = log_beta_peak(a, b)
    if gap is not None:
        log = log - _deviance(a, (a + b) * p, gap) - _deviance(b, (a + b) * q, -gap)
    proper = (a > 0) & (b > 0)
    return log if proper.all() else np.where(proper, log, -a * np.log1p(q / p) - b * np.log1p(p / q))


def _others(values: Array) -> Array:
    """The sum of all but the largest, along the first axis."""
    total: Array = np.sort(values, axis=0)[:-1].sum(axis=0)
    return total


def _peak(count: Array) -> Array:
    """The log of the Poisson probability of `count` where that is the mean."""
    return np.where(count > 0, log_gamma_peak(count) - np.log(count), 0.0)


def _deviance(count: Floats, mean: Floats, gap: Floats) -> Array:
    """count log(count / mean) - gap, where gap is count - mean, known without cancellation."""
    log = np.log(mean / count)
    if not np.isfinite(log).all():
        log = np.where(np.isfinite(log), log, np.log(mean) - np.log(count))
    return np.where(count > 0, deviance(count, -gap, log), mean)


def _tabled(parameters: tuple[Array, ...], counts: tuple[Array, ...]) -> bool:
    """Whether a batch of proper priors meets rows of small whole counts that are the same for all."""
    rows = counts[0].shape
    if len(rows) < 2 or any(n.shape != rows or n.size != rows[0] or (n % 1).any() for n in counts):
        return False
    small = np.max(sum(counts), initial=0) <= min(TABLE_LENGTH, 20 * rows[0])
    return bool(small) and all(x.ndim < len(rows) and (x > 0).all() for x in parameters)


def _log_rising(x: Array, counts: Array) -> Array:
    steps = np.arange(counts.max(initial=0)).reshape(-1, *counts.shape[1:])
    logs = np.log(x + steps)
    table = np.concatenate([np.zeros((1, *logs.shape[1:])), logs.cumsum(axis=0)])
    return table[counts.ravel().astype(np.intp)]


def _floats(value: Numeric) -> Array:
    return np.asarray(to_float(value))[()]


def _times(weight: Floats, log: Floats) -> Array:
    return np.where(weight == 0, 0.0, weight * log)


def _sum(*logs: Floats) -> Weight:
    log, size = sum(logs), sum(map(np.abs, logs))
    return Weight(np.asarray(log)[()], np.where(np.isfinite(size), 8 * EPSILON * (size + 30), 0.0)[()])


def _exactly(
    function: Callable[..., Numeric],
    parameters: tuple[Numeric, ...],
    counts: tuple[Numeric, ...],
    *more: Numeric,
) -> Weight | None:
    """`function` in fractions, if the parameters are positive, the counts whole, and the work is small."""
    values = (*parameters, *counts, *more)
    if any(np.size(np.asarray(value)) > EXACT_ROWS for value in values) or not all(map(is_exact, values)):
        return None
    rows = np.broadcast(*(np.asarray(value, dtype=object) for value in values))
    length, ends = 0, (len(parameters), len(parameters) + len(counts))
    for row in (
        rows if rows.numiter > 1 else ((value,) for value in np.asanyarray(values[0]).ravel().tolist())
    ):
        whole = row[ends[0] : ends[1]]
        length += sum(whole) * max(map(bits, row))
        if length > EXACT_BITS or any(x <= 0 for x in row[: ends[0]]) or any(n % 1 or n < 0 for n in whole):
            return None
    result = arithmetic.elementwise(lambda *row: function(*map(arithmetic.settle, row)), *values)
    return Weight.of(result) if is_exact(result) else None


def _rising(x: Exact, count: int) -> Fraction:
    top, bottom = x.numerator, x.denominator
    return Fraction(math.prod(range(top, top + count * bottom, bottom)), bottom**count)


def _exact_beta_binomial(a: Exact, b: Exact, s: int, f: int) -> Numeric:
    return arithmetic.settle(math.comb(s + f, s) * _rising(a, s) * _rising(b, f) / _rising(a + b, s + f))


def _exact_gamma_kernel(shape: Exact, rate: Exact, count: int, exposure: Exact) -> Numeric:
    return _exact_gamma(shape, rate, exposure, _rising(shape, count) / (rate + exposure) ** count)


def _exact_gamma_poisson(shape: Exact, rate: Exact, count: int, exposure: Exact) -> Numeric:
    ways = _rising(shape, count) / math.factorial(count)
    return _exact_gamma(shape, rate, exposure, ways * Fraction(exposure, rate + exposure) ** count)


def _exact_gamma(shape: Exact, rate: Exact, exposure: Exact, rest: Fraction) -> Numeric:
    return arithmetic.multiply(arithmetic.power(Fraction(rate, rate + exposure), shape), rest)


def _exact_share(count: int, weight: int, exposure: Exact, whole: Exact) -> Numeric:
    share = Fraction(exposure, whole or 1) ** count / math.factorial(count)
    return arithmetic.power(share, weight)
