"""The working behind an answer, as a textbook would show it, from the plan that gave the answer."""

from collections.abc import Iterator

from bayeslang.inference.posterior import Posterior
from bayeslang.questions.answers import Answer, Derivation, Step
from bayeslang.questions.explain.conclusions import conclusions
from bayeslang.questions.explain.conjugacy import conjugate_steps, mixture_steps
from bayeslang.questions.explain.hypotheses import bayes_step, hypotheses
from bayeslang.questions.explain.method import method_step
from bayeslang.questions.explain.problem import Problem
from bayeslang.questions.question import Question


def explain(posterior: Posterior, question: Question, answer: Answer) -> Derivation:
    """`answer` is what `question` has just been given."""
    steps = _steps(Problem(posterior, question, answer))
    return Derivation(steps=tuple(steps), answer=answer, question=question.words, notes=answer.notes)


def _steps(problem: Problem) -> Iterator[Step]:
    if problem.question.subjects and not problem.terms:
        yield Step(
            "Nothing in it is random", (("Its values are known, so there is nothing to average over.",),)
        )
        return
    if not problem.informed.factors:
        title = "No observation bears on it" if problem.posterior.factors else "Nothing is observed"
        yield Step(title, (("So the answer is the prior's.",),))
    elif given := problem.question.given:
        why = (
            "Only the outcomes in which it holds are kept, and their probabilities are scaled to add up to 1."
        )
        yield Step(f"What is given counts as an observation: {given}", ((why,),))
    rivals = hypotheses(problem)
    yield from conjugate_steps(problem)
    yield from mixture_steps(problem)
    yield from (bayes_step(problem, hypothesis) for hypothesis in rivals)
    yield from conclusions(problem, rivals)
    yield method_step(problem)
