"""Seeded tables with one odd cell, and what plain Python says of them. Every kind of table must agree."""

import datetime
import random
from fractions import Fraction

import pandas as pd
import pytest

import bayeslang

ODD = [
    ("arm", " B ", "B"),
    ("arm", 'a "b", c', 'a "b", c'),
    ("arm", "", None),
    ("after", "N/A", None),
    ("after", "$1,234.50", Fraction("1234.5")),
    ("after", " 50% ", Fraction(1, 2)),
    ("after", "2,5", "has the decimal mark"),
    ("after", "many", "is not a number"),
    ("after", "yes", "is not a number"),
    ("day", "7 Mar 2026", datetime.date(2026, 3, 7)),
    ("day", "2026-03-08T00:30:00+01:00", datetime.date(2026, 3, 7)),
    ("day", "2026-02-30", "is not a date"),
]
"""A column, a cell, and what it means or the error that it is."""


def table(seed, rows, odd, late):
    """The frame, each script on the odd column with its value or error, and the odd row."""
    rng, (column, cell, meaning) = random.Random(seed), odd
    tenths = [rng.randrange(10 * rows) for _ in range(rows)]
    d = {
        "arm": [rng.choice("AB") for _ in tenths],
        "before": [Fraction(k, 10) for k in tenths],
        "after": [Fraction(k + rng.randrange(3), 10) for k in tenths],
        "day": [datetime.date(2026, 2, 20) + datetime.timedelta(rng.randrange(30)) for _ in tenths],
    }
    cells = d | {name: [float(x) for x in d[name]] for name in ("before", "after")}
    cells[column] = [str(x) for x in cells[column]]
    row = rows - 1 - rng.randrange(2) if late else rng.randrange(1, 3)
    cells[column][row], d[column][row] = cell, meaning
    frame = pd.DataFrame(cells)
    if column != "day":
        frame["day"] = pd.to_datetime(frame["day"])
    is_wrong = isinstance(meaning, str) and column != "arm"

    def case(names, value):
        if is_wrong and column in names:
            return f"column `{column}` has `{cell}`, which {meaning}"
        return value([each for each in zip(*(d[name] for name in names), strict=True) if None not in each])

    cases = {
        "sum(d.after - d.before >= 0.1)": case(
            ["after", "before"], lambda rows: sum(a - b >= Fraction(1, 10) for a, b in rows)
        ),
        'data e = d where d.day <= "2026-03-07"; sum(e.before)': case(
            ["day", "before"], lambda rows: sum(x for day, x in rows if day <= datetime.date(2026, 3, 7))
        ),
        "prior m[d.arm] ~ flat; observe d.after ~ normal(m[d.arm], 1); mean m[B]": case(
            ["arm", "after"], lambda rows: sum(b := [x for arm, x in rows if arm == "B"]) / len(b)
        ),
    }
    return frame, {script: value for script, value in cases.items() if f"d.{column}" in script}, row


def check(cases, ask, place):
    for script, expected in cases.items():
        if isinstance(expected, str):
            with pytest.raises(bayeslang.BayesError) as error:
                ask(script)
            assert expected in error.value.message
            assert place in error.value.message
        else:
            answer = ask(script)
            assert abs(Fraction(answer.exact or answer.value) - expected) <= answer.abs_error, script
