"""Colour and progress are for terminals alone."""

import io
import sys

import pytest

import bayeslang
from bayeslang.cli import console


class Terminal(io.StringIO):
    def isatty(self):
        return True


def screen(monkeypatch, kind, **environment):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"TERM": "xterm", **environment}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "stdout", stream := kind())
    monkeypatch.setattr(sys, "stderr", stream)
    return stream


@pytest.mark.parametrize(
    ("kind", "environment", "coloured"),
    [
        (Terminal, {}, True),
        (Terminal, {"NO_COLOR": "1"}, False),
        (Terminal, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
    ],
)
def test_colour(monkeypatch, kind, environment, coloured):
    stream = screen(monkeypatch, kind, **environment)
    for answer in bayeslang.run("prior d ~ {1..3}; posterior d; plot d"):
        console.Console().answer(answer)
    assert ("\x1b[" in stream.getvalue()) == coloured


@pytest.mark.parametrize(("kind", "shown"), [(Terminal, "\r 40% sampling\x1b[K\r\x1b[K"), (io.StringIO, "")])
def test_progress_shows_on_a_terminal_and_is_wiped(monkeypatch, kind, shown):
    stream = screen(monkeypatch, kind, NO_COLOR="1")
    monkeypatch.setattr(console, "_PATIENCE", 0)
    door = console.Console()
    door.progress("sampling", 0.4)
    door.note("done")
    assert stream.getvalue() == shown + "note: done\n"
