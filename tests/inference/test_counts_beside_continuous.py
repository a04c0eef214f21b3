"""Finite questions, forced through quadrature and sampling by a `one` that is 1 whatever its unknowns are."""

import pytest

from bayeslang import BayesError, Session
from benchmarks.sweep.finite.checking import FORCED, ROUTES

COUNTS = "prior a ~ binomial(4, 0.3 * one); prior b ~ binomial(3, 0.3 * one)"
FEW, ALL = 0.7**4 + 4 * 0.3 * 0.7**3, 0.3**4
"""The probabilities that `a` is below 2, and that it is 4."""


def ask(route, script):
    return Session(seed=1).ask(f"{ROUTES[route]}; {script}")


@pytest.mark.parametrize("question", ["covariance(3 + a/5, b)", "variance one", "sd 3 * one"])
def test_rounding_alone_does_not_diverge(question):
    counts = "prior a ~ binomial(10, 0.5 * one); prior b ~ binomial(4, 0.5 * one)"
    answer = ask("quadrature", f"{counts}; {question}")
    assert abs(answer.value) <= answer.abs_error < 1e-9


@pytest.mark.parametrize("route", FORCED)
@pytest.mark.parametrize(
    "question", ["sd floor(a / 20) + 0.3", "variance if a > 20 then 1 else 0.7", "sd a / 3 given 2 * a = 6"]
)
def test_a_quantity_with_one_value_has_no_spread(route, question):
    assert ask(route, f"{COUNTS}; {question}").exact == 0


@pytest.mark.parametrize(
    ("law", "bound", "values"),
    [
        ("binomial(10, 0.1 * one)", "", range(11)),
        ("binomial(10, 0.1 * one)", ", a != 9", [*range(9), 10]),
        ("poisson(one)", ", a <= 10", range(11)),
    ],
)
def test_values_that_are_never_drawn_have_their_rows(law, bound, values):
    answer = ask("sampling", f"prior a ~ {law}; prior b ~ binomial(3, 0.3 * one); mean a + b given a{bound}")
    expected = {str(a): a + 0.9 for a in values}
    assert answer.to_dict()["value"] == pytest.approx(expected, abs=answer.abs_error)


def test_sampling_does_not_cut_endless_rows_short():
    with pytest.raises(BayesError, match="cannot give a row for each value of `a`"):
        ask("sampling", "prior a ~ poisson(one); prior b ~ binomial(3, 0.3 * one); mean a + b given a")


INNER = "mean(a + b given a)"
NEAR = "4.90000000000001"
"""Within the error of the inner mean when `a` is 4, and never equal to its float."""


@pytest.mark.parametrize(
    ("script", "apart", "tied"),
    [
        (f"prob a < 2 or {INNER} = 4.9", FEW, FEW + ALL),
        (f"prob a < 2 or {INNER} = {NEAR}", FEW, FEW + ALL),
        (f"prob {INNER} != {NEAR}", 1, 1 - ALL),
        (f"prob a < 2 or abs({INNER} - {NEAR}) = 0", FEW, FEW + ALL),
        (f"prob a < 2 or {INNER} in {{{NEAR}, 7}}", FEW, FEW + ALL),
        (f"prob a < 2 or {INNER} in {NEAR} + (0..30)", FEW, FEW + ALL),
        (f"prob a < 2 or {INNER} + 4 - {NEAR} in 4..5", FEW, FEW + ALL),
        (f"mean a + match {INNER} {{{NEAR}: 1, _: 0}}", 1.2, 1.2 + ALL),
        (f"let m = mean(b) + 4 - {NEAR}; prob a < 2 or a - 4 = m", FEW, FEW + ALL),
        (f"let m = mean(b) + 8 - {NEAR}; let e = a = m; prob a < 2 or e", FEW, FEW + ALL),
        (f"let m = mean(b) + 8 - {NEAR}; let f(x) = prob(a < 2 or a = x); f(m)", FEW, FEW + ALL),
        (f"let m = mean(b); prior k ~ binomial(4, m / 3); prob k < 2 or k + m = {NEAR}", FEW, FEW + ALL),
    ],
)
def test_an_undecided_equality_is_part_of_the_error(script, apart, tied):
    answer = ask("quadrature", f"{COUNTS}; {script}")
    assert max(abs(answer.value - apart), abs(answer.value - tied)) <= answer.abs_error < 2.1 * ALL


@pytest.mark.parametrize("event", [f"{INNER} = 4.91", f"{INNER} - 0.4 in 1..5", "a = mean(b) + 3"])
def test_a_decided_equality_costs_no_digits(event):
    answer = ask("quadrature", f"{COUNTS}; prob a < 2 or {event}")
    assert abs(answer.value - FEW) <= answer.abs_error < 1e-8


@pytest.mark.parametrize("script", [f"mean(b) + 4 = {NEAR}", f"pdf(a, mean(b) + 8 - {NEAR})"])
def test_an_answer_that_is_all_undecided_is_refused(script):
    with pytest.raises(BayesError, match="too close to call"):
        ask("quadrature", f"{COUNTS}; {script}")


@pytest.mark.parametrize("route", ["elimination", "quadrature"])
@pytest.mark.parametrize(
    "event",
    [
        "sqrt(a + 1) * sqrt(a + 1) * 2 > 4",
        "sqrt(a + 1) * sqrt(3) / 2 >= 1.5",
        "-sqrt(2) * sqrt(a + 1) < -2",
    ],
)
def test_like_roots_cancel_beside_another_factor(route, event):
    assert ask(route, f"{COUNTS}; prob {event}").value == pytest.approx(1 - FEW, abs=1e-9)


def test_a_case_with_one_value_needs_no_sample():
    """Where `t` is 8 the median is always 8, and elsewhere it never is."""
    answer = ask("sampling", f"{COUNTS}; prior t ~ {{0.2: 4, 8: 3}}; prob sample_median([t, a, t]) != 8")
    assert answer.value == pytest.approx(4 / 7, abs=1e-12)


def test_a_case_that_cannot_hold_needs_no_sample():
    answer = ask("sampling", f"{COUNTS}; prior t ~ {{2, 8}}; observe round(t, 1) <= a; evidence")
    assert abs(answer.value - (1 - FEW) / 2) <= answer.abs_error


@pytest.mark.parametrize("subject", ["log2(a) / 10", "log2(if a <= 3 then a else a) / 10"])
def test_a_sampled_table_pairs_each_value_with_its_probability(subject):
    answer = ask("sampling", f"prior a ~ binomial(4, 0.5 * one); posterior {subject} given a in [1, 2]")
    assert answer.to_dict()["value"]["table"] == pytest.approx({"0": 0.4, "0.1": 0.6}, abs=answer.abs_error)


def test_a_sampled_table_of_values_written_in_any_order():
    answer = ask("sampling", "prior a ~ binomial(4, 0.5 * one); posterior if a > 0 then 0.1 else 0.7")
    expected = {"0.1": 15 / 16, "0.7": 1 / 16}
    assert answer.to_dict()["value"]["table"] == pytest.approx(expected, abs=answer.abs_error)
