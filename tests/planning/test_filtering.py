"""A hidden chain that is asked about at every step, against the forward algorithm and Kalman's filter."""

import math
import pickle
from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest
from scipy import stats

from bayeslang import BayesError, Session
from bayeslang.inference import leave_one_out

STEPS = 50
SEEN = [i * i % 7 % 3 for i in range(STEPS + 1)]
MOVES = np.array([[0.7, 0.3], [0.1, 0.9]])
CHAIN = "prior x[t in 1..SIZE] ~ bernoulli(if t = 1 then 0.5 else if x[t - 1] then 0.9 else 0.3)"
WALK = "prior x[t in 1..SIZE] ~ normal(if t = 1 then 0 else x[t - 1], 1)"
WEATHER = """prior q ~ {0.6, 0.9}
let next(today) = if today = sun then {sun: q, rain: 1 - q} else {sun, rain}
prior x[t in 1..SIZE] ~ if t = 1 then {sun, rain} else next(x[t - 1])
"""
EMISSIONS = {
    "a draw": ("", "# ~ poisson(1 + x[@])", lambda k: stats.poisson.pmf(k, [1, 2])),
    "a count": (
        "prior y[t in 1..SIZE] ~ poisson(1 + x[t])",
        "y[@] = #",
        lambda k: stats.poisson.pmf(k, [1, 2]),
    ),
    "a number": (
        "likelihood y[t in 1..SIZE] ~ normal(x[t], 1)",
        "y[@] = #",
        lambda k: stats.norm.pdf(k, [0, 1]),
    ),
    "an event": (
        "prior y[t in 1..SIZE] ~ binomial(2, 0.2 + 0.5 * x[t])",
        "y[@] != #",
        lambda k: 1 - stats.binom.pmf(k, 2, [0.2, 0.7]),
    ),
}


def started(model, size=STEPS + 5):
    session = Session()
    session.run(model.replace("SIZE", str(size)))
    return session


def step(observation, t):
    return "observe " + observation.replace("#", str(SEEN[t % STEPS])).replace("@", str(t))


def followed(model, observation, question, steps=STEPS):
    session = started(model)
    session.run("; ".join(step(observation, t) for t in range(1, 36)))
    for t in range(36, steps + 1):
        session.run(f"{step(observation, t)}; {question.replace('@', str(t))}")
    return session


def close(answer, expected):
    assert abs(answer.value - expected) <= answer.abs_error + 1e-14 * abs(expected) < 1e-10


def forward(likelihood, steps=STEPS):
    weights = np.array([0.5, 0.5]) * likelihood(SEEN[1])
    for t in range(2, steps + 1):
        weights = weights @ MOVES * likelihood(SEEN[t % STEPS])
    return weights


@pytest.mark.parametrize(
    ("model", "observation", "question"),
    [
        *(
            (f"{CHAIN}; {more}", seen, "posterior x[@]; prob x[@ + 1]")
            for more, seen, _ in EMISSIONS.values()
        ),
        (WEATHER, "# ~ poisson(if x[@] = sun then 1 else 2)", "posterior x[@]; mean q"),
        (WALK, "# ~ normal(x[@], 2)", "posterior x[@]; sd x[@ + 1]"),
    ],
)
def test_a_late_step_costs_what_an_early_one_did(count_calls, model, observation, question):
    session = started(model, 170)

    def run(steps):
        for t in steps:
            session.run(f"{step(observation, t)}; {question.replace('@', str(t))}")

    session.run("; ".join(step(observation, t) for t in range(1, 41)))
    run(range(41, 47))
    early = count_calls(lambda: run(range(47, 50)))
    session.run("; ".join(step(observation, t) for t in range(50, 160)))
    run(range(160, 163))
    assert count_calls(lambda: run(range(163, 166))) < 1.2 * early


@pytest.mark.parametrize("emission", EMISSIONS)
def test_finite_states(emission):
    more, observation, likelihood = EMISSIONS[emission]
    session, weights = followed(f"{CHAIN}; {more}", observation, "posterior x[@]"), forward(likelihood)
    shares = weights / weights.sum()
    for each in (session, pickle.loads(pickle.dumps(session))):
        close(each.ask(f"prob x[{STEPS}]"), shares[1])
        close(each.ask(f"mean x[{STEPS + 2}]"), (shares @ MOVES @ MOVES)[1])
    assert session.ask("evidence").log == pytest.approx(math.log(weights.sum()), rel=1e-12)


def test_the_past_can_still_be_asked_about_and_observed():
    _, observation, likelihood = EMISSIONS["a draw"]
    session, joint = followed(CHAIN, observation, "prob x[@]"), np.diag(forward(likelihood, 40))
    for t in range(41, STEPS + 1):
        joint = joint @ MOVES * likelihood(SEEN[t % STEPS])
    close(session.ask("prob x[40]"), joint[1].sum() / joint.sum())
    close(session.ask(f"prob x[{STEPS}] given x[40]"), joint[1, 1] / joint[1].sum())
    close(session.ask(f"observe x[40] = 0; prob x[{STEPS}]"), joint[0, 1] / joint[0].sum())
    close(session.ask(f"undo; prob x[{STEPS}]"), joint[:, 1].sum() / joint.sum())


def test_labels_keep_their_order_and_a_shared_unknown_learns():
    session = followed(WEATHER, "# ~ poisson(if x[@] = sun then 1 else 2)", "prob x[@] = sun")
    rows = []
    for q in (0.6, 0.9):
        weights = np.array([0.5, 0.5])
        for t in range(1, STEPS + 1):
            weights = weights @ np.array([[q, 1 - q], [0.5, 0.5]]) if t > 1 else weights
            weights = weights * stats.poisson.pmf(SEEN[t % STEPS], [1, 2])
        rows.append(weights)
    joint = np.array(rows) / np.sum(rows)
    table = session.ask(f"posterior x[{STEPS}]").table
    assert list(table) == ["sun", "rain"]
    assert list(table.values()) == pytest.approx(joint.sum(axis=0), rel=1e-12)
    close(session.ask("mean q"), joint.sum(axis=1) @ [0.6, 0.9])


@pytest.mark.long
def test_states_that_are_declared_as_they_come_show_their_prior_and_likelihood(count_calls):
    session, costs = started("prior x1 ~ bernoulli(0.5)"), []
    for t in range(1, 101):
        text = f"prior x{t} ~ bernoulli(if x{t - 1} then 0.9 else 0.3); " * (t > 1)
        text += f"{step('# ~ poisson(1 + x@)', t)}; posterior x{t}"
        if t in (45, 99):
            costs.append(count_calls(partial(session.run, text)))
        else:
            session.run(text)
    assert costs[1] < 1.2 * costs[0]
    prior = np.linalg.matrix_power(MOVES, 99).mean(axis=0)
    likelihood = np.log(forward(EMISSIONS["a draw"][2], 100) / prior)
    for other in ("", "prior coin ~ bernoulli(0.5); observe 1 ~ poisson(1 + coin)"):
        table = session.ask(f"{other}; posterior x100")
        assert np.exp(table.prior.log) == pytest.approx(prior, rel=1e-12)
        assert table.likelihood.log == pytest.approx(likelihood, rel=1e-12)


def test_a_list_of_measurements_is_given_its_values_at_once(count_calls):
    def answer(steps):
        model = f"{CHAIN}; prior y[t in 1..SIZE] ~ normal(x[t], 1)"
        return started(model, steps).ask(
            f"observe y = seen; prob x[{steps}]", seen=np.resize(np.roll(SEEN[:-1], -1), steps)
        )

    weights = forward(EMISSIONS["a number"][2], 60)
    close(answer(60), weights[1] / weights.sum())
    assert count_calls(partial(answer, 200)) < 11 * count_calls(partial(answer, 20))
    assert (
        started("prior m ~ normal(0, 1); prior y[1..3] ~ normal(m, 1)")
        .ask("mean m given y[1..2] = [1, 2]")
        .value
        == 1
    )


@pytest.mark.parametrize(
    ("model", "observation", "impossible"),
    [
        (CHAIN, "# ~ poisson(1 + x[@])", "observe x[51] = 2"),
        (CHAIN, "# ~ poisson(1 + x[@])", "observe x[50]; prob x[50]; observe not x[50]"),
        (WALK, "# ~ normal(x[@], 1)", "observe x[51] = 1; observe x[51] = 2"),
        (WALK, "# ~ normal(x[@], 1)", "observe -1 ~ lognormal(x[51], 1)"),
    ],
)
def test_an_impossible_step_is_refused(model, observation, impossible):
    session = followed(model, observation, "mean x[@]")
    with pytest.raises(BayesError, match=r"probability zero|must be|cannot"):
        session.run(impossible)


def test_an_unchecked_observation_of_another_model_is_still_checked():
    session = started(f"{CHAIN}; prior die ~ {{1..6}}")
    session.run("; ".join(step(EMISSIONS["a draw"][1], t) for t in range(1, 41)))
    with pytest.raises(BayesError, match="probability zero"):
        session.run("observe die > 3; observe die < 3; let m = mean(x[40]); observe x[41]")


@pytest.mark.parametrize(("offset", "noise"), [(0, 1), (0, F(1, 1000)), (10**6, 1)])
def test_normal_states(offset, noise):
    model = (
        f"prior x[t in 1..SIZE] ~ normal(if t = 1 then {offset} else x[t - 1], if t = 1 then 1 else {noise})"
    )
    session, mean, variance = started(model), F(offset), F(1)
    for t in range(1, STEPS + 1):
        gain = variance / (variance + 4)
        mean, variance = mean + gain * (offset + SEEN[t % STEPS] - mean), variance * (1 - gain)
        answers = session.run(f"{step(f'{offset} + # ~ normal(x[@], 2)', t)}; mean x[{t}]; variance x[{t}]")
        for answer, value in zip(answers, (mean, variance), strict=True):
            assert abs(F(answer.value) - value) <= max(answer.abs_error, 2e-16 * value) < 1e-9 * (1 + value)
        variance += noise**2


def test_a_normal_state_with_a_drift():
    model = "prior v ~ normal(0, 1); prior x[t in 1..SIZE] ~ normal(if t = 1 then v else x[t - 1] + v, 1)"
    session = followed(model, "@ + # ~ normal(x[@], 2)", "mean v")
    t = np.arange(1, STEPS + 1)
    prior, y = np.outer(t, t) + np.minimum.outer(t, t), t + np.array(SEEN)[t % STEPS]
    solved = np.linalg.solve(prior + 4 * np.eye(STEPS), y)
    assert session.ask("mean v").value == pytest.approx(t @ solved, rel=1e-11)
    assert session.ask(f"mean x[{STEPS}] - 9 * v").value == pytest.approx(
        (prior[-1] - 9 * t) @ solved, rel=1e-11
    )


@pytest.mark.long
def test_a_long_chain_whose_values_rest_on_the_earlier_ones():
    session = started("prior x[t in 1..SIZE] ~ if t = 1 then {0, 1} else {x[t - 1], 1 - x[t - 1]}", 402)
    session.run("observe x[400] = 1; mean x[400]")
    assert session.ask("observe 1 ~ bernoulli(0.25 + x[401] / 2); mean x[401]").value == pytest.approx(0.75)


@pytest.mark.long
def test_the_rounding_of_many_steps_does_not_add_up():
    noise, steps = F(1, 10**9 + 7), 160
    session = started(
        f"prior x[t in 1..SIZE] ~ normal(if t = 1 then 0 else x[t - 1], if t = 1 then 1 else {noise})", steps
    )
    mean, variance = F(0), F(1)
    for t in range(1, steps + 1):
        gain = variance / (variance + 4)
        mean, variance = mean + gain * (SEEN[t % STEPS] - mean), variance * (1 - gain) + noise**2
        answer = session.ask(f"{step('# ~ normal(x[@], 2)', t)}; mean x[{t}]")
    assert answer.method == "closed form"
    assert answer.value == float(mean)


def test_loo_of_a_chain_fits_no_row_again(monkeypatch):
    monkeypatch.delattr(leave_one_out._LeaveOneOut, "_refit")
    rows = stats.poisson.pmf(np.c_[SEEN[:STEPS]], [1, 2])

    def evidence(without):
        weights = np.array([0.5, 0.5])
        for t, row in enumerate(rows):
            weights = (weights if t == without else weights * row) @ MOVES
        return weights.sum()

    answer = started(CHAIN, STEPS).ask("observe y ~ poisson(1 + x); loo", y=SEEN[:STEPS])
    expected = sum(math.log(evidence(None) / evidence(t)) for t in range(STEPS))
    assert abs(answer.value - expected) <= answer.abs_error < 1e-8
