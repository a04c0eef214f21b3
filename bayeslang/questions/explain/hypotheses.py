"""Finite hypotheses: Bayes' table, and averaging over them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model import operators as ops
from bayeslang.model.expression import Variable, in_order, variables_of
from bayeslang.model.factors import Condition
from bayeslang.numerics.arithmetic import Array, scalar
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Step
from bayeslang.questions.explain.problem import Problem, likeliest
from bayeslang.questions.notation import is_row_number
from bayeslang.questions.question import Question, Subject
from bayeslang.questions.whole_distribution import as_table, bayes_table
from bayeslang.render.equations import Formula, Line
from bayeslang.render.plain import key_text
from bayeslang.render.tables import Columns

_MOST_TABLES = 2
_MOST_TERMS = 8


class Hypothesis(NamedTuple):
    variable: Variable
    values: Array
    prior: Weight
    posterior: Weight
    likelihood: Weight | None = None


def hypotheses(problem: Problem) -> list[Hypothesis]:
    """The first summed unknowns on which the observations, or other summed unknowns, rest."""
    posterior, summed = problem.informed, problem.plan.summed
    causes = {variable for factor in posterior.factors for variable in factor.variables}
    causes |= {parent for variable in problem.variables for parent in variable.law.parents}
    rivals = in_order(v for v in causes.intersection(summed) if v.size is None and not is_row_number(v))
    asked = [each for each in rivals if {each} == variables_of(problem.terms)]
    found = []
    for variable in asked if asked and len(rivals) > _MOST_TABLES else rivals[: 2 * _MOST_TABLES]:
        question = Question("posterior", (Subject(variable, variable.name),))
        table = as_table(posterior.marginal(variable))
        if (
            table
            and not _is_stated(variable, posterior)
            and (columns := bayes_table(posterior, question, table))
        ):
            found.append(Hypothesis(variable, **columns))  # type: ignore[arg-type]
    return found[:_MOST_TABLES]


def _is_stated(variable: Variable, posterior: Posterior) -> bool:
    """Whether it is an effect that a condition leaves one value: then it is data, and no hypothesis."""
    stated = any(isinstance(f, Condition) and variable in f.variables for f in posterior.factors)
    atoms = stated and variable.law.parents and posterior.marginal(variable).atoms()
    return bool(atoms and len(atoms.values) == 1)


def bayes_step(problem: Problem, hypothesis: Hypothesis) -> Step:
    variable, values, prior, after, likelihood = hypothesis
    name = variable.name
    rows, others = likeliest(after)
    table: Columns = {name: values[rows], "prior": prior[rows]}
    if not problem.informed.factors:
        return Step(f"The hypotheses about {name}", (), table, others)
    if likelihood is None:
        return Step(f"Bayes' table for {name}", (), table | {"posterior": after[rows]}, others)
    joint = prior * likelihood
    table |= {"likelihood": likelihood[rows], "prior × likelihood": joint[rows], "posterior": after[rows]}
    is_all = set(problem.posterior.factors) <= set(problem.informed.factors)
    of_what = "" if is_all else " of what bears on it"
    lines: list[Line] = [
        (
            f"The products add up to the evidence{of_what}, ",
            joint.sum(),
            ". Dividing by it gives the posterior.",
        )
    ]
    best, fittest = after.logs.argmax(), likelihood.logs.argmax()
    if likelihood.logs[fittest] - likelihood.logs[best] > 1e-9 < after.logs[best] - after.logs[fittest]:
        named = [f"{name} = {key_text(scalar(values[position]))}" for position in (fittest, best)]
        outweighed = f"{named[0]} has the highest likelihood, but {named[1]} is the most probable"
        lines.append((f"{outweighed}: its prior outweighs the data.",))
    return Step(f"Bayes' table for {name}", (), table, (*others, *lines))


def averaged(
    problem: Problem, hypothesis: Hypothesis, ask: Callable[[Posterior], Estimate], total: Estimate
) -> Step | None:
    """An answer as the sum, over the hypotheses, of each one's probability times its own answer."""
    posterior = problem.posterior
    name, possible = hypothesis.variable.name, np.flatnonzero(~hypothesis.posterior.is_zero)
    title = f"Average over {name}: each value's probability × the answer given that value"
    if len(possible) > _MOST_TERMS:
        return Step(title, ((f"The {len(possible):,} terms add up to ", total, "."),))
    try:
        cases = (
            posterior.given(ops.equal(hypothesis.variable, scalar(hypothesis.values[i]))) for i in possible
        )
        answers = [ask(case) for case in cases]
    except BayesError:
        return None
    pieces: list[str | Estimate | Weight] = []
    for position, answer in zip(possible, answers, strict=True):
        pieces += [" + " if pieces else "", hypothesis.posterior[position], " × ", answer]
    return Step(title, ((Formula((*pieces, " = ", total)),),))
