"""Standard output and standard error, each dressed for what is on its other end."""

import os
import shutil
import sys
import time
from typing import TextIO

from bayeslang import render
from bayeslang.errors import BayesError, Span
from bayeslang.questions.answers import Answer, Text

_PATIENCE, _REFRESH = 0.5, 0.1
"""The seconds before progress first shows, and between its updates."""


class Console:
    def __init__(self, format: str = "text", digits: int = 6) -> None:
        self.format, self.digits = format, digits
        self._previous: bool | None = None
        """Whether the last answer wants a blank line after it; None before the first."""
        self._progress_due: float | None = None
        self._progress_shown = False

    def answer(self, answer: Answer) -> None:
        if self.format == "json":
            self._write(sys.stdout, render.json(answer))
            return
        style = self._style(sys.stdout)
        if self.format == "csv":
            shown, apart = render.csv(answer), True
            shown = style.printable(shown) if sys.stdout.isatty() else shown
        else:
            shown = render.text(answer, style)
            apart = "\n" in shown and not isinstance(answer, Text)
        gap = self._previous is not None and (self._previous or apart)
        self._write(sys.stdout, "\n" * gap + shown)
        self._previous = apart
        for text in answer.notes:
            self.note(text)

    def note(self, text: str) -> None:
        self._write(sys.stderr, render.note(text, self._style(sys.stderr)))

    def error(self, error: BayesError, statement: Span | None = None) -> None:
        if self.format == "json":
            statement = statement or (error.span and _unparsed(error.span))
            self._write(sys.stdout, render.error_json(error, statement))
        self._write(sys.stderr, render.error(error, self._style(sys.stderr)))

    def progress(self, work: str, share: float) -> None:
        now = time.monotonic()
        self._progress_due = self._progress_due or now + _PATIENCE
        if now >= self._progress_due and _redraws(sys.stderr):
            style = self._style(sys.stderr)
            line = f"{share:4.0%} {style.one_line(work)}"[: style.width - 1]
            print(f"\r{style.paint(line, 'faint')}\x1b[K", end="", file=sys.stderr, flush=True)
            self._progress_due, self._progress_shown = now + _REFRESH, True

    def finish(self) -> None:
        """Ends a run, so that what follows starts on a clean line."""
        self._clear_progress()
        self._previous = None

    def _clear_progress(self) -> None:
        if self._progress_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._progress_due, self._progress_shown = None, False

    def _write(self, stream: TextIO, text: str) -> None:
        self._clear_progress()
        print(text, file=stream, flush=True)

    def _style(self, stream: TextIO) -> render.Style:
        colour = _redraws(stream) and not os.environ.get("NO_COLOR")
        width = shutil.get_terminal_size().columns if stream.isatty() else render.Style().width
        return render.Style(self.digits, colour, stream.encoding or "utf-8", width)


def _unparsed(place: Span) -> Span:
    """The statement with a mistake of syntax, to the end of the mistake's line."""
    from bayeslang.syntax.partial import read_draft

    text = place.source.text
    reader = read_draft(text[: place.start]).reader
    start = reader.statement[0].span.start if reader and reader.statement else place.start
    return Span(place.source, start, place.start + len(text[place.start :].partition("\n")[0]))


def _redraws(stream: TextIO) -> bool:
    """Whether it is a terminal that obeys escape codes."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"
