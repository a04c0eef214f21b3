"""Names and calls: of the script's own functions, the built-in ones and families."""

from collections.abc import Callable, Sequence

from bayeslang.distributions import families as registry
from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter.context import names
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions import families
from bayeslang.interpreter.functions import by_group
from bayeslang.interpreter.functions.builtins import FUNCTIONS
from bayeslang.interpreter.operands.arguments import only_argument
from bayeslang.interpreter.values.inspection import extent
from bayeslang.interpreter.values.types import Distribution, Function, Quantity, ScriptValue
from bayeslang.interpreter.values.wording import plural
from bayeslang.model.laws import Parametric
from bayeslang.numerics.limits import check_time
from bayeslang.syntax import tree

MOST_CALLS = 1_000_000
MOST_PARTS = 300_000


def _multivariate(scope: Scope, node: tree.Call) -> ScriptValue:
    from bayeslang.interpreter.distributions import multivariate

    return (multivariate.lkj if node.callee.name.lower() == "lkj" else multivariate.mvnormal)(scope, node)


_OF_LISTS: dict[str, Callable[[Scope, tree.Call], ScriptValue]] = {
    "dirichlet": families.dirichlet,
    "categorical": families.categorical,
    "multinomial": families.categorical,
    "ordinal": families.ordinal,
    "mvnormal": _multivariate,
    "lkj": _multivariate,
}


def name(scope: Scope, node: tree.Name) -> ScriptValue:
    value = scope.lookup(node.name)
    if value is not None:
        return value
    family = registry.find(node.name)
    if family and not family.parameters:
        return Distribution(Parametric(family))
    from bayeslang.interpreter.expressions.unknown_names import undefined_name

    raise undefined_name(scope, node)


def own_function(scope: Scope, callee: tree.Name) -> Function | None:
    binding = scope.binding(callee.name)
    if callee.name not in scope.locals and not (binding and isinstance(binding.value, Function)):
        return None
    value = scope.lookup(callee.name)
    return value if isinstance(value, Function) else None


def call(scope: Scope, node: tree.Call) -> ScriptValue:
    word = node.callee.name
    if node.given:
        if own_function(scope, node.callee):
            raise BayesError(f"your own `{word}` takes no `given`", "give it another name", node.callee.span)
        return by_group.summary(scope, word.removeprefix("sample_"), only_argument(scope, node), node)
    if function := own_function(scope, node.callee):
        return applied(scope, function, node.arguments, node.span)
    if word in FUNCTIONS:
        return FUNCTIONS[word](scope, node)
    if word == "replicate":
        from bayeslang.interpreter.expressions.replicates import replicate

        return replicate(scope, node)
    if word == "ode":
        from bayeslang.interpreter.expressions.equations import ode

        return ode(scope, node)
    if family := registry.find(word):
        return families.family_call(scope, family, node)
    if word.lower() in _OF_LISTS:
        return _OF_LISTS[word.lower()](scope, node)
    if word.lower() == "deal":
        hint = "write `prior hand[1..5] ~ deal(…)`, and use `hand`"
        raise BayesError("`deal` stands alone after the `~` of a declaration", hint, node.span)
    if word.lower() != "density":
        from bayeslang.interpreter.expressions.unknown_names import undefined_function

        raise undefined_function(scope, node)
    if scope.density is None:
        hint = "write `prior x ~ density(…) where …`; for a density's value, `pdf(X, x)`"
        raise BayesError(
            "`density` belongs in the declaration of the unknown that it is about", hint, node.span
        )
    return scope.density(node)


def check_extent(value: ScriptValue) -> ScriptValue:
    """A value that is named can be used twice in the next, and so double in size at each step."""
    if type(value) is not Quantity and extent(value, MOST_PARTS) > MOST_PARTS:
        message = f"this has more than {MOST_PARTS:,} lists, tuples and distributions nested in it"
        raise LimitError(message, "use flat lists, or a data table")
    return value


def define(scope: Scope, statement: tree.Let) -> Function:
    """A function keeps the names that it mentions as they are now."""
    own = statement.name.name
    parameters = frozenset(parameter.name for parameter in statement.parameters or ())
    closure, cost = {}, 1
    for word, role in names.mentions(statement.value, parameters):
        if binding := scope.binding(word):
            closure[word] = binding
            value = scope.read(word, binding)
            cost += value.cost if isinstance(value, Function) else 0
        elif word == own and role == names.CALLEE and word not in FUNCTIONS and not registry.find(word):
            hint = "use `sum`, `prod` or a comprehension"
            raise BayesError(
                f"`{own}` calls itself, and a function cannot be recursive", hint, statement.name.span
            )
    scope.checks.clear()  # They are met when it is called.
    return Function(statement, closure, cost)


def applied(
    scope: Scope, function: Function, arguments: Sequence[tree.Expression], span: Span
) -> ScriptValue:
    definition = function.definition
    word, parameters = definition.name.name, definition.parameters or ()
    if len(arguments) != len(parameters):
        message = f"`{word}` takes {plural(len(parameters), 'argument')}, not {len(arguments)}"
        raise BayesError(message, None, span, ("declared here", definition.span))
    return called(scope, function, list(map(scope.value, arguments)), span)


def called(scope: Scope, function: Function, arguments: Sequence[ScriptValue], span: Span) -> ScriptValue:
    definition = function.definition
    if function.cost > MOST_CALLS:
        message = f"a call of `{definition.name.name}` leads to more than {MOST_CALLS:,} other calls"
        raise LimitError(message, None, span)
    check_time()
    values = {name.name: each for name, each in zip(definition.parameters or (), arguments, strict=True)}
    before = scope.locals, scope.closure
    scope.locals, scope.closure = values, function.closure
    try:
        return check_extent(scope.value(definition.value))
    except BayesError as error:
        error.related = ("called here", span)
        raise
    finally:
        scope.locals, scope.closure = before
