"""A smooth distribution function from draws: the smallest mixture of normals that their error allows."""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.special.library import scipy

_POINTS, _ROUNDS, _MOST_PARTS = 2000, 300, 8
_RESAMPLING = 1.5
"""Draws resampled from weighted ones have about this many times the variance of independent ones."""


def fitted_log_odds(draws: Array) -> Callable[[Array], Estimate]:
    """The log odds of the distribution function. Their error is that of the draws, or the misfit."""
    levels = (np.arange(_POINTS) + 0.5) / _POINTS
    points, variance = np.quantile(draws, levels), _RESAMPLING / len(draws)
    best = None
    for count in range(1, _MOST_PARTS + 1):
        for parts in (_em(points, *start) for start in _starts(points, count)):
            gaps = np.abs(_below(points, *parts) - levels) / np.sqrt(variance * levels * (1 - levels))
            misfit = float(np.quantile(gaps, 0.99))
            best = (misfit, parts) if best is None or misfit < best[0] else best
        assert best is not None
        if best[0] < 2:
            break
    assert best is not None
    errors, (weights, means, sds) = np.hypot(3, best[0]), best[1]

    def log_odds(z: Array) -> Estimate:
        below, above = _below(z, weights, means, sds), _below(-z, weights, -means, sds)
        return Estimate(np.log(below / above), errors * np.sqrt(variance / below / above), Method.SAMPLING)

    return log_odds


def _below(z: Array, weights: Array, means: Array, sds: Array) -> Array:
    return scipy.ndtr((z[:, None] - means) / sds) @ weights


def _starts(points: Array, count: int) -> list[tuple[Array, Array]]:
    """Side by side, for several peaks; and one inside the other, for heavy tails."""
    slices, spread = np.array_split(points, count), points.std()
    return [
        (
            np.array([each.mean() for each in slices]),
            np.array([each.std() + spread / 100 for each in slices]),
        ),
        (np.full(count, np.median(points)), spread * np.geomspace(0.3, 2, count)),
    ]


def _em(points: Array, means: Array, sds: Array) -> tuple[Array, Array, Array]:
    weights, least = np.full(len(means), 1 / len(means)), np.ptp(np.quantile(points, [0.25, 0.75])) / 100
    for _ in range(_ROUNDS if len(means) > 1 else 1):
        check_time()
        shares = (weights / sds)[:, None] * np.exp(
            -np.square((points - means[:, None]) / sds[:, None]) / 2
        ) + 1e-300
        shares /= shares.sum(axis=0)
        counts = shares.sum(axis=1)
        weights, means = counts / len(points), shares @ points / counts
        sds = np.fmax(np.sqrt((shares * np.square(points - means[:, None])).sum(axis=1) / counts), least)
    return weights, means, sds
