"""The errors for a name that is not defined, with a guess at what was meant."""

from collections.abc import Sequence

from bayeslang import catalogue
from bayeslang.distributions import families
from bayeslang.errors import BayesError
from bayeslang.interpreter import data
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.operands import spellings
from bayeslang.interpreter.values.inspection import keys_of, labels_of
from bayeslang.interpreter.values.types import Function, ScriptValue
from bayeslang.interpreter.values.wording import brief, noun, suggestion
from bayeslang.render.constants import listing
from bayeslang.syntax import tree
from bayeslang.syntax.mistakes.spellings import OPENING_WORDS
from bayeslang.syntax.reader import statement_words


def undefined_name(scope: Scope, node: tree.Name) -> BayesError:
    word = node.name
    hints = (rule(scope, node) for rule in (_foreign, _column, _near, _statement, _family, _label))
    usual = f"define it with `let {word} = …` or `prior {word} ~ …`, or have the application bind it"
    return BayesError(f"`{word}` is not defined", next(filter(None, hints), usual), node.span)


def _foreign(scope: Scope, node: tree.Name) -> str | None:
    if scope.closure is not None and node.name in scope.model.names:
        return "a function sees only what was defined before it"
    if node.name in ("P", "E") and node.span.source.text.startswith("[", node.span.end):
        return f"write `{node.name}(…)`, with round brackets"
    return spellings.NAMES.get(node.name)


def _column(scope: Scope, node: tree.Name) -> str | None:
    for owner, (table, _) in scope.bindings():
        if isinstance(table, data.DataTable) and node.name in table.names:
            return f"a column is written `{owner}.{node.name}`"
    return None


def _near(scope: Scope, node: tree.Name) -> str | None:
    known = [*scope.locals, *scope.labels, *scope.model.labels.keys()]
    for owner, binding in scope.bindings():
        known += [owner, *_labels(binding.value)]
    is_alone = node.span.text == scope.statement.span.text
    return suggestion(node.name, [*known, *statement_words()] if is_alone else known)


def _labels(value: ScriptValue) -> list[str]:
    """The first of its labels, or of its keys."""
    keys = keys_of(value)
    return labels_of(value)[:50] or (keys.values[:50].tolist() if keys and keys.are_labels else [])


def _statement(scope: Scope, node: tree.Name) -> str | None:
    word = node.name.lower()
    if node.span.text == scope.statement.span.text:
        return OPENING_WORDS.get(word)
    if not scope.model.priors:
        return None
    unknown = min(scope.model.priors.keys())
    if word in ("mean", "median", "mode", "sd", "variance", "evidence"):
        return f"inside an expression it is a function: `{word}({'' if word == 'evidence' else unknown})`"
    return f"name the unknown itself, as in `{unknown}`" if word in ("posterior", "prior") else None


def _family(scope: Scope, node: tree.Name) -> str | None:
    if not (family := families.find(node.name)):
        return None
    return f"a family needs its parameters, as in `{family.example}`; an unknown needs a `prior`"


def _label(scope: Scope, node: tree.Name) -> str | None:
    """A name that stands where labels do."""
    word, statement = node.name, scope.statement
    parent = next((each for each in tree.walk(statement) if node in _places_for_labels(each)), None)
    sources = [axis.source for axis in statement.axes] if isinstance(statement, tree.Declare) else []
    is_one_of_several_axes = len(sources) > 1 and node in sources
    if not is_one_of_several_axes:
        if parent is None:
            return None
        for owner, (value, _) in scope.uses.items():
            if labels := _labels(value):
                return f"the labels of `{owner}` are {listing(labels)}"
    if isinstance(statement, tree.Declare) and (is_one_of_several_axes or parent in sources):
        return f"new labels go in braces, as in `{statement.names[0].name}[{{{word}, …}}]`"
    if isinstance(statement, tree.Declare) and statement.distribution is parent:
        rows = f"a table is `{{{word}: WEIGHT, …}}`"
        return f"a set of new labels is `{{{word}, …}}`, and {rows}; a number needs `let {word} = …`"
    if isinstance(parent, tree.Comparison):
        return None
    return f'a new label goes in quotes, "{word}"; a variable needs `let {word} = …` or `prior {word} ~ …`'


def _places_for_labels(node: object) -> Sequence[object]:
    if isinstance(node, tree.Collection):
        return [item.operands[0] if isinstance(item, tree.Comparison) else item for item in node.items]
    if isinstance(node, tree.Comparison) and node.operators in (("=",), ("!=",)):
        return node.operands[1:]
    if isinstance(node, tree.Call) and node.callee.name == "repeat":
        return node.arguments[:1]
    return node.values if isinstance(node, tree.TableLiteral) else ()


def undefined_function(scope: Scope, node: tree.Call) -> BayesError:
    word, span = node.callee
    if scope.is_variable(word) and (value := scope.lookup(word)) is not None:
        inside = ", ".join(brief(argument.span) for argument in node.arguments[:3])
        other = f"write `{word} * ({inside})` to multiply, or `{word}[{inside}]` for an element"
        error = BayesError(f"`{word}` is {noun(value)}, not a function", other)
        return scope.placed(error, span)
    own = [each for each, binding in scope.bindings() if isinstance(binding.value, Function)]
    known = [*(entry.name for entry in (*catalogue.functions(), *catalogue.families())), "density", *own]
    known += statement_words() if span.start == scope.statement.span.start else ()
    hint = spellings.for_call(word, families.names()) or suggestion(word, known)
    if word in statement_words():
        hint = f"`{word}` starts a statement and has no value; `quantile`, `mean` and `prob` are functions"
    if word in own:
        hint = "a function sees only what was defined before it, so it cannot be recursive"
    hint = hint or "`help functions` and `help families` list them"
    return BayesError(f"there is no function or family `{word}`", hint, span)
