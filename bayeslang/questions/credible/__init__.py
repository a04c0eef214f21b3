"""Credible sets."""

from fractions import Fraction

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import BayesError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import size_of
from bayeslang.numerics.arithmetic import Number, Value, less, one_number, written
from bayeslang.questions.answers import Answer, Region
from bayeslang.questions.answers.evaluation import has_labels
from bayeslang.questions.credible.tail_intervals import mass_held, tail_interval
from bayeslang.questions.elements import Elements, marginal_of, rows
from bayeslang.questions.question import Question
from bayeslang.render.plain import key_text

DEFAULT_LEVEL = Fraction(95, 100)


def credible(posterior: Posterior, question: Question) -> Answer:
    level, term = checked_level(question.argument), question.subject.term
    if size_of(term) is None:
        found = region(marginal_of(posterior, term), level, question.shape)
        return found.replace(
            question=(question if question.shape else question._replace(shape=found.shape)).words
        )
    elements, shape = Elements(posterior, term), question.shape or "equal"
    if batch := elements.batch:
        if shape == "shortest":
            from bayeslang.questions.credible.shortest_batches import shortest_intervals

            ends = shortest_intervals(batch, level)
        else:
            ends = tail_interval(batch, level, shape)
        if ends:
            found = Region(level=level, shape=shape, ends=(ends,), held=mass_held(batch, level, *ends))
            return rows(question, found)
    regions = elements.mapped(lambda marginal: region(marginal, level, question.shape))
    return rows(question._replace(shape=regions[0].shape) if regions else question, regions)


def region(marginal: Marginal, level: Number = DEFAULT_LEVEL, shape: str | None = None) -> Region:
    """Labels have no tails, so by default their set is the shortest."""
    if shape == "shortest" or (shape is None and has_labels(marginal)):
        from bayeslang.questions.credible.shortest import shortest

        return shortest(marginal, level)
    if has_labels(marginal):
        raise BayesError(
            f"labels have no order, so they have no `{shape}` set", "ask for `credible shortest`"
        )
    shape = shape or "equal"
    ends = tail_interval(marginal, level, shape)
    return Region(level=level, shape=shape, ends=(ends,), held=mass_held(marginal, level, *ends))


def checked_level(level: Value | None) -> Number:
    if level is None:
        return DEFAULT_LEVEL
    if isinstance(level, (str, tuple, np.ndarray)):
        raise BayesError(
            "a credible set's level is one number between 0 and 1", "write `credible 0.95 for …`"
        )
    if not (less(0, level) and less(level, 1)):
        shown = key_text(level)
        hint = f"for {shown} percent, write `{shown}%`" if 1 < level < 100 else "the usual level is `95%`"
        raise BayesError(f"a credible set's level lies strictly between 0 and 1, not at {shown}", hint)
    return one_number(written(one_number(level)))  # So that the tails outside are exact.
