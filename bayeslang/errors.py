"""The one exception that leaves bayeslang, and the places that it points to."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A script's text, and the name that messages give it."""

    text: str
    name: str = "<input>"


class Span(NamedTuple):
    """The characters `start` to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)


class BayesError(Exception):
    """What went wrong in the user's words, where, and what to try."""

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        span: Span | None = None,
        related: tuple[str, Span] | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.hint, self.span = message, hint, span
        self.related = related
        """A second place with its caption, such as "declared here"."""

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    def at(self, span: Span) -> "BayesError":
        """This error, placed at `span` unless it knows a more precise place."""
        self.span = self.span or span
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.hint, self.span, self.related)


class ImproperError(BayesError):
    """The answer rests on a distribution with infinite mass."""


class ImpossibleError(BayesError):
    """What is observed or given has probability zero."""


class UndefinedError(BayesError):
    """The moment asked for does not exist."""


class AccuracyError(BayesError):
    """The answer's error is too large, or cannot be bounded."""


class LimitError(BayesError):
    """The work is past one of the `Limits`."""


class AssertError(BayesError):
    """An `assert` statement does not hold."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known if name != word}
    matches = get_close_matches(word.lower(), spellings, n=1)
    return spellings[matches[0]] if matches else None
