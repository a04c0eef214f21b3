"""The statements that write something and leave the model as it is."""

from bayeslang.errors import AssertError, BayesError, errors_at
from bayeslang.files import Files
from bayeslang.interpreter.context import domain_checks
from bayeslang.interpreter.context.propagation import evaluated
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import conversions
from bayeslang.interpreter.operands.printing import printed
from bayeslang.interpreter.statements import scripts
from bayeslang.interpreter.values.types import Tuple
from bayeslang.interpreter.values.wording import brief, quoted
from bayeslang.model.expression import always, variables_of
from bayeslang.model.inputs import check_values
from bayeslang.questions.answers import Answer, Text
from bayeslang.render.constants import listing
from bayeslang.syntax import tree


def print_values(scope: Scope, statement: tree.Command) -> Answer:
    nodes = statement.arguments
    values = evaluated(scope, lambda each: Tuple(tuple(map(each.value, nodes)))).items
    texts = [
        printed(scope, value, node.span, scope.digits) for value, node in zip(values, nodes, strict=True)
    ]
    domain_checks.raise_if_possible(scope.checks, scope.model.posterior)
    return Text(text=" ".join(texts))


def check(scope: Scope, statement: tree.Command) -> None:
    (node,) = statement.arguments
    holds = evaluated(scope, lambda each: conversions.materialised(each, conversions.event(each, node)))
    if not holds.is_constant:
        check_values(variables_of([holds.term]), node.span)
        hint = f"assert something about its probability, as in `assert prob({brief(node.span)}) > 0.95`"
        raise BayesError(f"{quoted(node.span)} is random, so it is neither true nor false", hint, node.span)
    if always(holds.term):
        return
    sides = (
        [x for x in node.operands if not isinstance(x, tree.Constant)]
        if isinstance(node, tree.Comparison)
        else []
    )
    found = [
        f"{quoted(side.span)} is {printed(scope, scope.value(side), side.span, scope.digits)}"
        for side in sides
    ]
    raise AssertError(f"the assertion {quoted(node.span)} is false", ", and ".join(found) or None, node.span)


def save(scope: Scope, statement: tree.Command, files: Files) -> None:
    (node,) = statement.arguments
    name = conversions.file_name(scope, node)
    with errors_at(node.span):
        path = files.resolve(name)
        if files.confined and path.suffix != ".bayes":
            raise BayesError(f'"{name}" is not the name of a script', 'end it with ".bayes"')
        text, inputs = scripts.script(scope.model, path.parent)
        files.write(name, text.encode())
    if inputs:
        scope.note(f'"{name}" cannot hold the data frames, so bind {listing(inputs)} again to run it')


def help_on(statement: tree.Command) -> Answer:
    from bayeslang import render

    topic = statement.arguments[0] if statement.arguments else None
    return Text(text=render.help(str(topic.value) if isinstance(topic, tree.Constant) else None))
