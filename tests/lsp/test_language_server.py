"""`bayeslang lsp`, as a process. tests/editors has it with a real editor."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from lsp_client import REFRESHING, Client

COUNT = "prior p ~ beta(1, 1)\nobserve 4 of 18\n"
ENDLESS = "for i in 1..4000 { for j in 1..4000 { let x = i + j } }\n"
ERROR, WARNING, INFORMATION = 1, 2, 3


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    workspace = outside / "work space"
    (workspace / "lib").mkdir(parents=True)
    for folder in (outside, workspace):
        (folder / "arms.csv").write_text("arm,cured,Visit count\ndrug,7,10\nplacebo,3,10\n")
    (outside / "secret.bayes").write_text("let secret = 42")
    (workspace / "lib/model.bayes").write_text("# 😀\nlet size = 3; print size + 1", encoding="utf-8")
    (workspace / "lib/wrong.bayes").write_text("\nprint sise")
    (workspace / "pickle.py").write_text("raise SystemExit('the workspace must not be imported')")
    (workspace / "link.bayes").symlink_to(outside / "secret.bayes")
    (workspace / "up").symlink_to(outside)
    (workspace / "loop").symlink_to("loop")
    with Client(workspace, seconds=60) as client:
        yield client


def span(found):
    return [(found["range"][end]["line"], found["range"][end]["character"]) for end in ("start", "end")]


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("mean p", "0.25 = 1/4 (exact)"),
        ("posterior p", "beta(alpha = 5, beta = 15) (closed form)"),
        ("explain mean p", "0.25 = 1/4 (exact)"),
        ('print "n is", 18', "n is 18"),
        ("prior c ~ {H: 1/4, T: 3/4}; posterior c", "H: 0.25; T: 0.75 (exact)"),
        ("prior r[{A, B}] ~ beta([1, 3], 1); mean r", "A: 0.5; B: 0.75 (exact)"),
        ("for k in 1..3 { print k^2 }", "1; 4; 9"),
        ("print 1; print 2  # two", "1; 2"),
        ('include "lib/model.bayes"', "4"),
        ('data d = "lib/../arms.csv"; print sum(d.cured)', "10"),
    ],
)
def test_an_answer_stands_at_the_end_of_its_line(question, shown, client):
    client.type(COUNT + question + "\n")
    [hint] = client.hints()
    assert (hint["position"], hint["label"]) == ({"line": 2, "character": len(question)}, f"→ {shown}")
    assert client.problems() == []


def test_a_long_answer_is_cut_between_numbers(client):
    client.type("print 1000000 + (1..100)\nfor k in 1..100 { print k }")
    numbers, rounds = client.answers().values()
    assert numbers.endswith(", …") and {len(word.strip("[,")) for word in numbers.split()[:-1]} == {7}
    assert rounds.startswith("1; 2; 3") and rounds.endswith("; …")


def test_no_answer_follows_an_observation_that_failed(client):
    for wrong in ("observe 19 of 18", "observe 4 of", "observe 4 of n", "for i in 1..2 {\nobserve ) }"):
        client.type(f"prior p ~ beta(1, 1)\nmean p\n{wrong};\nmean p")
        assert client.answers() == {1: "0.5 = 1/2 (exact)"}
        assert [severity for _, severity, _ in client.problems()] == [ERROR]


def test_answers_go_on_after_a_question_that_failed(client):
    client.type(COUNT + "mean q\nassert 1 > 2\nmean p\nprior p ~ beta(2, 2)")
    assert client.answers() == {4: "0.25 = 1/4 (exact)"}
    assert [problem[:2] for problem in client.problems()] == [(2, ERROR), (3, WARNING), (5, INFORMATION)]


def test_errors_come_and_go(client):
    client.type("prior p ~ betta(1, 1)\nmean q")
    assert client.problems()[0] == (
        0,
        ERROR,
        "there is no function or family `betta`\nhint: did you mean `beta`?",
    )
    assert [span(each) for each in client.diagnostics[client.uri]] == [[(0, 10), (0, 15)], [(1, 5), (1, 6)]]
    client.type("prior p ~ beta(1, 1)\nmean p")
    assert client.problems() == []


def test_an_error_in_an_included_script_stands_at_the_include(client):
    client.type('\n\ninclude "lib/wrong.bayes"')
    [(line, _, message)] = client.problems()
    assert line == 2 and message.startswith("lib/wrong.bayes:2:7: `sise` is not defined")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_positions_count_utf16_units_and_only_the_protocol_s_line_ends(end, client):
    client.type(end.join(["\ufefflet θ = 1 # \u2028\f", 'print "😀😀", θ', 'print "😀", nope']))
    assert client.hints()[0]["position"] == {"line": 1, "character": 15}
    assert [span(each) for each in client.diagnostics[client.uri]] == [[(2, 12), (2, 16)]]
    assert span(client.at("definition", 1, 14)) == [(0, 5), (0, 6)]


def test_highlighting(client):
    client.type('let mean = "😀" # 😀\nmean sqrt(2)\nlet xs = [' + "1,\n" * 100 + "]")
    legend = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    data = client.ask("semanticTokens/full")["data"]
    tokens = [(*data[i : i + 3], legend[data[i + 3]]) for i in range(0, len(data), 5)]
    assert tokens[:8] == [
        (0, 0, 3, "keyword"),
        (0, 4, 4, "variable"),
        (0, 5, 1, "operator"),
        (0, 2, 4, "string"),
        (0, 5, 4, "comment"),
        (1, 0, 4, "keyword"),
        (0, 5, 4, "function"),
        (0, 5, 1, "number"),
    ]
    assert tokens[-99:] == [(1, 0, 2, "number")] * 99


def test_the_values_in_text_are_names_like_any_other(client):
    client.type('let size = 3\nprint f"😀 {size:.1f}"')
    assert client.answers() == {1: "😀 3.0"}
    assert span(client.at("definition", 1, 13)) == [(0, 4), (0, 8)]
    legend = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    kinds = [legend[kind] for kind in client.ask("semanticTokens/full")["data"][3::5]]
    assert kinds[-3:] == ["string", "variable", "string"]
    client.type('let size = 3\nprint f"a {siz')
    assert [item["label"] for item in client.at("completion", 1, 14)["items"]] == ["size"]


MODEL = 'prior coin ~ {fair, "two heads"}\ndata d = "arms.csv"\nprior rate[d.arm] ~ beta(1, 1)\n'


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("obs", ["observe"]),
        ("prior p ~ gam", ["gamma("]),
        ("prob coin = ", ["fair", '"two heads"']),
        ("mean d.", ["arm", "cured", '"Visit count"']),
        ("mean rate[", ["drug", "placebo"]),
        ('include "lib/m', ['"lib/model.bayes"']),
        ('include "../', []),
        ('include "up/', []),
        ('include "/', []),
    ],
)
def test_completion(typed, expected, client):
    client.type(MODEL + typed + "\nmean rate", "completing.bayes")
    assert [
        item["textEdit"]["newText"] for item in client.at("completion", 3, len(typed))["items"]
    ] == expected


def test_completion_replaces_the_word_and_a_quote_that_the_editor_closed(client):
    client.type(MODEL + 'print "😀", d."Vi"', "completing.bayes")
    [item] = client.at("completion", 3, 17)["items"]
    assert span(item["textEdit"]) == [(3, 14), (3, 18)]


def test_hover(client):
    client.type(COUNT + "let beta = 2\ncredible 0.9 shortest\nprint beta, mean(beta(1, 1)), unknown")
    client.hints()

    def hovered(line, character):
        return (client.at("hover", line, character) or {"contents": {"value": None}})["contents"]["value"]

    assert "beta(alpha, beta)" in hovered(0, 11) and "beta(alpha, beta)" in hovered(4, 18)
    assert "90% shortest credible set for p" in hovered(3, 2)
    assert "credible [LEVEL]" in hovered(3, 15)
    assert hovered(4, 7).strip() == "let beta = 2"
    assert "mean(X)" in hovered(4, 13) and "mean [X]" not in hovered(4, 13)
    assert hovered(4, 33) is None


def test_definitions(client):
    lines = [
        "let x = 1",
        "let f(x) = x",
        "let x = x + 1",
        "prior c ~ {up, down}",
        'include "lib/model.bayes"',
    ]
    client.type("\n".join([*lines, "print x, f(1), up, size, [x for x in 1..2], nothing"]))
    places = {
        (1, 11): (1, 6),
        (2, 8): (0, 4),
        (5, 6): (2, 4),
        (5, 9): (1, 4),
        (5, 15): (3, 11),
        (5, 26): (5, 32),
    }
    assert {place: span(client.at("definition", *place))[0] for place in places} == places
    included = client.at("definition", 5, 20)
    assert (included["uri"], span(included)[0]) == ((client.workspace / "lib/model.bayes").as_uri(), (1, 4))
    assert client.at("definition", 4, 12)["uri"] == included["uri"]
    assert client.at("definition", 5, 46) is None


def test_no_file_is_written(client):
    (client.workspace / "lib/draws.bayes").write_text(
        'plot p to "inner.svg"; mean p to "b.md"; save "inner.bayes"'
    )
    (client.workspace / "old.png").write_text("old")
    before = sorted(client.workspace.parent.rglob("*"))
    writes = 'save "m.bayes"; plot p to "old.png"; for i in 1..1 { plot p to "../p.png" }'
    client.type(f'{COUNT}{writes}; include "lib/draws.bayes"\nreset; include "m.bayes"; mean p to "a.csv"')
    assert client.answers() == dict.fromkeys((2, 3), "0.25 = 1/4 (exact)")
    assert client.problems() == []
    assert sorted(client.workspace.parent.rglob("*")) == before
    assert (client.workspace / "old.png").read_text() == "old"


@pytest.mark.parametrize(
    "statement",
    [
        'include "../secret.bayes"',
        'include "OUTSIDE/secret.bayes"',
        'include "link.bayes"',
        'include "up/secret.bayes"',
        'include "loop/../link.bayes"',
        'include "../secrte.bayes"',
        'data d = "up/arms.csv"',
    ],
)
def test_nothing_outside_the_workspace_is_read(statement, client):
    client.type(statement.replace("OUTSIDE", client.workspace.parent.as_posix()) + "\nprint 1")
    assert client.answers() == {}
    [(line, severity, message)] = client.problems()
    assert (line, severity) == (0, WARNING) and "outside the workspace" in message
    assert client.at("definition", 0, 12) is None


def test_a_script_outside_the_workspace_reads_nothing_beside_it(client):
    client.type('include "secret.bayes"; print secret', "up/other.bayes")
    assert client.answers() == {}


def test_a_document_that_is_not_open_is_not_read(client):
    client.uri = (client.workspace.parent / "secret.bayes").as_uri()
    assert client.ask("semanticTokens/full") is client.at("hover", 0, 1) is client.hints() is None


def test_saving_a_file_runs_the_scripts_that_read_files(client):
    path = client.workspace / "size.bayes"
    path.write_text("let n = 1")
    client.type('include "size.bayes"; print n')
    assert client.answers() == {0: "1"}
    path.write_text("let n = 2")
    client.notify("textDocument/didSave", {"textDocument": {"uri": path.as_uri()}})
    assert client.answers() == {0: "2"}


def test_a_script_past_the_limit_of_size_is_refused(client):
    client.type("print 1\n" * 70_000)
    [(_, severity, message)] = client.problems()
    assert severity == WARNING and "500,000" in message


def test_no_half_typed_text_fails(client):
    script = (
        'let f(x) = x\nfor (a, b) in [(1, 2)] {\n prob d."x"[1] = P(θ | [a] = {b}) }\n] = "\\0" ² help 😀'
    )
    for end in range(0, len(script), 3):
        client.type(script[:end])
        line, character = script.count("\n", 0, end), len(script[:end].rpartition("\n")[2])
        for feature in ("completion", "hover", "definition"):
            client.at(feature, line, character)
        assert not any("failed here" in message for _, _, message in client.problems())


def test_early_answers_show_and_a_stale_run_is_cancelled(tmp_path):
    with Client(tmp_path, REFRESHING, seconds=10_000) as client:
        client.type("print 1\n" + ENDLESS)
        while client.answers() != {0: "1"}:
            client.receive()
        client.type("print 2")
        while client.answers() != {0: "2"}:
            client.receive()
        assert "workspace/inlayHint/refresh" in client.requests


def test_a_run_stops_at_its_limit(tmp_path):
    with Client(tmp_path, seconds=0.5) as client:
        client.type("print 1\n" + ENDLESS + "print 2")
        assert client.answers() == {0: "1"}
        [(line, severity, message)] = client.problems()
        assert (line, severity) == (1, INFORMATION) and "limit of 0.5 seconds" in message


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker in /proc")
@pytest.mark.parametrize(("fate", "said"), [("SIGSTOP", "limit of 1 seconds"), ("SIGKILL", "ended here")])
@pytest.mark.long
def test_a_worker_that_hangs_or_dies_is_replaced_and_none_is_left(fate, said, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with Client(tmp_path, environment=os.environ | {"TMPDIR": str(scratch)}, seconds=1) as client:
        children = Path(f"/proc/{client.process.pid}/task/{client.process.pid}/children")
        client.type("print 1")
        assert client.answers() == {0: "1"}
        os.kill(int(children.read_text()), getattr(signal, fate))
        client.type("print 2")
        assert said in client.problems()[0][2]
        client.type("print 3")
        assert client.answers() == {0: "3"}
        worker = int(children.read_text())
    assert not Path(f"/proc/{worker}").exists()
    assert list(scratch.iterdir()) == []


def test_a_script_that_is_opened_alone_reads_only_its_own_folder(client):
    with Client(None, seconds=60) as alone:
        alone.type('include "model.bayes"\ndata d = "../arms.csv"', client.workspace / "lib/alone.bayes")
        assert alone.answers() == {0: "4"}
        assert "outside the workspace" in alone.problems()[0][2]


def test_an_ordinary_command_loads_nothing_of_the_server():
    code = "import sys; from bayeslang.cli import main; main(['-e', '1']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "bayeslang.session" in modules
    assert not [
        name for name in ("pygls", "lsprotocol", "asyncio", "rapidfuzz", ".static") if name in modules
    ]
