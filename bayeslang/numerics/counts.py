"""Searches over the whole numbers: a count's quantiles, and where to cut a count that has too many values."""

from collections.abc import Callable

import numpy as np

from bayeslang.numerics.arithmetic import EPSILON, Floats, Mask, abs
from bayeslang.numerics.branching import anywhere, pick
from bayeslang.numerics.limits import check_time


def first_count(
    holds: Callable[[Floats], Mask],
    low: Floats,
    high: Floats,
    guess: Floats,
    step: Floats,
    slack: float = 0,
) -> Floats:
    """The first whole number from `low` to `high` from which a condition holds; `high` if there is none.

    It gallops from `guess` and then bisects, for many searches at once. It may stop `slack` too high.
    """
    probe: Floats = np.floor(guess)
    before, step = low - 1, np.ceil(step + 4 * EPSILON * abs(guess))
    while True:
        check_time()
        probe = np.clip(probe, before + 1, high - 1)
        if not anywhere(searching := (before < probe) & (probe < high) & (high - before > slack)):
            return high
        reached = holds(pick(searching, probe, low))
        high = pick(searching & reached, probe, high)
        before = pick(searching & np.logical_not(reached), probe, before)
        middle = np.floor(before / 2 + high / 2)
        probe = pick(reached, np.maximum(probe - step, middle), np.minimum(probe + step, middle))
        step = step * 2


def likely_range(
    log_tail: Callable[[Floats, bool], Floats],
    log_left_out: Floats,
    ends: tuple[float, float],
    centre_and_spread: tuple[Floats, Floats],
) -> tuple[float, float]:
    """A range within `ends` that leaves out at most `exp(log_left_out)` on each side, for a whole batch.

    `log_tail(k, upper)` is the log of the mass above `k`, or at or below it.
    """
    centre, spread = (np.nan_to_num(each, posinf=0.0) for each in centre_and_spread)
    # Ten sds are the first guess, since a normal has 1e-23 of its mass beyond them.
    least, most = np.min(centre - 10 * spread), np.max(centre + 10 * spread)
    step, slack = max(np.max(spread), 1.0), np.min(spread) / 8

    def is_small(k: Floats, upper: bool) -> bool:
        return not anywhere(log_tail(k, upper) > log_left_out)

    last = first_count(lambda k: is_small(k, True), *ends, most, step, slack)
    first = -first_count(lambda k: is_small(-k - 1, False), -last, -ends[0], -least, step, slack)
    return float(first), float(last)
