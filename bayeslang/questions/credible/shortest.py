"""Highest-density sets: point masses first, and then the density."""

from typing import Any

import numpy as np

from bayeslang.distributions.affine import AffineImage
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.marginal import Marginal, formula_mode
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number, Numeric, scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.answers import Region
from bayeslang.questions.credible.points import likeliest_points, likeliest_run
from bayeslang.questions.credible.tail_intervals import tail_interval
from bayeslang.questions.credible.unimodal import equal_density_ends
from bayeslang.questions.modes import mode

EndEstimates = tuple[Estimate, Estimate]
LEAST = 1e-300
_WIDE = 2000
"""A count with a greater sd is not listed value by value."""


def shortest(marginal: Marginal, level: Number) -> Region:
    if isinstance(marginal, AffineImage) and marginal.has_density:
        inner = shortest(marginal.base, level)
        moved = [moved_ends(marginal, pair) for pair in inner.ends]
        return inner.replace(ends=tuple(moved[::-1] if marginal.reverses else moved))
    held = Estimate(level, 0.0, Method.EXACT)
    peak = formula_mode(marginal)
    if peak and (ends := around_peak(marginal, peak.value, end_at(peak.value, *marginal.support), level)):
        return Region(level=level, shape="shortest", ends=(ends,), held=held)
    if (
        isinstance(marginal, Discrete)
        and marginal.last_rise() is not None
        and marginal.variance().value > _WIDE**2
    ):
        return likeliest_run(marginal, level, int(mode(marginal)[0].number))
    atoms = marginal.atoms(min(1e-17, 1e-6 * to_float(1 - level)))
    if atoms and (not marginal.has_density or _reaches(atoms.weights.sum().estimate(), level)):
        return likeliest_points(marginal, atoms, level)
    from bayeslang.questions.credible.level_set import highest_density

    pieces = marginal.settled_set(
        lambda each: highest_density(each, atoms if each is marginal else each.atoms(), level)
    )
    return Region(level=level, shape="shortest", ends=pieces, held=held)


def _reaches(mass: Estimate, level: Number) -> bool:
    return bool(mass.value >= level or float(mass.floats + min(mass.error, 1e-9)) > level)


def end_at(peak: Numeric, low: Numeric, high: Numeric) -> Any:
    """-1 for a peak at the lower end of the support, 1 for one at the upper end, and otherwise 0."""
    return 1 * (peak == high) - (peak == low)


def around_peak(marginal: Marginal, peak: Numeric, end: int, level: Number) -> EndEstimates | None:
    """The interval, if a quick way finds it. A batch has one `end` for all, and NaN where that way fails."""
    if end:
        return tail_interval(marginal, level, "lower" if end > 0 else "upper")
    match marginal:
        case Symmetric():
            return tail_interval(marginal, level)
        case Continuous():
            found = equal_density_ends(marginal, to_float(peak), arithmetic.log(1 - level))
            is_batch = isinstance(peak, np.ndarray)
            a, b, a_error, b_error = found if is_batch else map(float, found)
            if is_batch or a < b:
                return Estimate(a, a_error), Estimate(b, b_error)
            return _beside_an_end(marginal, level)
    return None


def _beside_an_end(family: Continuous, level: Number) -> EndEstimates | None:
    """The interval, if one end is too near the support's for a float to tell them apart."""
    low, high = map(to_float, family.support)
    for side, (shape, inside) in enumerate([("upper", low + LEAST), ("lower", np.nextafter(high, 0))]):
        ends = list(tail_interval(family, level, shape))
        if family.logpdf(inside) >= family.logpdf(ends[1 - side].value):
            gap = abs(inside - (low, high)[side])
            ends[side] = Estimate(float(ends[side].value), float(gap), Method.CLOSED_FORM)
            return ends[0], ends[1]._replace(error=ends[1].error + gap) if side == 0 else ends[1]
    return None


def moved_ends(affine: AffineImage, ends: EndEstimates) -> EndEstimates:
    """The image of an interval of the base, with its lower end first."""

    def chosen(yes: Estimate, no: Estimate) -> Estimate:
        value, error, method = Estimate.where(affine.reverses, yes, no)
        return Estimate(scalar(value), scalar(error), method)

    first, second = map(affine.moved, ends)
    return chosen(second, first), chosen(first, second)
