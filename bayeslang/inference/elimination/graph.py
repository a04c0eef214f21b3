"""The factor graph of a discrete network: a tensor for each law and factor, made when it is first needed."""

import math
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from weakref import ref

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.families.bernoulli import Bernoulli
from bayeslang.errors import TableSizeError
from bayeslang.graphs import reachable
from bayeslang.inference.elimination.cells import EXACT_CELLS, Link, Tensor, indicator
from bayeslang.inference.elimination.contraction import TableScope, contract, numbers
from bayeslang.inference.elimination.decomposition import SMALL, Decomposition
from bayeslang.inference.elimination.domains import WIDE, Window, allowed
from bayeslang.inference.elimination.grid import CROWDED, Domain, Domains, ValueGrid
from bayeslang.inference.elimination.remembered import StoredTable, entry, recalled
from bayeslang.inference.elimination.tabulation import (
    CellTable,
    conditional_table,
    factor_table,
    function_table,
    law_table,
)
from bayeslang.inference.network import Network, ancestry
from bayeslang.model import operators as ops
from bayeslang.model import vectors
from bayeslang.model.algebra import applications
from bayeslang.model.expression import Apply, Expr, Point, Substitution, Term, Variable, variables_of
from bayeslang.model.factor_rows import as_rows, kind_of_draw
from bayeslang.model.factors import Condition, Factor
from bayeslang.model.laws import Law, Parametric, PointMass
from bayeslang.model.laws.dealing import pack_of
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.limits import check_cells, check_time, current_run
from bayeslang.numerics.weight_arrays import ExactWeights, WeightArray

_LARGE = 20_000
"""Factors on the same variables with more cells are multiplied as they come, to bound the memory."""
_MOST_COSTLY, _WIDE_IF_COSTLY = 3_000_000, 150
"""The most cases of a question inside another, and the longest run of counts that it keeps whole."""
_CARD_COST = 30
"""A cell of a card's table takes about this many times as long as one that is written out."""


class Graph:
    """Counts with long tails are cut where at most exp(-depth) is left out, or else to their `ranges`."""

    def __init__(
        self,
        network: Network,
        depth: float,
        outside: Point | None = None,
        ranges: Mapping[Variable, tuple[int, int]] | None = None,
    ) -> None:
        self.network, self.depth, self.space, self.ranges = network, depth, Domains(outside), ranges
        self.tensors: dict[Variable, Tensor] = {}
        """The law of each variable, which is last in its scope."""
        self.undefined_cells: dict[Variable | Factor, Tensor] = {}
        """Where laws and factors are undefined."""
        self.pinned: dict[Variable, int] = {}
        """The position of the value of each variable that has only one."""
        self.supports: dict[Variable, Interval] = {}
        """Those of the counts that are cut."""
        self.cells = 0
        self.decomposition = Decomposition(self.space, self._named, self._tossed)
        self._names: dict[object, tuple[Apply, Term]] = {}
        self._stacks: dict[Variable, Term] = {}
        self._declared, self._costly = set(self.space.outside), set[Variable]()
        self.factors: list[Tensor] = []
        for run in self._runs():
            self._observe(run)
        self.informed = self.ancestors(variable for tensor in self.factors for variable in tensor.scope)
        """The variables that a factor depends on."""

    @property
    def is_cut(self) -> bool:
        """Whether some count that a factor depends on has lost its tail."""
        return any(self.space.domains[variable].cut for variable in self.informed)

    def prepared(self, term: Term) -> Term:
        """`term` in scalar variables that have tensors."""
        if not isinstance(term, Expr):
            return term
        costly = [x for x in applications(term) if "is_costly" in x.operator.rules and len(x.arguments) > 1]
        self._costly.update(variables_of(costly))
        has_stacks = self._declare(term.variables)
        for part in () if has_stacks else costly:
            # A sum of counts has about as many values as they have between them.
            sizes = (sum(self.space.size([v]) for v in variables_of([x])) for x in part.arguments)
            if math.prod(sizes) > _MOST_COSTLY:
                raise TableSizeError(f"a question inside this one has more than {_MOST_COSTLY:,} cases")
        return Substitution(self._stacks)(term) if has_stacks else term

    def tensor(self, variable: Variable) -> Tensor:
        """That of a scalar whose parents have theirs."""
        if variable not in self.tensors:
            self._add(variable, variable.law)
        return self.tensors[variable]

    def variable(self, term: Term) -> Term:
        """A variable that equals a prepared term, unless that is constant."""
        return self._named(term, always=True) if isinstance(term, Apply) else term

    def ancestors(
        self, variables: Iterable[Variable], beyond: Container[Variable] = ()
    ) -> dict[Variable, None]:
        """`variables` and those that they depend on, going no further than to those `beyond`."""
        tensors = self.tensors
        found = reachable(
            variables, lambda v: () if v in beyond or v not in tensors else tensors[v].scope[:-1]
        )
        return dict.fromkeys(filter(tensors.__contains__, found))

    def _declare(self, variables: Iterable[Variable]) -> bool:
        """Gives tensors to variables and their ancestors. Tells whether there are vectors to replace."""
        laws = ancestry(variables, self.network.laws, self._declared)
        for law in laws.values():
            if pack := pack_of(law):  # Before the earlier cards' tables are made for nothing.
                check_cells(_CARD_COST * len(pack.values) ** min(len(law.parents) + 1, 100), CROWDED)
        for variable, law in laws.items():
            is_in_scalars = self._stacks.keys().isdisjoint(law.parents)
            self._add(variable, law if is_in_scalars else law.map(Substitution(self._stacks)))
        return bool(self._stacks)

    def _add(self, variable: Variable, law: Law) -> None:
        if variable.size is not None:
            elements = law.cache.computed(variable, lambda: vectors.scalars(variable, None))
            for position, element in enumerate(elements):
                self._add(element, law.element(position))
            self._stacks[variable] = vectors.stack(*elements)
            self._declared.add(variable)
            return
        known = recalled(self.space, law) or self._tabulated(variable, law)
        assert known.domain is not None
        self._enter(variable, known.scope, known.domain, known.table)

    def _tabulated(self, variable: Variable, declared: Law) -> StoredTable:
        check_time()
        space, law, reusable = self.space, declared, True
        found = conditional_table(space, law)
        if isinstance(law, PointMass) and isinstance(law.value, Expr):
            law = law.map(self.decomposition.term)
        elif not found and not self.decomposition.is_small(law.parents):
            law = self.decomposition.law(law)
        scope = space.axes(law.parents)
        if isinstance(law, PointMass) and scope:
            domain, link = function_table(ValueGrid(space, scope), law.value)
            table = CellTable(link, _last_value(link) if domain.undefined else None)
        elif found := found or (None if law is declared else conditional_table(space, law)):
            domain, table = found
        else:
            window = Window(
                space,
                self.depth,
                lambda: allowed(self._events.get(variable, ()), variable),
                _WIDE_IF_COSTLY if variable in self._costly else WIDE,
            )
            if self.ranges is not None:
                window.narrow(self.ranges.get(variable), any(space.domains[v].cut for v in scope))
            domain = space.domains[variable] = window.domain(law)
            if window.cut and domain.values.dtype.kind == "i":
                self.supports[variable] = law.support
            table, reusable = law_table(ValueGrid(space, (*scope, variable)), law, variable), window.reusable
        if any(space.domains[parent].cut for parent in scope):
            domain = domain._replace(cut=True)
        known = entry(space, scope, table, domain)
        if reusable and declared.parents == set(scope):
            declared.cache.put(StoredTable, known)
        return known

    def _enter(self, variable: Variable, parents: TableScope, domain: Domain, table: CellTable) -> None:
        self._count(table.cells.array.size)
        self._declared.add(variable)
        scope = (*parents, variable)
        self.space.domains[variable], self.tensors[variable] = domain, Tensor(scope, table.cells)
        if table.invalid is not None:
            self.undefined_cells[variable] = Tensor(scope[: table.invalid.array.ndim], table.invalid)
        if len(domain.values) == 1:
            self.pinned[variable] = 0
        elif all(map(self.pinned.__contains__, parents)):
            self._pin(self.tensors[variable].at(self.pinned))

    def _pin(self, tensor: Tensor) -> None:
        """Notes the value of its one variable, if it allows no other."""
        scope, cells = tensor
        if len(scope) == 1 and isinstance(cells, ExactWeights) and np.count_nonzero(cells.array) == 1:
            self.pinned[scope[0]] = int(cells.array.argmax())

    def _named(self, term: Apply, always: bool = False) -> Term:
        parts = tuple(id(term) if isinstance(a, np.ndarray) else (a, type(a)) for a in term.arguments)
        key = term.operator, parts
        scope = self.space.axes(term.variables)
        if not always and (len(scope) < 2 or self.space.size(scope) > current_run().limits.table_cells // 8):
            return term
        if key not in self._names or (always and isinstance(self._names[key][1], Apply)):
            domain, link = function_table(ValueGrid(self.space, scope), term)
            self._names[key] = term, term
            if always or 4 * link.size <= 3 * link.array.size:
                variable = Variable("part")
                self._enter(variable, scope, domain, CellTable(link))
                self._names[key] = term, variable
        return self._names[key][1]

    def _tossed(self, chance: Term) -> Term:
        self._add(coin := Variable("coin"), Parametric(Bernoulli, chance))
        return ops.equal(coin, 1)

    def _runs(self) -> list[list[Factor]]:
        """The factors in small pieces. Those that stay large are grouped by their variables."""
        runs: dict[Hashable, list[Factor]] = {}
        alike: dict[Hashable, list[Factor]] = {}
        for whole in self.network.factors:
            if self._declare(whole.variables):
                whole = whole.map(Substitution(self._stacks))
            for factor in self.decomposition.factors(whole):
                if self.space.size(factor.variables) > _LARGE:
                    runs.setdefault(factor.variables, []).append(factor)
                elif kind := kind_of_draw(factor):
                    alike.setdefault(kind, []).append(factor)
                else:
                    runs[len(runs)] = [factor]
        return [*runs.values(), *([each] for draws in alike.values() for each in self._pooled(draws))]

    def _pooled(self, draws: list[Factor]) -> Sequence[Factor]:
        """Draws with too many cells for their product to be exact are weighed together, as a list is."""
        is_long = len(draws) > 1 and len(draws) * self.space.size(draws[0].variables) > EXACT_CELLS
        return [as_rows(draws)] if is_long else draws

    def _observe(self, run: list[Factor]) -> None:
        first, *rest = run
        known = recalled(self.space, first)
        if known is None or [earlier() for earlier in known.more] != rest[: len(known.more)]:
            scope = self.space.axes(first.variables)
            known = entry(self.space, scope, factor_table(ValueGrid(self.space, scope), first))
        for factor in rest[len(known.more) :]:
            table = _product(
                known.scope, known.table, factor_table(ValueGrid(self.space, known.scope), factor)
            )
            known = known._replace(table=table, more=(*known.more, ref(factor)))
        if first.variables == set(known.scope):
            first.cache.put(StoredTable, known)
        scope, (cells, invalid) = known.scope, known.table
        self._count(cells.array.size)
        self.factors.append(Tensor(scope, cells))
        if invalid is not None:
            self.undefined_cells[first] = Tensor(scope, invalid)
        self._pin(self.factors[-1])

    def _count(self, cells: int) -> None:
        self.cells += cells
        if cells > SMALL:
            check_cells(self.cells, CROWDED)

    @cached_property
    def _events(self) -> dict[Variable, list[Term]]:
        """The observed events that mention each variable."""
        events: dict[Variable, list[Term]] = {}
        for factor in self.network.factors:
            for variable in factor.variables if isinstance(factor, Condition) else ():
                events.setdefault(variable, []).append(factor.terms[0])
        return events


def _product(scope: TableScope, a: CellTable, b: CellTable) -> CellTable:
    cells = contract([Tensor(scope, a.cells), Tensor(scope, b.cells)], scope, exact=False).cells
    undefined_cells = [numbers(invalid).positive for invalid in (a.invalid, b.invalid) if invalid is not None]
    return CellTable(cells, indicator(np.any(undefined_cells, axis=0)) if undefined_cells else None)


def _last_value(link: Link) -> WeightArray:
    return indicator(link.array == link.size - 1)
