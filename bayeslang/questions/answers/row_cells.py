"""How `Rows` holds its answers: as arrays where they are alike, and else one by one."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from bayeslang.distributions.marginal import Marginal
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, scalar
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.distribution import Distribution, Summary
from bayeslang.questions.answers.region import Region
from bayeslang.questions.answers.simple import Test, single, weighed
from bayeslang.render.plain import plain
from bayeslang.render.quantities import stacked
from bayeslang.render.tables import Columns

Numbers = TypeVar("Numbers", Estimate, Weight)
_MISSING = Estimate(math.nan, 0.0, Method.EXACT)


class RowCells:
    def answer(self, position: int) -> Answer:
        raise NotImplementedError

    def values(self) -> Iterable[Any]:
        """Each row's `value`."""
        raise NotImplementedError

    def columns(self) -> Columns | None:
        """NaN stands for a number that a row lacks."""
        raise NotImplementedError

    def estimates(self) -> Iterable[Estimate]:
        raise NotImplementedError

    def parts(self) -> Iterable[Answer | Estimate | Weight]:
        """What is held, in the form in which it is held."""
        return self.estimates()


class Singles(RowCells):
    def __init__(self, column: Estimate | Weight) -> None:
        self.column = column

    def answer(self, position: int) -> Answer:
        if isinstance(self.column, Weight):
            return weighed(self.column[position])
        return single(self.column.at(position))

    def values(self) -> Iterable[Any]:
        return plain(self.estimates()[0].value)  # type: ignore[no-any-return]

    def columns(self) -> Columns:
        return {"value": self.column}

    def parts(self) -> Iterable[Estimate | Weight]:
        return (self.column,)

    def estimates(self) -> tuple[Estimate]:
        return (self.column.estimate() if isinstance(self.column, Weight) else self.column,)


class Intervals(RowCells):
    """Credible sets that are one interval each."""

    def __init__(self, level: Value, shape: str, lower: Estimate, upper: Estimate, held: Estimate) -> None:
        self.level, self.shape, self.lower, self.upper, self.held = level, shape, lower, upper, held

    def answer(self, position: int) -> Answer:
        lower, upper, held = (each.at(position) for each in (self.lower, self.upper, self.held))
        return Region(level=self.level, shape=self.shape, ends=((lower, upper),), held=held)

    def values(self) -> Iterable[Any]:
        return ([[a, b]] for a, b in zip(plain(self.lower.value), plain(self.upper.value), strict=True))

    def columns(self) -> Columns:
        columns: Columns = {"lower": self.lower, "upper": self.upper}
        return columns | {"mass": self.held} if np.ndim(self.held.value) else columns

    def estimates(self) -> Iterable[Estimate]:
        return self.lower, self.upper


class Tests(RowCells):
    def __init__(self, weights: dict[str, Weight]) -> None:
        self.weights = weights

    def answer(self, position: int) -> Answer:
        return Test.of({name: each[position] for name, each in self.weights.items()})

    def values(self) -> Iterable[Any]:
        rows = zip(*(plain(each.value) for each in self.estimates()), strict=True)
        blank = dict.fromkeys(self.answer(0).value)
        return (blank | dict(zip(self.weights, row, strict=True)) for row in rows)

    def columns(self) -> Columns:
        return dict(self.weights)

    def estimates(self) -> Iterable[Estimate]:
        return [each.estimate() for each in self.weights.values()]

    def parts(self) -> Iterable[Weight]:
        return self.weights.values()


class Members(RowCells):
    """Distributions of one family, whose parameters are arrays."""

    def __init__(self, batch: Distribution, family: type[Marginal], size: int) -> None:
        self.batch, self.family, self.size = batch, family, size

    def answer(self, position: int) -> Answer:
        arguments = tuple((name, each.at(position)) for name, each in self.batch.arguments)
        summary = Summary(*(each and each.at(position) for each in self.batch.summary))
        marginal = self.family(*(each.value for _, each in arguments))
        return self.batch.replace(marginal=marginal, arguments=arguments, summary=summary)

    def values(self) -> Iterable[Any]:
        names, blank = [name for name, _ in self.batch.arguments], self.answer(0).value
        numbers = *self.batch.summary, *(each for _, each in self.batch.arguments)
        columns = [plain(spread(each, self.size).value) for each in numbers if each]
        for mean, sd, median, lower, upper, *values in zip(*columns, strict=True):
            parameters = dict(zip(names, values, strict=True))
            yield blank | {
                "parameters": parameters,
                "mean": mean,
                "sd": sd,
                "median": median,
                "interval": [lower, upper],
            }

    def columns(self) -> Columns:
        numbers = {**dict(self.batch.arguments), **self.batch.summary._asdict()}
        return {name: spread(each, self.size) for name, each in numbers.items() if each}

    def estimates(self) -> Iterable[Estimate]:
        return self.batch.estimates()

    def parts(self) -> Iterable[Answer]:
        return (self.batch,)


def spread(numbers: Numbers, size: int) -> Numbers:
    """The same numbers with one element for each of `size` rows."""
    if isinstance(numbers, Weight):
        return numbers.rearranged(lambda each: np.broadcast_to(each, size))
    value = (
        numbers.value if isinstance(numbers.value, np.ndarray) else arithmetic.array([scalar(numbers.value)])
    )
    return Estimate(np.broadcast_to(value, size), np.broadcast_to(numbers.error, size), numbers.method)


class Separate(RowCells):
    def __init__(self, answers: Sequence[Answer]) -> None:
        self.answers = tuple(answers)

    def answer(self, position: int) -> Answer:
        return self.answers[position]

    def values(self) -> Iterable[Any]:
        return (answer.value for answer in self.answers)

    def columns(self) -> Columns | None:
        rows = [answer.as_row() for answer in self.answers]
        if not rows or not all(rows):
            return None
        names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
        return {name: stacked([row.get(name, _MISSING) for row in rows]) for name in names}

    def estimates(self) -> Iterable[Estimate]:
        return (estimate for answer in self.answers for estimate in answer.estimates())

    def parts(self) -> Iterable[Answer]:
        return self.answers


class Summaries(Separate):
    """In these rows a finite number has its summary alone, so that it fits beside the others."""

    def columns(self) -> Columns | None:
        rows = [x.replace(values=None) if isinstance(x, Distribution) else x for x in self.answers]
        return Separate(rows).columns()
