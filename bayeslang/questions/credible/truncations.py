"""Shortest intervals for a batch of truncated families."""

import numpy as np

from bayeslang.distributions.continuous import Continuous
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.symmetric import Symmetric
from bayeslang.distributions.truncated import Truncated
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EPSILON, Floats, Value, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.questions.credible.tail_intervals import tail_interval
from bayeslang.questions.credible.unimodal import equal_density_ends


def truncated_intervals(batch: Marginal, level: Value) -> tuple[Estimate, Estimate] | None:
    """Under a single peak, the interval either touches a bound or is one of the whole family's own."""
    if not isinstance(batch, Truncated) or not isinstance(batch.base, Continuous) or not batch.base.proper:
        return None
    table = np.full((4, *batch.shape), np.nan)
    low, high = map(to_float, batch.support)
    if np.any((batch.base.grad_log_density(low) < 0) & (batch.base.grad_log_density(high) > 0)):
        return None
    heights = []
    for side, shape in enumerate(("upper", "lower")):
        ends = tail_interval(batch, level, shape)
        heights.append([batch.base.logpdf(to_float(end.value)) for end in ends])
        _fill(table, heights[side][side] >= heights[side][1 - side], ends)
    _fill(
        table,
        (heights[0][0] == heights[0][1]) & (heights[1][0] == heights[1][1]),
        tail_interval(batch, level),
    )
    if (inner := np.isnan(table[0])).any():
        table[:, inner] = _within(batch.member(inner), level)
    if np.isnan(table).any():
        return None
    return Estimate(table[0], table[2], Method.CLOSED_FORM), Estimate(table[1], table[3], Method.CLOSED_FORM)


def _fill(table: Floats, chosen: Value, ends: tuple[Estimate, Estimate]) -> None:
    rows = *(to_float(end.value) for end in ends), *(end.error for end in ends)
    for row, values in zip(table, rows, strict=True):
        row[:] = np.where(chosen, values, row)


def _within(batch: Marginal, level: Value) -> Floats:
    """The family's interval that leaves out what the truncation does, and the level's share of the rest."""
    assert isinstance(batch, Truncated) and isinstance(batch.base, Continuous)
    family = batch.base
    cut = np.logaddexp(family.logcdf(batch.low), family.logsf(batch.high))
    outside = np.logaddexp(cut, arithmetic.log(1 - level) + batch.mass.log)
    if isinstance(family, Symmetric):
        lower, upper = (family.quantile(np.exp(outside) / 2, side) for side in (False, True))
        slack = 1e4 * EPSILON * family.floats[-1]
        return lower.value, upper.value, lower.error + slack, upper.error + slack
    peak = family.mode()
    return equal_density_ends(family, to_float(peak.value), outside) if peak else np.nan
