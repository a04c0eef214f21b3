"""The whole program in a real pseudo-terminal."""

import os
import re
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
pexpect = pytest.importorskip("pexpect")

READING = "\x1b[?2004h"  # The prompt turns bracketed paste on each time that it starts.


@contextmanager
def terminal(folder, *arguments, **variables):
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "XDG_STATE_HOME": str(folder), **variables}
    environment["PROMPT_TOOLKIT_NO_CPR"] = "1"
    command = ["-m", "bayeslang", *arguments]
    child = pexpect.spawn(sys.executable, command, 30, cwd=folder, env=environment, encoding="utf-8")
    child.delaybeforesend = None
    try:
        child.expect_exact(READING)
        yield child
    finally:
        child.close(force=True)


def enter(child, keys):
    """What the terminal is sent until the next prompt."""
    child.send(keys)
    child.expect_exact(READING)
    return child.before


def coloured(screen):
    return bool(re.search(r"\x1b\[(\d+;)*[39][0-7](;\d+)*m", screen))


def test_a_conversation(tmp_path):
    with terminal(tmp_path) as child:
        assert coloured(enter(child, "prior p ~ beta(1,\r1)\r"))
        assert "p ~ beta(alpha = 5, beta = 15)" in enter(child, "observe 4 of 18\r")
        assert "19 successes" in enter(child, "observe 19 of 18\r")
        enter(child, "observe 1 of 2\x03")

        child.send("credible 0.9 s")
        child.expect_exact("shortest")
        assert "0.0953163" in enter(child, "\t\r\r")

        child.send("print 111 * 7; for i in 1..4000 { for j in 1..4000 { let k = i * j } }\r")
        child.expect_exact("777")
        child.sendintr()
        child.expect_exact("interrupted")
        child.expect_exact(READING)
        assert "129813/131072" in enter(child, "prob p <= 0.5\r")

        child.sendeof()
        child.expect(pexpect.EOF)
        assert child.wait() == 0


def test_staying_after_a_script_in_a_plain_terminal(tmp_path):
    (tmp_path / "model.bayes").write_text("prior θ ~ {1..6}\nobserve θ > 2", encoding="utf-8")
    with terminal(tmp_path, "-i", "model.bayes", NO_COLOR="1", PYTHONIOENCODING="ascii") as child:
        screen = enter(child, "posterior\r") + enter(child, "mean nothing\r")
        assert "1/4" in screen
        assert screen.isascii()
        assert not coloured(screen)
        child.send("quit\r")
        child.expect(pexpect.EOF)
        assert child.wait() == 0


def test_a_dumb_terminal_gets_no_escape_codes(tmp_path):
    environment = {**os.environ, "TERM": "dumb", "XDG_STATE_HOME": str(tmp_path)}
    child = pexpect.spawn(sys.executable, ["-m", "bayeslang"], 30, env=environment, encoding="utf-8")
    child.expect_exact("bayes>")
    screen = child.before
    child.send("prior p ~ beta(2, 3)\rquit\r")
    screen += child.read()
    child.close()
    assert "alpha = 2" in screen
    assert "\x1b" not in screen
