"""Seeded formulas over messy columns give the same answers on an engine as on the rows held in memory."""

import datetime
import random

import polars
import pytest

import bayeslang
from bayeslang.data import source

ROWS = 60
COMPARISONS = ["<", "<=", "=", "!="]
NUMBERS = [
    "{a} + {b}",
    "{a} - {b}",
    "{a} * {b}",
    "{a} / 7",
    "floor({a})",
    "round({a}, 1)",
    "max({a}, {b})",
    "mod({a}, 3)",
    "log(1 + abs({a}))",
    "sin({a})",
    "if {event} then {a} else {b}",
]
EVENTS = ["d.ok", 'd.g = "A"', "d.u = d.v", 'd.u in ["u1", "u2"]', "d.n in [1, 30]", 'd.t <= "2024-03-01"']
KEYS = ["d.g", "d.u", "d.n", "date(d.t)", "floor(d.y / 10)"]
SCRIPTS = [
    "sum({event})",
    "{statistic}({a})",
    "{statistic}({a} given {key})",
    "data e = d where {event}; sum(e.x) + count(e)",
    "prior p[{key}] ~ beta(1, 1); observe ({event}) ~ bernoulli(p[{key}]); mean p",
    "prior a ~ normal(0, 9); prior b ~ normal(0, 9); observe {a} ~ normal(a + b * {b}, 2); mean b",
    "prior r ~ gamma(1, 1); observe d.x ~ exponential(r) censored (d.x < 0 or {event}); mean r",
]


def table(rng):
    def column(cell, odd):
        cells = [cell() for _ in range(ROWS)]
        for each in rng.sample(odd, 2):
            cells[rng.randrange(ROWS)] = each
        return cells

    def time():
        return str(datetime.datetime(2024, 2, 20) + datetime.timedelta(hours=rng.randrange(480)))

    columns = {
        "x": column(lambda: str(rng.randrange(-50, 300) / 10), ["NA", " 3 ", "50%", "$4", "+2", ".5"]),
        "y": column(lambda: rng.randrange(1, 400) / 10, [None, float("nan"), 0.0, 0.1 + 0.2]),
        "n": column(lambda: rng.randrange(60), [None, -1]),
        "g": column(lambda: rng.choice("AB"), ["", " A", "NA", "C"]),
        "u": column(lambda: f"u{rng.randrange(30)}", ["", " u1", "7"]),
        "v": column(lambda: f"u{rng.randrange(30)}", ["", "u1 ", "é"]),
        "ok": column(lambda: rng.choice(["yes", "no"]), ["NA", "1", "TRUE", " n"]),
        "t": column(time, ["", "1 Mar 2024", "2024-03-02T00:30:00+01:00"]),
    }
    return polars.DataFrame(columns)


def number(rng, depth):
    if not depth:
        return rng.choice(["d.x", "d.y", "d.n"])
    parts = {"a": number(rng, depth - 1), "b": number(rng, depth - 1), "event": event(rng, depth - 1)}
    return f"({rng.choice(NUMBERS).format(**parts)})"


def event(rng, depth):
    if rng.random() < 0.5:
        return rng.choice(EVENTS)
    return f"{number(rng, depth)} {rng.choice(COMPARISONS)} {rng.choice([number(rng, 0), '2.5'])}"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.long
def test_an_engine_gives_what_the_held_rows_give(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    frame = table(rng)
    frame.write_csv(tmp_path / "t.csv")
    cells = [frame, frame.to_pandas(), frame.to_arrow(), "t.csv"][seed % 4]
    for form in SCRIPTS:
        script = "data d = cells; " + form.format(
            a=number(rng, 2),
            b=number(rng, 1),
            event=event(rng, 1),
            key=rng.choice(KEYS),
            statistic=rng.choice(["sum", "mean", "median", "min"]),
        )
        values = []
        for most in (ROWS, ROWS // 3):
            monkeypatch.setattr(source, "SAMPLE_ROWS", most)
            values.append(bayeslang.Session(files=tmp_path).ask(script, cells=cells).value)
        assert values[1] == pytest.approx(values[0], rel=1e-9, abs=1e-10), script
