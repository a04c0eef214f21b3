"""The cell magic in a real IPython, which runs in a process of its own since it takes one over."""

import json
import os
import subprocess
import sys

import pytest

DRIVER = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

shell, results = InteractiveShell.instance(), {}
for name, (identity, cell) in json.load(sys.stdin).items():
    with capture_output() as seen:
        success = shell.run_cell(cell, cell_id=identity).success
    shown = [{kind: str(form)[:5000] for kind, form in output.data.items()} for output in seen.outputs]
    results[name] = {"success": success, "shown": shown, "printed": seen.stdout + seen.stderr}
print(json.dumps(results))
"""
CELLS = {
    "load": "%load_ext bayeslang",
    "variables": "import math as sd, pandas as pd\nk, n, p, beta = 4, 18, 'taken', print\n"
    "frame = pd.DataFrame({'x': [1, 2, 6]})",
    "model": "%%bayes\nprior p ~ beta(1, 1)\nobserve k of n",
    "question": "%%bayes found\nprob p <= 0.5",
    "python": "print(found[0].exact)",
    "change": "k = 7",
    "names": "%%bayes\nlet n = 2\nprint k, n, sum(frame.x), [sd for sd in 1..2]",
    "parameter": "%%bayes\ncdf(normal(mean = 0, sd = 1), 0)",
    "markup": '%%bayes\nprior x ~ {"<script>", "&b"}\nposterior x',
    "plot": "%%bayes\nplot p",
    "mistake": "%%bayes\nobserve 19 of 18 for p",
    "afterwards": "%%bayes\nmean p",
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    return drive(tmp_path_factory.mktemp("notebook"), {name: (None, cell) for name, cell in CELLS.items()})


def drive(folder, cells):
    environment = os.environ | {"IPYTHONDIR": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", DRIVER],
        input=json.dumps(cells).encode(),
        capture_output=True,
        env=environment,
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_only_the_mistake_fails(cells):
    assert [name for name, cell in cells.items() if not cell["success"]] == ["mistake"]


def test_the_model_sees_the_notebooks_variables_and_lasts(cells):
    assert "129813/131072" in cells["question"]["shown"][0]["text/html"]
    assert cells["python"]["printed"] == "129813/131072\n"


def test_variables_are_read_afresh_and_the_cells_own_names_win(cells):
    assert cells["names"]["shown"][0]["text/plain"] == "7 2 9 [1, 2]"


def test_labels_are_escaped(cells):
    html = cells["markup"]["shown"][0]["text/html"]
    assert "&lt;script&gt;" in html
    assert "<script" not in html


def test_a_plot_is_an_inline_picture(cells):
    assert "image/png" in cells["plot"]["shown"][0]


def test_a_mistake_shows_its_place_and_leaves_the_model(cells):
    assert "^^^^^^^^" in cells["mistake"]["printed"]
    assert "Traceback" not in cells["mistake"]["printed"]
    assert "= 1/4" in cells["afterwards"]["shown"][0]["text/plain"]


def run(folder, *cells):
    """The text that each cell shows or prints. A cell is its id, or None, and its text."""
    return [
        "".join(form["text/plain"] for form in cell["shown"]) + cell["printed"]
        for cell in drive(folder, dict(enumerate([(None, "%load_ext bayeslang"), *cells]))).values()
    ][1:]


PRIOR, MEAN = (None, "%%bayes\nprior p ~ beta(1, 1)"), (None, "%%bayes\nmean p")


def test_running_a_cell_again_replaces_its_observations(tmp_path):
    first, loop = (
        "%%bayes\nobserve 4 of 18",
        "for _ in range(3): get_ipython().run_cell_magic('bayes', '', 'observe 1 of 1')",
    )
    steps = [
        ([PRIOR, ("a", first), ("a", first)], "1/4"),
        ([("b", first)], "9/38"),  # Another cell with the same text is more data.
        ([("a", "%%bayes\nfor k in [1, 2] { observe k of 3 }")], "4/13"),
        ([("a", "%%bayes\nobserve 1 of 1\nobserve 2 of 1")], "4/13"),  # It fails, and loses nothing.
        ([("a", "%%bayes\nprint 1")], "1/4"),
        ([PRIOR, (None, first), (None, "%%bayes\nobserve 1 of 3"), (None, first)], "6/23"),
        ([PRIOR, ("c", loop), ("c", loop)], "4/5"),
    ]
    cells = [cell for step, _ in steps for cell in (*step, MEAN)]
    shown = run(tmp_path, *cells)
    means = [text.split()[-2] for cell, text in zip(cells, shown, strict=True) if cell is MEAN]
    assert means == [mean for _, mean in steps]
    assert "has run before" in shown[2]


def test_a_saved_notebook_counts_nothing_twice(tmp_path):
    observe, stale = ("a", "%%bayes\nobserve 4 of 18 for p"), ("b", "%%bayes\nprior q ~ beta(mean(p), 1)")
    save = (None, '%%bayes\nsave "model.bayes"')
    shown = run(tmp_path, PRIOR, observe, stale, observe, save, stale, save)
    assert "run its cell again" in shown[4]
    assert (tmp_path / "model.bayes").read_text().count("observe") == 1


def test_paths_follow_the_working_folder(tmp_path):
    (tmp_path / "next").mkdir()
    (tmp_path / "d.csv").write_text("k\n1\n")
    (tmp_path / "next" / "d.csv").write_text("k\n2\n")
    read = (None, '%%bayes\ndata d = "d.csv"\nprint sum(d.k)')
    assert run(tmp_path, read, (None, "%cd -q next"), read) == ["1", "", "2"]
