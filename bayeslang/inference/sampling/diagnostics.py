"""Weighted draws: picking among them, and whether they can be trusted."""

import math

import numpy as np

from bayeslang.errors import AccuracyError, BayesError
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.roots import bisected

TRUSTED_SHAPE = 0.7
"""With a heavier Pareto tail an average converges too slowly to judge (Vehtari and others, 2024)."""
HINT = "try more informative priors, fewer unknowns, or parameters that depend less on each other"


def check_defined(logs: Array) -> None:
    """Of the log densities at likely values."""
    if np.isnan(logs).mean() > 0.02:
        raise BayesError(
            "the model is undefined for likely values of its unknowns, as in a negative one's log",
            "restrict their priors with `where`",
        )


def nothing_allowed() -> AccuracyError:
    return AccuracyError("sampling found no values of the unknowns that the observations allow", HINT)


def scaled(logs: Array) -> Array:
    """Weights whose largest is 1."""
    mode = logs.max(initial=-np.inf)
    return np.exp(logs - mode) if mode > -np.inf else np.zeros(logs.shape)


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def picked(totals: Array, count: int, rng: np.random.Generator, dtype: type = np.intp) -> Array:
    """Independent positions, by the running weights down one column, or down a column for each."""
    levels = rng.random(count) * totals[-1]
    if totals.shape[1] == 1:
        return np.asarray(np.searchsorted(totals[:-1, 0], levels, "right"), dtype)
    return np.asarray((totals[:-1] <= levels).sum(axis=0, dtype=dtype))


def quantile_levels(weights: Array) -> Array:
    """The weight below each of some sorted values, with half of its own."""
    return np.asarray(weights.cumsum() - weights / 2)


def resampled(totals: Array, count: int, rng: np.random.Generator) -> Array:
    """Systematic resampling: one position from each equal slice of a running weight, which repeats few.

    Each row of `totals` is resampled by itself.
    """
    rows = np.atleast_2d(totals)
    levels = (np.arange(count) + rng.random((len(rows), 1))) / count * rows[:, -1:] * (1 - 1e-12)
    return np.reshape(list(map(np.ndarray.searchsorted, rows, levels)), (*totals.shape[:-1], count))


def pareto_shape(sizes: Array) -> float:
    """The shape k of the upper tail, after Zhang and Stephens (2009). Moments below 1/k exist."""
    count = min(len(sizes) // 5, int(3 * math.sqrt(len(sizes))))
    top = np.sort(np.partition(sizes, -count - 1)[-count - 1 :])
    excess = top[top > top[0] * (1 + 1e-9)] - top[0]
    if len(excess) < 10:
        return -math.inf
    trials = np.arange(1, 41)
    rates = 1 / excess[-1] + (1 - np.sqrt(40 / (trials - 0.5))) / (3 * excess[len(excess) // 4])
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    weights = scaled(np.nan_to_num(len(excess) * (np.log(-rates / shapes) - shapes - 1), nan=-np.inf))
    return float(np.log1p(-(weights @ rates) / weights.sum() * excess).mean())


def pareto_k_ok(sizes: Array) -> bool:
    """Whether a sum of these terms rests on many of them, rather than on a few that chance supplied."""
    return bool(sizes.max() <= 0.001 * sizes.sum() or pareto_shape(sizes) < TRUSTED_SHAPE)


def tempering_power(logs: Array, size: float, most: float = 1.0) -> float:
    """The largest power of the weights, up to `most`, that leaves them an effective size of `size`."""
    if effective_size(scaled(most * logs)) >= size:
        return most
    top = math.log(most)
    low, _ = bisected(lambda log: effective_size(scaled(math.exp(log) * logs)) >= size, top - 60, top, 14)
    return math.exp(low)
