"""A large file is read little, by an engine that reaches nothing else and can be stopped."""

import _thread
import gzip
import json
import math
import pickle
import subprocess
import sys
import tempfile
import threading
from fractions import Fraction

import duckdb
import numpy as np
import polars
import pyarrow
import pytest

import bayeslang
from bayeslang.data import engine, frames
from bayeslang.data.formats import database

ROWS = 6_000


def write(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *map(str, rows)]) + "\n")


@pytest.fixture
def fetched(monkeypatch):
    """The length of each query's result."""
    lengths, run = [], engine.Engine.run

    def counting(*arguments, **options):
        result = run(*arguments, **options)
        lengths.append(len(next(iter(result.values()))))
        return result

    monkeypatch.setattr(engine.Engine, "run", counting)
    return lengths


def test_keys_and_counts_take_one_pass(tmp_path, fetched):
    write(tmp_path / "t.csv", "id,variant,won", (f"{i},{'AB'[i % 2]},{int(i % 3 == 0)}" for i in range(ROWS)))
    script = 'data d = "t.csv"; prior p[d.variant] ~ beta(1, 1); observe d.won ~ bernoulli(p[d.variant])'
    assert bayeslang.Session(files=tmp_path).ask(f"{script}; mean p[A]").exact == Fraction(1001, 3002)
    assert fetched == [4]


def test_a_column_that_is_mostly_zero_is_summed_by_the_engine(tmp_path, fetched):
    write(tmp_path / "t.csv", "spent", (0 if i % 50 else i for i in range(ROWS)))
    assert float(bayeslang.Session(files=tmp_path).ask('data d = "t.csv"; sum(d.spent)')) == sum(
        range(0, ROWS, 50)
    )
    assert max(fetched) == 1


def test_sums_of_squares_are_accurate_far_from_zero(tmp_path, fetched):
    steps = np.arange(ROWS) / 1024
    write(tmp_path / "t.csv", "g,y", (f"{i % 2},{i % 2 * 1e9 + step:.10f}" for i, step in enumerate(steps)))
    answer = bayeslang.Session(files=tmp_path).ask(
        'data d = "t.csv"; prior m[d.g] ~ flat; prior v ~ invgamma(1, 1)\n'
        "observe d.y ~ normal(m[d.g], variance = v); mean v"
    )
    assert float(answer) == pytest.approx((1 + ROWS * steps[::2].var() / 2) / (ROWS / 2 - 1), rel=1e-11)
    assert max(fetched) == 2


def test_a_long_sum_keeps_its_digits_and_states_its_error():
    frame = duckdb.connect(config={"threads": 1}).sql(
        "SELECT (CASE WHEN i < 5000 THEN i % 1000 ELSE 100 END) / 1000 AS x FROM range(2000000) t(i)"
    )
    answer = bayeslang.Session().ask("sum(d.x)", d=frame)
    assert abs(answer.value - 201_997.5) <= answer.abs_error < 1e-8


def test_the_rounding_of_cells_is_in_the_error(tmp_path):
    write(tmp_path / "t.csv", "x", (f"1000000000.{i:05}" for i in range(ROWS)))
    answer = bayeslang.Session(files=tmp_path).ask('data d = "t.csv"; sd(d.x)')
    assert abs(answer.value - math.sqrt(ROWS * (ROWS + 1) / 12) / 1e5) <= answer.abs_error < 1e-5


def regression_table(tmp_path, noise=1.0):
    rng = np.random.default_rng(1)
    x, z, g = rng.uniform(0, 3, ROWS), rng.normal(2000, 1, ROWS), np.arange(ROWS) % 2
    g[-3:] = 2, 3, 3  # Groups with too few rows to span the columns.
    y = 1 + 500 * g + 2 * x - 0.5 * x**2 + x * (z - 2000) + rng.normal(0, noise, ROWS)
    write(tmp_path / "t.csv", "x,z,g,y", (",".join(map(str, row)) for row in zip(x, z, g, y, strict=True)))
    return y, np.column_stack([x, x**2, x * (z - 2000), z, *(g == i for i in range(4))])


REGRESSION = """data d = "t.csv"; prior a[d.g] ~ flat; prior w[1..2] ~ flat; prior b ~ flat; prior c ~ flat
prior s ~ density(1 / s) where s > 0
observe d.y ~ normal(a[d.g] + sum(w[k] * d.x^k for k in 1..2) + d.x * b * (d.z - 2000) + c * d.z, s)
mean w[1]; mean w[2]; mean b; mean c; mean s^2"""


@pytest.mark.parametrize(("noise", "groups"), [(1, 4), (1e-4, ROWS)])
def test_a_regression_is_summed_by_the_engine_if_that_is_accurate(tmp_path, fetched, noise, groups):
    y, design = regression_table(tmp_path, noise)
    design[:, 3] -= 2000
    slopes, (squares,), *_ = np.linalg.lstsq(design, y)
    answers = bayeslang.Session(files=tmp_path).run(REGRESSION)
    expected = [*slopes[:4], squares / (ROWS - 8 - 2)]
    assert [answer.value for answer in answers] == pytest.approx(
        expected, rel=1e-9 / noise, abs=1e-11 * noise
    )
    assert max(fetched) == groups


def test_many_lognormal_rows_stand_in_without_overflow():
    rows = 1_000_000
    frame = duckdb.sql(f"SELECT exp(i % 10000 / 1000) AS x FROM range({rows}) t(i)")
    script = "prior m ~ flat; prior v ~ invgamma(1, 1); observe d.x ~ lognormal(m, sqrt(v)); mean m; mean v"
    scatter = rows * (10_000**2 - 1) / 12 / 1000**2
    assert [answer.value for answer in bayeslang.run(script, d=frame)] == pytest.approx(
        [4.9995, (2 + scatter) / (rows - 1)], rel=1e-11
    )


def test_rounding_inside_a_sum_does_not_decide_a_comparison():
    times = 1_700_000_000 + np.arange(ROWS)
    frame = polars.DataFrame({"start": times, "stop": times})
    assert bayeslang.Session().ask("sum(d.stop + 0.1 - d.start = 0.1)", d=frame).value == ROWS


def test_a_bound_past_the_range_of_floats():
    frame = polars.DataFrame({"x": np.arange(ROWS) / 8})
    assert bayeslang.Session().ask("sum(d.x < 10^400) + sum(2 * d.x < inf)", d=frame).value == 2 * ROWS


@pytest.mark.parametrize(
    ("cell", "script", "expected"),
    [
        ("{}e-170", "sum(d.x * d.x > 0)", ROWS),
        ("{}e-90", "sum(d.x^4 > 0)", ROWS),
        ("{}e-90", "sum(d.x * 1e-300 > 0)", ROWS),
        ("{}e-170", "prior a ~ flat; prior b ~ flat; observe 2 * d.x ~ normal(a + b * d.x, 1); mean b", 2),
        ("{}e160", "prior a ~ flat; prior b ~ flat; observe 2 * d.x ~ normal(a + b * d.x, 1); mean b", 2),
    ],
)
def test_cells_whose_products_leave_the_range_of_floats(cell, script, expected):
    frame = polars.DataFrame({"x": [float(cell.format(1 + i % 1000)) for i in range(ROWS)]})
    assert bayeslang.Session().ask(script, d=frame).value == expected


@pytest.mark.parametrize("library", [polars.DataFrame, pyarrow.table])
def test_whole_numbers_that_floats_would_round(library):
    frame = library({"x": 2**53 - 10 + np.arange(ROWS), "small": (np.arange(ROWS) % 999).astype("u2")})
    assert bayeslang.Session().ask("sum(d.x - 2^53 > 0 * d.small)", d=frame).value == ROWS - 11


@pytest.mark.parametrize("library", [polars.DataFrame, pyarrow.table])
def test_a_formula_of_many_columns(library):
    cells = np.arange(ROWS) + np.arange(70.0)[:, None]
    cells[0, 1] = cells[69, 2] = np.nan
    frame = library({f"x{i}": column for i, column in enumerate(cells)})
    formula = " + ".join(f"d.x{i}" for i in range(70))
    assert bayeslang.Session().ask(f"sum({formula})", d=frame).value == np.nansum(cells.sum(axis=0))


@pytest.mark.parametrize("chance", ["b * d.x", "b * sin(d.x)"])
def test_too_many_distinct_rows_are_refused_unfetched(tmp_path, fetched, chance):
    write(tmp_path / "t.csv", "x,y", (f"{i / ROWS},{i % 2}" for i in range(ROWS)))
    session = bayeslang.Session(files=tmp_path, limits=bayeslang.Limits(list_length=10_000))
    session.run('data d = "t.csv"; prior b ~ normal(0, 1)')
    with pytest.raises(bayeslang.LimitError, match=r"distinct rows .* 1,000"):
        session.run(f"observe d.y ~ bernoulli(logistic({chance}))")
    assert fetched == [1]
    session.run("observe d.y ~ bernoulli(logistic(b * round(d.x, 2)))")
    assert max(fetched) <= 101 * 2 + 1  # The last group has the halves, which are rounded exactly.


@pytest.mark.parametrize("name", ["a[1].csv", "a*.csv", "a?.csv", "it's.csv", "x=9/a.csv"])
def test_a_name_is_no_pattern(tmp_path, name):
    write(tmp_path / "a1.csv", "x", [100] * ROWS)
    write(tmp_path / name, "x", [1] * ROWS)
    assert float(bayeslang.Session(files=tmp_path).ask(f'data d = "{name}"; sum(d.x)')) == ROWS


def test_the_engine_reaches_its_one_file(tmp_path):
    for name in ("allowed.csv", "other.csv"):
        write(tmp_path / name, "x", [1])
    with database.connect(tmp_path / "allowed.csv") as connection:
        assert connection.read_csv(str(tmp_path / "allowed.csv")).fetchall() == [(1,)]
        with pytest.raises(duckdb.PermissionException):
            connection.read_csv(str(tmp_path / "other.csv"))
        with pytest.raises(duckdb.InvalidInputException, match="locked"):
            connection.execute("SET enable_external_access = true")


def test_names_and_values_are_not_sql(tmp_path):
    write(tmp_path / "t.csv", "x'); --,y", (f"' OR 1=1 --{i % 2},{i}" for i in range(ROWS)))
    script = 'data d = "t.csv"; data e = d where d."x\'); --" = label; sum(e.y)'
    assert float(bayeslang.Session(files=tmp_path).ask(script, label="' OR 1=1 --1")) == (ROWS / 2) ** 2


def test_a_changed_file_leaves_observations_and_is_not_mixed_in(tmp_path):
    write(tmp_path / "t.csv", "x,y", (f"1,{i}" for i in range(ROWS)))
    session = bayeslang.Session(files=tmp_path)
    session.run('data d = "t.csv"; prior p ~ beta(1, 1); observe d.x ~ bernoulli(p)')
    write(tmp_path / "t.csv", "y,x", ["0,0"])
    assert session.ask("mean p").exact == Fraction(ROWS + 1, ROWS + 2)
    with pytest.raises(bayeslang.BayesError, match="has changed"):
        session.ask("sum(d.y)")


@pytest.fixture
def endless(tmp_path, monkeypatch):
    """A script whose scan would take days."""
    write(tmp_path / "t.csv", "x", range(ROWS))
    query = "SELECT (i % 2)::VARCHAR AS c0 FROM range(1000000000000000) AS numbers(i)"
    monkeypatch.setattr(database.TextEngine, "read", lambda _, connection, pattern: connection.sql(query))
    return 'data d = "t.csv"; sum(d.x)'


def test_a_scan_stops_at_the_deadline(tmp_path, endless):
    with pytest.raises(bayeslang.BayesError, match="seconds"):
        bayeslang.Session(files=tmp_path, limits=bayeslang.Limits(seconds=0.4)).run(endless)


def test_a_query_on_a_relation_stops_at_the_deadline_and_leaves_its_connection_as_it_was():
    connection = duckdb.connect()
    connection.execute("SET max_execution_time = 100000")
    frame = connection.sql("SELECT i AS x FROM range(1000000000000000) AS numbers(i)")
    with pytest.raises(bayeslang.LimitError, match="seconds"):
        bayeslang.Session(limits=bayeslang.Limits(seconds=1)).run("sum(d.x)", d=frame)
    assert frames._DUCKDB_TURN.acquire(timeout=20)
    frames._DUCKDB_TURN.release()
    assert connection.sql("SELECT current_setting('max_execution_time')").fetchall() == [(100_000,)]


SMALL = bayeslang.Limits(memory_bytes=30e6)


def test_the_rows_that_tables_hold_count_as_memory(tmp_path):
    write(tmp_path / "t.csv", "a,b,c,d", (",".join([f"{i:0200}"] * 4) for i in range(4000)))
    session = bayeslang.Session(files=tmp_path, limits=SMALL)
    with pytest.raises(bayeslang.LimitError, match="30 MB"):
        for i in range(20):
            session.run(f'data d{i} = "t.csv"')
    assert i > 4
    session.run("reset")
    session.run('data d = "t.csv"')


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        ("t.csv", "x\n", "1" * 100_000 + "\n"),
        ("t.csv", "", "," * 10**6 + "\n"),
        ("t.json", "[", "{},\n" * 10**4),
    ],
    ids=["long cells", "many cells", "array"],
)
def test_a_small_archive_cannot_fill_the_memory(tmp_path, name, start, line):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(start.encode()) + 5000 * gzip.compress(line.encode()))
    with pytest.raises(bayeslang.LimitError, match="30 MB"):
        bayeslang.Session(files=tmp_path, limits=SMALL).run(f'data d = "{name}.gz"')


@pytest.mark.parametrize("script", ["d.x[1]", "median(d.x)", "count(unique(d.x))"])
def test_an_engine_keeps_to_the_memory(tmp_path, script):
    duckdb.sql("SELECT i / 7 AS x FROM range(3000000) t(i)").to_parquet(str(tmp_path / "t.parquet"))
    session = bayeslang.Session(files=tmp_path, limits=SMALL)
    assert session.ask('data d = "t.parquet"; count(d.x)').value == 3_000_000
    with pytest.raises(bayeslang.LimitError, match="30 MB"):
        session.run(script)


def test_a_scan_stops_at_ctrl_c(tmp_path, endless):
    session = bayeslang.Session(files=tmp_path)
    session.run(endless.partition(";")[0])
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        session.run("sum(d.x)")


@pytest.mark.parametrize(("rows", "loaded"), [(10, []), (ROWS, ["duckdb"])])
def test_a_file_needs_no_data_frame_library(tmp_path, rows, loaded):
    write(tmp_path / "t.csv", "g,x", (f"{'ab'[i % 2]},{i}" for i in range(rows)))
    script = 'data d = "t.csv"; data e = d where d.g = "a"; sd(e.x); d.x[2]'
    program = (
        "import sys, bayeslang\n"
        f"bayeslang.Session(files='.').run({script!r})\n"
        "print(sorted({'duckdb', 'pandas', 'polars', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == f"{loaded}\n"


@pytest.mark.parametrize("slope", [False, True])
def test_the_rounding_of_cells_is_in_the_error_after_observe(tmp_path, slope):
    rng = np.random.default_rng(3)
    rows = [
        (f"{x:.3f}", f"{y:.3f}")
        for x, y in zip(rng.normal(0, 1, ROWS), rng.normal(1e9, 1, ROWS), strict=True)
    ]
    write(tmp_path / "t.csv", "x,y", map(",".join, rows))
    x, y = ([Fraction(cell) for cell in column] for column in zip(*rows, strict=True))
    xx, xy, yy = (np.dot(a, b) - sum(a) * sum(b) / ROWS for a, b in ((x, x), (x, y), (y, y)))
    session = bayeslang.Session(files=tmp_path)
    session.run('data d = "t.csv"; prior a ~ flat; prior b ~ flat; prior v ~ invgamma(1, 1)')
    session.run("observe d.y ~ normal(a + b * d.x, 1)" if slope else "observe d.y ~ normal(a, variance = v)")
    (tmp_path / "t.csv").unlink()
    answer = session.ask("mean b" if slope else "mean v")
    assert abs(answer.value - (xy / xx if slope else (2 + yy) / (ROWS - 1))) <= answer.abs_error < 1e-5


def test_a_copy_has_no_name_and_survives_a_pickle(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    write(tmp_path / "t.csv", "Title\nx,y", (f"{i},1" for i in range(ROWS)))
    session = bayeslang.Session(files=tmp_path)
    assert session.ask('data d = "t.csv"; sum(d.y)').value == ROWS
    assert not list(scratch.iterdir()) or sys.platform != "linux"
    assert pickle.loads(pickle.dumps(session)).ask("max(d.x)").value == ROWS - 1


@pytest.mark.parametrize("name", ["t.jsonl", "t.jsonl.gz"])
def test_plain_json_lines_are_read_in_place(tmp_path, monkeypatch, name):
    monkeypatch.delattr(database.TextEngine, "_copied")
    rows = "".join(f'{{"a.b\'": "é{i % 2}", "x": {i / 4}}}\r\n' for i in range(ROWS)).encode()
    (tmp_path / name).write_bytes(gzip.compress(rows) if name.endswith("gz") else rows)
    script = f'data d = "{name}"; sum(d.x * (d."a.b\'" = "é1"))'
    assert bayeslang.Session(files=tmp_path).ask(script).value == (ROWS / 2) ** 2 / 4


@pytest.mark.parametrize("escaped", [True, False])
def test_a_log_with_nested_values_and_optional_keys_is_read_in_place(tmp_path, monkeypatch, escaped):
    monkeypatch.delattr(database.TextEngine, "_copied")
    rows = [
        {"id": 1_700_000_000_000_000_001, "größe": 1.5, "tags": []},
        {"id": -9_999_999_999_999_999_999, "user": "😀", "größe": 2, "tags": [{"é": [0.5, None]}, True]},
    ]
    lines = "".join(json.dumps(row, ensure_ascii=escaped) + "\n" for row in rows)
    (tmp_path / "t.jsonl").write_bytes(lines.encode() * (ROWS // 2))
    script = 'data d = "t.jsonl"; sum(d."größe" given d.user); count(d given d.tags); sum(d.id)'
    sizes, tags, ids = bayeslang.Session(files=tmp_path).run(script)
    assert sizes.value == {"😀": ROWS}
    assert tags.value == {"[]": ROWS // 2, '[{"é":[0.5,null]},true]': ROWS // 2}
    assert ids.exact == sum(row["id"] for row in rows) * ROWS // 2


def test_a_column_of_an_odd_type_is_an_error_only_where_it_is_used():
    frame = polars.DataFrame({"x": [1, 2], "list": [[1], [2]], "bytes": [b"\xff", b"a"]})
    assert bayeslang.Session().ask("sum(d.x)", d=frame).value == 3
    with pytest.raises(bayeslang.BayesError, match=r"column `list` .* type List"):
        bayeslang.Session().ask("prior p[d.list] ~ beta(1, 1)", d=frame)


def test_two_columns_of_many_labels_are_compared():
    frame = polars.DataFrame(
        {"a": [f"u{i}" for i in range(ROWS)], "b": [f"u{i // 2 * 2}" for i in range(ROWS)]}
    )
    assert bayeslang.Session().ask("sum(d.a = d.b)", d=frame).value == ROWS / 2


def test_a_time_of_censoring_below_zero_adds_no_exposure():
    frame = polars.DataFrame({"t": np.arange(ROWS) - 4000, "lost": np.arange(ROWS) < ROWS - 1})
    script = "prior r ~ gamma(1, 1); observe d.t ~ exponential(r) censored d.lost; mean r"
    assert float(bayeslang.Session().ask(script, d=frame)) == pytest.approx(2 / (1 + sum(range(2000))))


@pytest.mark.parametrize(("first", "second"), ["xX", "Xx"])
def test_a_column_that_duckdb_has_renamed_is_not_taken_for_another(first, second):
    relation = duckdb.from_arrow(pyarrow.table({first: [1], second: [2], "y": [3]}))
    with pytest.raises(bayeslang.BayesError, match=f"may mean the column `{first}` of `d`, or `{second}_1`"):
        bayeslang.run(f"sum(d.{second})", d=relation)
    answers = bayeslang.run(f"sum(d.{first}); sum(d.{second}_1); sum(d.Y)", d=relation)
    assert [answer.value for answer in answers] == [1, 2, 3]
