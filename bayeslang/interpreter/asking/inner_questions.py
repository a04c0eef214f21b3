"""A question inside an expression. Its value is taken at once, or, given a variable, is a function of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.network import ancestry
from bayeslang.interpreter.asking import changes, direct, sweeps
from bayeslang.interpreter.asking.answer_tables import largest_move
from bayeslang.interpreter.asking.conditions import Conditions, by_row, conditions, row_keys
from bayeslang.interpreter.asking.inner_answers import InnerAnswers
from bayeslang.interpreter.asking.posing import Posed, as_number, operands, pose, prepared
from bayeslang.interpreter.context.names import mentions
from bayeslang.interpreter.context.propagation import first_run
from bayeslang.interpreter.context.scope import Asked, Scope
from bayeslang.interpreter.expressions import calls
from bayeslang.interpreter.operands import lists
from bayeslang.interpreter.values.error_sources import NO_SOURCES, ErrorSources
from bayeslang.interpreter.values.inspection import is_constant, terms_in
from bayeslang.interpreter.values.keys import Keys
from bayeslang.interpreter.values.kinds import NUMBER
from bayeslang.interpreter.values.types import Items, Quantity, ScriptValue, constant
from bayeslang.model import vectors
from bayeslang.model.algebra import all_same, same
from bayeslang.model.expression import Term, common_size, variables_of
from bayeslang.model.inputs import Letter
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.ask import ask
from bayeslang.questions.question import Question
from bayeslang.syntax import tree

_OWN = ("checks", "parents", "density", "sources", "upstream", "row", "changes")
"""What a question starts afresh of its statement's scope."""
_ROUNDING = 1e-9


def question(scope: Scope, node: tree.Question) -> ScriptValue:
    if node.callee and (function := calls.own_function(scope, node.callee)):
        return calls.applied(scope, function, (*node.arguments, *filter(None, [node.amount])), node.span)
    if node.word == "credible" and node.shape is None:
        return lists.listed([question(scope, node._replace(shape=end)) for end in ("lower", "upper")])
    if node.word == "posterior":
        return _frozen(scope, node)
    first = first_run(scope, node.span)
    if first and first.table is None and _stands(scope, first):
        return _used(scope, node, first)
    parents = scope.parents
    with _apart(scope) as earlier:
        found = _ahead(scope, node) or _rows(scope, node, first)
        value = found.value if isinstance(found, Asked) else found
        if any(type(each) is not Letter for each in variables_of(terms_in(value))):
            parents.update(scope.parents)
        if not isinstance(found, Asked):
            return found
        if not scope.upstream.so_far().values:
            found = found._replace(locals=scope.locals)
        if scope.locals:  # They may hold any number that the statement has used.
            scope.upstream |= earlier
        scope.checks.clear()
        return _used(scope, node, found)


@contextmanager
def _apart(scope: Scope) -> Iterator[ErrorSources]:
    """Keeps what a question uses apart from what its statement has used, which it gives."""
    before = checks, _, _, sources, upstream, *_ = [getattr(scope, name) for name in _OWN]
    scope.outer_sources |= sources | upstream
    vars(scope).update(zip(_OWN, ([], set(), None, NO_SOURCES, NO_SOURCES, None, ""), strict=True))
    try:
        yield sources
        checks.extend(scope.checks)
    finally:
        before[3:5] = scope.sources | sources, scope.upstream | upstream
        vars(scope).update(zip(_OWN, before, strict=True))


def _stands(scope: Scope, first: Asked) -> bool:
    """In a rerun, whether the first answer holds, as nothing that it rests on has moved."""
    if scope.rerun is None or scope.rerun.answers_stand or first.locals is None:
        return scope.rerun is not None and scope.rerun.answers_stand
    pairs = ((value, first.locals.get(name)) for name, value in scope.locals.items())
    return all(a is b or (is_constant(a) and is_constant(b) and same(a.term, b.term)) for a, b in pairs)


def _ahead(scope: Scope, node: tree.Question) -> Asked | None:
    """In a comprehension, a question that supposes its variable's value is answered for all the rounds."""
    now = scope.round
    if now is None or now.locals is not scope.locals or not (node.changes or node.given):
        return None
    if (place := (node.span, node.shape)) not in now.answers:  # Asked alone once, it shows what it rests on.
        now.answers[place] = None
        return None
    if now.answers[place] is None:
        is_moved = now.name in dict(mentions((node.given, node.changes)))
        count = lists.length(now.values) if is_moved else 0
        now.answers[place] = sweeps.answers(scope, node, count, (now.name, now.values))
    answer = now.answers[place].get(now.position)
    return None if answer is None else Asked(_as_value(answer))


def _rows(scope: Scope, node: tree.Question, first: Asked | None) -> Asked | ScriptValue:
    """With lists after `given` or `with`, a list that has their values as its keys."""

    def together(count: int) -> dict[int, Asked | ScriptValue]:
        return {row: Asked(_as_value(each)) for row, each in sweeps.answers(scope, node, count).items()}

    rows, found = by_row(scope, lambda own: _row(own, node, first), together=together)
    if not rows:
        return found[0]
    values = [each.value if isinstance(each, Asked) else each for each in found]
    table = found[0].table if isinstance(found[0], Asked) else None
    return Asked(lists.listed(values, Keys(row_keys(rows))), table=table)


def _row(scope: Scope, node: tree.Question, first: Asked | None) -> Asked | ScriptValue:
    if node.changes:
        sweeps.check_not_swept()
    with changes.applied(scope, node) as plain:
        given = operands(scope, plain)
        value = direct.value(scope, plain, given)
        posed = None if value is not None else as_number(pose(scope, plain, given, node.word))
    if posed is None:
        assert value is not None
        if node.changes and not is_constant(value):
            hint = "ask about an unknown, or about a distribution whose parameters are known"
            raise BayesError("this depends on unknowns of the changed model, so it has no value", hint)
        return Asked(value) if node.changes else value
    arguments = (*posed.conditions.variables, *sweeps.given_too(posed))
    posed = posed._replace(conditions=posed.conditions._replace(variables=arguments))
    if arguments and (node.changes or given.conditions.drawn):
        # The answer is a function of the model's own variables, whatever the question supposes of them.
        own = conditions(scope, [each for each in node.given if type(each) is not tree.Change])
        arguments = prepared(scope, [], Conditions(variables=own.variables))[1].variables
        if len(arguments) != len(posed.conditions.variables):
            raise BayesError(f"`with` changes the length of `{own.heading}`, so it cannot be given")
    return _asked(scope, posed, arguments, None if node.changes else first)


def _frozen(scope: Scope, node: tree.Question) -> ScriptValue:
    """`posterior(X)`. The errors that it inherits stay with the statement, which is evaluated again."""
    from bayeslang.interpreter.asking import frozen

    sweeps.check_not_swept()
    with _apart(scope), changes.applied(scope, node) as plain:
        posed = pose(scope, plain, operands(scope, plain), "posterior")
        scope.checks.clear()
    value = frozen.distribution(scope, posed)
    scope.asked.setdefault(node.span, []).append(Asked(value))
    return value


def _used(scope: Scope, node: tree.Question, asked: Asked) -> ScriptValue:
    if is_constant(asked.value):
        asked = asked._replace(value=scope.use(asked.value))
    elif isinstance(asked.value, Items):
        items = tuple(scope.use(item) if is_constant(item) else item for item in asked.value.items)
        asked = asked._replace(value=asked.value._replace(items=items))
    scope.asked.setdefault(node.span, []).append(asked)
    return asked.value


def _asked(scope: Scope, posed: Posed, arguments: Sequence[Term], first: Asked | None) -> Asked:
    """`arguments` are what the variables that it is given stand for."""
    question, given = posed.question, posed.conditions
    terms = (*_terms(question), *given.events, *given.variables)
    if first and not (scope.posterior is scope.model.posterior and all_same(terms, first.terms)):
        first = None
    if given.variables:
        given, arguments = given.pooled(posed.posterior, _terms(question), arguments)
        table = first.table if first and isinstance(first.table, InnerAnswers) else _table(posed, given)
        return Asked(_function_of_variables(scope, posed, table, arguments), terms, table)
    upstream, scope.sources = scope.sources, NO_SOURCES
    asked = first or Asked(_answered(scope, posed, upstream), terms)
    if upstream.tables and (value := _with_rounding(scope, posed, asked.value)):
        asked, upstream = asked._replace(value=value), upstream._replace(tables=frozenset())
    if is_constant(asked.value):  # A formula in symbols has no error.
        upstream = upstream.beside([asked.value.estimate])
    scope.upstream |= upstream
    return asked


def _with_rounding(scope: Scope, posed: Posed, value: ScriptValue) -> Quantity | None:
    """A mean with the errors of its inner answers, if those are too small to be worth asking it again."""
    question, given = posed.question, posed.conditions
    if question.word != "mean" or not is_constant(value) or scope.model.inexact or given.drawn:
        return None
    laws = ancestry(variables_of([question.subject.term, *given.events]), {}).values()
    if any(map(largest_move, (*given.events, *(term for law in laws for term in law.terms)))):
        return None
    move = largest_move(question.subject.term)
    is_small = np.all(move <= _ROUNDING * np.abs(value.estimate.floats))
    return value._replace(error=value.error + move) if is_small else None


def _terms(question: Question) -> list[Term]:
    """The draws that `loo` takes follow from the posterior."""
    arguments = [] if question.word == "loo" or question.argument is None else [question.argument]
    return [*arguments, *(each.term for each in question.subjects)]


def _table(posed: Posed, pooled: Conditions) -> InnerAnswers:
    """The posterior keeps it, for each point of a curve and each row of a list to use."""
    question, variables = posed.question, posed.conditions.variables
    terms = [*_terms(question), *variables]
    return posed.posterior.parts.remembered(
        f"{question.word} given {len(variables)}",
        terms,
        lambda: InnerAnswers(posed.posterior, question, pooled),
    )


def _answered(scope: Scope, posed: Posed, upstream: ErrorSources) -> ScriptValue:
    if posed.posterior.letters(posed.question.terms):
        return _in_letters(scope, posed)
    answer = ask(posed.posterior, posed.question)
    for text in answer.notes:
        scope.note(text)
    own = next((each.keys for each in posed.about if each.is_list), None)
    return _as_value(answer, upstream.so_far().method, own)


def _as_value(answer: Answer, inherited: Method = Method.EXACT, own: Keys | None = None) -> ScriptValue:
    value, error, method = _estimate(answer)
    result, method = constant(value), max(method, inherited)
    if not isinstance(result, Quantity):
        return result
    keys = Keys.of_list(own, len(answer)) if isinstance(answer, Rows) else None
    weight = (
        (answer.columns or {}).get("value") if isinstance(answer, Rows) else getattr(answer, "weight", None)
    )
    if method == Method.EXACT:
        return Quantity(value, result.kind, keys)
    return Quantity(value, result.kind, keys, error, method, weight if isinstance(weight, Weight) else None)


def _in_letters(scope: Scope, posed: Posed) -> Quantity:
    from bayeslang.questions.in_letters import as_term

    term, notes = as_term(posed.posterior, posed.question)
    for text in notes:
        scope.note(text)
    return Quantity(term, NUMBER, next((each.keys for each in posed.about if each.is_list), None))


def _estimate(answer: Answer) -> Estimate:
    estimate: Estimate = answer.estimate  # type: ignore[attr-defined]
    return estimate


def _function_of_variables(
    scope: Scope, posed: Posed, answers: InnerAnswers, arguments: Sequence[Term]
) -> Quantity:
    asked = posed.question
    if asked.word == "mode" and len(asked.subjects) > 1:
        raise BayesError("a joint `mode` given a variable is a statement, not a value")
    size = common_size([*(subject.term for subject in asked.subjects), asked.argument])
    kind = posed.about[0].kind if asked.word in ("mode", "median") else NUMBER
    scope.sources |= ErrorSources(tables=frozenset({answers}))
    perturbation = scope.rerun and scope.rerun.perturbation
    if size is None:
        return Quantity(answers.term(arguments, None, perturbation), kind)
    term = vectors.stack(*(answers.term(arguments, row, perturbation) for row in range(size)))
    return Quantity(term, kind, posed.about[0].keys)
