"""Variable elimination. Its steps form a tree, whose messages answer later questions with local work."""

import math
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush

from bayeslang.inference.elimination.cells import Link, Tensor
from bayeslang.inference.elimination.contraction import ENTANGLED, TableScope, contract, numbers
from bayeslang.inference.elimination.ordering import MOST_OPERANDS, schedule
from bayeslang.model.expression import Variable
from bayeslang.numerics.arithmetic import EXACT_BITS
from bayeslang.numerics.limits import check_cells, check_time
from bayeslang.numerics.weight_arrays import ExactWeights, WeightArray

EXACT_WORK = 150_000
"""Products of short integers: a few milliseconds. Long fractions, which nobody reads, count for more."""
_CELLS_PER_ENTRY = 40
"""Matrix products go through this many cells in the time that it takes to tabulate one."""


class Elimination:
    """Sums the product of `tensors` over all variables but `keep`."""

    def __init__(
        self,
        tensors: Sequence[Tensor],
        keep: TableScope = (),
        budget: int = EXACT_WORK,
        is_reused: bool = False,
    ) -> None:
        self.tensors, self.keep = list(tensors), keep
        """Those given, and then the result of each step."""
        self._given = len(tensors)
        numbered: dict[Variable, int] = {}
        sizes: list[int] = []
        for tensor in tensors:
            for variable, size in zip(tensor.scope, tensor.shape, strict=True):
                if variable not in numbered:
                    numbered[variable] = len(sizes)
                    sizes.append(size)
        scopes = [tuple([numbered[variable] for variable in tensor.scope]) for tensor in tensors]
        links = frozenset(i for i, tensor in enumerate(tensors) if type(tensor.cells) is Link)
        self.schedule = schedule(scopes, links, sizes, [numbered[variable] for variable in keep], is_reused)
        self._variables = list(numbered)
        self._kept_cells = math.prod(sizes[numbered[variable]] for variable in keep)
        self._exact = is_affordable(tensors, self.schedule.cells + self._kept_cells, budget)
        self._users: dict[int, int] = {}
        self._homes: dict[Variable, int] = {}
        self._outside: dict[int, list[Tensor]] = {}

    def run(self) -> "Elimination":
        check_cells(self.schedule.largest, ENTANGLED)
        check_cells(max(self.schedule.stored // 2, self.schedule.cells // _CELLS_PER_ENTRY), ENTANGLED)
        tensors = self.tensors
        for inputs, keep in self.steps(len(tensors) - self._given):
            tensors.append(contract([tensors[i] for i in inputs], keep, self._exact))
        return self

    def steps(self, start: int = 0) -> Iterator[tuple[tuple[int, ...], TableScope]]:
        for inputs, keep, _ in self.schedule.steps[start:]:
            check_time()
            yield inputs, tuple([self._variables[number] for number in keep])

    @property
    def left(self) -> list[Tensor]:
        """What remains once the variables are summed out."""
        tensors = self.run().tensors
        return [tensors[i] for i in self.schedule.left]

    def result(self) -> WeightArray:
        """The sum, with an axis for each kept variable."""
        check_cells(self._kept_cells, "ask about fewer unknowns at once")
        left = self.left
        links = [tensor for tensor in left if type(tensor.cells) is Link]
        tables = [tensor for tensor in left if type(tensor.cells) is not Link]
        while len(tables) > MOST_OPERANDS:
            group, tables = tables[-MOST_OPERANDS:], tables[:-MOST_OPERANDS]
            tables.append(contract(group, mentioned(self.keep, group), self._exact))
        return numbers(contract(tables + links, self.keep, self._exact).cells)

    def inputs(self, node: int) -> tuple[int, ...]:
        return self.schedule.steps[node - self._given].inputs

    def around(self, variables: Iterable[Variable]) -> list[Tensor]:
        """A few tensors whose product, on `variables`, is proportional to that of all the tensors."""
        if not self._users:
            self._index()
        # A step comes after those that feed it, so the earliest node moves on until the paths have met.
        fronts: dict[int, set[int]] = {}
        for variable in variables:
            home = self._homes[variable]
            fronts.setdefault(self._roots[home], set()).add(home)
        found: list[Tensor] = []
        for front in fronts.values():
            nodes = self._joining(front)
            found += [self.tensors[i] for node in nodes for i in self.inputs(node) if i not in front]
            found += self._from_outside(nodes[-1])
        return found

    def _index(self) -> None:
        self.run()
        self._roots: dict[int, int] = {}
        for node in reversed(range(self._given, len(self.tensors))):
            self._roots[node] = self._roots[self._users[node]] if node in self._users else node
            for i in self.inputs(node):
                self._users[i] = node
                for variable in self.tensors[i].scope:
                    self._homes.setdefault(variable, node)

    def _joining(self, nodes: set[int]) -> list[int]:
        """Adds to `nodes` the paths between them, and gives them all in order."""
        heap, ordered = sorted(nodes), []
        while len(heap) > 1:
            ordered.append(heappop(heap))
            if (user := self._users[ordered[-1]]) not in nodes:
                nodes.add(user)
                heappush(heap, user)
        return ordered + heap

    def _from_outside(self, node: int) -> list[Tensor]:
        """The message to a step from all that does not feed it."""
        path, top = [], node
        while top in self._users and top not in self._outside:
            path.append(top)
            top = self._users[top]
        for child in reversed(path):
            check_time()
            user = self._users[child]
            others = [self.tensors[i] for i in self.inputs(user) if i != child] + self._outside.get(user, [])
            keep = mentioned(self.tensors[child].scope, others)
            self._outside[child] = [contract(others, keep, self._exact)] if keep else []
        return self._outside.get(node, [])


def is_affordable(tensors: Sequence[Tensor], cells: int, budget: int) -> bool:
    """Whether to multiply these in fractions, in this many cells."""
    bits = 0
    for _, table in tensors:
        if type(table) is ExactWeights:
            bits += (table.denominator - 1).bit_length()
    return cells * (1 + (bits / 100) ** 2) <= budget and bits <= EXACT_BITS * budget // EXACT_WORK


def mentioned(scope: TableScope, tensors: Sequence[Tensor]) -> TableScope:
    present: set[Variable] = set()
    for tensor in tensors:
        present.update(tensor.scope)
    return tuple(filter(present.__contains__, scope))
