"""What the syntax tree alone tells: chiefly, the names that a piece of script needs from outside."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from bayeslang.distributions import families
from bayeslang.syntax import tree

VARIABLE, CALLEE, LABEL, KEY = "variable", "callee", "label", "key"
_WITH_NAMES = ("dirichlet", "categorical", "multinomial", "mvnormal", "lkj", "ordinal", "summary", "approx")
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
    parent: object
    local: Mapping[str, tree.Name]
    """The parameters and the variables of comprehensions that are in force there."""


def occurrences(
    node: object, local: Mapping[str, tree.Name], role: str = VARIABLE, parent: object = None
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


def mentions(node: object, inner: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    """Each name in a tree that nothing in the tree defines, with its role."""
    for (name, _), role, _, local in occurrences(node, {}):
        if name not in inner and name not in local:
            yield name, role


def written_members(node: object) -> Iterator[Sequence[tree.Expression]]:
    """The members of each set and the keys of each table that a tree writes out, outside comprehensions."""
    if isinstance(node, tree.TableLiteral):
        yield node.keys
    elif isinstance(node, tree.Collection) and node.kind == "set":
        yield node.items
    if isinstance(node, tuple) and not isinstance(node, (*tree.LEAVES, tree.Comprehension)):
        for child in node:
            yield from written_members(child)


def _children(node: tuple[object, ...], role: str) -> Iterable[tuple[object, str]]:
    if isinstance(node, tree.Collection):
        return [(node.items, {"set": LABEL, "tuple": role}.get(node.kind, VARIABLE))]
    if isinstance(node, tree.TableLiteral | tree.Match):
        return [(node.keys, LABEL), (node.values, VARIABLE), (getattr(node, "subject", None), VARIABLE)]
    if isinstance(node, tree.Index):
        return [(node.target, VARIABLE), (node.key, KEY)]
    if isinstance(node, tree.Call):
        word = node.callee.name.lower()
        if (
            word == "deal"
            and len(node.arguments) == 1
            and isinstance(pack := node.arguments[0], tree.Collection)
        ):
            return [(node.callee, CALLEE), (pack.items, LABEL)]
        has_names = word in _WITH_NAMES or families.find(word)
        values = named_values(node) if has_names else node.arguments
        return [(node.callee, CALLEE), ((*values, *node.given), VARIABLE)]
    if isinstance(node, tree.Question):
        return [(node.callee, CALLEE), (tuple(node._replace(callee=None)), VARIABLE)]
    return ((child, role if type(node) is tuple else VARIABLE) for child in node)


def named_values(node: tree.Call) -> list[tree.Expression]:
    """A family's arguments, without the names that some are given by."""
    return [pair[1] if (pair := named(argument)) else argument for argument in node.arguments]


def tuple_items(node: object) -> Sequence[tree.Expression]:
    """Those of a tuple that is written out; none for anything else."""
    return node.items if isinstance(node, tree.Collection) and node.kind == "tuple" else ()


def conditions_in(where: tree.Expression | None) -> Sequence[tree.Expression]:
    """Those that `and` joins."""
    if isinstance(where, tree.Operation) and where.operators[0] == "and":
        return where.operands
    return [where] if where else []


def having(statement: tree.Declare, conditions: Sequence[tree.Expression]) -> tree.Declare:
    """The declaration with only these conditions of its `where`."""
    if statement.where is None or len(conditions) < 2:
        return statement._replace(where=next(iter(conditions), None))
    operators = ("and",) * (len(conditions) - 1)
    return statement._replace(where=tree.Operation(operators, tuple(conditions), statement.where.span))


def is_call_of(node: object, word: str) -> TypeGuard[tree.Call]:
    return isinstance(node, tree.Call) and node.callee.name.lower() == word


def is_command(statement: tree.Statement, *words: str) -> TypeGuard[tree.Command]:
    return isinstance(statement, tree.Command) and statement.word in words
