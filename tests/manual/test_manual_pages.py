"""Every example in README.md and docs/*.md runs, and gives the output that is shown.

The word after a block's opening fence says what the block is:

    bayes           A script. Its answers, notes and error are the `text` block that directly follows.
    python          Python code. What it prints is the `text` block that directly follows.
    pycon           Python at the `>>> ` prompt, each statement with its result.
    console         Commands, each `$ bayeslang …` on one line, with their output.
    text            If it starts with `bayes> `, a transcript of the prompt. Otherwise output, or a figure.
    csv trial.csv   With a second word, a file of that name, which later blocks may read.
    sh, py, …       Not run; `pages.NOT_RUN` lists them. `py` is for fragments of Python.

A page's blocks run from the top, in a temporary folder that holds a copy of examples/. Its scripts and
transcripts share one model, and its Python blocks their variables. Between the lines
`<!-- reference: families -->` and `<!-- end -->` stands `render.reference("families")`.

`python tests/manual/pages.py` rewrites the outputs and those tables.
"""

import math
import re

import pytest
from pages import FENCE, PAGES, ROOT, refreshed

NUMBER = re.compile(r"(\d+(?:\.\d+)?e-\d+|\d+\.\d{10,})")
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def same_but_for_rounding(shown, current):
    """The last digits of a full-length float differ between processors."""
    old, new = NUMBER.split(shown), NUMBER.split(current)
    pairs = zip(map(float, old[1::2]), map(float, new[1::2]), strict=True)
    return old[::2] == new[::2] and all(math.isclose(a, b, rel_tol=1e-10) for a, b in pairs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_output_shown_is_the_output_given(page):
    shown = page.read_text(encoding="utf-8")
    current = refreshed(shown)
    if not same_but_for_rounding(shown, current):
        assert shown == current, "if the new output is right, run `python tests/manual/pages.py`"


@pytest.mark.parametrize(
    "template",
    [
        "```bayes\n1 + 1\n```\n```text\n1 + 1 = {}   exact\n```\n",
        "```text\nbayes> print 1 + 1\n{}\n```\n",
        "```bayes m.bayes\nprint 1 + 1\n```\n```console\n$ bayeslang m.bayes\n{}\n```\n",
        "```python\nx = 1\n```\n\n```pycon\n>>> x + 1\n{}\n```\n",
        "- A list.\n\n  ```python\n  print(1 + 1)\n  ```\n  ```text\n  {}\n  ```\n",
    ],
)
def test_a_wrong_output_is_noticed_and_put_right(template):
    wrong, right = template.format(3), template.format(2)
    assert refreshed(wrong) == right
    assert not same_but_for_rounding(wrong, right)


def test_an_example_without_its_output_or_its_language_is_noticed():
    assert "error" in refreshed("```bayes\nobserve 19 of 18\n```\n")
    with pytest.raises(ValueError, match="language"):
        refreshed("```\n1 + 1\n```\n")


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(re.sub("`.*?`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
