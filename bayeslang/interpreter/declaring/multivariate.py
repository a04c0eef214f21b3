"""The variables of a declaration with `mvnormal` or `lkj`."""

from itertools import product

from bayeslang.distributions.families.normal import Normal
from bayeslang.errors import BayesError
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.declaring.declared_laws import check_parents, variable_type
from bayeslang.interpreter.declaring.indexed import declared_keys, parts_of_keys
from bayeslang.interpreter.distributions.by_key import list_by_key
from bayeslang.interpreter.distributions.multivariate import MOST_PARTS, as_vectors, operands_of, regressions
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values import pairing
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.types import Correlations, JointNormal, Quantity, ScriptValue, constant_list
from bayeslang.interpreter.values.wording import plural, quoted
from bayeslang.model import multivariate, vectors
from bayeslang.model import operators as ops
from bayeslang.model.expression import Variable, variables_of
from bayeslang.model.laws import Law, Parametric
from bayeslang.numerics import arithmetic
from bayeslang.syntax import tree


def multivariate_draw(scope: Scope, statement: tree.Declare) -> dict[str, ScriptValue]:
    words, span = [name.name for name in statement.names], statement.distribution.span
    keys = declared_keys(scope, statement.names[0], statement.axes) if statement.axes else None
    parts = parts_of_keys(statement.axes, keys) if keys else {}
    own = {word: constant_list(part)._replace(keys=keys) for word, part in parts.items()}
    joint = scope.value_with(own, statement.distribution)
    if not isinstance(joint, JointNormal | Correlations):
        raise BayesError("an `mvnormal` or `lkj` cannot be one of several distributions", None, span)
    if statement.where is not None:
        hint = "state the condition with `observe`"
        raise BayesError(f"{quoted(span)} takes no `where`", hint, statement.where.span)
    if isinstance(joint, Correlations):
        return {words[0]: _correlations(statement, joint)}
    size = lists.length(joint.mean)
    if len(words) not in (1, size) or (len(words) == 1 and keys is not None and len(keys) != size):
        hint = "give it one name, or a name for each part; `prior (u, v)[KEYS] ~ …` has a pair for each key"
        raise BayesError(f"{quoted(span)} has {plural(size, 'part')}", hint, span)
    if len(words) == 1:
        return {words[0]: _vector(scope, statement, joint, keys or Keys.of_list(joint.mean.keys, size))}
    return {
        word: Quantity(x, keys=keys)
        for word, x in zip(words, _parts(scope, statement, joint, words, keys), strict=True)
    }


def _vector(scope: Scope, statement: tree.Declare, joint: JointNormal, keys: Keys) -> Quantity:
    name, span = statement.names[0].name, statement.distribution.span
    if joint.mean.keys and pairing.order(joint.mean.keys, keys, span) is not None:
        raise BayesError(
            f"the keys of the mean in {quoted(span)} are not those of `{name}`, in their order", None, span
        )
    is_observable = statement.word == "likelihood" and len(keys) <= MOST_PARTS  # Only a variable can be seen.
    if is_observable or (whole := as_vectors(joint)) is None:
        words = [vectors.element_name(name, key) for key in keys.values.tolist()]
        return Quantity(vectors.stack(*_parts(scope, statement, joint, words, None)), keys=keys)
    check_parents(statement, variables_of(whole))
    mean, sd, matrix = whole
    z = variable_type(statement)(f"{name} (whitened)", len(keys), Parametric(Normal, 0, 1))
    return Quantity(ops.add(mean, ops.multiply(sd, multivariate.correlated(matrix, z))), keys=keys)


def _parts(
    scope: Scope, statement: tree.Declare, joint: JointNormal, words: list[str], keys: Keys | None
) -> list[Variable]:
    """Each is normal given those before it. With keys, each is a vector."""
    span, parts = statement.distribution.span, list[Variable]()
    operands = [list_by_key(scope, each, keys, span) for each in operands_of(joint, span)]
    if keys is None and any(each.is_list for each in operands):
        hint = "for a draw for each key, write `prior (u, v)[KEYS] ~ …`"
        raise BayesError(f"a part of {quoted(span)} is a list, where one number is needed", hint, span)
    check_parents(statement, variables_of(each.term for each in operands))
    means, found = regressions(operands, len(words), span, statement.word == "prior")
    for word in words:
        parts.append(variable_type(statement)(word, len(keys) if keys else None, found.law(means, parts)))
    return parts


def _correlations(statement: tree.Declare, joint: Correlations) -> Quantity:
    name, span = statement.names[0].name, statement.distribution.span
    if len(statement.names) > 1 or statement.axes:
        raise BayesError(f"{quoted(span)} gives one matrix", f"write `prior {name} ~ {span.text}`", span)
    check_parents(statement, variables_of([joint.eta]))

    def draw(row: int, column: int, law: Law) -> Variable:
        return variable_type(statement)(f"{name}[{row + 1}, {column + 1}] (partial)", law=law)

    keys = Keys(arithmetic.array(list(product(range(1, joint.size + 1), repeat=2))))
    return Quantity(multivariate.lkj(joint.size, joint.eta, draw), keys=keys)
