"""A page where a visitor edits a script and sees its answers, with a JSON endpoint beside it.

python examples/webapp/app.py [PORT]
"""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, Response, render_template, request
from markupsafe import Markup

from bayeslang import Answer, BayesError, Limits, Plot, Session, render

EXAMPLE = """\
# Which of two pages converts better?
prior rate[{A, B}] ~ beta(1, 1)
observe [42, 61] of [1000, 1000] for rate

credible for rate
prob rate[B] > rate[A]
plot rate[B] - rate[A]
"""
LIMITS = Limits(seconds=5, list_length=1_000_000, table_cells=5_000_000, output_values=100_000)
# Drawing happens after the script has run, so its deadline does not bound it.
MOST_ANSWERS, MOST_PLOTS = 200, 6

app = Flask(__name__, root_path=str(Path(__file__).parent))
app.config.update(MAX_CONTENT_LENGTH=200_000, TRUSTED_HOSTS=["localhost", "127.0.0.1"])
app.json.sort_keys = False  # type: ignore[attr-defined]  # Rows keep their order.


class Outcome(NamedTuple):
    answers: list[Answer]
    notes: list[str]
    error: BayesError | None = None


def outcome_of(script: str, values: dict[str, Any]) -> Outcome:
    """The answers up to the first error. With no `files=`, a visitor's script reaches no file."""
    outcome, plots = Outcome([], []), 0
    try:
        for item in Session(limits=LIMITS).stream(script, "script", values):
            plots += isinstance(item, Plot)
            if len(outcome.answers) + len(outcome.notes) == MOST_ANSWERS or plots > MOST_PLOTS:
                raise BayesError(f"this page shows at most {MOST_ANSWERS} answers and {MOST_PLOTS} plots")
            if isinstance(item, Answer):
                outcome.answers.append(item)
            else:
                outcome.notes.append(f"line {item.line}: {item.text}")
    except BayesError as error:
        return outcome._replace(error=error)
    return outcome


@app.route("/", methods=["GET", "POST"])
def page() -> str:
    script = request.form.get("script", EXAMPLE)
    answers, notes, error = outcome_of(script, {})
    fragments = [Markup(render.html(answer)) for answer in answers]  # `html` escapes the visitor's text.
    fault = error and render.error(error)
    return render_template("page.html", script=script, answers=fragments, notes=notes, error=fault)


@app.post("/api/run")
def run() -> tuple[dict[str, Any], int]:
    """Takes {"script": "…", "values": {"k": 4}}. Values are bound, never pasted into the script."""
    match request.get_json(silent=True):
        case {"script": str(script), **rest} if isinstance(values := rest.get("values", {}), dict):
            answers, notes, error = outcome_of(script, values)
        case _:
            return {"error": {"message": 'send JSON such as {"script": "1 + 1", "values": {}}'}}, 400
    fault = error and {name: getattr(error, name) for name in ("message", "hint", "line", "column")}
    reply = {"answers": [answer.to_dict() for answer in answers], "notes": notes, "error": fault}
    return reply, 422 if error else 200


@app.after_request
def forbid_scripts(response: Response) -> Response:
    policy = "default-src 'none'; img-src data:; style-src 'self' 'unsafe-inline'; form-action 'self'"
    response.headers["Content-Security-Policy"] = policy
    return response


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000)
