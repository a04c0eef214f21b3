"""Spark and Dask, really run in local mode, give the answers of a CSV, and their rows stay where they are."""

import os
import sys
import time
from functools import partial

import dask.dataframe
import pytest
from dask.base import DaskMethodsMixin
from pyspark.sql import SparkSession

import bayeslang
from tests.data import messy, trial

FRAME = trial.table(2_000)
CASES = trial.cases(FRAME)
MOST_GROUPS = 20


@pytest.fixture(scope="module")
def spark_frame(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    FRAME.to_parquet(folder / "trial.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "SPARK_LOCAL_IP", "127.0.0.1")
        patch.setitem(os.environ, "PYSPARK_PYTHON", sys.executable)
        settings = {"spark.ui.enabled": False, "spark.sql.shuffle.partitions": 2}
        spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield spark.read.parquet(str(folder / "trial.parquet")).repartition(3)
    spark.stop()


@pytest.fixture(params=["dask", "spark"])
def frame(request):
    if request.param == "spark":
        return request.getfixturevalue("spark_frame")
    return dask.dataframe.from_pandas(FRAME, npartitions=3)


@pytest.fixture
def collected(frame, monkeypatch):
    """The length of each result that leaves the cluster, seen at the libraries' own ways out."""
    lengths = []

    def watch(owner, name):
        method = getattr(owner, name)

        def watched(*arguments, **options):
            result = method(*arguments, **options)
            lengths.append(len(result))
            return result

        monkeypatch.setattr(owner, name, watched)

    if isinstance(frame, DaskMethodsMixin):
        watch(type(frame), "compute")
    else:
        for name in ("collect", "toArrow", "toPandas"):
            watch(type(frame), name)
    return lengths


@pytest.mark.parametrize("name", CASES)
def test_the_same_answer_without_the_rows(tmp_path, frame, collected, name):
    script, expected = CASES[name]
    FRAME.to_csv(tmp_path / "trial.csv", index=False)
    from_file = bayeslang.Session(files=tmp_path).ask(f'data d = "trial.csv"\n{script}')
    answer = bayeslang.Session().ask(script, d=frame)
    assert float(answer) == pytest.approx(expected, rel=1e-9)
    assert float(answer) == pytest.approx(float(from_file), rel=1e-9)
    assert 0 < max(collected) <= MOST_GROUPS


def test_a_long_formula_with_a_row_that_floats_cannot_decide(frame):
    ages = [round(1000 * age) for age in FRAME.age.dropna()]
    script = f"sum({' + '.join(f'{k} * d.age' for k in range(1, 7))} >= 21 * {ages[0]} / 1000)"
    assert bayeslang.Session().ask(script, d=frame).value == sum(age >= ages[0] for age in ages)


def test_a_bad_column_is_named_from_one_row(frame, collected):
    with pytest.raises(bayeslang.BayesError, match=r"column `age` has .* at least 0"):
        bayeslang.Session().run("prior r ~ gamma(1, 1); observe d.age - 60 ~ exponential(r)", d=frame)
    assert max(collected) <= MOST_GROUPS


def test_rows_are_not_fetched_as_a_list(frame, collected):
    with pytest.raises(bayeslang.BayesError, match="stay on their cluster"):
        bayeslang.Session().run("print d.age", d=frame)
    assert not collected


@pytest.mark.parametrize("engine", ["dask", "spark"])
@pytest.mark.parametrize("seed", range(len(messy.ODD)))
def test_a_messy_table(request, tmp_path, engine, seed):
    frame, cases, _ = messy.table(seed, 60, messy.ODD[seed], late=seed % 2)
    if engine == "spark":
        frame.to_parquet(tmp_path / "t.parquet", coerce_timestamps="us")
        bound = request.getfixturevalue("spark_frame").sparkSession.read.parquet(str(tmp_path / "t.parquet"))
    else:
        bound = dask.dataframe.from_pandas(frame, npartitions=3)
    messy.check(cases, partial(bayeslang.Session().ask, d=bound), "a row of")


def test_dask_starts_no_task_after_the_deadline():
    started = []

    def slow(part):
        started.append(time.sleep(0.2))
        return part

    frame = dask.dataframe.from_pandas(FRAME, npartitions=200).map_partitions(slow, meta=FRAME)
    with dask.config.set(num_workers=2), pytest.raises(bayeslang.LimitError, match="seconds"):
        bayeslang.Session(limits=bayeslang.Limits(seconds=3)).run("count(d.age)", d=frame)
    time.sleep(1)
    count = len(started)
    time.sleep(1)
    assert 0 < count == len(started)


def test_spark_cancels_its_job_at_the_deadline(spark_frame):
    spark = spark_frame.sparkSession
    endless = spark.range(10**15).selectExpr("sqrt(id) AS x")
    with pytest.raises(bayeslang.LimitError, match="seconds"):
        bayeslang.Session(limits=bayeslang.Limits(seconds=5)).run("count(d.x)", d=endless)
    active, deadline = spark.sparkContext.statusTracker().getActiveJobsIds, time.monotonic() + 30
    while active() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not active()
    assert spark.range(10).count() == 10  # It would wait for a core.
