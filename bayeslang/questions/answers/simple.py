"""Answers that are one value, or a few."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, SupportsFloat

from bayeslang.numerics.arithmetic import Array, is_exact, one_number, to_float
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.answer import Answer
from bayeslang.render import constants, numbers, quantities
from bayeslang.render.blocks import Block, Headline, Verbatim
from bayeslang.render.plain import plain
from bayeslang.render.quantities import ShownNumber
from bayeslang.render.tables import Headed, Stack, TextGrid


class Single(Answer):
    """One value with its error."""

    estimate: Estimate
    weight: Weight | None = None
    """For a probability, odds or evidence: the same number in a form that never under- or overflows."""

    @property
    def number(self) -> ShownNumber:
        return self.weight or self.estimate

    def estimates(self) -> Iterable[Estimate]:
        return (self.estimate,)

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield self._headline(quantities.decimal(self.estimate, digits))

    def as_row(self) -> dict[str, ShownNumber]:
        return {"value": self.number}


class Number(Single):
    kind = "number"

    @property
    def value(self) -> float:
        number: float = plain(self.estimate.value)
        return number

    @property
    def exact(self) -> Fraction | None:
        value, error, _ = self.estimate
        return Fraction(one_number(value)) if is_exact(value) and error == 0 else None

    @property
    def log(self) -> float | None:
        return None if self.weight is None else float(self.weight.log)

    def at(self, position: int) -> Answer:
        return single(quantities.cell(self.number, position))

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield self._sentence(digits)

    def _sentence(self, digits: int) -> Headline:
        quantity = self.number
        method, bound = str(self.method), self._error_bound()
        if quantity.method == Method.SAMPLING:
            method += f", standard error {quantities.standard_error(quantity)}"
        elif (error := float(self.estimate.error)) > abs(self.value) / 200:  # Hardly a digit is left.
            method, bound = f"{method}, error at most {numbers.decimal(error, 2)}", ""
        forms = quantities.both(quantity, digits)
        if self.question in ("", *forms[:1]):
            return Headline("", "", " = ".join(forms), method, bound)
        return Headline(
            self.question, " = ", " = ".join(f for f in forms if f != self.question), method, bound
        )

    def __float__(self) -> float:
        return float(self.value)

    def __bool__(self) -> bool:
        return bool(self.estimate.value != 0) if self.weight is None else not self.weight.is_zero

    def __round__(self, digits: int | None = None) -> float:
        return round(self.value, digits)

    def __lt__(self, other: SupportsFloat) -> bool:
        return self.value < float(other)

    def __le__(self, other: SupportsFloat) -> bool:
        return self.value <= float(other)

    def __gt__(self, other: SupportsFloat) -> bool:
        return self.value > float(other)

    def __ge__(self, other: SupportsFloat) -> bool:
        return self.value >= float(other)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def _glimpse(self) -> str:
        exact = self.exact
        if exact is not None and exact.denominator > 1 and len(str(exact)) <= 30:
            return f"{self.value!r} = {exact}"
        if self.log is not None and 700 < abs(self.log) < float("inf"):
            return f"exp({self.log!r})"
        return repr(self.value)


class Truth(Single):
    kind = "truth"

    @property
    def value(self) -> bool:
        return bool(self.estimate.value)

    def __bool__(self) -> bool:
        return self.value


class Label(Single):
    """A label, or a tuple."""

    kind = "label"

    @property
    def value(self) -> Any:
        return plain(self.estimate.value)


def single(number: ShownNumber, question: str = "", notes: tuple[str, ...] = ()) -> Single:
    """The answer of the kind that suits the value."""
    if isinstance(number, Weight):
        return Number(estimate=number.estimate(), weight=number, question=question, notes=notes)
    value = number.value
    kind = Truth if isinstance(value, bool) else Label if isinstance(value, (str, tuple)) else Number
    return kind(estimate=number, question=question, notes=notes)


class Test(Answer):
    """A hypothesis against its negation. Both ratios are null to alternative."""

    __test__ = False  # For applications that import it into a pytest module.
    kind = "test"

    null: Number
    alternative: Number
    odds: Number
    bayesfactor: Number | None
    """None where the prior odds do not exist."""

    @staticmethod
    def of(parts: Mapping[str, ShownNumber]) -> "Test":
        numbers = {name: single(weight, name) for name, weight in parts.items()}
        return Test(**{"bayesfactor": None, **numbers})  # type: ignore[arg-type]

    @property
    def parts(self) -> dict[str, Number | None]:
        return {name: getattr(self, name) for name in ("null", "alternative", "odds", "bayesfactor")}

    @property
    def value(self) -> dict[str, float | None]:
        return {name: None if part is None else part.value for name, part in self.parts.items()}

    def estimates(self) -> Iterable[Estimate]:
        return [part.estimate for part in self.parts.values() if part is not None]

    def at(self, position: int) -> Answer:
        rows = {name: part.at(position) for name, part in self.parts.items() if part is not None}
        return self.replace(**{name: row.replace(question=name) for name, row in rows.items()})

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield self._headline()._replace(method=str(self.method))
        named = zip(("P(true)", "P(false)", "odds", "Bayes factor"), self.parts.values(), strict=True)
        parts = [part.replace(question=name)._sentence(digits) for name, part in named if part]
        stacks = [Stack("", [part.question for part in parts]), Stack("", [part.result for part in parts])]
        if self.method == str(Method.SAMPLING):
            stacks.append(Stack("", [part.method.partition(", ")[2] for part in parts]))
        yield TextGrid(stacks)

    def as_row(self) -> dict[str, ShownNumber]:
        return {name: part.number for name, part in self.parts.items() if part is not None}


class Samples(Answer):
    kind = "samples"

    draws: Array
    """Read-only."""

    @property
    def value(self) -> list[Any]:
        draws: list[Any] = plain(self.draws)
        return draws

    @property
    def method(self) -> str:
        return str(Method.SAMPLING)

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        """All of the draws, since that many were asked for."""
        listed = constants.listed([constants.value(draw, digits) for draw in self.draws.tolist()])
        yield Headline(self.question, ": ", listed, "")

    def tables(self) -> Iterator[Headed]:
        yield [("value", self.draws)]

    @property
    def size(self) -> int:
        return len(self.draws)

    def __len__(self) -> int:
        return len(self.draws)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        numbers = self.draws.dtype == object and is_exact(self.draws)
        draws = to_float(self.draws) if numbers else self.draws
        return draws.astype(dtype or draws.dtype, copy=bool(copy))


class Text(Answer):
    """What `print`, `show` and `help` write."""

    kind = "text"

    text: str

    @property
    def value(self) -> str:
        return self.text

    @property
    def size(self) -> int:
        return 1 + len(self.text) // 10

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        yield Verbatim(self.text)
