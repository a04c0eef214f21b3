"""What a question is about."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayeslang.errors import BayesError, LimitError, Span
from bayeslang.interpreter.context.domain_checks import raise_if_possible
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.distributions.as_laws import drawable
from bayeslang.interpreter.functions.samples import ACROSS
from bayeslang.interpreter.operands import conversions, lists
from bayeslang.interpreter.values.entries import DomainCheck, ElementSummary
from bayeslang.interpreter.values.inspection import is_column, is_constant, is_list, is_table
from bayeslang.interpreter.values.keys import Keys, combined
from bayeslang.interpreter.values.kinds import TUPLE
from bayeslang.interpreter.values.types import (
    Choice,
    Distribution,
    MixtureTable,
    Outcome,
    Quantity,
    ScriptValue,
    Set,
    Tuple,
)
from bayeslang.interpreter.values.wording import brief, quoted, words
from bayeslang.model import vectors
from bayeslang.model.expression import Operator, Term, applies
from bayeslang.model.laws import Dirichlet
from bayeslang.model.ranges import is_discrete, possible_values
from bayeslang.numerics import arithmetic
from bayeslang.questions.question import Subject
from bayeslang.render.constants import listing
from bayeslang.syntax import tree

AT_A_POINT = ("quantile", "pdf", "cdf")
_together = Operator("tuple", partial(arithmetic.elementwise, lambda *values: values))


def declared(scope: Scope, role: str) -> list[str]:
    """The names of the priors or of the outcomes, oldest first."""
    bindings = scope.model.priors if role == "prior" else scope.model.names
    found = [(b.entry.serial, b.entry.names.index(n), n) for n, b in bindings.items() if b.entry.role == role]
    return [name for _, _, name in sorted(found)]


def only_prior(scope: Scope, span: Span, example: str) -> tree.Name:
    """The subject of a statement that leaves it out. `example` shows how to name one."""
    if len(scope.model.priors) == 1:
        name = next(iter(scope.model.priors))
        if name not in scope.locals and scope.binding(name) is scope.model.priors[name]:
            return tree.Name(name, span)
    if not (names := declared(scope, "prior")):
        raise BayesError(
            "there is no `prior` yet for this to be about", "declare one, as in `prior p ~ beta(1, 1)`", span
        )
    message = f"this does not say which prior it is about: {listing(names)}"
    raise BayesError(message, f"name one, as in `{example.format(names[0])}`", span)


def arguments(scope: Scope, node: tree.Question) -> Sequence[tree.Expression]:
    if node.arguments or node.word in ("evidence", "loo"):
        return node.arguments
    if node.word == "predict" and len(names := declared(scope, "likelihood")) == 1:
        return [tree.Name(names[0], node.span)]
    example = {"credible": "credible 0.9 for {}", "sample": "sample 10 of {}"}.get(
        node.word, node.word + " {}"
    )
    return [only_prior(scope, node.span, example)]


def check_random(
    node: tree.Question, values: Sequence[ScriptValue], summaries: Sequence[Sequence[ElementSummary]]
) -> None:
    """Refuses subjects that their `summaries` have left with nothing random, as in `variance mean(y)`."""
    count = 1 if node.word in AT_A_POINT else len(values)
    if node.word == "value" or not count or not all(summaries[:count]):
        return
    if not all(is_constant(value) or is_column(value) for value in values[:count]):
        return
    word, subject, _ = summaries[0][0]
    is_statistic = node.callee is not None and is_list(values[0]) and node.word != "prob"
    if is_statistic and (is_column(values[0]) or all(each.is_named for each in summaries[0])):
        return  # Of residuals, or of estimates that have a name.
    text, span = brief(subject), node.arguments[0].span
    message = f"`{word}({text})` is one fixed number for each element, so nothing random is left to ask about"
    hint = f"for the {word} across the elements, which is random, write `sample_{word}({text})`"
    if node.word in ACROSS and is_list(values[0]):
        hint += f"; for the {node.word} of those fixed numbers, `sample_{node.word}({brief(span)})`"
    raise BayesError(message, hint, span)


def words_of(node: tree.Expression) -> str:
    return node.name if type(node) is tree.Name else words(node.span)


def subject(scope: Scope, about: Quantity, node: tree.Expression) -> Subject:
    is_prior = type(node) is tree.Name and node.name in scope.model.priors
    return Subject(about.term, words_of(node), about.key_values, is_prior)


def is_distribution(value: ScriptValue) -> bool:
    """Whether a question takes the value as a distribution: so a table of weights on numbers is one."""
    if isinstance(value, Choice):
        return any(map(is_distribution, value.options))
    if isinstance(value, Quantity):
        return value.keys is not None and value.keys.of_table and not value.keys.are_labels
    return isinstance(value, Distribution | Set | MixtureTable)


def table_as_list(scope: Scope, value: ScriptValue, span: Span) -> ScriptValue:
    """A table of numbers whose values are no weights is a list with its keys."""
    if not is_table(value) or value.keys is None or not is_distribution(value):
        return value
    checks: list[DomainCheck] = []
    try:
        scope.within("checks", checks, drawable, scope, value, span)
        raise_if_possible(checks, scope.posterior)
    except LimitError:
        raise
    except BayesError as error:
        if value.is_constant:
            scope.note(f"{quoted(span)} counts as a list and not as a distribution: {error.message}")
        return value._replace(keys=Keys.of_list(value.keys, len(value.keys)))
    return value


def draw(scope: Scope, value: ScriptValue, span: Span) -> Quantity:
    """The next draw from a distribution."""
    law, kind, keys, _ = drawable(scope, value, span)
    size = len(keys) if keys is not None and isinstance(law, Dirichlet) else law.size
    return Quantity(Outcome(words(span), size, law), kind, keys)


def quantity(scope: Scope, word: str, value: ScriptValue, node: tree.Expression) -> Quantity:
    if isinstance(value, Tuple):
        return _of_tuple(word, value, node)
    if is_distribution(value) or (is_table(value) and (value.is_constant or word in ("predict", "sample"))):
        return draw(scope, value, node.span)
    try:
        return conversions.as_quantity(value, node.span)
    except BayesError as error:
        raise scope.placed(error, node.span) from None


def _of_tuple(word: str, value: Tuple, node: tree.Expression) -> Quantity:
    """Finite parts have a joint table. Otherwise each part is a row."""
    parts = [conversions.as_quantity(item, node.span) for item in value.items]
    if any(part.is_list for part in parts):
        raise BayesError(
            "a question about a tuple needs single values in it", "ask about each list apart", node.span
        )
    if word in ("posterior", "predict", "sample", "mode", "independent"):
        terms = [part.term for part in parts]
        if (row := _table_row(terms)) is not None:
            return Quantity(row, TUPLE)
        joint = _together(*terms)
        if all(map(is_discrete, terms)) and (rows := possible_values(joint)) is not None:
            return Quantity(vectors.take(rows, vectors.Position(rows.tolist())(*terms)), TUPLE)
    written = [words_of(item) for item in node.items] if isinstance(node, tree.Collection) else []
    keys = Keys(np.array(written, dtype=object)) if len(set(written)) == len(parts) else None
    return conversions.as_quantity(lists.listed(parts, keys), node.span)


def _table_row(terms: Sequence[Term]) -> Term | None:
    """The terms as one tuple, if they take one row of constant columns, as when `argmax` picks a key."""
    takes = [term.arguments for term in terms if applies(term, vectors.take)]
    columns = [column for column, row in takes if isinstance(column, np.ndarray) and row is takes[0][1]]
    if len(columns) < max(len(terms), 2) or len(set(map(len, columns))) > 1:
        return None
    return vectors.take(combined(columns), takes[0][1])
