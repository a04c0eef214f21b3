"""The one check that a number is as accurate as its method promises."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from bayeslang.distributions.table import are_labels
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.plan import Plan
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Term, in_order, size_of
from bayeslang.numerics.arithmetic import Floats, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers import Answer, Number, Region, Rows, Test
from bayeslang.questions.question import Question

_CLOSED_FORM_DIGITS = 10
_QUADRATURE_DIGITS = (8, 6, 4)
"""In one, two and three dimensions."""
_MOST_PLANNED = 8
_UNDERFLOW = 1e-300
_SIXTH = Fraction(16, 100)
"""The tail outside a normal's central 68%."""
_LOCATIONS = frozenset({"mean", "median", "mode", "quantile", "credible", "posterior", "predict"})


def plan_of(posterior: Posterior, question: Question) -> Plan:
    """The evidence has no subject, and rests on all that is observed."""
    if question.subjects:
        return posterior.plan([subject.term for subject in question.subjects])
    observed = {variable for factor in posterior.factors for variable in factor.variables}
    return posterior.plan(in_order(observed)[:_MOST_PLANNED])


class Promise:
    """What the methods promise for one question.

    Digits are counted from the value. A location may be 0 by symmetry, so its digits may instead be counted
    from the quantity's spread. What under- or overflows is judged by its logarithm. The sampler holds itself
    to its promise, so a sampled number need only have an error.
    """

    def __init__(self, posterior: Posterior, question: Question) -> None:
        self.posterior, self.question = posterior, question

    def check(self, number: Estimate | Weight) -> None:
        if number.method == Method.EXACT:
            return
        if isinstance(number, Weight):
            size = abs(number.log)
            self._check(number.log_error, np.where(size > 700, size, 1.0)[()], number.method)
        elif not are_labels(number.value):
            self._check(number.error, abs(to_float(number.value)), number.method, spread=True)

    def _check(self, error: Floats, size: Floats, method: Method, spread: bool = False) -> None:
        strictest = _CLOSED_FORM_DIGITS if method == Method.CLOSED_FORM else _QUADRATURE_DIGITS[0]
        if _holds(error, size, strictest):
            return
        if np.any(np.isnan(size)) or not np.all(error < math.inf):
            cause = (
                "is beyond the range of floating point"
                if np.any(size == math.inf)
                else "cannot be vouched for"
            )
            raise AccuracyError(f"the {self.question.words} {cause}", _HINT)
        if method == Method.SAMPLING:
            return
        digits = strictest if method == Method.CLOSED_FORM else self._quadrature_digits
        if _holds(error, size, digits) or (spread and _holds(error, np.fmax(size, self._scale), digits)):
            return
        size = np.fmax(size, self._scale) if spread else size
        reached = math.floor(1 - min(np.nanmax(np.log10(np.divide(error, size)), initial=-digits), 1))
        message = f"{method} gives only {reached} of the {digits} digits promised for {self.question.words}"
        raise AccuracyError(message, _HINT)

    @cached_property
    def _quadrature_digits(self) -> int:
        plan = plan_of(self.posterior, self.question)
        dimensions = sum(variable.size or 1 for variable in plan.integrated)
        return _QUADRATURE_DIGITS[min(max(dimensions, 1), len(_QUADRATURE_DIGITS)) - 1]

    @cached_property
    def _scale(self) -> Floats:
        word, subjects = self.question.word, self.question.subjects
        if word == "correlation":
            return 1.0
        if word == "covariance":
            return math.prod(self._spread(subject.term) for subject in subjects)
        return min(np.min(self._spread(each.term)) for each in subjects) if word in _LOCATIONS else 0.0

    def _spread(self, term: Term) -> Floats:
        """The sd, or where that is not finite, half the central 68% interval."""
        try:
            if np.all((sd := np.sqrt(to_float(self.posterior.variance(term).value))) < math.inf):
                return sd
        except BayesError:
            pass
        marginals = self.posterior.marginals(term) if size_of(term) else [self.posterior.marginal(term)]
        ends = [
            [to_float(each.quantile(_SIXTH, upper).value) for each in marginals] for upper in (False, True)
        ]
        return np.ravel(np.subtract(ends[1], ends[0])) / 2


_HINT = "the model may be too extreme for floating point: try rescaling it, or a less extreme question"


def _holds(error: Floats, size: Floats, digits: int) -> bool:
    """An error of up to one unit in the last digit of a number that starts with 1."""
    within = (error <= size * 10.0 ** (1 - digits) + _UNDERFLOW) & (error < math.inf)
    return bool(within.all() if isinstance(within, np.ndarray) else within)


def vouch(answer: Answer, posterior: Posterior, question: Question) -> None:
    """Raises `AccuracyError` unless every number in the answer keeps the promise."""
    promise = Promise(posterior, question)
    for number in _numbers(answer):
        promise.check(number)


def _numbers(answer: Answer) -> Iterator[Estimate | Weight]:
    """A distribution is left out, since it checks each of its parts and shows those that pass."""
    if isinstance(answer, Number):
        yield answer.estimate if answer.weight is None else answer.weight
    elif isinstance(answer, Region):
        yield from answer.estimates()
    elif isinstance(answer, Test | Rows):
        for part in answer.cells.parts() if isinstance(answer, Rows) else filter(None, answer.parts.values()):
            yield from _numbers(part) if isinstance(part, Answer) else (part,)
