"""Every kind of table gives SciPy's answers, whether it is held or left with its engine."""

import random
from functools import partial

import duckdb
import pandas
import polars
import pyarrow
import pytest

import bayeslang
from bayeslang.data import source
from tests.data import messy, trial

FRAME = trial.table()
CASES = trial.cases(FRAME)
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "csv.gz": lambda path: FRAME.to_csv(path, index=False, sep=";", decimal=",", na_rep="NA"),
    "tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "parquet": FRAME.to_parquet,
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
}
FRAMES = {
    "pandas": lambda: FRAME,
    "pandas text": lambda: FRAME.astype(str),
    "polars": lambda: polars.from_pandas(FRAME),
    "polars lazy": lambda: polars.from_pandas(FRAME).lazy(),
    "pyarrow": lambda: pyarrow.table(FRAME),
    "duckdb": lambda: duckdb.connect().from_df(FRAME),
}
SAMPLE_ROWS = 40


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("extension", WRITERS)
def test_files(tmp_path, extension):
    WRITERS[extension](tmp_path / f"trial.{extension}")
    for name in CASES if extension == "csv" else ("keys", "filter and weight"):
        script, expected = CASES[name]
        answer = bayeslang.Session(files=tmp_path).ask(f'data d = "trial.{extension}"\n{script}')
        assert float(answer) == pytest.approx(expected, rel=1e-9), name


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind):
    frame = FRAMES[kind]()
    for name, (script, expected) in CASES.items():
        assert float(bayeslang.Session().ask(script, d=frame)) == pytest.approx(expected, rel=1e-9), name


KINDS = ["csv", "jsonl", "parquet", "xlsx", "pandas", "polars", "pyarrow"]


def check_messy(tmp_path, kind, seed, rows, odd, late):
    frame, cases, row = messy.table(seed, rows, odd, late)
    path, session = tmp_path / f"t.{kind}", partial(bayeslang.Session, files=tmp_path)
    bound = {"pandas": pandas.DataFrame, "polars": polars.from_pandas, "pyarrow": pyarrow.table}.get(kind)
    if bound:
        return messy.check(cases, partial(session().ask, d=bound(frame)), f"row {row + 1} ")
    if kind == "jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        getattr(frame, {"xlsx": "to_excel"}.get(kind, f"to_{kind}"))(path, index=False)
    opened = session()
    opened.run(f'data d = "{path.name}"')
    return messy.check(cases, opened.ask, f"row {row + 1} ")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(len(messy.ODD)))
@pytest.mark.long
def test_a_messy_table(tmp_path, monkeypatch, kind, seed):
    monkeypatch.setattr(source, "SAMPLE_ROWS", 30)
    rng = random.Random(f"{kind}{seed}")
    check_messy(tmp_path, kind, seed, rng.choice([30, 31, 60, 60]), messy.ODD[seed], rng.random() < 0.7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [source.SAMPLE_ROWS, source.SAMPLE_ROWS + 1, 3 * source.SAMPLE_ROWS // 2])
@pytest.mark.long
def test_a_messy_table_at_the_real_threshold(tmp_path, kind, rows):
    rng = random.Random(f"{kind}{rows}")
    check_messy(tmp_path, kind, rows, rows, rng.choice(messy.ODD), late=True)
