"""Unknowns and outcomes with an element for each key."""

from bayeslang.distributions import families as registry
from bayeslang.errors import BayesError
from bayeslang.interpreter import data, names, outcomes, pairing
from bayeslang.interpreter.expressions import collections, labels
from bayeslang.interpreter.expressions.comprehensions import goes_by_element
from bayeslang.interpreter.keys import Keys, Origin, tally
from bayeslang.interpreter.scope import Scope
from bayeslang.interpreter.statements.laws import declared_law, variable_type
from bayeslang.interpreter.values import Chain, Distribution, Items, Meaning, Quantity, constant, key_of
from bayeslang.interpreter.wording import mismatch, quoted, words
from bayeslang.model.expression import Expr, Variable, size_of
from bayeslang.model.laws import Dirichlet
from bayeslang.model.ranges import law_is_discrete
from bayeslang.numerics import arithmetic
from bayeslang.numerics.limits import check_length, check_time
from bayeslang.syntax import tree


def vector(statement: tree.Declare, drawn: Distribution, keys: Keys | None) -> Quantity:
    name, law = statement.names[0].name, drawn.law
    size = law.size if keys is None else len(keys)
    keys = keys and Keys.of_list(keys, len(keys))
    if statement.word == "likelihood" or not law_is_discrete(law):
        return Quantity(variable_type(statement)(name, size, law), drawn.kind, keys)
    labels = range(1, (size or 0) + 1) if keys is None else keys.values
    return Quantity(outcomes.elements(name, law, labels, Variable), drawn.kind, keys)


def keys_of(scope: Scope, node: tree.Expression, name: str) -> Keys:
    if isinstance(node, tree.Collection):
        labels.introduce_labels(scope, node.items)
    value, origins = scope.value(node), tuple[Origin, ...]()
    if isinstance(value, Quantity) and data.is_data(value.term):
        values = data.distinct(value.term, scope.reads)
        if len(pairing.tables_of(value.term)) == 1 and size_of(value.term) is None:
            origins = (Origin(name, [value.term], words(node.span)),)
    elif getattr(value, "keys", None) is not None and value.keys.of_table:
        values = value.keys.values
    elif type(count := getattr(value, "term", None)) is int:
        raise mismatch(value, "a list of keys", node.span, f"for {count} elements, write `1..{count}`")
    else:
        listed = collections.as_list(scope, value, node.span)
        constants = [key_of(item) for item in listed.items] if isinstance(listed, Items) else listed.term
        if isinstance(constants, Expr) or (
            isinstance(listed, Items) and (listed.present or None in constants)
        ):
            raise mismatch(listed, "a list of known keys", node.span)
        values = tally(arithmetic.array(constants) if isinstance(constants, list) else constants)[0]
    if not len(values):
        raise BayesError(f"{quoted(node.span)} has no keys", None, node.span)
    return Keys(values, origins=origins)


def indexed(scope: Scope, statement: tree.Declare, keys: Keys) -> Meaning:
    name, key, span = statement.names[0].name, statement.key, statement.distribution.span
    used = {word for word, _ in names.mentions((statement.distribution, statement.where))}
    if key and key.name in used and not _at_once(scope, statement, keys, key.name):
        return _one_by_one(scope, statement, keys)
    if key and key.name in used:
        scope.locals = {key.name: constant(keys.values)._replace(keys=keys)}
    drawn, rows = declared_law(scope, statement, [Variable(name)], lambda values: {name: values[0]}, keys)
    if rows is not None:
        raise BayesError("an indexed unknown cannot hold tuples", None, span)
    return vector(statement, drawn, keys)


def _at_once(scope: Scope, statement: tree.Declare, keys: Keys, key: str) -> bool:
    """Whether a family's parameters can be found for all the keys as lists."""
    node, name = statement.distribution, statement.names[0].name
    if not isinstance(node, tree.Call) or statement.where or not registry.find(node.callee.name):
        return False
    if scope.is_variable(node.callee.name) or any(word == name for word, _ in names.mentions(node)):
        return False
    values = [pair[1] if (pair := names.named(argument)) else argument for argument in node.arguments]
    return isinstance(constant(keys.values[:1]), Quantity) and all(
        goes_by_element(scope, x, key) for x in values
    )


def _one_by_one(scope: Scope, statement: tree.Declare, keys: Keys) -> Meaning:
    name = statement.names[0].name
    earlier: list[Quantity] = []
    assert statement.key
    check_length(len(keys) * 20)
    for key in keys.values.tolist():
        check_time()
        scope.locals = {statement.key.name: constant(key), name: Chain(keys, earlier)}
        variable = variable_type(statement)(f"{name}[{key}]")
        drawn, rows = declared_law(
            scope, statement, [variable], lambda own: {name: Chain(keys, earlier, own[0])}
        )
        if rows is not None or drawn.law.size is not None or isinstance(drawn.law, Dirichlet):
            span = statement.distribution.span
            raise BayesError(
                f"each element of `{name}` is one value, and {quoted(span)} gives several", None, span
            )
        variable.law = drawn.law
        earlier.append(Quantity(variable, drawn.kind))
    return collections.listed(earlier, keys)
