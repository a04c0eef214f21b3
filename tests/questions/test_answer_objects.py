"""Answers as an application meets them."""

import json
import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import stats

import bayeslang
from bayeslang.distributions import families

COIN = "prior p ~ beta(1, 1); observe 4 of 18; "
RATES = "prior rate[{A, B}] ~ beta(1, 1); observe [1, 7] of [4, 8] for rate; "
URN = "prior urn ~ {a: 1, b: 3}; let red = {a: 1/2, b: 0}; observe 1 of 1 for red[urn]; "
EVERY_KIND = [
    COIN + "prob p <= 0.5; credible shortest; posterior; test p < 0.2; sample 3 of p",
    COIN + "print 1; explain mean; plot p",
    RATES + "mean rate; credible for rate; posterior rate; test rate > 0.5; sample 2 of rate; plot rate",
    URN + "posterior urn; mode urn; credible; odds urn = a; prob urn = b; independent urn, urn",
    "prior t ~ cauchy(0, 1); posterior t; credible lower; mean abs(t); prob t > 1e300",
]


def last(script):
    return bayeslang.run(script)[-1]


@pytest.mark.parametrize("script", EVERY_KIND)
def test_every_answer_is_strict_json_pickles_and_cannot_change(script):
    for answer in bayeslang.run(script):
        assert json.loads(json.dumps(answer.to_dict(), allow_nan=False)) == answer.to_dict()
        assert pickle.loads(pickle.dumps(answer)).to_dict() == answer.to_dict()
        assert repr(answer).startswith(f"<{type(answer).__name__}")
        with pytest.raises(AttributeError):
            answer.notes = ()


def test_a_number():
    tail = last(COIN + "prob p <= 0.5")
    assert (tail.exact, float(tail), tail.method, tail.abs_error) == (
        F(129813, 131072),
        129813 / 131072,
        "exact",
        0,
    )
    assert tail.log == pytest.approx(math.log(129813 / 131072), rel=1e-14)
    assert f"{tail:.2f}" == "0.99"
    assert "P(p <= 0.5)" in repr(tail)


def test_infinities_are_strings_in_json():
    odds, ruled_out = (each.to_dict() for each in bayeslang.run(URN + "odds urn = a; prob urn = b"))
    assert (odds["value"], odds["log"], ruled_out["value"], ruled_out["log"]) == ("inf", "inf", 0, "-inf")


def test_a_region():
    region = last(COIN + "credible 0.9")
    assert (region.lower, region.upper) == pytest.approx(stats.beta(5, 15).interval(0.9), rel=1e-11)
    assert (0.2 in region, 0.5 in region, region.to_dict()["mass"]) == (True, False, 0.9)


def test_a_distribution_has_its_functions():
    answer, true, x = last(COIN + "posterior"), stats.beta(5, 15), np.array([[0, 0.2], [0.7, 1]])
    assert answer.pdf(x) == pytest.approx(true.pdf(x), rel=1e-11)
    assert answer.cdf(0.3) == pytest.approx(true.cdf(0.3), rel=1e-11)
    assert answer.quantile(x) == pytest.approx(true.ppf(x), rel=1e-11)
    assert stats.kstest(answer.sample(2000), true.cdf).pvalue > 0.001
    with pytest.raises(bayeslang.BayesError, match="between 0 and 1"):
        answer.quantile(95)


@pytest.mark.parametrize("name", sorted(set(families.names()) - {"flat"}))
def test_to_scipy_is_the_same_distribution(name):
    answer = last(f"predict {families.find(name).example}")
    assert answer.family
    for level in 0.21, 0.83:
        x = answer.quantile(level)
        assert answer.to_scipy().cdf(x) == pytest.approx(answer.cdf(x), rel=1e-9)


def test_a_numerical_distribution_computes_the_same_after_pickling():
    answer = last("prior x ~ normal(0, 1.5); observe 4 of 18 for logistic(x); posterior x")
    copy = pickle.loads(pickle.dumps(answer))
    assert copy.cdf(0) == pytest.approx(0.99045014, abs=1e-8)
    assert (copy.pdf(-1.0), copy.quantile(0.3)) == pytest.approx(
        (answer.pdf(-1.0), answer.quantile(0.3)), rel=1e-9
    )
    with pytest.raises(bayeslang.BayesError, match="no family"):
        copy.to_scipy()


@pytest.mark.parametrize("size", [2, 5])
def test_a_distribution_from_several_dimensions_pickles(size):
    model = f"prior w[1..{size}] ~ laplace(0, 1); observe 3 of 9 for logistic(sum(w) / 9)"
    answer = last(f"{model}; posterior w[1]")
    assert pickle.loads(pickle.dumps(answer)).cdf(answer.median) == pytest.approx(0.5, abs=0.01)


def test_rows_act_as_a_dict_and_make_a_frame():
    means, intervals = bayeslang.run(RATES + "mean rate; credible 0.9 for rate")
    assert (list(means), means["B"].exact, means.value) == (["A", "B"], F(4, 5), {"A": 1 / 3, "B": 0.8})
    frame = intervals.to_frame()
    assert frame["key"].tolist() == ["A", "B"]
    assert frame["upper"].tolist() == pytest.approx(stats.beta([2, 8], [4, 2]).ppf(0.95), rel=1e-11)


def test_a_set_in_pieces_has_a_row_for_each_in_a_frame():
    frame = last("prior r[1..2] ~ beta([0.5, 2], [0.5, 2]); credible shortest for r").to_frame("polars")
    assert frame["key"].to_list() == [1, 1, 2]


def test_many_rows_make_no_object_each(watch):
    made = watch(bayeslang.Region, "__init__")
    script = "prior r[1..n] ~ beta(1, 1); observe k of 50 for r; credible shortest for r"
    rows = bayeslang.Session().run(script, n=2000, k=np.arange(2000) % 51)[0]
    assert (len(rows.to_dict()["value"]), rows.lower[0], rows.upper[50]) == (2000, 0, 1)
    assert len(made) == 2  # All the rows as one, and the first, which shows the shape of a value.


def test_a_finite_prior_shows_bayes_table_without_unrelated_data():
    answer = last(URN + "prior p ~ beta(1, 1); observe 4 of 18 for p; posterior urn")
    columns = {name: column.exact.tolist() for name, column in answer.columns.items()}
    assert columns == {"prior": [F(1, 4), F(3, 4)], "likelihood": [F(1, 2), 0], "posterior": [1, 0]}
    assert answer.to_frame()["value"].tolist() == ["a", "b"]
