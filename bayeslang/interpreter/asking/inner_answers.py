"""A question's answer for each value of the variables that it is given, found when it is first needed."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import AccuracyError, ImpossibleError, ImproperError, UndefinedError
from bayeslang.inference.cases.batches import BatchPlan
from bayeslang.inference.posterior import Posterior
from bayeslang.interpreter.asking.posing import Posed
from bayeslang.interpreter.values.error_sources import Perturbation
from bayeslang.model.expression import Expr
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, is_exact, to_float
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.distinct import row_groups
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.ask import ask

_FEWEST_IN_A_BATCH = 200
"""Fewer are asked one by one, which is quick enough and more often exact."""
_DENOMINATOR = 630_000
"""A multiple of the denominators of the thresholds that people write: four decimals, ninths and sevenths."""


class InnerAnswers:
    def __init__(self, posed: Posed) -> None:
        self.posed = posed
        self._singles: dict[tuple[Value, ...], Estimate | None] = {}
        self._batches: dict[tuple[bytes, ...], Estimate | None] = {}

    def estimates(self) -> Iterable[Estimate]:
        return filter(None, (*self._singles.values(), *self._batches.values()))

    def values(self, row: int | None, perturbation: Perturbation | None, *given: Value) -> Value:
        """The answer, or one `row` of it, for each element of the arrays. NaN where they are impossible."""
        shape = shape_of(*given)
        if row is None and math.prod(shape) >= _FEWEST_IN_A_BATCH and self._plan:
            columns = [arithmetic.simplest(arithmetic.broadcast(x, shape).ravel()) for x in given]
            if all(column.dtype.kind in "bi" for column in columns):
                groups, firsts = row_groups(columns)
                if len(firsts) >= _FEWEST_IN_A_BATCH and (found := self._batch([x[firsts] for x in columns])):
                    values = np.asanyarray(perturbation.value(found) if perturbation else found.value)
                    return values[groups].reshape(shape)
        return arithmetic.elementwise(partial(self._value, row, perturbation), *given)

    def _value(self, row: int | None, perturbation: Perturbation | None, *given: Value) -> Value:
        if given not in self._singles:
            self._singles[given] = self._single(given)
        if (estimate := self._singles[given]) is None:
            return math.nan
        value = perturbation.value(estimate) if perturbation else estimate.value
        return value if row is None else arithmetic.scalar(np.asanyarray(value)[row])

    def _single(self, given: tuple[Value, ...]) -> Estimate | None:
        posterior, question, conditions, _ = self.posed
        try:
            return ask(conditions.at(posterior, given), question).estimate  # type: ignore[attr-defined, no-any-return]
        except ImpossibleError:
            return None

    @cached_property
    def _plan(self) -> BatchPlan | None:
        posterior, question, conditions, _ = self.posed
        if len(question.subjects) != 1 or isinstance(question.argument, Expr):
            return None
        plan = posterior.batch_plan(conditions.variables, [question.subject.term])
        return plan if plan.is_conjugate else None

    def _batch(self, columns: list[Array]) -> Estimate | None:
        """None if some row has no answer. Asked alone, it will say why."""
        if (key := tuple(column.tobytes() for column in columns)) not in self._batches:
            try:
                self._batches[key] = self._with_ties_settled(self._asked_at_once(columns), columns)
            except (AccuracyError, ImproperError, UndefinedError):
                self._batches[key] = None
        return self._batches[key]

    def _asked_at_once(self, columns: list[Array]) -> Estimate:
        assert self._plan is not None
        question, ((term,), possible) = self.posed.question, self._plan.run(columns)
        answer = ask(Posterior(), question._replace(subjects=(question.subject._replace(term=term),)))
        value, error, method = answer.estimate  # type: ignore[attr-defined]
        places = np.where(possible, possible.cumsum() - 1, -1)
        padded = value if possible.all() else arithmetic.joined([value, np.array([math.nan])])
        return Estimate(padded[places], np.append(np.broadcast_to(error, len(value)), 0.0)[places], method)

    def _with_ties_settled(self, found: Estimate, columns: list[Array]) -> Estimate:
        """A row that may equal a threshold is asked alone, where symmetry or fractions can show it."""
        if is_exact(found.value):
            return found
        multiples = to_float(found.value) * _DENOMINATOR
        may_tie = np.abs(multiples - np.rint(multiples)) <= found.error * _DENOMINATOR
        if self.posed.question.word in ("prob", "cdf"):
            may_tie &= (
                np.rint(multiples) % _DENOMINATOR != 0
            )  # Most are all but certain, one way or the other.
        rows = np.flatnonzero(may_tie & (found.error > 0))
        if not len(rows):
            return found
        alone = [
            self._single(given) for given in zip(*(column[rows].tolist() for column in columns), strict=True)
        ]
        settled = Estimate.stack([each or Estimate.of(math.nan) for each in alone])
        places = np.arange(len(found.values))
        places[rows] = len(places) + np.arange(len(rows))
        values, errors = (
            arithmetic.joined([found.values, settled.values]),
            np.append(found.error, settled.error),
        )
        return Estimate(values[places], errors[places], max(found.method, settled.method))
