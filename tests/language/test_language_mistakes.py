"""Each paragraph in mistakes/ is a wrong script, followed by its error as `#!` lines.

After changing a message, run with UPDATE_SNAPSHOTS=1 and read the difference.
"""

import os
from pathlib import Path

import pytest

from bayeslang import BayesError, run
from bayeslang.interpreter.interpreter import InternalError

FOLDER = Path(__file__).parent / "mistakes"


def with_its_error(paragraph):
    script = paragraph.partition("\n#!")[0].strip()
    with pytest.raises(BayesError) as caught:
        run(script)
    error = caught.value
    assert not isinstance(error, InternalError), script
    lines = [f"at `{error.span.text}`: {error.message}", error.hint and f"hint: {error.hint}"]
    lines.append(error.related and f"{error.related[0]}: `{error.related[1].text}`")
    return "".join([script, "\n", *(f"#! {line}\n" for line in lines if line)])


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.bayes")), ids=lambda path: path.stem)
def test_messages(path):
    text = path.read_text(encoding="utf-8")
    found = "\n".join(map(with_its_error, text.split("\n\n")))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(found, encoding="utf-8")
    assert found == text
