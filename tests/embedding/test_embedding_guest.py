"""Whatever kind of work a script does, it disturbs neither its application nor other scripts."""

import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import bayeslang
from bayeslang import BayesError, Session, render

SCRIPTS = {
    "symbols": "symbol a, b; prior p ~ beta(a, b); observe k of k + 5; posterior p; explain mean p",
    "quadrature": "prior x ~ normal(0, 1); observe k of 9 for logistic(x); mean x; posterior x",
    "sampling": "prior s[1..4] ~ normal(0, 1); observe k of 9 for logistic(s[1] - s[2] * s[3] + s[4])\n"
    "mean s[1]; sample 3 of s[2]",
    "data": 'data d = "t.csv"; prior p[d.g] ~ beta(k, 1); observe d.won ~ bernoulli(p[d.g])\n'
    "credible for p; sd(d.x)",
    "plots": "prior p ~ beta(1, 1); observe k of 9; plot p; explain prob p > 0.5; test p > 0.5; log(0)",
    "finite": "prior c ~ {a, b}; prior j ~ {1..3}; observe k of 9 for {a: 0.2, b: 0.5}[c]\n"
    "mode c; independent c, j; posterior c; credible for c; print k",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    rows = (f"{'ab'[i % 2]},{i},{i % 3 % 2}\n" for i in range(5_100))
    (folder / "t.csv").write_text("g,x,won\n" + "".join(rows))
    return folder


def records(answers):
    return [(answer.to_dict(), str(answer)) for answer in answers]


@pytest.mark.long
def test_threads_get_the_answers_of_one_thread(folder):
    programs = {name: bayeslang.compile(text, files=folder) for name, text in SCRIPTS.items()}
    jobs = [(name, k) for name in SCRIPTS for k in (1, 2)]

    def shared(job):
        return records(programs[job[0]].run(k=job[1]))

    def separate(job):
        return records(Session(files=folder).run(SCRIPTS[job[0]], k=job[1]))

    with ThreadPoolExecutor(8) as pool:
        found = pool.map(shared, jobs), pool.map(separate, jobs)
    assert list(found[0]) == list(found[1]) == list(map(separate, jobs))


def test_every_kind_of_answer_can_be_pickled(folder):
    answers = [answer for text in SCRIPTS.values() for answer in Session(files=folder).run(text, k=2)]
    assert records(pickle.loads(pickle.dumps(answers))) == records(answers)
    kinds = {kind for name in bayeslang.__all__ if isinstance(kind := getattr(bayeslang, name), type)}
    assert {kind for kind in kinds if issubclass(kind, bayeslang.Answer)} == {
        bayeslang.Answer,
        *map(type, answers),
    }


@pytest.mark.parametrize(
    "text",
    [
        "1 +",
        "assert 1 > 2",
        "9^9^9^9",
        "prior x ~ flat; mean x",
        "prior x ~ cauchy(0, 1); mean x",
        "prior c ~ {1, 2}; observe c > 2",
        'data d = "t.csv"; sum(d.g)',
    ],
)
def test_every_kind_of_error_can_be_pickled(folder, text):
    with pytest.raises(BayesError) as caught:
        Session(files=folder).run(text)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), render.error(copy)) == (caught.type, render.error(caught.value))


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.long
def test_a_run_leaves_no_objects_behind(folder, name):
    program = bayeslang.compile(SCRIPTS[name], files=folder)

    def objects_after(runs):
        for k in runs:
            program.run(k=k)
        while gc.collect():  # What a finaliser lets go of waits for the next pass.
            pass
        return len(gc.get_objects())

    before = objects_after([1, 2])
    assert objects_after([3, 4, 5, 6]) - before < 40


GUEST = f"""
import os, random, signal, sys, warnings
import bayeslang
assert "numpy" not in sys.modules and "lark" not in sys.modules
import matplotlib, mpmath, numpy as np, scipy.special
def settings():
    return (dict(os.environ), list(warnings.filters), np.geterr(), random.getstate(), mpmath.mp.dps,
            np.random.get_state()[1].tolist(), sys.getrecursionlimit(), signal.getsignal(signal.SIGINT),
            matplotlib.get_backend(auto_select=False), sorted(os.listdir()))
before = settings()
from bayeslang import render
for text in {list(SCRIPTS.values())!r}:
    for answer in bayeslang.Session(files=".").run(text, k=2):
        render.html(answer)
assert settings() == before
"""


def test_importing_and_running_change_nothing_global_and_print_nothing(folder):
    result = subprocess.run([sys.executable, "-c", GUEST], cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
