"""Searches of graphs. None recurses, since a chain may be long."""

from collections.abc import Callable, Hashable, Iterable, KeysView, Sequence
from typing import TypeVar

T = TypeVar("T")
Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> KeysView[Node]:
    """The starts and all that they lead to, in the order of a depth-first search."""
    found: dict[Node, None] = {}
    pending = list(starts)
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += successors(node)
    return found.keys()


def linked_groups(items: Sequence[T], links: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The items in order, in groups that share no link: the components of a graph, by union-find."""
    leaders = list(range(len(items)))
    first_with: dict[Hashable, int] = {}

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = leaders[leaders[position]]
            position = leaders[position]
        return position

    for position, item in enumerate(items):
        own = position
        for link in links(item):
            if leaders[other := first_with.setdefault(link, position)] != own:
                leaders[own] = other = leader(other)
                own = other
    groups: dict[int, list[T]] = {}
    for position, item in enumerate(items):
        groups.setdefault(leader(position), []).append(item)
    return list(groups.values())
