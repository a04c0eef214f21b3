"""`--report`: what the page holds, and in what order. tests/browser looks at it."""

import hashlib
import html
import re
import subprocess
import sys

import pytest

import bayeslang
from bayeslang import report

HOSTILE = "<img src=x onerror=alert(1)>"


def transcript_of(script, files=None):
    session, transcript = bayeslang.Session(files=files), report.Transcript(script, "a.bayes")
    try:
        for item in session.stream(script, "a.bayes"):
            transcript.add(item, session.statement)
    except bayeslang.BayesError as error:
        transcript.fail(error, session.statement)
    return transcript


def in_order(page, *texts):
    words = html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", page, flags=re.DOTALL))
    return re.search(".*".join(map(re.escape, texts)), words, re.DOTALL)


def command(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "bayeslang", *arguments], cwd=folder, capture_output=True, text=True, input=""
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_are_prose_and_answers_follow_their_statements(newline):
    script = "#!/usr/bin/env bayeslang\n# # A *coin*\n#\n# Is it **fair**?\nlet n = 9  # Tosses.\n\n"
    script += "n + 1\n# Then:\n\n# - this\nn + 2; n + 3\n"
    transcript = transcript_of(script.replace("\n", newline))
    page = transcript.html()
    assert transcript.title == "A coin"
    assert all(
        each in page for each in ("<h1>A <em>coin</em></h1>", "<strong>fair</strong>", "<li>this</li>")
    )
    assert '<span class="k">let</span>' in page
    assert in_order(page, "let n = 9  # Tosses.", "n + 1 = 10", "Then:", "n + 2; n + 3", "= 11", "= 12")
    assert "usr/bin" not in page
    assert "\\r" not in page


def test_what_a_loop_or_an_include_gives_follows_the_whole_of_it(tmp_path):
    (tmp_path / "part.bayes").write_text("\n" * 20 + "700 + 7")
    script = 'for k in [100, 200] {\n  k + 1\n  # Inside.\n}\ninclude "part.bayes"\n# After.\n'
    page = transcript_of(script, tmp_path).html()
    assert in_order(page, "# Inside.\n}", "101", "201", "include", "707", "After.")


def test_a_note_stands_by_its_statement():
    script = "prior p ~ beta(1, 1)\nobserve 1 of 2\nprior p ~ beta(2, 2)\nlet later = 1"
    assert in_order(transcript_of(script).html(), "beta(2, 2)", "note: p starts afresh", "let later")


def test_an_answer_has_its_method_and_error():
    page = transcript_of("prior x ~ normal(0, 1)\nobserve 1 of 3 for logistic(x)\nmean x").html()
    assert in_order(page, "mean of x", "quadrature, error at most")


@pytest.mark.parametrize(
    ("faulty", "marked", "answered"), [("1 + missing", "missing", True), ("1 + * 2", "*", False)]
)
def test_an_error_ends_the_report_in_its_place(faulty, marked, answered):
    page = transcript_of(f"\ufeff# First.\n40 + 2\n{faulty}\n# Never.\n".replace("\n", "\r\n")).html()
    assert in_order(page, "First.", faulty, "error:", "a.bayes:3:5", "stopped here")
    assert f"<mark>{marked}</mark>" in page
    assert ("<b>42</b>" in page) == answered
    assert "Never" not in page


def test_users_text_stays_text():
    script = f"""# # {HOSTILE}
# {HOSTILE} ![a](pixel.png) [b](javascript:alert(1))
prior x ~ {{"{HOSTILE}", b}}  # {HOSTILE}
explain prob x = "{HOSTILE}"
print "</style>{HOSTILE}"
prob x = "{HOSTILE}!"
"""
    page = report.page(transcript_of(script), 0, {}, [HOSTILE])
    assert page.count("&lt;img src=x") > 8
    assert not re.search(r'<img|<script|href="javascript', page)
    assert page.count("</style>") == 1


def test_the_command_writes_the_same_page_each_time_and_says_how(tmp_path):
    table = b"y\n1\n0\n1\n"
    (tmp_path / "d.csv").write_bytes(table)
    script = 'let a = 1\ndata d = "d.csv"\nprior p ~ beta(a, 1)\nobserve d.y ~ bernoulli(p)\nmean p\nplot p\n'
    (tmp_path / "a.bayes").write_text(script)
    pages = []
    for _ in range(2):
        done = command(tmp_path, "a.bayes", "--report", "a.html", "--seed", "7", "--set", "a=2")
        assert (done.returncode, done.stderr) == (0, "")
        assert "2/3" in done.stdout
        pages.append((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert pages[0] == pages[1]
    assert in_order(
        pages[0], "2/3", "bayeslang 0.", "seed7", "a=2", "d.csv", hashlib.sha256(table).hexdigest()
    )
    assert {address[:5] for address in re.findall(r'(?:src|href)="([^"]*)', pages[0])} == {"data:"}


def test_a_script_that_fails_keeps_its_status_and_has_a_report(tmp_path):
    assert command(tmp_path, "-e", "40 + 2; assert 1 > 2", "--report", "a.html").returncode == 3
    assert in_order((tmp_path / "a.html").read_text(encoding="utf-8"), "= 42", "error:")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--report", "kept.bayes"],
        ["kept.html", "--report", "kept.html"],
        ["-e", 'include "kept.html"', "--report", "kept.html"],
        ["kept.bayes", "--report", "nowhere/a.html"],
        ["kept.bayes", "--report", "a.html", "--check"],
    ],
)
def test_a_report_replaces_nothing_that_is_read(tmp_path, arguments):
    for name in "kept.bayes", "kept.html":
        (tmp_path / name).write_text("1 + 1")
    assert command(tmp_path, *arguments).returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["1 + 1"] * 2
