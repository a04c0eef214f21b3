"""A run of a script: its prose, its statements, and under each statement what it gave."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from pygments import format as formatted
from pygments.formatters import HtmlFormatter

from bayeslang import render
from bayeslang.errors import BayesError, Span
from bayeslang.highlight import BayesLexer
from bayeslang.interpreter.interpreter import Note, Output, fail
from bayeslang.render.markup import note_html
from bayeslang.render.style import PLAIN
from bayeslang.report import prose
from bayeslang.syntax.parser import parse, source_of

_LEXER, _FORMATTER = BayesLexer(), HtmlFormatter(nowrap=True)


class Transcript:
    """Takes what `Session.stream` yields, with the `Session.statement` that yielded it."""

    def __init__(self, text: str, name: str = "<input>", digits: int = 6) -> None:
        self.source, self._digits = source_of(text, name), digits
        self._lines = self.source.text.split("\n")
        self._results: dict[Span, list[str]] = {}
        self._failure: tuple[int, str] | None = None
        """The last line to show, and the error."""

    def add(self, output: Output, statement: Span | None) -> None:
        """An answer that cannot be drawn is an error of its statement."""
        assert statement is not None
        try:
            shown = note_html(output.text) if isinstance(output, Note) else render.html(output, self._digits)
        except Exception as error:
            fail(error, statement)
        self._results.setdefault(statement, []).append(shown)

    def fail(self, error: BayesError, statement: Span | None) -> None:
        """`statement` is None if the script did not start, as after a mistake of syntax."""
        place = statement or (error.span if error.span and error.span.source == self.source else None)
        self._failure = _last_line(place) if place else 0, render.error_html(error)

    def answers(self) -> str:
        """Only the statements that gave something, each with what it gave."""
        parts = (_listing(span.text) + "".join(results) for span, results in self._results.items())
        return _wrapped("".join(parts))

    def html(self) -> str:
        """The whole script, up to any error."""
        return _wrapped("".join(self._parts()))

    @property
    def title(self) -> str | None:
        """The heading with which the script opens."""
        is_prose, numbers = next(self._passages(), (False, []))
        return prose.heading(prose.markdown(self._texts(numbers))) if is_prose else None

    def _parts(self) -> Iterator[str]:
        after: dict[int, list[str]] = {}
        for statement, results in self._results.items():
            after.setdefault(_last_line(statement), []).extend(results)
        for is_prose, numbers in self._passages():
            if is_prose:
                yield prose.html(prose.markdown(self._texts(numbers)))
                continue
            start = 0
            for end, number in enumerate(numbers, 1):
                if number in after or end == len(numbers):
                    yield _listing("\n".join(self._texts(numbers[start:end])))
                    yield from after.get(number, ())
                    start = end
        if self._failure:
            yield self._failure[1]
            yield '<p class="bayeslang-stopped">The script stopped here.</p>'

    def _passages(self) -> Iterator[tuple[bool, list[int]]]:
        """Runs of prose and of code, by their lines' numbers. A blank line goes with the line before it."""
        last = self._failure[0] if self._failure else len(self._lines)
        kinds, is_prose = [], True
        for number, line in enumerate(self._lines[:last], 1):
            if line.strip():
                is_prose = line.lstrip().startswith("#") and number not in self._within_statements
            kinds.append((is_prose, number))
        for is_prose, run in groupby(kinds, key=lambda pair: pair[0]):
            yield is_prose, [number for _, number in run]

    @cached_property
    def _within_statements(self) -> set[int]:
        """A comment inside a loop or a list belongs to the code."""
        lines: set[int] = set()
        with suppress(BayesError):
            for statement in parse(*self.source):
                if "\n" in statement.span.text:
                    lines.update(range(statement.span.line, _last_line(statement.span) + 1))
        return lines

    def _texts(self, numbers: list[int]) -> list[str]:
        return [self._lines[number - 1] for number in numbers]


def _last_line(span: Span) -> int:
    return span.line + span.text.rstrip().count("\n")


def _listing(code: str) -> str:
    if not (code := PLAIN.printable(code).strip("\n").rstrip()):
        return ""
    highlighted = formatted(_LEXER.get_tokens(code), _FORMATTER).rstrip("\n")
    return f'<pre class="bayeslang-code">{highlighted}</pre>'


def _wrapped(inner: str) -> str:
    return f'<div class="bayeslang-transcript">{inner}</div>' if inner else ""
