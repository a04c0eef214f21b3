"""One version of an open script: its positions, what can be read from it, and what its run has found."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from lsprotocol import types
from pygls.workspace import PositionCodec

from bayeslang.caching import cached_property
from bayeslang.errors import BayesError, Source, Span
from bayeslang.files import Files
from bayeslang.interpreter.static.mistakes import mistakes
from bayeslang.interpreter.static.outline import Outline
from bayeslang.lsp.messages import Answered, ScriptProblem, ScriptRange
from bayeslang.lsp.problems import problem
from bayeslang.numerics.limits import Limits, running
from bayeslang.syntax import parse, tree
from bayeslang.syntax.parser import source_of
from bayeslang.syntax.partial import whole_statements

MOST_CHARACTERS = 500_000


class IndexedText:
    """Text whose offsets are those of its spans, and their positions in the client's units."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text = source_of(re.sub("^\ufeff", " ", text), "").text
        self.codec = codec
        self._lines = self.text.split("\n")
        self._starts = [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def units(self, start: int, end: int) -> int:
        part = self.text[start:end]
        return len(part) if part.isascii() else self.codec.client_num_units(part)

    def position(self, offset: int) -> types.Position:
        line = self.line_of(offset)
        return types.Position(line, self.units(self._starts[line], offset))

    def end_of_line(self, line: int) -> types.Position:
        return self.position(self._starts[line] + len(self._lines[line]))

    def range(self, place: ScriptRange | Span) -> types.Range:
        return types.Range(self.position(place.start), self.position(place.end))

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.text)
        inside = types.Position(
            position.line, min(position.character, self.end_of_line(position.line).character)
        )
        return (
            self._starts[position.line] + self.codec.position_from_client_units(self._lines, inside).character
        )


class Document(IndexedText):
    def __init__(self, uri: str, version: int, text: str, codec: PositionCodec, files: Files) -> None:
        super().__init__(text, codec)
        self.uri, self.version, self.files = uri, version, files
        self.answers: list[Answered] = []
        self.problems: list[ScriptProblem] = []
        """Those of the run."""
        self.pause = 0.01 + min(len(text), MOST_CHARACTERS) / 1e6
        """The seconds to wait for more typing. The longer the text, the more work that saves."""

    @cached_property
    def _parsed(self) -> tuple[Sequence[tree.Statement], list[ScriptProblem]]:
        """A script that is being typed often has a mistake of syntax. What stands before it still counts."""
        text, found = self.text, list[ScriptProblem]()
        with running(Limits(script_characters=MOST_CHARACTERS)):
            while True:
                try:
                    return parse(text, self.uri), found
                except BayesError as error:
                    span = error.span or Span(Source(text), 0, 0)
                    found = [problem(error, span)]
                    text = whole_statements(text[: min(span.start, len(text) - 1)])

    @property
    def script(self) -> Source:
        """The part that can be run."""
        statements, _ = self._parsed
        return statements[0].span.source if statements else Source("")

    @cached_property
    def outline(self) -> Outline:
        with running(Limits(script_characters=MOST_CHARACTERS)):
            return Outline(self._parsed[0], self.files)

    @cached_property
    def mistakes(self) -> list[ScriptProblem]:
        """Those that show without a run."""
        return [*(problem(*mistake) for mistake in mistakes(self.outline)), *self._parsed[1]]

    def diagnostics(self) -> list[types.Diagnostic]:
        """Where a run finds a mistake too, it has the better hint."""
        places = {each.place for each in self.problems if each.severity != "Information"}
        found = [*(each for each in self.mistakes if each.place not in places), *self.problems]
        return [self._diagnostic(each) for each in sorted(dict.fromkeys(found), key=lambda each: each.place)]

    def _diagnostic(self, problem: ScriptProblem) -> types.Diagnostic:
        severity = types.DiagnosticSeverity[problem.severity]
        shown = types.Diagnostic(self.range(problem.place), problem.message, severity, source="bayeslang")
        if problem.related:
            caption, place = problem.related
            location = types.Location(self.uri, self.range(place))
            shown.related_information = [types.DiagnosticRelatedInformation(location, caption)]
        return shown
