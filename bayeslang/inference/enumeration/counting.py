"""The joint distribution of some terms of draws, in whole numbers of ways."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayeslang.graphs import reachable
from bayeslang.inference.enumeration.frontier import Frontier, StepProgram
from bayeslang.inference.enumeration.pools import ValuePool
from bayeslang.inference.enumeration.sorting import in_sorted_order
from bayeslang.inference.enumeration.steps import CountingSteps
from bayeslang.inference.enumeration.symmetry import CannotCount, Symmetry
from bayeslang.inference.enumeration.written_out import WrittenOut
from bayeslang.model import operators as ops
from bayeslang.model.algebra import subterms
from bayeslang.model.expression import Term, Variable, as_value, variables_of
from bayeslang.model.laws import Density, Law
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array


class Counted(NamedTuple):
    """The values of the terms side by side, and the ways in which each row comes about, out of `total`."""

    columns: list[Array]
    ways: Array
    total: int


def counted(
    terms: Sequence[Term],
    events: Sequence[Term],
    laws: Mapping[Variable, Law],
    pools: Mapping[Variable, ValuePool],
) -> Counted:
    """Of the outcomes in which all the events hold. Cards that nothing mentions are left in the pack."""
    is_limited = any(isinstance(laws[variable], Density) for variable in pools)
    if not is_limited and (found := in_sorted_order([*terms, *events], pools)):
        with suppress(CannotCount):
            return _counted(list(map(found[0], terms)), list(map(found[0], events)), laws, found[1])
    return _counted(terms, events, laws, pools)


def _counted(
    terms: Sequence[Term],
    events: Sequence[Term],
    laws: Mapping[Variable, Law],
    pools: Mapping[Variable, ValuePool],
) -> Counted:
    limited = {v: law for v in pools if isinstance(law := laws[v], Density)}
    needed = reachable(variables_of([*terms, *events]), lambda v: limited[v].parents if v in limited else ())
    write = WrittenOut({v: pool for v, pool in pools.items() if v in needed or pool.is_sorted})
    terms, events = list(map(write, terms)), list(map(write, events))
    regions = {v: write(law.region_of((v,))) for v, law in limited.items() if v in needed}
    everything = [*events, *terms, *regions.values()]
    symmetry = Symmetry(everything, write.pools)
    apart = set(regions).union(*(limited[v].parents for v in regions))
    # In the order of their first mention, so that the draws that meet in a term come together.
    mentioned = [x for x in subterms(*everything) if isinstance(x, Variable) and x in needed]
    ranked = [v for v, pool in pools.items() if pool.is_sorted]
    order = list(dict.fromkeys([*(v for v in laws if v in apart), *ranked, *mentioned, *write.pools]))
    steps = CountingSteps(symmetry, order, apart.union(ranked), write.is_new)
    draws = Counter(write.pools[v] for v in order if v not in regions)
    total = math.prod(
        (math.perm if pool.is_dealt else pow)(int(pool.weights.sum()), count) for pool, count in draws.items()
    )
    return _Count(steps, terms, events, regions).run(total)


class _Count:
    """One run through the steps. A `limit` is the `where` of a draw."""

    def __init__(
        self, steps: CountingSteps, terms: list[Term], events: list[Term], limits: dict[Variable, Term]
    ) -> None:
        self.steps, self.program, self.frontier = steps, StepProgram(steps.steps), Frontier(steps.start)
        add, time = self.program.add, self.program.time
        terms = list(map(steps.counted, terms))
        self.outputs = list(map(add, terms))
        self.program.keep(variables_of(self.outputs), math.inf)
        self.limits = {time[draw]: add(steps.counted(limit)) for draw, limit in limits.items()}
        self.tests: dict[int, list[Term]] = defaultdict(list)
        for test in (add(x) for event in events for x in ops.conjuncts(steps.counted(event))):
            self.tests[time[test] if isinstance(test, Variable) else 0].append(test)
        for when, limit in self.limits.items():
            self.program.keep(variables_of([limit]), when)
            self.tests[when].append(limit)
        # Once a lone event is settled, and no test is to come, the later draws have no say.
        deciders = self.program.deciders(terms[0]) if len(terms) == 1 else {}
        self.deciders = {t: x for t, x in deciders.items() if max(self.tests, default=0) <= t < steps.by_draw}
        self.last_use = self.program.last_use | {step.pool: when for when, step in enumerate(steps.steps)}

    def run(self, total: int) -> Counted:
        frontier = self.frontier
        for time, step in enumerate(self.steps.steps):
            origins, ways = frontier.extend(step)
            frontier.assign(self.program.assignments[time])
            if time in self.limits:
                total *= frontier.renormalise(self._column(self.limits[time]) != 0, origins, ways)
            if time in self.tests:
                frontier.select(
                    np.flatnonzero(np.all([self._column(x) != 0 for x in self.tests[time]], axis=0))
                )
            if not len(frontier.weights):
                return Counted([np.zeros(0, dtype=np.int64) for _ in self.outputs], frontier.weights, 1)
            partial, settling = self.deciders.get(time, (False, True))
            settled = (self._column(partial) != 0) == settling
            frontier.columns = {k: x for k, x in frontier.columns.items() if self.last_use.get(k, 0) > time}
            frontier.merge(settled)
        return Counted(list(map(self._column, self.outputs)), frontier.weights, total)

    def _column(self, term: Term) -> Array:
        values = self.frontier.columns[term] if isinstance(term, Variable) else as_value(term)
        return arithmetic.broadcast(values, self.frontier.weights.shape)
