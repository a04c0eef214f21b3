"""The most probable point masses."""

from bisect import bisect_left

import numpy as np

from bayeslang.distributions.close_calls import borderline, too_close
from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Atoms, Marginal
from bayeslang.distributions.masses import masses
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Number, are_labels, one_number, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.questions.answers import Region
from bayeslang.questions.credible.tail_intervals import tail_interval
from bayeslang.questions.modes import point


def likeliest_points(marginal: Marginal, atoms: Atoms, level: Number) -> Region:
    """The fewest points that reach the level, which together they do. Ties go to the earlier value."""
    if atoms.weights.method == Method.SAMPLING and not _is_settled(atoms, level):
        atoms = marginal.finer_atoms() or atoms
    table = marginal if isinstance(marginal, Table) and marginal.method != Method.SAMPLING else None
    mass = table.masses if table else masses(atoms.weights)
    share = level
    if marginal.has_density:
        share = min(arithmetic.divide(level, atoms.weights.sum().estimate().number), 1)
    order = np.argsort(mass.ranks(), kind="stable")
    _, last, _ = mass.only(order).reaching(share)
    chosen = np.sort(order[: last + 1])
    held = (mass.total(chosen) if table else atoms.weights[chosen].sum()).estimate()
    region = Region(level=level, shape="shortest", held=held)
    doubtful = borderline(atoms.weights, to_float(level))
    if are_labels(atoms.values):
        if len(doubtful):
            raise too_close("this set")
        return region.replace(labels=tuple(atoms.values[chosen].tolist()))
    # With a density, the values between two points are possible too, so no points are neighbours.
    runs = np.split(chosen, 1 + np.flatnonzero((np.diff(chosen) > 1) | marginal.has_density))
    ends = [point(atoms.values, run[side]) for run in runs for side in (0, -1)]
    if atoms.weights.method == Method.SAMPLING:
        ends = _reaching(ends, to_float(atoms.values), doubtful)
    return region.replace(ends=tuple(zip(ends[::2], ends[1::2], strict=True)))


def _is_settled(atoms: Atoms, level: Number) -> bool:
    try:
        return not len(borderline(atoms.weights, to_float(level)))
    except AccuracyError:
        return False


def _reaching(ends: list[Estimate], values: Array, doubtful: Array) -> list[Estimate]:
    """With errors that reach past the doubtful values to which they are the nearest."""
    places = values[np.clip(np.concatenate([doubtful - 1, doubtful + 1]), 0, len(values) - 1)]
    gaps = np.abs(places[:, None] - [end.floats for end in ends])
    errors = np.where(gaps == gaps.min(axis=1, keepdims=True), gaps, 0.0).max(axis=0, initial=0.0)
    return [Estimate(end.value, end.error + x, Method.SAMPLING) for end, x in zip(ends, errors, strict=True)]


def likeliest_run(count: Family, level: Number, peak: int) -> Region:
    """The same set for a single-peaked count with too many values to list. It is one run about the peak."""
    low, high = map(one_number, count.support)

    def run(length: int) -> Interval:
        starts = range(int(max(low, peak - length + 1)), int(min(peak, high - length + 1)))
        start = starts.start + bisect_left(
            starts, True, key=lambda k: bool(count.logpdf(k) >= count.logpdf(k + length))
        )
        return Interval(start, start + length - 1)

    def reaches(length: int) -> bool:
        check_time()
        first, last, *_ = run(length)
        return bool(np.logaddexp(count.logcdf(first - 1), count.logsf(last)) <= arithmetic.log(1 - level))

    first, last = (end.value for end in tail_interval(count, level))
    if last > 2**53:
        raise AccuracyError("the counts are too large for floating point to tell neighbours apart")
    found = run(1 + bisect_left(range(1, int(last - first) + 1), True, key=reaches))
    lower, upper = (Estimate(end, 0.0, Method.CLOSED_FORM) for end in found[:2])
    return Region(
        level=level, shape="shortest", ends=((lower, upper),), held=count.probability(found).estimate()
    )
