"""`explain`: the question that it is about, and the words of the statements behind it."""

from bayeslang.errors import BayesError
from bayeslang.interpreter.asking import answers
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.scope import Scope
from bayeslang.interpreter.values.entries import Entry
from bayeslang.interpreter.values.inspection import term_of
from bayeslang.interpreter.values.types import Quantity
from bayeslang.model.expression import Variable, variables_of
from bayeslang.model.factors import Factor
from bayeslang.numerics.arithmetic import Array
from bayeslang.questions.answers import Answer
from bayeslang.syntax import tree


def explanation(scope: Scope, statement: tree.Explain, last: Posed | None) -> Answer:
    from bayeslang.questions.explain import explain

    posed: Posed | Answer | None = last
    if statement.question is not None or posed is None:
        question = statement.question or tree.Question("posterior", (), (), statement.span)
        posed = answers.prepare(scope, question)
    if not isinstance(posed, Posed):
        raise BayesError(
            "there is no one question about an unknown here to explain", "as in `explain mean p`"
        )
    if posed.conditions.variables:
        hint = f"pick one row, as in `given {posed.conditions.heading} = …`"
        raise BayesError("a question that is given a variable has many answers to explain", hint)
    model = posed.model or scope.model
    if posed is last and not posed.model and not posed.conditions.drawn and _is_outdated(posed, scope.model):
        scope.note(f"this explains the last question, `{posed.question.words}`, as the model was then")
    asked = posed.question._replace(keys=_keys_of_unknowns(model))
    asked = asked._replace(word="posterior", argument=None) if asked.word == "plot" else asked
    answer = answers.answer(posed._replace(question=asked))
    return explain(posed.posterior, asked, answer, _statements(model))


def _is_outdated(posed: Posed, model: Model) -> bool:
    """Whether more has been observed since a question, or one of its unknowns has been declared again."""
    current = {name: term_of(binding.value) for name, binding in model.priors.items()}
    asked = variables_of(subject.term for subject in posed.question.subjects)
    redeclared = any(isinstance(now := current.get(v.name), Variable) and now is not v for v in asked)
    return redeclared or posed.posterior.factors != model.posterior.factors


def _statements(model: Model) -> dict[Factor | Variable, str]:
    """The text that made each observation and each unknown."""
    made: list[tuple[Factor | Variable, Entry]] = [(f, entry) for entry in model.log for f in entry.factors]
    for value, entry in model.names.values():
        if entry.role not in ("let", "symbol") and isinstance(value, Quantity):
            made += [(variable, entry) for variable in variables_of([value.term])]
    return {each: entry.span.text for each, entry in made if entry.span}


def _keys_of_unknowns(model: Model) -> dict[Variable, Array]:
    values = (binding.value for binding in model.priors.values())
    pairs = ((value.term, value.keys) for value in values if isinstance(value, Quantity))
    return {term: keys.values for term, keys in pairs if isinstance(term, Variable) and keys is not None}
