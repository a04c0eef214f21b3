"""Files, saved numbers and observations survive a full disk, Ctrl-C and other callers."""

import math
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from bayeslang import BayesError, LimitError, Session
from bayeslang.files import Files, write_whole
from bayeslang.repl.history import History

resource = pytest.importorskip("resource")
COIN = "prior p ~ beta(1, 1)\n"


@contextmanager
def room_for(size):
    """No file grows past `size` bytes, as on a disk that fills up."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("statement", ['plot p to "p.svg"', 'save "p.bayes"', 'save "new.bayes"'])
def test_a_full_disk_leaves_the_folder_as_it_was(statement, tmp_path):
    session = Session(files=tmp_path)
    session.run(COIN + 'plot p to "p.svg"; save "p.bayes"; observe 4 of 18')
    before = contents(tmp_path)
    with pytest.raises(BayesError, match="cannot be written"), room_for(10):
        session.run(statement)
    assert contents(tmp_path) == before
    session.run(statement)
    assert contents(tmp_path) != before


def test_ctrl_c_leaves_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"old"}


def test_a_replaced_file_keeps_its_permissions_and_the_link_to_it(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    Files(tmp_path, confined=False).write("link", b"new", overwrite=True)
    assert (tmp_path / "link").is_symlink()
    assert contents(tmp_path) == {"real": b"new", "link": b"new"}
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_whole(tmp_path / "new", b"", overwrite=False)
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_the_history_holds_no_half_statement(tmp_path):
    history = History(tmp_path / "history")
    history.store_string("mean p")
    with room_for((tmp_path / "history").stat().st_size + 45):
        history.store_string("observe 4 of 180000000000000")
    history.store_string("sd p")
    assert list(history.load_history_strings()) == ["sd p", "mean p"]


def reopened(folder, text, **values):
    Session(files=folder).run(text + '\nsave "saved.bayes"', **values)
    session = Session(files=folder)
    session.run('include "saved.bayes"')
    return session


@pytest.mark.parametrize(
    ("text", "question", "log"),
    [
        (COIN + "observe 0 of 170000; let x = prob(p > 0.5)", "log(x)", -170001 * math.log(2)),
        (COIN + "observe 0 of 170000; let x = odds(p < 0.5)", "log(x)", 170001 * math.log(2)),
        ("let x = exp(-1185); let x = x * x", "log(x)", -2370),
        (COIN + "observe 0 of 170000; let x = prob(p > [0.5, 0.75])", "log(x)[2]", -170001 * math.log(4)),
        (
            "for y in [exp(-2000) for _ in 1..1] { let x = 2e-515 }",
            "log(x)",
            math.log(2) - 515 * math.log(10),
        ),
    ],
)
def test_a_saved_number_past_the_range_of_floats_keeps_its_digits(text, question, log, tmp_path):
    assert reopened(tmp_path, text).ask(question).value == pytest.approx(log, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "prior a ~ gamma(2, 1); let x = sd(a)",
        "prior a ~ gamma(2, 1); let x = mean(sin(a))",
        "prior a[1..5] ~ gamma(2, 1); let x = mean(sin(prod(a)))",
        "prior a[{u, v}] ~ gamma([2, 3], 1); let x = sd(a)",
        "let x = 2; let x = sqrt(x)",
        "for y in [sqrt(2)] { let x = y }",
    ],
)
def test_a_saved_number_keeps_its_error_and_method(text, tmp_path):
    expected, found = Session().ask(text + "; x"), reopened(tmp_path, text).ask("x")
    assert found.to_dict() | {"line": 1} == expected.to_dict()
    assert found.method != "exact"


@pytest.mark.parametrize("text", ["let x = v", "let v = 0; let x = v"])
@pytest.mark.parametrize(
    ("value", "exact"),
    [
        (Decimal("2e-515"), Fraction(2, 10**515)),
        (Decimal("-3e400"), -3 * 10**400),
        (Fraction(1, 3), Fraction(1, 3)),
        (5e-324, Fraction(5, 10**324)),
        (2**70 + 1, 2**70 + 1),
    ],
)
def test_a_bound_number_is_saved_exactly(text, value, exact, tmp_path):
    assert reopened(tmp_path, text, v=value).ask("x").exact == exact


@pytest.mark.parametrize("value", [Decimal("1e-999999999"), Fraction(1, 10**4000), 10**4000], ids=type)
def test_a_bound_number_is_not_rounded_to_nothing(value):
    with pytest.raises(LimitError, match="too large or too small"):
        Session().ask("v", v=value)


def test_bound_answers_and_draws_are_saved_whole(tmp_path):
    tail = Session().ask(COIN + "observe 0 of 170000; prob p > 0.5")
    draws = Session().ask(COIN + "sample 200")
    session = reopened(tmp_path, "let t = tail; let d = draws", tail=tail, draws=draws)
    assert session.ask("log(t)").value == pytest.approx(-170001 * math.log(2), rel=1e-12)
    assert list(session.ask("d").value.values()) == np.asarray(draws).tolist()


@pytest.mark.parametrize("copies", [1, 2000])
@pytest.mark.parametrize("start", ["", "let d = 0", "data d = d", 'data d = "absent.csv" where d.x != 9'])
def test_a_bound_frame_is_saved_with_its_gaps(start, copies, tmp_path):
    columns = {"g": ["a", 'b "c"', None], "x": [0.1, math.nan, 0.4], "won": [True, False, True]}
    frame = pd.concat([pd.DataFrame(columns)] * copies)
    model = "\nprior p[d.g] ~ beta(1, 1); observe d.won ~ bernoulli(p[d.g]); let t = d; let total = sum(d.x)"
    session = reopened(tmp_path, start + model, d=frame)
    assert session.ask('mean p["a"]').exact == Fraction(copies + 1, copies + 2)
    assert [float(x) for x in session.run("total; sum(t.x)")] == pytest.approx([0.5 * copies] * 2)


def test_a_frame_that_is_too_large_for_a_script_is_asked_for_again(tmp_path):
    session, frame = Session(files=tmp_path), pd.DataFrame({"k": np.ones(1_000_001, int)})
    session.run('let d = 0; save "saved.bayes"', d=frame)
    assert "bind d again" in session.notes[0]
    assert Session(files=tmp_path).ask('include "saved.bayes"; sum(d.k)', d=frame).exact == 1_000_001


@pytest.mark.parametrize(
    "text",
    ["observe 1 of 1; mean p; observe 1 of 1", "for i in 1..2 { observe 1 of 1; mean p }"],
)
def test_an_open_stream_keeps_what_another_call_observes(text):
    session = Session()
    stream = session.stream(COIN + text)
    assert next(stream).exact == Fraction(2, 3)
    session.run("observe 0 of 5")
    list(stream)
    assert session.ask("mean p").exact == Fraction(3, 9)


@pytest.mark.parametrize(("between", "mean"), [("mean p", "1/2"), ("observe 0 of 5", "2/8")])
@pytest.mark.parametrize("fails", [True, False])
def test_an_unfinished_loop_is_taken_back_unless_another_call_built_on_it(between, mean, fails):
    session = Session()
    stream = session.stream(COIN + "for i in 1..2 { observe 1 of 1; mean p; oops }")
    next(stream)
    session.run(between)
    if fails:
        with pytest.raises(BayesError, match="oops"):
            next(stream)
    stream.close()
    assert session.ask("mean p").exact == Fraction(mean)


def test_streams_in_threads_lose_no_observation():
    session = Session()
    session.run(COIN)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: list(session.stream("for i in 1..50 { observe 1 of 1; mean p }")), range(4)))
    assert session.ask("mean p").exact == Fraction(201, 202)
