"""The one exception that leaves bayeslang, and the places that it points to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"

# Control characters, lone surrogates, and the marks that reorder or break a line.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def escaped(text: str) -> str:
    """Text that a terminal shows and does not obey. Newlines and tabs stay."""
    return re.sub(_UNPRINTABLE, lambda match: match[0].encode("unicode_escape").decode(), text)


def abridged(text: str, most: int) -> str:
    """A user's text as a message quotes it."""
    return text if len(text) <= most else text[:most] + "…"


def first_few(texts: Sequence[str], most: int) -> str:
    """With commas between them, and the number of any others."""
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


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

    def __str__(self) -> str:
        """What a traceback prints."""
        return escaped(self.message)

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


class SymbolError(BayesError):
    """Numbers are needed, and some constants are symbols."""


def needs_values(symbols: Iterable[str], subject: str = "this", span: Span | None = None) -> SymbolError:
    *others, last = names = list(dict.fromkeys(symbols))
    listed = f"`{'`, `'.join(others)}` and `{last}` are symbols" if others else f"`{last}` is a symbol"
    values = ", ".join(f"{name} = …" for name in names)
    hint = f"end a question in `with {values}`, or define {'them' if others else 'it'} by `let`"
    return SymbolError(f"{subject} needs numbers, and {listed}", hint, span)


@contextmanager
def errors_at(span: Span) -> Iterator[None]:
    """Gives a place to any error that has none yet."""
    try:
        yield
    except BayesError as error:
        error.at(span)
        raise


class LimitError(BayesError):
    """The work is past one of the `Limits`."""


class TableSizeError(LimitError):
    """A table is past the limit on cells. Another method may need none so large."""


class AssertError(BayesError):
    """An `assert` statement does not hold."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for, if any is close. All hints use this.

    A slip is one letter added, dropped, replaced or swapped with the next, and one more for each six letters.
    Four letters or more that are the first half of a word are close to it too.
    """
    from rapidfuzz.distance import OSA, Prefix

    typed, close = word.lower(), []
    for name in known:
        meant = name.lower()
        most = min(1 + (max(len(typed), len(meant)) - 1) // 6, 3)
        edits = OSA.distance(typed, meant, score_cutoff=most)
        is_start = len(typed) >= max(4, len(meant) / 2) and meant.startswith(typed)
        if name != word and (is_start or (edits <= most and not _is_another_word(typed, meant))):
            close.append((edits, -Prefix.similarity(typed, meant), name))
    return min(close)[-1] if close else None


def _is_another_word(typed: str, meant: str) -> bool:
    """One letter makes another word of a short one: `sort` is no slip for `sqrt`, as `bete` is for `beta`."""
    if len(typed) != len(meant) or len(typed) > 4 or sorted(typed) == sorted(meant):
        return not (typed and meant)
    pair = next(a + b for a, b in zip(typed, meant, strict=True) if a != b)
    is_likely = set(pair) <= set("aeiouy") or pair in _KEYBOARD or pair[::-1] in _KEYBOARD
    return len(typed) < 4 or not is_likely


def improper(name: str) -> ImproperError:
    return ImproperError(
        f"the posterior of `{name.partition('^')[0]}` is improper: its total mass is infinite",
        "observe data that pin it down, or give it a proper prior",
    )


def no_evidence(name: str) -> ImproperError:
    return ImproperError(
        f"there is no evidence, because the prior of `{name}` is improper", f"give `{name}` a proper prior"
    )


def overflow(span: Span | None = None) -> LimitError:
    return LimitError("a number here is too large to compute with", "rescale the model", span)


def impossible() -> ImpossibleError:
    return ImpossibleError("the observations have probability zero under the model")


def no_mean() -> UndefinedError:
    return UndefinedError("its tails are too heavy on both sides", "ask for the median")


def undefined(subject: str) -> BayesError:
    return BayesError(
        f"{subject} is undefined for values that have positive probability, as in a division by zero",
        "rule those values out with `where` or `given`, or treat them apart with `if`",
    )
