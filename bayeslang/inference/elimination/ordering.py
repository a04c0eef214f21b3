"""The order of elimination, found from the scopes alone, before any table is multiplied."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from heapq import heapify, heappop, heappush
from random import Random
from typing import NamedTuple

from bayeslang.numerics.limits import check_time

MOST_OPERANDS = 6
MOST_NEIGHBOURS = 64
"""No table has as many axes, so a variable with more neighbours is not worth a closer look."""
WORTH_A_SEARCH = 10_000
"""For each variable, another search takes as long as summing this many cells."""
_MOST_SEARCHES = 20
_OUT_OF_REACH = 3e10
"""No luck in breaking ties brings a schedule with more cells within the limits."""
HOPELESS = 1e30
"""A schedule breaks off at a table of this many cells."""


class Structure(NamedTuple):
    """Tensors without their numbers. Variables are numbered from 0."""

    scopes: tuple[tuple[int, ...], ...]
    links: frozenset[int]
    """The tensors that are links."""
    sizes: tuple[int, ...]
    keep: tuple[int, ...]


class Contraction(NamedTuple):
    """Makes the next tensor from earlier ones, which are numbered on from those of the structure."""

    inputs: tuple[int, ...]
    keep: tuple[int, ...]
    cells: int
    """Of the whole product."""


class Schedule(NamedTuple):
    steps: tuple[Contraction, ...]
    left: tuple[int, ...]
    """The tensors that no step uses. They mention only kept variables."""
    cells: int
    stored: int
    """The cells of the arrays that are made: a step's result or, where it has a link, its whole product."""
    largest: int


class _Planner:
    """Eliminates greedily. With a variable go all those that only its tensors mention."""

    def __init__(self, structure: Structure) -> None:
        self.sizes, self.links, self.keep = structure.sizes, structure.links, frozenset(structure.keep)
        self.scopes = list(structure.scopes)
        self.near: list[set[int]] = [set() for _ in self.sizes]
        """Each variable and its neighbours."""
        self.holders: list[set[int]] = [set() for _ in self.sizes]
        for tensor, scope in enumerate(self.scopes):
            for variable in scope:
                self.near[variable].update(scope)
                self.holders[variable].add(tensor)
        self.steps: list[Contraction] = []
        self.left = set(range(len(self.scopes)))
        self.cells = self.stored = self.largest = 0

    def remaining(self, variable: int) -> list[int]:
        clique, near, keep = self.near[variable], self.near, self.keep
        return [v for v in clique if v in keep or not near[v] <= clique]

    def result_size(self, variable: int) -> float:
        return self._size(self.remaining(variable))

    def _size(self, variables: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, variables))

    def fill(self, variable: int) -> float:
        clique, sizes = self.near[variable], self.sizes
        return sum(sizes[a] * sizes[b] for a in clique for b in clique - self.near[a])

    def schedule(self, cost: Callable[["_Planner", int], float]) -> Schedule:
        def score(variable: int) -> float:
            return cost(self, variable) if len(self.near[variable]) <= MOST_NEIGHBOURS else math.inf

        scores = {v: score(v) for v in range(len(self.sizes)) if v not in self.keep}
        heap = [(value, variable) for variable, value in scores.items()]
        heapify(heap)
        while heap:
            value, variable = heappop(heap)
            if scores[variable] == value and self.holders[variable]:
                check_time()
                for neighbour in self._eliminate(variable):
                    if neighbour in scores and scores[neighbour] != (value := score(neighbour)):
                        scores[neighbour] = value
                        heappush(heap, (value, neighbour))
            if self.largest >= HOPELESS:
                break
        return Schedule(tuple(self.steps), tuple(sorted(self.left)), self.cells, self.stored, self.largest)

    def _eliminate(self, variable: int) -> list[int]:
        remaining = self.remaining(variable)
        gone = self.near[variable].difference(remaining)
        inputs = sorted(set().union(*map(self.holders.__getitem__, gone)))
        self._add(self._few(inputs), remaining)
        for neighbour in remaining:
            self.near[neighbour] -= gone
            self.near[neighbour].update(remaining)
        return remaining

    def _few(self, inputs: list[int]) -> list[int]:
        """Many tables are multiplied in a balanced tree, so that a message past them costs little."""
        if len(inputs) <= MOST_OPERANDS:
            return inputs
        tables = [tensor for tensor in inputs if tensor not in self.links]
        while len(tables) > MOST_OPERANDS:
            tables.sort(key=lambda tensor: (len(self.scopes[tensor]), self.scopes[tensor]))
            small, tables = tables[: -MOST_OPERANDS // 2], tables[-MOST_OPERANDS // 2 :]
            for start in range(0, len(small), MOST_OPERANDS):
                group = small[start : start + MOST_OPERANDS]
                tables.append(self._add(group, list({v for t in group for v in self.scopes[t]})))
        return tables + [tensor for tensor in inputs if tensor in self.links]

    def _add(self, inputs: list[int], keep: list[int]) -> int:
        result = len(self.scopes)
        axes: set[int] = set()
        for tensor in inputs:
            axes.update(self.scopes[tensor])
            for variable in self.scopes[tensor]:
                self.holders[variable].discard(tensor)
        for tensor in (links := self.links.intersection(inputs)):
            axes.discard(self.scopes[tensor][-1])
        stored = self._size(keep)
        cells = max(self._size(axes), stored)
        self.cells += cells
        self.stored += cells // 2 if links else stored
        self.largest = max(self.largest, cells if links else stored)
        for variable in keep:
            self.holders[variable].add(result)
        self.scopes.append(tuple(sorted(keep)))
        self.steps.append(Contraction(tuple(inputs), self.scopes[-1], cells))
        self.left.difference_update(inputs)
        self.left.add(result)
        return result


def _best(structure: Structure, is_reused: bool) -> Schedule:
    """Searches go on while they take less time than the best schedule would. One that is reused gets one."""
    best = _Planner(structure).schedule(_Planner.result_size)
    price = 0 if is_reused else WORTH_A_SEARCH * len(structure.sizes)
    for search in range(1 if is_reused else _MOST_SEARCHES):
        if best.cells + 10 * best.stored < price * (1 + search) ** 2 or (
            search and best.cells > _OUT_OF_REACH
        ):
            break
        found = _Planner(structure).schedule(_jittered(search) if search else _Planner.fill)
        best = min(found, best, key=lambda each: each.cells)
    return best


def _jittered(seed: int) -> Callable[[_Planner, int], float]:
    """The fill, with near ties broken another way."""
    noise = Random(seed).random
    return lambda planner, variable: planner.fill(variable) * (1 + noise() / 2)


_remembered = lru_cache(maxsize=256)(_best)


def schedule(
    scopes: Sequence[tuple[int, ...]],
    links: frozenset[int],
    sizes: Sequence[int],
    keep: Sequence[int],
    is_reused: bool,
) -> Schedule:
    find = _remembered if len(scopes) <= 500 else _best
    return find(Structure(tuple(scopes), links, tuple(sizes), tuple(keep)), is_reused)
