import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import bayeslang
from bayeslang import BayesError, Session
from bayeslang.interpreter.embedding.settings import setting
from bayeslang.interpreter.interpreter import Note

COIN = "prior p ~ beta(1, 1); observe k of n; mean p"


def test_a_session_keeps_its_model_but_not_the_bound_values():
    session = Session()
    session.run("prior p ~ beta(1, 1)")
    session.run("observe k of n", k=4, n=18)
    assert session.ask("prob p <= 0.5").exact == Fraction(129813, 131072)
    with pytest.raises(BayesError, match="`k` is not defined"):
        session.run("observe k of n", n=18)


def test_a_bound_value_overrides_let():
    session = Session()
    assert session.ask("let n = 1 / 0; let twice = 2 * n; twice", n=21).exact == 42
    assert session.ask("n").exact == 21
    assert next(Session().stream("let n = 1; n", values={"n": setting("30%")})).exact == Fraction(3, 10)


def test_a_bound_value_cannot_hide_an_unknown():
    with pytest.raises(BayesError, match="`p` is bound"):
        bayeslang.run("prior p ~ beta(1, 1)", p=0.5)
    session = Session()
    session.run("prior p ~ beta(1, 1)")
    with pytest.raises(BayesError, match="`p`"):
        session.run("mean p", p=0.9)


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        (0.1, "x", Fraction(1, 10)),
        (np.float32(0.1), "x", Fraction(1, 10)),
        (Decimal("2.50"), "x", Fraction(5, 2)),
        (np.int8(100), "x * x", 10_000),
        ([0.1, 0.2], "sum(x)", Fraction(3, 10)),
        (np.array([200, 100], dtype=np.uint8), "sum(x - 150)", 0),
        (np.array([2**63, 1], dtype=np.uint64), "sum(x)", 2**63 + 1),
        (np.array([True, False, True]), "sum(x)", 2),
        (np.arange(6.0).reshape(2, 3), "x[2][1]", 3),
        (np.array(["a", "b", "a"]), 'sum(x = "a")', 2),
        (pd.Series([1, 2, 4], index=[7, 8, 9]), "x[3]", 4),
        (range(4), "sum(x)", 6),
        ({"a": 1, "b": 3}, "prior h ~ x; prob h = b", Fraction(3, 4)),
        ({(0, 1): 1, (1, 1): 3}, "prior (u, v) ~ x; mean u", Fraction(3, 4)),
        ({"dose": [1, 2], "died": [0, 1]}, "sum(x.dose * x.died)", 2),
        ({3, 1}, "prior d ~ x; mean d", 2),
        (pd.DataFrame({"k": [1, 2, 3]}), 'data x = "absent.csv" where x.k > 1; sum(x.k)', 5),
    ],
)
def test_bound_values(value, text, expected):
    assert Session().ask(text, x=value).exact == expected


def test_a_bound_string_is_a_label_and_never_script():
    assert Session().ask("x", x="1; reset").value == "1; reset"


@pytest.mark.parametrize(
    "value",
    [
        None,
        object(),
        1j,
        b"1",
        float("nan"),
        [1, None],
        {None: 1},
        np.full(500, np.nan),
        np.ma.masked_equal([1, 2], 2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_ill_typed_value_is_named(value):
    with pytest.raises(BayesError, match="`dose`"):
        bayeslang.run("dose", dose=value)


def test_a_bound_array_is_copied():
    session, counts, values = Session(), np.ones(500, dtype=np.int64), np.full(500, 0.5)
    session.run("let a = counts; let b = values", counts=counts, values=values)
    counts[:], values[:] = 0, 0
    assert session.ask("sum(a + b)").value == 750


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        (COIN, ("k", "n")),
        (
            "let n = 5; prior c ~ {fair, bent}; observe k of n for {fair: 0.5, bent: q}[c]; prob c = fair",
            ("k", "q"),
        ),
        ("let f(x) = x * gain; sum(f(i) for i in 1..top); for j in 1..2 { print j, pi }", ("gain", "top")),
        ("prior r[d.arm] ~ gamma(shape = a, rate = 1) where r < cap; mean r[B]", ("d", "a", "cap")),
        ('prior c ~ {"up", "down"}; prior s ~ flat; prob c = up', ()),
    ],
)
def test_a_program_lists_its_inputs(text, inputs):
    assert bayeslang.compile(text).inputs == inputs


def test_a_program_s_runs_are_independent_whatever_is_bound():
    program = bayeslang.compile("let a = 1; prior p ~ beta(a, 1); observe k of 2; mean p")
    runs = [{"k": 0}, {"k": 2}, {"k": 0, "a": 3}, {"k": 0, "a": 5}, {"k": 0}]
    assert [program.ask(**values).value for values in runs] == [1 / 4, 3 / 4, 1 / 2, 5 / 8, 1 / 4]


def test_one_program_serves_many_threads():
    program = bayeslang.compile(COIN)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda k: program.ask(k=k, n=400).exact, range(400)))
    finally:
        sys.setswitchinterval(interval)
    assert found == [Fraction(k + 1, 402) for k in range(400)]


def test_a_failed_run_changes_nothing():
    session = Session()
    session.run("prior p ~ beta(1, 1); observe 1 of 1")
    with pytest.raises(BayesError) as caught:
        session.run("observe 5 of 5\nreset\n  oops")
    assert (caught.value.line, caught.value.column) == (3, 3)
    with pytest.raises(BayesError, match="one answer"):
        session.ask("observe 5 of 5")
    assert session.ask("mean p").exact == Fraction(2, 3)
    assert session.ask("undo; mean p").exact == Fraction(1, 2)


def test_an_interrupted_run_changes_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    session = Session()
    session.run("prior p ~ beta(1, 1)")
    monkeypatch.setattr("bayeslang.interpreter.statements.commands.print_values", interrupt)
    with pytest.raises(KeyboardInterrupt):
        session.run("observe 5 of 5; print 1")
    assert session.ask("mean p").exact == Fraction(1, 2)


def test_a_fault_of_our_own_is_a_bayes_error_too(monkeypatch):
    monkeypatch.setattr("bayeslang.interpreter.statements.commands.print_values", lambda *_: [][0])
    with pytest.raises(BayesError, match="IndexError") as caught:
        bayeslang.run("1\nprint 1")
    assert caught.value.line == 2
    with pytest.raises(BayesError, match="string"):
        bayeslang.run(b"1")


def test_a_stream_keeps_each_statement_and_leaves_the_caller_s_settings_alone():
    session = Session()
    with np.errstate(all="raise"):
        stream = session.stream("prior p ~ beta(1, 1); observe 1 of 1; prior p ~ beta(1, 3); log(0); oops")
        assert isinstance(next(stream), Note)
        assert np.geterr()["divide"] == "raise"
        assert next(stream).value == -np.inf
        with pytest.raises(BayesError):
            next(stream)
    assert session.ask("mean p").exact == Fraction(1, 4)


def test_answers_errors_and_programs_can_be_pickled():
    text = "prior p ~ beta(1, 1); prior k ~ binomial(2, p); p; credible for p; mean p given k; "
    text += "mean(mean(p given k)); show"
    answers = bayeslang.run(text)
    assert pickle.loads(pickle.dumps(answers)) == answers
    assert pickle.loads(pickle.dumps(bayeslang.compile(text))).run() == answers
    with pytest.raises(BayesError) as caught:
        bayeslang.run("let rate = 1\nrtae")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.line, copy.column, copy.hint) == (2, 1, "did you mean `rate`?")


def test_the_error_of_an_answer_is_carried_through_arithmetic():
    model = "prior x ~ normal(0, 1); observe 1 of 3 for logistic(x); "
    plain, scaled = bayeslang.run(model + "mean(x); 1000 * mean(x)")
    assert scaled.method == plain.method == "quadrature"
    assert scaled.abs_error >= 900 * plain.abs_error > 0
    with pytest.raises(bayeslang.AccuracyError, match="too close"):
        bayeslang.run(model + "assert mean(x) < mean(x) + 1e-30")
    cancelled = Session().ask("(exp(1e-12) - 1) * 1e12")
    assert abs(cancelled.value - 1) <= cancelled.abs_error < 0.1


def test_the_views_of_the_prompt():
    session = Session()
    session.run(
        "prior coin ~ {fair, bent}; prior r[{A, B}] ~ beta(1, 1); let n = 2; let f(x) = x; let g = r[A]"
    )
    assert session.names() == {
        "coin": "unknown",
        "r": "unknown",
        "n": "constant",
        "f": "function",
        "g": "derived",
    }
    assert (session.labels("coin"), session.keys("r")) == (["fair", "bent"], ["A", "B"])
    session.run("observe k of n for {fair: 1/2, bent: 1}[coin]", k=2)
    assert session.statements()[-1].endswith("# k = 2")
    assert session.beliefs() == ["coin ~ {fair: 0.2, bent: 0.8}"]
    session.run("observe 1 of 1 for g")
    assert session.beliefs() == ["r[A] ~ beta(alpha = 2, beta = 1)", "r[B] ~ beta(alpha = 1, beta = 1)"]


@pytest.mark.parametrize("column", [[1, None, 2], (1, None, 2), np.array([1, np.nan, 2])])
def test_a_dict_with_missing_cells_is_data(column):
    assert bayeslang.run("sum(d.x)", d={"x": column})[0].value == 3
