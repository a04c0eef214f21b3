"""A compiled program that keeps its plan answers, and fails, as the interpreter does."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from scipy import stats

import bayeslang
from bayeslang import BayesError, Limits, Session
from bayeslang.inference.kept_plans import KeptPlan
from bayeslang.interpreter.interpreter import Interpreter

RATE = "prior p ~ beta(1, 1); observe k of n\n"
PLANNED = [
    (RATE + "credible 0.9 shortest; prob p <= 0.5; mean p; sd p; mode p; odds p > 0.3", {"k": 4, "n": 18}),
    (RATE + "prob p < t; posterior p; median 2 * p - t", {"k": 4, "n": 18, "t": 0.25}),
    ("prior p ~ beta(a, b); observe k of 9 weight w; mean p; credible", {"a": 0.5, "b": 2, "k": 3, "w": 2}),
    ("prior p ~ beta(mean = m, sd = s); observe 1 of 3; variance p", {"m": 0.3, "s": 0.1}),
    ("let n = k + f; let u = 0 * (1 / k); prior p ~ beta(1, 1); observe k of n; mean p", {"k": 2, "f": 5}),
    ("let k = 3; prior p ~ beta(1, 1); mean p; observe k of 7; mean p; observe 1 of k; mean p", {"k": 2}),
    ("prior a, b ~ beta(1, 1); observe k of 9 for a; observe j of 8 for b; prob b > a", {"k": 2, "j": 5}),
    ("prior r ~ gamma(a, 1); observe k ~ poisson(r * t); mean r; cdf(r, 1)", {"a": 2, "k": 3, "t": 1.5}),
    ("prior r ~ gamma(2, 1); observe xs ~ exponential(r); mean r; prob r > 1", {"xs": [0.5, 2, 1.25]}),
    ("prior m ~ normal(c, 2); observe y ~ normal(m, s); mean m; sd m", {"c": -1, "y": 0.5, "s": 2}),
    ("prior m ~ normal(0, 1); observe y ~ normal(c * m, 1); mean m; variance m", {"c": 2, "y": -1}),
    ("prior m ~ flat; observe xs ~ normal(m, s); mean m; mean m / s", {"xs": [1, -2, 4], "s": 2}),
    (RATE + "mean p given p > t; mean c * p", {"k": 4, "n": 18, "t": 0.25, "c": 3}),
]
AWKWARD = [
    0,
    0,
    1,
    1,
    2,
    3,
    7,
    18,
    -1,
    -4,
    0.5,
    0.25,
    1.5,
    -0.5,
    1e-320,
    1e200,
    10**30,
    float("inf"),
    True,
    "x",
]


def outcome(run, values):
    try:
        return [(answer.question, answer.to_dict()) for answer in run(**values)]
    except BayesError as error:
        return type(error), str(error)


@pytest.fixture
def interpreted(watch):
    """It gains an item for each script that the interpreter starts."""
    return watch(Interpreter, "__init__")


def changed(value, rng):
    if isinstance(value, list):
        return [changed(each, rng) for each in value]
    return rng.choice(AWKWARD) if rng.random() < 0.4 else value


@pytest.mark.parametrize(("text", "usual"), PLANNED)
def test_a_kept_plan_answers_and_fails_as_the_interpreter_does(text, usual, interpreted):
    program, rng = bayeslang.compile(text), random.Random(1)
    first = [outcome(program.run, usual) for _ in range(2)]
    interpreted.clear()
    assert [outcome(program.run, usual)] * 2 == first
    assert not interpreted
    for _ in range(25):
        values = {name: changed(value, rng) for name, value in usual.items()}
        expected = outcome(lambda **given: Session().run(text, **given), values)
        assert [outcome(program.run, values) for _ in range(3)] == [expected] * 3, values


@pytest.mark.parametrize("is_compiled", [True, False])
def test_new_counts_need_no_interpreter(is_compiled, interpreted):
    text = RATE + "mean p; prob p <= 0.5; credible 0.8"
    run = bayeslang.compile(text).run if is_compiled else lambda **values: bayeslang.run(text, **values)
    for n, k in ((size, hits) for size in range(1, 12) for hits in range(size + 1)):
        mean, tail, interval = run(k=k, n=n)
        assert mean.exact == Fraction(k + 1, n + 2)
        assert tail.value == pytest.approx(stats.binom.sf(k, n + 1, 0.5), rel=1e-12)
        assert list(interval) == pytest.approx(stats.beta.interval(0.8, k + 1, n - k + 1), rel=1e-10)
    assert len(interpreted) <= 8  # Of 77 runs.


@pytest.mark.parametrize(
    "text",
    [
        "prior a ~ normal(es[1], 2); prior b ~ normal(0, 3)\n"
        "observe [1, 2, 4] of [5, 5, 5] for logistic(a + b * ys); mean a; median -a / b given b > 0",
        "prior m ~ flat; prior s ~ halfnormal(5); prior t[1..3] ~ normal(m, s); observe ys ~ normal(t, es)\n"
        "median t[1]; quantile(t[1], 0.51); prob t[1] > 2",
    ],
)
def test_the_unknowns_that_runs_share_carry_nothing_over(text, interpreted):
    program = bayeslang.compile(text)
    for shift in range(4):
        values = {"ys": [-1, 0.5, 4 + shift], "es": [1 + shift, 2, 3]}
        expected = outcome(lambda **given: Session().run(text, **given), values)
        interpreted.clear()
        assert outcome(program.run, values) == expected
    assert not interpreted


@pytest.mark.parametrize("case", [0, 6])
def test_closed_forms_need_no_network_to_be_filled_in(case, watch):
    text, values = PLANNED[case]
    filled, program = watch(KeptPlan, "filled_in"), bayeslang.compile(text)
    for _ in range(4):
        program.run(**values)
    assert not filled


def test_a_model_that_is_integrated_keeps_its_plan_too(interpreted):
    text = "prior m ~ flat; prior s ~ halfnormal(5); prior x[1..3] ~ normal(m, s)\n"
    program = bayeslang.compile(text + "observe y ~ normal(x, 1); mean m")
    for shift in range(1, 7):  # By symmetry, the mean is that of the data.
        assert program.ask(y=[shift, shift + 1, shift + 5]).value == pytest.approx(shift + 2, rel=1e-7)
    assert len(interpreted) <= 4


def test_an_answer_that_is_bound_keeps_its_error():
    program = bayeslang.compile("prior p ~ beta(a, 1); mean p")
    rough = Session().ask("sqrt(2)")
    assert [program.ask(a=2).method for _ in range(3)] == ["exact"] * 3
    assert all(program.ask(a=rough).abs_error > 0 for _ in range(3))


def test_a_kept_plan_keeps_to_the_deadline():
    program = bayeslang.compile(RATE + "credible 0.9 shortest")
    for _ in range(3):
        program.run(k=4, n=18)
    program.limits = Limits(seconds=0)
    with pytest.raises(bayeslang.LimitError, match="seconds"):
        program.run(k=5, n=18)


def test_threads_share_a_kept_plan():
    program = bayeslang.compile(RATE + "mean p^2")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: program.ask(k=k, n=60).exact, range(61)))
    assert found == [Fraction((k + 1) * (k + 2), 62 * 63) for k in range(61)]


def test_a_long_table_of_rates_agrees_with_scipy():
    k, n = [row % 41 for row in range(300)], [40 + row for row in range(300)]
    rows = {"k": k, "n": n, "site": list(map(str, n))}
    frame = bayeslang.compile(RATE + "prob p <= 0.1; credible 0.9 shortest").run_many(rows)
    law = stats.beta(frame.k + 1, frame.n - frame.k + 1)
    lower, upper = frame["credible 0.9 shortest lower"], frame["credible 0.9 shortest upper"]
    assert frame["prob p <= 0.1"].tolist() == pytest.approx(law.cdf(0.1), rel=1e-11)
    assert law.cdf(upper) - law.cdf(lower) == pytest.approx(0.9, abs=1e-10)
    is_inner = (frame.k > 0) & (frame.k < frame.n)
    assert law.pdf(lower)[is_inner] == pytest.approx(law.pdf(upper)[is_inner], rel=1e-9)
