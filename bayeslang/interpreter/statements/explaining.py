"""`explain`: the question that it is about, and the words of the statements behind it."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

from bayeslang.errors import BayesError, Span
from bayeslang.graphs import reachable
from bayeslang.interpreter.asking import answers, changes, subjects, summary_tables
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.names import is_call_of
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.entries import Entry, oldest_first
from bayeslang.interpreter.values.inspection import term_of, terms_in
from bayeslang.interpreter.values.types import JointNormal, Quantity
from bayeslang.model.expression import Variable, variables_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array
from bayeslang.questions.answers import Answer
from bayeslang.syntax import tree

if TYPE_CHECKING:
    from bayeslang.questions.explain.problem import ModelStatement, Statements


def explanation(scope: Scope, statement: tree.Explain, last: Posed | tree.Question | None) -> Answer:
    from bayeslang.questions.explain import explain

    node = statement.question or last or tree.Question("posterior", (), (), statement.span)
    posed, table = (node, None) if isinstance(node, Posed) else _posed(scope, node)
    if posed.conditions.variables:
        hint = f"pick one row, as in `given {posed.conditions.heading} = …`"
        raise BayesError("a question that is given a variable has many answers to explain", hint)
    model = posed.model or scope.model
    if posed is last and not posed.model and not posed.conditions.drawn and _is_outdated(posed, scope.model):
        scope.note(f"this explains the last question, `{posed.question.words}`, as the model was then")
    asked = posed.question._replace(keys=_keys_of_unknowns(model))
    asked = asked._replace(word="posterior", argument=None) if asked.word == "plot" else asked
    answer = answers.answer(posed._replace(question=asked)) if table is None else table
    return explain(posed.posterior, asked, answer, _statements(model))


def is_table(scope: Scope, node: tree.Question) -> bool:
    """Whether it has several subjects, as `posterior` alone has if there are several priors."""
    is_all = node.word == "posterior" and not node.arguments and len(scope.model.priors) > 1
    return is_all or summary_tables.has_several_subjects(node)


def _posed(scope: Scope, node: tree.Question) -> tuple[Posed, Answer | None]:
    """A summary table is explained as one question about all its subjects, and comes with its answer."""
    if not is_table(scope, node):
        return _joined([answers.prepare(scope, node)]), None
    with changes.applied(scope, node) if node.changes else nullcontext(node) as plain:
        named = plain.arguments or tuple(tree.Name(x, node.span) for x in subjects.declared(scope, "prior"))
        posed = _joined([answers.prepare(scope, plain._replace(arguments=(each,))) for each in named])
        table = answers.answer(answers.prepare(scope, plain._replace(arguments=named)))
        return posed._replace(model=scope.model), table


def _joined(prepared: list[Posed | Answer]) -> Posed:
    if not (posed := [each for each in prepared if isinstance(each, Posed)]):
        raise BayesError("there is no question about an unknown here to explain", "as in `explain mean p`")
    about = tuple(subject for each in posed for subject in each.question.subjects)
    return posed[0]._replace(question=posed[0].question._replace(subjects=about))


def _is_outdated(posed: Posed, model: Model) -> bool:
    """Whether more has been observed since a question, or one of its unknowns has been declared again."""
    current = {name: term_of(binding.value) for name, binding in model.priors.items()}
    asked = variables_of(subject.term for subject in posed.question.subjects)
    redeclared = any(isinstance(now := current.get(v.name), Variable) and now is not v for v in asked)
    return redeclared or posed.posterior.factors != model.posterior.factors


def _statements(model: Model) -> "Statements":
    """A declaration's value may mention earlier unknowns, which are not its own."""
    made: dict[Factor | Variable, ModelStatement] = {}
    for entry in model.entries():
        if entry.span and entry.role in ("prior", "likelihood", "observe"):
            values = (model.names[name].value for name in entry.names if name in model.names)
            own = variables_of(term for value in values for term in terms_in(value))
            statement = _statement(entry, entry.span)
            stated: list[Factor | Variable] = [*entry.factors, *own]
            for each in stated:
                made.setdefault(each, statement)
    return made


def _statement(entry: Entry, span: Span) -> "ModelStatement":
    from bayeslang.questions.explain.problem import ModelStatement

    behind = reachable(entry.parents, lambda each: each.parents if each.role == "let" else ())
    definitions = tuple(each.span.text for each in oldest_first(behind) if each.role == "let" and each.span)
    calls = tree.walk(entry.origin.statement) if entry.origin else ()
    is_joint_normal = any(is_call_of(each, "mvnormal") for each in calls) or any(
        isinstance(each.value, JointNormal) for each in entry.uses.values()
    )
    return ModelStatement(span.text, entry.names, definitions, is_joint_normal)


def _keys_of_unknowns(model: Model) -> dict[Variable, Array]:
    values = (binding.value for binding in model.priors.values())
    pairs = ((value.term, value.keys) for value in values if isinstance(value, Quantity))
    return {term: keys.values for term, keys in pairs if isinstance(term, Variable) and keys is not None}
