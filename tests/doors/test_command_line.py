"""The command line: most of it in this process, and what needs a whole one as a subprocess."""

import csv
import gc
import io
import json
import os
import signal
import subprocess
import sys

import pytest

from bayeslang.cli import main

COUNT = "prior p ~ beta(1,1); observe 4 of 18; "
COMMAND = [sys.executable, "-m", "bayeslang"]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Gives (status, output, errors), and takes back what `main` changes in its process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    thresholds = gc.get_threshold()

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    yield run
    gc.set_threshold(*thresholds)


def process(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, env=os.environ | environment, timeout=60
    )


def test_answers_go_to_standard_output(cli):
    assert cli("-e", COUNT + "credible 0.9 shortest; prob p <= 0.5") == (
        0,
        "90% shortest credible set for p: [0.0953163, 0.399089]   closed form\n"
        "P(p <= 0.5) = 0.990395 = 129813/131072   exact\n",
        "",
    )


def test_an_error_stops_the_script_and_keeps_the_earlier_answers(cli, tmp_path):
    (tmp_path / "trial.bayes").write_text("prior p ~ beta(1, 1); mean p\nobserve 19 of 18\nmean p")
    status, output, errors = cli("trial.bayes")
    assert (status, output.count("\n")) == (1, 1)
    assert " --> trial.bayes:2:9\n" in errors


def test_notes_go_to_standard_error(cli):
    status, output, errors = cli("-e", COUNT + "prior p ~ beta(2, 2); prior d ~ {1, 2}; mode d")
    assert (status, output.count("\n")) == (0, 1)
    assert [line[:5] for line in errors.splitlines()] == ["note:", "note:"]


@pytest.mark.parametrize("arguments", [(), ("-",)])
def test_standard_input_with_a_byte_order_mark_and_windows_line_ends(cli, arguments):
    assert cli(*arguments, stdin="let θ = 2\r\nprint θ".encode("utf-8-sig")) == (0, "2\n", "")


def test_files_are_relative_to_the_script(cli, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "main.bayes").write_text('include "model.bayes"; print n')
    (tmp_path / "study" / "model.bayes").write_text("let n = 7")
    assert cli("study/main.bayes")[1] == "7\n"


def test_a_failed_assertion_has_its_own_status(cli):
    assert cli("-e", "assert 1 > 2")[0] == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--digits", "0"], "whole number"),
        (["--seed", "-1"], "whole number"),
        (["--json", "--csv"], "not allowed"),
        (["a.bayes", "-e", "1"], "not allowed"),
        (["--set", "n", "-e", "1"], "NAME=VALUE"),
        (["--set", "trails=3", "-e", "let trials = 2"], "`trials`"),
        (["trail.bayes"], '"trial.bayes"'),
        (["."], "folder"),
    ],
)
def test_wrong_usage(cli, tmp_path, arguments, words):
    (tmp_path / "trial.bayes").touch()
    status, output, errors = cli(*arguments)
    assert (status, output) == (2, "")
    assert words in errors


def test_a_script_that_is_not_utf8(cli):
    status, _, errors = cli(stdin='1\nprint "café"'.encode("cp1252"))
    assert status == 1
    assert "UTF-8" in errors
    assert "line 2" in errors


def test_set_overrides_let(cli):
    script = "let n = 1; let p = 0; let arm = 0; print n * p, arm"
    assert cli("--set", "n=20", "--set", "p=30%", "--set", "arm=no drug", "-e", script)[1] == "6 no drug\n"


def test_digits_reach_answers_and_print(cli):
    assert cli("--digits", "3", "-e", "sqrt(2); print sqrt(3)")[1] == "sqrt(2) = 1.41   closed form\n1.73\n"


def test_few_digits_are_kept_to_in_an_interval(cli):
    assert "[0.095, 0.4]" in cli("--digits", "2", "-e", COUNT + "credible 0.9 shortest")[1]


def test_the_prompt_after_a_script_has_its_model_and_is_free_of_set(cli):
    assert cli("-i", "--set", "n=3", "-e", "let n = 1", stdin=b"print n\nlet n = 4\nprint n")[1] == "3\n4\n"


def test_closed_streams_are_harmless(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert cli("-e", "1")[::2] == (0, "")
    sys.stdout.close()


def test_the_seed_decides_the_draws(cli):
    draws = [cli("--seed", seed, "-e", COUNT + "sample 3")[1] for seed in ("1", "1", "2")]
    assert draws[0] == draws[1] != draws[2]


def test_check_parses_and_runs_nothing(cli):
    assert cli("--check", "-e", "print 1 / 0") == (0, "", "")
    assert cli("--check", "-e", "print (1")[0] == 1


def test_json_has_an_object_for_each_answer_and_for_the_error(cli):
    status, output, _ = cli("--json", "-e", COUNT + "\nmean p\nprob q > 1")
    mean, error = map(json.loads, output.splitlines())
    assert (mean["line"], mean["query"], mean["kind"], mean["exact"]) == (2, "mean p", "number", "1/4")
    assert (status, error["kind"], error["line"], error["column"]) == (1, "error", 3, 6)
    assert error["query"] == "prob q > 1"
    assert error.keys() >= mean.keys() | {"hint"}


def test_csv_keeps_every_digit_and_keeps_formulas_as_text(cli):
    script = r'prior r[["=1+1", "a,\"b\"\rc", "-2"]] ~ beta(1, 2); mean r'
    _, *rows = csv.reader(io.StringIO(cli("--csv", "-e", script)[1], newline=""))
    assert rows == [[key, repr(1 / 3)] for key in ("'=1+1", 'a,"b"\rc', "'-2")]


def test_control_characters_do_not_reach_the_terminal(cli):
    script = r'let t = "\u001b[2J\u009b"; print t;'
    script += r'prior x ~ {"\u0007": 1, b: 1}; posterior x; plot x; assert t = "a"'
    status, output, errors = cli("-e", script)
    assert status == 3
    assert "\\x1b[2J" in output
    assert (output + errors).replace("\n", "").isprintable()


def test_a_fault_of_ours_is_an_error_and_no_traceback(cli, monkeypatch):
    monkeypatch.setattr("bayeslang.render.text", lambda *_: 1 / 0)
    status, _, errors = cli("-e", "1")
    assert status == 1
    assert errors.startswith("error: bayeslang failed") and "division by zero" in errors


def test_a_csv_file_is_utf8_whatever_the_locale():
    done = process("--csv", "-e", "{θ: 1}", PYTHONIOENCODING="ascii")
    assert done.stdout.decode().split() == ["key,value", "θ,1"]


def test_output_survives_an_ascii_terminal():
    script = "prior θ ~ beta(5, 15); plot θ; prior d ~ {1..3}; posterior d; help"
    done = process("-e", script, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"####" in done.stdout
    assert done.stdout.count(b"\\u") == done.stdout.count(b"\\u03b8")


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [(["--version"], "numpy"), (["--help"], "numpy"), (["-e", "prior c ~ {a, b}; odds c = a"], "scipy")],
)
def test_start_up_loads_only_what_it_needs(arguments, spared):
    done = process(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    assert b"bayeslang.cli" in done.stderr
    assert spared.encode() not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("stop", "status"),
    [(lambda run: run.stdout.close(), 141), (lambda run: run.send_signal(signal.SIGINT), 130)],
)
def test_a_closed_pipe_and_an_interrupt_end_quietly(stop, status):
    command = [*COMMAND, "-e", "for k in 1..1000000 { print k }"]
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed) as run:
        assert run.stdout.readline() == b"1\n"
        stop(run)
        assert (run.wait(60), run.stderr.read()) == (status, b"")


def test_statements_may_start_with_a_minus(cli):
    assert cli("-e", "-2^2")[:2] == (0, "-2^2 = -4   exact\n")


@pytest.mark.parametrize(
    ("script", "line", "place"),
    [
        ("show\nprior c ~ {\n a: 1/2,\n b: nope}", 2, "4:5"),
        ("show\nprior c ~ {\n a: 1/2,\n b 1}", 2, "4:4"),
        ("let f(x) = 1 / x\nf(0)", 2, "1:12"),
        ("prior k ~ {0, 1}\nlet r = 1 / k\nmean r", 3, "2:9"),
        ("for k in [0] {\n print 1 / k\n}", 2, "2:8"),
    ],
)
def test_an_error_in_json_is_on_the_line_where_its_statement_starts(cli, script, line, place):
    error = json.loads(cli("--json", "-e", script)[1].splitlines()[-1])
    assert (error["line"], error["place"]) == (line, f"<-e>:{place}")
    assert error["query"].startswith(script.splitlines()[line - 1].strip())
