"""Shortest intervals for a batch of families, whole or truncated.

They are found in a table with a column for each member, and a row for each end and each end's error.
NaN marks a member that needs more care.
"""

import numpy as np

from bayeslang.distributions.affine import AffineImage
from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.distributions.truncated import Truncated
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Array, Floats, Number, Value, to_float
from bayeslang.numerics.branching import anywhere
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import check_time
from bayeslang.questions.answers import Region
from bayeslang.questions.credible.shortest import (
    LEAST,
    EndEstimates,
    around_peak,
    end_at,
    moved_ends,
    shortest,
)
from bayeslang.questions.credible.tail_intervals import tail_interval
from bayeslang.questions.credible.unimodal import equal_density_ends


def shortest_intervals(batch: Marginal, level: Number) -> EndEstimates | None:
    """For each member of a batch. None unless each set is one interval."""
    if isinstance(batch, AffineImage) and batch.has_density:
        inner = shortest_intervals(batch.base, level)
        return inner and moved_ends(batch, inner)
    if isinstance(batch, Symmetric):
        return tail_interval(batch, level)
    if not batch.shape:
        region = shortest(batch, level)
        return region.ends[0] if len(region.ends) == 1 else None
    table = np.full((4, *batch.shape), np.nan)
    if isinstance(batch, Continuous):
        _by_peaks(table, batch, level)
        _one_by_one(table, batch, level)
    elif isinstance(batch, Truncated) and isinstance(batch.base, Continuous) and batch.base.proper:
        _by_bounds(table, batch, batch.base, level)
    if np.isnan(table).any():
        return None
    return Estimate(table[0], table[2], Method.CLOSED_FORM), Estimate(table[1], table[3], Method.CLOSED_FORM)


def _rows(ends: EndEstimates) -> Array:
    rows = np.broadcast_arrays(to_float(ends[0].value), to_float(ends[1].value), ends[0].error, ends[1].error)
    return np.reshape(rows, (4, -1))


def _by_peaks(table: Array, batch: Continuous, level: Number) -> None:
    low, high = map(to_float, batch.support)
    first, last = batch.grad_log_density(low + LEAST), batch.grad_log_density(np.nextafter(high, 0))
    flat, peaks = np.broadcast_to((first == 0) & (last == 0), batch.shape), np.full(batch.shape, np.nan)
    rounded = type(batch)(*batch.floats)  # An exact peak would cost more than the interval.
    if peak := rounded.mode():
        peaks[:], flat = to_float(peak.value), np.zeros(batch.shape, bool)
    elif anywhere(single := (first > 0) | (last < 0)) and (peak := rounded.member(single).mode()):
        peaks[single] = to_float(peak.value)
    if anywhere(flat):
        table[:, flat] = _rows(tail_interval(batch.member(flat), level))
    ends = np.where(np.isnan(peaks), np.nan, end_at(peaks, low, high))
    for end in -1, 0, 1:
        if anywhere(own := ends == end) and (found := around_peak(batch.member(own), peaks[own], end, level)):
            table[:, own] = _rows(found)


def _one_by_one(table: Array, batch: Continuous, level: Number) -> None:
    """Stops at the first member whose set is several intervals."""
    found: dict[tuple[Value, ...], Region] = {}
    for position in np.flatnonzero(np.isnan(table[0])):
        check_time()
        one = batch.member(position)
        if one.values not in found:
            found[one.values] = shortest(one, level)
        if len(ends := found[one.values].ends) > 1:
            return
        table[:, [position]] = _rows(ends[0])


def _by_bounds(table: Array, batch: Truncated, family: Continuous, level: Number) -> None:
    """Under a single peak, the interval either touches a bound or is one of the whole family's own."""
    low, high = map(to_float, batch.support)
    if np.any((family.grad_log_density(low) < 0) & (family.grad_log_density(high) > 0)):
        return
    flat = True
    for side, shape in enumerate(("upper", "lower")):
        ends = tail_interval(batch, level, shape)
        logs = [family.logpdf(to_float(end.value)) for end in ends]
        np.copyto(table, _rows(ends), where=logs[side] >= logs[1 - side])
        flat &= logs[0] == logs[1]
    np.copyto(table, _rows(tail_interval(batch, level)), where=flat)
    if (inner := np.isnan(table[0])).any():
        table[:, inner] = _within(batch.member(inner), level)


def _within(batch: Marginal, level: Number) -> tuple[Floats, ...] | float:
    """The family's interval that leaves out what the truncation does, and the level's share of the rest."""
    assert isinstance(batch, Truncated) and isinstance(batch.base, Continuous)
    family = batch.base
    cut = np.logaddexp(family.logcdf(batch.low), family.logsf(batch.high))
    outside = np.logaddexp(cut, arithmetic.log(1 - level) + batch.mass.log)
    if isinstance(family, Symmetric):
        lower, upper = (family.quantile(np.exp(outside) / 2, side) for side in (False, True))
        slack = 1e4 * EPSILON * family.floats[-1]
        return lower.floats, upper.floats, lower.error + slack, upper.error + slack
    peak = family.mode()
    return equal_density_ends(family, to_float(peak.value), outside) if peak else np.nan
