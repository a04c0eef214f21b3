"""Every kind of table gives SciPy's answers, whether it is held or left with its engine."""

import duckdb
import polars
import pyarrow
import pytest

import bayeslang
from bayeslang.data import source
from tests.data import trial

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


@pytest.fixture(params=["held", "engine"])
def size(request, monkeypatch):
    if request.param == "engine":
        monkeypatch.setattr(source, "SAMPLE_ROWS", 40)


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
