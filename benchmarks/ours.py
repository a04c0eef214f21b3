"""bayeslang's side of the warm rows, for worker.py. Reading the numbers out of the answers is timed too."""

from pathlib import Path

import numpy as np

import bayeslang


def prepare(case):
    if "d" not in case:
        return case
    import pandas

    return case | {"d": pandas.read_csv(case["d"])}


def _numbers(answer):
    if answer.kind != "rows":
        return answer.value
    if "lower" in answer.columns:
        return np.column_stack([answer.lower, answer.upper])
    return list(answer.value.values())


def compiled(script):
    program = bayeslang.compile(Path(script).read_text(encoding="utf-8"))
    return lambda **case: [_numbers(answer) for answer in program.run(**case)]


def many(script):
    program = bayeslang.compile(Path(script).read_text(encoding="utf-8"))
    return lambda **case: [program.run_many(case).drop(columns=list(case)).to_numpy()]


def parsed(script):
    text = Path(script).read_text(encoding="utf-8")
    return lambda **case: [_numbers(answer) for answer in bayeslang.run(text, **case)]


def loaded(script):
    session = bayeslang.Session(Path(script).parent)
    session.run(f'include "{Path(script).name}"')
    return lambda target, evidence: [list(session.ask(marginal(target, evidence)).table.values())]


def marginal(target, evidence):
    given = " and ".join(f"{name} = {_state(state)}" for name, state in evidence.items())
    return f"posterior {target} given {given}"


def _state(text):
    """As `include` reads it."""
    return text if text.isdigit() or text in ("true", "false", "True", "False") else f'"{text}"'
