"""What an engine makes of a cell or an operator is what the rows in memory make of it, or else null."""

import itertools
import math
from fractions import Fraction as F

import duckdb
import pandas
import polars
import pytest

import bayeslang
from bayeslang.data import cells, source, translation
from bayeslang.data.frames import open_frame
from bayeslang.data.plain_cells import missing
from bayeslang.data.style import Unreadable
from bayeslang.data.table import DataTable
from bayeslang.model import functions as fn
from bayeslang.model import operators as ops
from bayeslang.model.expression import Operator

LIBRARIES = ["polars", "pandas", "pyarrow", "duckdb"]
WORDS = [case(word) for word in (*cells.MISSING, *cells.TRUTHS) for case in (str.lower, str.upper, str.title)]
ODD = [" 3 ", "+2", ".5", "5.", "50%", "$4", "1,234", "1.234", "1 234", "inf", "1e999", "0x10", "1_0", "٣"]
ODD += ["0." + "1" * 401, "9007199254740993", "-", "e5", "x", "é", "e\u0301", "a\r\nb", "\ufeffNA", "nA"]
DAYS = ["2024-03-07", "1900-03-01", "2000-02-28", "1969-12-31 23:59:59.25", "2099-12-31T01:02:03Z"]
ODD += ["2023-02-29", "2024-02-29", "2024-04-31", "2024-03-07 24:00:00", "2024-03-07T00:30:00+01:00"]
OPERANDS = ["-3", "-2.5", "-1", "-0.1", "0", "0.1", "0.3", "0.5", "1", "2", "2.5", "49", "800", "-800"]
OPERATORS = [
    each
    for each in dict.fromkeys(x for x in (*vars(ops).values(), *vars(fn).values()) if isinstance(x, Operator))
    if "definition" in each.rules or each in (*translation._CONTINUOUS, *translation._COMPARISONS, fn.floor)
]


@pytest.fixture(params=LIBRARIES)
def table_of(request, monkeypatch):
    def make(**columns):
        monkeypatch.setattr(source, "SAMPLE_ROWS", len(columns["x"]) - 1)
        frame = polars.DataFrame(columns)
        ways = {"polars": frame.clone, "pandas": frame.to_pandas, "pyarrow": frame.to_arrow}
        frame = ways.get(request.param, lambda: duckdb.connect().from_arrow(frame.to_arrow()))()
        return DataTable.of(open_frame(frame, "d"))

    return make


def in_the_engine(table, term, **more):
    """The value and the error in each row, NaN where they are null, and any `more` expressions."""
    translate = translation.Translation()
    value, error, *_ = translate(term)
    columns = {"value": value, "error": error, **more}
    fields = range(len(table.names))
    found = table.source.run(
        lambda frame: translate.stages(frame).with_columns(**columns).select(*columns), fields
    )
    return zip(*(found[key].astype(float).tolist() for key in columns), strict=True)


@pytest.mark.parametrize(
    ("reading", "plain"),
    [
        ("number", ["0", "-12", "007", "1.5", "-0.10", "1e3", "2.5E-7", "0.30000000000000004"]),
        ("number", ["0", "-12", "1,5", "-0,10", "2,5E-7"]),
        ("event", ["0", "1", "1.0", "yes", "No", "TRUE", "f"]),
        ("days", DAYS),
    ],
)
def test_cells(table_of, reading, plain):
    words = [*plain, *WORDS, *ODD, None]
    table = table_of(x=words)
    column = table.columns[0].read_as(reading)
    found = in_the_engine(table, column, gap=missing(column))
    for word, (value, error, is_missing) in zip(words, found, strict=True):
        exact = column.style.read(word, reading)
        assert exact is None or not is_missing, word
        if word in plain or not math.isnan(value):
            assert exact is not None and not isinstance(exact, Unreadable), word
            assert abs(F(value) - exact) <= error, word


@pytest.mark.parametrize("label", ["x", "é", "a\nb", "NA"])
def test_labels(table_of, label):
    words = [*WORDS, *ODD, None]
    table = table_of(x=words)
    column = table.columns[0].read_as("label")
    found = in_the_engine(table, ops.equal(column, label), gap=missing(column))
    for word, (value, _, is_missing) in zip(words, found, strict=True):
        exact = column.style.read(word, "label")
        assert (value, is_missing) == (exact == label, exact is None), word


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda each: each.name)
@pytest.mark.parametrize(
    "table_of", ["polars", *(pytest.param(x, marks=pytest.mark.long) for x in LIBRARIES[1:])], indirect=True
)
def test_operators(table_of, operator):
    is_logic = operator in ops.CONNECTIVES
    count = 1 if operator is ops.negation or operator in vars(fn).values() else 2
    rows = list(
        itertools.product("01" if is_logic else OPERANDS, repeat=2 if operator is fn.modulo else count)
    )
    table = table_of(**dict(zip("xy", map(list, zip(*rows, strict=True)), strict=False)))
    term, known = operator(*(each.read_as("event" if is_logic else "number") for each in table.columns)), 0
    for row, (value, error) in zip(rows, in_the_engine(table, term), strict=True):
        if not math.isnan(value):
            exact, known = operator(*map(F, row)), known + 1
            assert math.isfinite(exact), row
            assert abs(F(value) - F(exact + 0)) <= error + isinstance(exact, float) * math.ulp(value), row
    assert known >= len(rows) / 5


def test_a_missing_label_is_left_out_of_a_large_pandas_frame():
    frame = pandas.DataFrame({"u": [None, *(f"u{i}" for i in range(6000))]})
    assert bayeslang.Session().ask('sum(d.u != "u1")', d=frame).exact == 5999
