"""Highest-density sets: point masses first, and then the density."""

import numpy as np

from bayeslang.distributions.affine import AffineImage
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.discrete import Discrete
from bayeslang.distributions.marginal import Marginal, formula_mode
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Number, scalar, to_float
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
    if (peak := formula_mode(marginal)) and (ends := _around(marginal, peak, level)):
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


def _around(marginal: Marginal, peak: Estimate, level: Number) -> EndEstimates | None:
    """The interval about a single peak, if a quick way finds it."""
    low, high = marginal.support
    if isinstance(marginal, Symmetric):
        return tail_interval(marginal, level)
    if peak.value in (low, high):
        return tail_interval(marginal, level, "upper" if peak.value == low else "lower")
    if not isinstance(marginal, Continuous):
        return None
    a, b, a_error, b_error = map(
        float, equal_density_ends(marginal, to_float(peak.value), arithmetic.log(1 - level))
    )
    if a < b:
        return Estimate(a, a_error, Method.CLOSED_FORM), Estimate(b, b_error, Method.CLOSED_FORM)
    return _beside_an_end(marginal, level)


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
