"""Runs a script of examples/."""

from functools import cache
from pathlib import Path

import bayeslang

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@cache
def answers(name):
    script = (EXAMPLES / f"{name}.bayes").read_text(encoding="utf-8")
    return bayeslang.Session(files=EXAMPLES).run(script)


def by_query(name):
    """Each statement's answer; the last, if it is asked twice."""
    return {answer.query: answer for answer in answers(name)}


def decision(name):
    last = answers(name)[-1].value
    assert last.startswith("Decision: ")
    return last.removeprefix("Decision: ")
