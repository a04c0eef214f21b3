"""Asks a program's questions by each route, and judges the answers."""

from contextlib import nullcontext
from fractions import Fraction
from typing import NamedTuple
from unittest.mock import patch

import bayeslang
from bayeslang.interpreter.interpreter import InternalError
from bayeslang.numerics import arithmetic
from benchmarks.sweep.finite.oracle import is_rational
from benchmarks.sweep.finite.programs import AnyOf

ROUTES = {
    "elimination": "let one = 1",
    "long arrays": "let one = 1",
    "quadrature": "prior u ~ uniform(0, 1); let one = exp(u) * exp(-u)",
    "sampling": "prior u[1..4] ~ uniform(0, 1); let one = exp(prod(u)) * exp(-prod(u))",
}
"""Each defines `one`, which is 1 whatever its unknowns are. `long arrays` takes every array to be long."""
FORCED = ("quadrature", "sampling")
ROUNDING = 1e-12
"""Relative to a question's scale. Irrational values are rounded before they are summed, and so is `one`."""
SECONDS = 2
"""A question that takes longer counts as refused."""


class Outcome(NamedTuple):
    route: str
    script: str
    verdict: str
    """`right`, `wrong`, `crashed`, `refused`; or `outside`, if sampled and 3 to 6 standard errors off."""
    method: str | None = None
    detail: str = ""


def outcomes(program, route, seed=0, seconds=SECONDS):
    statements = "; ".join([ROUTES[route], *program.statements])
    session = bayeslang.Session(seed=seed, limits=bayeslang.Limits(seconds=seconds))
    with patch.object(arithmetic, "EXACT_ELEMENTS", 1) if route == "long arrays" else nullcontext():
        try:
            session.run(statements)
        except bayeslang.BayesError as error:
            return [Outcome(route, statements, _blame(error), detail=error.message)]
        return [
            Outcome(route, f"{statements}; {each.text}", *_asked(session, each)) for each in program.questions
        ]


def _blame(error):
    return "crashed" if isinstance(error, InternalError) else "refused"


def _asked(session, question):
    try:
        answer = session.ask(question.text)
        str(answer)
    except bayeslang.BayesError as error:
        expected = question.truth is None and _blame(error) == "refused"
        return "right" if expected else _blame(error), None, error.message
    detail = f"{answer.to_dict()['value']} ± {answer.abs_error}, against {question.truth}"
    if question.truth is None:
        return "wrong", answer.method, detail
    miss, allowed = _miss(answer, question), (answer.abs_error or 0) + ROUNDING * question.scale
    if miss <= allowed:
        return "right", answer.method, detail
    return (
        "outside" if answer.method == "sampling" and miss <= 2 * allowed else "wrong",
        answer.method,
        detail,
    )


def _miss(answer, question):
    """The furthest that a number in the answer is from the truth."""
    truth, value = question.truth, answer.to_dict()["value"]
    if isinstance(truth, AnyOf):
        tied = truth[:1] if answer.method == "exact" else truth
        return min(_miss(answer, question._replace(truth=each)) for each in tied)
    if answer.kind == "distribution":
        return _table_miss(value["table"], truth) if value["table"] else abs(value["mean"] - _mean(truth))
    if isinstance(truth, dict):
        return _table_miss(value, truth) if len(value) == len(truth) else float("inf")
    if answer.exact is not None and is_rational(truth):
        return 0 if answer.exact == truth else float("inf")
    return abs(float(value) - float(truth))


def _mean(table):
    return float(sum(x * p for x, p in table.items()))


def _table_miss(found, truth):
    """Keys are text. One that is rounded stands for the nearest value, and no two may stand for the same."""
    keys = [Fraction({"false": 0, "true": 1}.get(key, key)) for key in found]
    nearest = [min(truth, key=lambda x, key=key: abs(x - key)) for key in keys]
    rows = {}
    for key, x, value in zip(keys, nearest, map(float, found.values()), strict=True):
        matched = x if abs(x - key) <= 1e-9 * abs(x) else key
        if value and matched in rows:
            return float("inf")
        if value:
            rows[matched] = value
    return max(abs(rows.get(x, 0) - float(truth.get(x, 0))) for x in {*rows, *truth})
