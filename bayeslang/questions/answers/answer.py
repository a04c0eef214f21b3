"""What all answers share."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, dataclass_transform

import numpy as np

from bayeslang import render
from bayeslang.errors import escaped
from bayeslang.numerics.arithmetic import array
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.render import numbers
from bayeslang.render.blocks import Block, Headline
from bayeslang.render.plain import strict
from bayeslang.render.quantities import STANDARD_ERRORS, ShownNumber, stacked
from bayeslang.render.tables import Headed


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """A frozen dataclass at a tenth of the cost to define and to make."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"an answer cannot be changed, so `{name}` is read-only")

    __delattr__ = __setattr__

    def replace(self, **fields: Any) -> Self:
        """A copy with other values for some fields."""
        return type(self)(**self.__dict__ | fields)


class Answer(Record):
    """The answer to one statement."""

    kind: ClassVar[str]

    question: str = ""
    """The question as it was understood, such as `P(a > 1 given b > 1)`."""
    notes: tuple[str, ...] = ()
    line: int | None = None
    query: str = ""
    """The statement as it was written."""

    @property
    def value(self) -> Any:
        raise NotImplementedError

    @property
    def exact(self) -> Fraction | None:
        """The value as a fraction, if it is a rational number."""
        return None

    @property
    def log(self) -> float | None:
        """For a probability, odds or evidence: the logarithm, which never under- or overflows."""
        return None

    @property
    def method(self) -> str | None:
        """`exact`, `closed form`, `quadrature` or `sampling`."""
        methods = [estimate.method for estimate in self.estimates()]
        return str(Method(max(methods))) if methods else None

    @property
    def abs_error(self) -> float | None:
        """A bound on the absolute error of every number in `value`; if sampled, three standard errors."""
        return max((float(np.max(each.error, initial=0.0)) for each in self.estimates()), default=None)

    @property
    def size(self) -> int:
        """How many values it counts as, against the limit on output."""
        return 1

    def estimates(self) -> Iterable[Estimate]:
        """The numbers in `value`, each with its own error."""
        return ()

    def at(self, position: int) -> "Answer":
        """One row of a batch, which is an answer whose numbers are arrays."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The answer as strict JSON data, in which infinities are the strings "inf" and "-inf"."""
        exact = self.exact
        return {
            "line": self.line,
            "query": self.query,
            "kind": self.kind,
            "value": strict(self.value),
            "exact": None if exact is None else str(exact),
            "log": strict(self.log),
            "method": self.method,
            "abs_error": strict(self.abs_error),
            "notes": list(self.notes),
        }

    def blocks(self, digits: int, whole: bool = False) -> Iterator[Block]:
        """What it says, for `render` to lay out. Unless `whole`, a long table is shortened."""
        raise NotImplementedError

    def as_row(self) -> dict[str, ShownNumber]:
        """The answer as one row of a table; empty if it does not fit in one."""
        return {}

    def tables(self) -> Iterator[Headed]:
        """Its numbers with every digit, as tables to write one below the other."""
        row = [(name, stacked([cell])) for name, cell in self.as_row().items()]
        yield row or [("text", array([str(self)]))]

    def _headline(self, result: str = "") -> Headline:
        method = self.method or ""
        if method == str(Method.SAMPLING) and (error := self.abs_error):
            method += f", standard error at most {numbers.decimal(error / STANDARD_ERRORS, 2)}"
        link = ": " if self.question and result else ""
        return Headline(self.question, link, result, method, self._error_bound())

    def _error_bound(self) -> str:
        if self.method in (str(Method.SAMPLING), str(Method.EXACT)) or not (error := self.abs_error):
            return ""
        return f"error at most {numbers.bound(error)}"

    def __float__(self) -> float:
        raise TypeError(f"the answer to `{self.query}` is a {type(self).__name__}, not a Number")

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Answer) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.kind, self.line, self.query))

    def __repr__(self) -> str:
        parts = [self.question and f"{self.question}:", self._glimpse(), self.method and f"({self.method})"]
        return escaped(f"<{type(self).__name__} {' '.join(filter(None, parts))}>")

    def _glimpse(self) -> str:
        import reprlib

        return reprlib.repr(self.value)

    def __str__(self) -> str:
        return render.text(self)

    def _repr_html_(self) -> str | None:
        return render.html(self)


if TYPE_CHECKING:

    class AnyAnswer(Answer, Any):  # type: ignore[misc]
        """To a type checker, an answer whose kind only the script knows: it may be used as any of them."""
