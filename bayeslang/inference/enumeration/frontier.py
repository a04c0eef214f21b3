"""Dynamic programming over steps. A row holds just the values that later steps need, with a whole weight."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from bayeslang.inference.enumeration.pools import ValuePool
from bayeslang.inference.enumeration.steps import CountingStep, PoolState
from bayeslang.inference.enumeration.symmetry import COUNTING_FOLDS, CannotCount
from bayeslang.inference.enumeration.written_out import argument_key
from bayeslang.model import operators as ops
from bayeslang.model.expression import (
    Apply,
    Operator,
    Point,
    Term,
    Variable,
    Walk,
    applies,
    variables_of,
)
from bayeslang.model.undefined_cells import Undefined
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.distinct import row_groups, sum_by_group
from bayeslang.numerics.limits import check_time, current_run

_MOST_ROWS, _MOST_CELLS, _MOST_MOVES = 1_500_000, 150_000_000, 400_000
"""In one step, computed in all, and listed in all. Each limit is about a second's work."""


class StepProgram:
    """Terms as assignments, each made at the first step it can be. A fold takes operands as they come."""

    def __init__(self, steps: Sequence[CountingStep]) -> None:
        self.time = {variable: time for time, step in enumerate(steps) for variable in step.values}
        self.assignments: dict[int, list[tuple[Variable, Apply]]] = defaultdict(list)
        self.last_use: dict[object, float] = {}
        self.partial_folds: dict[Term, list[Variable]] = {}
        self._named: dict[object, Variable] = {}
        self.add = Walk(self._rule)

    def _rule(self, term: Term, add: Walk[Term]) -> Term:
        if not isinstance(term, Apply):
            return term
        arguments = list(map(add, term.arguments))
        if term.size is not None:
            return Apply(term.operator, tuple(arguments), term.size)
        if term.operator not in (*COUNTING_FOLDS, ops.multiply):
            return self._assigned(term.operator, arguments)
        ready = sorted((x for x in arguments if isinstance(x, Variable)), key=self.time.__getitem__)
        constants, chain = [x for x in arguments if not isinstance(x, Variable)], list[Variable]()
        for _, operands in groupby(ready, self.time.__getitem__):
            chain.append(self._assigned(term.operator, [*chain[-1:], *operands]))
        self.partial_folds[term] = chain
        return self._assigned(term.operator, [chain[-1], *constants]) if constants else chain[-1]

    def _assigned(self, operator: Operator, arguments: list[Term]) -> Variable:
        key = (operator, *map(argument_key, arguments))
        if key not in self._named:
            result = self._named[key] = Variable("partial")
            time = self.time[result] = max(map(self.time.__getitem__, variables_of(arguments)))
            self.assignments[time].append((result, Apply(operator, tuple(arguments), None)))
            self.keep(variables_of(arguments), time)
        return self._named[key]

    def keep(self, variables: frozenset[Variable], until: float) -> None:
        for variable in variables:
            self.last_use[variable] = max(self.last_use.get(variable, 0), until)

    def deciders(self, event: Term) -> dict[int, tuple[Variable, bool]]:
        """By step, a partial result of an `and` or an `or`, and the value of it that settles the event."""
        while applies(event, ops.negation):
            event = event.arguments[0]
        if not applies(event, ops.both) and not applies(event, ops.either):
            return {}
        return {self.time[x]: (x, event.operator is ops.either) for x in self.partial_folds[event]}


class Frontier:
    def __init__(self, start: Mapping[ValuePool, PoolState]) -> None:
        self.weights = np.ones(1, dtype=object)
        self._numbers: dict[PoolState, int] = {}
        self._states: list[PoolState] = []
        self._moves: dict[object, tuple[list[int], list[int], list[int]]] = {}
        self._listed = self._cells = 0
        self.columns: dict[Variable | ValuePool, Array] = {
            p: np.array([self._number(x)]) for p, x in start.items()
        }
        """A pool's column has the numbers of its states."""

    def _number(self, state: PoolState) -> int:
        if (number := self._numbers.setdefault(state, len(self._states))) == len(self._states):
            self._states.append(state)
        return number

    def _moves_from(self, step: CountingStep, number: int) -> tuple[list[int], list[int], list[int]]:
        key = step.moves, number
        if key not in self._moves:
            moves = list(step.moves(self._states[number]))
            self._listed += len(moves)
            if self._listed > _MOST_MOVES:
                raise CannotCount
            self._moves[key] = (
                [m[0] for m in moves],
                [m[1] for m in moves],
                [self._number(m[2]) for m in moves],
            )
        return self._moves[key]

    def extend(self, step: CountingStep) -> tuple[Array, Array]:
        """A row for each move from each row. Gives the row that each came from, and the ways of its move."""
        check_time()
        states, places = np.unique(self.columns[step.pool], return_inverse=True)
        moves = [self._moves_from(step, number) for number in states.tolist()]
        lengths = np.array([len(each[0]) for each in moves])
        counts = lengths[places]
        if counts.sum() > min(_MOST_ROWS, current_run().limits.table_cells // 8):
            raise CannotCount
        origins = np.repeat(np.arange(len(counts)), counts)
        offsets = (lengths.cumsum() - lengths)[places] - (counts.cumsum() - counts)
        chosen = np.arange(len(origins)) + offsets[origins]
        choices, ways, after = (
            np.array([x for each in moves for x in each[part]], dtype=kind)[chosen]
            for part, kind in enumerate((np.intp, object, np.intp))
        )
        self.select(origins)
        self.columns.update({variable: values[choices] for variable, values in step.values.items()})
        self.columns[step.pool], self.weights = after, self.weights * ways
        return origins, ways

    def assign(self, assignments: Sequence[tuple[Variable, Apply]]) -> None:
        self._cells += len(self.weights) * (len(assignments) + 3 * len(self.columns) + 10)
        if self._cells > _MOST_CELLS:
            raise CannotCount
        point = Point({v: x for v, x in self.columns.items() if isinstance(v, Variable)}, 1)
        undefined = Undefined(point, {})
        for variable, term in assignments:
            if np.any(undefined(term)):
                raise CannotCount
            values = arithmetic.broadcast(point.value(term), self.weights.shape)
            self.columns[variable] = point.known[variable] = values

    def select(self, rows: Array) -> None:
        self.columns, self.weights = {key: x[rows] for key, x in self.columns.items()}, self.weights[rows]

    def renormalise(self, allowed: Array, origins: Array, ways: Array) -> int:
        """The allowed moves from each row get one total weight, which is returned."""
        totals = sum_by_group(np.where(allowed, ways, 0), origins, origins.max() + 1)[origins]
        unit = math.lcm(*set(totals[allowed].tolist()))
        self.weights = np.where(allowed, self.weights * (unit // np.where(allowed, totals, 1)), 0)
        return unit

    def merge(self, settled: Array) -> None:
        """Equal rows become one, and so do those that are `settled`."""
        keys = [np.zeros(len(self.weights), dtype=np.intp), *self.columns.values()]
        if settled.any():
            rows = np.where(settled, settled.argmax(), np.arange(len(settled)))
            keys = [key[rows] for key in keys]
        groups, examples = row_groups(keys)
        totals = sum_by_group(self.weights, groups, len(examples))
        self.select(examples)
        self.weights = totals
