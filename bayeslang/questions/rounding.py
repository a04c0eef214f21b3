"""Adding to a closed form's error what rounding may have done to the linear model that it rests on."""

import math
from typing import Any

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.inference.network import ancestry
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Variable, in_order, variables_of
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import HALF, Floats, scalar
from bayeslang.numerics.estimate import Estimate, Method, magnitude
from bayeslang.numerics.weight import Weight
from bayeslang.questions.accuracy import Accuracy
from bayeslang.questions.answers import Answer, Distribution, Number, Region, Rows, Summary, Test
from bayeslang.questions.answers.simple import single
from bayeslang.questions.question import Question

_REACH = 8
"""How many sds from the mean a quantile is taken to lie."""


def with_rounding(answer: Answer, posterior: Posterior, question: Question) -> Answer:
    if answer.method != str(Method.CLOSED_FORM):
        return answer
    terms = [subject.term for subject in question.subjects]
    behind = ancestry(variables_of(terms), {}) if terms else posterior.roundings
    variables = in_order(variable for variable in behind if variable in posterior.roundings)
    return _Widening(posterior, question, variables).answer(answer) if variables else answer


class _Widening:
    """Rounding shifts the posterior by a share of its sd, and stretches it by another."""

    def __init__(self, posterior: Posterior, question: Question, variables: list[Variable]) -> None:
        self._accuracy, self._question, known = Accuracy(posterior, question), question, posterior.roundings
        self._variable = next((each for each in variables if known[each].shift), variables[0])
        own = known[self._variable]
        is_itself = bool(question.subjects) and question.subject.term is self._variable
        self._of_mean = own.shift if is_itself else 0.0
        if len(variables) == 1 and self._variable.size is None:
            self._shift, self._stretch = own.shift, own.stretch
        else:
            self._shift, self._stretch = own.joint_shift, max(known[each].joint_stretch for each in variables)

    @cached_property
    def share(self) -> float:
        """The shift, in sds. A scale has none of its own, but is stretched about 0."""
        first, shift = take(self._variable, 0), self._shift
        if not shift:
            shift = self._stretch * abs(float(self._accuracy.posterior.marginal(first).quantile(HALF).floats))
        sd = float(self._accuracy.spread(first))
        return shift / sd if 0 < sd < math.inf else 0.0

    def answer(self, answer: Answer, row: int | None = None) -> Any:
        word = self._question.word
        if isinstance(answer, Number):
            return single(self._number(answer.number, word, row), answer.question, answer.notes)
        if isinstance(answer, Region):
            ends = (tuple(self._number(end, word, row) for end in pair) for pair in answer.ends)
            return answer.replace(ends=tuple(ends))
        if isinstance(answer, Test):
            return answer.replace(
                **{name: self.answer(x, row) for name, x in answer.parts.items() if x is not None}
            )
        if isinstance(answer, Distribution):
            words = ("mean", "sd", "median", "quantile", "quantile")
            parts = (x and self._number(x, its, row) for x, its in zip(answer.summary, words, strict=True))
            return answer.replace(summary=Summary(*parts))
        if isinstance(answer, Rows):
            answers = tuple(self.answer(each, position) for position, each in enumerate(answer.answers))
            return answer.replace(
                answers=answers, batch=None if answer.batch is None else self.answer(answer.batch)
            )
        return answer

    def _number(self, number: Estimate | Weight, word: str, row: int | None) -> Any:
        if number.method == Method.EXACT:
            return number
        if isinstance(number, Weight):
            z = 1 + np.sqrt(2 * magnitude(number.log))  # About how many sds out so small a chance lies.
            moved = z * (self.share + self._stretch * (1 if word == "evidence" else z))
            return Weight(number.log, scalar(number.error + moved), number.method)
        return number._replace(error=scalar(number.error + self._moved(magnitude(number.value), word, row)))

    def _moved(self, size: Floats, word: str, row: int | None) -> Floats:
        if word == "mean" and self._of_mean:
            return self._of_mean
        if word in ("sd", "variance"):
            return 2 * self._stretch * size
        if word in ("covariance", "correlation"):
            return 2 * self._stretch * self._accuracy.scale(Estimate(size, 0.0), size, row)
        return (self.share + _REACH * self._stretch) * self._accuracy.scale(Estimate(size, 0.0), size, row)
