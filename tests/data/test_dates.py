"""Dates compare, sort and subtract, however they are spelled or stored."""

import datetime
import time
from fractions import Fraction

import pandas as pd
import pytest

import bayeslang

DAYS = [datetime.date(2024, *day) for day in ((3, 7), (2, 29), (12, 31), (3, 8), (1, 13), (3, 7))]
TIMES = ["2026-03-07 09:15:00", "2026-03-08T00:00:00", "2026-03-07 23:59:59.5", "2026-03-08 00:30:00+01:00"]


@pytest.fixture
def run(size):

    def run(script, **columns):
        answers = bayeslang.Session().run(script, d=pd.DataFrame(columns))
        return [answer.to_dict()["value"] for answer in answers]

    return run


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d/%m/%y", "%Y-%m-%d 00:00:00"]
)
def test_every_spelling_is_the_same_date(run, spelling):
    script = """sum(d.day <= "2024-03-07"); sum(d.day = "2024-03-07"); max(d.day) - min(d.day); max(d.day)
    sum(d.day - "2024-01-01"); sum(d.day > max(d.day) - 299); prior p[d.day] ~ beta(1, 1)
    observe d.x ~ bernoulli(p[d.day]); mean p"""
    *values, means = run(script, day=[f"{day:{spelling}}" for day in DAYS] + ["N/A"], x=[1] * 7)
    elapsed = sum((day - datetime.date(2024, 1, 1)).days for day in DAYS)
    assert values == [4, 2, (max(DAYS) - min(DAYS)).days, "2024-12-31", elapsed, 2]
    assert list(means) == sorted({day.isoformat() for day in DAYS})
    assert means["2024-03-07"] == 0.75


def test_a_timestamp_meets_a_date_by_its_day(run):
    script = """sum(d.t <= "2026-03-07"); sum(d.t = "2026-03-08"); sum(d.t < "2026-03-07 23:45")
    sum(d.t > d.day); max(d.t); sum(d.t >= max(d.t)); min(date(d.t)); count(date(d.t)); median(d.t)"""
    values = run(script, t=TIMES, day=["2026-03-07"] * 4)
    assert values == [3, 1, 2, 1, "2026-03-08 00:00:00", 1, "2026-03-07", 4, "2026-03-07 23:44:59.750000"]


@pytest.mark.parametrize("cells", [["3/7/2026", "4/7/2026"] * 2, ["13/7/2026"] * 3 + ["7/13/2026"]])
def test_an_open_order_stays_labels(run, cells):
    assert list(run("prior p[d.day] ~ beta(1, 1); mean p", day=cells)[0]) == sorted(set(cells))
    with pytest.raises(bayeslang.BayesError, match="the day or the month first"):
        run('sum(d.day < "2026-06-01")', day=cells)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('sum(d.day < "2026-06-01")', "row 4 .* `2026-02-30`, which is not a date"),
        ("sum(d.day)", "not a number"),
        ("sum(d.day + d.day)", "neither a date nor a number"),
        ('date("3/7/2026")', "the day or the month first"),
        ('sum(d.day < "3/7/2026")', "the day or the month first"),
        ("date(3)", "not a date"),
    ],
)
def test_a_mistake_is_named(run, script, cause):
    with pytest.raises(bayeslang.BayesError, match=cause):
        run(script, day=["2026-02-01", "2026-02-02", "2026-02-03", "2026-02-30"])


def test_dates_in_the_script():
    answers = bayeslang.run(
        """date("7 Mar 2026 9:15 PM"); "2026-03-01" - 1; "2026-03-07 06:00" - "2026-03-01"
        prior change ~ {"2026-01-01", "2026-02-01", "2026-03-01"}; prob change < "2026-02-15" """
    )
    assert [answer.value for answer in answers[:2]] == ["2026-03-07", "2026-02-28"]
    assert [answer.exact for answer in answers[2:]] == [Fraction(25, 4), Fraction(2, 3)]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_the_machine_s_zone_does_not_matter(tmp_path, zone):
    pd.DataFrame({"t": pd.date_range("2024-01-01", periods=3, tz=zone)}).to_parquet(tmp_path / "t.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        answer = bayeslang.Session(files=tmp_path).ask(
            'data d = "t.parquet"; prior p[d.t] ~ beta(1, 1); mean p'
        )
    time.tzset()
    assert list(answer.to_dict()["value"]) == ["2024-01-01", "2024-01-02", "2024-01-03"]


def test_dates_by_group_and_in_a_comprehension(run):
    days = [f"3/{day}/2026" for day in range(1, 31)]
    script = "max(d.day given d.g); sum(sum(date(d.day) <= t) for t in unique(d.day))"
    assert run(script, day=days, g=["a", "b"] * 15) == [{"a": "2026-03-29", "b": "2026-03-30"}, 465]
