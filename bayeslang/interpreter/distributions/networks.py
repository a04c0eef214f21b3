"""The distributions of a network that was read from a file."""

from itertools import product

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.values.kinds import KINDS, NUMBER
from bayeslang.interpreter.values.types import Distribution
from bayeslang.model.laws import Categorical
from bayeslang.model.laws.conditional import ConditionalRows
from bayeslang.model.ranges import possible_values
from bayeslang.numerics import arithmetic
from bayeslang.syntax import tree


def probability_table(scope: Scope, node: tree.ProbabilityTable) -> Distribution:
    if node.note:
        scope.note(node.note)
    parents = [conversions.as_quantity(scope.value(name), name.span).term for name in node.parents]
    for name, parent, states in zip(node.parents, parents, node.parent_states, strict=True):
        if (values := possible_values(parent)) is None or not set(values.tolist()).issubset(states):
            raise BayesError(
                f"`{name.name}` can have a value that the network has no row for", None, node.span
            )
    law = Categorical(
        arithmetic.array(node.states), ConditionalRows(node.parent_states, node.weights)(*parents)
    )
    return Distribution(law, KINDS.get(type(node.states[0]), NUMBER))


def declaration(name: str, node: tree.ProbabilityTable, _: object) -> str:
    """The same in the language, for `save`."""
    from bayeslang.render import source

    rows = (
        "normalize({" + ", ".join(f"{source(x)}: {w!r}" for x, w in zip(node.states, row, strict=True)) + "})"
        for row in node.weights.reshape(-1, len(node.states)).tolist()
    )
    if not node.parents:
        return f"prior {name} ~ {next(rows)}"
    keys = (", ".join(map(source, states)) for states in product(*node.parent_states))
    cases = "".join(f"    ({key}): {row},\n" for key, row in zip(keys, rows, strict=True))
    return f"prior {name} ~ match ({', '.join(parent.name for parent in node.parents)}) {{\n{cases}}}"
