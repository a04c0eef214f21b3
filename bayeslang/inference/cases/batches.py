"""A question for each of many values of some inputs, which is planned once and computed as arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.graphs import linked_groups
from bayeslang.inference.network import Network, ancestry, width
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.planning.splitting import ByCount, ByOutcome
from bayeslang.inference.planning.steps import next_step
from bayeslang.model import operators as ops
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Point, Substitution, Term, Variable, size_of, variables_of
from bayeslang.model.factors import Condition, Factor, Potential
from bayeslang.model.inputs import Input
from bayeslang.model.laws import Law
from bayeslang.model.ranges import bounds
from bayeslang.numerics.arithmetic import Array, Floats, are_labels, to_float
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import ONE, Weight

_MOST_CASES = 64
_MOST_AXES = 2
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
    """The plan for `terms` under `factors`, which mention inputs. `cases` is empty if there is none."""

    def __init__(self, factors: Sequence[Factor], terms: Sequence[Term] = ()) -> None:
        plans = _plans(Plan(Network.of(factors, terms), tuple(terms)))
        are_alike = len({plan.fixed_continuous for plan in plans}) == 1
        self.cases = [BatchCase(plan) for plan in plans if are_alike]

    @property
    def formulas(self) -> "BatchCase | None":
        """The one case, if every value leaves the terms in independent scalars with known laws."""
        return self.cases[0] if len(self.cases) == 1 and self.cases[0].has_formulas else None

    @property
    def is_integrable(self) -> bool:
        return bool(self.cases) and all(case.is_integrable for case in self.cases)

    @property
    def work(self) -> int:
        """About how many likelihoods one row's integrals take, if they have several axes."""
        return sum(case.work for case in self.cases)

    def evidence(self, columns: Columns) -> Weight:
        return Weight.stack([case.evidence(columns) for case in self.cases]).sum()

    def probability(self, columns: Columns, is_absolute: bool) -> Estimate:
        """Of the one term. If only its absolute error matters, there may be a quicker way."""
        return self._mixed(columns, [case.probability(columns, is_absolute) for case in self.cases])

    def mean(self, columns: Columns) -> Estimate:
        return self._mixed(columns, [case.mean(case.terms[0], columns) for case in self.cases])

    def variance(self, columns: Columns) -> Estimate:
        centre, mean = Input(0.5), self.mean(columns)
        more = {**columns, centre: np.asarray(mean.floats)}
        squares = [case.mean(ops.power(ops.subtract(case.terms[0], centre), 2), more) for case in self.cases]
        return self._mixed(columns, squares).plus(Estimate(0, mean.error**2, mean.method))

    def _mixed(self, columns: Columns, parts: list[Estimate]) -> Estimate:
        """NaN where the inputs are impossible."""
        shares = Weight.stack([case.evidence(columns) for case in self.cases]).normalised()
        total = Estimate.of(0)
        for position, part in enumerate(parts):
            share = shares[position]
            total = total.plus(Estimate.where(share.is_zero, Estimate.of(0), part).times(share.estimate()))
        return total


def _plans(plan: Plan) -> list[Plan]:
    """The finished plans; none if only numbers can tell which there are, or if they are many."""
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
        network, self.terms = plan.network.pruned(plan.terms), plan.terms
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

    @property
    def has_formulas(self) -> bool:
        are_known = all(
            law.has_formula and self.laws.keys().isdisjoint(law.parents) for law in self.laws.values()
        )
        is_elementwise = all(
            each.operator.elementwise and not each.size for each in applications(*self.terms)
        )
        are_scalars = all(size_of(term) is None for term in (*self.terms, *self.laws))
        return are_known and is_elementwise and are_scalars and not self._informed

    @cached_property
    def is_integrable(self) -> bool:
        groups = [
            self._unknowns(variables_of(v for f in group for v in f.variables)) for group in self._groups
        ]
        return all(map(_is_small, (*groups, self._asked))) and all(size_of(x) is None for x in self.terms)

    @property
    def work(self) -> int:
        axes = width(*(v for v, law in self._asked.items() if v in self._informed and not law.is_discrete))
        rows = sum(factor.size or 1 for factor in self._factors)
        return 0 if axes < 2 else rows * _NODES[axes > 2]

    def as_vectors(self, columns: Columns) -> BatchTerms:
        """If it `has_formulas`."""
        possible = ~np.asarray(self.evidence(columns).is_zero)
        values: dict[Variable, Term] = {x: column[possible] for x, column in columns.items()}
        size, bind = int(possible.sum()), Substitution(values)
        vectors = {v: Variable(v.name, size, law.map(bind)) for v, law in self.laws.items()}
        replace = Substitution(values | vectors)
        return BatchTerms([ops.spread(replace(term), size) for term in self.terms], possible)

    def evidence(self, columns: Columns) -> Weight:
        return self._of_groups(self._groups, columns)

    def _of_groups(self, groups: Sequence[Sequence[Factor]], columns: Columns) -> Weight:
        """One answer needs a group's evidence several times, so those of the latest columns are kept."""
        if self._kept[0] is not columns:
            self._kept = columns, {}
        total, kept = Weight(np.zeros(_count(columns))), self._kept[1]
        for group in groups:
            if group[0] not in kept:
                unknowns = self._unknowns(variables_of(v for f in group for v in f.variables))
                kept[group[0]] = _evidence(unknowns, group, columns)
            total *= kept[group[0]]
        return total

    def probability(self, columns: Columns, is_absolute: bool) -> Estimate:
        from bayeslang.inference.quadrature.conditioning import conditional_probability

        (event,), laws = self.terms, self._asked
        parents = frozenset[Variable]().union(*(law.parents for law in laws.values()))
        leaves = [v for v in laws if v not in self._informed | parents and laws[v].has_formula]
        for solved in (leaves, *([each] for each in reversed(leaves)), []):
            if conditional := conditional_probability(event, {v: laws[v] for v in solved}):
                break
        assert conditional is not None
        axes = {v: law for v, law in laws.items() if v not in solved}
        used = list(variables_of([event]).union(*(laws[v].parents for v in solved)).difference(solved))
        if is_absolute and (found := self._on_one_grid(axes, conditional.at, used, columns)):
            return found
        if not solved and all(law.is_discrete for law in laws.values()):
            factor: Factor = Condition(event)
        else:
            factor = Potential(lambda *x: conditional.at(Point(dict(zip(used, x, strict=True)), 1)), *used)
        return self._average(axes, factor, columns, conditional.sources)

    def _on_one_grid(
        self,
        axes: dict[Variable, Law],
        chance: "Callable[[Point], Weight]",
        used: list[Variable],
        columns: Columns,
    ) -> Estimate | None:
        """Where one axis is left, and its density and the chance each take few distinct values."""
        from bayeslang.inference.quadrature.shared_grid import shared_integrals

        if len(axes) != 1:
            return None
        ((axis, law),) = axes.items()
        if not (law.has_formula and law.has_transform) or variables_of(law.ends):
            return None
        rows, members = _distinct(columns, law.parents.union(*(f.variables for f in self._factors)))
        places, others = _distinct(columns, frozenset(used))
        if len(rows) < _NODES_PER_ROW * (_count(members) + _count(others)):
            return None
        total = _evidence(axes, self._factors, members)

        def log_density(point: Point) -> Floats:
            logs = sum(factor.likelihood(point).log for factor in self._factors)
            return np.asarray(law.mass(point.known[axis], point).log + logs - np.reshape(total.log, (-1, 1)))

        def chances(x: Array) -> Array:
            point = Point({**{v: values[:, None] for v, values in others.items()}, axis: x[None]}, 2)
            return np.exp(chance(point).log) + np.zeros((_count(others), len(x)))

        values, errors, method = shared_integrals(axis, law, Point(members, 1), log_density, chances)
        if not np.all(np.asarray(errors)[~np.broadcast_to(total.is_zero, _count(members))] < 1e-3):
            return None
        errors = np.ravel(errors) + np.broadcast_to(total.log_error, _count(members))
        return Estimate(np.asarray(values)[rows, places], errors[rows], method)

    def mean(self, term: Term, columns: Columns) -> Estimate:
        """The part above 0 less the part below it."""
        above, below = (
            self._average(self._asked, Potential(Weight.of, ops.maximum(side, 0)), columns)
            if bounds(side).high > 0
            else Estimate.of(0)
            for side in (term, ops.negate(term))
        )
        return above.minus(below)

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
