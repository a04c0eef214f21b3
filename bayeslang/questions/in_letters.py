"""Questions about a model that has symbols, whose answers are formulas."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bayeslang.errors import Span, needs_values
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.symbolic.densities import NoFormula
from bayeslang.inference.symbolic.posterior import SymbolicPosterior
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, Variable, applies, size_of
from bayeslang.model.inputs import is_given
from bayeslang.model.laws import Law
from bayeslang.model.vectors import stack
from bayeslang.questions.answers import Answer, Rows, Symbolic
from bayeslang.questions.notation import Letters, ScriptNotation, Unwritable
from bayeslang.questions.question import Question
from bayeslang.render.typesetting import plain

_WHOLE = ("posterior", "predict")


@contextmanager
def formula_or_error(
    posterior: Posterior, terms: Sequence[Term], subject: str = "this question"
) -> Iterator[None]:
    try:
        yield
    except (NoFormula, Unwritable):
        raise needs_values((each.name for each in posterior.letters(terms)), subject) from None


def posed(posterior: Posterior, question: Question) -> SymbolicPosterior:
    if question.word == "evidence" and posterior.givens:
        raise NoFormula
    if question.terms and all(map(is_given, question.terms)):
        return SymbolicPosterior((), question.terms)
    linked = posterior.factors_linked_to(question.terms) if question.terms else posterior.factors
    return SymbolicPosterior((*linked, *posterior.givens), question.terms)


def answer(posterior: Posterior, question: Question) -> Answer:
    if rows := _rows(question):
        answers = [answer(posterior, each) for each in rows]
        return Rows.of(question.subject.index, answers, _words(question))
    with formula_or_error(posterior, question.terms):
        symbolic = posed(posterior, question)
        result = found(symbolic, question)
        if isinstance(result, Law):
            text, typeset = ScriptNotation().law(result), Letters().law(result)
        else:
            text, typeset = ScriptNotation().term(result), Letters().term(result)
        return Symbolic(
            text=plain(text, 0),
            typeset=typeset,
            is_distribution=isinstance(result, Law),
            question=_words(question),
            notes=notes(symbolic),
        )


def as_term(posterior: Posterior, question: Question) -> tuple[Term, tuple[str, ...]]:
    """The value of a question inside an expression, and its notes."""
    if rows := _rows(question):
        terms, remarks = zip(*(as_term(posterior, each) for each in rows), strict=True)
        return stack(*terms), sum(remarks, ())
    with formula_or_error(posterior, question.terms):
        symbolic = posed(posterior, question)
        if isinstance(result := found(symbolic, question), Law):
            raise NoFormula
        return symbolic.as_declared(result), notes(symbolic)


def as_text(term: Term, span: Span) -> str:
    """A term that has only symbols in it, as `print` shows it."""
    with formula_or_error(Posterior(), [term], f"`{span.text}`"):
        symbolic = SymbolicPosterior((), [term])
        return plain(ScriptNotation().term(symbolic.simplified(symbolic.terms[0])), 0)


def notes(symbolic: SymbolicPosterior) -> tuple[str, ...]:
    provisos = " and ".join(plain(ScriptNotation().term(each), 0) for each in symbolic.provisos)
    return (f"this holds where `{provisos}`",) if provisos else ()


def _rows(question: Question) -> list[Question]:
    """The question about each element of a list. Shares that sum to 1 have a distribution as a whole."""
    if len(question.subjects) != 1 or size_of(term := question.subject.term) is None:
        return []
    if question.word in _WHOLE and isinstance(term, Variable) and term.is_simplex:
        return []
    return [question._replace(subjects=(each,)) for each in question.subject.elements()]


def _words(question: Question) -> str:
    return question._replace(word="value").words if _is_value(question) else question.words


def _is_value(question: Question) -> bool:
    return question.word in _WHOLE and is_given(question.subject.term)


def found(symbolic: SymbolicPosterior, question: Question) -> Term | Law:
    """The answer, simplified."""
    word, terms = question.word, symbolic.terms
    if _is_value(question):
        return symbolic.simplified(terms[0])
    if word in _WHOLE:
        return symbolic.law(terms[0]).map(symbolic.simplified)
    return symbolic.simplified(_number(symbolic, word, terms))


def _number(symbolic: SymbolicPosterior, word: str, terms: list[Term]) -> Term:
    match word, terms:
        case "evidence", []:
            return symbolic.evidence()
        case "mean", [term]:
            return symbolic.mean(term)
        case "variance", [term]:
            return symbolic.variance(term)
        case "sd", [term]:
            return ops.sqrt(symbolic.variance(term))
        case "mode" | "median", [term]:
            return symbolic.summary(word, symbolic.law(term))
        case "pdf", [term, x] if size_of(x) is None:
            return symbolic.density(term, x)
        case "prob", [event]:
            return _probability(symbolic, event)
    raise NoFormula


def _probability(symbolic: SymbolicPosterior, event: Term) -> Term:
    """That a count has one value."""
    if applies(event, ops.negation):
        return symbolic.factored(ops.subtract(1, _probability(symbolic, event.arguments[0])))
    x, count = (
        sorted(event.arguments, key=is_given, reverse=True) if applies(event, ops.equal) else (1, event)
    )
    if not isinstance(count, Expr) or not is_given(x) or not symbolic.law(count).is_whole:
        raise NoFormula
    return symbolic.density(count, x)
