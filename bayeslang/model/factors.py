"""Factors: what observations multiply the prior by. A factor with vectors is a product over its rows."""

from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from bayeslang.caching import Cache, cached_property
from bayeslang.distributions.parameters import Sufficient
from bayeslang.errors import BayesError
from bayeslang.model import operators as ops
from bayeslang.model.expression import Point, Substitution, Term, Variable, common_size, variables_of
from bayeslang.model.laws import Law, Parametric, TermChange
from bayeslang.model.vectors import take
from bayeslang.numerics.arithmetic import Floats, to_float
from bayeslang.numerics.interval import Interval
from bayeslang.numerics.weight import Weight


class Factor:
    """Immutable, and compared by identity."""

    @property
    def terms(self) -> tuple[Term, ...]:
        raise NotImplementedError

    def map(self, change: TermChange) -> "Factor":
        """The same factor with each term changed."""
        raise NotImplementedError

    def substituted(self, replace: Substitution) -> "Factor":
        return self if replace.variables.isdisjoint(self.variables) else self.map(replace)

    @cached_property
    def variables(self) -> frozenset[Variable]:
        return variables_of(self.terms)

    @cached_property
    def size(self) -> int | None:
        """The number of rows; None for a single one."""
        return common_size(self.terms)

    def rows(self, index: Term) -> "Factor":
        """The factor of one row, or of several."""
        return self.map(lambda term: take(term, index))

    @cached_property
    def first_row(self) -> "Factor":
        return self.rows(0)

    def likelihood(self, point: Point) -> Weight:
        """The product over the rows at a batch of points, exact where the points are."""
        raise NotImplementedError

    @cached_property
    def cache(self) -> Cache:
        """Work that rests on this factor, and lasts as long as it does."""
        return Cache(4)


class ObservedDraws(Factor):
    """Independent draws from `law`, of which `data` says what is known, and lastly their weight."""

    def __init__(self, law: Law, *data: Term) -> None:
        self.law, self.data = law, data

    @property
    def weight(self) -> Term:
        return self.data[-1]

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.law.terms, *self.data)

    @cached_property
    def variables(self) -> frozenset[Variable]:
        return self.law.parents | variables_of(self.data)

    @cached_property
    def size(self) -> int | None:
        size = common_size(self.data)
        return self.law.size if size is None else size

    def map(self, change: TermChange) -> Self:
        return type(self)(self.law.map(change), *map(change, self.data))

    def with_weight(self, weight: Term) -> Self:
        return type(self)(self.law, *self.data[:-1], weight)

    def rows(self, index: Term) -> Factor:
        return type(self)(self.law.element(index), *(take(term, index) for term in self.data))

    def likelihood(self, point: Point) -> Weight:
        return self._weighted(point) if self.size is None else self.row_likelihoods(point).product()

    def row_likelihoods(self, point: Point) -> Weight:
        rows = self._weighted(point)
        if self.size is None or (len(rows.shape) > point.ndim and rows.shape[0] == self.size):
            return rows
        shape = np.broadcast_shapes(rows.shape, (self.size,) + (1,) * point.ndim)
        return rows.rearranged(lambda values: np.broadcast_to(values, shape))

    def _weighted(self, point: Point) -> Weight:
        each = self._one_draw(point)
        return each if ops.is_number(self.weight, 1) else each ** point.value(self.weight)

    def _one_draw(self, point: Point) -> Weight:
        return self.law.mass(point.value(self.data[0]), point)


class Observation(ObservedDraws):
    """Draws equal to `value`, each counted `weight` times."""

    def __init__(self, law: Law, value: Term, weight: Term = 1) -> None:
        super().__init__(law, value, weight)
        self.value = value


class NormalSummary(ObservedDraws):
    """`weight` normal draws known by their `mean` and their `scatter`, the sum of squares about it.

    `scatter` is None where it was not given; then the sd is known, and there is no evidence.
    """

    def __init__(self, law: Law, mean: Term, scatter: Term, weight: Term) -> None:
        super().__init__(law, mean, scatter, weight)
        self.mean, self.scatter = mean, scatter

    def _weighted(self, point: Point) -> Weight:
        if self.scatter is None:
            return super()._weighted(point)
        sd = to_float(point.value(self.law.terms[1]))
        return super()._weighted(point) * Weight(-to_float(point.value(self.scatter)) / sd / sd / 2)


def check_spread_is_known(factors: Iterable[Factor]) -> None:
    """For a question about the evidence."""
    if any(isinstance(factor, NormalSummary) and factor.scatter is None for factor in factors):
        raise BayesError("the evidence depends on the spread of the data", "add `sd = …` to the `summary`")


class Censored(ObservedDraws):
    """Draws known only to lie above `low` and at most `high`, each counted `weight` times."""

    def __init__(self, law: Law, low: Term, high: Term, weight: Term = 1) -> None:
        super().__init__(law, low, high, weight)
        self.low, self.high = low, high

    def _one_draw(self, point: Point) -> Weight:
        return self.law.chance(
            Interval(point.value(self.low), point.value(self.high), low_closed=False), point
        )


class Condition(Factor):
    """An event that holds."""

    def __init__(self, event: Term) -> None:
        self.event = event

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.event,)

    def map(self, change: TermChange) -> Factor:
        return Condition(change(self.event))

    def likelihood(self, point: Point) -> Weight:
        holds = point.value(self.event)
        return Weight.of(np.all(holds, axis=0) if self.size is not None else holds != 0)


class LogFactor(Factor):
    """A factor that is known by its logarithm, a scalar, to within `error`."""

    def __init__(self, log: Term, error: float, is_bounded: bool = False, is_mixture: bool = False) -> None:
        self.log, self.error, self.is_bounded, self.is_mixture = log, error, is_bounded, is_mixture

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.log,)

    def map(self, change: TermChange) -> Factor:
        return LogFactor(change(self.log), self.error, self.is_bounded, self.is_mixture)

    def likelihood(self, point: Point) -> Weight:
        return Weight(to_float(point.value(self.log)), self.error)


class Potential(Factor):
    """Any other factor: `function` of the values of `arguments`, computed only when it is needed.

    With a `count`, the function weighs each of that many rows. Without, it reduces its vectors itself.
    """

    size = None

    def __init__(self, function: Callable[..., Weight], *arguments: Term, count: int | None = None) -> None:
        self.function, self.arguments, self.count = function, arguments, count

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.arguments

    def map(self, change: TermChange) -> Factor:
        return Potential(self.function, *map(change, self.arguments), count=self.count)

    def likelihood(self, point: Point) -> Weight:
        weight = self.function(*map(point.value, self.arguments))
        if self.count is None:
            return weight
        return weight**self.count if common_size(self.arguments) is None else weight.product()


PLAIN_LOGS: dict[Callable[..., Weight], Callable[..., Floats]] = {}
"""For a potential's function whose error is costly: the logarithm alone, which is all a density needs."""


class SummedOut(Potential):
    """A sum over discrete unknowns. It makes the model a mixture, and each call builds `tables` tables."""

    def __init__(self, function: Callable[..., Weight], *arguments: Term, tables: int) -> None:
        super().__init__(function, *arguments)
        self.tables = tables

    def map(self, change: TermChange) -> Factor:
        return SummedOut(self.function, *map(change, self.arguments), tables=self.tables)


def sufficient_of(draws: ObservedDraws) -> Sufficient | None:
    """The sums that hold all the information in these draws, if their family declares any."""
    if not isinstance(draws.law, Parametric):
        return None
    family = draws.law.family
    is_survival = family.is_memoryless and isinstance(draws, Censored) and ops.is_infinite(draws.high)
    return family.sufficient if is_survival or isinstance(draws, Observation) else None
