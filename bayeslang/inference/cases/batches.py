"""A question for each of many values of some inputs, which is planned once and computed as arrays."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.graphs import linked_groups
from bayeslang.inference.network import Network, ancestry, width
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.splitting import ByCount, ByOutcome
from bayeslang.inference.planning.steps import next_step
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications, structure
from bayeslang.model.expression import (
    Apply,
    Expr,
    Point,
    Substitution,
    Term,
    Variable,
    Walk,
    applies,
    size_of,
    substitute,
    variables_of,
)
from bayeslang.model.factors import Condition, Factor, Potential
from bayeslang.model.inputs import Input, is_given
from bayeslang.model.laws import Law
from bayeslang.model.laws.copies import copies
from bayeslang.model.ranges import bounds, is_discrete
from bayeslang.model.undefined_cells import Undefined
from bayeslang.numerics.arithmetic import Array, Floats, are_labels, scalar, simplest, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ONE, ZERO, Weight

if TYPE_CHECKING:
    from bayeslang.inference.quadrature.conditioning import Conditional
    from bayeslang.inference.quadrature.shared_grid import Densities

_MOST_CASES = 64
_MOST_DOUBLE_INTEGRALS = 200
"""So many take a second or two. More share their grids, at the cost of digits if the term has a kink."""
_MOST_AXES = 2
_MOST_COUNTS, _MOST_RUNS = 1_000_000, 4
_NODES = (30_000, 300_000)
"""Those of a typical integral with two axes, and with three."""
_NODES_PER_ROW = 8
"""A shared grid pays if the rows are this many times as numerous as the distinct laws."""

Columns = Mapping[Variable, Array]
"""The values of each input, a row for each member of the batch."""


class BatchTerms(NamedTuple):
    """Terms with an element for each row that is `possible`, in new variables that just follow their laws."""

    terms: list[Term]
    possible: Array


class BatchPlan:
    """The plan for `terms` in a `network` that has inputs. `cases` is empty if there is none."""

    def __init__(self, network: Network, terms: Sequence[Term] = (), is_event: bool = False) -> None:
        self._is_event = is_event
        plans = finished_plans(Plan(network, tuple(terms)))
        are_alike = len({plan.fixed_continuous for plan in plans}) == 1
        self.cases = [BatchCase(plan) for plan in plans if are_alike]

    @property
    def formulas(self) -> "BatchCase | None":
        """The one case, if every value leaves the terms in independent scalars with known laws."""
        return self.cases[0] if len(self.cases) == 1 and self.cases[0].has_formulas else None

    @property
    def is_finite(self) -> bool:
        return all(law.is_discrete for case in self.cases for law in case.laws.values())

    @cached_property
    def is_integrable(self) -> bool:
        return bool(self.cases) and all(case.is_integrable(self._is_event) for case in self.cases)

    @property
    def axes(self) -> int:
        """The most that an integral has."""
        return max(case.axes(self._is_event) for case in self.cases)

    @property
    def work(self) -> int:
        """About how many likelihoods one row's integrals take, if they have several axes."""
        return sum(case.work for case in self.cases)

    def evidence(self, columns: Columns) -> Weight:
        return Weight.stack([case.evidence(columns) for case in self.cases]).sum()

    def probability(self, columns: Columns, is_absolute: bool) -> Estimate:
        """Of the one term. If only its absolute error matters, there may be a quicker way."""
        return self.mixed(columns, [case.probability(columns, is_absolute) for case in self.cases])

    def mean(self, columns: Columns) -> Estimate:
        return self.mixed(columns, [case.mean(case.terms[0], columns) for case in self.cases])

    def variance(self, columns: Columns) -> Estimate:
        mean = self.mean(columns)
        squares = [case.mean_square(np.asarray(mean.floats), columns) for case in self.cases]
        return self.mixed(columns, squares).plus(Estimate(0, mean.error**2, mean.method))

    def mixed(self, columns: Columns, parts: list[Estimate]) -> Estimate:
        """NaN where the inputs are impossible."""
        shares = Weight.stack([case.evidence(columns) for case in self.cases]).normalised()
        total = Estimate.of(0)
        for position, part in enumerate(parts):
            share = shares[position]
            total = total.plus(Estimate.where(share.is_zero, Estimate.of(0), part).times(share.estimate()))
        return total


def plan_along(
    position: Variable, count: int, factors: Sequence[Factor], term: Term, is_event: bool
) -> tuple[BatchPlan, Columns]:
    """With a row for each value of `position`. Each number that follows from it becomes an input."""
    network, rows = Network.of(factors, [term, position]), Point({position: np.arange(count)}, 1)
    inputs: dict[Hashable, Input] = {}
    replacements: dict[Any, Term] = {}
    columns: dict[Variable, Array] = {}

    def find(part: Term, walk: Walk[None]) -> None:
        if isinstance(part, Expr) and part.variables == {position} and part.size is None:
            replacements[part] = leaf = inputs.setdefault(structure(part), Input(part))
            columns[leaf] = simplest(rows.value(part))
        elif isinstance(part, Apply) and position in part.variables:
            for argument in part.arguments:
                walk(argument)

    walk = Walk(find)
    stated = chain(*(law.terms for law in network.laws.values()), *(factor.terms for factor in factors))
    for part in (position, term, *stated):
        walk(part)
    return BatchPlan(network.substituted(replacements), [substitute(term, replacements)], is_event), columns


def finished_plans(plan: Plan) -> list[Plan]:
    """None if only numbers can tell which there are, or if they are many."""
    pending, done = [plan], []
    while pending:
        further = next_step(plan := pending.pop())
        if isinstance(further, ByOutcome | ByCount):
            return []
        if further is None:
            done.append(plan)
        for each in [further] if isinstance(further, Plan) else further or ():
            pending.append(each)
            if len(pending) + len(done) > _MOST_CASES:
                return []
    return done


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
        self._kept: tuple[Columns, dict[Factor, Weight]] = {}, {}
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

    def is_integrable(self, is_event: bool) -> bool:
        """An event takes no axis for the unknowns that it is solved for."""
        groups = (network.laws for network in self._networks)
        if not all(map(_is_small, groups)) or any(size_of(x) is not None for x in self.terms):
            return False
        are_scalars = all(variable.size is None for variable in self._asked)
        return _is_small(self._asked) or (is_event and are_scalars and _is_small(self._solved[1]))

    def axes(self, is_event: bool) -> int:
        return max(len(self._solved[1] if is_event else self._asked), 1)

    def has_one_peak(self, columns: Columns) -> Array:
        """The rows in which each observed unknown stands alone and has a single peak, as a batch assumes."""
        from bayeslang.inference.quadrature.batches import has_one_peak

        found = np.ones(_count(columns), dtype=bool)
        point = Point({v: x if are_labels(x) else to_float(x) for v, x in columns.items()}, 1)
        for network in self._networks:
            if not network.is_discrete:
                found &= len(network.laws) == 1 and has_one_peak(network, point)
        return found

    def may_hide_a_peak(self, columns: Columns) -> bool:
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

    def as_vectors(self, columns: Columns, is_rounded: bool) -> BatchTerms:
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

    def chances_by_runs(self, columns: Columns) -> list[Weight | None] | None:
        """If it `has_formulas`, and its event is about one count with a limited range.

        The event is found at all the counts of all the rows at once. A row's chance is then that of its few
        runs of counts, which is exact where the tails are. It is None where the row is impossible.
        """
        (event,) = self.terms
        if len(asked := variables_of([event]) & self.laws.keys()) != 1:
            return None
        (count,), point = asked, Point(dict(columns), 1)
        law = self.laws[count]
        low, high = (to_float(point.value(end)) + np.zeros(_count(columns)) for end in law.ends)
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

    def evidence(self, columns: Columns) -> Weight:
        return self._of_groups(self._groups, columns)

    def _of_groups(self, groups: Sequence[Sequence[Factor]], columns: Columns) -> Weight:
        """One answer needs a group's evidence several times, so those of the latest columns are kept."""
        if self._kept[0] is not columns:
            self._kept = columns, {}
        total, kept = Weight(np.zeros(_count(columns))), self._kept[1]
        for group in groups:
            if group[0] not in kept:
                kept[group[0]] = _evidence(self._unknowns_of(group), group, columns)
            total *= kept[group[0]]
        return total

    def probability(self, columns: Columns, is_absolute: bool) -> Estimate:
        event, axes, conditional = self._solved
        if is_absolute and (found := self._on_one_grid(columns)):
            return found
        if len(axes) == len(self._asked) and all(law.is_discrete for law in axes.values()):
            return self._average(axes, Condition(event), columns, conditional.sources)
        used = self._read_by(event)
        factor = Potential(lambda *x: conditional.at(Point(dict(zip(used, x, strict=True)), 1)), *used)
        return self._average(axes, factor, columns, conditional.sources)

    @cached_property
    def _solved(self) -> "tuple[Term, dict[Variable, Law], Conditional]":
        """The event, the unknowns that it is not solved for, and its chance given those."""
        from bayeslang.inference.quadrature.conditioning import conditional_probability
        from bayeslang.inference.quadrature.extremes import branches

        (event,), laws = self.terms, self._asked
        possible = (each for each, _ in branches(event, 0) if not any(map(_is_tie, ops.conjuncts(each))))
        if len(spelt_out := list(islice(possible, 2))) == 1:
            event = spelt_out[0]
        parents = frozenset[Variable]().union(*(law.parents for law in laws.values()))
        leaves = [v for v in laws if v not in self._informed | parents and laws[v].has_formula]
        all_but_one = ([v for v in leaves if v is not kept] for kept in leaves if len(leaves) > 2)
        for solved in chain([leaves], all_but_one, ([each] for each in reversed(leaves)), [[]]):
            if conditional := conditional_probability(event, {v: laws[v] for v in solved}):
                break
        assert conditional is not None
        return event, {v: law for v, law in laws.items() if v not in solved}, conditional

    def _read_by(self, event: Term) -> list[Variable]:
        """The axes and inputs that the chance of the event, or of a part of it, depends on."""
        solved = (variables_of([event]) & self._asked.keys()) - self._solved[1].keys()
        return list(variables_of([event]).union(*(self._asked[v].parents for v in solved)) - solved)

    def _on_one_grid(self, columns: Columns) -> Estimate | None:
        """Where one axis is left, and its density and the chance each take few distinct values."""
        from bayeslang.inference.quadrature.conditioning import conditional_probability
        from bayeslang.inference.quadrature.shared_grid import shared_integrals

        event, axes, _ = self._solved
        if len(axes) != 1 or not (own := self._densities(next(iter(axes)), self._factors, columns)):
            return None
        (rows, densities, error), solved = own, {v: x for v, x in self._asked.items() if v not in axes}
        places, others = _distinct(columns, frozenset(self._read_by(event)))
        if len(rows) < _NODES_PER_ROW * (densities.members.count + _count(others)):
            return None
        # Each arm that the axis must beat has only its own few laws.
        groups = linked_groups(ops.conjuncts(event), lambda part: variables_of([part]) & solved.keys())
        parts = [
            (conditional_probability(part, solved), *_distinct(others, frozenset(self._read_by(part))))
            for part in (ops.both(*group) for group in groups)
        ]

        def chances(x: Array) -> Array:
            found = np.ones((_count(others), len(x)))
            for chance, at, values in parts:
                assert chance is not None
                point = Point(
                    {**{v: each[:, None] for v, each in values.items()}, densities.axis: x[None]}, 2
                )
                found *= (np.exp(chance.at(point).log) + np.zeros((_count(values), len(x))))[at]
            return found

        values, errors, method = shared_integrals(densities, chances)
        if not np.all(np.ravel(errors)[np.isfinite(error)] < 1e-3):
            return None
        return Estimate(np.asarray(values)[rows, places], (np.ravel(errors) + error)[rows], method)

    def _densities(
        self, axis: Variable, factors: Sequence[Factor], columns: Columns
    ) -> "tuple[Array, Densities, Array] | None":
        """Each row's place among the axis's distinct posteriors, those, and their relative errors."""
        from bayeslang.inference.quadrature.shared_grid import Densities

        law = self._asked[axis]
        if not (law.has_formula and law.has_transform) or variables_of(law.ends):
            return None
        rows, members = _distinct(columns, law.parents.union(*(f.variables for f in factors)))
        total = _evidence({axis: law}, factors, members)

        def log_density(point: Point) -> Floats:
            logs = sum(factor.likelihood(point).log for factor in factors)
            return np.asarray(law.mass(point.known[axis], point).log + logs - np.reshape(total.log, (-1, 1)))

        error = np.where(total.is_zero, np.inf, total.log_error) + np.zeros(_count(members))
        return rows, Densities(axis, law, Point(members, 1), log_density), error

    def _on_two_grids(self, term: Term, columns: Columns) -> Estimate | None:
        """Where the term has two independent unknowns, each of which has few distinct posteriors."""
        from bayeslang.inference.quadrature.shared_grid import shared_means

        laws, factors = self._asked, self._factors
        reads = [*(factor.variables for factor in factors), *({v} | law.parents for v, law in laws.items())]
        are_apart = len(laws) == 2 and all(len(each & laws.keys()) == 1 for each in reads)
        if _count(columns) <= _MOST_DOUBLE_INTEGRALS or not are_apart or variables_of([term]) != laws.keys():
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

    def mean(self, term: Term, columns: Columns) -> Estimate:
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
    def _addends(self) -> "list[BatchCase]":
        """A case for each part of a sum, if each has fewer unknowns than the whole."""
        (term,) = self.terms
        parts = term.arguments if applies(term, ops.add) else ()
        cases = [BatchCase(self._plan._replace(terms=(part,))) for part in parts]
        return cases if all(len(each._asked) < len(self._asked) for each in cases) else []

    def mean_square(self, centres: Array, columns: Columns) -> Estimate:
        """That of the term's distance from each row's centre."""
        (term,), centre = self.terms, Input(0.5)
        square = self._on_two_grids(ops.power(term, 2), columns)
        if square and (mean := self._on_two_grids(term, columns)):
            found = square.minus(mean.times(Estimate(2 * centres, 0.0))).plus(Estimate(centres**2, 0.0))
            if not np.any(found.error > 1e-2 * found.floats):  # Or too much has cancelled.
                return found
        return self.mean(ops.power(ops.subtract(term, centre), 2), {**columns, centre: centres})

    def _average(
        self, axes: dict[Variable, Law], factor: Factor, columns: Columns, sources: Sequence[Term] = ()
    ) -> Estimate:
        total = self._of_groups(self._tied, columns)
        return (_evidence(axes, [*self._factors, factor], columns, sources) / total).estimate()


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


def _count(columns: Columns) -> int:
    return max(map(len, columns.values()), default=1)


def _distinct(columns: Columns, used: frozenset[Variable]) -> tuple[Array, dict[Variable, Array]]:
    """The distinct rows of the inputs that are used, and each row's place among them."""
    own = {variable: values for variable, values in columns.items() if variable in used}
    if not own:
        return np.zeros(_count(columns), dtype=np.intp), {}
    places, firsts = row_groups(list(own.values()))
    return places, {
        v: x[firsts] if are_labels(x) else np.asarray(to_float(x[firsts])) for v, x in own.items()
    }


def _evidence(
    laws: dict[Variable, Law], factors: Sequence[Factor], columns: Columns, sources: Sequence[Term] = ()
) -> Weight:
    """The factors with the variables of `laws` summed or integrated out, for each row."""
    used = variables_of(
        v for each in (*(f.variables for f in factors), *(x.parents for x in laws.values())) for v in each
    )
    places, distinct = _distinct(columns, used)
    point, network = Point(distinct or {Input(0): np.zeros(1)}, 1), Network(laws, tuple(factors))
    if not factors or not laws:
        found = math.prod((factor.likelihood(point) for factor in factors), start=ONE)
    elif network.is_discrete:
        from bayeslang.inference.elimination.nested import evidence_at

        found = evidence_at(network, point)
    else:
        from bayeslang.inference.quadrature.batches import batch_evidence

        found = batch_evidence(network, point, sources)
    return found.rounded().rearranged(lambda values: np.broadcast_to(values, point.count)[places])
