"""Asking the same of a scalar, or of each element of a vector."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import TypeVar

import numpy as np

from bayeslang.distributions.family import Family
from bayeslang.distributions.marginal import Marginal
from bayeslang.distributions.table import Table
from bayeslang.errors import AccuracyError, ImproperError, LimitError
from bayeslang.inference.posterior import Posterior
from bayeslang.model.expression import Expr, Term, as_array, size_of
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, to_float
from bayeslang.numerics.estimate import Estimate
from bayeslang.numerics.limits import check_time
from bayeslang.numerics.weight import ONE, Weight
from bayeslang.questions.answers import Answer, Rows
from bayeslang.questions.answers.simple import single
from bayeslang.questions.question import Question, Subject
from bayeslang.render.quantities import spread

T = TypeVar("T")
TAIL = Fraction(1, 40)
"""On each side of a 95% interval."""
NO_PRIOR = (ImproperError, AccuracyError, LimitError)
"""The failures after which a posterior is shown without its prior."""


def marginal_of(posterior: Posterior, term: Term) -> Marginal:
    """The distribution of a scalar, which may be a constant."""
    return posterior.marginal(term) if isinstance(term, Expr) else Table(arithmetic.array([term]), ONE)


class Elements:
    """The distributions of a vector's elements. `batch` is all of them as one, where they are alike."""

    def __init__(self, posterior: Posterior, vector: Term) -> None:
        self.size = size_of(vector) or 0
        if isinstance(vector, Expr):
            self._marginals = posterior.marginals(vector)
        else:
            self._marginals = [marginal_of(posterior, value) for value in as_array(vector).tolist()]
        self.batch = self._marginals[0] if len(self._marginals) == 1 < self.size else None

    def __getitem__(self, position: int) -> Marginal:
        check_time()
        return self._marginals[0].member(position) if len(self._marginals) == 1 else self._marginals[position]

    def mapped(self, ask: Callable[[Marginal], T]) -> list[T]:
        """What `ask` says of each. Members of a family that are the same are asked once."""
        if not isinstance(self.batch, Family):
            return list(map(ask, self))
        rows = zip(
            *(np.broadcast_to(np.asarray(value), self.size).tolist() for value in self.batch.values),
            strict=True,
        )
        kind = type(self.batch)
        once = cache(lambda *values: check_time() or ask(kind(*values)))  # type: ignore[func-returns-value]
        return [once(*row) for row in rows]

    def __iter__(self) -> Iterator[Marginal]:
        return map(self.__getitem__, range(self.size))


def vector_of(question: Question) -> Subject | None:
    """The subject whose keys are the answer's."""
    for subject in question.subjects:
        if size_of(subject.term) is not None:
            return subject
    return None


def rows(question: Question, parts: Answer | Sequence[Answer], notes: tuple[str, ...] = ()) -> Rows:
    """From a batch, or from an answer for each element."""
    index = (vector_of(question) or question.subject).index
    if isinstance(parts, Answer):
        return Rows(index=index, batch=parts, question=question.words, notes=notes)
    return Rows.of(index, parts, question.words)


def numbers(question: Question, result: Estimate | Weight, notes: tuple[str, ...] = ()) -> Answer:
    """A result as one value, or as one a row if the question is about a vector."""
    if (vector := vector_of(question)) is None:
        return single(result, question.words, notes)
    return rows(question, single(spread(result, len(vector.index))), notes)


def central(marginal: Marginal, tail: Fraction) -> Array:
    """The interval that leaves out `tail` on each side."""
    return np.array([to_float(marginal.quantile(tail, upper).value) for upper in (False, True)])
