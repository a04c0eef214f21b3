"""A statement as one grouped aggregation, in which the engine filters, computes keys and sums."""

import operator
from functools import partial, reduce
from typing import cast

import narwhals as nw
import numpy as np

from bayeslang.data.checks import Check
from bayeslang.data.engine import COUNT, Engine, filter_last, in_order, name
from bayeslang.data.plain_cells import Untranslatable, missing, reading_of
from bayeslang.data.readings import columns_read, leaves
from bayeslang.data.reads import LeftOut
from bayeslang.data.rows import TableRequest, TableRows
from bayeslang.data.running import EngineFrame, Result
from bayeslang.data.sums import EngineSums, SummedRows
from bayeslang.data.table import Column, DataTable, has_few_values
from bayeslang.data.translation import Translation
from bayeslang.model.expression import Apply, Term, rule_of
from bayeslang.model.vectors import Position
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import EXACT_ELEMENTS, Array

FATE, SHORT = "fate", "short"
KEPT, FILTERED, IRREGULAR, MISSING = range(4)
"""What becomes of a row. One that lacks the i-th of the cells that are read has `MISSING + i`."""
_MOST_NESTED = 20
"""Narwhals recurses into each case of a choice, so a longer one is computed in stages."""


class Aggregation:
    """Raises `Untranslatable` if the engine cannot filter or sum."""

    def __init__(self, table: DataTable, request: TableRequest) -> None:
        assert isinstance(table.source, Engine)
        self.table, self.engine, self.request = table, table.source, request
        self.fields, self.translate = request.fields(table), Translation()
        keys = leaves(request.keys, self._is_computed)
        self.computed = {term: f"k{i}" for i, term in enumerate(keys) if self._is_computed(term)}
        self.raw = [key for key in keys if isinstance(key, Column) and key not in self.computed]
        self.columns = {key: self.translate(term).value for term, key in self.computed.items()}
        self.numbers = [x for x in self.computed if isinstance(x, Column) and x.reading == "number"]
        if self.numbers:
            shorts = (self.translate(column).is_short for column in self.numbers)
            self.columns[SHORT] = reduce(operator.and_, (short for short in shorts if short is not None))
        self.keys = [FATE, *dict.fromkeys(name(column.field) for column in self.raw), *self.columns]
        self.sums = EngineSums({term: self.translate(term) for term in request.measured}, request.spread)
        self.cells: list[Column] = []
        self.columns |= {FATE: self._fate(), **self.sums.columns}

    def _is_computed(self, term: Term) -> bool:
        if has_few_values(term):
            return False
        if isinstance(term, Column):
            return term.reading in ("number", "event")
        try:  # A step merges many rows into one group, but a lookup merges none.
            is_step = rule_of(term, "is_step") and not isinstance(cast(Apply, term).operator, Position)
            return bool(is_step and self.translate(term))
        except Untranslatable:
            return False

    def _follows_from_keys(self, check: Check) -> bool:
        return {*self.computed, *self.raw}.issuperset(leaves([check.holds], self.computed.__contains__))

    def _fate(self) -> nw.Expr:
        """Each filter in turn, then the statement: the first case that holds decides."""
        cases: list[tuple[nw.Expr, int]] = []
        for event in self.table.conditions:
            cases += [*self._unfit([event], [event]), (self.translate(event).value == 0, FILTERED)]
        needed = [*self.computed, *self.request.measured]
        required = [check.holds for check in self.request.required if not self._follows_from_keys(check)]
        cases += [self._lacking(column, nw.col(name(column.field)).is_null()) for column in self.raw]
        cases += self._unfit([*needed, *self.request.present], [*needed, *required])
        cases += [(self.translate(event).value == 0, IRREGULAR) for event in required]
        fate = nw.lit(KEPT)
        for depth, (holds, outcome) in enumerate(reversed(cases), 1):
            fate = nw.when(holds).then(outcome).otherwise(fate)
            if depth % _MOST_NESTED == 0:
                fate = self.translate.stages.add_last(fate)
        return fate

    def _unfit(self, read: list[Term], computed: list[Term]) -> list[tuple[nw.Expr, int]]:
        """The cases of a missing cell, and of a value that the engine does not know."""
        columns = columns_read(read)
        numbers = [column for column in columns if reading_of(column) != "label"]
        unknown = {term: self.translate(term).value.is_null() for term in [*numbers, *computed]}
        # To look for the words for a missing cell is slow, so the cells that are numbers are spared.
        gaps = (
            unknown[column] & missing(column) if column in numbers else missing(column) for column in columns
        )
        return [*map(self._lacking, columns, gaps), *((event, IRREGULAR) for event in unknown.values())]

    def _lacking(self, column: Column, event: nw.Expr) -> tuple[nw.Expr, int]:
        self.cells.append(column)
        return event, MISSING + len(self.cells) - 1

    def _staged(self, frame: EngineFrame) -> EngineFrame:
        return self.translate.stages(frame).with_columns(**self.columns)

    def _among(self, fate: int, frame: EngineFrame) -> EngineFrame:
        return filter_last(self._staged(frame), nw.col(FATE) == fate)

    def run(self, left_out: LeftOut) -> list[TableRows]:
        run, kept = partial(self.engine.run, fields=self.fields), partial(self._among, KEPT)
        most = self.request.most_groups
        if most and (self.numbers or not has_few_values(*self.raw)):
            self.engine.check_first_groups(self.fields, self.keys, kept, most)
        guesses = {}
        if self.sums.names:
            guesses = self.sums.guesses(run(lambda frame: kept(frame.head(2000)).select(self.sums.extents())))
        result = run(lambda frame: self.sums.by_group(self._masked(frame, guesses), self.keys), most=most)
        fates = result[FATE].astype(np.int64)
        left_out.count += int(result[COUNT][fates >= MISSING].sum())
        left_out.columns.update(self.cells[fate - MISSING] for fate in fates[fates >= MISSING])
        others = [self._irregular_rows(left_out)] if (fates == IRREGULAR).any() else []
        result = {key: values[fates == KEPT] for key, values in result.items()}
        if self.sums.cancel(result):
            result = run(lambda frame: self.sums.centred_by_group(kept(frame), self.keys))
        return [self._kept_rows(in_order(result, self.keys), left_out), *others]

    def _kept_rows(self, result: Result, left_out: LeftOut) -> TableRows:
        """If some cell is too long for its float to tell, the cells stay floats."""
        long = self.numbers if self.numbers and not result[SHORT].all() else []
        floats: dict[Term, Array] = {term: result[key].astype(float) for term, key in self.computed.items()}
        known = {term: values if term in long else _decimals(values) for term, values in floats.items()}
        raw = self.engine.raw(result, self.keys, self.fields, partial(self._among, KEPT))
        required = filter(self._follows_from_keys, self.request.required)
        return SummedRows(raw, known, self.sums, result).sift(self.request.keys, required, left_out)

    def _masked(self, frame: EngineFrame, constants: dict[str, nw.Expr]) -> EngineFrame:
        """The rows that are not kept make one group for each fate."""
        is_kept = nw.when(nw.col(FATE) == KEPT)
        masked = {key: is_kept.then(nw.col(key)) for key in [*self.keys[1:], *self.sums.columns]}
        return self._staged(frame).select(FATE, **masked, **constants)

    def _irregular_rows(self, left_out: LeftOut) -> TableRows:
        """The first is read alone, so that a column of mistakes is refused before it is fetched."""
        among, conditions, request = partial(self._among, IRREGULAR), self.table.conditions, self.request
        first = TableRows(self.engine.first_row(self.fields, among))
        first.filter(conditions, LeftOut()).sift(request.terms, request.required, LeftOut())
        rows = TableRows(self.engine.groups(self.fields, None, among))
        return rows.filter(conditions, left_out).sift(request.terms, request.required, left_out)


def _decimals(values: Array) -> Array:
    """Floats as the decimals that round to them, unless they are many and long."""
    if (short := arithmetic.short_decimals(values)) is not None:
        return short
    return values if len(values) > EXACT_ELEMENTS else np.asanyarray(arithmetic.written(values))
