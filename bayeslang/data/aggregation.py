"""A statement as one grouped aggregation, in which the engine filters, computes keys and sums."""

from fractions import Fraction
from itertools import combinations_with_replacement

import narwhals as nw
import numpy as np

from bayeslang.data import checks, sums
from bayeslang.data.checks import Check, finite
from bayeslang.data.engine import Frame, Result, name
from bayeslang.data.grouping import COUNT, check_first_groups, distinct_rows, first_row, in_order, locator
from bayeslang.data.readings import Use, leaves
from bayeslang.data.rows import LeftOut, Rows, objects
from bayeslang.data.scan import Request
from bayeslang.data.table import Column, DataTable, has_few_values
from bayeslang.data.translation import Translation, Untranslatable, any_of
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array

FATE, LONG = "fate", "long"
KEPT, FILTERED, IRREGULAR, MISSING = range(4)
"""What becomes of a row. One with a missing cell in field `f` has `MISSING + f`."""
_EXTENTS = ("centre", "least", "most")
_STEPS = (*ops.COMPARISONS, *ops.CONNECTIVES, fn.floor, fn.ceil, fn.nearest_integer)
"""These merge many rows into one group, so they are worth computing in the engine."""


class Aggregation:
    """Raises `Untranslatable` if the engine cannot filter or sum."""

    def __init__(self, table: DataTable, request: Request) -> None:
        assert table.source.engine
        self.table, self.source, self.engine = table, table.source, table.source.engine
        self.request, self.fields = request, request.fields(table)
        self.translation = Translation(self.source)
        keys = leaves([*request.keys], self._is_computed)
        self.computed = {f"k{i}": use for i, use in enumerate(keys) if self._is_computed(use)}
        self.raw = sorted({use.term.field for use in keys if use not in self.computed.values()})
        self.keys = [*map(name, self.raw), *self.computed]
        self.summed = {f"m{i}": use for i, use in enumerate(request.measured) if use.reading == "number"}
        self.errors = [f"{key}_error" for key in self.summed]
        self.pairs = [
            (a, b) for a, b in combinations_with_replacement(self.summed, 2) if request.spread or a == b
        ]
        self.values = {
            key: self.translation.number(use) for key, use in (self.computed | self.summed).items()
        }
        for key, use in self.summed.items():
            is_cell = isinstance(use.term, Column)  # Its rounding follows from its size.
            self.values[f"{key}_error"] = nw.lit(0.0) if is_cell else self.translation.error(use)
        cells = (use for use in self.computed.values() if isinstance(use.term, Column))
        if long := [
            event for use in cells if use.reading == "number" for event in self.translation.is_long(use)
        ]:
            self.values[LONG] = any_of(long)
            self.keys.append(LONG)
        self.fate = self._fate()

    def _is_computed(self, use: Use) -> bool:
        if has_few_values(use.term):
            return False
        if isinstance(use.term, Column):
            return use.reading in ("number", "event")
        if use.term.operator not in _STEPS:
            return False
        try:
            Translation(self.source).number(use)
        except Untranslatable:
            return False
        return True

    def _follows_from_keys(self, check: Check) -> bool:
        known = set(self.computed.values())
        return all(u in known or u.term.field in self.raw for u in leaves([check.use], known.__contains__))

    def _fate(self) -> nw.Expr:
        """Each filter in turn, then the statement: the first case that holds decides."""
        cases: list[tuple[nw.Expr, int]] = []
        for condition in self.table.conditions:
            use = Use(condition, "event")
            cases += self._hazards([use], list(checks.of_term(use)))
            cases.append((~self.translation.event(use), FILTERED))
        required = [check for check in self.request.required if not self._follows_from_keys(check)]
        required += [Check(finite(use.term), True, "") for use in self.summed.values()]
        cases += self._hazards(
            [*self.computed.values(), *self.request.measured, *self.request.present], required
        )
        cases += [(nw.col(name(field)).is_null(), MISSING + field) for field in self.raw]
        fate = nw.lit(KEPT)
        for event, outcome in reversed([(any_of(self.translation.undecided), IRREGULAR), *cases]):
            fate = nw.when(event).then(outcome).otherwise(fate)
        return fate

    def _hazards(self, uses: list[Use], required: list[Check]) -> list[tuple[nw.Expr, int]]:
        cells = leaves(uses)
        broken = (~self.translation.event(check.use) for check in required)
        return [
            (any_of(map(self.translation.irregular, cells)), IRREGULAR),
            *((self.translation.missing(use), MISSING + use.term.field) for use in cells),
            (any_of(broken), IRREGULAR),
        ]

    def _staged(self, frame: Frame) -> Frame:
        return self.translation.staged(frame).with_columns(**self.values, **{FATE: self.fate})

    def _kept(self, frame: Frame) -> Frame:
        return self._staged(frame).filter(nw.col(FATE) == KEPT)

    def _irregular(self, frame: Frame) -> Frame:
        return self._staged(frame).filter(nw.col(FATE) == IRREGULAR)

    def run(self, left_out: LeftOut) -> list[Rows]:
        if (most := self.request.most_groups) and self._may_have_many_groups():
            check_first_groups(self.source, self.fields, self.keys, self._kept, most)
        result = self._sums()
        fates, counts = result[FATE].astype(np.int64), result[COUNT].astype(np.int64)
        left_out.add(int(counts[fates >= MISSING].sum()), (fates[fates >= MISSING] - MISSING).tolist())
        others = [self._irregular_rows(left_out)] if (fates == IRREGULAR).any() else []
        result = {key: values[fates == KEPT] for key, values in result.items()}
        if self.request.spread and any(sums.cancels(result, key) for key in self.summed):
            result = self.engine.run(self._centred_by_group, self.fields)
        rows = self._rows(in_order(result, self.keys))
        required = [check for check in self.request.required if self._follows_from_keys(check)]
        return [rows.sift((), [*self.request.keys], required, left_out), *others]

    def _may_have_many_groups(self) -> bool:
        numbers = (use.term for use in self.computed.values() if use.reading == "number")
        return not all(map(self.source.has_few, self.raw)) or any(isinstance(x, Column) for x in numbers)

    def _sums(self) -> Result:
        constants = {key: nw.lit(value, nw.Float64) for key, value in self._first_guesses().items()}

        def query(frame: Frame) -> Frame:
            kept = nw.col(FATE) == KEPT  # The other rows make one group for each fate.
            masked = {key: nw.when(kept).then(nw.col(key)) for key in [*self.keys, *self.summed]}
            frame = self._staged(frame).select(FATE, *self.errors, **masked, **constants)
            return sums.aggregated(frame, [FATE, *self.keys], [*self.summed], self.pairs)

        return self.engine.run(query, self.fields, most=self.request.most_groups)

    def _first_guesses(self) -> dict[str, float]:
        """Centres near each term's first values, and whole, so that sums of whole numbers stay exact."""
        if not self.summed:
            return {}
        found = self.engine.run(
            lambda frame: self._kept(frame.head(2000)).select(self._extents()), self.fields
        )
        guesses: dict[str, float] = {}
        for key in self.summed:
            mean, low, high = (np.nan_to_num(found[f"{key}_{x}"].astype(float)[0]) for x in _EXTENTS)
            centre = float(mean.round())
            guesses |= {f"{key}_centre": centre, f"{key}_reach": float(max(high - centre, centre - low))}
        return guesses

    def _extents(self) -> list[nw.Expr]:
        ways = list(zip(_EXTENTS, (nw.Expr.mean, nw.Expr.min, nw.Expr.max), strict=True))
        return [way(nw.col(key)).alias(f"{key}_{extent}") for key in self.summed for extent, way in ways]

    def _centred_by_group(self, frame: Frame) -> Frame:
        """Two more passes, for groups that lie far apart beside their spread."""
        keys = [FATE, *self.keys]
        rows = self._kept(frame).select(*keys, *self.summed, *self.errors)
        reaches = {f"{key}_reach": nw.col(f"{key}_most") - nw.col(f"{key}_least") for key in self.summed}
        extents = rows.group_by(keys).agg(self._extents()).with_columns(**reaches)
        return sums.aggregated(rows.join(extents, on=keys), keys, [*self.summed], self.pairs)

    def _rows(self, result: Result) -> Rows:
        keys = {key: result[key] for key in self.keys}
        cells = {field: keys[name(field)] for field in self.raw}
        locate = locator(self.source, self.fields, self._kept, keys)
        rows = Rows(self.source, cells, result[COUNT].astype(np.int64), locate)
        is_short = LONG not in keys or not keys[LONG].any()
        for key, use in self.computed.items():
            values = keys[key].astype(float)
            rows.known[use] = _decimals(values) if is_short or not isinstance(use.term, Column) else values
        rows.summed = {use.term: sums.moments(result, key) for key, use in self.summed.items()}
        for a, b in self.pairs:
            terms = self.summed[a].term, self.summed[b].term
            rows.products[terms] = rows.products[terms[::-1]] = sums.total(result, a + b)
        return rows

    def _irregular_rows(self, left_out: LeftOut) -> Rows:
        """The first is read alone, so that a column of mistakes is refused before it is fetched."""
        statement = self.table.conditions, self.request.uses, self.request.required
        if first := first_row(self.source, self.fields, self._irregular):
            cells = {field: objects([cell]) for field, cell in first[1].items()}
            Rows(self.source, cells, np.ones(1, np.int64), lambda _: first).sift(*statement, LeftOut())
        return distinct_rows(self.source, self.fields, self._irregular).sift(*statement, left_out)


def _decimals(values: Array) -> Array:
    """Floats as the decimals that round to them, unless they are many and long."""
    for places in range(16 if len(values) > EXACT_ELEMENTS else 1):
        scaled = np.rint(values * 10.0**places)
        if np.all((scaled / 10.0**places == values) & (np.abs(scaled) < (1e15 if places else 2.0**53))):
            return (
                arithmetic.divide(scaled.astype(np.int64), 10**places) if places else scaled.astype(np.int64)
            )
    if len(values) > EXACT_ELEMENTS:
        return values
    return arithmetic.array([arithmetic.settle(Fraction(repr(value))) for value in values.tolist()])
