"""Which rows of a batch of answers are also asked alone: a few as a check, and those that may be ties."""

import numpy as np

from bayeslang.numerics.arithmetic import Array, Number, to_float
from bayeslang.numerics.estimate import Estimate

_DENOMINATOR = 630_000
"""A multiple of the denominators of the thresholds that people write: four decimals, ninths and sevenths."""


def spot_rows(count: int, are_integrals: bool) -> Array:
    """Evenly spread. A batch of integrals seeks one peak for each row, so it needs more than formulas do."""
    return np.linspace(0, count - 1, 5 if are_integrals else 2).astype(int)


def may_equal(found: Estimate, other: Number | Array) -> Array:
    return np.asarray((np.abs(found.floats - to_float(other)) <= found.error) & (found.error > 0))


def may_be_round(found: Estimate, is_chance: bool) -> Array:
    """Whether a value may be one that people write, which only an exact answer can be compared with."""
    multiples = np.rint(found.floats * _DENOMINATOR)
    is_inside = (multiples % _DENOMINATOR != 0) | (not is_chance)  # Most chances are all but 0 or 1.
    is_sharp = np.asarray(found.error) < 0.01 / _DENOMINATOR  # A rough value is near one by chance.
    return np.asarray(may_equal(found, multiples / _DENOMINATOR) & is_inside & is_sharp)
