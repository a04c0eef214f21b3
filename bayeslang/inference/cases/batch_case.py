"""One case of a batch: its evidence, and its terms in unknowns whose laws are known for each row."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.graphs import linked_groups
from bayeslang.inference.cases.input_columns import InputColumns, evidence_by_row, row_count
from bayeslang.inference.network import ancestry
from bayeslang.inference.planning.plan import Plan
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import (
    Point,
    Substitution,
    Term,
    Variable,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Factor
from bayeslang.model.inputs import Input, is_given
from bayeslang.model.laws import Law
from bayeslang.model.laws.copies import copies
from bayeslang.model.undefined_cells import Undefined
from bayeslang.numerics.arithmetic import Array, scalar, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ZERO, Weight

_MOST_COUNTS, _MOST_RUNS = 1_000_000, 4


class BatchTerms(NamedTuple):
    """Terms with an element for each row that is `possible`, in new variables that just follow their laws."""

    terms: list[Term]
    possible: Array


class BatchCase:
    """A finished plan, in parts that are independent once the inputs have values."""

    def __init__(self, plan: Plan) -> None:
        network, self.terms, self._plan = plan.network.pruned(plan.terms), plan.terms, plan
        self.laws = {v: law for v, law in network.laws.items() if not isinstance(v, Input)}
        self._informed = network.informed & self.laws.keys()
        self._groups = linked_groups(network.factors, lambda factor: self._unknowns(factor.variables))
        asked = self._unknowns(variables_of(self.terms))
        # The terms tie together the groups that they rest on.
        self._tied = [g for g in self._groups if any(self._unknowns(f.variables).keys() & asked for f in g)]
        self._factors = [factor for group in self._tied for factor in group]
        self._kept: tuple[InputColumns, dict[Factor, Weight]] = {}, {}
        self._asked = self._unknowns(variables_of(self.terms).union(*(f.variables for f in self._factors)))

    def _unknowns(self, variables: frozenset[Variable]) -> dict[Variable, Law]:
        return {v: law for v, law in ancestry(variables, self.laws).items() if not isinstance(v, Input)}

    def _unknowns_of(self, factors: Sequence[Factor]) -> dict[Variable, Law]:
        return self._unknowns(variables_of(v for factor in factors for v in factor.variables))

    @property
    def has_formulas(self) -> bool:
        are_known = all(
            law.has_formula and self.laws.keys().isdisjoint(law.parents) for law in self.laws.values()
        )
        is_elementwise = all(
            (each.operator.elementwise or is_given(each)) and not each.size
            for each in applications(*self.terms)
        )
        are_scalars = all(size_of(term) is None for term in (*self.terms, *self.laws))
        return are_known and is_elementwise and are_scalars and not self._informed

    def as_vectors(self, columns: InputColumns, is_rounded: bool) -> BatchTerms:
        """If it `has_formulas`. Laws that are rounded are spared the work of exact answers."""
        possible = ~np.asarray(self.evidence(columns).is_zero)
        kept = {x: column[possible] for x, column in columns.items()}
        size, bind = int(possible.sum()), Substitution(kept)

        def bound(term: Term) -> Term:
            rounds = is_rounded and variables_of([term])
            return to_float(Point(kept, 1).value(term)) if rounds else bind(term)

        vectors = {v: Variable(v.name, size, law.map(bound)) for v, law in self.laws.items()}
        replace = Substitution({**kept, **vectors})
        return BatchTerms([ops.spread(replace(term), size) for term in self.terms], possible)

    def at(self, values: Mapping[Variable, Term]) -> list[Term]:
        """If it `has_formulas`, the terms of one row."""
        return list(map(copies(self.laws, values=values), self.terms))

    def chances_by_runs(self, columns: InputColumns) -> list[Weight | None] | None:
        """If it `has_formulas`, and its event is about one count with a limited range.

        The event is found at all the counts of all the rows at once. A row's chance is then that of its few
        runs of counts, which is exact where the tails are. It is None where the row is impossible.
        """
        (event,) = self.terms
        if len(asked := variables_of([event]) & self.laws.keys()) != 1:
            return None
        (count,), point = asked, Point(dict(columns), 1)
        law = self.laws[count]
        low, high = (to_float(point.value(end)) + np.zeros(row_count(columns)) for end in law.ends)
        if not law.is_whole or not (high - low + 1).sum() <= _MOST_COUNTS:
            return None
        possible = ~np.asarray(self.evidence(columns).is_zero)
        sizes = np.where(possible, high - low + 1, 0).astype(np.intp)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        counts = np.arange(len(rows)) + (low.astype(np.intp) + sizes - sizes.cumsum())[rows]
        cells = Point({**{v: x[rows] for v, x in columns.items()}, count: counts}, 1)
        holds = np.broadcast_to(cells.value(event), len(rows)) != 0
        goes_on = holds[1:] & holds[:-1] & (rows[1:] == rows[:-1])
        starts, ends = (np.flatnonzero(holds & ~x) for x in (np.r_[False, goes_on], np.r_[goes_on, False]))
        if np.any(Undefined(cells, {})(event)) or len(starts) > _MOST_RUNS * len(sizes):
            return None
        chances = [ZERO if each else None for each in possible.tolist()]
        for row, first, last in np.column_stack([rows[starts], counts[starts], counts[ends]]).tolist():
            check_time()
            run = Interval(first if first > low[row] else -math.inf, last if last < high[row] else math.inf)
            chances[row] += law.chance(run, Point({v: scalar(x[row]) for v, x in columns.items()}))
        return chances

    def evidence(self, columns: InputColumns) -> Weight:
        return self._of_groups(self._groups, columns)

    def _of_groups(self, groups: Sequence[Sequence[Factor]], columns: InputColumns) -> Weight:
        """One answer needs a group's evidence several times, so those of the latest columns are kept."""
        if self._kept[0] is not columns:
            self._kept = columns, {}
        total, kept = Weight(np.zeros(row_count(columns))), self._kept[1]
        for group in groups:
            if group[0] not in kept:
                kept[group[0]] = evidence_by_row(self._unknowns_of(group), group, columns)
            total *= kept[group[0]]
        return total
