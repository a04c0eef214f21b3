"""Which parameter each argument of a call is."""

from collections.abc import Sequence

from bayeslang.errors import BayesError
from bayeslang.interpreter.context.names import named
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import spellings
from bayeslang.interpreter.values.types import ScriptValue
from bayeslang.interpreter.values.wording import brief, plural, suggestion
from bayeslang.syntax import tree


def matched(node: tree.Call, forms: Sequence[Sequence[str]]) -> tuple[int, Sequence[tree.Expression]]:
    """The first of the lists of parameters that the arguments fit, and the arguments in its order."""
    pairs = list(map(named, node.arguments))
    if not any(pairs) and len(pairs) == len(forms[0]):
        return 0, node.arguments
    by_name = named_arguments(node, [name for form in forms for name in form])
    by_position = [argument for argument, pair in zip(node.arguments, pairs, strict=True) if not pair]
    for which, form in enumerate(forms):
        free = [name for name in form if name not in by_name]
        if len(free) == len(by_position) == len(form) - len(by_name) and (by_name or not which):
            given = by_name | dict(zip(free, by_position, strict=True))
            return which, [given[name] for name in form]
    name, missing = node.callee.name, [each for each in forms[0] if each not in by_name][len(by_position) :]
    needed = f"parameter{'s' * (len(missing) > 1)} {' and '.join(f'`{each}`' for each in missing)}"
    message = f"`{name}` needs its {needed}" if missing else f"`{name}` has too many parameters"
    if not by_name.keys() <= set(forms[0]):
        message = f"these parameters of `{name}` do not go together"
    shapes = [f"{name}({', '.join(f'{p} = …' if i else p for p in form)})" for i, form in enumerate(forms)]
    raise BayesError(message, "write " + " or ".join(f"`{shape}`" for shape in shapes), node.span)


def named_arguments(node: tree.Call, known: Sequence[str]) -> dict[str, tree.Expression]:
    found: dict[str, tree.Expression] = {}
    for name, value in filter(None, map(named, node.arguments)):
        if name.name in found:
            raise BayesError(f"the parameter `{name.name}` is given twice", None, name.span)
        if name.name not in known:
            usual = [each for each in spellings.PARAMETERS.get(name.name, ()) if each in known]
            hint = f"did you mean `{usual[0]}`?" if usual else suggestion(name.name, known)
            names = f"its parameters are {', '.join(dict.fromkeys(known)) or 'none'}"
            message = f"`{node.callee.name}` has no parameter `{name.name}`"
            raise BayesError(message, f"{hint} {names}" if hint else names, name.span)
        found[name.name] = value
    return found


def only_argument(scope: Scope, node: tree.Call) -> ScriptValue:
    inside = ", ".join(brief(argument.span) for argument in node.arguments[:3])
    check_arity(node, 1, f"{node.callee.name}([{inside}])")
    return scope.value(node.arguments[0])


def check_arity(node: tree.Call, count: int, form: str | None = None) -> None:
    if len(node.arguments) != count:
        name = node.callee.name
        message = f"`{name}` takes {plural(count, 'argument')}, not {len(node.arguments)}"
        raise BayesError(message, form and f"write `{form}`", node.span)
