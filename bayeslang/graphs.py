"""Searches of graphs. None recurses, since a chain may be long."""

from collections.abc import Callable, Hashable, Iterable, KeysView, Sequence
from typing import TypeVar

T = TypeVar("T")
Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> KeysView[Node]:
    """The starts and all that they lead to, in the order of a depth-first search."""
    found, pending = dict[Node, None](), list(starts)
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += successors(node)
    return found.keys()


def linked_groups(items: Sequence[T], links: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The items in order, in groups that share no link: the components of a graph, by union-find."""
    leaders, first_with = list(range(len(items))), dict[Hashable, int]()

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = leaders[leaders[position]]
            position = leaders[position]
        return position

    for position, item in enumerate(items):
        for link in links(item):
            if (other := first_with.setdefault(link, position)) != position:
                leaders[leader(position)] = leader(other)
    groups: dict[int, list[T]] = {}
    for position, item in enumerate(items):
        groups.setdefault(leader(position), []).append(item)
    return list(groups.values())
