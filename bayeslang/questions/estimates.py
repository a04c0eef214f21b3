"""Questions whose answer is one estimate of a quantity."""

import math
from collections.abc import Callable

import numpy as np

from bayeslang.distributions.marginal import formula_mode
from bayeslang.errors import BayesError, UndefinedError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Term, as_numeric, as_value, size_of
from bayeslang.model.operators import divide
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import HALF, Value, abs, are_labels, to_float
from bayeslang.numerics.branching import replaced
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions import modes
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.answers.evaluation import applied
from bayeslang.questions.answers.simple import single
from bayeslang.questions.elements import Elements, marginal_of, numbers, vector_of
from bayeslang.questions.question import Question
from bayeslang.render.quantities import stacked

_VAST = 2**500


def value(posterior: Posterior, question: Question) -> Answer:
    constant = as_value(question.subject.term)
    return numbers(
        question, Estimate.certain(constant) if are_labels(constant) else Estimate.of(as_numeric(constant))
    )


def mean(posterior: Posterior, question: Question) -> Answer:
    return _moment(question, posterior.mean)


def variance(posterior: Posterior, question: Question) -> Answer:
    return _moment(question, posterior.variance)


def sd(posterior: Posterior, question: Question) -> Answer:
    def root(term: Term) -> Estimate:
        if np.all((spread := posterior.variance(term)).error < math.inf):
            return spread.sqrt()
        # A variance may overflow where its root does not.
        return posterior.variance(divide(term, _VAST)).sqrt().times(Estimate.of(_VAST))

    return _moment(question, root)


def _moment(question: Question, moment: Callable[[Term], Estimate]) -> Answer:
    name = question.subject.words
    advice = f"`median {name}` and `credible for {name}` always exist"
    try:
        estimate = moment(question.subject.term)
    except UndefinedError as error:
        message = f"`{name}` has no {question.word}: {error.message}"
        raise UndefinedError(message, advice) from error
    if isinstance(estimate.value, bool):  # The mean of an event that is certain is a number too.
        estimate = estimate._replace(value=int(estimate.value))
    if estimate.method == Method.EXACT or not (is_infinite := np.isinf(to_float(estimate.value))).any():
        return numbers(question, estimate)
    # What the finite parts of an infinite sum were unsure of no longer matters. An overflow stays unbounded.
    bound = replaced(estimate.error, is_infinite & (estimate.error < math.inf), 0.0)
    return numbers(question, estimate._replace(error=bound), (f"the {question.word} diverges; {advice}",))


def median(posterior: Posterior, question: Question) -> Answer:
    return numbers(question, _applied(posterior, question.subject.term, "quantile", HALF))


def mode(posterior: Posterior, question: Question) -> Answer:
    if len(question.subjects) > 1:
        return _joint_mode(posterior, question)
    term = question.subject.term
    if size_of(term) is None:
        estimate, tied = modes.mode(marginal_of(posterior, term))
    else:
        each = Elements(posterior, term)
        if each.batch and (peaks := formula_mode(each.batch)):
            return numbers(question, peaks)
        found = each.mapped(modes.mode)
        estimate, tied = Estimate.stack([peak for peak, _ in found]), any(tie for _, tie in found)
    return numbers(
        question, estimate, ("several values tie for the mode; this is the first",) if tied else ()
    )


def _joint_mode(posterior: Posterior, question: Question) -> Answer:
    scalars = [each for subject in question.subjects for each in subject.elements()]
    from bayeslang.inference.joint_mode import joint_mode

    peak = joint_mode(posterior, [each.term for each in scalars])
    answers = [single(estimate) for estimate in peak]
    return Rows.of([each.words for each in scalars], answers, f"joint {question.words}", heading="quantity")


def covariance(posterior: Posterior, question: Question) -> Answer:
    return _pairwise(question, posterior.covariance)


def correlation(posterior: Posterior, question: Question) -> Answer:
    def of(a: Term, b: Term) -> Estimate:
        variances = posterior.variance(a), posterior.variance(b)
        for subject, spread in zip(question.subjects, variances, strict=True):
            if not 0 < spread.value < math.inf:
                cause = "an infinite variance" if spread.value else "variance zero"
                raise UndefinedError(f"the correlation is undefined, since `{subject.words}` has {cause}")
        value, error, method = posterior.covariance(a, b).over(variances[0].times(variances[1]).sqrt())
        return Estimate(value if abs(value) <= 1 else math.copysign(1.0, value), error, method)

    return _pairwise(question, of)


def _pairwise(question: Question, of: Callable[[Term, Term], Estimate]) -> Answer:
    a, b = (subject.term for subject in question.subjects)
    vector = vector_of(question)
    if vector is None:
        return numbers(question, of(a, b))
    _check_lengths(a, b)
    return numbers(question, Estimate.stack([of(take(a, i), take(b, i)) for i in range(len(vector.index))]))


def function(posterior: Posterior, question: Question) -> Answer:
    """`pdf`, `cdf` or `quantile`."""
    term, at = question.subject.term, question.argument
    _check_lengths(term, at)
    result = _applied(posterior, term, question.word, at)
    if size_of(term) is None and size_of(at) is not None:
        return Rows(index=np.arange(1, len(at) + 1), batch=single(result), question=question.words)
    return numbers(question, result)


def _applied(posterior: Posterior, term: Term, word: str, at: Value) -> Estimate | Weight:
    if size_of(term) is None:
        return applied(marginal_of(posterior, term), word, at)
    elements = Elements(posterior, term)
    if elements.batch:
        return applied(elements.batch, word, at)
    return stacked([applied(each, word, take(at, position)) for position, each in enumerate(elements)])


def _check_lengths(a: Term, b: Term) -> None:
    if len({size_of(a), size_of(b)} - {None}) > 1:
        raise BayesError(f"the lists have different lengths, {size_of(a)} and {size_of(b)}")
