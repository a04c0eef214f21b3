"""The wide run leaves out no word, and a failure behind any door shows in its table."""

import re

import pytest

import bayeslang
from bayeslang import catalogue
from benchmarks import wide, workloads
from benchmarks.workloads import Workload

DOORS = ["session", "compile", "prompt", "server", "report"]


def timed(folder, text, doors):
    return wide.timed(wide.Script(folder / "script.bayes", text, bayeslang.Limits()), doors, folder)


def test_every_statement_and_function_is_run_at_two_sizes():
    words = {word for each in workloads.workloads() if each.size for word in re.findall(r"\w+", each.text)}
    entries = catalogue.statements() + catalogue.CLAUSES + catalogue.functions()
    assert {entry.name for entry in entries} - words == set()


def test_growth_is_the_worst_ratio_of_any_door():
    small = wide.Timing(None, {"session": 1.0, "prompt": 2.0}, None, "")
    large = wide.Timing(None, {"session": 30.0, "prompt": 40.0}, None, "")
    assert "30.0×, `Session`" in wide.row(Workload("name", "", 5), [small, large])


@pytest.mark.parametrize("door", DOORS)
def test_a_door_runs_the_script_and_shows_its_failure(tmp_path, monkeypatch, door):
    text = Workload("", "prior p ~ beta(1, 1)\nobserve 1 of ROUND\nassert mean(p) = SIZE / 8", 4).at
    monkeypatch.setattr(wide, "_slowest_step", lambda _: "fine")
    assert timed(tmp_path, text(3).replace("3 / 8", "4 / 8"), [door]).remark == "fine"
    assert timed(tmp_path, text(3), [door]).remark.startswith("**error")
