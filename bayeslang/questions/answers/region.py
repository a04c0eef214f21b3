"""A credible set."""

from collections.abc import Iterable, Iterator
from typing import Any

from bayeslang.errors import BayesError
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Value, abs
from bayeslang.numerics.branching import shape_of
from bayeslang.numerics.estimate import Estimate
from bayeslang.questions.answers.answer import Answer
from bayeslang.render import quantities, tables
from bayeslang.render.blocks import Block
from bayeslang.render.plain import key_text, plain, strict
from bayeslang.render.quantities import ShownNumber
from bayeslang.render.tables import Headed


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

    def __contains__(self, value: Any) -> bool:
        if self.labels is not None:
            return value in self.labels
        return any(low <= value <= high for low, high in self.intervals)

    @property
    def size(self) -> int:
        return len(self.labels or self.ends)

    def estimates(self) -> Iterable[Estimate]:
        method = self.held.method
        return [end for pair in self.ends for end in pair] + [Estimate(self.held.value, 0.0, method)]

    def at(self, position: int) -> Answer:
        ((lower, upper),) = self.ends
        return self.replace(ends=((lower.at(position), upper.at(position)),), held=self.held.at(position))

    def members(self, digits: int) -> str:
        """The set as text."""
        if self.labels is None:
            pieces = [self.ends[i] for i in tables.ends(len(self.ends))]
            parts = [quantities.interval(low, high, digits) for low, high in pieces]
        else:
            parts = [key_text(self.labels[i]) for i in tables.ends(len(self.labels))]
        if left_out := len(self.labels or self.ends) - len(parts):
            parts.insert(-5, f"… {left_out:,} more …")
        return " ∪ ".join(parts) if self.labels is None else f"{{{', '.join(parts)}}}"

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        members = self.members(digits)
        excess = abs(arithmetic.to_float(arithmetic.subtract(self.held.value, self.level)))
        if excess > self.held.error + 1e-12:
            members += f", which holds {quantities.decimal(self.held, digits)}"
        yield self._headline(members)

    def as_row(self) -> dict[str, ShownNumber]:
        if len(self.ends) != 1:
            return {}
        row: dict[str, ShownNumber] = dict(zip(("lower", "upper"), self.ends[0], strict=True))
        is_level = not shape_of(self.held.value) and arithmetic.equal(self.held.value, self.level)
        return row if is_level else row | {"mass": self.held}

    def tables(self) -> Iterator[Headed]:
        if self.labels is None:
            lower, upper = zip(*self.ends, strict=True)
            yield [("lower", Estimate.stack(lower)), ("upper", Estimate.stack(upper))]
        else:
            yield [("value", arithmetic.array(self.labels))]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"mass": strict(self.mass)}
