"""The last steps of a derivation: from the posterior to the answer that was asked for."""

import math
from collections.abc import Iterator

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import substitute, variables_of
from bayeslang.numerics.arithmetic import EPSILON, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Number, Region, Step, Test
from bayeslang.questions.elements import marginal_of
from bayeslang.questions.explain.definitions import definition_step
from bayeslang.questions.explain.estimator import weighted_average
from bayeslang.questions.explain.hypotheses import Hypothesis, averaged
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.notation import call, of_family
from bayeslang.questions.probabilities import chances, prior_odds, ratio, rivals
from bayeslang.questions.question import percent
from bayeslang.render.equations import Caption, Formula, Line, Quotient, Row, Words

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
    elif (isinstance(answer, Number) and (step := _average(problem, answer, hypotheses))) or (
        step := definition_step(problem)
    ):
        yield step


def _average(problem: Problem, answer: Number, hypotheses: list[Hypothesis]) -> Step | None:
    question = problem.question
    if question.word not in ("prob", "mean"):
        return None
    term = question.subject.term
    if not hypotheses:
        return weighted_average(problem, answer) if question.word == "mean" else None

    if variables_of([term]) == {hypotheses[0].variable}:
        return _from_table(problem, answer, hypotheses[0]) if question.word == "prob" else None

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
            "From the table to the answer",
            (("The rows where it holds add up to ", answer.number, "."),),
        )
    joint, rows = prior * likelihood, np.flatnonzero(~holds.is_zero).tolist()
    top: Row = (prior[rows[0]], " × ", likelihood[rows[0]]) if len(rows) == 1 else ((joint * holds).sum(),)
    rule = Quotient((Words("prior"), " × ", Words("likelihood")), (Words("evidence"),))
    row = (
        Words(problem.question.words),
        " = ",
        "∑ " * (len(rows) != 1),
        rule,
        " = ",
        Quotient(top, (joint.sum(),)),
    )
    summed: Line = (", summed over the rows where it holds",) * (len(rows) != 1)
    return Step("Bayes' rule", ((Formula((*row, " = ", answer.number)), *summed),))


def _odds(problem: Problem) -> Step:
    """To `odds`, what is given is data. A Bayes factor takes it as known, and weighs the observations."""
    posterior, question = problem.posterior, problem.question
    (first, second), (top, bottom) = rivals(question), chances(posterior, question)
    after = ratio(top, bottom, question)
    named = Quotient(*(call("P", (Words(each.words), *problem.given_data)) for each in (first, second)))
    lines: list[Line] = [(Caption("odds"), Formula((named, " = ", top, " ÷ ", bottom, " = ", after)))]
    try:
        before = prior_odds(problem.informed if question.word == "odds" else posterior, question)
    except BayesError as error:
        return Step("The odds", (*lines, (f"There is no Bayes factor: {error.message}.",)))
    lines.append((Caption("that is"), Formula((after, " = ", before, " × ", after / before))))
    lines.append(
        ("The Bayes factor is how many times more probable the data are under the first than the second.",)
    )
    if question.given and question.word != "odds":
        lines.append((f"Both odds are given {question.given}, so the factor weighs the observations alone.",))
    return Step("Posterior odds = prior odds × Bayes factor", tuple(lines))


def _credible(marginal: Marginal, region: Region) -> Step:
    lines: list[Line] = (
        [("The distribution is ", Formula(of_family(marginal)), ".")] if isinstance(marginal, Family) else []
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
