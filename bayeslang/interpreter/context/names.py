"""The names that a piece of script needs from outside, found without running it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bayeslang.distributions import families
from bayeslang.syntax import tree

VARIABLE, CALLEE, LABEL, KEY = "variable", "callee", "label", "key"
_WITH_NAMES = ("dirichlet", "categorical", "multinomial", "summary", "approx")
"""Besides the registered families, the calls that take named parameters."""


def named(argument: tree.Expression) -> tuple[tree.Name, tree.Expression] | None:
    """The two sides of `name = value` in a family's brackets. In brackets of its own it is a comparison."""
    if type(argument) is not tree.Comparison or argument.operators != ("=",):
        return None
    name, value = argument.operands
    is_bare = isinstance(name, tree.Name) and name.span.start == argument.span.start
    return (name, value) if is_bare and isinstance(name, tree.Name) else None


class Occurrence(NamedTuple):
    name: tree.Name
    role: str
    """What its place makes of it."""
    parent: Any
    local: Mapping[str, tree.Name]
    """The parameters and the variables of comprehensions that are in force there."""


def occurrences(
    node: Any, local: Mapping[str, tree.Name], role: str = VARIABLE, parent: Any = None
) -> Iterator[Occurrence]:
    """Each name that a tree uses."""
    if isinstance(node, tree.Name):
        yield Occurrence(node, role, parent, local)
    elif isinstance(node, tree.Comprehension):
        for clause in node.clauses:
            yield from occurrences(clause.source, local, VARIABLE, clause)
            local = {**local, **{name.name: name for name in clause.names}}
            yield from occurrences(clause.filters, local, VARIABLE, clause)
        yield from occurrences((node.key, node.element), local, VARIABLE, node)
    elif isinstance(node, tuple) and not isinstance(node, tree.LEAVES):
        for child, its_role in _children(node, role):
            if child:
                yield from occurrences(child, local, its_role, parent if type(node) is tuple else node)


def mentions(node: Any, inner: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    """Each name in a tree that nothing in the tree defines, with its role."""
    for (name, _), role, _, local in occurrences(node, {}):
        if name not in inner and name not in local:
            yield name, role


def _children(node: Any, role: str) -> Iterable[tuple[Any, str]]:
    if isinstance(node, tree.Collection):
        return [(node.items, {"set": LABEL, "tuple": role}.get(node.kind, VARIABLE))]
    if isinstance(node, tree.Table | tree.Match):
        return [(node.keys, LABEL), (node.values, VARIABLE), (getattr(node, "subject", None), VARIABLE)]
    if isinstance(node, tree.Index):
        return [(node.target, VARIABLE), (node.key, KEY)]
    if isinstance(node, tree.Call):
        word = node.callee.name.lower()
        has_names = word in _WITH_NAMES or families.find(word)
        values = [pair[1] if has_names and (pair := named(each)) else each for each in node.arguments]
        return [(node.callee, CALLEE), ((*values, *node.given), VARIABLE)]
    if isinstance(node, tree.Question):
        return [(node.callee, CALLEE), (tuple(node._replace(callee=None)), VARIABLE)]
    return ((child, role if type(node) is tuple else VARIABLE) for child in node)
