"""What all answers share."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeAlias, dataclass_transform

import numpy as np

from bayeslang.errors import escaped
from bayeslang.numerics.arithmetic import Array
from bayeslang.numerics.estimate import Estimate, Method
from bayeslang.numerics.weight import Weight
from bayeslang.questions.answers.plain import strict

Column: TypeAlias = Array | Estimate | Weight
"""One cell a row: labels or other plain values, numbers with their errors, or probabilities."""
Columns: TypeAlias = dict[str, Column]
"""A table, by its headings."""


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Record:
    """A frozen dataclass at a tenth of the cost to define and to make."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"an answer cannot be changed, so `{name}` is read-only")

    __delattr__ = __setattr__

    def replace(self, **fields: Any) -> Self:
        """A copy with other values for some fields."""
        return type(self)(**self.__dict__ | fields)


class Answer(_Record):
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

    def estimates(self) -> Iterable[Estimate]:
        """The numbers in `value`, each with its own error."""
        return ()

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
        from bayeslang import render

        return render.text(self)

    def _repr_html_(self) -> str | None:
        from bayeslang import render

        return render.html(self)


if TYPE_CHECKING:

    class AnyAnswer(Answer, Any):  # type: ignore[misc]
        """To a type checker, an answer whose kind only the script knows: it may be used as any of them."""
