"""The mass of a family between two points."""

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Value
from bayeslang.numerics.special.batches import anywhere, pick, replaced, subset
from bayeslang.numerics.special.differences import LOG_2
from bayeslang.numerics.special.stirling import log_error
from bayeslang.numerics.weight import Weight


def mass_between(family: Family, low: Value, high: Value) -> Weight:
    """The mass above `low` and at or below `high`: a difference of tails, unless too much cancels."""
    mass = _difference(family, low, high)
    if mass.exact is not None:
        return mass
    narrow = np.logical_not(mass.error <= 2e-11 + 2 * log_error(mass.log))
    if not anywhere(narrow):
        return mass
    if not isinstance(narrow, np.ndarray):
        return _better(family.sum_between(low, high), mass)
    members = type(family)(*(subset(value, narrow) for value in family.values))
    best = _better(members.sum_between(subset(low, narrow), subset(high, narrow)), mass[narrow])
    log, error = np.array(mass.log), np.array(mass.error)
    log[narrow], error[narrow] = best.log, best.error
    return Weight(log, error)


def _difference(family: Family, low: Value, high: Value) -> Weight:
    empty = arithmetic.at_most(high, low)
    to_low, to_high = family.tail(low, False), family.tail(high, False)
    if to_low.exact is not None and to_high.exact is not None:
        return Weight.of(arithmetic.where(empty, 0, arithmetic.subtract(to_high.exact, to_low.exact)))
    mass = to_high - to_low
    if anywhere(upper := to_low.log > -LOG_2):
        mass = _either(upper, family.tail(low, True) - family.tail(high, True), mass)
    empty = empty | family.outside(high)[0] | family.outside(low)[1]
    return Weight(replaced(mass.log, empty, -np.inf), replaced(mass.error + 2 * EPSILON, empty, 0.0))


def _better(a: Weight, b: Weight) -> Weight:
    return _either(a.error < np.fmin(b.error, np.inf), a, b)


def _either(condition: Value, yes: Weight, no: Weight) -> Weight:
    return Weight(pick(condition, yes.log, no.log), pick(condition, yes.error, no.error))
