"""Typed answers, copies, pickles, batches and draws."""

import copy
import pickle
import runpy
import subprocess
import sys
import warnings
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special, stats

import bayeslang
from bayeslang import BayesError, Number, Region, Rows, Session, render
from bayeslang.interpreter.interpreter import Interpreter

COIN = "prior p ~ beta(1, 1); observe k of n; "


def test_ask_checks_the_kind_of_its_answer():
    session = Session()
    with pytest.raises(BayesError, match="is a `Number`, not a `Region`"):
        session.ask(COIN + "mean p", Region, k=4, n=18)
    assert not session.names()
    with pytest.raises(BayesError, match="not a type of answer"):
        session.ask("1", {"k": 4})
    assert bayeslang.compile(COIN + "mean p + kind").ask(Number, k=4, n=18, kind=1).exact == Fraction(5, 4)
    with pytest.raises(TypeError, match="is a Region"):
        float(session.ask("credible for beta(1, 1)"))


def test_a_test_that_is_certain_has_all_its_numbers():
    assert Session().ask("prior d ~ {1..6}; observe d < 3; test d > 4").value["null"] == 0


def test_a_copy_goes_its_own_way(tmp_path):
    session = Session(files=tmp_path)
    session.run(COIN + 'save "mine.bayes"', k=4, n=18)
    for other in session.copy(), copy.copy(session), copy.deepcopy(session):
        assert other.ask("observe 5 of 5; mean p").exact == Fraction(10, 25)
        assert other.ask("undo; undo; mean p").exact == Fraction(1, 2)
        with pytest.raises(BayesError, match="exists"):
            other.run('save "mine.bayes"')
    assert session.ask("mean p").exact == Fraction(1, 4)


LATER = """
import pickle, sys
session = pickle.load(sys.stdin.buffer)
session.run("prior z ~ beta(1, 1); observe 1 of 1 for p; undo; observe 2 of 2 for p")
print(session.ask("mean p").exact, session.ask("f(m)").exact, *session.names(), session.statements()[-1])
"""


def test_a_pickled_session_goes_on_in_another_process():
    session = Session()
    session.run(COIN + "let m = mean(p); prior c ~ {u, v}; let f(x) = 2 * x; mean sin(p)", k=4, n=18)
    done = subprocess.run([sys.executable, "-c", LATER], input=pickle.dumps(session), capture_output=True)
    assert done.stdout.decode().strip() == "7/22 1/2 p m c f z observe 2 of 2 for p", done.stderr


def test_a_long_session_can_be_pickled():
    session = Session()
    session.run(
        "prior p ~ beta(1, 1); let a = 0; for i in 1..1500 { let b = a + 1; let a = b; observe 1 of 2 }"
    )
    assert [x.exact for x in pickle.loads(pickle.dumps(session)).run("mean p; a")] == [Fraction(1, 2), 1500]


@pytest.mark.parametrize("rows", [4, 6000])
@pytest.mark.parametrize("source", ['"t.csv"', "frame"])
def test_a_pickled_session_keeps_its_data(source, rows, tmp_path):
    frame, session = pd.DataFrame({"won": np.arange(rows) % 4 == 0}), Session(files=tmp_path)
    frame.to_csv(tmp_path / "t.csv", index=False)
    session.run(f"data d = {source}; prior p ~ beta(1, 1); observe d.won ~ bernoulli(p)", frame=frame)
    mean, count = pickle.loads(pickle.dumps(session)).run("mean p; sum(d.won)")
    assert (mean.exact, count.value) == (Fraction(rows // 4 + 1, rows + 2), rows // 4)


@pytest.mark.long
def test_the_models_of_the_language_tests_survive_pickling():
    for path in sorted((Path(__file__).parent.parent / "language" / "scripts").glob("*.bayes")):
        session = Session(files=path.parent)
        with suppress(BayesError):  # Some show a mistake.
            list(session.stream(path.read_text(encoding="utf-8")))
        assert pickle.loads(pickle.dumps(session)).statements() == session.statements()


@pytest.mark.parametrize(
    "form", [list, iter, pd.DataFrame, pl.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list")]
)
def test_run_many_gives_a_row_for_each_set_of_inputs(form):
    k, n = np.arange(20), 18 + np.arange(20)
    rows = form([{"k": int(a), "n": int(b), "site": f"s{a}"} for a, b in zip(k, n, strict=True)])
    frame = bayeslang.compile(COIN + "mean p; credible 0.9; prob p > 0.5").run_many(rows)
    law = stats.beta(k + 1, n - k + 1)
    expected = {"k": k, "n": n, "site": [f"s{a}" for a in k], "mean p": law.mean()}
    expected |= {"credible 0.9 lower": law.ppf(0.05), "credible 0.9 upper": law.ppf(0.95)}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected | {"prob p > 0.5": law.sf(0.5)}), rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "is_batch"),
    [
        (COIN + "mean p; sd p; median p; prob p > t; test p > t; posterior p", True),
        (
            "let t = 9; prior m ~ normal(t, 1); observe k ~ normal(m, n); observe 2 ~ normal(m, 1); mean -m",
            True,
        ),
        ("prior r ~ gamma(1, t); observe floor(10 * t) ~ poisson(r * n); quantile(r, 0.9)", True),
        (COIN + "prior q ~ beta(2, 2); observe 3 of 9 for q; mean p - q", True),
        (COIN + "quantile(p, t)", False),
        (COIN + "mean p - mean(p) + max(k, 3)", False),
        (COIN + "mean p; k / n; mean p given p > t", False),
        ("prior x ~ normal(0, 1); observe k of n for logistic(x); mean x", False),
    ],
)
def test_a_batch_agrees_with_single_runs(text, is_batch, watch):
    rows = [{"k": k, "n": 9 + k, "t": t} for k in range(4) for t in (0.1, 0.3, 0.7)]
    program = bayeslang.compile(text)
    singly = pd.concat([program.run_many([row]) for row in rows], ignore_index=True)
    runs = watch(Interpreter, "__init__")
    pd.testing.assert_frame_equal(program.run_many(rows), singly, rtol=1e-9, check_dtype=False)
    assert not is_batch or len(runs) < len(rows)


def test_run_many_spreads_keys_and_labels_over_columns():
    text = "prior r[{A, B}] ~ beta(1, 1); observe k of 2 for r; mean r\n"
    text += "prior c ~ {u: 1, v: 3}; mode c; posterior c"
    table = bayeslang.compile(text).run_many([{"k": [0, 2]}], "polars").drop("k").to_dicts()
    assert table == [
        {
            "mean r [A]": 0.25,
            "mean r [B]": 0.75,
            "mode c": "v",
            "posterior c [u]": 0.25,
            "posterior c [v]": 0.75,
        }
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"k": [1, 19, 2], "n": [18, 18, 18]}, r"rows\[1\]: 19 successes"),
        ([{"k": 1, "n": 2}, {"k": None, "n": 2}], r"rows\[1\]: .*None"),
        ({"k": [1, 2], "n": 18}, "equally long"),
        ([(1, 2)], "list of dicts"),
        (3, "list of dicts"),
    ],
)
def test_run_many_names_the_row_at_fault(rows, message):
    with pytest.raises(BayesError, match=message):
        bayeslang.compile(COIN + "mean p").run_many(rows)


def test_draws_are_joint_and_keep_their_types():
    session = Session()
    session.run("prior m ~ normal(0, 1); prior r[{A, B}] ~ normal(m, 1); prior c ~ {u, v}; prior j ~ {1..6}")
    session.run("let gap = r[B] - m; let high = m > 0")
    frame = session.draws(4000).to_frame()
    assert list(frame) == ["m", "r[A]", "r[B]", "c", "j"]
    assert (set(frame.c), set(frame.j), frame.j.dtype) == ({"u", "v"}, {1, 2, 3, 4, 5, 6}, np.int64)
    assert frame["r[A]"].corr(frame["r[B]"]) == pytest.approx(0.5, abs=0.05)
    draws = session.draws(10, "gap", "r", "m", "high")
    assert draws["gap"] == pytest.approx(draws["r"][:, 1] - draws["m"])
    assert draws["high"].tolist() == (draws["m"] > 0).tolist()
    with pytest.raises(BayesError, match="not in the model"):
        session.draws(10, "m; reset")


HOSTILE = [
    "prior p ~ beta(1, 1); observe 0 of 100000; posterior p; credible shortest; plot p; prob p > [0.5, 0.9]",
    "prior r[1..3] ~ gamma(0.001, 1); posterior r; credible for r; test r > 1e4; sample 2 of r",
    "prior x ~ student(3, 0, 1); observe 1e5 ~ normal(x, 0.1); posterior x; cdf(normal(0, 1), -1e3)",
    "prior n ~ {0..2000}; observe 3 ~ poisson(n); posterior n",
]


def everything(text):
    found = []
    for answer in Session().stream(text):
        found += [answer.to_dict(), str(answer), repr(answer), render.csv(answer), render.json(answer)]
        if isinstance(answer, Rows):
            found += [[row.to_dict() for row in answer.values()], answer.to_frame().to_dict()]
        elif isinstance(answer, bayeslang.Distribution):
            found += [answer.cdf(0.9), answer.pdf(0), answer.quantile(1e-200), answer.sample(2).tolist()]
    return repr([found, Session().run(text)])


@pytest.mark.parametrize("text", HOSTILE)
@pytest.mark.parametrize("action", ["raise", "warn"])
def test_the_hosts_error_states_change_nothing(text, action):
    expected = everything(text)
    with special.errstate(all=action), np.errstate(all=action), warnings.catch_warnings(action="error"):
        assert everything(text) == expected
        assert special.geterr()["underflow"] == np.geterr()["under"] == action


def test_the_code_that_mypy_checks_also_runs():
    found = runpy.run_path(str(Path(__file__).with_name("typed_use.py")))
    assert found["total"](found["tail"]) == 129813 / 131072
