"""A junction tree for a whole network, whose messages outlast a question: lazy propagation.

A message is the sum over the laws on one side of an edge, leaving out those that are barren. It is kept
under the findings on that side, so a new question computes only the messages that no earlier one has.
Large tables in it are multiplied only when one of their variables is summed.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import attrgetter, or_
from typing import NamedTuple

from bayeslang.caching import cached_property
from bayeslang.inference.elimination.cells import Tensor, finding
from bayeslang.inference.elimination.contraction import TableScope, arrangement, contract, numbers
from bayeslang.inference.elimination.elimination import EXACT_WORK, Elimination, is_affordable, mentioned
from bayeslang.inference.elimination.ordering import HOPELESS, MOST_OPERANDS
from bayeslang.inference.elimination.summation import ArrangedSum
from bayeslang.inference.elimination.witnesses import Witnesses
from bayeslang.model.expression import Variable
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight_arrays import ExactWeights, WeightArray

MOST_VARIABLES = 3000
"""Each has a bit for every value of those before it, so the memory grows as the square of this."""
_SMALL_PRODUCT = 600
"""Calling NumPy takes longer than going through this many cells."""
_LARGEST_PRODUCT = 10_000_000
"""Past this, an order that is chosen for the question is worth more than the earlier messages."""
_MOST_KEPT, _OVERHEAD = 4_000_000, 50
"""The cells of all the messages, each of which takes the room of this many more."""
_EXACT_BITS = 400
"""Fractions of 120 digits. Longer ones would take most of a question's time."""
_scope = attrgetter("scope")


class _Work(NamedTuple):
    """What an edge does with tables of certain scopes: which it passes on, and how it sums the others."""

    passed: Sequence[int]
    summed: Sequence[int]
    keep: TableScope
    arranged: ArrangedSum | None
    """None if it passes them all on."""


class _Edge:
    """`side` has the bits of the variables whose laws lie behind it. Only an edge from a law has `law`."""

    __slots__ = ("is_last", "kept", "law", "messages", "scope", "side", "sources", "work")

    def __init__(self, scope: TableScope, sources: "list[_Edge]", is_last: bool = False) -> None:
        self.scope, self.sources, self.is_last = scope, sources, is_last
        self.kept = frozenset(scope)
        self.side: int = sum(source.side for source in sources)
        self.law: Tensor | None = None
        self.messages: tuple[dict[int, list[Tensor]], ...] = {}, {}
        """In floats, and in fractions."""
        self.work: dict[tuple[TableScope, ...], _Work] = {}

    def work_on(self, tensors: list[Tensor]) -> _Work:
        """Small tables are all multiplied, so that the next edge meets the same few scopes each time."""
        keep, positions = mentioned(self.scope, tensors), range(len(tensors))
        whole = arrangement(tensors, keep)
        if self.is_last or whole.cells <= _SMALL_PRODUCT or len(tensors) > MOST_OPERANDS:
            return _Work((), positions, keep, whole)
        touched = set().union(*[scope for scope, _ in tensors if not self.kept.issuperset(scope)])
        summed = [i for i in positions if touched.issuperset(tensors[i].scope)]
        if not touched or len(summed) == len(tensors):
            return _Work((), positions, keep, whole if touched else None)
        keep = mentioned(self.scope, chosen := [tensors[i] for i in summed])
        return _Work([i for i in positions if i not in summed], summed, keep, arrangement(chosen, keep))


class LazyPropagation:
    """For laws that come parents first. A question is one number, with a bit for each value of each variable.

    A barren variable has none of its bits set, a finding has those of its values, and any other has all.
    """

    def __init__(self, laws: Mapping[Variable, Tensor]) -> None:
        self._laws, self._kept, self._with_zeros = laws, 0, 0
        self._offsets: dict[Variable, int] = {}
        self._fields: dict[Variable, int] = {}
        self._ancestry: dict[Variable, int] = {}
        self._lengths: dict[Variable, int] = {}
        """As many bits as the denominators of its ancestors have. No two variables share one."""
        offset = length = 0
        for variable, (scope, cells) in laws.items():
            size = cells.array.shape[-1]
            denominator = cells.denominator if isinstance(cells, ExactWeights) else 2 << _EXACT_BITS
            bits = min((denominator - 1).bit_length(), _EXACT_BITS + 1)
            self._offsets[variable], self._fields[variable] = offset, (1 << size) - 1 << offset
            self._ancestry[variable] = _union(self._ancestry, scope[:-1]) | self._fields[variable]
            self._lengths[variable] = _union(self._lengths, scope[:-1]) | (1 << bits) - 1 << length
            self._with_zeros |= self._fields[variable] * numbers(cells).has_zeros
            offset, length = offset + size, length + bits
        self._edges: list[_Edge] = []
        self._homes: dict[Variable, _Edge] = {}
        self._link()

    def _link(self) -> None:
        """Makes the edges to and from each step of an elimination, and one that ends at each variable."""
        parents = {parent for scope, _ in self._laws.values() for parent in scope[:-1]}
        edges, tensors = list[_Edge](), list[Tensor]()
        for variable, law in self._laws.items():
            self._edges.append(edge := _Edge(law.scope, []))
            edge.law, edge.side = law, self._fields[variable]
            # A leaf is summed first and alone, since that message rests on nothing but its own finding.
            edges.append(edge if variable in parents else _Edge(law.scope[:-1], [edge]))
            tensors.append(law if variable in parents else law.at({variable: 0}))
        if (elimination := Elimination(tensors, is_reused=True)).schedule.largest >= HOPELESS:
            return
        for inputs, keep in elimination.steps():
            edges.append(_Edge(keep, [edges[i] for i in inputs]))
        outward: dict[_Edge, _Edge] = {}
        for step in reversed(edges):
            every = [*step.sources, outward[step]] if step in outward else step.sources
            for source in step.sources:
                if source.law:
                    self._homes[source.scope[-1]] = _Edge(source.scope[-1:], every, is_last=True)
                else:
                    outward[source] = _Edge(source.scope, [edge for edge in every if edge is not source])
        self._edges += *edges, *self._homes.values(), *outward.values()

    def weights(self, variable: Variable, findings: Mapping[Variable, int]) -> WeightArray | None:
        """In proportion to its probabilities. None if the tree cannot give them, or the findings conflict."""
        if variable not in self._homes or not findings.keys() <= self._homes.keys():
            return None
        if self._kept > _MOST_KEPT:
            self._kept = 0
            for edge in self._edges:
                edge.messages, edge.work = ({}, {}), {}
        ruled_out = 0
        for each, bits in findings.items():
            ruled_out |= self._fields[each] & ~(bits << self._offsets[each])
        *others, (own, ancestors) = self._parts([*findings, variable])
        for members, part in others:
            if part & self._with_zeros and not self._witnesses.agree([(v, findings[v]) for v in members]):
                cells = self._weights(members[0], part & ~ruled_out, exact=False)
                if cells is None or not cells.positive_bits:
                    return None
        exact = _union(self._lengths, own).bit_count() <= _EXACT_BITS
        return self._weights(variable, ancestors & ~ruled_out, exact)

    @cached_property
    def _witnesses(self) -> Witnesses:
        return Witnesses(self._laws)

    def _parts(self, variables: list[Variable]) -> list[tuple[list[Variable], int]]:
        """Groups that have no ancestor in common, each with its ancestors. The last has the last variable."""
        parts: list[tuple[list[Variable], int]] = []
        for variable in variables:
            members, ancestors, apart = [variable], self._ancestry[variable], []
            for part in parts:
                if part[1] & ancestors:
                    members, ancestors = members + part[0], ancestors | part[1]
                else:
                    apart.append(part)
            parts = [*apart, (members, ancestors)]
        return parts

    def _weights(self, variable: Variable, question: int, exact: bool) -> WeightArray | None:
        last = self._homes[variable]
        missing = [] if question in last.messages[exact] else [last]
        for edge in missing:
            for source in edge.sources:
                if (key := question & source.side) and key not in source.messages[exact]:
                    missing.append(source)
        check_time()
        for edge in reversed(missing):
            if (message := self._message(edge, question, exact)) is None:
                return None
            edge.messages[exact][question & edge.side] = message
        self._kept += _OVERHEAD * len(missing)
        return numbers(last.messages[exact][question][0].cells)

    def _message(self, edge: _Edge, question: int, exact: bool) -> list[Tensor] | None:
        if law := edge.law:
            bits = (question & edge.side) >> self._offsets[law.scope[-1]]
            return [law] if bits.bit_count() == law.cells.array.shape[-1] else [law, finding(law, bits)]
        tensors = []
        for source in edge.sources:
            if key := question & source.side:
                tensors += source.messages[exact][key]
        if len(tensors) == 1 and edge.kept.issuperset(tensors[0].scope):
            return tensors
        if (work := edge.work.get(scopes := tuple(map(_scope, tensors)))) is None:
            work = edge.work[scopes] = edge.work_on(tensors)
        passed, summed, keep, arranged = work
        if arranged is None:
            return tensors
        if arranged.cells > _LARGEST_PRODUCT:
            return None
        chosen = list(map(tensors.__getitem__, summed)) if passed else tensors
        total = contract(
            chosen, keep, exact and is_affordable(chosen, arranged.cells, EXACT_WORK // 4), arranged
        )
        self._kept += total.cells.array.size
        return [*map(tensors.__getitem__, passed), total]


def _union(bits: Mapping[Variable, int], variables: Iterable[Variable]) -> int:
    return reduce(or_, map(bits.__getitem__, variables), 0)
