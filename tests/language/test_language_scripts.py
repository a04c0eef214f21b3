"""Runs each file in scripts/. A statement's expected answer follows `#=>`, and is worked out by hand.

A fraction or whole number must be exact, a decimal right to its last digit, and JSON equal to `value`.
`error WORDS` is a failure whose message or hint has those words, and `note WORDS` a note.
"""

import json
import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from bayeslang import BayesError, Session
from bayeslang.interpreter.interpreter import InternalError
from bayeslang.syntax import parse

FOLDER = Path(__file__).parent / "scripts"


def agrees(found, expected):
    if isinstance(expected, dict):
        return all(key in found and agrees(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(agrees, found, expected))
    if isinstance(expected, Decimal):
        return abs(found - float(expected)) <= 10.0 ** expected.as_tuple().exponent
    if isinstance(expected, bool | str):
        return found == expected and type(found) is type(expected)
    return found == pytest.approx(expected, abs=1e-9)


def disagreement(session, text, expected):
    word, *words = expected.split() or [""]
    try:
        answers = session.run(text)
    except BayesError as error:
        said = f"{error.message} {error.hint}"
        is_right = word == "error" and not isinstance(error, InternalError) and all(w in said for w in words)
        return None if is_right else said
    if word == "note":
        return None if all(w in " ".join(session.notes) for w in words) and session.notes else session.notes
    if word in ("error", "") or not answers:
        return None if not word and not answers else f"answers {answers}"
    if re.fullmatch(r"-?\d+(/\d+)?", expected):
        return None if answers[-1].exact == Fraction(expected) else repr(answers[-1])
    found = answers[-1].to_dict()["value"]
    return None if agrees(found, json.loads(expected, parse_float=Decimal)) else repr(found)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.bayes")), ids=lambda path: path.stem)
def test_script(path):
    session, text, faults = Session(files=FOLDER), path.read_text(encoding="utf-8"), []
    for statement in parse(text):
        expected = text[statement.span.end :].partition("\n")[0].partition("#=>")[2].strip()
        if (fault := disagreement(session, statement.span.text, expected)) is not None:
            faults.append(f"{path.name}:{statement.line}: {statement.span.text} gave {fault}, not {expected}")
    assert not faults, "\n".join(faults)
