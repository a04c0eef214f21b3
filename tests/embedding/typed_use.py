"""Natural code, which `mypy --strict` must pass. The ignored lines are mistakes that it must find."""

from typing import TYPE_CHECKING, assert_type

import bayeslang
from bayeslang import Distribution, Note, Number, Region, Rows, Session, render

session = Session(limits=bayeslang.Limits(seconds=5))
interval, tail = session.run("prior p ~ beta(1, 1); observe k of 18; credible 0.9; prob p < 0.5", k=4)
width: float = interval.upper - interval.lower + float(tail) + float(session.ask("mean p"))

region = session.ask("credible 0.9", Region)
assert_type(region, Region)
lower, upper = region
assert_type(lower, float)
assert 0.2 in region
if TYPE_CHECKING:
    print(region.lowr)  # type: ignore[attr-defined]

program = bayeslang.compile("prior p ~ beta(1, 1); observe k of 18; mean p")
assert_type(program.ask(Number, k=4).value, float)
assert program.ask(Number, k=4) < 0.5
assert len(program.run_many([{"k": 1}, {"k": 2}])) == 2

rows = session.copy().ask("prior r[{A, B}] ~ beta(1, 1); credible for r", Rows)
lowest = min(rows["A"].lower, *(row.lower for _, row in rows.items()))
law = session.ask("posterior p", Distribution)
shares = [float(law.cdf(0.5)), law.sample(10).mean(), session.draws(10)["p"].mean()]
texts = [item.text if isinstance(item, Note) else render.html(item) for item in session.stream("mean p")]


def total(answer: bayeslang.Answer) -> float:
    return float(answer)
