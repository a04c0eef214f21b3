"""`--check`: what it finds without running a script, and that it leaves alone whatever runs."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import bayeslang
from bayeslang import BayesError, Session, catalogue
from bayeslang.files import Files
from bayeslang.interpreter.static.mistakes import MOST_MISTAKES, mistakes
from bayeslang.interpreter.static.outline import Outline
from bayeslang.syntax import parse

ROOT = Path(__file__).resolve().parents[2]
DATA = 'data d = "arms.csv"; prior rate[d.arm] ~ beta(1, 1); '


def errors(script, folder=None):
    return [error for error, _ in mistakes(Outline(parse(script), Files(folder)))]


def said(script, folder=None):
    return [f"{error.span.line}: {error.message}" for error in errors(script, folder)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "arms.csv").write_text("arm,cured,n\ndrug,7,10\nplacebo,3,10\n")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/model.bayes").write_text('include "size.bayes"\nprior p ~ beta(1, size)')
    (tmp_path / "lib/size.bayes").write_text("let size = 3")
    (tmp_path / "wrong.bayes").write_text("prior p ~ beta(1, sise)")
    (tmp_path / "cycle.bayes").write_text('include "cycle.bayes"')
    return tmp_path


@pytest.mark.parametrize(
    "marked",
    [
        "prior p ~ «betta»(1, 1)",
        "prior p ~ «betta»(alpha = 1, beta = 1)",
        "prior p ~ «beta»",
        "prior p ~ «beta(1)»",
        "prior p ~ «beta(1, 2, 3)»",
        "prior p ~ beta(«-1», 1)",
        "prior p ~ «uniform(2, 1)»",
        "prior m ~ flat; prior x ~ normal(m, «-1/2»)",
        "prior x ~ normal(«mu» = 0, sd = 1)",
        "prior x ~ «gamma(rate = 1, scale = 2)»",
        "prior x ~ «dirichlet(1, 2)»",
        "prior x ~ normal(«x», 1)",
        "prior m ~ flat; observe summary(n = 3, «avg» = 2) ~ normal(m, 1)",
        "prior rate ~ beta(1, 1); mean «rtae»",
        "mean «p»; prior p ~ beta(1, 1)",
        "prior p ~ beta(1, 1); reset; mean «p»",
        "let a = 1; let b = 2; undo; a + «b»",
        "for i in 1..2 { print i }; print «i»",
        "[k for k in 1..3]; «k»",
        'print "rate", «rate»',
        "prior coin ~ {fair, bent}; prob coin = «bnet»",
        "prior mu1 ~ normal(0, 1); prior pick ~ {mu1, «mu_2»}",
        "let f(x) = x + «later»; let later = 1; f(1)",
        "let «f»(x) = f(x)",
        "let f(x) = x; «f(1, 2)»",
        "«log(2, 10)»",
        "«repeat(1)»",
        "prior p ~ beta(1, 1); «quantile(p)»",
        "prior p ~ beta(1, 1); print «density(p)»",
        "prior p ~ beta(1, 1); plot p, likelihood(«q»)",
        "prior p ~ beta(1, 1); plot p * «y» for x in 0..1",
        DATA + "sum(d.n given «e».arm)",
        'let n = 1; print f"{n} of {«total»:.2f}"',
        "prior p ~ beta(1, 1); credible for p, «q»",
        "data d = «arms.csv»",
        DATA + "observe «cured» of d.n for rate",
        DATA + "mean «rat»[drug]",
        DATA + "prob «lift» > 0",
        DATA + "prior x ~ normal(«m», 1)",
        '«include "nowhere.bayes"»; mean p',
        'include "lib/model.bayes"; mean «q»',
    ],
)
def test_it_finds_the_error_that_running_gives(marked, folder):
    script = re.sub("[«»]", "", marked)
    [error] = errors(script, folder)
    assert (error.span.start, error.span.end) == (marked.index("«"), marked.index("»") - 1)
    with pytest.raises(BayesError) as caught:
        Session(files=folder).run(script)
    assert (error.message, error.span) == (caught.value.message, caught.value.span)


@pytest.mark.parametrize(
    "script",
    [
        "prior x ~ Flat; prior s ~ Half_Normal(1); print pi, inf",
        "prior (x, y) ~ density(exp(-y)) where 0 < x < y",
        "let shape(x) = density(exp(-x)); print 1",
        "prior r[t in 1..3] ~ bernoulli(if t = 1 then 0.5 else if r[t - 1] then 0.7 else 0.3)",
        "prior r[[A, B]] ~ beta(1, 1); mean r[A]",
        'prior c ~ {"fair", "bent"}; prob c = fair',
        'let side = if 1 < 2 then "up" else "down"; print side = up',
        "let is_fair(c) = c = fair; prior coin ~ {fair, bent}; prob is_fair(coin)",
        "prior (a, b) ~ {(u, 1): 1, (v, 2): 1}; prob match (a, b) { (u, _): true, _: false }",
        "let f(x) = 2 * x; let g = f; let twice(h, x) = h(h(x)); twice(g, 1) + g(2)",
        "let f(x) = x; for g in [f] { print g(1) }",
        "let beta = 2; prior p ~ beta(beta, beta)",
        "let beta(x) = x; let mean(a, b) = a + b; beta(-1) + mean(1, 2)",
        "for i in 1..3 { let total = if i = 1 then 0 else total + i }; total",
        "let a = 1; reset; undo; a",
        "let f(x) = x; let f = 2; undo; f(1)",
        "let a = 1; for i in 1..2 { print i }; let a = 2; undo; a",
        'approx(log = -3, 0.1, "sampling")',
        'include "lib/model.bayes"; mean p + size',
        'let name = "lib/size.bayes"; include name; size',
        'let a = 1; save "new.bayes"; reset; include "new.bayes"; a',
        DATA + "mean rate[drug]; prob argmax(rate) = placebo; for arm in [drug, placebo] { mean rate[arm] }",
        "prior m[i in 1..2, j in {u, v}] ~ normal(i, 1); mean m[1, u]",
        DATA + "prior r[d.arm, {am, pm}] ~ beta(1, 1); mean r[drug, am]; sum(d.n given d.arm)",
        'prior p ~ beta(1, 1); observe 1 of 2; plot p, likelihood(p) title "p"; plot p * x for x in 0..1',
        'prior p ~ beta(1, 1); mean p, 1 - p to "m.csv"; print f"{credible(p, 0.9)[1]:.2f} {{a}}"',
        'prior c ~ {f"arm{i}" for i in 1..2}; prob c = arm1',
        'data d = "arms.csv" where d.arm = drug; count(d)',
    ],
)
def test_what_runs_passes(script, folder):
    assert said(script, folder) == []
    Session(files=folder).run(script)


def test_a_variable_is_no_function():
    assert said("prior p ~ beta(1, 1); mean p(1 - p)") == ["1: `p` is a variable, not a function"]


def test_every_mistake_is_found_in_order_up_to_a_limit():
    assert said("let f(x) = x + a\nprior p ~ betta(1, 1)\nmean p + b") == [
        "1: `a` is not defined",
        "2: there is no function or family `betta`",
        "3: `b` is not defined",
    ]
    assert len(errors("print x\n" * 1000)) == MOST_MISTAKES


def test_included_scripts_are_checked(folder):
    [error] = errors('include "wrong.bayes"; include "wrong.bayes"', folder)
    assert (error.span.source.name, error.span.text) == ("wrong.bayes", "sise")
    assert said('include "cycle.bayes"', folder) == ['1: "cycle.bayes" includes itself']


def test_includes_that_double_come_to_an_end(tmp_path):
    for level in range(25):
        (tmp_path / f"{level}.bayes").write_text(f'include "{level + 1}.bayes"\n' * 2 * (level < 24))
    assert said('include "0.bayes"', tmp_path) == []


def test_the_gallery_and_the_examples_of_help_pass():
    entries = catalogue.statements() + catalogue.CLAUSES + catalogue.functions() + catalogue.families()
    scripts = [entry.example for entry in entries if entry.name != "include"]
    scripts += [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/**/*.bayes")]
    assert len(scripts) > 100
    assert {script: found for script in scripts if (found := said(script, ROOT / "examples"))} == {}


@pytest.mark.parametrize("page", ["tutorial", "reference", "data"])
def test_the_manual_passes(page, tmp_path):
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```bayes\n(.*?)```\n(?! *```text\nerror)", text, re.DOTALL)
    blocks = [block for block in blocks if "```" not in block]
    for name, content in re.findall(r"```bayes (\S+)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(textwrap.dedent(content), encoding="utf-8")
    assert blocks
    assert said("".join(blocks), tmp_path) == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/language/scripts/*.bayes")), ids=lambda p: p.stem)
def test_the_statements_of_the_language_tests_pass(path):
    text = path.read_text(encoding="utf-8")
    is_right = [s for s in parse(text) if "#=> error" not in text[s.span.end :].partition("\n")[0]]
    assert [mistake.error.message for mistake in mistakes(Outline(is_right, Files(path.parent)))] == []


def test_the_inputs_of_a_program_are_its_undefined_names():
    script = 'prior r[[A, B]] ~ beta(1, 1); observe k of n for r[A]; approx(log = x, 0.1, "sampling")'
    assert bayeslang.compile(script).inputs == ("k", "n", "x")
    assert bayeslang.compile("prior r[d.arm] ~ beta(1, 1); mean r[drug]").inputs == ("d",)


def check(*arguments, folder):
    command = [sys.executable, "-m", "bayeslang", "--check", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=folder, timeout=60)


def test_the_command_reads_no_data_and_writes_nothing(tmp_path):
    script = 'data d = "absent.csv"; prior p ~ beta(1, 1); observe 19 of n; save "m.bayes"; plot p to "p.png"'
    passed = check("--set", "n=18", "-e", script, folder=tmp_path)
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []


def test_the_command_shows_each_mistake(tmp_path):
    failed = check("--json", "-e", "prior p ~ betta(1, 1)\nmean q", folder=tmp_path)
    records = [json.loads(line) for line in failed.stdout.splitlines()]
    assert failed.returncode == 1
    assert [(each["place"], each["query"]) for each in records] == [
        ("<-e>:1:11", "prior p ~ betta(1, 1)"),
        ("<-e>:2:6", "mean q"),
    ]
    assert "did you mean `beta`?" in failed.stderr
