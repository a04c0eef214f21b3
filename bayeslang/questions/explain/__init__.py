"""The working behind an answer, as a textbook would show it, from the plan that gave the answer."""

from collections.abc import Iterator
from contextlib import suppress

from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.questions.answers import Answer, Derivation, Step
from bayeslang.questions.explain.conclusions import conclusions
from bayeslang.questions.explain.conjugacy import conjugate_steps
from bayeslang.questions.explain.hypotheses import bayes_step, hypotheses
from bayeslang.questions.explain.linear import linear_steps
from bayeslang.questions.explain.method import method_step
from bayeslang.questions.explain.mixtures import has_parts, mixture_steps
from bayeslang.questions.explain.prediction import prediction_steps
from bayeslang.questions.explain.priors import prior_step
from bayeslang.questions.explain.problem import Problem, Statements
from bayeslang.questions.explain.statement import data_step, theorem_steps
from bayeslang.questions.question import Question


def explain(posterior: Posterior, question: Question, answer: Answer, statements: Statements) -> Derivation:
    """`answer` is what `question` has just been given."""
    steps = _steps(Problem(posterior, question, answer, statements))
    return Derivation(steps=tuple(steps), answer=answer, question=question.words, notes=answer.notes)


def _steps(problem: Problem) -> Iterator[Step]:
    if problem.question.subjects and not problem.terms:
        yield Step(
            "Nothing in it is random", (("Its values are known, so there is nothing to average over.",),)
        )
        return
    if problem.posterior.letters(problem.question.terms):
        from bayeslang.questions.explain.letters import steps_in_letters

        yield from steps_in_letters(problem)
        return
    rivals = hypotheses(problem)
    is_one_update = len(problem.variables) == 1 and problem.plan.updates and not problem.integrated
    if problem.variables and (not is_one_update or has_parts(problem.variables[0])):
        yield prior_step(problem)
    if problem.informed.factors:
        yield data_step(problem)
    for steps in (
        linear_steps(problem),
        conjugate_steps(problem),
        mixture_steps(problem),
        theorem_steps(problem),
        (bayes_step(problem, hypothesis) for hypothesis in rivals),
        prediction_steps(problem),
        conclusions(problem, rivals),
    ):
        with suppress(BayesError):  # A step may need a number that the answer did not.
            yield from steps
    yield method_step(problem)
