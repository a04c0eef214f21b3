"""From a question to its answer."""

from collections.abc import Callable

from bayeslang.inference.posterior import Posterior
from bayeslang.questions import credible, estimates, probabilities, whole_distribution
from bayeslang.questions.accuracy import check_accuracy
from bayeslang.questions.answers import Answer
from bayeslang.questions.question import Question


def _plot(posterior: Posterior, question: Question) -> Answer:
    from bayeslang.questions.plots.compose import plot

    return plot(posterior, question)


def _loo(posterior: Posterior, question: Question) -> Answer:
    from bayeslang.questions.fit import loo

    return loo(posterior, question)


_QUESTIONS: dict[str, Callable[[Posterior, Question], Answer]] = {
    "posterior": whole_distribution.distribution,
    "predict": whole_distribution.distribution,
    "sample": whole_distribution.sample,
    "credible": credible.credible,
    "prob": probabilities.prob,
    "odds": probabilities.odds,
    "bayesfactor": probabilities.bayesfactor,
    "test": probabilities.test,
    "evidence": probabilities.evidence,
    "loo": _loo,
    "independent": probabilities.independent,
    "value": estimates.value,
    "mean": estimates.mean,
    "median": estimates.median,
    "mode": estimates.mode,
    "sd": estimates.sd,
    "variance": estimates.variance,
    "covariance": estimates.covariance,
    "correlation": estimates.correlation,
    "quantile": estimates.function,
    "pdf": estimates.function,
    "cdf": estimates.function,
    "plot": _plot,
}


def ask(posterior: Posterior, question: Question) -> Answer:
    """The answer, as `Rows` if the subject is a vector. Levels and counts are checked here.

    For a question that is also a function, the answer's `.estimate` is the function's value.
    """
    if question.word not in ("value", "plot") and posterior.letters(question.terms):
        from bayeslang.questions import in_letters

        return in_letters.answer(posterior, question)
    answer = _QUESTIONS[question.word](posterior, question)
    if posterior.roundings:
        from bayeslang.questions.rounding import with_rounding

        answer = with_rounding(answer, posterior, question)
    return check_accuracy(answer, posterior, question)
