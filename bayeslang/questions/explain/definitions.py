"""What a question asks of a distribution, as a sum or an integral."""

import math

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.errors import BayesError
from bayeslang.model import formulas
from bayeslang.model import operators as ops
from bayeslang.model.algebra import is_element, subterms
from bayeslang.model.expression import Apply, Expr, Variable, in_order, substitute
from bayeslang.model.ranges import possible_values
from bayeslang.numerics.arithmetic import scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Number, Step
from bayeslang.questions.explain.problem import Problem, is_unknown, likeliest
from bayeslang.questions.notation import Letters, Unwritable, call, constant, is_row_number, joined, of_family
from bayeslang.render.equations import Code, Formula, Line, Power, Row, Symbol, Words
from bayeslang.render.tables import Columns

_MOST_OUTCOMES, _MOST_TERMS = 5000, 8
MEANINGS = {
    "prob": "The probability is the mass of the values for which the event holds.",
    "mean": "The mean weighs each value by its probability. It minimises the expected squared error.",
    "median": "The median has half of the mass on each side. It minimises the expected absolute error.",
    "mode": "The mode is the most probable value, or where the density is highest.",
    "variance": "The variance is the mean squared distance from the mean.",
    "sd": "The sd is the square root of the mean squared distance from the mean.",
    "quantile": "A quantile is the smallest value whose cumulative probability reaches the level.",
    "cdf": "The distribution function is the mass up to and including the point.",
    "evidence": "The evidence is the likelihood of all the observations, averaged over the prior.",
    "independent": "Two quantities are independent if their joint distribution is the product of their own.",
    "covariance": "The covariance is the mean product of the two distances from the means.",
    "correlation": "The correlation is the covariance divided by both standard deviations.",
    "loo": "Each draw is predicted from all the others, and the logs of those densities are added up.",
    "credible": "Each set holds at least the level's share of the mass.",
}
_TITLE = "From the distribution to the answer"


def definition_step(problem: Problem) -> Step | None:
    word, answer = problem.question.word, problem.answer
    if word not in MEANINGS:
        return None
    meaning: Line = (MEANINGS[word],)
    if word == "loo" and isinstance(answer, Number):
        others = call("f", (Symbol("y", "i"), " | ", Words("the other data")))
        total = (Symbol("∑", "i"), " ", Words("log"), " ", *others, " = ", answer.number)
        return Step("Leave one out", (meaning, (Formula((Words("loo"), " = ", *total)),)))
    if word == "evidence" and isinstance(answer, Number) and not problem.integrated:
        return Step(_TITLE, (meaning, *_evidence(problem, answer)))
    if not isinstance(answer, Number) or len(problem.terms) != 1:
        return Step(_TITLE, (meaning,))
    (term,) = problem.terms
    if word == "prob" and (step := _outcomes(problem, term, answer)):
        return step
    if problem.is_pinned:
        return Step(_TITLE, (meaning,))
    formula = _formula(problem, term, answer.number)
    return Step(_TITLE, (meaning, *_family(problem, term), *formula))


def _evidence(problem: Problem, answer: Number) -> list[Line]:
    if not (over := problem.behind_data) or problem.is_pinned:
        return []
    product = (*problem.density(over), " ", Symbol("L"), "(", *problem.names(over), ")")
    total = Formula((Symbol("Z"), " = ", *problem.integral(product, over), " = ", answer.number))
    return [*problem.glossary(over), (total,)]


def in_parameters(family: type[Family], word: str) -> Row:
    """The family's own formula for a summary, after an equals sign. Nothing where it is one parameter."""
    letters = [Variable(each.name) for each in family.parameters]
    term, _ = formulas.summary("variance" if word == "sd" else word, family, letters) or (0, True)
    term = ops.sqrt(term) if word == "sd" else term
    return (" = ", *Letters().term(term)) if isinstance(term, Apply) else ()


def _family(problem: Problem, term: Expr) -> list[Line]:
    """The named distribution of the quantity, or of the one unknown in an event."""
    quantity = _arguments(term)[0] if problem.question.word == "prob" and len(_arguments(term)) == 1 else term
    if not is_unknown(quantity) or problem.integrated or quantity.size:
        return []
    marginal = problem.posterior.marginal(quantity)
    if not isinstance(marginal, Family):
        return []
    drawn = Formula((*problem.notation.term(quantity), " ~ ", *of_family(marginal)))
    word = problem.question.word
    own = in_parameters(type(marginal), word)[1:] if quantity is term else ()
    return [("Here ", drawn, *((f", whose {word} is ", Formula(own)) if own else ()), ".")]


def _arguments(term: Expr) -> list[Expr]:
    """The unknowns of a term, or the elements of them that it picks."""
    picked = [part for part in subterms(term) if is_element(part) and part.size is None]
    uses = [a for part in subterms(term) if part not in picked for a in getattr(part, "arguments", ())]
    wholes = in_order({each for each in (term, *uses) if isinstance(each, Variable)})
    distinct = {(part.arguments[0].serial, part.arguments[1]): part for part in picked}
    return [
        *wholes,
        *(distinct[key] for key in sorted(distinct) if distinct[key].variables.isdisjoint(wholes)),
    ]


def _formula(problem: Problem, term: Expr, result: Estimate | Weight) -> list[Line]:
    word, over = problem.question.word, _arguments(term)
    try:
        written, factor = problem.notation.term(term), problem.notation.factor(term)
    except Unwritable:
        written = (Words(problem.question.subject.words),)
        factor = ("(", *written, ")")
    if word == "prob":  # In the script's own words, since a term does not keep the side of a comparison.
        written = (Words(problem.question.subject.words),)
    density, inside = problem.updated(over), (*written, *problem.given_data)
    if word == "prob":
        integral = Formula((*call("P", inside), " = ", *problem.integral(density, over), " = ", result))
        return [*problem.glossary(over), (integral, ", over the region where ", Formula(written), ".")]
    if word == "mean":
        total = _weighted_values(problem, term) or problem.integral((*factor, " ", *density), over)
        return [*problem.glossary(over), (Formula((*call("E", inside), " = ", *total, " = ", result)),)]
    if word in ("variance", "sd"):
        mean, variance = problem.posterior.mean(term), problem.posterior.variance(term)
        if math.isinf(mean.value):
            return []
        gap = (" + ", mean._replace(value=-mean.value)) if mean.value < 0 else (" - ", mean)
        total = problem.integral((Power(("(", *written, *gap, ")"), ("2",)), " ", *density), over)
        root: Line = (", whose square root is ", result, ".") * (word == "sd")
        return [
            *problem.glossary(over),
            (Formula((*call("Var", inside), " = ", *total, " = ", variance)), *root),
        ]
    if word in ("median", "quantile") and not any(map(problem.is_discrete, term.variables)):
        level: Row = ("1/2",) if word == "median" else constant(problem.question.argument)
        marginal = problem.posterior.marginal(term)
        if marginal.has_density and marginal.atoms() is None:
            return [(Formula((*call("P", (*written, " ≤ ", result, *problem.given_data)), " = ", *level)),)]
    return []


def _is_small(problem: Problem, terms: list[Expr]) -> bool:
    values = [None if term.size else possible_values(term) for term in terms]
    is_summed = not problem.plan.sampled and all(each is not None for each in values)
    return is_summed and math.prod(len(each) for each in values if each is not None) <= _MOST_OUTCOMES


def _weighted_values(problem: Problem, term: Expr) -> Row:
    """A mean of a few values, written out."""
    values = possible_values(term)
    if values is None or len(values) > _MOST_TERMS or not _is_small(problem, [term]):
        return ()
    (column,), weights = problem.posterior.outcomes([term])
    numbers = (int(value) if isinstance(value, bool) else value for value in column.tolist())
    return joined(((*problem.notation.factor(x), " × ", weights[i]) for i, x in enumerate(numbers)), (" + ",))


def _outcomes(problem: Problem, event: Expr, answer: Number) -> Step | None:
    """For an event in a few finite unknowns: the joint values for which it holds."""
    over = _arguments(event)
    if not all(isinstance(each, Variable) and not is_row_number(each) for each in over) or not _is_small(
        problem, over
    ):
        return None
    try:
        columns, weights = problem.posterior.outcomes(over)
    except BayesError:
        return None
    cases = (dict(zip(over, map(scalar, row), strict=True)) for row in zip(*columns, strict=True))
    rows = np.flatnonzero([bool(substitute(event, case)) for case in cases])
    count: Line = (
        Code(problem.question.subject.words),
        f" holds in {len(rows):,} of {len(columns[0]):,} cases.",
    )
    if not len(rows):
        return Step("Add up the cases in which the event holds", (count,))
    shown, remarks = likeliest(weights[rows])
    table: Columns = {each.name: column[rows[shown]] for each, column in zip(over, columns, strict=True)}  # type: ignore[attr-defined]
    table["P"] = weights[rows[shown]]
    return Step(
        "Add up the cases in which the event holds",
        (count,),
        table,
        (*remarks, ("Together they have ", answer.number, ".")),
    )
