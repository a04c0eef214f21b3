"""Sums of a smooth positive function over a range of whole numbers, however long."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric, abs
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight, log_sum_exp

_SHORT = 1024
"""A range or panel of up to this many terms is added term by term."""
_ORDERS = (17, 25)


def sums(
    log_term: Callable[..., Floats], first: Floats, last: Floats, peak: Floats, *parameters: Numeric
) -> Weight:
    """The sums of `exp(log_term(k, *parameters))`.

    Away from the two ends and from `peak`, the terms may change only slowly or be negligible.
    """
    shape, longest = shape_of(first, last, *parameters), np.max(last - first) + 1
    if longest <= _SHORT or (not shape and longest <= 16 * _SHORT):
        total: Floats = -np.inf
        rows = max(2**20 // max(int(np.prod(shape)), 1), 1)
        for start in range(0, int(longest), rows):
            check_time()
            k = first + np.arange(start, min(start + rows, longest)).reshape(-1, *[1] * len(shape))
            logs = np.where(k <= last, log_term(np.minimum(k, last), *parameters), -np.inf)
            total = np.logaddexp(total, log_sum_exp(logs))
        return Weight(total, 16 * EPSILON)

    def one(first: float, last: float, peak: float, *values: Numeric) -> tuple[float, float]:
        return _log_long_sum(lambda k: log_term(k, *values), first, last, peak)

    results = np.frompyfunc(one, 3 + len(parameters), 2)(
        *map(np.asanyarray, (first, last, peak, *parameters))
    )
    return Weight(np.asarray(results[0], float)[()], np.asarray(results[1], float)[()])


def _log_long_sum(
    log_term: Callable[[Array], Floats], first: float, last: float, peak: float
) -> tuple[float, float]:
    """Panels double in width away from the ends and the peak, and are halved until two rules agree."""
    if last < first:
        return -np.inf, 0.0
    if not np.isfinite(last - first):
        raise OverflowError("the number of terms is past the range of floats")
    reaches = _SHORT * 2.0 ** np.arange(np.log2(last - first + 1))
    marks = np.array([first, np.floor(np.clip(peak, first, last)), last + 1])
    edges = np.unique(np.clip(np.add.outer(marks, [0, *reaches, *-reaches]), first, last + 1))
    starts, widths = edges[:-1], np.diff(edges)
    total, error = -np.inf, -np.inf
    while len(starts):
        check_time()
        rules = [_rule(width) for width in widths]
        points = [start + rule[0] for start, rule in zip(starts, rules, strict=True)]
        terms = np.asarray(log_term(np.concatenate(points)))
        logs = np.split(terms, np.cumsum([len(x) for x in points[:-1]], dtype=int))
        tops = np.nan_to_num([log.max() for log in logs])
        sums = np.array(
            [rule[1] @ np.exp(log - top) for rule, log, top in zip(rules, logs, tops, strict=True)]
        )
        fine, gaps = tops + np.log(np.abs(sums[:, 1])), tops + np.log(np.abs(sums[:, 1] - sums[:, 0]))
        whole = np.logaddexp(total, log_sum_exp(fine))
        noise = np.log(2e-12 + 64 * EPSILON * abs(whole))
        rough = (gaps > np.maximum(fine + noise, whole - 32)) & (len(starts) < 4096)
        total = float(np.logaddexp(total, log_sum_exp(fine[~rough])))
        error = float(np.logaddexp(error, log_sum_exp(gaps[~rough])))
        starts, widths, halves = starts[rough], widths[rough], np.floor(widths[rough] / 2)
        starts, widths = np.append(starts, starts + halves), np.append(halves, widths - halves)
    return total, np.nan_to_num(np.exp(error - total)) + 64 * EPSILON


@lru_cache(maxsize=1024)
def _rule(width: float) -> tuple[Array, Array]:
    """Whole nodes in `[0, width)`, and the weights of two rules that sum polynomials exactly."""
    if width <= _SHORT:
        return np.arange(width), np.ones((2, int(width)))
    nodes = [np.round((width - 1) * np.sin(np.linspace(0, np.pi / 2, order)) ** 2) for order in _ORDERS]
    coarse, fine = (_weights((2 * x + 1) / width - 1, width) for x in nodes)
    return np.concatenate(nodes), np.array([np.append(coarse, 0 * fine), np.append(0 * coarse, fine)])


def _weights(nodes: Array, width: float) -> Array:
    """Gram's polynomials are orthonormal on the panel, so all but the constant one sum to 0."""
    degrees = np.arange(len(nodes))
    links = degrees * np.sqrt((1 - (degrees / width) ** 2) / np.abs(4 * degrees**2 - 1))
    rows = [0 * nodes, np.ones_like(nodes)]
    for degree in degrees[1:]:
        rows.append((nodes * rows[-1] - links[degree - 1] * rows[-2]) / links[degree])
    return np.linalg.solve(np.array(rows[1:]), width * (degrees == 0))
