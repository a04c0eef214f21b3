"""The values that a discrete law can take. A long run of counts is cut where its tails are small."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.errors import AccuracyError, ImproperError
from bayeslang.inference.elimination.grid import Domain, Domains, ValueGrid
from bayeslang.model import operators as ops
from bayeslang.model.expression import (
    Expr,
    Point,
    Term,
    Variable,
    applies,
    as_value,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.laws import Categorical, Density, Law, Mixture, Parametric, PointMass, Switch, Truncated
from bayeslang.model.solving import solve
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Floats, to_float
from bayeslang.numerics.counts import likely_range
from bayeslang.numerics.distinct import distinct
from bayeslang.numerics.limits import check_cells

WIDE = 2000
"""A run of fewer counts is kept whole."""
FloatRange = tuple[Floats, Floats]
EVERYTHING: FloatRange = (-math.inf, math.inf)
_NOTHING = np.empty(0, dtype=np.int64)


def domain(law: Law, parents: Mapping[Variable, Array], tail: float = 1e-17) -> Array:
    """The values of `law`, apart from some that hold at most `tail` at each end, whatever its parents are."""
    space = Domains()
    space.domains.update({variable: Domain(values) for variable, values in parents.items()})
    return Window(space, -math.log(tail)).domain(law).values


class Window:
    """Finds one domain, leaving out at most exp(-depth) of the mass at each end."""

    def __init__(
        self,
        space: Domains,
        depth: float,
        within: Callable[[], FloatRange] = lambda: EVERYTHING,
        wide: int = WIDE,
    ) -> None:
        self.space, self.depth, self.wide, self.within = space, depth, wide, within
        """Gives the range outside which the observations rule a value out."""
        self.cut, self.reusable = False, True
        """It is reusable if neither the depth nor the observations had a say."""
        self._given: tuple[int, int] | None = None
        self._widest = wide

    def narrow(self, given: tuple[int, int] | None, has_cut_parent: bool) -> None:
        """Keeps a `given` range of counts. Below a count that is cut, even a short run is cut."""
        self._given, self._widest = given, 0 if has_cut_parent else self.wide

    def domain(self, law: Law) -> Domain:
        grid = ValueGrid(self.space, self.space.axes(law.parents))
        if isinstance(law, Categorical):
            values = law.values
        else:
            values = _union([self._values(law, grid, cells, EVERYTHING) for cells in grid.chunks()])
        # With no value at all, one of probability zero keeps the tables in shape.
        return Domain(values if len(values) else np.zeros(1, dtype=np.int64), self.cut)

    def _values(self, law: Law, grid: ValueGrid, cells: Array, kept: FloatRange) -> Array:
        if isinstance(law, Categorical):
            return law.values
        if isinstance(law, Mixture):
            return _union([self._values(part, grid, cells, kept) for part in law.components])
        if isinstance(law, Density):
            stand_in = Variable(law.bound[0].name, law=law.base)
            region = substitute(law.region, {law.bound[0]: stand_in})
            return self._values(law.base, grid, cells, _overlap(kept, allowed([region], stand_in)))
        if isinstance(law, PointMass) and not isinstance(law.value, Expr):
            return arithmetic.array([law.value])
        point, undefined = grid.at(cells)
        if isinstance(law, Switch):
            index = np.broadcast_to(point.value(law.index), cells.shape)
            taken = [(law.branches[int(i)], index == i) for i in sorted(set(np.ravel(index).tolist()))]
            return _union([self._values(branch, grid, cells[at], _at(kept, at)) for branch, at in taken])
        if isinstance(law, PointMass):
            values, marks = (
                arithmetic.broadcast(x, cells.shape) for x in (point.value(law.value), undefined(law.value))
            )
            return distinct(values[~marks])[0] if not marks.all() else _NOTHING
        if isinstance(law, Truncated):
            ends = to_float(point.value(law.low)), to_float(point.value(law.high))
            return self._values(law.base, grid, cells, _overlap(kept, ends))
        assert isinstance(law, Parametric)
        return self._counts(law, point, kept)

    def _counts(self, law: Parametric, point: Point, kept: FloatRange) -> Array:
        low, high = law.ends
        ends = _overlap(kept, (to_float(point.value(low)), to_float(point.value(high))))
        first, last = _outermost(ends)
        whole = first, last
        if last - first > self.wide:
            ends = _overlap(ends, self.within())
            first, last = _outermost(ends)
        if self._given:
            window = max(first, self._given[0]), min(last, self._given[1])
            self.cut |= window != (first, last)
            first, last = window
        elif last - first > self._widest:
            window = self._window(
                law.family(*(to_float(point.value(p)) for p in law.parameters)), ends, first, last
            )
            self.cut |= window != (first, last)
            first, last = window
        self.reusable &= whole == (first, last)
        if first > last:
            return _NOTHING
        check_cells(last - first + 1, "give the count a prior that allows fewer values")
        if max(-first, last) > 2**53:
            raise AccuracyError("a count may be too large to tell from the next")
        return np.arange(int(first), int(last) + 1)

    def _window(self, family: Family, ends: FloatRange, first: float, last: float) -> tuple[float, float]:
        if not np.all(family.proper) and math.isinf(last - first):
            raise ImproperError("the prior of a count is improper", "give it an upper limit")
        low, high = ends
        held = np.where(low <= high, np.fmin(family.logsf(low - 1), family.logcdf(high)), np.inf)
        small = np.where(held > -np.inf, held - self.depth, np.inf)
        return likely_range(family.log_tail, small, (first, last), family.centre_and_spread())


def allowed(events: Iterable[Term], variable: Variable) -> FloatRange:
    """A range outside which one of `events` fails."""
    kept = EVERYTHING
    for event in (part for whole in events for part in ops.conjuncts(whole)):
        if variables_of([event]) != {variable} or size_of(event) is not None:
            continue
        if applies(event, ops.equal) and variable in event.arguments:
            values = [x for x in event.arguments if not isinstance(x, (Expr, str, tuple))]
            kept = _overlap(kept, (to_float(values[0]),) * 2) if values else kept
        elif (intervals := solve(event, variable)) is not None:
            low = min((to_float(as_value(interval.low)) for interval in intervals), default=math.inf)
            kept = _overlap(
                kept, (low, max((to_float(as_value(i.high)) for i in intervals), default=-math.inf))
            )
    return kept


def _overlap(a: FloatRange, b: FloatRange) -> FloatRange:
    return np.maximum(a[0], b[0]), np.minimum(a[1], b[1])


def _at(kept: FloatRange, chosen: Array) -> FloatRange:
    low, high = (np.broadcast_to(end, chosen.shape)[chosen] for end in kept)
    return low, high


def _outermost(ends: FloatRange) -> tuple[float, float]:
    low, high = np.broadcast_arrays(np.ceil(ends[0]), np.floor(ends[1]))
    some = low <= high
    return float(low.min(initial=np.inf, where=some)), float(high.max(initial=-np.inf, where=some))


def _union(parts: list[Array]) -> Array:
    if all(part is parts[0] for part in parts):
        return parts[0]
    return distinct(arithmetic.joined(parts))[0]
