import io
import os

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from bayeslang import Session
from bayeslang.cli import main
from bayeslang.completion import complete
from bayeslang.repl.history import History
from bayeslang.repl.prompt import MOST_SHOWN, Prompt, toolbar


@pytest.fixture
def entered(tmp_path, monkeypatch):
    """The entry that some keys make."""
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path)

    def entered(keys):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(keys)
            pipe.close()
            return Prompt().read()

    return entered


@pytest.mark.parametrize(
    ("keys", "entry"),
    [
        ("mean p\rshow\r", "mean p"),
        ("prior p ~\rflat\r", "prior p ~\n  flat"),
        ("f([1,\r2]\r)\r", "f([1,\n    2]\n)"),
        ("for k in a {\r\tshow\r}\r", "for k in a {\n    show\n}"),
        ('print "(" # (\r', 'print "(" # ('),
        ("help if\r", "help if"),
        ("f(1 2\r", "f(1 2"),
        ("f(\r\r\r", "f(\n  \n  "),
        ("show\x1b\rundo\r", "show\nundo"),
        ("\x1b[200~let a = 1\r\n\r\nlet b = [\r\n2]\x1b[201~\r", "let a = 1\n\nlet b = [\n2]"),
    ],
)
def test_when_enter_ends_the_entry(entered, keys, entry):
    assert entered(keys) == entry


def test_history_is_kept_and_private(entered, tmp_path):
    entered("prior θ ~\rflat\r")
    assert list(History(tmp_path / "history").load_history_strings()) == ["prior θ ~\n  flat"]
    assert os.name == "nt" or (tmp_path / "history").stat().st_mode & 0o077 == 0


def test_history_that_cannot_be_used_is_harmless(entered, tmp_path):
    (tmp_path / "history").mkdir()
    assert entered("show\r") == "show"


def test_the_toolbar_holds_the_latest_statements():
    assert toolbar(["prior p ~\n  flat", "observe 4 of 18"], 0, 80) == " prior p ~ flat; observe 4 of 18"
    observations = [f"observe {k} of 1000" for k in range(1000)]
    assert toolbar(observations[-20:], 980, 60) == " (998 earlier) observe 998 of 1000; observe 999 of 1000"
    assert toolbar(["let 名前 = [" + "1, " * 99 + "]"], 0, 20) == " let 名前 = [1, 1..."
    assert "\x1b" not in toolbar(['let a = "\x1b[2J"'], 0, 80)


def test_piped_entries_run_past_an_error(monkeypatch, capsys):
    monkeypatch.setattr("bayeslang.cli._prepare_process", lambda: None)
    monkeypatch.setattr("sys.stdin", io.StringIO("let exit = (100 +\n23)\n1 / 0\nexit\nquit\nprint 777\n"))
    assert main(["-i"]) == 0
    output = capsys.readouterr()
    assert "zero" in output.err
    assert "123" in output.out
    assert "777" not in output.out


def test_a_late_turn_costs_what_an_early_one_did(count_calls):
    session = Session()
    session.run("let n = 3; prior p ~ beta(1, 1); for i in 1..30 { observe 1 of n }")

    def turn():
        toolbar(*session.latest_statements(MOST_SHOWN), 80)
        assert complete("mean ", session)

    turn()
    early = count_calls(turn)
    session.run("for i in 1..300 { observe 1 of n }")
    assert count_calls(turn) < 1.1 * early


@pytest.mark.parametrize("count", [0, 1, 3, 9])
def test_the_latest_statements_end_the_whole_list(count):
    session = Session()
    session.run(
        "let n = 3; prior p, q ~ beta(1, 1); observe 1 of n for p; let m = 1; let r = 2 * p; let m = 2"
    )
    every = ["let n = 3", "prior p, q ~ beta(1, 1)", "observe 1 of n for p", "let r = 2 * p", "let m = 2"]
    earlier = max(5 - count, 0)
    assert session.latest_statements(count) == (every[earlier:], earlier)
