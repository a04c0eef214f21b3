"""Where a bare name becomes a label."""

from collections.abc import Sequence

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.names import tuple_items, written_members
from bayeslang.interpreter.context.scope import PREDEFINED, Scope
from bayeslang.interpreter.values.wording import suggestion
from bayeslang.syntax import tree


def introduce_labels(scope: Scope, members: Sequence[tree.Expression]) -> None:
    """Makes labels of the bare names among a set's members or a table's keys that are not defined."""
    if all(type(member) is tree.Constant for member in members):
        return
    tuples = list(filter(None, map(tuple_items, members)))
    for position in range(max(map(len, tuples), default=0)):
        introduce_labels(scope, [items[position] for items in tuples if position < len(items)])
    names = [member for member in members if isinstance(member, tree.Name)]
    if not all(isinstance(x, tree.Name) or isinstance(getattr(x, "value", 0), str) for x in members):
        names = [name for name in names if name.name.lower() != "flat"]  # Beside numbers it is the family.
    variables = [name for name in names if scope.is_variable(name.name)]
    labels = [name for name in names if not scope.is_variable(name.name)]
    if all(name.name in PREDEFINED for name in labels):
        return
    for name in labels:
        if variables and scope.lookup(name.name) is None:
            raise _label_beside_variable(scope, name, variables[0])
        scope.labels[name.name] = name.span


def foresee_labels(scope: Scope, node: tree.Expression) -> None:
    """A chain that starts in one state can be asked about the others, before any element can take them."""
    for members in written_members(node):
        introduce_labels(scope, members)
        scope.foreseen |= {member.value for member in members if type(member) is tree.Constant}
    scope.foreseen |= frozenset(scope.labels)


def _label_beside_variable(scope: Scope, label: tree.Name, variable: tree.Name) -> BayesError:
    message = f"`{variable.name}` is a variable, but `{label.name}` beside it is not defined"
    near = suggestion(label.name, (name for name, _ in scope.bindings() if name != variable.name))
    hint = f'if they are all labels, write "{variable.name}" in quotes'
    return BayesError(message, f"{near} {hint}" if near else hint, label.span, scope.declared(variable.span))
