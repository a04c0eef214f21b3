"""A question about terms, with the words in which its answer repeats it."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from bayeslang.model.expression import Expr, Term, Variable, size_of
from bayeslang.model.vectors import elements
from bayeslang.numerics import arithmetic
from bayeslang.numerics.arithmetic import Array, Value, is_exact, one_number
from bayeslang.render.plain import key_text, plain


class Subject(NamedTuple):
    """A quantity or an event that is asked about: a scalar or a vector, random or constant."""

    term: Term
    words: str
    keys: Array | None = None
    """A vector's keys; by default 1, 2, 3…"""
    is_prior: bool = False
    """Whether it is an unknown declared by `prior`, whose table shows its prior and likelihood."""

    @property
    def index(self) -> Array:  # type: ignore[override]
        return np.arange(1, (size_of(self.term) or 0) + 1) if self.keys is None else self.keys

    def elements(self) -> list["Subject"]:
        """Those of a vector, each named by its key. A scalar is its own."""
        if size_of(self.term) is None:
            return [self]
        pairs = zip(elements(self.term), self.index.tolist(), strict=True)
        return [Subject(term, f"{self.words}[{key_text(key)}]", None, self.is_prior) for term, key in pairs]


class Question(NamedTuple):
    """
    | word | subjects | argument |
    |---|---|---|
    | `posterior predict prob test mean median sd variance` | one | |
    | `plot` | its first quantity, if it has one | a `Figure` |
    | `mode` | one, or several for the joint mode | |
    | `odds bayesfactor` | an event, and optionally its rival | |
    | `independent covariance correlation` | two | |
    | `evidence` | none | |
    | `loo` | none | the observations, as `DrawSet`s |
    | `credible` | one | the level, by default 0.95 |
    | `quantile pdf cdf` | one | a constant, which may be a vector |
    | `sample` | one | the number of draws |
    | `value` | one constant | |
    """

    word: str
    subjects: tuple[Subject, ...] = ()
    given: str = ""
    """The words after `given`. The posterior that is asked is already conditioned on them."""
    argument: Any = None
    shape: str | None = None
    """Of a credible set; by default `equal`."""
    keys: Mapping[Variable, Array] = MappingProxyType({})
    """The keys of the model's indexed unknowns, for `explain` to show."""
    changes: str = ""
    """The words after `with`. The posterior is that of the changed model."""

    @property
    def supposing(self) -> str:
        """The words that end the question."""
        return (self.given and f" given {self.given}") + (self.changes and f" with {self.changes}")

    @property
    def subject(self) -> Subject:
        return self.subjects[0]

    def about(self, *terms: Term) -> "Question":
        """The same words, about other terms."""
        pairs = zip(self.subjects, terms, strict=True)
        return self._replace(subjects=tuple(subject._replace(term=term) for subject, term in pairs))

    @property
    def terms(self) -> list[Term]:
        """Those of the subjects, and then any point at which a function is asked for."""
        return [each.term for each in self.subjects] + [self.argument] * (self.word == "pdf")

    @property
    def words(self) -> str:
        """The question as it is understood."""
        names = [subject.words for subject in self.subjects]
        given = self.supposing
        match self.word:
            case "prob":
                return f"P({names[0]}{given})"
            case "credible":
                return f"{percent(self.argument)} {_SHAPES[self.shape or 'equal']} for {names[0]}{given}"
            case "odds" | "bayesfactor":
                return f"{_NOUNS.get(self.word, self.word)} for {' against '.join(names)}{given}"
            case "quantile" | "pdf" | "cdf":
                is_single = not isinstance(self.argument, np.ndarray | Expr)
                at = key_text(self.argument) if is_single else getattr(self.argument, "name", "…")
                return f"{self.word}({names[0]}, {at}{given})"
            case "evidence" | "loo" | "value":
                return f"{names[0] if names else self.word}{given}"
            case "independent":
                return f"{' and '.join(names)} are independent{given}"
        return f"{_NOUNS.get(self.word, self.word)} of {' and '.join(names)}{given}"


_NOUNS = {"bayesfactor": "Bayes factor", "predict": "prediction", "sample": "draws"}
_SHAPES = {
    "equal": "equal-tailed credible set",
    "shortest": "shortest credible set",
    "lower": "lower credible bound",
    "upper": "upper credible bound",
}


def percent(level: Value) -> str:
    """A level with all its digits, so that one next to 1 never reads as 100%."""
    return "95%" if level is None else _percent(*one_number(level).as_integer_ratio(), is_exact(level))


@lru_cache(64)
def _percent(top: int, bottom: int, exact: bool) -> str:
    share = arithmetic.multiply(Fraction(top, bottom) if exact else top / bottom, 100)
    if isinstance(share, int):
        return f"{share}%"
    rest = arithmetic.subtract(100, share)
    if 0 < rest < 1e-4:
        return f"(100 - {plain(rest):.6g})%"
    return f"{plain(share):.10g}%"
