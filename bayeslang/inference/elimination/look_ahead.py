"""For sampling: rough likelihoods of the observations to come, by mini-bucket elimination (Dechter and Rish).

Variables are eliminated children first. Where their tables are too large together, each goes on alone.
A message may be far from the truth, but it is zero only where the observations are impossible.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bayeslang.inference.elimination.cells import Link, Tensor
from bayeslang.inference.elimination.contraction import contract
from bayeslang.inference.elimination.graph import Graph
from bayeslang.inference.elimination.ordering import MOST_OPERANDS
from bayeslang.model.expression import Variable, in_order
from bayeslang.numerics.limits import check_time

_MOST_CELLS = 100_000
"""Of one product: about a millisecond."""


class Bucket(NamedTuple):
    """The factors and the `received` messages whose last variable this is. Those `sent` stand for them."""

    variable: Variable
    law: Tensor
    factors: list[Tensor]
    received: list[Tensor]
    sent: list[Tensor]


def buckets(graph: Graph) -> list[Bucket]:
    """Parents first. A message that mentions no variable is dropped."""
    order = _order(graph)
    place = {variable: position for position, variable in enumerate(order)}
    found = [Bucket(variable, graph.tensors[variable], [], [], []) for variable in order]

    def last(tensor: Tensor) -> Bucket:
        return found[max(map(place.__getitem__, tensor.scope), default=0)]

    for factor in graph.factors:
        last(factor).factors.append(factor)
    for variable, law, factors, received, sent in reversed(found):
        check_time()
        narrowed = [_narrowed(tensor, law, place) for tensor in (*factors, *received)]
        for group in _groups(narrowed, law):
            if (message := _summed_out(variable, [law, *group])).scope:
                sent.append(message)
                last(message).received.append(message)
    return found


def _order(graph: Graph) -> list[Variable]:
    """As declared, with each function of other variables straight after the last of them."""
    ranks: dict[Variable, tuple[int, int]] = {}
    for position, (variable, law) in enumerate(graph.tensors.items()):
        is_function = isinstance(law.cells, Link)
        ranks[variable] = max(ranks[v][0] for v in law.scope[:-1]) if is_function else position, position
    return sorted(graph.informed, key=ranks.__getitem__)


def _cells(tensors: Sequence[Tensor]) -> int:
    """Of their product. A function's value takes no axis."""
    sizes = {v: size for tensor in tensors for v, size in zip(tensor.scope, tensor.shape, strict=True)}
    outputs = {tensor.scope[-1] for tensor in tensors if isinstance(tensor.cells, Link)}
    return math.prod(size for variable, size in sizes.items() if variable not in outputs)


def _narrowed(tensor: Tensor, law: Tensor, place: dict[Variable, int]) -> Tensor:
    """Summed over its earliest variables, until its product with a law is small."""
    while _cells([tensor, law]) > _MOST_CELLS and (others := set(tensor.scope).difference(law.scope)):
        tensor = _summed_out(min(others, key=place.__getitem__), [tensor])
    return tensor


def _groups(tensors: Sequence[Tensor], law: Tensor) -> list[list[Tensor]]:
    groups: list[list[Tensor]] = []
    for tensor in sorted(tensors, key=lambda each: -each.cells.array.size):
        fitting = (g for g in groups if len(g) < MOST_OPERANDS and _cells([law, tensor, *g]) <= _MOST_CELLS)
        # A function is put into each table exactly, so nothing is gained by joining them.
        if not isinstance(law.cells, Link) and (group := next(fitting, None)):
            group.append(tensor)
        else:
            groups.append([tensor])
    return groups


def _summed_out(variable: Variable, tensors: Sequence[Tensor]) -> Tensor:
    keep = in_order({v for tensor in tensors for v in tensor.scope} - {variable})
    return contract(tensors, tuple(keep), exact=False)
