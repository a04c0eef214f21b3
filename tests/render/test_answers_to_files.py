"""`QUESTION to "FILE"`, summary tables as they are shown, and text with computed numbers in it."""

import csv
import json
import os
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from pygments.token import Keyword, Name, String

from bayeslang import BayesError, LimitError, Session, run
from bayeslang.files import Files
from bayeslang.highlight import BayesLexer

MODEL = "prior p ~ beta(1, 3); prior k ~ binomial(2, 0.5); "
LABELS = ["=1+1", "a|b", "*x* _y_ `z`", "<b>hi</b>", "[a](b) ![c](d)", "&amp; $x$ ~~s~~", "\\", "- 1. #"]


def rows_of(markdown):
    page = ElementTree.fromstring(
        f"<div>{MarkdownIt('commonmark').enable(['table', 'strikethrough']).render(markdown)}</div>"
    )
    assert {element.tag for element in page.iter()} <= {
        "div",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    return [[cell.text for cell in row] for row in page.iter("tr")]


def test_continuous_and_finite_subjects_share_one_table():
    heading, first, second = (line.split() for line in str(run(MODEL + "posterior p, k")[0]).splitlines()[1:])
    assert heading == ["quantity", "mean", "sd", "median", "2.5%", "97.5%"]
    assert first[:3] == ["p", "0.25", "0.193649"]
    assert second == ["k", "1", "0.707107", "1", "0", "2"]


def test_each_format(tmp_path):
    script = MODEL + 'for ending in ["csv", "json", "md", "tex"] { mean p, k to f"m.{ending}" }'
    answers = Session(files=tmp_path).run(script)
    assert (answers[0].value, answers[0].notes) == ({"p": 0.25, "k": 1}, ("saved to m.csv",))
    assert (tmp_path / "m.csv").read_text() == "quantity,value\np,0.25\nk,1\n"
    record = json.loads((tmp_path / "m.json").read_text())
    assert (record["value"], record["method"], record["line"]) == ({"p": 0.25, "k": 1}, "exact", 1)
    assert [row[:2] for row in rows_of((tmp_path / "m.md").read_text())][1:] == [["p", "0.25"], ["k", "1"]]
    assert "p & 0.25 & = 1/4" in (tmp_path / "m.tex").read_text()


def test_labels_stay_text(tmp_path):
    script = 'prior r[keys] ~ beta(1, 1); mean r to "r.md"; mean r to "r.csv"'
    Session(files=tmp_path).run(script, keys=LABELS)
    assert sorted(row[0] for row in rows_of((tmp_path / "r.md").read_text())[1:]) == sorted(LABELS)
    assert ["'=1+1", "0.5"] in csv.reader((tmp_path / "r.csv").read_text().splitlines())


def test_a_file_has_every_row(tmp_path):
    session = Session(files=tmp_path)
    session.run('prior r[1..70] ~ beta(1, 1); mean r to "r.md"; mean r to "r.tex"; predict {1..60} to "d.md"')
    assert [row[0] for row in rows_of((tmp_path / "r.md").read_text())[1:]] == list(map(str, range(1, 71)))
    assert (tmp_path / "r.tex").read_text().count("& 0.5 &") == 70
    assert (tmp_path / "d.md").read_text().count("1/60") == 60
    with pytest.raises(LimitError, match="10,001 rows"):
        session.run('prior s[1..10001] ~ beta(1, 1); mean s to "s.md"')


@pytest.mark.parametrize("name", ["d.csv", "./d.csv", "soft.csv", "hard.csv", "script.md"])
def test_a_file_that_was_read_is_kept(tmp_path, name):
    (tmp_path / "d.csv").write_text("x\n1\n2\n")
    (tmp_path / "script.md").write_text("x\n1\n2\n")
    os.symlink("d.csv", tmp_path / "soft.csv")
    os.link(tmp_path / "d.csv", tmp_path / "hard.csv")
    session = Session(files=Files(tmp_path, confined=False))
    with pytest.raises(BayesError, match="has been read"):
        list(session.stream(f'data d = "d.csv"; mean d.x to "{name}"', str(tmp_path / "script.md")))
    assert (tmp_path / name).read_text() == "x\n1\n2\n"


def test_the_rules_for_pictures_hold(tmp_path):
    (tmp_path / "old.csv").write_text("mine")
    session = Session(files=tmp_path)
    session.run(MODEL + 'mean p to "new.csv"; mean k to "new.csv"')
    refused = {"old.csv": "exists already", "../up.csv": "outside", "m.png": "not the name of a table"}
    for name, message in refused.items():
        with pytest.raises(BayesError, match=message):
            session.run(f'mean p to "{name}"')
    with pytest.raises(BayesError, match="may not use files"):
        run(MODEL + 'mean p to "m.csv"')
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "old.csv": "mine",
        "new.csv": "value\n1\n",
    }


def test_a_sampled_number_keeps_its_error_in_a_table_and_its_digits_in_text():
    script = """prior x[1..5] ~ student(5, 0, 1); observe 1 ~ normal(prod(x), 1)
    let m = prob(x[1] > x[2] + 0.3); prior z ~ normal(m, 1); prior u ~ normal(0, 1)
    m; mean z, u; print mean(z); print f"{mean(z)}"; print f"{mean(z):.8f}"
    """
    m, table, printed, plain, formatted = run(script)
    assert m.method == "sampling"
    assert (table["z"].abs_error, table["u"].abs_error) == pytest.approx((m.abs_error, 0))
    assert (plain.text, formatted.text) == (printed.text, f"{m.value:.8f}")


def test_the_values_in_an_fstring_are_highlighted():
    tokens = [pair for pair in BayesLexer().get_tokens('plot p title f"a {n:d}"') if pair[1].strip()]
    assert tokens[2:] == [(Keyword, "title"), (String, 'f"a {'), (Name, "n"), (String, ':d}"')]
