"""One answer for each key. The rows stay arrays until one of them is asked for."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, scalar, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.silence import silenced
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.distribution import Distribution
from bayeslang.questions.answers.region import Region
from bayeslang.questions.answers.simple import Samples, Single
from bayeslang.render import tables
from bayeslang.render.blocks import Aside, Block, Headline
from bayeslang.render.plain import key_text, plain_keys
from bayeslang.render.quantities import spread, stacked
from bayeslang.render.tables import LONG, SHORTENED, Columns, Headed

if TYPE_CHECKING:
    from bayeslang.questions.answers.answer import AnyAnswer


_MISSING = Estimate(math.nan, 0.0, Method.EXACT)


class Rows(Answer):
    """Acts as a read-only dict from keys to answers."""

    kind = "rows"

    index: Array
    """The keys, in order."""
    heading: str = "key"
    """What the keys are values of."""
    batch: Answer | None = None
    """All the rows as one answer whose numbers are arrays, where they are alike."""
    answers: tuple[Answer, ...] = ()
    """Or else each row's own."""
    summarised: bool = False
    """Whether a finite number shows its summary alone, so that it fits beside the other rows."""

    @staticmethod
    def of(
        keys: Sequence[Value] | Array, answers: Sequence[Answer], question: str, heading: str = "key"
    ) -> "Rows":
        """Rows from one finished answer each."""
        index = keys if isinstance(keys, np.ndarray) else arithmetic.array(keys)
        notes = tuple(dict.fromkeys(note for answer in answers for note in answer.notes))
        return Rows(index=index, answers=tuple(answers), question=question, heading=heading, notes=notes)

    @property
    def value(self) -> dict[Any, Any]:
        if self.batch is None or not len(self):
            return {key: each.value for key, each in zip(self.keys(), self.answers, strict=True)}
        return dict(zip(self.keys(), _by_row(self.batch.value, self.at(0).value, len(self)), strict=True))

    @property
    def columns(self) -> Columns | None:
        """The rows as a table, without the keys; None where they are too unlike for one.

        Numbers, truths and labels give `value`; single intervals `lower` and `upper`, and `mass` if that
        is not the level; tests their four parts; distributions their parameters and summary.
        NaN stands for a number that a row lacks.
        """
        if isinstance(self.batch, Single):
            return {"value": self.batch.number}
        if self.batch is not None:
            arguments = dict(self.batch.arguments) if isinstance(self.batch, Distribution) else {}
            return {name: spread(each, len(self)) for name, each in (arguments | self.batch.as_row()).items()}
        rows = [(_summary(each) if self.summarised else each).as_row() for each in self.answers]
        if not rows or not all(rows):
            return None
        names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
        return {name: stacked([row.get(name, _MISSING) for row in rows]) for name in names}

    @property
    def estimate(self) -> Estimate:
        """Rows of single values, as one array."""
        column = self._column("value")
        return column.estimate() if isinstance(column, Weight) else column

    @property
    def lower(self) -> Array:
        """For rows of single intervals: the lower ends."""
        return np.array(to_float(self._column("lower").value))

    @property
    def upper(self) -> Array:
        return np.array(to_float(self._column("upper").value))

    def _column(self, name: str) -> Any:
        columns = self.columns or {}
        if name not in columns:
            raise BayesError(f"these rows have no `{name}` column", "`rows[key]` is one row's answer")
        return columns[name]

    @property
    def size(self) -> int:
        return sum(each.size for each in self.answers) or len(self)

    def estimates(self) -> Iterable[Estimate]:
        parts = self.answers if self.batch is None else (self.batch,)
        return (estimate for part in parts for estimate in part.estimates())

    def at(self, position: int) -> Answer:
        return self.answers[position] if self.batch is None else self.batch.at(position)

    def row(self, position: int) -> "AnyAnswer":
        """The answer in the row at `position`, counting from 0."""
        key = key_text(scalar(self.index[position]))
        with silenced():
            answer: Any = self.at(position)
        return answer.replace(question=f"{self.question} [{key}]")  # type: ignore[no-any-return]

    def keys(self) -> list[Any]:
        return plain_keys(self.index)

    def values(self) -> "Iterator[AnyAnswer]":
        return map(self.row, range(len(self)))

    def items(self) -> "Iterator[tuple[Any, AnyAnswer]]":
        return zip(self.keys(), self.values(), strict=True)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {key: position for position, key in enumerate(self.keys())}

    def __getitem__(self, key: Value) -> "AnyAnswer":
        return self.row(self._positions[key])

    def get(self, key: Value, default: Any = None) -> Any:
        return self.row(self._positions[key]) if key in self._positions else default

    def __contains__(self, key: Value) -> bool:
        return key in self._positions

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.index)

    def to_frame(self, backend: str = "pandas") -> Any:
        """A data frame of `pandas`, `polars` or `pyarrow`. A set in several pieces has a row for each."""
        from bayeslang.questions.answers.frames import frame, one_below_another

        columns, keys = self.columns, self.index
        if columns is None:
            columns, lengths = one_below_another([_long(answer) for answer in self.values()])
            keys = np.repeat(keys, lengths)
        return frame({"key" if self.heading in columns else self.heading: keys, **columns}, backend)

    def tables(self) -> Iterator[Headed]:
        if (columns := self.columns) is not None:
            yield [(self.heading, self.index), *columns.items()]
            return
        for position in range(len(self)):
            for table in self.at(position).tables():
                keys = np.repeat(self.index[[position]], tables.length(table[0][1]))
                yield [(self.heading, keys), *table]

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        if (columns := self.columns) is not None:
            first = self.row(0) if len(self) else None
            if isinstance(first, Distribution):
                columns = {tables.QUANTILES.get(name, name): column for name, column in columns.items()}
            yield self._headline(self.batch.family or "" if isinstance(self.batch, Distribution) else "")
            headed = [(self.heading, self.index), *columns.items()]
            yield tables.grid(headed, range(len(self)), digits) if whole else tables.shortened(headed, digits)
        else:
            yield Headline(self.question, "", "", "")
            for position in range(len(self)) if whole else tables.ends(len(self)):
                key = key_text(arithmetic.scalar(self.index[position]))
                yield from (
                    self.row(position).replace(question=f"{self.heading} = {key}").blocks(digits, whole)
                )
        if len(self) > LONG and not whole:
            yield Aside(f"{SHORTENED} of {len(self):,} rows")

    def _glimpse(self) -> str:
        first = (f"{key_text(scalar(self.index[i]))}: {self.row(i)._glimpse()}" for i in range(len(self))[:3])
        return f"{{{', '.join(first)}{f', … {len(self):,} rows' if len(self) > 3 else ''}}}"


def _summary(answer: Answer) -> Answer:
    return answer.replace(values=None) if isinstance(answer, Distribution) else answer


def _by_row(batch: Any, first: Any, count: int) -> Iterable[Any]:
    """Each row's `value`, from the first row's and the batch's, which has a list where the rows differ."""
    if isinstance(first, dict):
        rows = zip(*(_by_row(batch[name], part, count) for name, part in first.items()), strict=True)
        return (dict(zip(first, row, strict=True)) for row in rows) if first else ({} for _ in range(count))
    if isinstance(first, list):
        return map(list, zip(*map(_by_row, batch, first, repeat(count)), strict=True))
    return batch if isinstance(batch, list) else repeat(batch, count)


def _long(answer: Answer) -> Columns:
    """An answer that takes several rows of a frame."""
    match answer:
        case Region(labels=None):
            return dict(zip(("lower", "upper"), np.array(answer.intervals, float).T, strict=True))
        case Region(labels=tuple(labels)):
            return {"value": np.array([key_text(label) for label in labels], object)}
        case Samples():
            return {"value": answer.draws}
        case Distribution(values=np.ndarray() as values, posterior=Weight() as weights):
            return {"value": values, "probability": weights}
    raise BayesError("these rows do not make a table", "`rows[key]` is one row's answer")
