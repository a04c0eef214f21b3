from fractions import Fraction

import pytest

import bayeslang
from bayeslang import BayesError, Session
from bayeslang.files import Files

USES = ['include "{}.bayes"', 'data d = "{}.csv"', 'save "{}-new.bayes"', 'plot beta(1, 1) to "{}-new.svg"']


@pytest.fixture
def folder(tmp_path):
    """A folder for scripts, with a script and a table both in it and beside it."""
    inside = tmp_path / "inside"
    inside.mkdir()
    for stem in (inside / "own", tmp_path / "other"):
        stem.with_suffix(".bayes").write_text("let x = 1")
        stem.with_suffix(".csv").write_text("k\n1\n2\n")
    (inside / "up").symlink_to(tmp_path)
    (inside / "loop").symlink_to("loop")
    for ending in (".bayes", ".csv", "-new.bayes", "-new.svg"):
        (inside / f"link{ending}").symlink_to(tmp_path / f"other{ending}")
    return inside


@pytest.mark.parametrize("use", USES)
def test_by_default_no_file_is_reached(use, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(BayesError, match="may not use files"):
        bayeslang.run(use.format("own"))


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    "path",
    [
        "../other",
        "{outside}/other",
        "up/other",
        "link",
        "loop/../link",
        "loop/../up/other",
        "file://{outside}/other",
    ],
)
def test_nothing_outside_the_folder_is_reached(use, path, folder):
    with pytest.raises(BayesError, match=r"outside the folder|URL"):
        Session(files=folder).run(use.format(path.format(outside=folder.parent.as_posix())))
    assert sorted(each.name for each in folder.parent.iterdir()) == ["inside", "other.bayes", "other.csv"]


def test_a_wildcard_is_only_a_name(folder):
    with pytest.raises(BayesError, match="no file"):
        Session(files=folder).run('data d = "*.csv"')
    (folder / "l*.csv").write_text("k\n7\n")
    assert Session(files=folder).ask('data d = "l*.csv"; sum(d.k)').value == 7


def test_the_folder_is_fixed_when_it_is_given(folder, monkeypatch):
    monkeypatch.chdir(folder)
    program = bayeslang.compile('include "other.bayes"', files=".")
    monkeypatch.chdir(folder.parent)
    with pytest.raises(BayesError, match="no file"):
        program.run()
    with pytest.raises(BayesError, match="folder's path"):
        Session(files="")  # Such as an environment variable that is not set.


def test_the_doors_reach_any_file(folder):
    assert Session(files=Files(folder, confined=False)).ask('include "../other.bayes"; x').value == 1


def test_an_included_script_has_paths_and_places_of_its_own(folder):
    (folder / "part").mkdir()
    (folder / "part" / "a.bayes").write_text('data d = "../own.csv"\nlet n = sum(d.k)')
    (folder / "part" / "bad.bayes").write_text("\n\noops")
    session = Session(files=folder)
    assert session.ask('include "part/a.bayes"; include "own.bayes"; n + x').value == 4
    with pytest.raises(BayesError) as caught:
        session.run('include "part/bad.bayes"')
    assert (caught.value.span.source.name, caught.value.line) == ("part/bad.bayes", 3)


def test_a_cycle_of_includes_and_a_script_that_is_not_utf_8_are_refused(folder):
    (folder / "a.bayes").write_text('include "a.bayes"')
    (folder / "b.bayes").write_bytes("let é = 1".encode("latin-1"))
    for name, cause in (("a", "includes itself"), ("b", "UTF-8")):
        with pytest.raises(BayesError, match=cause):
            Session(files=folder).run(f'include "{name}.bayes"')


def test_save_replaces_only_what_it_wrote(folder):
    session = Session(files=folder)
    with pytest.raises(BayesError, match="exists"):
        session.run('save "own.bayes"')
    assert (folder / "own.bayes").read_text() == "let x = 1"
    session.run('let a = 1; save "new.bayes"; let a = 2; save "new.bayes"')
    assert (folder / "new.bayes").read_text() == "let a = 2\n"
    with pytest.raises(BayesError, match="name of a script"):
        session.run('save "new.py"')


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("observe k of n", {"k": 1, "n": 2}), ("observe k of n", {"k": 3, "n": 4})], "5/8"),
        ([("let k = 9", {}), ("observe k of 2", {"k": [1, 2]}), ("observe k of 9", {})], "13/15"),
        ([("let n = 2; observe n of n; let n = 4; observe 0 of n", {})], "3/8"),
        ([("for k in 1..3 { observe k of 3 }; observe 9 of 9; undo", {})], "7/11"),
        ([("prior q ~ beta(1, 1); for r in [p, q] { observe 1 of 1 for r }; prior q ~ flat", {})], "2/3"),
        ([("for r in [p / 1, 1 - p] { observe 1 of 1 for r }; observe 1 of 1", {})], "3/5"),
        ([("for k, n in [(1, 2), (2, 2)] { for d in [beta(k, n)] { prior p ~ d } }", {})], "1/2"),
        ([("observe 2 of 2; let m = mean(p); prior p ~ beta(4 * m, 1); observe 0 of 1", {})], "3/5"),
        ([("observe 2 of 2; prior p ~ beta(4 * mean(p), 1); observe 0 of 1", {})], "3/5"),
        ([("let s = {H, T}; let s = 0; let seen = [H, H]; observe seen ~ {H: p, T: 1 - p}", {})], "3/4"),
        ([('observe xs ~ {a: p, "b\\"": 1 - p}', {"xs": ["a", 'b"', "a"]})], "3/5"),
        ([('data d = "own.csv" where d.k > 1; observe d.k of 2', {})], "3/4"),
        ([("let f(x) = x * gain", {"gain": 2}), ("observe f(1) of 2", {})], "3/4"),
    ],
)
def test_a_saved_script_rebuilds_the_model(runs, expected, folder):
    (folder / "saved").mkdir()
    session = Session(files=folder)
    for text, values in [("prior p ~ beta(1, 1)", {}), *runs]:
        session.run(text, **values)
    assert session.ask('save "saved/work.bayes"; mean p').exact == Fraction(expected)
    assert Session(files=folder).ask('include "saved/work.bayes"; mean p').exact == Fraction(expected)
