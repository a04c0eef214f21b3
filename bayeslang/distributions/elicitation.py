"""The member of a family that has two given quantiles."""

import math
from collections.abc import Mapping

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.families.uniform import Uniform
from bayeslang.distributions.family import Family
from bayeslang.distributions.operand import Operand
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Floats, Numeric, abs, to_float
from bayeslang.numerics.roots import find_root
from bayeslang.numerics.special.differences import log_ratio

_FORM = "write two levels with their values, such as `quantiles = {0.05: 0.1, 0.95: 0.3}`"
_LOG_RANGE = 690.0
Beliefs = list[tuple[Numeric, Numeric]]


def from_quantiles(family: type[Family], quantiles: Mapping[Numeric, Numeric]) -> tuple[Numeric, Numeric]:
    """The parameters, from `{level: value}`."""
    if not issubclass(family, Continuous) or len(family.parameters) != 2:
        raise BayesError(
            f"`quantiles` needs a continuous family with two parameters, and `{family.name}` is not one",
            f"give its parameters, as in `{family.example}`",
        )
    beliefs = _checked(family, quantiles)
    if family.orders and family.parameters[0].domain.low == 0:  # Its logarithm is uniform.
        low, high = _by_stretching(Uniform, [(level, arithmetic.log(value)) for level, value in beliefs])
        return math.exp(low), math.exp(high)
    shifts = family.location is not None or bool(family.orders)
    return _by_stretching(family, beliefs) if shifts else _by_search(family, beliefs)


def _checked(family: type[Family], quantiles: Mapping[Numeric, Numeric]) -> Beliefs:
    if len(quantiles) != 2:
        raise BayesError(f"`quantiles` needs 2 entries, but has {len(quantiles)}", _FORM)
    if not all(isinstance(x, arithmetic.Number) for pair in quantiles.items() for x in pair):
        raise BayesError("the levels and values of `quantiles` must be plain numbers", _FORM)
    beliefs = sorted(quantiles.items())
    low, high = family.support_of(*(parameter.domain.low for parameter in family.parameters))
    low, high = (low, math.inf) if family.orders else (low, high)
    for level, value in beliefs:
        if not 0 < level < 1:
            raise BayesError(f"the level {to_float(level):g} in `quantiles` is not between 0 and 1", _FORM)
        if not low < value < high:
            raise BayesError(
                f"no `{family.name}` has {to_float(value):g} among its `quantiles`",
                f"its values lie strictly between {low:g} and {high:g}",
            )
    if beliefs[0][1] >= beliefs[1][1]:
        raise BayesError("in `quantiles`, the higher level must have the higher value", _FORM)
    return beliefs


def _by_stretching(family: type[Continuous], beliefs: Beliefs) -> tuple[Numeric, Numeric]:
    """Every member is the one with parameters 0 and 1, shifted and stretched."""
    standard = family(0, 1)
    z, next_z = (Operand(standard.quantile(level).value) for level, _ in beliefs)
    x, next_x = (Operand(value) for _, value in beliefs)
    shift, factor = (x * next_z - next_x * z) / (next_z - z), (next_x - x) / (next_z - z)
    member = standard.affine(shift.value, factor.value)
    assert member is not None
    return member.values[0], member.values[1]


def _by_search(family: type[Continuous], beliefs: Beliefs) -> tuple[Numeric, Numeric]:
    """One parameter places the lower quantile; the other, which sets the width, then places the upper."""
    placing = 0 if family.parameters[0].domain.low < 0 else 1

    def member(place: Floats, width: Floats) -> Continuous:
        return family(place, np.exp(width)) if placing == 0 else family(np.exp(width), np.exp(place))

    def miss(distribution: Continuous, level: Numeric, value: Numeric) -> Floats:
        """How far the value's log odds are above the level's."""
        odds = distribution.log_tail(value, False) - distribution.log_tail(value, True)
        return np.arcsinh(odds) - np.arcsinh(log_ratio(level, 1 - level))

    def median(distribution: Continuous) -> Floats:
        return distribution.log_quantile(0.5).floats

    falling = 1 if median(member(1.0, 0.0)) < median(member(0.0, 0.0)) else -1

    def placed(width: Floats) -> Continuous:
        def excess(place: Floats) -> Floats:
            return falling * miss(member(place, width), *beliefs[0])

        return member(find_root(excess, 0.0, 1.0, -_LOG_RANGE, _LOG_RANGE, 1e-14, 1e-13).floats, width)

    narrowing = 1 if member(0.0, 1.0).centre_and_spread()[1] < member(0.0, 0.0).centre_and_spread()[1] else -1
    width = find_root(
        lambda width: narrowing * miss(placed(width), *beliefs[1]), 0.0, 1.0, -12.0, 45.0, 1e-13, 1e-12
    )
    found = placed(width.floats)
    if not all(abs(miss(found, *belief)) < 1e-7 for belief in beliefs):
        raise AccuracyError(f"found no `{family.name}` with these `quantiles`", "give its parameters instead")
    return float(found.values[0]), float(found.values[1])
