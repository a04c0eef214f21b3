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
for name, cell in json.load(sys.stdin).items():
    with capture_output() as seen:
        success = shell.run_cell(cell).success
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
    folder = tmp_path_factory.mktemp("notebook")
    environment = os.environ | {"IPYTHONDIR": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", DRIVER],
        input=json.dumps(CELLS).encode(),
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
