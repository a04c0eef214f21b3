"""Each job's right answers, in the order of its script, by methods that neither side uses."""

from bisect import bisect
from fractions import Fraction
from functools import partial
from itertools import accumulate, product
from math import comb

import mpmath
import numpy as np
from scipy import optimize, special, stats


def _panels(low, high, count):
    """The nodes and weights of Gauss-Legendre's rule on equal panels."""
    x, w = special.roots_legendre(16)
    half = (high - low) / count / 2
    return (low + half * (2 * np.arange(count)[:, None] + 1 + x)).ravel(), np.tile(half * w, count)


def _quantiles(cdf, levels, low, high):
    return [optimize.brentq(lambda x, q=q: cdf(x) - q, low, high, xtol=1e-15) for q in levels]


@mpmath.workdps(40)
def rate(k, n):
    a, b = k + 1, n - k + 1

    def mass(low, high):
        return mpmath.betainc(a, b, low, high, regularized=True)

    def conditions(low, high):
        imbalance = k * mpmath.log(low / high) + (n - k) * mpmath.log((1 - low) / (1 - high))
        return imbalance, mass(low, high) - mpmath.mpf(9) / 10

    tails = np.linspace(1e-6, 0.1 - 1e-6, 200)
    ends = special.betaincinv(a, b, [tails, tails + 0.9])
    start = ends[:, np.argmin(ends[1] - ends[0])]
    return [float(x) for x in (*mpmath.findroot(conditions, start.tolist()), mass(0, 0.5))]


def many(k, n):
    """Of the first ten."""
    return [x for pair in zip(k[:10], n[:10], strict=True) for x in rate(*pair)]


def rates(k, n):
    """Of the first ten."""
    return [end for pair in zip(k[:10], n[:10], strict=True) for end in rate(*pair)[:2]]


def coins():
    fair, biased = Fraction(1, 2) ** 4, Fraction(2, 3) ** 2 * Fraction(1, 3) ** 2
    return [float(fair / biased), float((fair / 2 + biased * 2 / 3) / (fair + biased))]


@mpmath.workdps(40)
def ab(ka, na, kb, nb):
    """The finite sum that whole parameters give."""
    a, b, d, beta = ka + 1, na - ka + 1, nb - kb + 1, mpmath.beta
    return [float(sum(beta(a + i, b + d) / (d + i) / beta(1 + i, d) for i in range(kb + 1)) / beta(a, b))]


def lift(ka, na, kb, nb):
    x, w = _panels(0, 0.25, 100)
    w = w * stats.beta.pdf(x, kb + 1, nb - kb + 1)

    def cdf(lift):
        return w @ stats.beta.sf(x / (1 + lift), ka + 1, na - ka + 1) / w.sum()

    return [*ab(ka, na, kb, nb), *_quantiles(cdf, (0.025, 0.975), -0.9, 5)]


def bioassay(dose, animals, deaths):
    def grid(low, high, edge):
        """Nodes and masses where low < b < high and a > edge(b)."""
        (b, wb), (a, wa) = _panels(low, high, (high - low) // 10 + 2), _panels(0, 100, 25)
        a = a[:, None] + edge(b)
        rows = zip(dose, animals, deaths, strict=True)
        log = sum(k * (a + b * x) - n * np.logaddexp(0, a + b * x) for x, n, k in rows)
        return a, b, np.exp(log) * wa[:, None] * wb

    parts = [grid(low, high, lambda b: -30) for low, high in ((-20, 0), (0, 10), (10, 160))]
    negative, small, large = (mass.sum() for *_, mass in parts)
    total = negative + small + large
    means = [sum((part[i] * part[2]).sum() for part in parts) / total for i in (0, 1)]

    def cdf(ld50):
        return sum(grid(*ends, lambda b: -ld50 * b)[2].sum() for ends in ((0, 10), (10, 160))) / (
            small + large
        )

    return [*means, large / total, *_quantiles(cdf, (0.5, 0.025, 0.975), -0.4, 0.3)]


def schools(effect, se):
    """Given tau everything is normal (Gelman et al., Bayesian Data Analysis, 5.4)."""
    y, variance = np.array(effect)[:, None], np.array(se)[:, None] ** 2.0
    u, w = _panels(0, 1, 40)
    tau = 10 * u / (1 - u)
    precision = 1 / (variance + tau**2)
    spread = 1 / precision.sum(0)
    mu = spread * (precision * y).sum(0)
    w = (
        w
        / (1 - u) ** 2
        * np.sqrt(spread * precision.prod(0))
        * np.exp(-(precision * (y - mu) ** 2).sum(0) / 2)
    )
    w, pooling = w / w.sum(), variance[0] * precision[0]
    first = stats.norm(pooling * mu + (1 - pooling) * y[0], np.sqrt(pooling * tau**2 + pooling**2 * spread))
    median = _quantiles(lambda x: w @ first.cdf(x), [0.5], -50, 50)
    return [w @ mu, w[tau < 10].sum(), *median, w @ first.sf(28)]


def _logistic_sample(d, seed):
    """Importance sampling at 65,536 Sobol points and their mirror images, around the mode."""
    table = np.loadtxt(d, delimiter=",", skiprows=1)
    x, y, mode = np.column_stack([np.ones(len(table)), table[:, :-1]]), table[:, -1], np.zeros(8)
    for _ in range(20):
        p = special.expit(x @ mode)
        covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x + np.eye(8) / 2.5**2)
        mode = mode + covariance @ (x.T @ (y - p) - mode / 2.5**2)
    z = special.ndtri(stats.qmc.Sobol(8, bits=52, rng=seed).random(2**16))
    z = np.concatenate([z, -z])
    w = mode + 1.05 * z @ np.linalg.cholesky(covariance).T
    normaliser = np.concatenate([np.log1p(np.exp(part @ x.T)).sum(1) for part in np.split(w, 512)])
    log = w @ (x.T @ y) - normaliser - (w**2).sum(1) / 2 / 2.5**2 + (z**2).sum(1) / 2
    return x, y, w, special.softmax(log)


def logistic(d, seed=0):
    *_, w, weights = _logistic_sample(d, seed)
    return list(weights @ w)


def loo(d):
    """Each refit's evidence over the whole one's, on the same points, whose spread covers both."""
    x, y, w, weights = _logistic_sample(d, 0)
    parts = zip(np.split(w, 512), np.split(weights, 512), strict=True)
    return [-np.log(sum(own @ (1 + np.exp((1 - 2 * y) * (part @ x.T))) for part, own in parts)).sum()]


def power(nc, nt, control, treated):
    """With flat priors, P(pt > pc) is a hypergeometric tail (Altham, 1969), which rises with xt."""

    def wins(kc, kt):
        return stats.hypergeom.cdf(kt, nc + nt + 2, kc + kt + 1, nt + 1) > 0.975

    fewest = np.array([bisect(range(nt + 1), False, key=partial(wins, kc)) for kc in range(nc + 1)])
    return [stats.binom.pmf(np.arange(nc + 1), nc, control) @ stats.binom.sf(fewest - 1, nt, treated)]


def _binomial(n, p):
    p = Fraction(str(p))
    return [comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]


def _fewest_to_win(n, null, level):
    """With a flat prior, P(p > null) after k of n is P(binomial(n + 1, null) <= k)."""
    return bisect(list(accumulate(_binomial(n + 1, null))), Fraction(str(level)))


def looks(n, truth):
    """In fractions, over the first two stages' counts."""
    stage = _binomial(n, truth)
    first, second, last = (_fewest_to_win(i * n, 0.3, x) for i, x in enumerate((0.99, 0.99, 0.96), 1))
    wins = patients = 0
    for (a, of_a), (b, of_b) in product(enumerate(stage), repeat=2):
        stages = 1 if a >= first else 2 if a + b >= second else 3
        wins += of_a * of_b * (1 if stages < 3 else sum(stage[max(last - a - b, 0) :]))
        patients += of_a * of_b * stages * n
    return [float(wins), float(patients)]


def sizes(least, truth):
    """In fractions."""
    powers = ((n, sum(_binomial(n, truth)[_fewest_to_win(n, 0.25, 0.95) :])) for n in range(least, 999))
    return [next(n for n, chance in powers if chance >= Fraction(4, 5))]


def intervals(counts):
    """Equal-tailed 95% intervals, for counts so large that the density is smooth across 24 sds."""

    def ends(k, n):
        mode = k / n
        sd = np.sqrt(mode * (1 - mode) / n)

        def mass(high):
            x, w = _panels(-12 * sd, high - mode, 24)
            return w @ np.exp(k * np.log1p(x / mode) + (n - k) * np.log1p(-x / (1 - mode)))

        return _quantiles(
            lambda x: mass(x) / mass(mode + 12 * sd), (0.025, 0.975), mode - 3 * sd, mode + 3 * sd
        )

    return [end for k, n in counts for end in ends(k, n)]
