"""A terminal shows a user's control characters, and does not obey them."""

import re
import sys

import pytest

from bayeslang import BayesError, Session, render
from bayeslang.cli.console import Console

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
MODEL = 'prior c ~ {s, "b"}; prior r[[s]] ~ beta(1, 1); let t = {s: 1}\n'


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_answers_reach_a_terminal_without_them(form, capsys, monkeypatch):
    questions = "posterior c; mode c; mean r; credible for c; sample 9 of c; print s; t; show; plot c; plot r"
    answers = Session().run(MODEL + questions + "; explain posterior c", s=HOSTILE)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for answer in answers:
        Console(form).answer(answer)
        assert not CONTROL.search(repr(answer) + str(answer))
    shown = "".join(capsys.readouterr())
    assert "title" in shown
    assert not CONTROL.search(shown)


@pytest.mark.parametrize(
    "text", ["include s", 'r["b"]', "s + 1", "1 + \x1b[2J", "oops # \x1b[2J", "assert s = 1"]
)
def test_errors_are_shown_without_them(text):
    with pytest.raises(BayesError) as caught:
        Session().run(MODEL + text, s=HOSTILE)
    assert not CONTROL.search(
        render.error(caught.value) + render.error_json(caught.value, None) + str(caught.value)
    )
