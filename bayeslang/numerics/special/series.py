"""Sums of a smooth positive function over a range of whole numbers, however long."""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Numeric
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import Weight, log_sum_exp

_SHORT = 1024
"""A range of up to this many terms is added term by term."""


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

    def one(first: float, last: float, peak: float, *values: Numeric) -> tuple[Floats, Floats]:
        return _log_long_sum(lambda k: log_term(k, *values), first, last, peak)

    results = np.frompyfunc(one, 3 + len(parameters), 2)(
        *map(np.asanyarray, (first, last, peak, *parameters))
    )
    return Weight(np.asarray(results[0], float)[()], np.asarray(results[1], float)[()])


def _log_long_sum(
    log_term: Callable[[Array], Floats], first: float, last: float, peak: float
) -> tuple[Floats, Floats]:
    from bayeslang.numerics.panels import Frame
    from bayeslang.numerics.quadrature import Grid
    from bayeslang.numerics.transforms import Transform
    from bayeslang.numerics.tree import IntegralAxis

    if last < first:
        return -np.inf, 0.0
    if not np.isfinite(last - first):
        raise OverflowError("the number of terms is past the range of floats")
    frame = Frame(first, last, peak, 1.0)
    axis = IntegralAxis(Transform(True, True), lambda _: frame, whole=True, has_smooth_terms=True)
    total = Grid([axis], lambda k: log_term(k[0])).integrate().weight()[0]
    return total.log, total.error if last <= 2.0**53 else np.inf  # Past that, floats skip some counts.
