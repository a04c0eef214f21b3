"""Shuffling a table's rows, or renaming its keys, changes no answer.

Each statement is also written with every key spelt out, and with no table, which gives the answer to expect.
"""

import random

import polars
import pytest

from bayeslang import BayesError, Session
from bayeslang.data import source
from bayeslang.interpreter.interpreter import InternalError

BETA, NORMAL = "prior r[KEYS] ~ beta(1, 2)\n", "prior r[KEYS] ~ normal(0, 3)\n"
GAMMA, SEEN = "prior r[KEYS] ~ gamma(2, 1)\n", BETA + "ROWS observe d.k of d.n for @r\n"
# `@r` is a keyed list that meets the rows, and `ROWS` marks a statement that holds for each row.
OBSERVED = [
    SEEN,
    BETA + "ROWS observe d.k of d.n for 1 - @r weight d.w",
    BETA + "ROWS observe d.k ~ binomial(d.n, @r)",
    BETA + "ROWS observe (d.k > 2) ~ bernoulli(@r)",
    BETA + "ROWS observe 1 of 2 for @r weight d.w",
    BETA + "let q = 1 - r\nROWS observe d.k of d.n for @q",
    BETA + "let q = [1 - x for x in r]\nROWS observe d.k of d.n for if d.w > 1 then @r else 1 - @r",
    BETA + "ROWS observe d.k of d.n for match d.w {1: @r, _: 1 - @r}",
    BETA + "ROWS observe (d.k > 2) ~ {true: @r, false: 1 - @r}",
    BETA + "ROWS observe @r > d.k / 20",
    NORMAL + "ROWS observe d.x ~ normal(@r, 2)",
    NORMAL + "ROWS observe d.x ~ normal(2 * @r + d.k, d.w)",
    NORMAL + "ROWS observe d.x ~ if d.w > 1 then normal(@r, 2) else normal(@r, 1)",
    NORMAL + "ROWS observe summary(n = d.n, mean = d.x, sd = d.w) ~ normal(@r, 2)",
    GAMMA + "ROWS observe d.k ~ poisson(@r * d.n)",
    GAMMA + "ROWS observe d.x ~ exponential(@r) censored d.w = 2",
    "prior r[KEYS] ~ {1, 2}\nROWS observe d.k ~ {poisson(@r): 0.5, poisson(d.n): 0.5}",
]
FOR_EACH_KEY = [
    "mean @r - d.k / d.n",
    "sd @r * d.x",
    "prob @r > d.k / d.n",
    "mean max(@r, d.k / d.n)",
    "mean if d.w > 1 then @r else 0 * @r + d.x",
    "mean(@r) - d.k / d.n",
    "mean(@r - d.x) * d.n",
    "cdf(@r, d.k / d.n)",
    "quantile(@r, d.w / 4)",
    "cdf(normal(mean(@r), 1), d.x)",
    "mean binomial(d.n, mean(@r))",
    "covariance(@r, @r * d.x)",
    "d.x ^ mean(@r)",
]
NAMES = [["a", "b", "c"], ["placebo", "drug", "both"], [30, 10, 20], [2, 3, 1]]


def rows_of(seed, each):
    rng = random.Random(seed)
    return [
        {
            "g": g,
            "k": rng.randint(0, 6),
            "n": rng.randint(7, 12),
            "x": rng.randint(1, 80) / 8,
            "w": 1 + (g + i) % 2,
        }
        for g in range(3)
        for i in range(each)
    ]


def spelt_out(line, row):
    for name, value in row.items():
        line = line.replace(f"d.{name}", repr(value))
    return line.replace("@r", f"r[{row['g']}]").replace("@q", f"q[{row['g']}]")


def without_table(script, rows):
    lines = []
    for line in script.replace("KEYS", "0..2").splitlines():
        lines += [spelt_out(line[5:], row) for row in rows] if line.startswith("ROWS") else [line]
    session = Session()
    session.run("\n".join(lines))
    return session


def with_table(script, rows, names, seed):
    rows = random.Random(seed).sample(rows, len(rows))
    frame = {name: [row[name] for row in rows] for name in rows[0]}
    frame["g"] = [names[g] for g in frame["g"]]
    script = script.replace("KEYS", "d.g").replace("ROWS ", "").replace("@", "")
    return Session().run(script, d=polars.DataFrame(frame))[-1].to_dict()["value"]


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("script", OBSERVED)
def test_observations(script):
    for seed, names in enumerate(NAMES):
        rows = rows_of(seed, 1 + seed % 2 * 3)
        session = without_table(script, rows)
        expected = {str(name): float(session.ask(f"mean r[{g}]")) for g, name in enumerate(names)}
        assert with_table(f"{script}\nmean r", rows, names, seed) == pytest.approx(expected, rel=1e-7)


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("question", FOR_EACH_KEY)
def test_one_row_for_each_key(question):
    for seed, names in enumerate(NAMES):
        rows = rows_of(seed, 1)
        session = without_table(SEEN, rows)
        expected = {str(names[row["g"]]): float(session.ask(spelt_out(question, row))) for row in rows}
        assert with_table(SEEN + question, rows, names, seed) == pytest.approx(expected, rel=1e-7)


def test_past_the_rows_that_are_held():
    rows = rows_of(5, source.SAMPLE_ROWS // 3 + 1)
    won, tried = ([sum(row[x] for row in rows if row["g"] == g) for g in range(3)] for x in "kn")
    for seed, names in enumerate(NAMES[1:3]):
        expected = {str(name): (won[g] + 1) / (tried[g] + 3) for g, name in enumerate(names)}
        assert with_table(SEEN + "mean r", rows, names, seed) == pytest.approx(expected)


@pytest.mark.parametrize(
    "statement",
    [
        "observe [1, 2, 3] of 9 for r",
        "observe [1, 2, 3] ~ poisson(r)",
        "observe 1 of 9 for r weight [1, 2, 3]",
        "observe [1, 2, 3] of 9 for [x for x in r]",
        "mean(r) * [1, 2, 3]",
        "cdf(r, [0.1, 0.2, 0.3])",
        "correlation(mean(r), [1, 2, 4])",
        "prior s[d.g] ~ gamma([1, 2, 3], 1)",
        "prior s[d.g] ~ dirichlet([1, 2, 3])",
        "prior s[d.g] ~ normal(0, 1) where s > [1, 2, 3]",
        "prior z[1..3] ~ normal(0, 1); mean r + z",
    ],
)
def test_plain_lists_are_refused_unless_the_rows_are_sorted(statement):
    rows, script = rows_of(0, 1), SEEN + statement + "\n1"
    order = [row["g"] for row in random.Random(1).sample(rows, 3)]
    assert with_table(script, rows, [f"key{order.index(g)}" for g in range(3)], 1) == 1
    with pytest.raises(BayesError, match="not in the order") as caught:
        with_table(script, rows, [f"key{2 - order.index(g)}" for g in range(3)], 1)
    assert "[d.g]" in caught.value.hint and not isinstance(caught.value, InternalError)
