"""The last steps of a derivation: from the posterior to the answer that was asked for."""

import math
from collections.abc import Iterator

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import substitute
from bayeslang.numerics.arithmetic import EPSILON, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Line, Number, Region, Step, Test
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.explain.conjugacy import spelled, weighted_average
from bayeslang.questions.explain.hypotheses import Hypothesis, averaged
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.probabilities import chances, prior_odds, ratio, rivals
from bayeslang.questions.question import percent

_MEANINGS = {
    "prob": "The probability is the posterior mass of the values for which the event holds.",
    "mean": "The mean weighs each value by its probability. It minimises the expected squared error.",
    "median": "The median has half of the mass on each side. It minimises the expected absolute error.",
    "mode": "The mode is the most probable value, or where the posterior density is highest.",
    "variance": "The variance is the mean squared distance from the posterior mean.",
    "sd": "The sd is the square root of the mean squared distance from the posterior mean.",
    "quantile": "A quantile is the smallest value whose cumulative probability reaches the level.",
    "evidence": "The evidence is the likelihood of all the observations, averaged over the prior.",
    "predict": "The prediction is the outcome's distribution, averaged over the posterior of its parameters.",
    "independent": "Two quantities are independent if their joint distribution is the product of their own.",
    "covariance": "The covariance is the mean product of the two distances from the means.",
    "correlation": "The correlation is the covariance divided by both standard deviations.",
    "credible": "Each set holds at least the level's share of the posterior mass.",
}
_SHAPES = {
    "equal": "The tails outside the set are equal, as nearly as the distribution allows.",
    "lower": "All the mass that is left out lies below the bound.",
    "upper": "All the mass that is left out lies above the bound.",
    "shortest": "The set takes the values of highest density or probability first, so none is shorter.",
}


def conclusions(problem: Problem, hypotheses: list[Hypothesis]) -> Iterator[Step]:
    posterior, question, answer = problem.posterior, problem.question, problem.answer
    word = question.word
    if word in ("odds", "bayesfactor", "test") and isinstance(answer, Number | Test):
        yield _odds(problem)
    elif isinstance(answer, Region):
        yield _credible(marginal_of(posterior, question.subject.term), answer)
    elif isinstance(answer, Number) and (step := _average(problem, answer, hypotheses)):
        yield step
    elif word in _MEANINGS:
        yield Step("From the posterior to the answer", ((_MEANINGS[word],),))


def _average(problem: Problem, answer: Number, hypotheses: list[Hypothesis]) -> Step | None:
    question = problem.question
    if question.word not in ("prob", "mean"):
        return None
    term = question.subject.term
    if not hypotheses:
        return weighted_average(problem, answer) if question.word == "mean" else None

    if question.word == "prob" and term.variables == {hypotheses[0].variable}:
        return _from_table(problem, answer, hypotheses[0])

    def ask(case: Posterior) -> Estimate:
        return case.mean(term) if question.word == "mean" else case.probability(term).estimate()

    return averaged(problem, hypotheses[0], ask, answer.estimate)


def _from_table(problem: Problem, answer: Number, hypothesis: Hypothesis) -> Step:
    """The probability of an event in one hypothesis, by Bayes' rule."""
    variable, values, prior, _, likelihood = hypothesis
    event = problem.question.subject.term
    holds = Weight.of(np.array([bool(substitute(event, {variable: value})) for value in values.tolist()]))
    if likelihood is None or not problem.informed.factors:
        return Step(
            "From the table to the answer", (("The rows where it holds add up to ", answer.estimate, "."),)
        )
    joint, rows = prior * likelihood, np.flatnonzero(~holds.is_zero).tolist()
    top: Line = (prior[rows[0]], " × ", likelihood[rows[0]]) if len(rows) == 1 else ((joint * holds).sum(),)
    rule = (f"{problem.question.words} = prior × likelihood ÷ evidence, over the rows where it holds",)
    return Step("Bayes' rule", (rule, ("= ", *top, " ÷ ", joint.sum(), " = ", answer.estimate)))


def _odds(problem: Problem) -> Step:
    """To `odds`, what is given is data. A Bayes factor takes it as known, and weighs the observations."""
    posterior, question = problem.posterior, problem.question
    (first, second), (top, bottom) = rivals(question), chances(posterior, question)
    after = ratio(top, bottom, question)
    lines: list[Line] = [
        (f"posterior odds = P({first.words}) / P({second.words}) = ", top, " ÷ ", bottom, " = ", after)
    ]
    try:
        before = prior_odds(problem.informed if question.word == "odds" else posterior, question)
    except BayesError as error:
        return Step("The odds", (*lines, (f"There is no Bayes factor: {error.message}.",)))
    lines.append((after, " = ", before, " × ", after / before))
    lines.append(
        ("The Bayes factor is how many times more probable the data are under the first than the second.",)
    )
    if question.given and question.word != "odds":
        lines.append((f"Both odds are given {question.given}, so the factor weighs the observations alone.",))
    return Step("Posterior odds = prior odds × Bayes factor", tuple(lines))


def _credible(marginal: Marginal, region: Region) -> Step:
    lines: list[Line] = (
        [("The distribution is ", *spelled(marginal), ".")] if isinstance(marginal, Family) else []
    )
    lines.append((_SHAPES[region.shape],))
    if region.ends:
        lower, upper = region.ends[0][0], region.ends[-1][1]
        if region.shape == "shortest" and marginal.has_density:
            lines += _densities(marginal, region)
        below = _tail(marginal, lower, Interval(-math.inf, lower.value, True, False))
        above = _tail(marginal, upper, Interval(upper.value, math.inf, False, True))
        lines.append((below, " of the mass lies below the set, and ", above, " above it."))
    held = percent(region.level) if region.held.value == region.level else region.held
    lines.append(("It holds ", held, " of the mass."))
    return Step(f"The {percent(region.level)} credible set", tuple(lines))


def _tail(marginal: Marginal, end: Estimate, interval: Interval) -> Weight:
    """A tail's mass, with the doubt that the end's own error adds."""
    mass = marginal.probability(interval)
    if not end.error or mass.is_zero or not marginal.has_density:
        return mass
    return Weight(
        mass.log,
        mass.error + end.error * math.exp(min(marginal.density(end.value).log - mass.log, 700)),
        mass.method,
    )


def _densities(marginal: Marginal, region: Region) -> list[Line]:
    bounds = [to_float(end) for end in marginal.support]
    ends = [end for low, high in region.ends if low.value != high.value for end in (low, high)]
    free = [end for end in ends if to_float(end.value) not in bounds]
    if not free:
        return []
    densities = [marginal.density(end.value) for end in free]
    logs = [density.log for density in densities]
    doubt = max(logs) - min(logs) + max(density.log_error for density in densities) + 1e4 * EPSILON
    if doubt > 0.2:
        return [("The density jumps at an end of the set.",)]
    density = Weight(logs[0], doubt, densities[0].method)
    if len(free) < len(ends):
        return [
            (
                "The density is highest at the boundary, which the set touches, and is ",
                density,
                " where it stops.",
            )
        ]
    return [("The density is ", density, " at both ends." if len(free) == 2 else " at every end.")]
