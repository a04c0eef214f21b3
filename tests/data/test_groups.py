"""Summaries by group agree with pandas, and a comprehension does not query for each row."""

import numpy as np
import polars
import pytest

from bayeslang import Session
from bayeslang.data.rows import TableRows
from bayeslang.model import operators as ops
from tests.data import trial

FRAME = trial.table()
TABLES = {"pandas": lambda _: FRAME, "polars": lambda _: polars.from_pandas(FRAME), "csv": str}
SAMPLE_ROWS = 40


@pytest.fixture(params=TABLES)
def session(request, size, tmp_path):
    FRAME.to_csv(tmp_path / "trial.csv", index=False)
    session = Session(files=tmp_path)
    session.run("data d = table", table=TABLES[request.param]("trial.csv"))
    return session


def test_statistics(session):
    for ours, theirs in {"sd": "std", "variance": "var"}.items() | {(x, x) for x in ("sum", "median", "min")}:
        expected = FRAME.groupby(["arm", "visits"]).age.agg(theirs).to_dict()
        assert session.ask(f"{ours}(d.age given d.arm, d.visits)").value == pytest.approx(expected), ours
    assert session.ask("count(d given d.arm)").value == FRAME.groupby("arm").size().to_dict()
    adults = FRAME[FRAME.age >= 18]
    expected = adults.groupby(adults.age // 10).mass.mean().to_dict()
    assert session.ask("mean d.mass given d.age >= 18, floor(d.age / 10)").value == pytest.approx(expected)
    assert session.ask("unique(d.arm)").value == dict(enumerate(["007", "A", "B", "NA"], 1))
    assert session.ask("d").value.startswith("300 rows and 7 columns\n   arm")


def test_several_keys(session):
    session.run("prior r[d.arm, d.visits] ~ beta(1, 1); observe d.cured ~ bernoulli(r[d.arm, d.visits])")
    groups = FRAME.groupby(["arm", "visits"]).cured
    assert session.ask("mean r").value == pytest.approx(((groups.sum() + 1) / (groups.size() + 2)).to_dict())


AGES = FRAME.dropna(subset="age")
COMPREHENSIONS = {
    "sum((x - mean(d.age))^2 for x in d.age)": AGES.age.var(ddof=0) * len(AGES),
    "let f(x) = x / max(2 * d.age); sum(f(x) for x in d.age)": AGES.age.sum() / AGES.age.max() / 2,
    "sum(d.age[i] * (2 * d.visits)[i] for i in 1..count(d))": 2 * (AGES.age * AGES.visits).sum(),
    "sum(sum(d.age < x) for x in d.age)": (AGES.age.rank(method="min") - 1).sum(),
    "sum(mean(x <= 2 * d.age) for x in d.age)": sum((x <= 2 * AGES.age).mean() for x in AGES.age),
    "sum(sum(d.visits = k) - sum(d.visits != k) for k in -20..20)": (2 - 41) * len(FRAME),
    'sum(sum(d.age < x and d.arm = "B") for x in d.age)': np.less.outer(
        AGES.age[AGES.arm == "B"].to_numpy(), AGES.age.to_numpy()
    ).sum(),
    "sum(max(d.visits given d.age <= x) for x in d.age)": sum(
        AGES.visits[AGES.age <= x].max() for x in AGES.age
    ),
}


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("script", COMPREHENSIONS)
def test_comprehensions(script, watch):
    scans = watch(TableRows, "filter")
    assert float(Session().ask(script, d=polars.from_pandas(FRAME))) == pytest.approx(COMPREHENSIONS[script])
    assert len(scans) < 25


def test_a_rank_of_each_row_takes_a_search_and_not_a_pass(monkeypatch):
    compared, less = [], ops.less.function
    monkeypatch.setattr(ops.less, "function", lambda a, b: compared.append(np.size(a)) or less(a, b))
    rows = 1000
    answer = Session().ask("sum(sum(d.x < x) for x in d.x)", d=polars.DataFrame({"x": np.arange(rows) / 8}))
    assert answer.value == rows * (rows - 1) / 2
    assert sum(compared) < 20 * rows
