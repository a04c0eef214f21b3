"""Files as people save them give the clean file's answer, or a message that names the cause."""

import datetime
import gzip
import random
from fractions import Fraction

import openpyxl
import pytest

import bayeslang
from bayeslang.data.formats import delimited
from bayeslang.data.formats.text import TextFile

CLEAN = "arm,dose,cured\nA,1234.5,1\nB,-3.25,0\nCafé,2,1\nA,0.5,0\nCafé,7,1\n"
SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'arm,dose,cured\nA,"1234,5",1\nB,"-3,25",0\nCafé,2,1\nA,"0,5",0\nCafé,7,1\n',
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": CLEAN.replace("1234", "1\u202f234"),
    "minus sign": CLEAN.replace("-", "−"),
    "exponent and percent": CLEAN.replace("1234.5", "1.2345E+03").replace("0.5", "50%"),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("0\n", "0\r\n"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é,7", "e\u0301,7"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("B,", ' "B" ,'),
    "title": "Trial 7\n\n" + CLEAN,
    "padded title": "Trial 7,,\n,,\n" + CLEAN,
    "details above": "Site,Oslo,north\nBy,Kim,lab\n\n" + CLEAN,
    "title with other line ends": "Trial 7\r\n\r\n\r\n" + CLEAN,
    "aligned quotes": CLEAN.replace("Café,", '   "Café",'),
    "bare separators": CLEAN.replace("A,0.5", ",,\n , , \nA,0.5"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("B,", "\n,,\n  \nB,") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "unnamed index": "," + CLEAN.replace("\n", "\n9,")[:-2],
    "header case": CLEAN.replace("dose", "Dose "),
    "words for events": CLEAN.replace(",1\n", ",TRUE\n", 1)
    .replace(",1\n", ",yes\n")
    .replace(",0\n", ",No\n"),
}
SPELLINGS |= {
    "windows-1252 prices": CLEAN.replace("Café,7", "Café,£7").encode("cp1252"),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"').replace("-3.25", "-$3.25").replace(",7,", ",7 €,"),
    "wide title": "Results of trial 7,Oslo,2024\n" + CLEAN,
    "details with numbers": "Report,Doses,all\nYear,2024,1\n\n" + CLEAN,
    "comment as header": "# made today\n# " + CLEAN,
    "separated by spaces": CLEAN.replace(",", "  "),
    "spaces under a comment": "# " + CLEAN.replace(",", " "),
    "row names": '"arm" "dose" "cured"\n'
    + "".join(f'"{i}" {row.replace(",", " ")}\n' for i, row in enumerate(CLEAN.split()[1:], 1)),
    "long cell": CLEAN.replace("cured", "cured,text").replace("7,1", "7,1," + "w" * 3_000_000),
    "total": CLEAN + "Total,1240.75,3\n",
    "subtotal": CLEAN.replace("Café,2", "Subtotal,1231.25,1\nCafé,2"),
    "footer": CLEAN + "\nMeasured by the lab,,\nSource: the ward, 2024,\n",
    "comment": CLEAN.replace("B,", "# second day\nB,"),
    "repeated header": CLEAN.replace("Café,2", "\narm,dose,cured\nCafé,2"),
    "joined exports": "\ufeff" + CLEAN.replace("Café,2", '\ufeff"arm","dose","cured"\nCafé,2'),
    "end of a DOS file": CLEAN + "\x1a",
    "space of no width": CLEAN.replace("Café,7", "Café\u200b,7"),
    "markdown": "|"
    + CLEAN.replace("cured", "cured\n:--,--:,---").replace(",", "|").replace("\n", "|\n|")[:-1],
    "console": CLEAN.replace("cured", "cured\n----+----+----").replace(",", " | "),
    "rule among full rows": CLEAN.replace("B,", "-,----,--\nB,"),
    "units": CLEAN.replace("cured", "cured\n,(mg),"),
    "total with its count": CLEAN + "Total (n = 5),1240.75,3\n",
}
ABOVE = "{} of t.csv {} passed over, above the header in line {}".format
NOTES = {
    "windows-1252": "t.csv is read as Windows-1252",
    "windows-1252 prices": "t.csv is read as Windows-1252",
    "title": ABOVE("line 1", "is", 3),
    "padded title": ABOVE("line 1", "is", 3),
    "title with other line ends": ABOVE("line 1", "is", 4),
    "wide title": ABOVE("line 1", "is", 2),
    "comment as header": ABOVE("line 1", "is", 2),
    "details above": ABOVE("lines 1 and 2", "are", 4),
    "details with numbers": ABOVE("lines 1 and 2", "are", 4),
    "bare separators": "lines 5 and 6 of t.csv are left out as empty",
    "empty rows": "line 4 of t.csv is left out as empty",
    "row names": "line 1 of t.csv is one cell short, so the first cell of each row is taken as its name",
    "total": "line 7 of t.csv is left out as a row of totals",
    "subtotal": "line 4 of t.csv is left out as a subtotal",
    "footer": "lines 8 and 9 of t.csv are left out as a footer",
    "comment": "line 3 of t.csv is left out as a comment",
    "repeated header": "line 5 of t.csv is left out as a repeat of the header",
    "joined exports": "line 4 of t.csv is left out as a repeat of the header",
    "markdown": "line 2 of t.csv is left out as a ruled line",
    "console": "line 2 of t.csv is left out as a ruled line",
    "rule among full rows": "line 3 of t.csv is left out as a ruled line",
    "units": "line 2 of t.csv is left out as a row of units",
    "total with its count": "line 7 of t.csv is left out as a row of totals",
}
SCRIPT = """
prior p[d.arm] ~ beta(1, 1)
observe d.cured ~ bernoulli(p[d.arm])
mean p["Café"]; count(p); sum(d.dose); count(d)
"""


@pytest.fixture
def run(size, tmp_path):

    def run(content, script=SCRIPT, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bayeslang.Session(files=tmp_path).run(f'data d = "{name}"\n{script}')

    return run


def values(answers):
    return [float(answer) for answer in answers]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_gives_the_clean_answer(run, spelling):
    answers = run(SPELLINGS[spelling])
    assert values(answers) == [0.75, 3, 1240.75, 5]
    notes = [note for answer in answers for note in answer.notes]
    assert notes == ([NOTES[spelling]] if spelling in NOTES else [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("0.5", "abc"), r"row 4 of t.csv \(line 5\), column `dose` has `abc`"),
        ("Title\n\n" + CLEAN.replace("A,0.5", ",,\nA,#REF!"), r"row 4 of t.csv \(line 8\), column `dose`"),
        (CLEAN.replace("7,1", "7,2"), r"row 5 .* column `cured` has `2`, but .* at most 1"),
        (CLEAN.replace("0.5", "0,5"), "line 5 of t.csv has 4 cells, but the header has 3"),
        ("arm,dose\nA,1,5\nB,2,5\nC,3,5\n", "line 2 of t.csv has 3 cells"),
        (CLEAN.replace("0.5", '"0,5"'), "other cells have `.`"),
        (CLEAN.replace("A,0.5", '"A,0.5'), "line 5 of t.csv cannot be split"),
        (CLEAN + "All,1240.75,3\n", "line 7 .* row of totals"),
        ('arm,dose,cured\nCafé,"1,234",1\nB,5,0\nB,6,0\n', "`1,234`, which is ambiguous"),
        ("arm;dose;cured\nCafé;1.234;1\nB;5;0\nB;6;0\n", "`1.234`, which is ambiguous"),
        ("\n\n", "is empty"),
        ("arm,dose,cured\n", "too few rows"),
        (CLEAN.replace("cured", "cure"), "no column `cured`"),
        (CLEAN.replace("dose", "arm"), "2 columns named `arm`"),
        (bytes(range(256)), "binary"),
    ],
)
def test_a_fault_is_named(run, content, cause):
    with pytest.raises(bayeslang.BayesError, match=cause):
        run(content)


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ("007 7 10 7", ["007", "10", "7"]),
        ("NA DE NA FR", ["DE", "FR", "NA"]),
        ("10 9 NA 9.0", ["9", "10"]),
        ("1.1 1.10 1.2 1.2", ["1.1", "1.10", "1.2"]),
        ("9007199254740993 9007199254740992 1 1", ["1", "9007199254740992", "9007199254740993"]),
    ],
)
def test_keys_keep_their_spelling(run, cells, keys):
    (answer,) = run("k\n" + cells.replace(" ", "\n"), "prior p[d.k] ~ beta(1, 1); mean p")
    assert list(answer.to_dict()["value"]) == keys


@pytest.mark.parametrize("script", ["prior p[d.g] ~ flat; count(p)", "count(d given d.g)", 'sum(d.g = "ab")'])
@pytest.mark.parametrize(("other", "named"), [("AB", "`AB` and `ab`"), ("ab.", "`ab` and `ab.`")])
def test_labels_that_look_alike_get_a_note(run, script, other, named):
    (answer,) = run(f"g\nab\n{other}\nab\nc\n", script)
    assert answer.notes == (f"{named} in column `g` count as different labels",)


def test_na_as_a_group_gets_a_note(run):
    (answer,) = run("g,x\nNA,1\nDE,2\nDE,3\n", "sum(d.x given d.g)")
    assert answer.notes == ("`NA` in column `g` counts as a label; only an empty label is missing",)


def test_a_name_above_labels_is_no_unit(run):
    assert values(run("Results,March 2026\ng,x\na,1\nb,2\na,4\n", "sum(d.x)")) == [7]


def test_a_late_decimal_is_not_rounded(run):
    assert values(run("x\n" + "1\n" * 30_000 + "2.5\n", "sum(d.x)")) == [30_002.5]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_late_accent_is_read(run, encoding):
    content = "g,text\n" + f"a,{'w' * 200}\n" * 6_000 + "Café,w\n"
    assert values(run(content.encode(encoding), 'sum(d.g = "Café")')) == [1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_totals_are_seen_in_a_gzipped_file(run, encoding):
    content = gzip.compress((CLEAN + '"Total",1240.75,3\nSource: the ward\n').encode(encoding))
    answers = run(content, name="t.csv.gz")
    assert values(answers) == [0.75, 3, 1240.75, 5]
    assert answers[0].notes[0] == "line 7 of t.csv.gz is left out as a row of totals"


@pytest.mark.parametrize(
    ("cell", "label"), [('"a\r\nb"', "a\\nb"), ('"a ""b"" ,c"', 'a \\"b\\" ,c'), ("b\u00a0", "b")]
)
def test_a_late_label_is_read_as_an_early_one(run, cell, label):
    content = "g,x\n" + "".join(f"a,{i}\n" for i in range(200)) + f"{cell},7\n"
    script = f'data e = d where d.g = "{label}"; sum(e.x); sum(d.g = "{label}")'
    assert values(run(content, script)) == [7, 1]


def test_empty_lines_after_one_column_are_no_rows(run):
    assert values(run("x\n" + "1\n" * 200 + "\n\n", "count(d)")) == [200]


def test_one_column_of_decimal_commas(run):
    assert values(run("x\n1,5\n2,25\n3\n", "sum(d.x)")) == [6.75]


def test_json_lines(run):
    rows = '{"x": 1.5, "y": [1]}\n\n{"y": 2}\n{"x": "2"}\n{"x": null, "y": 1}\n'
    (answer,) = run(rows, "sum(d.x)", "t.jsonl")
    assert float(answer) == 3.5
    assert "2 rows" in answer.notes[0]
    with pytest.raises(bayeslang.BayesError, match=r"line 6 of t\.jsonl is not a JSON object"):
        run(rows + '{"x": ', "sum(d.x)", "t.jsonl")


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.jsonl"])
def test_a_file_of_another_format_is_refused(run, name, tmp_path):
    with pytest.raises(bayeslang.BayesError, match=name) as error:
        run(CLEAN, name=name)
    assert str(tmp_path) not in error.value.message


def test_a_workbook_with_a_cover_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported today"])
    sheet = book.create_sheet("Results")
    day = datetime.date(2024, 1, 2)
    for row in (
        [],
        [None, "Trial"],
        [None, "x", "day", "y"],
        [None, 1e-12, day, 1],
        [None, "2", "", "#REF!"],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    session = bayeslang.Session(files=tmp_path)
    answer = session.ask('data d = "t.xlsx"; sum(d.x)')
    assert answer.exact == 2 + Fraction(1, 10**12)
    assert "`Results`" in answer.notes[0]
    with pytest.raises(bayeslang.BayesError, match=r"row 4 of the sheet\), column `day` has `2024-01-02`"):
        session.ask("sum(d.day)")
    with pytest.raises(bayeslang.BayesError, match="`#REF!`, which is not a number"):
        session.ask("sum(d.y)")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("Windows-1250", ["Gdańsk", "Kraków", "Łódź"]),
        ("Windows-1250", ["Brno", "Plzeň", "České Budějovice"]),
        ("Windows-1250", ["Győr", "Pécs"]),
        ("Windows-1251", ["Казань", "Москва", "Пермь"]),
        ("Windows-1251", ["да", "нет"]),
        ("CP932", ["さいたま市", "大阪市", "東京都"]),
    ],
)
@pytest.mark.parametrize(("rows_above", "repeats"), [(0, 1), (0, 30), (3_000, 1)])
def test_other_alphabets(run, encoding, labels, rows_above, repeats):
    content = "city,x\n" + ",1234\n" * rows_above + "".join(f"{label},1\n" for label in labels) * repeats
    (answer,) = run(content.encode(encoding), "prior p[d.city] ~ beta(1, 1); mean p")
    assert list(answer.to_dict()["value"]) == labels
    assert answer.notes[0] == f"t.csv is read as {encoding}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_unicode_is_decoded_whatever_its_bytes(tmp_path, encoding):
    rng, path = random.Random(0), tmp_path / "t.csv"
    scripts = [range(0x100, 0x3000), range(0x4E00, 0xA000), range(0x1F300, 0x1F700), b"\xe9,", b"x\n"]
    for _ in range(300):
        content = "a,b\n" + "".join(chr(rng.choice(script)) for script in rng.choices(scripts, k=30))
        path.write_bytes(f"\ufeff{content}".encode(encoding))
        assert "".join(TextFile(path, path.name).lines()) == content


def test_prices_in_pounds_are_numbers_whichever_encoding_is_found(run):
    assert values(
        run(("item,price\n" + "tea,£1.50\ncake,£3.20\n" * 20).encode("cp1252"), "sum(d.price)")
    ) == [94]


def test_a_word_after_a_gap_is_no_header(run):
    assert values(run("arm,x\nA,1\nA,2\n\nB,many\nB,3\nB,4\n", "count(d)")) == [5]


def test_a_total_among_the_rows_is_data(run):
    (answer,) = run("sex,n\nF,1\nTotal,1\nM,2\nTotal,2\n", 'sum(d.n * (d.sex = "Total"))')
    assert float(answer) == 3
    assert answer.notes == ("lines 3 and 5 of t.csv are counted as data, though perhaps a total",)


def test_a_header_of_numbers_gets_a_note(run):
    assert run("1,2\n3,4\n5,6\n7,8\n", "count(d)")[0].notes == (
        "line 1 of t.csv is taken as the header, though it has numbers",
    )


@pytest.mark.parametrize(
    "odd", ['   "b",7', "b,7,", "\nb,7", '"b\n",7', "g,x\nb,7", ",\nb,7", "b,7\r", "---,-\nb,7"]
)
def test_an_odd_line_among_plain_blocks(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(delimited, "BLOCK", 1000)
    plain = '"a,""1""",1\n' * 3000
    (tmp_path / "t.csv").write_bytes(f"g,x\n{plain}{plain}{odd}\n{plain}Total,9007\n".encode())
    answers = bayeslang.Session(files=tmp_path).run('data d = "t.csv"; count(d); sum(d.x); sum(d.g = "b")')
    assert values(answers) == [9001, 9007, 1]
    line = 9003 + odd.count("\n")
    assert f"line {line} of t.csv is left out as a row of totals" in answers[0].notes


def test_words_for_a_missing_cell(run):
    content = "g,x\n" + "".join(
        f"a,{x}\n" for x in [r"1", r"N/A", r"#N/A", r"#NULL!", r"#DIV/0!", r"\N", r"None", r".", r"2"]
    )
    (answer,) = run(content, "sum(d.x)")
    assert (answer.value, answer.notes[0][:6]) == (3, "7 rows")


def test_an_infinite_cell(run):
    content = "lo,hi\n1,2\n2,4\n3,8\n4,inf\n"
    assert values(run(content, "max(d.hi); sum(d.hi > 5); min(d.hi)")) == [float("inf"), 2, 2]
    with pytest.raises(bayeslang.BayesError, match=r"row 4 .* must be finite"):
        run(content, "prior m ~ flat; observe d.hi ~ normal(m, 1)")
    with pytest.raises(bayeslang.BayesError, match=r"row 4 .* undefined"):
        run(content, "sum(d.hi - d.hi > 0)")
    with pytest.raises(bayeslang.BayesError, match="infinite"):
        run(content, "sd(d.hi)")


def test_json_texts_keep_their_line_ends_and_quotes(run):
    rows = "".join(f'{{"g": "a\\r\\"b,", "x": {i}}}\n' for i in range(5))
    assert values(run(rows, "sum(d.x); count(unique(d.g))", "t.jsonl")) == [10, 1]


@pytest.mark.parametrize(
    ("last", "label", "total"),
    [
        ('{"g": "\\u00e9\\"", "x": 2.50}', 'é"', 5.5),
        ('{"g":true,"x":NaN}', "true", 3),
        ('{"g": 123456789012345678}\n', "123456789012345678", 3),
        ('{"g": 1.0, "x": 1e1}', "1", 13),
        ('{"g": "1.0", "x": "50%"}', "1.0", 3.5),
        ('{"g": "\\ud83d\\ude00", "x": -0}', "😀", 3),
        ('{"g": "b", "g": "c", "x": 1, "x": 2}', "c", 5),
        ('{"x": 1, "g": [1, 2], "X": 7}', "[1,2]", 4),
    ],
)
def test_a_late_json_value_is_read_as_an_early_one(run, last, label, total):
    rows = '{"g": "a", "x": 0.5}\n\n' * 6 + last
    labels, found = run(rows, "count(d given d.g); sum(d.x)", "t.jsonl")
    assert (labels.to_dict()["value"], float(found)) == ({"a": 6, label: 1}, total)


def test_a_first_row_with_a_label_is_no_row_of_units(run):
    assert values(run("g,x\na,(none)\nb,2\nc,3\nd,4\n", "count(d)")) == [4]


def test_a_json_array(run):
    content = '[\n {"x": 1, "g": 1.0},\n {"x": 2, "g": "a"}, {"x": 3, "g": 1}, {"x": 4, "late": true}\n]'
    assert values(run(content, 'sum(d.x); sum(d.g = "1"); sum(d.late)', "t.json")) == [10, 2, 1]


def test_merged_labels_keep_their_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["arm", "x"], ["A", 1], [None, 2], ["B", 4], [None, 8]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "t.xlsx")
    assert bayeslang.Session(files=tmp_path).ask('data d = "t.xlsx"; sum(d.x * (d.arm = "B"))').value == 12


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active["Z1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(bayeslang.BayesError, match="3 cells, which reach row 1048576 and column Z"):
        bayeslang.Session(files=tmp_path).run('data d = "t.xlsx"')
