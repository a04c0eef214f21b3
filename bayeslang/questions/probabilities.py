"""Questions about events: probabilities, odds, Bayes factors, tests, evidence and independence."""

from contextlib import suppress

import numpy as np

from bayeslang.errors import AccuracyError, BayesError, ImpossibleError, ImproperError
from bayeslang.inference import independence
from bayeslang.inference.network import Network
from bayeslang.inference.posterior import Posterior
from bayeslang.inference.reweighting import RESAMPLED_ERRORS
from bayeslang.model import operators as ops
from bayeslang.model.expression import Expr, Term, applies, size_of
from bayeslang.model.ranges import is_discrete
from bayeslang.model.replicas import kept_whole
from bayeslang.numerics.branching import pick
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.limits import afresh
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.answers import Answer, Test, Truth
from bayeslang.questions.answers.simple import single
from bayeslang.questions.elements import numbers, rows, vector_of
from bayeslang.questions.question import Question, Subject
from bayeslang.render.quantities import spread

_PILOT, _FEWEST_HITS, _DRAWS = 2000, 15, 10_000


def prob(posterior: Posterior, question: Question) -> Answer:
    event = question.subject.term
    return numbers(question, _failed_check(posterior, event) or posterior.probability(event))


def _failed_check(posterior: Posterior, event: Term) -> Estimate | None:
    """Where hardly any replicate passes a check, or fails it, the hits are too few for a relative error."""
    if size_of(event) is not None or not kept_whole([event]):
        return None
    with afresh():  # Its draws change no `sample`.
        if _FEWEST_HITS <= np.count_nonzero(posterior.sample(event, _PILOT)) <= _PILOT - _FEWEST_HITS:
            return None
        hits = np.count_nonzero(posterior.sample(event, _DRAWS))
    if Network.of(posterior.factors_linked_to([event]), [event]).is_discrete:
        with suppress(AccuracyError):
            if posterior.probability(event).method != Method.SAMPLING:
                return None
    # With no hit in n draws, a chance of 10 / n is ruled out at e^-10.
    error = RESAMPLED_ERRORS * min(hits, _DRAWS - hits) ** 0.5 + 10
    return Estimate(hits / _DRAWS, error / _DRAWS, Method.SAMPLING)


def evidence(posterior: Posterior, question: Question) -> Answer:
    return single(posterior.evidence(), question.words)


def rivals(question: Question) -> tuple[Subject, Subject]:
    first, *rest = question.subjects
    return first, rest[0] if rest else Subject(ops.negation(first.term), f"not ({first.words})")


def chances(posterior: Posterior, question: Question) -> tuple[Weight, Weight]:
    """Each rival's probability, found for itself: 1 minus the other's would lose a far tail."""
    first, second = rivals(question)
    chance = posterior.probability(first.term)
    if len(question.subjects) == 1 and chance.exact is not None:
        return chance, ONE - chance
    rest = posterior.probability(second.term)
    if len(question.subjects) > 1 or max(chance.method, rest.method) < Method.SAMPLING:
        return chance, rest
    return _better(chance, ONE - rest), _better(rest, ONE - chance)


def _better(first: Weight, second: Weight) -> Weight:
    wins = second.error < first.error
    return Weight(pick(wins, second.log, first.log), pick(wins, second.error, first.error), Method.SAMPLING)


def ratio(top: Weight, bottom: Weight, question: Question) -> Weight:
    if np.any(top.is_zero & bottom.is_zero):
        first, second = rivals(question)
        message = f"`{first.words}` and `{second.words}` both have probability zero, so they have no odds"
        raise ImpossibleError(message)
    if not np.any(bottom.is_zero):
        return top / bottom
    return top.rounded() / bottom.rounded()


def odds(posterior: Posterior, question: Question) -> Answer:
    return numbers(question, ratio(*chances(posterior, question), question))


def prior_odds(posterior: Posterior, question: Question) -> Weight:
    try:
        before = chances(posterior.prior, question)
    except ImproperError as error:
        message = f"the prior is improper, so the prior odds of `{question.subject.words}` do not exist"
        raise ImproperError(message, "use a proper prior, or ask for the posterior `odds`") from error
    for subject, chance in zip(rivals(question), before, strict=True):
        if np.any(chance.is_zero):
            message = f"`{subject.words}` has prior probability zero, so no data can support it"
            raise ImpossibleError(message, _how_to_give_mass(question))
    return before[0] / before[1]


def _how_to_give_mass(question: Question) -> str:
    for subject in question.subjects:
        if applies(subject.term, ops.equal) or applies(subject.term, ops.unequal):
            random = [side for side in subject.term.arguments if isinstance(side, Expr)]
            if not all(map(is_discrete, random)):
                return "give a point null some prior mass, as in `prior p ~ {0.5: 1/2, beta(1, 1): 1/2}`"
    return "both hypotheses need some prior mass"


def bayesfactor(posterior: Posterior, question: Question) -> Answer:
    after = chances(posterior, question)
    before = prior_odds(posterior, question)
    return numbers(question, ratio(*after, question) / before)


def test(posterior: Posterior, question: Question) -> Answer:
    null, alternative = chances(posterior, question)
    parts = {"null": null, "alternative": alternative, "odds": ratio(null, alternative, question)}
    notes: tuple[str, ...] = ()
    try:
        parts["bayesfactor"] = parts["odds"] / prior_odds(posterior, question)
    except ImproperError as error:
        notes = (f"there is no Bayes factor: {error.message}",)

    vector = vector_of(question)
    if vector is None:
        return Test.of(parts).replace(question=question.words, notes=notes)
    return rows(
        question, Test.of({name: spread(each, len(vector.index)) for name, each in parts.items()}), notes
    )


def independent(posterior: Posterior, question: Question) -> Answer:
    if vector := vector_of(question):
        raise BayesError(f"`independent` takes single quantities, but `{vector.words}` is a list", "index it")
    terms = [subject.term for subject in question.subjects]
    holds = not all(isinstance(term, Expr) for term in terms) or independence.independent(posterior, *terms)
    return Truth(estimate=Estimate(bool(holds), 0.0, Method.EXACT), question=question.words)
