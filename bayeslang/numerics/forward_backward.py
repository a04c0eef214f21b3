"""The forward-backward algorithm (Rabiner, 1989), for several chains and a batch of points at once.

`logs[j, k, i]` is the log weight of state i being k when the one before it is j; the batch's axis is last.
States come a step at a time, the longest chains first, and `counts` says how many chains have each step.
"""

from collections.abc import Sequence

import numpy as np

from bayeslang.numerics.arithmetic import Array


def log_total(logs: Array, counts: Sequence[int]) -> Array:
    """Of the weights of all paths."""
    return np.asarray(_backward(logs, counts)[1][0, : counts[0]].sum(axis=0))


def pair_chances(logs: Array, counts: Sequence[int]) -> Array:
    """The probability of each pair (j, k) at each state, which is also the gradient of `log_total`."""
    ahead, totals = _backward(logs, counts)
    pairs = np.exp(logs + ahead - np.maximum(totals, -1e300)[:, None])
    before = np.zeros(ahead[:, : counts[0]].shape)
    before[0], start = 1.0, 0
    for count in counts:
        step = pairs[:, :, start : (start := start + count)]
        step *= before[:, None, :count]
        before = step.sum(axis=0)
    return np.asarray(pairs)


def _backward(logs: Array, counts: Sequence[int]) -> tuple[Array, Array]:
    """The log weight of the rest of a chain: after each state given it, and from it on given the last."""
    ahead, totals = np.zeros((2, *logs.shape[1:]))
    end, later = logs.shape[2], 0
    for count in reversed(counts):
        start = end - count
        ahead[:, start : start + later] = totals[:, end : end + later]
        np.logaddexp.reduce(logs[:, :, start:end] + ahead[:, start:end], axis=1, out=totals[:, start:end])
        end, later = start, count
    return ahead, totals
