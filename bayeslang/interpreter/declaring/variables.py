"""`prior` and `likelihood`: the variables that a declaration makes."""

from collections.abc import Sequence

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.deals import dealt, is_deal
from bayeslang.interpreter.declaring.declared_laws import declared_law, gives_one_value, variable_type
from bayeslang.interpreter.declaring.independent import independent_laws
from bayeslang.interpreter.declaring.indexed import indexed, vector
from bayeslang.interpreter.declaring.related import related, split_where
from bayeslang.interpreter.expressions.calls import own_function
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values.inspection import tuple_parts
from bayeslang.interpreter.values.types import Correlations, Distribution, JointNormal, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model import vectors
from bayeslang.model.expression import Variable
from bayeslang.model.laws import Dirichlet
from bayeslang.syntax import tree


def declare(scope: Scope, statement: tree.Declare) -> dict[str, ScriptValue]:
    if _is_multivariate(scope, statement.distribution):
        from bayeslang.interpreter.declaring.multivariate import multivariate_draw

        return multivariate_draw(scope, statement)
    apart, together = split_where(scope, statement)
    if together:
        return {name: related(scope, together, value) for name, value in declare(scope, apart).items()}
    if statement.axes and len(statement.names) > 1:
        hint = "declare each indexed unknown in a statement of its own, or draw them from an `mvnormal`"
        raise BayesError("only a single name can have keys", hint, statement.names[1].span)
    if statement.axes:
        return {statement.names[0].name: indexed(scope, statement)}
    words = [name.name for name in statement.names]
    if is_deal(scope, statement):
        return dict(zip(words, dealt(scope, statement, words), strict=True))
    members = [variable_type(statement)(word) for word in words]

    def naming(values: Sequence[ScriptValue]) -> dict[str, ScriptValue]:
        parts = tuple_parts(values[0]) if len(values) < len(words) else values
        return dict(zip(words, parts, strict=True))

    drawn, rows = declared_law(scope, statement, members, naming)
    if rows is not None:
        hidden = variable_type(statement)(", ".join(words), law=drawn.law)
        return naming([lists.picked(rows, hidden)])
    if len(words) > 1:
        return naming(_several(scope, statement, drawn, members))
    if drawn.law.size is not None or isinstance(drawn.law, Dirichlet):
        return {words[0]: vector(statement, drawn, drawn.keys)}
    members[0].law = drawn.law
    return {words[0]: Quantity(members[0], drawn.kind)}


def _is_multivariate(scope: Scope, node: tree.Expression) -> bool:
    """Whether it is an `mvnormal` or an `lkj`, as far as that shows before it is evaluated."""
    if isinstance(node, tree.If):
        return _is_multivariate(scope, node.then)
    if isinstance(node, tree.Call) and (function := own_function(scope, node.callee)):
        return scope.within("closure", function.closure, _is_multivariate, scope, function.definition.value)
    if isinstance(node, tree.Name) and (binding := scope.binding(node.name)):
        return isinstance(binding.value, JointNormal | Correlations)
    return is_call_of(node, "mvnormal") or is_call_of(node, "lkj")


def _several(
    scope: Scope, statement: tree.Declare, drawn: Distribution, members: Sequence[Variable]
) -> list[Quantity]:
    law, span = drawn.law, statement.distribution.span
    if isinstance(law, Dirichlet) and law.event_size == len(members):
        shares = variable_type(statement)(", ".join(member.name for member in members), len(members), law)
        return list(map(Quantity, vectors.elements(shares)))
    if gives_one_value(law):
        laws = independent_laws(scope, statement, drawn, members)
    elif law.members == tuple(members):
        laws = [law] * len(members)
    else:
        message = f"{quoted(span)} gives neither one value nor {len(members)} joint values"
        hint = "use a table of tuples or a `density`, or declare each in a statement of its own"
        raise BayesError(message, hint, span)
    for member, own in zip(members, laws, strict=True):
        member.law = own
    return [Quantity(member, drawn.kind) for member in members]
