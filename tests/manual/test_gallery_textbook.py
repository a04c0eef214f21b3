"""The textbook problems of examples/, against fractions worked on paper and scipy.stats."""

import re
from fractions import Fraction as F
from math import comb, sqrt

import pytest
from gallery import EXAMPLES, answers, by_query
from pytest import approx
from scipy import stats


def beta_cdf(a, b, x):
    """Exact for whole parameters: the chance of at least a successes in a + b - 1 trials."""
    n = a + b - 1
    return sum(comb(n, k) * x**k * (1 - x) ** (n - k) for k in range(a, n + 1))


FAIR, BIASED = F(1, 2) ** 4, F(2, 3) ** 2 * F(1, 3) ** 2
QUARTER, HALF = beta_cdf(5, 10, F(1, 4)), beta_cdf(5, 10, F(1, 2))
TAXIS = {n: sum(F(1, comb(k, 4)) for k in range(60, n + 1)) for n in range(60, 121)}

EXACT = {
    "arithmetic": {
        "0.1 + 0.2 = 0.3": True,
        "15% * 1_200": 180,
        "choose(18, 4) / 2^18": F(comb(18, 4), 2**18),
        "squares[4]": 25,
        "sum(squares > 5)": 3,
        "variance(squares)": F(14**2 + 11**2 + 6**2 + 10**2 + 21**2, 4),
        "fahrenheit(37)": F("98.6"),
    },
    "ballot": {"prob all(lead > 0)": F(3, 11), "prob all(lead > 0) given vote[1] = 1": F(3, 7)},
    "lottery": {"prob any(gap = 1)": 1 - F(comb(44, 6), comb(49, 6)), "prob right = 6": F(1, comb(49, 6))},
    "poker": {
        "prob full_house": F(13 * 4 * 12 * 6, comb(52, 5)),
        "prob flush": F(4 * comb(13, 5), comb(52, 5)),
        "prob full_house given ranks[1] = ranks[2]": F(13 * 4 * 12 * 6, comb(52, 5)) * F(4, 10) * 17,
    },
    "serial_numbers": {"median taxis": next(n for n in TAXIS if 2 * TAXIS[n] >= TAXIS[120])},
    "bases": {
        "prob base in purines": F(6, 10),
        "prob base = A given base in purines": F(4, 6),
        "prob base = G given base != A": F(2, 6),
        "independent base in purines, base in {A, T}": F(4, 10) == F(6, 10) * F(7, 10),
        "credible 0.65 shortest": ["A", "T"],
    },
    "bayes_estimator": {"mean p": F(3 + 9, 10 + 15), "prob success": F(3 + 9, 10 + 15)},
    "dice_events": {
        "prob total = 7": F(6, 36),
        "independent total = 7, red = 3": True,
        "independent total = 8, red = 3": False,
        "mean total": F(3 * 10 + 2 * 11 + 12, 6),
        "credible 0.8 shortest for total": [[10, 11]],
        "independent red, blue": False,
    },
    "five_heads": {"odds p > 1/2": 2**6 - 1},
    "joint_table": {
        "mean y given x": {0: 15, 1: 20, 2: 30},
        "mean mean(y given x)": F(5 * 10 + 6 * 20 + 7 * 30, 18),
        "covariance(x, y)": F(30 + 80 + 90 + 2 * 120, 18) - F(380, 18),
        "independent x, y": False,
    },
    "one_line": {"prob p <= 0.5": beta_cdf(5, 15, F(1, 2))},
    "four_of_eighteen": {"prob p <= 0.5": beta_cdf(5, 15, F(1, 2))},
    "screening": {"prob health = sick": F(90**2, 90**2 + 99 * 5**2), "odds health = sick": F(90, 99 * 5)},
    "spelling": {
        "E(θ)": F(5, 15),
        "P(θ ≤ 1/2 | θ ≥ 1/4)": (HALF - QUARTER) / (1 - QUARTER),
        "mean θ": F(1, 2),
    },
    "two_coins": {
        "odds coin = fair against coin = biased": FAIR / BIASED,
        "prob coin = fair": FAIR / (FAIR + BIASED),
        "prob toss = H": (FAIR / 2 + BIASED * 2 / 3) / (FAIR + BIASED),
    },
    "unequal_priors": {
        "bayesfactor coin = fair": FAIR / BIASED,
        "odds coin = fair": FAIR / (3 * BIASED),
        "mode coin": "biased",
        "mean heads[coin]": (FAIR / 2 + 3 * BIASED * 2 / 3) / (FAIR + 3 * BIASED),
    },
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_answers(name):
    found = {query: a.value if a.exact is None else a.exact for query, a in by_query(name).items()}
    assert {query: found[query] for query in EXACT[name]} == EXACT[name]


def test_the_credible_sets_of_four_of_eighteen():
    found, p = by_query("four_of_eighteen"), stats.beta(5, 15)
    assert found["posterior"].parameters == {"alpha": 5, "beta": 15}
    assert found["posterior"].sd == approx(sqrt(1 / 112))
    assert found["credible 0.9"].value == [approx(p.interval(0.9))]
    [[low, high]] = found["credible 0.9 shortest"].value
    assert (p.cdf(high) - p.cdf(low), p.pdf(low)) == approx((0.9, p.pdf(high)))


def test_five_heads_put_the_shortest_set_at_the_boundary():
    found = by_query("five_heads")
    assert found["credible 0.9 shortest"].value == [approx([0.1 ** (1 / 6), 1])]
    assert found["test p <= 1/2"].bayesfactor.exact == F(1, 63)


SCRIPTS = sorted(path.stem for path in EXAMPLES.glob("*.bayes"))


@pytest.mark.parametrize("name", SCRIPTS)
def test_every_example_runs(name):
    assert answers(name)


def test_the_index_lists_every_example():
    index = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"\]\((\w+)\.bayes\)", index)) == SCRIPTS
