"""A credible set."""

from collections.abc import Iterable, Iterator
from typing import Any

from bayeslang.errors import BayesError
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers.answer import Answer
from bayeslang.questions.answers.plain import plain, strict


class Region(Answer):
    kind = "region"

    level: Value
    shape: str
    """`equal`, `shortest`, `lower` or `upper`."""
    held: Estimate
    """The mass in the set, which exceeds the level where points have mass."""
    ends: tuple[tuple[Estimate, Estimate], ...] = ()
    """The intervals in increasing order; for a discrete number, runs of neighbouring possible values."""
    labels: tuple[Value, ...] | None = None
    """The members, in place of `ends`, for a quantity that is not a number."""

    @property
    def intervals(self) -> list[list[float]]:
        return [[plain(low.value), plain(high.value)] for low, high in self.ends]

    @property
    def value(self) -> list[Any]:
        return self.intervals if self.labels is None else list(plain(self.labels))

    @property
    def lower(self) -> float:
        """The smallest value in the set. If the set has several intervals, `intervals` shows the gaps."""
        return self._end(0)

    @property
    def upper(self) -> float:
        return self._end(-1)

    @property
    def mass(self) -> float:
        return float(self.held.value)

    def _end(self, side: int) -> float:
        if not self.ends:
            raise BayesError("a set of labels has no lower or upper end", "`.value` lists its members")
        end: float = plain(self.ends[side][side].value)
        return end

    def __iter__(self) -> Iterator[float]:
        """So that `lower, upper = region` works, for a set that is one interval."""
        if len(self.ends) > 1:
            raise BayesError("this set is several intervals", "`.intervals` lists them")
        return iter((self.lower, self.upper))

    def __contains__(self, value: Value) -> bool:
        if self.labels is not None:
            return value in self.labels
        return any(low <= value <= high for low, high in self.intervals)

    def estimates(self) -> Iterable[Estimate]:
        method = self.held.method
        return [end for pair in self.ends for end in pair] + [Estimate(self.held.value, 0.0, method)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"mass": strict(self.mass)}
