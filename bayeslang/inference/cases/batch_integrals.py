"""The probability or the mean in one case of a batch, by a small sum or integral for each row."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.graphs import linked_groups
from bayeslang.inference.cases.batch_case import BatchCase
from bayeslang.inference.cases.input_columns import InputColumns, distinct_rows, evidence_by_row, row_count
from bayeslang.inference.network import Network, parents_of, width
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import (
    Point,
    Term,
    Variable,
    applies,
    size_of,
    variables_of,
)
from bayeslang.model.factors import Condition, Factor, Potential
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Law
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.numerics.arithmetic import Array, Floats, are_labels, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight

if TYPE_CHECKING:
    from bayeslang.inference.quadrature.conditioning import Conditional
    from bayeslang.inference.quadrature.shared_grid import Densities

_MOST_DOUBLE_INTEGRALS = 200
"""So many take a second or two. More share their grids, at the cost of digits if the term has a kink."""
_MOST_AXES = 2
_NODES = (30_000, 300_000)
"""Those of a typical integral with two axes, and with three."""
_NODES_PER_ROW = 8
"""A shared grid pays if the rows are this many times as numerous as the distinct laws."""


class IntegratedCase(BatchCase):
    """Its rows share their grids, where they have few distinct densities."""

    def is_integrable(self, is_event: bool) -> bool:
        """An event takes no axis for the unknowns that it is solved for."""
        groups = (network.laws for network in self._networks)
        if not all(map(_is_small, groups)) or any(size_of(x) is not None for x in self.terms):
            return False
        are_scalars = all(variable.size is None for variable in self._asked)
        return _is_small(self._asked) or (is_event and are_scalars and _is_small(self._solved[1]))

    def axes(self, is_event: bool) -> int:
        return max(len(self._solved[1] if is_event else self._asked), 1)

    def has_one_peak(self, columns: InputColumns) -> Array:
        """The rows in which each observed unknown stands alone and has a single peak, as a batch assumes."""
        from bayeslang.inference.quadrature.batches import has_one_peak

        found = np.ones(row_count(columns), dtype=bool)
        point = Point({v: x if are_labels(x) else to_float(x) for v, x in columns.items()}, 1)
        for network in self._networks:
            if not network.is_discrete:
                found &= len(network.laws) == 1 and has_one_peak(network, point)
        return found

    def may_hide_a_peak(self, columns: InputColumns) -> bool:
        """Whether some row has several, where the form of the likelihood allows that."""
        from bayeslang.inference.geometry.density import JointDensity

        networks = (network for network in self._networks if not network.is_discrete)
        return (
            any(JointDensity(each).is_mixture for each in networks) and not self.has_one_peak(columns).all()
        )

    @cached_property
    def _networks(self) -> list[Network]:
        """One for each group of factors."""
        return [Network(self._unknowns_of(group), tuple(group)) for group in self._groups]

    @property
    def is_integrated(self) -> bool:
        """Whether its evidence takes an integral."""
        return not all(self.laws[variable].is_discrete for variable in self._informed)

    @property
    def work(self) -> int:
        axes = width(*(v for v, law in self._asked.items() if v in self._informed and not law.is_discrete))
        rows = sum(factor.size or 1 for factor in self._factors)
        return 0 if axes < 2 else rows * _NODES[axes > 2]

    def probability(self, columns: InputColumns, is_absolute: bool) -> Estimate:
        event, axes, conditional = self._solved
        if is_absolute and (found := self._on_one_grid(columns)):
            return found
        if len(axes) == len(self._asked) and all(law.is_discrete for law in axes.values()):
            return self._average(axes, Condition(event), columns, conditional.sources)
        factor = conditional.as_factor(self._read_by(event))
        return self._average(axes, factor, columns, conditional.sources)

    @cached_property
    def _solved(self) -> "tuple[Term, dict[Variable, Law], Conditional]":
        """The event, the unknowns that it is not solved for, and its chance given those."""
        from bayeslang.inference.quadrature.conditioning import solved_for_most
        from bayeslang.inference.quadrature.extremes import branches

        (event,), laws = self.terms, self._asked
        possible = (each for each, _ in branches(event, 0) if not any(map(_is_tie, ops.conjuncts(each))))
        if len(spelt_out := list(islice(possible, 2))) == 1:
            event = spelt_out[0]
        parents = parents_of(laws)
        leaves = [v for v in laws if v not in self._informed | parents and laws[v].has_formula]
        solved, conditional = solved_for_most(event, {v: laws[v] for v in reversed(leaves)})
        return event, {v: law for v, law in laws.items() if v not in solved}, conditional

    def _read_by(self, event: Term) -> list[Variable]:
        """The axes and inputs that the chance of the event, or of a part of it, depends on."""
        solved = (variables_of([event]) & self._asked.keys()) - self._solved[1].keys()
        return list(variables_of([event]).union(*(self._asked[v].parents for v in solved)) - solved)

    def _on_one_grid(self, columns: InputColumns) -> Estimate | None:
        """Where one axis is left, and its density and the chance each take few distinct values."""
        from bayeslang.inference.quadrature.conditioning import conditional_probability
        from bayeslang.inference.quadrature.shared_grid import shared_integrals

        event, axes, _ = self._solved
        if len(axes) != 1 or not (own := self._densities(next(iter(axes)), self._factors, columns)):
            return None
        (rows, densities, error), solved = own, {v: x for v, x in self._asked.items() if v not in axes}
        places, others = distinct_rows(columns, frozenset(self._read_by(event)))
        if len(rows) < _NODES_PER_ROW * (densities.members.count + row_count(others)):
            return None
        # Each arm that the axis must beat has only its own few laws.
        groups = linked_groups(ops.conjuncts(event), lambda part: variables_of([part]) & solved.keys())
        parts = [
            (conditional_probability(part, solved), *distinct_rows(others, frozenset(self._read_by(part))))
            for part in (ops.both(*group) for group in groups)
        ]

        def chances(x: Array) -> Array:
            found = np.ones((row_count(others), len(x)))
            for chance, at, values in parts:
                assert chance is not None
                point = Point(
                    {**{v: each[:, None] for v, each in values.items()}, densities.axis: x[None]}, 2
                )
                found *= (np.exp(chance.at(point).log) + np.zeros((row_count(values), len(x))))[at]
            return found

        values, errors, method = shared_integrals(densities, chances)
        if not np.all(np.ravel(errors)[np.isfinite(error)] < 1e-3):
            return None
        return Estimate(np.asarray(values)[rows, places], (np.ravel(errors) + error)[rows], method)

    def _densities(
        self, axis: Variable, factors: Sequence[Factor], columns: InputColumns
    ) -> "tuple[Array, Densities, Array] | None":
        """Each row's place among the axis's distinct posteriors, those, and their relative errors."""
        from bayeslang.inference.quadrature.shared_grid import Densities

        law = self._asked[axis]
        if not (law.has_formula and law.has_transform) or variables_of(law.ends):
            return None
        rows, members = distinct_rows(columns, law.parents.union(*(f.variables for f in factors)))
        total = evidence_by_row({axis: law}, factors, members)

        def log_density(point: Point) -> Floats:
            logs = sum(factor.likelihood(point).log for factor in factors)
            return np.asarray(law.mass(point.known[axis], point).log + logs - np.reshape(total.log, (-1, 1)))

        error = np.where(total.is_zero, np.inf, total.log_error) + np.zeros(row_count(members))
        return rows, Densities(axis, law, Point(members, 1), log_density), error

    def _on_two_grids(self, term: Term, columns: InputColumns) -> Estimate | None:
        """Where the term has two independent unknowns, each of which has few distinct posteriors."""
        from bayeslang.inference.quadrature.shared_grid import shared_means

        laws, factors = self._asked, self._factors
        reads = [*(factor.variables for factor in factors), *({v} | law.parents for v, law in laws.items())]
        are_apart = len(laws) == 2 and all(len(each & laws.keys()) == 1 for each in reads)
        if (
            row_count(columns) <= _MOST_DOUBLE_INTEGRALS
            or not are_apart
            or variables_of([term]) != laws.keys()
        ):
            return None
        if any(map(is_discrete, applications(term))):
            return None  # It may jump.
        a, b = (self._densities(v, [f for f in factors if v in f.variables], columns) for v in laws)
        if not (a and b) or len(a[0]) < _NODES_PER_ROW * (a[1].members.count + b[1].members.count):
            return None
        if (found := shared_means(a[1], b[1], term)) is None:
            return None
        values, errors = (np.asarray(each)[a[0], b[0]] for each in found[:2])
        rounding = a[2][a[0]] + b[2][b[0]]
        errors = errors + np.abs(values) * rounding
        is_rough = ~(errors < 1e-2 * np.abs(values).mean()) & np.isfinite(rounding)
        return None if is_rough.any() else Estimate(values, errors, found.method)

    def mean(self, term: Term, columns: InputColumns) -> Estimate:
        """The part above 0 less the part below it."""
        if term is self.terms[0] and self._addends:
            return reduce(Estimate.plus, (each.mean(each.terms[0], columns) for each in self._addends))
        if found := self._on_two_grids(term, columns):
            return found
        above, below = (
            self._average(self._asked, Potential(Weight.of, ops.maximum(side, 0)), columns)
            if bounds(side).high > 0
            else Estimate.of(0)
            for side in (term, ops.negate(term))
        )
        return above.minus(below)

    @cached_property
    def _addends(self) -> "list[IntegratedCase]":
        """A case for each part of a sum, if each has fewer unknowns than the whole."""
        (term,) = self.terms
        parts = term.arguments if applies(term, ops.add) else ()
        cases = [IntegratedCase(self._plan._replace(terms=(part,))) for part in parts]
        return cases if all(len(each._asked) < len(self._asked) for each in cases) else []

    def mean_square(self, centres: Array, columns: InputColumns) -> Estimate:
        """That of the term's distance from each row's centre."""
        (term,), centre = self.terms, Input(0.5)
        square = self._on_two_grids(ops.power(term, 2), columns)
        if square and (mean := self._on_two_grids(term, columns)):
            found = square.minus(mean.times(Estimate(2 * centres, 0.0))).plus(Estimate(centres**2, 0.0))
            if not np.any(found.error > 1e-2 * found.floats):  # Or too much has cancelled.
                return found
        return self.mean(ops.power(ops.subtract(term, centre), 2), {**columns, centre: centres})

    def _average(
        self, axes: dict[Variable, Law], factor: Factor, columns: InputColumns, sources: Sequence[Term] = ()
    ) -> Estimate:
        total = self._of_groups(self._tied, columns)
        return (evidence_by_row(axes, [*self._factors, factor], columns, sources) / total).estimate()


def _is_small(laws: Mapping[Variable, Law]) -> bool:
    """Whether one sum or one small integral takes them."""
    if all(law.is_discrete for law in laws.values()):
        return True
    are_plain = all(law.has_formula and law.has_transform and v.size is None for v, law in laws.items())
    return are_plain and len(laws) <= _MOST_AXES


def _is_tie(event: Term) -> bool:
    """Whether it says that two continuous unknowns are equal, as `a = max(a, b)` does where `b` is larger."""
    sides = event.arguments if applies(event, ops.equal) else ()
    return len({id(x) for x in sides if type(x) is Variable and not x.law.is_discrete}) == 2
