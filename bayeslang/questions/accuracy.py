"""The one check of an answer's error: it meets its method's aim, falls short with a note, or is refused."""

import math
from fractions import Fraction
from itertools import starmap
from typing import NamedTuple

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.distributions.marginal import Marginal
from bayeslang.errors import AccuracyError, BayesError
from bayeslang.inference.planning.plan import Plan
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Term, in_order, size_of
from bayeslang.model.ranges import is_discrete
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Array, Floats, Mask, abs, are_labels, to_float
from bayeslang.numerics.branching import everywhere, pick
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import LOG_RANGE, Weight
from bayeslang.questions.answers import Answer, Number, Region, Rows, Test
from bayeslang.questions.elements import Elements, central, marginal_of
from bayeslang.questions.question import Question

_CLOSED_FORM_DIGITS = 10
_QUADRATURE_DIGITS = (8, 6, 4)
"""In one, two and three dimensions."""
_SAMPLING_AIM = 0.04
"""Three standard errors of 1% of the sd each, and room for the sd itself being an estimate."""
_LARGEST_SHARE = 0.1
"""Of its scale. An answer with a larger error is refused."""
_MOMENTS = {"mean": 1, "sd": 2, "variance": 2, "covariance": 2, "correlation": 2}
_MOST_PLANNED = 8
_UNDERFLOW = 1e-300
_SIXTH = Fraction(16, 100)
"""The tail outside a normal's central 68%."""
_LOCATIONS = frozenset({"mean", "median", "mode", "quantile", "credible", "posterior", "predict"})
_PROBABILITIES = frozenset({"prob", "cdf"})


def check_accuracy(answer: Answer, posterior: Posterior, question: Question) -> Answer:
    """The answer, with a note if it falls short. Raises `AccuracyError` if its error is too large."""
    notes = shortfall_notes(list(starmap(Accuracy(posterior, question).shortfall, _numbers(answer))))
    return answer.replace(notes=(*answer.notes, *notes)) if notes else answer


def meets_every_aim(found: Estimate) -> Array:
    """Whether a sum or an integral has the digits that are asked of it in any number of dimensions."""
    digits = _CLOSED_FORM_DIGITS if found.method < Method.QUADRATURE else _QUADRATURE_DIGITS[0]
    size = abs(found.floats)
    return np.asarray(_has_digits(found.error, size, digits) & (size > _UNDERFLOW * 10.0**digits))


class Shortfall(NamedTuple):
    share: float
    """The error, as a share of the answer's scale."""
    note: str


def shortfall_notes(shortfalls: list[Shortfall | None]) -> tuple[str, ...]:
    """One note, about the worst."""
    return (max(filter(None, shortfalls)).note,) if any(shortfalls) else ()


def plan_of(posterior: Posterior, question: Question) -> Plan:
    """The evidence has no subject, and rests on all that is observed."""
    if question.subjects:
        return posterior.plan([subject.term for subject in question.subjects], _MOMENTS.get(question.word))
    observed = {variable for factor in posterior.factors for variable in factor.variables}
    return posterior.plan(in_order(observed)[:_MOST_PLANNED])


class Accuracy:
    """Judges the numbers of one answer.

    The scale of a location is the quantity's spread, and that of any other number is its value. What under-
    or overflows is judged by its logarithm. Spreads cost time, so they are found only when they decide.
    """

    def __init__(self, posterior: Posterior, question: Question) -> None:
        self.posterior, self.question = posterior, question

    def shortfall(self, number: Estimate | Weight, row: int | None = None) -> Shortfall | None:
        """None if the number meets its aim. `row` is its position, if it is one element of the answer."""
        if number.method == Method.EXACT:
            return None
        size: Floats
        if isinstance(number, Weight):
            error, size = number.log_error, pick(abs(number.log) <= LOG_RANGE, 1.0, abs(number.log))
        elif are_labels(number.value):
            return None
        else:
            error, size = number.error, abs(to_float(number.value))
        strictest = _CLOSED_FORM_DIGITS if number.method == Method.CLOSED_FORM else _QUADRATURE_DIGITS[0]
        if everywhere(_has_digits(error, size, strictest)):
            return None
        if np.any(np.isnan(size)) or not np.all(error < math.inf):
            overflows = np.any(size == math.inf)
            cause = "is beyond the range of floating point" if overflows else "has an error with no bound"
            raise AccuracyError(f"the {self.question.words} {cause}", _EXTREME)
        if number.method == Method.SAMPLING:
            return self._of_sampling(number, error, size, row)
        digits = strictest if number.method == Method.CLOSED_FORM else self._quadrature_digits
        if everywhere(_has_digits(error, size, digits)):
            return None
        if self._is_no_spread(size + error, row):
            return None
        scale = self.scale(number, size, row)
        reference = np.fmax(size, scale)  # A location may be 0 by symmetry.
        if everywhere(met := _has_digits(error, reference, digits)):
            return None
        share = self._checked_share(error, scale, met, number.method)
        reached = max(math.floor(1 - math.log10(_worst_share(error, reference, met))), 1)
        return Shortfall(
            share,
            f"{number.method} gives only {reached} of its usual {digits} digits for {self.question.words}: "
            f"the error is below {10.0 ** math.ceil(math.log10(share)):.0e} of {self._scale_name(number)}",
        )

    def _of_sampling(
        self, number: Estimate | Weight, error: Floats, size: Floats, row: int | None
    ) -> Shortfall | None:
        word, largest, scale = self.question.word, _LARGEST_SHARE, size
        if isinstance(number, Weight) and word in _PROBABILITIES | _LOCATIONS:
            # The sd of an event is sqrt(p (1 - p)). No sample tells a probability near 1 from 1.
            odds_against = np.maximum(np.expm1(-np.maximum(number.log, -LOG_RANGE)), 0.01)
            met = error <= _SAMPLING_AIM * np.sqrt(odds_against)
        elif word == "prob":  # A failed check, of which only the absolute error is known.
            scale, met = 1.0, error <= _SAMPLING_AIM / 4
        elif self._is_location(number):
            if everywhere(
                met := error <= _SAMPLING_AIM * (rough := _matched(self._rough_spreads, size, row))
            ):
                return None
            if np.ndim(rough) and len(self.question.subjects) == 1:  # Only the rows in doubt need better.
                scale, rows = np.array(rough), np.flatnonzero(np.logical_not(met)).tolist()
                scale[rows] = [self.spread(take(self.question.subject.term, i)) for i in rows]
                scale = np.where(scale > 0, scale, size)
            else:
                scale = self.scale(number, size, row)
            met = error <= _SAMPLING_AIM * scale
            if word != "mean" and all(is_discrete(each.term) for each in self.question.subjects):
                largest = math.inf  # The least error that a count's quantile can have is a whole step.
        elif word == "evidence":
            met = error <= _SAMPLING_AIM * size
        else:
            # A ratio, a density or a variance may be this rough though the averages behind it meet their aim.
            scale, largest = self.scale(number, size, row), 1.0
            met = error <= _LARGEST_SHARE * scale
        if everywhere(met):
            return None
        share = self._checked_share(error, scale, met, Method.SAMPLING, largest)
        return Shortfall(
            share,
            f"sampling is less precise than usual for {self.question.words}: "
            f"three standard errors are up to {math.ceil(100 * share)}% of {self._scale_name(number)}",
        )

    def _checked_share(
        self, error: Floats, scale: Floats, met: Mask, method: Method, largest: float = _LARGEST_SHARE
    ) -> float:
        if (share := _worst_share(error, scale, met)) > largest:
            message = f"{method} cannot give {self.question.words}: its error would be too large to be of use"
            raise AccuracyError(message, _TOO_HARD if method == Method.SAMPLING else _EXTREME)
        return share

    def _is_no_spread(self, most: Floats, row: int | None) -> bool:
        """Whether an sd or a variance is no more than the error of the mean, as a constant's is."""
        if self.question.word not in ("sd", "variance"):
            return False
        errors = np.ravel(self.posterior.mean(self.question.subject.term).error)
        sd = most if self.question.word == "sd" else np.sqrt(most)
        return everywhere(sd <= 4 * _matched(errors, most, row))

    def _is_location(self, number: Estimate | Weight) -> bool:
        return isinstance(number, Estimate) and self.question.word in _LOCATIONS

    def _scale_name(self, number: Estimate | Weight) -> str:
        if isinstance(number, Weight) and np.any(abs(number.log) > LOG_RANGE):
            return "its logarithm"
        if self._is_location(number):
            return "the quantity's sd"
        return {"correlation": "1", "covariance": "the product of the sds"}.get(
            self.question.word, "its value"
        )

    def scale(self, number: Estimate | Weight, size: Floats, row: int | None) -> Floats:
        if self.question.word == "correlation":
            return 1.0
        if self.question.word == "covariance":
            return math.prod(_matched(spreads, size, row) for spreads in self._spreads)
        if not self._is_location(number):
            return size
        spread = _matched(np.concatenate(self._spreads), size, row)
        return np.where(spread > 0, spread, size)

    @cached_property
    def _quadrature_digits(self) -> int:
        plan = plan_of(self.posterior, self.question)
        dimensions = sum(variable.size or 1 for variable in plan.integrated)
        return _QUADRATURE_DIGITS[min(max(dimensions, 1), len(_QUADRATURE_DIGITS)) - 1]

    @cached_property
    def _spreads(self) -> list[Array]:
        """For each subject, that of each element."""
        return [np.ravel(self.spread(subject.term)) for subject in self.question.subjects]

    def spread(self, term: Term) -> Floats:
        """The sd, or where that is not finite, half the central 68% interval."""
        try:
            if np.all((sd := np.sqrt(to_float(self.posterior.variance(term).value))) < math.inf):
                return sd
        except BayesError:
            pass
        return np.array([_half_width(each) for each in self._marginals(term)])

    @cached_property
    def _rough_spreads(self) -> Array:
        """The sd of a few draws, which costs far less than a sampled variance."""
        marginals = (each for subject in self.question.subjects for each in self._marginals(subject.term))
        try:
            return np.array(
                [to_float(each.sample(np.random.default_rng(0), 400)).std() for each in marginals]
            )
        except BayesError:
            return np.zeros(1)

    def _marginals(self, term: Term) -> list[Marginal]:
        if size_of(term) is None:
            return [marginal_of(self.posterior, term)]
        return list(Elements(self.posterior, term))


_EXTREME = "the model may be too extreme for floating point: try rescaling it, or a less extreme question"
_TOO_HARD = "try more informative priors, fewer unknowns, or a less extreme question"


def _half_width(marginal: Marginal) -> float:
    """A few draws are enough for a scale, where sampled quantiles could cost more than the answer did."""
    if marginal.method != Method.SAMPLING:
        return float(np.ptp(central(marginal, _SIXTH)) / 2)
    draws = to_float(marginal.sample(np.random.default_rng(0), 1000))
    return float(np.ptp(np.quantile(draws, [float(_SIXTH), float(1 - _SIXTH)])) / 2)


def _matched(spreads: Array, size: Floats, row: int | None) -> Floats:
    """The spreads that belong to a number, which is one row of the answer or all of them."""
    if row is not None and len(spreads) > 1:
        return float(spreads[row])
    return spreads if spreads.shape == np.shape(size) else spreads.min()


def _has_digits(error: Floats, size: Floats, digits: int) -> Mask:
    """An error of up to one unit in the last digit of a number that starts with 1."""
    return (error <= size * 10.0 ** (1 - digits) + _UNDERFLOW) & (error < math.inf)


def _worst_share(error: Floats, scale: Floats, met: Mask) -> float:
    return float(np.max(np.where(met, 0.0, np.divide(error, scale))))


def _numbers(answer: Answer, row: int | None = None) -> list[tuple[Estimate | Weight, int | None]]:
    """Each with its row. A distribution is left out, since it checks each part and shows those that pass."""
    if isinstance(answer, Number):
        return [(answer.number, row)]
    if isinstance(answer, Region):
        return [(end, row) for end in answer.estimates()]
    if isinstance(answer, Test):
        return [(number, row) for number in answer.as_row().values()]
    if not isinstance(answer, Rows):
        return []
    found = [each for position, part in enumerate(answer.answers) for each in _numbers(part, position)]
    return found if answer.batch is None else found + _numbers(answer.batch)
