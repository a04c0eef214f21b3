import gc
import sys
import time
import tracemalloc
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

import bayeslang
from bayeslang import LimitError, Limits, Session
from bayeslang.interpreter.interpreter import Interpreter

DOUBLING = "let f0(x) = x + 1\n" + "".join(f"let f{i}(x) = f{i - 1}(f{i - 1}(x))\n" for i in range(1, 60))
NESTING = "let f0(x) = x\n" + "".join(f"let f{i}(x) = f{i - 1}(x)\n" for i in range(1, 600))


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "factorial(1e9)",
        "sum(1..1e12)",
        "repeat(1, 1e12)",
        "print 1 * (1..1e6)",
        "linspace(0, 1, 1e12)",
        "[i + j for i in 1..1e5 for j in 1..1e5]",
        "prior x[1..1e12] ~ normal(0, 1)",
        "prior x[1..5e6] ~ {0, 1}",
        "for i in 1..1e5 { for j in 1..1e5 { let x = 1 } }",
        "prior p ~ beta(1, 1); likelihood x ~ normal(p, 1); observe sin(x) > 0 weight 1e9",
        "prior x ~ normal(0, 1); let y = x; for i in 1..1000 { let y = sin(y) }",
        DOUBLING + "f59(0)",
        NESTING + "f599(0)",
    ],
    ids=lambda text: text[-40:],
)
def test_too_much_is_refused_before_the_work(text):
    tracemalloc.start()
    try:
        with pytest.raises(LimitError) as caught:
            Session(limits=Limits(seconds=20)).run(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "seconds" not in caught.value.message
    assert peak < 150e6


@pytest.mark.parametrize("twice", ["(t, t)", "[t, t]", "{t, t}"])
def test_a_value_cannot_double_without_end(twice):
    with pytest.raises(LimitError, match="nested"):
        bayeslang.run(f"let t = beta(1, 1); for i in 1..100 {{ let t = {twice} }}; prior x ~ t")


@pytest.mark.parametrize(
    ("limits", "text", "cause"),
    [
        (Limits(seconds=0.05), "for i in 1..1e7 { let x = i }", "seconds"),
        (Limits(seconds=0.05), "[(i, j) for i in 1..4000 for j in 1..4000]", "seconds"),
        (Limits(script_characters=5), "1 + 2 + 3", "characters"),
        (Limits(list_length=1000), "[k * (1..100) for k in 1..100]", "elements"),
        (Limits(output_values=1000), "for i in 1..1000 { print i }", "output"),
        (Limits(output_values=1000), "1..2000", "output"),
        (Limits(output_values=1000), "prior j, k ~ {1..100}; posterior j / k", "output"),
        (
            Limits(output_values=1000),
            "prior p ~ beta(1, 1); for i in 1..3 { sample 400 of [p, p] }",
            "output",
        ),
        (Limits(output_values=9000), "prior p ~ beta(1, 1); for i in 1..100 { plot p }", "output"),
    ],
)
def test_limits_can_be_set(limits, text, cause):
    with pytest.raises(LimitError, match=cause):
        bayeslang.compile(text, limits=limits).run()


def test_a_program_s_first_run_has_one_deadline(monkeypatch):
    clock = [0]

    def slow(*arguments):
        clock[0] += 1
        return execute(*arguments)

    execute = Interpreter.execute
    monkeypatch.setattr(Interpreter, "execute", slow)
    monkeypatch.setattr("bayeslang.numerics.limits.time", SimpleNamespace(monotonic=lambda: clock[0]))
    with pytest.raises(LimitError, match="seconds"):
        bayeslang.compile("let a = 1; let b = 2; a; b", limits=Limits(seconds=3)).run()


@pytest.mark.parametrize("ticks", range(1, 12))
def test_the_deadline_has_a_place_whenever_it_passes(monkeypatch, ticks):
    monkeypatch.setattr("bayeslang.numerics.limits.time", SimpleNamespace(monotonic=count().__next__))
    with pytest.raises(LimitError, match="seconds") as caught:
        Session(limits=Limits(seconds=ticks - 0.5)).run(f"let xs = {[*range(50)]}\n" * 500)
    assert caught.value.line


@pytest.mark.parametrize(
    "line",
    [
        "let a{i} = {i} + 1",
        "prior a{i} ~ beta(1, 1); observe 1 of 2 for a{i}",
        "prior p ~ beta(1, 1); observe 1 of 2 for p; observe 1 of 2 for q",
        "prior c{i} ~ {{a{i}, b{i}}}; let x = c{i} = a{i}",
    ],
)
def test_the_cost_grows_in_step_with_the_statements(line, count_calls):
    scripts = ("prior q ~ beta(1, 1)\n" + "\n".join(line.format(i=i) for i in range(n)) for n in (50, 400))
    programs = list(map(bayeslang.compile, scripts))
    for program in programs:
        program.run()
    small, large = (count_calls(program.run) for program in programs)
    assert large < 9 * small


def test_long_lists_get_no_python_object_for_each_element(count_calls):
    program = bayeslang.compile(
        "prior r[k in 1..size] ~ beta(1 + mod(k, 2), 1); observe hits of 5 for r; mean r[3]\n"
        "sum(k * x[k] for k in 1..size)"
    )
    size = 100_000
    values = {"size": size, "hits": np.arange(size) % 6, "x": np.full(size, 0.5)}
    assert [answer.value for answer in program.run(**values)] == [0.5, size * (size + 1) / 4]
    program.run(**values)  # The second run makes a plan to keep.
    assert count_calls(lambda: program.run(**values)) < size / 4


@pytest.mark.parametrize("keeps_session", [False, True])
def test_memory_stays_flat(keeps_session):
    text = "let n = 500; prior c ~ {a, b}; prior p ~ beta(1, 1); observe k of n for p; "
    text += "let m = mean(p); prob c = a"
    program, session = bayeslang.compile(text), Session()

    def objects_after(runs):
        for k in runs:
            session.run(text, k=k) if keeps_session else program.run(k=k)
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(range(100))
    assert objects_after(range(100, 250)) - before < 75


@pytest.mark.parametrize(
    "statement", ["print repeat(s, 1e5)", "repeat(s, 1e5)", "print repeat((s, 1), 1e5)", "sample 1e5 of {s}"]
)
def test_repeated_long_labels_are_refused_before_they_are_written(statement):
    with pytest.raises(LimitError, match="output"):
        Session().run(statement, s="x" * 100_000)


def test_a_parameter_that_overflows_on_the_way_is_a_limit():
    with pytest.raises(bayeslang.LimitError, match="too large"):
        bayeslang.run("prior z ~ beta(1e300, 100); prior d ~ {0..3}; credible shortest for z * d")


@pytest.mark.parametrize(
    "text",
    [
        "prior a ~ chisquared(1e-400); posterior a",
        "prior a ~ weibull(1e-400, 2); plot 1 / a",
        "prior a ~ betabinomial(1e400, 3, 2); mean floor(a)",
    ],
)
def test_a_parameter_past_the_range_of_floats_is_a_limit(text):
    with pytest.raises(LimitError, match=r"too (large|small)"):
        bayeslang.run(text)


def test_an_integral_with_no_nodes_left_is_refused():
    with pytest.raises(bayeslang.AccuracyError):
        bayeslang.run("prior a ~ beta(1e-308, 1); prior b ~ cauchy(a, a); posterior a + b")


SMALL = Limits(list_length=10**6, table_cells=5 * 10**6, memory_bytes=50e6)
CHAOS = "let f(x) = 3*x*(1-x); let g(x) = f(f(f(f(f(x))))); let h(x) = g(g(g(g(g(g(x)))))); "


@pytest.mark.parametrize(
    "text",
    [
        CHAOS + "prior a ~ beta(2, 2); mean h(a)",
        CHAOS + "prior a ~ beta(2, 2); observe 1 of 2 for h(a); mean a",
        "sum(factorial(mod(1..10^6, 1000)))",
        "prior x[1..10^6] ~ normal(0, 1); mean max(x)",
    ],
    ids=lambda text: text[-30:],
)
def test_work_stops_soon_after_its_deadline(text, monkeypatch):
    """Time is counted in calls, of which a machine makes millions a second."""
    clock = [0]

    def tick(*_):
        clock[0] += 1
        assert clock[0] < 500_000

    Session().run("prior a ~ beta(2, 2); observe 1 of 2 for sin(a); mean a")  # Loads the libraries.
    monkeypatch.setattr("bayeslang.numerics.limits.time", SimpleNamespace(monotonic=lambda: clock[0]))
    sys.setprofile(tick)
    try:
        with suppress(LimitError):  # An answer in time would do as well.
            Session(limits=Limits(seconds=200_000)).run(text)
    finally:
        sys.setprofile(None)
    assert clock[0] < 500_000


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"let y{i} = x + {i}" for i in range(400)),
        "prior p ~ beta(1, 1); let t = " + " + ".join(f"p * (x + {i})" for i in range(400)),
        "prior m ~ normal(0, 1); for i in 1..400 { observe x + i ~ cauchy(m, 1) }",
        "let z = x; for i in 1..400 { let y = z + 1; let z = y }",
        "prior p ~ beta(1, 1); let t = [p * (1..10^6)" + ", p * (1..10^6)" * 400 + "]",
        "\n".join(f"prior y{i} ~ {{2 * (1..10^6)}}" for i in range(400)),
        "\n".join(f"prior y{i}[1..10^6] ~ beta(1, 1)" for i in range(400)),
    ],
    ids=lambda text: text[-30:],
)
@pytest.mark.long
def test_what_a_script_holds_is_limited(text):
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="50 MB of memory"):
            Session(limits=SMALL).run(text, x=np.arange(10**6))
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "text", ["let y{} = 2 * (1..10^5)", "let y{} = 1 #" + "." * 10**6], ids=["lists", "text"]
)
def test_memory_adds_up_over_calls_and_is_freed(text):
    session = Session(limits=SMALL)
    with pytest.raises(LimitError, match="memory"):
        for i in range(100):
            session.run(text.format(i))
    assert i > 40
    session.run("reset")
    for _ in range(100):
        session.run(text.format(0))


def test_a_list_of_long_numbers_is_refused_as_it_grows():
    with pytest.raises(LimitError, match="memory"):
        Session(limits=SMALL._replace(memory_bytes=20e6)).run("factorial(1000 - mod(1..10^5, 2))[1]")


def test_a_long_number_beside_a_long_list_is_a_limit():
    with pytest.raises(LimitError, match="memory"):
        Session(limits=SMALL).run("(10^2000 + (1..10^6))[1]")
    with suppress(LimitError):
        assert Session().ask("(10^2000 + (1..10^4))[1]").exact == 10**2000 + 1


def test_neither_answers_nor_the_history_use_up_the_memory():
    session = Session(limits=SMALL._replace(memory_bytes=5e6))
    answers = [session.ask("(1..10^5) + k", k=k) for k in range(20)]
    assert answers[-1][1].value == 20
    session.run("let x = 0 + (1..10^5)")
    for _ in range(20):
        session.run("let x = x + 1")
    assert session.ask("x[1]").value == 21


@pytest.mark.parametrize(
    "text",
    [
        "sum((1..10^6)^300)",
        "sum(2^mod(1..10^6, 9000))",
        "prior x[1..10^6] ~ student(1..10^6, 2, 1); sum(quantile(x, 0.01))",
        "prior m, s ~ gamma(2, 1); observe (1..10^6) / 10^6 ~ gamma(m, s) censored true; mean m",
        "prior p, q ~ beta(2, 3); sum(quantile(p * q, (1..10^6) / (1 + 10^6)))",
    ],
    ids=lambda text: text[-30:],
)
@pytest.mark.long
def test_slow_functions_of_long_lists_keep_looking_at_the_clock(text, monkeypatch):
    """The clock is the processor's, so other work does not count."""
    looks = []

    def clock():
        looks.append(time.process_time())
        return looks[-1]

    Session().run("prior p, q ~ beta(2, 3); median p * q")  # Loads the libraries.
    monkeypatch.setattr("bayeslang.numerics.limits.time", SimpleNamespace(monotonic=clock))
    gc.disable()  # A collection takes as long as the other tests' objects are many.
    try:
        with suppress(LimitError):
            Session(limits=Limits(seconds=0.7)).run(text)
    finally:
        gc.enable()
    assert np.diff([*looks, time.process_time()]).max() < 0.5


@pytest.fixture
def peak(monkeypatch):
    """The process seems to grow by what is allocated, whatever earlier tests have freed."""
    monkeypatch.setattr(
        "bayeslang.numerics.memory.resident_bytes", lambda: tracemalloc.get_traced_memory()[0]
    )
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


TINY = SMALL._replace(memory_bytes=20e6)
POSTERIOR = "prior k ~ {1..10^5}; observe 3 ~ poisson(k / 1e4); "


@pytest.mark.parametrize(
    "text",
    [
        'count([f"{s}{i}" for i in 1..5000])',
        "\n".join(f'let y{i} = f"{{s}}{i}"' for i in range(1200)),
        "prior k ~ {1, 2}; let x = 2 * (1..10^5)\n" + "\n".join(f"let z{i} = x[k]" for i in range(100)),
        POSTERIOR + "for i in 1..100 { posterior k given k > i }",
    ],
    ids=["texts in a list", "named texts", "lookups", "answers"],
)
@pytest.mark.long
def test_what_nothing_counts_is_measured(text, peak):
    with pytest.raises(LimitError, match="20 MB of memory"):
        Session(limits=TINY).run(text, s="x" * 10**5)
    assert peak() < 100e6


def test_earlier_work_gives_way_and_the_answers_stay_right(peak):
    answers = Session(limits=TINY).run(POSTERIOR + "for i in 1..40 { mean k given k > 2000 * i }")
    assert peak() < 100e6
    k = np.arange(1, 10**5 + 1)
    weights = k**3.0 * np.exp(-k / 1e4)
    expected = [np.average(k[2000 * i :], weights=weights[2000 * i :]) for i in range(1, 41)]
    assert [answer.value for answer in answers] == pytest.approx(expected, rel=1e-9)


@pytest.mark.long
def test_a_session_that_is_full_of_text_can_be_reset(peak):
    session = Session(limits=TINY)
    for _ in range(2):
        with pytest.raises(LimitError, match="memory"):
            for i in range(5000):
                session.run(f'let y{i} = f"{{s}}{i}"', s="x" * 10**5)
        assert 190 < i < 1000  # Twice the limit holds nearly 200 rounds, each with two texts.
        session.run("reset")


@pytest.mark.parametrize(
    "text",
    [
        "prior a ~ pareto(2, 1e300); median a^2",
        "prior a ~ betabinomial(1e300, 1e308, 0.3); prob a > 1e-308",
        "prior a ~ betabinomial(1e30, 2, 0.3); prob a > 0.92e30",
        "prior a ~ halfcauchy(1e30); observe 1e300 ~ poisson(a); sample 3 of a",
    ],
)
def test_a_posterior_beyond_floats_is_refused(text):
    with pytest.raises(bayeslang.AccuracyError):
        bayeslang.run(text)


def test_the_mean_of_a_sample_variance_takes_quadratic_time(count_calls):
    text = "prior m ~ normal(0, 1); likelihood y[1..n] ~ normal(m, 2); mean sample_variance(y)"
    program = bayeslang.compile(text)
    assert program.ask(n=40).exact == 4
    for n in (40, 20):  # Later runs find what these keep.
        program.run(n=n)
    assert count_calls(lambda: program.run(n=40)) < 4.5 * count_calls(lambda: program.run(n=20))


def test_a_parameter_that_floats_would_round_is_refused():
    """The float nearest to 1e-320 has only five of its digits."""
    with pytest.raises(bayeslang.LimitError, match="too small for floating point"):
        bayeslang.run("prior a ~ beta(1e-320, 1e-300 * pi); mean a")


@pytest.mark.parametrize(
    "text",
    [
        "prior a ~ negbinomial(1e150, 1e-300 * pi); mode a",
        "prior a ~ betabinomial(10, 1e308, 0.3); posterior a + 2",
        "prior a ~ normal(3, 1e-300 * pi); observe 1e300 * pi ~ lognormal(a, 1e300 * pi); sample 3 of a",
    ],
)
def test_an_overflow_on_the_way_to_an_answer_is_a_clear_error(text):
    with pytest.raises(bayeslang.LimitError, match="too large to compute with"):
        bayeslang.run(text)
