"""All that the steps of a derivation read: the question, its answer, and what was done to find it."""

from functools import cached_property

from bayeslang.inference.network import Network
from bayeslang.inference.plan import Plan
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Expr, Variable, variables_of
from bayeslang.model.factors import Factor
from bayeslang.questions.accuracy import plan_of
from bayeslang.questions.answers import Answer
from bayeslang.questions.question import Question


class Problem:
    def __init__(self, posterior: Posterior, question: Question, answer: Answer) -> None:
        self.posterior, self.question, self.answer = posterior, question, answer
        self.terms = [subject.term for subject in question.subjects if isinstance(subject.term, Expr)]

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.posterior, self.question)

    @cached_property
    def informed(self) -> Posterior:
        """The same posterior, whose observations are those that bear on the question and what it is given.

        Its `prior` is therefore the one that the script declared.
        """
        posterior = self.posterior
        factors: tuple[Factor, ...] = (*posterior.factors, *posterior.givens)
        if self.terms:
            parts = posterior.parts.linked_to(variables_of(self.terms))
            linked = {factor for part in parts for factor in part.factors}
            factors = tuple(factor for factor in factors if factor in linked)
        return (
            posterior if factors == posterior.factors and not posterior.givens else Posterior((factors, None))
        )

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that the answer rests on, as they were declared, parents first."""
        return list(Network.of(self.informed.factors, self.terms).laws)
